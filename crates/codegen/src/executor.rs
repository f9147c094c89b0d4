//! What the generator asks of a device.

use crate::target::Target;
use anyq_hal::{Arg, Gemm, NdRange, Result};

/// A kernel's position among all that an [`Executor`] has built for one generator.
pub type KernelId = usize;

/// Carries out a [`KernelGenerator`](crate::KernelGenerator)'s decisions on a device, in order.
pub trait Executor {
    /// Compiles `source`, and returns the id of the first of `kernels`. The others follow it.
    fn build(&mut self, target: &Target, source: &str, kernels: &[&str]) -> Result<KernelId>;

    /// The address of device memory, aligned to 16 bytes, that lasts until the work is done.
    fn scratch(&mut self, bytes: usize) -> Result<usize>;

    /// Scratch memory with these contents. It may wait for earlier work.
    fn table(&mut self, bytes: &[u8]) -> Result<usize>;

    /// Clears scratch memory.
    fn zero(&mut self, address: usize, bytes: usize) -> Result<()>;

    /// Launches a kernel.
    fn launch(&mut self, kernel: KernelId, range: &NdRange, args: &[Arg<'_>]) -> Result<()>;

    /// Whether the device has a vendor's matrix products.
    fn has_blas(&mut self) -> Result<bool>;

    /// Multiplies matrices with them.
    fn gemm(&mut self, gemm: &Gemm) -> Result<()>;
}
