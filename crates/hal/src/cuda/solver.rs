//! cuSOLVER, loaded by a queue's first factorisation.

use super::Vendor;
use super::api::Handle;
use super::card::Card;
use crate::{BlasType, Error, ErrorKind, Factorisation, Result, Routine, Solver, bail, library};
use libloading::Library;

const ALLOCATION_FAILED: i32 = 2;
const LOWER: i32 = 0;

/// A library handle that works on one stream.
pub(super) struct Session {
    card: &'static Card,
    library: &'static Library,
    handle: Handle,
}

/// Calls `cusolverDn` + `name`, whose parameters have the types of the arguments.
macro_rules! call {
    ($session:expr, $name:expr, $($argument:expr),+) => {{
        let name = format!("cusolverDn{}", $name);
        let function: unsafe extern "C" fn($(call!(@any $argument)),+) -> i32 =
            library::symbol($session.library, &name).map_err(|why| Error::new(ErrorKind::Driver, why))?;
        check(&name, function($($argument),+))
    }};
    (@any $argument:expr) => { _ };
}

fn check(name: &str, status: i32) -> Result<()> {
    match status {
        0 => Ok(()),
        ALLOCATION_FAILED => bail!(OutOfMemory, "{name} ran out of device memory"),
        _ => bail!(Driver, "{name} failed with status {status}"),
    }
}

/// The names of the routine for real and complex matrices, after the type's letter.
fn name(job: &Factorisation) -> Result<String> {
    let names = match job.routine {
        Routine::Lu => ["getrf"; 2],
        Routine::Solve { .. } => ["getrs"; 2],
        Routine::Cholesky => ["potrf"; 2],
        Routine::Qr => ["geqrf"; 2],
        Routine::Q => ["orgqr", "ungqr"],
        Routine::Eigh { .. } => ["syevd", "heevd"],
        Routine::Svd => ["gesvd"; 2],
        Routine::Eig { .. } => bail!(Unsupported, "cuSOLVER is not used for general eigenvalues"),
    };
    let element = job.element as usize;
    Ok(format!("{}{}", ['S', 'D', 'C', 'Z'][element], names[element / 2]))
}

impl Session {
    /// `None` if the library is not installed.
    pub(super) fn open(card: &'static Card, stream: Handle) -> Result<Option<Self>> {
        if !matches!(card.api.vendor, Vendor::Nvidia) {
            return Ok(None);
        }
        let candidates = card.api.vendor.libraries("cusolver", card.release);
        let Some(library) = library::open_first(candidates, &mut Vec::new(), Ok) else {
            return Ok(None);
        };
        let (_current, mut session) = (card.enter()?, Self { card, library, handle: 0 });
        // SAFETY: the types are those of the header; the first call writes one handle.
        unsafe {
            call!(session, "Create", &raw mut session.handle)?;
            call!(session, "SetStream", session.handle, stream)?;
        }
        Ok(Some(session))
    }

    /// The elements of workspace that one matrix needs.
    fn elements(&self, job: &Factorisation) -> Result<i32> {
        let (name, handle) = (name(job)? + "_bufferSize", self.handle);
        let ([m, n, k], [a, b, ..]) = (job.sizes, job.addresses(0));
        let mut count = 0i32;
        let out = &raw mut count;
        // SAFETY: the types are those of the header, and the calls touch only `count`.
        unsafe {
            match job.routine {
                Routine::Lu | Routine::Qr => call!(self, name, handle, m, n, a, m, out),
                Routine::Cholesky => call!(self, name, handle, LOWER, n, a, n, out),
                Routine::Q => call!(self, name, handle, m, n, k, a, m, b, out),
                Routine::Eigh { vectors } => {
                    call!(self, name, handle, i32::from(vectors), LOWER, n, a, n, b, out)
                }
                Routine::Svd => call!(self, name, handle, m, n, out),
                Routine::Solve { .. } | Routine::Eig { .. } => Ok(()),
            }?;
        }
        Ok(count)
    }
}

impl Solver for Session {
    fn workspace(&mut self, job: &Factorisation) -> Result<usize> {
        let _current = self.card.enter()?;
        let size = match job.element {
            BlasType::Single => 4,
            BlasType::Double | BlasType::Complex => 8,
            BlasType::DoubleComplex => 16,
        };
        Ok(self.elements(job)?.max(1) as usize * size)
    }

    #[rustfmt::skip]
    unsafe fn run(&mut self, job: &Factorisation, work: usize) -> Result<()> {
        let _current = self.card.enter()?;
        let (name, handle, room, [m, n, k]) = (name(job)?, self.handle, self.elements(job)?, job.sizes);
        let singular_vectors = (if k == 0 { b'N' } else if k == n { b'S' } else { b'A' }) as i8;
        (0..job.batch).try_for_each(|index| {
            let ([a, b, c, d], status) = (job.addresses(index), job.statuses + 4 * index);
            // SAFETY: the types are those of the header, and the caller vouches for the memory.
            unsafe {
                match job.routine {
                    Routine::Lu => call!(self, name, handle, m, n, a, m, work, b, status),
                    Routine::Solve { transposition } => {
                        call!(self, name, handle, i32::from(transposition), n, k, a, n, b, c, n, status)
                    }
                    Routine::Cholesky => call!(self, name, handle, LOWER, n, a, n, work, room, status),
                    Routine::Qr => call!(self, name, handle, m, n, a, m, b, work, room, status),
                    Routine::Q => call!(self, name, handle, m, n, k, a, m, b, work, room, status),
                    Routine::Eigh { vectors } => {
                        call!(self, name, handle, i32::from(vectors), LOWER, n, a, n, b, work, room, status)
                    }
                    // The null address declines the part that did not converge.
                    Routine::Svd => call!(
                        self, name, handle, singular_vectors, singular_vectors,
                        m, n, a, m, b, c, m, d, n, work, room, 0usize, status
                    ),
                    Routine::Eig { .. } => unreachable!("it has no name"),
                }
            }
        })
    }
}

impl Drop for Session {
    fn drop(&mut self) {
        let destroy = || {
            let _current = self.card.enter()?;
            // SAFETY: the handle is live, and nothing uses it afterwards.
            unsafe { call!(self, "Destroy", self.handle) }
        };
        if self.handle != 0 {
            // A card that has failed keeps the handle until the process ends.
            let _ = destroy();
        }
    }
}
