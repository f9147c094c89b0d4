//! The functions that build a `SyclProgram` for a queue.

use crate::add_functions;
use crate::buffer::BorrowedBuffer;
use crate::convert::{Object, type_name};
use crate::error::{OrRaise, Result, raise};
use crate::program::{SyclKernel, SyclProgram};
use crate::queue::SyclQueue;
use anyq_runtime::Program;
use pyo3::prelude::*;
use pyo3::types::PyBool;

const COMPILATION_ERROR: &str = "SyclProgramCompilationError";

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
