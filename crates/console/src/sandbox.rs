//! Runs the mapping panel's scripts, each in a process of its own.
//!
//! A script reaches the world only through its `Host`, and this one gives it the time and nothing else. The process
//! is for the limits: it can be ended, and its memory is not the app's.

use std::io::{self, Read, Write};
use std::path::PathBuf;
use std::process::{Command, ExitCode, Stdio};
use std::sync::mpsc;
use std::time::Duration;

use plimsoll_dataweave::{CompileOptions, Host, NoModules, STACK_SIZE, Script, is_version_1};
use plimsoll_sdk::jiff::Timestamp;
use plimsoll_sdk::jiff::tz;
use plimsoll_sdk::value::TimeZone;
use plimsoll_sdk::value::stored::{Decoder, Encoder};
use plimsoll_sdk::{MediaType, Payload, Value};
use tokio::sync::Semaphore;

use crate::reply::{Refusal, Result};

/// When this is the program's first argument, it must call [`main`] and do nothing else.
pub const ARGUMENT: &str = "--mapping-sandbox";

const MAX_TIME: Duration = Duration::from_secs(2);
const MAX_MEMORY_MIB: u64 = 256;
const MAX_OUTPUT_KIB: usize = 256;

static SLOTS: Semaphore = Semaphore::const_new(2);

/// What a script wrote, or why it failed.
pub(crate) type Outcome = std::result::Result<String, String>;

pub(crate) async fn run(script: &str, zone: &tz::TimeZone, inputs: [&Value; 2]) -> Result<Outcome> {
    let mut task = Encoder::new();
    task.text(script);
    [&Value::TimeZone(zone.clone().into())]
        .into_iter()
        .chain(inputs)
        .try_for_each(|input| task.value(input))
        .map_err(Refusal::bad)?;
    let (task, slot) = (task.finish(), SLOTS.acquire().await);
    let ran = tokio::task::spawn_blocking(move || {
        let _slot = slot;
        in_child(&task)
    });
    let ran = ran.await.map_err(Refusal::internal)?;
    ran.map_err(|error| Refusal::internal(format_args!("the sandbox can't be started: {error}")))
}

fn in_child(task: &[u8]) -> io::Result<Outcome> {
    // This name still works after a deploy has replaced the file.
    let program = if cfg!(target_os = "linux") { PathBuf::from("/proc/self/exe") } else { std::env::current_exe()? };
    let mut command = Command::new(program);
    // The allocator would reserve a gigabyte before the limit is set.
    command.arg(ARGUMENT).env_clear().env("MIMALLOC_ARENA_RESERVE", "32MiB").current_dir("/");
    let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null()).spawn()?;
    let sent = child.stdin.take().map(|mut input| input.write_all(task));
    let output = child.wait_with_output()?;
    let text = String::from_utf8_lossy(&output.stdout).into_owned();
    Ok(match output.status.code() {
        Some(0) => Ok(text),
        Some(1) => Err(text),
        _ => sent.transpose().map(|_| Err(format!("a script may use {MAX_MEMORY_MIB} MiB of memory here")))?,
    })
}

/// Reads a script and its inputs from standard input, and prints its result or its error.
pub fn main() -> ExitCode {
    let (status, text) = match confined().unwrap_or_else(|error| Err(format!("the sandbox failed: {error}"))) {
        Ok(output) => (ExitCode::SUCCESS, output),
        Err(message) => (ExitCode::FAILURE, message),
    };
    let _ = io::stdout().write_all(&text.as_bytes()[..text.floor_char_boundary(MAX_OUTPUT_KIB << 10)]);
    status
}

fn confined() -> std::result::Result<Outcome, Box<dyn std::error::Error>> {
    // First, so that time zones come from the bundled rules and not from files that could no longer be opened.
    #[cfg(unix)]
    {
        use rustix::process::{Resource, Rlimit, setrlimit};
        for (resource, limit) in [(Resource::Data, MAX_MEMORY_MIB << 20), (Resource::Nofile, 0), (Resource::Core, 0)] {
            setrlimit(resource, Rlimit { current: Some(limit), maximum: Some(limit) })?;
        }
    }
    let mut task = Vec::new();
    io::stdin().read_to_end(&mut task)?;
    let mut task = Decoder::new(task.into())?;
    let (script, Value::TimeZone(zone)) = (task.text()?, task.value()?) else { return Err("it got no zone".into()) };
    let (host, inputs) = (Sealed(zone), [Payload::value(task.value()?), Payload::value(task.value()?)]);
    let (sender, outcome) = mpsc::channel();
    std::thread::Builder::new().stack_size(STACK_SIZE).spawn(move || sender.send(evaluate(&script, &inputs, &host)))?;
    match outcome.recv_timeout(MAX_TIME) {
        Err(mpsc::RecvTimeoutError::Timeout) => Ok(Err(format!("a script may run for {MAX_TIME:?} here"))),
        other => Ok(other?),
    }
}

fn evaluate(source: &str, inputs: &[Payload; 2], host: &Sealed) -> Outcome {
    let describe = |error: &plimsoll_dataweave::Error| {
        let (line, column) = error.line_and_column(source);
        format!("line {line}, column {column}: {}", error.message)
    };
    let compile = if is_version_1(source) { Script::compile_v1 } else { Script::compile };
    let script = compile(source, &CompileOptions { inputs: &["payload", "attributes"], modules: &NoModules });
    let script = script.map_err(|errors| errors.iter().map(describe).collect::<Vec<_>>().join("\n"))?;
    let mut output = io::Cursor::new(vec![0; MAX_OUTPUT_KIB << 10].into_boxed_slice());
    let written = script.write(inputs, host, &MediaType::JSON, &mut output);
    match (written, output.position() as usize) {
        (Ok(()), length) => Ok(String::from_utf8_lossy(&output.get_ref()[..length]).into_owned()),
        (Err(_), length) if length == MAX_OUTPUT_KIB << 10 => Err(format!("a result may be {MAX_OUTPUT_KIB} KiB here")),
        (Err(error), _) => Err(describe(&error)),
    }
}

/// By default a host has no properties, resources or flows.
struct Sealed(TimeZone);

impl Host for Sealed {
    fn now(&self) -> Timestamp {
        Timestamp::now()
    }

    fn time_zone(&self) -> TimeZone {
        self.0.clone()
    }

    fn environment(&self) -> Vec<(String, String)> {
        Vec::new()
    }
}
