//! Queues.

use super::api::Handle;
use super::blas::BlasSession;
use super::card::{Card, CurrentGuard};
use super::constants::{INVALID_VALUE, NON_BLOCKING};
use super::event::{Event, Mark};
use super::fft::Plans;
use super::kernel::Function;
use super::replay::Replay;
use super::solver::SolverSession;
use super::staging;
use crate::{
    Arg, Blas, ErrorKind, Fft, Kernel, Marker, NdRange, Precedence, Queue, Result, UsmKind, ours,
};
use std::sync::Arc;
use std::time::Instant;

/// A stream that does not wait for the default one, where other libraries work.
pub(super) struct Stream {
    card: &'static Card,
    handle: Handle,
    profiling: bool,
    replay: Replay,
    /// `None` until it is asked for.
    blas: Option<Option<BlasSession>>,
    fft: Option<Option<Plans>>,
    solver: Option<Option<SolverSession>>,
}

impl Stream {
    pub(super) fn new(card: &'static Card, profiling: bool) -> Result<Self> {
        let _current = card.enter()?;
        // SAFETY: the call writes one handle.
        let handle = card.api.ask(|out| unsafe { card.api.create_stream(out, NON_BLOCKING) })?;
        let replay = Replay::default();
        Ok(Self { card, handle, profiling, replay, blas: None, fft: None, solver: None })
    }

    #[inline]
    fn release(&mut self) -> Result<()> {
        // SAFETY: the stream is live. Only `launch` holds launches, and its caller keeps their
        // kernels and memory alive until they are done.
        unsafe { self.replay.release(self.card, self.handle) }
    }

    /// Makes the card current for a command that follows all earlier ones.
    fn enter(&mut self) -> Result<CurrentGuard> {
        self.release().and_then(|()| self.card.enter())
    }
}

impl Drop for Stream {
    fn drop(&mut self) {
        self.blas = None;
        self.fft = None;
        self.solver = None;
        // SAFETY: the stream is live, and work on it still runs to its end.
        self.card.release(|api| unsafe { api.destroy_stream(self.handle) });
    }
}

impl Queue for Stream {
    unsafe fn copy(&mut self, to: *mut u8, from: *const u8, bytes: usize) -> Result<()> {
        let _current = self.enter()?;
        // SAFETY: `self` owns the stream, its card is current, and the caller keeps both ranges
        // valid until the copy is done.
        unsafe { staging::copy(self.card, self.handle, to, from, bytes) }
    }

    unsafe fn fill(&mut self, to: *mut u8, mut pattern: &[u8], bytes: usize) -> Result<()> {
        let (api, stream, _current) = (self.card.api, self.handle, self.enter()?);
        while pattern.len() > 4 && pattern.ends_with(&pattern[..pattern.len() / 2]) {
            pattern = &pattern[..pattern.len() / 2];
        }
        // SAFETY: every write is within the range, and aligned as the pattern is.
        unsafe {
            api.check(match *pattern {
                [a] => api.set8(to, a, bytes, stream),
                [a, b] => api.set16(to, u16::from_ne_bytes([a, b]), bytes / 2, stream),
                [a, b, c, d] => api.set32(to, u32::from_ne_bytes([a, b, c, d]), bytes / 4, stream),
                _ => {
                    // The driver sets nothing wider than a word: write one pattern, and double it.
                    for (index, &word) in pattern.as_chunks().0.iter().enumerate() {
                        api.check(api.set32(
                            to.add(4 * index),
                            u32::from_ne_bytes(word),
                            1,
                            stream,
                        ))?;
                    }
                    let mut done = pattern.len();
                    while done < bytes {
                        api.copy(to.add(done), to, done.min(bytes - done), stream)?;
                        done *= 2;
                    }
                    return Ok(());
                }
            })
        }
    }

    unsafe fn launch(
        &mut self,
        kernel: &dyn Kernel,
        range: &NdRange,
        args: &[Arg<'_>],
    ) -> Result<()> {
        // SAFETY: `self` owns the stream. The caller vouches for the kernel and its arguments, and
        // keeps them alive until the launch is done.
        unsafe { ours::<Function>(kernel)?.launch(self.handle, &mut self.replay, range, args) }
    }

    fn hold_launches(&mut self, holds: bool) -> Result<bool> {
        self.replay.is_holding = false;
        self.release()?;
        self.replay.is_holding = holds && self.card.api.graphs.is_some();
        Ok(self.replay.is_holding)
    }

    unsafe fn advise(
        &mut self,
        pointer: *mut u8,
        bytes: usize,
        kind: UsmKind,
        advice: Option<i32>,
    ) -> Result<()> {
        // In SYCL an advice of 0 asks for nothing.
        if kind != UsmKind::Shared || !self.card.migrates || advice == Some(0) {
            return Ok(());
        }
        let (api, device, _current) = (self.card.api, self.card.device, self.enter()?);
        // SAFETY: the range is managed memory, and the stream is live.
        let status = unsafe {
            match advice {
                None => api.prefetch(pointer, bytes, device, self.handle),
                Some(advice) => api.advise(pointer, bytes, advice, device),
            }
        };
        match advice {
            Some(advice) if status.code == INVALID_VALUE => {
                api.clear(status);
                let message = format!("{} has no advice {advice}: try 1 to 6", api.vendor.api());
                Err(status.error(ErrorKind::Value, message))
            }
            _ => api.check(status),
        }
    }

    fn mark(&mut self) -> Result<Arc<dyn Marker>> {
        self.release()?;
        Ok(Arc::new(Mark::new(self.card, self.handle, self.profiling.then(Instant::now))?))
    }

    fn starts_unmarked(&self) -> bool {
        true
    }

    fn set_profiling(&mut self, profiling: bool) -> Result<()> {
        self.profiling = profiling;
        Ok(())
    }

    fn wait_for(&mut self, marker: &Arc<dyn Marker>) -> Result<()> {
        let (api, _current) = (self.card.api, self.enter()?);
        let event = ours::<Mark>(&**marker)?.event.handle;
        // SAFETY: both handles are live. The event may be another card's.
        api.check(unsafe { api.hold_stream(self.handle, event, 0) })
    }

    unsafe fn order_with(&mut self, stream: usize, first: Precedence) -> Result<()> {
        let (api, _current) = (self.card.api, self.enter()?);
        let (earlier, later) = match first {
            Precedence::Ours => (self.handle, stream),
            Precedence::Theirs => (stream, self.handle),
        };
        let event = Event::record(self.card, earlier, false)?;
        // SAFETY: the event is live, `self` owns one stream, and the caller promises that the other
        // is live.
        api.check(unsafe { api.hold_stream(later, event.handle, 0) })
    }

    fn after_device(&mut self) -> Result<()> {
        let (api, _current) = (self.card.api, self.enter()?);
        api.check(match Event::record_all(self.card)? {
            // SAFETY: the event and the stream are live.
            Some(event) => unsafe { api.hold_stream(self.handle, event.handle, 0) },
            // SAFETY: it takes nothing but the current card.
            None => unsafe { api.finish_device() },
        })
    }

    fn blas(&mut self) -> Result<Option<&mut dyn Blas>> {
        self.release()?;
        if self.blas.is_none() {
            self.blas = Some(BlasSession::open(self.card, self.handle)?);
        }
        Ok(self.blas.iter_mut().flatten().next().map(|session| session as _))
    }

    fn fft(&mut self) -> Option<&mut dyn Fft> {
        // A failure stays, for the marker that follows the transform.
        _ = self.release();
        let plans = self.fft.get_or_insert_with(|| Plans::open(self.card, self.handle));
        plans.as_mut().map(|plans| plans as _)
    }

    fn solver(&mut self) -> Result<Option<&mut dyn crate::Solver>> {
        self.release()?;
        if self.solver.is_none() {
            self.solver = Some(SolverSession::open(self.card, self.handle)?);
        }
        Ok(self.solver.iter_mut().flatten().next().map(|session| session as _))
    }

    fn native(&self) -> usize {
        self.handle
    }
}
