//! What languages add to plain data: annotations, and values of their own.

use std::any::Any;
use std::fmt::{Debug, Display};
use std::io;
use std::sync::Arc;

use crate::{Key, Object, Value};

/// A value together with what DataWeave remembers about it.
#[derive(Debug)]
pub struct Annotated {
    value: Value,
    schema: Option<Object>,
    origin: Option<Key>,
}

impl Annotated {
    /// The value itself, which is never annotated again.
    #[inline]
    pub fn value(&self) -> &Value {
        &self.value
    }

    pub(crate) fn depth(&self) -> u32 {
        let schema = self.schema.as_ref().map_or(0, Object::depth);
        let origin = self.origin.as_ref().map_or(0, Key::depth);
        self.value.depth().max(schema).max(origin)
    }
}

#[doc(hidden)]
impl Value {
    /// The properties given by `as Type {format: ..}` or by a reader, such as `cdata`.
    #[inline]
    pub fn schema(&self) -> Option<&Object> {
        match self {
            Value::Annotated(annotated) => annotated.schema.as_ref(),
            _ => None,
        }
    }

    /// The key this value was selected by, kept when it has a namespace or attributes so that
    /// they can be selected in turn. Writers ignore it.
    #[inline]
    pub fn origin(&self) -> Option<&Key> {
        match self {
            Value::Annotated(annotated) => annotated.origin.as_ref(),
            _ => None,
        }
    }

    /// The same value with another schema.
    pub fn with_schema(self, schema: Object) -> Value {
        let origin = self.origin().cloned();
        let value = self.into_plain();
        Value::Annotated(Arc::new(Annotated { value, schema: Some(schema), origin }))
    }

    /// The same value with another origin.
    pub fn with_origin(self, origin: Key) -> Value {
        let schema = self.schema().cloned();
        let value = self.into_plain();
        Value::Annotated(Arc::new(Annotated { value, schema, origin: Some(origin) }))
    }

    /// The extension, if this is one of type `T`.
    #[inline]
    pub fn downcast<T: Extension>(&self) -> Option<&T> {
        match self.plain() {
            Value::Extension(extension) => (extension.as_ref() as &dyn Any).downcast_ref(),
            _ => None,
        }
    }
}

/// One pass over the items of an array, or the fields of an object, that is not held in memory.
pub type Pass<T> = Box<dyn Iterator<Item = io::Result<T>> + Send>;

/// A value that only a language knows: a function, a type, a regular expression, a long array.
///
/// A writer takes it as an array if it has [`items`](Self::items), as an object if it has
/// [`fields`](Self::fields), and otherwise as the string that it displays as, unless it is not
/// [`writable`](Self::writable). It has no stored form.
pub trait Extension: Any + Debug + Display + Send + Sync {
    /// The name of its type in DataWeave.
    fn type_name(&self) -> &'static str;

    /// A new pass over its items, if it stands for an array.
    fn items(&self) -> Option<Pass<Value>> {
        None
    }

    /// A new pass over its fields, if it stands for an object.
    fn fields(&self) -> Option<Pass<(Key, Value)>> {
        None
    }

    /// Whether a data format can hold it. A function is not writable.
    fn writable(&self) -> bool {
        true
    }

    /// See [`Value::depth`].
    fn depth(&self) -> u32 {
        0
    }

    /// Whether it equals another extension; by default only itself.
    fn equals(&self, other: &dyn Extension) -> bool {
        std::ptr::addr_eq(self, other)
    }
}
