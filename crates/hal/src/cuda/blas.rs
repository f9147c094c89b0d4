//! cuBLAS and hipBLAS, loaded by a queue's first matrix product.

use super::Vendor;
use super::api::Handle;
use super::card::Card;
use crate::{Blas, BlasType, Error, ErrorKind, Factor, Gemm, Result, library};
use libloading::Library;
use std::ffi::c_void;

type Number = *const c_void;

/// The handle, two transpositions and three sizes; then alpha, A, B, beta and C, each matrix with
/// its leading dimension.
#[rustfmt::skip]
type Single = unsafe extern "C" fn(
    Handle, i32, i32, i32, i32, i32, Number, usize, i32, usize, i32, Number, usize, i32,
) -> i32;

/// The same with a stride after each leading dimension, and the count last.
#[rustfmt::skip]
type Batched = unsafe extern "C" fn(
    Handle, i32, i32, i32, i32, i32, Number, usize, i32, i64, usize, i32, i64, Number, usize, i32, i64, i32,
) -> i32;

/// What differs between the two libraries.
struct Names {
    prefix: &'static str,
    /// What follows the names of the functions that cuBLAS has revised.
    suffix: &'static str,
    /// The codes for a matrix as it is, and transposed.
    operations: [i32; 2],
    allocation_failed: i32,
}

const fn names(vendor: Vendor) -> Names {
    match vendor {
        Vendor::Nvidia => {
            Names { prefix: "cublas", suffix: "_v2", operations: [0, 1], allocation_failed: 3 }
        }
        Vendor::Amd => {
            Names { prefix: "hipblas", suffix: "", operations: [111, 112], allocation_failed: 2 }
        }
    }
}

struct Functions {
    create: unsafe extern "C" fn(*mut Handle) -> i32,
    destroy: unsafe extern "C" fn(Handle) -> i32,
    set_stream: unsafe extern "C" fn(Handle, Handle) -> i32,
    /// By [`BlasType`].
    products: Vec<(Single, Batched)>,
}

impl Functions {
    fn bind(library: &'static Library, names: &Names) -> Result<Self, String> {
        let Names { prefix, suffix, .. } = names;
        // SAFETY: these are the functions' types in the headers of both libraries.
        unsafe {
            let products = ['S', 'D', 'C', 'Z'].into_iter().map(|letter| {
                let single = library::symbol(library, &format!("{prefix}{letter}gemm{suffix}"))?;
                let batched = format!("{prefix}{letter}gemmStridedBatched");
                Ok((single, library::symbol(library, &batched)?))
            });
            Ok(Self {
                create: library::symbol(library, &format!("{prefix}Create{suffix}"))?,
                destroy: library::symbol(library, &format!("{prefix}Destroy{suffix}"))?,
                set_stream: library::symbol(library, &format!("{prefix}SetStream{suffix}"))?,
                products: products.collect::<Result<_, String>>()?,
            })
        }
    }
}

/// A library handle that works on one stream. It stays in the default math mode, which has no TF32.
pub(super) struct BlasSession {
    card: &'static Card,
    functions: Functions,
    handle: Handle,
}

impl BlasSession {
    /// `None` if the library is not installed, or has no kernels for the card.
    pub(super) fn open(card: &'static Card, stream: Handle) -> Result<Option<Self>> {
        let names = names(card.api.vendor);
        let candidates = card.libraries(names.prefix);
        let bind = |library| {
            if card.api.vendor == Vendor::Amd {
                super::rocblas::check_kernels(library, &card.architecture)?;
            }
            Functions::bind(library, &names)
        };
        let Some(functions) = library::open_first(candidates, &mut Vec::new(), bind) else {
            return Ok(None);
        };
        let (_current, mut handle) = (card.enter()?, 0);
        // SAFETY: the call writes one handle.
        check(card, "Create", unsafe { (functions.create)(&raw mut handle) })?;
        let session = Self { card, functions, handle };
        // SAFETY: both handles are live.
        check(card, "SetStream", unsafe { (session.functions.set_stream)(handle, stream) })?;
        Ok(Some(session))
    }
}

fn check(card: &Card, operation: &'static str, status: i32) -> Result<()> {
    let Names { prefix, allocation_failed, .. } = names(card.api.vendor);
    let (kind, what) = match status {
        0 => return Ok(()),
        _ if status == allocation_failed => (ErrorKind::OutOfMemory, "ran out of device memory"),
        _ => (ErrorKind::Driver, "failed"),
    };
    Err(Error::new(kind, format!("{prefix} {what}")).with_native(operation, status.into()))
}

impl Blas for BlasSession {
    #[rustfmt::skip]
    unsafe fn gemm(&mut self, gemm: &Gemm) -> Result<()> {
        /// One, then zero, as complex numbers. Their real parts serve the real types.
        #[repr(C, align(16))]
        struct Constants<T>([[T; 2]; 2]);
        static SINGLE: Constants<f32> = Constants([[1.0, 0.0], [0.0; 2]]);
        static DOUBLE: Constants<f64> = Constants([[1.0, 0.0], [0.0; 2]]);
        let [one, zero] = [0, 1].map(|which| match gemm.element {
            BlasType::Single | BlasType::Complex => SINGLE.0[which].as_ptr().cast(),
            BlasType::Double | BlasType::DoubleComplex => DOUBLE.0[which].as_ptr().cast(),
        });
        // BLAS reads by columns, so it sees every matrix transposed: the factors change places.
        let Gemm { batch, m: n, n: m, k, left: b, right: a, output, .. } = *gemm;
        let operations = names(self.card.api.vendor).operations;
        let [op_a, op_b] = [a, b].map(|factor: Factor| operations[usize::from(factor.by_columns)]);
        let (single, batched) = self.functions.products[gemm.element as usize];
        let _current = self.card.enter()?;
        // SAFETY: the caller vouches for the matrices, and the constants have their type.
        let status = unsafe {
            match batch {
                1 => single(
                    self.handle, op_a, op_b, m, n, k,
                    one, a.address, a.pitch, b.address, b.pitch,
                    zero, output, m,
                ),
                _ => batched(
                    self.handle, op_a, op_b, m, n, k,
                    one, a.address, a.pitch, a.step, b.address, b.pitch, b.step,
                    zero, output, m, i64::from(m) * i64::from(n), batch,
                ),
            }
        };
        check(self.card, "gemm", status)
    }
}

impl Drop for BlasSession {
    fn drop(&mut self) {
        if let Ok(_current) = self.card.enter() {
            // SAFETY: the handle is live, and the call waits for the work that uses it.
            unsafe { (self.functions.destroy)(self.handle) };
        }
    }
}
