//! What an app is doing and has done. Nothing that it runs depends on this.

use std::time::Duration;

use async_trait::async_trait;
use bytes::Bytes;
use jiff::Timestamp;

use crate::{Origin, ParkedId, ParkedStatus, Result, SourceId};

/// Outside a cluster, how long a process counts as running after its last report.
pub const PROCESS_LIFETIME: Duration = Duration::from_secs(15);

/// Stands between ids. No UTF-8 has it.
pub(crate) const SEPARATOR: u8 = 0xff;
/// Only the end of a longer id is kept.
const LONGEST_ID: usize = 256;

/// A process that runs the app.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Process {
    pub name: String,
    pub started_at: Timestamp,
    pub seen_at: Timestamp,
}

/// What a flow has done.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Totals {
    /// Polls, scheduled runs or requests.
    pub runs: u64,
    pub failed_runs: u64,
    /// Polls that worked and found nothing new.
    pub empty_polls: u64,
    /// Ticks that got no run of their own.
    pub merged_ticks: u64,
    pub polled: u64,
    pub done: u64,
    pub parked: u64,
}

/// How a flow is doing. When it is written, its totals are added, and a `last_` time that is `None` stays as it was.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Report {
    pub last_attempt: Option<Timestamp>,
    pub last_success: Option<Timestamp>,
    pub last_found: Option<Timestamp>,
    /// When an item last ended.
    pub last_end: Option<Timestamp>,
    pub next_run: Option<Timestamp>,
    /// Since when it has been running without any run coming to an end.
    pub busy_since: Option<Timestamp>,
    /// Why it is failing. It is written only with a run or an item that has ended.
    pub error: Option<String>,
    /// Why it can't go on.
    pub held: Option<String>,
    pub totals: Totals,
}

/// Runs of a flow that followed each other and ended alike.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Runs {
    pub flow: String,
    /// `poll`, `backfill`, `scheduled` or `request`.
    pub kind: String,
    pub started_at: Timestamp,
    pub ended_at: Timestamp,
    pub count: u64,
    /// The new items that they found.
    pub items: u64,
    pub error: Option<String>,
}

/// All that a process has to report at one time.
#[derive(Clone, Debug)]
pub struct Bulletin {
    pub process: Process,
    /// Whether the process ends with this.
    pub is_last: bool,
    pub reports: Vec<(String, Report)>,
    /// Each replaces the one of its flow that started at the same time.
    pub runs: Vec<Runs>,
}

/// What the history keeps of a block.
#[derive(Clone, Debug)]
pub struct Arrival {
    pub at: Timestamp,
    pub length: u32,
    pub ids: Ids,
}

/// The ids of a block's items, as text.
#[derive(Clone, Debug)]
pub enum Ids {
    /// The block is then forgotten when it ends.
    Unknown,
    /// They count up from this one.
    From(i64),
    Listed(IdList),
}

/// Ids in the order of their items.
#[derive(Clone, Debug)]
pub struct IdList(pub(crate) Vec<u8>);

impl Default for IdList {
    fn default() -> Self {
        Self(vec![SEPARATOR])
    }
}

impl IdList {
    /// Adds the id of the next item, which is empty if it has none.
    pub fn push(&mut self, id: &str) {
        self.0.extend(kept_of(id));
        self.0.push(SEPARATOR);
    }
}

pub(crate) fn kept_of(id: &str) -> &[u8] {
    &id.as_bytes()[id.len().saturating_sub(LONGEST_ID)..]
}

/// A block whose items have not all ended.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct OpenBlock {
    pub source: SourceId,
    /// When it arrived and how many items it has, or else the items themselves.
    pub arrival: std::result::Result<(Timestamp, u32), Bytes>,
    pub progress: Bytes,
}

/// One time that an item was polled.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Sighting {
    pub source: SourceId,
    pub origin: Origin,
    pub id: String,
    pub polled_at: Timestamp,
    pub fate: Fate,
}

/// What became of an item.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Fate {
    /// It is not parked, and its block is open with this progress.
    InBlock(Bytes),
    /// By this time, at which the last item of its block ended.
    Done(Option<Timestamp>),
    Parked {
        id: ParkedId,
        status: ParkedStatus,
        at: Timestamp,
        error: String,
    },
    Replayed(Timestamp),
    Discarded(Timestamp),
    /// An identical item was parked in its place.
    Replaced(Timestamp),
}

/// The part of a [`Store`](crate::Store) through which operators see an app.
#[async_trait]
pub trait HistoryStore: Send + Sync + 'static {
    /// Stores what a process has to report.
    async fn report(&self, bulletin: Bulletin) -> Result<()>;

    /// Each flow's name, the process that last reported on it, and the report.
    async fn reports(&self) -> Result<Vec<(String, String, Report)>>;

    /// The processes that are running, each with the names and terms of its leases.
    async fn processes(&self, now: Timestamp) -> Result<Vec<(Process, Vec<(String, i64)>)>>;

    /// The unfinished blocks of all sources.
    async fn open_blocks(&self) -> Result<Vec<OpenBlock>>;

    /// How many entries each seen set has. A source may be named twice.
    async fn seen_sizes(&self) -> Result<Vec<(SourceId, u64)>>;

    /// Up to `limit` runs that started before a time, newest first.
    async fn runs(&self, flow: Option<String>, before: Timestamp, limit: u32) -> Result<Vec<Runs>>;

    /// Up to `limit` items whose id is this, or ends in `/` and this, newest first.
    async fn sightings(&self, id: String, source: Option<SourceId>, limit: u32) -> Result<Vec<Sighting>>;

    /// Forgets what ended before a time, and the oldest of the rest if there is too much.
    /// A block is remembered while any of its items is waiting or parked.
    async fn forget(&self, before: Timestamp) -> Result<()>;
}
