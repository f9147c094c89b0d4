//! What becomes of a failure: the thread's last error, and a line in the log.

use crate::convert::{CText, NULL, c_string};
use anyq_runtime::{Error, Lock, Result, error};
use std::cell::RefCell;
use std::ffi::CString;
use std::fs::File;
use std::io::Write;
use std::panic::{AssertUnwindSafe, catch_unwind};

thread_local! {
    static LAST: RefCell<Option<CString>> = const { RefCell::new(None) };
}

/// The log, unless it is the standard error, and the name of the program that asked for it.
pub(crate) static LOG: Lock<Option<(File, String)>> = Lock::new(None);

/// Runs the body of the exported `function`, so that neither an error nor a panic leaves it.
pub(crate) fn contain<T>(function: &str, body: impl FnOnce() -> Result<T>) -> Option<T> {
    let body = || anyq_runtime::host::uninterruptible(body);
    let outcome = catch_unwind(AssertUnwindSafe(body)).unwrap_or_else(|panic| {
        let text = panic.downcast_ref::<String>().map(String::as_str);
        let text = text.or(panic.downcast_ref::<&str>().copied()).unwrap_or_default();
        Err(error!(Driver, "a bug in anyq: {text}"))
    });
    outcome.map_err(|error| record(function, &error)).ok()
}

#[cold]
fn record(function: &str, error: &Error) {
    let message = format!("{function}: {error}");
    // As in dpctl, a null argument is a warning, and `warning` logs errors too.
    let verbosity = std::env::var("DPCTL_VERBOSITY").unwrap_or_default().trim().to_lowercase();
    let tag = match (&*verbosity, error.kind()) {
        ("warning", NULL) => Some("WARN"),
        ("warning" | "error", kind) if kind != NULL => Some("ERR"),
        _ => None,
    };
    if let Some(tag) = tag {
        _ = match &mut *LOG.lock() {
            Some((file, program)) => writeln!(file, "{program}: [{tag}] {message}"),
            None => writeln!(std::io::stderr(), "[{tag}] {message}"),
        };
    }
    _ = LAST.try_with(|last| last.replace(Some(c_string(message))));
}

fn last() -> *const CText {
    let last = LAST.try_with(|last| last.borrow().as_ref().map(|message| message.as_ptr()));
    last.ok().flatten().unwrap_or(std::ptr::null()).cast()
}

exports! {
    /// The message of this thread's latest failed call, or null if there has been none. It is
    /// valid until the thread's next failure or `anyq_clear_error`. Success does not clear it.
    fn anyq_last_error() -> *const CText = last();
    /// Forgets this thread's latest failure.
    fn anyq_clear_error() -> () = _ = LAST.try_with(RefCell::take);
}

#[test]
fn a_panic_becomes_this_threads_last_error() {
    assert_eq!(contain("f", || -> Result<()> { panic!("at {}\0", 7) }), None);
    assert_eq!(LAST.take().unwrap().as_c_str(), c"f: a bug in anyq: at 7 ");
    std::thread::spawn(|| contain::<()>("g", || Err(crate::convert::null("x")))).join().unwrap();
    assert!(last().is_null());
}
