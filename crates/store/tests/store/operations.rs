//! The conformance of controls, the log of edits, reports and history.

use std::time::Duration;

use jiff::Timestamp;
use plimsoll_store::*;

use crate::conformance::{origin, page, park, parked, parking, second, source};

fn edit(subject: &str) -> Edit {
    Edit { subject: subject.into(), at: second(5), ..Edit::default() }
}

async fn log(store: &dyn Store) -> Vec<Edit> {
    store.edits(None, i64::MAX, 100).await.unwrap()
}

pub async fn orders_are_kept_and_follow_a_rename(store: &dyn Store) {
    let (a, every) = (source(store, "a").await, Some(NewSchedule::Every(Duration::from_millis(1_500))));
    for order in [Order::Pause, Order::Pause, Order::Trigger, Order::Trigger, Order::Reschedule(every.clone())] {
        store.order(order, vec![edit("a")]).await.unwrap();
    }
    store.answer_trigger("a", 1).await.unwrap();
    store.edit_source(a, SourceEdit::Keep { flow: "b".into(), fingerprint: "table".into() }).await.unwrap();
    let control = Control { paused_at: Some(second(5)), schedule: every, trigger: Some(2) };
    assert_eq!((store.controls().await.unwrap(), log(store).await.len()), (vec![("b".into(), control)], 4));
    store.answer_trigger("b", 2).await.unwrap();
    for order in [Order::Resume, Order::Reschedule(None)] {
        store.order(order, vec![edit("b")]).await.unwrap();
    }
    assert_eq!(store.controls().await.unwrap(), []);
    assert_eq!(store.edits(Some("b".into()), i64::MAX, 100).await.unwrap().len(), 6);
}

pub async fn an_undo_brings_back_the_position_and_the_seen_set(store: &dyn Store) {
    let (a, keys) = (source(store, "a").await, vec![SeenKey::Integer(7), SeenKey::Bytes(vec![1])]);
    let new_groups = vec![SeenGroup { highest: "7".into(), keys: keys.clone() }];
    store.accept(a, Acceptance { new_groups, ..page("old", "x") }).await.unwrap();
    let state = async || (store.source(a).await.unwrap().position, store.seen(a, keys.clone()).await.unwrap());
    store.change(Change::Position { source: a, fingerprint: "view".into(), position: None }, edit("a")).await.unwrap();
    assert_eq!(state().await, (None, vec![false; 2]));
    let id = log(store).await[0].id;
    assert_eq!([store.undo(id, edit("a")).await, store.undo(id, edit("a")).await], [Ok(true), Ok(false)]);
    assert_eq!(state().await, (Some("old".into()), vec![true; 2]));
    assert_eq!(store.source(a).await.unwrap().fingerprint, "table");
    assert!(store.undo(log(store).await[0].id, edit("a")).await.unwrap());
    assert_eq!(state().await, (None, vec![false; 2]));
}

pub async fn only_the_latest_edits_can_be_undone(store: &dyn Store) {
    for n in 0..=UNDO_DEPTH {
        let change = Change::Entry { partition: "p".into(), value: Some(n.to_string().into()) };
        store.change(change, edit("key")).await.unwrap();
    }
    let mut edits = log(store).await;
    assert!(!store.undo(edits.pop().unwrap().id, edit("key")).await.unwrap());
    assert!(store.undo(edits.pop().unwrap().id, edit("key")).await.unwrap());
    assert_eq!(store.get("p", "key").await.unwrap().unwrap(), "0");
}

pub async fn a_backfill_has_its_own_position(store: &dyn Store) {
    let a = source(store, "a").await;
    let id = store.add_backfill(edit("a"), "1".into(), None, "start".into()).await.unwrap();
    let arrival = Some(Arrival { at: second(6), length: 3, ids: Ids::Unknown });
    let read = Acceptance { backfill: Some(id), arrival, listed: vec![vec![1]], ..page("half", "x") };
    let block = store.accept(a, read.clone()).await.unwrap();
    assert_eq!(store.next_block(a, BlockId::default()).await.unwrap().map(|it| it.id), block);
    assert_eq!(store.sources().await.unwrap().into_iter().map(|it| it.position).collect::<Vec<_>>(), [None]);
    assert_eq!((store.seen_sizes().await.unwrap(), store.backfills(true).await.unwrap()[0].items), (vec![(id, 1)], 3));
    store.hold_backfill(id, Some("down".into())).await.unwrap();
    assert_eq!(store.backfills(true).await.unwrap()[0].error.as_deref(), Some("down"));
    assert!(!store.end_backfill(a, second(7), None).await.unwrap());
    assert!(store.end_backfill(id, second(7), Some("cancelled".into())).await.unwrap());
    assert_eq!(store.accept(a, read).await, Err(Error::Conflict));
    assert_eq!((store.backfills(true).await.unwrap(), store.seen_sizes().await.unwrap()), (vec![], vec![]));
}

pub async fn reports_add_up(store: &dyn Store) {
    let mut leases = Vec::new();
    if let Some(cluster) = store.cluster() {
        let node = cluster.join("here").await.unwrap();
        leases.push(("source 1".into(), cluster.acquire(node, "source 1").await.unwrap().unwrap().0));
    }
    let process = Process { name: "here".into(), started_at: second(1), seen_at: second(2) };
    let runs = |count| {
        let (flow, kind) = ("a".into(), "poll".into());
        vec![Runs { flow, kind, started_at: second(1), ended_at: second(2), count, items: 0, error: None }]
    };
    let report = async |report: Report, runs, is_last| {
        let reports = vec![("a".into(), report)];
        store.report(Bulletin { process: process.clone(), is_last, reports, runs }).await.unwrap();
    };
    let totals = |runs, done| Totals { runs, done, ..Totals::default() };
    let first =
        Report { last_attempt: Some(second(1)), error: Some("no".into()), totals: totals(1, 2), ..Report::default() };
    report(first.clone(), runs(1), false).await;
    assert_eq!(store.processes(second(3)).await.unwrap(), [(process.clone(), leases)]);
    report(Report { totals: totals(0, 3), error: first.error.clone(), ..Report::default() }, runs(2), false).await;
    report(Report::default(), runs(2), true).await;
    assert_eq!(store.processes(second(3)).await.unwrap(), []);
    assert_eq!(store.reports().await.unwrap()[0].2, Report { totals: totals(1, 5), ..first });
    for flow in [None, Some("a".into())] {
        assert_eq!(store.runs(flow, Timestamp::MAX, 10).await.unwrap(), runs(2));
    }
    store.forget(second(3)).await.unwrap();
    assert_eq!(store.runs(None, Timestamp::MAX, 10).await.unwrap(), []);
}

pub async fn an_item_is_traced_to_its_end(store: &dyn Store) {
    let a = source(store, "a").await;
    let arrive = async |ids| {
        let arrival = Some(Arrival { at: second(1), length: 4, ids });
        store.accept(a, Acceptance { arrival, ..page("1", "x") }).await.unwrap().unwrap()
    };
    let fates = async |id: &str| -> Vec<Fate> {
        store.sightings(id.into(), None, 10).await.unwrap().into_iter().map(|it| it.fate).collect()
    };
    let mut names = IdList::default();
    ["", "in/é.csv", "11", "x11"].into_iter().for_each(|name| names.push(name));
    let (listed, counted) = (arrive(Ids::Listed(names)).await, arrive(Ids::From(10)).await);
    assert_eq!(store.open_blocks().await.unwrap()[0].arrival, Ok((second(1), 4)));
    let parkings = vec![parking(origin(listed.0, 1), "é"), parking(origin(listed.0, 3), "x")];
    let outcomes = Outcomes { at: second(2), blocks: vec![(listed, None)], parked: parkings, ..Outcomes::default() };
    store.settle(a, outcomes).await.unwrap();
    store.forget(second(9)).await.unwrap();
    assert_eq!(fates("11").await, [Fate::InBlock("".into()), Fate::Done(Some(second(2)))]);
    assert!(matches!(&fates("é.csv").await[..], [Fate::Parked { error, .. }] if error == "A:B: no"));
    assert_eq!([fates("1").await, fates("14").await, fates("010").await].concat(), []);

    let (blocks, replayed) = (vec![(counted, None)], vec![origin(listed.0, 1)]);
    store.settle(a, Outcomes { at: second(3), blocks, replayed, ..Outcomes::default() }).await.unwrap();
    store.discard_parked(ParkedFilter::default()).await.unwrap();
    assert_eq!(fates("in/é.csv").await, [Fate::Replayed(second(3))]);
    assert!(matches!(fates("x11").await[..], [Fate::Discarded(_)]));
    store.forget(Timestamp::MAX).await.unwrap();
    assert_eq!(fates("11").await, []);
}

pub async fn parked_items_are_chosen_by_time_and_error(store: &dyn Store) {
    let a = source(store, "a").await;
    let failed = |index: u32, error_type: &str, message: &str| {
        let (error_type, message) = (error_type.into(), message.into());
        let failure = Failure { error_type, message, step: None, at: second(index.into()) };
        Parking { failure, ..parking(origin(1, index), "id") }
    };
    park(store, a, vec![failed(1, "A", "100% it's"), failed(2, "A", "100 its"), failed(3, "B", "100% it's")]).await;
    let all = ParkedFilter::default;
    assert_eq!(store.parked_counts(all()).await.unwrap(), [(a, "A".into(), 2), (a, "B".into(), 1)]);
    let between = ParkedFilter { since: Some(second(2)), until: Some(second(3)), ..all() };
    assert_eq!(store.parked_counts(between).await.unwrap(), [(a, "A".into(), 1)]);
    let by_error = ParkedFilter { error_type: Some("A".into()), message: Some("% it'".into()), ..all() };
    store.restart_journals(by_error.clone(), "first".into()).await.unwrap();
    assert_eq!(store.journal(a, origin(1, 1)).await.unwrap(), ["first"]);
    assert_eq!(store.parked(by_error.clone(), ParkedId::default(), 9).await.unwrap().len(), 1);
    assert_eq!(store.discard_parked(by_error).await.unwrap(), 1);
    assert_eq!(parked(store).await.iter().map(|it| it.origin.index).collect::<Vec<_>>(), [2, 3]);
}
