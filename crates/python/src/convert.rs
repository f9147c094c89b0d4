//! Small conversions that several classes share: enums, names, printing, pickling and capsules.

use crate::error::{Result, raise};
use anyq_runtime::DeviceType;
use pyo3::ffi;
use pyo3::prelude::*;
use pyo3::types::{PyCapsule, PyString};
use std::ffi::CStr;
use std::ptr::NonNull;

/// Any Python object.
pub type Object<'py> = Bound<'py, PyAny>;

/// The member `name` of the enum `class` in `anyq.enum_types`.
pub fn member<'py>(py: Python<'py>, class: &str, name: &str) -> PyResult<Object<'py>> {
    enum_class(py, class)?.getattr(name)
}

fn enum_class<'py>(py: Python<'py>, class: &str) -> PyResult<Object<'py>> {
    static MODULE: pyo3::sync::PyOnceLock<Py<PyModule>> = pyo3::sync::PyOnceLock::new();
    let module = MODULE.get_or_try_init(py, || py.import("anyq.enum_types").map(Bound::unbind))?;
    module.bind(py).getattr(class)
}

/// The name, in lower case, of a member of the enum `class`, given as itself or as text.
/// An argument that was left out is `"all"`.
pub fn member_name(given: Option<&Object<'_>>, class: &str) -> Result<String> {
    let Some(given) = given else { return Ok("all".to_owned()) };
    if let Ok(text) = given.cast::<PyString>() {
        return Ok(text.to_str()?.trim().to_lowercase());
    }
    if !given.is_instance(&enum_class(given.py(), class)?)? {
        raise!(Type, "expected a {class} or its name, not {}", type_name(given));
    }
    Ok(given.getattr("name")?.extract()?)
}

/// The one of `all` whose name is `text`, whatever its letter case and the spaces around it.
pub fn choose<T: Copy>(
    what: &str,
    text: &str,
    all: &[T],
    name: fn(T) -> &'static str,
) -> Result<T> {
    match all.iter().find(|&&value| name(value).eq_ignore_ascii_case(text.trim())) {
        Some(value) => Ok(*value),
        None => {
            let names: Vec<_> = all.iter().map(|&value| name(value)).collect();
            raise!(Value, "'{text}' is not {what}; choose from {}", names.join(", "))
        }
    }
}

/// The classes of device that a `device_type` argument stands for.
pub fn device_types(given: Option<&Object<'_>>) -> Result<Vec<DeviceType>> {
    Ok(match member_name(given, "device_type")?.as_str() {
        "all" => DeviceType::ALL.to_vec(),
        "automatic" => Vec::new(),
        name => vec![choose("a device type", name, DeviceType::ALL, DeviceType::name)?],
    })
}

/// The name of an object's type, for a message.
pub fn type_name(object: &Object<'_>) -> String {
    object.get_type().name().map_or_else(|_| "this".to_owned(), |name| name.to_string())
}

/// Prints a line through `sys.stdout`, which notebooks and tests replace.
pub fn print(py: Python<'_>, text: &str) -> PyResult<()> {
    py.import("builtins")?.call_method1("print", (text,)).map(drop)
}

/// What `function` of `anyq._pickling` makes of `object`.
pub fn reduce<'py>(function: &str, object: &Object<'py>) -> PyResult<Object<'py>> {
    object.py().import("anyq._pickling")?.call_method1(function, (object,))
}

/// A type of the runtime that travels in capsules, as a handle of the C interface.
pub trait Capsuled: Clone {
    /// The capsule's name, which is dpctl's.
    const NAME: &'static CStr;

    /// A capsule that owns a new handle, unless a consumer renames it and so takes the handle.
    fn to_capsule<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyCapsule>> {
        unsafe extern "C" fn destroy<T: Capsuled>(capsule: *mut ffi::PyObject) {
            // SAFETY: Python passes the capsule made below, which owns the box while so named.
            unsafe {
                if ffi::PyCapsule_IsValid(capsule, T::NAME.as_ptr()) != 0 {
                    drop(Box::from_raw(
                        ffi::PyCapsule_GetPointer(capsule, T::NAME.as_ptr()).cast::<T>(),
                    ));
                }
            }
        }
        let handle = NonNull::from(Box::leak(Box::new(self.clone()))).cast();
        // SAFETY: the handle lives until `destroy` runs, which any thread may do.
        unsafe {
            PyCapsule::new_with_pointer_and_destructor(
                py,
                handle,
                Self::NAME,
                Some(destroy::<Self>),
            )
        }
    }

    /// What `object` holds, if it is such a capsule. The capsule stays usable.
    fn from_capsule(object: &Object<'_>) -> Option<Self> {
        let handle = object.cast::<PyCapsule>().ok()?.pointer_checked(Some(Self::NAME)).ok()?;
        // SAFETY: a capsule of this name holds a live handle of the C interface.
        Some(unsafe { handle.cast::<Self>().as_ref() }.clone())
    }
}

impl Capsuled for anyq_runtime::Context {
    const NAME: &'static CStr = c"SyclContextRef";
}

impl Capsuled for anyq_runtime::Queue {
    const NAME: &'static CStr = c"SyclQueueRef";
}

impl Capsuled for anyq_runtime::Event {
    const NAME: &'static CStr = c"SyclEventRef";
}

/// The handle by which the C interface knows `object`, valid while the object stays where it is.
pub fn handle<T>(object: &T) -> usize {
    std::ptr::from_ref(object).expose_provenance()
}
