//! What operators ask of an app, and the log of it.

use std::time::Duration;

use async_trait::async_trait;
use bytes::Bytes;
use jiff::Timestamp;

use crate::{Result, SourceId};

/// How many edits of one source or entry can be undone.
pub const UNDO_DEPTH: u32 = 10;

/// A schedule that takes the place of a flow's own.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum NewSchedule {
    Every(Duration),
    /// With no zone, that of the flow's own expression, or else the app's.
    Cron {
        expression: String,
        zone: Option<String>,
    },
}

/// What has been asked of one flow.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Control {
    pub paused_at: Option<Timestamp>,
    pub schedule: Option<NewSchedule>,
    /// The number of the latest trigger, unless a run has answered it.
    pub trigger: Option<i64>,
}

/// A change to a flow's [`Control`].
#[derive(Clone, Debug)]
pub enum Order {
    Pause,
    Resume,
    Trigger,
    Reschedule(Option<NewSchedule>),
}

/// A second read of a range of a flow's source.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Backfill {
    /// Holds its position and seen set. Its revision is 0 until it ends.
    pub id: SourceId,
    pub flow: String,
    /// The lowest and highest watermarks, as they were typed.
    pub from: String,
    pub to: Option<String>,
    pub created_at: Timestamp,
    pub ended_at: Option<Timestamp>,
    /// How many it has stored so far.
    pub items: u64,
    /// Why it ended before the end of its range, or if it has not ended, the outage that holds it.
    pub error: Option<String>,
}

/// An entry of the log.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Edit {
    /// Given by the store.
    pub id: i64,
    pub at: Timestamp,
    pub by: String,
    /// A flow, a batch job or a key.
    pub subject: String,
    pub action: String,
    pub before: Option<String>,
    pub after: Option<String>,
    /// Given by the store.
    pub is_reversible: bool,
}

/// A change that can be undone.
#[derive(Clone, Debug)]
pub enum Change {
    /// Replaces a position and empties the seen set.
    Position { source: SourceId, fingerprint: String, position: Option<Bytes> },
    /// Writes or removes the entry whose key is the edit's subject.
    Entry { partition: String, value: Option<Bytes> },
}

/// The part of a [`Store`](crate::Store) through which operators steer an app.
#[async_trait]
pub trait ControlStore: Send + Sync + 'static {
    /// The flows of which something is asked, by name.
    async fn controls(&self) -> Result<Vec<(String, Control)>>;

    /// Gives an order to the subject of each edit, and logs those.
    async fn order(&self, order: Order, edits: Vec<Edit>) -> Result<()>;

    /// Notes that a run has answered the triggers up to this one.
    async fn answer_trigger(&self, flow: &str, trigger: i64) -> Result<()>;

    /// Begins a backfill of the edit's subject, and logs it.
    async fn add_backfill(&self, edit: Edit, from: String, to: Option<String>, position: Bytes) -> Result<SourceId>;

    /// Backfills, oldest first.
    async fn backfills(&self, only_unfinished: bool) -> Result<Vec<Backfill>>;

    /// Notes the outage that holds an unfinished backfill, or that there is none.
    async fn hold_backfill(&self, id: SourceId, outage: Option<String>) -> Result<()>;

    /// Ends a backfill, and says whether it was unfinished.
    async fn end_backfill(&self, id: SourceId, at: Timestamp, error: Option<String>) -> Result<bool>;

    /// Logs an edit that can't be undone.
    async fn log(&self, edit: Edit) -> Result<()>;

    /// Makes a change, and logs it with all that it replaces.
    async fn change(&self, change: Change, edit: Edit) -> Result<()>;

    /// Puts back what an edit replaced, as a change that is logged as `undoing`. Says whether it could.
    async fn undo(&self, edit: i64, undoing: Edit) -> Result<bool>;

    /// Up to `limit` edits before the given one, newest first.
    async fn edits(&self, subject: Option<String>, before: i64, limit: u32) -> Result<Vec<Edit>>;
}
