//! Memory shared between processes, on Linux. An export moves whole pages into a file in memory and
//! maps it at the same address. Others open that file through `/proc`, which the kernel allows to
//! processes of the same user. It has no name elsewhere, so a crash leaves nothing behind.

use crate::{Error, Export, Mapping, Result, bail, error};
use serde::{Deserialize, Serialize};
use std::fs::{File, OpenOptions};
use std::io::{self, Write};
use std::os::fd::{AsRawFd, FromRawFd};
use std::os::unix::fs::{MetadataExt, OpenOptionsExt};

/// Whether processes can share memory.
pub(crate) const HAS_IPC: bool = true;

/// Where the file is open, and which file it is: numbers of processes and descriptors are reused.
#[derive(Serialize, Deserialize)]
struct SharedFile {
    process: u32,
    descriptor: i32,
    identity: (u64, u64),
}

fn identity(file: &File) -> io::Result<(u64, u64)> {
    file.metadata().map(|status| (status.dev(), status.ino()))
}

/// The bytes in a page.
pub(crate) fn export_granularity() -> usize {
    // SAFETY: `sysconf` takes any name and touches no memory.
    unsafe { libc::sysconf(libc::_SC_PAGESIZE) as usize }
}

/// Maps `file`, or without one new private pages, at `address`, or if that is 0 anywhere.
///
/// # Safety
/// The pages at a given address are the caller's to replace.
unsafe fn map(address: usize, bytes: usize, file: Option<&File>) -> io::Result<usize> {
    let (sharing, descriptor) = match file {
        Some(file) => (libc::MAP_SHARED, file.as_raw_fd()),
        None => (libc::MAP_PRIVATE | libc::MAP_ANONYMOUS, -1),
    };
    let flags = if address == 0 { sharing } else { sharing | libc::MAP_FIXED };
    let (wanted, rights) = (address as *mut _, libc::PROT_READ | libc::PROT_WRITE);
    // SAFETY: only the caller's own pages are replaced.
    match unsafe { libc::mmap(wanted, bytes, rights, flags, descriptor, 0) } {
        libc::MAP_FAILED => Err(io::Error::last_os_error()),
        mapped => Ok(mapped.expose_provenance()),
    }
}

fn refused(cause: io::Error) -> Error {
    match cause.kind() {
        io::ErrorKind::OutOfMemory | io::ErrorKind::StorageFull => {
            error!(OutOfMemory, "there is no room to share the memory: {cause}")
        }
        _ => error!(Driver, "the system refused to share the memory: {cause}"),
    }
}

struct Exported {
    _file: File,
    handle: SharedFile,
    address: usize,
    bytes: usize,
}

/// # Safety
/// The pages of the range are the caller's alone, and nothing writes them during the call.
pub(crate) unsafe fn export_pages(start: *mut u8, bytes: usize) -> Result<Box<dyn Export>> {
    // SAFETY: the name is a C string, and a descriptor that the call gives is new.
    let mut file = unsafe {
        match libc::memfd_create(c"anyq".as_ptr(), libc::MFD_CLOEXEC) {
            -1 => return Err(refused(io::Error::last_os_error())),
            descriptor => File::from_raw_fd(descriptor),
        }
    };
    // SAFETY: the range is live, and does not change meanwhile.
    file.write_all(unsafe { std::slice::from_raw_parts(start, bytes) }).map_err(refused)?;
    let (process, descriptor) = (std::process::id(), file.as_raw_fd());
    let handle = SharedFile { process, descriptor, identity: identity(&file).map_err(refused)? };
    // SAFETY: the pages are the caller's, and the new ones have the same contents.
    let address = unsafe { map(start.addr(), bytes, Some(&file)) }.map_err(refused)?;
    Ok(Box::new(Exported { _file: file, handle, address, bytes }))
}

impl Export for Exported {
    fn handle(&self) -> Vec<u8> {
        rmp_serde::to_vec(&self.handle).expect("numbers can be written")
    }

    /// Processes that have the file mapped keep it, and never see what the pages hold next.
    unsafe fn revoke(&self) -> Result<()> {
        // SAFETY: these are the pages that `export_pages` mapped, and nothing uses them.
        unsafe { map(self.address, self.bytes, None) }.map(drop).map_err(refused)
    }
}

struct Mapped {
    address: usize,
    bytes: usize,
}

pub(crate) fn import_pages(handle: &[u8], bytes: usize) -> Result<Box<dyn Mapping>> {
    let handle: SharedFile = rmp_serde::from_slice(handle)
        .map_err(|_| error!(Value, "these bytes are not an IPC handle of native_cpu"))?;
    let gone = || {
        error!(
            Driver,
            "the memory of this IPC handle is gone: process {} has freed it or ended, or is on \
                 another machine or in another container",
            handle.process
        )
    };
    let failed = |cause: io::Error| match cause.kind() {
        io::ErrorKind::NotFound => gone(),
        _ => refused(cause),
    };
    // This only pins the file. It is opened once it is known to be the right one.
    let path = format!("/proc/{}/fd/{}", handle.process, handle.descriptor);
    let pinned =
        OpenOptions::new().read(true).custom_flags(libc::O_PATH).open(path).map_err(failed)?;
    if identity(&pinned).map_err(failed)? != handle.identity {
        return Err(gone());
    }
    let path = format!("/proc/self/fd/{}", pinned.as_raw_fd());
    let file = OpenOptions::new().read(true).write(true).open(path).map_err(failed)?;
    if file.metadata().map_err(failed)?.len() != bytes as u64 {
        bail!(Value, "the memory of this IPC handle does not have {bytes} bytes");
    }
    // SAFETY: the system chooses free addresses.
    let address = unsafe { map(0, bytes, Some(&file)) }.map_err(refused)?;
    Ok(Box::new(Mapped { address, bytes }))
}

impl Mapping for Mapped {
    fn pointer(&self) -> *mut u8 {
        std::ptr::with_exposed_provenance_mut(self.address)
    }
}

impl Drop for Mapped {
    fn drop(&mut self) {
        // SAFETY: `import_pages` mapped this range, and nothing uses it.
        unsafe { libc::munmap(self.pointer().cast(), self.bytes) };
    }
}
