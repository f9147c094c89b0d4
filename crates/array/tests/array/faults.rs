//! Bad input is refused by the call that gave it, and changes nothing. A driver's failure is reported.

use crate::*;
use ErrorKind::*;
use anyq_array::{Casting, Op, apply_into, ix};

#[test]
fn impossible_arrays_are_refused_with_their_size() {
    on_each_device(|queue| {
        assert_refused(Array::empty(&[1 << 32, 1 << 32], DType::U8, queue), Value, "too big");
        assert_refused(Array::empty(&[1 << 50], DType::U8, queue), OutOfMemory, "1125899906842624");
        assert_refused(Array::ones(&[1 << 50], DType::U8, queue), OutOfMemory, "1125899906842624");
        assert_refused(zeros(&[1; 65], queue), Value, "at most 64");
        assert_refused(Array::from_slice(&[1u8; 5], &[2, 3], queue), Value, "has 6 bytes, not 5");
        Ok(())
    });
}

#[test]
fn a_result_that_does_not_fit_fails_alone() {
    on_each_device(|queue| {
        let x = counting(&[3], queue)?;
        let huge = x.broadcast_to(&[1 << 45, 3])?.add(1)?;
        assert_refused(queue.wait(), OutOfMemory, "cannot allocate");
        assert_refused(huge.get(ix![0])?.to_vec::<i64>(), OutOfMemory, "cannot allocate");
        assert_refused(huge.sum(..), OutOfMemory, "cannot allocate");
        assert_holds(&x.add(1)?, &[3], &[1, 2, 3]);
        Ok(())
    });
}

#[test]
fn shapes_types_and_queues_are_checked_at_once() {
    on_each_device(|queue| {
        let (x, y) = (counting(&[2, 3], queue)?, counting(&[2], queue)?);
        assert_refused(x.add(&y), Value, "shapes (2, 3) (2,)");
        assert_refused(y.assign(&x), Value, "from shape (2, 3) into shape (2,)");
        assert_refused(x.sum(2), Axis, "axis 2 is out of bounds");
        assert_refused(x.sum([0, -2]), Value, "repeated");
        assert_refused(x.get(ix![..0])?.max(0), Value, "no identity");
        assert_refused(x.reshape(&[4, -1]), Value, "size 6 into shape (4, -1)");
        assert_refused(x.matmul(&x), Value, "3 is not 2");
        assert_refused(x.astype(DType::I8)?.add(300), Overflow, "300");
        assert_refused(
            apply_into(Op::Divide, &[(&x).into(), 2.into()], &x, Casting::SameKind),
            Cast,
            "same_kind",
        );
        assert_refused(y.broadcast_to(&[2, 2])?.assign(0), Value, "read-only");
        assert_refused(x.as_strided(&[4], &[16], 0), Value, "does not fit in 48 bytes");
        assert_refused(x.as_strided(&[2], &[4], 0), Value, "not aligned");
        assert_refused(
            y.add(&counting(&[2], &Queue::new(queue.device())?)?),
            Placement,
            "different queues, both of",
        );
        assert_holds(&x, &[2, 3], &[0, 1, 2, 3, 4, 5]);
        Ok(())
    });
}

#[test]
fn an_operator_hands_its_error_on() {
    on_each_device(|queue| {
        let wrong = (counting(&[2], queue)? + counting(&[3], queue)?) * 2 - 1;
        assert_refused(wrong.check(), Value, "shapes (2,) (3,)");
        assert_refused(wrong.to_vec::<i64>(), Value, "shapes (2,) (3,)");
        Ok(())
    });
}

#[test]
fn an_index_out_of_range_raises_and_writes_nothing() {
    on_each_device(|queue| {
        let x = vector(&[10, 20, 30], queue)?;
        for wrong in [3, 7, -4, i64::MAX, i64::MIN] {
            let (index, words) =
                (vector(&[0, wrong], queue)?, format!("index {wrong} is out of bounds"));
            assert_refused(x.get(ix![&index]), Index, &words);
            assert_refused(x.set(ix![&index], 0), Index, &words);
            assert_refused(x.get(ix![wrong as isize]), Index, &words);
        }
        let unsigned = Array::from_slice(&[u64::MAX], &[1], queue)?;
        assert_refused(x.take(&unsigned, None), Index, "index 18446744073709551615");
        assert_refused(x.get(ix![&counting(&[2], queue)?.greater(0)?]), Index, "boolean index");
        assert_refused(x.get(ix![0, 0]), Index, "too many indices");
        assert_holds(&x, &[3], &[10, 20, 30]);
        Ok(())
    });
}

#[test]
fn each_driver_failure_is_reported_leaks_nothing_and_leaves_the_queue_usable() -> Result<()> {
    // The mock's kernels do nothing, so only what is copied has known values.
    let workload = |queue: &Queue| {
        set_small_on_host(queue, false);
        let x = counting(&[2, 2], queue)?;
        let y = x.multiply(&x)?.add(1)?;
        for result in [y.sum(0)?, y.matmul(&x)?, y.sort(1, false)?, y] {
            result.to_vec::<i64>()?;
        }
        x.to_vec::<i64>()
    };
    assert!(mock::Mock::fail_each_call(workload, &vec![0, 1, 2, 3])? > 25);
    Ok(())
}
