//! The data that an [`ArrayProgram`] runs on.

use crate::{ArrayProgram, Shape, Slot, Strides, Value, Walk};
use smallvec::SmallVec;

/// Where one operand of a program is.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Binding {
    /// The address of the element at the origin, aligned for its type (for a complex number, for
    /// its parts).
    pub address: usize,
    /// The bytes between neighbours along each dimension of the launch; any sign, 0 to repeat.
    pub strides: Strides,
}

/// What a kernel may assume of a binding's strides. The first class that fits is chosen.
///
/// The *fast* dimension is the last, or for [`Walk::Columns`] the last that is not reduced.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum StrideClass {
    /// Elements follow one another in C order over the whole shape.
    Dense,
    /// Every stride is 0.
    Uniform,
    /// Elements follow one another along the fast dimension.
    Unit,
    /// The stride of the fast dimension is 0.
    Repeated,
    /// Nothing.
    Strided,
}

/// The part of a [`Launch`] that a compiled kernel may depend on.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Form {
    /// The number of dimensions.
    pub rank: u8,
    /// How many of them, at the end, are reduced.
    pub reduced: u8,
    /// The class of each binding. That of an index counts elements of size 1.
    pub access: SmallVec<[StrideClass; 16]>,
}

/// An iteration space, and a program's operands in it. Engines are given it collapsed.
#[derive(Clone, Debug, Default)]
pub struct Launch {
    /// The extents, none of them 0, with the dimension that is usually fastest in memory last
    /// among the kept dimensions and among the reduced ones.
    pub shape: Shape,
    /// How many dimensions, at the end, the program's reduction combines; 0 if it has none.
    pub reduced: usize,
    /// The operands, by [`Slot`].
    pub bindings: SmallVec<[Binding; 4]>,
    /// The scalar arguments.
    pub scalars: SmallVec<[Value; 2]>,
}

impl Launch {
    /// The number of points.
    pub fn size(&self) -> usize {
        self.shape.iter().product()
    }

    /// The number of dimensions that are not reduced.
    pub fn kept(&self) -> usize {
        self.shape.len() - self.reduced
    }

    /// The number of results of the reduction, and the number of elements in each.
    pub fn reduction_size(&self) -> (usize, usize) {
        let (kept, reduced) = self.shape.split_at(self.kept());
        (kept.iter().product(), reduced.iter().product())
    }

    /// Drops dimensions of extent 1 and merges neighbours that every binding steps through evenly.
    /// The order of the points stays. At least one kept dimension is left, and at least one
    /// reduced if there was one; an extent is 1 only for that reason, and its strides are then 0.
    pub fn collapse(&mut self) {
        let kept = self.kept();
        if self.reduced > 0 {
            self.reduced = self.collapse_range(kept, self.shape.len());
        }
        self.collapse_range(0, kept);
    }

    /// Collapses the dimensions `start..end`, and returns how many they have become.
    fn collapse_range(&mut self, start: usize, mut end: usize) -> usize {
        for axis in (start..end).rev() {
            let extent = self.shape[axis];
            let merges = |binding: &Binding| {
                let inner = binding.strides[axis + 1].wrapping_mul(self.shape[axis + 1] as isize);
                binding.strides[axis] == inner
            };
            if extent != 1 {
                if axis + 1 == end || !self.bindings.iter().all(merges) {
                    continue;
                }
                self.shape[axis + 1] *= extent;
            }
            self.shape.remove(axis);
            for binding in &mut self.bindings {
                binding.strides.remove(axis);
            }
            end -= 1;
        }
        if end == start {
            self.shape.insert(start, 1);
            self.bindings.iter_mut().for_each(|binding| binding.strides.insert(start, 0));
            return 1;
        }
        end - start
    }

    /// What a kernel for `program` may assume of this launch.
    pub fn form(&self, program: &ArrayProgram) -> Form {
        let fast = match program.reduction {
            Some(reduction) if reduction.walk == Walk::Columns => self.kept() - 1,
            _ => self.shape.len() - 1,
        };
        let classify = |(slot, binding): (usize, &Binding)| {
            let size = program.slot_dtype(slot as Slot).map_or(1, |dtype| dtype.size());
            match binding.strides[fast] {
                _ if crate::is_c_ordered(&self.shape, &binding.strides, size) => StrideClass::Dense,
                _ if binding.strides.iter().all(|&stride| stride == 0) => StrideClass::Uniform,
                0 => StrideClass::Repeated,
                stride if stride == size as isize => StrideClass::Unit,
                _ => StrideClass::Strided,
            }
        };
        Form {
            rank: self.shape.len() as u8,
            reduced: self.reduced as u8,
            access: self.bindings.iter().enumerate().map(classify).collect(),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn collapsed(shape: &[usize], reduced: usize, strides: &[&[isize]]) -> Launch {
        let binding = |strides: &&[isize]| Binding { address: 0, strides: (*strides).into() };
        let bindings = strides.iter().map(binding).collect();
        let mut launch = Launch { shape: shape.into(), reduced, bindings, ..Launch::default() };
        launch.collapse();
        launch
    }

    #[test]
    fn dimensions_merge_only_where_every_binding_allows() {
        let launch = collapsed(&[2, 1, 3, 4], 0, &[&[96, 7, 32, 8], &[0, 0, 0, 8]]);
        assert_eq!(launch.shape[..], [6, 4]);
        assert_eq!(launch.bindings[0].strides[..], [32, 8]);
        assert_eq!(launch.bindings[1].strides[..], [0, 8]);
    }

    #[test]
    fn kept_and_reduced_dimensions_stay_apart_and_present() {
        let rows = collapsed(&[2, 3, 4], 1, &[&[96, 32, 8]]);
        assert_eq!((&rows.shape[..], rows.reduced), (&[6, 4][..], 1));
        let whole = collapsed(&[3, 4], 2, &[&[32, 8]]);
        assert_eq!((&whole.shape[..], whole.reduced), (&[1, 12][..], 1));
        assert_eq!(collapsed(&[], 0, &[&[]]).shape[..], [1]);
    }
}
