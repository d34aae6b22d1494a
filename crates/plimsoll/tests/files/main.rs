//! The file connector, from outside.

#![allow(clippy::unwrap_used)]

mod crashes;
mod flat;
mod listener;
mod mule3;
mod operations;
mod post_actions;
mod reconnection;
#[path = "../support/mod.rs"]
mod support;

use std::fs::{self, File};
use std::time::{Duration, SystemTime};

use support::{EVERY_50_MS, Sandbox, assert_mentions, record};

const CONFIG: &str = r#"<file:config name="files"><file:connection workingDir="."/></file:config>"#;
const CHANGES: &str = r#"watermarkMode="MODIFIED_TIMESTAMP""#;

/// An app that runs steps on each file in the folder `in`.
fn listening(attributes: &str, children: &str, steps: &str) -> String {
    format!(
        r#"{CONFIG}<flow name="main"><file:listener config-ref="files" directory="in" {attributes}>
        {EVERY_50_MS}{children}</file:listener>{steps}</flow>"#
    )
}

/// A sandbox whose app records `name=content` for each text file in `in`.
fn recorder(attributes: &str) -> Sandbox {
    let sandbox = Sandbox::with_app(&listening(attributes, "", &record("attributes.fileName ++ '=' ++ payload")));
    fs::create_dir(sandbox.path("in")).unwrap();
    sandbox
}

impl Sandbox {
    /// Everything in a folder, hidden files too, sorted.
    fn names(&self, folder: &str) -> Vec<String> {
        let children = fs::read_dir(self.path(folder)).into_iter().flatten();
        let mut names: Vec<_> = children.map(|child| child.unwrap().file_name().to_string_lossy().into()).collect();
        names.sort();
        names
    }

    /// Writes a file that was last changed some seconds after 2020-09-13T12:26:40Z.
    fn write_dated(&self, name: &str, content: &str, seconds: u64) {
        self.write(name, content);
        let time = SystemTime::UNIX_EPOCH + Duration::from_secs(1_600_000_000 + seconds);
        File::open(self.path(name)).unwrap().set_modified(time).unwrap();
    }

    /// Puts a new file in place in one step, as a careful sender does.
    fn deliver(&self, name: &str, content: &str) {
        self.write("delivery", content);
        fs::rename(self.path("delivery"), self.path(name)).unwrap();
    }

    fn parked(&self) -> String {
        self.plimsoll(&["parked", "list", "app.xml", "--format", "json"], 0).stdout
    }

    #[track_caller]
    fn assert_nothing_parked(&self) {
        assert_eq!(self.parked().trim(), "[]");
    }

    fn replay_parked(&self) {
        self.plimsoll(&["parked", "replay", "app.xml", "--all", "--from-start"], 0);
    }
}

/// With `GATE`, a step that is an outage until the test creates the folder `gate`.
const GATE_CONFIG: &str = r#"<file:config name="gates"><file:connection workingDir="gate"/></file:config>"#;
const GATE: &str = r#"<file:list config-ref="gates" directoryPath="." target="gate"/>"#;
