//! Values that are pasted into the text of SQL.

use super::Warn;
use super::outline::Step;
use super::script::with_origins;
use crate::report::Code;

/// How much of an expression, or of the SQL before it, is looked at.
const NEARBY: usize = 200;

pub(super) fn check(steps: &[Step], warn: &mut Warn<'_>) {
    for (index, Step { note, .. }) in steps.iter().enumerate().filter(|(_, step)| step.note.element.starts_with("db:"))
    {
        // Mule 3's other queries bind their expressions.
        let (note, is_pasted, advice) = match note.find(&|note| note.element == "db:dynamic-query") {
            Some(query) => (query, pastes_mel(query.text("sql")), "use a <db:parameterized-query>"),
            None => {
                let sql = note.text("sql");
                let earlier = steps[..if sql.starts_with("#[vars") { index } else { 0 }].iter().map(|step| &step.note);
                let is_pasted = with_origins(sql, earlier).into_iter().take(2).any(pastes_dataweave);
                (note, is_pasted, "write `:name`, and give the value in the input parameters")
            }
        };
        if is_pasted {
            let message = format!(
                "this value becomes part of the SQL, so a quote in it breaks the statement or changes it; {advice}"
            );
            warn(Code::PastedSql, note.span_of("sql"), &message);
        }
    }
}

fn before(sql: &str, at: usize) -> String {
    sql[sql.floor_char_boundary(at.saturating_sub(NEARBY))..at].to_lowercase()
}

/// An expression between quotes is escaped.
fn pastes_mel(sql: &str) -> bool {
    let mut is_quoted = false;
    sql.match_indices(['\'', '#']).any(|(at, sign)| {
        is_quoted ^= sign == "'";
        !is_quoted && sql[at..].starts_with("#[") && wants_value(&before(sql, at))
    })
}

fn pastes_dataweave(sql: &str) -> bool {
    ["#[", "$", "++"].into_iter().flat_map(|opening| sql.match_indices(opening)).any(|(at, opening)| {
        let (before, expression) = (before(sql, at), &sql[at..sql.floor_char_boundary(at + NEARBY)]);
        // The quote before `++` ends the script's string, and is no part of the SQL.
        let joined = before.trim_end().strip_suffix(['\'', '"']).filter(|_| opening == "++");
        wants_value(joined.unwrap_or(&before))
            && ["payload", "vars", "attributes"].iter().any(|it| expression.contains(it))
    })
}

/// Whether a value comes next. A table's or a column's name could not be bound.
fn wants_value(sql: &str) -> bool {
    let sql = sql.trim_end_matches([' ', '\t', '\r', '\n', '"', '\\']);
    let in_row = sql.contains("values") && sql.ends_with(['(', ',']);
    let words = [" like", " in (", " in(", " between", " limit", " offset"];
    in_row || sql.ends_with(['=', '<', '>', '\'', '%']) || words.iter().any(|word| sql.ends_with(word))
}
