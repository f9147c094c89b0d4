//! Factorisations that a device cannot do, done on copies in the host's memory.

use crate::engine::factorise::on_host;
use crate::{Array, DType};
use anyq_runtime::hal::{BlasType, Factorisation, Routine, ThreadPool};
use anyq_runtime::{Result, out_of_host_memory};
use bytemuck::{cast_slice, cast_slice_mut};
use std::sync::LazyLock;

/// An array's elements on the host, with floating-point ones in double precision.
struct Widened<'a> {
    array: &'a Array,
    words: Vec<f64>,
    /// The bytes of the array itself.
    bytes: usize,
    /// How many of its numbers have single precision: all or none.
    singles: usize,
}

impl<'a> Widened<'a> {
    fn read(array: &'a Array) -> Result<Self> {
        let bytes = array.size() * array.dtype.size();
        let singles = if array.dtype.real() == DType::F32 { bytes / 4 } else { 0 };
        let length = singles.max(bytes.div_ceil(8));
        let mut words = Vec::<f64>::new();
        let reserve =
            || words.try_reserve_exact(length).map_err(|_| out_of_host_memory(8 * length));
        array.queue.stream().retry_after_trim(reserve)?;
        words.resize(length, 0.0);
        array.read_bytes(&mut cast_slice_mut(&mut words)[..bytes])?;
        // From the end, so that no number is overwritten before it is read.
        for index in (0..singles).rev() {
            words[index] = cast_slice::<_, f32>(&words)[index].into();
        }
        Ok(Self { array, words, bytes, singles })
    }

    /// The address of the elements, and the bytes of each of so many equal parts.
    fn operand(&mut self, parts: usize) -> (usize, usize) {
        (self.words.as_mut_ptr() as usize, self.bytes.max(8 * self.singles) / parts)
    }

    fn write_back(self) -> Result<()> {
        let Self { array, mut words, bytes, singles } = self;
        for index in 0..singles {
            cast_slice_mut::<_, f32>(&mut words)[index] = words[index] as f32;
        }
        let elements = &cast_slice(&words)[..bytes];
        array.assign(&Array::from_bytes(elements, array.shape(), array.dtype, array.place())?)
    }
}

/// Copies the operands to the host, does `job` there in double precision, and copies them back.
pub(super) fn through_host(
    mut job: Factorisation,
    operands: &[&Array],
    statuses: &Array,
) -> Result<()> {
    static POOL: LazyLock<ThreadPool> = LazyLock::new(|| {
        ThreadPool::new(std::thread::available_parallelism().map_or(1, usize::from), Vec::new())
    });
    let arrays = operands.iter().copied().chain([statuses]);
    let mut copies = arrays.map(Widened::read).collect::<Result<Vec<_>>>()?;
    for (operand, copy) in job.operands.iter_mut().zip(&mut copies[..operands.len()]) {
        *operand = copy.operand(job.batch);
    }
    (job.statuses, _) = copies[operands.len()].operand(job.batch);
    job.element =
        if operands[0].dtype.is_complex() { BlasType::DoubleComplex } else { BlasType::Double };
    // SAFETY: the copies have the shapes of the operands, in double precision.
    unsafe { on_host(&statuses.queue, &job, &POOL) }?;
    // The factors of a system are only read, and may be the user's.
    let unchanged = match job.routine {
        Routine::Solve { .. } => 2,
        Routine::Triangular { .. } => 1,
        _ => 0,
    };
    copies.into_iter().skip(unchanged).try_for_each(Widened::write_back)
}
