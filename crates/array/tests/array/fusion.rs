//! What the counters say of typical programs.

use crate::*;
use anyq_array::fusion::{Reason, counters};
use anyq_array::ix;

/// The launches of `work`, and the bytes that they store, with its result kept.
fn cost<R>(queue: &Queue, work: impl FnOnce() -> Result<R>) -> Result<(u64, u64)> {
    queue.wait()?;
    let before = counters(queue);
    let _kept = work()?;
    queue.wait()?;
    let after = counters(queue);
    Ok((after.launches - before.launches, after.stored_bytes - before.stored_bytes))
}

/// More elements than the host does at once.
const LARGE: usize = 5000;

fn floats(shape: &[usize], queue: &Queue) -> Result<Array> {
    counting(shape, queue)?.astype(DType::F32)
}

#[test]
fn only_results_that_are_held_are_computed() {
    on_each_device(|queue| {
        let x = floats(&[LARGE], queue)?;
        assert_eq!(cost(queue, || (&x * &x + 1.0).sqrt())?, (1, 4 * LARGE as u64));
        assert_eq!(cost(queue, || Ok([&x + 1.0, &x * 2.0]))?, (1, 8 * LARGE as u64));
        assert_eq!(cost(queue, || x.exp().map(drop))?, (0, 0));
        Ok(())
    });
}

#[test]
fn a_mean_stores_none_of_its_input() {
    on_each_device(|queue| {
        let x = floats(&[200, 50], queue)?;
        let (means, deviation) =
            (cost(queue, || (&x * &x).mean(0))?, cost(queue, || x.std(.., 0.0))?);
        assert!(means.0 <= 2 && means.1 <= 2 * 200, "{means:?}");
        assert!(deviation.0 <= 4 && deviation.1 <= 4 * 4, "{deviation:?}");
        Ok(())
    });
}

#[test]
fn a_small_operation_does_not_split_a_kernel() {
    on_each_device(|queue| {
        let (x, row) = (floats(&[200, 50], queue)?, floats(&[50], queue)?);
        assert_eq!(cost(queue, || Ok((&x + &row) * (&row * 2.0) - &x))?, (1, 40_000));
        Ok(())
    });
}

#[test]
fn disjoint_columns_are_written_by_one_kernel() {
    on_each_device(|queue| {
        let x = floats(&[LARGE, 2], queue)?;
        let (left, right) = (x.get(ix![.., 0])?, x.get(ix![.., 1])?);
        let swap = || {
            let old = &left + 0.0;
            left.assign(&right)?;
            right.assign(&old)
        };
        assert_eq!(cost(queue, swap)?, (1, 8 * LARGE as u64));
        assert_holds(&x.get(ix![-1])?, &[2], &[9999, 9998]);
        Ok(())
    });
}

#[test]
fn a_long_chain_is_cut_and_stays_right() {
    on_each_device(|queue| {
        let mut x = zeros(&[LARGE], queue)?;
        let kept: Vec<_> = (0..60).map(|step| &x + step).collect();
        for _ in 0..3000 {
            x = x + 1;
        }
        assert_holds(&x, &[LARGE], &[3000; LARGE]);
        assert_holds(&kept[59], &[LARGE], &[59; LARGE]);
        let counters = counters(queue);
        assert!(counters.closed_by(Reason::Cap) > 0 && counters.launches < 100, "{counters:?}");
        Ok(())
    });
}

#[test]
fn threads_share_a_tape() {
    on_each_device(|queue| {
        let x = zeros(&[4, 10 * LARGE], queue)?;
        // Each thread's reads run work that the others recorded.
        let count = |row: Array| {
            (1..=3).try_for_each(|step| {
                row.assign(&(&row + 1))?;
                row.min(..)?.item().map(|least| assert_eq!(least.get::<i64>(), step))
            })
        };
        std::thread::scope(|scope| {
            let threads: Vec<_> =
                x.unstack(0)?.into_iter().map(|row| scope.spawn(move || count(row))).collect();
            threads.into_iter().try_for_each(|thread| thread.join().unwrap())
        })
    });
}
