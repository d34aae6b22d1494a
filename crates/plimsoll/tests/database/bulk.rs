//! Bulk writes give the same results whether or not their rows are combined.

use serde_json::{Value, json};

use crate::servers::{Db, Kind, assert_mentions, caught, on_each, record_json, step};
use crate::support::{eventually, record, scheduled};

/// No statement with this comment is combined.
const ROW_BY_ROW: &str = "/*! */";

fn insert(sql: &str, rows: &str) -> String {
    step("bulk-insert", sql, rows)
}

/// A column that holds the time of the statement which wrote its row.
fn stamp(db: &Db) -> &'static str {
    db.pick("stamp timestamptz default statement_timestamp()", "stamp datetime(6) default now(6)", "")
}

on_each!(rows_share_statements, servers);
fn rows_share_statements(db: Db) {
    db.sql(&format!("create table items(id int primary key, n int, {})", stamp(&db)));
    let sql = "insert into items(id, n) values (:id, :n)";
    let update = db.pick(
        "on conflict (id) do update set n = excluded.n, stamp = excluded.stamp",
        "on duplicate key update n = values(n), stamp = now(6)",
        "",
    );
    let rows = |n| format!("(1 to 2100) map {{id: $, n: {n}}}");
    let summary = r##"<set-payload value="#[[sizeOf(payload), payload distinctBy $]]"/>"##;
    let statements = || db.sql("select count(distinct stamp) from items").parse::<u32>().unwrap();
    assert_eq!(db.run(&(insert(sql, &rows(1)) + summary)), "[2100,[1]]");
    assert_eq!(statements(), db.pick(3, 9, 0));
    assert_eq!(
        db.run(&(insert(&format!("{sql} {update}"), &rows(2)) + summary)),
        db.pick("[2100,[1]]", "[2100,[2]]", "")
    );
    assert_eq!(statements(), db.pick(3, 9, 0));
    db.run(&insert(&format!("{sql} {ROW_BY_ROW} {update}"), &rows(3)));
    assert!(statements() > 300);
}

#[test]
fn defaults_and_domains_share_statements_and_cut_nothing_short() {
    let db = Db::new(Kind::Postgres);
    db.sql(&format!("create domain code as varchar(3); create table items(id serial, code code, {})", stamp(&db)));
    for sql in ["insert into items values (default, :code)", "insert into items(code) values (:code)"] {
        db.run(&insert(sql, "(1 to 20) map {code: 'abc'}"));
        assert_mentions(&db.run(&caught(&insert(sql, "(1 to 20) map {code: 'abcd'}"))), &["item 1 ", "too long"]);
    }
    assert_eq!(db.sql("select count(*) || '/' || count(distinct stamp) from items"), "40/2");
}

#[test]
fn numbers_and_times_are_stored_alike_together_and_singly() {
    let db = Db::new(Kind::Postgres);
    let decimals = "0, 0.000, 1, -1, 0.5, -0.05, 0.00012, 10000, 9999.9999, 10000.00001, 1.250, 0.000000000000000001,
        9223372036854775807, -9223372036854775808, -922337203685477580.8, 9.223372036854775807";
    let local = "|0001-01-01T00:00:00|, |1999-12-31T23:59:59.999999|, |2000-01-01T00:00:00.5|, |9999-12-30T23:59:59|";
    let zoned = "|1582-10-10T01:02:03.000001Z|, |1999-12-31T23:59:59.25-03:30|, |2024-03-31T02:30:00+15:59|";
    // After a type's first case, each adds a value that must go as text.
    let cases = [
        ("int2", "0, -32768, 32767, 7.0".to_owned()),
        ("int4", "-2147483648, 2147483647, 1e3".into()),
        ("int4", "1, '2', true".into()),
        ("int8", "-9223372036854775808, 9223372036854775807".into()),
        ("numeric", decimals.into()),
        ("numeric", format!("{decimals}, 1e3")),
        ("numeric", format!("{decimals}, 0.0000000000000000001, 92233720368547758080")),
        ("numeric(6, 2)", "1.005, -1.005, 0.004, 9999.994".into()),
        ("date", "|0001-01-01|, |1999-12-31|, |2000-01-01|, |2024-02-29|, |9999-12-31|".into()),
        ("date", "|2024-02-29|, 'infinity'".into()),
        ("timestamp", format!("{local}, {zoned}, '2024-03-01T10:00:00Z'")),
        ("timestamp", format!("{local}, |2024-01-01T00:00:00.9999996|")),
        ("timestamp(0)", local.into()),
        ("timestamptz", zoned.into()),
        ("timestamptz", format!("{zoned}, {local}")),
        ("timestamptz", format!("{zoned}, |1990-01-01T00:00:00.0000015Z|")),
    ];
    let mut steps = String::new();
    for (case, (of, values)) in cases.iter().enumerate() {
        let rows = format!("flatten((1 to 4) map [null, {values}]) map {{id: $$, value: $}}");
        for (table, comment) in [("together", ""), ("singly", ROW_BY_ROW)] {
            db.sql(&format!("create table {table}{case}(id int, value {of}, {})", stamp(&db)));
            steps += &insert(&format!("insert {comment} into {table}{case}(id, value) values (:id, :value)"), &rows);
        }
    }
    db.run(&steps);
    for (case, described) in cases.iter().enumerate() {
        let stored = |table| db.sql(&format!("select id, value from {table}{case} order by id"));
        assert_eq!(stored("together"), stored("singly"), "{described:?}");
        assert_eq!(db.sql(&format!("select count(distinct stamp) from together{case}")), "1", "{described:?}");
    }
}

/// Rows whose keys are new, known or repeated, and whose values are now and then of another type, or bad.
fn random_rows(random: &mut fastrand::Rng, round: u32) -> Value {
    let (size, kind, is_flawed) = (random.choice([8, 20, 270]).unwrap(), random.u8(..4), random.u8(..4) == 0);
    let row = |at: u32| {
        let id = match kind {
            0 => at,
            1 => random.u32(..400),
            _ => 1000 * round + at,
        };
        let amounts = [json!(null), json!(7), json!(1.255), json!("2.5"), json!(3_000_000_000_u64)];
        let names = [json!("a'b"), json!(""), json!("é\\:id"), json!(12), json!(true), json!({"k": [1]})];
        let times = [json!(null), json!("2024-02-29 10:00:00.25"), json!("2024-03-01")];
        let mut row = json!({
            "id": id, "amount": random.choice(amounts), "name": random.choice(names), "at": random.choice(times),
        });
        if is_flawed && random.u32(..size) < 2 {
            let flaws = [
                ("name", json!(null)),
                ("name", json!("x".repeat(30))),
                ("amount", json!("many")),
                ("amount", json!(-1)),
                ("at", json!("2024-03-01T10:00:00Z")),
            ];
            let (column, flaw) = random.choice(flaws).unwrap();
            row[column] = flaw;
        }
        row
    };
    (0..size).map(row).collect()
}

on_each!(combined_and_single_rows_give_the_same, servers);
fn combined_and_single_rows_give_the_same(db: Db) {
    let row = "into items(id, amount, name, at) values (:id, :amount, lower(:name), :at)";
    let forms = db.pick(
        [
            "insert ROW",
            "insert ROW on conflict do nothing",
            "insert ROW on conflict (id) do update set amount = items.amount + excluded.amount, name = excluded.name",
            "insert ROW on conflict (id) do update set name = excluded.name where items.name <> excluded.name",
        ],
        [
            "insert ROW",
            "insert ignore ROW",
            "insert ROW on duplicate key update amount = amount + values(amount), name = values(name)",
            "insert ROW on duplicate key update name = values(name)",
        ],
        [""; 4],
    );
    let mut random = fastrand::Rng::with_seed(4);
    let rounds: Vec<Value> = (1..=32).map(|round| random_rows(&mut random, round)).collect();
    db.app.write("rounds.json", json!(rounds).to_string());
    let outcome = |comment: &str| {
        db.sql(&format!(
            "drop table if exists items; create table items(id int primary key, amount decimal(14, 2) check (amount >= 0),
             name varchar(20) not null, at {}, {})",
            db.pick("timestamp", "datetime(3)", ""),
            stamp(&db)
        ));
        let mut steps = r#"<file:read path="rounds.json" target="rounds"/>"#.to_owned();
        for round in 0..rounds.len() {
            let sql = forms[round % 4].replace("ROW", &format!("{comment} {row}"));
            steps += &(caught(&insert(&sql, &format!("vars.rounds[{round}]"))) + &record_json());
        }
        db.app.app(&(db.config() + &scheduled(&steps)));
        db.app.once();
        let results = db.app.lines().split_off(db.app.lines().len() - rounds.len());
        // PostgreSQL quotes a refused row, with its stamp.
        let results: Vec<String> =
            results.iter().map(|line| line.split("Failing row").next().unwrap().into()).collect();
        let statements: u32 = db.sql("select count(distinct stamp) from items").parse().unwrap();
        (results, db.sql("select id, amount, name, at from items order by id"), statements)
    };
    let (combined, single) = (outcome(""), outcome(ROW_BY_ROW));
    assert_eq!(combined.0, single.0);
    assert_eq!(combined.1, single.1);
    let failures = single.0.iter().filter(|result| result.contains("DB:QUERY_EXECUTION: item")).count();
    assert!((3..20).contains(&failures), "{:?}", single.0);
    assert!(combined.2 + 500 < single.2, "{} statements against {}", combined.2, single.2);
}

#[test]
fn a_table_that_sees_other_rows_gets_them_one_at_a_time() {
    let db = Db::new(Kind::Postgres);
    db.sql(
        "create table audit(n int);
         create function note() returns trigger language plpgsql as 'begin insert into audit values (1); return null; end';
         create table triggered(id int); create trigger t after insert on triggered execute function note();
         create table parted(id int) partition by range (id); create table part partition of parted default;
         create function seen() returns trigger language plpgsql as 'begin insert into audit select count(*) from parted; return null; end';
         create trigger t after insert on part for each row execute function seen();
         create table counted(id int, n int);
         create function so_far() returns int stable language sql as 'select count(*)::int from counted';
         alter table counted alter n set default so_far();
         create table tree(id int primary key, parent int references tree);
         create table codes(id int primary key, code int unique); create table uses(code int references codes(code));
         insert into codes values (1, 1); insert into uses values (1)",
    );
    let fill = |table: &str| db.run(&insert(&format!("insert into {table}(id) values (:id)"), "(1 to 10) map {id: $}"));
    fill("triggered");
    assert_eq!(db.sql("select sum(n) from audit; truncate audit"), "10");
    fill("parted");
    assert_eq!(db.sql("select sum(n) from audit"), "55");
    fill("counted");
    assert_eq!(db.sql("select sum(n) from counted"), "45");
    let children_first = insert("insert into tree values (:id, :parent)", "(1 to 10) map {id: $, parent: 10}");
    assert_mentions(&db.fail(&children_first), &["item 1 and 8 more", "foreign key"]);
    let upsert = "insert into codes values (:id, :code) on conflict (id) do update set code = excluded.code";
    assert_mentions(
        &db.fail(&insert(upsert, "(1 to 10) map {id: $, code: 11 - $}")),
        &["item 1 and 1 more", "foreign key"],
    );
}

on_each!(the_error_names_the_first_bad_item_and_counts_the_rest);
fn the_error_names_the_first_bad_item_and_counts_the_rest(db: Db) {
    db.sql("create table items(id int primary key, name varchar(2000))");
    let write = |rows: &str| db.fail(&insert("insert into items values (:id, :name)", rows));
    let log = write("(1 to 600) map {id: if ([300, 301, 600] contains $) 7 else $, name: 'a'}");
    assert_mentions(&log, &["DB:QUERY_EXECUTION: item 300 and 2 more"]);
    assert_mentions(
        &write("(1 to 20) map {id: $, (name: 'a') if ($ < 19)}"),
        &["item 19 and 1 more", "no value for :name"],
    );
    let log = write(&format!("(1 to 3000) map {{id: if ($ == 2999) 1 else $, name: '{}'}}", "x".repeat(2000)));
    assert_mentions(&log, &["item 2999: "]);
    assert_eq!(db.run(&step("select", "select id from items", "")), "[]");
}

on_each!(wide_rows_stay_within_the_limit_on_parameters, servers);
fn wide_rows_stay_within_the_limit_on_parameters(db: Db) {
    let columns: String = (0..300).map(|at| format!(", c{at} int")).collect();
    db.sql(&format!("create table items({}{columns})", stamp(&db)));
    db.run(&insert(&format!("insert into items values (default{})", ", :n".repeat(300)), "(1 to 250) map {n: $}"));
    assert_eq!(db.sql("select concat(count(distinct stamp), ' ', sum(c299)) from items"), "3 31375");
}

#[test]
fn large_rows_stay_within_a_packet() {
    let db = Db::new(Kind::MariaDb);
    db.sql("create table items(n longtext)");
    // A number is small in memory, and its digits make 25 MB.
    db.run(&insert("insert into items values (:n)", "(1 to 250) map {n: '1e99999' as Number}"));
    assert_eq!(db.sql("select sum(length(n)) from items"), "25000000");
}

#[test]
fn mysql_refuses_among_other_rows_what_it_refuses_alone() {
    let mut db = Db::new(Kind::MariaDb);
    db.url += "?sessionVariables=sql_mode=NO_ENGINE_SUBSTITUTION";
    db.sql("create table items(n int not null)");
    let log = db.fail(&insert("insert into items values (:n)", "(1 to 10) map {n: if ($ == 4) null else $}"));
    assert_mentions(&log, &["item 4: ", "cannot be null"]);
}

#[test]
fn a_table_without_transactions_gets_no_row_twice() {
    let db = Db::new(Kind::MariaDb);
    db.sql("create table items(n int check (n <> 4)) engine = MyISAM");
    let log = db.fail(&insert("insert into items values (:n)", "(1 to 10) map {n: $}"));
    assert_mentions(&log, &["item 4: ", "keeps the rows that were written"]);
    assert_eq!(db.sql("select sum(n) from items"), "51");
}

#[test]
fn a_parameter_whose_type_takes_two_tries_does_not_abort_the_write() {
    let db = Db::new(Kind::Postgres);
    db.sql("create table items(n int); insert into items values (1), (2)");
    let delete = step("bulk-delete", "delete from items where :all is null or n = :n", "[{all: 1, n: 2}]");
    assert_eq!(db.run(&delete), "[1]");
}

on_each!(a_write_that_loses_a_deadlock_is_begun_again, servers);
fn a_write_that_loses_a_deadlock_is_begun_again(db: Db) {
    db.sql("create table items(id int primary key, n int); create table ballast(n int); insert into items values (1, 0), (2, 0)");
    // PostgreSQL ends the one that looks first, and MariaDB the one that has done less.
    let advantage = db.pick(
        "set deadlock_timeout = '60s'".into(),
        format!("insert into ballast select n from {}", db.numbers(500)),
        String::new(),
    );
    let mut rival = db.begin(&format!("{advantage}; update items set n = n + 1 where id = 2"));
    if db.kind == Kind::Postgres {
        db.sql(&format!("alter role {} set deadlock_timeout = '4s'", db.name));
    }
    let update = db.pick("on conflict (id) do update set n = items.n + 10", "on duplicate key update n = n + 10", "");
    db.app.app(
        &(db.config()
            + &scheduled(&insert(&format!("insert into items values (:id, 10) {update}"), "(1 to 10) map {id: $}"))),
    );
    std::thread::scope(|scope| {
        scope.spawn(|| db.app.once());
        let waiting = db.pick(
            "select 1 from pg_stat_activity where datname = current_database() and wait_event_type = 'Lock'",
            "select 1 from information_schema.processlist where db = database() and info like 'insert into items%' and time_ms > 200",
            "",
        );
        eventually("the write waits", || !db.sql(waiting).is_empty());
        rival.send("update items set n = n + 1 where id = 1; commit");
    });
    assert_eq!(db.sql("select sum(n) from items"), "102");
}

/// Runs a batch job that writes these records 100 at a time, and gives how many succeeded and failed.
fn aggregate(db: &Db, sql: &str, records: &str, status: i32) -> Vec<String> {
    let job = format!(
        r##"<set-payload value="#[{records}]"/><batch:job jobName="job" maxFailedRecords="-1" maxConcurrency="4">
        <batch:process-records><batch:step name="write"><batch:aggregator size="100">{}</batch:aggregator></batch:step>
        </batch:process-records><batch:on-complete>{}</batch:on-complete></batch:job>"##,
        insert(sql, ""),
        record("payload.successfulRecords ++ ' ' ++ payload.failedRecords")
    );
    db.app.app(&(db.config() + &scheduled(&job)));
    db.app.once_with(&[], status).0
}

on_each!(an_aggregator_fails_only_the_records_that_are_refused);
fn an_aggregator_fails_only_the_records_that_are_refused(db: Db) {
    db.sql("create table items(id int check (id % 70 <> 0))");
    assert_eq!(aggregate(&db, "insert into items values (:id)", "(1 to 300) map {id: $}", 1), ["296 4"]);
    assert_eq!(db.run(&step("query-single", "select count(*) n from items", "")), r#"{"n": 296}"#);
}

#[test]
fn an_aggregator_does_not_write_again_what_could_not_be_undone() {
    let db = Db::new(Kind::MariaDb);
    db.sql("create table items(id int check (id <> 70)) engine = MyISAM");
    assert_eq!(aggregate(&db, "insert into items values (:id)", "(1 to 100) map {id: $}", 1), ["0 100"]);
    assert_eq!(db.sql("select count(*) from items"), "99");
}

on_each!(blocks_that_upsert_the_same_keys_in_opposite_orders_all_succeed, servers);
fn blocks_that_upsert_the_same_keys_in_opposite_orders_all_succeed(db: Db) {
    db.sql("create table items(id int primary key, n int)");
    if db.kind == Kind::Postgres {
        db.sql(&format!("alter role {} set deadlock_timeout = '20ms'", db.name));
    }
    let update = db.pick("on conflict (id) do update set n = items.n + 1", "on duplicate key update n = n + 1", "");
    let records = "flatten((1 to 10) map ((1 to 100) ++ (100 to 1))) map {id: $}";
    assert_eq!(aggregate(&db, &format!("insert into items values (:id, 1) {update}"), records, 0), ["2000 0"]);
    assert_eq!(db.sql("select concat(min(n), ' ', max(n)) from items"), "20 20");
}
