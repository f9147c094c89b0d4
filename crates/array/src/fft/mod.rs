//! Discrete Fourier transforms of any length, as in `numpy.fft`.
//!
//! ```
//! use anyq_array::fft::{Norm, Transform};
//! # let queue = anyq_array::doc_queue();
//! let signal = anyq_array::Array::from_slice(&[1.0f32, 0.0, -1.0, 0.0], &[4], &queue)?;
//! let spectrum = Transform::Rfft.along(&signal, None, -1, Norm::Backward)?;
//! assert_eq!(spectrum.abs()?.round()?.to_vec::<f32>()?, [0.0, 2.0, 0.0]);
//! # Ok::<_, anyq_runtime::Error>(())
//! ```

mod butterflies;

use crate::fusion::PrimitiveOptions;
use crate::{Array, Axes, DType, Index, Order, Place, Scalar, axes};
use anyq_ir::{AxisOrder, Shape};
use anyq_runtime::{Result, bail, hal::Fourier};

/// Which of a transform and its inverse is divided by the number of points.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Norm {
    /// The inverse.
    #[default]
    Backward,
    /// Each, by its square root.
    Ortho,
    /// The forward transform.
    Forward,
}

/// A kind of transform, under NumPy's name. Single precision stays so; integers get the device's
/// default. Where one side is real, the other has only the `n / 2 + 1` entries that symmetry does
/// not give, along the last of the axes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Transform {
    /// From a signal to its spectrum.
    Fft,
    /// From a spectrum to its signal.
    Ifft,
    /// From a real signal to half of its spectrum.
    Rfft,
    /// From half of a spectrum to its real signal.
    Irfft,
    /// From half of a Hermitian signal to its real spectrum.
    Hfft,
    /// From a real spectrum to half of its Hermitian signal.
    Ihfft,
}

/// An axis, and the number of points along it.
type Span = (usize, usize);

impl Transform {
    /// Transforms along one axis, cut or padded with zeros to `len` points. By default they are all
    /// that `x` has, or for a real result, `2 * (entries - 1)`.
    pub fn along(self, x: &Array, len: Option<usize>, axis: isize, norm: Norm) -> Result<Array> {
        let len = len.map(|len| [len.try_into().unwrap_or(isize::MAX)]);
        self.over(x, len.as_ref().map(|len| &len[..]), Some(&[axis]), norm)
    }

    /// Transforms along each of `axes`, as [`along`](Self::along) does, with -1 among `lengths` for
    /// a whole axis. By default the axes are the last, as many as `lengths` has or else all.
    pub fn over(
        self,
        x: &Array,
        lengths: Option<&[isize]>,
        axes: Option<&[isize]>,
        norm: Norm,
    ) -> Result<Array> {
        use Transform::*;
        let spans = self.spans(x, lengths, axes)?;
        let dtype = crate::result_type(&[x.into(), Scalar::Complex(0.0.into()).into()]);
        let result = match (self, spans.split_last()) {
            (Fft | Ifft, None) => return x.astype(dtype),
            (Fft | Ifft, _) => x.converted(dtype)?.transform(&spans, self == Ifft, false)?,
            (_, None) => bail!(Index, "a real transform needs at least one axis"),
            (Rfft | Ihfft, _) if x.dtype.is_complex() => {
                bail!(Type, "this transform takes real numbers, not {}; use fft", x.dtype)
            }
            (Rfft | Ihfft, _) => x.converted(dtype.real())?.transform(&spans, false, true)?,
            (Irfft | Hfft, Some((&last, others))) => {
                let half =
                    if self == Hfft { x.converted(dtype)?.conj()? } else { x.converted(dtype)? };
                // NumPy takes these axes from the first, which shows only if one is repeated.
                let mut others = others.to_vec();
                if (1..others.len()).any(|at| others[..at].iter().any(|it| it.0 == others[at].0)) {
                    others.reverse();
                }
                half.transform(&others, true, false)?.pass(&[last], true, true)?
            }
        };
        let result = if self == Ihfft { result.conj()? } else { result }.ordered_as(x)?;
        let points: f64 = spans.iter().map(|&(_, len)| len as f64).product();
        match (norm, matches!(self, Ifft | Irfft | Ihfft)) {
            (Norm::Ortho, _) => result.multiply(points.sqrt().recip()),
            (Norm::Backward, true) | (Norm::Forward, false) => result.multiply(points.recip()),
            _ => Ok(result),
        }
    }

    fn spans(
        self,
        x: &Array,
        lengths: Option<&[isize]>,
        axes: Option<&[isize]>,
    ) -> Result<Vec<Span>> {
        let last: Vec<_> = (-(lengths.map_or(x.ndim(), <[_]>::len) as isize)..0).collect();
        let axes = axes.unwrap_or(&last);
        if let Some(lengths) = lengths.filter(|lengths| lengths.len() != axes.len()) {
            bail!(Value, "there are {} lengths for {} axes", lengths.len(), axes.len());
        }
        let span = |(at, &axis)| {
            let axis = x.axis(axis)?;
            let entries = x.shape()[axis] as isize;
            let len = match lengths.map(|lengths| lengths[at]) {
                None if at + 1 == axes.len() && matches!(self, Self::Irfft | Self::Hfft) => {
                    (entries - 1).saturating_mul(2)
                }
                None | Some(-1) => entries,
                Some(len) => len,
            };
            if len < 1 {
                bail!(Value, "invalid number of FFT data points ({len}) along axis {axis}");
            }
            Ok((axis, len as usize))
        };
        axes.iter().enumerate().map(span).collect()
    }
}

impl Array {
    /// Transforms along `spans`, from the last, whose input may be real. The engine gets several at
    /// once where it can take them.
    fn transform(&self, mut spans: &[Span], inverse: bool, mut real: bool) -> Result<Array> {
        let most = self.with_engine(|engine| engine.fourier_rank(&self.queue))?.max(1);
        let mut result = self.clone();
        while !spans.is_empty() {
            let joins = |at: &usize| {
                spans[*at..].iter().all(|span| span.1 > 1)
                    && spans[at + 1..].iter().all(|later| later.0 != spans[*at].0)
            };
            let first = (0..spans.len() - 1).rev().take(most - 1).take_while(joins).last();
            let (rest, group) = spans.split_at(first.unwrap_or(spans.len() - 1));
            result = result.pass(group, inverse, real)?;
            (spans, real) = (rest, false);
        }
        Ok(result)
    }

    /// One unscaled transform over distinct axes. The result has them last in memory.
    fn pass(&self, spans: &[Span], inverse: bool, real: bool) -> Result<Array> {
        let (moved, lengths): (AxisOrder, Shape) = spans.iter().copied().unzip();
        let order: AxisOrder =
            axes::others(&moved, self.ndim()).chain(moved.iter().copied()).collect();
        let source = self.permuted(order.iter().copied());
        let (batch, last) = (&source.shape()[..self.ndim() - spans.len()], self.ndim() - 1);
        let whole: Shape = batch.iter().chain(&lengths).copied().collect();
        let (len, complex) = (whole[last], self.dtype.complex());
        let mut half = whole.clone();
        half[last] = if real { len / 2 + 1 } else { len };
        let to_real = real && inverse;
        let input = source.resized(if to_real { &half } else { &whole })?;

        let output = match to_real {
            true => self.site().pending(&whole, complex.real())?,
            false => self.site().pending(&half, complex)?,
        };
        let output = if output.size() == 0 {
            output
        } else if len == 1 || self.with_engine(|engine| engine.fourier_rank(&self.queue))? == 0 {
            butterflies::transform(&input, len, inverse, real)?
        } else {
            let mut input = input.contiguous(input.dtype)?;
            let misaligned = !input.address().is_multiple_of(complex.size());
            if input.shares_storage(self) && (to_real || misaligned) {
                input = input.copy(Order::C)?;
            }
            if to_real {
                // The constant term of a real signal is real, and so is that of its highest frequency.
                let ends = Index::from(..).step(len.div_ceil(2) as isize);
                input.imag_view()?.get(&[Index::Ellipsis, ends])?.assign(0)?;
            }
            let mut padded = [1; 3];
            padded[3 - lengths.len()..].copy_from_slice(&lengths);
            let (batch, double) = (batch.iter().product(), complex == DType::C128);
            let fourier = Fourier { batch, lengths: padded, double, inverse, real };
            output.run_primitive_with(
                [&input],
                PrimitiveOptions::ON_DEVICE,
                |engine, work, [input], output| {
                    // SAFETY: both arrays are C-ordered and aligned, with the transform's shapes and
                    // types, and an input that it overwrites is a copy.
                    unsafe { engine.fourier(work, &fourier, input, output) }
                },
            )?;
            output
        };
        Ok(output
            .permuted((0..=last).filter_map(|axis| order.iter().position(|&from| from == axis))))
    }

    /// The array cut, or padded with zeros, at the end of each axis.
    fn resized(&self, shape: &[usize]) -> Result<Array> {
        let corner = |array: &Array| {
            let mut layout = array.layout.clone();
            layout.shape = self.shape().iter().zip(shape).map(|(a, b)| *a.min(b)).collect();
            array.view(layout)
        };
        let kept = corner(self);
        if kept.shape() == shape {
            return Ok(kept);
        }
        let padded = self.site().full(shape, Scalar::Int(0).cast(self.dtype))?;
        corner(&padded).assign(&kept)?;
        Ok(padded)
    }
}

/// The frequency of each entry of the spectrum of `len` samples that are `spacing` apart.
pub fn fftfreq(len: usize, spacing: f64, dtype: DType, place: impl Into<Place>) -> Result<Array> {
    let place = place.into();
    let cycles = place.site().linear(&[len], 0, &[1])?;
    let cycles =
        cycles.less(len.div_ceil(2) as i64)?.select(&cycles, &cycles.subtract(len as i64)?)?;
    frequencies(&cycles, len, spacing, dtype)
}

/// As [`fftfreq`], for the spectrum that [`Transform::Rfft`] gives.
pub fn rfftfreq(len: usize, spacing: f64, dtype: DType, place: impl Into<Place>) -> Result<Array> {
    frequencies(&place.into().site().linear(&[len / 2 + 1], 0, &[1])?, len, spacing, dtype)
}

fn frequencies(cycles: &Array, len: usize, spacing: f64, dtype: DType) -> Result<Array> {
    if len == 0 || spacing == 0.0 {
        bail!(Value, "{len} samples that are {spacing} apart have no frequencies");
    } else if !dtype.is_float() {
        bail!(Value, "frequencies have a real floating-point type, not {dtype}");
    }
    cycles.check_feasible()?;
    cycles.multiply((len as f64 * spacing).recip())?.converted(dtype)
}

/// Moves frequency zero from the start to the middle of `axes`.
pub fn fftshift(x: &Array, axes: impl Into<Axes>) -> Result<Array> {
    shift(x, &axes.into(), 1)
}

/// Undoes [`fftshift`].
pub fn ifftshift(x: &Array, axes: impl Into<Axes>) -> Result<Array> {
    shift(x, &axes.into(), -1)
}

fn shift(x: &Array, axes: &Axes, sign: isize) -> Result<Array> {
    let half = |axis: usize| (sign * (x.shape()[axis] / 2) as isize, axis as isize);
    let (shifts, axes): (Vec<_>, Vec<_>) = axes.resolve(x.ndim())?.into_iter().map(half).unzip();
    x.roll(&shifts, Some(&axes))
}
