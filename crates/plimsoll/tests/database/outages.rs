//! The process is killed, or the server goes away.

use std::collections::BTreeSet;

use crate::cluster::state_server::Pooler;
use crate::relay::Relay;
use crate::servers::{Db, Kind, PASSWORD, assert_each_once, assert_mentions, on_each, step};
use crate::support::{eventually, record};

on_each!(kill_9_in_a_first_load_loses_nothing);
fn kill_9_in_a_first_load_loses_nothing(db: Db) {
    const ROWS: u32 = 30_000;
    db.sql(&format!(
        "create table orders(id int primary key, at int); insert into orders select n, n % 7 from {}",
        db.numbers(ROWS)
    ));
    db.listen("at");
    for progress in [1, 12_000] {
        let _running = db.app.start(&[]);
        eventually("rows are delivered", || db.app.lines().len() >= progress);
    }
    db.app.once();
    let lines = db.app.lines();
    assert!(lines.len() <= ROWS as usize + 2 * 5_000, "{} lines", lines.len());
    assert_each_once(&Vec::from_iter(BTreeSet::from_iter(lines)), ROWS);
}

on_each!(polling_goes_on_when_the_server_is_back, servers);
fn polling_goes_on_when_the_server_is_back(mut db: Db) {
    let relay = Relay::before(&mut db);
    db.sql(&format!(
        "create table orders(id int primary key); insert into orders select n from {}",
        db.numbers(20_000)
    ));
    db.listen("id");
    let running = db.app.start(&[]);
    eventually("the load begins", || !db.app.lines().is_empty());
    relay.stop();
    eventually("the outage is logged", || running.log().contains("DB:C"));
    db.sql("insert into orders values (20001)");
    relay.start();
    eventually("every row arrives", || db.app.lines().len() > 20_000);
    assert!(!running.log().contains(PASSWORD));
    running.terminate();
    assert_each_once(&db.app.lines(), 20_001);
}

on_each!(a_session_that_the_server_ends_holds_the_row_and_parks_nothing, servers);
fn a_session_that_the_server_ends_holds_the_row_and_parks_nothing(db: Db) {
    db.sql("create table orders(id int primary key); create table copies(id int); insert into orders values (1)");
    let mut blocker = db.begin(db.pick("lock table copies", "lock tables copies write", ""));
    let copy =
        step("insert", "insert into copies values (:id)", "payload").replace("<db:insert", r#"<db:insert target="x""#);
    db.listen_with(r#"table="orders" watermarkColumn="id""#, &(copy + &record("payload.id")));
    let running = db.app.start(&[]);
    let waiting = db.pick(
        "select pid from pg_stat_activity where datname = current_database() and wait_event_type = 'Lock'",
        "select id from information_schema.processlist where db = database() and state like '%lock'",
        "",
    );
    eventually("the insert waits", || !db.sql(waiting).is_empty());
    let session = db.sql(waiting);
    db.sql(&db.pick(format!("select pg_terminate_backend({session})"), format!("kill {session}"), String::new()));
    eventually("the outage is logged", || running.log().contains("DB:CONNECTIVITY"));
    blocker.send(db.pick("commit", "unlock tables", ""));
    eventually("the row is copied", || db.app.lines() == ["1"]);
    assert_eq!(db.sql("select count(*) from copies"), "1");
}

/// Polls one row for a step that the server refuses with this cause, through no fault of the row.
#[track_caller]
fn assert_held(db: &Db, steps: &str, cause: &str) {
    db.sql("create table orders(id int primary key); insert into orders values (1)");
    db.listen_with(r#"table="orders" watermarkColumn="id""#, steps);
    let running = db.app.start(&[]);
    eventually("the refusal is logged", || running.log().contains(cause));
    running.terminate();
    assert_eq!(db.app.plimsoll(&["parked", "list", "app.xml", "--format", "json"], 0).stdout.trim(), "[]");
}

#[test]
fn a_used_up_quota_holds_the_row() {
    let db = Db::new(Kind::MariaDb);
    db.sql(&format!("create table copies(id int); alter user {} with max_updates_per_hour 1", db.name));
    assert_held(&db, &step("execute-script", "insert into copies values (1)", "").repeat(2), "error 1226");
}

#[test]
fn a_table_that_is_rebuilt_during_a_transaction_holds_the_row() {
    let db = Db::new(Kind::MariaDb);
    db.sql("create table copies(id int)");
    let rebuild = r#"execute-script transactionalAction="NOT_SUPPORTED""#;
    let steps = step("select", "select id from orders", "")
        + &step(rebuild, "alter table copies force, algorithm = copy", "")
        + &step("select", "select id from copies", "");
    assert_held(&db, &format!(r#"<try transactionalAction="ALWAYS_BEGIN">{steps}</try>"#), "error 1412");
}

#[test]
fn a_code_that_only_mysql_gives_to_a_lost_session_is_no_outage_on_mariadb() {
    let db = Db::new(Kind::MariaDb);
    db.sql("create table copies(id int)");
    let trigger = "create trigger late before insert on copies for each row follows missing set new.id = 1";
    assert_mentions(&db.fail(&step("execute-script", trigger, "")), &["DB:QUERY_EXECUTION", "error 4031"]);
}

#[test]
fn a_read_only_session_holds_the_row() {
    let mut db = Db::new(Kind::MariaDb);
    db.sql("create table copies(id int)");
    db.url += "?sessionVariables=tx_read_only=1";
    assert_held(&db, &step("insert", "insert into copies values (1)", ""), "error 1792");
}

#[test]
fn a_foreign_server_that_is_away_holds_the_row() {
    let db = Db::new(Kind::Postgres);
    db.sql(&format!(
        "create extension postgres_fdw;
         create server far foreign data wrapper postgres_fdw options (host '{}');
         create user mapping for public server far options (password 'none');
         create foreign table copies(id int) server far",
        db.app.path("").display()
    ));
    assert_held(&db, &step("insert", "insert into copies values (1)", ""), "SQLSTATE 08001");
}

#[test]
fn an_sqlite_file_that_is_replaced_is_opened_again() {
    let (db, next) = (Db::new(Kind::Sqlite), Db::new(Kind::Sqlite));
    db.sql("create table orders(id int primary key); insert into orders values (1)");
    next.sql("create table orders(id int primary key); insert into orders values (1), (2)");
    db.listen("id");
    let _running = db.app.start(&[]);
    eventually("the first row arrives", || db.app.lines() == ["1"]);
    std::fs::rename(next.app.path("shop.db"), db.app.path("shop.db")).unwrap();
    eventually("the new file's row arrives", || db.app.lines() == ["1", "2"]);
}

#[test]
fn a_session_that_a_pooler_ends_holds_the_row() {
    let mut db = Db::new(Kind::Postgres);
    let pooler = Pooler::with(&db, "query_timeout = 1");
    db.url.clone_from(&pooler.url);
    assert_held(&db, &step("select", "select pg_sleep(5)::text", ""), "query timeout");
}
