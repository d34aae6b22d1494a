//! A compiled script.

use std::{fmt, io};

use plimsoll_value::{Body, MediaType, Payload, Value};

use crate::compile::compile;
use crate::dialect::Dialect;
use crate::error::{At, Fault, Result, Span, line_and_column};
use crate::program::Program;
use crate::runtime::{Context, Lazy, Range, in_memory};
use crate::{Error, Host, Inputs, Modules, output};

/// What a script can refer to.
#[derive(Clone, Copy)]
pub struct CompileOptions<'a> {
    /// The names of its inputs, in slot order.
    pub inputs: &'a [&'a str],
    /// Where its imports are found.
    pub modules: &'a dyn Modules,
}

/// A script, compiled once and run any number of times, on any thread.
///
/// Compiling and running stop a runaway script before it has used 8 MiB of stack, so give the thread 16.
pub struct Script {
    program: Program,
}

impl Script {
    /// Compiles a script, with or without a header.
    pub fn compile(source: &str, options: &CompileOptions) -> Result<Script, Vec<Error>> {
        Self::compile_as(Dialect::V2, source, options)
    }

    /// Compiles a DataWeave 1.0 script, with or without a header. Without `%output`, [`run`](Self::run) gives
    /// `application/java`.
    pub fn compile_v1(source: &str, options: &CompileOptions) -> Result<Script, Vec<Error>> {
        Self::compile_as(Dialect::V1, source, options)
    }

    fn compile_as(dialect: Dialect, source: &str, options: &CompileOptions) -> Result<Script, Vec<Error>> {
        let (program, faults) = compile(source, options, dialect);
        let script = Script { program };
        if faults.is_empty() { Ok(script) } else { Err(faults.iter().map(|fault| script.error(fault)).collect()) }
    }

    /// Runs the script.
    ///
    /// Without an `output` directive, an input that is the whole result comes back as it is. Any
    /// other result is a value, under the media type of the first document that the script read.
    pub fn run(&self, inputs: &dyn Inputs, host: &dyn Host) -> Result<Payload, Error> {
        let directive = self.program.output.as_ref();
        self.execute(inputs, host, directive.is_some(), None, |cx, value| match directive {
            Some(output) => output.to_payload(cx, value),
            None if self.program.dialect == Dialect::V1 => cx.force(value).and_then(in_memory).map(Payload::value),
            None => unwritten(cx, value),
        })
    }

    /// Like [`run`](Self::run), but an input that is a whole member of a Java result, as in `{a: payload}`,
    /// is not parsed: `keep` gives the value that stands for it.
    pub fn run_keeping_documents(
        &self,
        inputs: &dyn Inputs,
        host: &dyn Host,
        keep: fn(Payload) -> Value,
    ) -> Result<Payload, Error> {
        match self.output() {
            Some(output) if *output != MediaType::JAVA => self.run(inputs, host),
            _ => self.execute(inputs, host, false, Some(keep), unwritten),
        }
    }

    /// Runs the script and writes its result, as `default` if it has no `output` directive.
    pub fn write(
        &self,
        inputs: &dyn Inputs,
        host: &dyn Host,
        default: &MediaType,
        sink: &mut dyn io::Write,
    ) -> Result<(), Error> {
        self.execute(inputs, host, true, None, |cx, value| match &self.program.output {
            Some(output) => output.writer(cx).and_then(|writer| output::write(cx, &writer, value, sink)),
            None => output::write(cx, &output::writer(default, &self.program)?, value, sink),
        })
    }

    /// The media type that the `output` directive names, if there is one.
    pub fn output(&self) -> Option<&MediaType> {
        self.program.output.as_ref().map(|output| output.label.as_ref().unwrap_or(&output.media_type))
    }

    /// The flat file schemas that its header names and [`Modules`] lacks, each with its place. Using one is an error.
    pub fn missing_schemas(&self) -> impl Iterator<Item = (&str, std::ops::Range<usize>)> {
        self.program.missing_schemas.iter().map(|(path, span)| (path.as_str(), span.range()))
    }

    /// Whether the script reads the input in this slot.
    pub fn reads(&self, slot: usize) -> bool {
        self.program.inputs_read.contains(&slot)
    }

    /// Whether the script can call `lookup`, `readUrl` or `wait`, which block the thread.
    pub fn may_block(&self) -> bool {
        self.program.may_block
    }

    #[inline]
    fn execute<T>(
        &self,
        inputs: &dyn Inputs,
        host: &dyn Host,
        has_writer: bool,
        keep_document: Option<fn(Payload) -> Value>,
        finish: impl FnOnce(&mut Context, Value) -> Result<T>,
    ) -> Result<T, Error> {
        let (program, cx) = (&self.program, &mut Context::new(&self.program, inputs, host, has_writer));
        cx.keep_document = keep_document;
        let mut eager = program.globals.iter().enumerate().filter(|(_, global)| global.eager);
        let result = eager.try_for_each(|(index, _)| cx.global(index).map(drop)).and_then(|()| cx.run(program.main));
        result.and_then(|value| finish(cx, value)).at(program.body).map_err(|fault| self.error(&fault))
    }

    #[cold]
    fn error(&self, fault: &Fault) -> Error {
        let place = fault.in_module.and_then(|span| {
            let module = self.program.modules.get(span.source as usize - 1)?;
            let (line, column) = line_and_column(&module.text, span.start as usize);
            Some(format!(" (in {}, line {line}, column {column})", module.path))
        });
        Error {
            message: format!("{}{}", fault.message, place.unwrap_or_default()),
            span: fault.in_script.map_or(0..0, Span::range),
            kind: fault.kind,
            cause: fault.cause.clone(),
        }
    }
}

fn unwritten(cx: &mut Context, value: Value) -> Result<Payload> {
    if let Some(document) = plimsoll_formats::embedded(&value) {
        return Ok(document);
    }
    let is_whole_input = Lazy::document(&value).is_some();
    let value = cx.keep(value)?;
    let body = match Lazy::document(&value) {
        Some(payload) if is_whole_input && !matches!(payload.body(), Body::Records(_)) => return Ok(payload.clone()),
        Some(payload) => payload.body().clone(),
        None if value.downcast::<Range>().is_some() => Body::Value(in_memory(value)?),
        None => Body::Value(value),
    };
    Ok(Payload::new(body, cx.take_input_format().unwrap_or(MediaType::JAVA)))
}

impl fmt::Debug for Script {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Script").field("output", &self.output()).finish_non_exhaustive()
    }
}
