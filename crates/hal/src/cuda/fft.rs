//! cuFFT, loaded by a queue's first Fourier transform.

use super::Vendor;
use super::api::Handle;
use super::card::Card;
use crate::{Error, ErrorKind, Fft, Fourier, Result, library};
use libloading::Library;
use std::ptr::null_mut;

/// How many plans a queue keeps. They hold tables on the device, but no work area.
const PLANS: usize = 16;
const ALLOC_FAILED: i32 = 2;
/// `cufftType`, by [`kind`] and then by precision.
const TYPES: [[i32; 2]; 3] = [[0x29, 0x69], [0x2a, 0x6a], [0x2c, 0x6c]];

type PlanId = i32;

/// The plan, rank and lengths; the embedding, stride and distance of the input and of the output;
/// the type, the batch and the size of the work area.
#[rustfmt::skip]
type MakePlan = unsafe extern "C" fn(
    PlanId, i32, *mut i64, *mut i64, i64, i64, *mut i64, i64, i64, i32, i64, *mut usize,
) -> i32;
type Complex = unsafe extern "C" fn(PlanId, usize, usize, i32) -> i32;
type Real = unsafe extern "C" fn(PlanId, usize, usize) -> i32;

struct Functions {
    create: unsafe extern "C" fn(*mut PlanId) -> i32,
    destroy: unsafe extern "C" fn(PlanId) -> i32,
    set_stream: unsafe extern "C" fn(PlanId, Handle) -> i32,
    set_auto_allocation: unsafe extern "C" fn(PlanId, i32) -> i32,
    set_work_area: unsafe extern "C" fn(PlanId, usize) -> i32,
    make_plan: MakePlan,
    /// By precision.
    complex: [Complex; 2],
    /// Forward and inverse, by precision.
    real: [[Real; 2]; 2],
}

impl Functions {
    fn bind(library: &'static Library) -> Result<Self, String> {
        use library::symbol;
        // SAFETY: these are the functions' types in `cufft.h`.
        unsafe {
            Ok(Self {
                create: symbol(library, "cufftCreate")?,
                destroy: symbol(library, "cufftDestroy")?,
                set_stream: symbol(library, "cufftSetStream")?,
                set_auto_allocation: symbol(library, "cufftSetAutoAllocation")?,
                set_work_area: symbol(library, "cufftSetWorkArea")?,
                make_plan: symbol(library, "cufftMakePlanMany64")?,
                complex: [symbol(library, "cufftExecC2C")?, symbol(library, "cufftExecZ2Z")?],
                real: [
                    [symbol(library, "cufftExecR2C")?, symbol(library, "cufftExecD2Z")?],
                    [symbol(library, "cufftExecC2R")?, symbol(library, "cufftExecZ2D")?],
                ],
            })
        }
    }
}

/// 0 for a complex transform, 1 from real numbers, and 2 to them.
fn kind(fourier: &Fourier) -> usize {
    if fourier.real { 1 + usize::from(fourier.inverse) } else { 0 }
}

fn check(operation: &'static str, status: i32) -> Result<()> {
    let (kind, message) = match status {
        0 => return Ok(()),
        ALLOC_FAILED => (ErrorKind::OutOfMemory, "cuFFT ran out of device memory"),
        _ => (ErrorKind::Driver, "cuFFT failed"),
    };
    Err(Error::new(kind, message).with_native(operation, status.into()))
}

#[derive(Clone, Copy)]
struct Plan {
    id: PlanId,
    workspace: usize,
}

/// The plans of one stream.
pub(super) struct Plans {
    card: &'static Card,
    stream: Handle,
    functions: Functions,
    /// The last used comes last.
    recent: Vec<(Fourier, Plan)>,
}

impl Plans {
    /// `None` if the library is not installed.
    pub(super) fn open(card: &'static Card, stream: Handle) -> Option<Self> {
        let Vendor::Nvidia = card.api.vendor else { return None };
        let candidates = card.libraries("cufft");
        let functions = library::open_first(candidates, &mut Vec::new(), Functions::bind)?;
        Some(Self { card, stream, functions, recent: Vec::new() })
    }

    /// The card's context is current.
    fn plan(&mut self, fourier: &Fourier) -> Result<Plan> {
        // One complex plan serves both directions.
        let key = Fourier { inverse: fourier.real && fourier.inverse, ..*fourier };
        let plan = match self.recent.iter().position(|(known, _)| *known == key) {
            Some(at) => self.recent.remove(at).1,
            None => self.make(&key)?,
        };
        self.recent.push((key, plan));
        self.keep(PLANS);
        Ok(plan)
    }

    fn make(&self, fourier: &Fourier) -> Result<Plan> {
        let functions = &self.functions;
        let mut lengths: Vec<_> =
            fourier.lengths.iter().filter(|&&n| n > 1).map(|&n| n as i64).collect();
        let (rank, batch) = (lengths.len() as i32, fourier.batch as i64);
        let element = TYPES[kind(fourier)][usize::from(fourier.double)];
        let (mut id, mut workspace) = (0, 0);
        // SAFETY: each call gets a live plan and writes only what it is given. With no embedding,
        // the layout is dense and the strides and distances are ignored.
        unsafe {
            check("cufftCreate", (functions.create)(&raw mut id))?;
            let mut configure = || {
                check("cufftSetAutoAllocation", (functions.set_auto_allocation)(id, 0))?;
                let (lengths, dense, size) = (lengths.as_mut_ptr(), null_mut(), &raw mut workspace);
                let status = (functions.make_plan)(
                    id, rank, lengths, dense, 1, 0, dense, 1, 0, element, batch, size,
                );
                check("cufftMakePlanMany64", status)?;
                check("cufftSetStream", (functions.set_stream)(id, self.stream))
            };
            configure().inspect_err(|_| _ = (functions.destroy)(id))?;
        }
        Ok(Plan { id, workspace })
    }

    /// Destroys all but the `count` plans last used. The card's context is current.
    fn keep(&mut self, count: usize) {
        for (_, plan) in self.recent.drain(..self.recent.len().saturating_sub(count)) {
            // SAFETY: the plan is live, and freeing its tables waits for the work that uses them.
            unsafe { (self.functions.destroy)(plan.id) };
        }
    }
}

impl Fft for Plans {
    fn prepare(&mut self, fourier: &Fourier) -> Result<usize> {
        let _current = self.card.enter()?;
        Ok(self.plan(fourier)?.workspace)
    }

    unsafe fn run(
        &mut self,
        fourier: &Fourier,
        input: usize,
        output: usize,
        workspace: usize,
    ) -> Result<()> {
        let _current = self.card.enter()?;
        let (id, precision) = (self.plan(fourier)?.id, usize::from(fourier.double));
        let Functions { set_work_area, complex, real, .. } = self.functions;
        // SAFETY: the plan is live, and `Fft::run` requires three valid, aligned ranges that are apart.
        unsafe {
            check("cufftSetWorkArea", set_work_area(id, workspace))?;
            let status = match fourier.real {
                true => real[usize::from(fourier.inverse)][precision](id, input, output),
                false => {
                    complex[precision](id, input, output, if fourier.inverse { 1 } else { -1 })
                }
            };
            check("cufftExec", status)
        }
    }
}

impl Drop for Plans {
    fn drop(&mut self) {
        if let Ok(_current) = self.card.enter() {
            self.keep(0);
        }
    }
}
