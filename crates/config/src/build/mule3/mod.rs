//! Lowering Mule 3's elements onto the model.

mod batch;
mod filters;
mod handlers;
mod operations;
mod poll;
mod routers;
mod settings;
mod steps;
mod transports;
mod weave;

use plimsoll_model::{Flow, Trigger};

pub(super) use self::steps::step;
use super::Builder;
use crate::catalog::mule3::STRATEGIES;
use crate::check::Checked;

impl Builder<'_, '_> {
    /// Builds a flow, a batch job or a global exception strategy.
    pub(super) fn mule_3_flow(&mut self, flow: &mut Flow, mut element: Checked<'_>) {
        match element.name {
            "flow" => {
                flow.stopped = element.text("initialState") == Some("stopped");
                flow.is_queued = !matches!(element.text("processingStrategy"), Some("synchronous" | "non-blocking"));
                let body = self.source(flow, &element.steps);
                // Mule runs such a flow on the thread that polls, for one item after another.
                if !flow.is_queued && matches!(flow.trigger, Some(Trigger::Polling(_))) {
                    flow.max_concurrency = Some(1);
                }
                flow.is_queued &= !matches!(flow.trigger, Some(Trigger::Listener(_)));
                flow.steps = self.steps(body);
                let body = 0..self.outline.position().1;
                flow.handler = self.strategy_of(&mut element, Some(&mut flow.redelivery));
                self.outline.guard(body, &flow.handler, &element.span);
                self.make_synchronous(flow, &element);
            }
            "batch:job" => self.mule_3_job(flow, element),
            name if STRATEGIES.contains(&name) => {
                (flow.handler, flow.is_handler) = (self.strategy(element, None), true)
            }
            _ => flow.steps = self.steps(&element.steps),
        }
    }
}
