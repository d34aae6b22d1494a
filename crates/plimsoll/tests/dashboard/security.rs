//! Tokens, secrets and the mapping panel's sandbox.

use std::os::unix::fs::PermissionsExt;

use serde_json::json;

use crate::support::{EVERY_50_MS, Sandbox, assert_mentions, eventually};
use crate::{PASSWORD, READ_TOKEN, Served, TOKEN, bearer, shop};

#[test]
fn every_route_needs_a_token_and_the_read_token_only_reads() {
    let served = Served::shop();
    let cookie = format!("Cookie: any={}", served.get("/session")["pageKey"].as_str().unwrap());
    for (pattern, methods) in served.get("/openapi.json")["paths"].as_object().unwrap() {
        let path = format!("/api/v1{}", pattern.replace("{flow}", "sync").replace(['{', '}'], ""));
        for method in methods.as_object().unwrap().keys() {
            let status = |header: &str| served.ask(&method.to_uppercase(), &path, header, "").status;
            assert_eq!(status(&cookie), 401, "{method} {path}");
            let expected: &[u16] = if method == "get" { &[200, 400] } else { &[403] };
            assert!(expected.contains(&status(&bearer(READ_TOKEN))), "{method} {path}");
        }
    }
    for path in ["/", "/main.js", "/metrics", "/api/v1/openapi.json", "/other"] {
        assert_eq!(["", &bearer("not-the-right-token")].map(|it| served.ask("GET", path, it, "").status), [401; 2]);
    }
    assert_eq!(served.ask("GET", "/healthz", "", "").status, 200);
    let page = served.ask("GET", "/", &cookie, "");
    assert_mentions(&page.head, &["200 OK", "frame-ancestors 'none'", "nosniff"]);
    assert!(!page.head.contains("access-control"));
}

#[test]
fn a_token_is_made_if_none_is_given_and_reaches_no_log() {
    let served = Served::start(shop(), &[]);
    eventually("the log names the file", || served.running.log().contains("app.db.token"));
    let token = served.sandbox.read(".plimsoll/app.db.token");
    assert_eq!(served.ask("GET", "/metrics", &bearer(&token), "").status, 200);
    assert_eq!(served.sandbox.path(".plimsoll/app.db.token").metadata().unwrap().permissions().mode() & 0o77, 0);
    assert!(!served.running.log().contains(&token));

    let log = shop().once_with(&["--admin", "127.0.0.1:0", "--admin-token", "tiny"], 2).1;
    assert!(log.contains("at least 16") && !log.contains("tiny"), "{log}");
    assert_mentions(&shop().once_with(&["--admin", &served.url["http://".len()..]], 2).1, &["can't listen at"]);
}

#[test]
fn secrets_are_masked_in_items_and_samples() {
    let served = Served::shop();
    let masked = json!({"id": 2, "note": "<b>***</b>", "api_token": "***"});
    assert_eq!(served.get("/parked")["items"][0]["input"]["payload"], masked);
    let sample = served.call("POST", "/flows/sync/sample", "");
    assert_eq!(sample["records"][1]["payload"], masked);
    assert!(!sample.to_string().contains("k1") && !sample.to_string().contains(PASSWORD), "{sample}");
    let task = json!({"flow": "sync", "record": 1, "script": "upper(payload.note)"});
    assert_eq!(served.call("POST", "/mapping", &task.to_string())["output"], r#""<B>***</B>""#);
}

#[test]
fn so_are_the_attributes_of_xml() {
    let sandbox = Sandbox::with_app(&format!(
        r#"<global-property name="crm.password" value="{PASSWORD}"/>
           <flow name="sync"><file:listener directory="in">{EVERY_50_MS}</file:listener><logger/></flow>"#
    ));
    sandbox.write("in/a.xml", format!(r#"<order id="7" apiKey="k1" note="{PASSWORD}"><token value="k2"/></order>"#));
    let served = Served::start(sandbox, &["--admin-token", TOKEN, "--paused"]);
    let sample = served.call("POST", "/flows/sync/sample", "").to_string();
    assert!(sample.contains("payload.order.@apiKey") && !sample.contains("k1") && !sample.contains("k2"), "{sample}");
    let script =
        "upper([payload.order.@id, payload.order.@apiKey, payload.order.@note, payload.order.token.@value] joinBy ' ')";
    let task = json!({"flow": "sync", "script": script});
    assert_eq!(served.call("POST", "/mapping", &task.to_string())["output"], r#""7 *** *** ***""#);
}

#[test]
fn a_token_that_is_given_for_both_roles_only_reads() {
    let sandbox = shop();
    assert_mentions(
        &sandbox.once_with(&["--admin", "127.0.0.1:0", "--admin-token", TOKEN, "--read-token", TOKEN], 2).1,
        &["must differ"],
    );
    sandbox.write(".plimsoll/app.db.token", READ_TOKEN);
    let served = Served::start(sandbox, &["--read-token", READ_TOKEN]);
    let status = |method, path| served.ask(method, path, &bearer(READ_TOKEN), "").status;
    assert_eq!([status("GET", "/api/v1/status"), status("POST", "/api/v1/pause")], [200, 403]);
}

#[test]
fn a_script_knows_time_zones() {
    for (zone, offset) in [("Asia/Tokyo", "+09:00"), ("GMT+2", "+02:00")] {
        let served = Served::start(shop(), &["--admin-token", TOKEN, "--paused", "--timezone", zone]);
        let script =
            "(now() as String {format: 'xxx'}) ++ ' ' ++ ((|2026-07-01T12:00:00Z| >> 'America/New_York').hour)";
        let outcome = served.call("POST", "/mapping", &json!({"script": script}).to_string());
        assert_eq!(outcome, json!({"output": format!(r#""{offset} 8""#)}));
    }
}

#[test]
fn a_script_reaches_nothing_and_has_limits() {
    let served = Served::shop();
    let run = |script: &str| served.call("POST", "/mapping", &json!({"script": script, "payload": 20}).to_string());
    assert_eq!(run("payload + 1"), json!({"output": "21"}));
    assert_eq!(run("p('crm.password')"), json!({"output": "null"}));
    assert_eq!(run("sizeOf(dw::System::envVars())"), json!({"output": "0"}));
    for (script, why) in [
        (
            &*format!("readUrl('file://{}', 'text/plain')", served.sandbox.path("app.xml").display()),
            "cannot be read here",
        ),
        (&*format!("readUrl('{}/healthz', 'text/plain')", served.url), "cannot be read here"),
        ("lookup('sync', {})", "no flow"),
        ("1 +\n(", "line 2"),
        ("dw::Runtime::wait(1, 60000)", "may run for 2s"),
        ("isEmpty(dw::core::Strings::repeat('a', 400000000))", "256 MiB"),
        ("dw::core::Strings::repeat('a', 300000)", "256 KiB"),
    ] {
        let outcome = run(script);
        assert!(outcome["error"].as_str().is_some_and(|error| error.contains(why)), "{script}: {outcome}");
    }
}
