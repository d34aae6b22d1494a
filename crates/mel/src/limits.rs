//! The limits that turn a runaway script into a quick error. `docs/limits.md` lists them.

use plimsoll_value::memory::Gauge;

use crate::error::{Error, Result};

pub(crate) const MAX_SCRIPT_BYTES: usize = 1 << 20;
pub(crate) const MAX_SCRIPT_NESTING: usize = 200;
/// Operators and selectors in a row make a tree that deep.
pub(crate) const MAX_CHAIN: usize = 1000;
pub(crate) const MAX_CALL_DEPTH: usize = 1000;
/// Rounds of loops, calls, and members that are copied or compared.
pub(crate) const MAX_STEPS: u64 = 100_000_000;
pub(crate) const MAX_VALUE_DEPTH: u32 = 500;
/// Deep expressions inside deep recursion can pass this while under every other limit.
pub(crate) const MAX_STACK_BYTES: usize = 6 << 20;
const MAX_LENGTH: usize = 20_000_000;
pub(crate) const MAX_XML_NODES: usize = MAX_LENGTH;
pub(crate) const MAX_TEXT_BYTES: usize = 512 << 20;
/// Copying this much text counts as one step.
pub(crate) const BYTES_PER_STEP: usize = 1024;

pub(crate) fn check_length(length: usize) -> Result<()> {
    match length > MAX_LENGTH {
        true => Err(Error::fatal(format_args!("a list or map may have at most {MAX_LENGTH} members"))),
        false => Ok(()),
    }
}

pub(crate) fn check_text(bytes: usize) -> Result<()> {
    match bytes > MAX_TEXT_BYTES {
        true => Err(Error::fatal(format_args!("a string may be at most {} MiB long", MAX_TEXT_BYTES >> 20))),
        false => Ok(()),
    }
}

pub(crate) fn too_deep() -> Error {
    Error::fatal(format_args!("a value may nest at most {MAX_VALUE_DEPTH} deep"))
}

/// What one run has used.
#[derive(Default)]
pub(crate) struct Budget {
    steps: u64,
    memory: Gauge,
}

impl Budget {
    #[inline]
    pub fn spend(&mut self, steps: usize) -> Result<()> {
        self.steps = self.steps.saturating_add(steps as u64);
        match self.steps > MAX_STEPS {
            true => Err(Error::fatal(format_args!("a script may take at most {MAX_STEPS} steps"))),
            false => self.memory.check().map_err(Error::fatal),
        }
    }
}
