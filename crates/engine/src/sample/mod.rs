//! A test poll. It runs on a state of its own, in memory, and no flow step or callback sees its items.

mod collector;
mod host;

use std::panic::AssertUnwindSafe;
use std::sync::Arc;

use futures_util::FutureExt;
use plimsoll_model::{App, FlowId, Polling, Trigger};
use plimsoll_sdk::{Bindings, Config, Error, Item, Message, Opened, PollContext, Services};
use plimsoll_store::{SqliteStore, Store};
use tokio_util::sync::CancellationToken;

use self::collector::Collector;
pub use self::host::LastingState;
use self::host::SamplingHost;
use crate::flow::{evaluate_bound, with_output_type};
use crate::services::store_error;
use crate::shared::{Shared, panicked};
use crate::{Engine, SystemClock};

/// What a test poll found.
pub struct Found {
    /// The first items, as a flow would get them.
    pub messages: Vec<Message>,
    /// If there are none, the record that the app declares.
    pub default: Option<Message>,
}

/// Polls a flow's source from its beginning, until it has given `limit` items.
///
/// The app must have been loaded for sampling, and not be running.
pub async fn poll(app: App, flow: FlowId, limit: usize, state: Arc<dyn LastingState>) -> Result<Found, Error> {
    let scratch: Arc<dyn Store> = SqliteStore::in_memory().map_err(store_error)?.into();
    let services = Services::new(Arc::new(SamplingHost::new(scratch.clone(), state, Arc::new(SystemClock))));
    let shared = Arc::new(Shared { services, ..Engine::new(app, scratch).once(true).into_shared() });
    let Some(Trigger::Polling(polling)) = &shared.app.flows[flow.0].trigger else {
        return Err(Error::new("MULE:SOURCE", "this flow has no polling source"));
    };
    let mut started = Vec::new();
    let work = AssertUnwindSafe(find(&shared, flow, polling, limit, &mut started)).catch_unwind();
    let found = work.await.unwrap_or_else(|panic| Err(panicked(&*panic)));
    for config in started.iter().rev() {
        config.stop().await;
    }
    found
}

async fn find(
    shared: &Arc<Shared>,
    flow: FlowId,
    polling: &Polling,
    limit: usize,
    started: &mut Vec<Arc<dyn Config>>,
) -> Result<Found, Error> {
    for (name, config) in &shared.app.configs {
        let result = config.start(&shared.services).await;
        result.map_err(|error| Error::new(error.error_type(), format_args!("`{name}`: {}", error.message())))?;
        started.push(config.clone());
    }
    let mut messages = Vec::new();
    for item in first_items(shared, flow, polling, limit).await? {
        let mut message = item.message;
        if item.by_reference {
            let Opened::Ready(opened) = polling.source.open(&item.context, &shared.services).await? else { continue };
            message = opened;
        }
        message.payload = with_output_type(message.payload, &polling.output);
        messages.push(message);
    }
    let record = polling.declared.record.as_ref().filter(|_| messages.is_empty());
    let default = record.map(|record| evaluate_bound(shared, flow, record, &Bindings::default())).transpose()?;
    Ok(Found { messages, default: default.map(Message::new) })
}

async fn first_items(shared: &Arc<Shared>, flow: FlowId, polling: &Polling, limit: usize) -> Result<Vec<Item>, Error> {
    let enough = CancellationToken::new();
    let mut collector =
        Collector { shared, flow, inherited: &polling.inherited, limit, items: Vec::new(), enough: enough.clone() };
    let mut context = PollContext::new(&mut collector);
    let poll = enough.run_until_cancelled(polling.source.poll(&mut context));
    match tokio::time::timeout(polling.timeout, poll).await {
        Ok(ended) => ended.transpose().map(|_| collector.items),
        Err(_) if !collector.items.is_empty() => Ok(collector.items),
        Err(_) => Err(Error::outage("MULE:TIMEOUT", format_args!("the source gave nothing for {:?}", polling.timeout))),
    }
}
