//! The task of one job: which instances run, and what an outage does to them.

use std::collections::HashSet;
use std::fmt::Display;
use std::num::NonZero;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use parking_lot::Mutex;
use plimsoll_model::{BatchJob, BatchScheduling, FlowId};
use plimsoll_sdk::Error;
use plimsoll_store::{InstanceId, SourceId};
use tokio::sync::{Notify, Semaphore};
use tokio::task::JoinSet;
use tokio_util::sync::CancellationToken;
use tokio_util::task::task_tracker::TaskTrackerToken;

use super::doubt::Doubt;
use super::instance::Part;
use super::replay::load_replays;
use super::stage::Stages;
use super::{Stopped, instance, report, sharing};
use crate::flow::joined;
use crate::operating::Gauge;
use crate::services::store_error;
use crate::shared::Shared;
use crate::trouble::{Trouble, until};

/// The most blocks at once, whatever `maxConcurrency` says.
const MAX_CONCURRENCY: usize = 2_000;
/// How many instances take turns under `ROUND_ROBIN`.
const MAX_TAKING_TURNS: usize = 16;
/// How often a running app looks for what operators have stored.
const CHECK_EVERY: Duration = Duration::from_secs(1);

pub(super) struct Job {
    pub id: SourceId,
    pub flow: FlowId,
    pub model: Arc<BatchJob>,
    pub stages: Stages,
    pub concurrency: usize,
    pub doubt: Doubt,
    /// One for each block that may run. It is fair, so instances take turns.
    pub slots: Arc<Semaphore>,
    /// Cancelled when the app stops, or the job gives up.
    pub stop: CancellationToken,
    /// Told when an instance ends.
    pub room: Notify,
    /// Set when there may be an instance that the task has not seen. It keeps the app from ending.
    pub news: Mutex<Option<TaskTrackerToken>>,
    pub has_news: Notify,
    outage: Mutex<Trouble>,
    has_given_up: AtomicBool,
    /// If this is the job under its lease: the job as this node's flows and shares know it.
    pub front: Option<Arc<Job>>,
}

impl Job {
    pub fn new(id: SourceId, flow: FlowId, model: Arc<BatchJob>, stop: CancellationToken) -> Self {
        let cores = || std::thread::available_parallelism().map_or(1, NonZero::get);
        let concurrency = model.max_concurrency.unwrap_or_else(|| 2 * cores()).min(MAX_CONCURRENCY);
        let (stages, slots) = (Stages::of(&model), Arc::new(Semaphore::new(concurrency)));
        let doubt = Doubt::of(&model, concurrency);
        let (room, news, has_news, outage, has_given_up) = Default::default();
        Self {
            id,
            flow,
            model,
            stages,
            concurrency,
            doubt,
            slots,
            stop,
            room,
            news,
            has_news,
            outage,
            has_given_up,
            front: None,
        }
    }

    /// The job for one term of its lease.
    pub fn for_term(self: &Arc<Self>, stop: CancellationToken) -> Self {
        Self {
            slots: self.slots.clone(),
            front: Some(self.clone()),
            ..Self::new(self.id, self.flow, self.model.clone(), stop)
        }
    }

    /// How many of its instances may run at once.
    pub fn instance_limit(&self) -> usize {
        if self.model.scheduling == BatchScheduling::RoundRobin { MAX_TAKING_TURNS } else { 1 }
    }

    /// Makes the task look for instances.
    pub fn wake(&self, shared: &Shared) {
        let mut news = self.news.lock();
        if !self.stop.is_cancelled() {
            *news = Some(shared.activity.token());
            self.has_news.notify_one();
        }
    }

    pub fn flow_name<'a>(&self, shared: &'a Shared) -> &'a str {
        &shared.app.flows[self.flow.0].name
    }

    fn gauge<'a>(&self, shared: &'a Shared) -> &'a Gauge {
        let earlier = shared.app.batch_jobs.iter().take_while(|(_, model)| !Arc::ptr_eq(model, &self.model)).count();
        &shared.gauges[shared.app.flows.len() + earlier]
    }

    /// Whether waiting for an instance to end would be in vain.
    pub fn is_stalled(&self) -> bool {
        self.stop.is_cancelled() || self.outage.lock().retry_at().is_some()
    }

    /// Waits out one turn of an outage. `trouble` is that of the caller's own attempts.
    pub async fn hold(&self, shared: &Shared, trouble: &mut Trouble, outage: impl Display) -> Result<(), Stopped> {
        self.note_outage(shared, trouble, outage)?;
        self.stop.run_until_cancelled(until(trouble.retry_at())).await.ok_or(Stopped)
    }

    /// Fails if the outage has lasted longer than `--once` or a stop waits.
    pub fn note_outage(&self, shared: &Shared, trouble: &mut Trouble, outage: impl Display) -> Result<(), Stopped> {
        trouble.note(&outage);
        let mut known = self.outage.lock();
        // Workers fail with different words, each of which would be news.
        if known.note(&"") {
            let (flow, name) = (self.flow_name(shared), &self.model.name);
            tracing::warn!(flow, "the batch job `{name}` is held by an outage, and will try again: {outage}");
            self.gauge(shared).hold(&outage);
        }
        match (shared.once || self.stop.is_cancelled()) && trouble.outlasts_patience() {
            true => Err(self.give_up(shared, format_args!("it gave up on the outage: {outage}"))),
            false => Ok(()),
        }
    }

    /// Notes that an attempt has got through.
    pub fn release(&self, shared: &Shared, trouble: &mut Trouble) {
        if trouble.clear() && self.outage.lock().clear() {
            tracing::info!(flow = self.flow_name(shared), "the outage of the batch job `{}` is over", self.model.name);
            self.gauge(shared).release();
        }
    }

    /// Stops the job for the rest of this run.
    pub fn give_up(&self, shared: &Shared, why: impl Display) -> Stopped {
        if !self.has_given_up.swap(true, Ordering::Relaxed) {
            let (flow, name) = (self.flow_name(shared), &self.model.name);
            tracing::error!(flow, "the batch job `{name}` stopped; its records stay stored for the next run: {why}");
            self.gauge(shared).hold(format_args!("stopped until the app is restarted: {why}"));
            shared.tally.add_failure();
        }
        self.stop.cancel();
        Stopped
    }

    /// Repeats a call on the store until it works.
    pub async fn patiently<T, F: Future<Output = plimsoll_store::Result<T>>>(
        &self,
        shared: &Shared,
        call: impl Fn() -> F,
    ) -> Result<T, Stopped> {
        let mut trouble = Trouble::default();
        loop {
            match call().await {
                Ok(result) => {
                    self.release(shared, &mut trouble);
                    return Ok(result);
                }
                Err(error @ plimsoll_store::Error::Unreadable(_)) => return Err(self.give_up(shared, error)),
                Err(error) => self.hold(shared, &mut trouble, error).await?,
            }
        }
    }
}

pub(super) async fn run(shared: Arc<Shared>, job: Arc<Job>) {
    let (mut tasks, mut running) = (JoinSet::new(), HashSet::new());
    let (mut activity, mut trouble) = (None, Trouble::default());
    job.gauge(&shared).restart();
    while !job.stop.is_cancelled() {
        activity = job.news.lock().take().or(activity);
        match start_instances(&shared, &job, &mut tasks, &mut running).await {
            Ok(()) => job.release(&shared, &mut trouble),
            Err(error) => {
                let _ = job.hold(&shared, &mut trouble, error).await;
                continue;
            }
        }
        activity = if tasks.is_empty() { None } else { activity.or_else(|| Some(shared.activity.token())) };
        tokio::select! {
            biased;
            () = job.stop.cancelled() => {}
            Some(ended) = tasks.join_next() => {
                running.remove(&joined(ended).await);
                job.room.notify_one();
            }
            () = job.has_news.notified() => {}
            () = tokio::time::sleep(CHECK_EVERY), if !shared.once => {}
            () = tokio::time::sleep(sharing::LOOK_EVERY), if shared.member.is_some() => {}
        }
    }
    while let Some(ended) = tasks.join_next().await {
        joined(ended).await;
    }
    job.news.lock().take();
    job.room.notify_waiters();
}

async fn start_instances(
    shared: &Arc<Shared>,
    job: &Arc<Job>,
    tasks: &mut JoinSet<InstanceId>,
    running: &mut HashSet<InstanceId>,
) -> Result<(), Error> {
    let limit = job.instance_limit();
    if running.len() >= limit {
        return Ok(());
    }
    load_replays(shared, job).await?;
    for stored in shared.store.running_instances(job.id).await.map_err(store_error)? {
        if running.len() < limit && running.insert(stored.id) {
            let (id, shared, job) = (stored.id, shared.clone(), job.clone());
            tasks.spawn(async move {
                report::log_start(&shared, &job, &stored);
                if let Ok(stored) = sharing::share_out(&shared, &job, stored).await {
                    let _ = instance::run(shared, job, stored, Part::Whole).await;
                }
                id
            });
        }
    }
    Ok(())
}
