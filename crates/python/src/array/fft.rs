//! Fourier transforms.

use super::arguments::{Ints, Named};
use super::creation::chosen;
use super::dtype::DTypeArg;
use super::operands::ArrayArg;
use super::output::natives;
use super::place::Request;
use crate::error::raise;
use anyq_array::Kind;
use anyq_array::fft::{self, Norm, Transform};
use pyo3::prelude::*;

fn norm_of(norm: Option<Named<Norm>>) -> Norm {
    norm.map_or_else(Norm::default, |norm| norm.0)
}

natives! {
    fn fft_along(kind: Named<Transform>, x: ArrayArg<'py>, n: Option<isize>, axis: isize, norm: Option<Named<Norm>>) {
        if let Some(n @ ..0) = n {
            raise!(Value, "invalid number of FFT data points ({n})");
        }
        kind.0.along(&x, n.map(isize::unsigned_abs), axis, norm_of(norm))
    }

    fn fft_over(kind: Named<Transform>, x: ArrayArg<'py>, s: Option<Ints>, axes: Option<Ints>, norm: Option<Named<Norm>>) {
        kind.0.over(&x, s.as_deref(), axes.as_deref(), norm_of(norm))
    }

    fn frequencies(real: bool, n: Ints, spacing: f64, dtype: Option<DTypeArg>, request: Request) {
        let [len] = n.sizes()?[..] else { raise!(Value, "n is one integer") };
        let place = request.place(None)?;
        let dtype = chosen(dtype, Kind::Float, &place);
        if real { fft::rfftfreq(len, spacing, dtype, place) } else { fft::fftfreq(len, spacing, dtype, place) }
    }

    fn fftshift(x: ArrayArg<'py>, axes: Option<Ints>) { fft::fftshift(&x, axes.as_deref()) }

    fn ifftshift(x: ArrayArg<'py>, axes: Option<Ints>) { fft::ifftshift(&x, axes.as_deref()) }
}
