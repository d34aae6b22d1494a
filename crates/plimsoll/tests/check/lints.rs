//! Warnings about apps that load, and may lose data.

use crate::support::{EVERY_50_MS, Sandbox};
use crate::{DATABASE, check, check_body, codes, flow};

const RETRIEVE: &str = r#"<os:retrieve key="mark" objectStore="marks" target="mark"/>"#;
const SELECT: &str = r##"<db:select config-ref="db"><db:sql>select * from orders where stamp >= :since order by stamp</db:sql>
    <db:input-parameters>#[{since: vars.mark}]</db:input-parameters></db:select>"##;
const WORK: &str = r#"<file:write path="out"/>"#;
const STORE: &str = r##"<os:store key="mark" objectStore="marks" failOnNullValue="false">
    <os:value>#[max(payload.stamp)]</os:value></os:store>"##;

/// Checks a sound app after some edits to its text.
#[track_caller]
fn assert_warnings(edits: &[(&str, &str)], expected: &[&str]) {
    let mut app = format!(
        r#"{DATABASE}<os:object-store name="marks"/><sub-flow name="work">{WORK}</sub-flow>
           <flow name="main" maxConcurrency="1">
             <scheduler>{EVERY_50_MS}</scheduler>{RETRIEVE}{SELECT}<flow-ref name="work"/>{STORE}
           </flow>"#
    );
    for (from, to) in edits {
        assert!(app.contains(from), "{from}");
        app = app.replace(from, to);
    }
    let problems = check_body(&app);
    assert_eq!(codes(&problems), expected, "{problems:#?}");
    assert!(problems.iter().all(|problem| !problem.is_error));
}

#[test]
fn a_sound_flow_gets_none() {
    assert_warnings(&[], &[]);
}

#[test]
fn ties_and_limits() {
    let (strict, limited) = ((">=", ">"), ("</db:sql>", " limit 100</db:sql>"));
    assert_warnings(&[strict], &["watermark-ties"]);
    assert_warnings(&[strict, limited], &["watermark-limit"]);
    assert_warnings(&[strict, ("<db:select ", r#"<db:select maxRows="100" "#)], &["watermark-limit"]);
    assert_warnings(&[limited, ("order by stamp", "")], &["watermark-limit"]);
    assert_warnings(&[limited, ("order by stamp", "order by stamp desc")], &["watermark-limit"]);
    assert_warnings(&[limited], &[]);
    assert_warnings(&[strict, limited, ("stamp", "order_id")], &[]);
    assert_warnings(&[strict, ("stamp", "date_paid")], &["watermark-ties"]);
    let held = r##"<set-variable variableName="q" value="#['select * from t where stamp > :since']"/><db:select "##;
    let query = "select * from orders where stamp >= :since order by stamp";
    assert_warnings(&[(query, "#[vars.q]"), ("<db:select ", held)], &["watermark-ties"]);
}

#[test]
fn what_is_stored() {
    let value = "max(payload.stamp)";
    assert_warnings(&[(value, "now()")], &["watermark-from-clock"]);
    let note_time = format!(r##"<set-variable variableName="began" value="#[now()]"/>{RETRIEVE}"##);
    assert_warnings(&[(value, "vars.began"), (RETRIEVE, &note_time)], &["watermark-from-clock"]);
    assert_warnings(&[(value, "dw::core::Dates::today()")], &["watermark-from-clock"]);
    let set = |name: &str, script: &str| format!(r##"<set-variable variableName="{name}" value="#[{script}]"/>"##);
    for (steps, stored, expected) in [
        (set("a", "now()") + &set("b", "vars.a as String"), "vars.b", &["watermark-from-clock"][..]),
        (r##"<set-payload value="#[now()]"/>"##.into(), "payload", &["watermark-from-clock"]),
        (set("rows", "payload map {at: now(), stamp: $.stamp}"), "max(vars.rows.stamp)", &[]),
        (set("old", "vars.mark default now()"), "max(payload.stamp) default vars.old", &[]),
    ] {
        assert_warnings(&[(value, stored), ("<os:store ", &format!("{steps}<os:store "))], expected);
    }
    assert_warnings(&[(value, "min(payload.stamp)")], &["watermark-order"]);
    assert_warnings(&[(value, "payload[sizeOf(payload) - 1].stamp"), ("order by stamp", "")], &["watermark-order"]);
    assert_warnings(&[(value, "payload[-1].stamp")], &[]);
    assert_warnings(&[(value, "payload[0].stamp")], &["watermark-order"]);
    assert_warnings(&[(value, "payload[-1].stamp"), ("order by stamp", "")], &["watermark-order"]);
}

#[test]
fn when_it_is_stored() {
    let work = r#"<flow-ref name="work"/>"#;
    let late = format!("{work}{STORE}");
    assert_warnings(&[(&late, &format!("{STORE}{work}"))], &["watermark-before-work"]);
    assert_warnings(&[(&late, &format!("{late}{WORK}"))], &[]);
    assert_warnings(&[(work, &format!("<async>{work}</async>"))], &["watermark-before-work"]);
    assert_warnings(&[(work, &format!("{work}<async>{WORK}</async>"))], &[]);
    let either = format!(r#"<choice><when expression="true">{STORE}</when><otherwise>{work}</otherwise></choice>"#);
    assert_warnings(&[(&late, &either)], &[]);
}

#[test]
fn where_it_is_stored() {
    let store = r#"name="marks""#;
    assert_warnings(&[(store, r#"name="marks" persistent="false""#)], &["watermark-forgotten"]);
    assert_warnings(&[(store, r#"name="marks" entryTtl="60""#)], &["watermark-forgotten"]);
    assert_warnings(&[("failOnNullValue=\"false\"", "")], &["watermark-store-fails"]);
    assert_warnings(&[("<os:store ", r#"<os:store failIfPresent="true" "#)], &["watermark-store-fails"]);
}

#[test]
fn runs_that_overlap() {
    let unbounded = (r#"maxConcurrency="1""#, "");
    assert_warnings(&[unbounded], &["overlapping-runs"]);
    assert_warnings(&[unbounded, ("<scheduler>", r#"<scheduler disallowConcurrentExecution="true">"#)], &[]);
}

#[test]
fn a_cache_is_no_watermark() {
    let in_memory = (r#"name="marks""#, r#"name="marks" persistent="false""#);
    assert_warnings(&[in_memory, ("stamp >= :since", "id = :since"), (r#"maxConcurrency="1""#, "")], &[]);
}

#[test]
fn a_consumed_error_lets_the_watermark_pass() {
    let work = r#"<flow-ref name="work"/>"#;
    let guarded = |body: &str, kind: &str, steps: &str| {
        format!("<try>{body}<error-handler><on-error-{kind}>{steps}</on-error-{kind}></error-handler></try>")
    };
    assert_warnings(&[(work, &guarded(work, "continue", "<logger/>"))], &["watermark-after-error"]);
    assert_warnings(&[(work, &guarded(work, "propagate", "<logger/>"))], &[]);
    assert_warnings(&[(work, &guarded(work, "continue", WORK))], &[]);
    let logging = "<on-error-continue><logger/></on-error-continue></error-handler>";
    let own = format!("<error-handler>{logging}</flow>");
    assert_warnings(&[("</sub-flow>", &own), ("<sub-flow", "<flow")], &["watermark-after-error"]);
    assert_warnings(&[("</flow>", &own), (STORE, &guarded(STORE, "continue", "<logger/>"))], &[]);
    let (global, naming) = (format!(r#"</flow><error-handler name="g">{logging}"#), r#"<error-handler ref="g"/>"#);
    assert_warnings(&[("</flow>", &global), (work, &format!("<try>{work}{naming}</try>"))], &["watermark-after-error"]);
    let both = format!("{work}{STORE}");
    assert_warnings(&[(&both, &guarded(&both, "continue", "<logger/>"))], &[]);
}

#[track_caller]
fn assert_mule_3(body: &str, expected: &[&str]) {
    let database = r#"<db:generic-config name="db" url="jdbc:postgresql://127.0.0.1:1/shop"/>"#;
    let problems = check(&Sandbox::with_mule3(&format!("{database}{body}")), &["app.xml"]);
    assert_eq!(codes(&problems), expected, "{body}\n{problems:#?}");
}

#[test]
fn a_mule_3_poll() {
    let selector = |name| format!(r##"selector="{name}" selector-expression="#[payload.stamp]""##);
    let clock = r##"update-expression="#[server.dateTime]""##.to_owned();
    for (update, condition, expected) in [
        (selector("MAX"), "stamp >= #[flowVars['mark']]", &[][..]),
        (selector("MAX"), "stamp > #[mark]", &["watermark-ties"]),
        (selector("MAX"), "stamp > #[flowVars.mark] order by stamp limit 9", &["watermark-limit"]),
        (selector("MAX"), "total > #[flowVars.least] and id > #[flowVars.mark]", &[]),
        (selector("LAST"), "stamp >= #[mark] order by stamp", &[]),
        (selector("LAST"), "stamp >= #[mark]", &["watermark-order"]),
        (selector("FIRST"), "stamp >= #[mark] order by stamp desc", &[]),
        (selector("FIRST"), "stamp >= #[mark] order by stamp", &["watermark-order"]),
        (selector("MIN"), "stamp >= #[mark] order by stamp", &["watermark-order"]),
        (clock, "stamp >= #[mark]", &["watermark-from-clock"]),
        (r##"update-expression="#[payload[0].stamp]""##.into(), "stamp >= #[mark]", &["watermark-order"]),
        (selector("MAX") + r#" object-store-ref="_defaultInMemoryObjectStore""#, "stamp >= #[mark]", &[]),
    ] {
        let poll = format!(
            r#"<flow name="main" processingStrategy="synchronous"><poll>
                 <watermark variable="mark" default-expression="0" {update}/>
                 <db:select config-ref="db"><db:parameterized-query>select * from t where {condition}</db:parameterized-query></db:select>
               </poll><logger/></flow>"#
        );
        assert_mule_3(&poll, expected);
    }
}

#[test]
fn a_mule_3_poll_that_does_not_hear_of_a_failure() {
    let (work, catch) =
        (r#"<file:outbound-endpoint path="out"/>"#, "<catch-exception-strategy><logger/></catch-exception-strategy>");
    let called =
        |strategy: &str| format!(r#"<flow name="each" processingStrategy="synchronous">{work}{strategy}</flow>"#);
    let (global, each) = (catch.replacen('>', r#" name="all">"#, 1), r#"<foreach><flow-ref name="each"/></foreach>"#);
    for (others, steps, expected) in [
        (String::new(), format!("{work}{catch}"), &["watermark-after-error"][..]),
        (global, format!(r#"{work}<exception-strategy ref="all"/>"#), &["watermark-after-error"]),
        (called(catch), each.into(), &["watermark-after-error"]),
        (called(&catch.replace("<logger/>", work)), each.into(), &[]),
        (String::new(), format!("<async>{work}</async>"), &["watermark-before-work"]),
    ] {
        let flow = format!(
            r##"{others}<flow name="main" processingStrategy="synchronous"><poll>
                 <watermark variable="mark" default-expression="0" selector="MAX" selector-expression="#[payload]"/>
                 <set-payload value="#[[1]]"/></poll>{steps}</flow>"##
        );
        assert_mule_3(&flow, expected);
    }
}

#[test]
fn a_mule_3_mark_in_an_object_store() {
    let sound = r##"<objectstore:config name="marks" partition="marks"/>
        <flow name="main" processingStrategy="synchronous"><poll><logger/></poll>
          <objectstore:retrieve config-ref="marks" key="mark" defaultValue-ref="#[0]" targetProperty="since"/>
          <db:select config-ref="db"><db:parameterized-query>select * from t where stamp >= #[since] order by stamp</db:parameterized-query></db:select>
          <file:outbound-endpoint path="out"/>
          <objectstore:store config-ref="marks" key="mark" value-ref="#[payload[payload.size() - 1].stamp]" overwrite="true"/>
        </flow>"##;
    assert_mule_3(sound, &[]);
    for (from, to, code) in [
        (">=", ">", "watermark-ties"),
        ("order by stamp", "", "watermark-order"),
        ("payload[payload.size() - 1].stamp", "server.dateTime", "watermark-from-clock"),
        (r#"overwrite="true""#, "", "watermark-store-fails"),
        (r#"partition="marks""#, r#"partition="marks" entryTtl="9000""#, "watermark-forgotten"),
    ] {
        assert_mule_3(&sound.replace(from, to), &[code]);
    }
}

#[test]
fn a_counter_in_a_batch_variable() {
    let records = |steps: &str| {
        format!(r#"<batch:process-records><batch:step name="s">{steps}</batch:step></batch:process-records>"#)
    };
    let set = |value: &str| format!(r##"<set-variable variableName="n" value="#[{value}]"/>"##);
    for (before, steps, expected) in [
        (set("0"), set("vars.n + 1"), &["batch-counter"][..]),
        (set("[]"), set("vars.n &lt;&lt; payload"), &["batch-counter"]),
        (set("vars.n + 1"), set("payload.n + 1"), &[]),
        (set("0"), format!("<foreach>{}</foreach>", set("vars.n + payload")), &[]),
        (set("0"), format!("{}<foreach>{}</foreach>", set("0"), set("vars.n + payload")), &[]),
    ] {
        let job = format!(r#"{before}<batch:job jobName="job">{}</batch:job>"#, records(&steps));
        assert_eq!(codes(&check_body(&flow(&job))), expected, "{job}");
    }
    let script = |code: &str| format!("<expression-component>{code}</expression-component>");
    for (steps, expected) in [
        (script("flowVars.n = flowVars.n + 1"), &["batch-counter"][..]),
        (script("payload = 1; sessionVars['n'] += 1"), &["batch-counter"]),
        (script("recordVars.n = recordVars.n + 1; flowVars.n = 2"), &[]),
    ] {
        assert_mule_3(&format!(r#"<batch:job name="job">{}</batch:job>"#, records(&steps)), expected);
    }
}

#[test]
fn a_value_pasted_into_sql() {
    for (sql, is_pasted) in [
        (r#"#["select * from t where name = '$(payload.name)'"]"#, true),
        (r#"#["select * from t where id = " ++ vars.id]"#, true),
        (r#"#["select * from $(vars.table) where id = :id"]"#, false),
        (r#"#["select * from t where id = $(p('app.name'))"]"#, false),
        ("#['select * from ' ++ vars.table]", false),
        (r"#['select * from t where name = \'' ++ payload ++ '\'']", true),
        (r#"#["select * from t where id in($payload)"]"#, true),
        ("#[vars.query]", false),
        ("#[vars.pasted]", true),
    ] {
        let held = r##"<set-variable variableName="pasted" value="#['select * from t limit $(payload)']"/>"##;
        let select = format!(r#"{held}<db:select config-ref="db"><db:sql>{sql}</db:sql></db:select>"#);
        let problems = check_body(&format!("{DATABASE}{}", flow(&select)));
        assert_eq!(codes(&problems), &["pasted-sql"][..usize::from(is_pasted)], "{sql}");
    }
    for (kind, value, is_pasted) in
        [("dynamic", "#[payload]", true), ("dynamic", "'%#[payload]%'", false), ("parameterized", "#[payload]", false)]
    {
        let query = format!("<db:{kind}-query>select * from t where id = {value}</db:{kind}-query>");
        let select = format!(r#"<db:select config-ref="db">{query}</db:select>"#);
        assert_mule_3(&flow(&select), &["pasted-sql"][..usize::from(is_pasted)]);
    }
}
