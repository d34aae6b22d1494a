//! Groovy's JSON classes, Jackson's mapper, and Mule's `json:` evaluator and `JsonData`.

use plimsoll_value::Value;

use crate::error::{Error, Result, excerpt};
use crate::json::{self, Style};
use crate::library::INTERNAL;
use crate::library::call::{Call, ok};
use crate::library::message::payload_text;
use crate::library::table::Group::{self, Of, Static};
use crate::library::table::def;
use crate::values::{Kind, object};

pub(in crate::library) const GROUPS: &[Group] = &[
    Static(
        "groovy.json.JsonSlurper groovy.json.JsonSlurperClassic",
        &[def("new", 0..=0, |c| ok(Kind::JsonSlurper.tag(c.class)))],
    ),
    Of(
        Kind::JsonSlurper,
        &[def("parseText parse", 1..=1, |c| {
            json::parse(&c.text(0)?).map_err(|error| Error::of("groovy.json.JsonException", error))
        })],
    ),
    Static(
        "groovy.json.JsonOutput",
        &[
            def("toJson", 1..=1, |c| write(c, &c.argument(0), Style::Groovy)),
            def("prettyPrint", 1..=1, |c| {
                let value = json::parse(&c.text(0)?)?;
                write(c, &value, Style::GroovyIndented)
            }),
        ],
    ),
    Static(
        "groovy.json.JsonBuilder",
        &[def("new", 1..=1, |c| ok(Kind::JsonBuilder.tag(object([("content", c.argument(0))]))))],
    ),
    Of(
        Kind::JsonBuilder,
        &[
            def("toPrettyString", 0..=0, |c| write(c, &c.field("content"), Style::GroovyIndented)),
            def("getContent", 0..=0, |c| ok(c.field("content"))),
        ],
    ),
    Static(
        "com.fasterxml.jackson.databind.ObjectMapper org.codehaus.jackson.map.ObjectMapper",
        &[def("new", 0..=0, |c| ok(Kind::JsonMapper.tag(c.class)))],
    ),
    Of(
        Kind::JsonMapper,
        &[
            def("writeValueAsString", 1..=1, |c| write(c, &c.argument(0), Style::Jackson)),
            def("readValue", 2..=2, |c| {
                json::parse_as(&c.text(0)?, crate::library::objects::class_name(&c.arguments[1])?)
            }),
            def("readTree", 1..=1, |c| json::data(&json::parse(&c.text(0)?)?)),
        ],
    ),
    Of(
        Kind::JsonData,
        &[
            def("get getAsString", 1..=1, |c| {
                let path = if c.kind(0) == Kind::Number { format!("[{}]", c.long(0)?) } else { c.text(0)?.into() };
                let missing = || Error::argument(format_args!("Not a valid element: {}", excerpt(&path)));
                let found = select(&tree(c)?, &path).ok_or_else(missing)?;
                if c.name == "get" { json::data(&found) } else { ok(as_text(&found)?) }
            }),
            def("has hasNode", 1..=1, |c| ok(tree(c)?.get(&c.text(0)?).is_some())),
            def("isArray", 0..=0, |c| ok(tree(c)?.as_array().is_some())),
            def("isNull", 0..=0, |c| ok(tree(c)?.is_null())),
            def("size", 0..=0, |c| ok(crate::values::collections::length(&tree(c)?).unwrap_or(0))),
            def("toArray", 0..=0, |c| {
                let tree = tree(c)?;
                let children = tree.as_array().map(|items| items.as_slice()).or(tree.as_object().map(|it| it.values()));
                ok(children.unwrap_or_default().iter().map(json::data).collect::<Result<Vec<_>>>()?)
            }),
            def("asText getValueAsText", 0..=0, |c| ok(as_text(&tree(c)?)?)),
            def("textValue getTextValue", 0..=0, |c| ok(tree(c)?.as_str())),
            def("asInt asLong getIntValue getLongValue", 0..=0, |c| tree(c).and_then(|it| c.run.convert(it, "Long"))),
            def("asDouble getDoubleValue", 0..=0, |c| tree(c).and_then(|it| c.run.convert(it, "Double"))),
            def("asBoolean getBooleanValue", 0..=0, |c| ok(as_text(&tree(c)?)? == "true")),
        ],
    ),
    Static(INTERNAL, &[def("json", 1..=1, evaluate)]),
];

fn write(c: &mut Call, value: &Value, style: Style) -> Result {
    let text = json::write_as(value, style, &c.run.context.zone())?;
    c.run.budget.spend(text.len() / 8).map(|()| text.into())
}

fn tree(c: &mut Call) -> Result {
    json::parse(&c.this_text()?)
}

/// Follows a path such as `orders[0]/'a/b'`.
fn select(root: &Value, path: &str) -> Option<Value> {
    let (mut found, mut rest) = (root, path.trim_start_matches('/'));
    while !rest.is_empty() {
        let after;
        (found, after) = if let Some(inner) = rest.strip_prefix('[') {
            let (index, after) = inner.split_once(']')?;
            (found.as_array()?.get(index.parse::<usize>().ok()?)?, after)
        } else {
            let quoted = rest.strip_prefix('\'').and_then(|inner| inner.split_once('\''));
            let (name, after) = quoted.unwrap_or_else(|| rest.split_at(rest.find(['/', '[']).unwrap_or(rest.len())));
            (found.get(name)?, after)
        };
        rest = after.trim_start_matches('/');
    }
    Some(found.clone())
}

fn as_text(node: &Value) -> Result<String> {
    node.as_str().map_or_else(|| json::write(node, &plimsoll_value::TimeZone::UTC), |text| Ok(text.into()))
}

/// A list for an array, and otherwise text.
fn extracted(node: &Value) -> Result {
    match node.as_array() {
        Some(items) => ok(items.iter().map(extracted).collect::<Result<Vec<_>>>()?),
        None => ok(as_text(node)?),
    }
}

/// `json:path`, or a test such as `json:path=text`.
fn evaluate(c: &mut Call) -> Result {
    let (expression, root) = (c.text(0)?, json::parse(&payload_text(c)?)?);
    let last_step = expression.rfind('/').unwrap_or(0);
    let Some(equals) = expression[last_step..].find('=').map(|at| last_step + at) else {
        return ok(select(&root, &expression).as_ref().map(extracted).transpose()?);
    };
    let (path, wanted) = (&expression[..equals], expression[equals + 1..].trim());
    let (path, is_negated) = path.strip_suffix('!').map_or((path, false), |path| (path, true));
    ok(match (select(&root, path.trim()), wanted.eq_ignore_ascii_case("null")) {
        (None, wants_null) => wants_null && !is_negated,
        (Some(node), wants_null) => (!wants_null && as_text(&node)? == wanted) != is_negated,
    })
}
