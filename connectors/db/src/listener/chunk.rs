//! The result of one statement of a read, fetched in the background.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use plimsoll_sdk::{Error, PollContext};
use tokio::task::JoinSet;

use super::layout::Layout;
use super::queries::Query;
use crate::config::Access;
use crate::error::Fault;
use crate::rows::{Intake, Rows};

pub(super) const PAGE_ROWS: u64 = 3_000;

/// A statement that starts this soon has used an index, on a server nearby.
const QUICK_START: Duration = Duration::from_millis(20);

const KEEP_ALIVE: Duration = Duration::from_millis(500);

pub(super) struct Chunk {
    pub rows: Rows,
    began: Instant,
    ended: Instant,
}

impl Chunk {
    /// How many rows to ask for next. Without an index each statement scans and sorts the table, so
    /// chunks grow until that is the smaller part of their cost.
    ///
    /// They go by the read's `quickest_start` of two or more, since one slow start shows only that the machine was busy.
    pub fn next_size(&self, quickest_start: &mut Option<Duration>) -> u64 {
        let first_row = self.rows.first.as_ref().map_or(self.ended, |(_, at)| *at);
        let (own_start, transfer) = (first_row - self.began, self.ended - first_row);
        let Some(earlier) = quickest_start.replace(own_start) else { return PAGE_ROWS };
        let start = *quickest_start.insert(own_start.min(earlier));
        let growth = if start < QUICK_START { 0.0 } else { (4.0 * start.div_duration_f64(transfer)).min(64.0) };
        PAGE_ROWS.max((self.rows.count as f64 * growth) as u64)
    }
}

/// A chunk on its way. Dropping it stops the statement.
pub(super) struct Fetch {
    task: JoinSet<Result<Chunk, Error>>,
    activity: Arc<AtomicBool>,
}

impl Fetch {
    pub fn start(access: &Access, layout: &Layout, query: Query) -> Self {
        let (access, around, intake) = (access.clone(), layout.table.around_reads, Intake::default());
        let (mut task, activity) = (JoinSet::new(), intake.activity.clone());
        task.spawn(async move {
            let mut session = access.session().await?;
            if let Some((before, _)) = around {
                session.is_clean = false;
                session.script(before).await?;
            }
            let began = Instant::now();
            let rows = session.query(&query.sql, &query.parameters, &intake).await?.results.pop();
            let ended = Instant::now();
            if let Some((_, after)) = around {
                session.script(after).await?;
                session.is_clean = true;
            }
            Ok(Chunk { rows: rows.ok_or_else(|| Fault::Execution.error("the table gave no result"))?, began, ended })
        });
        Self { task, activity }
    }

    pub async fn wait(&mut self) -> Result<Chunk, Error> {
        let ended = self.task.join_next().await.and_then(Result::ok);
        ended.unwrap_or_else(|| Err(Fault::Connectivity.error("the read broke off")))
    }

    /// Waits for the chunk. While rows keep coming, the poll does not count as stalled.
    pub async fn finish(mut self, context: &mut PollContext<'_>) -> Result<Chunk, Error> {
        loop {
            match tokio::time::timeout(KEEP_ALIVE, self.wait()).await {
                Ok(result) => return result,
                Err(_) if self.activity.swap(false, Ordering::Relaxed) => drop(context.accept_all(Vec::new()).await?),
                Err(_) => {}
            }
        }
    }
}
