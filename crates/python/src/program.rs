//! `SyclProgram`, `SyclKernel` and the functions that build them.

use crate::add_functions;
use crate::buffer::BorrowedBuffer;
use crate::convert::{Object, handle, type_name};
use crate::error::{OrRaise, Result, raise};
use crate::queue::SyclQueue;
use anyq_runtime::{ErrorKind, Kernel, Program};
use pyo3::prelude::*;
use pyo3::types::PyBool;

const COMPILATION_ERROR: &str = "SyclProgramCompilationError";

/// Kernels that were built together, for the device and the context of one queue.
#[pyclass(module = "anyq.program", frozen)]
pub struct SyclProgram(pub Program);

#[pymethods]
impl SyclProgram {
    /// The kernel of that name. `SyclKernelNotFoundError`, a `KeyError`, lists the names there are.
    fn get_sycl_kernel(&self, kernel_name: &str) -> Result<SyclKernel> {
        let kernel = match self.0.kernel(kernel_name) {
            Err(error) if error.kind() == ErrorKind::Value => {
                Err(error).or_raise("SyclKernelNotFoundError")?
            }
            found => found?,
        };
        Ok(SyclKernel { kernel, name: kernel_name.to_owned() })
    }

    /// Whether there is a kernel of that name.
    fn has_sycl_kernel(&self, kernel_name: &str) -> bool {
        self.0.kernel_names().any(|name| name == kernel_name)
    }

    /// The `DPCTLSyclKernelBundleRef`, lent to the C interface while this object lives.
    fn addressof_ref(&self) -> usize {
        handle(&self.0)
    }

    fn __repr__(&self) -> String {
        format!("<anyq.program.SyclProgram of {:?}>", self.0.kernel_names().collect::<Vec<_>>())
    }
}

/// A function that `SyclQueue.submit` runs on a device.
#[pyclass(module = "anyq.program", frozen)]
pub struct SyclKernel {
    pub kernel: Kernel,
    /// The kernel's own name, unless C code that made this object gave another.
    pub name: String,
}

#[pymethods]
impl SyclKernel {
    /// The name in the source.
    fn get_function_name(&self) -> &str {
        &self.name
    }

    /// The older spelling of `num_args`.
    fn get_num_args(&self) -> usize {
        self.arity()
    }

    /// The number of parameters.
    #[getter(num_args)]
    fn arity(&self) -> usize {
        self.kernel.params().len()
    }

    /// The largest work-group in which the kernel can run.
    #[getter]
    fn work_group_size(&self) -> usize {
        self.kernel.limits().work_group_size
    }

    /// Work-groups run best at a multiple of this size.
    #[getter]
    fn preferred_work_group_size_multiple(&self) -> usize {
        self.kernel.limits().preferred_work_group_size_multiple
    }

    /// The bytes of private memory that each work-item uses.
    #[getter]
    fn private_mem_size(&self) -> u64 {
        self.kernel.limits().private_mem_size
    }

    /// The most sub-groups in a work-group, or 0 if the driver does not tell.
    #[getter]
    fn max_num_sub_groups(&self) -> u32 {
        self.kernel.limits().max_num_sub_groups.unwrap_or(0)
    }

    /// The largest sub-group, or 0 if the driver does not tell.
    #[getter]
    fn max_sub_group_size(&self) -> u32 {
        self.kernel.limits().max_sub_group_size.unwrap_or(0)
    }

    /// The number of sub-groups that the source demands, or 0.
    #[getter]
    fn compile_num_sub_groups(&self) -> u32 {
        self.kernel.limits().compile_num_sub_groups.unwrap_or(0)
    }

    /// The size of sub-groups that the source demands, or 0.
    #[getter]
    fn compile_sub_group_size(&self) -> u32 {
        self.kernel.limits().compile_sub_group_size.unwrap_or(0)
    }

    /// The `DPCTLSyclKernelRef`, lent to the C interface while this object lives.
    fn addressof_ref(&self) -> usize {
        handle(&self.kernel)
    }

    fn __repr__(&self) -> String {
        format!("<anyq.program.SyclKernel {:?} on {}>", self.name, self.kernel.device())
    }
}

/// The value of the SPIR-V specialization constant with `id`. It is a `bool`, or a buffer of the
/// constant's size, such as a scalar of NumPy or ctypes.
#[pyclass(module = "anyq.program", frozen, eq, hash)]
#[derive(PartialEq, Hash)]
pub struct SpecializationConstant {
    /// The constant's `SpecId` in the module.
    #[pyo3(get)]
    id: u32,
    value: Vec<u8>,
}

#[pymethods]
impl SpecializationConstant {
    #[new]
    fn new(id: u32, value: &Object<'_>) -> Result<Self> {
        let value = match BorrowedBuffer::of(value)? {
            Some(buffer) => buffer.to_vec()?,
            None if let Ok(flag) = value.cast::<PyBool>() => vec![flag.is_true().into()],
            None => {
                raise!(Type, "{} has no fixed size; pass one such as numpy.int32", type_name(value))
            }
        };
        Ok(Self { id, value })
    }

    fn __repr__(&self) -> String {
        format!("SpecializationConstant({}, bytes({:?}))", self.id, self.value)
    }
}

/// Builds the kernels in the text `src` for the device of `q`, with compiler options `copts` such
/// as `"-D N=4"`.
///
/// Every device takes OpenCL C, and CUDA devices take CUDA C++ and PTX as well. A failure raises
/// `SyclProgramCompilationError` with the compiler's output. Results are cached on disk.
///
/// >>> source = "kernel void twice(global int *x) { x[get_global_id(0)] *= 2; }"
/// >>> x = np.arange(3, dtype="int32")
/// >>> program = anyq.program.create_program_from_source(x.sycl_queue, source)
/// >>> x.sycl_queue.submit(program.get_sycl_kernel("twice"), [x], x.size).wait()
/// >>> x
/// array([0, 2, 4], dtype=int32)
#[pyfunction]
#[pyo3(signature = (q, src, copts=""))]
fn create_program_from_source(q: &SyclQueue, src: &str, copts: &str) -> Result<SyclProgram> {
    Program::from_source(&q.0, src, copts).or_raise(COMPILATION_ERROR).map(SyclProgram)
}

/// Builds the kernels in the SPIR-V module `IL` for the device of `q`. `specializations` is a list
/// of `SpecializationConstant`. A failure raises `SyclProgramCompilationError`.
#[pyfunction]
#[pyo3(signature = (q, IL, copts="", specializations=None))]
#[allow(non_snake_case, reason = "the names of the arguments are dpctl's")]
fn create_program_from_spirv(
    q: &SyclQueue,
    IL: &Object<'_>,
    copts: &str,
    specializations: Option<Vec<Bound<'_, SpecializationConstant>>>,
) -> Result<SyclProgram> {
    let Some(module) = BorrowedBuffer::of(IL)? else {
        raise!(Type, "a SPIR-V module is bytes, not {}", type_name(IL));
    };
    let given = specializations.iter().flatten().map(Bound::get);
    let constants: Vec<_> = given.map(|constant| (constant.id, constant.value.clone())).collect();
    Program::from_spirv(&q.0, &module.to_vec()?, copts, &constants)
        .or_raise(COMPILATION_ERROR)
        .map(SyclProgram)
}

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    add_functions!(module: create_program_from_source, create_program_from_spirv);
    module.add_class::<SyclProgram>()?;
    module.add_class::<SyclKernel>()?;
    module.add_class::<SpecializationConstant>()
}
