//! Writes a flat file.

use std::sync::Arc;

use plimsoll_value::{Object, Value};

use super::layout::{Content, Entry, Layout, Member, Part, Segment, Usage};
use super::reader::split_chars;
use super::{Missing, chosen, layout};
use crate::error::{Error, Result};
use crate::options::Options;
use crate::write::{Output, Shape, scalar};

const TERMINATORS: [(&str, &str); 4] = [("lf", "\n"), ("crlf", "\r\n"), ("cr", "\r"), ("none", "")];

#[derive(Clone)]
pub(crate) struct FlatWriter {
    layout: Arc<Layout>,
    terminator: &'static str,
    missing: Option<Missing>,
    is_enforcing: bool,
    may_trim: bool,
}

/// A document in progress.
struct Writing<'a, 'o> {
    settings: &'a FlatWriter,
    out: &'a mut Output<'o>,
    records: u64,
}

/// Visits the items of an array. Any other value is one item, and null is none.
fn each(value: &Value, mut visit: impl FnMut(&Value) -> Result<()>) -> Result<()> {
    match Shape::of(value) {
        Shape::Array(items) => items.each(visit),
        _ if value.is_null() => Ok(()),
        _ => visit(value),
    }
}

fn object(value: &Value, name: &str) -> Result<Object> {
    match Shape::of(value) {
        Shape::Object(fields) => fields.into_object(),
        _ => Err(scalar::refusal(value, &format!("`{name}`, which needs an object"))),
    }
}

impl FlatWriter {
    pub(crate) fn new(options: Options) -> Result<Self> {
        Ok(Self {
            layout: layout(options)?,
            terminator: chosen(options, "recordTerminator", &TERMINATORS)?,
            missing: Missing::of(options)?,
            is_enforcing: options.flag("enforceRequires", false),
            may_trim: options.flag("trimValues", false),
        })
    }

    pub(crate) fn write(&self, value: &Value, out: &mut Output) -> Result<()> {
        let mut writing = Writing { settings: self, out, records: 0 };
        match &*self.layout {
            Layout::Records(segment) => each(value, |record| writing.record(segment, record)),
            Layout::Structure { entries, .. } => writing.group(entries, &object(value, "structure")?),
        }
    }

    /// `values` is `None` for a composite that is left out, and so needs none of its own values.
    fn parts(&self, parts: &[Part], values: Option<&Object>, line: &mut String) -> Result<()> {
        for part in parts {
            let given = values.filter(|_| part.usage != Usage::Unused).and_then(|it| it.get(part.key.as_str()));
            let mut written = 0;
            let write = |value: &Value| {
                written += 1;
                match written > part.count {
                    true => Err(Error::unwritable(format!("there is room for only {}", part.count))),
                    false => self.part(part, Some(value).filter(|value| !value.is_null()), line),
                }
            };
            let has_tag = matches!(&part.content, Content::Field(field) if field.tag.is_some());
            let is_required = self.is_enforcing && values.is_some() && part.usage == Usage::Mandatory && !has_tag;
            let result = given.map_or(Ok(()), |given| each(given, write)).and_then(|()| match written {
                0 if is_required => Err(Error::unwritable("it is required, and has no value")),
                _ => (written..part.count).try_for_each(|_| self.part(part, None, line)),
            });
            result.map_err(|error| error.within(format_args!("`{}`", part.key)))?;
        }
        Ok(())
    }

    fn part(&self, part: &Part, value: Option<&Value>, line: &mut String) -> Result<()> {
        let field = match &part.content {
            Content::Field(field) => field,
            Content::Composite(parts) => {
                return self.parts(parts, value.map(|it| object(it, part.key.as_str())).transpose()?.as_ref(), line);
            }
        };
        // CSV gives an empty text for a number or a date that is not there.
        let value = value.filter(|value| field.is_text() || value.as_str() != Some(""));
        match (&field.tag, value) {
            (Some(tag), _) => line.push_str(tag),
            (None, None) => line.extend(field.filler(self.missing).into_iter().cycle().take(part.width)),
            (None, Some(value)) => {
                let text = field.write(value, self.may_trim).map_err(Error::unwritable)?;
                if !self.terminator.is_empty() && text.contains(['\r', '\n']) {
                    return Err(Error::unwritable("a line break in it would end the record"));
                }
                line.push_str(&text);
            }
        }
        Ok(())
    }
}

impl Writing<'_, '_> {
    fn record(&mut self, segment: &Segment, value: &Value) -> Result<()> {
        self.records += 1;
        let mut line = String::with_capacity(segment.width);
        let written =
            object(value, &segment.id).and_then(|it| self.settings.parts(&segment.parts, Some(&it), &mut line));
        written.map_err(|error| error.within(format_args!("in flat file record {}", self.records)))?;
        if let Some((start, tag)) = &segment.loose_tag {
            line.insert_str(split_chars(&line, *start).0.len(), tag);
        }
        if self.records > 1 {
            self.out.text(self.settings.terminator);
        }
        self.out.text(&line);
        self.out.drain_if_full()
    }

    /// A key that the structure lacks is refused, since its records would be lost.
    fn group(&mut self, entries: &[Entry], values: &Object) -> Result<()> {
        let used = || entries.iter().filter(|entry| entry.usage != Usage::Unused);
        let is_stray = |key: &str| used().all(|entry| entry.key.as_str() != key);
        if let Some((key, _)) = values.iter().find(|(key, value)| is_stray(key.as_str()) && !value.is_null()) {
            return Err(Error::unwritable(format!("the flat file's structure has no segment or group `{key}` here")));
        }
        for entry in used() {
            let (key, mut written) = (entry.key.as_str(), 0);
            for (_, given) in values.iter().filter(|(name, _)| name.as_str() == key) {
                each(given, |value| {
                    written += 1;
                    match &entry.member {
                        _ if written > entry.count => {
                            Err(Error::unwritable(format!("the flat file has room for only {} `{key}`", entry.count)))
                        }
                        Member::Segment(segment) => self.record(segment, value),
                        Member::Group(entries) => self.group(entries, &object(value, key)?),
                    }
                })?;
            }
            if written == 0 && entry.usage == Usage::Mandatory && self.settings.is_enforcing {
                return Err(Error::unwritable(format!("the flat file requires `{key}`, which is missing")));
            }
        }
        Ok(())
    }
}
