//! Lets the runs of one `db:insert` that come at the same moment share a statement and a commit.

use std::sync::Arc;

use parking_lot::Mutex;
use plimsoll_sdk::{Error, Value};
use tokio::sync::oneshot;

use super::pause::Pause;
use crate::config::Access;
use crate::driver::Control;
use crate::error::{Fault, is_answer};
use crate::rows::{MEMORY_BYTES, size};
use crate::sql::{Dialect, Insert, Template};

/// Rows above this size gain little by company, and many would make too large a message.
const LARGEST_ROW: usize = MEMORY_BYTES / 64;

/// A row's count, or `None` if it is not written and must go alone.
type Answer = Result<Option<u64>, Error>;

pub(super) struct Gathering {
    access: Access,
    sql: String,
    insert: Insert,
    waiting: Mutex<Vec<(Vec<Value>, oneshot::Sender<Answer>)>>,
    pause: Pause,
}

impl Gathering {
    /// `None` for a statement whose rows can't be combined.
    pub fn of(access: &Access, template: &Template) -> Option<Arc<Self>> {
        let dialect = Some(access.address().dialect).filter(|dialect| *dialect == Dialect::Postgres)?;
        Some(Arc::new(Self {
            insert: Insert::parse(template, dialect).filter(|_| !template.changes_session)?,
            access: access.clone(),
            sql: template.sql.clone(),
            waiting: Mutex::default(),
            pause: Pause::default(),
        }))
    }

    pub async fn join(self: &Arc<Self>, row: &[Value]) -> Answer {
        if size(row) > LARGEST_ROW {
            return Ok(None);
        }
        let (sender, answer) = oneshot::channel();
        self.waiting.lock().push((row.to_vec(), sender));
        // The other items that are ready get here meanwhile. The first one back acts for all.
        tokio::task::yield_now().await;
        let group = std::mem::take(&mut *self.waiting.lock());
        // While each can have a connection, single rows take fewer round trips.
        if group.len() <= self.access.pool_size() || self.pause.skips() {
            group.into_iter().for_each(|(_, sender)| drop(sender.send(Ok(None))));
        } else {
            // A task, since the others need the answer even if this run is cancelled.
            tokio::spawn(self.clone().write(group));
        }
        // Thousands may share a task, and would be polled again and again once they had used up its turn.
        tokio::task::unconstrained(answer)
            .await
            .unwrap_or_else(|_| Err(Fault::Connectivity.error("the write broke off")))
    }

    async fn write(self: Arc<Self>, group: Vec<(Vec<Value>, oneshot::Sender<Answer>)>) {
        let (rows, senders): (Vec<_>, Vec<_>) = group.into_iter().filter(|(_, sender)| !sender.is_closed()).unzip();
        let counts = self.commit(&rows, &senders).await;
        if !matches!(counts, Ok(Some(_))) {
            self.pause.begin();
        }
        for (at, sender) in senders.into_iter().enumerate() {
            let count = counts.as_ref().map(|counts| counts.as_ref()?.get(at).copied());
            drop(sender.send(count.map_err(Error::clone)));
        }
    }

    /// Fails only if it is unknown whether the rows are committed. Any other trouble is for each row to meet alone.
    async fn commit(
        &self,
        rows: &[Vec<Value>],
        senders: &[oneshot::Sender<Answer>],
    ) -> Result<Option<Vec<u64>>, Error> {
        let Ok(mut session) = self.access.session().await else { return Ok(None) };
        match session.stage_together(&self.sql, &self.insert, rows).await {
            // A run that was cancelled meanwhile, as by a time-out or a lost lease, must write nothing.
            Ok(Some(counts)) if !senders.iter().any(oneshot::Sender::is_closed) => {
                match session.control(Control::Commit).await {
                    Ok(()) => Ok(Some(counts)),
                    Err(error) if is_answer(&error) => Ok(None),
                    Err(error) => Err(error),
                }
            }
            _ => {
                // Failing that, the connection is closed, which rolls back too.
                drop(session.control(Control::Rollback).await);
                Ok(None)
            }
        }
    }
}
