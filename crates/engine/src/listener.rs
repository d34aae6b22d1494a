//! A flow that a listener starts. Its runs are not stored: a caller that gets no reply tries again.

use std::sync::Arc;

use async_trait::async_trait;
use plimsoll_model::{FlowId, Listening, Trigger};
use plimsoll_sdk::runtime::{Door, Entry};
use plimsoll_sdk::{Dispatcher, Error, Payload, Reply, Request};
use tokio::sync::{OwnedSemaphorePermit, Semaphore};

use crate::flow::{CorrelationId, Event, Run, with_output_type};
use crate::operating::RunKind;
use crate::shared::Shared;

pub(crate) fn dispatcher(shared: Arc<Shared>, id: FlowId) -> Dispatcher {
    Dispatcher::new(Arc::new(ListeningFlow { shared, id }))
}

struct ListeningFlow {
    shared: Arc<Shared>,
    id: FlowId,
}

impl Door for ListeningFlow {
    fn flow(&self) -> &str {
        &self.shared.app.flows[self.id.0].name
    }

    fn try_enter(self: Arc<Self>) -> Option<Box<dyn Entry>> {
        let slot = self.shared.flow_slots[self.id.0].clone().map(Semaphore::try_acquire_owned).transpose().ok()?;
        Some(Box::new(Admitted { flow: self, _slot: slot }))
    }
}

struct Admitted {
    flow: Arc<ListeningFlow>,
    _slot: Option<OwnedSemaphorePermit>,
}

#[async_trait]
impl Entry for Admitted {
    async fn run(self: Box<Self>, request: Request) -> Reply {
        let activity = self.flow.shared.activity.clone();
        activity.spawn(async move { self.flow.reply_to(request).await }).await.unwrap_or_else(|cause| {
            Reply::new(Default::default(), Some(Error::new("MULE:UNKNOWN", cause)), None, Default::default())
        })
    }
}

impl ListeningFlow {
    async fn reply_to(&self, request: Request) -> Reply {
        let shared = &self.shared;
        let Some(Trigger::Listener(listening)) = &shared.app.flows[self.id.0].trigger else {
            unreachable!("only a flow with a listener is started as one");
        };
        let Request { mut message, correlation_id, .. } = request;
        message.payload = with_output_type(message.payload, &listening.output);
        let correlation_id = correlation_id.map_or_else(|| shared.correlation_id().into(), CorrelationId::Given);
        let (mut run, mut event) = (Run::new(shared, self.id), Event::new(message, correlation_id));

        let (gauge, began) = (&shared.gauges[self.id.0], shared.clock.now());
        gauge.begin_run(began);
        let result = run.execute(&mut event).await;
        if event.is_stopped {
            event.message.payload = Payload::default();
        }
        let result = run.receipts.conclude(result).await;
        let result = result.and_then(|()| {
            let unanswerable = |error: Error| error.with_type("MULE:SOURCE_RESPONSE_GENERATE").into();
            reply_arguments(&mut run, listening, &event, false).map_err(unanswerable)
        });
        gauge.end_run(RunKind::Request, (began, shared.clock.now()), 0, result.as_ref().err());
        let failure = match result {
            Ok(arguments) => return Reply::new(event.message, None, Some(arguments), event.correlation_id.to_text()),
            Err(failure) => failure,
        };
        tracing::error!(
            flow = self.flow(),
            correlation_id = &*event.correlation_id.to_text(),
            "the request failed: {failure}"
        );
        shared.tally.add_failure();
        let error = failure.redacted(&shared.app.secrets).error;
        event.error = Some(Arc::new(failure));
        let arguments = reply_arguments(&mut run, listening, &event, true)
            .inspect_err(|error| tracing::error!(flow = self.flow(), "its error response failed too: {error}"));
        Reply::new(event.message, Some(error), arguments.ok(), event.correlation_id.to_text())
    }
}

fn reply_arguments(
    run: &mut Run<'_>,
    listening: &Listening,
    event: &Event,
    failed: bool,
) -> Result<Vec<Payload>, Error> {
    let mut values = vec![Payload::default(); listening.arguments.len()];
    for index in listening.listener.reply_arguments(failed).into_iter().filter_map(|argument| argument.own_index()) {
        if let (Some(value), Some(expression)) = (values.get_mut(index), listening.arguments.get(index)) {
            *value = run.evaluate_plain(expression, event)?;
        }
    }
    Ok(values)
}
