//! Small work on the host's copies of a device's arrays.

use crate::*;
use anyq_array::fusion::counters;
use anyq_array::{Index, ix};
use mock::Mock;

/// More elements than the host does at once.
const LARGE: usize = 5000;

/// Reads elements until `x` is on the host, and returns how many reads that took.
fn read_until_moved(x: &Array) -> Result<usize> {
    let origin = vec![0; x.ndim()];
    for reads in 0..100 {
        if x.element_at_hand(&origin, false).is_some() {
            return Ok(reads);
        }
        x.element(&origin)?;
    }
    panic!("{x:?} stays on the device");
}

#[test]
fn small_arrays_need_no_call_of_the_driver() -> Result<()> {
    let mock = Mock::default();
    let queue = mock.queue()?;
    let (calls, x) = (mock.state().calls, counting(&[2, 3], &queue)?);
    x.set_element(&[0, 0], 9)?;
    x.set(ix![1, &vector(&[0, 2], &queue)?], 7)?;
    assert_holds(&x.multiply(2)?.sum(0)?, &[3], &[32, 10, 18]);
    assert_holds(&x.transpose(), &[3, 2], &[9, 7, 1, 4, 2, 7]);
    assert_holds(&x.roll(&[1, 1], Some(&[0, 1]))?, &[2, 3], &[7, 7, 4, 2, 9, 1]);
    assert_holds(&x.matmul(&x.transpose())?, &[2, 2], &[86, 81, 81, 114]);
    assert_holds(&x.sort(1, false)?, &[2, 3], &[1, 2, 9, 4, 7, 7]);
    assert_holds(&x.get(ix![&x.greater(4)?])?, &[3], &[9, 7, 7]);
    assert_eq!((mock.state().calls, counters(&queue).launches), (calls, 0));
    Ok(())
}

#[test]
fn a_larger_array_takes_more_reads_to_move() -> Result<()> {
    let queue = Mock::default().queue()?;
    assert_eq!(read_until_moved(&counting(&[LARGE], &queue)?)?, 3);
    assert_eq!(read_until_moved(&counting(&[20 * LARGE], &queue)?)?, 8);
    Ok(())
}

#[test]
fn an_array_that_large_work_keeps_using_stays_on_the_device() -> Result<()> {
    let queue = Mock::default().queue()?;
    let (x, y) = (counting(&[LARGE], &queue)?, counting(&[LARGE], &queue)?);
    for step in 0..100 {
        x.set_element(&[0], step)?;
        assert_eq!(x.element(&[0])?.get::<i64>(), step);
        y.assign(&x)?;
        assert!(x.element_at_hand(&[0], false).is_none());
    }
    Ok(())
}

#[test]
fn recorded_work_reads_what_was_there_when_it_was_asked_for() -> Result<()> {
    // The mock runs copies as late as it may, and an assignment of a whole array is one.
    let queue = Mock::default().queue()?;
    let x = counting(&[LARGE], &queue)?;
    let mut snapshots = Vec::new();
    for step in 0..4 {
        read_until_moved(&x)?;
        x.set_element(&[step], -1)?;
        snapshots.push(x.astype(DType::I64)?);
    }
    for (step, snapshot) in snapshots.iter().enumerate().rev() {
        let expected = (0..LARGE as i64).map(|at| if at <= step as i64 { -1 } else { at });
        assert_holds(snapshot, &[LARGE], &expected.collect::<Vec<_>>());
    }
    Ok(())
}

#[test]
fn a_transfer_that_fails_loses_no_write() -> Result<()> {
    for failing in 1.. {
        let mock = Mock::default();
        let queue = mock.queue()?;
        let x = counting(&[LARGE], &queue)?;
        let mut state = mock.state();
        state.fail_at = Some(state.calls + failing);
        drop(state);
        // One call fails, so whatever is tried twice is done.
        let twice = |work: &dyn Fn() -> Result<()>| work().or_else(|_| work());
        twice(&|| read_until_moved(&x).map(drop))?;
        x.set_element(&[1], -1)?;
        twice(&|| {
            let copy = x.astype(DType::I64)?.to_vec::<i64>()?;
            assert_eq!(copy[..3], [0, -1, 2], "after call {failing} failed");
            Ok(())
        })?;
        let state = mock.state();
        if state.fail_at > Some(state.calls) {
            assert!(failing > 10);
            break;
        }
    }
    Ok(())
}

#[test]
fn exposed_memory_has_the_hosts_writes_and_never_moves_again() -> Result<()> {
    let queue = Mock::default().queue()?;
    let x = vector(&[1, 2], &queue)?;
    x.set_element(&[0], 5)?;
    // SAFETY: only this thread and this queue use the memory.
    let memory = unsafe { x.expose() }?.usm()?;
    let mut seen = [0i64; 2];
    queue.read(bytemuck::cast_slice_mut(&mut seen), &memory)?;
    assert_eq!(seen, [5, 2]);
    for step in 0..20i64 {
        queue.fill(&memory, &step.to_ne_bytes(), &[])?;
        assert_eq!(x.element(&[1])?.get::<i64>(), step);
    }
    Ok(())
}

#[test]
fn threads_that_move_one_array_back_and_forth_lose_no_write() {
    on_each_device(|queue| {
        let x = zeros(&[4, LARGE], queue)?;
        let count = |row: isize| {
            (1..=40).try_for_each(|step| {
                if step % 10 == 0 {
                    let whole = x.get(&[Index::At(row)])?;
                    return whole.assign(&whole.add(1)?);
                }
                x.set_element(&[row, 0], x.element(&[row, 0])?.get::<i64>() + 1)
            })
        };
        std::thread::scope(|scope| {
            let threads: Vec<_> = (0..4).map(|row| scope.spawn(move || count(row))).collect();
            threads.into_iter().try_for_each(|thread| thread.join().unwrap())
        })?;
        assert_holds(&x.get(ix![.., ..2])?, &[4, 2], &[40, 4, 40, 4, 40, 4, 40, 4]);
        Ok(())
    });
}
