//! What commands print. Data goes to standard output, and all else to standard error.

use std::fmt::{self, Display, Write as _};
use std::io::{self, IsTerminal, Write};
use std::sync::LazyLock;

use parking_lot::RwLock;
use plimsoll_model::App;
use plimsoll_model::secrets::Secrets;
use plimsoll_sdk::Value;
use plimsoll_sdk::formats::append_json_line;
use plimsoll_sdk::jiff::Timestamp;
use tabwriter::TabWriter;

use crate::Result;

const CELL_WIDTH: usize = 100;

/// Those of the apps that were loaded. The log is the process's, so they are too.
static SECRETS: LazyLock<RwLock<Secrets>> = LazyLock::new(RwLock::default);

pub(crate) fn hide_secrets_of(app: &App) {
    SECRETS.write().add_values_of(&app.secrets);
}

/// An error or an entry of the log, without secrets.
pub(crate) fn redacted(text: &str) -> String {
    SECRETS.read().redact(text)
}

/// Text whose control characters can't drive a terminal. Line feeds and tabs stay.
pub(crate) struct Printable<'a>(pub &'a str);

impl Display for Printable<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.chars().try_for_each(|c| match c.is_control() && !matches!(c, '\n' | '\t') {
            true => write!(f, "{}", c.escape_default()),
            false => f.write_char(c),
        })
    }
}

pub(crate) fn say(line: impl Display) -> Result<()> {
    Ok(writeln!(io::stdout(), "{}", Printable(&line.to_string()))?)
}

/// If standard error is closed there is nobody to tell.
pub(crate) fn complain(text: impl Display) {
    let _ = write!(io::stderr(), "{text}");
}

pub(crate) fn has_colour(stream: &impl IsTerminal) -> bool {
    stream.is_terminal() && std::env::var_os("NO_COLOR").is_none()
}

/// A value as JSON on one line, without the line's end.
pub(crate) fn json(value: &Value) -> Result<String> {
    let mut line = Vec::new();
    append_json_line(value, &mut line)?;
    line.pop();
    Ok(String::from_utf8(line)?)
}

pub(crate) fn print_json(value: &Value) -> Result<()> {
    Ok(writeln!(io::stdout(), "{}", json(value)?)?)
}

/// A value as an operator would type it: a string or a time without quotes, and null as nothing.
pub(crate) fn plain(value: &Value) -> Result<String> {
    match value.plain() {
        Value::Null => Ok(String::new()),
        Value::String(text) => Ok(text.to_string()),
        _ => Ok(json(value)?.trim_matches('"').into()),
    }
}

/// Prints rows in aligned columns. A cell is one line, and a long one is cut.
pub(crate) fn print_table<const N: usize>(header: [&str; N], rows: &[[String; N]]) -> Result<()> {
    let mut table = TabWriter::new(io::stdout());
    writeln!(table, "{}", header.join("\t"))?;
    for row in rows {
        writeln!(table, "{}", row.each_ref().map(|text| cell(text)).join("\t"))?;
    }
    Ok(table.flush()?)
}

fn cell(text: &str) -> String {
    let mut cell: String = text.chars().take(CELL_WIDTH).map(|c| if c.is_control() { ' ' } else { c }).collect();
    match text.chars().nth(CELL_WIDTH) {
        Some(_) => cell.push('…'),
        None if cell.is_empty() => cell.push('-'),
        None => {}
    }
    cell
}

/// A time to the second, or nothing.
pub(crate) fn time(time: impl Into<Option<Timestamp>>) -> String {
    time.into().map(|time| format!("{time:.0}")).unwrap_or_default()
}

/// `1 item` or `2 items`.
pub(crate) fn count(number: u64, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}
