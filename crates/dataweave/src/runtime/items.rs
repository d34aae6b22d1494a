//! One pass over an array, whether it is in memory or still to be read or computed.

use plimsoll_formats::Records;
use plimsoll_value::{Array, Pass, Value};

use super::{Callback, Context, Lazy, Values, limits};
use crate::error::{Fault, Result};

pub(crate) struct Items {
    source: Source,
    /// How many items were taken.
    taken: usize,
}

type Producer = dyn FnMut(&mut Context) -> Result<Option<Value>> + Send;

enum Source {
    /// An array, and the position of the next item.
    Array(Array, usize),
    Pass(Pass<Value>),
    Records(Records),
    Computed(Box<Producer>),
    /// `[head ~ tail]`, until the head is taken and the tail called.
    Cons(Option<Value>, Callback),
}

impl Items {
    fn new(source: Source) -> Items {
        Items { source, taken: 0 }
    }

    pub fn of(value: &Value) -> Result<Items> {
        let items = match value.plain() {
            Value::Array(array) => Some(array.clone().into()),
            Value::Extension(extension) => match value.downcast::<Lazy>() {
                Some(lazy) => lazy.take_items(),
                None => extension.items().map(|pass| Items::new(Source::Pass(pass))),
            },
            _ => None,
        };
        items.ok_or_else(|| Fault::coercion(value, "Array"))
    }

    pub fn cons(head: Value, tail: Callback) -> Items {
        Items::new(Source::Cons(Some(head), tail))
    }

    /// The items not yet taken, if they are in memory.
    pub fn as_slice(&self) -> Option<&[Value]> {
        match &self.source {
            Source::Array(array, next) => array.get(*next..),
            _ => None,
        }
    }

    pub fn next(&mut self, cx: &mut Context) -> Result<Option<Value>> {
        self.taken += 1;
        loop {
            let tail = match &mut self.source {
                Source::Array(array, next) => {
                    let item = array.get(*next).cloned();
                    *next = array.len().min(*next + 1);
                    return Ok(item);
                }
                Source::Pass(pass) => return pass.next().transpose().map_err(Fault::unreadable),
                Source::Records(records) => return records.next().transpose().map_err(Fault::unreadable),
                Source::Computed(produce) => return cx.deeper(produce),
                Source::Cons(head @ Some(_), _) => return Ok(head.take()),
                Source::Cons(None, tail) => tail.apply(cx, &mut Values::new(), false)?,
            };
            // Nothing else would end a list that a script makes endless.
            limits::check_length(self.taken)?;
            self.source = Items::of(&cx.open(tail)?)?.source;
        }
    }

    #[inline]
    pub fn next_indexed(&mut self, cx: &mut Context) -> Result<Option<(Value, usize)>> {
        let index = self.taken;
        Ok(self.next(cx)?.map(|item| (item, index)))
    }

    /// The array of what `produce` gives until it gives `None`. It is computed at once if these
    /// items are in memory, and otherwise as it is read.
    pub fn pipe(
        mut self,
        cx: &mut Context,
        mut produce: impl FnMut(&mut Context, &mut Items) -> Result<Option<Value>> + Send + 'static,
    ) -> Result {
        let Some(length) = self.as_slice().map(<[Value]>::len) else {
            let producer = move |cx: &mut Context| produce(cx, &mut self).map_err(Fault::past_default);
            return Ok(Items::new(Source::Computed(Box::new(producer))).into());
        };
        let mut produced = Vec::with_capacity(length.min(1024));
        while let Some(item) = produce(cx, &mut self).map_err(Fault::past_default)? {
            limits::check_length(produced.len())?;
            produced.push(item);
        }
        Ok(produced.into())
    }

    /// Appends the remaining items to `collected`, and gives that as an array.
    pub fn collect(mut self, cx: &mut Context, mut collected: Vec<Value>) -> Result {
        while let Some(item) = self.next(cx)? {
            limits::check_length(collected.len())?;
            cx.check_memory()?;
            collected.push(item);
        }
        limits::check_depth(collected.into())
    }
}

impl From<Array> for Items {
    fn from(array: Array) -> Items {
        Items::new(Source::Array(array, 0))
    }
}

impl From<Records> for Items {
    fn from(records: Records) -> Items {
        Items::new(Source::Records(records))
    }
}
