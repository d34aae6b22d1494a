//! Items whose `db:insert`s share a commit on PostgreSQL must fare as each would alone.

use crate::servers::{Db, Kind, assert_each_once, caught, step};
use crate::support::{eventually, record};

const COPY: &str = "insert into copies values (:id, :value)";
const RESULT: &str = r#""$(vars.result.affectedRows)""#;

/// 30 orders, which all begin at once, and a table `copies` with these columns.
fn orders_and(columns: &str) -> Db {
    let db = Db::new(Kind::Postgres);
    db.sql(&format!(
        "create table orders(id int primary key, value int); insert into orders select n, n from {};
         create table copies({columns})",
        db.numbers(30)
    ));
    db
}

fn copy_with(db: &Db, sql: &str, inputs: &str, recorded: &str) {
    let steps = step(r#"insert target="result""#, sql, inputs) + &record(recorded);
    db.listen_with(r#"table="orders" watermarkColumn="id""#, &steps);
}

fn rows_and_commits(db: &Db) -> String {
    db.sql("select count(*), count(distinct xmin::text) from copies")
}

#[test]
fn rows_that_come_together_share_a_commit() {
    let db = orders_and("id int primary key, value int");
    copy_with(&db, COPY, "payload", RESULT);
    assert_eq!(db.app.once(), ["1"; 30]);
    assert_eq!(rows_and_commits(&db), "30|1");
    assert_eq!(db.sql("select count(*) from copies join orders using (id, value)"), "30");
}

#[test]
fn a_refused_row_is_parked_and_the_others_are_written_once() {
    for value in ["int check (value <> 7)", "int references known deferrable initially deferred"] {
        let db = orders_and("id int");
        db.sql(&format!(
            "create table known(id int primary key); insert into known select id from orders where id <> 7;
             alter table copies add value {value}"
        ));
        copy_with(&db, COPY, "payload", "payload.id");
        let (done, log) = db.app.once_with(&[], 1);
        assert_eq!((done.len(), log.matches("is parked").count()), (29, 1), "{log}");
        assert!(log.contains("item 7 is parked"), "{log}");
        assert_eq!(rows_and_commits(&db), "29|29");
    }
}

#[test]
fn each_row_has_its_own_count() {
    let db = orders_and("id int primary key, value int");
    db.sql("insert into copies values (7, 0)");
    copy_with(&db, &format!("{COPY} on conflict do nothing"), "payload", &format!("{RESULT} ++ ' ' ++ payload.id"));
    let counts = db.app.once();
    assert_eq!((counts.len(), counts[0].as_str(), counts[1].as_str()), (30, "0 7", "1 1"));
}

#[test]
fn a_trigger_sees_one_row_at_a_time() {
    let db = orders_and("id int, value int");
    db.sql(
        "create table statements(); create function note() returns trigger language plpgsql as
           'begin insert into statements default values; return null; end';
         create trigger noted after insert on copies execute function note()",
    );
    copy_with(&db, COPY, "payload", RESULT);
    assert_eq!(db.app.once(), ["1"; 30]);
    assert_eq!(db.sql("select count(*) from statements"), "30");
}

#[test]
fn one_rows_fraction_does_not_change_anothers_arithmetic() {
    let db = orders_and("id int, value numeric");
    let inputs = "{id: payload.id, value: if (payload.id == 1) 0.5 else 7}";
    copy_with(&db, "insert into copies values (:id, :value / 2)", inputs, RESULT);
    db.app.once();
    assert_eq!(db.sql("select value::float, count(*) from copies group by 1 order by 1"), "0.25|1\n3|29");
}

#[test]
fn a_locked_row_holds_up_no_other() {
    let db = orders_and("id int primary key, value int");
    let mut blocker = db.begin("insert into copies values (7, 0)");
    copy_with(&db, COPY, "payload", "payload.id");
    let _running = db.app.start(&[]);
    eventually("the other rows are done", || db.app.lines().len() == 29);
    blocker.send("rollback");
    eventually("the locked row is done", || db.app.lines().len() == 30);
    assert_each_once(&db.app.lines(), 30);
    assert_eq!(rows_and_commits(&db), "30|30");
}

/// Copies with a handler that consumes any error, so that a row which fails is missing for good.
fn copy_carelessly(db: &Db, element: &str) {
    db.listen_with(r#"table="orders" watermarkColumn="id""#, &(caught(&step(element, COPY, "payload")) + &record("1")));
}

/// A check that sleeps in statements of many rows, which are the only ones that begin with a time limit for locks.
const SLOW_TOGETHER: &str =
    "id int, value int check (pg_sleep(case current_setting('lock_timeout') when '0' then 0 else 60 end) is not null)";

#[test]
fn a_lock_that_the_commit_meets_fails_no_row() {
    let db = orders_and("id int, value int references orders deferrable initially deferred");
    let mut blocker = db.begin("select from orders where id = 7 for update");
    copy_carelessly(&db, "insert");
    let _running = db.app.start(&[]);
    eventually("the other rows are done", || db.app.lines().len() >= 29);
    blocker.send("rollback");
    eventually("the locked row is done", || db.app.lines().len() == 30);
    assert_eq!(rows_and_commits(&db), "30|30");
}

#[test]
fn a_time_limit_is_for_one_row() {
    let db = orders_and(SLOW_TOGETHER);
    copy_carelessly(&db, r#"insert queryTimeout="2""#);
    db.app.once();
    assert_eq!(rows_and_commits(&db), "30|30");
}

#[test]
fn a_connection_that_is_lost_before_the_commit_fails_no_row() {
    let db = orders_and(SLOW_TOGETHER);
    copy_carelessly(&db, "insert");
    let _running = db.app.start(&[]);
    let end = "select pg_terminate_backend(pid) from pg_stat_activity
               where datname = current_database() and wait_event = 'PgSleep'";
    eventually("the session is ended", || db.sql(end) == "t");
    eventually("all are done", || db.app.lines().len() == 30);
    assert_eq!(rows_and_commits(&db), "30|30");
}

#[test]
fn rows_whose_runs_were_cancelled_are_not_committed() {
    let db = orders_and(
        "value int, is_shared bool default current_setting('lock_timeout') <> '0'
         check (not is_shared or pg_sleep_until(statement_timestamp() + '3 s') is not null)",
    );
    db.sql("delete from orders where id > 1");
    let insert = step("insert", "insert into copies(value) values (:value)", "{value: payload}");
    let steps = format!(r##"<parallel-foreach collection="#[1 to 300]" timeout="1500">{insert}</parallel-foreach>"##);
    db.listen_with(r#"table="orders" watermarkColumn="id""#, &(caught(&steps) + &record("payload is String")));
    let _running = db.app.start(&[]);
    eventually("the time-out is caught", || db.app.lines() == ["true"]);
    assert_eq!(db.sql("begin; lock table copies; select count(*) from copies where is_shared; commit"), "0");
}

#[test]
fn a_domains_default_sees_one_row_at_a_time() {
    let db = orders_and("id int, value int");
    db.sql(
        "create function rows_so_far() returns bigint stable language sql as 'select count(*) from copies';
         create domain place as bigint default rows_so_far(); alter table copies add place place",
    );
    copy_with(&db, COPY, "payload", RESULT);
    db.app.once();
    assert_eq!(rows_and_commits(&db), "30|30");
}

#[test]
fn rows_in_transactions_stay_in_their_own() {
    let db = orders_and("id int, value int");
    let refuse = r##"<choice><when expression="#[vars.id == 7]"><raise-error type="APP:NO"/></when></choice>"##;
    let steps = format!(
        r##"<set-variable variableName="id" value="#[payload.id]"/>
            <try transactionalAction="ALWAYS_BEGIN">{}{refuse}</try>"##,
        step("insert", COPY, "payload")
    );
    db.listen_with(r#"table="orders" watermarkColumn="id""#, &steps);
    db.app.once_with(&[], 1);
    assert_eq!(rows_and_commits(&db), "29|29");
}

#[test]
fn kill_9_loses_no_row_and_repeats_only_those_in_doubt() {
    let db = orders_and("id int, value int");
    db.sql("insert into orders select n, n from generate_series(31, 4000) n");
    copy_with(&db, COPY, "payload", "payload.id");
    for progress in [1, 1_500] {
        let _running = db.app.start(&[]);
        eventually("rows are copied", || db.app.lines().len() >= progress);
    }
    db.app.once();
    assert_eq!(db.sql("select count(distinct id), count(*) <= 4000 + 2 * 32 from copies"), "4000|t");
}
