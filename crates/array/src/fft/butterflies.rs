//! Transforms made of elementwise steps, for a device with no library for them. Each stage fuses
//! into one kernel, which serves every length.

use crate::{Array, Complex64, DType, Op, Order, apply, concat};
use anyq_runtime::Result;
use std::f64::consts::{PI, TAU};

/// A stage of a larger radix would not fit in one batch.
const RADICES: [usize; 4] = [4, 2, 3, 5];

/// The unscaled transform of `len` points along the last axis, as an engine would do it.
pub(super) fn transform(x: &Array, len: usize, inverse: bool, real: bool) -> Result<Array> {
    let (last, sign) = (x.ndim() - 1, if inverse { 1.0 } else { -1.0 });
    let whole = match real && inverse {
        true => concat(&[x, &x.narrow(last, 1, (len - 1) / 2).flip(-1)?.conj()?], Some(-1))?,
        false => x.contiguous(x.dtype.complex())?,
    };
    let rows = whole.with_shape(&[whole.size() / len, len])?;
    let result = match factors(len) {
        Some(radices) => stockham(&rows, &radices, sign)?,
        None => bluestein(&rows, sign)?,
    };
    let result = result.with_shape(whole.shape())?;
    match (real, inverse) {
        (true, true) => result.real(),
        (true, false) => result.narrow(last, 0, len / 2 + 1).copy(Order::C),
        (false, _) if result.shares_storage(x) => result.copy(Order::C),
        (false, _) => Ok(result),
    }
}

/// The radices whose product is `len`, if there are such.
fn factors(mut len: usize) -> Option<Vec<usize>> {
    let mut factors = Vec::new();
    while len > 1 {
        let radix = RADICES.into_iter().find(|&radix| len.is_multiple_of(radix))?;
        factors.push(radix);
        len /= radix;
    }
    Some(factors)
}

/// `exp(i * angle * count)` for each of `counts`, computed in the device's best precision.
fn phases(counts: &Array, angle: f64, dtype: DType) -> Result<Array> {
    let angles = counts.multiply(angle)?;
    apply(Op::Complex, &[(&angles.cos()?).into(), (&angles.sin()?).into()])?.converted(dtype)
}

/// Before each stage, a row is a matrix of `done` frequencies by `left` interleaved subsequences.
/// The stage joins `radix` of those into one, which leaves the results in order.
fn stockham(rows: &Array, radices: &[usize], sign: f64) -> Result<Array> {
    let (count, len, dtype) = (rows.shape()[0], rows.shape()[1], rows.dtype);
    let roots = phases(&rows.site().linear(&[len], 0, &[1])?, sign * TAU / len as f64, dtype)?;
    let (mut x, mut done) = (rows.clone(), 1);
    for &radix in radices {
        let left = len / done / radix;
        let mut parts = x.with_shape(&[count, done, radix, left])?.unstack(2)?;
        x = rows.site().pending(&[count, radix, done, left], dtype)?.allocated()?;
        for (index, part) in parts.iter_mut().enumerate().skip(1).filter(|_| done > 1) {
            let stride = (index * left * dtype.size()) as isize;
            *part = part.multiply(&roots.as_strided(&[done, 1], &[stride, 0], 0)?)?;
        }
        for (frequency, output) in x.unstack(1)?.iter().enumerate() {
            let add = |sum: Array, (index, part): (usize, &Array)| match index * frequency % radix {
                0 => sum.add(part),
                turns if 2 * turns == radix => sum.subtract(part),
                turns => sum.add(&part.multiply(root(turns, radix, sign))?),
            };
            output.assign(&parts.iter().enumerate().skip(1).try_fold(parts[0].clone(), add)?)?;
        }
        done *= radix;
    }
    x.with_shape(rows.shape())
}

/// `exp(sign * 2πi * turns / radix)`, exactly where that is imaginary.
fn root(turns: usize, radix: usize, sign: f64) -> Complex64 {
    let root = Complex64::cis(sign * TAU * turns as f64 / radix as f64);
    if radix == 4 { Complex64::new(0.0, root.im) } else { root }
}

/// Any length, as a convolution with a chirp, since `2jk = j² + k² - (j - k)²`.
fn bluestein(rows: &Array, sign: f64) -> Result<Array> {
    let (count, len) = (rows.shape()[0], rows.shape()[1]);
    let padded = (2 * len - 1).next_power_of_two();
    let radices = factors(padded).unwrap_or_default();
    // The squares are reduced as integers, or the angles would lose their digits.
    let squares = rows.site().linear(&[1, len], 0, &[0, 1])?.square()?.remainder(2 * len as i64)?;
    let chirp = phases(&squares, sign * PI / len as f64, rows.dtype)?;
    drop(squares);

    let filter = chirp.conj()?.resized(&[1, padded])?;
    filter.narrow(1, padded - len + 1, len - 1).assign(&filter.narrow(1, 1, len - 1).flip(-1)?)?;
    let filter = stockham(&filter, &radices, -1.0)?;
    let signal = rows.multiply(&chirp)?.resized(&[count, padded])?;
    let product = stockham(&signal, &radices, -1.0)?.multiply(&filter)?;
    stockham(&product, &radices, 1.0)?
        .narrow(1, 0, len)
        .multiply(&chirp)?
        .multiply((padded as f64).recip())
}
