//! `plimsoll eval`.

use std::fs::{self, File};
use std::io::{self, BufWriter, Read, Write};
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use annotate_snippets::{AnnotationKind, Level, Renderer, Snippet};
use plimsoll_dataweave::{CompileOptions, Error, Host, Modules, Script, SystemHost, is_version_1};
use plimsoll_sdk::jiff::Timestamp;
use plimsoll_sdk::value::{ByteSpool, ByteStream, Bytes, Text, TimeZone};
use plimsoll_sdk::{MediaType, Payload, formats};

use crate::Result;
use crate::arguments::{Eval, SharedOptions};
use crate::output::{complain, has_colour};

pub(super) fn run(options: &SharedOptions, eval: Eval) -> Result<ExitCode> {
    if !options.property_files.is_empty() {
        return Err("`eval` reads no property files; give each property with -D".into());
    }
    let (name, source) = match &eval.script {
        Some(path) if path.extension().is_none_or(|extension| extension != "dwl") && !path.exists() => {
            return Err(
                format!("there is no file {}; to give the script itself, put -e before it", path.display()).into()
            );
        }
        Some(path) => (path.display().to_string(), fs::read_to_string(path).map_err(|error| unreadable(path, &error))?),
        None => ("-e".into(), eval.expression.clone().unwrap_or_default()),
    };
    let inputs = open_inputs(&eval)?;
    let names: Vec<&str> = eval.inputs.iter().map(|(name, _)| &**name).collect();
    let modules = ModulesBeside(eval.script.as_deref().and_then(Path::parent).unwrap_or(Path::new("")));
    let mut out = BufWriter::with_capacity(1 << 16, io::stdout().lock());
    let compile = if is_version_1(&source) { Script::compile_v1 } else { Script::compile };
    let result = compile(&source, &CompileOptions { inputs: &names, modules: &modules }).and_then(|script| {
        script.write(&inputs, &CommandLineHost(options), &MediaType::JSON, &mut out).map_err(|error| vec![error])
    });
    match result {
        Ok(()) => {
            if io::IsTerminal::is_terminal(&io::stdout()) {
                writeln!(out)?;
            }
            out.flush()?;
            Ok(ExitCode::SUCCESS)
        }
        Err(errors) => {
            // Half a document is of no use, so what is still buffered is dropped.
            drop(out.into_parts());
            errors.iter().for_each(|error| report(error, &name, &source));
            Ok(ExitCode::FAILURE)
        }
    }
}

fn open_inputs(eval: &Eval) -> Result<Vec<Payload>> {
    if let Some((name, _)) = eval.media_types.iter().find(|(name, _)| eval.inputs.iter().all(|input| input.0 != *name))
    {
        return Err(format!("--mime names `{name}`, which no -i binds").into());
    }
    let open = |(name, path): &(String, PathBuf)| -> Result<Payload> {
        let given = eval.media_types.iter().rfind(|given| given.0 == *name).map(|given| given.1.clone());
        let media_type = given
            .or_else(|| MediaType::for_extension(path.extension()?.to_str()?))
            .ok_or_else(|| format!("the name of {} does not show its type; add --mime {name}=TYPE", path.display()))?;
        let read = |schema| fs::read_to_string(schema).map_err(|error| unreadable(Path::new(schema), &error));
        let media_type = match formats::schema_path(&media_type).map(read).transpose()? {
            Some(schema) => formats::with_schema(&media_type, Some(&schema), false),
            None => media_type,
        };
        formats::check_reader(&media_type).map_err(|error| format!("--mime {name}: {error}"))?;
        Ok(Payload::stream(content(path).map_err(|error| unreadable(path, &error))?, media_type))
    };
    eval.inputs.iter().map(open).collect()
}

/// A script may read an input twice, so one that comes through a pipe is kept.
fn content(path: &Path) -> io::Result<ByteStream> {
    let mut pipe: Box<dyn Read> = match path.to_str() {
        Some("-") => Box::new(io::stdin()),
        _ if path.is_file() => return ByteStream::from_file(File::open(path)?),
        _ => Box::new(File::open(path)?),
    };
    let mut spool = ByteSpool::new();
    io::copy(&mut pipe, &mut spool)?;
    Ok(spool.finish())
}

fn unreadable(path: &Path, error: &io::Error) -> String {
    format!("{} can't be read: {error}", path.display())
}

fn report(error: &Error, name: &str, source: &str) {
    let span = source.floor_char_boundary(error.span.start)..source.floor_char_boundary(error.span.end);
    let excerpt = Snippet::source(source).path(name).annotation(AnnotationKind::Primary.span(span));
    let renderer = if has_colour(&io::stderr()) { Renderer::styled() } else { Renderer::plain() };
    complain(renderer.render(&[Level::ERROR.primary_title(&error.message).element(excerpt)]) + "\n");
}

struct ModulesBeside<'a>(&'a Path);

impl Modules for ModulesBeside<'_> {
    fn source(&self, path: &str) -> Option<String> {
        fs::read_to_string(self.0.join(path)).ok()
    }
}

/// The machine, with `--timezone` and `-D`.
pub(super) struct CommandLineHost<'a>(pub &'a SharedOptions);

impl Host for CommandLineHost<'_> {
    fn now(&self) -> Timestamp {
        SystemHost.now()
    }

    fn time_zone(&self) -> TimeZone {
        self.0.time_zone().into()
    }

    fn property(&self, name: &str) -> Option<Text> {
        self.0.properties.iter().rfind(|(key, _)| key == name).map(|(_, value)| value.into())
    }

    fn resource(&self, url: &str) -> io::Result<Bytes> {
        SystemHost.resource(url)
    }
}
