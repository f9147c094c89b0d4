//! What handles to USM share: where the memory came from, and what becomes of it when they are gone.

use crate::host::{Owner, release};
use crate::pool::Block;
use crate::timeline::Tickets;
use crate::{Context, Lock, UsmKind, hal};
use std::collections::BTreeMap;
use std::sync::atomic::AtomicBool;
use std::sync::{Arc, Weak};

pub(super) struct Allocation {
    pub context: Context,
    pub device: usize,
    pub kind: UsmKind,
    pub host_accessible: bool,
    /// Where the memory starts and ends, as its user sees it.
    pub start: usize,
    pub end: usize,
    pub source: Backing,
    /// Set once `tickets` may be non-empty, so that memory that no queue has seen needs no lock.
    pub queued: AtomicBool,
    pub tickets: Lock<Tickets>,
}

pub(super) enum Backing {
    Pool {
        address: usize,
        capacity: usize,
        asked: usize,
        exposed: AtomicBool,
        /// `None` unless the memory was allocated so that other processes can map it.
        exportable: Option<Box<Exportable>>,
    },
    Foreign(Option<Owner>),
    /// Another process's memory.
    Imported(Imported),
    /// Our own memory, adopted again. Its work is recorded in the original.
    Alias(Arc<Allocation>, Option<Owner>),
}

/// The allocations whose addresses have been handed out, by address.
pub(super) static EXPOSED: Lock<BTreeMap<usize, Weak<Allocation>>> = Lock::new(BTreeMap::new());

impl Drop for Allocation {
    #[inline]
    fn drop(&mut self) {
        let tickets = match &self.source {
            Backing::Alias(own, _) => own.tickets.lock().clone(),
            _ => std::mem::take(self.tickets.get_mut()),
        };
        let owner = match &mut self.source {
            Backing::Pool { address, capacity, asked, exposed, exportable } => {
                if *exposed.get_mut() {
                    EXPOSED.lock().remove(address);
                }
                if !self.context.origin().is_usable() {
                    return;
                }
                let block = |tickets| Block {
                    address: *address,
                    capacity: *capacity,
                    asked: *asked,
                    tickets,
                };
                let Some(export) = exportable.take().and_then(|it| it.withdraw()) else {
                    return self.context.pool(self.device, self.kind).release(block(tickets));
                };
                let (context, block) = (self.context.clone(), block(Tickets::new()));
                Some(Arc::new(Retired { context, device: self.device, block, export }) as Owner)
            }
            Backing::Imported(imported) => imported.withdraw(),
            Backing::Foreign(owner) | Backing::Alias(_, owner) => owner.take(),
        };
        let Some(owner) = owner else { return };
        for ticket in tickets.iter().filter(|ticket| !ticket.has_passed()) {
            ticket.timeline.keep(owner.clone());
        }
        release(owner);
    }
}

/// What this process has exported or imported, by token. Drivers refuse to
/// open a process's own handle, and work on one allocation must be recorded in one place.
pub(super) static SHARED: Lock<BTreeMap<u64, Weak<Allocation>>> = Lock::new(BTreeMap::new());

/// Memory that has a driver's granules to itself.
#[derive(Default)]
pub(super) struct Exportable {
    /// The token and the driver's object, once a handle has been asked for.
    pub export: Lock<Option<(u64, Box<dyn hal::Export>)>>,
}

impl Exportable {
    /// For memory that has no more users here: the export, if there was one.
    pub fn withdraw(mut self) -> Option<Box<dyn hal::Export>> {
        let (token, export) = self.export.get_mut().take()?;
        SHARED.lock().remove(&token);
        Some(export)
    }
}

/// An exported block whose last work may still be queued. It is never reused, since another process
/// may still write it.
pub(super) struct Retired {
    pub context: Context,
    pub device: usize,
    pub block: Block,
    pub export: Box<dyn hal::Export>,
}

impl Drop for Retired {
    fn drop(&mut self) {
        // SAFETY: the allocation is gone, and each queue has kept this until its work was done.
        if self.context.origin().is_usable() && unsafe { self.export.revoke() }.is_ok() {
            self.context.pool(self.device, UsmKind::Device).discard(&self.block);
        }
    }
}

/// A mapping of another process's memory.
pub(super) struct Imported {
    pub token: u64,
    pub address: usize,
    pub mapping: Option<Owner>,
}

impl Imported {
    /// For memory that has no more users here: what to keep until its work is done.
    pub fn withdraw(&mut self) -> Option<Owner> {
        // Another thread may have opened the handle again, and CUDA then gives the same address.
        let is_dead = |allocation: &Weak<Allocation>| allocation.strong_count() == 0;
        let (token, address) = (self.token..=self.token, self.address..=self.address);
        SHARED.lock().extract_if(token, |_, it| is_dead(it)).for_each(drop);
        EXPOSED.lock().extract_if(address, |_, it| is_dead(it)).for_each(drop);
        self.mapping.take()
    }
}
