//! Logging in, TLS, pools and reconnection.

use std::net::TcpListener;

use crate::relay::Relay;
use crate::servers::{Db, Kind, PASSWORD, assert_mentions, on_each, record_json, step, variable};
use crate::support::{eventually, record, scheduled};

fn ping() -> String {
    step("select", "select 1 n", "")
}

on_each!(refusals_have_mules_types_and_no_password, servers);
fn refusals_have_mules_types_and_no_password(mut db: Db) {
    let (url, name) = (db.url.clone(), db.name.clone());
    db.name = format!("{name}_stranger");
    assert_mentions(&db.fail(&ping()), &["DB:INVALID_CREDENTIALS", "can't connect to 127.0.0.1"]);
    db.name = name;
    if db.kind == Kind::MariaDb {
        db.sql(&format!("grant select on *.* to {}", db.name));
    }
    db.url = format!("{url}_missing?password={PASSWORD}");
    assert_mentions(&db.fail(&ping()), &["DB:INVALID_DATABASE"]);

    let silent = TcpListener::bind("127.0.0.1:0").unwrap();
    let place = silent.local_addr().unwrap().to_string();
    db.url = url.replace(&format!("127.0.0.1:{}", db.port), &place)
        + db.pick("?connectTimeout=1", "?connectTimeout=200", "");
    assert_mentions(&db.fail(&ping()), &["DB:CANNOT_REACH", "no answer within"]);
}

#[test]
fn check_points_at_a_bad_url_without_showing_it() {
    let mut db = Db::new(Kind::Sqlite);
    db.url = "jdbc:mysql://127.0.0.1/shop?password=hunter2&colour=red".into();
    db.app.app(&db.config());
    let output = db.app.plimsoll(&["check", "app.xml"], 1);
    let report = output.stdout + &output.stderr;
    assert_mentions(&report, &["app.xml:2", "`colour` is not supported"]);
    assert!(!report.contains("hunter2") && !report.contains(PASSWORD), "{report}");
}

on_each!(tls_is_verified_as_far_as_asked, servers);
fn tls_is_verified_as_far_as_asked(mut db: Db) {
    let sql = db.pick(
        "select ssl from pg_stat_ssl where pid = pg_backend_pid()",
        "select variable_value <> '' `ssl` from information_schema.session_status where variable_name = 'ssl_cipher'",
        "",
    );
    let (probe, yes, no) = (step("query-single", sql, ""), db.pick("true", "1", ""), db.pick("false", "0", ""));
    let (by_address, by_name) = (db.url.clone(), db.url.replace("127.0.0.1", "localhost"));
    let authority = variable("PLIMSOLL_TEST_TLS") + "/ca.pem";
    for (url, is_encrypted) in [
        (by_address.clone(), yes),
        (format!("{by_address}?sslmode=disable"), no),
        (format!("{by_address}?sslmode=require"), yes),
        (format!("{}?sslmode=verify-ca&sslrootcert={authority}", db.pick(&by_address, &by_name, &by_name)), yes),
        (format!("{by_name}?sslmode=verify-full&sslrootcert={authority}"), yes),
    ] {
        db.url = url;
        assert_eq!(db.run(&probe), format!(r#"{{"ssl": {is_encrypted}}}"#), "{}", db.url);
    }
    for (url, cause) in [
        (format!("{by_address}?sslmode=verify-full&sslrootcert={authority}"), "not valid for name"),
        (format!("{by_name}?sslmode=verify-full"), "UnknownIssuer"),
        (format!("{by_name}?sslmode=verify-ca"), "UnknownIssuer"),
        (format!("{by_name}?sslrootcert=app.xml"), "holds no certificate"),
    ] {
        db.url = url;
        assert_mentions(&db.fail(&probe), &[cause]);
    }
}

on_each!(a_client_certificate_is_shown, servers);
fn a_client_certificate_is_shown(mut db: Db) {
    if db.kind == Kind::MariaDb {
        db.sql(&format!("alter user {} require subject '/CN=client'", db.name));
        assert_mentions(&db.fail(&ping()), &["DB:INVALID_CREDENTIALS"]);
    }
    let folder = variable("PLIMSOLL_TEST_TLS");
    db.url += &format!("?sslcert={folder}/client.pem&sslkey={folder}/client.key");
    let sql = db.pick("select client_dn n from pg_stat_ssl where pid = pg_backend_pid()", "select 1 n", "");
    assert_eq!(db.run(&step("query-single", sql, "")), db.pick(r#"{"n": "/CN=client"}"#, r#"{"n": 1}"#, ""));
}

#[test]
fn a_postgres_servers_own_certificate_can_be_trusted() {
    let mut db = Db::new(Kind::Postgres);
    db.url += &format!("?sslrootcert={}/server.pem", variable("PLIMSOLL_TEST_TLS"));
    assert_eq!(db.run(&ping()), r#"[{"n": 1}]"#);
    db.url = db.url.replace("server.pem", "client.pem");
    assert_mentions(&db.fail(&ping()), &["UnknownIssuer"]);
}

#[test]
fn the_mysql_element_takes_properties_and_an_isolation_level() {
    let db = Db::new(Kind::MariaDb);
    let Db { name, port, .. } = &db;
    let config = format!(
        r#"<db:config name="db"><db:my-sql-connection host="127.0.0.1" port="{port}" user="{name}" password="{PASSWORD}"
             database="{name}?useSSL=false" transactionIsolation="READ_COMMITTED"><db:connection-properties>
           <db:connection-property key="sessionVariables" value="wait_timeout=77"/></db:connection-properties>
           </db:my-sql-connection></db:config>"#
    );
    let select = step("query-single", "select @@tx_isolation a, @@wait_timeout b", "");
    db.app.app(&(config + &scheduled(&(select + &record_json()))));
    assert_eq!(db.app.once(), [r#"{"a": "READ-COMMITTED","b": 77}"#]);
}

#[test]
fn the_current_schema_finds_tables() {
    let mut db = Db::new(Kind::Postgres);
    db.sql("create schema sales; create table sales.orders(id int); insert into sales.orders values (1)");
    db.url += "?currentSchema=sales";
    db.listen("id");
    assert_eq!(db.app.once(), ["1"]);
}

on_each!(a_pool_reuses_no_more_connections_than_its_size, servers);
fn a_pool_reuses_no_more_connections_than_its_size(mut db: Db) {
    db.connection = r#"<db:pooling-profile maxPoolSize="2"/>"#.into();
    db.sql(&format!("create table orders(id int primary key); insert into orders select n from {}", db.numbers(60)));
    let session = step("query-single", db.pick("select pg_backend_pid() n", "select connection_id() n", ""), "");
    db.listen_with(r#"table="orders" watermarkColumn="id""#, &(session + &record("payload.n")));
    let mut sessions = db.app.once();
    assert_eq!(sessions.len(), 60);
    sessions.dedup();
    assert!(sessions.len() <= 2, "{sessions:?}");
}

on_each!(a_deployment_can_wait_for_its_database_or_fail, servers);
fn a_deployment_can_wait_for_its_database_or_fail(mut db: Db) {
    let relay = Relay::before(&mut db);
    relay.stop();
    let mut deploy = |strategy: &str| {
        db.connection = format!(r#"<reconnection failsDeployment="true">{strategy}</reconnection>"#);
        db.app.app(&(db.config() + &scheduled(&(ping() + &record("payload[0].n")))));
        db.app.start(&[])
    };
    let failing = deploy(r#"<reconnect count="2" frequency="10"/>"#);
    eventually("it gives up", || failing.log().matches("DB:CANNOT_REACH").count() == 3);
    drop(failing);
    let waiting = deploy(r#"<reconnect-forever frequency="10"/>"#);
    eventually("it keeps trying", || waiting.log().matches("reconnecting").count() > 5);
    relay.start();
    eventually("the flow runs", || !db.app.lines().is_empty());
}

#[test]
fn polling_a_missing_file_does_not_create_it() {
    let db = Db::new(Kind::Sqlite);
    let log = db.app.plimsoll(&["poll", "sqlite:typo.db", "--table", "orders", "--once"], 1).stderr;
    assert_mentions(&log, &["typo.db", "missing"]);
    assert!(!db.app.path("typo.db").exists());
}

on_each!(a_statement_that_was_prepared_follows_an_altered_table);
fn a_statement_that_was_prepared_follows_an_altered_table(db: Db) {
    let create = step("execute-script", "create table notes(a int); insert into notes values (7)", "");
    let alter = step("execute-ddl", "alter table notes add b varchar(9) default 'new'", "");
    let select = step("select", "select * from notes", "");
    assert_eq!(db.run(&[&*create, &select, &alter, &select, &select].concat()), r#"[{"a": 7,"b": "new"}]"#);
}
