//! Regular expressions. A matcher finds all its matches when it is made.

use plimsoll_java::{Groups, Regex, cached};
use plimsoll_value::{Array, Text, Value};

use super::strings::{length, list_of};
use crate::error::{Error, Result};
use crate::eval::position;
use crate::library::call::{Call, ok};
use crate::library::table::Group::{self, Of, Static};
use crate::library::table::def;
use crate::limits::{Budget, check_length, check_text};
use crate::values::{Kind, object};

/// `Pattern`'s constants, and their letters inside a pattern.
const FLAGS: [(&str, i64, char); 5] = [
    ("CASE_INSENSITIVE", 2, 'i'),
    ("COMMENTS", 4, 'x'),
    ("MULTILINE", 8, 'm'),
    ("DOTALL", 32, 's'),
    ("UNICODE_CASE", 64, 'u'),
];

pub(in crate::library) const GROUPS: &[Group] = &[
    Of(
        Kind::String,
        &[
            def("matches", 1..=1, |c| ok(cached::regex(&c.text(0)?)?.matches(&c.this_text()?)?)),
            def("replaceAll replaceFirst", 2..=2, |c| {
                let (pattern, text) = (c.text(0)?, c.this_text()?);
                replace(c, &pattern, &text, 1)
            }),
            def("split", 0..=2, |c| match c.optional_text(0)? {
                Some(pattern) => split(&pattern, &c.this_text()?, c.long_or(1, 0)?),
                None => list_of(c.this_text()?.split_whitespace()),
            }),
            def("find", 1..=1, |c| {
                let (regex, text) = (cached::regex(&c.text(0)?)?, c.this_text()?);
                ok(regex.find_all(&text).next().transpose()?.and_then(|groups| groups.get(0)))
            }),
            def("findAll", 1..=1, |c| {
                let (regex, text) = (cached::regex(&c.text(0)?)?, c.this_text()?);
                ok(all_matches(&regex, &text, |groups| groups.get(0).into())?)
            }),
        ],
    ),
    Of(
        Kind::Pattern,
        &[
            def("pattern", 0..=0, |c| ok(c.this_text()?)),
            def("matcher", 1..=1, |c| matcher(&c.this_text()?, &c.text(0)?)),
            def("split", 1..=2, |c| split(&c.this_text()?, &c.text(0)?, c.long_or(1, 0)?)),
        ],
    ),
    Of(
        Kind::Matcher,
        &[
            def("find", 0..=0, |c| {
                let waiting = c.field("waiting").as_array().cloned().unwrap_or_default();
                c.set_field("current", waiting.first().cloned().into())?;
                c.set_field("waiting", Value::Array(waiting.skip(waiting.len().min(1))))?;
                ok(!waiting.is_empty())
            })
            .mutating(),
            def("matches", 0..=0, |c| {
                let (pattern, text) = subject(c);
                let whole = cached::regex(&pattern)?.whole(&text)?.map(|groups| described(&groups));
                c.set_field("current", whole.clone().into())?;
                ok(whole.is_some())
            })
            .mutating(),
            def("group", 0..=1, |c| {
                let groups = current(c, "groups")?.as_array().cloned().unwrap_or_default();
                ok(groups[position(c.long_or(0, 0)?, groups.len(), groups.len())?].clone())
            }),
            def("start end", 0..=0, |c| {
                let at = current(c, c.name)?.as_i64().unwrap_or(0) as usize;
                ok(subject(c).1.get(..at).map(length))
            }),
            def("groupCount", 0..=0, |c| ok(current(c, "groups")?.as_array().map(|all| all.len().saturating_sub(1)))),
            def("size getCount", 0..=0, |c| ok(c.field("all").as_array().map(|all| all.len()))),
            def("replaceAll replaceFirst", 1..=1, |c| {
                let (pattern, text) = subject(c);
                replace(c, &pattern, &text, 0)
            }),
        ],
    ),
    Static(
        "java.util.regex.Pattern",
        &[
            def("compile", 1..=2, |c| ok(Kind::Pattern.tag(with_flags(&c.text(0)?, c.long_or(1, 0)?)?.as_str()))),
            def("matches", 2..=2, |c| ok(cached::regex(&c.text(0)?)?.matches(&c.text(1)?)?)),
            def("quote", 1..=1, |c| ok(format!("\\Q{}\\E", c.text(0)?.replace("\\E", "\\E\\\\E\\Q")))),
            def("CASE_INSENSITIVE COMMENTS MULTILINE DOTALL UNICODE_CASE", 0..=0, |c| {
                ok(FLAGS.iter().find(|(name, ..)| *name == c.name).map(|(_, bit, _)| *bit))
            }),
        ],
    ),
    Static(
        "java.util.regex.Matcher",
        &[def("quoteReplacement", 1..=1, |c| ok(c.text(0)?.replace('\\', "\\\\").replace('$', "\\$")))],
    ),
];

pub(crate) fn with_flags(pattern: &str, flags: i64) -> Result<Regex> {
    let set = FLAGS.iter().filter(|(_, bit, _)| flags & bit != 0);
    if set.clone().map(|(_, bit, _)| bit).sum::<i64>() != flags {
        return Err(Error::argument(format_args!("the pattern flags {flags} are not supported")));
    }
    let letters: String = set.map(|(.., letter)| letter).collect();
    Ok(cached::regex(&if flags == 0 { pattern.into() } else { format!("(?{letters}){pattern}") })?)
}

fn all_matches(regex: &Regex, text: &str, each: impl Fn(&Groups) -> Value) -> Result<Vec<Value>> {
    let (mut all, mut budget) = (Vec::new(), Budget::default());
    for groups in regex.find_all(text) {
        budget.spend(1)?;
        check_length(all.len())?;
        all.push(each(&groups?));
    }
    Ok(all)
}

fn described(groups: &Groups) -> Value {
    let texts = Value::Array(groups.iter().map(Value::from).collect());
    object([("groups", texts), ("start", groups.span().start.into()), ("end", groups.span().end.into())])
}

pub(crate) fn matcher(pattern: &str, text: &str) -> Result {
    let all = Value::from(all_matches(&cached::regex(pattern)?, text, described)?);
    let state = [
        ("pattern", pattern.into()),
        ("text", text.into()),
        ("waiting", all.clone()),
        ("all", all),
        ("current", Value::Null),
    ];
    Ok(Kind::Matcher.tag(object(state)))
}

pub(crate) fn has_match(state: &Value) -> bool {
    state.get("all").and_then(Value::as_array).is_some_and(|all| !all.is_empty())
}

/// Groovy's view of a matcher as a list: each match, or the list of its groups if it has some.
pub(crate) fn as_list(state: &Value) -> Option<Array> {
    let each = |found: &Value| match found.get("groups")?.as_array()?.as_slice() {
        [whole] => Some(whole.clone()),
        groups => Some(groups.to_vec().into()),
    };
    state.get("all")?.as_array()?.iter().map(each).collect()
}

fn subject(c: &Call) -> (Text, Text) {
    ["pattern", "text"].map(|name| Text::new(c.field(name).as_str().unwrap_or_default())).into()
}

/// A part of the last match. In Groovy, testing a matcher for truth has found its first.
fn current(c: &Call, part: &str) -> Result {
    let first = || c.field("waiting").as_array()?.first()?.get(part).filter(|_| c.run.is_groovy()).cloned();
    let found = c.field("current").get(part).cloned().or_else(first);
    found.ok_or_else(|| Error::of("java.lang.IllegalStateException", "No match found"))
}

fn split(pattern: &str, text: &str, limit: i64) -> Result {
    let regex = cached::regex(pattern)?;
    if limit == 0 {
        return list_of(regex.split(text)?);
    }
    let (mut pieces, mut start) = (Vec::new(), 0);
    for found in regex.find_all(text) {
        let span = found?.span();
        if pieces.len() as i64 + 1 == limit {
            break;
        }
        if span.end > 0 {
            pieces.push(&text[start..span.start]);
            start = span.end;
        }
    }
    list_of(pieces.into_iter().chain([&text[start..]]))
}

/// The argument at `index` is a replacement with `$1` in it, or a closure.
fn replace(c: &mut Call, pattern: &str, text: &str, index: usize) -> Result {
    let template = if c.kind(index) == Kind::Closure { None } else { Some(c.text(index)?) };
    ok(replaced(pattern, text, if c.name == "replaceFirst" { 1 } else { usize::MAX }, |groups, out| {
        if let Some(template) = &template {
            return expand(template, groups, out);
        }
        let all = || Value::Array(groups.iter().map(Value::from).collect());
        let new =
            c.run.call(&c.arguments[index], vec![if groups.len() == 1 { groups.get(0).into() } else { all() }])?;
        c.run.text(&new).map(|new| out.push_str(&new))
    })?)
}

/// `String.replaceAll`.
pub(crate) fn replace_matches(pattern: &str, text: &str, template: &str) -> Result<String> {
    replaced(pattern, text, usize::MAX, |groups, out| expand(template, groups, out))
}

fn replaced(
    pattern: &str,
    text: &str,
    most: usize,
    mut write: impl FnMut(&Groups, &mut String) -> Result<()>,
) -> Result<String> {
    let (mut result, mut copied) = (String::new(), 0);
    for groups in cached::regex(pattern)?.find_all(text).take(most) {
        let groups = groups?;
        result.push_str(&text[copied..groups.span().start]);
        copied = groups.span().end;
        write(&groups, &mut result)?;
        check_text(result.len())?;
    }
    Ok(result + &text[copied..])
}

pub(crate) fn expand(template: &str, groups: &Groups, out: &mut String) -> Result<()> {
    let mut symbols = template.chars().peekable();
    while let Some(symbol) = symbols.next() {
        match symbol {
            '\\' => out.push(symbols.next().ok_or_else(|| Error::argument("the replacement ends in a backslash"))?),
            '$' => {
                let digit = |symbol: &char| symbol.to_digit(10).map(|digit| digit as usize);
                let first = symbols.next().as_ref().and_then(digit).filter(|group| *group < groups.len());
                let mut group = first.ok_or_else(|| Error::argument("a `$` in the replacement names no group"))?;
                while let Some(longer) =
                    symbols.peek().and_then(digit).map(|next| group * 10 + next).filter(|it| *it < groups.len())
                {
                    group = longer;
                    symbols.next();
                }
                out.push_str(groups.get(group).unwrap_or_default());
                check_text(out.len())?;
            }
            _ => out.push(symbol),
        }
    }
    Ok(())
}
