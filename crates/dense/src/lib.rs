//! Dense factorisations and Fourier transforms on the CPU, for anyq's arrays.
//!
//! The libraries behind it are slow to compile. So that this happens once, no public function is
//! generic, and the crate depends on no other of anyq's. Each module has a cargo feature of its name.

#[cfg(feature = "factorise")]
mod factorise;
#[cfg(feature = "fft")]
pub mod fft;

#[cfg(feature = "factorise")]
pub use factorise::{FactoriseTask, factorise, reserve_buffers};
