//! The limits that turn a runaway script into a quick error. `docs/limits.md` lists them.

use std::cell::Cell;
use std::fmt::Display;

use plimsoll_value::Value;

use crate::error::{ErrorKind, Fault, Result};

pub(crate) const MAX_SCRIPT_BYTES: usize = 16 << 20;
pub(crate) const MAX_SCRIPT_NESTING: usize = 200;
pub(crate) const MAX_CHAIN: usize = 1000;
pub(crate) const MAX_CALL_DEPTH: usize = 1000;
pub(crate) const MAX_TAIL_CALLS: usize = 10_000_000;
const MAX_TAIL_COPY_BYTES: u64 = 16 << 30;
const MAX_VALUE_DEPTH: u32 = 1000;
const MAX_LENGTH: usize = 20_000_000;
const MAX_TEXT_BYTES: usize = 512 << 20;

/// The stack that a thread needs to compile or run scripts. The limits of nesting and recursion count on it.
pub const STACK_SIZE: usize = 16 << 20;

/// Deep expressions inside deep recursion can pass this while under every other limit.
const MAX_STACK_BYTES: usize = 6 << 20;

#[cold]
pub(crate) fn exceeded(message: impl Display) -> Fault {
    Fault::new(ErrorKind::Limit, message)
}

/// Checks the length of an array or an object that is about to be held in memory.
#[inline]
pub(crate) fn check_length(length: usize) -> Result<()> {
    match length > MAX_LENGTH {
        true => Err(exceeded(format_args!("an array or object in memory may have at most {MAX_LENGTH} members"))),
        false => Ok(()),
    }
}

/// Checks the size of a string or a binary value that is about to be built.
#[inline]
pub(crate) fn check_text(bytes: usize) -> Result<()> {
    match bytes > MAX_TEXT_BYTES {
        true => Err(exceeded(format_args!("a string may be at most {} MiB long", MAX_TEXT_BYTES >> 20))),
        false => Ok(()),
    }
}

/// Passes a value that is shallow enough to be compared, written and dropped by recursion.
#[inline]
pub(crate) fn check_depth(value: Value) -> Result {
    match value.depth() > MAX_VALUE_DEPTH {
        true => Err(exceeded(format_args!("a value may nest at most {MAX_VALUE_DEPTH} deep"))),
        false => Ok(value),
    }
}

/// Counts what a row of tail calls copies. One whose argument grows by copying would take days to reach the other limits.
#[derive(Default)]
pub(crate) struct CopyGauge {
    /// The address and size of the largest argument of the last call.
    largest: (usize, usize),
    copied: u64,
}

impl CopyGauge {
    pub fn check(&mut self, arguments: &[Value]) -> Result<()> {
        fn extent<T>(items: &[T]) -> (usize, usize) {
            (items.as_ptr().addr(), size_of_val(items))
        }
        let extents = arguments.iter().map(|argument| match argument {
            Value::String(text) => extent(text.as_bytes()),
            Value::Array(items) => extent(items.as_slice()),
            Value::Object(object) => extent(object.values()),
            _ => (0, 0),
        });
        let (address, size) = extents.max_by_key(|(_, size)| *size).unwrap_or_default();
        if address != self.largest.0 && size > self.largest.1 {
            self.copied += size as u64;
        }
        self.largest = (address, size);
        match self.copied > MAX_TAIL_COPY_BYTES {
            true => Err(exceeded(format_args!(
                "a function that calls itself may copy at most {} GiB to grow an argument",
                MAX_TAIL_COPY_BYTES >> 30
            ))),
            false => Ok(()),
        }
    }
}

thread_local!(static STACK_START: Cell<Option<usize>> = const { Cell::new(None) });

/// Measures the stack from the start of the thread's outermost script, since scripts can run scripts.
pub(crate) struct StackGauge {
    start: usize,
    outermost: bool,
}

#[inline]
fn stack_position() -> usize {
    let marker = 0_u8;
    std::ptr::from_ref(&marker).addr()
}

impl StackGauge {
    pub fn new() -> Self {
        let outer = STACK_START.get();
        let start = outer.unwrap_or_else(stack_position);
        STACK_START.set(Some(start));
        Self { start, outermost: outer.is_none() }
    }

    #[inline]
    pub fn check(&self) -> Result<()> {
        match self.start.abs_diff(stack_position()) > MAX_STACK_BYTES {
            true => Err(exceeded(format_args!("Stack overflow: a script may use {} MiB", MAX_STACK_BYTES >> 20))),
            false => Ok(()),
        }
    }
}

impl Drop for StackGauge {
    fn drop(&mut self) {
        if self.outermost {
            STACK_START.set(None);
        }
    }
}
