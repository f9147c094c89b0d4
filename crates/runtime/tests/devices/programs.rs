//! What drivers must work out about a program: signatures, SPIR-V, and sharing between threads.

use crate::{assert_error, on_each};
use anyq_runtime::{
    Aspect, Buffer, DataType, ErrorKind, KernelArg, Language, Program, Queue, Result, UsmKind,
};

const COMPILER: &[Aspect] = &[Aspect::OnlineCompiler];

const SOURCE: &str = "
typedef float real;
typedef struct { char tag; short steps[3]; long total; } Record;
kernel void unpack(global long *out, Record record, real scale) {
    *out = (record.tag + record.steps[2] + record.total) * scale;
}
kernel void idle(void) {}
kernel void is_null(global int *out, global int *other) { *out = !other; }
kernel void add(global uint *to, uint step) { to[get_global_id(0)] += step; }";

#[test]
#[ignore = "needs a driver"]
fn typedefs_and_structures_are_checked_like_plain_types() {
    on_each(COMPILER, |queue| {
        let kernel = Program::from_source(queue, SOURCE, "")?.kernel("unpack")?;
        assert_eq!(kernel.params()[1].data, DataType::Opaque { bytes: Some(16) });
        let out = Buffer::<i64>::zeroed(queue, 1, UsmKind::Device)?;
        let record = [[1, 0, 0, 0, 0, 0, 20, 0], 300_i64.to_le_bytes()].concat();
        let launch = |record: &[u8]| {
            let args = [(&out).into(), KernelArg::bytes(record), 2.into()];
            // SAFETY: the one work-item writes one value.
            unsafe { queue.launch(&kernel, 1, &args, &[]) }
        };
        assert!(launch(&record[..12]).unwrap_err().to_string().contains("record"));
        launch(&record)?;
        assert_eq!(out.to_vec()?, [642]);
        Ok(())
    });
}

#[test]
#[ignore = "needs a driver"]
fn a_kernel_may_have_no_parameter_and_a_pointer_may_be_null() {
    on_each(COMPILER, |queue| {
        let program = Program::from_source(queue, SOURCE, "")?;
        let (idle, is_null) = (program.kernel("idle")?, program.kernel("is_null")?);
        let out = Buffer::<i32>::zeroed(queue, 1, UsmKind::Device)?;
        for (other, expected) in [((&out).into(), 0), (KernelArg::NULL, 1), ((&out).into(), 0)] {
            // SAFETY: one work-item writes one value.
            unsafe {
                queue.launch(&idle, 1, &[], &[])?;
                queue.launch(&is_null, 1, &[(&out).into(), other], &[])?;
            }
            assert_eq!(out.to_vec()?, [expected]);
        }
        Ok(())
    });
}

#[test]
#[ignore = "needs a driver"]
fn threads_launch_one_kernel_with_their_own_arguments() {
    on_each(COMPILER, |queue| {
        let kernel = Program::from_source(queue, SOURCE, "")?.kernel("add")?;
        let add = |step: u32| -> Result<()> {
            let queue = Queue::with_options(queue.context(), queue.device(), queue.options())?;
            let sums = Buffer::<u32>::zeroed(&queue, 4, UsmKind::Device)?;
            for _ in 0..200 {
                // SAFETY: there is a value for each work-item.
                unsafe { queue.launch(&kernel, 4, &[(&sums).into(), step.into()], &[]) }?;
            }
            assert_eq!(sums.to_vec()?, [200 * step; 4]);
            Ok(())
        };
        std::thread::scope(|scope| {
            let threads = [1, 2, 3].map(|step| scope.spawn(move || add(step)));
            threads.into_iter().try_for_each(|thread| thread.join().unwrap())
        })
    });
}

#[test]
#[ignore = "needs a driver"]
fn a_kernel_that_declares_too_much_local_memory_is_refused() {
    let source = "kernel void vast(global int *out) {
        local int tile[16 << 20];
        tile[out[0]] = out[1];
        barrier(CLK_LOCAL_MEM_FENCE);
        out[0] = tile[out[1]];
    }";
    on_each(COMPILER, |queue| {
        let error = Program::from_source(queue, source, "").and_then(|all| all.kernel("vast"));
        assert_error(error, ErrorKind::Build, &[]);
        Ok(())
    });
}

#[test]
#[ignore = "needs a driver"]
fn a_program_may_have_no_kernel() {
    on_each(COMPILER, |queue| {
        assert_eq!(Program::from_source(queue, "// Nothing yet.", "")?.kernel_names().count(), 0);
        Ok(())
    });
}

/// `kernel void put(global int *out) { *out = C; }`, where constant 5 sets `C`, by default 11.
fn spirv() -> Vec<u8> {
    let (void, int, pointer, signature, constant, function, out, label) = (1, 2, 3, 4, 5, 6, 7, 8);
    let name = u32::from_le_bytes(*b"put\0");
    let instructions: &[(u32, &[u32])] = &[
        (17, &[4]),                            // Capability Addresses
        (17, &[6]),                            // Capability Kernel
        (14, &[2, 2]),                         // MemoryModel Physical64 OpenCL
        (15, &[6, function, name]),            // EntryPoint Kernel
        (71, &[constant, 1, 5]),               // Decorate SpecId
        (19, &[void]),                         // TypeVoid
        (21, &[int, 32, 0]),                   // TypeInt
        (32, &[pointer, 5, int]),              // TypePointer CrossWorkgroup
        (33, &[signature, void, pointer]),     // TypeFunction
        (50, &[int, constant, 11]),            // SpecConstant
        (54, &[void, function, 0, signature]), // Function
        (55, &[pointer, out]),                 // FunctionParameter
        (248, &[label]),                       // Label
        (62, &[out, constant]),                // Store
        (253, &[]),                            // Return
        (56, &[]),                             // FunctionEnd
    ];
    let encode =
        |&(code, words): &(u32, &[u32])| [&[(words.len() as u32 + 1) << 16 | code], words].concat();
    let words =
        [0x0723_0203, 0x1_0000, 0, 9, 0].into_iter().chain(instructions.iter().flat_map(encode));
    words.flat_map(u32::to_le_bytes).collect()
}

#[test]
#[ignore = "needs a driver"]
fn spirv_runs_with_its_specialization_constants() {
    on_each(COMPILER, |queue| {
        if !queue.device().languages()?.contains(&Language::SpirV) {
            assert_error(
                Program::from_spirv(queue, &spirv(), "", &[]),
                ErrorKind::Build,
                &["SPIR-V"],
            );
            return Ok(());
        }
        let out = Buffer::<i32>::zeroed(queue, 1, UsmKind::Device)?;
        // The last comes from the cache on disk.
        for value in [None, Some(-42_i32), Some(-42)] {
            let constants = Vec::from_iter(value.map(|value| (5, value.to_le_bytes().to_vec())));
            let kernel = Program::from_spirv(queue, &spirv(), "", &constants)?.kernel("put")?;
            // SAFETY: the one work-item writes one value.
            unsafe { queue.launch(&kernel, 1, &[(&out).into()], &[]) }?;
            assert_eq!(out.to_vec()?, [value.unwrap_or(11)]);
        }
        Ok(())
    });
}
