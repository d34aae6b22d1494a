//! An outage holds a job, and fails none of its records.

use crate::server::Server;
use crate::support::{Sandbox, assert_mentions, eventually, record, scheduled};
use crate::*;

#[test]
fn steps_aggregators_and_on_complete_wait_until_it_is_over() {
    let server = Server::serving(0);
    let steps = [step("s", "", &(server.call("payload") + &aggregator(r#"size="2""#, &server.call("'group'"))))];
    let sandbox = app("1 to 2", &job_with("", &steps, &server.call("'end'")));
    let running = sandbox.start(&[]);
    for (outages, served) in [(1, 2), (2, 3), (3, 4)] {
        eventually("it is held", || running.log().matches("held by an outage").count() >= outages);
        if outages == 1 {
            eventually("the status says so", || sandbox.json("status app.xml")["jobs"][0]["held"].is_string());
        }
        server.serve(served);
    }
    eventually("it ends", || running.log().contains("Successful records: 2. Failed Records: 0"));
    eventually("the status says so", || sandbox.json("status app.xml")["jobs"][0]["held"].is_null());
    assert!(running.terminate().success());
    assert_eq!(server.served(), ["1", "2", "group", "end"]);
}

#[test]
fn once_gives_up_and_keeps_the_work() {
    let server = Server::serving(2);
    let sandbox = app("1 to 5", &job("", &[step("s", "", &server.call("payload"))]));
    assert_mentions(&sandbox.once_with(&[], 1).1, &["gave up on the outage"]);
    assert!(sandbox.parked().is_empty() && sandbox.waiting() == 3);
    server.serve(usize::MAX);
    assert_eq!(sandbox.resume(0).0, ["end 5/0/5"]);
    assert_eq!(server.served(), ["1", "2", "3", "4", "5"]);
}

#[test]
fn a_job_that_starts_a_held_one_is_held_too() {
    let inner = job("", &[step("s", "", &Server::serving(0).call("payload"))]);
    let outer = job_with("", &[step("s", "", &inner)], "").replacen(r#""job""#, r#""outer""#, 1);
    let sandbox = app("(1 to 40) map [$]", &outer);
    let running = sandbox.start(&[]);
    eventually("it is held", || running.log().contains("`outer` is held"));
    running.terminate();
    assert_eq!((sandbox.waiting(), &sandbox.json("state get app.xml outer")["waiting"]), (32, &8.into()));
}

#[test]
fn a_scheduler_cannot_pile_up_instances_behind_it() {
    let server = Server::serving(0);
    let job = job("", &[step("s", "", &server.call("payload"))]);
    let sandbox = Sandbox::with_app(&scheduled(&(set_payload("[1]") + &job + &record("'loaded'"))));
    let running = sandbox.start(&[]);
    eventually("a load is refused", || running.log().contains("has 32 instances waiting"));
    running.terminate();
    assert_eq!((sandbox.waiting(), sandbox.lines().len()), (32, 32));
}
