//! Reading a range again, from a position of its own, in turns between the flow's polls.

use std::time::Duration;

use futures_util::FutureExt;
use plimsoll_sdk::Error;
use plimsoll_store::Backfill;
use tokio::time::Instant;

use super::{Errand, Haul, poll};
use crate::operating::RunKind;
use crate::polled::PolledFlow;
use crate::services::store_error;
use crate::trouble::Trouble;
use crate::work::Backlog;

/// How long a backfill reads before the flow's own poll gets a turn, if the source can resume a read.
const TURN: Duration = Duration::from_secs(5);

#[derive(Default)]
pub(super) struct Backfills {
    trouble: Trouble,
}

impl Backfills {
    /// Waits until there may be one to go on with.
    pub async fn due(&self, flow: &PolledFlow) {
        if let Some(at) = self.trouble.retry_at().filter(|at| *at > Instant::now()) {
            tokio::time::sleep_until(at).await;
        }
        flow.inbox().backfills.notified().await;
    }

    /// Goes on with all of them until they end, or meet an outage.
    pub async fn finish(&mut self, flow: &PolledFlow, backlog: &mut Backlog) {
        while self.trouble.retry_at().is_none() && self.due(flow).now_or_never().is_some() && !flow.stop.is_cancelled()
        {
            self.advance(flow, backlog).await;
        }
    }

    /// Gives the oldest one a turn.
    pub async fn advance(&mut self, flow: &PolledFlow, backlog: &mut Backlog) {
        match take_turn(flow, backlog).await {
            Ok(()) => drop(self.trouble.clear()),
            Err(error) => {
                flow.shared.tally.add_failure();
                if self.trouble.note(&error) {
                    tracing::warn!(flow = flow.name(), "a backfill is held, and will try again: {error}");
                }
            }
        }
    }
}

async fn take_turn(flow: &PolledFlow, backlog: &mut Backlog) -> Result<(), Error> {
    let (store, clock) = (&flow.shared.store, &flow.shared.clock);
    let unfinished = store.backfills(true).await.map_err(store_error)?;
    let Some(backfill) = unfinished.iter().find(|it| it.flow == flow.name()) else { return Ok(()) };
    let (mut haul, began) = (Haul::default(), clock.now());
    let result = poll(flow, backlog, Errand::Backfill(backfill, Instant::now() + TURN), &mut haul).await;
    flow.gauge().end_run(RunKind::Backfill, (began, clock.now()), haul.items, result.as_ref().err());
    let outage = result.as_ref().err().filter(|error| error.is_outage());
    let held = outage.map(|error| flow.shared.app.secrets.redact(&error.to_string()));
    if held != backfill.error {
        store.hold_backfill(backfill.id, held).await.map_err(store_error)?;
    }
    match result {
        Err(error) if error.is_outage() => return Err(error),
        Err(error) => end(flow, backfill, Some(error)).await?,
        Ok(_) if haul.is_complete => end(flow, backfill, None).await?,
        Ok(_) if haul.has_given_way => {}
        // The source has left something for later.
        Ok(_) => return Ok(()),
    }
    flow.inbox().backfills.notify_one();
    Ok(())
}

async fn end(flow: &PolledFlow, backfill: &Backfill, error: Option<Error>) -> Result<(), Error> {
    let (id, text) = (backfill.id, error.as_ref().map(|error| flow.shared.app.secrets.redact(&error.to_string())));
    flow.shared.store.end_backfill(id, flow.shared.clock.now(), text).await.map_err(store_error)?;
    match error {
        None => tracing::info!(flow = flow.name(), "backfill {} has read all of its range", id.0),
        Some(error) => {
            tracing::error!(flow = flow.name(), "backfill {} failed: {error}", id.0);
            flow.shared.tally.add_failure();
        }
    }
    Ok(())
}
