//! The state of one run of a script.

use plimsoll_formats::Format;
use plimsoll_value::memory::Gauge;
use plimsoll_value::{MediaType, Payload, Text, Value};

use super::limits::{self, MAX_CALL_DEPTH, StackGauge};
use crate::dialect::Dialect;
use crate::error::{ErrorKind, Fault, Result};
use crate::program::Program;
use crate::{Host, Inputs};

/// After this many passes over documents, a run parses them whole and keeps them. A look-up in
/// a loop would otherwise read its table again for every row.
const MAX_PASSES: usize = 16;

pub(crate) struct Context<'a> {
    pub program: &'a Program,
    pub inputs: &'a dyn Inputs,
    host: &'a dyn Host,
    /// Whether the result goes straight to a writer, which can read its parts from disk.
    pub has_writer: bool,
    /// What stands for a document that is a whole member of the result, in place of its value.
    pub keep_document: Option<fn(Payload) -> Value>,
    globals: Vec<Global>,
    /// The inputs whose media type an `input` directive has changed.
    retyped: Vec<(usize, Payload)>,
    /// The documents that DataWeave 1.0 reads with other properties, by slot and member. Each is parsed once.
    reread: Vec<(usize, Option<Text>, Payload)>,
    /// The type of the first document read, which a result with no `output` directive takes.
    input_format: Option<MediaType>,
    passes: usize,
    depth: usize,
    stack: StackGauge,
    memory: Gauge,
}

#[derive(Clone)]
enum Global {
    Unset,
    Computing,
    Set(Value),
}

impl<'a> Context<'a> {
    pub fn new(program: &'a Program, inputs: &'a dyn Inputs, host: &'a dyn Host, has_writer: bool) -> Self {
        let retyped = program.input_types.iter().filter_map(|(slot, declared)| {
            let payload = inputs.input(*slot)?;
            let own = Format::of(payload.media_type());
            let takes_text = program.dialect == Dialect::V1 || Format::of(declared) == Some(Format::FlatFile);
            let applies = matches!(own, None | Some(Format::Binary))
                || own == Format::of(declared)
                || (takes_text && own == Some(Format::Text));
            let properties = payload.media_type().parameters();
            let media_type = properties.fold(declared.clone(), |all, (name, value)| all.with_parameter(name, value));
            applies.then(|| (*slot, payload.clone().with_media_type(media_type)))
        });
        Context {
            program,
            inputs,
            host,
            has_writer,
            keep_document: None,
            globals: vec![Global::Unset; program.globals.len()],
            retyped: retyped.collect(),
            reread: Vec::new(),
            input_format: None,
            passes: 0,
            depth: 0,
            stack: StackGauge::new(),
            memory: Gauge::default(),
        }
    }

    pub fn host(&self) -> &'a dyn Host {
        self.host
    }

    /// An input under the media type that the script's header gives it, if that differs.
    #[inline]
    pub fn retyped_input(&self, slot: usize) -> Option<Payload> {
        self.retyped.iter().find(|(retyped, _)| *retyped == slot).map(|(_, payload)| payload.clone())
    }

    /// An input, or a member of one, with the reader's defaults of the script's version, if those differ.
    #[inline]
    pub fn with_reader_defaults(&mut self, slot: usize, member: Option<&Text>, payload: &Payload) -> Option<Payload> {
        let media_type = self.program.dialect.for_reading(payload.media_type())?;
        let known = self.reread.iter().position(|(own, name, _)| *own == slot && name.as_ref() == member);
        let position = known.unwrap_or_else(|| {
            self.reread.push((slot, member.cloned(), payload.clone().with_media_type(media_type)));
            self.reread.len() - 1
        });
        Some(self.reread[position].2.clone())
    }

    #[inline]
    pub fn note_format(&mut self, payload: &Payload) {
        let media_type = payload.media_type();
        if self.input_format.is_none()
            && *media_type != MediaType::JAVA
            && !matches!(
                Format::of(media_type),
                None | Some(Format::Java | Format::Text | Format::Binary | Format::FlatFile)
            )
        {
            self.input_format = Some(media_type.clone());
        }
    }

    pub fn take_input_format(&mut self) -> Option<MediaType> {
        self.input_format.take()
    }

    pub fn may_stream(&self) -> bool {
        self.passes < MAX_PASSES
    }

    pub fn count_pass(&mut self) {
        self.passes += 1;
    }

    pub fn global(&mut self, index: usize) -> Result {
        let id = self.program.globals[index].value;
        match &self.globals[index] {
            Global::Set(value) => return Ok(value.clone()),
            Global::Computing => return Err(uninitialized(&self.program.functions[id].name)),
            Global::Unset => self.globals[index] = Global::Computing,
        }
        let computed = self.run(id).and_then(|value| self.keep(value));
        self.globals[index] = computed.as_ref().map_or(Global::Unset, |value| Global::Set(value.clone()));
        computed
    }

    /// Runs `call` one level deeper.
    #[inline]
    pub fn deeper<T>(&mut self, call: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        if self.depth >= MAX_CALL_DEPTH {
            return Err(limits::exceeded(format_args!("Stack overflow: calls may nest at most {MAX_CALL_DEPTH} deep")));
        }
        self.stack.check()?;
        self.depth += 1;
        let result = call(self);
        self.depth -= 1;
        // After the call, since that may have caught a reader's error of the same cause.
        if result.is_ok() {
            self.check_memory()?;
        }
        result
    }

    #[inline]
    pub fn check_memory(&self) -> Result<()> {
        self.memory.check().map_err(limits::exceeded)
    }
}

pub(super) fn uninitialized(name: &str) -> Fault {
    Fault::new(ErrorKind::Other("ExecutionException"), format_args!("`{name}` is used before it has a value"))
}
