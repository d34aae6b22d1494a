//! What has run, and what became of an item.

use jiff::Timestamp;
use plimsoll_engine::inspect::has_ended;
use plimsoll_store::{Fate, ParkedStatus, Runs, Sighting};

use crate::{Admin, Error, PAGE, Result, id_of, name_of};

/// One time that an item was polled, and what became of it.
#[derive(Clone, Debug)]
pub struct ItemTrace {
    pub flow: String,
    /// Its id.
    pub item: String,
    pub polled_at: Timestamp,
    pub outcome: Outcome,
    /// For one that is done, when the last of those that were stored with it ended, if all have.
    pub ended_at: Option<Timestamp>,
    /// While it is parked, its id in commands and its error.
    pub parked_id: Option<i64>,
    pub error: Option<String>,
}

/// What became of an item.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Outcome {
    /// It is stored, and has yet to end.
    Waiting,
    Done,
    Parked,
    /// Parked, and about to be replayed.
    Queued,
    /// Parked, and a later version of it is done.
    Superseded,
    /// Parked, and then done in a replay.
    Replayed,
    /// Parked, and then deleted.
    Discarded,
    /// Parked, until an identical item was parked in its place.
    Replaced,
}

impl Outcome {
    /// The word that is shown.
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Waiting => "waiting",
            Self::Done => "done",
            Self::Parked => "parked",
            Self::Queued => "queued",
            Self::Superseded => "superseded",
            Self::Replayed => "replayed",
            Self::Discarded => "discarded",
            Self::Replaced => "replaced",
        }
    }
}

impl Admin {
    /// A page of the runs of one flow or all that started before a time, newest first.
    pub async fn runs(&self, flow: Option<&str>, before: Option<Timestamp>) -> Result<Vec<Runs>> {
        Ok(self.store.runs(flow.map(Into::into), before.unwrap_or(Timestamp::MAX), PAGE).await?)
    }

    /// The latest times that an item was polled, newest first. A file is also found by its name alone,
    /// and a composite key with spaces around its commas.
    pub async fn find_item(&self, id: &str, flow: Option<&str>) -> Result<Vec<ItemTrace>> {
        if id.is_empty() {
            return Err(Error::Refused("an item's id can't be empty".into()));
        }
        let owners = self.owners().await?;
        let source = id_of(&owners, flow)?;
        let mut sightings = self.store.sightings(id.into(), source, PAGE).await?;
        let unspaced = id.split(',').map(str::trim).collect::<Vec<_>>().join(",");
        if sightings.is_empty() && unspaced != id && !unspaced.is_empty() {
            sightings = self.store.sightings(unspaced, source, PAGE).await?;
        }
        Ok(sightings.into_iter().map(|it| trace(name_of(&owners, it.source), it)).collect())
    }
}

fn trace(flow: String, Sighting { origin, id: item, polled_at, fate, .. }: Sighting) -> ItemTrace {
    let (mut parked_id, mut error) = (None, None);
    let (outcome, ended_at) = match fate {
        Fate::InBlock(progress) => {
            (if has_ended(progress, origin.index) { Outcome::Done } else { Outcome::Waiting }, None)
        }
        Fate::Done(at) => (Outcome::Done, at),
        Fate::Replayed(at) => (Outcome::Replayed, Some(at)),
        Fate::Discarded(at) => (Outcome::Discarded, Some(at)),
        Fate::Replaced(at) => (Outcome::Replaced, Some(at)),
        Fate::Parked { id, status, at, error: text } => {
            (parked_id, error) = (Some(id.0), Some(text));
            let outcome = match status {
                ParkedStatus::Parked => Outcome::Parked,
                ParkedStatus::Queued => Outcome::Queued,
                ParkedStatus::Superseded => Outcome::Superseded,
            };
            (outcome, Some(at))
        }
    };
    ItemTrace { flow, item, polled_at, outcome, ended_at, parked_id, error }
}
