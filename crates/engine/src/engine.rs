//! Starting and stopping an app.

use std::sync::Arc;
use std::time::Duration;

use futures_util::FutureExt;
use futures_util::future::BoxFuture;
use plimsoll_model::{App, FlowId, Trigger};
use plimsoll_sdk::{Config, Error, Listener};
use plimsoll_store::{Source, Store};
use tokio::sync::Semaphore;
use tokio::task::JoinSet;
use tokio_util::sync::CancellationToken;

use crate::claim::{SCHEDULER, claim, report_orphans};
use crate::cluster::{Member, Role, hold};
use crate::operating::{Gauge, Inbox, Reporter, StepCounts, follow_orders, look_for_orders};
use crate::scheduler::{self, Scheduled};
use crate::services::store_error;
use crate::shared::{Common, Shared};
use crate::{Clock, SystemClock, Tally, batch, listener, polled, queues, services, ticks};

/// How long listeners, and then what runs have left going, get after a stop.
const DRAIN: Duration = Duration::from_secs(25);

/// How long a store that is out of reach may hold up the exit for a last report.
const LAST_REPORT: Duration = Duration::from_secs(2);

const LOOK_EVERY: Duration = Duration::from_millis(500);

/// An app that is ready to run on a store.
pub struct Engine {
    app: Arc<App>,
    store: Arc<dyn Store>,
    clock: Arc<dyn Clock>,
    once: bool,
    tally: Arc<Tally>,
    history: Duration,
    look_every: Duration,
    is_reporting: bool,
    step_counts: Option<Arc<StepCounts>>,
}

impl Engine {
    /// How long runs and the ids of items are remembered, unless [`with_history`](Self::with_history) says.
    pub const HISTORY: Duration = Duration::from_secs(7 * 86_400);

    /// An engine that runs until it is stopped, on the machine's clock.
    pub fn new(app: App, store: Arc<dyn Store>) -> Self {
        let (app, clock) = (Arc::new(app), Arc::new(SystemClock));
        Self {
            app,
            store,
            clock,
            once: false,
            tally: Arc::default(),
            history: Self::HISTORY,
            look_every: LOOK_EVERY,
            is_reporting: true,
            step_counts: None,
        }
    }

    /// Uses another clock.
    #[must_use]
    pub fn with_clock(mut self, clock: Arc<dyn Clock>) -> Self {
        self.clock = clock;
        self
    }

    /// Whether to fire each trigger once, finish all stored work, and end.
    #[must_use]
    pub fn once(mut self, once: bool) -> Self {
        self.once = once;
        self
    }

    /// Remembers runs and the ids of items for so long. With zero, it stores neither.
    #[must_use]
    pub fn with_history(mut self, history: Duration) -> Self {
        self.history = history;
        self
    }

    /// Looks for orders at another pace, which its reports follow. It is for tests that skip through hours.
    #[doc(hidden)]
    #[must_use]
    pub fn looking_every(mut self, period: Duration) -> Self {
        self.look_every = period;
        self
    }

    /// Stores no reports. It is for tests that crash at every write, which those would multiply.
    #[doc(hidden)]
    #[must_use]
    pub fn without_reports(mut self) -> Self {
        self.is_reporting = false;
        self
    }

    /// The app that it runs.
    pub fn app(&self) -> Arc<App> {
        self.app.clone()
    }

    /// Makes it count how often each step runs and fails.
    pub fn count_steps(&mut self) -> Arc<StepCounts> {
        self.step_counts.get_or_insert_with(|| Arc::new(StepCounts::new())).clone()
    }

    /// The run's counts.
    pub fn tally(&self) -> Arc<Tally> {
        self.tally.clone()
    }

    /// Runs until `stop` is ready, and then drains. An error means that the app could not be started.
    ///
    /// Dropping the future is like a crash: nothing is lost.
    pub async fn run(self, stop: impl Future<Output = ()>) -> Result<(), Error> {
        let stopping = CancellationToken::new();
        tokio::select! {
            result = self.boxed_run(stopping.clone()) => result,
            never = async {
                stop.await;
                stopping.cancel();
                std::future::pending().await
            } => never,
        }
    }

    /// Boxed, so that the engine is compiled here and not again in each crate that awaits it.
    fn boxed_run(self, stopping: CancellationToken) -> BoxFuture<'static, Result<(), Error>> {
        Box::pin(self.run_until(stopping))
    }

    async fn run_until(self, stopping: CancellationToken) -> Result<(), Error> {
        let is_reporting = self.is_reporting;
        let shared = Arc::new(self.into_shared());
        let (mut started, mut beats) = (Vec::new(), JoinSet::new());
        if let Some(member) = &shared.member {
            member.join().await.map_err(store_error)?;
            beats.spawn(member.clone().keep());
        }
        let (ended, mut reporting) = (CancellationToken::new(), JoinSet::new());
        if is_reporting {
            let (shared, ended) = (shared.clone(), ended.clone());
            reporting.spawn(async move { Reporter::new(&shared).run(&ended).await });
        }
        let result = run_flows(&shared, &mut started, &stopping).await;
        for config in started.iter().rev() {
            config.stop().await;
        }
        ended.cancel();
        let _ = tokio::time::timeout(LAST_REPORT, reporting.join_next()).await;
        beats.shutdown().await;
        if let Some(member) = &shared.member {
            member.leave().await;
        }
        result
    }

    pub(crate) fn into_shared(self) -> Shared {
        let Self { app, store, clock, once, tally, history, look_every, step_counts, .. } = self;
        let slots = |limit: usize| Arc::new(Semaphore::new(limit.min(Semaphore::MAX_PERMITS)));
        let flow_slots = app.flows.iter().map(|flow| flow.max_concurrency.map(slots)).collect();
        let services = services(store.clone(), clock.clone());
        let (activity, async_slots, queues, jobs, bench) = Default::default();
        let member = Member::of(&store, once);
        let (inboxes, gauges) = (app.flows.iter().map(|_| Inbox::default()).collect(), Gauge::all_of(&app));
        let common = Common {
            app,
            clock,
            member,
            once,
            tally,
            flow_slots,
            activity,
            async_slots,
            queues,
            jobs,
            bench,
            inboxes,
            gauges,
            history,
            look_every,
            step_counts,
        };
        Shared { common: Arc::new(common), store, services, warrant: None }
    }
}

async fn run_flows(
    shared: &Arc<Shared>,
    started: &mut Vec<Arc<dyn Config>>,
    stop: &CancellationToken,
) -> Result<(), Error> {
    for (name, config) in &shared.app.configs {
        let Some(result) = stop.run_until_cancelled(config.start(&shared.services)).await else { return Ok(()) };
        result.map_err(|error| Error::new(error.error_type(), format_args!("`{name}`: {}", error.message())))?;
        started.push(config.clone());
    }
    // These serve the triggers' runs, so under `--once` they go on until nothing else does.
    let (mut services, services_stop) = (JoinSet::new(), stop.child_token());
    queues::start(shared, &mut services, &services_stop).await?;
    services.spawn(batch::start(shared, services_stop.clone()).await?);
    let listeners = start_listeners(shared).await?;
    let triggers = start_flows(shared, stop).await.map_err(store_error)?;
    let mut following = JoinSet::new();
    following.spawn(follow_orders(shared.clone()));
    let serve = async {
        join(shared, triggers, stop).await;
        let is_serving = !listeners.is_empty() || !shared.app.queues.is_empty() || !shared.app.batch_jobs.is_empty();
        if is_serving && !shared.once {
            stop.cancelled().await;
        }
        finish_activity(shared, stop).await;
        services_stop.cancel();
    };
    let listen = async {
        services_stop.cancelled().await;
        let stopping = futures_util::future::join_all(listeners.iter().map(|listener| listener.stop()));
        if tokio::time::timeout(DRAIN, stopping).await.is_err() {
            tracing::error!("requests were cut off {DRAIN:?} after the stop");
        }
    };
    tokio::join!(serve, listen, join(shared, services, stop));
    Ok(())
}

async fn join(shared: &Shared, mut tasks: JoinSet<()>, stop: &CancellationToken) {
    while let Some(ended) = tasks.join_next().await {
        if let Err(error) = ended {
            tracing::error!("a flow has died, so the app stops; nothing stored is lost: {error}");
            shared.tally.add_failure();
            stop.cancel();
        }
    }
}

async fn finish_activity(shared: &Shared, stop: &CancellationToken) {
    shared.activity.close();
    if stop.run_until_cancelled(shared.activity.wait()).await.is_none()
        && tokio::time::timeout(DRAIN, shared.activity.wait()).await.is_err()
    {
        tracing::error!("a run was cut off {DRAIN:?} after the stop");
        shared.tally.add_failure();
    }
}

pub(crate) async fn start_listeners(shared: &Arc<Shared>) -> Result<Vec<Arc<dyn Listener>>, Error> {
    let mut started = Vec::new();
    for (id, flow) in shared.app.flows.iter().enumerate().filter(|(_, flow)| !flow.stopped) {
        let Some(Trigger::Listener(listening)) = &flow.trigger else { continue };
        let result = listening.listener.start(listener::dispatcher(shared.clone(), FlowId(id))).await;
        result.map_err(|error| Error::new(error.error_type(), format_args!("`{}`: {}", flow.name, error.message())))?;
        started.push(listening.listener.clone());
    }
    Ok(started)
}

pub(crate) async fn start_flows(shared: &Arc<Shared>, stop: &CancellationToken) -> plimsoll_store::Result<JoinSet<()>> {
    let (app, store) = (&shared.app, &*shared.store);
    // A claim may rename a flow's orders, and no flow may start before it has them.
    let mut starts: Vec<BoxFuture<'static, ()>> = Vec::new();
    look_for_orders(shared).await?;
    for (id, flow) in app.flows.iter().enumerate() {
        let Some(trigger) = flow.trigger.as_ref().filter(|_| !flow.stopped) else { continue };
        match trigger {
            Trigger::Polling(polling) => match claim(store, app, flow, &polling.source.info().fingerprint).await? {
                Ok(source) => starts.push(start_polling(shared, FlowId(id), trigger, source, stop)),
                Err(refusal) => {
                    tracing::error!(flow = flow.name, "not started: {refusal}");
                    shared.gauges[id].hold(format_args!("not started: {refusal}"));
                    shared.tally.add_failure();
                    if !shared.once {
                        starts.push(await_decision(shared.clone(), FlowId(id), stop.clone()).boxed());
                    }
                }
            },
            Trigger::Listener(_) | Trigger::Queue(_) => {
                tracing::info!(flow = flow.name, "listening; guarantee: {}", trigger.guarantee())
            }
            Trigger::Scheduler { timing, disallow_concurrent } => {
                let needs_state = ticks::needs_last_tick(shared, &ticks::in_force(shared, FlowId(id), timing))
                    || shared.member.is_some();
                let source = if needs_state { claim(store, app, flow, SCHEDULER).await?.ok() } else { None };
                tracing::info!(flow = flow.name, "scheduled; guarantee: {}", trigger.guarantee());
                let (flow, timing, disallow_concurrent) = (FlowId(id), timing.clone(), *disallow_concurrent);
                let run = move |shared, source, stop| {
                    scheduler::run(
                        shared,
                        Scheduled { flow, timing: timing.clone(), disallow_concurrent, source },
                        stop,
                    )
                };
                starts.push(match source {
                    Some(source) => {
                        let run = move |shared, it, stop| run(shared, Some(it), stop);
                        as_holder(shared.clone(), source, stop.clone(), run).boxed()
                    }
                    None => run(shared.clone(), None, stop.clone()).boxed(),
                });
            }
        }
    }
    report_orphans(store, app).await?;
    if app.flows.iter().all(|flow| flow.trigger.is_none() || flow.stopped) {
        tracing::warn!("there is nothing to run: no started flow has a source");
    }
    look_for_orders(shared).await?;
    Ok(starts.into_iter().collect())
}

fn start_polling(
    shared: &Arc<Shared>,
    id: FlowId,
    trigger: &Trigger,
    source: Source,
    stop: &CancellationToken,
) -> BoxFuture<'static, ()> {
    tracing::info!(flow = source.flow, "polling {}; guarantee: {}", source.fingerprint, trigger.guarantee());
    let run = move |shared, source, stop| polled::run(shared, id, source, stop);
    as_holder(shared.clone(), source, stop.clone(), run).boxed()
}

/// Starts a flow whose state was refused, once an operator has kept or reset that.
async fn await_decision(shared: Arc<Shared>, id: FlowId, stop: CancellationToken) {
    let flow = &shared.app.flows[id.0];
    let Some(trigger @ Trigger::Polling(polling)) = &flow.trigger else { return };
    let fingerprint = polling.source.info().fingerprint;
    while stop.run_until_cancelled(tokio::time::sleep(shared.look_every)).await.is_some() {
        if let Ok(Ok(source)) = claim(&*shared.store, &shared.app, flow, &fingerprint).await
            && look_for_orders(&shared).await.is_ok()
        {
            shared.gauges[id.0].release();
            return start_polling(&shared, id, trigger, source, &stop).await;
        }
    }
}

/// Runs a trigger whenever this node has its lease, on its state as the last holder left it.
async fn as_holder<F: Future<Output = ()>>(
    shared: Arc<Shared>,
    claimed: Source,
    stop: CancellationToken,
    run: impl Fn(Arc<Shared>, Source, CancellationToken) -> F,
) {
    let role = Role { source: claimed.id, name: format!("the flow `{}`", claimed.flow), is_needed: false };
    let (run, claimed) = (&run, &claimed);
    let work = |shared: Arc<Shared>, stop| async move {
        match if shared.member.is_some() { shared.store.source(claimed.id).await } else { Ok(claimed.clone()) } {
            Ok(source) => run(shared, source, stop).await,
            Err(error) => {
                tracing::error!(flow = claimed.flow, "not started: {error}");
                shared.tally.add_failure();
            }
        }
    };
    hold(shared, role, stop, work).await;
}
