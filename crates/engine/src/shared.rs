//! What every part of a running app can reach.

use std::any::Any;
use std::ops::Deref;
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use plimsoll_model::App;
use plimsoll_sdk::{Error, Services};
use plimsoll_store::Store;
use tokio::sync::Semaphore;
use tokio_util::sync::CancellationToken;
use tokio_util::task::TaskTracker;

use crate::cluster::{Member, Tenure, Warrant};
use crate::flow::AsyncSlots;
use crate::operating::{Gauge, Inbox, StepCounts};
use crate::queues::Queue;
use crate::services::{services, store_error};
use crate::{Clock, Tally, batch};

/// In a cluster, the work under each lease has one of its own.
pub(crate) struct Shared {
    pub common: Arc<Common>,
    pub store: Arc<dyn Store>,
    pub services: Services,
    pub warrant: Option<Warrant>,
}

pub(crate) struct Common {
    pub app: Arc<App>,
    pub clock: Arc<dyn Clock>,
    /// Present if other nodes may run on the same store.
    pub member: Option<Arc<Member>>,
    /// Whether each trigger fires only once.
    pub once: bool,
    pub tally: Arc<Tally>,
    /// For each flow with a `maxConcurrency`, the slots that its trigger and its callers share.
    pub flow_slots: Vec<Option<Arc<Semaphore>>>,
    /// Work that outlives the run that began it. The app does not end while there is any.
    pub activity: TaskTracker,
    pub async_slots: AsyncSlots,
    /// Set before any flow runs.
    pub queues: OnceLock<Vec<Arc<Queue>>>,
    pub jobs: batch::Jobs,
    /// Only the steps of tests use it.
    pub bench: crate::flow::munit::Bench,
    /// One for each flow.
    pub inboxes: Vec<Inbox>,
    /// One for each flow, and then one for each batch job.
    pub gauges: Vec<Gauge>,
    /// How long runs and the ids of items are remembered.
    pub history: Duration,
    /// How often operators' orders are looked for.
    pub look_every: Duration,
    pub step_counts: Option<Arc<StepCounts>>,
}

impl Deref for Shared {
    type Target = Common;

    fn deref(&self) -> &Common {
        &self.common
    }
}

impl Shared {
    /// The same, for work under a lease.
    pub fn under(&self, tenure: &Tenure, app_stop: Option<CancellationToken>) -> Arc<Self> {
        self.on(tenure.store.clone(), Some(tenure.warrant(app_stop)))
    }

    pub fn without_lease(self: &Arc<Self>) -> Arc<Self> {
        self.member.as_ref().map_or_else(|| self.clone(), |member| self.on(member.store.clone(), None))
    }

    fn on(&self, store: Arc<dyn Store>, warrant: Option<Warrant>) -> Arc<Self> {
        let services = services(store.clone(), self.clock.clone());
        Arc::new(Self { common: self.common.clone(), store, services, warrant })
    }

    /// Whether work that was told to stop has a time limit. It has none if its lease is only to move.
    pub fn is_hurried(&self) -> bool {
        !self.warrant.as_ref().is_some_and(Warrant::is_only_moving)
    }

    /// Waits until the time that stopped work gets is up.
    pub async fn deadline(&self, drain: Duration) {
        tokio::time::sleep(drain).await;
        if !self.is_hurried() {
            std::future::pending().await
        }
    }

    /// Fails if another node may have taken over, as after a freeze. No store can refuse an effect on the world.
    pub fn check_lease(&self) -> Result<(), Error> {
        match self.warrant.as_ref().is_some_and(Warrant::is_over) {
            true => Err(store_error(plimsoll_store::Error::Deposed)),
            false => Ok(()),
        }
    }

    pub fn queues(&self) -> &[Arc<Queue>] {
        self.queues.get().map_or(&[], Vec::as_slice)
    }

    pub fn correlation_id(&self) -> u128 {
        new_correlation_id(&*self.clock)
    }
}

/// A random version 4 UUID with its low bits clear, so that items can be numbered within it.
pub(crate) fn new_correlation_id(clock: &dyn Clock) -> u128 {
    let random = u128::from(clock.random()) << 64 | u128::from(clock.random());
    uuid::Builder::from_random_bytes(random.to_be_bytes()).into_uuid().as_u128() & !0xffff
}

/// The error that stands for a connector's panic.
pub(crate) fn panicked(panic: &(dyn Any + Send)) -> Error {
    let message = panic.downcast_ref::<&str>().copied().or_else(|| panic.downcast_ref::<String>().map(String::as_str));
    Error::new("MULE:UNKNOWN", format_args!("a connector panicked: {}", message.unwrap_or("no message")))
}
