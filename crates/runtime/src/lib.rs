//! Platforms, devices, contexts, queues, events, memory and kernels: SYCL's model in safe Rust.
//!
//! This crate validates and caches once for every driver, and knows nothing of arrays. It is an
//! internal part of `anyq`, which re-exports what is public. Depend on that crate instead.

mod anchor;
mod argument;
mod buffer;
mod cache;
mod command;
mod container;
mod context;
mod current;
mod describe;
mod device;
mod event;
mod exit;
mod filter;
mod fork;
mod hooks;
pub mod host;
mod pause;
mod platform;
mod pool;
pub mod profile;
mod program;
mod program_cache;
mod queue;
mod range;
mod selection;
mod stream;
mod task;
pub mod testing;
mod timeline;
mod transfer;
mod usm;
mod visibility;
mod working_memory;

pub use anyq_hal as hal;
pub use anyq_hal::library::add_search_root;
pub use anyq_hal::{
    AffinityDomain, Aspect, Attempt, Backend, CacheType, DataType, DeviceInfo, DeviceType, Error,
    ErrorKind, FpConfig, ImageLimits, KernelLimits, Language, LocalMemType, MemoryOrder,
    MemoryScope, NumberClass, Param, ParamKind, Partition, PartitionProperty, PlatformInfo, Report,
    Result, UsmKind, VectorWidths, bail, error,
};
pub use argument::{KernelArg, KernelNumber, Number};
pub use buffer::Buffer;
pub use context::Context;
pub use current::QueueGuard;
pub use device::{Device, PeerAccess};
pub use event::{Event, EventStatus, Profile};
pub use filter::Filter;
pub use host::{Lock, Owner, blocking};
pub use platform::Platform;
pub use pool::MemoryUsage;
pub use program::{BuildCounts, Kernel, MAX_SOURCE_BYTES, Program};
pub use queue::{Deferred, Queue, QueueOptions, WeakQueue};
pub use range::Range;
pub use stream::Stream;
pub use transfer::{HostMemory, Memory};
pub use usm::Usm;
pub use working_memory::out_of_host_memory;

/// Gives a handle around `Arc` or `&'static` the identity of what it points to.
macro_rules! identity {
    ($type:ty) => {
        impl $type {
            /// A number that no other live object of this type has.
            #[inline]
            pub fn id(&self) -> usize {
                std::ptr::from_ref(&*self.0).addr()
            }
        }

        impl PartialEq for $type {
            #[inline]
            fn eq(&self, other: &Self) -> bool {
                self.id() == other.id()
            }
        }

        impl Eq for $type {}

        impl std::hash::Hash for $type {
            fn hash<H: std::hash::Hasher>(&self, state: &mut H) {
                self.id().hash(state);
            }
        }
    };
}
pub(crate) use identity;

/// The names of `items`, as a message lists them.
fn listed<T: std::fmt::Display>(items: impl IntoIterator<Item = T>) -> String {
    items.into_iter().map(|item| item.to_string()).collect::<Vec<_>>().join(", ")
}
