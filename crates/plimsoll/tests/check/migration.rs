//! The commands of `docs/migration.md`, as they are written there.

use crate::packages::zipped;
use crate::support::mule3::{polling, sayings};
use crate::support::{EVERY_50_MS, Sandbox, assert_mentions, eventually, record};

const GUIDE: &str = include_str!("../../../../docs/migration.md");

/// The commands of each block in the guide, without the program's name.
fn blocks() -> Vec<Vec<Vec<&'static str>>> {
    let words = |line: &'static str| line.split(' ').skip(1).map(|word| word.trim_matches('\'')).collect();
    let block = |text: &'static str| text.lines().take_while(|line| *line != "```").map(words).collect();
    GUIDE.split("```sh\n").skip(1).map(block).collect()
}

/// Runs a block's commands. Returns what each printed.
#[track_caller]
fn follow(sandbox: &Sandbox, block: &[Vec<&str>]) -> Vec<String> {
    block.iter().map(|words| sandbox.plimsoll(words, words.contains(&"legacy.zip").into()).stdout).collect()
}

fn estate() -> Sandbox {
    let sandbox = Sandbox::with_app(&format!(
        r##"<db:config name="db"><db:generic-connection url="${{db.url}}"/></db:config><os:object-store name="marks"/>
            <flow name="export">
              <db:listener config-ref="db" table="${{db.table}}" watermarkColumn="id">{EVERY_50_MS}</db:listener>{}
            </flow>
            <flow name="billing" maxConcurrency="1"><scheduler>{EVERY_50_MS}</scheduler>
              <os:retrieve key="lastId" objectStore="marks" target="last"><os:default-value>#[0]</os:default-value></os:retrieve>
              <db:select config-ref="db"><db:sql>select id from orders where id > :last order by id</db:sql>
                <db:input-parameters>#[{{last: vars.last}}]</db:input-parameters></db:select>
              <foreach>{}</foreach>
              <os:store key="lastId" objectStore="marks" failOnNullValue="false"><os:value>#[payload[-1].id]</os:value></os:store>
            </flow>"##,
        record("'exported $(payload.id)'"),
        record("'billed $(payload.id)'")
    ));
    let descriptor = ("META-INF/mule-artifact/mule-artifact.json", "{}");
    sandbox.write("orders.jar", zipped(&[descriptor, ("orders.xml", &sandbox.read("app.xml"))]));
    sandbox.write("prod.properties", "db.url=jdbc:sqlite:shop.db\ndb.table=orders");
    sandbox.config("invoices/src/main/mule/a.xml", "");
    sandbox.mule3(&polling("1", r#"<jms:outbound-endpoint xmlns:jms="http://www.mulesoft.org/schema/mule/jms"/>"#));
    sandbox.write("legacy.zip", zipped(&[("mule-config.xml", &sandbox.read("app.xml"))]));
    sandbox
}

#[test]
fn the_switch_and_the_way_back_repeat_nothing() {
    let sandbox = estate();
    let shop = rusqlite::Connection::open(sandbox.path("shop.db")).unwrap();
    shop.execute_batch("create table orders (id integer primary key); insert into orders values (999), (1041), (1042)")
        .unwrap();

    let [survey, settings, start, positions, trial, resume, back] = &blocks()[..] else { panic!("the guide changed") };
    let table = GUIDE.split("```\n").find(|block| block.starts_with("APP")).unwrap();
    assert_mentions(&follow(&sandbox, survey)[0], &table.lines().collect::<Vec<_>>());
    follow(&sandbox, settings);

    let running = sandbox.spawn(&start[0]);
    eventually("both flows are paused", || running.log().matches("is paused").count() == 2);
    follow(&sandbox, positions);
    assert!(sandbox.lines().is_empty());
    follow(&sandbox, trial);
    eventually("the triggered poll delivers", || sandbox.lines() == ["exported 1042"]);
    assert_mentions(&sandbox.plimsoll(&["resume", "orders.jar"], 2).stderr, &["`db.url` is not defined"]);
    follow(&sandbox, resume);
    eventually("the other flow runs", || sandbox.lines().len() == 2);
    assert!(running.terminate().success());

    shop.execute_batch("insert into orders values (1043)").unwrap();
    assert_eq!(follow(&sandbox, back)[2..], ["1043\n"; 2]);
    let mut lines = sandbox.lines();
    lines.sort();
    assert_eq!(lines, ["billed 1042", "billed 1043", "exported 1042", "exported 1043"]);
}

#[test]
fn a_mule_3_watermark_is_carried_over_with_its_type() {
    let sandbox = Sandbox::with_mule3(
        r##"<flow name="main" processingStrategy="synchronous">
              <poll><watermark variable="lastId" default-expression="0"/><set-payload value="#[flowVars.lastId + 1]"/></poll>
              <logger level="INFO" message="«#[payload]»"/>
            </flow>"##,
    );
    let set = |store| sandbox.plimsoll(&["state", "set", "app.xml", "lastId", "#[1041]", "--store", store], 0).stderr;
    assert_mentions(&set("default"), &["keeps a key in `default`, only in `mule.watermark`"]);
    assert!(!set("mule.watermark").contains("no step"));
    assert_eq!(sayings(&sandbox.once_with(&[], 0).1), ["1042"]);
}

#[test]
fn a_mark_that_the_app_would_not_read_gets_a_warning() {
    let sandbox = Sandbox::with_app(
        r##"<os:object-store name="marks"/><os:object-store name="memory" persistent="false"/><flow name="main">
              <os:retrieve key="lastId" objectStore="marks"/><os:retrieve key="lastId" objectStore="memory"/>
              <os:retrieve key="#[vars.table]"/>
            </flow>"##,
    );
    for (key, store, warning) in [
        ("lastId", "mark", Some("only in `default`, `marks` or `memory`")),
        ("lastid", "marks", Some("did you mean `lastId`?")),
        ("lastId", "memory", Some("is not persistent")),
        ("lastId", "marks", None),
        ("orders", "default", None),
    ] {
        let log = sandbox.plimsoll(&["state", "set", "app.xml", key, "7", "--store", store], 0).stderr;
        let said = log.lines().find(|line| line.contains("WARN") && !line.contains("no state"));
        assert!(warning.map_or(said.is_none(), |part| said.is_some_and(|line| line.contains(part))), "{log}");
    }
}
