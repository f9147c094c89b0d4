//! Modules and kernels.

use crate::devices::{LOCAL_MEMORY, MAX_GROUP_SIZE};
use crate::memory::Context;
use crate::objects::{SUCCESS, answer, get, given, publish, withdraw};
use crate::sys::*;
use anyq_hal::{
    Arg, Binary, Language, NdRange, ParamKind, Queue, Result, Signature, Source, spirv,
};
use std::ffi::CStr;
use std::sync::{Arc, Mutex, MutexGuard};

const SUB_GROUP_SIZE: u32 = 32;

pub struct Module {
    pub context: Arc<Context>,
    pub device: Handle,
    cpu: Box<dyn anyq_hal::Module>,
    kernels: Vec<Signature>,
    /// The length of the SPIR-V, the SPIR-V, and the binary for the CPU.
    native: Vec<u8>,
}

struct Log(Vec<u8>);

pub struct Kernel {
    pub module: Arc<Module>,
    cpu: Arc<dyn anyq_hal::Kernel>,
    signature: Signature,
    state: Mutex<LaunchSettings>,
}

/// What has been set. A launch uses it up, so that one which relies on the last is caught.
#[derive(Default)]
struct LaunchSettings {
    /// The size of each argument, and its bytes unless it is local memory or a null pointer.
    args: Vec<Option<(usize, Vec<u8>)>>,
    group: Option<[u32; 3]>,
}

/// # Safety
/// The code, flags and constants that `desc` points to are readable.
unsafe fn build(context: Arc<Context>, device: Handle, desc: &module_desc) -> Result<Module> {
    // SAFETY: the input has that size.
    let input = unsafe { given(desc.inputSize, desc.pInputModule) };
    if desc.format == MODULE_FORMAT_NATIVE {
        let (length, rest) = input.split_first_chunk().unwrap();
        let (code, image) = rest.split_at(usize::from_ne_bytes(*length));
        let binary = Binary { image: image.to_vec(), kernels: kernels(code) };
        let cpu = context.cpu.load(0, &binary)?;
        return Ok(Module {
            context,
            device,
            cpu,
            kernels: binary.kernels,
            native: input.to_vec(),
        });
    }
    // SAFETY: the flags are a string, and there are that many constants. Like Intel's driver,
    // this reads 8 bytes of each.
    let (flags, wide): (_, Vec<_>) = unsafe {
        let list = desc.pConstants.as_ref().copied().unwrap_or_default();
        let count = list.numConstants as usize;
        let values = given(count, list.pConstantValues).iter().map(|&value| (*value).to_le_bytes());
        (
            CStr::from_ptr(desc.pBuildFlags),
            given(count, list.pConstantIds).iter().zip(values).collect(),
        )
    };
    let at_its_size = |(&id, bytes): (&u32, [u8; 8])| {
        let mut sizes = [1, 2, 4, 8].into_iter().map(|size| (id, bytes[..size].to_vec()));
        sizes.find(|constant| spirv::read(input, std::slice::from_ref(constant)).is_ok()).unwrap()
    };
    let constants: Vec<_> = wide.into_iter().map(at_its_size).collect();
    let options: Vec<_> = flags.to_string_lossy().split_whitespace().map(String::from).collect();
    let kernels = kernels(input);
    let (language, known) = (Language::SpirV, Some(&kernels[..]));
    let source =
        Source { language, code: input, options: &options, constants: &constants, kernels: known };
    let (binary, cpu) = context.cpu.build(0, &source)?;
    // A GPU finds here what the CPU finds only when a kernel is made.
    for kernel in &kernels {
        if cpu.kernel(kernel)?.limits().local_mem_size > LOCAL_MEMORY.into() {
            anyq_hal::bail!(Build, "{} uses too much shared local memory", kernel.name);
        }
    }
    let native = [&input.len().to_ne_bytes(), input, &binary.image].concat();
    Ok(Module { context, device, cpu, kernels, native })
}

fn kernels(code: &[u8]) -> Vec<Signature> {
    spirv::read(code, &[]).unwrap_or_default()
}

pub unsafe extern "C" fn create_module(
    context: Handle,
    device: Handle,
    desc: &module_desc,
    made: &mut Handle,
    log: &mut Handle,
) -> u32 {
    let context = get::<Context>(context);
    context.check_device(device);
    // SAFETY: Level Zero requires the code, flags and constants in `desc` to be readable.
    let module = unsafe { build(context, device, desc) };
    let words = module.as_ref().err().map(ToString::to_string).unwrap_or_default();
    publish(Log((words + "\0").into_bytes()), log);
    module.map_or(RESULT_ERROR_MODULE_BUILD_FAILURE, |module| publish(module, made))
}

pub extern "C" fn destroy_module(module: Handle) -> u32 {
    withdraw::<Module>(module);
    SUCCESS
}

pub unsafe extern "C" fn binary(module: Handle, size: &mut usize, to: *mut u8) -> u32 {
    // SAFETY: the caller gives room for `size` bytes.
    unsafe { answer(&get::<Module>(module).native, size, to) }
}

pub unsafe extern "C" fn log(log: Handle, size: &mut usize, to: *mut u8) -> u32 {
    // SAFETY: the caller gives room for `size` bytes.
    unsafe { answer(&get::<Log>(log).0, size, to) }
}

pub extern "C" fn destroy_log(log: Handle) -> u32 {
    withdraw::<Log>(log);
    SUCCESS
}

pub unsafe extern "C" fn create(module: Handle, desc: &kernel_desc, made: &mut Handle) -> u32 {
    // SAFETY: the name is a string.
    let (module, name) = (get::<Module>(module), unsafe { CStr::from_ptr(desc.pKernelName) });
    let named = |kernel: &&Signature| kernel.symbol.as_bytes() == name.to_bytes();
    let Some(signature) = module.kernels.iter().find(named).cloned() else {
        return RESULT_ERROR_INVALID_KERNEL_NAME;
    };
    let cpu = module.cpu.kernel(&signature).unwrap();
    publish(Kernel { module, cpu, signature, state: Mutex::default() }, made)
}

pub extern "C" fn destroy(kernel: Handle) -> u32 {
    withdraw::<Kernel>(kernel);
    SUCCESS
}

pub extern "C" fn properties(kernel: Handle, to: &mut kernel_properties) -> u32 {
    let kernel = get::<Kernel>(kernel);
    to.numKernelArgs = kernel.signature.params.len() as u32;
    (to.maxSubgroupSize, to.maxNumSubgroups) = (SUB_GROUP_SIZE, MAX_GROUP_SIZE / SUB_GROUP_SIZE);
    to.localMemSize = kernel.cpu.limits().local_mem_size as u32;
    SUCCESS
}

pub extern "C" fn set_indirect_access(_: Handle, _: u32) -> u32 {
    SUCCESS
}

pub extern "C" fn suggest_group_size(
    _: Handle,
    x: u32,
    _: u32,
    _: u32,
    to_x: &mut u32,
    to_y: &mut u32,
    to_z: &mut u32,
) -> u32 {
    (*to_x, *to_y, *to_z) =
        ((1..=MAX_GROUP_SIZE).rfind(|&size| x.is_multiple_of(size)).unwrap(), 1, 1);
    SUCCESS
}

pub extern "C" fn set_group_size(kernel: Handle, x: u32, y: u32, z: u32) -> u32 {
    if !(1..=MAX_GROUP_SIZE).contains(&(x * y * z)) {
        return RESULT_ERROR_INVALID_GROUP_SIZE_DIMENSION;
    }
    get::<Kernel>(kernel).state().group = Some([x, y, z]);
    SUCCESS
}

pub unsafe extern "C" fn set_argument(
    kernel: Handle,
    index: u32,
    size: usize,
    value: *const u8,
) -> u32 {
    let kernel = get::<Kernel>(kernel);
    let param = &kernel.signature.params[index as usize];
    let wanted = match param.kind {
        ParamKind::Local => None,
        ParamKind::Pointer => Some(size_of::<usize>()),
        _ => param.data.size(),
    };
    if wanted.is_some_and(|wanted| wanted != size) {
        return RESULT_ERROR_INVALID_KERNEL_ARGUMENT_SIZE;
    }
    assert!(value.is_null() || param.kind != ParamKind::Local, "local memory has no value");
    // SAFETY: a value has that size.
    let bytes = unsafe { given(if value.is_null() { 0 } else { size }, value) }.to_vec();
    // As in Intel's driver, a null pointer is no value, and not a value of zero.
    if param.kind == ParamKind::Pointer && bytes == 0_usize.to_ne_bytes() {
        return RESULT_ERROR_INVALID_ARGUMENT;
    }
    let mut state = kernel.state();
    state.args.resize(kernel.signature.params.len(), None);
    state.args[index as usize] = Some((size, bytes));
    SUCCESS
}

impl Kernel {
    fn state(&self) -> MutexGuard<'_, LaunchSettings> {
        self.state.try_lock().expect("two threads use one kernel")
    }

    /// # Safety
    /// The kernel is sound on its arguments.
    pub unsafe fn launch(&self, queue: &mut dyn Queue, groups: &group_count) -> Result<()> {
        let LaunchSettings { args, group } = std::mem::take(&mut *self.state());
        let args = self.signature.params.iter().enumerate().map(|(index, param)| {
            let (size, bytes) = args[index].as_ref().expect("an argument is not set");
            match param.kind {
                ParamKind::Local => Arg::Local(*size),
                ParamKind::Pointer => {
                    let pointer = bytes[..].try_into().map_or(0, usize::from_ne_bytes) as *mut u8;
                    let known =
                        pointer.is_null() || self.module.context.kind_of(pointer, 0).is_some();
                    assert!(known, "an argument is not memory of the context");
                    Arg::Pointer(pointer, 0)
                }
                _ => Arg::Value(bytes),
            }
        });
        let local = group.expect("the group size is not set").map(|size| size as usize);
        let counts = [groups.groupCountX, groups.groupCountY, groups.groupCountZ];
        let global = std::array::from_fn(|axis| counts[axis] as usize * local[axis]);
        // A launch does not say how many dimensions it has.
        let dimensions = global.iter().rposition(|&size| size > 1).unwrap_or(0) as u32 + 1;
        let range = NdRange { dimensions, global, local: Some(local) };
        // SAFETY: the caller vouches for the kernel, and each pointer was checked to be memory of
        // the context.
        unsafe { queue.launch(&*self.cpu, &range, &args.collect::<Vec<_>>()) }
    }
}
