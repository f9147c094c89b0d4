//! What a kernel's code is given when it runs.

/// How many work-items run in lockstep.
pub const LANES: usize = 4;

/// The state of a work-item that has nothing to run. Any other is one more than the index of the
/// [`ResumePoint`](crate::plan::ResumePoint) at which it goes on.
pub const IDLE: u32 = 0;

/// In a state: the work-item came there in lockstep with its neighbours, or has not started.
pub const TOGETHER: u32 = 1 << 30;

/// In the result of the code: some work-items wait at a barrier.
pub const WAITING: u64 = 1;
/// The bits of the result that hold the size in bytes of the list [`GroupContext::left`].
pub const LEFT: u64 = 0xffff_fff8;
/// The result has this once for each time that lockstep was given up with nothing gained.
pub const WASTED: u64 = 1 << 32;

/// The machine code for the work-items in [`GroupContext::runs`], up to their next barrier.
pub type GroupFunction = unsafe extern "C" fn(*const GroupContext) -> u64;

/// Neighbouring work-items in a row of a group. There is at least one.
#[repr(C)]
pub struct ItemRun {
    pub start: usize,
    pub end: usize,
    pub y: usize,
    pub z: usize,
    /// The index of the row's first work-item.
    pub row: usize,
}

/// One group. The kernel's arguments follow it in memory. Nothing changes it while the code runs.
///
/// A work-item's *index* counts along rows that are padded to a multiple of [`LANES`].
#[repr(C, align(128))]
pub struct GroupContext {
    /// The global id of the first work-item.
    pub origin: [usize; 3],
    /// The size of the group, if the kernel can tell.
    pub extent: [usize; 3],
    pub group: [usize; 3],
    pub groups: [usize; 3],
    pub global_size: [usize; 3],
    pub dimensions: usize,
    /// The start and the end of the list of the work-items to run, which is not empty.
    pub runs: [*const ItemRun; 2],
    /// Where lockstep lists those that must go on one at a time.
    pub left: *mut ItemRun,
    /// The address of this structure.
    pub own: *const GroupContext,
    /// The kernel's `local` variables.
    pub local: *mut u8,
    /// Eight bytes for each work-item and eight more, for the functions of a work-group. All
    /// local memory lies between this structure and these.
    pub scratch: *mut u8,
    /// A place for [`LANES`] values, which nothing reads.
    pub sink: *mut u8,
    /// Private memory, by index.
    pub frames: *mut u8,
    /// The values that work-items need at their entries, in a record for each [`LANES`] of them.
    pub saved: *mut u8,
    /// The state of each work-item, by index.
    pub now: *mut u32,
    /// Its state after the barrier.
    pub next: *mut u32,
}
