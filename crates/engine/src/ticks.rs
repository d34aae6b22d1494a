//! When a trigger fires, across restarts, and as operators order.

use std::ops::RangeInclusive;
use std::sync::Arc;
use std::time::Duration;

use jiff::tz::TimeZone;
use jiff::{SignedDuration, Timestamp};
use plimsoll_model::{App, Cron, FlowId, MissedTicks, Schedule, Timing};
use plimsoll_store::{Control, NewSchedule, Source, SourceId};
use tokio::sync::watch;
use tokio::time::Instant;

use crate::claim::SCHEDULER;
use crate::operating::Gauge;
use crate::shared::Shared;
use crate::trouble::until;

/// The periods that an operator may give.
const PERIODS: RangeInclusive<Duration> = Duration::from_millis(1)..=Duration::from_secs(100 * 365 * 86_400);

/// The clock can be set, and a machine can sleep, so a long wait looks at the time again this often.
const LONGEST_SLEEP: Duration = Duration::from_secs(10);

/// A last tick further ahead than this was stored under a wrong clock, and must not silence the schedule.
const CLOCK_SLACK: SignedDuration = SignedDuration::from_hours(1);

/// The most ticks of a cron schedule that are counted as merged at once.
const MOST_MERGED: usize = 1_000;

pub(crate) struct Ticks {
    shared: Arc<Shared>,
    flow: FlowId,
    /// As the app has it, and as it is now.
    own: Timing,
    timing: Timing,
    orders: watch::Receiver<Control>,
    /// The orders that it goes by.
    control: Control,
    /// The latest trigger that it has fired for.
    answered: i64,
    /// Where the last tick is stored. A scheduler has no such place while that does not matter.
    source: Option<SourceId>,
    started: Timestamp,
    last: Option<Timestamp>,
    /// `None` when the schedule has run out.
    due: Option<Timestamp>,
}

/// A reason to run: the schedule, an operator's trigger, or both.
#[derive(Clone, Copy, Default)]
pub(crate) struct Tick {
    pub at: Option<Timestamp>,
    pub trigger: Option<i64>,
}

/// Whether a restart depends on the last tick. By default a fixed frequency just fires again, as in Mule.
/// In a cluster it must not, since a flow starts again each time it moves to another node.
pub(crate) fn needs_last_tick(shared: &Shared, timing: &Timing) -> bool {
    match timing.schedule {
        Schedule::Fixed { period, .. } if timing.missed_ticks == MissedTicks::Latest => {
            shared.member.is_some() && period >= Duration::from_secs(1)
        }
        _ => true,
    }
}

/// The schedule that an operator has given a flow whose own is `own`.
pub fn new_schedule(app: &App, own: &Schedule, new: &NewSchedule) -> Result<Schedule, String> {
    match new {
        NewSchedule::Every(period) if PERIODS.contains(period) => {
            Ok(Schedule::Fixed { period: *period, start_delay: Duration::ZERO })
        }
        NewSchedule::Every(_) => Err("a period must be between 1ms and 100 years".into()),
        NewSchedule::Cron { expression, zone } => {
            let zone = match (zone, own) {
                (Some(name), _) => TimeZone::get(name).map_err(|_| format!("{name:.60?} is not a time zone"))?,
                (None, Schedule::Cron(cron)) => cron.zone().clone(),
                (None, Schedule::Fixed { .. }) => app.environment.time_zone.clone(),
            };
            Cron::parse(expression, zone).map(Schedule::Cron)
        }
    }
}

/// A flow's timing, with the schedule that an operator has given it, if any.
pub(crate) fn in_force(shared: &Shared, flow: FlowId, own: &Timing) -> Timing {
    let new = shared.inboxes[flow.0].control.borrow().schedule.clone();
    match new.map(|new| new_schedule(&shared.app, &own.schedule, &new)) {
        Some(Ok(schedule)) => return Timing { schedule, missed_ticks: own.missed_ticks },
        Some(Err(problem)) => {
            tracing::error!(flow = shared.app.flows[flow.0].name, "keeps its own schedule: {problem}")
        }
        None => {}
    }
    own.clone()
}

impl Ticks {
    pub async fn start(shared: &Arc<Shared>, flow: FlowId, own: &Timing, source: Option<&Source>) -> Self {
        let orders = shared.inboxes[flow.0].control.subscribe();
        let control = orders.borrow().clone();
        let (timing, now) = (in_force(shared, flow, own), shared.clock.now());
        let source = source.filter(|_| !shared.once);
        let mut last = source.filter(|_| needs_last_tick(shared, &timing)).and_then(|source| source.last_tick);
        if let Some(tick) = last.take_if(|tick| tick.duration_since(now) > CLOCK_SLACK) {
            tracing::warn!(
                "a schedule last fired at {tick}, which is in the future; until then it can't tell a missed tick"
            );
        }
        let ticks = Self {
            shared: shared.clone(),
            flow,
            own: own.clone(),
            due: if shared.once { Some(now) } else { first_tick(&timing, last, now) },
            timing,
            orders,
            control,
            answered: 0,
            source: source.map(|source| source.id),
            started: now,
            last,
        };
        if ticks.control.paused_at.is_some() {
            tracing::info!(flow = ticks.name(), "is paused; `plimsoll resume` ends that");
        }
        ticks.gauge().restart();
        ticks.gauge().expect_run(ticks.due, true);
        if last.is_none() && matches!(ticks.timing.schedule, Schedule::Cron(_)) {
            // So that a first tick which falls while the app is down is known to have been missed.
            ticks.record(Tick { at: Some(now), trigger: None }).await;
        }
        ticks
    }

    fn name(&self) -> &str {
        &self.shared.app.flows[self.flow.0].name
    }

    fn gauge(&self) -> &Gauge {
        &self.shared.gauges[self.flow.0]
    }

    /// Whether the next tick fell while the app was down, and must not be merged with others.
    pub fn is_catching_up(&self) -> bool {
        self.timing.missed_ticks == MissedTicks::All && self.due.is_some_and(|due| due <= self.started)
    }

    /// Makes a tick due, for a run that a pause has put off.
    pub fn owe(&mut self) {
        let now = self.shared.clock.now();
        self.due = Some(self.due.map_or(now, |due| due.min(now)));
    }

    /// Waits for the next tick, or a trigger. Those that fell while the caller was busy count as one.
    pub async fn next(&mut self, takes_triggers: bool) -> Tick {
        loop {
            if let Some(tick) = self.take_due(takes_triggers) {
                return tick;
            }
            let now = self.shared.clock.now();
            let due = self.due.filter(|_| self.control.paused_at.is_none());
            let wait = due.map(|due| Duration::try_from(due.duration_since(now)).unwrap_or_default());
            match self.timing.schedule {
                // The clock was set back.
                Schedule::Fixed { period, start_delay } if wait > Some(period.max(start_delay)) => self.due = Some(now),
                _ => tokio::select! {
                    () = until(wait.map(|wait| Instant::now() + wait.min(LONGEST_SLEEP))) => {}
                    Ok(()) = self.orders.changed() => {}
                },
            }
        }
    }

    /// The tick that is due now, if there is one.
    pub fn take_due(&mut self, takes_triggers: bool) -> Option<Tick> {
        let now = self.shared.clock.now();
        self.follow_orders(now);
        let trigger = self.control.trigger.filter(|trigger| takes_triggers && *trigger > self.answered);
        self.answered = trigger.unwrap_or(self.answered);
        let due = self.due.filter(|due| now >= *due && self.control.paused_at.is_none());
        let at = due.map(|due| self.pass(due, now));
        (at.is_some() || trigger.is_some()).then_some(Tick { at, trigger })
    }

    fn pass(&mut self, due: Timestamp, now: Timestamp) -> Timestamp {
        let schedule = &self.timing.schedule;
        let tick = if self.is_catching_up() { due } else { latest_tick(schedule, due, now) };
        self.gauge().merge_ticks(ticks_between(schedule, due, tick));
        (self.last, self.due) = (Some(tick), tick_after(schedule, tick));
        self.gauge().expect_run(self.due, false);
        tick
    }

    fn follow_orders(&mut self, now: Timestamp) {
        let former = std::mem::replace(&mut self.control, self.orders.borrow_and_update().clone());
        if former == self.control || self.shared.once {
            return;
        }
        if former.schedule != self.control.schedule {
            self.timing = in_force(&self.shared, self.flow, &self.own);
            tracing::info!(flow = self.name(), "its schedule is now {}", self.timing.schedule);
            self.due = match (&self.timing.schedule, self.last) {
                (Schedule::Cron(cron), _) => cron.next_after(now),
                (fixed, Some(last)) => tick_after(fixed, last).map(|due| due.max(now)),
                (_, None) => Some(now),
            };
        }
        match (former.paused_at, self.control.paused_at) {
            (None, Some(_)) => tracing::info!(flow = self.name(), "is paused"),
            (Some(_), None) => {
                tracing::info!(flow = self.name(), "is resumed");
                if let Some(due) = self.due.filter(|due| *due < now) {
                    let missed = latest_tick(&self.timing.schedule, due, now);
                    let is_skipped = self.timing.missed_ticks == MissedTicks::Skip;
                    self.due = if is_skipped { tick_after(&self.timing.schedule, missed) } else { Some(missed) };
                }
            }
            _ => {}
        }
        self.gauge().expect_run(self.due, true);
    }

    /// Stores that a tick's run has ended. Until then, a crash makes it fire again.
    pub async fn record(&self, tick: Tick) {
        let store = &self.shared.store;
        if let Some(at) = tick.at.filter(|_| !self.shared.once && needs_last_tick(&self.shared, &self.timing))
            && let Err(error) = self.store_tick(at).await
        {
            tracing::warn!("the last tick was not stored, so a restart may repeat it: {error}");
        }
        if let Some(trigger) = tick.trigger
            && let Err(error) = store.answer_trigger(self.name(), trigger).await
        {
            tracing::warn!("the answer to a trigger was not stored, so a restart may repeat it: {error}");
        }
    }

    async fn store_tick(&self, at: Timestamp) -> plimsoll_store::Result<()> {
        let store = &self.shared.store;
        let source = match self.source {
            Some(source) => source,
            // It started under a schedule that needed no state.
            None => store.add_source(self.name(), SCHEDULER).await?.id,
        };
        store.record_tick(source, at).await
    }
}

/// A last tick, from `last` on, that leaves only the latest of the ticks up to `now` to be made up.
pub fn before_latest_tick(schedule: &Schedule, last: Timestamp, now: Timestamp) -> Timestamp {
    let leaves_one = |tick| tick_after(schedule, tick).is_some_and(|next| next <= now);
    match schedule {
        _ if !leaves_one(last) => last,
        Schedule::Fixed { period, .. } => latest_tick(schedule, last, now).checked_sub(*period).unwrap_or(last),
        // A cron expression can only be asked for its next tick.
        Schedule::Cron(_) => {
            let (mut early, mut late) = (last, now);
            while late.duration_since(early) > SignedDuration::from_secs(1) {
                let middle = early + late.duration_since(early) / 2;
                *if leaves_one(middle) { &mut early } else { &mut late } = middle;
            }
            early
        }
    }
}

/// How many ticks follow `first` up to `last`.
fn ticks_between(schedule: &Schedule, first: Timestamp, last: Timestamp) -> u64 {
    match schedule {
        Schedule::Fixed { period, .. } => {
            (last.duration_since(first).unsigned_abs().as_nanos() / period.as_nanos().max(1)) as u64
        }
        Schedule::Cron(cron) => {
            let later = std::iter::successors(cron.next_after(first), |tick| cron.next_after(*tick));
            later.take_while(|tick| *tick <= last).take(MOST_MERGED).count() as u64
        }
    }
}

fn first_tick(timing: &Timing, last: Option<Timestamp>, now: Timestamp) -> Option<Timestamp> {
    let schedule = &timing.schedule;
    let Some(last) = last else {
        return match schedule {
            Schedule::Fixed { start_delay, .. } => now.checked_add(*start_delay).ok(),
            Schedule::Cron(cron) => cron.next_after(now),
        };
    };
    match tick_after(schedule, last)? {
        due if due < now && timing.missed_ticks == MissedTicks::Skip => {
            tick_after(schedule, latest_tick(schedule, due, now))
        }
        due => Some(due),
    }
}

fn tick_after(schedule: &Schedule, tick: Timestamp) -> Option<Timestamp> {
    match schedule {
        Schedule::Fixed { period, .. } => tick.checked_add(*period).ok(),
        Schedule::Cron(cron) => cron.next_after(tick),
    }
}

/// A time that stands for every tick from `due` up to `now`.
fn latest_tick(schedule: &Schedule, due: Timestamp, now: Timestamp) -> Timestamp {
    let Schedule::Fixed { period, .. } = schedule else { return now };
    let excess = now.duration_since(due).unsigned_abs().as_nanos() % period.as_nanos().max(1);
    now.checked_sub(Duration::from_nanos_u128(excess)).unwrap_or(now)
}
