//! What a caller gets back.

use serde_json::json;

use crate::support::{assert_mentions, record};
use crate::{App, config, echo, flow, set_payload};

const FAIL: &str = r#"<set-variable variableName="status" value="409"/>
    <raise-error type="APP:TAKEN" description="that name is taken"/>"#;

#[test]
fn by_default_the_payload_is_sent_with_its_media_type() {
    let flows = [
        flow("json", "", &set_payload("output application/json indent=false --- {a: 1}")),
        flow("text", "", r#"<set-payload value="&lt;b>"/>"#),
        flow("java", "", &set_payload("output application/java --- [{a: 1}]")),
        flow("null", "", r##"<set-payload value="#[null]"/>"##),
        flow("saved", "", &record("'done'")),
    ];
    let app = App::start(&(config("") + &flows.concat() + &echo()));
    let mut connection = app.connect();
    let json = connection.call("GET /json", &[], "");
    assert_eq!((json.outcome(), &*json.reason), ((200, r#"{"a": 1}"#), "OK"));
    assert_eq!(json.header("content-type"), ["application/json; charset=UTF-8"]);
    assert_eq!(connection.send("HEAD /json", &[], "").head().header("content-length"), ["8"]);
    let text = connection.call("GET /text", &[], "");
    assert_eq!((text.outcome(), text.header("content-type")), ((200, "<b>"), vec!["text/plain; charset=UTF-8"]));
    assert_eq!(connection.call("GET /java", &[], "").json(), json!([{"a": 1}]));
    assert_eq!(connection.call("GET /null", &[], "").header("content-length"), ["0"]);
    assert!(connection.call("POST /echo", &[], "x").header("content-type").is_empty());
    assert_eq!(connection.call("POST /echo", &["Content-Type: image/png"], "x").header("content-type"), ["image/png"]);

    assert_eq!(connection.call("GET /saved", &[], "").status, 200);
    assert_eq!(app.sandbox.lines(), ["done"]);
}

#[test]
fn a_part_of_a_document_is_sent_in_a_format_that_it_fits() {
    let app = App::start(&(config("") + &flow("part", "", r##"<set-payload value="#[payload.a]"/>"##)));
    let cases = [
        ("application/json", r#"{"a": "text"}"#, "application/json; charset=UTF-8", r#""text""#),
        ("application/json", r#"{"a": []}"#, "application/json; charset=UTF-8", "[]"),
        ("application/xml", "<a>text</a>", "text/plain; charset=UTF-8", "text"),
    ];
    for (sent_type, sent, media_type, body) in cases {
        let answer = app.call("POST /part", &[&format!("Content-Type: {sent_type}")], sent);
        let compact: String = answer.body.split_whitespace().collect();
        assert_eq!((answer.header("content-type"), compact.as_str()), (vec![media_type], body));
    }
}

#[test]
fn a_content_type_of_the_apps_own_is_true_to_the_body() {
    let response = "<http:response><http:headers>#[attributes.queryParams]</http:headers></http:response>";
    let flows = [
        flow("rows", response, &set_payload("output application/java --- [{a: 1}]")),
        flow(
            "form",
            response,
            &set_payload("output multipart/form-data --- {parts: {a: {headers: {}, content: 'x'}}}"),
        ),
        flow("text", response, r#"<set-payload value="a"/>"#),
    ];
    let app = App::start(&(config("") + &flows.concat()));
    assert_eq!(app.get("/rows?Content-Type=text/csv").body, "a\n1\n");
    assert_eq!(app.get("/text?Content-Type=text/plain;charset=UTF-16BE").body, "\0a");
    let form = app.get("/form?Content-Type=multipart/mixed");
    let boundary = form.header("content-type")[0].strip_prefix("multipart/mixed; boundary=").unwrap();
    assert!(form.body.starts_with(&format!("--{}", boundary.trim_matches('"'))));
}

#[test]
fn a_response_sets_status_reason_headers_and_body() {
    let response = r##"<http:response statusCode="#[attributes.queryParams.status]" reasonPhrase="Made it">
        <http:body>#[output text/plain --- upper(payload)]</http:body>
        <http:headers>#[{'Content-Type': 'text/x-loud', a: [1, 2], a: true, none: null}]</http:headers>
      </http:response>"##;
    let app = App::start(&(config("") + &flow("make", response, r#"<set-payload value="ok"/>"#)));
    let mut connection = app.connect();
    let made = connection.call("GET /make?status=201", &[], "");
    assert_eq!((made.outcome(), &*made.reason), ((201, "OK"), "Made it"));
    assert_eq!(["content-type", "a", "none"].map(|name| made.header(name).join("|")), ["text/x-loud", "1|2|true", ""]);
    assert_eq!(connection.call("GET /make?status=204", &[], "").outcome(), (204, ""));
    assert_eq!(connection.call("GET /make", &[], "").outcome(), (200, "OK"));
    assert_eq!(connection.call("GET /make?status=100", &[], "").outcome(), (500, ""));
    assert_mentions(&app.running.log(), &["[make] cannot send the response", "from 200 to 999"]);
}

#[test]
fn a_failure_gets_the_error_response() {
    let custom = r##"<http:error-response statusCode="#[vars.status]">
        <http:body>#[output application/json --- error.errorType.identifier]</http:body>
      </http:error-response>"##;
    let broken =
        "<http:error-response statusCode=\"400\"><http:body>#[1 / sizeOf(payload)]</http:body></http:error-response>";
    let handler =
        r#"<error-handler><on-error-continue><set-payload value="fine"/></on-error-continue></error-handler>"#;
    let flows = [
        flow("default", "", FAIL),
        flow("status", r#"<http:error-response statusCode="422"/>"#, FAIL),
        flow("custom", custom, FAIL),
        flow("broken", broken, FAIL),
        flow("handled", custom, &format!("{FAIL}{handler}")),
    ];
    let app = App::start(&(config("") + &flows.concat()));
    let default = app.get("/default");
    assert_eq!(default.outcome(), (500, "that name is taken"));
    assert_eq!(default.header("content-type"), ["text/plain; charset=UTF-8"]);
    assert_eq!(app.get("/status").outcome(), (422, "that name is taken"));
    assert_eq!(app.get("/custom").outcome(), (409, r#""TAKEN""#));
    assert_eq!(app.get("/broken").status, 500);
    assert_eq!(app.get("/handled").outcome(), (200, "fine"));
}

#[test]
fn the_default_error_response_holds_no_secret() {
    let fail = r#"<raise-error type="A:B" description="no ${crm.password}"/>"#;
    let property = r#"<global-property name="crm.password" value="sesame"/>"#;
    let app = App::start(&(config("") + property + &flow("fail", "", fail)));
    assert_eq!(app.get("/fail").outcome(), (500, "no ***"));
}

#[test]
fn a_value_cannot_add_a_header_or_change_the_framing() {
    let response = r##"<http:response reasonPhrase="#[attributes.queryParams.value]">
        <http:headers>#[{(attributes.queryParams.name): attributes.queryParams.value}]</http:headers>
      </http:response>"##;
    let app = App::start(&(config("") + &flow("set", response, r#"<set-payload value="body"/>"#)));
    let answer = app.get("/set?name=a&value=1%0D%0AAdded:%20yes");
    assert_eq!((answer.header("a"), &*answer.reason), (vec!["1  Added: yes"], "1  Added: yes"));
    assert!(answer.header("added").is_empty());
    let answer = app.get("/set?name=a:%201%0D%0AAdded&value=yes");
    assert_eq!((answer.status, answer.header("added").len()), (500, 0));
    assert_eq!(app.get("/set?name=Content-Length&value=1").body, "body");
}

#[test]
fn the_streaming_mode_chooses_chunks_or_a_length() {
    let response = "<http:response><http:headers>#[attributes.queryParams]</http:headers></http:response>";
    let flows = ["AUTO", "ALWAYS", "NEVER"].map(|mode| {
        let flow = flow(mode, response, r#"<set-payload value="body"/>"#);
        flow.replace("path=", &format!(r#"responseStreamingMode="{mode}" path="#))
    });
    let app = App::start(&(config("") + &flows.concat()));
    let cases = [
        ("/AUTO", false),
        ("/AUTO?Transfer-Encoding=chunked", true),
        ("/ALWAYS?Content-Length=4", true),
        ("/NEVER?Transfer-Encoding=chunked", false),
    ];
    for (target, is_chunked) in cases {
        let answer = app.get(target);
        assert_eq!((answer.outcome(), answer.header("content-length").is_empty()), ((200, "body"), is_chunked));
    }
    assert_eq!(app.connect().write("GET /ALWAYS HTTP/1.0\r\n\r\n").answer().header("content-length"), ["4"]);
}
