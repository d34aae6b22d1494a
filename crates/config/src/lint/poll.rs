//! The holes in the watermark of a Mule 3 poll.

use super::holes::{check_bound, check_clock, check_row, check_work};
use super::run::Step;
use super::script::{reads_variable, with_origins};
use super::sql::{Order, Query};
use super::{Note, Warn};
use crate::report::Code;
use crate::source::Span;

/// The first `polling_steps` of the run fetch the records. `catching` is the flow, if it has a catch strategy.
pub(super) fn check(
    watermark: &Note,
    run: &[Step<'_>],
    polling_steps: usize,
    catching: Option<&Span>,
    warn: &mut Warn<'_>,
) {
    let (variable, selector) = (watermark.text("variable"), watermark.text("selector"));
    // Without a selector or an expression, the variable itself is stored.
    let update = Some(watermark.text("update-expression")).filter(|it| !it.is_empty()).unwrap_or(variable);
    let value = if selector.is_empty() { with_origins(update, run.iter().map(|step| step.note)) } else { Vec::new() };
    let value_at = watermark.span_of("update-expression");
    check_clock(&value, value_at, warn);

    if let Some(flow) = catching.filter(|_| !selector.is_empty()) {
        let message = "a caught error still stores the watermark, so the records after the failed one are lost; \
            roll back instead, or catch and keep each record in a flow of its own";
        warn(Code::WatermarkAfterError, flow, message);
    }
    let work: Vec<_> = run.iter().skip(polling_steps).filter(|step| step.is_work()).collect();
    check_work(&work, catching.as_slice(), warn);

    // A poll's one step is often a call of the flow that has the query.
    let calls = run.iter().take(polling_steps).any(|step| step.note.element == "flow-ref");
    let mut polling = run.iter().take(if calls { run.len() } else { polling_steps });
    let Some((select, sql)) = polling.find_map(|step| Some((step.note, step.note.query()?))) else { return };
    let query = Query::read_mule_3(sql, |script| reads_variable(script, variable));
    let Some(bound) = query.lower_bounds().into_iter().next() else { return };
    check_bound(select, &query, &bound, warn);
    check_row(&value, false, &query, bound.column, value_at, warn);

    let problem = match (selector, query.order(bound.column)) {
        ("MIN", _) => "MIN stores the lowest value that was read",
        ("FIRST", None | Some(Order::Ascending)) => "the query's order does not make the first row the highest",
        ("LAST", None | Some(Order::Descending)) => "the query's order does not make the last row the highest",
        _ => return,
    };
    let message = format!("{problem}, so rows are read again; use the selector MAX");
    warn(Code::WatermarkOrder, watermark.span_of("selector"), &message);
}
