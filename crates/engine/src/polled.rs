//! A flow with a polling source: one task that polls, and one that runs what was polled.

use std::sync::Arc;

use plimsoll_model::{Flow, FlowId, Polling, Trigger};
use plimsoll_store::{Source, SourceId};
use tokio::task::JoinSet;
use tokio_util::sync::CancellationToken;

use crate::operating::{Gauge, Inbox};
use crate::queues::Queue;
use crate::shared::Shared;
use crate::ticks::Ticks;
use crate::work::{self, Claims};
use crate::{journal, poll, position};

/// What a flow's poller and worker share.
pub(crate) struct PolledFlow {
    pub shared: Arc<Shared>,
    pub id: FlowId,
    pub source_id: SourceId,
    pub claims: Claims,
    pub journals: Arc<journal::Writer>,
    pub needs_journals: bool,
    /// Set when the app stops, or this flow gives up.
    pub stop: CancellationToken,
    /// Set if it is a queue's listener, which has a worker and no poller.
    pub queue: Option<Arc<Queue>>,
}

impl PolledFlow {
    pub fn new(
        shared: Arc<Shared>,
        id: FlowId,
        source_id: SourceId,
        stop: CancellationToken,
        queue: Option<Arc<Queue>>,
    ) -> Arc<Self> {
        let journals = journal::Writer::new(shared.store.clone(), source_id);
        shared.inboxes[id.0].expect_replays_of(source_id);
        let needs_journals = !journal::is_needless(&shared.app, &shared.app.flows[id.0]);
        Arc::new(Self { shared, id, source_id, claims: Claims::default(), journals, needs_journals, stop, queue })
    }

    pub fn flow(&self) -> &Flow {
        &self.shared.app.flows[self.id.0]
    }

    pub fn name(&self) -> &str {
        &self.flow().name
    }

    pub fn inbox(&self) -> &Inbox {
        &self.shared.inboxes[self.id.0]
    }

    pub fn gauge(&self) -> &Gauge {
        &self.shared.gauges[self.id.0]
    }

    pub fn polling(&self) -> &Polling {
        match &self.flow().trigger {
            Some(Trigger::Polling(polling)) => polling,
            _ => unreachable!("only a flow with a polling source is started as one"),
        }
    }

    pub fn rules(&self) -> position::Rules<'_> {
        position::Rules { marks: position::Marks::of(self.polling()), lookback: self.polling().lookback }
    }
}

/// Runs the flow until it stops. The two halves are separate tasks, so that they use two cores.
pub(crate) async fn run(shared: Arc<Shared>, id: FlowId, source: Source, stop: CancellationToken) {
    let flow = PolledFlow::new(shared, id, source.id, stop, None);
    // Callbacks that are still due hold claims, which must be known before the first poll.
    let leftovers = match work::Leftovers::load(&flow).await {
        Ok(leftovers) => leftovers,
        Err(error) => {
            tracing::error!(flow = flow.name(), "not started: {error}");
            flow.gauge().hold(format_args!("not started: {error}"));
            return flow.shared.tally.add_failure();
        }
    };
    let (backlog, batches) = work::backlog();
    let ticks = Ticks::start(&flow.shared, id, &flow.polling().timing, Some(&source)).await;
    let mut tasks = JoinSet::new();
    tasks.spawn(poll::run(flow.clone(), ticks, backlog));
    tasks.spawn(work::run(flow, leftovers, batches));
    tasks.join_all().await;
}
