//! Built-in functions and methods that answer the commonest calls with no Python frame.
//!
//! Each stands in front of a Python function, which has the signature and the documentation, and
//! gets every call that the shortcut does not take.

mod arguments;
mod table;

use crate::add_functions;
use crate::convert::Object;
use crate::entry::enter;
use crate::error::{Result, raise};
use arguments::{Arguments, PARAMETERS, ShortcutBody};
use pyo3::ffi::{self, PyObject};
use pyo3::prelude::*;
use pyo3::types::{PyDict, PyString, PyTuple, PyType};
use pyo3::{Borrowed, intern};
use std::ffi::CString;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

/// The bit of `co_flags` that says that a function takes `*args`.
const HAS_VARARGS: usize = 4;

struct Shortcut {
    body: ShortcutBody,
    general: Py<PyAny>,
    /// For each of the Python function's positional parameters, the shortcut's, if it has it.
    positions: Vec<Option<usize>>,
    /// The interned names that may be keywords, each with the shortcut's parameter.
    keywords: Vec<(Py<PyString>, usize)>,
    has_varargs: bool,
}

impl Shortcut {
    /// Matches the parameters of `general` to `names`, where `_` takes whichever has its position.
    fn new(body: ShortcutBody, names: &[&str], general: &Object<'_>) -> PyResult<Self> {
        let py = general.py();
        let inner = general.getattr_opt(intern!(py, "__wrapped__"))?.unwrap_or(general.clone());
        let code = inner.getattr(intern!(py, "__code__"))?;
        let count = |name| code.getattr(name)?.extract::<usize>();
        let (positional, unnamed) = (count("co_argcount")?, count("co_posonlyargcount")?);
        let all = positional + count("co_kwonlyargcount")?;
        let (mut positions, mut keywords) = (Vec::new(), Vec::new());
        for (at, name) in code.getattr("co_varnames")?.try_iter()?.take(all).enumerate() {
            let name = name?.cast_into::<PyString>()?;
            let text = name.to_str()?;
            let own = (names.get(at) == Some(&"_")).then_some(at);
            let own = own.or_else(|| names.iter().position(|&it| it == text));
            positions.extend((at < positional).then_some(own));
            keywords.extend(own.filter(|_| at >= unnamed).map(|own| (name.unbind(), own)));
        }
        let has_varargs = count("co_flags")? & HAS_VARARGS != 0;
        Ok(Self { body, general: general.clone().unbind(), positions, keywords, has_varargs })
    }

    /// Fills in `arguments`, which are empty, unless the call does not fit.
    #[inline(always)]
    fn bind<'a, 'py>(
        &self,
        call: &FastCall<'a, 'py>,
        arguments: &mut Arguments<'a, 'py>,
    ) -> Option<()> {
        let first = usize::from(call.receiver.is_some());
        let capacity = self.positions.len() - first;
        let (named, rest) = call.positional.split_at(call.positional.len().min(capacity));
        if !rest.is_empty() && !self.has_varargs {
            return None;
        }
        arguments.rest = rest;
        let given = &mut arguments.given;
        given[0] = call.receiver;
        for (&argument, &own) in named.iter().zip(&self.positions[first..]) {
            given[own?] = Some(call.borrow(argument));
        }
        for (name, value) in call.keywords() {
            let own = self.keywords.iter().find(|it| it.0.as_ptr() == name.as_ptr())?.1;
            if given[own].replace(value).is_some() {
                return None;
            }
        }
        Some(())
    }

    #[inline(always)]
    fn call<'py>(&self, call: &FastCall<'_, 'py>) -> Result<Object<'py>> {
        let mut arguments = Arguments { py: call.py, given: [None; PARAMETERS], rest: &[] };
        match self.bind(call, &mut arguments).and_then(|()| (self.body)(&arguments)) {
            // Taken apart, because copying the whole `Result` stalls the processor.
            Some(Ok(result)) => Ok(result),
            Some(Err(error)) => Err(error),
            None => self.call_general(call),
        }
    }

    #[inline(never)]
    fn call_general<'py>(&self, call: &FastCall<'_, 'py>) -> Result<Object<'py>> {
        let positional = call.positional.iter().map(|&it| call.borrow(it));
        let positional: Vec<_> = call.receiver.into_iter().chain(positional).collect();
        let keywords = call.names.map(|_| PyDict::new(call.py));
        for (keywords, (name, value)) in keywords.iter().cycle().zip(call.keywords()) {
            keywords.set_item(name, value)?;
        }
        Ok(self
            .general
            .bind(call.py)
            .call(PyTuple::new(call.py, positional)?, keywords.as_ref())?)
    }
}

/// A call in Python's fast convention.
struct FastCall<'a, 'py> {
    py: Python<'py>,
    receiver: Option<Borrowed<'a, 'py, PyAny>>,
    positional: &'a [*mut PyObject],
    names: Option<Borrowed<'a, 'py, PyTuple>>,
    values: &'a [*mut PyObject],
}

impl<'a, 'py> FastCall<'a, 'py> {
    #[inline]
    fn borrow(&self, argument: *mut PyObject) -> Borrowed<'a, 'py, PyAny> {
        // SAFETY: only the call's own arguments are passed, which Python keeps alive.
        unsafe { Borrowed::from_ptr(self.py, argument) }
    }

    #[inline]
    fn keywords(
        &self,
    ) -> impl Iterator<Item = (Borrowed<'_, 'py, PyAny>, Borrowed<'a, 'py, PyAny>)> {
        let names = self.names.iter().flat_map(|names| names.iter_borrowed());
        names.zip(self.values.iter().map(|&it| self.borrow(it)))
    }
}

/// A built-in function carries no data of ours, so each has an entry point of its own.
const CAPACITY: usize = 160;
static SHORTCUTS: [OnceLock<(Shortcut, bool)>; CAPACITY] = [const { OnceLock::new() }; CAPACITY];

unsafe extern "C" fn entry<const HIGH: usize, const LOW: usize>(
    this: *mut PyObject,
    arguments: *const *mut PyObject,
    count: ffi::Py_ssize_t,
    names: *mut PyObject,
) -> *mut PyObject {
    // SAFETY: Python calls this in its fast convention.
    unsafe { dispatch(16 * HIGH + LOW, this, arguments, count as usize, names) }
}

/// # Safety
/// Python made this call, with `count` arguments and then one for each of `names`, if it has any.
#[inline(never)]
unsafe fn dispatch(
    number: usize,
    this: *mut PyObject,
    arguments: *const *mut PyObject,
    count: usize,
    names: *mut PyObject,
) -> *mut PyObject {
    // SAFETY: Python holds its lock, keeps all of these alive, and passes the names as a tuple.
    unsafe {
        enter(|py| {
            let (shortcut, is_method) = SHORTCUTS[number].get().expect("it was registered");
            let names =
                Borrowed::from_ptr_or_opt(py, names).map(|it| it.cast_unchecked::<PyTuple>());
            let all = match count + names.map_or(0, |names| names.len()) {
                0 => &[],
                len => std::slice::from_raw_parts(arguments, len),
            };
            let receiver = is_method.then(|| Borrowed::from_ptr(py, this));
            shortcut.call(&FastCall {
                py,
                receiver,
                positional: &all[..count],
                names,
                values: &all[count..],
            })
        })
    }
}

macro_rules! entries {
    ($($high:literal)+) => { [$(entries!($high: 0 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15)),+] };
    ($high:literal: $($low:literal)+) => { [$(entry::<$high, $low>),+] };
}
static ENTRIES: [[ffi::PyCFunctionFastWithKeywords; 16]; CAPACITY / 16] =
    entries!(0 1 2 3 4 5 6 7 8 9);

/// A built-in function of the module `owner`, or a method of that class, that is called `name` and
/// stands in front of `general`. `key` is one of [`shortcut_keys`].
#[pyfunction]
fn shortcut<'py>(
    key: &str,
    name: &str,
    doc: &str,
    general: &Object<'py>,
    owner: &Object<'py>,
) -> Result<Object<'py>> {
    static USED: AtomicUsize = AtomicUsize::new(0);
    let Some(&(_, names, body)) = table::TABLE.iter().find(|it| it.0.contains(&key)) else {
        raise!(Value, "there is no shortcut for {key}");
    };
    let (py, number) = (general.py(), USED.fetch_add(1, Relaxed));
    // Only a package that is imported again and again gets this far.
    let Some(cell) = SHORTCUTS.get(number) else { return Ok(general.clone()) };
    let (shortcut, class) = (Shortcut::new(body, names, general)?, owner.cast::<PyType>().ok());
    cell.get_or_init(|| (shortcut, class.is_some()));
    // Python keeps pointers to the definition and its texts.
    let text = |text: &str| CString::new(text).unwrap_or_default().into_raw();
    let definition = Box::into_raw(Box::new(ffi::PyMethodDef {
        ml_name: text(name),
        ml_meth: ffi::PyMethodDefPointer {
            PyCFunctionFastWithKeywords: ENTRIES.as_flattened()[number],
        },
        ml_flags: ffi::METH_FASTCALL | ffi::METH_KEYWORDS,
        ml_doc: text(doc),
    }));
    let module = owner.getattr(intern!(py, "__name__"))?;
    // SAFETY: the definition is never freed, and its flags are those of its function.
    Ok(unsafe {
        let made = match class {
            Some(class) => ffi::PyDescr_NewMethod(class.as_type_ptr(), definition),
            None => ffi::PyCFunction_NewEx(definition, owner.as_ptr(), module.as_ptr()),
        };
        Bound::from_owned_ptr_or_err(py, made)
    }?)
}

/// What has a shortcut: names in `anyq.numpy`, such as `linalg.norm`, and methods, such as `.sum`.
#[pyfunction]
fn shortcut_keys() -> Vec<&'static str> {
    table::TABLE.iter().flat_map(|it| it.0).copied().collect()
}

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    add_functions!(module: shortcut, shortcut_keys);
    Ok(())
}
