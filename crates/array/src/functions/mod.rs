//! The functions of the Array API standard, composed of elementwise steps, views and the engine's
//! few primitives. None of them asks which device it is on, or computes on the host.

mod creation;
mod histograms;
mod inspection;
mod joining;
mod manipulation;
mod products;
mod reductions;
mod segments;
mod selection;
mod sets;
mod signals;
mod sorting;
mod sparse;

pub use creation::{Indexing, meshgrid};
pub use histograms::histogram;
pub use inspection::{FloatInfo, default_dtype, dtypes};
pub use joining::{concat, stack};
pub use sets::Unique;
pub use sorting::Side;
