//! The steps of one run, across `flow-ref`s.

use std::collections::HashSet;

use plimsoll_model::{Flow, FlowId};

use super::{Note, Outline, Scope};
use crate::source::Span;

/// Lints compare steps in pairs, so they look no further into a run than this.
pub(super) const MAX_STEPS: usize = 500;

pub(super) struct Step<'a> {
    pub note: &'a Note,
    pub has_effect: bool,
    /// Each `try` and flow around it that goes on after an error and does nothing with what failed, inner ones first.
    pub forgiven_at: Vec<&'a Span>,
    /// With those around the calls that lead to it.
    scopes: Vec<Scope>,
}

impl Step<'_> {
    pub fn is_in_loop(&self) -> bool {
        self.scopes.contains(&Scope::Loop) || self.is_in_batch()
    }

    /// Whether a loop inside a batch step repeats it.
    pub fn repeats_for_a_record(&self) -> bool {
        self.scopes.iter().skip_while(|scope| **scope != Scope::Records).any(|scope| *scope == Scope::Loop)
    }

    pub fn is_in_batch(&self) -> bool {
        self.scopes.contains(&Scope::Records)
    }

    pub fn is_detached(&self) -> bool {
        self.scopes.contains(&Scope::Detached)
    }

    /// Whether it delivers something, and does not only keep the app's own books.
    pub fn is_work(&self) -> bool {
        self.has_effect && !["os:", "objectstore:"].iter().any(|prefix| self.note.element.starts_with(prefix))
    }

    pub fn always_runs(&self) -> bool {
        self.scopes.is_empty()
    }

    /// False if the two are on different routes of one `choice`.
    pub fn can_run_with(&self, other: &Self) -> bool {
        !matches!(
            self.scopes.iter().zip(&other.scopes).find(|(own, other)| own != other),
            Some((Scope::Route { choice, .. }, Scope::Route { choice: other, .. })) if choice == other
        )
    }
}

/// A flow's steps in order, with those of each flow that it calls in the place of the first call.
pub(super) fn steps<'a>(outline: &'a Outline, flows: &'a [Flow], flow: usize) -> Vec<Step<'a>> {
    let mut walk = Walk { outline, flows, seen: HashSet::from([flow]), run: Vec::new() };
    walk.add(flow, &[], &[]);
    walk.run
}

struct Walk<'a> {
    outline: &'a Outline,
    flows: &'a [Flow],
    seen: HashSet<usize>,
    run: Vec<Step<'a>>,
}

impl<'a> Walk<'a> {
    fn add(&mut self, flow: usize, outer: &[Scope], outer_guards: &[&'a Span]) {
        let (outline, flows) = (self.outline, self.flows);
        let written = &outline.flows[flow];
        let guards: Vec<_> = written.guards.iter().filter(|guard| outline.forgives(flow, guard, flows)).collect();
        for (index, step) in written.steps.iter().enumerate().filter(|(_, it)| !it.scopes.contains(&Scope::Handler)) {
            if self.run.len() == MAX_STEPS {
                return;
            }
            let scopes = [outer, &step.scopes].concat();
            let own = guards.iter().copied().filter(|guard| guard.body.contains(&index)).map(|guard| &guard.span);
            let forgiven_at: Vec<_> = own.chain(outer_guards.iter().copied()).collect();
            let (note, has_effect) = (&step.note, step.has_effect);
            self.run.push(Step { note, has_effect, forgiven_at: forgiven_at.clone(), scopes: scopes.clone() });
            if let Some(FlowId(called)) = step.calls.filter(|called| self.seen.insert(called.0)) {
                self.add(called, &scopes, &forgiven_at);
            }
        }
    }
}
