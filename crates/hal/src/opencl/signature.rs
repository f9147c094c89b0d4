//! Asks the compiler how the kernels of an OpenCL C program are called.

use super::api::Owned;
use super::program::Program;
use crate::{
    DataType, Param, ParamKind, Result, SCALARS, Signature, Source, bail, data_type, text,
};
use std::collections::BTreeSet;

/// Questions about programs and kernels, named as in the headers without `CL_`.
mod cl {
    pub const PROGRAM_NUM_KERNELS: u32 = 0x1167;
    pub const KERNEL_FUNCTION_NAME: u32 = 0x1190;
    pub const KERNEL_NUM_ARGS: u32 = 0x1191;
    pub const KERNEL_ARG_ADDRESS_QUALIFIER: u32 = 0x1196;
    pub const KERNEL_ARG_TYPE_NAME: u32 = 0x1198;
    pub const KERNEL_ARG_NAME: u32 = 0x119A;
    pub const KERNEL_ARG_ADDRESS_LOCAL: u32 = 0x119C;
    pub const KERNEL_ARG_ADDRESS_PRIVATE: u32 = 0x119E;
    pub const KERNEL_COMPILE_WORK_GROUP_SIZE: u32 = 0x11B1;
}

const UNKNOWN: DataType = DataType::Opaque { bytes: None };

/// The kernels of `program`, which `compile` has just made of `source`. A loaded binary need not
/// know them.
pub(super) fn read(
    program: &Program,
    source: &Source<'_>,
    compile: impl FnOnce(&Source<'_>) -> Result<Program>,
) -> Result<Vec<Signature>> {
    let describe = |(name, kernel): (String, Owned)| signature(program, &name, &kernel);
    let described =
        named_kernels(program)?.into_iter().map(describe).collect::<Result<Vec<_>>>()?;
    let (mut kernels, types): (Vec<_>, Vec<_>) = described.into_iter().unzip();
    let params = kernels.iter_mut().flat_map(|kernel| &mut kernel.params);
    let unknown: Vec<_> = (params.zip(types.concat()))
        .filter(|(param, _)| param.kind == ParamKind::Value && param.data == UNKNOWN)
        .collect();
    if unknown.is_empty() {
        return Ok(kernels);
    }
    let distinct: BTreeSet<_> = unknown.iter().map(|(_, name)| name.clone()).collect();
    let probes: String = distinct.iter().map(|name| probe(name)).collect();
    let code = [source.code, b"\n\n", probes.as_bytes()].concat();
    let options = [source.options, &["-w".into()]].concat();
    // Where the compiler will not answer, the types stay unknown.
    if let Ok(probed) = compile(&Source { code: &code, options: &options, ..*source }) {
        for (param, name) in unknown {
            param.data = probed_type(&probed, &name).unwrap_or(UNKNOWN);
        }
    }
    Ok(kernels)
}

/// For a compiler that cannot describe a kernel without parameters. Builds the program undescribed,
/// and reads the signatures from a copy in which every kernel has one.
pub(super) fn describe_apart(
    source: &Source<'_>,
    compile: impl Fn(&Source<'_>) -> Result<Program>,
) -> Result<(Program, Vec<Signature>)> {
    let program = compile(&Source { kernels: Some(&[]), ..*source })?;
    let bare = without_parameters(&program)?;
    let macros = bare.iter().map(|name| format!("#define {name}(...) {name}(int anyq_unused)\n"));
    let code = [macros.collect::<String>().as_bytes(), source.code].concat();
    let copy = Source { code: &code, ..*source };
    let mut kernels = read(&compile(&copy)?, &copy, compile)?;
    for kernel in kernels.iter_mut().filter(|kernel| bare.contains(&kernel.name)) {
        kernel.params.clear();
    }
    Ok((program, kernels))
}

/// Each kernel, with its name. Asked for the names alone, Intel's GPU driver gives those of the
/// context's first device, which has none if the program was built for another.
fn named_kernels(program: &Program) -> Result<Vec<(String, Owned)>> {
    const INVALID_PROGRAM_EXECUTABLE: i64 = -45;
    let kernels = match program.ask::<usize>(cl::PROGRAM_NUM_KERNELS) {
        // The answer of Intel's CPU driver for a program without kernels.
        Err(error) if error.native_code() == Some(INVALID_PROGRAM_EXECUTABLE) => Vec::new(),
        // NVIDIA's driver can crash if it is asked more about such a program.
        Ok(count) if count == [0] => Vec::new(),
        _ => program.create_kernels()?,
    };
    let named = |kernel: Owned| {
        // SAFETY: the kernel is valid, and the answer is text.
        let name = unsafe { kernel.api.clGetKernelInfo(kernel.handle, cl::KERNEL_FUNCTION_NAME) }?;
        Ok((text(name), kernel))
    };
    kernels.into_iter().map(named).collect()
}

fn parameter_count(kernel: &Owned) -> Result<u32> {
    // SAFETY: the kernel is valid, and the answer is a `cl_uint`.
    Ok(unsafe { kernel.api.clGetKernelInfo(kernel.handle, cl::KERNEL_NUM_ARGS) }?[0])
}

/// The names of the kernels that have no parameters.
fn without_parameters(program: &Program) -> Result<Vec<String>> {
    let mut bare = Vec::new();
    for (name, kernel) in named_kernels(program)? {
        if parameter_count(&kernel)? == 0 {
            bare.push(name);
        }
    }
    Ok(bare)
}

fn probe_name(type_name: &str) -> String {
    format!("anyq_type_of_{}", type_name.replace(' ', "_"))
}

/// A kernel that tells what a `typedef` or a structure is. OpenCL gives only the name, and not
/// every driver checks the size of an argument. The answer is in the one constant of a kernel
/// that can be read without running it: its required work-group size is (bytes, class, 1).
fn probe(type_name: &str) -> String {
    let is = |scalars: [&str; 4]| {
        let real = scalars.into_iter().filter(|scalar| *scalar != "-");
        let tests =
            real.map(|scalar| format!("__builtin_types_compatible_p({type_name}, {scalar})"));
        tests.collect::<Vec<_>>().join(" || ")
    };
    let [signed, unsigned, _] = SCALARS.map(|(_, scalars)| is(scalars));
    // `half` and `double` cannot be named on every device; 8 is the compiler's class for floats.
    let float = format!("__builtin_classify_type(*({type_name} *)0) == 8");
    format!(
        "__attribute__((reqd_work_group_size(sizeof({type_name}), \
         {signed} ? 1 : {unsigned} ? 2 : {float} ? 3 : 4, 1))) __kernel void {}(int anyq_unused) {{}}\n",
        probe_name(type_name)
    )
}

fn probed_type(probed: &Program, type_name: &str) -> Option<DataType> {
    let name = probe_name(type_name);
    let kernel = probed.create_kernel(&name).ok()?;
    let [bytes, class, _] = signature(probed, &name, &kernel).ok()?.0.required_local?;
    Some(match SCALARS.get(class.checked_sub(1)?) {
        Some(&(class, _)) => DataType::Number { class, bytes: bytes as u8, lanes: 1 },
        None => DataType::Opaque { bytes: Some(bytes) },
    })
}

/// A signature, and the name of the type of each parameter.
fn signature(program: &Program, name: &str, kernel: &Owned) -> Result<(Signature, Vec<String>)> {
    let &Owned { api, handle, .. } = kernel;
    // SAFETY: the kernel is valid, and the answer has this type.
    let local: [usize; 3] = unsafe {
        api.clGetKernelWorkGroupInfo(handle, program.device, cl::KERNEL_COMPILE_WORK_GROUP_SIZE)
    }?;
    let params =
        (0..parameter_count(kernel)?).map(|index| param(kernel, index)).collect::<Result<_>>();
    let (params, types) = params.map_err(|error| error.during(format_args!("kernel {name}")))?;
    Ok((
        Signature {
            name: name.into(),
            symbol: name.into(),
            params,
            required_local: (local[0] != 0).then_some(local),
            takes_dimensions: false,
        },
        types,
    ))
}

fn param(kernel: &Owned, index: u32) -> Result<(Param, String)> {
    let &Owned { api, handle, .. } = kernel;
    // SAFETY: the kernel is valid and has that many parameters.
    let (space, name, written) = unsafe {
        let ask = |what| api.clGetKernelArgInfo(handle, index, what).map(text);
        let space =
            api.clGetKernelArgInfo::<u32>(handle, index, cl::KERNEL_ARG_ADDRESS_QUALIFIER)?;
        (space, ask(cl::KERNEL_ARG_NAME)?, ask(cl::KERNEL_ARG_TYPE_NAME)?)
    };
    let pointee = written.strip_suffix('*');
    let kind = match (&space[..], pointee) {
        ([cl::KERNEL_ARG_ADDRESS_LOCAL], _) => ParamKind::Local,
        ([cl::KERNEL_ARG_ADDRESS_PRIVATE], _) if !is_object(&written) => ParamKind::Value,
        _ if !is_object(&written) => ParamKind::Pointer,
        _ => bail!(Unsupported, "`{name}` is of type {written}: anyq has no images or samplers"),
    };
    Ok((Param::new(name, kind, data_type(pointee.unwrap_or(&written).trim())), written))
}

/// Whether a parameter of this type takes a handle, which the driver would follow unchecked.
fn is_object(name: &str) -> bool {
    let image = ["image1d", "image2d", "image3d"].iter().any(|class| name.starts_with(class));
    image && name.ends_with("_t") || ["sampler_t", "queue_t"].contains(&name)
}
