//! How one flow or batch job is doing, until that is reported. It is told of runs and checkpoints, never of single items.

use std::fmt::Display;
use std::sync::Arc;

use jiff::{SignedDuration, Timestamp};
use parking_lot::Mutex;
use plimsoll_model::App;
use plimsoll_store::{Report, Runs};

/// For how long runs that end alike share an entry of the history: polls that found nothing, and others.
const QUIET_SPAN: SignedDuration = SignedDuration::from_hours(1);
const BUSY_SPAN: SignedDuration = SignedDuration::from_mins(1);
/// The most entries that wait to be reported.
const MOST_RUNS: usize = 100;
const LONGEST_ERROR: usize = 1_000;
/// A flow is failing once so many items in a row are parked.
const PARKED_IN_A_ROW: usize = 3;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum RunKind {
    Poll,
    Backfill,
    Scheduled,
    Request,
}

impl RunKind {
    fn as_str(self) -> &'static str {
        match self {
            Self::Poll => "poll",
            Self::Backfill => "backfill",
            Self::Scheduled => "scheduled",
            Self::Request => "request",
        }
    }
}

/// The name under which a batch job reports.
pub fn job_report_name(job: &str) -> String {
    format!("batch:{job}")
}

pub(crate) struct Gauge {
    pub(super) name: String,
    app: Arc<App>,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    report: Report,
    /// The last one stays after it is reported, so that it can grow.
    runs: Vec<Runs>,
    /// How many new items were parked since one was done, and the last one's type of error.
    streak: (usize, String),
    has_changed: bool,
    /// Whether the change should not wait for the next routine report.
    is_news: bool,
}

impl Gauge {
    /// One for each flow, and then one for each batch job.
    pub fn all_of(app: &Arc<App>) -> Vec<Self> {
        let jobs = app.batch_jobs.iter().map(|(_, job)| job_report_name(&job.name));
        let names = app.flows.iter().map(|flow| flow.name.clone()).chain(jobs);
        names.map(|name| Self { name, app: app.clone(), state: Mutex::default() }).collect()
    }

    fn storable(&self, error: impl Display) -> String {
        self.app.secrets.redact(&error.to_string()).chars().take(LONGEST_ERROR).collect()
    }

    fn update(&self, is_news: bool, change: impl FnOnce(&mut Report)) {
        let mut state = self.state.lock();
        change(&mut state.report);
        state.has_changed = true;
        state.is_news |= is_news;
    }

    /// Forgets what was under way when this node last ran the flow.
    pub fn restart(&self) {
        self.state.lock().streak = Default::default();
        self.update(true, |report| (report.held, report.busy_since) = (None, None));
    }

    pub fn hold(&self, reason: impl Display) {
        self.update(true, |report| report.held = Some(self.storable(reason)));
    }

    pub fn release(&self) {
        self.update(true, |report| report.held = None);
    }

    pub fn expect_run(&self, at: Option<Timestamp>, is_news: bool) {
        self.update(is_news, |report| report.next_run = at);
    }

    pub fn merge_ticks(&self, count: u64) {
        self.update(false, |report| report.totals.merged_ticks += count);
    }

    pub fn add_polled(&self, items: usize, now: Timestamp) {
        self.update(true, |report| {
            report.totals.polled += items as u64;
            report.last_found = Some(now);
        });
    }

    pub fn add_ended(&self, done: usize, parked: usize, now: Timestamp) {
        self.update(true, |report| {
            report.totals.done += done as u64;
            report.totals.parked += parked as u64;
            report.last_end = Some(now);
        });
    }

    /// Follows whether items get through at all. A replay that fails again is not among the `parked`.
    pub fn note_outcomes(&self, done: usize, parked: usize, last_error_type: Option<&str>) {
        let streak = &mut self.state.lock().streak;
        match last_error_type {
            _ if done > 0 => streak.0 = 0,
            Some(error_type) => *streak = (streak.0 + parked, error_type.into()),
            None => {}
        }
    }

    pub fn begin_run(&self, now: Timestamp) {
        self.update(false, |report| {
            report.last_attempt = Some(now);
            report.busy_since.get_or_insert(now);
        });
    }

    /// `span` is when it began and ended. A backfill is in the history, but says nothing of the flow's health.
    pub fn end_run(&self, kind: RunKind, span: (Timestamp, Timestamp), items: u64, error: Option<&impl Display>) {
        let ((started_at, ended_at), error) = (span, error.map(|error| self.storable(error)));
        let is_empty_poll = kind == RunKind::Poll && items == 0 && error.is_none();
        let State { report, runs, has_changed, is_news, .. } = &mut *self.state.lock();
        *has_changed = true;
        if kind != RunKind::Backfill {
            report.totals.runs += 1;
            report.totals.failed_runs += u64::from(error.is_some());
            report.totals.empty_polls += u64::from(is_empty_poll);
            report.last_success = if error.is_none() { Some(ended_at) } else { report.last_success };
            (report.busy_since, report.error) = (None, error.clone());
        }
        let longest = if is_empty_poll { QUIET_SPAN } else { BUSY_SPAN };
        let is_alike = |last: &&mut Runs| {
            (&*last.kind, &last.error, last.items == 0) == (kind.as_str(), &error, items == 0)
                && ended_at.duration_since(last.started_at) < longest
        };
        if let Some(last) = runs.last_mut().filter(is_alike) {
            (last.ended_at, last.count, last.items) = (ended_at, last.count + 1, last.items + items);
            return;
        }
        *is_news = true;
        if runs.len() >= MOST_RUNS {
            runs.remove(0);
        }
        runs.push(Runs {
            flow: String::new(),
            kind: kind.as_str().into(),
            started_at,
            ended_at,
            count: 1,
            items,
            error,
        });
    }

    pub(super) fn has_news(&self) -> bool {
        self.state.lock().is_news
    }

    /// What has changed since the last time, if anything has.
    pub(super) fn take(&self) -> Option<(Report, Vec<Runs>)> {
        let State { report, runs, streak: (parked, error_type), has_changed, is_news } = &mut *self.state.lock();
        if !std::mem::take(has_changed) {
            return None;
        }
        *is_news = false;
        let taken = runs.iter().map(|runs| Runs { flow: self.name.clone(), ..runs.clone() }).collect();
        runs.drain(..runs.len().saturating_sub(1));
        let streak = || format!("its last {parked} items were all parked, the latest with {error_type}");
        let error = report.error.clone().or_else(|| (*parked >= PARKED_IN_A_ROW).then(streak));
        Some((Report { totals: std::mem::take(&mut report.totals), error, ..report.clone() }, taken))
    }
}
