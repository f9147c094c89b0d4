//! Device memory that other processes map.

use super::Usm;
use super::allocation::{Backing, EXPOSED, Imported, SHARED};
use crate::host::Owner;
use crate::timeline::Tickets;
use crate::{Aspect, Device, Queue, Result, UsmKind, bail, blocking, error};
use serde::{Deserialize, Serialize};
use std::hash::{BuildHasher, RandomState};
use std::sync::{Arc, Weak};
use std::time::SystemTime;
use xxhash_rust::xxh3::xxh3_64_with_seed;

/// The seed of a handle's checksum. It changes with the format.
const VERSION: u64 = 1;

/// What a handle says, after its checksum.
#[derive(Serialize, Deserialize)]
struct HandleContents {
    backend: String,
    /// A random number that names the export in every process.
    token: u64,
    /// The size of what was exported, and the part of it that the handle is for.
    bytes: usize,
    part: std::ops::Range<usize>,
    native: Vec<u8>,
}

impl HandleContents {
    fn write(&self) -> Vec<u8> {
        let body = rmp_serde::to_vec(self).expect("text and numbers can be written");
        [&xxh3_64_with_seed(&body, VERSION).to_le_bytes(), &body[..]].concat()
    }

    fn read(bytes: &[u8]) -> Option<Self> {
        let (checksum, body) = bytes.split_first_chunk()?;
        (*checksum == xxh3_64_with_seed(body, VERSION).to_le_bytes()).then_some(())?;
        rmp_serde::from_slice(body).ok()
    }
}

fn require_aspect(device: &Device) -> Result<()> {
    if !device.has(Aspect::IpcMemory) {
        bail!(Unsupported, "{device} cannot share memory with other processes");
    }
    Ok(())
}

impl Queue {
    /// Like [`allocate_aligned`](Self::allocate_aligned), and where the kind and the device allow,
    /// such that [`Usm::ipc_handle`] takes the memory. On `native_cpu` it then has whole pages.
    pub fn allocate_exportable(&self, bytes: usize, kind: UsmKind, align: usize) -> Result<Usm> {
        let fits = align.is_power_of_two() && (1..isize::MAX as usize / 2).contains(&bytes);
        if !(fits && kind == UsmKind::Device && self.device().has(Aspect::IpcMemory)) {
            return self.allocate_aligned(bytes, kind, align);
        }
        let granule = self.context().hal().export_granularity();
        // An error names the size that was asked for, unless it is the padding that does not fit.
        let padded =
            self.allocate_aligned(bytes.next_multiple_of(granule), kind, align.max(granule));
        let mut memory =
            padded.or_else(|error| self.allocate_aligned(bytes, kind, align).and(Err(error)))?;
        let allocation = Arc::get_mut(&mut memory.allocation).expect("it is new");
        (memory.len, allocation.end) = (bytes, memory.address + bytes);
        if let Backing::Pool { exportable, .. } = &mut allocation.source {
            *exportable = Some(Box::default());
        }
        Ok(memory)
    }

    /// The device memory for which [`Usm::ipc_handle`] made `handle`, in any process of this user on
    /// this machine. The queue is of the same back end.
    ///
    /// # Safety
    /// Nothing orders the work of different processes. While one writes the memory, no other uses
    /// it. On CUDA and HIP, the process that allocated it keeps it for as long as the result lives.
    pub unsafe fn open_ipc_handle(&self, handle: &[u8]) -> Result<Usm> {
        let (context, device) = (self.context(), self.device());
        context.origin().check()?;
        require_aspect(device)?;
        let handle = HandleContents::read(handle).ok_or_else(|| {
            error!(
                Value,
                "these bytes are not an IPC handle of this release of anyq, or are damaged"
            )
        })?;
        if handle.backend != device.backend().name() {
            bail!(Value, "the IPC handle is of the {} back end, unlike {device}", handle.backend);
        }
        let mut shared = SHARED.lock();
        let whole = match shared.get(&handle.token).and_then(Weak::upgrade) {
            Some(it) => Usm { address: it.start, len: it.end - it.start, allocation: it },
            None => {
                let memory = self.map(&handle)?;
                shared.insert(handle.token, Arc::downgrade(&memory.allocation));
                memory
            }
        };
        drop(shared);
        if whole.device() != device && !whole.is_host_accessible() {
            device.set_peer_access(whole.device(), true)?;
        }
        let part = whole.slice(handle.part.start, handle.part.len())?;
        if part.context() == context {
            return Ok(part);
        }
        // SAFETY: the owner holds the memory, and a back end's contexts share their addresses.
        Ok(unsafe { Usm::from_raw(self, part.as_ptr(), part.len, UsmKind::Device, Arc::new(part)) })
    }

    fn map(&self, handle: &HandleContents) -> Result<Usm> {
        let (context, HandleContents { token, bytes, native, .. }) = (self.context(), handle);
        let mapping = blocking(|| context.hal().import(self.device_index(), native, *bytes))?;
        let address = mapping.pointer().expose_provenance();
        let mapping = Some(Arc::new(context.origin().guard(mapping)) as Owner);
        let source = Backing::Imported(Imported { token: *token, address, mapping });
        let memory = Usm::new(self, address, *bytes, UsmKind::Device, source, Tickets::new());
        EXPOSED.lock().insert(address, Arc::downgrade(&memory.allocation));
        Ok(memory)
    }
}

impl Usm {
    /// Bytes with which other processes can [open](Queue::open_ipc_handle) this memory, for as long as
    /// it lives. It is from [`Queue::allocate_exportable`]. This waits for the work that uses it.
    ///
    /// # Safety
    /// No other thread writes the allocation, or submits work that does, during the call.
    pub unsafe fn ipc_handle(&self) -> Result<Vec<u8>> {
        require_aspect(self.device())?;
        let allocation = match &self.allocation.source {
            Backing::Alias(own, _) => own,
            _ => &self.allocation,
        };
        let Backing::Pool { address, exportable: Some(exportable), .. } = &allocation.source else {
            bail!(
                Value,
                "only device memory that this process allocated as such can be exported, and not \
                 an array's own memory; allocate USM, and make the array over it"
            );
        };
        self.wait()?;
        self.expose();
        let (start, bytes) = (allocation.start, allocation.end - allocation.start);
        let mut slot = exportable.export.lock();
        let (token, export) = match &mut *slot {
            Some(made) => made,
            None => {
                let (hal, device) = (allocation.context.hal(), allocation.device);
                let block = std::ptr::with_exposed_provenance_mut(*address);
                // SAFETY: `allocate_exportable` gave the memory whole granules, no work on it is
                // queued, the caller keeps writers away, and `Retired` revokes the export.
                let export =
                    blocking(|| unsafe { hal.export(device, block, start - address, bytes) })?;
                let token = RandomState::new().hash_one((std::process::id(), SystemTime::now()));
                SHARED.lock().insert(token, Arc::downgrade(allocation));
                slot.insert((token, export))
            }
        };
        let (backend, offset) = (self.device().backend().name().into(), self.address - start);
        let part = offset..offset + self.len;
        Ok(HandleContents { backend, token: *token, bytes, part, native: export.handle() }.write())
    }
}
