//! Programs, kernels and launches.

use crate::convert::{List, null};
use crate::enums::{ArgType, Code};
use crate::memory::require;
use crate::queue::EventList;
use anyq_runtime::{
    Context, Device, Event, Kernel, KernelArg, Program, Queue, QueueOptions, Range, Result, Usm,
    bail, error,
};

/// C's `RawWorkGroupMemory`.
#[repr(C)]
pub(crate) struct WorkGroupMemory(usize);

/// The bytes of a value. Python lends a plain `Vec` as one.
#[repr(transparent)]
pub(crate) struct RawArg(Vec<u8>);

/// C's `MDLocalAccessor`.
#[derive(Clone, Copy)]
#[repr(C)]
struct LocalAccessor {
    dimensions: usize,
    element: Code<ArgType>,
    extents: [usize; 3],
}

/// The two structures in C.
pub(crate) const STRUCTURES: &str = "\
/* What a DPCTLSyclWorkGroupMemoryRef points to. */
typedef struct RawWorkGroupMemoryTy {
    size_t nbytes;
} RawWorkGroupMemory;

/* Work-group memory for an array of 1, 2 or 3 dimensions. */
typedef struct MDLocalAccessorTy {
    size_t ndim;
    DPCTLKernelArgType dpctl_type_id;
    size_t dim0;
    size_t dim1;
    size_t dim2;
} MDLocalAccessor;
";

impl LocalAccessor {
    fn bytes(self) -> Result<usize> {
        let element: usize = match self.element.meaning()? {
            ArgType::I8 | ArgType::U8 => 1,
            ArgType::I16 | ArgType::U16 => 2,
            ArgType::I32 | ArgType::U32 | ArgType::F32 => 4,
            ArgType::I64 | ArgType::U64 | ArgType::F64 => 8,
            _ => bail!(Launch, "the elements of a local accessor are numbers"),
        };
        let extents = &self.extents[..dimensions(self.dimensions)?];
        Ok(extents.iter().fold(element, |bytes, &extent| bytes.saturating_mul(extent)))
    }
}

fn dimensions(count: usize) -> Result<usize> {
    let refused = || error!(Launch, "there are 1, 2 or 3 dimensions, not {count}");
    (1..=3).contains(&count).then_some(count).ok_or_else(refused)
}

/// An argument that has been read.
enum ParsedArg<'a> {
    Ready(KernelArg<'a>),
    Memory(Usm),
}

/// # Safety
/// `at` is null, or what the header asks for an argument of type `code`.
unsafe fn read<'a>(at: *mut u8, code: Code<ArgType>) -> Result<ParsedArg<'a>> {
    // SAFETY: each arm refuses a null, and reads `at` as the type that the header gives for `code`.
    Ok(ParsedArg::Ready(unsafe {
        match code.meaning()? {
            ArgType::Pointer if at.is_null() => KernelArg::NULL,
            ArgType::Pointer => return require(at, "args").map(ParsedArg::Memory),
            _ if at.is_null() => return Err(null("args")),
            ArgType::I8 => at.cast::<i8>().read().into(),
            ArgType::U8 => at.read().into(),
            ArgType::I16 => at.cast::<i16>().read_unaligned().into(),
            ArgType::U16 => at.cast::<u16>().read_unaligned().into(),
            ArgType::I32 => at.cast::<i32>().read_unaligned().into(),
            ArgType::U32 => at.cast::<u32>().read_unaligned().into(),
            ArgType::I64 => at.cast::<i64>().read_unaligned().into(),
            ArgType::U64 => at.cast::<u64>().read_unaligned().into(),
            ArgType::F32 => at.cast::<f32>().read_unaligned().into(),
            ArgType::F64 => at.cast::<f64>().read_unaligned().into(),
            ArgType::LocalAccessor => KernelArg::local(at.cast::<LocalAccessor>().read().bytes()?),
            ArgType::WorkGroupMemory => KernelArg::local((*at.cast::<WorkGroupMemory>()).0),
            ArgType::Raw => KernelArg::bytes(&(*at.cast::<RawArg>()).0),
        }
    }))
}

fn launch(
    queue: &Queue,
    kernel: &Kernel,
    range: Range,
    (args, types): (&[*mut u8], &[Code<ArgType>]),
    after: &[Event],
) -> Result<Event> {
    let all = args.iter().zip(types).enumerate().map(|(index, (&at, &code))| {
        // SAFETY: the header asks that each entry of `args` be null or what its type names.
        unsafe { read(at, code) }.map_err(|error| error.during(format_args!("argument {index}")))
    });
    let all = all.collect::<Result<Vec<_>>>()?;
    let args = all.iter().map(|arg| match arg {
        ParsedArg::Ready(arg) => *arg,
        ParsedArg::Memory(memory) => memory.into(),
    });
    // SAFETY: as in SYCL, the C program answers for what its kernel does.
    unsafe { queue.launch(kernel, range, &args.collect::<Vec<_>>(), after) }
}

/// Programs are built through a queue, and then belong to its context and device.
fn builder(context: &Context, device: &Device) -> Result<Queue> {
    Queue::with_options(context, device, QueueOptions::default())
}

exports! {
    /// Builds OpenCL C, or on CUDA and HIP also their own C++ or PTX. `options` may be null. The
    /// compiler's messages are in `anyq_last_error`.
    fn DPCTLKernelBundle_CreateFromOCLSource(
        context: &Context, device: &Device, source: String, options: Option<String>
    ) -> Program =
        Program::from_source(&builder(context, device)?, &source, &options.unwrap_or_default())?;
    /// Builds a SPIR-V module of so many bytes. `options` may be null.
    fn DPCTLKernelBundle_CreateFromSpirv(
        context: &Context, device: &Device, module: List<u8>, bytes: usize, options: Option<String>
    ) -> Program = {
        let (queue, options) = (builder(context, device)?, options.unwrap_or_default());
        Program::from_spirv(&queue, module.of(bytes)?, &options, &[])?
    };
    /// Another handle to the same bundle.
    fn DPCTLKernelBundle_Copy(bundle: &Program) -> Program = bundle.clone();
    /// Frees a handle. Its kernels stay usable.
    fn DPCTLKernelBundle_Delete(bundle: Option<Box<Program>>) -> () = drop(bundle);
    /// Whether it has a kernel of that name.
    fn DPCTLKernelBundle_HasKernel(bundle: &Program, name: String) -> bool =
        bundle.kernel_names().any(|known| known == name);
    /// Its kernel of that name.
    fn DPCTLKernelBundle_GetKernel(bundle: &Program, name: String) -> Kernel =
        bundle.kernel(&name)?;

    /// Another handle to the same kernel.
    fn DPCTLKernel_Copy(kernel: &Kernel) -> Kernel = kernel.clone();
    /// Frees a handle.
    fn DPCTLKernel_Delete(kernel: Option<Box<Kernel>>) -> () = drop(kernel);
    /// How many arguments it takes, or `SIZE_MAX` on failure.
    fn DPCTLKernel_GetNumArgs(kernel: &Kernel) -> usize, else (usize::MAX) = kernel.params().len();
    /// Its largest work-group.
    fn DPCTLKernel_GetWorkGroupSize(kernel: &Kernel) -> usize = kernel.limits().work_group_size;
    /// Its work-groups run best at a multiple of this size.
    fn DPCTLKernel_GetPreferredWorkGroupSizeMultiple(kernel: &Kernel) -> usize =
        kernel.limits().preferred_work_group_size_multiple;
    /// The bytes of private memory that a work-item uses.
    fn DPCTLKernel_GetPrivateMemSize(kernel: &Kernel) -> usize =
        kernel.limits().private_mem_size as usize;
    /// The most sub-groups in a work-group, or 0 if the driver does not tell.
    fn DPCTLKernel_GetMaxNumSubGroups(kernel: &Kernel) -> u32 =
        kernel.limits().max_num_sub_groups.unwrap_or(0);
    /// Its largest sub-group, or 0 if the driver does not tell.
    fn DPCTLKernel_GetMaxSubGroupSize(kernel: &Kernel) -> u32 =
        kernel.limits().max_sub_group_size.unwrap_or(0);
    /// The number of sub-groups that its source demands, or 0.
    fn DPCTLKernel_GetCompileNumSubGroups(kernel: &Kernel) -> u32 =
        kernel.limits().compile_num_sub_groups.unwrap_or(0);
    /// The size of sub-groups that its source demands, or 0.
    fn DPCTLKernel_GetCompileSubGroupSize(kernel: &Kernel) -> u32 =
        kernel.limits().compile_sub_group_size.unwrap_or(0);

    /// Always true.
    fn DPCTLWorkGroupMemory_Available() -> bool = true;
    /// An argument that stands for so many bytes of work-group memory.
    fn DPCTLWorkGroupMemory_Create(bytes: usize) -> WorkGroupMemory = WorkGroupMemory(bytes);
    /// Frees it.
    fn DPCTLWorkGroupMemory_Delete(memory: Option<Box<WorkGroupMemory>>) -> () = drop(memory);
    /// Always true.
    fn DPCTLRawKernelArg_Available() -> bool = true;
    /// An argument that holds a copy of a structure or a vector of so many bytes.
    fn DPCTLRawKernelArg_Create(value: List<u8>, bytes: usize) -> RawArg =
        RawArg(value.of(bytes)?.to_vec());
    /// Frees it.
    fn DPCTLRawKernelArg_Delete(arg: Option<Box<RawArg>>) -> () = drop(arg);

    /// Queues a kernel, to run after `event_count` events. `range` has `rank` extents, the fastest
    /// last. Each of the `count` arguments is, by its type: a pointer to a number or to an
    /// `MDLocalAccessor`; an address in USM, or null; or a work-group memory or raw argument.
    fn DPCTLQueue_SubmitRange(
        kernel: &Kernel, queue: &Queue, args: List<*mut u8>, types: List<Code<ArgType>>,
        count: usize, range: List<usize>, rank: usize, after: EventList, event_count: usize
    ) -> Event = {
        let range = Range::new(range.of(dimensions(rank)?)?);
        let args = (args.of(count)?, types.of(count)?);
        launch(queue, kernel, range, args, &after.objects(event_count)?)?
    };
    /// Like `DPCTLQueue_SubmitRange`, in work-groups of the extents `local`, which divide `range`.
    fn DPCTLQueue_SubmitNDRange(
        kernel: &Kernel, queue: &Queue, args: List<*mut u8>, types: List<Code<ArgType>>,
        count: usize, range: List<usize>, local: List<usize>, rank: usize, after: EventList,
        event_count: usize
    ) -> Event = {
        let range = Range::new(range.of(dimensions(rank)?)?).in_groups_of(local.of(rank)?);
        let args = (args.of(count)?, types.of(count)?);
        launch(queue, kernel, range, args, &after.objects(event_count)?)?
    };
}
