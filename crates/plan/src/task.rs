//! A kernel with the extents, offsets and scalars of one launch.

use std::sync::Arc;

use anyq_ir::{AxisOrder, Binding, Launch, Shape, Slot, Strides, memory_order};
use smallvec::SmallVec;

use crate::emit::PlannedKernel;
use crate::graph::GraphGeometry;
use crate::grouping::Frame;
use crate::guards::IndexMap;
use crate::tape::{BufferId, OperationKind};

/// One launch of a kernel.
#[derive(Clone, Debug)]
pub struct Task {
    /// The kernel.
    pub kernel: Arc<PlannedKernel>,
    /// It is not collapsed, and each address counts from the start of its buffer.
    pub launch: Launch,
    /// The buffer of each slot. An index has none.
    pub buffers: SmallVec<[Option<BufferId>; 8]>,
    /// The slots that are read rolled, each with its shift along every axis of the launch.
    pub rolls: Vec<(Slot, Shape)>,
    /// The sites of the operations that it computes, apart from those that are 0.
    pub sites: Vec<u32>,
    /// The extents that it had before [`split_off`](Self::split_off) cut it, if it did.
    whole: Option<Shape>,
    /// Whether its start was cut off.
    pub is_rest: bool,
}

impl Task {
    pub(crate) fn bind(
        kernel: &Arc<PlannedKernel>,
        geometry: &GraphGeometry<'_>,
        frames: &[Frame],
        maps: &[IndexMap],
    ) -> Self {
        let (tape, leader) = (geometry.tape, geometry.operation(kernel.leader));
        let (order, reduced): (AxisOrder, _) = match leader.kind {
            OperationKind::Reduce { reduced, .. } => {
                (tape.parameters(leader).into(), reduced.into())
            }
            _ => (memory_order(tape.strides_of(&leader.output, leader.rank)), 0),
        };
        let ordered = |list: &[usize]| order.iter().map(|&axis| list[axis]).collect::<Shape>();
        let launch = Launch { shape: ordered(tape.shape(leader)), reduced, ..Launch::default() };
        let (buffers, rolls, sites) = Default::default();
        let mut task = Self {
            kernel: kernel.clone(),
            launch,
            buffers,
            rolls,
            sites,
            whole: None,
            is_rest: false,
        };
        task.launch.bindings.reserve(kernel.slots.len());
        for (slot, source) in kernel.slots.iter().enumerate() {
            let footprint = geometry.footprint(source.view);
            let (mut address, mut strides, mut mapped) = (footprint.start, footprint.strides, None);
            let mut frame = source.frame as usize;
            while let Some(Frame { parent, map, rank }) = frame.checked_sub(1).map(|it| frames[it])
            {
                let mapped = mapped.get_or_insert_with(|| Strides::from_slice(footprint.strides));
                maps[usize::from(map)].apply(&mut address, mapped, rank.into());
                frame = parent as usize;
            }
            strides = mapped.as_deref().unwrap_or(strides);
            let strides = order.iter().map(|&axis| strides[axis]).collect();
            task.launch.bindings.push(Binding { address, strides });
            task.buffers.push(geometry.buffer(source.view));
            if let Some(roll) = source.roll {
                task.rolls.push((slot as Slot, ordered(tape.parameters(geometry.operation(roll)))));
            }
        }
        let scalars = kernel.scalars.iter().map(|&(node, index)| geometry.scalar(node, index));
        task.launch.scalars.extend(scalars);
        if leader.site != 0 {
            let sites = kernel.nodes.iter().map(|&node| geometry.operation(node).site);
            task.sites.extend(sites.filter(|&site| site != 0));
        }
        task
    }

    /// The extents of the whole task.
    pub fn shape(&self) -> &[usize] {
        self.whole.as_ref().unwrap_or(&self.launch.shape)
    }

    /// Its points times its instructions.
    pub fn steps(&self) -> usize {
        self.launch.size().saturating_mul(self.kernel.program.instructions.len())
    }

    /// If the task has more than twice so many `steps` and its points are independent, takes about
    /// so many off its start.
    pub fn split_off(&mut self, steps: usize) -> Option<Self> {
        let parts = self.steps() / steps;
        if parts < 2 || self.kernel.program.reduction.is_some() || !self.rolls.is_empty() {
            return None;
        }
        let axis = self.launch.shape.iter().position(|&extent| extent > 1)?;
        self.whole.get_or_insert_with(|| self.launch.shape.clone());
        let (extent, mut first) = (self.launch.shape[axis], self.clone());
        let count = (extent / parts).max(1);
        (first.launch.shape[axis], self.launch.shape[axis]) = (count, extent - count);
        for binding in &mut self.launch.bindings {
            let bytes = binding.strides[axis].wrapping_mul(count as isize);
            binding.address = binding.address.wrapping_add_signed(bytes);
        }
        self.is_rest = true;
        Some(first)
    }

    /// The bytes of the elements that the whole task has in `slot`, which it writes.
    pub fn bytes(&self, slot: Slot) -> usize {
        let axes = self.shape().iter().zip(&self.launch.bindings[usize::from(slot)].strides);
        let count: usize =
            axes.filter(|(_, stride)| **stride != 0).map(|(extent, _)| extent).product();
        count * self.kernel.program.slot_dtype(slot).map_or(0, |dtype| dtype.size())
    }

    /// Calls `run` with collapsed launches that together make up the task's. There is one for each
    /// box of points in which no rolled operand wraps around.
    pub fn for_each_piece<E>(
        &mut self,
        run: &mut impl FnMut(&Launch) -> Result<(), E>,
    ) -> Result<(), E> {
        if self.rolls.is_empty() {
            self.launch.collapse();
            return run(&self.launch);
        }
        self.split(self.launch.clone(), 0, run)
    }

    fn split<E>(
        &self,
        mut launch: Launch,
        axis: usize,
        run: &mut impl FnMut(&Launch) -> Result<(), E>,
    ) -> Result<(), E> {
        let Some(&extent) = launch.shape.get(axis) else {
            launch.collapse();
            return run(&launch);
        };
        let mut cuts: Shape = self.rolls.iter().map(|(_, shifts)| shifts[axis]).collect();
        cuts.extend([0, extent]);
        cuts.sort_unstable();
        cuts.dedup();
        cuts.windows(2).try_for_each(|ends| {
            let mut piece = launch.clone();
            piece.shape[axis] = ends[1] - ends[0];
            for (slot, binding) in piece.bindings.iter_mut().enumerate() {
                let roll = self.rolls.iter().find(|(rolled, _)| usize::from(*rolled) == slot);
                let start =
                    (ends[0] + extent - roll.map_or(0, |(_, shifts)| shifts[axis])) % extent;
                let bytes = binding.strides[axis].wrapping_mul(start as isize);
                binding.address = binding.address.wrapping_add_signed(bytes);
            }
            self.split(piece, axis + 1, run)
        })
    }
}
