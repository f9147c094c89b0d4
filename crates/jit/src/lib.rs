//! Compiles OpenCL C to machine code for the built-in CPU device, with Cranelift.
//!
//! 1. `anyq-clc` reads the source, and the rows of `library/` that it calls, into a typed tree.
//! 2. [`lower`] inlines each kernel into a graph of operations on scalars.
//! 3. [`optimise`] takes variables out of memory, and turns short branches into selections.
//! 4. [`plan`] cuts the graph at barriers, and finds what neighbouring work-items can do at once.
//! 5. [`emit`] writes loops over the work-items of a group, which [`launch`] shares among threads.
//!
//! This crate is an internal part of `anyq`. Depend on that crate instead.

mod context;
mod emit;
mod fold;
mod graph;
mod host;
mod launch;
mod lockstep;
mod lower;
mod memory;
mod optimise;
mod plan;

use std::sync::{Arc, LazyLock};

use anyq_clc::ir::{self, Position};
use anyq_clc::{Failure, Fault, Library, Read, Target};
use anyq_hal::{Compiler, KernelLimits, Language, Result, Signature, error};
use cranelift_codegen::isa::{OwnedTargetIsa, TargetIsa};
use cranelift_codegen::settings::{self, Configurable};

use crate::launch::{Description, Image};
use crate::plan::KernelPlan;

static LIBRARY: Library = Library::new(&[
    include_str!("library/work_item.cl"),
    include_str!("library/math.cl"),
    include_str!("library/elementary.cl"),
    include_str!("library/integer.cl"),
    include_str!("library/convert.cl"),
    include_str!("library/memory.cl"),
]);

/// What the front end is told of this back end.
pub static TARGET: Target = Target {
    macro_name: "__ANYQ_NATIVE_CPU__",
    devices: "native_cpu without an OpenCL driver",
    largest_group: anyq_hal::NATIVE_WORK_GROUP_SIZE,
    library: &LIBRARY,
};

/// The most bytes of stack that the code may use for values that do not fit in registers. A worker
/// thread has twice as much.
const LARGEST_STACK_FRAME: u32 = 1 << 20;

/// The code generator for this processor, if Cranelift has one and addresses are as OpenCL C's.
static BACK_END: LazyLock<Option<(OwnedTargetIsa, Compiler)>> = LazyLock::new(|| {
    cfg!(all(target_pointer_width = "64", target_endian = "little")).then_some(())?;
    let mut flags = settings::builder();
    flags.set("opt_level", "speed").ok()?;
    flags.set("enable_verifier", &cfg!(debug_assertions).to_string()).ok()?;
    flags.set("unwind_info", "false").ok()?;
    flags.set("enable_probestack", "true").ok()?;
    flags.set("probestack_strategy", "inline").ok()?;
    let isa = cranelift_native::builder().ok()?.finish(settings::Flags::new(flags)).ok()?;
    let identity = format!("anyq's own, with Cranelift {}", cranelift_codegen::VERSION);
    Some((isa, Compiler { identity, languages: vec![Language::OpenClC] }))
});

/// This compiler, unless it has no code generator for the processor.
pub fn compiler() -> Option<&'static Compiler> {
    BACK_END.as_ref().map(|(_, compiler)| compiler)
}

/// A compiled program.
pub struct Module(Arc<Image>);

impl Module {
    /// Compiles `source` with OpenCL's `options`, one word each.
    pub fn compile(source: &str, options: &[String], read: Read<'_>) -> Result<Self, Failure> {
        anyq_clc::compile(source, options, &TARGET, read, |module| Ok(Self(build(module)?.into())))
    }

    /// Its kernels, in the order of their definitions.
    pub fn kernels(&self) -> Vec<Signature> {
        self.0.kernels.iter().map(|(signature, _)| signature.clone()).collect()
    }
}

impl anyq_hal::Module for Module {
    fn kernel(&self, signature: &Signature) -> Result<Arc<dyn anyq_hal::Kernel>> {
        let index = self.0.kernels.iter().position(|(own, _)| own.name == signature.name);
        let index =
            index.ok_or_else(|| error!(Value, "there is no kernel {:?}", signature.name))?;
        Ok(Arc::new(launch::Kernel { image: Arc::clone(&self.0), index }))
    }
}

fn build(module: &ir::Module) -> Result<Image, Fault> {
    let Some((isa, _)) = &*BACK_END else {
        return Err(Fault::refused(Position::NONE, "this processor"));
    };
    let (mut shared, mut code, mut kernels) = (lower::Shared::default(), Vec::new(), Vec::new());
    for kernel in &module.kernels {
        let lower::Lowered { mut graph, arguments, context_size, local } =
            lower::kernel(module, kernel, &mut shared)?;
        let frame = optimise::run(&mut graph);
        let plan = KernelPlan::new(graph, frame);
        let mut append =
            |lockstep| append(&mut code, emit::function(&plan, lockstep, &**isa), &**isa);
        let mut limits = KernelLimits::default();
        limits.work_group_size = TARGET.largest_group;
        limits.preferred_work_group_size_multiple = context::LANES;
        (limits.private_mem_size, limits.local_mem_size) = (frame.size as u64, local.size as u64);
        (limits.max_sub_group_size, limits.max_num_sub_groups) =
            (Some(1), Some(TARGET.largest_group as u32));
        (limits.compile_sub_group_size, limits.compile_num_sub_groups) = (Some(0), Some(0));
        // On x86-64, lockstep needs the instructions that came with those for rounding.
        let lockstep = plan.lockstep.as_ref().filter(|_| isa.has_round());
        let description = Description {
            scalar: append(None)?,
            lockstep: lockstep.map(|lockstep| append(Some(lockstep))).transpose()?,
            arguments,
            context_size,
            local,
            frame,
            record: plan.record,
            has_states: plan.has_states(),
            shares_frame: plan.shares_frame(),
            sees_groups: plan.sees_groups,
            limits,
        };
        kernels.push((kernel.signature.clone(), description));
    }
    let code = make_executable(&code).map_err(|cause| {
        Fault::refused(Position::NONE, format!("a system that gives no memory for code ({cause})"))
    })?;
    Ok(Image { code, kernels, _data: shared.data })
}

/// Compiles `function` to the end of `code`, and gives its offset there.
fn append(
    code: &mut Vec<u8>,
    function: cranelift_codegen::ir::Function,
    isa: &dyn TargetIsa,
) -> Result<usize, Fault> {
    let refuse = |why: &str| Fault::refused(Position::NONE, format!("a kernel {why}"));
    let mut context = cranelift_codegen::Context::for_function(function);
    let compiled = (context.compile(isa, &mut Default::default()))
        .map_err(|error| refuse(&format!("that Cranelift cannot compile ({:?})", error.inner)))?;
    if !compiled.buffer.relocs().is_empty() {
        return Err(refuse("that needs instructions which the processor lacks"));
    }
    if compiled.buffer.frame_layout().is_some_and(|it| it.frame_to_fp_offset > LARGEST_STACK_FRAME)
    {
        return Err(refuse(&format!(
            "with more than {LARGEST_STACK_FRAME} bytes of scalar variables"
        )));
    }
    let start = code.len().next_multiple_of(64.max(compiled.buffer.alignment as usize));
    code.resize(start, 0);
    code.extend(compiled.code_buffer());
    Ok(start)
}

fn make_executable(code: &[u8]) -> std::io::Result<memmap2::Mmap> {
    let mut pages = memmap2::MmapMut::map_anon(code.len().max(1))?;
    pages[..code.len()].copy_from_slice(code);
    #[cfg(not(target_arch = "x86_64"))]
    {
        unsafe extern "C" {
            fn __clear_cache(start: *const u8, end: *const u8);
        }
        let range = pages.as_ptr_range();
        // SAFETY: the range is mapped. The call makes the processor's instruction cache see it.
        unsafe { __clear_cache(range.start, range.end) };
    }
    pages.make_exec()
}
