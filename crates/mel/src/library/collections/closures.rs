//! Groovy's methods on collections, most of which take a closure.

use std::cmp::Ordering;

use indexmap::IndexMap;
use plimsoll_value::Value;

use super::lists::{collection, filtered, replace_items};
use super::maps::entries_of;
use crate::error::{Error, Result};
use crate::eval::Closure;
use crate::library::call::{Call, found_at, ok};
use crate::library::table::Group::{self, Of, Static};
use crate::library::table::def;
use crate::limits::{MAX_VALUE_DEPTH, check_length, too_deep};
use crate::syntax::ast::Operator;
use crate::values::compare::is_truthy;
use crate::values::entries::{Entries, MapKey};
use crate::values::numbers::to_number;
use crate::values::{Kind, collections};

pub(in crate::library) const GROUPS: &[Group] = &[
    Of(
        Kind::Object,
        &[
            def("each forEach", 1..=1, |c| {
                c.this_items()?.iter().try_for_each(|item| apply(c, item).map(drop))?;
                ok(c.this.clone())
            }),
            def("eachWithIndex", 1..=1, |c| {
                for (index, item) in c.this_items()?.iter().enumerate() {
                    let is_apart = Kind::of(item) == Kind::Entry && Closure::arity(&c.arguments[0]) == Some(3);
                    let mut arguments =
                        if is_apart { <[Value; 2]>::from(parts(item)?).into() } else { vec![item.clone()] };
                    arguments.push(index.into());
                    c.run.call(&c.arguments[0], arguments)?;
                }
                ok(c.this.clone())
            }),
            def("collect", 0..=1, |c| ok(results(c)?)),
            def("findResults", 1..=1, |c| ok(results(c)?.into_iter().filter(|it| !it.is_null()).collect::<Vec<_>>())),
            def("collectMany", 1..=1, |c| {
                let lists = results(c)?;
                flattened(c, &lists, 1)
            }),
            def("collectEntries", 0..=1, collect_entries),
            def("find", 0..=1, |c| ok(first_with(c, true)?.map(|(_, item)| item))),
            def("findIndexOf", 1..=1, |c| found_at(first_with(c, true)?.map(|(index, _)| index))),
            def("any", 0..=1, |c| ok(first_with(c, true)?.is_some())),
            def("every", 0..=1, |c| ok(first_with(c, false)?.is_none())),
            def("findAll grep", 0..=1, |c| {
                let kept = kept(c)?;
                same_kind(c, kept)
            }),
            def("count", 1..=1, |c| ok(kept(c)?.len())),
            def("inject", 1..=2, inject),
            def("sum", 0..=1, sum),
            def("max min", 0..=1, extreme),
            def("groupBy countBy", 1..=1, groups),
            def("toSorted", 0..=1, |c| {
                let sorted = sorted(c)?;
                same_kind(c, sorted)
            }),
        ],
    ),
    Of(
        Kind::List,
        &[
            def("sort", 0..=2, |c| {
                let (in_place, sorted) = (c.argument(0).as_bool() != Some(false), sorted(c)?);
                if in_place && Kind::of(&c.this) == Kind::List { replace_items(c, sorted) } else { ok(sorted) }
            })
            .mutating(),
            def("unique", 0..=2, |c| {
                let (in_place, distinct) = (c.argument(0).as_bool() != Some(false), distinct(c)?);
                if in_place { replace_items(c, distinct) } else { ok(distinct) }
            })
            .mutating(),
            def("toUnique", 0..=1, |c| ok(distinct(c)?)),
            def("removeIf", 1..=1, |c| {
                let items = c.this_items()?;
                let kept = filtered(items.clone(), &c.arguments[0], false, c.run)?;
                let is_changed = kept.len() < items.len();
                replace_items(c, kept).map(|_| is_changed.into())
            })
            .mutating(),
            def("reverse", 0..=0, |c| ok(c.this_items()?.iter().rev().cloned().collect::<Vec<_>>())),
            def("flatten", 0..=0, |c| {
                let items = c.this_items()?;
                flattened(c, &items, MAX_VALUE_DEPTH)
            }),
            def("take drop", 1..=1, |c| {
                let items = c.this_items()?;
                let (taken, left) = items.split_at(c.long(0)?.clamp(0, items.len() as i64) as usize);
                ok((if c.name == "take" { taken } else { left }).to_vec())
            }),
            def("tail", 0..=0, |c| ok(c.this_items()?.iter().skip(1).cloned().collect::<Vec<_>>())),
            def("collate", 1..=1, |c| {
                let size = usize::try_from(c.long(0)?).ok().filter(|size| *size > 0);
                let size = size.ok_or_else(|| Error::argument("the size of a part must be at least 1"))?;
                ok(c.this_items()?.chunks(size).map(|part| part.to_vec().into()).collect::<Vec<Value>>())
            }),
            def("intersect", 1..=1, |c| {
                let common = filtered(c.this_items()?, &c.arguments[0], true, c.run)?;
                same_kind(c, common)
            }),
        ],
    ),
    Of(
        Kind::Map,
        &[def("sort", 0..=1, |c| {
            if !c.has(0) {
                return ok(c.run.map(Kind::TreeMap, entries_of(&c.this)?.into_iter().collect()));
            }
            let sorted = sorted(c)?;
            same_kind(c, sorted)
        })],
    ),
    Of(
        Kind::Object,
        &[
            def("plus", 1..=1, |c| c.run.operate(Operator::Add, &c.this, &c.arguments[0])),
            def("minus", 1..=1, |c| c.run.operate(Operator::Subtract, &c.this, &c.arguments[0])),
        ],
    ),
    Of(
        Kind::Number,
        &[
            def("times", 1..=1, |c| count(c, 0, c.this.as_i64().unwrap_or(0).saturating_sub(1))),
            def("upto", 2..=2, |c| count(c, c.this.as_i64().unwrap_or(0), c.long(0)?)),
        ],
    ),
    Of(Kind::String, &[def("eachLine", 1..=1, each_line)]),
    Of(Kind::Bytes, &[def("eachLine", 1..=1, each_line)]),
    Static(
        "java.util.Collections",
        &[
            def("sort", 1..=2, |c| {
                c.this = c.arguments.remove(0);
                let sorted = sorted(c)?;
                replace_items(c, sorted).map(|_| Value::Null)
            })
            .mutating(),
            def("max min", 1..=1, |c| {
                c.this = c.arguments.remove(0);
                extreme(c)
            }),
        ],
    ),
];

/// The last argument, unless it is a flag such as that of `sort(false)`.
fn closure(c: &Call) -> Option<Value> {
    c.arguments.last().filter(|last| last.as_bool().is_none()).cloned()
}

/// What the closure makes of an item. Without a closure, that is the item.
fn apply(c: &mut Call, item: &Value) -> Result {
    closure(c).map_or_else(|| Ok(item.clone()), |closure| c.run.call(&closure, vec![item.clone()]))
}

fn results(c: &mut Call) -> Result<Vec<Value>> {
    c.this_items()?.iter().map(|item| apply(c, item)).collect()
}

fn first_with(c: &mut Call, truth: bool) -> Result<Option<(usize, Value)>> {
    for (index, item) in c.this_items()?.iter().enumerate() {
        if is_truthy(&apply(c, item)?) == truth {
            return Ok(Some((index, item.clone())));
        }
    }
    Ok(None)
}

fn kept(c: &mut Call) -> Result<Vec<Value>> {
    let items = c.this_items()?;
    match c.arguments.first() {
        Some(test) => filtered(items, test, true, c.run),
        None => Ok(items.iter().filter(|item| is_truthy(item)).cloned().collect()),
    }
}

/// The key and the value of an entry, or of a list of two.
fn parts(entry: &Value) -> Result<(Value, Value)> {
    let parts = entry.get("key").cloned().zip(entry.get("value").cloned());
    let parts = parts.or_else(|| collections::item(entry, 0).zip(collections::item(entry, 1)));
    parts.ok_or_else(|| crate::values::classes::mismatch("a map, or a list of a key and a value", entry))
}

/// Some of the items of `this`, in a collection like it.
fn same_kind(c: &mut Call, items: Vec<Value>) -> Result {
    Ok(match Kind::of(&c.this) {
        Kind::Markup => crate::library::documents::markup::joined(&items),
        kind if kind.is(Kind::Map) => c.run.map(Kind::Map, items.iter().map(parts).collect::<Result<_>>()?),
        kind => collection(c.run, kind, items),
    })
}

fn collect_entries(c: &mut Call) -> Result {
    let mut entries = Entries::default();
    for result in results(c)? {
        let members = if Kind::of(&result).is(Kind::Map) { entries_of(&result)? } else { vec![parts(&result)?] };
        c.run.budget.spend(members.len())?;
        members.into_iter().for_each(|(key, value)| drop(entries.insert(MapKey::new(&key), value)));
    }
    ok(c.run.map(Kind::Map, entries))
}

fn flattened(c: &mut Call, items: &[Value], levels: u32) -> Result {
    fn add(c: &mut Call, items: &[Value], levels: u32, is_deep: bool, flat: &mut Vec<Value>) -> Result<()> {
        c.run.budget.spend(items.len())?;
        for item in items {
            match collections::items(item) {
                Some(inner) if levels > 0 => add(c, &inner, levels - 1, is_deep, flat)?,
                Some(_) if is_deep => return Err(too_deep()),
                _ => flat.push(item.clone()),
            }
        }
        check_length(flat.len())
    }
    let mut flat = Vec::new();
    add(c, items, levels, levels > 1, &mut flat).map(|()| flat.into())
}

fn inject(c: &mut Call) -> Result {
    let (items, closure) = (c.this_items()?, c.argument(c.arguments.len() - 1));
    let mut items = items.iter().cloned();
    let start = if c.has(1) { c.argument(0) } else { items.next().ok_or_else(super::lists::no_element)? };
    items.try_fold(start, |total, item| match Closure::arity(&closure) {
        Some(3) => parts(&item).and_then(|(key, value)| c.run.call(&closure, vec![total, key, value])),
        _ => c.run.call(&closure, vec![total, item]),
    })
}

fn sum(c: &mut Call) -> Result {
    let start = if c.kind(0) == Kind::Closure { None } else { c.arguments.pop() };
    let mut terms = start.into_iter().chain(results(c)?);
    let first = terms.next().unwrap_or_default();
    terms.try_fold(first, |total, term| c.run.operate(Operator::Add, &total, &term))
}

fn groups(c: &mut Call) -> Result {
    let mut groups: IndexMap<_, (Value, Vec<Value>)> = IndexMap::new();
    for item in &c.this_items()? {
        let key = apply(c, item)?;
        groups.entry(MapKey::new(&key).text().clone()).or_insert((key, Vec::new())).1.push(item.clone());
    }
    let group = |(key, items): (Value, Vec<Value>)| {
        Ok((key, if c.name == "countBy" { items.len().into() } else { same_kind(c, items)? }))
    };
    let entries = groups.into_values().map(group).collect::<Result<_>>()?;
    ok(c.run.map(Kind::Map, entries))
}

fn distinct(c: &mut Call) -> Result<Vec<Value>> {
    let (mut seen, mut distinct) = (std::collections::HashSet::new(), Vec::new());
    for item in &c.this_items()? {
        let key = apply(c, item)?;
        let text =
            key.as_number().map_or_else(|| c.run.text(&key), |number| Ok(number.normalized().to_string().into()))?;
        if seen.insert((key.as_str().is_some(), text)) {
            distinct.push(item.clone());
        }
    }
    Ok(distinct)
}

/// The closure, if it compares two items rather than giving the key of one.
fn comparator(c: &Call) -> Option<Value> {
    closure(c).filter(|closure| Closure::arity(closure) == Some(2))
}

/// Each item after the key that orders it.
fn keyed(c: &mut Call) -> Result<Vec<(Value, Value)>> {
    let is_own_key = comparator(c).is_some();
    c.this_items()?
        .iter()
        .map(|item| Ok((if is_own_key { item.clone() } else { apply(c, item)? }, item.clone())))
        .collect()
}

fn order(c: &mut Call, a: &Value, b: &Value) -> Result<Ordering> {
    c.run.budget.spend(1)?;
    match comparator(c) {
        Some(comparator) => Ok(to_number(&c.run.call(&comparator, vec![a.clone(), b.clone()])?)?.signum().cmp(&0)),
        None => c.run.order(a, b),
    }
}

fn extreme(c: &mut Call) -> Result {
    let wanted = if c.name == "max" { Ordering::Greater } else { Ordering::Less };
    let mut items = keyed(c)?.into_iter().filter(|(_, item)| !item.is_null());
    let first = items.next().unwrap_or_default();
    let best =
        items.try_fold(first, |best, next| order(c, &next.0, &best.0).map(|it| if it == wanted { next } else { best }));
    Ok(best?.1)
}

fn sorted(c: &mut Call) -> Result<Vec<Value>> {
    let items = keyed(c)?;
    Ok(merge_sorted(c, items)?.into_iter().map(|(_, item)| item).collect())
}

/// The standard sort may panic if a script's order is inconsistent, and cannot stop at an error.
fn merge_sorted(c: &mut Call, mut items: Vec<(Value, Value)>) -> Result<Vec<(Value, Value)>> {
    if items.len() < 2 {
        return Ok(items);
    }
    let mut right = merge_sorted(c, items.split_off(items.len() / 2))?.into_iter().peekable();
    let mut merged = Vec::with_capacity(items.len() + right.len());
    for left in merge_sorted(c, items)? {
        while let Some(next) = right.peek()
            && order(c, &left.0, &next.0)?.is_gt()
        {
            merged.extend(right.next());
        }
        merged.push(left);
    }
    merged.extend(right);
    Ok(merged)
}

fn count(c: &mut Call, from: i64, to: i64) -> Result {
    (from..=to).try_for_each(|number| apply(c, &number.into()).map(drop)).map(|()| Value::Null)
}

fn each_line(c: &mut Call) -> Result {
    let count = Closure::arity(&c.arguments[0]).unwrap_or(1);
    c.this_text()?.lines().enumerate().try_fold(Value::Null, |_, (index, line)| {
        c.run.call(&c.arguments[0], [line.into(), index.into()].into_iter().take(count).collect())
    })
}
