//! Counting samples by bin. Sums of weights have the same bits on every run.

use crate::allocation::PlaceRef;
use crate::axes::tuple;
use crate::fusion::PrimitiveOptions;
use crate::{Array, DType, Op, Scalar, Side, engine, result_type};
use anyq_ir::{Binning, Column, Histogram, Shape};
use anyq_runtime::{Result, bail};
use std::borrow::Borrow;

/// The most axes that the host bins in one pass.
const AXES: usize = 4;
/// Weights on a device go to several copies of few bins, up to this many in all.
const TALLIES: usize = 1 << 15;

/// A vector of coordinates, its number of bins, and their edges unless it numbers the bins itself.
type Axis = (Array, usize, Option<Array>);

/// The number of points in each cell of a grid, or the sum of their weights.
///
/// For each axis, `samples` has a vector of coordinates and `edges` an ascending vector. A bin
/// includes its left edge, and the last its right one too. Points outside the grid are left out.
/// The result is `int64`, or for inexact weights the device's widest type of their kind.
///
/// ```
/// # use anyq_array::{Array, histogram};
/// # let queue = anyq_array::doc_queue();
/// let x = Array::from_slice(&[0.5, 1.0, 2.0, 7.0], &[4], &queue)?;
/// let edges = Array::from_slice(&[0.0, 1.0, 2.0], &[3], &queue)?;
/// assert_eq!(histogram(&[x], &[edges], None)?.to_vec::<i64>()?, [1, 2]);
/// # Ok::<_, anyq_runtime::Error>(())
/// ```
pub fn histogram<A: Borrow<Array>>(
    samples: &[A],
    edges: &[A],
    weights: Option<&Array>,
) -> Result<Array> {
    let [samples, edges] = [samples, edges].map(|it| it.iter().map(A::borrow).collect::<Vec<_>>());
    if samples.is_empty() || samples.len() != edges.len() || edges.iter().any(|it| it.ndim() != 1) {
        bail!(Value, "a histogram needs a vector of edges for each of its coordinates");
    }
    let site = PlaceRef::common(samples.iter().chain(&edges).copied().chain(weights))?;
    check_vectors(samples.iter().copied().chain(weights), samples[0].size())?;
    let shape: Shape = edges.iter().map(|edges| edges.size().saturating_sub(1)).collect();
    let cells = crate::allocation::checked_shape(&shape, DType::U8)?;
    let wide = samples[0].widest_real();
    let pairs = || samples.iter().copied().zip(edges.iter().copied());
    let in_one_pass = match engine::is_host(site.queue) {
        true => samples.len() <= AXES && site.scheduler.fp64,
        false => samples.len() == 1 && weights.is_none(),
    };
    let axes: Vec<Axis> = if shape.contains(&0) {
        vec![(samples[0].clone(), 0, None)]
    } else if in_one_pass && pairs().all(|(values, edges)| compare_as(values, edges, wide)) {
        let axis = |(values, edges): (&Array, &Array)| {
            Ok((values.clone(), edges.size() - 1, Some(edges.contiguous(wide)?)))
        };
        pairs().map(axis).collect::<Result<_>>()?
    } else {
        let mut numbers = site.full(&[], Scalar::Int(0).cast(DType::I64))?;
        for (values, edges) in pairs() {
            let bins = edges.size() as i64 - 1;
            let on_last = values.equal(&edges.narrow(0, edges.size() - 1, 1))?;
            let bin = edges.searchsorted(values, Side::Right)?.subtract(&on_last)?.subtract(1)?;
            let inside = bin.minimum(&numbers)?.greater_equal(0)?.logical_and(&bin.less(bins)?)?;
            numbers = inside.select(&numbers.multiply(bins)?.add(&bin)?, -1)?;
        }
        vec![(numbers, cells, None)]
    };
    tally(site, &axes, weights)?.with_shape(&shape)
}

impl Array {
    /// How often each of 0, 1, 2 and so on occurs in this vector, or the sum of its weights, typed
    /// as in [`histogram`]. There are at least `least` results. It waits for the greatest element.
    pub fn bincount(&self, weights: Option<&Array>, least: usize) -> Result<Array> {
        let site = PlaceRef::common([self].into_iter().chain(weights))?;
        check_vectors([self].into_iter().chain(weights), self.size())?;
        if self.dtype.is_inexact() {
            bail!(Type, "only integers can be counted, not {}", self.dtype);
        }
        let bins = match self.size() {
            0 => 0,
            _ => match i64::try_from(self.greatest_unsigned()?) {
                Ok(greatest) => greatest as usize + 1,
                Err(_) => bail!(Value, "the elements to count must not be negative"),
            },
        };
        tally(site, &[(self.clone(), bins.max(least), None)], weights)
    }

    /// `float64`, or `float32` on a device without it.
    pub(super) fn widest_real(&self) -> DType {
        DType::F64.on_device(self.scheduler().fp64)
    }
}

fn check_vectors<'a>(mut arrays: impl Iterator<Item = &'a Array>, len: usize) -> Result<()> {
    if let Some(odd) = arrays.find(|array| array.shape() != [len]) {
        bail!(
            Value,
            "samples and weights must have the shape ({len},), not {}",
            tuple(odd.shape())
        );
    }
    Ok(())
}

/// Whether values and edges compare in the floating-point type `wide` as they do themselves.
fn compare_as(values: &Array, edges: &Array, wide: DType) -> bool {
    let common = result_type(&[values.into(), edges.into()]);
    // Rounding one side changes nothing if the other is far within the exact integers.
    common.is_float()
        || !common.is_complex() && values.dtype.size().min(edges.dtype.size()) < wide.size()
}

/// The cells of `axes`, as one vector. Only the host takes edges together with weights, and its
/// edges and sums are `float64`.
fn tally(site: PlaceRef<'_>, axes: &[Axis], weights: Option<&Array>) -> Result<Array> {
    let (first, cells) = (&axes[0].0, axes.iter().map(|axis| axis.1).product());
    let dtype = match weights {
        Some(weights) if weights.dtype.is_complex() => first.widest_real().complex(),
        Some(weights) if weights.dtype.is_float() => first.widest_real(),
        _ => DType::I64,
    };
    let zeros = |len| site.full(&[len], Scalar::Int(0).cast(dtype));
    let len = first.size();
    match weights {
        _ if len == 0 || cells == 0 => return zeros(cells),
        Some(weights) if !engine::is_host(site.queue) || !site.scheduler.fp64 => {
            // Additions to one place follow one another, so neighbours go to different copies. One
            // more cell takes what is left out.
            let copies = 1usize << (TALLIES.min(len / 64) / cells).max(1).ilog2();
            let copy = site.linear(&[len], 0, &[1])?.bitwise_and(copies as i64 - 1)?;
            let numbers = first.converted(DType::I64)?;
            let numbers = numbers.less(0)?.select(cells as i64, &numbers)?;
            let totals = zeros((cells + 1).saturating_mul(copies))?;
            totals.put_valid(
                &numbers.multiply(copies as i64)?.add(&copy)?,
                weights,
                Some(Op::Add),
            )?;
            return totals.with_shape(&[cells + 1, copies])?.narrow(0, 0, cells).sum(1);
        }
        Some(weights) if weights.dtype.is_complex() => {
            let totals = zeros(cells)?;
            totals.real_view().assign(&tally(site, axes, Some(&weights.real_view()))?)?;
            totals.imag_view()?.assign(&tally(site, axes, Some(&weights.imag_view()?))?)?;
            return Ok(totals);
        }
        _ => {}
    }
    // Each axis has two inputs and the weights the last; `first` fills the places of absent ones.
    let mut inputs = [first; 2 * AXES + 1];
    for (pair, (values, _, edges)) in inputs.chunks_mut(2).zip(axes) {
        pair.copy_from_slice(&[values, edges.as_ref().unwrap_or(first)]);
    }
    inputs[2 * AXES] = weights.unwrap_or(first);
    let totals = zeros(cells)?;
    let on_device = !site.scheduler.fp64 && axes[0].2.is_some();
    let options = PrimitiveOptions { updates: false, on_device };
    totals.run_primitive_with(inputs, options, |engine, work, addresses, output| {
        let column = |at: usize| Column {
            dtype: inputs[at].dtype,
            address: addresses[at],
            stride: inputs[at].strides()[0],
        };
        let binning = |(at, (_, bins, edges)): (usize, &Axis)| Binning {
            values: column(2 * at),
            bins: *bins,
            edges: edges.as_ref().map(|_| addresses[2 * at + 1]),
        };
        let axes = &axes.iter().enumerate().map(binning).collect::<Vec<_>>();
        let job = Histogram { len, axes, weights: weights.map(|_| column(2 * AXES)), output };
        // SAFETY: each column is a real vector of `len`, edges are contiguous in the widest type,
        // and the output has a cell of the weights' kind for each combination of bins.
        unsafe { engine.histogram(work, &job) }
    })?;
    Ok(totals)
}
