//! Allocation, copies, fills and events.

use crate::{assert_error, kinds, on_each};
use anyq_runtime::{
    Aspect, Buffer, Context, Device, ErrorKind, EventStatus, HostMemory, Queue, Result, Usm,
    UsmKind, testing,
};
use std::collections::VecDeque;

fn pattern(len: usize) -> Vec<u8> {
    (0..len).map(|at| (at % 251) as u8).collect()
}

fn contents(queue: &Queue, memory: &Usm) -> Result<Vec<u8>> {
    let mut bytes = vec![0; memory.len()];
    queue.read(&mut bytes, memory).map(|()| bytes)
}

#[test]
fn bytes_survive_copies_between_every_two_kinds() {
    on_each(&[], |queue| {
        for len in [0, 1, 4099, 1 << 20] {
            for (one, two) in
                kinds(queue.device()).flat_map(|a| kinds(queue.device()).map(move |b| (a, b)))
            {
                let (from, to) = (queue.allocate(len, one)?, queue.allocate(len, two)?);
                queue.fill(&to, &[0xff], &[])?;
                queue.write(&from, &pattern(len))?;
                queue.copy(&to, &from, len, &[])?;
                assert!(contents(queue, &to)? == pattern(len), "{len} bytes, {one:?} to {two:?}");
            }
        }
        Ok(())
    });
}

#[test]
fn a_large_transfer_of_odd_size_arrives_whole() {
    on_each(&[], |queue| {
        let values = pattern(251).repeat(300_001);
        assert!(Buffer::from_slice(queue, &values, UsmKind::Device)?.to_vec()? == values);
        Ok(())
    });
}

#[test]
fn fills_of_every_width_stay_in_their_range() {
    on_each(&[], |queue| {
        for (kind, width) in kinds(queue.device()).flat_map(|k| [1, 2, 4, 8, 16].map(|w| (k, w))) {
            let memory = queue.allocate(width * 1003, kind)?;
            queue.fill(&memory, &[0xff], &[])?;
            queue.fill(&memory.slice(width, width * 1001)?, &pattern(width), &[])?;
            let edge = vec![0xff; width];
            assert!(
                contents(queue, &memory)?
                    == [&edge[..], &pattern(width).repeat(1001), &edge].concat()
            );
        }
        Ok(())
    });
}

#[test]
fn overlapping_copies_move_the_original_bytes() {
    on_each(&[], |queue| {
        let (memory, mut expected) = (queue.allocate(5000, UsmKind::Device)?, pattern(5000));
        queue.write(&memory, &expected)?;
        queue.copy(&memory.slice(7, 4993)?, &memory, 4993, &[])?;
        expected.copy_within(..4993, 7);
        assert!(contents(queue, &memory)? == expected);
        Ok(())
    });
}

#[test]
fn bad_copies_are_refused_and_write_nothing() {
    on_each(&[], |queue| {
        let (memory, host) = (queue.allocate(16, UsmKind::Device)?, HostMemory::from(vec![9; 256]));
        queue.write(&memory, &pattern(16))?;
        assert_error(
            queue.copy(&memory, &host, 256, &[]),
            ErrorKind::Value,
            &["destination", "16"],
        );
        assert_error(queue.read(&mut [0; 17], &memory), ErrorKind::Value, &["source", "16"]);
        assert_error(queue.copy(&host, &memory, 16, &[]), ErrorKind::Value, &["read-only"]);
        assert_error(queue.fill(&memory, &[0; 3], &[]), ErrorKind::Value, &["not 3"]);
        assert_error(memory.slice(8, usize::MAX), ErrorKind::Value, &["pass the end"]);
        let context = Context::new(std::slice::from_ref(queue.device()))?;
        let stranger = Queue::with_options(&context, queue.device(), queue.options())?;
        assert_error(stranger.fill(&memory, &[0], &[]), ErrorKind::Placement, &["another context"]);
        assert_eq!(contents(queue, &memory)?, pattern(16));
        Ok(())
    });
}

#[test]
fn alignment_is_honoured_and_exposed_pointers_are_found() {
    on_each(&[], |queue| {
        let memory = queue.allocate_aligned(100, UsmKind::Device, 1 << 16)?;
        let inside = memory.expose().wrapping_add(60);
        assert_eq!(memory.as_ptr().addr() % (1 << 16), 0);
        assert_eq!(Usm::containing(inside).map(|found| found.len()), Some(40));
        drop(memory);
        assert!(Usm::containing(inside).is_none());
        assert_error(
            queue.allocate_aligned(1, UsmKind::Device, 48),
            ErrorKind::Value,
            &["power of two"],
        );
        Ok(())
    });
}

#[test]
fn the_host_sees_shared_and_host_memory_in_place() {
    on_each(&[], |queue| {
        for kind in kinds(queue.device()).filter(|&kind| kind != UsmKind::Device) {
            let mut buffer = Buffer::<u32>::zeroed(queue, 1000, kind)?;
            buffer.as_mut_slice()?[999] += 5;
            assert_eq!((buffer.as_slice()?[0], buffer.to_vec()?[999]), (0, 5));
            let memory = buffer.into_usm();
            queue.prefetch(&memory)?.wait()?;
        }
        Ok(())
    });
}

#[test]
fn events_order_two_queues() {
    on_each(&[], |first| {
        let second = Queue::new(first.device())?;
        let [a, b] =
            [first.allocate(8 << 20, UsmKind::Device)?, first.allocate(8, UsmKind::Device)?];
        for round in 1..=20 {
            let filled = first.fill(&a, &[round], &[])?;
            let copied =
                second.copy(&b, &a.slice(a.len() - 8, 8)?, 8, std::slice::from_ref(&filled))?;
            copied.wait()?;
            assert_eq!(filled.status()?, EventStatus::Complete);
            assert_eq!(contents(&second, &b)?, [round; 8]);
        }
        Ok(())
    });
}

#[test]
fn only_profiling_queues_have_times() {
    on_each(&[Aspect::QueueProfiling], |plain| {
        assert_error(plain.barrier(&[])?.profile(), ErrorKind::Value, &["enable_profiling"]);
        let queue =
            Queue::with_options(plain.context(), plain.device(), plain.options().profiling(true))?;
        let memory = queue.allocate(8 << 20, UsmKind::Device)?;
        let [one, two] = [queue.fill(&memory, &[1], &[])?, queue.fill(&memory, &[2], &[])?];
        let (one, two) = (one.profile()?, two.profile()?);
        assert!(
            one.submit <= one.start && one.start < one.end && one.end <= two.start,
            "{one:?} {two:?}"
        );
        Ok(())
    });
}

#[test]
fn values_move_between_any_two_devices() {
    on_each(&[], |queue| {
        let source = Buffer::from_slice(queue, &[1.5f32, -2.0], UsmKind::Device)?;
        for device in testing::devices()? {
            let mut copy = Buffer::zeroed(device.default_queue()?, 2, UsmKind::Device)?;
            copy.copy_from(&source)?;
            assert_eq!(copy.to_vec()?, [1.5, -2.0]);
        }
        Ok(())
    });
}

const MIB: usize = 1 << 20;

/// A queue of `native_cpu` with a cache of its own.
fn host_queue() -> Result<Queue> {
    let device = Device::select("native_cpu")?;
    Queue::with_options(&Context::new(std::slice::from_ref(&device))?, &device, Default::default())
}

#[test]
fn the_host_holds_at_most_half_as_much_again_as_has_been_live() -> Result<()> {
    let growing: Vec<_> = (8..68).collect();
    let scattered = (0..200).map(|at| 1 + at * at * 37 % 61).collect();
    for (sizes, kept) in [(growing, 2), (scattered, 5)] {
        let (queue, mut live, mut peak) = (host_queue()?, VecDeque::new(), 0);
        for size in sizes {
            live.push_front(queue.allocate(size * MIB, UsmKind::Device)?);
            peak = live.iter().map(Usm::len).sum::<usize>().max(peak);
            let usage = queue.context().memory_usage();
            assert!(usage.in_use + usage.cached <= peak * 3 / 2 + 32 * MIB, "{usage:?} for {peak}");
            live.truncate(kept);
        }
    }
    Ok(())
}

#[test]
fn a_loop_over_the_same_sizes_keeps_hitting_the_cache() -> Result<()> {
    // The sizes in one list are live together.
    for steps in [
        &[&[60, 60, 60][..]][..],
        &[&[70], &[80], &[90], &[100]],
        &[&[30], &[40], &[100]],
        &[&[50, 50], &[100]],
    ] {
        let queue = host_queue()?;
        for round in 0..6 {
            for sizes in steps {
                let mut live = Vec::new();
                for size in *sizes {
                    let before = queue.context().memory_usage();
                    live.push(queue.allocate(size * MIB, UsmKind::Device)?);
                    let after = queue.context().memory_usage();
                    let hit = before.in_use + before.cached == after.in_use + after.cached;
                    assert!(hit || round < 3, "{size} of {steps:?} in round {round}");
                }
            }
        }
    }
    Ok(())
}
