//! `anyq selftest`: a little of each kind of work, with its results checked.

use crate::output::CommandResult;
use crate::{devices, doctor};
use anyq_array::{Array, fusion};
use anyq_runtime::{
    Aspect, Context, ErrorKind, KernelArg, Program, Queue, QueueOptions, Range, Result, UsmKind,
    bail,
};
use std::fmt::Debug;
use std::io::Write;
use std::time::Instant;

/// A check fails with `Unsupported` if the device lacks what it needs.
type Check = fn(&Queue) -> Result<()>;

const CHECKS: [(&str, Check); 11] = [
    ("device memory", |queue| round_trip(queue, UsmKind::Device, 4099)),
    ("shared memory", |queue| round_trip(queue, UsmKind::Shared, 4099)),
    ("host memory", |queue| round_trip(queue, UsmKind::Host, 4099)),
    ("large copies", |queue| round_trip(queue, UsmKind::Device, (20 << 20) + 5)),
    ("fills", fills),
    ("events", events),
    ("profiling", profiling),
    ("user kernel", user_kernel),
    ("fused arrays", fused_arrays),
    ("sort and scan", sort_and_scan),
    ("matrix product", matrix_product),
];

pub fn report(out: &mut dyn Write, filter: Option<&str>) -> CommandResult {
    let devices = devices::matching(filter)?;
    doctor::heading(out)?;
    let (mut passed, mut skipped, mut failed) = (0, 0, 0);
    for device in devices {
        writeln!(out, "\n{device}")?;
        let (platform, driver) = (device.platform().info(), &device.info().driver_version);
        doctor::line(out, "platform", format!("{}, {}", platform.name, platform.version))?;
        doctor::line(out, "driver", driver)?;
        if let Ok(compiler) = device.compiler() {
            doctor::line(out, "compiler", &compiler.identity)?;
        }
        for (name, check) in CHECKS {
            let start = Instant::now();
            let outcome = Queue::new(&device).and_then(|queue| {
                // It is the device that is being tested.
                fusion::set_small_on_host(&queue, false);
                check(&queue)
            });
            let (count, label, detail) = match outcome {
                Ok(()) => (&mut passed, "ok", format!("{:.1?}", start.elapsed())),
                Err(error) if error.kind() == ErrorKind::Unsupported => {
                    (&mut skipped, "skipped", error.to_string())
                }
                Err(error) => (&mut failed, "FAILED", error.to_string()),
            };
            *count += 1;
            doctor::line(out, label, format!("{name:16}{detail}"))?;
        }
    }
    writeln!(out, "\n{passed} passed, {skipped} skipped, {failed} failed")?;
    if failed > 0 { Err("please put the text above in a bug report".into()) } else { Ok(()) }
}

pub fn compare<T: PartialEq + Debug>(got: &[T], expected: &[T]) -> Result<()> {
    if got == expected {
        return Ok(());
    }
    let at = got.iter().zip(expected).take_while(|(got, expected)| got == expected).count();
    bail!(Execution, "element {at} is {:?}, not {:?}", got.get(at), expected.get(at))
}

fn contents(queue: &Queue, memory: &anyq_runtime::Usm) -> Result<Vec<u8>> {
    let mut bytes = vec![0; memory.len()];
    queue.read(&mut bytes, memory).map(|()| bytes)
}

/// From the host into memory of `kind`, from there to device memory, and back.
fn round_trip(queue: &Queue, kind: UsmKind, bytes: usize) -> Result<()> {
    let sent = &(0..251).collect::<Vec<u8>>().repeat(bytes.div_ceil(251))[..bytes];
    let (first, second) = (queue.allocate(bytes, kind)?, queue.allocate(bytes, UsmKind::Device)?);
    queue.write(&first, sent)?;
    queue.prefetch(&first)?;
    queue.copy(&second, &first, bytes, &[])?;
    compare(&contents(queue, &second)?, sent)
}

fn fills(queue: &Queue) -> Result<()> {
    let memory = queue.allocate(16 * 1001, UsmKind::Device)?;
    [1, 2, 4, 8, 16].into_iter().try_for_each(|width: u8| {
        let pattern: Vec<u8> = (width..2 * width).collect();
        queue.fill(&memory, &pattern, &[])?;
        compare(&contents(queue, &memory)?, &pattern.repeat(memory.len() / pattern.len()))
    })
}

/// A copy on a second queue must wait for a run of fills on the first.
fn events(queue: &Queue) -> Result<()> {
    const BYTES: usize = 8 << 20;
    let other = Queue::with_options(queue.context(), queue.device(), QueueOptions::default())?;
    let (from, to) =
        (queue.allocate(BYTES, UsmKind::Device)?, queue.allocate(BYTES, UsmKind::Device)?);
    let fills =
        (1..=16).map(|value| queue.fill(&from, &[value], &[])).collect::<Result<Vec<_>>>()?;
    other.copy(&to, &from, BYTES, &fills[15..])?.wait()?;
    compare(&contents(&other, &to)?, &vec![16; BYTES])
}

fn profiling(queue: &Queue) -> Result<()> {
    let (device, options) = (queue.device(), QueueOptions::default().profiling(true));
    let queue = Queue::with_options(&Context::for_device(device)?, device, options)?;
    let (memory, start) = (queue.allocate(8 << 20, UsmKind::Device)?, Instant::now());
    let times = queue.fill(&memory, &[1], &[])?.profile()?;
    let (on_device, on_host) = (i128::from(times.end) - i128::from(times.start), start.elapsed());
    // The two clocks may differ a little.
    if !(1..=2 * on_host.as_nanos() as i128).contains(&on_device) {
        bail!(Execution, "a fill took {on_device} ns by the device and {on_host:?} by the host");
    }
    Ok(())
}

const REVERSE: &str = "
kernel void reverse(global uchar *out, local uchar *tile, int base) {
    tile[get_local_id(0)] = base + get_global_id(0);
    barrier(CLK_LOCAL_MEM_FENCE);
    out[get_global_id(0)] = tile[get_local_size(0) - 1 - get_local_id(0)];
}";

fn user_kernel(queue: &Queue) -> Result<()> {
    let kernel = Program::from_source(queue, REVERSE, "")?.kernel("reverse")?;
    let out = queue.allocate(192, UsmKind::Device)?;
    let args = [(&out).into(), KernelArg::local(64), 5.into()];
    // SAFETY: each work-item writes its own byte of `out` and of the tile.
    unsafe { queue.launch(&kernel, Range::new(&[192]).in_groups_of(&[64]), &args, &[]) }?;
    compare(&contents(queue, &out)?, &(0..192).map(|id| 5 + (id ^ 63)).collect::<Vec<u8>>())
}

fn fused_arrays(queue: &Queue) -> Result<()> {
    let values: Vec<f32> = (0..100_003).map(|index| (index % 16) as f32).collect();
    let x = Array::from_slice(&values, &[values.len()], queue)?;
    let before = fusion::counters(queue).launches;
    // Every partial sum is a small integer, so the order of addition does not matter.
    let total = ((&x * &x).sqrt()? * 2.0 + 1.0).sum(..)?.to_vec::<f32>()?;
    compare(&total, &[values.iter().map(|value| value * 2.0 + 1.0).sum()])?;
    match fusion::counters(queue).launches - before {
        launches @ 2.. if fusion::is_enabled() => bail!(Execution, "it took {launches} launches"),
        _ if queue.device().has(Aspect::Fp64) => {
            let x = Array::from_slice(&[0.0_f64, 1.0], &[2], queue)?;
            compare(&(&x + 1e-12).to_vec::<f64>()?, &[1e-12, 1.0 + 1e-12])
        }
        _ => Ok(()),
    }
}

fn sort_and_scan(queue: &Queue) -> Result<()> {
    const COUNT: i64 = 5003;
    let shuffled: Vec<i64> = (0..COUNT).map(|index| index * 1237 % COUNT).collect();
    let x = Array::from_slice(&shuffled, &[shuffled.len()], queue)?;
    let triangular: Vec<i64> = (0..COUNT).map(|n| n * (n + 1) / 2).collect();
    compare(&x.sort(0, false)?.cumulative_sum(0)?.to_vec()?, &triangular)
}

fn matrix_product(queue: &Queue) -> Result<()> {
    const SIDE: usize = 70;
    let values: Vec<f32> = (0..SIDE * SIDE).map(|index| (index % 11) as f32).collect();
    let a = Array::from_slice(&values, &[SIDE, SIDE], queue)?;
    let term = |at: usize, k: usize| values[at / SIDE * SIDE + k] * values[k * SIDE + at % SIDE];
    let expected: Vec<f32> =
        (0..SIDE * SIDE).map(|at| (0..SIDE).map(|k| term(at, k)).sum()).collect();
    compare(&a.matmul(&a)?.to_vec()?, &expected)
}

#[test]
fn a_wrong_result_names_the_first_wrong_element() {
    assert_eq!(
        compare(&[1, 2, 3], &[1, 5, 4]).unwrap_err().message(),
        "element 1 is Some(2), not Some(5)"
    );
    assert!(compare(&[1], &[1, 2]).is_err());
}
