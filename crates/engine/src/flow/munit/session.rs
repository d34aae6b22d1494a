//! Running a suite's tests on a loaded app.

use std::sync::Arc;
use std::time::Duration;

use plimsoll_model::munit::{ExpectedError, Suite, Test};
use plimsoll_model::{App, FlowId};
use plimsoll_sdk::{Error, Listener, Message, Value};
use plimsoll_store::Store;
use tokio::sync::OnceCell;
use tokio::task::JoinSet;
use tokio_util::sync::CancellationToken;

use super::Scene;
use crate::engine::{start_flows, start_listeners};
use crate::flow::mule3::exception;
use crate::flow::{Event, Failure, Run, joined};
use crate::services::store_error;
use crate::shared::Shared;
use crate::{Engine, batch, queues};

/// How long sources and jobs get to stop.
const DRAIN: Duration = Duration::from_secs(5);
/// How long a suite's or a test's hooks may take.
const HOOK_TIMEOUT: Duration = Duration::from_secs(120);
/// Classes that every exception is taken to have.
const ANY_EXCEPTION: [&str; 3] = ["java.lang.Throwable", "java.lang.Exception", "java.lang.RuntimeException"];

/// How a test or a hook ended.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Outcome {
    /// All went well.
    Passed,
    /// Nothing went wrong, but some of its steps did not run, for this reason.
    PassedInPart(&'static str),
    /// An assertion or an expectation did not hold.
    Failed(String),
    /// An error that was not expected ended it.
    Broke(String),
    /// It was cut off, and what it began may still be running.
    TimedOut(Duration),
}

/// An app that runs only what its suite asks for. A source starts once, so a test that has any needs a session of its own.
pub struct TestSession {
    shared: Arc<Shared>,
    services: JoinSet<()>,
    stop: CancellationToken,
}

impl TestSession {
    /// Starts the app's queues and batch jobs.
    pub async fn open(mut app: App, store: Arc<dyn Store>) -> Result<Self, Error> {
        app.suite.get_or_insert_default();
        let shared = Arc::new(Engine::new(app, store).into_shared());
        let (mut services, stop) = (JoinSet::new(), CancellationToken::new());
        // So that waiting for it ends whenever nothing is going on.
        shared.activity.close();
        queues::start(&shared, &mut services, &stop).await?;
        services.spawn(batch::start(&shared, stop.clone()).await?);
        Ok(Self { shared, services, stop })
    }

    /// Runs flows such as [`Suite::before_suite`].
    pub async fn run_hooks(&self, hooks: &[FlowId]) -> Outcome {
        *self.shared.bench.scene.lock() = Scene::default();
        let (shared, hooks) = (self.shared.clone(), hooks.to_vec());
        within(HOOK_TIMEOUT, async move { hook_outcome(&shared, &hooks).await }).await
    }

    /// Runs one of [`Suite::tests`], with its hooks.
    pub async fn run_test(&self, index: usize) -> Outcome {
        let Some(test) = suite(&self.shared).and_then(|suite| suite.tests.get(index)) else {
            return Outcome::Broke("the suite has changed".into());
        };
        *self.shared.bench.scene.lock() = Scene::default();
        let (shared, stop) = (self.shared.clone(), self.stop.child_token());
        let _stop_sources = stop.clone().drop_guard();
        let run = async move {
            let suite = suite(&shared);
            let Some((suite, test)) = suite.zip(suite.and_then(|it| it.tests.get(index))) else { unreachable!() };
            run_test(&shared, suite, test, &stop).await
        };
        let outcome = within(test.timeout, run).await;
        self.shared.bench.scene.lock().failures.clear();
        let shared = self.shared.clone();
        let after = async move { hook_outcome(&shared, suite(&shared).map_or(&[], |it| &it.after_test)).await };
        match (outcome, within(HOOK_TIMEOUT, after).await) {
            (outcome, Outcome::Passed) => outcome,
            (Outcome::Passed | Outcome::PassedInPart(_), after) => after,
            (outcome, _) => outcome,
        }
    }

    /// Stops all that was started.
    pub async fn close(mut self) {
        self.stop.cancel();
        let _ = tokio::time::timeout(DRAIN, async { while self.services.join_next().await.is_some() {} }).await;
        let started = self.shared.bench.configs.get().into_iter().flatten();
        for ((_, config), _) in self.shared.app.configs.iter().zip(started).filter(|(_, it)| it.initialized()) {
            config.stop().await;
        }
    }
}

fn suite(shared: &Shared) -> Option<&Suite> {
    shared.app.suite.as_ref()
}

/// In a task, so that a script which blocks can't hold up the clock.
async fn within(limit: Duration, work: impl Future<Output = Outcome> + Send + 'static) -> Outcome {
    let mut task = tokio::spawn(work);
    match tokio::time::timeout(limit, &mut task).await {
        Ok(ended) => joined(ended).await,
        Err(_) => {
            task.abort();
            Outcome::TimedOut(limit)
        }
    }
}

/// Starts those of the named configs that are not yet started.
pub(super) async fn start_configs(shared: &Shared, names: &[String]) -> Result<(), Error> {
    let configs = &shared.app.configs;
    let started = shared.bench.configs.get_or_init(|| configs.iter().map(|_| OnceCell::new()).collect());
    for ((name, config), started) in configs.iter().zip(started).filter(|((name, _), _)| names.contains(name)) {
        let result = started.get_or_try_init(|| config.start(&shared.services)).await;
        result.map_err(|error| Error::new(error.error_type(), format_args!("`{name}`: {}", error.message())))?;
    }
    Ok(())
}

fn new_event(shared: &Shared) -> Event {
    Event::new(Message::default(), shared.correlation_id())
}

async fn run_hooks(shared: &Arc<Shared>, hooks: &[FlowId], event: &mut Event) -> Result<(), Failure> {
    for hook in hooks {
        let mut run = Run::new(shared, *hook);
        let result = run.execute(event).await;
        run.receipts.conclude(result).await?;
    }
    Ok(())
}

async fn hook_outcome(shared: &Arc<Shared>, hooks: &[FlowId]) -> Outcome {
    let result = run_hooks(shared, hooks, &mut new_event(shared)).await;
    failed_assertion(shared).unwrap_or_else(|| result.map_or_else(broke, |()| Outcome::Passed))
}

fn broke(failure: Failure) -> Outcome {
    Outcome::Broke(failure.to_string())
}

fn failed_assertion(shared: &Shared) -> Option<Outcome> {
    shared.bench.scene.lock().failures.first().cloned().map(Outcome::Failed)
}

#[derive(Default)]
struct Sources {
    listeners: Vec<Arc<dyn Listener>>,
    tasks: JoinSet<()>,
}

async fn run_test(shared: &Arc<Shared>, suite: &Suite, test: &Test, stop: &CancellationToken) -> Outcome {
    let (mut event, mut run, mut sources) = (new_event(shared), Run::new(shared, test.flow), Sources::default());
    if let Err(failure) = run_hooks(shared, &suite.before_test, &mut event).await {
        return failed_assertion(shared).unwrap_or_else(|| broke(failure));
    }
    let mut result = run.execute_steps(&test.behavior, &mut event).await;
    if result.is_ok() && !test.sources.is_empty() {
        match start_sources(shared, suite, stop).await {
            Ok(started) => sources = started,
            Err(error) => return broke(error.into()),
        }
    }
    if result.is_ok() {
        result = run.execute_steps(&test.execution, &mut event).await;
    }
    result = run.receipts.conclude(result).await;
    shared.activity.wait().await;
    let is_validated = result.is_ok() || test.validation.is_empty();
    if result.is_ok() {
        let validated = run.execute_steps(&test.validation, &mut event).await;
        result = run.receipts.conclude(validated).await;
        shared.activity.wait().await;
    }
    stop.cancel();
    let stopping = futures_util::future::join_all(sources.listeners.iter().map(|listener| listener.stop()));
    let _ = tokio::time::timeout(DRAIN, async { tokio::join!(stopping, sources.tasks.join_all()) }).await;

    let expects_assertion =
        test.expected.as_ref().and_then(|it| it.class.as_deref()) == Some("java.lang.AssertionError");
    match (failed_assertion(shared), result, &test.expected) {
        (Some(_), ..) if expects_assertion => Outcome::Passed,
        (Some(failed), ..) => failed,
        (None, Ok(()), None) if event.is_stopped => {
            Outcome::PassedInPart("a filter stopped the event, so no later step of the test ran")
        }
        (None, Ok(()), None) => Outcome::Passed,
        (None, Ok(()), Some(_)) => {
            Outcome::Failed(format!("expected an error, but there was none\nin {}", place(&run)))
        }
        (None, Err(failure), Some(expected)) if !run.is_critical(&failure) => {
            event.error = Some(Arc::new(failure.clone()));
            match unmet(expected, &failure, &mut run, &event) {
                Some(wanted) => Outcome::Failed(format!("expected an error {wanted}, but got {failure}")),
                None if is_validated => Outcome::Passed,
                None => Outcome::PassedInPart("as in MUnit, its validation did not run after the expected error"),
            }
        }
        (None, Err(failure), _) => broke(failure),
    }
}

fn place(run: &Run<'_>) -> String {
    format!("munit:test at {}", run.flow.place)
}

async fn start_sources(shared: &Arc<Shared>, suite: &Suite, stop: &CancellationToken) -> Result<Sources, Error> {
    start_configs(shared, &suite.source_configs).await?;
    Ok(Sources {
        listeners: start_listeners(shared).await?,
        tasks: start_flows(shared, stop).await.map_err(store_error)?,
    })
}

/// The first expectation that a failure does not meet, in words.
fn unmet(expected: &ExpectedError, failure: &Failure, run: &mut Run<'_>, event: &Event) -> Option<String> {
    let types = &run.shared.app.error_types;
    if let Some(first) = expected.types.first().filter(|_| !failure.matches(&expected.types, types)) {
        return Some(format!("of type {}:{}", first.namespace, first.identifier));
    }
    let error = failure.to_value(types);
    let says = |part: &str| {
        ["description", "detailedDescription"]
            .iter()
            .filter_map(|key| error.get(key)?.as_str())
            .any(|it| it.contains(part))
    };
    if let Some(part) = expected.description.as_deref().filter(|part| !says(part)) {
        return Some(format!("that says {part:?}"));
    }
    let thrown = exception(&failure.error);
    let is_thrown = |class: &str| {
        let mut causes = thrown.get("causes").and_then(Value::as_array).into_iter().flat_map(|it| it.iter());
        ANY_EXCEPTION.contains(&class) || causes.any(|cause| cause.as_str() == Some(class))
    };
    if let Some(class) = expected.class.as_deref().filter(|class| !is_thrown(class)) {
        return Some(format!("of class {class}"));
    }
    match run.evaluate_condition(expected.condition.as_ref()?, event) {
        Ok(holds) => (!holds).then(|| "that meets `expectException`".into()),
        Err(error) => Some(format!("that meets `expectException` ({error})")),
    }
}
