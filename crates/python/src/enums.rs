//! The runtime's enums as those of `anyq.enum_types`.

use crate::convert::{Object, member};
use anyq_runtime::{
    Backend, DeviceType, FpConfig, LocalMemType, MemoryOrder, MemoryScope, PartitionProperty,
};
use pyo3::prelude::*;
use pyo3::types::PyTuple;

/// An enum of the runtime that `anyq.enum_types` has too.
pub trait EnumMember: Copy {
    fn to_python(self, py: Python<'_>) -> PyResult<Object<'_>>;
}

macro_rules! enums {
    ($($type:ident => $class:literal,)+) => {$(
        impl EnumMember for $type {
            fn to_python(self, py: Python<'_>) -> PyResult<Object<'_>> {
                // SYCL's `global` is a keyword of Python.
                member(py, $class, if self.name() == "global" { "global_mem" } else { self.name() })
            }
        }
    )+};
}

enums! {
    Backend => "backend_type",
    DeviceType => "device_type",
    FpConfig => "fp_config",
    LocalMemType => "local_mem_type",
    MemoryOrder => "memory_order",
    MemoryScope => "memory_scope",
    PartitionProperty => "partition_property",
}

/// The values as a tuple of Python's enum.
pub fn members<'py, T: EnumMember>(py: Python<'py>, values: &[T]) -> PyResult<Bound<'py, PyTuple>> {
    PyTuple::new(py, values.iter().map(|value| value.to_python(py)).collect::<PyResult<Vec<_>>>()?)
}
