//! The holes in a watermark that a scheduled flow keeps for itself in an object store.

use super::holes::{check_bound, check_clock, check_row, check_work};
use super::run::Step;
use super::script::{mentions, reads_variable, squeezed, with_origins};
use super::sql::Query;
use super::stores::Access;
use super::{Note, Outline, Warn};
use crate::report::Code;
use crate::source::Span;

/// Parts of the keys that people give to watermarks.
const KEY_WORDS: &[&str] = &["watermark", "last", "since", "cursor", "checkpoint"];

/// `overlapping` is the scheduler, if it can start a run before the last one has ended.
pub(super) fn check(run: &[Step<'_>], overlapping: Option<&Span>, outline: &Outline, warn: &mut Warn<'_>) {
    for mark in (0..run.len()).filter_map(|store| Mark::stored_at(run, store)) {
        mark.check_query(warn);
        mark.check_value(warn);
        mark.check_timing(warn);
        mark.check_store(outline, warn);
        if let Some(scheduler) = overlapping {
            let message = "runs can overlap, read the same watermark and deliver the same items; \
                           set `disallowConcurrentExecution=\"true\"`";
            warn(Code::OverlappingRuns, scheduler, message);
        }
    }
}

/// A key that a run retrieves and later stores.
struct Mark<'a> {
    store: &'a Step<'a>,
    /// The steps between the two.
    between: &'a [Step<'a>],
    after: &'a [Step<'a>],
    /// What is stored, with its origins.
    value: Vec<&'a str>,
    value_at: &'a Span,
    /// The query that it bounds.
    select: Option<(&'a Note, Query)>,
}

impl<'a> Mark<'a> {
    fn stored_at(run: &'a [Step<'a>], index: usize) -> Option<Self> {
        let store = &run[index];
        let access = Access::of(store.note, "store")?;
        let parameter = access.parameter("value", "value-ref");
        let written = Some(store.note.text(parameter)).filter(|value| value.contains("#["))?;
        let retrieve = run[..index].iter().rposition(|step| {
            Access::of(step.note, "retrieve").is_some_and(|it| it.entry() == access.entry()) && step.can_run_with(store)
        })?;
        let traced = |script, index: usize| with_origins(script, run[..index].iter().map(|step| step.note));
        let value = traced(written, index);
        let stored = value.join(" ").to_lowercase();

        let variable = run[retrieve].note.text(access.parameter("target", "targetProperty"));
        let is_given =
            |text: &str| if variable.is_empty() { text.contains("payload") } else { reads_variable(text, variable) };
        let select = (retrieve + 1..run.len()).filter(|at| run[*at].can_run_with(store)).find_map(|at| {
            let (note, sql) = (run[at].note, run[at].note.query()?);
            let query = match traced(sql, at)[..] {
                _ if access.is_mule_3() => {
                    Query::read_mule_3(sql, |script| traced(script, at).into_iter().any(is_given))
                }
                [_, held, ..] if sql.starts_with("#[vars") => Query::read(held),
                _ => Query::read(sql),
            };
            let inputs = [sql, note.text("input-parameters"), note.text("parameters")];
            let takes_mark = inputs.into_iter().flat_map(|input| traced(input, at)).any(is_given);
            let is_bounded = query.lower_bounds().iter().any(|bound| takes_mark || mentions(&stored, bound.column));
            is_bounded.then_some((note, query))
        });
        let key = store.note.text("key").to_lowercase();
        let is_mark = select.is_some() || KEY_WORDS.iter().any(|word| key.contains(word));
        let (between, after) = (&run[retrieve + 1..index], &run[index + 1..]);
        is_mark.then_some(Self { store, between, after, value, value_at: store.note.span_of(parameter), select })
    }

    fn check_query(&self, warn: &mut Warn<'_>) {
        let Some((select, query)) = &self.select else { return };
        let (bounds, stored) = (query.lower_bounds(), self.value.join(" ").to_lowercase());
        let Some(bound) = bounds.iter().find(|bound| mentions(&stored, bound.column)).or(bounds.first()) else {
            return;
        };
        check_bound(select, query, bound, warn);
        check_row(&self.value, self.store.is_in_loop(), query, bound.column, self.value_at, warn);
    }

    fn check_value(&self, warn: &mut Warn<'_>) {
        let store = self.store.note;
        check_clock(&self.value, self.value_at, warn);
        let once =
            [("failIfPresent", "true", "remove `failIfPresent`"), ("overwrite", "false", "set `overwrite=\"true\"`")];
        for (name, _, fix) in once.into_iter().filter(|(name, value, _)| store.text(name) == *value) {
            let message =
                format!("the watermark can be stored only once, so later runs fail and repeat their items; {fix}");
            warn(Code::WatermarkStoreFails, store.span_of(name), &message);
        }
        let value = squeezed(&self.value.concat()).replace("default[]", "");
        let needs_rows = ["max(", "maxby", "[-1]", "[0]"].iter().any(|part| value.contains(part));
        let has_fallback = value.contains("default") || value.contains("if(");
        if needs_rows && !has_fallback && self.store.always_runs() && store.text("failOnNullValue") == "true" {
            let message =
                "a run that finds nothing has no watermark to store, and fails; set `failOnNullValue=\"false\"`";
            warn(Code::WatermarkStoreFails, &store.span, message);
        }
    }

    /// What follows a store that came after some work is taken for a report on that work.
    fn check_timing(&self, warn: &mut Warn<'_>) {
        let is_work = |step: &&Step<'_>| step.is_work() && step.can_run_with(self.store);
        let before: Vec<_> = self.between.iter().filter(is_work).collect();
        if !self.store.is_detached() {
            check_work(&before, &self.store.forgiven_at, warn);
        }
        if let Some(work) = self.after.iter().find(is_work).filter(|_| before.is_empty()) {
            let message = format!(
                "the watermark is stored before the <{}> at {}, so a failure there loses the items; store it last",
                work.note.element,
                work.note.span.place()
            );
            warn(Code::WatermarkBeforeWork, &self.store.note.span, &message);
        }
    }

    fn check_store(&self, outline: &Outline, warn: &mut Warn<'_>) {
        let access = Access(self.store.note);
        let Some(store) = access.store(outline) else { return };
        let (setting, when) = if store.text("persistent") == "false" {
            ("persistent", "at every restart")
        } else if store.is_positive("entryTtl") && (access.is_mule_3() || store.is_positive("expirationInterval")) {
            ("entryTtl", "when nothing new arrives for this long")
        } else {
            return;
        };
        let message = format!("a watermark in this store is forgotten {when}, and starts over; remove `{setting}`");
        warn(Code::WatermarkForgotten, store.span_of(setting), &message);
    }
}
