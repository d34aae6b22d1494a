//! Replicas that share their state in PostgreSQL.

mod chaos;
mod checker;
mod jobs;
mod leases;
mod line;
mod moving;
mod queues;
pub mod state_server;

use std::fs::{self, File};
use std::path::PathBuf;
use std::process::{Child, Command};
use std::sync::atomic::{AtomicU32, Ordering};

use crate::servers::{Db, Kind, PASSWORD};
use crate::support::{EVERY_50_MS, eventually};

/// A database with `orders` to poll and `out` to write to. It holds the state too, under its ordinary role.
fn shop() -> Db {
    let db = Db::new(Kind::Postgres);
    db.sql(
        "create table orders (id serial primary key);
            create table out (what text, id text, node text, at timestamptz default clock_timestamp())",
    );
    db
}

fn state_url(db: &Db) -> String {
    format!("postgres://{0}:{PASSWORD}@127.0.0.1:{1}/{0}", db.name, db.port)
}

/// A step that writes a row to `out`.
fn emit(what: &str, id: &str) -> String {
    format!(
        r#"<db:insert config-ref="db" target="written"><db:sql>insert into out values (:what, :id, '${{node}}')</db:sql>
           <db:input-parameters>#[{{what: {what}, id: ({id}) as String}}]</db:input-parameters></db:insert>"#
    )
}

fn listener(name: &str, steps: &str) -> String {
    let source =
        format!(r#"<db:listener config-ref="db" table="orders" watermarkColumn="id">{EVERY_50_MS}</db:listener>"#);
    format!(r#"<flow name="{name}" maxConcurrency="4">{source}{steps}</flow>"#)
}

fn deploy(db: &Db, flows: &str) {
    db.app.app(&format!(r#"<global-property name="node" value="none"/>{}{flows}"#, db.config()));
}

#[track_caller]
fn await_value(db: &Db, query: &str, wanted: &str) {
    eventually(&format!("{query} gives {wanted}"), || db.sql(query) == wanted);
}

/// One process. Dropping it is `kill -9`.
struct Node {
    name: String,
    child: Child,
    log: PathBuf,
}

impl Node {
    fn start(db: &Db) -> Self {
        Self::start_on(db, &state_url(db))
    }

    fn start_on(db: &Db, state: &str) -> Self {
        static COUNT: AtomicU32 = AtomicU32::new(0);
        let name = format!("n{}", COUNT.fetch_add(1, Ordering::Relaxed));
        let log = db.app.path(&format!("{name}.log"));
        let mut command = db.app.command(&["run", "app.xml", "--state", state, &format!("-Dnode={name}")]);
        Self { child: command.stderr(File::create(&log).unwrap()).spawn().unwrap(), name, log }
    }

    fn log(&self) -> String {
        fs::read_to_string(&self.log).unwrap()
    }

    #[track_caller]
    fn await_log(&self, words: &str) -> &Self {
        eventually(&format!("{} logs {words:?}", self.log.display()), || self.log().contains(words));
        self
    }

    /// How many leases it has, by its own account.
    fn leases(&self) -> usize {
        let log = self.log();
        let log = log.rsplit("has lost its leases").next().unwrap();
        log.matches("this node runs").count().saturating_sub(log.matches("has handed over").count())
    }

    fn signal(&self, name: &str) {
        assert!(
            Command::new("sh").args(["-c", &format!("kill -{name} {}", self.child.id())]).status().unwrap().success()
        );
    }

    fn terminate(mut self) -> String {
        self.signal("TERM");
        self.child.wait().unwrap();
        self.log()
    }
}

impl Drop for Node {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}
