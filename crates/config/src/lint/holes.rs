//! The holes that any watermark can have, be it in an object store or in a Mule 3 poll.

use super::run::Step;
use super::script::{is_from_clock, mentions, squeezed};
use super::sql::{LowerBound, Order, Query};
use super::{Note, Warn};
use crate::report::Code;
use crate::source::Span;

/// Whether a column's name is that of one which never repeats a value.
fn is_counter(column: &str) -> bool {
    let ends_in = |endings: &[&str]| endings.iter().any(|ending| column.ends_with(ending));
    ends_in(&["id", "seq", "sequence", "number", "_no", "_num", "key"]) && !ends_in(&["paid", "valid"])
}

/// The rows that a query's comparison with a watermark, and its limit, can lose.
pub(super) fn check_bound(select: &Note, query: &Query, bound: &LowerBound<'_>, warn: &mut Warn<'_>) {
    let &LowerBound { column, drops_ties } = bound;
    let listener = match select.element {
        "db:select" if select.text("sql").is_empty() => "Mule 4's <db:listener>",
        "db:select" => "<db:listener>",
        mule_3 if mule_3.starts_with("sfdc:") => "Mule 4's <salesforce:modified-object-listener>",
        _ => "<salesforce:modified-object-listener>",
    };
    let loses_ties = drops_ties && !is_counter(column);
    let is_limited = query.is_limited() || select.is_positive("maxRows");
    let (order, span) = (query.order(column), &select.span);

    if is_limited && order != Some(Order::Ascending) {
        let message = format!(
            "the row limit can cut off rows below the new watermark, which are then never read; \
                 add `ORDER BY {column}`, or poll with {listener}"
        );
        warn(Code::WatermarkLimit, span, &message);
    } else if is_limited && loses_ties {
        let message = format!(
            "where the row limit falls among rows with the same `{column}`, the next `>` skips the rest of them; \
                 compare a unique column too, or poll with {listener}"
        );
        warn(Code::WatermarkLimit, span, &message);
    } else if loses_ties {
        let message = format!(
            "a row that commits after a poll, with a `{column}` no higher than the watermark, is never read; \
                 poll with {listener}, which finds such rows"
        );
        warn(Code::WatermarkTies, span, &message);
    }
}

/// `value` is the new watermark's script, with its origins.
pub(super) fn check_clock(value: &[&str], span: &Span, warn: &mut Warn<'_>) {
    if is_from_clock(value) {
        let message = "a watermark from the clock can pass items that were never read, such as those \
                       written during the run; store the highest value that was read";
        warn(Code::WatermarkFromClock, span, message);
    }
}

/// A watermark that is taken from one row needs the order that makes that row the highest. A loop leaves the last.
pub(super) fn check_row(
    value: &[&str],
    is_in_loop: bool,
    query: &Query,
    column: &str,
    span: &Span,
    warn: &mut Warn<'_>,
) {
    let (script, order) = (squeezed(&value.concat()), query.order(column));
    let has = |parts: &[&str]| parts.iter().any(|part| script.contains(part));
    let is_highest = match () {
        () if has(&["max", "orderby"]) || !mentions(&value.join(" ").to_lowercase(), column) => true,
        () if has(&["min(", "minby"]) => false,
        () if has(&["[0]", ".get(0)"]) => order == Some(Order::Descending),
        () if has(&["-1]", ".size()-1)"]) || is_in_loop => order == Some(Order::Ascending),
        () => true,
    };
    if !is_highest {
        let message = format!(
            "the query's order does not make this row's `{column}` the highest, so rows are read again; \
             store the `max` of all rows"
        );
        warn(Code::WatermarkOrder, span, &message);
    }
}

/// Work that can fail without keeping the watermark from being stored.
///
/// A batch job keeps the records that fail, and an error that reaches one of `spared` skips the storing too.
pub(super) fn check_work(work: &[&Step<'_>], spared: &[&Span], warn: &mut Warn<'_>) {
    let is_spared = |scope: &Span| spared.iter().any(|other| std::ptr::eq(*other, scope));
    for step in work.iter().filter(|step| !step.is_in_batch()) {
        if let Some(scope) = step.forgiven_at.first().filter(|scope| !is_spared(scope)) {
            let message = "an error in here is consumed, and the watermark then passes the items that failed; \
                           propagate it, or have the handler keep them";
            warn(Code::WatermarkAfterError, scope, message);
        }
    }
    // Beside other work, it is taken for a report on that work.
    if let Some(first) = work.first().filter(|_| work.iter().all(|step| step.is_detached() && !step.is_in_batch())) {
        let message = "the watermark is stored without waiting for this, so a failure here loses the items; \
                       take it out of the <async>";
        warn(Code::WatermarkBeforeWork, &first.note.span, message);
    }
}
