//! The command line, on folders and SQLite.

#![allow(clippy::unwrap_used)]

mod eval;
mod examples;
mod faults;
mod install;
mod limits;
mod logging;
mod munit;
mod operating;
mod parked;
mod poll;
mod run;
mod secrets;
mod state;
#[path = "../support/mod.rs"]
mod support;
mod ticks;
mod workspace;

use serde_json::Value;
use support::{EVERY_50_MS, Sandbox, record};

const NOTHING: [&str; 0] = [];

/// A flow that polls the table `orders` in `shop.db`, and records an expression for each row.
fn orders_flow(name: &str, watermark: &str, expression: &str) -> String {
    format!(
        r#"<db:config name="db"><db:generic-connection url="jdbc:sqlite:shop.db"/></db:config>
           <flow name="{name}">
             <db:listener config-ref="db" table="orders" watermarkColumn="{watermark}">{EVERY_50_MS}</db:listener>
             {}
           </flow>"#,
        record(expression)
    )
}

impl Sandbox {
    /// Three orders, and a flow `sync` that records an expression for each.
    fn with_orders(expression: &str) -> Self {
        let sandbox = Self::with_app(&orders_flow("sync", "version", expression));
        sandbox.sql("CREATE TABLE orders (id INTEGER PRIMARY KEY, version INTEGER, note TEXT)");
        sandbox.sql("INSERT INTO orders VALUES (1, 10, '1'), (2, 20, 'two'), (3, 30, '3')");
        sandbox
    }

    fn sql(&self, statements: &str) {
        rusqlite::Connection::open(self.path("shop.db")).unwrap().execute_batch(statements).unwrap();
    }

    /// Runs a command whose arguments have no spaces, and returns what it printed.
    #[track_caller]
    fn says(&self, command: &str) -> String {
        self.plimsoll(&command.split(' ').collect::<Vec<_>>(), 0).stdout
    }

    #[track_caller]
    fn json(&self, command: &str) -> Value {
        serde_json::from_str(&self.says(&format!("{command} --format json"))).unwrap()
    }

    /// Runs a command that must not start, and checks that it names the cause.
    #[track_caller]
    fn refuses(&self, command: &str, cause: &str) {
        let output = self.plimsoll(&command.split(' ').collect::<Vec<_>>(), 2);
        assert!(output.stderr.contains(cause) && output.stdout.is_empty(), "{}{}", output.stdout, output.stderr);
    }
}
