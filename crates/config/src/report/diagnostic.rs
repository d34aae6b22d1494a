use std::fmt;
use std::ops::Range;

use annotate_snippets::{AnnotationKind, Group, Level, Renderer, Snippet};
use plimsoll_sdk::Place;

use crate::source::{Quoting, Span};

/// How many bytes of a long line are kept on either side of a problem's start.
const CONTEXT: usize = 300;

/// How bad a problem is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Severity {
    /// The app can't run.
    Error,
    /// The app may not do what its author meant.
    Warning,
}

impl fmt::Display for Severity {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Error => "error",
            Self::Warning => "warning",
        })
    }
}

/// One problem in an app. It holds no secret.
#[derive(Clone, Debug)]
pub struct Diagnostic {
    /// How bad it is.
    pub severity: Severity,
    /// A stable name for its kind, such as `unknown-element`.
    pub code: &'static str,
    /// What is wrong, and what to do about it.
    pub message: String,
    /// Where it is.
    pub place: Place,
    pub(super) excerpt: Option<Excerpt>,
}

/// The line on which a problem begins, with secrets masked.
#[derive(Clone, Debug)]
pub(super) struct Excerpt {
    line: String,
    marked: Range<usize>,
}

impl Excerpt {
    /// `hidden` is in order, and its ranges don't overlap.
    pub fn of(span: &Span, hidden: &[Range<usize>]) -> Option<Self> {
        let Span { file, bytes } = span;
        if file.quoting == Quoting::Never || file.text.is_empty() {
            return None;
        }
        let whole = file.line_around(bytes.start);
        let start = file.text.floor_char_boundary(bytes.start.saturating_sub(CONTEXT)).clamp(whole.start, whole.end);
        let end = file.text.floor_char_boundary(bytes.start + CONTEXT).min(whole.end);
        let (mut line, mut marked) = (String::new(), None::<Range<usize>>);
        let mut mask_start = None;
        for (at, character) in file.text[start..end].char_indices().map(|(i, c)| (start + i, c)) {
            let is_hidden = hidden.get(hidden.partition_point(|range| range.end <= at)).is_some_and(|r| r.start <= at);
            let shown_at = if is_hidden { *mask_start.get_or_insert(line.len()) } else { line.len() };
            if !is_hidden {
                mask_start = None;
                line.push(character);
            } else if shown_at == line.len() {
                line.push_str(plimsoll_model::secrets::MASK);
            }
            if at == bytes.start || bytes.contains(&at) {
                marked.get_or_insert(shown_at..shown_at).end = line.len();
            }
        }
        Some(Self { marked: marked.unwrap_or(line.len()..line.len()), line })
    }
}

/// Each diagnostic with its place and excerpt, and an empty line after it.
pub(crate) fn render(diagnostics: &[Diagnostic], colour: bool) -> String {
    let renderer = if colour { Renderer::styled() } else { Renderer::plain() };
    diagnostics.iter().map(|diagnostic| diagnostic.render(&renderer)).collect()
}

impl Diagnostic {
    fn render(&self, renderer: &Renderer) -> String {
        let level = || match self.severity {
            Severity::Error => Level::ERROR,
            Severity::Warning => Level::WARNING,
        };
        let title = renderer.render(&[Group::with_title(level().primary_title(&self.message).id(self.code))]);
        let excerpt = self.excerpt.as_ref().map(|Excerpt { line, marked }| {
            let snippet = Snippet::source(line).line_start(self.place.line as usize);
            let snippet = snippet.annotation(AnnotationKind::Primary.span(marked.clone()));
            renderer.render(&[Group::with_level(level()).element(snippet)]) + "\n"
        });
        // The renderer would count the column in the excerpt, where masks have moved it.
        let gutter = " ".repeat(self.place.line.to_string().len());
        format!("{title}\n{gutter}--> {}\n{}\n", self.place, excerpt.unwrap_or_default())
    }
}
