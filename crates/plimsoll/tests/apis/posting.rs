//! `poll --post`, and the keys by which a receiver can tell a repeat.

use crate::*;

#[test]
fn each_item_is_posted_in_order_and_again_after_an_outage() {
    let first = First::default();
    let hook = Server::new(move |_| server::json(if first.time() { 503 } else { 200 }, "{}"));
    let (api, sandbox) = (Api::plain(numbered([1, 2])), Sandbox::new());
    let options = format!("--id id -H X-In:a --post http://127.0.0.1:{}/hook --post-header X-Out:b", hook.port);
    assert_eq!([sandbox.poll(&api, &options), sandbox.poll(&api, &options)], [NOTHING; 2]);
    let seen = hook.seen();
    assert_eq!(seen.iter().flat_map(|seen| ids(seen.text())).collect::<Vec<_>>(), [1, 1, 2]);
    let keys = hook.headers("idempotency-key");
    assert!(!keys[0].is_empty() && keys[0] == keys[1] && keys[1] != keys[2], "{keys:?}");
    assert_eq!(seen[0].line, "POST /hook");
    assert_eq!(
        ["content-type", "x-in", "x-out"].map(|name| seen[0].header(name)),
        ["application/json; charset=UTF-8", "", "b"]
    );
}

#[test]
fn a_table_and_a_folder_can_be_posted_too() {
    let (hook, sandbox) = (Server::ok(), Sandbox::new());
    let url = format!("http://127.0.0.1:{}/", hook.port);
    let database = rusqlite::Connection::open(sandbox.path("shop.db")).unwrap();
    database.execute_batch("CREATE TABLE t (id INTEGER PRIMARY KEY); INSERT INTO t VALUES (7)").unwrap();
    sandbox.write("in/a.csv", "id\n1\n");
    sandbox.plimsoll(&["poll", "sqlite:shop.db", "--table", "t", "--watermark", "id", "--once", "--post", &url], 0);
    sandbox.plimsoll(&["poll", "in", "--once", "--post", &url], 0);
    let bodies: Vec<Value> = hook.seen().iter().map(|seen| serde_json::from_str(seen.text()).unwrap()).collect();
    assert_eq!([&bodies[0]["id"], &bodies[1]["fileName"]], [&json!(7), &json!("a.csv")]);
}

#[test]
fn an_item_that_is_refused_or_redirected_is_parked() {
    let hook = Server::new(|seen| match ids(seen.text())[..] {
        [1] => server::json(400, "{}"),
        [2] => server::reply(302, "Location: /login\n", ""),
        _ => server::json(200, "{}"),
    });
    let options = format!("--id id --post http://127.0.0.1:{}/", hook.port);
    let (_, log) = Sandbox::new().poll_with(&Api::plain(numbered(1..=3)), &options, 1);
    assert!(log.contains("1 item done, 2 parked"), "{log}");
}

#[test]
fn each_step_with_an_effect_has_a_key_of_its_own_unless_the_app_says_otherwise() {
    let api = Api::plain(numbered([1]));
    let own = "<http:headers>#[{'Idempotency-Key': 'mine'}]</http:headers>";
    let steps = [
        (r#"config-ref="api" method="POST""#, ""),
        (r#"config-ref="quiet" method="DELETE" plimsoll:idempotencyKey="true""#, ""),
        (r#"config-ref="api" method="PUT""#, own),
        (r#"config-ref="api" method="GET""#, ""),
        (r#"config-ref="api" method="POST" plimsoll:idempotencyKey="false""#, ""),
        (r#"config-ref="quiet" method="POST""#, ""),
    ];
    let steps = steps.map(|(how, inner)| format!(r#"<http:request path="/" target="t" {how}>{inner}</http:request>"#));
    let quiet = api.config("", "").replace(r#""api""#, r#""quiet" plimsoll:idempotencyKey="false""#);
    let flow = flow("", r#"<plimsoll:emit-new id="id"/>"#).replace("</flow>", &(steps.concat() + "</flow>"));
    Sandbox::with_app(&(api.config("", "") + &quiet + &flow)).run();
    let keys = api.server.headers("idempotency-key");
    assert!(keys[1].len() == 36 && keys[2].len() == 36 && keys[1] != keys[2], "{keys:?}");
    assert_eq!(keys[3..], ["mine", "", "", ""]);
}

#[test]
fn a_kill_before_the_reply_repeats_only_that_call_under_its_key() {
    let id = |seen: &Seen| ids(&seen.text().replace('\n', ""))[0];
    let (first, (arrival, arrived)) = (First::default(), std::sync::mpsc::channel());
    let hook = Server::new(move |seen| {
        if seen.target() == "/pay" && id(seen) == 2 && first.time() {
            let (kill, killed) = std::sync::mpsc::channel::<()>();
            arrival.send(kill).unwrap();
            killed.recv().unwrap_err();
        }
        server::json(200, "{}")
    });
    let api = Api::plain(numbered(1..=3));
    let post =
        |path| format!(r#"<http:request method="POST" url="http://127.0.0.1:{}/{path}" target="reply"/>"#, hook.port);
    let steps = post("order") + &post("pay");
    let flow = flow("", r#"<plimsoll:emit-new id="id"/>"#).replace(&record("payload.id"), &steps);
    let app = Sandbox::with_app(&(api.config("", "") + &flow));
    let running = app.start(&[]);
    let kill = arrived.recv_timeout(std::time::Duration::from_secs(90)).unwrap();
    drop((running, kill));
    app.once();
    let calls: Vec<_> = hook.seen().iter().map(|seen| format!("{} {}", seen.target(), id(seen))).collect();
    assert_eq!(calls, ["/order 1", "/pay 1", "/order 2", "/pay 2", "/pay 2", "/order 3", "/pay 3"]);
    let mut keys = hook.headers("idempotency-key");
    assert_eq!(keys[3], keys[4]);
    keys.dedup();
    assert_eq!(keys.len(), 6);
}
