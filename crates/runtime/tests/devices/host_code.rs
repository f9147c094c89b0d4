//! Rust closures on `native_cpu`.

use crate::{assert_error, on_each};
use anyq_runtime::{Backend, Buffer, ErrorKind, EventStatus, Queue, Result, UsmKind};
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, mpsc};

/// Runs `test` on `native_cpu`, and checks that the other devices refuse closures.
fn on_host(test: impl Fn(&Queue) -> Result<()>) {
    on_each(&[], |queue| match queue.device().backend() {
        Backend::NativeCpu => test(queue),
        _ => {
            assert_error(queue.host_task(&[], || {}), ErrorKind::Unsupported, &["native_cpu"]);
            Ok(())
        }
    });
}

#[test]
fn parallel_for_visits_each_index_once() {
    on_host(|queue| {
        let mut buffer = Buffer::<usize>::zeroed(queue, 100_003, UsmKind::Device)?;
        buffer.parallel_for(|index, value| *value += index)?;
        assert!(buffer.as_slice()?.iter().copied().eq(0..100_003));
        let sum = Arc::new(AtomicUsize::new(0));
        let shared = sum.clone();
        queue.parallel_for(1001, &[], move |index| _ = shared.fetch_add(index, Relaxed))?.wait()?;
        assert_eq!(sum.load(Relaxed), 500_500);
        Ok(())
    });
}

#[test]
fn a_host_task_holds_back_what_depends_on_it() {
    on_host(|queue| {
        let (open, gate) = mpsc::channel();
        let task = queue.host_task(&[], move || gate.recv().unwrap())?;
        let dependent = Queue::new(queue.device())?.barrier(&[task])?;
        assert_ne!(dependent.status()?, EventStatus::Complete);
        open.send(()).unwrap();
        dependent.wait()
    });
}

#[test]
fn a_panic_in_a_closure_is_an_error_of_the_next_wait() {
    on_host(|queue| {
        queue.parallel_for(10, &[], |index| assert_ne!(index, 7, "unlucky"))?;
        assert_error(queue.wait(), ErrorKind::Execution, &["unlucky"]);
        queue.wait()
    });
}
