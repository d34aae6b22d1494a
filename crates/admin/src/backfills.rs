//! Reading a range of a source again.

use jiff::Timestamp;
use plimsoll_engine::inspect;
use plimsoll_model::App;
use plimsoll_store::{Backfill, SourceId};

use crate::control::own_schedule;
use crate::{Admin, Error, Result};

const CANCELLED: &str = "cancelled";

/// A backfill's condition, in one word.
pub fn backfill_state(backfill: &Backfill) -> &'static str {
    match (backfill.ended_at, backfill.error.as_deref()) {
        (None, None) => "unfinished",
        (None, Some(_)) => "held",
        (Some(_), None) => "read",
        (Some(_), Some(CANCELLED)) => CANCELLED,
        (Some(_), Some(_)) => "failed",
    }
}

impl Admin {
    /// Delivers what has a watermark from `from` to `to`, both included, and leaves the flow's position alone.
    pub async fn backfill(&self, app: &App, flow: &str, from: &str, to: Option<&str>) -> Result<i64> {
        let (polling, present) = self.watermarked(app, flow).await?;
        own_schedule(app, flow)?;
        let position = inspect::backfill_position((from, to), present, polling).map_err(Error::Refused)?;
        let range = to.map_or_else(|| format!("from {from}"), |to| format!("from {from} to {to}"));
        let edit = self.edit(flow, "backfill", None, Some(range));
        Ok(self.store.add_backfill(edit, from.into(), to.map(Into::into), position).await?.0)
    }

    /// The backfills of one flow or all, newest first.
    pub async fn backfills(&self, flow: Option<&str>) -> Result<Vec<Backfill>> {
        let all = self.store.backfills(false).await?.into_iter().rev();
        Ok(all.filter(|it| flow.is_none_or(|flow| it.flow == flow)).collect())
    }

    /// Ends a backfill. What it has stored still runs.
    pub async fn cancel_backfill(&self, id: i64) -> Result<()> {
        let found = self.backfills(None).await?.into_iter().find(|it| it.id.0 == id);
        let backfill = found.ok_or_else(|| Error::NotFound(format!("there is no backfill {id}")))?;
        if !self.store.end_backfill(SourceId(id), Timestamp::now(), Some(CANCELLED.into())).await? {
            return Err(Error::Refused(format!("backfill {id} has ended already")));
        }
        self.log(&backfill.flow, "cancel", format!("backfill {id}")).await
    }
}
