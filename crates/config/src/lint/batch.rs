//! Variables that are meant to count across a batch job's records.

use std::collections::HashSet;

use super::run::Step;
use super::script::reads_variable;
use super::{Note, Warn};
use crate::report::Code;

/// A variable that a batch step has given a value of its own, or that it builds in a loop, is the record's to add to.
pub(super) fn check(run: &[Step<'_>], warn: &mut Warn<'_>) {
    let mut own = HashSet::new();
    for step in run.iter().filter(|step| step.is_in_batch()) {
        for (name, value) in assignments(step.note) {
            let adds_up = value.is_empty()
                || reads_variable(value, name) && (["+", " - ", "<<"].iter().any(|sign| value.contains(sign)));
            if own.insert(name) && !step.repeats_for_a_record() && adds_up {
                let message = format!(
                    "each record has its own `{name:.100}`, so this adds up nothing, and on-complete sees the first value; \
                     read the counts in on-complete's payload, or collect in an aggregator"
                );
                warn(Code::BatchCounter, &step.note.span, &message);
            }
        }
    }
}

/// The flow and session variables that a step sets, each with its new value. That is empty for `+=` and `++`.
fn assignments(step: &Note) -> Vec<(&str, &str)> {
    if matches!(step.element, "expression-component" | "scripting:component" | "scripting:transformer") {
        return step.texts().into_iter().flat_map(|script| script.split([';', '\n'])).filter_map(assignment).collect();
    }
    step.variables().into_iter().filter(|(name, value)| !name.is_empty() && !value.is_empty()).collect()
}

fn assignment(statement: &str) -> Option<(&str, &str)> {
    let statement = statement.trim_start_matches(['#', '[', ' ', '\t']);
    let rest = ["flowVars", "sessionVars"].into_iter().find_map(|scope| statement.strip_prefix(scope))?;
    let rest = rest.trim_start_matches(['.', '[', '\'', '"']);
    let (name, rest) = rest.split_at(rest.find(|c: char| !c.is_alphanumeric() && c != '_')?);
    match rest.trim_start_matches(['\'', '"', ']', ' ']) {
        rest if rest.starts_with("+=") || rest.starts_with("++") => Some((name, "")),
        rest => Some((name, rest.strip_prefix('=').filter(|value| !value.starts_with('=') && !value.is_empty())?)),
    }
}
