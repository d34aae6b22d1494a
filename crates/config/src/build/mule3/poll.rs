//! `poll` and its watermark.

use std::time::Duration;

use plimsoll_model::mule3::{Poll, Selector, Update, Watermark};
use plimsoll_model::{Flow, Schedule, Trigger};

use crate::build::Builder;
use crate::build::trigger::timing;
use crate::check::Checked;
use crate::lint::{Note, WATERMARK_STORE};
use crate::report::{Code, quote};

impl Builder<'_, '_> {
    pub(in crate::build) fn poll(&mut self, flow: &mut Flow, mut element: Checked<'_>) -> Option<Trigger> {
        let watermark = element.take_child("watermark");
        let note = watermark.as_ref().map(Note::of);
        let watermark = watermark.and_then(|watermark| self.watermark(watermark));
        if element.steps.is_empty() {
            self.checker.report.error(Code::MissingElement, &element.span, "<poll> needs a step to run");
        }
        flow.poll = Some(Poll { source: self.steps(&element.steps), watermark });
        note.into_iter().for_each(|note| self.outline.set_watermark(note));
        let schedule = match element.children.pop() {
            Some(mut scheduler) => {
                scheduler.rename(&[("schedulers:cron-scheduler", "cron")]);
                self.schedule(&scheduler)?
            }
            None => {
                let period = Duration::from_millis(self.positive(&element, "frequency")? as u64);
                Schedule::Fixed { period: period.min(crate::duration::LONGEST), start_delay: Duration::from_secs(1) }
            }
        };
        Some(Trigger::Scheduler { timing: timing(schedule, &element), disallow_concurrent: true })
    }

    fn watermark(&mut self, mut element: Checked<'_>) -> Option<Watermark> {
        let selector = element.text("selector").map(|name| match name {
            "MIN" => Selector::Min,
            "MAX" => Selector::Max,
            "FIRST" => Selector::First,
            _ => Selector::Last,
        });
        // Studio writes an empty attribute for a field that is left blank.
        let is_blank = element.text("update-expression").is_some_and(|text| text.trim().is_empty());
        let update = match (selector, element.take_expression("update-expression").filter(|_| !is_blank)) {
            (Some(_), Some(_)) => {
                self.checker.report.error(
                    Code::RepeatedParameter,
                    &element.span,
                    "give `selector` or `update-expression`, not both",
                );
                return None;
            }
            (Some(selector), None) => Update::Selector(selector, element.take_expression("selector-expression")?),
            (None, Some(expression)) => Update::Expression(expression),
            (None, None) => Update::Variable,
        };
        let partition = match element.text("object-store-ref") {
            None => WATERMARK_STORE.into(),
            Some(name) if let Some(partition) = self.checker.object_stores.get(name) => partition.clone(),
            Some(name) => {
                let message = format!("no object store is named {}", quote(name));
                self.checker.report.error(Code::UnknownReference, element.span_of("object-store-ref"), message);
                return None;
            }
        };
        Some(Watermark {
            variable: element.take_expression("variable")?,
            default: element.take_expression("default-expression")?,
            update,
            partition,
        })
    }

    /// A flow with a watermark must be.
    pub(super) fn make_synchronous(&mut self, flow: &mut Flow, element: &Checked<'_>) {
        if flow.poll.as_ref().is_some_and(|poll| poll.watermark.is_some()) && std::mem::take(&mut flow.is_queued) {
            let message = "Mule fails every poll of a flow that has a watermark and is not synchronous; here it runs synchronously";
            self.checker.report.warning(Code::WatermarkNotSynchronous, &element.span, message);
        }
    }
}
