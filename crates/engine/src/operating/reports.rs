//! Storing what the gauges of all flows show, in one transaction.

use std::ops::RangeInclusive;
use std::time::Duration;

use jiff::Timestamp;
use plimsoll_store::{Bulletin, Process, Result};
use tokio::time::Instant;
use tokio_util::sync::CancellationToken;

use super::Gauge;
use crate::shared::Shared;

/// In looks for orders: how long news waits, and how long anything else does. That is well within
/// the lifetime that a report gives the process.
const NEWS_EVERY: u32 = 2;
const ROUTINE_EVERY: u32 = 10;
/// Old history is dropped as often as its length, within these bounds, so that a short one stays small.
const FORGET_EVERY: RangeInclusive<Duration> = Duration::from_secs(30)..=Duration::from_secs(600);

/// What operators know this process by.
pub(crate) fn process_name() -> String {
    let host = std::env::var("HOSTNAME").or_else(|_| std::fs::read_to_string("/etc/hostname")).unwrap_or_default();
    format!("{}:{}", host.trim(), std::process::id())
}

pub(crate) struct Reporter<'a> {
    shared: &'a Shared,
    name: String,
    started_at: Timestamp,
    /// One that the store has not taken yet.
    unsent: Option<Bulletin>,
    forget_at: Instant,
}

impl<'a> Reporter<'a> {
    pub fn new(shared: &'a Shared) -> Self {
        Self { shared, name: process_name(), started_at: shared.clock.now(), unsent: None, forget_at: Instant::now() }
    }

    /// Reports until the app has ended, and then once more.
    pub async fn run(mut self, ended: &CancellationToken) {
        let mut routine_at = Instant::now();
        while ended.run_until_cancelled(tokio::time::sleep(self.shared.look_every * NEWS_EVERY)).await.is_some() {
            let is_due = Instant::now() >= routine_at || self.shared.gauges.iter().any(Gauge::has_news);
            // Polls and checkpoints report the store's trouble.
            if is_due && self.report(false).await.is_ok() {
                routine_at = Instant::now() + self.shared.look_every * ROUTINE_EVERY;
            }
        }
        if let Err(error) = self.report(true).await {
            tracing::debug!("the last report was not stored: {error}");
        }
    }

    async fn report(&mut self, is_last: bool) -> Result<()> {
        self.send().await?;
        let (shared, now) = (self.shared, self.shared.clock.now());
        let process = Process { name: self.name.clone(), started_at: self.started_at, seen_at: now };
        let bulletin = self.unsent.insert(Bulletin { process, is_last, reports: Vec::new(), runs: Vec::new() });
        for gauge in &shared.gauges {
            if let Some((report, runs)) = gauge.take() {
                bulletin.reports.push((gauge.name.clone(), report));
                bulletin.runs.extend(runs.into_iter().filter(|_| !shared.history.is_zero()));
            }
        }
        self.send().await?;
        if Instant::now() >= self.forget_at {
            self.forget_at = Instant::now() + shared.history.clamp(*FORGET_EVERY.start(), *FORGET_EVERY.end());
            shared.store.forget(now.checked_sub(shared.history).unwrap_or(Timestamp::UNIX_EPOCH)).await?;
        }
        Ok(())
    }

    async fn send(&mut self) -> Result<()> {
        if let Some(bulletin) = &self.unsent {
            self.shared.store.report(bulletin.clone()).await?;
            self.unsent = None;
        }
        Ok(())
    }
}
