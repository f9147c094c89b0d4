//! The times of events.

use super::api::one;
use super::handles::Device;
use crate::{Result, bail};
use std::ops::Range;
use std::time::Instant;

/// Turns an event's ticks into nanoseconds. On many devices they wrap within minutes, so the
/// host's clock tells which round they are in.
pub(super) struct Clock {
    /// What both clocks showed at one moment.
    origin: (Instant, u64),
    ticks_per_second: u64,
    bits: u32,
}

impl Clock {
    pub fn read(device: &Device) -> Result<Self> {
        let api = device.driver.api;
        // SAFETY: the device is valid.
        let ticks =
            one(|ticks| unsafe { api.zeDeviceGetGlobalTimestamps(device.handle, &mut 0, ticks) })?;
        let (ticks_per_second, bits) =
            (device.details.ticks_per_second, device.details.timestamp_bits);
        Ok(Self { origin: (Instant::now(), ticks), ticks_per_second, bits })
    }

    /// The time of `ticks`, which were recorded `within` these times of the host. An error if that
    /// does not tell the round. An eighth of a round either way allows for drift between the clocks.
    pub fn nanoseconds(&self, ticks: u64, within: Range<Instant>) -> Result<u64> {
        const BILLION: i128 = 1_000_000_000;
        let (rate, round) = (i128::from(self.ticks_per_second), 1_i128 << self.bits.min(64));
        let ticks_at = |moment: Instant| {
            let since = moment.duration_since(self.origin.0).as_nanos() as i128;
            i128::from(self.origin.1) + since * rate / BILLION
        };
        let possible = ticks_at(within.start) - round / 8..ticks_at(within.end) + round / 8;
        let whole = possible.start + (i128::from(ticks) - possible.start).rem_euclid(round);
        if !possible.contains(&whole) {
            bail!(Driver, "the device's clock has drifted from the host's: make a new queue");
        }
        if possible.contains(&(whole + round)) {
            bail!(
                Value,
                "the time is lost: the device's counter wraps every {} s, and the event was not \
                 looked at for about that long; wait for it sooner",
                round / rate
            );
        }
        Ok((whole * BILLION / rate) as u64)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use std::time::Duration;

    const RATE: u64 = 12_500_000;
    const FIRST: u64 = (5 << 32) - 1000;

    /// The seconds that a counter of `bits` gives for second `at`, known to be `within` these.
    fn read(bits: u32, at: u64, within: Range<u64>) -> Result<u64> {
        let start = Instant::now();
        let clock = Clock { origin: (start, FIRST), ticks_per_second: RATE, bits };
        let shown = (FIRST + at * RATE) & (u64::MAX >> (64 - bits));
        let moment = |seconds| start + Duration::from_secs(seconds);
        let time = clock.nanoseconds(shown, moment(within.start)..moment(within.end))?;
        assert_eq!((time - FIRST * 80) % 1_000_000_000, 0);
        Ok((time - FIRST * 80) / 1_000_000_000)
    }

    #[test]
    fn times_go_on_rising_when_the_counter_wraps() {
        for bits in [32, 36, 64] {
            for (queued, at) in [(0, 0), (0, 1), (0, 250), (400, 403), (86_400, 86_500)] {
                assert_eq!(read(bits, at, queued..at).unwrap(), at, "{bits} bits");
            }
        }
    }

    #[test]
    fn a_time_whose_round_is_unknown_is_an_error() {
        // A round of 32 bits is 343 seconds.
        assert!(read(32, 400, 0..400).unwrap_err().message().contains("every 343 s"));
        assert!(read(32, 150, 0..1).unwrap_err().message().contains("drifted"));
        assert_eq!(read(36, 400, 0..400).unwrap(), 400);
    }
}
