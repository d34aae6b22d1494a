//! Drives the `plimsoll` binary from outside, in a folder of its own.

#![allow(dead_code, reason = "each test binary uses a different part")]
#![allow(clippy::unwrap_used)]

use std::fs;
use std::path::PathBuf;
use std::process::{Child, Command, ExitStatus, Stdio};
use std::time::{Duration, Instant};

pub mod mule3;

pub const EVERY_50_MS: &str = r#"<scheduling-strategy><fixed-frequency frequency="50"/></scheduling-strategy>"#;

/// A step that appends the value of an expression, as one line, to the file that `lines` reads.
pub fn record(expression: &str) -> String {
    let script = format!(r#"#[output text/plain --- (({expression}) as String) ++ "\n"]"#);
    format!(
        r#"<file:write path="record.txt" mode="APPEND"><file:content><![CDATA[{script}]]></file:content></file:write>"#
    )
}

/// A flow named `main` that a scheduler starts.
pub fn scheduled(steps: &str) -> String {
    format!(r#"<flow name="main"><scheduler>{EVERY_50_MS}</scheduler>{steps}</flow>"#)
}

#[track_caller]
pub fn assert_mentions(log: &str, parts: &[&str]) {
    assert!(parts.iter().all(|part| log.contains(part)), "wanted {parts:?} in:\n{log}");
}

/// Waits for something that a running app will do.
pub fn eventually(what: &str, mut condition: impl FnMut() -> bool) {
    let deadline = Instant::now() + Duration::from_secs(90);
    while !condition() {
        assert!(Instant::now() < deadline, "never happened: {what}");
        std::thread::sleep(Duration::from_millis(10));
    }
}

/// A temporary working directory that holds `app.xml` and its state.
pub struct Sandbox {
    folder: tempfile::TempDir,
}

/// What a finished command printed.
pub struct Output {
    pub stdout: String,
    pub stderr: String,
}

impl Sandbox {
    pub fn new() -> Self {
        Self { folder: tempfile::tempdir().unwrap() }
    }

    pub fn with_app(body: &str) -> Self {
        let sandbox = Self::new();
        sandbox.app(body);
        sandbox
    }

    /// Writes `app.xml`. The body begins on line 2.
    pub fn app(&self, body: &str) {
        const ROOT: &str = "http://www.mulesoft.org/schema/mule";
        let namespaces =
            "batch compression db email file ftp ftps http json oauth os salesforce secure-properties sftp tls validation vm"
                .split(' ')
                .fold(format!(r#" xmlns="{ROOT}/core" xmlns:ee="{ROOT}/ee/core""#), |all, prefix| {
                    format!(r#"{all} xmlns:{prefix}="{ROOT}/{prefix}""#)
                });
        self.write("app.xml", format!("<mule{namespaces} xmlns:plimsoll=\"urn:plimsoll\">\n{body}\n</mule>\n"));
    }

    pub fn with_mule3(body: &str) -> Self {
        let sandbox = Self::new();
        sandbox.mule3(body);
        sandbox
    }

    /// Writes a Mule 3 `app.xml`. The body begins on line 2.
    pub fn mule3(&self, body: &str) {
        const PREFIXES: &str = "batch db file ftp http https imap imaps json objectstore pop3 pop3s quartz schedulers \
            scripting secure-property-placeholder sfdc sftp smtp smtps email tls twitter validation vm";
        let (mule, spring) = ("http://www.mulesoft.org/schema/mule", "http://www.springframework.org/schema");
        let plain = PREFIXES.split(' ').map(|prefix| (prefix, format!("{mule}/{prefix}")));
        let others = [
            ("ee", format!("{mule}/ee/core")),
            ("dw", format!("{mule}/ee/dw")),
            ("data-mapper", format!("{mule}/ee/data-mapper")),
            ("mulexml", format!("{mule}/xml")),
            ("spring", format!("{spring}/beans")),
            ("context", format!("{spring}/context")),
            ("plimsoll", "urn:plimsoll".into()),
        ];
        let namespaces: String =
            plain.chain(others).map(|(prefix, url)| format!(r#" xmlns:{prefix}="{url}""#)).collect();
        self.write(
            "app.xml",
            format!("<mule xmlns=\"{mule}/core\"{namespaces} version=\"EE-3.9.0\">\n{body}\n</mule>\n"),
        );
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) {
        let path = self.path(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, content).unwrap();
    }

    pub fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    /// Every line that `record` steps have written.
    pub fn lines(&self) -> Vec<String> {
        fs::read_to_string(self.path("record.txt")).unwrap_or_default().lines().map(String::from).collect()
    }

    pub fn command(&self, arguments: &[&str]) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_plimsoll"));
        command.args(arguments).current_dir(self.folder.path()).env("HOME", self.folder.path());
        command.env_remove("PLIMSOLL_STATE").stdin(Stdio::null());
        command
    }

    /// Runs a command to its end, and checks its exit status.
    #[track_caller]
    pub fn plimsoll(&self, arguments: &[&str], status: i32) -> Output {
        let done = self.command(arguments).output().unwrap();
        let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).into_owned();
        let output = Output { stdout: text(&done.stdout), stderr: text(&done.stderr) };
        assert_eq!(done.status.code(), Some(status), "{arguments:?}\n{}\n{}", output.stdout, output.stderr);
        output
    }

    /// `run --once`, which must go well. Returns the lines that it recorded, sorted.
    #[track_caller]
    pub fn once(&self) -> Vec<String> {
        self.once_with(&[], 0).0
    }

    /// `run --once` with more options. Returns the lines that it recorded, sorted, and its log.
    #[track_caller]
    pub fn once_with(&self, options: &[&str], status: i32) -> (Vec<String>, String) {
        let before = self.lines().len();
        let output = self.plimsoll(&[&["run", "app.xml", "--once"], options].concat(), status);
        let mut lines = self.lines().split_off(before);
        lines.sort();
        (lines, output.stderr)
    }

    /// Starts `run` in the background.
    pub fn start(&self, options: &[&str]) -> Running {
        self.spawn(&[&["run", "app.xml"], options].concat())
    }

    pub fn spawn(&self, arguments: &[&str]) -> Running {
        let log = self.path("running.log");
        let file = fs::File::create(&log).unwrap();
        let child = self.command(arguments).stderr(file).spawn().unwrap();
        Running { child, log }
    }
}

/// An app in the background. Dropping it is `kill -9`.
pub struct Running {
    child: Child,
    log: PathBuf,
}

impl Running {
    pub fn log(&self) -> String {
        fs::read_to_string(&self.log).unwrap()
    }

    /// Sends SIGTERM.
    pub fn signal(&self) {
        assert!(Command::new("sh").args(["-c", &format!("kill {}", self.child.id())]).status().unwrap().success());
    }

    /// Sends SIGTERM, and waits for the end.
    pub fn terminate(mut self) -> ExitStatus {
        self.signal();
        self.child.wait().unwrap()
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}
