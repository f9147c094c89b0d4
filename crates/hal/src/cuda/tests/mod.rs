//! What can be tested without a card. The device suites of the layers above test the rest.

mod compilers;
mod fake;
mod libraries;
mod vendors;

use super::context::CardContext;
use super::event::Mark;
use super::staging::CHUNK;
use crate::system::toolkit_library;
use crate::{Arg, Binary, Context, ErrorKind, Language, Marker, NdRange, Queue, Source, UsmKind};
use std::time::{Duration, Instant};

fn open() -> (CardContext, Box<dyn Queue>) {
    let context = CardContext(fake::cards());
    let queue = context.queue(1, false).unwrap();
    (context, queue)
}

fn finish(queue: &mut dyn Queue) {
    assert!(queue.mark().unwrap().is_done().unwrap());
}

fn assemble(context: &CardContext, ptx: &str) -> crate::Result<Binary> {
    let (language, code) = (Language::Ptx, ptx.as_bytes());
    context.compile(0, &Source { language, code, options: &[], constants: &[], kernels: None })
}

#[test]
fn the_current_context_is_left_as_it_was() {
    let (context, _queue) = open();
    assert_eq!(fake::CONTEXTS.take(), []);
    for device in [0, 1] {
        fake::CONTEXTS.set(vec![7]);
        finish(&mut *context.queue(device, true).unwrap());
        assert_eq!(fake::CONTEXTS.take(), [7]);
    }
}

#[test]
fn fills_write_every_pattern_and_no_further() {
    let (context, mut queue) = open();
    let counting: Vec<u8> = (1..=16).collect();
    let patterns = [1, 2, 4, 8, 16].map(|width| &counting[..width]);
    for pattern in patterns.into_iter().chain([&[9; 16][..]]) {
        for count in [1, 2, 3, 64, 1001] {
            let bytes = count * pattern.len();
            let memory = context.allocate(1, UsmKind::Device, bytes + 16, 16).unwrap();
            // SAFETY: the range was just allocated, and is read when the queue has finished.
            let filled = unsafe {
                queue.fill(memory, pattern, bytes).unwrap();
                finish(&mut *queue);
                std::slice::from_raw_parts(memory, bytes + 16)
            };
            assert_eq!(filled, [pattern.repeat(count), vec![0; 16]].concat());
        }
    }
}

#[test]
fn large_pageable_copies_go_through_pinned_buffers() {
    let (context, mut queue) = open();
    for bytes in [2 * CHUNK, 9 * CHUNK + 13] {
        let sent = &(0..251).collect::<Vec<u8>>().repeat(bytes / 251 + 1)[..bytes];
        let mut received = vec![0; bytes];
        let memory = context.allocate(1, UsmKind::Device, bytes, 16).unwrap();
        // SAFETY: all three ranges have that many bytes, and outlive the copies.
        unsafe {
            queue.copy(memory, sent.as_ptr(), bytes).unwrap();
            queue.copy(received.as_mut_ptr(), memory, bytes).unwrap();
        }
        finish(&mut *queue);
        assert!(received == sent, "{bytes} bytes came back changed");
    }
    assert_eq!(fake::state().pageable_copies, 0);
}

#[test]
fn shared_memory_must_fit_the_card() {
    let (context, _queue) = open();
    let allocate = |bytes| context.allocate(0, UsmKind::Shared, bytes, 16);
    assert_eq!(allocate(fake::FREE + 1).unwrap_err().kind(), ErrorKind::OutOfMemory);
    let first = allocate(fake::FREE).unwrap();
    let error = allocate(fake::FREE).unwrap_err().to_string();
    assert!(error.contains(&format!("room for {} bytes", fake::TOTAL - fake::FREE)), "{error}");
    // SAFETY: the allocation is live and unused.
    unsafe { context.free(0, UsmKind::Shared, first, fake::FREE, 16) };
    allocate(fake::FREE).unwrap();
}

#[test]
fn the_host_can_use_shared_memory_while_kernels_run() {
    for concurrent in [true, false] {
        fake::CONCURRENT.set(concurrent);
        let (context, _queue) = open();
        let memory = context.allocate(0, UsmKind::Shared, 64, 16).unwrap();
        assert!(!fake::faults_during_kernels(memory));
        assert_eq!(fake::MANAGED_MEMORY.take().len(), usize::from(concurrent));
        // SAFETY: the allocation is live and unused.
        unsafe { context.free(0, UsmKind::Shared, memory, 64, 16) };
        assert_eq!(fake::FREES.take(), [0]);
    }
}

#[test]
fn maths_libraries_are_of_a_release_that_knows_the_card() {
    let (of_12, of_13) = ([12, 11, 11], [13, 12, 12]);
    for (capability, versions) in
        [((6, 1), of_12), ((7, 0), of_12), ((7, 5), of_13), ((12, 0), of_13)]
    {
        fake::CAPABILITY.set(capability);
        let card = fake::cards()[0];
        for (name, version) in ["cublas", "cufft", "cusolver"].into_iter().zip(versions) {
            // A later release would be tried first, installed or not.
            let has =
                |version| card.libraries(name).contains(&toolkit_library(name, version).into());
            assert!(has(version) && !has(version + 1), "{name} for {capability:?}");
        }
    }
}

#[test]
fn times_stay_fine_after_days() {
    let (card, start) = (fake::cards()[0], Instant::now());
    let time_at = |nanoseconds| {
        fake::NANOSECONDS.set(nanoseconds);
        Mark::new(card, 0, Some(start + Duration::from_nanos(nanoseconds))).unwrap().time().unwrap()
    };
    let (origin, day) = (time_at(0), 86_400_000_000_000);
    for days in 1..4 {
        let first = time_at(days * day);
        assert_eq!(time_at(days * day + 1500) - first, 1500);
        assert!((first - origin).abs_diff(days * day) < day / 1_000_000);
    }
}

#[test]
fn a_fault_is_explained() {
    let (_context, mut queue) = open();
    fake::FAULT.set(700);
    let error = queue.mark().unwrap().is_done().unwrap_err();
    assert_eq!((error.kind(), error.native_code()), (ErrorKind::Execution, Some(700)));
    assert!(error.message().contains("outside its memory"), "{error}");
    assert!(error.message().contains("until the process restarts"), "{error}");
}

#[test]
fn local_arguments_become_offsets_in_one_block() {
    let (context, mut queue) = open();
    let binary = assemble(&context, ".entry k(.param .u32 a, .param .u32 b, .param .u32 c) {}");
    let binary = binary.unwrap();
    let kernel = context.load(1, &binary).unwrap().kernel(&binary.kernels[0]).unwrap();
    let range = NdRange { dimensions: 2, global: [128, 6, 1], local: None };
    let mut launch = |bytes| {
        let args = [Arg::Local(100), Arg::Value(&7_u32.to_ne_bytes()), Arg::Local(bytes)];
        // SAFETY: the fake runs nothing.
        unsafe { queue.launch(&*kernel, &range, &args) }.map(|()| fake::LAUNCH.get())
    };
    assert_eq!(launch(8).unwrap(), [1, 3, 1, 128, 2, 1, 136, 0, 7, 128, 2]);
    assert_eq!(launch(200 << 10).unwrap()[6], (200 << 10) + 128);
    assert_eq!(launch(227 << 10).unwrap_err().kind(), ErrorKind::Launch);
}

#[test]
fn a_run_of_launches_that_repeats_becomes_a_graph() {
    let (context, mut queue) = open();
    let binary = assemble(&context, ".entry k(.param .u32 a, .param .u32 b, .param .u32 c) {}");
    let binary = binary.unwrap();
    let kernel = context.load(1, &binary).unwrap().kernel(&binary.kernels[0]).unwrap();
    let launch = |queue: &mut dyn Queue, (groups, value): (u32, u32)| {
        let (range, bytes) = (NdRange::groups(groups as usize, 32), value.to_ne_bytes());
        // SAFETY: the fake runs nothing.
        unsafe { queue.launch(&*kernel, &range, &[(); 3].map(|()| Arg::Value(&bytes))) }.unwrap();
    };
    // A kernel's first launch is never held, so that it reports its own failure.
    assert!(queue.hold_launches(true).unwrap());
    launch(&mut *queue, (1, 0));
    assert_eq!(fake::KERNELS.take().len(), 1);
    for round in 1..=6 {
        let mut run = [(3, 4); 10];
        (run[2], run[7]) = ((round, 4), (3, round));
        run.into_iter().for_each(|it| launch(&mut *queue, it));
        assert_eq!(fake::KERNELS.take(), []);
        queue.mark().unwrap();
        assert_eq!(fake::KERNELS.take(), run.map(|(groups, value)| (round >= 3, groups, value)));
    }
    assert_eq!(fake::UPDATES.get(), 3 * 2);
    launch(&mut *queue, (1, 1));
    assert!(!queue.hold_launches(false).unwrap());
    launch(&mut *queue, (2, 2));
    assert_eq!(fake::KERNELS.take(), [(false, 1, 1), (false, 2, 2)]);
}

/// A graph that kept its modules would unload them, and so wait for the card, within some later
/// submission, when the runtime holds the queue's lock.
#[test]
fn a_graph_does_not_outlive_its_module() {
    let (context, mut queue) = open();
    let binary = assemble(&context, ".entry k(.param .u32 a, .param .u32 b, .param .u32 c) {}");
    let binary = binary.unwrap();
    queue.hold_launches(true).unwrap();
    // The second kernel gets the handle that the first had.
    for _ in 0..2 {
        let kernel = context.load(1, &binary).unwrap().kernel(&binary.kernels[0]).unwrap();
        let is_replayed = [1, 4, 4, 4, 4].map(|launches| {
            let (range, args) = (NdRange::groups(1, 32), [Arg::Value(&[0; 4]); 3]);
            // SAFETY: the fake runs nothing.
            (0..launches).for_each(|_| unsafe { queue.launch(&*kernel, &range, &args) }.unwrap());
            finish(&mut *queue);
            fake::KERNELS.take()[0].0
        });
        assert_eq!(is_replayed, [false, false, false, true, true]);
        drop(kernel);
        assert_eq!(fake::DESTROYED.take(), ["executable", "graph", "module"]);
    }
    drop(queue);
    assert!(fake::DESTROYED.take().is_empty());
}

#[test]
fn ptx_needs_no_compiler() {
    let ptx = "\u{feff}// .entry commented(é)\r\n.version 8.0\n.file 1 \"a//b/.entry x(é\"\n\
        .extern .entry declared(.param .u32 n);\n\
        .visible .entry bare /* ( */ {\n ret; }\n\
        .visible .entry _Z4axpyPfi(\n .param .u64 .ptr.global.align 16 y,\n\
        .param .align 8 .b8 pair[0x10]) .reqntid 64, 2 .minnctapersm 2 { ret; }";
    let binary = assemble(&open().0, ptx).unwrap();
    assert!(binary.image.is_ascii() && binary.image.ends_with(&[0]));
    assert_eq!(compilers::outline(&binary), ["axpy(pointer, 16 bytes) [64, 2, 1]", "bare()"]);
    assert_eq!(binary.kernels[1].params[0].name, "y");

    let error = assemble(&open().0, ".entry k(.param .texref t) {}").unwrap_err();
    assert!(error.message().contains(".texref"), "{error}");
    for end in (0..ptx.len()).filter(|&end| ptx.is_char_boundary(end)) {
        let kernels = assemble(&open().0, &ptx[..end]).map_or(0, |binary| binary.kernels.len());
        assert!(kernels <= 2, "{:?}", &ptx[..end]);
    }
}
