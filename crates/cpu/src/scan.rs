//! Running results along an axis.

use std::sync::OnceLock;

use anyq_ir::{DType, Scan, Value};

use crate::buffer::{AlignedBytes, OutOfMemory, with_tiles};
use crate::loops::{Folds, TABLE};
use crate::threads::part;
use crate::{Threads, copy};

/// A long row is scanned in blocks of this many elements, which stay in the second cache until
/// the result of the blocks before is combined into them.
const BLOCK: usize = 16 << 10;
/// The most columns that are scanned together, and the elements in a tile of carries.
const STRIP: usize = 512;
const NANOSECONDS: f32 = 1.5;
/// How often a thread that waits for a block spins, and then yields, before it sleeps.
const SPINS: usize = 2000;
const YIELDS: usize = 200;

/// Computes running results.
///
/// # Safety
/// The input and the output are valid.
pub unsafe fn scan(scan: &Scan, threads: &dyn Threads) -> Result<(), OutOfMemory> {
    let [outer, len, inner] = scan.shape;
    if scan.dtype == DType::F16 {
        let count = outer * len * inner;
        let mut buffer = AlignedBytes::new(4 * count)?;
        let wide = buffer.address();
        // SAFETY: the input and the output have `count` elements, and the buffer has as many of
        // `f32`.
        unsafe {
            TABLE.casts.get(DType::F16, DType::F32).unary((wide, count), (scan.input, count));
            self::scan(&Scan { dtype: DType::F32, input: wide, output: wide, ..*scan }, threads)?;
            TABLE.casts.get(DType::F32, DType::F16).unary((scan.output, count), (wide, count));
        }
        return Ok(());
    }
    let (folds, size) = (TABLE.folds(scan.reducer.op(), scan.dtype), scan.dtype.size());
    if inner == 1 && len > 2 * BLOCK {
        // SAFETY: the input and the output are valid, and their rows are contiguous since `inner`
        // is 1.
        unsafe { long_rows(scan, folds, threads) };
        return Ok(());
    }
    let strips = inner.div_ceil(STRIP);
    threads.share(outer * strips, (len * inner.min(STRIP)) as f32 * NANOSECONDS, &|range| {
        for at in range {
            let (matrix, strip) = if strips == 1 { (at, 0) } else { (at / strips, at % strips) };
            let columns = part(strip, STRIP, inner);
            let start = (matrix * len * inner + columns.start) * size;
            // SAFETY: the strip lies within the input and the output, and no other task has its
            // columns.
            unsafe {
                (folds.scan)(scan.output + start, scan.input + start, [len, columns.len(), inner])
            };
        }
    });
    Ok(())
}

/// Scans each block by itself, and then combines into it the last result of the block before.
/// That keeps the sums of positive numbers in order.
unsafe fn long_rows(scan: &Scan, folds: Folds, threads: &dyn Threads) {
    let ([rows, len, _], size) = (scan.shape, scan.dtype.size());
    let blocks = len.div_ceil(BLOCK);
    let ends = vec![OnceLock::<Value>::new(); rows * blocks];
    threads.for_each(rows * blocks, &|at| {
        let block = part(at % blocks, BLOCK, len);
        let start = (at / blocks * len + block.start) * size;
        let (output, count) = (scan.output + start, block.len());
        let last = output + (count - 1) * size;
        // SAFETY: the block lies within the input and the output, and no other task writes it.
        unsafe {
            let publish = || {
                let bytes = std::slice::from_raw_parts(last as *const u8, size);
                ends[at].get_or_init(|| Value::from_bytes(scan.dtype, bytes));
            };
            (folds.scan)(output, scan.input + start, [count, 1, 1]);
            if block.start == 0 {
                return publish();
            }
            let carry = await_end(&ends[at - 1]).as_bytes().as_ptr() as usize;
            folds.accumulate.unary((last, 1), (carry, 1));
            publish();
            with_tiles(STRIP * size, |carries| {
                copy::splat(size, carries, carry, STRIP);
                for piece in (0..count.div_ceil(STRIP)).map(|piece| part(piece, STRIP, count - 1)) {
                    folds
                        .accumulate
                        .unary((output + piece.start * size, piece.len()), (carries, piece.len()));
                }
            });
        }
    });
}

/// The last result of the block before, which another thread is about to finish. Sleeping would
/// take several times as long as a block, and every later block would wait for the sleeper.
fn await_end(end: &OnceLock<Value>) -> &Value {
    for attempt in 0..SPINS + YIELDS {
        match end.get() {
            Some(value) => return value,
            None if attempt < SPINS => std::hint::spin_loop(),
            None => std::thread::yield_now(),
        }
    }
    end.wait()
}
