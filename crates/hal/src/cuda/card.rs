//! A card, its memory, and how a thread makes it current.

use super::api::{Api, Cuda, Handle, VendorApi};
use super::constants::*;
use super::event::{Clock, EventPool};
use super::properties::Properties;
use super::rtc::Rtc;
use super::staging::Staging;
use super::vendor::Vendor;
use crate::{DeviceInfo, ErrorKind, Peer, Result, UsmKind, bail};
use std::marker::PhantomData;
use std::path::PathBuf;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

/// One GPU and what all its contexts share. It lasts as long as the process and so does its
/// primary context, which means that nothing has to be torn down at exit.
pub(super) struct Card {
    pub api: &'static Api,
    pub device: i32,
    pub info: DeviceInfo,
    /// The latest major release of the toolkit that suits both the driver and the card.
    release: i32,
    /// The most work-groups along each dimension.
    pub max_groups: [usize; 3],
    /// The work-group memory that a kernel has without asking for more.
    pub plain_shared: usize,
    /// Whether managed pages move on demand. If not, shared USM is pinned host memory.
    pub migrates: bool,
    /// The bytes of managed memory that are allocated.
    managed: AtomicU64,
    pub events: EventPool,
    pub clock: Clock,
    pub staging: Staging,
    pub architecture: String,
    primary: OnceLock<Handle>,
    rtc: OnceLock<Result<Rtc>>,
}

impl Card {
    pub(super) fn new(api: &'static Api, ordinal: i32) -> Result<Self> {
        // SAFETY: each call writes one integer.
        let (device, version) = unsafe {
            (api.ask(|device| api.device(device, ordinal))?, api.ask(|out| api.version(out))?)
        };
        let version = api.vendor.split_version(version);
        let properties = Properties { api, device };
        let architecture = properties.architecture()?;
        Ok(Self {
            api,
            device,
            info: properties.info(&architecture, version)?,
            release: api.vendor.release_for(version.0, &architecture),
            max_groups: properties.triple([GRID_X, GRID_Y, GRID_Z])?,
            plain_shared: properties.get(SHARED)?,
            migrates: properties.has(CONCURRENT_MANAGED),
            managed: AtomicU64::new(0),
            events: EventPool::default(),
            clock: Clock::default(),
            staging: Staging::default(),
            architecture,
            primary: OnceLock::new(),
            rtc: OnceLock::new(),
        })
    }

    /// The context that CuPy, PyTorch and every other user of the CUDA runtime also work in.
    #[inline]
    pub(super) fn primary(&self, cuda: &Cuda) -> Result<Handle> {
        if let Some(&context) = self.primary.get() {
            return Ok(context);
        }
        // SAFETY: the call writes one handle.
        let context = self.api.ask(|context| unsafe { cuda.retain_primary(context, self.device) });
        let context =
            context.map_err(|error| error.during(format!("opening {}", self.info.name)))?;
        Ok(*self.primary.get_or_init(|| context))
    }

    /// Makes the card current on this thread until the guard is dropped.
    #[inline]
    pub(super) fn enter(&self) -> Result<CurrentGuard> {
        let api = self.api;
        // SAFETY: the calls take a live context or device, or write one.
        let previous = unsafe {
            match &api.own {
                VendorApi::Cuda(cuda) => {
                    let ours = self.primary(cuda)?;
                    match api.ask(|context| cuda.current(context))? {
                        context if context == ours => None,
                        // To the CUDA runtime no context means this one, so it may as well stay.
                        0 if self.device == 0 => {
                            api.check(cuda.set_current(ours)).map(|()| None)?
                        }
                        _ => api.check(cuda.push(ours)).map(|()| Some(0))?,
                    }
                }
                VendorApi::Hip(hip) => match api.ask(|device| hip.current(device))? {
                    device if device == self.device => None,
                    device => api.check(hip.set_current(self.device)).map(|()| Some(device))?,
                },
            }
        };
        Ok(CurrentGuard { api, previous, thread: PhantomData })
    }

    /// Releases something with the card current. If that cannot be, the thing is gone already.
    pub(super) fn release(&self, release: impl FnOnce(&Api) -> super::status::Status) {
        if let Ok(_current) = self.enter() {
            release(self.api).ignore();
        }
    }

    pub(super) fn free_memory(&self) -> Result<u64> {
        let _current = self.enter()?;
        // SAFETY: the call writes two sizes.
        Ok(self.api.ask(|free| unsafe { self.api.memory_info(free, &mut 0) })? as u64)
    }

    /// The kind of memory that serves as `kind`. Where managed pages do not move on demand, as on
    /// Windows and WSL 2, the host faults if it touches any of them while any kernel runs.
    fn backing(&self, kind: UsmKind) -> UsmKind {
        if kind == UsmKind::Shared && !self.migrates { UsmKind::Host } else { kind }
    }

    pub(super) fn allocate(&self, kind: UsmKind, bytes: usize) -> Result<*mut u8> {
        let (api, kind, _current) = (self.api, self.backing(kind), self.enter()?);
        if kind == UsmKind::Shared {
            self.reserve_managed(bytes as u64)?;
        }
        let mut pointer = std::ptr::null_mut();
        // SAFETY: each call writes one address.
        let status = unsafe {
            match kind {
                UsmKind::Device => api.allocate(&mut pointer, bytes),
                UsmKind::Shared => api.allocate_managed(&mut pointer, bytes, ATTACH_GLOBAL),
                UsmKind::Host => api.allocate_pinned(&mut pointer, bytes, PORTABLE | MAPPED),
            }
        };
        if status.is_ok() {
            return Ok(pointer);
        }
        self.forget_managed(kind, bytes);
        api.clear(status);
        Err(match status.code {
            // The size is the only value that can be wrong, and pinning is the system's to refuse.
            INVALID_VALUE | OPERATING_SYSTEM => {
                status.error(ErrorKind::OutOfMemory, "the driver refused the size")
            }
            _ => api.explain(status),
        })
    }

    /// # Safety
    /// The allocation is live and unused, and was made with this kind and size.
    pub(super) unsafe fn free(&self, kind: UsmKind, pointer: *mut u8, bytes: usize) {
        let kind = self.backing(kind);
        // SAFETY: the caller says that the allocation is live and unused.
        self.release(|api| unsafe {
            if kind == UsmKind::Host { api.free_pinned(pointer) } else { api.free(pointer) }
        });
        self.forget_managed(kind, bytes);
    }

    /// The driver grants more managed memory than the card has, and touching it can hang the card.
    /// Untouched pages count as free, so the sum of all requests is limited too.
    fn reserve_managed(&self, bytes: u64) -> Result<()> {
        let (free, total) = (self.free_memory()?, self.info.global_mem_size);
        let available = |held: u64| free.min(total.saturating_sub(held));
        let fits = |held| (bytes <= available(held)).then(|| held + bytes);
        if let Err(held) = self.managed.fetch_update(Relaxed, Relaxed, fits) {
            bail!(
                OutOfMemory,
                "shared memory must fit the card, which has room for {} bytes",
                available(held)
            );
        }
        Ok(())
    }

    fn forget_managed(&self, kind: UsmKind, bytes: usize) {
        if kind == UsmKind::Shared {
            self.managed.fetch_sub(bytes as u64, Relaxed);
        }
    }

    /// Where a library of the toolkit that works on this card may be, best first.
    pub(super) fn libraries(&self, name: &str) -> Vec<PathBuf> {
        self.api.vendor.libraries(name, self.release)
    }

    pub(super) fn rtc(&self) -> Result<&Rtc> {
        let load = || {
            let mut rtc = Rtc::load(self.api.vendor, self.release, &self.architecture)?;
            // hipRTC calls itself 9.0 whatever its release, so the runtime's version stands in.
            if self.api.vendor == Vendor::Amd {
                rtc.compiler.identity += &format!("; {}", self.info.driver_version);
            }
            Ok(rtc)
        };
        self.rtc.get_or_init(load).as_ref().map_err(Clone::clone)
    }

    pub(super) fn peer(&self, other: &Self, request: Peer) -> Result<bool> {
        let (api, device, peer) = (self.api, self.device, other.device);
        // SAFETY: the calls take live devices and contexts, and write at most one integer.
        unsafe {
            let enable = match request {
                Peer::CanAccess => return Ok(api.ask(|can| api.reaches(can, device, peer))? != 0),
                Peer::CanAccessAtomically => {
                    let atomics = |can| api.link(can, api.value(PEER_ATOMICS), device, peer);
                    return Ok(self.peer(other, Peer::CanAccess)? && api.ask(atomics)? != 0);
                }
                Peer::Enable => true,
                Peer::Disable => false,
            };
            let _current = self.enter()?;
            let status = match &api.own {
                VendorApi::Cuda(cuda) if enable => cuda.enable_peer(other.primary(cuda)?, 0),
                VendorApi::Cuda(cuda) => cuda.disable_peer(other.primary(cuda)?),
                VendorApi::Hip(hip) if enable => hip.enable_peer(peer, 0),
                VendorApi::Hip(hip) => hip.disable_peer(peer),
            };
            // Another library that shares the context may have been there first.
            match status.code {
                PEER_IS_ON | PEER_IS_OFF => api.clear(status),
                _ => api.check(status)?,
            }
            Ok(true)
        }
    }
}

/// While this lives a card is current on the thread. Afterwards, what was current before is.
pub(super) struct CurrentGuard {
    api: &'static Api,
    /// `None` if nothing needs undoing. For HIP, the device to go back to.
    previous: Option<i32>,
    thread: PhantomData<*const ()>,
}

impl Drop for CurrentGuard {
    #[inline]
    fn drop(&mut self) {
        let Some(previous) = self.previous else { return };
        // SAFETY: this undoes, on the same thread, what `Card::enter` did.
        unsafe {
            match &self.api.own {
                VendorApi::Cuda(cuda) => cuda.pop(&mut 0).ignore(),
                VendorApi::Hip(hip) => hip.set_current(previous).ignore(),
            }
        }
    }
}
