//! `SyclProgram` and `SyclKernel`.

use crate::convert::handle;
use crate::error::{OrRaise, Result};
use anyq_runtime::{ErrorKind, Kernel, Program};
use pyo3::prelude::*;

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
