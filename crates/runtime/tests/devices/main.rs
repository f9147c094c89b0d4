//! One suite for every device: see `anyq_runtime::testing`.

mod discovery;
mod host_code;
mod kernels;
mod memory;
mod programs;

use anyq_runtime::{Aspect, Device, Queue, Result, UsmKind, testing};

/// Runs `test` with a new queue on each device that has the aspects in `needs`. One must.
fn on_each(needs: &[Aspect], test: impl Fn(&Queue) -> Result<()>) {
    let mut tested = false;
    for device in testing::devices().unwrap() {
        match needs.iter().find(|&&aspect| !device.has(aspect)) {
            Some(aspect) => println!("skipped on {device}: it lacks {aspect}"),
            None => {
                println!("on {device}");
                Queue::new(&device)
                    .and_then(|queue| test(&queue))
                    .unwrap_or_else(|e| panic!("{e}"));
                tested = true;
            }
        }
    }
    assert!(tested, "no tested device has {needs:?}");
}

fn kinds(device: &Device) -> impl Iterator<Item = UsmKind> {
    [UsmKind::Device, UsmKind::Shared, UsmKind::Host].into_iter().filter(|&k| device.has_usm(k))
}

/// Asserts that `outcome` is an error of `kind` whose text has all of `words`.
#[track_caller]
fn assert_error<T>(outcome: Result<T>, kind: anyq_runtime::ErrorKind, words: &[&str]) {
    let Err(error) = outcome else { panic!("no error; expected {words:?}") };
    assert_eq!(error.kind(), kind, "{error}");
    assert!(words.iter().all(|word| error.to_string().contains(word)), "{words:?} not in: {error}");
}
