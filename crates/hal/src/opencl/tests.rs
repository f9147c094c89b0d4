//! What Intel's and AMD's GPU drivers do and no driver for the CPU does, against a fake of them.

use super::api::{Api, Handle};
use crate::{Context, Device, ErrorKind, Language, NdRange, Signature, Source};
use std::cell::Cell;
use std::sync::Arc;
use std::sync::atomic::{AtomicI32, Ordering::SeqCst};
use std::time::Duration;

const INTEL: u32 = 0x8086;
const AMD: u32 = 0x1002;
/// The handles of the platform's two cards.
const CARDS: [usize; 2] = [1, 2];

thread_local! {
    static VENDOR: Cell<u32> = const { Cell::new(0) };
    /// The card that the latest program was built for.
    static BUILT_FOR: Cell<usize> = const { Cell::new(0) };
}

/// The last three parameters of a query.
struct Answer(usize, *mut u8, *mut usize);

impl Answer {
    fn give<T>(self, items: &[T]) -> i32 {
        let (Self(capacity, to, size), bytes) = (self, size_of_val(items));
        assert!(to.is_null() || bytes <= capacity);
        // SAFETY: the code under test passes null or valid pointers, and the items fit.
        unsafe {
            size.as_mut().into_iter().for_each(|size| *size = bytes);
            if !to.is_null() {
                to.copy_from_nonoverlapping(items.as_ptr().cast(), bytes);
            }
        }
        0
    }
}

/// Lists `handles`, whose number is counted in handles and not in bytes.
fn list(handles: &[usize], to: *mut usize, count: Option<&mut u32>) -> i32 {
    count.into_iter().for_each(|count| *count = handles.len() as u32);
    Answer(usize::MAX, to.cast(), std::ptr::null_mut()).give(handles)
}

/// The event of a command that never ends, since the card has hung.
fn pending(event: &mut &'static AtomicI32) -> i32 {
    const RUNNING: i32 = 1;
    *event = Box::leak(Box::new(AtomicI32::new(RUNNING)));
    0
}

/// Intel's driver has a binary for each card of the context: bare IR for those not built for.
fn binaries() -> [&'static [u8]; 2] {
    CARDS.map(|card| if card == BUILT_FOR.get() { &b"machine code"[..] } else { b"IR" })
}

/// Defines `table`. In any other slot, a function succeeds and does nothing.
macro_rules! dispatch {
    ($($slot:literal $name:ident($($arg:tt: $type:ty),*) $(-> $answer:ident)? $body:block)+) => {
        fn table() -> [*const (); 146] {
            extern "system" fn nothing() -> usize {
                0
            }
            let mut table = [nothing as *const (); _];
            $(dispatch!(@define $name($($arg: $type),*) $($answer)? $body);
            table[$slot] = $name as *const ();)+
            table
        }
    };
    (@define $name:ident($($arg:tt: $type:ty),*) $body:block) => {
        extern "system" fn $name($($arg: $type),*) -> i32 $body
    };
    (@define $name:ident($($arg:tt: $type:ty),*) $answer:ident $body:block) => {
        extern "system" fn $name($($arg: $type,)* room: usize, to: *mut u8, size: *mut usize) -> i32 {
            let $answer = Answer(room, to, size);
            $body
        }
    };
}

dispatch! {
    1 platform_info(_: usize, _: u32) -> answer { answer.give(b"OpenCL 3.0") }
    2 devices(_: usize, _: u64, _: u32, to: *mut usize, count: Option<&mut u32>) {
        list(&CARDS, to, count)
    }
    3 device_info(_: usize, what: u32) -> answer {
        match what {
            // The type, a GPU; the vendor; and coarse-grained SVM.
            0x1000 => answer.give(&[4_u64]),
            0x1001 => answer.give(&[VENDOR.get()]),
            0x1053 => answer.give(&[1_u64]),
            _ => -30,
        }
    }
    30 build(_: usize, _: u32, card: &usize) {
        BUILT_FOR.set(*card);
        0
    }
    32 program_info(_: usize, what: u32) -> answer {
        match what {
            0x1163 => answer.give(&CARDS),
            0x1165 => answer.give(&binaries().map(<[u8]>::len)),
            0x1166 => {
                // SAFETY: for this question, the answer's place holds an address for each card.
                let targets = unsafe { *answer.1.cast::<[*mut u8; 2]>() };
                let copy = |(binary, to)| Answer(usize::MAX, to, answer.2).give(binary);
                binaries().into_iter().zip(targets).map(copy).sum()
            }
            0x1167 => answer.give(&[1_usize]),
            // Intel's driver names the kernels of the first card, whichever was built for.
            0x1168 => answer.give(if BUILT_FOR.get() == CARDS[0] { &b"add\0"[..] } else { b"\0" }),
            _ => -30,
        }
    }
    35 kernels(_: usize, _: u32, to: *mut usize, count: Option<&mut u32>) { list(&[1], to, count) }
    39 kernel_info(_: usize, what: u32) -> answer {
        if what == 0x1190 { answer.give(b"add\0") } else { answer.give(&[0_u32]) }
    }
    // Intel's driver looks for a hang only here, and fails no event but this one.
    41 wait(_: u32, event: &&AtomicI32) {
        event.store(-777, SeqCst);
        -14
    }
    42 event_info(event: &AtomicI32, _: u32) -> answer { answer.give(&[event.load(SeqCst)]) }
    105 marker(_: usize, _: u32, _: usize, event: &mut &'static AtomicI32) { pending(event) }
}

/// The two cards of a new platform.
fn cards(vendor: u32) -> Vec<Arc<dyn Device>> {
    VENDOR.set(vendor);
    let object = Box::leak(Box::new(Box::leak(Box::new(table())).as_ptr()));
    let platform = Handle(std::ptr::from_mut(object).cast());
    // SAFETY: the object starts with a table of OpenCL 3.0. Each function reads a prefix of the
    // real one's arguments, which the calling convention allows.
    super::platform(platform, unsafe { Api::bind(platform) }.unwrap()).unwrap().devices
}

fn open(vendor: u32) -> Box<dyn Context> {
    let cards = cards(vendor);
    cards[0].open(&cards).unwrap()
}

const SOURCE: Source<'_> = Source {
    language: Language::OpenClC,
    code: b"kernel void add() {}",
    options: &[],
    constants: &[],
    kernels: None,
};

#[test]
fn a_hang_of_an_intel_gpu_ends_the_wait_for_all_the_work_behind_it() {
    let mut queue = open(INTEL).queue(0, false).unwrap();
    let (first, second) = (queue.mark().unwrap(), queue.mark().unwrap());
    assert!(!first.is_done().unwrap());
    // The runtime waits in such slices, so that it can be interrupted.
    let failure = (0..500).find_map(|_| first.wait(Duration::from_millis(20)).err());
    for error in [failure.expect("the wait goes on"), second.is_done().unwrap_err()] {
        assert_eq!(error.kind(), ErrorKind::Execution);
        assert!(error.message().contains("the device hung"), "{error}");
    }
}

#[test]
fn only_amd_gpus_need_contexts_of_their_own() {
    assert!(cards(AMD).iter().all(|card| card.needs_own_context()));
    assert!(!cards(INTEL).iter().any(|card| card.needs_own_context()));
}

#[test]
fn each_intel_gpu_of_a_context_gets_its_own_binary() {
    for card in [0, 1] {
        assert_eq!(open(INTEL).compile(card, &SOURCE).unwrap().image, b"machine code");
    }
}

#[test]
fn each_intel_gpu_of_a_context_lists_its_kernels() {
    for card in [0, 1] {
        let kernels = open(INTEL).compile(card, &SOURCE).unwrap().kernels;
        assert_eq!(kernels.iter().map(|kernel| &kernel.name).collect::<Vec<_>>(), ["add"]);
    }
}

#[test]
fn an_amd_gpu_refuses_a_range_that_its_driver_would_cut_short() {
    let launch = |vendor, size| {
        let context = open(vendor);
        let kernel = context.build(0, &SOURCE)?.1.kernel(&Signature::default())?;
        let range = NdRange { dimensions: 1, global: [size, 1, 1], local: None };
        // SAFETY: the fake runs nothing.
        unsafe { context.queue(0, false)?.launch(&*kernel, &range, &[]) }
    };
    launch(INTEL, 1 << 32).unwrap();
    launch(AMD, (1 << 32) - 1).unwrap();
    assert_eq!(launch(AMD, 1 << 32).unwrap_err().kind(), ErrorKind::Launch);
}
