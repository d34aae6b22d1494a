//! Groovy's `XmlSlurper`. What it selects is a list of nodes, which acts as their text.

use plimsoll_value::{Array, Value};
use roxmltree::Node;

use crate::error::Result;
use crate::eval::Run;
use crate::library::call::{Call, ok};
use crate::library::table::Group::{self, Of, Static};
use crate::library::table::def;
use crate::values::numbers::parse;
use crate::values::{Kind, object};
use crate::xml;

pub(in crate::library) const GROUPS: &[Group] = &[
    Static("groovy.util.XmlSlurper groovy.xml.XmlSlurper", &[def("new", 0..=0, |c| ok(Kind::XmlSlurper.tag(c.class)))]),
    Of(
        Kind::XmlSlurper,
        &[def("parseText parse", 1..=1, |c| {
            ok(selection(vec![xml::node_value(xml::parse(&xml::source(&c.arguments[0])?)?.root_element())]))
        })],
    ),
    Of(
        Kind::Markup,
        &[
            def("text", 0..=0, |c| ok(c.this_text()?)),
            def("size", 0..=0, |c| ok(nodes(&c.this).len())),
            def("isEmpty", 0..=0, |c| ok(nodes(&c.this).is_empty())),
            def("list", 0..=0, |c| ok(Value::Array(each(&c.this)))),
            def("children", 0..=0, |c| select(c.run, &c.this, "*")),
            def("depthFirst", 0..=0, |c| select(c.run, &c.this, "**")),
            def("name", 0..=0, |c| of_first(c, |element| element.tag_name().name().into())),
            def("attributes", 0..=0, |c| {
                of_first(c, |element| {
                    Value::Object(element.attributes().map(|it| (it.name(), it.value().into())).collect())
                })
            }),
            def("toInteger toLong toBigDecimal", 0..=0, |c| ok(parse(c.this_text()?.trim())?)),
            def("toDouble", 0..=0, |c| c.this_text().and_then(|text| c.run.convert(text.into(), "Double"))),
            def("toBoolean", 0..=0, |c| ok(c.this_text()?.trim().eq_ignore_ascii_case("true"))),
        ],
    ),
];

fn selection(nodes: Vec<Value>) -> Value {
    Kind::Markup.tag(object([("nodes", nodes.into())]))
}

fn nodes(selection: &Value) -> &[Value] {
    selection.get("nodes").and_then(Value::as_array).map_or(&[], Array::as_slice)
}

/// A selection for each node.
pub(crate) fn each(all: &Value) -> Array {
    nodes(all).iter().map(|node| selection(vec![node.clone()])).collect()
}

pub(crate) fn joined(selections: &[Value]) -> Value {
    selection(selections.iter().flat_map(nodes).cloned().collect())
}

pub(crate) fn text(selection: &Value) -> Result<String> {
    let text_of = |node: &Value| match (Kind::of(node), node.as_str().unwrap_or_default()) {
        (Kind::Element, markup) => Ok(xml::text_content(xml::parse(markup)?.root())),
        (_, text) => Ok(text.into()),
    };
    nodes(selection).iter().map(text_of).collect()
}

/// The children of a name, `*` for all, `**` for all descendants, or `@name` for an attribute.
pub(crate) fn select(run: &mut Run, parents: &Value, name: &str) -> Result {
    let mut found = Vec::new();
    for parent in nodes(parents).iter().filter(|node| Kind::of(node) == Kind::Element).filter_map(Value::as_str) {
        run.budget.spend(parent.len() / 16)?;
        let document = xml::parse(parent)?;
        let element = document.root_element();
        let is_named = |child: &Node| child.is_element() && (name == "*" || child.tag_name().name() == name);
        match name.strip_prefix('@') {
            Some(name) => {
                found.extend(element.attributes().filter(|it| it.name() == name).map(|it| Value::from(it.value())))
            }
            None if name == "**" => found.extend(element.descendants().filter(Node::is_element).map(xml::node_value)),
            None => found.extend(element.children().filter(is_named).map(xml::node_value)),
        }
    }
    // Unlike the others, `**` gives a plain list.
    Ok(if name == "**" { Value::Array(each(&selection(found))) } else { selection(found) })
}

fn of_first(c: &Call, read: impl FnOnce(Node) -> Value) -> Result {
    let first = nodes(&c.this).first().filter(|node| Kind::of(node) == Kind::Element).and_then(Value::as_str);
    ok(first.map(xml::parse).transpose()?.map(|document| read(document.root_element())))
}
