//! Everything a script can reach outside itself.

use std::io;
use std::time::Duration;

use jiff::Timestamp;
use plimsoll_value::{Bytes, Object, Payload, Text, TimeZone, Value};

/// The source of the modules that a script imports.
pub trait Modules {
    /// The text of a module such as `a/b/Lib.dwl`, or of a flat file schema, if there is one.
    fn source(&self, path: &str) -> Option<String>;

    /// Whether the app has a global MEL function of this name, which a 1.0 script reaches through [`Host::call`].
    fn has_function(&self, _name: &str) -> bool {
        false
    }
}

/// No modules but the standard library.
#[derive(Clone, Copy, Debug)]
pub struct NoModules;

impl Modules for NoModules {
    fn source(&self, _path: &str) -> Option<String> {
        None
    }
}

/// The values of a script's inputs for one run.
pub trait Inputs {
    /// The input at this position in [`CompileOptions::inputs`](crate::CompileOptions::inputs).
    /// `None` reads as null.
    fn input(&self, slot: usize) -> Option<&Payload>;

    /// One member of an input, such as `vars.x`, without building the whole input.
    /// `Some(None)` says that there is no such member; `None` sends the script to [`Self::input`].
    fn member(&self, _slot: usize, _name: &str) -> Option<Option<&Payload>> {
        None
    }
}

impl Inputs for Vec<Payload> {
    fn input(&self, slot: usize) -> Option<&Payload> {
        self.get(slot)
    }
}

impl<const N: usize> Inputs for [Payload; N] {
    fn input(&self, slot: usize) -> Option<&Payload> {
        self.get(slot)
    }
}

/// Why a host could not do what a script asked. It comes back as [`Error::cause`](crate::Error::cause).
pub type HostError = Box<dyn std::error::Error + Send + Sync>;

/// Time, randomness, settings and other flows.
pub trait Host {
    /// The current time.
    fn now(&self) -> Timestamp;

    /// The zone of `now()`.
    fn time_zone(&self) -> TimeZone {
        TimeZone::UTC
    }

    /// 64 random bits.
    fn random(&self) -> u64 {
        fastrand::u64(..)
    }

    /// A configuration property, for `p`.
    fn property(&self, _name: &str) -> Option<Text> {
        None
    }

    /// The environment variables.
    fn environment(&self) -> Vec<(String, String)> {
        let text = |text: std::ffi::OsString| text.to_string_lossy().into_owned();
        std::env::vars_os().map(|(name, value)| (text(name), text(value))).collect()
    }

    /// Takes a line from `log`.
    fn log(&self, level: tracing::Level, message: &str) {
        match level {
            tracing::Level::ERROR => tracing::error!("{message}"),
            tracing::Level::WARN => tracing::warn!("{message}"),
            tracing::Level::INFO => tracing::info!("{message}"),
            _ => tracing::debug!("{message}"),
        }
    }

    /// Runs a flow for `lookup`, and gives its payload.
    fn lookup(&self, flow: &str, _payload: Value, _timeout: Duration) -> Result<Payload, HostError> {
        Err(format!("there is no flow `{flow}` to look up outside an app").into())
    }

    /// Calls a function that [`Modules::has_function`] knows.
    fn call(&self, function: &str, _arguments: &[Value]) -> Result<Value, HostError> {
        Err(format!("there is no function `{function}` outside an app").into())
    }

    /// In a batch step, the exceptions of its record, by the step that raised each.
    fn step_exceptions(&self) -> Option<Object> {
        None
    }

    /// The content at a URL such as `classpath://rates.json`, for `readUrl`.
    fn resource(&self, _url: &str) -> io::Result<Bytes> {
        Err(io::Error::new(io::ErrorKind::Unsupported, "resources cannot be read here"))
    }

    /// Pauses, for `wait`.
    fn sleep(&self, duration: Duration) {
        std::thread::sleep(duration);
    }
}

/// The machine's own clock and zone. Resources are files under the working directory.
#[derive(Clone, Copy, Debug, Default)]
pub struct SystemHost;

impl Host for SystemHost {
    fn now(&self) -> Timestamp {
        Timestamp::now()
    }

    fn time_zone(&self) -> TimeZone {
        jiff::tz::TimeZone::system().into()
    }

    fn resource(&self, url: &str) -> io::Result<Bytes> {
        let path = url.strip_prefix("classpath://").or_else(|| url.strip_prefix("file://"));
        let unsupported = || io::Error::new(io::ErrorKind::Unsupported, "only classpath:// and file:// can be read");
        Ok(std::fs::read(path.ok_or_else(unsupported)?)?.into())
    }
}
