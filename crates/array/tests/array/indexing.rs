//! Views, and reading and writing through arrays of positions.

use crate::*;
use anyq_array::Index::{Ellipsis, NewAxis};
use anyq_array::{Casting, Op, apply_into, ix};

#[test]
fn views_start_where_they_should() {
    on_each_device(|queue| {
        let x = counting(&[3, 4], queue)?;
        assert_holds(&x.get(ix![2..])?.reinterpret(DType::U64)?, &[1, 4], &[8, 9, 10, 11]);
        assert_holds(&x.get(ix![Ellipsis, -1, NewAxis])?, &[3, 1], &[3, 7, 11]);
        assert_holds(&x.get(ix![-9..9;2, 3..0;-2])?, &[2, 2], &[3, 1, 11, 9]);
        assert_holds(&x.get(ix![5.., ..;-1])?, &[0, 4], &[]);
        assert_holds(&x.diagonal(-1, 0, 1)?, &[2], &[4, 9]);
        assert!(x.get(ix![.., ..;2])?.ravel()?.shares_storage(&x));
        assert!(!x.transpose().ravel()?.shares_storage(&x));
        Ok(())
    });
}

#[test]
fn picked_axes_go_in_place_or_first() {
    on_each_device(|queue| {
        let (x, i) = (counting(&[2, 3, 2], queue)?, vector(&[-1, 0], queue)?);
        assert_holds(&x.get(ix![.., &i, 1])?, &[2, 2], &[5, 1, 11, 7]);
        assert_holds(&x.get(ix![1, .., &i])?, &[2, 3], &[7, 9, 11, 6, 8, 10]);
        assert_holds(&x.get(ix![&x.greater(8)?])?, &[3], &[9, 10, 11]);
        let turned = x.transpose();
        assert_holds(&turned.get(ix![&turned.greater(8)?])?, &[3], &[10, 9, 11]);
        let rows = counting(&[2, 3], queue)?;
        assert_holds(&rows.take_along_axis(&i.reshape(&[2, 1])?, 1)?, &[2, 1], &[2, 3]);
        Ok(())
    });
}

#[test]
fn the_last_write_wins_and_updates_all_count() {
    on_each_device(|queue| {
        let (x, index) = (zeros(&[3], queue)?, vector(&[2, 0, -1, 0], queue)?);
        x.flip(0)?.set(ix![&index], &vector(&[1, 2, 3, 4], queue)?)?;
        assert_holds(&x, &[3], &[3, 0, 4]);
        x.update(ix![&index], Op::Add, 10)?;
        assert_holds(&x, &[3], &[23, 0, 24]);

        let (square, all) = (zeros(&[2, 2], queue)?, counting(&[2], queue)?);
        square.set(ix![&all, &all], &square.get(ix![&all, &all])?.add(5)?)?;
        assert_holds(&square, &[2, 2], &[5, 0, 0, 5]);
        Ok(())
    });
}

#[test]
fn an_operand_is_read_before_it_is_overwritten() {
    on_each_device(|queue| {
        let n = 5000;
        let x = counting(&[n as usize], queue)?;
        let (later, earlier) = (x.get(ix![1..])?, x.get(ix![..-1])?);
        apply_into(Op::Add, &[(&later).into(), (&earlier).into()], &later, Casting::No)?;
        assert_holds(&later, &[4999], &(1..n).map(|i| 2 * i - 1).collect::<Vec<_>>());

        let y = counting(&[4], queue)?;
        y.set(ix![&y.flip(0)?], &y)?;
        assert_holds(&y, &[4], &[3, 2, 1, 0]);
        Ok(())
    });
}
