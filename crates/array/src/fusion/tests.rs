//! Random programs against a plain model.

use crate::{Array, Axes, Casting, Index, Op, Order, apply_into};
use anyq_runtime::{Queue, Result, testing};
use std::cell::RefCell;
use std::rc::Rc;

/// Windows are too large to run at once, and small enough to run on one thread.
const WINDOW: usize = 66;
const BLOCK: usize = WINDOW + 2;

/// An array, and the whole of its storage as the model has it.
#[derive(Clone)]
struct Twin(Array, Rc<RefCell<Vec<i64>>>);

impl Twin {
    fn new(array: Array, elements: &[i64]) -> Self {
        let twin = Self(array, Rc::new(RefCell::new(vec![0; elements.len()])));
        twin.write(elements);
        twin
    }

    fn positions(&self) -> Vec<usize> {
        let (shape, strides, start) = (self.0.shape(), self.0.strides(), self.0.offset() as isize);
        let row = |i| {
            (0..shape[1] as isize)
                .map(move |j| (start + i * strides[0] + j * strides[1]) as usize / 8)
        };
        (0..shape[0] as isize).flat_map(row).collect()
    }

    fn read(&self) -> Vec<i64> {
        let storage = self.1.borrow();
        self.positions().into_iter().map(|at| storage[at]).collect()
    }

    fn write(&self, elements: &[i64]) {
        let mut storage = self.1.borrow_mut();
        self.positions().into_iter().zip(elements).for_each(|(at, &element)| storage[at] = element);
    }
}

struct Dice(u64);

impl Dice {
    fn roll(&mut self, sides: usize) -> usize {
        self.0 = self.0.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
        (self.0 >> 33) as usize % sides
    }

    /// A window of one of the arrays, perhaps shifted, turned or mirrored.
    fn window(&mut self, arrays: &[Twin]) -> Result<Twin> {
        let Twin(array, storage) = &arrays[self.roll(arrays.len())];
        let index = [0, 1].map(|axis| {
            let start = self.roll(array.shape()[axis] - WINDOW + 1) as isize;
            Index::from(start..start + WINDOW as isize)
        });
        let window = array.get(&index)?;
        let window = match self.roll(6) {
            0 => window.transpose(),
            1 => window.flip(0)?,
            _ => window,
        };
        Ok(Twin(window, storage.clone()))
    }
}

/// Whether a random program gives what the model does.
fn agrees(queue: &Queue, seed: u64) -> Result<bool> {
    let dice = &mut Dice(seed);
    let mut arrays = Vec::new();
    for _ in 0..3 {
        let elements: Vec<_> = (0..BLOCK * BLOCK).map(|_| dice.roll(1000) as i64).collect();
        arrays.push(Twin::new(Array::from_slice(&elements, &[BLOCK; 2], queue)?, &elements));
    }
    for _ in 0..12 {
        let (a, b) = (dice.window(&arrays)?, dice.window(&arrays)?);
        let sum: Vec<_> = a.read().iter().zip(b.read()).map(|(a, b)| a.wrapping_add(b)).collect();
        match dice.roll(7) {
            0 | 1 => arrays.push(Twin::new(a.0.add(&b.0)?, &sum)),
            2 => {
                apply_into(Op::Add, &[(&a.0).into(), (&b.0).into()], &a.0, Casting::No)?;
                a.write(&sum);
            }
            3 => {
                a.0.assign(&b.0)?;
                a.write(&b.read());
            }
            4 | 5 => {
                let totals = a.0.add(&b.0)?.sum(Axes::from(1).keepdims(true))?;
                let rows =
                    sum.chunks(WINDOW).map(|row| row.iter().copied().fold(0, i64::wrapping_add));
                let spread = rows.flat_map(|total| [total; WINDOW]);
                let rests: Vec<_> =
                    a.read().iter().zip(spread).map(|(a, b)| a.wrapping_sub(b)).collect();
                arrays.push(Twin::new(a.0.subtract(&totals)?, &rests));
            }
            _ => arrays[1] = Twin::new(b.0.copy(Order::C)?, &b.read()),
        }
    }
    arrays
        .iter()
        .try_fold(true, |agrees, twin| Ok(agrees && twin.0.to_vec::<i64>()? == twin.read()))
}

#[test]
fn random_programs_agree_with_the_model() -> Result<()> {
    for device in testing::devices()? {
        let programs = if device.hal().threads().is_some() { 40 } else { 2 };
        let queue = Queue::new(&device)?;
        super::set_small_on_host(&queue, false);
        for seed in 0..programs {
            assert!(agrees(&queue, seed)?, "program {seed} on {device}");
        }
    }
    Ok(())
}
