//! Ends work that would use up the process's memory. An abort would meet the same item again after each restart.
//!
//! Whoever watches the process raises alarms. Work that can grow without bound holds a [`Gauge`] and checks it as it goes.

use std::fmt;
use std::sync::atomic::{AtomicU64, Ordering};

/// Work that outlasts this many alarms may be their cause. A row's script is over long before.
const TOLERATED_ALARMS: u64 = 1;

const COMPLAINT: &str = "the process needs more memory than --max-memory allows";

static ALARMS: AtomicU64 = AtomicU64::new(0);

/// Says that the process is past its limit, and has grown since the last alarm.
pub fn raise_alarm() {
    ALARMS.fetch_add(1, Ordering::Relaxed);
}

/// Counts the alarms since it was made.
#[derive(Clone, Copy, Debug)]
pub struct Gauge(u64);

impl Default for Gauge {
    #[inline]
    fn default() -> Self {
        Self(ALARMS.load(Ordering::Relaxed))
    }
}

impl Gauge {
    /// Once this has failed, it always does.
    #[inline]
    pub fn check(self) -> Result<(), Exhausted> {
        if ALARMS.load(Ordering::Relaxed) > self.0 + TOLERATED_ALARMS { Err(Exhausted) } else { Ok(()) }
    }
}

/// The failure of a [`Gauge`].
#[derive(Clone, Copy, Debug)]
pub struct Exhausted;

impl Exhausted {
    /// Languages, formats and connectors pass on each other's errors as text.
    pub fn is_cause_of(message: &str) -> bool {
        ALARMS.load(Ordering::Relaxed) > 0 && message.contains(COMPLAINT)
    }
}

impl fmt::Display for Exhausted {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(COMPLAINT)
    }
}
