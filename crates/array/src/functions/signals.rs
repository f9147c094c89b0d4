//! Linear interpolation and correlation of vectors. The host has a loop for each, in real numbers.

use crate::allocation::PlaceRef;
use crate::{Array, DType, Op, Order, Reducer, Scalar, Side};
use crate::{apply, concat, engine, result_type};
use anyq_ir::{Correlate, HostPrimitive, Interpolate};
use anyq_runtime::{Result, bail};

impl Array {
    /// The values at these coordinates of the straight lines through the points `(knots, values)`,
    /// where `knots` ascends. Beyond the ends they are the nearest of `values`: NumPy's `interp`.
    pub fn interp(&self, knots: &Array, values: &Array) -> Result<Array> {
        let site = PlaceRef::common([self, knots, values].into_iter())?;
        let (len, count, real) = (knots.size(), self.size(), self.widest_real());
        if self.dtype.is_complex() || knots.dtype.is_complex() {
            bail!(Type, "the coordinates of an interpolation must be real");
        } else if len == 0 || knots.shape() != [len] || values.shape() != [len] {
            bail!(Value, "the knots and their values must be vectors of one length above 0");
        }
        if values.dtype.is_complex() {
            // A complex product would turn an infinity in one part into NaN in both.
            let real = self.interp(knots, &values.real_view())?;
            let imaginary = self.interp(knots, &values.imag_view()?)?;
            return apply(Op::Complex, &[(&real).into(), (&imaginary).into()]);
        }
        let (points, knots) = (self.contiguous(real)?, knots.contiguous(real)?);
        let values = values.contiguous(real)?;
        if real != DType::F64 || len == 1 || !engine::is_host(site.queue) {
            return points.interp_by_search(&knots, &values);
        }
        let output = site.pending(self.shape(), real)?;
        let inputs = [&knots, &values, &points];
        output.run_primitive(inputs, |engine, work, [knots, values, points], output| {
            let job = Interpolate { knots, values, len, points, count, output };
            // SAFETY: the four arrays are contiguous `float64`, with these lengths.
            unsafe { engine.host_primitive(work, &HostPrimitive::Interpolate(job)) }
        })?;
        Ok(output)
    }

    fn interp_by_search(&self, knots: &Array, values: &Array) -> Result<Array> {
        if knots.size() == 1 {
            return values.squeeze(..)?.broadcast_to(self.shape())?.copy(Order::C);
        }
        let slopes = values.diff(0, 1)?.divide(&knots.diff(0, 1)?)?;
        let above = knots.searchsorted(self, Side::Right)?;
        let below = above.subtract(1)?;
        let (x0, x1) = (knots.take_valid(&below, 0)?, knots.take_valid(&above, 0)?);
        let (y0, y1) = (values.take_valid(&below, 0)?, values.take_valid(&above, 0)?);
        let slope = slopes.take_valid(&below, 0)?;
        let from = |x: &Array, y: &Array| slope.multiply(&self.subtract(x)?)?.add(y);
        // An infinite value spoils the line from one end only.
        let line = from(&x0, &y0)?;
        let line = line.isnan()?.select(&from(&x1, &y1)?, &line)?;
        let flat = self.equal(&x0)?.logical_or(&y0.equal(&y1)?)?.logical_or(&x0.equal(&x1)?)?;
        self.isnan()?.select(self, &flat.select(&y0, &line)?)
    }

    /// The dot product of `taps` with each window of this vector, which is extended by `margins`
    /// zeros before and after. Each margin is shorter than `taps`, and `taps` no longer than this.
    pub fn correlate(&self, taps: &Array, margins: [usize; 2]) -> Result<Array> {
        let site = PlaceRef::common([self, taps].into_iter())?;
        let (len, width, [before, after]) = (self.size(), taps.size(), margins);
        if self.ndim() != 1 || taps.ndim() != 1 || width > len || before.max(after) >= width {
            bail!(Value, "a correlation needs a vector, a shorter one, and margins shorter still");
        }
        let dtype = result_type(&[self.into(), taps.into()]);
        let count = before + len + after - width + 1;
        if !matches!(dtype, DType::F32 | DType::F64) || !engine::is_host(site.queue) {
            let zeros = |len| site.full(&[len], Scalar::Int(0).cast(dtype));
            let padded = concat(&[&zeros(before)?, self, &zeros(after)?], Some(0))?;
            let windows = padded.as_strided(&[count, width], &[dtype.size() as isize; 2], 0)?;
            return windows.multiply(taps)?.reduce(Reducer::Sum, &1.into(), Some(dtype));
        }
        let output = site.pending(&[count], dtype)?;
        let inputs = [&self.contiguous(dtype)?, &taps.contiguous(dtype)?];
        output.run_primitive(inputs, |engine, work, [signal, taps], output| {
            let job = Correlate { dtype, signal, len, taps, width, before, count, output };
            // SAFETY: the three arrays are contiguous, with this type and these lengths.
            unsafe { engine.host_primitive(work, &HostPrimitive::Correlate(job)) }
        })?;
        Ok(output)
    }
}
