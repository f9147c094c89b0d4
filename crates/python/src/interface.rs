//! Reads `__sycl_usm_array_interface__`, by which an object says where it lies in USM.

use crate::array::{array_of, expose};
use crate::context::context_of;
use crate::convert::{Capsuled, Object, type_name};
use crate::error::{Result, raise};
use crate::queue::{SyclQueue, placement};
use anyq_array::Kind;
use anyq_runtime::{DataType, NumberClass, Queue, Usm, error};
use pyo3::intern;
use pyo3::prelude::*;
use pyo3::types::{PyCapsule, PyString};

/// An array in USM.
pub struct UsmView {
    /// The bytes from its lowest element to the end of its highest.
    pub usm: Usm,
    /// The queue that it belongs to.
    pub queue: Queue,
    /// The type of its elements, as a kernel would see it.
    pub element: Option<DataType>,
    /// Whether its elements lie in a row, in C's order.
    pub is_contiguous: bool,
    pub is_writable: bool,
}

/// The type that a string such as `"f4"` or `"<i8"` names. A complex one has two lanes.
pub fn parse_type(text: &str) -> Option<DataType> {
    let native = if cfg!(target_endian = "little") { '<' } else { '>' };
    let text = text.trim().trim_start_matches(['|', '=', native]);
    let (kind, size) = text.split_at_checked(1)?;
    let (class, bytes, lanes) = match (kind, size.parse().ok()?) {
        ("b", 1) => (NumberClass::Unsigned, 1, 1),
        ("i", bytes @ (1 | 2 | 4 | 8)) => (NumberClass::Signed, bytes, 1),
        ("u", bytes @ (1 | 2 | 4 | 8)) => (NumberClass::Unsigned, bytes, 1),
        ("f", bytes @ (2 | 4 | 8)) => (NumberClass::Float, bytes, 1),
        ("c", bytes @ (8 | 16)) => (NumberClass::Float, bytes / 2, 2),
        _ => return None,
    };
    Some(DataType::Number { class, bytes, lanes })
}

/// The size of anything that NumPy takes as a dtype.
pub fn item_size(dtype: &Object<'_>) -> Result<usize> {
    if let Some(size) = dtype.extract().ok().and_then(parse_type).and_then(DataType::size) {
        return Ok(size);
    }
    Ok(dtype
        .py()
        .import("numpy")?
        .call_method1("dtype", (dtype,))?
        .getattr("itemsize")?
        .extract()?)
}

/// The bytes of the number `value` as a `dtype`, by default `uint8`, which must be able to hold it.
pub fn bytes_of(value: &Object<'_>, dtype: Option<&Object<'_>>) -> Result<Vec<u8>> {
    let numpy = value.py().import("numpy")?;
    let dtype = dtype.map_or_else(|| numpy.getattr("uint8"), |dtype| Ok(dtype.clone()))?;
    let convert = || -> PyResult<(char, Vec<u8>)> {
        let element = numpy.call_method1("empty", ((), &dtype))?;
        numpy.call_method1("copyto", (&element, value))?;
        let kind = element.getattr("dtype")?.getattr("kind")?;
        Ok((kind.extract()?, element.call_method0("tobytes")?.extract()?))
    };
    match convert() {
        Ok(('b' | 'i' | 'u' | 'f' | 'c', bytes)) => Ok(bytes),
        Ok(_) => raise!(Cast, "{dtype} is not a type of number"),
        Err(error) => raise!(Cast, "{value} cannot be stored as {dtype}: {error}"),
    }
}

/// Where `object` lies, if it is an array, for a command that is submitted at once. Its deferred
/// operations are launched.
pub fn array_view(object: &Object<'_>) -> Result<Option<UsmView>> {
    let Some(array) = array_of(object) else { return Ok(None) };
    let dtype = array.dtype();
    let class = match dtype.kind() {
        Kind::Signed => NumberClass::Signed,
        Kind::Bool | Kind::Unsigned => NumberClass::Unsigned,
        Kind::Float | Kind::Complex => NumberClass::Float,
    };
    let (bytes, lanes) = (dtype.real().size() as u8, 1 + u8::from(dtype.is_complex()));
    Ok(Some(UsmView {
        usm: expose(array)?.usm()?,
        queue: array.queue().clone(),
        element: Some(DataType::Number { class, bytes, lanes }),
        is_contiguous: array.is_c_contiguous(),
        is_writable: array.is_writable(),
    }))
}

/// Where `object` lies, if it is one of our arrays or has the interface. An interface that is
/// malformed, or that reaches outside a live allocation, raises `ValueError`.
pub fn view_of(object: &Object<'_>) -> Result<Option<UsmView>> {
    if let Some(view) = array_view(object)? {
        return Ok(Some(view));
    }
    let py = object.py();
    let Some(interface) = object.getattr_opt(intern!(py, "__sycl_usm_array_interface__"))? else {
        return Ok(None);
    };
    match read(&interface) {
        Ok(view) => Ok(Some(view)),
        Err(cause) => {
            let cause = PyErr::from(cause);
            raise!(
                Value,
                "bad __sycl_usm_array_interface__ of {}: {}",
                type_name(object),
                cause.value(py)
            )
        }
    }
}

fn read(interface: &Object<'_>) -> Result<UsmView> {
    if field::<i64>(interface, "version")? != Some(1) {
        raise!(Value, "its version is not 1");
    }
    let required = |name| error!(Value, "it has no {name:?}");
    // Memory objects give this flag the opposite meaning, but no writer reads their interface.
    let (address, is_read_only): (usize, bool) =
        field(interface, "data")?.ok_or_else(|| required("data"))?;
    let shape: Vec<usize> = field(interface, "shape")?.ok_or_else(|| required("shape"))?;
    let typestr: String = field(interface, "typestr")?.ok_or_else(|| required("typestr"))?;
    let syclobj: Py<PyAny> = field(interface, "syclobj")?.ok_or_else(|| required("syclobj"))?;
    let strides: Option<Vec<isize>> = field(interface, "strides")?;
    let offset: isize = field(interface, "offset")?.unwrap_or(0);

    let element = parse_type(&typestr);
    let Some(item) = element.and_then(DataType::size) else {
        raise!(Value, "{typestr:?} is not a type of number in this machine's byte order");
    };
    if strides.as_ref().is_some_and(|strides| strides.len() != shape.len()) {
        raise!(Value, "its strides and its shape differ in length");
    }
    let usm = span(&shape, strides.as_deref()).and_then(|(lowest, count, is_contiguous)| {
        let start = offset.checked_add(lowest)?.checked_mul(item as isize)?;
        let memory =
            Usm::containing(std::ptr::without_provenance(address.checked_add_signed(start)?))?;
        Some((memory.slice(0, count.checked_mul(item)?).ok()?, is_contiguous))
    });
    let Some((usm, is_contiguous)) = usm else {
        raise!(Value, "the elements that it describes do not lie within one allocation of anyq");
    };
    let queue = queue_of(syclobj.bind(interface.py()), &usm)?;
    if queue.context() != usm.context() {
        raise!(Value, "its memory is of another context than its \"syclobj\"");
    }
    Ok(UsmView { usm, queue, element, is_contiguous, is_writable: !is_read_only })
}

/// The entry `name`, unless it is absent or `None`.
fn field<T: for<'py> FromPyObjectOwned<'py>>(
    interface: &Object<'_>,
    name: &str,
) -> Result<Option<T>> {
    let value = interface.call_method1("get", (name,))?;
    Ok(value.extract().map_err(|_| error!(Value, "its {name:?} cannot be {value}"))?)
}

/// In elements: the offset of the lowest one, the count from there to the highest, and whether
/// they lie in C's order. `None` on overflow.
fn span(shape: &[usize], strides: Option<&[isize]>) -> Option<(isize, usize, bool)> {
    if shape.contains(&0) {
        return Some((0, 0, true));
    }
    let (mut lowest, mut count, mut is_contiguous, mut row) = (0isize, 1usize, true, 1isize);
    for (axis, &extent) in shape.iter().enumerate().rev() {
        let extent = isize::try_from(extent).ok()?;
        let stride = strides.map_or(row, |strides| strides[axis]);
        let reach = stride.checked_mul(extent - 1)?;
        lowest = lowest.checked_add(reach.min(0))?;
        count = count.checked_add(reach.unsigned_abs())?;
        is_contiguous &= extent == 1 || stride == row;
        row = row.checked_mul(extent)?;
    }
    Some((lowest, count, is_contiguous))
}

/// The queue for `memory` that a `"syclobj"` names: a queue or a context, a capsule of either or
/// an object that makes one, or a filter string.
fn queue_of(syclobj: &Object<'_>, memory: &Usm) -> Result<Queue> {
    if syclobj.is_instance_of::<SyclQueue>() || syclobj.is_instance_of::<PyString>() {
        return placement(Some(syclobj));
    }
    let capsule = match syclobj.is_instance_of::<PyCapsule>() {
        true => syclobj.clone(),
        false => syclobj.call_method0("_get_capsule")?,
    };
    match (Queue::from_capsule(&capsule), context_of(&capsule)) {
        (Some(queue), _) => Ok(queue),
        (_, Some(context)) => Ok(context.cached_queue(memory.device())?),
        _ => raise!(Value, "its \"syclobj\" is a capsule of neither a queue nor a context"),
    }
}
