//! Rows that commit after higher ones were read. On PostgreSQL none of these may need a lookback.

use std::thread;

use crate::cluster::state_server::StateServer;
use crate::servers::{Db, Kind, NO_LOOKBACK, NOTHING, assert_each_once, assert_mentions, on_each};
use crate::support::{Sandbox, eventually};

const INSERT: &str = "insert into orders default values";

fn postgres(watermark: &str) -> Db {
    let db = Db::new(Kind::Postgres);
    db.sql(&format!("create table orders(id bigserial primary key, at timestamptz default now()); {INSERT}"));
    db.listen(watermark);
    assert_eq!(db.strictly(), ["1"]);
    db
}

/// Commits a row, and polls until the floor would have passed it.
fn overtake(db: &Db) {
    let id = db.sql(&format!("{INSERT} returning id"));
    assert_eq!([db.strictly(), db.strictly(), db.strictly()], [vec![id], vec![], vec![]]);
}

#[test]
fn an_open_insert_is_found_when_it_commits() {
    for watermark in ["id", "at"] {
        let db = postgres(watermark);
        let (mut slow, mut undone) = (db.begin(INSERT), db.begin(INSERT));
        overtake(&db);
        assert_mentions(&db.app.plimsoll(&["status", "app.xml"], 0).stdout, &["`main` is held down by"]);
        undone.send("rollback");
        assert_eq!(db.strictly(), NOTHING);
        slow.send("commit");
        assert_eq!([db.strictly(), db.strictly()], [vec!["2"], vec![]]);
    }
}

#[test]
fn an_open_insert_is_found_although_an_older_transaction_overtakes_it() {
    let db = postgres("id");
    let mut older = db.begin("create table other()");
    let mut slow = db.begin(INSERT);
    older.send(&format!("{INSERT}; commit"));
    assert_eq!([db.strictly(), db.strictly(), db.strictly()], [vec!["3"], vec![], vec![]]);
    slow.send("commit");
    assert_eq!([db.strictly(), db.strictly()], [vec!["2"], vec![]]);
}

#[test]
fn a_running_app_sees_a_transaction_that_began_after_its_first_poll() {
    let db = postgres("id");
    let _running = db.app.start(&NO_LOOKBACK);
    let add_and_await = |count| {
        db.sql(INSERT);
        eventually("the row is delivered", || db.app.lines().len() == count);
    };
    add_and_await(2);
    let mut slow = db.begin(INSERT);
    (3..=5).for_each(add_and_await);
    slow.send("commit");
    eventually("the late row is delivered", || db.app.lines().len() == 6);
    assert_each_once(&db.app.lines(), 6);
}

#[test]
fn a_transaction_that_has_only_begun_holds_its_time() {
    let db = postgres("at");
    let mut slow = db.begin("select");
    overtake(&db);
    slow.send(&format!("{INSERT}; commit"));
    assert_eq!(db.strictly(), ["3"]);
}

#[test]
fn a_transaction_that_has_only_drawn_a_number_holds_it() {
    let db = postgres("id");
    let mut slow = db.begin("select nextval('orders_id_seq')");
    overtake(&db);
    slow.send("insert into orders values (currval('orders_id_seq')); commit");
    assert_eq!(db.strictly(), ["2"]);
}

#[test]
fn a_transaction_is_followed_when_it_is_prepared() {
    for watermark in ["id", "at"] {
        let db = postgres(watermark);
        let mut slow = db.begin(INSERT);
        overtake(&db);
        slow.send(&format!("prepare transaction '{}'", db.name));
        drop(slow);
        overtake(&db);
        db.sql(&format!("commit prepared '{}'", db.name));
        assert_eq!([db.strictly(), db.strictly()], [vec!["2"], vec![]]);
    }
}

#[test]
fn writers_that_overtake_each_other_lose_and_repeat_nothing() {
    for watermark in ["id", "at"] {
        let db = postgres(watermark);
        let running = db.app.start(&NO_LOOKBACK);
        thread::scope(|scope| {
            for writer in 1..=4 {
                let pause = move |round: u32| f64::from((writer * 37 + round * 53) % 150) / 1000.0;
                let round = move |round| format!("begin; {INSERT}; select pg_sleep({}); commit;", pause(round));
                let db = &db;
                scope.spawn(move || db.sql(&(0..20).map(round).collect::<String>()));
            }
        });
        assert!(running.terminate().success());
        db.strictly();
        assert_each_once(&db.app.lines(), 81);
    }
}

#[test]
fn a_cached_sequence_is_warned_of_and_left_to_the_lookback() {
    let db = postgres("id");
    db.sql("alter sequence orders_id_seq cache 10");
    assert_mentions(&db.app.once_with(&[], 0).1, &["only within the lookback", "CACHE 1"]);
    let mut first = db.begin(&format!("{INSERT}; commit"));
    db.sql(INSERT);
    assert_eq!([db.app.once(), db.app.once()], [vec!["12", "2"], vec![]]);
    first.send(INSERT);
    assert_eq!([db.app.once(), db.app.once()], [vec!["3"], vec![]]);
}

#[test]
fn a_standby_is_warned_of() {
    let mut server = StateServer::start();
    server.try_sql(&format!("create table orders(id serial primary key); {INSERT}")).unwrap();
    server.restart_as_standby();
    let url = server.url(server.port);
    let output = Sandbox::new().plimsoll(&["poll", &url, "--table", "orders", "--watermark", "id", "--once"], 0);
    assert_eq!(output.stdout, "{\"id\":1}\n");
    assert_mentions(&output.stderr, &["only within the lookback", "standby"]);
}

on_each!(the_lookback_covers_stamps_that_writers_choose);
fn the_lookback_covers_stamps_that_writers_choose(db: Db) {
    let stamp = db.pick("timestamp", "datetime", "text");
    db.sql(&format!(
        "create table orders(id int primary key, at {stamp}); insert into orders values (1, '2024-01-01 10:00:30')"
    ));
    db.listen("at");
    assert_eq!([db.app.once(), db.app.once()], [vec!["1"], vec![]]);
    db.sql("insert into orders values (2, '2024-01-01 10:00:01')");
    assert_eq!([db.app.once(), db.app.once()], [vec!["2"], vec![]]);
}

#[test]
fn on_mariadb_the_lookback_covers_an_open_insert() {
    let db = Db::new(Kind::MariaDb);
    db.sql("create table orders(id int auto_increment primary key)");
    db.listen("id");
    let mut slow = db.begin("insert into orders values ()");
    db.sql("insert into orders values ()");
    assert_eq!([db.app.once(), db.app.once()], [vec!["2"], vec![]]);
    slow.send("commit");
    assert_eq!([db.app.once(), db.app.once()], [vec!["1"], vec![]]);
}

#[test]
fn on_mariadb_the_lookback_covers_a_statement_that_waits_and_a_prepared_transaction() {
    let db = Db::new(Kind::MariaDb);
    db.sql("create table orders(id int primary key, at timestamp(6) default now(6)); create table gate(id int)");
    db.listen("at");
    let Db { name, .. } = &db;
    let xa = format!("xa start '{name}'; insert into orders(id) values (1); xa end '{name}'; xa prepare '{name}'");
    db.sql(&xa);
    let mut holder = db.begin("lock tables gate write");
    let waiting = db.in_background("insert into orders(id) select 2 + count(*) from gate;");
    let waiters = format!(
        "select count(*) from information_schema.processlist where db = '{name}' and state like 'Waiting for table%'"
    );
    eventually("the statement has its stamp", || db.sql(&waiters) == "1");
    db.sql("insert into orders(id) values (3)");
    assert_eq!([db.app.once(), db.app.once()], [vec!["3"], vec![]]);
    holder.send(&format!("unlock tables; xa commit '{name}'"));
    drop(waiting);
    assert_eq!(db.sql("select id from orders order by at desc limit 1"), "3");
    assert_eq!([db.app.once(), db.app.once()], [vec!["1", "2"], vec![]]);
}
