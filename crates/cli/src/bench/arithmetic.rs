//! Floating-point operations a second, from chains of fused multiply-adds that stay in registers.
//!
//! Chain `c` starts at `c` and takes `x * 1 + 1` again and again. The ones are read from memory, so
//! no compiler can shorten that, and every value is a small integer, so the result is exact.

use super::timing::{seconds, seconds_in_runs};
use crate::selftest::compare;
use anyq_runtime::{Aspect, Buffer, KernelNumber, Program, Queue, Result, UsmKind, bail};
use num_traits::Float;
use std::fmt::Debug;
use std::hint::black_box;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

/// Enough to hide the latency of two pipelines, and few enough for 16 registers.
const CHAINS: usize = 12;
/// The length of each.
const STEPS: usize = 4096;
/// The operations in a *lane*, which is one set of chains.
const OPERATIONS: f64 = (2 * CHAINS * STEPS) as f64;
/// The ends of a lane's chains, added up.
const SUM: u16 = (CHAINS * STEPS + CHAINS * (CHAINS - 1) / 2) as u16;
/// The lanes for each compute unit in one launch of the kernel.
const LANES_PER_UNIT: usize = 8192;

const KERNEL: &str = "
#define EACH(F) F(0) F(1) F(2) F(3) F(4) F(5) F(6) F(7) F(8) F(9) F(10) F(11)
#define START(c) VECTOR x##c = one * (VECTOR)(c);
#define STEP(c) x##c = fma(x##c, one, one);
#define ADD(c) + x##c
kernel void chains(global VECTOR *sums, global const VECTOR *ones) {
    VECTOR one = ones[get_global_id(0)];
    EACH(START)
    for (int step = 0; step < STEPS; step += 8) {
        EACH(STEP) EACH(STEP) EACH(STEP) EACH(STEP) EACH(STEP) EACH(STEP) EACH(STEP) EACH(STEP)
    }
    sums[get_global_id(0)] = EACH(ADD);
}";

pub trait BenchFloat: Float + KernelNumber + From<u16> + Debug {}

impl BenchFloat for f32 {}
impl BenchFloat for f64 {}

pub fn rate<T: BenchFloat>(queue: &Queue) -> Result<f64> {
    match queue.device().hal().threads() {
        Some(pool) => on_threads::<T>(queue, pool.threads()),
        None => in_kernel::<T>(queue),
    }
}

fn in_kernel<T: BenchFloat>(queue: &Queue) -> Result<f64> {
    let (device, info) = (queue.device(), queue.device().info());
    let (real, width) = match size_of::<T>() {
        4 => ("float", info.native_vector_width.float),
        _ if device.has(Aspect::Fp64) => ("double", info.native_vector_width.double),
        _ => bail!(Unsupported, "the device has no double precision"),
    };
    let (vector, width) = match width {
        2 | 4 | 8 | 16 => (format!("{real}{width}"), width as usize),
        _ => (real.into(), 1),
    };
    let options = format!("-D VECTOR={vector} -D STEPS={STEPS}");
    let kernel = Program::from_source(queue, KERNEL, &options)?.kernel("chains")?;
    let lanes = info.max_compute_units as usize * LANES_PER_UNIT;
    let ones = Buffer::from_slice(queue, &vec![T::one(); lanes], UsmKind::Device)?.into_usm();
    let sums = Buffer::<T>::zeroed(queue, lanes, UsmKind::Device)?.into_usm();
    let args = [(&sums).into(), (&ones).into()];
    // SAFETY: each work-item reads one vector of `ones` and writes one of `sums`.
    let launch = || unsafe { queue.launch(&kernel, lanes / width, &args, &[]) }.map(drop);
    let seconds = seconds(queue, launch)?;
    let mut found = vec![T::zero(); lanes];
    queue.read(bytemuck::cast_slice_mut(&mut found), &sums)?;
    compare(&found, &vec![SUM.into(); lanes])?;
    Ok(lanes as f64 * OPERATIONS / seconds)
}

/// On a device that runs host code, and so needs no compiler.
fn on_threads<T: BenchFloat>(queue: &Queue, threads: usize) -> Result<f64> {
    let (mut tasks, right) = (0, Arc::new(AtomicUsize::new(0)));
    let seconds = seconds_in_runs(queue, |calls| {
        tasks += calls * threads;
        let right = right.clone();
        let task = move |_| _ = right.fetch_add(widest::<T>(), Relaxed);
        queue.parallel_for(calls * threads, &[], task).map(drop)
    })?;
    let (lanes, right) = (widest::<T>(), right.load(Relaxed));
    if lanes == 0 || right != tasks * lanes {
        bail!(Execution, "{tasks} tasks gave only {right} right sums");
    }
    Ok((threads * lanes) as f64 * OPERATIONS / seconds)
}

/// Runs the lanes of the processor's widest register, and returns how many have the right sum.
fn widest<T: BenchFloat>() -> usize {
    #[cfg(target_arch = "x86_64")]
    {
        use std::arch::x86_64::*;
        macro_rules! try_level {
            ($feature:tt, $single:ident, $double:ident) => {{
                #[target_feature(enable = $feature)]
                fn level<T: BenchFloat>() -> usize {
                    // SAFETY: each register is a plain vector of `T`.
                    unsafe {
                        match size_of::<T>() {
                            4 => chains::<T, _>(|x, one| $single(x, one, one)),
                            _ => chains::<T, _>(|x, one| $double(x, one, one)),
                        }
                    }
                }
                if is_x86_feature_detected!($feature) {
                    // SAFETY: the processor has the feature.
                    return unsafe { level::<T>() };
                }
            }};
        }
        try_level!("avx512f", _mm512_fmadd_ps, _mm512_fmadd_pd);
        try_level!("fma", _mm256_fmadd_ps, _mm256_fmadd_pd);
    }
    // Without the instruction, `mul_add` would be a call of a library.
    let fused = cfg!(target_arch = "aarch64");
    let step = |x: T, one: T| if fused { x.mul_add(one, one) } else { x * one + one };
    // SAFETY: an array is a plain vector.
    unsafe { chains::<T, [T; 4]>(|x, one| std::array::from_fn(|at| step(x[at], one[at]))) }
}

/// # Safety
/// `V` is nothing but up to 16 values of `T`.
#[inline(always)]
unsafe fn chains<T: BenchFloat, V: Copy>(step: impl Fn(V, V) -> V) -> usize {
    // SAFETY: the array has 16 values of `T`, and `V` is made of at most as many.
    let splat = |value: T| unsafe { [value; 16].as_ptr().cast::<V>().read_unaligned() };
    let one = black_box(splat(T::one()));
    let mut chains: [V; CHAINS] = std::array::from_fn(|c| black_box(splat((c as u16).into())));
    for _ in 0..STEPS {
        for chain in &mut chains {
            *chain = step(*chain, one);
        }
    }
    // SAFETY: `V` is nothing but values of `T`, and `lane` is less than their number.
    let end = |chain: &V, lane| unsafe { std::ptr::from_ref(chain).cast::<T>().add(lane).read() };
    let sum = |lane| chains.iter().fold(T::zero(), |sum, chain| sum + end(chain, lane));
    (0..size_of::<V>() / size_of::<T>()).filter(|&lane| sum(lane) == SUM.into()).count()
}
