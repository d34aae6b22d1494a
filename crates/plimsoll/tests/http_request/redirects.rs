use crate::server::{Server, reply};
use crate::support::{Sandbox, assert_mentions, scheduled};
use crate::{api, attempt, authentication, fail, get, part, request, run};

/// Sends `/302` on to `location` with that status, and so on.
fn redirecting(location: String) -> Server {
    Server::new(move |seen| match seen.target()[1..].parse() {
        Ok(status) => reply(status, &format!("Location: {location}\nSet-Cookie: session=1\n"), ""),
        Err(_) => reply(200, "", ""),
    })
}

#[test]
fn the_status_decides_whether_method_and_body_are_kept() {
    let server = redirecting("there".into());
    let post =
        |status| request(&format!(r#"method="POST" path="/{status}""#), &part("body", "output text/plain --- 'abc'"));
    run(&api(server.port, "", ""), &[301, 302, 303, 307, 308].map(post).concat());
    let second = server.seen().into_iter().skip(1).step_by(2);
    let second: Vec<_> =
        second.map(|seen| format!("{} {}{}", seen.line, seen.header("content-type"), seen.text())).collect();
    let (kept, dropped) = ("POST /there text/plain; charset=UTF-8abc", "GET /there ");
    assert_eq!(second, [kept, dropped, dropped, kept, kept]);
}

#[test]
fn a_put_that_becomes_a_get_has_a_warning_and_no_headers_of_its_body() {
    let server = redirecting("/there".into());
    let parts =
        part("body", "output text/plain --- 'abc'") + &part("headers", "{'Content-Language': 'en', Digest: 'x'}");
    let steps = ["PUT", "POST"].map(|method| request(&format!(r#"method="{method}" path="/302""#), &parts));
    let (_, log) = Sandbox::with_app(&(api(server.port, "", "") + &scheduled(&steps.concat()))).once_with(&[], 0);
    assert_mentions(&log, &["a 302 turned the PUT of"]);
    assert_eq!(log.matches("a 302 turned").count(), 1, "{log}");
    let second = &server.seen()[1];
    assert_eq!([second.header("content-language"), second.header("digest")], ["", ""]);
}

#[test]
fn a_redirect_that_is_not_followed_is_a_good_response() {
    let server = redirecting("/there".into());
    assert_eq!(
        run(&api(server.port, "", ""), &attempt(&request(r#"path="/302" followRedirects="false""#, ""))),
        ["302"]
    );
}

#[test]
fn credentials_follow_a_redirect_only_within_their_origin() {
    let other = Server::new(|_| reply(401, "WWW-Authenticate: Basic realm=\"a\"\n", ""));
    let (staying, leaving) = (redirecting("/there".into()), redirecting(format!("http://127.0.0.1:{}/", other.port)));
    let headers = part("headers", "{'X-Shop-Pass': 'k', Cookie: 'own=1', Accept: 'text/csv'}");
    for (server, is_preemptive) in [(&staying, true), (&leaving, true), (&leaving, false)] {
        let login = format!(r#"<http:basic-authentication username="a" password="b" preemptive="{is_preemptive}"/>"#);
        run(&api(server.port, "", &authentication(&login)), &attempt(&request(r#"path="/307""#, &headers)));
    }
    let names = ["authorization", "x-shop-pass", "cookie", "accept"];
    assert_eq!(names.map(|name| staying.seen()[1].header(name)), ["Basic YTpi", "k", "own=1; session=1", "text/csv"]);
    assert_eq!(names.map(|name| other.headers(name)), ["", "", "", "text/csv"].map(|value| [value; 2]));
}

#[test]
fn a_loop_or_another_scheme_is_an_error() {
    for (location, problem, requests) in [("/302", "more than 5 redirects", 6), ("file:///none", "not an HTTP URL", 1)]
    {
        let server = redirecting(location.into());
        assert_mentions(&fail(&api(server.port, "", ""), &get("/302")), &["HTTP:CONNECTIVITY", problem]);
        assert_eq!(server.seen().len(), requests);
    }
}
