//! A recording in the Trace Event Format, which Perfetto and Chrome open.

use super::recording::Recording;
use super::{Clock, Record};
use serde::{Serialize, Serializer};
use serde_json::{Value, json};
use std::collections::BTreeMap;
use std::time::Duration;

/// The host and each device are a process of the trace, and their threads or queues its threads.
const HOST: usize = 1;

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Trace<'a> {
    trace_events: TraceEvents<'a>,
    display_time_unit: &'static str,
}

/// Serialised one at a time, since a `Value` of them all would take many times their text.
struct TraceEvents<'a>(&'a [Record]);

fn microseconds(time: Duration) -> f64 {
    time.as_nanos() as f64 / 1e3
}

impl Serialize for TraceEvents<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut devices = Vec::new();
        let tracks: Vec<_> = (self.0.iter())
            .map(|record| match record.clock {
                Clock::Host => (HOST, record.thread),
                Clock::Device => {
                    if !devices.contains(&&record.device) {
                        devices.push(&record.device);
                    }
                    let before = devices.iter().take_while(|&&known| *known != record.device);
                    (HOST + 1 + before.count(), record.queue)
                }
            })
            .collect();
        // A viewer takes a thread's id to be unique across processes.
        let mut ids: BTreeMap<_, _> = tracks.iter().map(|&track| (track, 0)).collect();
        ids.values_mut().zip(HOST + 1 + devices.len()..).for_each(|(id, next)| *id = next);

        let names = ["host".into()].into_iter().chain(devices.iter().map(ToString::to_string));
        let processes = names.zip(HOST..).map(|(name, pid)| {
            json!({"ph": "M", "name": "process_name", "pid": pid, "args": {"name": name}})
        });
        let threads = ids.iter().map(|(&(pid, number), tid)| {
            let name = format!("{} {number}", if pid == HOST { "thread" } else { "queue" });
            json!({"ph": "M", "name": "thread_name", "pid": pid, "tid": tid, "args": {"name": name}})
        });
        let slices = self.0.iter().zip(&tracks).map(|(r, track)| slice(r, track.0, ids[track]));
        serializer.collect_seq(processes.chain(threads).chain(slices))
    }
}

fn slice(record: &Record, pid: usize, tid: usize) -> Value {
    let nonzero = |number| Some(number).filter(|&number: &usize| number > 0);
    let mut event = json!({
        "name": *record.name,
        "cat": record.kind.name(),
        "pid": pid,
        "tid": tid,
        "ts": microseconds(record.start),
        "args": {
            "clock": record.clock.name(),
            "operations": (!record.operations.is_empty()).then(|| record.operations.join(", ")),
            "closed_by": record.reason,
            "dtype": record.dtype,
            "shape": (!record.shape.is_empty()).then(|| format!("{:?}", record.shape)),
            "kernel": record.kernel.as_deref(),
            "part": nonzero(record.part),
            "bytes": nonzero(record.bytes),
            "cached": record.cached.then_some(true),
            "queue": record.queue,
            "thread": record.thread,
            "submitted_us": microseconds(record.submitted),
        },
    });
    if let Some(args) = event["args"].as_object_mut() {
        args.retain(|_, value| !value.is_null());
    }
    // Work without a duration is an instant.
    event["ph"] = record.duration.map_or("i", |_| "X").into();
    if let Some(duration) = record.duration {
        event["dur"] = microseconds(duration).into();
    }
    event
}

impl Recording {
    /// The records as JSON that Perfetto opens, with a track for each queue and each thread.
    pub fn trace(&self) -> String {
        let trace = Trace { trace_events: TraceEvents(&self.records), display_time_unit: "ns" };
        serde_json::to_string(&trace).expect("the events are plain JSON")
    }
}
