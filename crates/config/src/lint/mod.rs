//! Warnings about apps that load, but may lose data or never finish.

mod batch;
mod holes;
mod outline;
mod pasted;
mod poll;
mod recursion;
mod run;
mod script;
mod sql;
mod stores;
mod watermark;

use plimsoll_model::{Flow, Trigger};

pub(crate) use outline::{Note, Outline, Scope};
pub use stores::StoredKeys;
pub(crate) use stores::WATERMARK_STORE;

use crate::report::{Code, Report};
use crate::source::Span;

type Warn<'w> = dyn FnMut(Code, &Span, &str) + 'w;

pub(crate) fn app(flows: &[Flow], outline: &Outline, report: &mut Report) {
    recursion::warn(flows, outline, report);
    // Several flows can reach one step.
    let mut warn = |code, span: &Span, message: &str| {
        if report.is_new(code, &span.place().to_string()) {
            report.warning(code, span, message);
        }
    };
    for (index, (flow, written)) in flows.iter().zip(&outline.flows).enumerate() {
        let run = || run::steps(outline, flows, index);
        pasted::check(&written.steps, &mut warn);
        if written.steps.iter().any(|step| step.scopes.contains(&Scope::Records)) {
            batch::check(&run(), &mut warn);
        }
        if let Some((watermark, polling_steps)) = &written.watermark {
            let own_guard = written.guards.last().filter(|_| outline::catches(flow, flows));
            poll::check(watermark, &run(), *polling_steps, own_guard.map(|guard| &guard.span), &mut warn);
        }
        if let Some(Trigger::Scheduler { disallow_concurrent, .. }) = flow.trigger {
            let may_overlap = !disallow_concurrent && flow.max_concurrency != Some(1);
            let overlapping = written.source.as_ref().filter(|_| may_overlap);
            watermark::check(&run(), overlapping, outline, &mut warn);
        }
    }
}
