//! Which flows can do without a journal.

use plimsoll_model::{App, Flow, StepKind, Transacted, Trigger};
use plimsoll_sdk::Effect;

/// Whether nothing that a run of this flow notes could ever be stored: it computes, and then ends with one
/// buffered write. Such flows are the fastest, so the notes would be much of their cost.
pub(crate) fn is_needless(app: &App, flow: &Flow) -> bool {
    let Some((last, before)) = flow.steps.split_last() else { return true };
    let ends_with_write = matches!(&last.kind, StepKind::Invoke(write)
        if write.operation.effect() == Effect::Buffered && write.target.is_none());
    // A post-action's arguments are evaluated after the write, and may fail.
    let has_post_action =
        matches!(&flow.trigger, Some(Trigger::Polling(polling)) if polling.source.outcome_handler().is_some());
    let may_run_more = app.may_block
        || !flow.handler.is_empty()
        || flow.retry.is_some()
        || flow.redelivery.is_some()
        || flow.transaction != Transacted::Indifferent;
    ends_with_write && before.iter().all(|step| step.kind.only_computes()) && !has_post_action && !may_run_more
}
