//! Arrays on every device. The values were worked out by hand or with NumPy.

mod copies;
mod faults;
mod functions;
mod fusion;
mod indexing;
#[allow(dead_code, reason = "the runtime's tests use the rest")]
#[path = "../../../runtime/tests/mock/driver.rs"]
mod mock;
mod products;
mod sharing;

use anyq_array::{Array, DType, fusion::set_small_on_host};
use anyq_runtime::{ErrorKind, Queue, Result, testing};

/// Runs `test` with a new queue on each device: with all work there, and with small work on the host.
fn on_each_device(test: impl Fn(&Queue) -> Result<()>) {
    for device in testing::devices().unwrap() {
        let has_copies = device.hal().threads().is_none();
        for on_host in [false].into_iter().chain(has_copies.then_some(true)) {
            println!("on {device}, small work on the host: {on_host}");
            let queue = Queue::new(&device).unwrap();
            set_small_on_host(&queue, on_host);
            test(&queue).unwrap_or_else(|error| panic!("on {device}: {error}"));
        }
    }
}

/// The `int64` numbers from 0, in C order.
fn counting(shape: &[usize], queue: &Queue) -> Result<Array> {
    let numbers: Vec<i64> = (0..shape.iter().product::<usize>() as i64).collect();
    Array::from_slice(&numbers, shape, queue)
}

fn vector(numbers: &[i64], queue: &Queue) -> Result<Array> {
    Array::from_slice(numbers, &[numbers.len()], queue)
}

fn zeros(shape: &[usize], queue: &Queue) -> Result<Array> {
    Array::zeros(shape, DType::I64, queue)
}

#[track_caller]
fn assert_holds(array: &Array, shape: &[usize], numbers: &[i64]) {
    assert_eq!((array.shape(), &array.to_vec::<i64>().unwrap()[..]), (shape, numbers));
}

#[track_caller]
fn assert_refused<T: std::fmt::Debug>(outcome: Result<T>, kind: ErrorKind, words: &str) {
    let error = outcome.unwrap_err();
    assert!(error.kind() == kind && error.message().contains(words), "{error:?}");
}
