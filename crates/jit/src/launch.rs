//! Runs a kernel's machine code over a range, on the threads of a device.

use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use anyq_clc::ir::TypeLayout;
use anyq_hal::{Arg, HostTask, KernelLimits, NdRange, Result, Signature, ThreadPool, error};

use crate::context::{
    GroupContext, GroupFunction, IDLE, ItemRun, LANES, LEFT, TOGETHER, WAITING, WASTED,
};
use crate::memory::{Data, ZeroedMemory};

/// The size of the groups that are chosen for a kernel that can tell, and for one that cannot.
const GROUP: usize = 256;
const TILE: usize = 1024;
/// How many pieces each thread's share comes in, so that uneven work evens out.
const PIECES: usize = 32;
/// How many groups do without lockstep after one in which it was mostly wasted.
const PAUSE: usize = 15;
/// That of `double16`.
const ALIGNMENT: usize = 128;

/// The machine code of a module, and a description of each kernel in it.
pub(crate) struct Image {
    pub code: memmap2::Mmap,
    pub kernels: Vec<(Signature, Description)>,
    /// The code holds addresses within it.
    pub _data: Data,
}

/// What a launch must know of a kernel.
pub struct Description {
    /// The offsets of its code in the image: for one work-item at a time, and for lockstep.
    pub scalar: usize,
    pub lockstep: Option<usize>,
    /// The offset of each argument from the start of the [`GroupContext`], and the end of the last.
    pub arguments: Vec<usize>,
    pub context_size: usize,
    pub local: TypeLayout,
    pub frame: TypeLayout,
    pub record: usize,
    pub has_states: bool,
    pub shares_frame: bool,
    pub sees_groups: bool,
    pub limits: KernelLimits,
}

pub struct Kernel {
    pub image: Arc<Image>,
    pub index: usize,
}

impl anyq_hal::Kernel for Kernel {
    fn limits(&self) -> &KernelLimits {
        &self.image.kernels[self.index].1.limits
    }

    unsafe fn on_host(
        &self,
        range: &NdRange,
        args: &[Arg<'_>],
        threads: &Arc<ThreadPool>,
    ) -> Option<HostTask> {
        let launch =
            HostLaunch::new(Arc::clone(&self.image), self.index, range, args, threads.threads());
        let threads = Arc::clone(threads);
        Some(Box::new(move || launch.run(&threads)))
    }
}

/// Lays out one block of memory.
struct Offsets(TypeLayout);

impl Offsets {
    fn add(&mut self, size: usize, align: usize) -> usize {
        let start = self.0.size.checked_next_multiple_of(align).unwrap_or(usize::MAX);
        self.0 = TypeLayout { size: start.saturating_add(size), align: self.0.align.max(align) };
        start
    }
}

/// Only [`Kernel::on_host`] makes one, so its caller has vouched for the kernel and its arguments.
struct HostLaunch {
    image: Arc<Image>,
    index: usize,
    range: NdRange,
    /// The size of a group. If the kernel cannot tell, the last on each axis may be smaller.
    group: [usize; 3],
    groups: [usize; 3],
    /// The number of work-items in a group whose rows are padded.
    items: usize,
    /// The bytes after the [`GroupContext`].
    arguments: Vec<u8>,
    /// For each pointer to local memory, its offset and the offset that it points to.
    local_arguments: Vec<(usize, usize)>,
    /// The memory of a thread, and the offsets of its parts but for the context, which is first.
    workspace: TypeLayout,
    local: usize,
    scratch: usize,
    sink: usize,
    frames: usize,
    saved: usize,
    states: [usize; 2],
    rows: usize,
    left: usize,
}

/// The size of the groups of a range that names none, or whose kernel cannot tell.
fn choose_group(global: [usize; 3], threads: usize, must_divide: bool) -> [usize; 3] {
    let share = global.iter().product::<usize>() / (threads * if must_divide { 1 } else { 8 });
    let mut budget = share.clamp(1, if must_divide { GROUP } else { TILE });
    global.map(|extent| {
        let most = budget.min(extent);
        let size = if must_divide {
            let divisors = (1..=most).filter(|size| extent.is_multiple_of(*size));
            divisors.max_by_key(|size| (size.is_multiple_of(LANES), *size)).unwrap_or(1)
        } else if (LANES..extent).contains(&most) {
            most / LANES * LANES
        } else {
            most
        };
        budget /= size;
        size
    })
}

impl HostLaunch {
    fn new(
        image: Arc<Image>,
        index: usize,
        range: &NdRange,
        args: &[Arg<'_>],
        threads: usize,
    ) -> Self {
        let kernel = &image.kernels[index].1;
        let asked = range.local.filter(|_| kernel.sees_groups);
        let group =
            asked.unwrap_or_else(|| choose_group(range.global, threads, kernel.sees_groups));
        let items = group[0].next_multiple_of(LANES) * group[1] * group[2];
        let mut offsets =
            Offsets(TypeLayout { size: kernel.context_size, align: align_of::<GroupContext>() });
        let mut arguments = vec![0; kernel.context_size - size_of::<GroupContext>()];
        let mut local_arguments = Vec::new();
        for (arg, &offset) in args.iter().zip(&kernel.arguments) {
            let mut put = |bytes: &[u8]| {
                arguments[offset - size_of::<GroupContext>()..][..bytes.len()]
                    .copy_from_slice(bytes);
            };
            match *arg {
                Arg::Pointer(address, _) => put(&address.expose_provenance().to_ne_bytes()),
                Arg::Value(bytes) => put(bytes),
                Arg::Local(bytes) => local_arguments.push((offset, offsets.add(bytes, ALIGNMENT))),
            }
        }
        let frames = kernel.frame.size.saturating_mul(if kernel.shares_frame { 1 } else { items });
        Self {
            range: *range,
            group,
            groups: std::array::from_fn(|axis| range.global[axis].div_ceil(group[axis])),
            items,
            arguments,
            local_arguments,
            local: offsets.add(kernel.local.size, kernel.local.align.max(ALIGNMENT)),
            scratch: offsets.add(8 * (items + 1), ALIGNMENT),
            sink: offsets.add(8 * LANES, ALIGNMENT),
            saved: offsets.add(kernel.record * items / LANES, ALIGNMENT),
            states: [(); 2].map(|()| offsets.add(4 * items, ALIGNMENT)),
            rows: offsets.add(size_of::<ItemRun>() * group[1] * group[2], ALIGNMENT),
            left: offsets.add(size_of::<ItemRun>() * items / LANES, ALIGNMENT),
            frames: offsets.add(frames, kernel.frame.align.max(ALIGNMENT)),
            workspace: offsets.0,
            image,
            index,
        }
    }

    fn run(&self, threads: &ThreadPool) -> Result<()> {
        let groups: usize = self.groups.iter().product();
        let each = groups.div_ceil(threads.threads() * PIECES);
        let (spare, failure) = (Mutex::new(Vec::new()), OnceLock::new());
        let spare = || spare.lock().unwrap_or_else(PoisonError::into_inner);
        threads.for_each(groups.div_ceil(each), &|piece| {
            let known = spare().pop();
            let TypeLayout { size, align } = self.workspace;
            let Some(workspace) = known.or_else(|| ZeroedMemory::new(size, align)) else {
                let what = "the kernel's local and private memory";
                _ = failure.set(error!(OutOfMemory, "the system refused {size} bytes for {what}"));
                return;
            };
            // SAFETY: the workspace has this launch's layout, and is this thread's alone.
            unsafe {
                self.run_groups(workspace.as_ptr(), piece * each..groups.min((piece + 1) * each))
            };
            spare().push(workspace);
        });
        failure.into_inner().map_or(Ok(()), Err)
    }

    /// # Safety
    /// `base` is memory of the layout `self.workspace`, which nothing else uses.
    unsafe fn run_groups(&self, base: *mut u8, indices: std::ops::Range<usize>) {
        let kernel = &self.image.kernels[self.index].1;
        let at = |offset: usize| base.wrapping_add(offset);
        // SAFETY: the arguments' offsets are within the workspace, and aligned for pointers.
        unsafe {
            at(size_of::<GroupContext>())
                .copy_from_nonoverlapping(self.arguments.as_ptr(), self.arguments.len());
            for &(offset, target) in &self.local_arguments {
                at(offset).cast::<*mut u8>().write(at(target));
            }
        }
        let ([across, down, _], mut listed, mut pause) = (self.groups, [0; 3], 0);
        let rows = at(self.rows).cast::<ItemRun>();
        for index in indices {
            let group = [index % across, index / across % down, index / across / down];
            let origin = std::array::from_fn(|axis| group[axis] * self.group[axis]);
            let extent = std::array::from_fn(|axis| {
                self.group[axis].min(self.range.global[axis] - origin[axis])
            });
            let [width, height, depth] = extent;
            if std::mem::replace(&mut listed, extent) != extent {
                for count in 0..height * depth {
                    let (y, z) = (count % height, count / height);
                    let row = count * self.group[0].next_multiple_of(LANES);
                    // SAFETY: the list has a place for each row of the largest group.
                    unsafe { rows.add(count).write(ItemRun { start: 0, end: width, y, z, row }) };
                }
            }
            let context = GroupContext {
                origin,
                extent,
                group,
                groups: self.groups,
                global_size: self.range.global,
                dimensions: self.range.dimensions as usize,
                runs: [rows, rows.wrapping_add(height * depth)],
                left: at(self.left).cast(),
                own: base.cast(),
                local: at(self.local),
                scratch: at(self.scratch),
                sink: at(self.sink),
                frames: at(self.frames),
                saved: at(self.saved),
                now: at(self.states[0]).cast(),
                next: at(self.states[1]).cast(),
            };
            let lockstep = kernel.lockstep.filter(|_| width >= LANES && pause == 0);
            // SAFETY: the context is the first part of the workspace, and points to the others.
            let was_wasted = unsafe {
                base.cast::<GroupContext>().write(context);
                self.run_group(kernel, lockstep, base.cast())
            };
            pause = if was_wasted { PAUSE } else { pause.saturating_sub(1) };
        }
    }

    /// Says whether `lockstep` was mostly wasted.
    ///
    /// # Safety
    /// `context` describes a group of this launch, in a workspace that nothing else uses. With
    /// `lockstep`, which is the kernel's, its rows have at least [`LANES`] work-items.
    unsafe fn run_group(
        &self,
        kernel: &Description,
        lockstep: Option<usize>,
        context: *mut GroupContext,
    ) -> bool {
        // SAFETY: both lists of states have `items` entries, and the code was made for this context.
        // Lockstep leaves at most one run for each `LANES` of them.
        unsafe {
            let run = move |offset, runs| {
                (*context).runs = runs;
                std::mem::transmute::<*const u8, GroupFunction>(
                    self.image.code.as_ptr().add(offset),
                )(context)
            };
            let fill =
                |states, state| std::slice::from_raw_parts_mut(states, self.items).fill(state);
            if kernel.has_states {
                fill((*context).now, (IDLE + 1) | TOGETHER);
            }
            let (rows, left) = ((*context).runs, (*context).left.cast_const());
            let (mut tried, mut wasted) = (0, 0);
            loop {
                if kernel.has_states && kernel.sees_groups {
                    fill((*context).next, IDLE);
                }
                let mut status = run(lockstep.unwrap_or(kernel.scalar), rows);
                if status & LEFT != 0 {
                    status |= run(kernel.scalar, [left, left.byte_add((status & LEFT) as usize)]);
                }
                (tried, wasted) = (tried + self.items / LANES, wasted + (status / WASTED) as usize);
                if status & WAITING == 0 {
                    return 4 * wasted > 3 * tried;
                }
                std::mem::swap(&mut (*context).now, &mut (*context).next);
            }
        }
    }
}
