//! The operations that have been asked for and not yet run, in program order.

use anyq_ir::{DType, Op, OpSignature, Reducer, Value, Walk};

/// A block of memory, by its number on one tape.
pub type BufferId = u32;

/// What an operation computes at each point of its shape. Types are converted as needed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum OperationKind {
    /// Its input.
    Copy,
    /// A row of the table of operations.
    Apply(Op, OpSignature),
    /// The position of its input, which has no buffer, as an `int64`.
    Index,
    /// The element of the second input's buffer that lies so many bytes past that input's position
    /// as the first input says.
    Gather,
    /// Its input, rolled along each axis by the corresponding parameter.
    Roll,
    /// Its input, combined along some axes. The parameters are the axes in the order of the launch.
    /// The output has extent 1 on the reduced axes, and is dense over the others in that order.
    Reduce {
        /// How elements are combined.
        reducer: Reducer,
        /// The type in which they are combined.
        dtype: DType,
        /// The direction in which to read.
        walk: Walk,
        /// How many axes, at the end of the order, are reduced.
        reduced: u8,
    },
}

impl OperationKind {
    pub(crate) fn is_reduction(self) -> bool {
        matches!(self, Self::Reduce { .. })
    }

    /// Whether each point reads the element of input number `index` that lies at that point.
    pub(crate) fn reads_pointwise(self, index: usize) -> bool {
        !matches!((self, index), (Self::Index | Self::Roll, _) | (Self::Gather, 1))
    }

    pub(crate) fn code(self) -> u8 {
        match self {
            Self::Apply(op, _) => op as u8,
            Self::Copy => 255,
            Self::Index => 254,
            Self::Gather => 253,
            Self::Roll => 252,
            Self::Reduce { reducer, .. } => 251 - reducer as u8,
        }
    }
}

/// A view of a buffer. It broadcasts to the shape of the operation.
#[derive(Clone, Copy, Debug)]
pub struct BufferView<'a> {
    /// The buffer, or `None` for the input of [`OperationKind::Index`].
    pub buffer: Option<BufferId>,
    /// The type of the elements.
    pub dtype: DType,
    /// The bytes from the start of the buffer to the element at the origin.
    pub offset: usize,
    /// The extents.
    pub shape: &'a [usize],
    /// The bytes between neighbours along each axis.
    pub strides: &'a [isize],
}

/// An input of an operation.
#[derive(Clone, Copy, Debug)]
pub enum Operand<'a> {
    /// Elements in memory.
    Array(BufferView<'a>),
    /// A number, of the type in which the operation takes it.
    Scalar(Value),
}

/// A [`BufferView`] on the tape. It has a stride for each axis of its operation, 0 for an extent of 1.
#[derive(Clone, Copy)]
pub(crate) struct TapeAccess {
    pub buffer: Option<BufferId>,
    pub dtype: DType,
    pub offset: usize,
    /// Where its strides start in [`Tape::strides`].
    pub strides: u32,
}

#[derive(Clone, Copy)]
pub(crate) enum TapeSource {
    None,
    Array(TapeAccess),
    Scalar(Value),
}

#[derive(Clone, Copy)]
pub(crate) struct Operation {
    pub kind: OperationKind,
    pub rank: u8,
    /// Where its shape starts in [`Tape::extents`]. Its parameters follow.
    pub shape: u32,
    pub inputs: [TapeSource; 3],
    pub output: TapeAccess,
    /// The caller's number for the place in the user's program that asked for it.
    pub site: u32,
    /// The signature of the flush that computed its result without storing it, or 0.
    pub computed_by: u32,
    /// The number of pieces, of which this is one, in which a flush has cut the operation.
    pub pieces: u8,
}

impl Operation {
    #[inline]
    pub fn written(&self) -> usize {
        self.output.buffer.expect("an output has a buffer") as usize
    }

    /// The inputs that are arrays, each with its position.
    #[inline]
    pub fn arrays(&self) -> impl Iterator<Item = (usize, &TapeAccess)> {
        self.inputs.iter().enumerate().filter_map(|(index, source)| match source {
            TapeSource::Array(access) => Some((index, access)),
            _ => None,
        })
    }

    #[inline]
    pub fn read(&self) -> impl Iterator<Item = usize> + '_ {
        self.arrays().filter_map(|(_, access)| Some(access.buffer? as usize))
    }
}

/// A list of operations. An output overlaps an input of its own operation only by being that view.
#[derive(Default)]
pub struct Tape {
    pub(crate) operations: Vec<Operation>,
    pub(crate) extents: Vec<usize>,
    pub(crate) strides: Vec<isize>,
}

impl Tape {
    /// How many of the latest operations a full tape keeps at least. A function with fewer has
    /// returned, and dropped its temporaries, before its first operation is planned.
    const LOOKAHEAD: usize = 1024;
    /// The number of places among which a full tape is cut.
    const WINDOW: usize = 512;
    /// The number of operations at which a tape is full.
    pub const CAPACITY: usize = 2 * Self::LOOKAHEAD + Self::WINDOW;

    /// The number of operations.
    #[inline]
    pub fn len(&self) -> usize {
        self.operations.len()
    }

    /// Whether there are no operations.
    #[inline]
    pub fn is_empty(&self) -> bool {
        self.operations.is_empty()
    }

    /// Appends an operation over `shape`, which is not empty. There are either no `parameters`, or
    /// one for each axis. `site` comes back in the tasks that compute the operation.
    #[inline]
    pub fn push(
        &mut self,
        kind: OperationKind,
        [shape, parameters]: [&[usize]; 2],
        inputs: &[Operand<'_>],
        output: &BufferView<'_>,
        site: u32,
    ) {
        let (rank, start) = (shape.len(), self.extents.len() as u32);
        self.extents.extend(shape.iter().chain(parameters));
        let mut sources = [TapeSource::None; 3];
        for (source, input) in sources.iter_mut().zip(inputs) {
            *source = match input {
                Operand::Array(array) => TapeSource::Array(self.access(array, rank)),
                Operand::Scalar(value) => TapeSource::Scalar(*value),
            };
        }
        let (output, rank) = (self.access(output, rank), rank as u8);
        let operation = Operation {
            kind,
            rank,
            shape: start,
            inputs: sources,
            output,
            site,
            computed_by: 0,
            pieces: 1,
        };
        self.operations.push(operation);
    }

    #[inline]
    fn access(&mut self, array: &BufferView<'_>, rank: usize) -> TapeAccess {
        let BufferView { buffer, dtype, offset, shape, strides } = *array;
        let start = self.strides.len() as u32;
        self.strides.extend(std::iter::repeat_n(0, rank - shape.len()));
        let own = shape.iter().zip(strides);
        self.strides.extend(own.map(|(&extent, &stride)| if extent == 1 { 0 } else { stride }));
        TapeAccess { buffer, dtype, offset, strides: start }
    }

    #[inline]
    pub(crate) fn shape(&self, operation: &Operation) -> &[usize] {
        &self.extents[operation.shape as usize..][..operation.rank.into()]
    }

    #[inline]
    pub(crate) fn parameters(&self, operation: &Operation) -> &[usize] {
        let (start, rank) = (operation.shape as usize, usize::from(operation.rank));
        match operation.kind {
            OperationKind::Roll | OperationKind::Reduce { .. } => {
                &self.extents[start + rank..][..rank]
            }
            _ => &[],
        }
    }

    #[inline]
    pub(crate) fn strides_of(&self, access: &TapeAccess, rank: u8) -> &[isize] {
        &self.strides[access.strides as usize..][..rank.into()]
    }

    /// Appends an operation of `other`, with its buffers renumbered by `rename`, which is also told
    /// whether the buffer is written.
    pub(crate) fn push_from(
        &mut self,
        other: &Tape,
        operation: &Operation,
        mut rename: impl FnMut(BufferId, bool) -> BufferId,
    ) {
        let mut copy = Operation { shape: self.extents.len() as u32, ..*operation };
        self.extents.extend(other.shape(operation).iter().chain(other.parameters(operation)));
        let mut relocate = |access: &mut TapeAccess, written| {
            let start = self.strides.len() as u32;
            self.strides.extend(other.strides_of(access, operation.rank).iter().copied());
            access.strides = start;
            access.buffer = access.buffer.map(|buffer| rename(buffer, written));
        };
        for source in &mut copy.inputs {
            if let TapeSource::Array(access) = source {
                relocate(access, false);
            }
        }
        relocate(&mut copy.output, true);
        self.operations.push(copy);
    }

    pub(crate) fn clear(&mut self) {
        self.operations.clear();
        self.extents.clear();
        self.strides.clear();
    }

    /// How many operations of a full tape to run. The place depends only on the operations just
    /// before it, so a long loop is cut at the same point each time, and its plan is found again.
    /// The end of an assignment is preferred, since few temporaries are alive there.
    pub(crate) fn cut(&self, is_allocated: impl Fn(usize) -> bool) -> usize {
        let last = self.len().saturating_sub(Self::LOOKAHEAD);
        let rank = |end: usize| {
            let recent = self.operations[end.saturating_sub(8)..end].iter();
            let trail = recent.fold(0u64, |trail, it| trail << 8 | u64::from(it.kind.code()));
            let assigns = is_allocated(self.operations[end - 1].written());
            (!assigns, trail.wrapping_mul(0x9e37_79b9_7f4a_7c15))
        };
        (last.saturating_sub(Self::WINDOW) + 1..=last).min_by_key(|&end| rank(end)).unwrap_or(0)
    }
}
