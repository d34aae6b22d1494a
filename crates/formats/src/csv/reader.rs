//! Reads CSV a row at a time.

use std::collections::HashMap;

use plimsoll_value::{Key, Keys, Object, Value};

use super::row::{MAX_COLUMNS, Row};
use super::{Dialect, advice};
use crate::error::Result;
use crate::read::{Document, Input, Records, line_break};

/// Rows of ever new widths must not fill the memory with their keys.
const MAX_TABLES: usize = 64;

struct Reader {
    input: Input,
    dialect: Dialect,
    skip_blank_lines: bool,
    is_strict: bool,
    header: Option<Row>,
    /// The key table for each number of fields.
    tables: HashMap<usize, Keys>,
    last_table: Keys,
    rows: u64,
}

pub(crate) fn records(document: &Document) -> Result<Records> {
    let options = document.options;
    let mut reader = Reader {
        input: document.text()?,
        dialect: Dialect::new(options)?,
        skip_blank_lines: options.flag("ignoreEmptyLine", true),
        is_strict: options.flag("strict", false),
        header: None,
        tables: HashMap::new(),
        last_table: Keys::new([""; 0]),
        rows: 0,
    };
    let mut header_line = options.count("headerLineNumber").unwrap_or(0);
    reader.skip_lines(header_line.saturating_sub(1))?;
    if options.flag("header", true) {
        header_line = header_line.max(1);
        if let Some(header) = reader.peek_row()? {
            advice::on_header(&reader.input, &reader.dialect, &header);
            reader.input.consume(header.len);
            reader.header = Some(header);
        }
    }
    let body_line = options.count("bodyStartLineNumber").unwrap_or(0);
    reader.skip_lines(body_line.saturating_sub(header_line).saturating_sub(1))?;
    Ok(Records::from_fn(move || reader.next_record()))
}

impl Reader {
    /// As in DataWeave, quotes and escapes mean nothing in skipped lines, and an empty line that ends in
    /// CRLF counts as two. The line numbers in apps were chosen to suit that.
    fn skip_lines(&mut self, mut count: usize) -> Result<()> {
        while count > 0 {
            let rest = self.input.rest();
            let end = rest.find(['\r', '\n']).unwrap_or(rest.len());
            match line_break(&rest[end..], self.input.is_complete()) {
                Some(len) => {
                    self.input.consume(if end == 0 { len.min(1) } else { end + len });
                    count = if len == 0 { 0 } else { count - 1 };
                }
                None => drop(self.input.read_more()?),
            }
        }
        Ok(())
    }

    /// The next row, left unconsumed so that a warning can tell its line.
    fn peek_row(&mut self) -> Result<Option<Row>> {
        loop {
            let (rest, complete) = (self.input.rest(), self.input.is_complete());
            if rest.is_empty() && complete {
                return Ok(None);
            }
            match Row::parse(&self.dialect, rest, complete, self.last_table.len()) {
                Some(row) if row.fields.len() > MAX_COLUMNS => {
                    return Err(self.input.error(0, format!("a row may have at most {MAX_COLUMNS} columns")));
                }
                Some(row) if self.is_strict && row.oddities.unclosed_quote => {
                    return Err(self.input.error(0, "a quote is not closed"));
                }
                Some(row) if self.is_strict && row.oddities.after_quote.is_some() => {
                    return Err(self.input.error(0, "text follows a closing quote"));
                }
                Some(row) if self.skip_blank_lines && row.fields.len() == 1 && row.is_blank() => {
                    advice::on_quotes(&self.input, &self.dialect, &row);
                    self.input.consume(row.len);
                }
                Some(row) => return Ok(Some(row)),
                None => drop(self.input.read_more()?),
            }
        }
    }

    fn next_record(&mut self) -> Result<Option<Value>> {
        let Some(row) = self.peek_row()? else { return Ok(None) };
        advice::on_row(&self.input, &self.dialect, self.header.as_ref(), &row, self.rows);
        self.input.consume(row.len);
        self.rows += 1;
        let width = row.fields.len();
        if self.last_table.len() != width {
            if self.tables.len() > MAX_TABLES {
                self.tables.clear();
            }
            let names = self.header.as_ref().map_or(&[][..], |header| &header.fields);
            let key = |column| match names.get(column) {
                Some(Value::String(name)) => Key::new(name.clone()),
                _ => Key::new(format!("column_{column}")),
            };
            self.last_table = self.tables.entry(width).or_insert_with(|| Keys::new((0..width).map(key))).clone();
        }
        Ok(Some(Object::with_keys(self.last_table.clone(), row.fields).into()))
    }
}
