//! Each composition once. The Python suites compare them with NumPy at length.

use crate::*;
use anyq_array::{Axes, Complex32, FloatInfo, Indexing, Kind, Reducer, Side};
use anyq_array::{concat, default_dtype, dtypes, ix, meshgrid, stack};
use anyq_runtime::Aspect;

#[test]
fn creation() {
    on_each_device(|queue| {
        assert_holds(&Array::eye(2, 3, 1, DType::I64, queue)?, &[2, 3], &[0, 1, 0, 0, 0, 1]);
        assert_holds(&counting(&[2, 2], queue)?.add(1)?.tril(0)?, &[2, 2], &[1, 0, 3, 4]);
        assert_eq!(
            Array::arange(1, 2, 0.25, DType::F32, queue)?.to_vec::<f32>()?,
            [1.0, 1.25, 1.5, 1.75]
        );
        assert_holds(
            &Array::linspace(-1, 1, 5, true, DType::I64, queue)?,
            &[5],
            &[-1, -1, 0, 0, 1],
        );
        let grid = meshgrid(&[counting(&[3], queue)?, counting(&[2], queue)?], Indexing::Xy)?;
        assert_holds(&grid[1], &[2, 3], &[0, 0, 0, 1, 1, 1]);
        Ok(())
    });
}

#[test]
fn manipulation() {
    on_each_device(|queue| {
        let x = counting(&[2, 2], queue)?;
        assert_holds(
            &concat(&[&x, &x.get(ix![.., 1..])?], Some(-1))?,
            &[2, 3],
            &[0, 1, 1, 2, 3, 3],
        );
        assert_holds(&stack(&x.unstack(0)?, 1)?, &[2, 2], &[0, 2, 1, 3]);
        assert_holds(&x.roll(&[-5], None)?, &[2, 2], &[1, 2, 3, 0]);
        assert_holds(&x.tile(&[2])?, &[2, 4], &[0, 1, 0, 1, 2, 3, 2, 3]);
        assert_holds(&x.repeat(2, Some(0))?, &[4, 2], &[0, 1, 0, 1, 2, 3, 2, 3]);
        assert_holds(&x.repeat(&vector(&[2, 0, 0, 1], queue)?, None)?, &[3], &[0, 0, 3]);
        assert_eq!(zeros(&[2, 3, 4], queue)?.moveaxis(&[0], &[-1])?.shape(), [3, 4, 2]);
        Ok(())
    });
}

#[test]
fn reductions() {
    on_each_device(|queue| {
        let x = counting(&[2, 3, 2], queue)?;
        assert_holds(&x.sum([0, 2])?, &[3], &[14, 22, 30]);
        assert_holds(
            &x.transpose().max(Axes::from(1).keepdims(true))?,
            &[2, 1, 2],
            &[4, 10, 5, 11],
        );
        assert_holds(&x.transpose().remainder(7)?.argmax(..)?, &[], &[1]);
        assert_holds(&x.get(ix![.., ..0, 0])?.prod(1)?, &[2], &[1, 1]);
        assert_holds(&x.count_nonzero(..)?, &[], &[11]);
        assert_holds(
            &x.get(ix![0])?.scan(Reducer::Sum, 0, None, true)?,
            &[4, 2],
            &[0, 0, 0, 1, 2, 4, 6, 9],
        );
        assert_holds(&x.ravel()?.get(ix![..4])?.square()?.diff(0, 2)?, &[2], &[2, 2]);
        assert_eq!(x.var(1, 1.0)?.to_vec::<f32>()?, [4.0; 4]);
        let halves = Array::ones(&[4096], DType::F16, queue)?.sum(..)?;
        assert_eq!((halves.dtype(), halves.item()?.get::<f32>()), (DType::F16, 4096.0));
        Ok(())
    });
}

#[test]
fn sorting_and_sets() {
    on_each_device(|queue| {
        let x = vector(&[3, 1, 3, 0, 1], queue)?;
        assert_holds(&x.argsort(0, true)?, &[5], &[0, 2, 1, 4, 3]);
        assert_holds(&x.sort(0, false)?.searchsorted(&x, Side::Right)?, &[5], &[5, 3, 5, 1, 3]);
        assert_holds(&x.isin(&vector(&[3, -1, 0], queue)?)?, &[5], &[1, 0, 1, 1, 0]);
        assert_holds(&x.get(ix![1..])?.reshape(&[2, 2])?.nonzero()?[1], &[3], &[0, 1, 1]);
        let unique = x.unique(false)?;
        assert_holds(&unique.values()?, &[3], &[0, 1, 3]);
        assert_holds(&unique.indices()?, &[3], &[3, 1, 0]);
        assert_holds(&unique.inverse_indices()?, &[5], &[2, 1, 2, 0, 1]);
        assert_holds(&unique.counts()?, &[3], &[1, 2, 2]);
        Ok(())
    });
}

#[test]
fn complex_numbers_sort_as_in_numpy() {
    on_each_device(|queue| {
        let parts = [(f32::NAN, 0.0), (1.0, f32::NAN), (2.0, 1.0), (2.0, -1.0), (1.0, 5.0)];
        let z = Array::from_slice(&parts.map(|(re, im)| Complex32::new(re, im)), &[5], queue)?;
        assert_holds(&z.argsort(0, false)?, &[5], &[4, 3, 2, 1, 0]);
        assert_holds(&z.sort(0, false)?.searchsorted(&z, Side::Left)?, &[5], &[4, 3, 2, 1, 0]);
        assert_holds(&z.get(ix![2..])?.argmin(..)?, &[], &[2]);
        Ok(())
    });
}

#[test]
fn products() {
    on_each_device(|queue| {
        let (x, v) = (counting(&[2, 2, 3], queue)?, counting(&[3], queue)?);
        assert_holds(&x.matmul(&v)?, &[2, 2], &[5, 14, 23, 32]);
        assert_holds(&v.matmul(&x.matrix_transpose()?)?, &[2, 2], &[5, 14, 23, 32]);
        assert_holds(&x.vecdot(&v, -1)?, &[2, 2], &[5, 14, 23, 32]);
        assert_holds(&x.tensordot(&x, &[0, 2], &[1, 2])?, &[2, 2], &[91, 235, 136, 388]);
        assert_holds(&zeros(&[2, 0], queue)?.matmul(&zeros(&[0, 1], queue)?)?, &[2, 1], &[0, 0]);
        Ok(())
    });
}

#[test]
fn inspection() {
    on_each_device(|queue| {
        let (device, fp64) = (queue.device(), queue.device().has(Aspect::Fp64));
        assert_eq!(dtypes(device).len(), if fp64 { 14 } else { 12 });
        assert_eq!(default_dtype(Kind::Float, device), if fp64 { DType::F64 } else { DType::F32 });
        Ok(())
    });
    assert_eq!(FloatInfo::of(DType::F16).map(|info| info.max), Some(65504.0));
}
