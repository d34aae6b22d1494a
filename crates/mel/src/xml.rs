//! XML documents. As a value, a node is its own text, so that it can be stored and logged like any string.

use std::borrow::Cow;

use plimsoll_value::{MediaType, Payload, Text, Value};
use quick_xml::events::Event;
use roxmltree::{Document, Node, NodeType, ParsingOptions};

use crate::error::{Error, Result};
use crate::limits::{MAX_VALUE_DEPTH, MAX_XML_NODES};
use crate::values::{Kind, classes};

pub(crate) const ENTITIES: [(char, &str); 5] =
    [('&', "&amp;"), ('<', "&lt;"), ('>', "&gt;"), ('"', "&quot;"), ('\'', "&apos;")];

fn malformed(cause: impl std::fmt::Display) -> Error {
    Error::of("org.xml.sax.SAXParseException", format_args!("cannot read the XML: {cause}"))
}

/// The text of a document that is a string, a node, or bytes in the encoding that they declare.
pub fn source(value: &Value) -> Result<Text> {
    match (value.as_str(), value.as_bytes()) {
        (Some(text), _) => Ok(text.into()),
        (_, Some(bytes)) => {
            let declared = declared_encoding(bytes).map(|name| MediaType::XML.with_parameter("charset", name));
            Ok(plimsoll_formats::to_text(&Payload::bytes(bytes.clone(), declared.unwrap_or(MediaType::XML)))?)
        }
        _ => Err(classes::mismatch("XML", value)),
    }
}

/// The character set that the XML declaration names.
pub fn declared_encoding(bytes: &[u8]) -> Option<&str> {
    let declaration = bytes.strip_prefix(b"<?xml")?.split(|byte| *byte == b'?').next()?;
    str::from_utf8(declaration).ok()?.split_once("encoding")?.1.split(['"', '\'']).nth(1)
}

/// Whether a value is a DOM document or element, rather than a string.
pub fn is_dom(value: &Value) -> bool {
    Kind::of(value).is(Kind::Element)
}

/// Reads a document, which may not declare entities. Nothing outside it is ever read.
pub fn parse(text: &str) -> Result<Document<'_>> {
    let text = text.trim_start_matches(|symbol: char| symbol == '\u{feff}' || symbol.is_whitespace());
    // The parser recurses, and can't be stopped, so the limits are checked first.
    let (mut reader, mut depth) = (quick_xml::Reader::from_str(text), 0_u32);
    let mut nodes = 0;
    loop {
        let event = reader.read_event().map_err(malformed)?;
        nodes += match &event {
            Event::Start(tag) | Event::Empty(tag) => {
                1 + tag.attributes().with_checks(false).map_while(|it| it.ok()).count()
            }
            Event::End(_) | Event::Eof => 0,
            _ => 1,
        };
        match event {
            _ if nodes > MAX_XML_NODES => {
                return Err(malformed(format_args!(
                    "it may have at most {MAX_XML_NODES} elements, attributes and texts"
                )));
            }
            Event::Start(_) if depth == MAX_VALUE_DEPTH => {
                return Err(malformed(format_args!("it may nest at most {MAX_VALUE_DEPTH} deep")));
            }
            Event::Start(_) => depth += 1,
            Event::End(_) => depth = depth.saturating_sub(1),
            Event::DocType(_) if text.contains("<!ENTITY") => return Err(malformed("it may not declare entities")),
            Event::Eof => break,
            _ => {}
        }
    }
    Document::parse_with_options(text, ParsingOptions { allow_dtd: true, ..Default::default() }).map_err(malformed)
}

/// An element's name with its prefix.
pub fn qualified_name<'i>(element: Node<'_, 'i>) -> &'i str {
    let tag = &element.document().input_text()[element.range()];
    tag.trim_start_matches('<').split([' ', '\t', '\r', '\n', '/', '>']).next().unwrap_or_default()
}

/// The names and values in an element's start tag: its namespaces, with those it inherits if `alone`, then the rest.
pub fn attributes<'a>(element: Node<'a, '_>, alone: bool) -> Vec<(Cow<'a, str>, &'a str)> {
    let parent = element.parent_element().filter(|_| !alone);
    let declared = element
        .namespaces()
        .filter(|it| parent.and_then(|up| up.lookup_namespace_uri(it.name())).unwrap_or("") != it.uri());
    let declared =
        declared.map(|it| (it.name().map_or("xmlns".into(), |prefix| format!("xmlns:{prefix}").into()), it.uri()));
    let text = element.document().input_text();
    declared.chain(element.attributes().map(|it| (text[it.range_qname()].into(), it.value()))).collect()
}

/// Text as it stands between tags, or in double quotes.
pub fn escaped(text: &str, in_quotes: bool) -> String {
    let text = ENTITIES[..if in_quotes { 4 } else { 3 }]
        .iter()
        .fold(text.to_owned(), |text, (symbol, entity)| text.replace(*symbol, entity));
    let text = text.replace('\r', "&#13;");
    if in_quotes { text.replace('\n', "&#10;").replace('\t', "&#9;") } else { text }
}

/// Replaces references to characters, XML's five entities and those that `others` knows, and leaves the rest.
pub fn unescaped(text: &str, others: fn(&str) -> Option<char>) -> String {
    let mut pieces = text.split('&');
    let mut plain = String::from(pieces.next().unwrap_or_default());
    for piece in pieces {
        let reference =
            piece.split_once(';').and_then(|(name, rest)| Some((referred(name).or_else(|| others(name))?, rest)));
        let (symbol, rest) = reference.unwrap_or(('&', piece));
        plain.push(symbol);
        plain.push_str(rest);
    }
    plain
}

fn referred(name: &str) -> Option<char> {
    match name.strip_prefix('#') {
        Some(code) => char::from_u32(
            code.strip_prefix(['x', 'X']).map_or_else(|| code.parse(), |hex| u32::from_str_radix(hex, 16)).ok()?,
        ),
        None => ENTITIES.iter().find(|(_, entity)| entity.trim_matches(['&', ';']) == name).map(|(symbol, _)| *symbol),
    }
}

/// All the text inside a node.
pub(crate) fn text_content(node: Node) -> String {
    match node.node_type() {
        NodeType::Root | NodeType::Element => {
            node.descendants().filter(Node::is_text).filter_map(|it| it.text()).collect()
        }
        _ => node.text().or(node.pi().and_then(|it| it.value)).unwrap_or_default().into(),
    }
}

/// An element as a document of its own: as it was written, with the namespaces that it inherits.
pub(crate) fn markup(element: Node) -> String {
    let name = qualified_name(element);
    let mut text = format!("<{name}");
    for (name, value) in attributes(element, true) {
        text.extend([" ", &name, "=\"", &escaped(value, true), "\""]);
    }
    // What follows the attributes is copied.
    let written = &element.document().input_text()[element.range()];
    let mut quote = None;
    let end = written.find(|symbol| {
        quote = match (quote, symbol) {
            (None, '"' | '\'') => Some(symbol),
            (open, _) => open.filter(|open| *open != symbol),
        };
        quote.is_none() && matches!(symbol, '/' | '>')
    });
    text + &written[end.unwrap_or(written.len())..]
}

/// A node as a value.
pub(crate) fn node_value(node: Node) -> Value {
    match node.node_type() {
        NodeType::Root => document(node.document()),
        NodeType::Element => Kind::Element.tag(markup(node)),
        _ => Kind::Node.tag(text_content(node)),
    }
}

/// A DOM document as a value.
pub fn document(document: &Document) -> Value {
    Kind::Document.tag(document.input_text())
}
