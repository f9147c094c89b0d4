//! The version, the log, and the release of strings and arrays.

use crate::convert::{CText, Owned};
use crate::failure::LOG;
use anyq_runtime::{Result, error};
use std::ffi::CString;
use std::io::Write;
use std::path::Path;

/// A copy that [`DPCTLSize_t_Array_Delete`] frees, which is not told its length.
pub(crate) fn sizes(sizes: &[usize]) -> Result<Owned<usize>> {
    // SAFETY: the copy goes to a block of its own size.
    unsafe {
        let block = libc::malloc(size_of_val(sizes).max(1)).cast::<usize>();
        if block.is_null() {
            return Err(error!(OutOfMemory, "the host has no memory left"));
        }
        block.copy_from_nonoverlapping(sizes.as_ptr(), sizes.len());
        Ok(Owned(block))
    }
}

pub(crate) fn delete_text(text: Owned<CText>) {
    if !text.0.is_null() {
        // SAFETY: the header asks for a string that this library gave.
        drop(unsafe { CString::from_raw(text.0.cast()) });
    }
}

/// Prints after whatever C's `stdout` still holds.
pub(crate) fn print(text: &str) -> Result<()> {
    // SAFETY: null asks for every open stream.
    unsafe { libc::fflush(std::ptr::null_mut()) };
    let mut out = std::io::stdout();
    let written = out.write_all(text.as_bytes()).and_then(|()| out.flush());
    written.map_err(|error| error!(Driver, "cannot print: {error}"))
}

fn start_log(program: String, folder: Option<String>) -> Result<()> {
    let open = |folder: String| {
        let path = Path::new(&folder).join("anyq.log");
        let file = std::fs::File::options().create(true).append(true).open(&path);
        file.map_err(|error| error!(Value, "cannot log to {}: {error}", path.display()))
    };
    let file = folder.map(open).transpose()?;
    *LOG.lock() = file.map(|file| (file, program));
    Ok(())
}

exports! {
    /// anyq's version: no DPC++ compiler is involved.
    fn DPCTLService_GetDPCPPVersion() -> String = env!("CARGO_PKG_VERSION").into();
    /// Sends what `DPCTL_VERBOSITY` asks for to `anyq.log` in `folder`, or if that is null, to
    /// the standard error.
    fn DPCTLService_InitLogger(program: String, folder: Option<String>) -> () =
        start_log(program, folder)?;
    /// Sends it to the standard error again.
    fn DPCTLService_ShutdownLogger() -> () = *LOG.lock() = None;
    /// Frees a string that this library gave.
    fn DPCTLCString_Delete(text: Owned<CText>) -> () = delete_text(text);
    /// Frees an array that this library gave.
    fn DPCTLSize_t_Array_Delete(array: Owned<usize>) -> () =
        // SAFETY: the header asks for an array that `sizes` made, or null.
        unsafe { libc::free(array.0.cast()) };
}
