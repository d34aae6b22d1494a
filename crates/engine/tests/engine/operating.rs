//! What operators order, and what they are told.

use jiff::Timestamp;
use plimsoll_engine::inspect::backfill_position;
use plimsoll_model::{Flow, MissedTicks, Trigger};
use plimsoll_sdk::Error;
use plimsoll_store::{ControlStore, Edit, HistoryStore, NewSchedule, Order, Report};
use plimsoll_testkit::Rig;
use tokio::time::sleep;

use crate::running::{Notes, Running, call, every, polled, slow_call};
use crate::schedules::{hourly, scheduled, timed};
use crate::table::{READINGS, Reading, Table};
use crate::{HOUR, MINUTE, SECOND, at};

pub fn start(rig: &Rig, flow: Flow) -> Running {
    Running::of(rig.engine(vec![flow], rig.store().clone()).looking_every(SECOND / 2))
}

fn edit() -> Edit {
    Edit { subject: "test".into(), ..Edit::default() }
}

pub async fn order(rig: &Rig, order: Order) {
    rig.store().order(order, vec![edit()]).await.unwrap();
}

pub async fn report(rig: &Rig) -> Report {
    rig.store().reports().await.unwrap().remove(0).2
}

async fn backfill(rig: &Rig, flow: &Flow, from: &str, to: &str) {
    let Some(Trigger::Polling(polling)) = &flow.trigger else { panic!("it does not poll") };
    let position = backfill_position((from, Some(to)), None, polling).unwrap();
    rig.store().add_backfill(edit(), from.into(), Some(to.into()), position).await.unwrap();
}

fn table_of(reading: Reading, rows: i64) -> Table {
    let table = Table::new(reading);
    (1..=rows).for_each(|id| table.put(id, id));
    table
}

#[tokio::test(start_paused = true)]
async fn a_paused_flow_runs_only_for_a_trigger_and_then_once_for_the_ticks_that_it_missed() {
    for (missed_ticks, begun) in
        [(MissedTicks::Latest, &["0", "25", "45", "50"][..]), (MissedTicks::Skip, &["0", "25", "50"])]
    {
        let (rig, notes) = (Rig::new(), Notes::default());
        let running = start(&rig, scheduled(every(10 * SECOND), missed_ticks, false, timed(&notes, SECOND)));
        sleep(5 * SECOND + SECOND / 4).await;
        for next in [Order::Pause, Order::Trigger] {
            order(&rig, next).await;
            sleep(20 * SECOND).await;
        }
        order(&rig, Order::Resume).await;
        running.stop_after(8 * SECOND).await;
        assert_eq!(
            (notes.all(), rig.store().controls().await.unwrap()),
            (begun.iter().map(|it| it.to_string()).collect(), vec![])
        );
    }
}

#[tokio::test(start_paused = true)]
async fn a_trigger_waits_for_a_run_that_it_may_not_overlap() {
    let (rig, notes) = (Rig::new(), Notes::default());
    let running = start(&rig, scheduled(every(HOUR), MissedTicks::Latest, true, timed(&notes, 20 * SECOND)));
    sleep(5 * SECOND).await;
    order(&rig, Order::Trigger).await;
    running.stop_after(MINUTE).await;
    assert_eq!(notes.all(), ["0", "20"]);
}

#[tokio::test(start_paused = true)]
async fn a_new_schedule_holds_at_once_and_after_a_restart() {
    let (rig, notes) = (Rig::new(), Notes::default());
    rig.set_time(at("10:00:00"));
    let [first, second] = [(); 2].map(|()| scheduled(every(HOUR), MissedTicks::Latest, false, timed(&notes, SECOND)));
    let running = start(&rig, first);
    sleep(5 * SECOND).await;
    order(&rig, Order::Reschedule(Some(NewSchedule::Every(20 * SECOND)))).await;
    sleep(40 * SECOND).await;
    order(&rig, Order::Reschedule(Some(NewSchedule::Cron { expression: "30 * * * * ?".into(), zone: None }))).await;
    running.stop_after(MINUTE).await;
    start(&rig, second).stop_after(MINUTE).await;
    assert_eq!(notes.all(), ["0", "20", "40", "90", "150"]);
}

#[tokio::test(start_paused = true)]
async fn a_restart_does_not_repeat_a_tick_of_a_schedule_that_came_back_while_it_ran() {
    let (rig, notes) = (Rig::new(), Notes::default());
    let flow = || scheduled(hourly(), MissedTicks::Latest, false, timed(&notes, SECOND));
    rig.set_time(at("09:58:00"));
    Running::start(&rig, flow()).stop_after(SECOND).await;
    order(&rig, Order::Reschedule(Some(NewSchedule::Every(HOUR)))).await;
    let running = start(&rig, flow());
    sleep(5 * SECOND).await;
    order(&rig, Order::Reschedule(None)).await;
    running.stop_after(3 * MINUTE).await;
    Running::start(&rig, flow()).stop_after(MINUTE).await;
    assert_eq!(notes.all(), ["0", "119"]);
}

#[tokio::test(start_paused = true)]
async fn a_backfill_says_what_holds_it() {
    let (rig, table) = (Rig::new(), table_of(Reading::Paged, 4));
    let flow = polled(table.clone(), HOUR, slow_call(&Notes::default(), SECOND));
    backfill(&rig, &flow, "1", "4").await;
    table.data().fails_after = Some(0);
    let (running, stored) = (start(&rig, flow), async || rig.store().backfills(false).await.unwrap().remove(0));
    sleep(5 * SECOND).await;
    let held = stored().await;
    assert!(held.error.is_some() && held.ended_at.is_none(), "{held:?}");
    table.data().fails_after = None;
    running.stop_after(MINUTE).await;
    let ended = stored().await;
    assert_eq!((ended.error, ended.items), (None, 4));
}

#[tokio::test(start_paused = true)]
async fn a_pause_breaks_off_a_long_read_which_then_goes_on() {
    let (rig, table, notes) = (Rig::new(), table_of(Reading::Paged, 20_000), Notes::default());
    table.data().page_size = 500;
    let running = start(&rig, polled(table.clone(), HOUR, slow_call(&notes, SECOND / 10)));
    sleep(SECOND).await;
    order(&rig, Order::Pause).await;
    sleep(2 * MINUTE).await;
    assert!((1..15_000).contains(&notes.all().len()), "{}", notes.all().len());
    order(&rig, Order::Resume).await;
    assert_eq!((running.stop_after(2 * MINUTE).await.done(), notes.all().len()), (20_000, 20_000));
}

#[tokio::test(start_paused = true)]
async fn a_backfill_delivers_its_range_whatever_write_a_crash_falls_on() {
    for reading in READINGS {
        plimsoll_testkit::crash_test(async |rig| {
            let table = table_of(reading, 9);
            assert_eq!(table.poll(rig).await.len(), 9);
            backfill(rig, &polled(table.clone(), HOUR, slow_call(&Notes::default(), SECOND)), "3", "7").await;
            table.put(10, 10);
            let mut delivered = table.poll(rig).await;
            delivered.sort();
            assert_eq!(delivered, ["10", "3", "4", "5", "6", "7"]);
            assert!(table.poll(rig).await.is_empty() && rig.store().backfills(true).await.unwrap().is_empty());
        })
        .await;
    }
}

#[tokio::test(start_paused = true)]
async fn a_long_backfill_takes_turns_with_the_polls() {
    let (rig, table, notes) = (&mut Rig::new(), table_of(Reading::Paged, 20_000), Notes::default());
    table.data().page_size = 500;
    table.poll(rig).await;
    let flow = polled(table.clone(), SECOND, slow_call(&notes, SECOND / 10));
    backfill(rig, &flow, "1", "20000").await;
    let running = start(rig, flow);
    sleep(2 * SECOND).await;
    table.put_text(20_001, 20_001, "new");
    assert_eq!(running.stop_after(2 * MINUTE).await.done(), 20_001);
    assert!(notes.all().iter().position(|note| note == "new").unwrap() < 15_000);
}

#[tokio::test(start_paused = true)]
async fn reports_tell_nothing_new_from_a_failure_and_a_hold() {
    let (rig, table, notes) = (Rig::new(), table_of(Reading::Paged, 2), Notes::default());
    let step = call(&notes, |text, notes| async move {
        if text == "3" && notes.all().is_empty() { Err(Error::outage("HTTP:CONNECTIVITY", "refused")) } else { Ok(()) }
    });
    rig.set_time(at("10:00:00"));
    let running = start(&rig, polled(table.clone(), 10 * SECOND, step));
    sleep(38 * SECOND).await;
    let Report { last_success, last_found, next_run, totals, .. } = report(&rig).await;
    assert_eq!([last_found, last_success, next_run], ["10:00:00", "10:00:30", "10:00:40"].map(|it| Some(at(it))));
    assert_eq!((totals.runs, totals.empty_polls, totals.polled, totals.done), (4, 3, 2, 2));
    let runs = rig.store().runs(None, Timestamp::MAX, 9).await.unwrap();
    assert_eq!(runs.iter().map(|it| (it.count, it.items)).collect::<Vec<_>>(), [(3, 0), (1, 2)]);

    table.put(3, 3);
    sleep(10 * SECOND).await;
    assert!(report(&rig).await.held.unwrap().contains("refused"));
    notes.add("the outage is over");
    table.data().fails_after = Some(0);
    running.stop_after(MINUTE).await;
    let Report { held, error, totals, .. } = report(&rig).await;
    assert!(held.is_none() && error.is_some() && totals.done == 3 && totals.failed_runs > 0);
}

#[tokio::test(start_paused = true)]
async fn a_short_history_is_dropped_soon_after_it_has_run_out() {
    let (rig, notes) = (Rig::new(), Notes::default());
    let flow = scheduled(every(HOUR), MissedTicks::Latest, false, timed(&notes, SECOND));
    let running = Running::of(rig.engine(vec![flow], rig.store().clone()).with_history(MINUTE));
    let runs = async || rig.store().runs(None, Timestamp::MAX, 9).await.unwrap().len();
    sleep(50 * SECOND).await;
    assert_eq!(runs().await, 1);
    sleep(2 * MINUTE).await;
    assert_eq!(runs().await, 0);
    running.stop_after(SECOND).await;
}

#[tokio::test(start_paused = true)]
async fn steps_and_skipped_ticks_are_counted() {
    let (rig, notes) = (Rig::new(), Notes::default());
    let mut flow = scheduled(every(10 * SECOND), MissedTicks::Latest, true, slow_call(&notes, 25 * SECOND));
    flow.steps.push(call(&notes, |_, _| async { Err(Error::new("APP:BAD", "no")) }));
    flow.steps.push(slow_call(&notes, SECOND));
    let mut engine = rig.engine(vec![flow], rig.store().clone());
    let (app, counts) = (engine.app(), engine.count_steps());
    Running::of(engine).stop_after(58 * SECOND).await;
    let counted: Vec<_> =
        app.flows[0].steps.iter().map(|step| counts.of(step)).map(|it| (it.runs, it.errors)).collect();
    assert_eq!((counted, report(&rig).await.totals.merged_ticks), (vec![(2, 0), (2, 2), (0, 0)], 4));
}
