//! Matching an app's flows with stored state, by flow name and by the source's fingerprint.

use plimsoll_model::{App, Flow, Trigger};
use plimsoll_store::{BlockId, Result, SeenCounts, Source, SourceEdit, Store};

use crate::position::Position;
use crate::queues::state_name;

/// The fingerprint of state that holds only a scheduler's last tick.
pub(crate) const SCHEDULER: &str = "scheduler";

/// The state of a flow's trigger, or why the flow must not start.
pub(crate) async fn claim(
    store: &dyn Store,
    app: &App,
    flow: &Flow,
    fingerprint: &str,
) -> Result<std::result::Result<Source, String>> {
    let sources = store.sources().await?;
    let mut renamed = orphans(app, &sources).filter(|source| source.fingerprint == fingerprint);
    let (source, edit) = match (sources.iter().find(|source| source.flow == flow.name), renamed.next(), renamed.next())
    {
        (Some(own), ..) if own.fingerprint == fingerprint || fingerprint == SCHEDULER => return Ok(Ok(own.clone())),
        (Some(own), ..) if is_blank(store, own).await? => {
            (own, SourceEdit::Reposition { fingerprint: fingerprint.into(), position: None })
        }
        (Some(own), ..) => {
            return Ok(Err(format!(
                "its state is a position in \"{}\", but it now polls \"{fingerprint}\". Run `plimsoll state keep` \
                 if that is the same data, or `plimsoll state reset` to start afresh",
                own.fingerprint
            )));
        }
        (None, Some(old), None) if fingerprint != SCHEDULER && is_only_heir(app, &sources, fingerprint) => {
            tracing::info!(flow = flow.name, "takes over the state of `{}`, which polled the same source", old.flow);
            (old, SourceEdit::Keep { flow: flow.name.clone(), fingerprint: fingerprint.into() })
        }
        (None, Some(old), _) if fingerprint != SCHEDULER => {
            return Ok(Err(format!(
                "it may be a new name for `{0}`, which polled the same source. Run `plimsoll state keep --from {0}` \
                 if it is, or `plimsoll state reset` to start afresh",
                old.flow
            )));
        }
        (None, ..) => return store.add_source(&flow.name, fingerprint).await.map(Ok),
    };
    store.edit_source(source.id, edit).await?;
    store.source(source.id).await.map(Ok)
}

/// State that no flow or queue of the app is named for.
fn orphans<'a>(app: &'a App, sources: &'a [Source]) -> impl Iterator<Item = &'a Source> {
    let is_owned = |source: &Source| {
        app.flows.iter().any(|flow| flow.name == source.flow && flow.trigger.is_some())
            || app.queues.iter().any(|queue| state_name(&queue.name) == source.flow)
    };
    sources.iter().filter(move |source| !is_owned(source))
}

/// Warns of each removed flow whose state still holds something.
pub(crate) async fn report_orphans(store: &dyn Store, app: &App) -> Result<()> {
    for orphan in orphans(app, &store.sources().await?).filter(|source| source.fingerprint != SCHEDULER) {
        let has_items = store.count_parked(orphan.id).await? > 0
            || store.next_block(orphan.id, BlockId::default()).await?.is_some();
        let kept = match (has_items, orphan.position.is_some()) {
            (true, _) => "with its waiting and parked items",
            (false, true) => "until `plimsoll state reset` is run for that name",
            (false, false) => continue,
        };
        tracing::warn!("the state of `{}` ({}) belongs to no flow; it is kept {kept}", orphan.flow, orphan.fingerprint);
    }
    Ok(())
}

/// Whether just one flow without state polls this source.
fn is_only_heir(app: &App, sources: &[Source], fingerprint: &str) -> bool {
    let is_heir = |flow: &&Flow| {
        matches!(&flow.trigger, Some(Trigger::Polling(polling)) if polling.source.info().fingerprint == fingerprint)
            && sources.iter().all(|source| source.flow != flow.name)
    };
    app.flows.iter().filter(is_heir).count() == 1
}

/// Whether a source's state remembers nothing, as after a mistyped table name.
async fn is_blank(store: &dyn Store, source: &Source) -> Result<bool> {
    let position = source.position.clone().map(Position::decode).transpose()?;
    Ok(position.is_none_or(|position| position.is_blank())
        && store.seen_counts(source.id).await? == SeenCounts::default())
}
