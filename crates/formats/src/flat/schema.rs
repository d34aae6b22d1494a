//! Reads an `.ffd` schema.

use std::collections::HashMap;
use std::sync::Arc;

use plimsoll_value::Key;

use super::field::Field;
use super::layout::{Content, Entry, Layout, Member, Part, Segment, Usage};
use super::node::{Checked, Node, listed};
use crate::yaml;

const MAX_DEPTH: usize = 32;
const MAX_WIDTH: usize = 1_000_000;

/// References can make a short schema stand for very many values.
const MAX_PARTS: usize = 100_000;

/// The layout of the structure or the segment that is named, or else of all that the schema has.
pub(super) fn layout(text: &str, structure: &str, segment: &str) -> Checked<Layout> {
    let document = yaml::read_as_texts(text).map_err(|error| error.to_string())?;
    let top = Node::of(&document)?;
    match top.text("form")?.ok_or("`form` is missing")? {
        form if form.eq_ignore_ascii_case("FIXEDWIDTH") || form.eq_ignore_ascii_case("FLATFILE") => {}
        form => return Err(format!("the form `{form}` is not supported; the forms are FIXEDWIDTH and FLATFILE")),
    }
    top.only("form id name version values segments structures elements composites")?;
    let (structures, mut segments) = (top.list("structures")?, top.list("segments")?);
    segments.extend(top.get("values").map(|_| top));
    let mut schema = Schema {
        segments: by_id(&segments),
        parts: by_id(&[top.list("elements")?, top.list("composites")?].concat()),
        tag_place: None,
        built: Vec::new(),
        parts_left: MAX_PARTS,
    };
    match (&structures[..], &segments[..]) {
        _ if !structure.is_empty() => schema.structure(named("structureIdent", structure, &structures)?),
        _ if !segment.is_empty() => schema.segment(named("segmentIdent", segment, &segments)?).map(Layout::Records),
        ([only], _) => schema.structure(*only),
        ([], [only]) => schema.segment(*only).map(Layout::Records),
        ([], []) => Err("there are no `values` or `segments`".into()),
        ([], _) => schema.in_any_order(&segments),
        _ => Err(format!("choose one of {} with `structureIdent`", listed(structures.iter().map(|it| id(*it))))),
    }
}

fn id(node: Node<'_>) -> &str {
    node.label(&["groupId", "idRef", "id", "name"]).unwrap_or("record")
}

fn by_id<'a>(nodes: &[Node<'a>]) -> HashMap<&'a str, Node<'a>> {
    nodes.iter().map(|node| (id(*node), *node)).collect()
}

fn named<'a>(property: &str, wanted: &str, nodes: &[Node<'a>]) -> Checked<Node<'a>> {
    let known = || if nodes.is_empty() { "none".into() } else { listed(nodes.iter().map(|node| id(*node))) };
    let found = nodes.iter().find(|node| id(**node) == wanted);
    found.copied().ok_or_else(|| format!("`{property}` is `{wanted}`, but the schema has {}", known()))
}

fn inside<T>(name: &str, result: Checked<T>) -> Checked<T> {
    result.map_err(|problem| format!("`{name}`: {problem}"))
}

fn usage(node: Node<'_>) -> Checked<Option<Usage>> {
    node.word("usage", &[("M", Usage::Mandatory), ("O", Usage::Optional), ("C", Usage::Optional), ("U", Usage::Unused)])
}

fn count(node: Node<'_>) -> Checked<usize> {
    Some(node.number("count")?.unwrap_or(1)).filter(|count| *count > 0).ok_or_else(|| "`count` can't be 0".into())
}

/// The definition that a node is, or refers to.
fn defined<'a>(node: Node<'a>, table: &HashMap<&str, Node<'a>>) -> Checked<Node<'a>> {
    let Some(id) = node.text("idRef")? else { return Ok(node) };
    node.only("idRef name count usage")?;
    table.get(id).copied().ok_or_else(|| format!("nothing is defined with the id `{id}`"))
}

fn width(parts: &[Part]) -> Checked<usize> {
    let width = parts.iter().fold(0, |sum, part| part.width.saturating_mul(part.count).saturating_add(sum));
    match width {
        0 => Err("there are no `values`".into()),
        1..=MAX_WIDTH => Ok(width),
        _ => Err(format!("a record may have at most {MAX_WIDTH} characters")),
    }
}

fn add_tags(parts: &[Part], mut offset: usize, tags: &mut Vec<(usize, String)>) {
    for part in parts {
        match &part.content {
            Content::Field(field) => tags.extend(field.tag.clone().map(|tag| (offset, tag))),
            Content::Composite(parts) => add_tags(parts, offset, tags),
        }
        offset += part.width * part.count;
    }
}

struct Schema<'a> {
    segments: HashMap<&'a str, Node<'a>>,
    /// Elements and composites.
    parts: HashMap<&'a str, Node<'a>>,
    /// The structure's `tagStart` and `tagLength`.
    tag_place: Option<(usize, usize)>,
    built: Vec<Arc<Segment>>,
    parts_left: usize,
}

impl<'a> Schema<'a> {
    fn structure(mut self, node: Node<'a>) -> Checked<Layout> {
        let entries = node.only("id name tagStart tagLength data").and_then(|node| {
            let start = node.number("tagStart")?.unwrap_or(0);
            self.tag_place = node.number("tagLength")?.map(|length| (start, length));
            self.entries(node, "data", 0)
        });
        Ok(Layout::Structure { entries: inside(id(node), entries)?, segments: self.built, is_ordered: true })
    }

    fn in_any_order(mut self, nodes: &[Node<'a>]) -> Checked<Layout> {
        let entry = |node: &Node<'a>| {
            let member = Member::Segment(self.segment(*node)?);
            Ok(Entry { key: Key::new(id(*node)), usage: Usage::Optional, count: usize::MAX, member })
        };
        let entries = nodes.iter().map(entry).collect::<Checked<_>>()?;
        if self.built.iter().any(|segment| segment.tags.is_empty()) {
            let ids = listed(nodes.iter().map(|node| id(*node)));
            return Err(format!("choose one of {ids} with `segmentIdent`, or give each a `tagValue`"));
        }
        Ok(Layout::Structure { entries, segments: self.built, is_ordered: false })
    }

    /// The members of a list, which is the schema's next level.
    fn members(&mut self, node: Node<'a>, list: &str, depth: usize) -> Checked<Vec<Node<'a>>> {
        let nodes = node.list(list)?;
        if depth == MAX_DEPTH {
            return Err(format!("it is nested deeper than the limit of {MAX_DEPTH} levels"));
        }
        let left = self.parts_left.checked_sub(nodes.len());
        self.parts_left = left.ok_or_else(|| format!("a schema may have at most {MAX_PARTS} values"))?;
        if nodes.is_empty() { Err(format!("there are no `{list}`")) } else { Ok(nodes) }
    }

    fn entries(&mut self, node: Node<'a>, list: &str, depth: usize) -> Checked<Vec<Entry>> {
        self.members(node, list, depth)?.into_iter().map(|node| self.entry(node, depth)).collect()
    }

    fn entry(&mut self, node: Node<'a>, depth: usize) -> Checked<Entry> {
        let name = id(node);
        let member = if node.get("groupId").is_some() {
            let entries =
                node.only("groupId name usage count items").and_then(|it| self.entries(it, "items", depth + 1));
            Member::Group(inside(name, entries)?)
        } else {
            let definition = defined(node, &self.segments)?;
            Member::Segment(self.segment(definition)?)
        };
        let count = if node.label(&["count"]) == Some(">1") { usize::MAX } else { inside(name, count(node))? };
        let usage = inside(name, usage(node))?.unwrap_or(Usage::Mandatory);
        Ok(Entry { key: Key::new(name), usage, count, member })
    }

    fn segment(&mut self, node: Node<'a>) -> Checked<Arc<Segment>> {
        let segment = Arc::new(inside(id(node), self.unnamed_segment(node))?);
        self.built.push(segment.clone());
        Ok(segment)
    }

    fn unnamed_segment(&mut self, node: Node<'a>) -> Checked<Segment> {
        // The schema's top level can be a segment too, and has been checked.
        if node.get("form").is_none() {
            node.only("id name tag usage count values")?;
        }
        let parts = self.values(node, 0)?;
        let (mut width, mut tags) = (width(&parts)?, Vec::new());
        add_tags(&parts, 0, &mut tags);
        let mut loose_tag = None;
        if let Some(((start, length), tag)) = self.tag_place.zip(node.text("tag")?) {
            if start > width || length > MAX_WIDTH || tag.chars().count() > length {
                return Err("its `tag` does not fit the structure's `tagStart` and `tagLength`".into());
            }
            let tag = format!("{tag}{}", " ".repeat(length - tag.chars().count()));
            tags.iter_mut().filter(|(offset, _)| *offset >= start).for_each(|(offset, _)| *offset += length);
            tags.push((start, tag.clone()));
            (width, loose_tag) = (width + length, Some((start, tag)));
        }
        Ok(Segment { id: id(node).into(), parts, width, tags, loose_tag })
    }

    fn values(&mut self, node: Node<'a>, depth: usize) -> Checked<Vec<Part>> {
        self.members(node, "values", depth)?.into_iter().map(|node| self.part(node, depth)).collect()
    }

    fn part(&mut self, node: Node<'a>, depth: usize) -> Checked<Part> {
        let definition = defined(node, &self.parts)?;
        let name = node.label(&["name"]).or(definition.label(&["name", "id"])).ok_or("a value has no `name`")?;
        let mut build = || {
            let (width, content) = if definition.get("values").is_some() {
                let parts = self.values(definition.only("id name usage count values")?, depth + 1)?;
                (width(&parts)?, Content::Composite(parts))
            } else {
                let width = definition.number("length")?.filter(|length| (1..=MAX_WIDTH).contains(length));
                let width = width.ok_or_else(|| format!("it needs a `length` from 1 to {MAX_WIDTH}"))?;
                (width, Content::Field(Field::new(definition, width)?))
            };
            let usage = usage(node)?.or(usage(definition)?).unwrap_or(Usage::Mandatory);
            let count = count(if node.get("count").is_some() { node } else { definition })?;
            Ok(Part { key: Key::new(name), usage, count, width, content })
        };
        inside(name, build())
    }
}
