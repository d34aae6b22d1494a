//! Credentials, and where they do not go.

use crate::support::{assert_mentions, scheduled};
use crate::*;

const PAGED: &str = r#"<plimsoll:emit-new id="id"/><plimsoll:url-paging next="next"/>"#;

fn authenticated(api: &Api, how: &str, flows: &str) -> Sandbox {
    Sandbox::with_app(&(api.config(&format!("<http:authentication>{how}</http:authentication>"), "") + flows))
}

/// Issues `access-N` and `refresh-N`, and takes each refresh token once.
fn issuer() -> (Server, String) {
    let issued = Mutex::new(0);
    let server = Server::new(move |seen| {
        let mut issued = issued.lock();
        if seen.text() != format!("grant_type=refresh_token&refresh_token=refresh-{issued}") {
            return server::json(400, r#"{"error": "invalid_grant"}"#);
        }
        *issued += 1;
        ok(json!({"access_token": format!("access-{issued}"), "refresh_token": format!("refresh-{issued}")}))
    });
    let grant = format!(
        r#"<plimsoll:oauth-refresh-token clientId="me" clientSecret="hunter2" refreshToken="refresh-0"
           tokenUrl="http://127.0.0.1:{}/token"/>"#,
        server.port
    );
    (server, grant)
}

#[test]
fn credentials_go_to_each_page_of_their_origin_and_to_no_other() {
    let (_issuer, grant) = issuer();
    for (how, sign) in [
        (r#"<plimsoll:bearer token="hunter2"/>"#, r#""authorization", "Bearer hunter2""#),
        (r##"<plimsoll:api-key value="#['hunter' ++ '2']"/>"##, r#""x-api-key", "hunter2""#),
        (r#"<plimsoll:api-key value="hunter2" param="key"/>"#, "key=hunter2"),
        (r#"<http:basic-authentication username="me" password="hunter2"/>"#, "Basic bWU6aHVudGVyMg=="),
        (&grant, "Bearer access-1"),
    ] {
        let stranger = Server::new(|seen| {
            let home = format!("http://{}/items?n=4", param(seen, "back").unwrap());
            ok(json!({"data": numbered([3]), "next": home}))
        });
        let port = stranger.port;
        let api = Api::new(Vec::new(), move |seen, _| {
            let echo = param(seen, "key").map(|key| format!("&key={key}")).unwrap_or_default();
            let (id, next) = match number(seen, "n") {
                None => (1, Some("?n=2".to_owned())),
                Some(2) => (2, Some(format!("http://127.0.0.1:{port}/?back={}{echo}", seen.header("host")))),
                Some(_) => (4, None),
            };
            with_headers(200, "Set-Cookie: session=hunter2\n", json!({"data": numbered([id]), "next": next}))
        });
        let header = r#"<http:polling-request-headers><http:polling-request-header key="X-Own" value="hunter2"/>
            </http:polling-request-headers>"#;
        let app = authenticated(&api, how, &flow(r#"splitExpression="data""#, &format!("{PAGED}{header}")));
        assert_eq!(app.run(), [1, 2, 3, 4]);
        let seen: Vec<_> = api.server.seen().iter().chain(&stranger.seen()).map(|seen| format!("{seen:?}")).collect();
        assert!(seen[..2].iter().all(|request| request.contains(sign)), "{seen:#?}");
        for request in &seen[2..] {
            let request = request.replace(r#"("cookie", "session=hunter2")"#, "a cookie");
            assert!(!["hunter2", "authorization", "a cookie"].iter().any(|it| request.contains(it)), "{request}");
        }
    }
}

#[test]
fn the_commands_headers_and_login_stay_with_the_source() {
    let stranger = Server::new(|_| ok(json!([{"id": 2}])));
    let link = format!("Link: <http://127.0.0.1:{}/>; rel=next\n", stranger.port);
    let api = Api::new(Vec::new(), move |_, _| with_headers(200, &link, json!([{"id": 1}])));
    let url = api.url().replace("//", "//me:hunter%32@");
    let output = Sandbox::new().plimsoll(&["poll", &url, "--id", "id", "--once", "--header", "X-Key: #[hunter2]"], 0);
    assert_eq!(ids(&output.stdout), [1, 2]);
    let sent = |server: &Server| [server.headers("x-key"), server.headers("authorization")].concat();
    assert_eq!([sent(&api.server), sent(&stranger)], [["#[hunter2]", "Basic bWU6aHVudGVyMg=="], ["", ""]]);
}

/// `token-expiry`
#[test]
fn a_token_that_expires_between_pages_is_renewed_once_although_that_voids_the_cursor() {
    let (issuer, grant) = issuer();
    let api = Api::new(numbered(1..=6), |seen, items| {
        let token = seen.header("authorization").replace("Bearer ", "");
        let cursor = param(seen, "after").unwrap_or(format!("{token}:0"));
        let (owner, start) = cursor.split_once(':').map(|(owner, start)| (owner, start.parse().unwrap())).unwrap();
        match start {
            4 if token == "access-1" => server::json(401, "{}"),
            _ if owner != token => server::json(400, "{}"),
            _ => ok(
                json!({"data": slice(items, start, 2), "next": (start < 4).then(|| format!("{token}:{}", start + 2))}),
            ),
        }
    });
    let children = r#"<plimsoll:emit-new id="id"/><plimsoll:cursor-paging next="next" param="after"/>"#;
    let app = authenticated(&api, &grant, &flow(r#"splitExpression="data""#, children));
    assert_eq!(app.run(), range(1, 6));
    assert_eq!(issuer.seen().len(), 2);
    assert_eq!(app.run(), NOTHING);
}

#[test]
fn a_sample_reads_one_page_and_keeps_only_the_rotated_token() {
    let ((issuer, grant), api) = (issuer(), Api::new(numbered([3, 2, 1]), |seen, items| after(seen, items, 1)));
    let children = r#"<plimsoll:emit-new id="id"/><plimsoll:cursor-paging next="next" param="after"/>"#;
    let app = authenticated(&api, &grant, &flow(r#"splitExpression="data" plimsoll:order="newest-first""#, children));
    assert_mentions(&app.plimsoll(&["sample", "app.xml", "watch"], 0).stdout, &["id", "3"]);
    assert_eq!(api.server.seen().len(), 1);
    assert_eq!(app.run(), [1, 2, 3]);
    assert_eq!(issuer.seen().len(), 2);
}

#[test]
fn a_rotated_token_is_stored_before_its_access_token_is_used() {
    let (issuer, grant) = issuer();
    let server = Server::raw(|seen, stream| match seen.header("authorization").as_str() {
        "Bearer access-1" => std::io::Read::read(stream, &mut [0]).and(server::hang_up()),
        _ => std::io::Write::write_all(stream, &ok(json!({}))),
    });
    let api = Api { server, items: Arc::default() };
    let each =
        r##"<parallel-foreach collection="#[1 to 8]"><http:request config-ref="api" path="/"/></parallel-foreach>"##;
    let app = authenticated(&api, &grant, &scheduled(each));
    let running = app.start(&[]);
    support::eventually("the first use of the token", || !api.server.seen().is_empty());
    drop(running);
    app.once();
    assert_eq!(issuer.seen().len(), 2);

    std::fs::remove_dir_all(app.path(".plimsoll")).unwrap();
    let (_, log) = app.once_with(&[], 1);
    assert_mentions(&log, &["set a new `refreshToken`"]);
    assert!(!log.contains("refresh-0") && !log.contains("hunter2"), "{log}");
}

#[test]
fn a_token_that_expires_during_a_pause_is_renewed() {
    let ((issuer, grant), first) = (issuer(), First::default());
    let api = Api::new(numbered(1..=4), move |seen, items| match number(seen, "after") {
        Some(2) if first.time() => with_headers(429, "Retry-After: 1\n", json!({})),
        Some(2) if seen.header("authorization") == "Bearer access-1" => server::json(401, "{}"),
        _ => after(seen, items, 2),
    });
    let children = r#"<plimsoll:emit-new id="id"/><plimsoll:cursor-paging next="next" param="after"/>"#;
    let app = authenticated(&api, &grant, &flow(r#"splitExpression="data""#, children));
    assert_eq!((app.run(), issuer.seen().len()), (range(1, 4), 2));
}
