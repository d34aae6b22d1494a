//! Values come out of a database, and go back in, exactly.

use crate::servers::{Db, Kind, assert_mentions, on_each, record_json, step};

/// A type, a literal, and the JSON that a flow makes of it.
type Case = (&'static str, &'static str, &'static str);

/// Each value is read by a select and by the listener, and is copied through a parameter.
fn round_trip(db: &Db, cases: &[Case]) {
    let list = |part: &dyn Fn(usize, &Case) -> String| {
        cases.iter().enumerate().map(|(n, case)| part(n, case)).collect::<Vec<_>>().join(",")
    };
    let columns = list(&|n, case| format!("c{n} {}", case.0));
    db.sql(&format!(
        "create table source({columns}); create table copy({columns}); insert into source values ({})",
        list(&|_, case| case.1.into())
    ));
    let expected = format!("{{{}}}", list(&|n, case| format!(r#""c{n}": {}"#, case.2)));
    let read = |table| step("query-single", &format!("select * from {table}"), "");
    assert_eq!(db.run(&read("source")), expected);
    let insert = step("insert", &format!("insert into copy values ({})", list(&|n, _| format!(":c{n}"))), "payload");
    assert_eq!(db.run(&[read("source"), insert, read("copy")].concat()), expected);
    if db.kind != Kind::Sqlite {
        assert_eq!(db.sql("select * from copy"), db.sql("select * from source"));
    }
    if db.kind == Kind::Postgres {
        bulk_round_trip(db, cases);
    }
    db.listen_with(r#"table="source""#, &record_json());
    assert_eq!(db.app.once(), [expected]);
}

/// The same values, as the rows of one statement. A domain would have them sent in another way.
fn bulk_round_trip(db: &Db, cases: &[Case]) {
    let list = |prefix| {
        let plain = (0..cases.len()).filter(|n| cases[*n].0 != "amount");
        plain.map(|n| format!("{prefix}{n}")).collect::<Vec<_>>().join(",")
    };
    let (columns, parameters) = (list("c"), list(":c"));
    db.sql("create table bulk(like source, stamp timestamptz default statement_timestamp())");
    let insert = format!("insert into bulk({columns}) values ({parameters})");
    db.run(&(step("query-single", "select * from source", "") + &step("bulk-insert", &insert, "(1 to 8) map payload")));
    assert_eq!(db.sql("select count(*) || '/' || count(distinct stamp) from bulk"), "8/1");
    assert_eq!(
        db.sql(&format!("select {columns} from bulk limit 1")),
        db.sql(&format!("select {columns} from source"))
    );
}

#[test]
fn postgres() {
    let db = Db::new(Kind::Postgres);
    db.sql("create type mood as enum ('calm'); create domain amount as numeric(5, 2)");
    round_trip(
        &db,
        &[
            ("bigint", "-9223372036854775808", "-9223372036854775808"),
            ("smallint", "-7", "-7"),
            ("numeric", "-12345678901234567890.00000000012345", "-12345678901234567890.00000000012345"),
            ("numeric", "0.00001", "0.00001"),
            ("numeric", "120000000", "120000000"),
            ("numeric", "0", "0"),
            ("numeric", "'NaN'", r#""NaN""#),
            ("amount", "1.25", "1.25"),
            ("real", "0.1", "0.1"),
            ("float8", "'-Infinity'", r#""-Infinity""#),
            ("bool", "true", "true"),
            ("char(3)", "'é'", r#""é  ""#),
            ("text", "null", "null"),
            ("date", "'1999-12-31'", r#""1999-12-31""#),
            ("date", "'0044-03-15 BC'", r#""0044-03-15 BC""#),
            ("time", "'23:59:59.999999'", r#""23:59:59.999999""#),
            ("timetz", "'10:00:01+05:30'", r#""10:00:01+05:30""#),
            ("timestamp", "'1969-12-31 23:59:59.123456'", r#""1969-12-31T23:59:59.123456""#),
            ("timestamp", "'9999-12-31 23:59:59'", r#""9999-12-31T23:59:59""#),
            ("timestamptz", "'2024-06-01 12:00:01.000001+02'", r#""2024-06-01T10:00:01.000001Z""#),
            ("timestamptz", "'infinity'", r#""infinity""#),
            ("interval", "'90 minutes'", r#""PT1H30M""#),
            ("interval", "'14 months 3 days'", r#""P1Y2M3D""#),
            ("interval", "'1 day -1.5 seconds'", r#""P0M1DT-1.5S""#),
            ("uuid", "'A0EEBC99-9C0B-4EF8-BB6D-6BB9BD380A11'", r#""a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11""#),
            ("jsonb", r#"'{"a": 1.10}'"#, r#""{\"a\": 1.10}""#),
            ("bytea", r"'\x5c41'", r#""\\A""#),
            ("int[]", "'{{1,2},{3,NULL}}'", "[[1,2],[3,null]]"),
            ("text[]", r#"array['a,"b\', 'NULL']"#, r#"["a,\"b\\","NULL"]"#),
            ("date[]", "'{}'", "[]"),
            ("mood[]", "'{calm}'", r#"["calm"]"#),
            ("inet", "'10.0.0.0/8'", r#""10.0.0.0/8""#),
            ("varbit", "'101'", r#""101""#),
        ],
    );
}

#[test]
fn mariadb() {
    round_trip(
        &Db::new(Kind::MariaDb),
        &[
            ("bigint unsigned", "18446744073709551615", "18446744073709551615"),
            ("decimal(40, 12)", "-12345678901234567890.000000000123", "-12345678901234567890.000000000123"),
            ("float", "0.1", "0.1"),
            ("boolean", "true", "true"),
            ("tinyint", "-2", "-2"),
            ("bit", "1", "true"),
            ("year", "2024", "2024"),
            ("varchar(3) character set latin1", "'é'", r#""é""#),
            ("varchar(3) collate utf8mb4_bin", "'é'", r#""é""#),
            ("enum('calm')", "'calm'", r#""calm""#),
            ("date", "'1999-12-31'", r#""1999-12-31""#),
            ("time(6)", "'23:59:59.999999'", r#""23:59:59.999999""#),
            ("time", "'-100:00:00'", r#""PT-100H""#),
            ("datetime(6)", "'1969-12-31 23:59:59.123456'", r#""1969-12-31T23:59:59.123456""#),
            ("timestamp(3) null", "'2024-06-01 12:00:01.001'", r#""2024-06-01T12:00:01.001""#),
            ("json", r#"'{"a": 1.10}'"#, r#""{\"a\": 1.10}""#),
            ("text", "null", "null"),
        ],
    );
}

#[test]
fn sqlite() {
    round_trip(
        &Db::new(Kind::Sqlite),
        &[
            ("integer", "9223372036854775807", "9223372036854775807"),
            ("real", "0.1", "0.1"),
            ("", "'é'", r#""é""#),
            ("text", "null", "null"),
        ],
    );
}

on_each!(any_bytes_survive);
fn any_bytes_survive(db: Db) {
    let (column, literal) = db.pick(("bytea", r"'\x00ff80'"), ("blob", "x'00ff80'"), ("blob", "x'00ff80'"));
    db.sql(&format!("create table files(data {column}); insert into files values ({literal})"));
    let count = format!("select count(*) n from files where data = {literal} and data = :data");
    let read = step("query-single", "select * from files", "");
    let steps = [
        read.clone(),
        step("insert", "insert into files values (:data)", "payload"),
        read,
        step("query-single", &count, "payload"),
    ];
    assert_eq!(db.run(&steps.concat()), r#"{"n": 2}"#);
}

on_each!(times_bind_against_a_column_without_a_zone, servers);
fn times_bind_against_a_column_without_a_zone(db: Db) {
    db.sql(&format!("create table events(at {}, note text)", db.pick("timestamp", "datetime", "")));
    let insert = step(
        "bulk-insert",
        "insert into events values (:at, :note)",
        "[{at: '2017-09-11T00:00:00.000Z', note: '2017-09-12T00:00:00Z'}, {at: |2017-09-11T01:00:00+01:00|, note: null}]",
    );
    let select = step("select", "select * from events where at > :since", "{since: '2017-09-10T00:00:00.000Z'}");
    assert_eq!(
        db.run_with(&(insert + &select), &["--timezone", "Asia/Tokyo"]),
        r#"[{"at": "2017-09-11T09:00:00","note": "2017-09-12T00:00:00Z"},{"at": "2017-09-11T09:00:00","note": null}]"#
    );
}

#[test]
fn postgres_parameters_keep_their_own_type_where_the_statement_gives_none() {
    let db = Db::new(Kind::Postgres);
    let sql =
        "select :a * :b product, json_build_object('n', :a) json, 2 = any(:list) found, :doc::jsonb ->> 'k' field";
    let row = db.run(&step("query-single", sql, "{a: 3, b: 1.5, list: [1, 2], doc: {k: 'v'}}"));
    assert_eq!(row, r#"{"product": 4.5,"json": "{\"n\" : 3}","found": true,"field": "v"}"#);
}

#[test]
fn a_postgres_type_with_no_value_of_its_own_is_text() {
    let db = Db::new(Kind::Postgres);
    db.sql("create table places(at point); insert into places values ('(1,2)')");
    assert_mentions(&db.fail(&step("select", "select * from places", "")), &["select it as at::text"]);
    db.listen_with(r#"table="places""#, &record_json());
    assert_eq!(db.app.once(), [r#"{"at": "(1,2)"}"#]);
}

#[test]
fn a_declared_type_converts_its_parameter() {
    let db = Db::new(Kind::Sqlite);
    let types = r#"<db:parameter-types><db:parameter-type key="n" type="INTEGER"/><db:parameter-type key="day" type="DATE"/>
        </db:parameter-types></db:query-single>"#;
    let select = |inputs| step("query-single", "select :n n, :day day", inputs).replace("</db:query-single>", types);
    assert_eq!(db.run(&select("{n: ' 7', day: '2024-01-02T03:04:05Z'}")), r#"{"n": 7,"day": "2024-01-02"}"#);
    assert_mentions(&db.fail(&select("{n: 'seven', day: null}")), &[":n can't be read as INTEGER"]);
}
