//! `--max-memory`: watches the size of the process.

use std::time::Duration;
use std::{io, thread};

use plimsoll_sdk::value::memory::raise_alarm;

/// Faster than a process fills fresh memory, so that the limit is not passed unseen.
const BYTES_PER_SECOND: f64 = (4_u64 << 30) as f64;
const SHORTEST_PAUSE: f64 = 0.01;
const LONGEST_PAUSE: f64 = 1.0;

/// Less growth than this is not worth an alarm.
const SLACK: u64 = 8 << 20;

/// A size such as `512M` or `4G`.
pub(crate) fn parse_size(text: &str) -> Result<u64, &'static str> {
    let text = text.to_ascii_uppercase();
    let bytes = [("M", 20), ("MIB", 20), ("G", 30), ("GIB", 30)]
        .into_iter()
        .find_map(|(unit, shift)| text.strip_suffix(unit)?.trim().parse::<u64>().ok()?.checked_mul(1 << shift));
    bytes.filter(|bytes| *bytes > 0).ok_or("write a whole number of mebibytes or gibibytes, such as 512M or 4G")
}

/// Raises alarms while the process grows beyond `limit`. To be there is not enough, since the allocator keeps freed
/// memory for a while.
pub(crate) fn watch(limit: u64) -> io::Result<()> {
    let watcher = move || {
        let mut level = limit;
        while let Some(stats) = memory_stats::memory_stats() {
            let resident = stats.physical_mem as u64;
            if resident.saturating_sub(level) > SLACK {
                raise_alarm();
                level = resident;
            }
            level = resident.clamp(limit, level);
            let seconds_left = limit.saturating_sub(resident) as f64 / BYTES_PER_SECOND;
            thread::sleep(Duration::from_secs_f64(seconds_left.clamp(SHORTEST_PAUSE, LONGEST_PAUSE)));
        }
    };
    thread::Builder::new().spawn(watcher).map(drop)
}
