//! Finding, splitting and replacing, by a regular expression or by plain text.

use std::ops::Range;

use plimsoll_java::Groups;
use plimsoll_value::Value;

use crate::coerce::to_text;
use crate::error::{ErrorKind, Fault, Result};
use crate::runtime::{Args, Callback, Context, as_regex, function_value, limits};
use crate::stdlib::support::{array, index_or_none, pieces};
use crate::stdlib::{Function, native, units, weave};

pub(super) const FUNCTIONS: &[Function] = &[
    Function {
        name: "matches",
        description: "Tells whether the whole text matches.",
        overloads: &[
            native("(text: String, matcher: Regex): Boolean", |_, args| {
                Ok(args.regex(1)?.matches(args.text(0)?)?.into())
            }),
            weave("(text: Null, matcher: Any): Boolean", "false"),
        ],
        examples: &[(r#"["a12" matches /a\d+/, "a12" matches /\d+/]"#, "[true, false]")],
    },
    Function {
        name: "match",
        description: "Gives the text and its groups if the whole text matches, and otherwise an empty array.",
        overloads: &[
            native("(text: String, matcher: Regex): Array<String>", |_, args| {
                Ok(array(args.regex(1)?.whole(args.text(0)?)?.iter().flat_map(Groups::iter)))
            }),
            weave("(text: Null, matcher: Any): Null", "null"),
        ],
        examples: &[(r#""12-ab" match /(\d+)-(\w+)(!)?/"#, r#"["12-ab", "12", "ab", null]"#)],
    },
    Function {
        name: "scan",
        description: "Gives each match in the text, with its groups.",
        overloads: &[
            native("(text: String, matcher: Regex): Array<Array<String>>", |cx, args| {
                each_match(cx, args, |groups| array(groups.iter()))
            }),
            weave("(text: Null, matcher: Any): Null", "null"),
        ],
        examples: &[(r#""a=1;b=2" scan /(\w)=\d/"#, r#"[["a=1", "a"], ["b=2", "b"]]"#)],
    },
    Function {
        name: "find",
        description: "Gives the positions of equal items, of the occurrences of a text, or of each match and its groups.",
        overloads: &[
            native("(items: Array, elementToFind: Any): Array<Number>", find_items),
            native("(text: String, matcher: Regex): Array<Array<Number>>", find_matches),
            native("(text: String, textToFind: String): Array<Number>", find_text),
            weave("(items: Null, elementToFind: Any): Array", "[]"),
        ],
        examples: &[
            (r#"[[5, 6, 5] find 5, "a.b.c" find "."]"#, "[[0, 2], [1, 3]]"),
            (r#""x12 y3" find /[a-z](\d+)/"#, "[[0, 1], [4, 5]]"),
        ],
    },
    Function {
        name: "splitBy",
        description: "Splits the text at each separator or match. Empty pieces at the end are dropped.",
        overloads: &[
            native("(text: String, regex: Regex): Array<String>", |_, args| {
                Ok(array(args.regex(1)?.split(args.text(0)?)?))
            }),
            native("(text: String, separator: String): Array<String>", split_by_text),
            weave("(text: Null, separator: Any): Null", "null"),
        ],
        examples: &[
            (r#""a..b.." splitBy ".""#, r#"["a", "", "b"]"#),
            (r#""a1b22c" splitBy /\d+/"#, r#"["a", "b", "c"]"#),
        ],
    },
    Function {
        name: "replace",
        description: "Replaces each occurrence or match by what follows `with`, where `$` is the match with its groups.",
        overloads: &[
            native("(text: String, matcher: Regex): ((Array<String>, Number) -> String) -> String", replace),
            native("(text: String, matcher: String): ((Array<String>, Number) -> String) -> String", replace),
            weave("(text: Null, matcher: Any): ((Nothing, Nothing) -> Any) -> Null", "(replacer) -> null"),
        ],
        examples: &[
            (r#""1.2.3" replace "." with "-""#, r#""1-2-3""#),
            (r#""a_b_c" replace /_(\w)/ with upper($[1])"#, r#""aBC""#),
        ],
    },
    Function {
        name: "with",
        description: "Completes `replace`, `mask` or `update` by giving the new value.",
        overloads: &[weave(
            "<V, U, R, X>(toBeReplaced: ((V, U) -> R) -> X, replacer: (V, U) -> R): X",
            "toBeReplaced(replacer)",
        )],
        examples: &[(r#""a?b?" replace "?" with $$"#, r#""a0b1""#)],
    },
];

impl From<plimsoll_java::Error> for Fault {
    fn from(error: plimsoll_java::Error) -> Fault {
        Fault::new(if error.is_limit() { ErrorKind::Limit } else { ErrorKind::IllegalArgument }, error)
    }
}

/// The byte offsets of `part`, without overlap. An empty part is found before each character, but not at the end.
pub(in crate::stdlib) fn occurrences(text: &str, part: &str) -> impl Iterator<Item = usize> {
    text.match_indices(part).map(|(at, _)| at).filter(|at| *at < text.len())
}

fn each_match(cx: &Context, args: &Args, mut describe: impl FnMut(Groups) -> Value) -> Result {
    let matches = args.regex(1)?.find_all(args.text(0)?).zip(1..).map(|(groups, length)| {
        limits::check_length(length)?;
        cx.check_memory()?;
        Ok(describe(groups?))
    });
    matches.collect::<Result<_>>().map(Value::Array)
}

fn find_items(_: &mut Context, args: &mut Args) -> Result {
    let found = args.array(0)?.iter().enumerate().filter(|(_, item)| *item == args.get(1));
    Ok(array(found.map(|(index, _)| index)))
}

fn find_text(_: &mut Context, args: &mut Args) -> Result {
    let text = args.text(0)?;
    let mut position = units::Position::new(text);
    pieces(occurrences(text, args.text(1)?).map(|byte| position.of(byte)))
}

fn find_matches(cx: &mut Context, args: &mut Args) -> Result {
    let mut position = units::Position::new(args.text(0)?);
    each_match(cx, args, |groups| {
        let starts = (0..groups.len()).map(|group| groups.range(group).map(|range| position.of(range.start)));
        array(starts.map(index_or_none))
    })
}

fn split_by_text(_: &mut Context, args: &mut Args) -> Result {
    let (text, separator) = (args.text(0)?, args.text(1)?.as_str());
    if text.is_empty() {
        return Ok(array([""]));
    }
    let mut parts = Vec::new();
    for part in text.split(separator).skip(usize::from(separator.is_empty())) {
        limits::check_length(parts.len())?;
        parts.push(part);
    }
    while parts.pop_if(|part| part.is_empty()).is_some() {}
    Ok(array(parts))
}

fn replace(_: &mut Context, args: &mut Args) -> Result {
    let (text, matcher) = (args.text(0)?.clone(), args.take(1));
    Ok(function_value(1, move |cx, args| {
        let replacer = args.function(0)?;
        if let Some(regex) = as_regex(&matcher) {
            let matches = regex.find_all(&text).map(|groups| Ok(groups.map(|groups| (groups.span(), Some(groups)))?));
            return substitute(cx, &text, matches, &replacer);
        }
        let part = to_text(&matcher)?;
        let matches = text.match_indices(part.as_str()).map(|(at, _)| Ok((at..at + part.len(), None)));
        substitute(cx, &text, matches, &replacer)
    }))
}

fn substitute<'t>(
    cx: &mut Context,
    text: &'t str,
    matches: impl Iterator<Item = Result<(Range<usize>, Option<Groups<'t>>)>>,
    replacer: &Callback,
) -> Result {
    let (mut replaced, mut copied) = (String::with_capacity(text.len()), 0);
    for (index, found) in matches.enumerate() {
        let (span, groups) = found?;
        replaced += &text[copied..span.start];
        copied = span.end;
        let found = match groups {
            _ if replacer.arity() == 0 => Value::Null,
            Some(groups) => array(groups.iter()),
            None => array([&text[span]]),
        };
        replaced += &to_text(&replacer.call(cx, [found, index.into()])?)?;
        limits::check_text(replaced.len())?;
    }
    Ok((replaced + &text[copied..]).into())
}
