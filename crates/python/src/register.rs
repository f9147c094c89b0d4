//! Adds functions to a Python module.

/// Adds each `#[pyfunction]` to the module.
macro_rules! add_functions {
    ($module:ident: $($function:ident),+ $(,)?) => {
        $($module.add_function(wrap_pyfunction!($function, $module)?)?;)+
    };
}
pub(crate) use add_functions;
