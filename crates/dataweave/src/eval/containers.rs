//! Building arrays and objects.

use std::sync::Arc;

use plimsoll_value::{Key, Keys, Namespace, Object, Value};

use super::Frame;
use crate::coerce::{cast, to_key};
use crate::error::{At, ErrorKind, Fault, Result};
use crate::program::{Member, Name, Node};
use crate::runtime::limits::{check_depth, check_length};
use crate::runtime::{Context, Items, Kind, Lazy, LongObject, as_namespace, in_memory};

impl Context<'_> {
    pub(super) fn array(&mut self, items: &[(Node, Option<Node>)], frame: &mut Frame) -> Result {
        let mut values = Vec::with_capacity(items.len());
        for (item, condition) in items {
            if self.is_included(condition, frame)? {
                values.push(self.eval(item, frame)?);
            }
        }
        check_depth(values.into())
    }

    fn is_included(&mut self, condition: &Option<Node>, frame: &mut Frame) -> Result<bool> {
        condition.as_ref().map_or(Ok(true), |condition| self.holds(condition, frame))
    }

    pub(super) fn cons(&mut self, [head, tail]: &[Node; 2], frame: &mut Frame, lazy: bool) -> Result {
        let items = Items::cons(self.eval(head, frame)?, self.callback(tail, frame)?);
        self.settle(items.into(), lazy)
    }

    pub(super) fn record(&mut self, keys: &Keys, nodes: &[Node], frame: &mut Frame) -> Result {
        let mut values = Vec::with_capacity(nodes.len());
        for node in nodes {
            values.push(self.eval(node, frame)?);
        }
        check_depth(Object::with_keys(keys.clone(), values).into())
    }

    pub(super) fn object(&mut self, members: &[Member], frame: &mut Frame) -> Result {
        let (mut fields, mut parts) = (Vec::with_capacity(members.len()), Vec::new());
        for member in members {
            if !self.is_included(&member.condition, frame)? {
                continue;
            }
            let key = member.key.as_ref().map(|(name, attributes)| self.key(name, attributes, frame)).transpose()?;
            let value = self.eval(&member.value, frame)?;
            match key {
                Some(key) => fields.push((key, value)),
                None if value.downcast::<Lazy>().is_some() => {
                    parts.extend([Value::Object(fields.drain(..).collect()), value])
                }
                None => spread(value, &mut fields).at(member.value.span)?,
            }
        }
        let last = Value::Object(fields.into_iter().collect());
        if parts.is_empty() {
            return check_depth(last);
        }
        parts.push(last);
        Ok(Value::Extension(Arc::new(LongObject(parts))))
    }

    fn key(&mut self, name: &Name, attributes: &Option<Vec<Member>>, frame: &mut Frame) -> Result<Key> {
        let key = self.name(name, frame)?;
        let Some(attributes) = attributes else { return Ok(key) };
        let attributes = self.object(attributes, frame)?;
        Ok(Key::qualified(key.name().clone(), key.namespace().cloned(), attributes.as_object().cloned()))
    }

    pub(super) fn name(&mut self, name: &Name, frame: &mut Frame) -> Result<Key> {
        match name {
            Name::Fixed(key) => Ok(key.clone()),
            Name::Computed { namespace: None, local } => to_key(&self.eval(local, frame)?).at(local.span),
            Name::Computed { namespace: Some(prefix), local } => {
                let namespace = namespace(&self.eval(prefix, frame)?).at(prefix.span)?;
                let key = to_key(&self.eval(local, frame)?).at(local.span)?;
                Ok(Key::qualified(key.name().clone(), namespace, key.attributes().cloned()))
            }
        }
    }
}

fn namespace(value: &Value) -> Result<Option<Namespace>> {
    if value.is_null() { Ok(None) } else { Ok(as_namespace(&cast(value, Kind::Namespace, None)?).cloned()) }
}

/// Adds the fields of an object, or of each object in an array.
fn spread(value: Value, fields: &mut Vec<(Key, Value)>) -> Result<()> {
    let value = in_memory(value)?;
    let objects = match value.plain() {
        Value::Null => &[],
        Value::Array(items) => items.as_slice(),
        object @ Value::Object(_) => std::slice::from_ref(object),
        other => return Err(Fault::coercion(other, "Object").with_kind(ErrorKind::Other("ExecutionException"))),
    };
    for object in objects {
        let object = in_memory(object.clone())?;
        let object = object.as_object().ok_or_else(|| Fault::coercion(&object, "Object"))?;
        check_length(fields.len() + object.len())?;
        fields.extend(object.iter().map(|(key, value)| (key.clone(), value.clone())));
    }
    Ok(())
}
