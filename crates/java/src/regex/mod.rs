//! `java.util.regex`, translated for `fancy-regex`.

mod class;
mod translate;

use std::fmt;
use std::ops::Range;
use std::sync::{Arc, OnceLock};
use std::time::{Duration, Instant};

use fancy_regex::CompileError;

use crate::{Error, Result, excerpt};

/// Steps back that one search may take.
const BACKTRACK_LIMIT: usize = 5_000_000;
/// A text can hold many matches that each stay just below the step limit, so slow searches also share a time limit.
const TIME_LIMIT: Duration = Duration::from_secs(5);
const SLOW_SEARCH: Duration = Duration::from_micros(200);
const MAX_PIECES: usize = 20_000_000;
const LINE_ENDS: [char; 5] = ['\n', '\r', '\u{85}', '\u{2028}', '\u{2029}'];

/// A compiled regular expression in Java's syntax. Cheap to clone.
#[derive(Clone)]
pub struct Regex(Arc<Compiled>);

struct Compiled {
    pattern: String,
    /// Indexed by [`Variant`]; each is built when first needed.
    engines: [OnceLock<Result<fancy_regex::Regex>>; 4],
}

#[derive(Clone, Copy)]
struct Variant {
    /// The match must cover the text.
    whole: bool,
    /// The text ends with a line break, before which `$` matches too. That takes look-around, which is slower.
    final_break: bool,
}

/// One match: group 0 is all of it, and a group that took no part is `None`.
#[derive(Clone, Debug)]
pub struct Groups<'t> {
    text: &'t str,
    span: Range<usize>,
    inner: Vec<Option<Range<usize>>>,
}

impl Regex {
    /// Compiles `pattern`.
    pub fn new(pattern: &str) -> Result<Self> {
        let regex = Self(Arc::new(Compiled { pattern: pattern.into(), engines: Default::default() }));
        regex.engine(false, "")?;
        Ok(regex)
    }

    /// The pattern as it was written.
    pub fn as_str(&self) -> &str {
        &self.0.pattern
    }

    /// Whether any part of `text` matches.
    pub fn is_found(&self, text: &str) -> Result<bool> {
        self.engine(false, text)?.is_match(text).map_err(|_| self.gave_up())
    }

    /// Whether all of `text` matches.
    pub fn matches(&self, text: &str) -> Result<bool> {
        self.engine(true, text)?.is_match(text).map_err(|_| self.gave_up())
    }

    /// The groups, if all of `text` matches.
    pub fn whole<'t>(&self, text: &'t str) -> Result<Option<Groups<'t>>> {
        self.search(true, text, 0)
    }

    /// Each match in turn. As in Java, an empty match may directly follow another match.
    pub fn find_all<'t>(&self, text: &'t str) -> impl Iterator<Item = Result<Groups<'t>>> {
        let (mut next, mut spent) = (Some(0), Duration::ZERO);
        std::iter::from_fn(move || {
            let (from, start) = (next.take()?, Instant::now());
            if spent > TIME_LIMIT {
                return Some(Err(self.gave_up_after(format_args!("{} seconds", TIME_LIMIT.as_secs()))));
            }
            let found = self.search(false, text, from).transpose()?;
            spent += start.elapsed().saturating_sub(SLOW_SEARCH);
            next = found.as_ref().ok().and_then(|groups| match &groups.span {
                span if span.is_empty() => text[span.end..].chars().next().map(|step| span.end + step.len_utf8()),
                span => Some(span.end),
            });
            Some(found)
        })
    }

    /// Java's `split`: the text between matches, without empty pieces at the end.
    pub fn split<'t>(&self, text: &'t str) -> Result<Vec<&'t str>> {
        let (mut pieces, mut start) = (Vec::new(), 0);
        for found in self.find_all(text) {
            let span = found?.span;
            if pieces.len() == MAX_PIECES {
                return Err(Error::limit(format!("a text may be split into at most {MAX_PIECES} pieces")));
            }
            if span.end > 0 {
                pieces.push(&text[start..span.start]);
                start = span.end;
            }
        }
        pieces.push(&text[start..]);
        while start > 0 && pieces.pop_if(|piece| piece.is_empty()).is_some() {}
        Ok(pieces)
    }

    fn search<'t>(&self, whole: bool, text: &'t str, from: usize) -> Result<Option<Groups<'t>>> {
        let engine = self.engine(whole, text)?;
        if engine.captures_len() == 1 {
            let found = engine.find_from_pos(text, from).map_err(|_| self.gave_up())?;
            return Ok(found.map(|found| Groups { text, span: found.range(), inner: Vec::new() }));
        }
        let captures = engine.captures_from_pos(text, from).map_err(|_| self.gave_up())?;
        Ok(captures.and_then(|captures| {
            let mut spans = captures.iter().map(|group| group.map(|group| group.range()));
            Some(Groups { text, span: spans.next()??, inner: spans.collect() })
        }))
    }

    fn engine(&self, whole: bool, text: &str) -> Result<&fancy_regex::Regex> {
        let variant = Variant { whole, final_break: text.ends_with(LINE_ENDS) };
        let slot = &self.0.engines[usize::from(variant.whole) + 2 * usize::from(variant.final_break)];
        slot.get_or_init(|| self.build(variant)).as_ref().map_err(Error::clone)
    }

    fn build(&self, variant: Variant) -> Result<fancy_regex::Regex> {
        let built = translate::translate(self.as_str(), variant.final_break).and_then(|translated| {
            let translated = if variant.whole { format!(r"\A(?:{translated})\z") } else { translated };
            let mut builder = fancy_regex::RegexBuilder::new(&translated);
            builder.backtrack_limit(BACKTRACK_LIMIT).build().map_err(|error| describe(&error))
        });
        built.map_err(|cause| Error::new(format!("/{}/ is not a regular expression: {cause}", excerpt(self.as_str()))))
    }

    fn gave_up(&self) -> Error {
        self.gave_up_after(format_args!("{BACKTRACK_LIMIT} steps"))
    }

    fn gave_up_after(&self, limit: fmt::Arguments) -> Error {
        let pattern = excerpt(self.as_str());
        Error::limit(format!("/{pattern}/ backtracks too much on this text (the limit is {limit})"))
    }
}

fn describe(error: &fancy_regex::Error) -> String {
    match error {
        fancy_regex::Error::CompileError(cause)
            if let CompileError::InnerError(inner) = &**cause
                && let Some(limit) = inner.size_limit() =>
        {
            format!("with its repetitions written out it is too large: the limit is {} MiB", limit >> 20)
        }
        _ => error.to_string(),
    }
}

impl fmt::Debug for Regex {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "/{}/", self.as_str())
    }
}

#[expect(clippy::len_without_is_empty, reason = "group 0 is always there")]
impl<'t> Groups<'t> {
    /// The number of groups, group 0 included.
    pub fn len(&self) -> usize {
        1 + self.inner.len()
    }

    /// The bytes that the whole match covers.
    pub fn span(&self) -> Range<usize> {
        self.span.clone()
    }

    /// The bytes that a group covers.
    pub fn range(&self, group: usize) -> Option<Range<usize>> {
        group.checked_sub(1).map_or(Some(self.span()), |index| self.inner.get(index)?.clone())
    }

    /// The text of a group.
    pub fn get(&self, group: usize) -> Option<&'t str> {
        self.text.get(self.range(group)?)
    }

    /// The text of each group.
    pub fn iter(&self) -> impl Iterator<Item = Option<&'t str>> {
        (0..self.len()).map(|group| self.get(group))
    }
}
