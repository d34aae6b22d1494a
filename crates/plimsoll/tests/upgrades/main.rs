//! State written by each released format must open, whole, for ever.
//!
//! Each `.sql` file is a dump of one format, and is never edited. It has as much of this as its format can hold:
//!
//! | App | Left this |
//! |---|---|
//! | `app.xml` | Row 1 was parked, rows 2 and 3 were done and row 4 was waiting. A file was parked and deleted. An object store held a value of each kind. `values` was given another schedule, and `rows` was set to `z` by edit 2, which edit 3 undid |
//! | `job.xml` | Record 5 was parked in the first step, the streaming aggregator had run, and no record had passed the second step |
//! | `resume.xml` | It had published a message, written its first line and been parked in round 2 |
//! | `halfway.xml` | It was killed with rows 1 to 4 read, and an outage holding row 3 and record 3 after their first step, and the last parcel, of a job that two nodes shared. Two files were still to be moved, and the failed one of them had been discarded. Then `numbers` was paused, triggered and given a backfill of row 1 |

#![allow(clippy::unwrap_used)]

#[allow(unused, reason = "it is shared with the tests of databases")]
#[path = "../database/servers.rs"]
mod servers;
#[path = "../support/mod.rs"]
mod support;

use servers::{Db, Kind, PASSWORD};
use support::assert_mentions;

const SQLITE: [&str; plimsoll_store::FORMAT_VERSION] =
    [include_str!("format-1.sql"), include_str!("format-2.sql"), include_str!("format-3.sql")];
const POSTGRES: [&str; 2] = [include_str!("postgres-1.sql"), include_str!("postgres-2.sql")];

/// The start of the names of tables in PostgreSQL, for an app named `app`.
const PREFIX: &str = "plimsoll_app_a172cedc_";

/// A dump that has been loaded, and an app on it.
struct State {
    db: Db,
    location: String,
    properties: &'static str,
}

/// Each dump that has a table.
fn states_with(table: &str, app: &str, properties: &'static str) -> impl Iterator<Item = State> {
    let dumps = SQLITE.map(|dump| (Kind::Sqlite, dump)).into_iter().chain(POSTGRES.map(|dump| (Kind::Postgres, dump)));
    dumps.filter(move |(_, dump)| dump.contains(&format!("{table} ("))).map(move |(kind, dump)| {
        let db = Db::new(kind);
        db.app.write("app.xml", app);
        let mut state = State { db, location: "state.db".into(), properties };
        let Db { name, port, .. } = &state.db;
        if kind == Kind::Sqlite {
            state.sqlite("state.db", dump);
        } else {
            state.db.sql(&format!("set role {name}; {dump}"));
            state.location = format!("postgres://{name}:{PASSWORD}@127.0.0.1:{port}/{name}");
        }
        state
    })
}

impl State {
    fn sqlite(&self, file: &str, sql: &str) {
        rusqlite::Connection::open(self.db.app.path(file)).unwrap().execute_batch(sql).unwrap();
    }

    #[track_caller]
    fn plimsoll(&self, command: &str) -> String {
        let command = format!("{command} --state {} {}", self.location, self.properties);
        self.db.app.plimsoll(&command.split(' ').collect::<Vec<_>>(), 0).stdout
    }

    /// What one run records, sorted.
    #[track_caller]
    fn run(&self) -> Vec<String> {
        self.plimsoll("run app.xml --once");
        let mut lines = self.db.app.lines();
        lines.sort();
        lines
    }
}

const APP_PROPERTIES: &str = "-Dinbox=inbox -Dout=record.txt -Dfails=false -Dvalue=0";

#[test]
fn the_state_of_every_format_goes_on_where_it_stopped() {
    for state in states_with("parked", include_str!("app.xml"), APP_PROPERTIES) {
        std::fs::create_dir(state.db.app.path("inbox")).unwrap();
        state.sqlite(
            "shop.db",
            "CREATE TABLE orders (id INTEGER PRIMARY KEY, version TEXT, price REAL);
             INSERT INTO orders VALUES (1, 'a', 0), (2, 'b', 0), (3, NULL, 0), (4, 'b', 0), (0, 'b', 9)",
        );
        state.plimsoll("state keep app.xml files");
        assert!(state.plimsoll("parked replay app.xml 1 2").starts_with("2 items"));
        let expected = [
            r#"[{"name": "Zoë"}]"#,
            r#"{"id": 0,"version": "b","price": 9}"#,
            r#"{"id": 1,"version": "a","price": 1.5}"#,
            r#"{"id": 4,"version": "b","price": 4.5}"#,
        ];
        assert_eq!(state.run(), expected);
        let kept = concat!(
            r#"{"n":[1,-2.5,123456789012345678901234567890],"text":"é","yes":true,"none":null,"bytes":"aGk=","#,
            r#""times":["2026-01-05","09:12:00","09:12:00Z","2026-01-05T09:12:00","2026-01-05T09:12:00.123456789+02:00"],"#,
            r#""period":"P1D","duration":"PT1H"}"#,
        );
        assert_eq!(state.plimsoll("state get app.xml kept").trim_end(), kept);
    }
}

#[test]
fn half_done_pages_of_every_format_go_on_where_they_stopped() {
    let mut recorded = Vec::new();
    for state in states_with("block_progress", include_str!("halfway.xml"), "-Dinbox=inbox -Dload=stopped") {
        ["inbox", "gate"].into_iter().for_each(|folder| std::fs::create_dir(state.db.app.path(folder)).unwrap());
        state
            .sqlite("shop.db", "CREATE TABLE numbers (n INT); INSERT INTO numbers VALUES (1), (2), (3), (4), (5), (6)");
        state.plimsoll("state keep app.xml archive");
        recorded.push(state.run().join(", "));

        // The files are gone, so their moves end without one.
        state.plimsoll("state export app.xml after.db");
        let after = rusqlite::Connection::open(state.db.app.path("after.db")).unwrap();
        assert_eq!(after.query_row("SELECT count(*) FROM callbacks", [], |row| row.get(0)), Ok(0));
    }
    let rows = "row 3, row 4, row 5, row 6";
    let (with_job, with_backfill) =
        (format!("12 parcels, record 3, record 4, {rows}"), format!("12 parcels, record 3, record 4, row 1, {rows}"));
    assert_eq!(recorded, [rows, &with_job, &with_backfill, &with_job, &with_backfill]);
}

#[test]
fn a_half_done_batch_job_of_every_format_goes_on_where_it_stopped() {
    for state in states_with("batch_blocks", include_str!("job.xml"), "-Dload=stopped -Dfails=0 -Dhangs=0") {
        state.plimsoll("parked replay app.xml --all --flow job");
        state.run();
        let sent = |n: u32| format!(r#"[{n},{n}0,"inherited","noted",[]]"#);
        let failed = r#"[5,null,"inherited","noted",["prepare"]]"#.into();
        let expected = [failed, sent(1), sent(2), sent(3), sent(4), "[4,1]".into(), "[5]".into(), sent(5)];
        assert_eq!(state.db.app.lines(), expected);
    }
}

#[test]
fn a_journal_and_a_queue_of_every_format_go_on_where_they_stopped() {
    const DRAWN: &str = "91e28045-d1ff-498a-9d9d-63bb763144a3 2026-12-26T12:13:36.877210604Z";
    for state in states_with("journals", include_str!("resume.xml"), "-Dfails=0 -Dtake=started") {
        state.plimsoll("parked replay app.xml --all --flow resume");
        assert_eq!(state.run(), ["2", "3", "queued"].map(|word| format!("{word} {DRAWN}")));
    }
}

#[test]
fn the_orders_edits_and_history_of_every_format_still_hold() {
    for state in states_with("edits", include_str!("app.xml"), APP_PROPERTIES) {
        assert_mentions(&state.plimsoll("status app.xml values"), &["every 5m"]);
        state.plimsoll("state undo app.xml 3");
        assert_eq!(state.plimsoll("state get app.xml rows"), "z\n");

        state.db.app.write("app.xml", include_str!("halfway.xml"));
        assert_mentions(&state.plimsoll("status app.xml"), &["paused"]);
        assert_mentions(&state.plimsoll("history app.xml"), &["numbers", "archive"]);
        assert_mentions(&state.plimsoll("history app.xml --item 2"), &["numbers", "done"]);
        assert_mentions(&state.plimsoll("history app.xml --item /tmp/upgrades/inbox/bad.txt"), &["discarded"]);
    }
}

#[test]
fn the_newest_formats_have_a_dump_with_rows_in_every_table() {
    for dump in [SQLITE.last(), POSTGRES.last()].map(Option::unwrap) {
        let tables = dump.lines().filter_map(|line| line.strip_prefix("CREATE TABLE ")?.strip_suffix(" ("));
        let empty: Vec<_> = tables.filter(|name| !dump.contains(&format!("INSERT INTO {name} "))).collect();
        assert_eq!(empty, servers::NOTHING);
    }
    let state = states_with("leases", include_str!("resume.xml"), "-Dfails=0 -Dtake=started").next().unwrap();
    state.run();
    assert_eq!(state.db.sql(&format!("select version from {PREFIX}format")), POSTGRES.len().to_string());
}
