//! What a running app shows to whoever is on call: the dashboard, the HTTP API, metrics and alerts.
//!
//! Every operation is one of `plimsoll_admin`. The dashboard, in `pages/`, is a client of the API like any other.

mod access;
mod alerts;
mod api;
mod metrics;
mod pages;
mod redact;
mod reply;
pub mod sandbox;
mod server;
mod watch;

use std::collections::HashMap;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use futures_util::future::BoxFuture;
use parking_lot::Mutex;
use plimsoll_admin::{Admin, Sample};
use plimsoll_engine::StepCounts;
use plimsoll_model::App;
use tokio::net::TcpListener;
use tokio::task::JoinSet;

pub use self::access::{Token, Tokens};
pub use self::alerts::Webhook;
use self::watch::Watch;

/// Makes a test poll of the flow with this name.
pub type Sampler = Box<dyn Fn(String) -> BoxFuture<'static, plimsoll_admin::Result<Sample>> + Send + Sync>;

/// The app that a console is for.
pub struct Subject {
    /// The engine's own, since steps are counted by their address.
    pub app: Arc<App>,
    /// Its state.
    pub admin: Admin,
    /// How often each step has run in this process.
    pub steps: Arc<StepCounts>,
    /// For the mapping panel.
    pub sampler: Sampler,
}

struct Shared {
    subject: Subject,
    watch: Watch,
    /// The last sample of each flow. It stays here so that scripts see dates and numbers in their own types.
    samples: Mutex<HashMap<String, Sample>>,
    is_stopping: AtomicBool,
}

/// Watches an app until it is dropped.
pub struct Console {
    shared: Arc<Shared>,
    tasks: JoinSet<()>,
}

impl Console {
    /// Call it before the engine runs, so that the first parked item is news.
    pub async fn start(subject: Subject, webhook: Option<Webhook>) -> Self {
        let (samples, is_stopping) = Default::default();
        let shared = Arc::new(Shared { subject, watch: Watch::new(webhook), samples, is_stopping });
        shared.watch.look(&shared.subject).await;
        let mut tasks = JoinSet::new();
        let (looking, alerting) = (shared.clone(), shared.clone());
        tasks.spawn(async move { looking.watch.keep_looking(&looking.subject).await });
        tasks.spawn(async move { alerting.watch.keep_alerting(&alerting.subject).await });
        Self { shared, tasks }
    }

    /// Serves the dashboard and the API. The program's `main` must hand over to the [`sandbox`].
    pub fn serve(&mut self, listener: TcpListener, tokens: Tokens) {
        self.tasks.spawn(server::serve(listener, self.shared.clone(), tokens));
    }

    /// From now on the app is not ready.
    pub fn note_stopping(&self) {
        self.shared.is_stopping.store(true, Ordering::Relaxed);
    }

    /// Stops serving, and sends the alerts that are still due.
    pub async fn finish(mut self) {
        self.shared.watch.finish(&self.shared.subject).await;
        self.tasks.shutdown().await;
    }
}
