//! Memory that others can reach, and other queues.

use crate::*;
use anyq_array::fusion::counters;
use anyq_array::{Place, ix};
use anyq_runtime::UsmKind;

#[test]
fn nothing_is_deferred_while_memory_is_exposed() {
    on_each_device(|queue| {
        let x = counting(&[5000], queue)?.add(1)?;
        // SAFETY: one thread uses the memory, on one queue.
        let exposure = unsafe { x.get(ix![4998..])?.expose() }?;
        let doubled = &x * 2;
        // The stream does not flush the tape, so this write would overtake deferred work.
        queue.stream().write(&exposure.usm()?, &[0; 16])?;
        assert_holds(&doubled.get(ix![-2..])?, &[2], &[9998, 10_000]);
        assert_holds(&x.get(ix![-3..])?, &[3], &[4998, 0, 0]);

        drop(exposure);
        let launches = counters(queue).launches;
        let _deferred = &x * 2;
        assert_eq!(counters(queue).launches, launches);
        Ok(())
    });
}

#[test]
fn the_host_sees_each_operation_on_memory_that_it_can_read() {
    let tested = std::cell::Cell::new(false);
    on_each_device(|queue| {
        if !queue.device().has_usm(UsmKind::Host) {
            println!("skipped: no usm_host_allocations");
            return Ok(());
        }
        for len in [3, 100_000] {
            let x = Array::ones(
                &[len],
                DType::I64,
                Place { queue: queue.clone(), usm: UsmKind::Host },
            )?;
            // SAFETY: the host reads only between operations.
            let exposure = unsafe { x.expose() }?;
            x.assign(&(&x + 41))?;
            // SAFETY: the element is within the array, whose work is done.
            assert_eq!(unsafe { exposure.as_ptr().cast::<i64>().add(len - 1).read() }, 42);
            assert_eq!(x.add(&zeros(&[], queue)?)?.usm_kind(), UsmKind::Device);
        }
        tested.set(true);
        Ok(())
    });
    assert!(tested.get(), "no tested device has usm_host_allocations");
}

#[test]
fn two_imports_of_one_block_are_known_to_overlap() {
    on_each_device(|queue| {
        let x = counting(&[5000], queue)?;
        // SAFETY: one thread uses the memory, on one queue.
        let import = |offset| unsafe {
            Array::from_usm(
                x.expose()?.into_allocation()?,
                queue,
                DType::I64,
                &[4999],
                None,
                offset,
            )
        };
        import(8)?.assign(&import(0)?)?;
        assert_holds(&x.get(ix![1..])?, &[4999], &(0..4999).collect::<Vec<_>>());
        assert_refused(import(16), ErrorKind::Value, "does not fit");
        Ok(())
    });
}

#[test]
fn arrays_move_between_any_two_queues() {
    on_each_device(|queue| {
        let x = counting(&[2, 2], queue)?.add(1)?.transpose();
        for device in testing::devices()? {
            let moved = x.to_device(&Queue::new(&device)?)?;
            assert!(moved.is_f_contiguous() && moved.queue().device() == &device);
            assert_holds(&moved, &[2, 2], &[1, 3, 2, 4]);
        }
        let other = Queue::new(queue.device())?;
        // SAFETY: one thread uses both arrays.
        unsafe { x.share_with(&other) }?.set(ix![0, 1], 9)?;
        assert_holds(&x, &[2, 2], &[1, 9, 2, 4]);
        Ok(())
    });
}

#[test]
fn deferred_work_does_not_keep_its_queue_alive() {
    on_each_device(|queue| {
        let own = Queue::new(queue.device())?;
        let (weak, pending) = (own.downgrade(), counting(&[5000], &own)? + 1);
        drop((own, pending));
        assert!(weak.upgrade().is_none());
        Ok(())
    });
}
