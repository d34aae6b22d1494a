//! Lists, sets, arrays and iterators.

use plimsoll_value::{Array, Value};

use crate::error::{Error, Result};
use crate::eval::{Run, position};
use crate::library::call::{Call, found_at, ok};
use crate::library::table::Group::{self, Of, Static};
use crate::library::table::{MANY, def, methods};
use crate::library::text::strings::joined;
use crate::values::cell::{self, Content};
use crate::values::entries::MapKey;
use crate::values::{Kind, classes, collections, object};

pub(in crate::library) const GROUPS: &[Group] = &[
    Of(
        Kind::List,
        &[
            def("size length", 0..=0, |c| ok(size(c))),
            def("isEmpty", 0..=0, |c| ok(size(c) == 0)),
            def("get elementAt", 1..=1, |c| ok(collections::item(&c.this, position(c.long(0)?, size(c), size(c))?))),
            def("getFirst first head", 0..=0, |c| collections::item(&c.this, 0).ok_or_else(no_element)),
            def("getLast last", 0..=0, |c| {
                collections::item(&c.this, size(c).saturating_sub(1)).ok_or_else(no_element)
            }),
            def("contains", 1..=1, |c| ok(c.run.contains(&c.this, &c.arguments[0])?)),
            def("containsAll", 1..=1, |c| ok(filtered(c.items(0)?, &c.this, false, c.run)?.is_empty())),
            def("indexOf", 1..=1, |c| {
                let items = c.this_items()?;
                found_at(c.run.position_of(&items, &c.arguments[0])?)
            }),
            def("subList", 2..=2, |c| {
                let items = c.this_items()?;
                let end = position(c.long(1)?, items.len() + 1, items.len())?;
                ok(items[position(c.long(0)?, end + 1, items.len())?..end].to_vec())
            }),
            def("toArray toList asList", 0..=1, |c| ok(Value::Array(c.this_items()?))),
            def("toSet", 0..=0, |c| {
                let items = c.this_items()?.into_vec();
                ok(collection(c.run, Kind::HashSet, items))
            }),
            def("iterator", 0..=0, |c| ok(Kind::Iterator.tag(object([("waiting", Value::Array(c.this_items()?))])))),
            def("join", 0..=1, |c| {
                let (items, separator) = (c.this_items()?, c.optional_text(0)?.unwrap_or_default());
                joined(c, &items, &separator)
            }),
            def("add addLast addElement", 1..=1, |c| insert(c, None, vec![c.argument(0)])).mutating(),
            def("add", 2..=2, |c| insert(c, Some(c.long(0)?), vec![c.argument(1)]).map(|_| Value::Null)).mutating(),
            def("addFirst", 1..=1, |c| insert(c, Some(0), vec![c.argument(0)]).map(|_| Value::Null)).mutating(),
            def("addAll", 1..=2, |c| {
                let at = if c.has(1) { Some(c.long(0)?) } else { None };
                let items = c.items(c.arguments.len() - 1)?.into_vec();
                insert(c, at, items)
            })
            .mutating(),
            def("set", 2..=2, |c| {
                let old = collections::item(&c.this, position(c.long(0)?, size(c), size(c))?);
                c.run.put(c.this.clone(), &c.arguments[0], c.argument(1))?;
                ok(old)
            })
            .mutating(),
            def("remove removeAt", 1..=1, remove).mutating(),
            // The records of an auto-paged query are a list here, and an iterator in Mule.
            def("hasNext", 0..=0, |c| ok(size(c) > 0)),
            def("removeFirst next", 0..=0, |c| remove_at(c, 0)).mutating(),
            def("removeLast", 0..=0, |c| remove_at(c, size(c) as i64 - 1)).mutating(),
            def("removeAll retainAll", 1..=1, |c| {
                let kept = filtered(c.this_items()?, &c.arguments[0], c.name == "retainAll", c.run)?;
                let is_changed = kept.len() != size(c);
                replace_items(c, kept).map(|_| is_changed.into())
            })
            .mutating(),
            def("clear", 0..=0, |c| replace_items(c, Vec::new()).map(|_| Value::Null)).mutating(),
        ],
    ),
    Of(
        Kind::Iterator,
        &[
            def("hasNext", 0..=0, |c| ok(remaining(&c.this).is_some_and(|items| !items.is_empty()))),
            def("next", 0..=0, |c| {
                let waiting = remaining(&c.this).unwrap_or_default();
                let next = waiting.first().cloned().ok_or_else(no_element)?;
                c.set_field("waiting", Value::Array(waiting.skip(1))).map(|_| next)
            })
            .mutating(),
        ],
    ),
    Static(
        "java.util.ArrayList java.util.LinkedList java.util.Vector java.util.HashSet java.util.LinkedHashSet \
         java.util.TreeSet java.util.concurrent.CopyOnWriteArrayList",
        &[def("new", 0..=1, |c| {
            let items = if c.has(0) && c.kind(0) != Kind::Number { c.items(0)?.into_vec() } else { Vec::new() };
            ok(collection(c.run, kind_of_class(c.class), items))
        })],
    ),
    Static(
        "java.util.Arrays",
        &[def("asList", 0..=MANY, |c| ok(c.rest(0)?)), def("toString", 1..=1, |c| ok(c.run.text(&c.arguments[0])?))],
    ),
    Static(
        "java.util.Collections",
        &[
            def("emptyList EMPTY_LIST singletonList", 0..=1, |c| ok(c.arguments.clone())),
            def("emptySet singleton", 0..=1, |c| ok(collection(c.run, Kind::Set, c.arguments.clone()))),
            def("emptyMap EMPTY_MAP", 0..=0, |_| ok(object([]))),
            def("singletonMap", 2..=2, |c| {
                let entries = [(c.argument(0), c.argument(1))].into_iter().collect();
                ok(c.run.map(Kind::Map, entries))
            }),
            def("synchronizedList synchronizedMap synchronizedSet", 1..=1, |c| ok(c.argument(0))),
            def("reverse", 1..=1, |c| {
                c.this = c.argument(0);
                let reversed = c.this_items()?.iter().rev().cloned().collect();
                replace_items(c, reversed).map(|_| Value::Null)
            })
            .mutating(),
        ],
    ),
];

pub(crate) fn size(c: &Call) -> usize {
    collections::length(&c.this).unwrap_or(0)
}

pub(crate) fn no_element() -> Error {
    Error::of("java.util.NoSuchElementException", "there is no such element")
}

pub(crate) fn kind_of_class(class: &str) -> Kind {
    match classes::simple_name(class) {
        "Set" | "LinkedHashSet" => Kind::Set,
        "HashSet" => Kind::HashSet,
        "TreeSet" | "SortedSet" => Kind::TreeSet,
        _ => Kind::List,
    }
}

/// A list, or a set if that is the kind.
pub(crate) fn collection(run: &mut Run, kind: Kind, items: Vec<Value>) -> Value {
    match kind.is(Kind::Set) {
        true => run.map(kind, items.into_iter().map(|item| (item, Value::Null)).collect()),
        false => items.into(),
    }
}

/// What an iterator has left, or a matcher's matches.
pub(crate) fn remaining(value: &Value) -> Option<Array> {
    match Kind::of(value) {
        Kind::Matcher => crate::library::text::patterns::as_list(&cell::state(value)),
        _ => cell::state(value).get("waiting")?.as_array().cloned(),
    }
}

/// Groovy's `<<`.
pub(crate) fn append(run: &mut Run, target: &Value, addition: &Value) -> Result {
    let (name, owner) = match Kind::of(target) {
        Kind::String => return ok(Kind::Builder.tag([run.text(target)?, run.text(addition)?].concat())),
        Kind::Builder => ("append", Kind::Builder),
        kind if kind.is(Kind::Map) => ("putAll", Kind::Map),
        _ => ("add", Kind::List),
    };
    let method = methods(name).iter().find(|it| it.kind() == owner && it.takes(1) && Kind::of(target).is(owner));
    let method = method.ok_or_else(|| classes::mismatch("a list, a map or a string before `<<`", target))?;
    method.call(run, target.clone(), vec![addition.clone()]).map(|_| target.clone())
}

/// The items that a closure takes or another collection has, or if not `wanted` the rest.
pub(crate) fn filtered(items: Array, test: &Value, wanted: bool, run: &mut Run) -> Result<Vec<Value>> {
    let mut kept = Vec::new();
    for item in &items {
        if run.is_case(test, item)? == wanted {
            kept.push(item.clone());
        }
    }
    Ok(kept)
}

/// Gives whether the collection grew.
fn insert(c: &mut Call, at: Option<i64>, items: Vec<Value>) -> Result {
    let before = size(c);
    let at = at.map_or(Ok(before), |at| position(at, before + 1, before))?;
    c.run.budget.spend((before - at) / 64)?;
    let keys: Vec<_> = items.iter().filter(|_| Kind::of(&c.this).is(Kind::Set)).map(MapKey::new).collect();
    c.change(|content| {
        match content {
            Content::List(all) => drop(all.splice(at.min(all.len())..at.min(all.len()), items)),
            Content::Entries(members) => keys.into_iter().for_each(|key| drop(members.insert(key, Value::Null))),
            _ => return None,
        }
        Some(())
    })?;
    ok(size(c) > before)
}

/// Gives the collection.
pub(crate) fn replace_items(c: &Call, items: Vec<Value>) -> Result {
    let new = match Kind::of(&c.this).is(Kind::Set) {
        true => Content::Entries(items.into_iter().map(|item| (item, Value::Null)).collect()),
        false => Content::List(items),
    };
    c.change(|content| Some(std::mem::replace(content, new))).map(|_| c.this.clone())
}

fn remove_at(c: &mut Call, index: i64) -> Result {
    let at = position(index, size(c), size(c))?;
    c.run.budget.spend(size(c) / 64)?;
    c.change(|content| match content {
        Content::List(items) if at < items.len() => Some(items.remove(at)),
        _ => None,
    })
}

fn remove(c: &mut Call) -> Result {
    if Kind::of(&c.this).is(Kind::Set) {
        return super::maps::take(c).map(|removed| removed.is_some().into());
    }
    if c.kind(0) == Kind::Number {
        return remove_at(c, c.long(0)?);
    }
    let items = c.this_items()?;
    let found = c.run.position_of(&items, &c.arguments[0])?;
    ok(found.map(|at| remove_at(c, at as i64)).transpose()?.is_some())
}
