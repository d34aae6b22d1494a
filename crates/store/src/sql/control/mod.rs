mod backfills;
mod edits;

use std::time::Duration;

use async_trait::async_trait;
use bytes::Bytes;
use jiff::Timestamp;

use super::Access::*;
use super::{Backend, Db, Lock, params};
use crate::*;

#[async_trait]
impl<B: Backend> ControlStore for B {
    async fn controls(&self) -> Result<Vec<(String, Control)>> {
        self.transact(Read, controls).await
    }

    async fn order(&self, order: Order, edits: Vec<Edit>) -> Result<()> {
        self.transact(Write(Lock::App), move |db| edits.iter().try_for_each(|edit| give(db, &order, edit))).await
    }

    async fn answer_trigger(&self, flow: &str, trigger: i64) -> Result<()> {
        let (sql, flow) = ("UPDATE @controls SET answered = ?1 WHERE flow = ?2 AND answered < ?1", flow.to_owned());
        self.transact(Write(Lock::Nothing), move |db| db.execute(sql, &params![trigger, &flow]).map(drop)).await
    }

    async fn add_backfill(&self, edit: Edit, from: String, to: Option<String>, position: Bytes) -> Result<SourceId> {
        self.transact(Write(Lock::App), move |db| {
            backfills::add(db, edits::log(db, &edit)?, &edit, (&from, to.as_deref()), &position)
        })
        .await
    }

    async fn backfills(&self, only_unfinished: bool) -> Result<Vec<Backfill>> {
        self.transact(Read, move |db| backfills::list(db, only_unfinished)).await
    }

    async fn hold_backfill(&self, id: SourceId, outage: Option<String>) -> Result<()> {
        let sql = "UPDATE @backfills SET error = ? WHERE source = ? AND ended_at IS NULL";
        self.transact(Write(Lock::Source(id)), move |db| db.execute(sql, &params![outage.as_deref(), id.0]).map(drop))
            .await
    }

    async fn end_backfill(&self, id: SourceId, at: Timestamp, error: Option<String>) -> Result<bool> {
        self.transact(Write(Lock::Source(id)), move |db| backfills::end(db, id, at, error.as_deref())).await
    }

    async fn log(&self, edit: Edit) -> Result<()> {
        self.transact(Write(Lock::Nothing), move |db| edits::log(db, &edit).map(drop)).await
    }

    async fn change(&self, change: Change, edit: Edit) -> Result<()> {
        self.transact(Write(lock_for(&change)), move |db| {
            edits::apply(db, &change, &edit)?;
            edits::limit_depth(db, &edit.subject)
        })
        .await
    }

    async fn undo(&self, edit: i64, undoing: Edit) -> Result<bool> {
        let Some(back) = self.transact(Read, move |db| edits::reverse_of(db, edit)).await? else { return Ok(false) };
        self.transact(Write(lock_for(&back)), move |db| edits::undo(db, edit, &back, &undoing)).await
    }

    async fn edits(&self, subject: Option<String>, before: i64, limit: u32) -> Result<Vec<Edit>> {
        self.transact(Read, move |db| edits::list(db, subject.as_deref(), before, limit)).await
    }
}

fn lock_for(change: &Change) -> Lock {
    match change {
        Change::Position { source, .. } => Lock::Source(*source),
        Change::Entry { .. } => Lock::App,
    }
}

fn controls(db: &dyn Db) -> Result<Vec<(String, Control)>> {
    let sql = "SELECT flow, paused_at, every, cron, zone, nullif(triggered, answered) FROM @controls
               WHERE paused_at IS NOT NULL OR every IS NOT NULL OR cron IS NOT NULL OR triggered > answered ORDER BY flow";
    db.rows(sql, &[], |row| {
        let zone = row.optional(4)?;
        let cron = row.optional(3)?.map(|expression| NewSchedule::Cron { expression, zone });
        let schedule = row.optional(2)?.map(Duration::from_micros).map(NewSchedule::Every).or(cron);
        Ok((row.get(0)?, Control { paused_at: row.optional(1)?, schedule, trigger: row.optional(5)? }))
    })
}

fn give(db: &dyn Db, order: &Order, edit: &Edit) -> Result<()> {
    let flow = &edit.subject;
    db.execute("INSERT INTO @controls (flow) VALUES (?) ON CONFLICT DO NOTHING", &params![flow])?;
    let changed = match order {
        Order::Pause => db.execute(
            "UPDATE @controls SET paused_at = ? WHERE flow = ? AND paused_at IS NULL",
            &params![edit.at, flow],
        ),
        Order::Resume => {
            db.execute("UPDATE @controls SET paused_at = NULL WHERE flow = ? AND paused_at IS NOT NULL", &params![flow])
        }
        Order::Trigger => db.execute("UPDATE @controls SET triggered = triggered + 1 WHERE flow = ?", &params![flow]),
        Order::Reschedule(schedule) => {
            let (every, cron, zone) = match schedule {
                None => (None, None, None),
                Some(NewSchedule::Every(period)) => {
                    (Some(period.as_micros().try_into().unwrap_or(i64::MAX)), None, None)
                }
                Some(NewSchedule::Cron { expression, zone }) => (None, Some(&**expression), zone.as_deref()),
            };
            let sql = "UPDATE @controls SET every = ?, cron = ?, zone = ? WHERE flow = ?";
            db.execute(sql, &params![every, cron, zone, flow])
        }
    };
    if changed? > 0 { edits::log(db, edit).map(drop) } else { Ok(()) }
}

/// Moves what is kept by a flow's name to its new one, unless that has something of its own.
pub(super) fn rename(db: &dyn Db, source: SourceId, name: &str) -> Result<()> {
    // A flow that waits for this has reported only that.
    let sql = "DELETE FROM @reports WHERE flow = ?1 AND runs = 0 AND flow <> (SELECT flow FROM @sources WHERE id = ?2)";
    db.execute(sql, &params![name, source.0])?;
    let sql = "UPDATE @edits SET subject = ?1
               WHERE subject = (SELECT flow FROM @sources WHERE id = ?2) AND partition IS NULL";
    db.execute(sql, &params![name, source.0])?;
    for table in ["@controls", "@backfills", "@reports", "@runs"] {
        let sql = format!(
            "UPDATE {table} SET flow = ?1 WHERE flow = (SELECT flow FROM @sources WHERE id = ?2)
             AND NOT EXISTS (SELECT 1 FROM {table} WHERE flow = ?1)"
        );
        db.execute(&sql, &params![name, source.0])?;
    }
    Ok(())
}
