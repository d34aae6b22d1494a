//! The XPath functions, and the methods of the W3C and dom4j nodes that they give.

use plimsoll_value::Value;
use roxmltree::Node;

use crate::error::{Error, Result};
use crate::library::call::{Call, ok};
use crate::library::table::Group::{self, Of, Static};
use crate::library::table::def;
use crate::library::{FUNCTIONS, INTERNAL};
use crate::values::{Kind, collections};
use crate::xpath::{ReturnType, Shape};
use crate::{Scope, xml};

pub(in crate::library) const GROUPS: &[Group] = &[
    Static(
        FUNCTIONS,
        &[
            def("xpath3", 1..=3, |c| {
                let wanted = c.optional_text(2)?.map_or(Ok(ReturnType::String), |name| name.parse())?;
                select(c, Shape::As(wanted))
            }),
            def("xpath", 1..=2, |c| select(c, Shape::Nodes)),
        ],
    ),
    Static(INTERNAL, &[def("xpathText", 1..=1, |c| select(c, Shape::Texts))]),
    Of(
        Kind::Node,
        &[def("getText getTextContent getStringValue getValue getNodeValue getWholeText getData asXML", 0..=0, |c| {
            ok(c.this_text()?)
        })],
    ),
    Of(
        Kind::Element,
        &[
            def("asXML", 0..=0, |c| ok(c.this_text()?)),
            def("getNodeValue", 0..=0, |_| ok(Value::Null)),
            def("getTextContent getStringValue", 0..=0, |c| read(c, |element| xml::text_content(element).into())),
            def("getText", 0..=0, |c| read(c, |element| own_text(element).into())),
            def("getTextTrim", 0..=0, |c| {
                read(c, |it| own_text(it).split_whitespace().collect::<Vec<_>>().join(" ").into())
            }),
            def("getName getLocalName", 0..=0, |c| read(c, |element| element.tag_name().name().into())),
            def("getNodeName getTagName getQualifiedName", 0..=0, |c| {
                read(c, |element| xml::qualified_name(element).into())
            }),
            def("getNamespaceURI", 0..=0, |c| read(c, |element| element.tag_name().namespace().into())),
            def("getDocumentElement getRootElement", 0..=0, |c| read(c, xml::node_value)),
            def("getAttribute attributeValue", 1..=1, |c| {
                let (name, missing) = (c.text(0)?, (c.name == "getAttribute").then_some(""));
                read(c, |element| {
                    xml::attributes(element, false).iter().find(|it| it.0 == *name).map(|it| it.1).or(missing).into()
                })
            }),
            def("element elementText", 1..=1, |c| {
                let (name, as_text) = (c.text(0)?, c.name == "elementText");
                let shown = |child| if as_text { own_text(child).into() } else { xml::node_value(child) };
                let text = c.this_text()?;
                ok(xml::parse(&text)?.root_element().children().find(|it| it.tag_name().name() == name).map(shown))
            }),
            def("elements", 0..=1, |c| {
                let name = c.optional_text(0)?;
                let is_wanted =
                    |it: &Node| it.is_element() && name.as_ref().is_none_or(|name| it.tag_name().name() == name);
                read(c, |element| nodes(element.children().filter(is_wanted)))
            }),
            def("getElementsByTagName", 1..=1, |c| {
                let (name, skipped) = (c.text(0)?, usize::from(Kind::of(&c.this) != Kind::Document));
                let is_wanted = |it: &Node| it.is_element() && (name == "*" || xml::qualified_name(*it) == name);
                read(c, |element| nodes(element.descendants().skip(skipped).filter(is_wanted)))
            }),
            def("getChildNodes", 0..=0, |c| read(c, |element| nodes(element.children()))),
            def("getFirstChild", 0..=0, |c| read(c, |element| element.first_child().map(xml::node_value).into())),
        ],
    ),
    Of(
        Kind::Document,
        &[
            def("getFirstChild", 0..=0, |c| read(c, xml::node_value)),
            def("getChildNodes", 0..=0, |c| read(c, |root| nodes([root].into_iter()))),
        ],
    ),
    Of(
        Kind::List,
        &[
            def("getLength", 0..=0, |c| ok(crate::library::collections::lists::size(c))),
            def("item", 1..=1, |c| ok(usize::try_from(c.long(0)?).ok().and_then(|at| collections::item(&c.this, at)))),
        ],
    ),
];

fn select(c: &mut Call, shape: Shape) -> Result {
    let path = c.run.globals.xpath(&c.text(0)?).map_err(Error::argument)?;
    let input = if c.has(1) { c.argument(1) } else { c.run.payload()? };
    c.run.budget.spend(input.as_str().map_or(0, str::len) / 16)?;
    let values =
        path.variables().iter().map(|name| Ok(c.run.lookup(Scope::Flow, name)?.into())).collect::<Result<Vec<_>>>()?;
    path.run(&input, &values, shape, &mut c.run.budget)
}

/// Reads the element, or the document's root.
fn read(c: &mut Call, read: impl FnOnce(Node) -> Value) -> Result {
    let text = c.this_text()?;
    c.run.budget.spend(text.len() / 16)?;
    Ok(read(xml::parse(&text)?.root_element()))
}

fn nodes<'a, 'i: 'a>(nodes: impl Iterator<Item = Node<'a, 'i>>) -> Value {
    Value::Array(nodes.map(xml::node_value).collect())
}

fn own_text(element: Node) -> String {
    element.children().filter(Node::is_text).filter_map(|child| child.text()).collect()
}
