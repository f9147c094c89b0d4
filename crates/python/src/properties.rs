//! The properties of `SyclDevice`: one row each.

use crate::convert::{Object, member};
use crate::device::SyclDevice;
use crate::enums::{EnumMember, members};
use crate::error::Result;
use crate::platform::SyclPlatform;
use anyq_runtime::{AffinityDomain, Aspect, CacheType, Device, DeviceInfo, VectorWidths};
use pyo3::IntoPyObjectExt;
use pyo3::exceptions::PyDeprecationWarning;
use pyo3::prelude::*;
use pyo3::types::{PyCFunction, PyTuple};

type Getter = for<'py> fn(Python<'py>, &SyclDevice) -> Result<Object<'py>>;

/// Defines `PROPERTIES`. A row is a docstring, a name, and the value as an expression of the
/// device and its information; without one, it is the field of that name.
macro_rules! properties {
    (|$py:ident, $this:ident, $device:ident, $info:ident| $(#[doc = $doc:literal] $name:ident $(= $value:expr)?,)+) => {
        #[allow(unused_variables, reason = "each row uses what it needs")]
        const PROPERTIES: &[(&str, &str, Getter)] = &[$((stringify!($name), $doc, |$py, $this| {
            let ($device, $info): (&Device, &DeviceInfo) = (&$this.0, $this.0.info());
            Ok(properties!(@value $info.$name $(, $value)?).into_bound_py_any($py)?)
        })),+];
    };
    (@value $info:ident.$name:ident) => { &$info.$name };
    (@value $info:ident.$name:ident, $value:expr) => { $value };
}

properties! { |py, this, device, info|
    /// The product's name.
    name,
    /// Its maker.
    vendor,
    /// The maker's number, usually that of the PCI registry.
    vendor_id,
    /// The architecture, or the level of the API that the device implements.
    version,
    /// The version of the back end, as it applies to this device.
    backend_version,
    /// The version of the driver.
    driver_version,
    /// The `backend_type` that reaches the device.
    backend = device.backend().to_python(py)?,
    /// Its `device_type`.
    device_type = device.device_type().to_python(py)?,
    /// Whether it is a CPU.
    is_cpu = device.has(Aspect::Cpu),
    /// Whether it is a GPU.
    is_gpu = device.has(Aspect::Gpu),
    /// Whether it is an accelerator, such as an FPGA.
    is_accelerator = device.has(Aspect::Accelerator),
    /// Whether it accepts work.
    is_available,
    /// The platform that it belongs to.
    sycl_platform = SyclPlatform(device.platform()),
    /// The filter string that selects this root device, such as `"cuda:gpu:0"`.
    filter_string = this.get_filter_string(true, true)?,
    /// Its rank in the choice of a default device. A negative score never wins.
    default_selector_score = device.score(),
    /// The device that it was split from, or `None`.
    parent_device = device.parent().cloned().map(SyclDevice),
    /// The device that it is a component of, or `None`.
    composite_device = device.composite().map(SyclDevice),

    /// The width of an address.
    address_bits,
    /// The number of cores, multiprocessors or execution units.
    max_compute_units,
    /// The highest clock rate, in MHz.
    max_clock_frequency,
    /// The resolution of profiling times, in nanoseconds.
    profiling_timer_resolution,
    /// The most dimensions that a range can have.
    max_work_item_dims = info.max_work_item_sizes.len(),
    /// The most work-items in a group.
    max_work_group_size,
    /// The largest local range of one dimension.
    max_work_item_sizes1d = work_item_sizes(py, info, 1)?,
    /// The limit of each size of a local range of two dimensions.
    max_work_item_sizes2d = work_item_sizes(py, info, 2)?,
    /// The limit of each size of a local range of three dimensions.
    max_work_item_sizes3d = work_item_sizes(py, info, 3)?,
    /// The deprecated name of `max_work_item_sizes3d`.
    max_work_item_sizes = {
        let category = py.get_type::<PyDeprecationWarning>();
        PyErr::warn(py, &category, c"max_work_item_sizes is now max_work_item_sizes3d", 1)?;
        work_item_sizes(py, info, 3)?
    },
    /// The most sub-groups in a work-group.
    max_num_sub_groups,
    /// The sizes that sub-groups can have.
    sub_group_sizes,
    /// Whether the sub-groups of a work-group advance independently.
    sub_group_independent_forward_progress,
    /// The most bytes that the arguments of a kernel can take together.
    max_parameter_size,

    /// All of the device's memory, in bytes.
    global_mem_size,
    /// The largest single allocation that the driver promises, in bytes.
    max_mem_alloc_size,
    /// The alignment of a buffer, in bits.
    mem_base_addr_align,
    /// Whether memory is protected by an error-correcting code.
    error_correction_support,
    /// What the cache of global memory holds: a `global_mem_cache_type`.
    global_mem_cache_type = {
        let name = info.global_mem_cache_type.map_or("indeterminate", CacheType::name);
        member(py, "global_mem_cache_type", name)?
    },
    /// The size of that cache, in bytes.
    global_mem_cache_size,
    /// The size of one of its lines, in bytes.
    global_mem_cache_line_size,
    /// Where work-group memory is kept: a `local_mem_type`.
    local_mem_type = info.local_mem_type.map(|kind| kind.to_python(py)).transpose()?,
    /// The most work-group memory that a kernel can use, in bytes.
    local_mem_size,

    /// The `fp_config` capabilities of `half`.
    half_fp_config = members(py, &info.half_fp_config)?,
    /// The `fp_config` capabilities of `float`.
    single_fp_config = members(py, &info.single_fp_config)?,
    /// The `fp_config` capabilities of `double`.
    double_fp_config = members(py, &info.double_fp_config)?,
    /// Each `memory_order` that atomic operations can have.
    atomic_memory_order_capabilities = members(py, &info.atomic_memory_order_capabilities)?,
    /// Each `memory_scope` that atomic operations can have.
    atomic_memory_scope_capabilities = members(py, &info.atomic_memory_scope_capabilities)?,
    /// Each `memory_order` that fences can have.
    atomic_fence_order_capabilities = members(py, &info.atomic_fence_order_capabilities)?,
    /// Each `memory_scope` that fences can have.
    atomic_fence_scope_capabilities = members(py, &info.atomic_fence_scope_capabilities)?,

    /// The most sub-devices that a partition can give.
    partition_max_sub_devices,
    /// Each `partition_property` by which the device can be split.
    partition_properties = members(py, &info.partition_properties)?,
    /// The names of the affinity domains along which it can be split.
    partition_affinity_domains =
        PyTuple::new(py, info.partition_affinity_domains.iter().map(|domain| domain.name()))?,
    /// The `partition_property` by which it was split from its parent.
    partition_type_property = device.partition_type().to_python(py)?,
    /// The name of the affinity domain along which it was split, or `"not_applicable"`.
    partition_type_affinity_domain =
        info.partition_type_affinity_domain.unwrap_or(AffinityDomain::NotApplicable).name(),

    /// The most images that a kernel can read.
    max_read_image_args = info.images.max_read_image_args,
    /// The most images that a kernel can write.
    max_write_image_args = info.images.max_write_image_args,
    /// The most samplers that a kernel can use.
    max_samplers = info.images.max_samplers,
    /// The greatest width of a 2-D image, in pixels.
    image_2d_max_width = info.images.image_2d_max_width,
    /// The greatest height of a 2-D image, in pixels.
    image_2d_max_height = info.images.image_2d_max_height,
    /// The greatest width of a 3-D image, in pixels.
    image_3d_max_width = info.images.image_3d_max_width,
    /// The greatest height of a 3-D image, in pixels.
    image_3d_max_height = info.images.image_3d_max_height,
    /// The greatest depth of a 3-D image, in pixels.
    image_3d_max_depth = info.images.image_3d_max_depth,
    /// The most pixels in a 1-D image that is made from a buffer.
    image_max_buffer_size = info.images.image_max_buffer_size,
}

type Lanes = fn(&VectorWidths) -> u32;

/// OpenCL C's scalar types, each with its place in [`VectorWidths`].
const SCALARS: [(&str, Lanes); 7] = [
    ("char", |widths| widths.char),
    ("short", |widths| widths.short),
    ("int", |widths| widths.int),
    ("long", |widths| widths.long),
    ("float", |widths| widths.float),
    ("double", |widths| widths.double),
    ("half", |widths| widths.half),
];

/// Gives `SyclDevice` the properties above, one for each aspect, and two for each scalar type.
pub fn install(py: Python<'_>) -> PyResult<()> {
    for &(name, doc, getter) in PROPERTIES {
        add(py, name, doc.trim(), Box::new(getter))?;
    }
    for &aspect in Aspect::ALL {
        let doc = format!("Whether the device has the aspect `{aspect}`.");
        add_plain(py, &format!("has_aspect_{aspect}"), &doc, move |device| device.has(aspect))?;
    }
    for (scalar, lanes) in SCALARS {
        let doc =
            format!("The lanes of `{scalar}` that the compiler prefers; 0 without that type.");
        add_plain(py, &format!("preferred_vector_width_{scalar}"), &doc, move |device| {
            lanes(&device.info().preferred_vector_width)
        })?;
        let doc =
            format!("The lanes of `{scalar}` in the hardware's vectors; 0 without that type.");
        add_plain(py, &format!("native_vector_width_{scalar}"), &doc, move |device| {
            lanes(&device.info().native_vector_width)
        })?;
    }
    Ok(())
}

type BoxedGetter =
    Box<dyn for<'py> Fn(Python<'py>, &SyclDevice) -> Result<Object<'py>> + Send + Sync>;

fn add_plain<T: for<'py> IntoPyObject<'py>>(
    py: Python<'_>,
    name: &str,
    doc: &str,
    value: impl Fn(&Device) -> T + Send + Sync + 'static,
) -> PyResult<()> {
    add(py, name, doc, Box::new(move |py, this| Ok(value(&this.0).into_bound_py_any(py)?)))
}

fn add(py: Python<'_>, name: &str, doc: &str, getter: BoxedGetter) -> PyResult<()> {
    let get = PyCFunction::new_closure(py, None, None, move |arguments, _| -> Result<Py<PyAny>> {
        let this = arguments.get_item(0)?.cast_into::<SyclDevice>()?;
        Ok(getter(this.py(), this.get())?.unbind())
    })?;
    let property =
        py.import("builtins")?.call_method1("property", (get, py.None(), py.None(), doc))?;
    py.get_type::<SyclDevice>().setattr(name, property)
}

/// In SYCL's order, in which the fastest dimension is the last.
fn work_item_sizes<'py>(
    py: Python<'py>,
    info: &DeviceInfo,
    dimensions: usize,
) -> PyResult<Bound<'py, PyTuple>> {
    PyTuple::new(py, info.max_work_item_sizes[..dimensions].iter().rev())
}
