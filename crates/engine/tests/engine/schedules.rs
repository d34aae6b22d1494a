//! When polls and scheduled runs fire.

use std::sync::Arc;
use std::time::Duration;

use jiff::tz::TimeZone;
use plimsoll_model::{Cron, Flow, MissedTicks, Polling, Schedule, Step, Timing, Trigger};
use plimsoll_sdk::*;
use plimsoll_testkit::Rig;
use tokio::time::{Instant, sleep};

use crate::running::{Notes, Running, call, every, polled, slow_call};
use crate::{HOUR, MINUTE, NOTHING, SECOND, at};

pub fn scheduled(schedule: Schedule, missed_ticks: MissedTicks, disallow_concurrent: bool, step: Step) -> Flow {
    let trigger = Some(Trigger::Scheduler { timing: Timing { schedule, missed_ticks }, disallow_concurrent });
    Flow { name: "test".into(), trigger, steps: vec![step], ..Flow::default() }
}

pub fn hourly() -> Schedule {
    Schedule::Cron(Cron::parse("0 0 * * * ?", TimeZone::UTC).unwrap())
}

/// A step that notes how many seconds have passed when it begins.
pub fn timed(notes: &Notes, takes: Duration) -> Step {
    let began = Instant::now();
    call(notes, move |_, notes| async move {
        notes.add(began.elapsed().as_secs().to_string());
        sleep(takes).await;
        Ok(())
    })
}

#[tokio::test(start_paused = true)]
async fn scheduled_runs_overlap_unless_the_flow_forbids_it() {
    let all = &["0", "10", "20", "30", "40"][..];
    let cases = [(false, None, all), (true, None, &["0", "30"]), (false, Some(2), &["0", "10", "30", "40"])];
    for (disallow_concurrent, max_concurrency, begun) in cases {
        let (rig, notes) = (Rig::new(), Notes::default());
        let flow = scheduled(every(10 * SECOND), MissedTicks::Latest, disallow_concurrent, timed(&notes, 25 * SECOND));
        Running::start(&rig, Flow { max_concurrency, ..flow }).stop_after(45 * SECOND).await;
        assert_eq!(notes.all(), begun);
    }
}

#[tokio::test(start_paused = true)]
async fn a_start_delay_is_kept_and_a_stopped_flow_does_not_fire() {
    for (stopped, begun) in [(false, &["7", "17"][..]), (true, &NOTHING)] {
        let (rig, notes) = (Rig::new(), Notes::default());
        let schedule = Schedule::Fixed { period: 10 * SECOND, start_delay: 7 * SECOND };
        let flow = scheduled(schedule, MissedTicks::Latest, false, timed(&notes, SECOND));
        Running::start(&rig, Flow { stopped, ..flow }).stop_after(20 * SECOND).await;
        assert_eq!(notes.all(), begun);
    }
}

#[tokio::test(start_paused = true)]
async fn ticks_that_fall_while_the_app_is_down_follow_the_policy() {
    for (policy, missed) in [(MissedTicks::Skip, 0), (MissedTicks::Latest, 1), (MissedTicks::All, 4)] {
        let (rig, notes) = (Rig::new(), Notes::default());
        let flow = || scheduled(hourly(), policy, false, timed(&notes, Duration::ZERO));
        rig.set_time(at("09:40:00"));
        Running::start(&rig, flow()).stop_after(10 * MINUTE).await;
        rig.set_time(at("13:10:00"));
        Running::start(&rig, flow()).stop_after(55 * MINUTE).await;
        assert_eq!(notes.all(), [vec!["0"; missed], vec!["3000"]].concat(), "{policy:?}");
        Running::start(&rig, flow()).stop_after(MINUTE).await;
        assert_eq!(notes.all().len(), missed + 1, "a restart does not repeat a tick");
    }
}

#[tokio::test(start_paused = true)]
async fn a_tick_whose_run_is_killed_fires_again() {
    let (rig, notes) = (Rig::new(), Notes::default());
    let flow = || scheduled(hourly(), MissedTicks::Latest, false, slow_call(&notes, 10 * SECOND));
    rig.set_time(at("09:59:55"));
    let running = Running::start(&rig, flow());
    sleep(10 * SECOND).await;
    running.kill().await;
    Running::start(&rig, flow()).stop_after(MINUTE).await;
    assert_eq!(notes.all().len(), 1);
}

#[tokio::test(start_paused = true)]
async fn a_clock_that_is_set_back_does_not_stall_a_fixed_frequency() {
    let (rig, notes) = (Rig::new(), Notes::default());
    let running = Running::start(&rig, scheduled(every(MINUTE), MissedTicks::Latest, false, timed(&notes, SECOND)));
    sleep(SECOND).await;
    rig.set_time(rig.now() - 24 * HOUR);
    running.stop_after(5 * MINUTE).await;
    assert!(notes.all().len() >= 5);
}

#[tokio::test(start_paused = true)]
async fn a_tick_stored_under_a_wrong_clock_does_not_silence_a_cron() {
    let (rig, notes) = (Rig::new(), Notes::default());
    for (year, runs) in [(2099, 1), (2026, 2)] {
        rig.set_time(format!("{year}-01-05T09:59Z").parse().unwrap());
        let flow = scheduled(hourly(), MissedTicks::Latest, false, timed(&notes, SECOND));
        Running::start(&rig, flow).stop_after(5 * MINUTE).await;
        assert_eq!(notes.all().len(), runs);
    }
}

#[tokio::test(start_paused = true)]
async fn a_tick_whose_poll_failed_fires_again_after_a_restart() {
    let (rig, notes) = (Rig::new(), Notes::default());
    rig.set_time(at("09:59:00"));
    for fails_until in [HOUR, Duration::ZERO] {
        let source = Slow { notes: notes.clone(), began: Instant::now(), takes: SECOND, fails_until };
        let trigger = Some(Trigger::Polling(Polling::new(Arc::new(source), hourly())));
        Running::start(&rig, Flow { trigger, ..Flow::default() }).stop_after(5 * MINUTE).await;
    }
    assert_eq!(notes.all(), ["0"]);
}

/// Notes when each poll begins, and then takes a while, or fails.
struct Slow {
    notes: Notes,
    began: Instant,
    takes: Duration,
    fails_until: Duration,
}

#[async_trait]
impl PollingSource for Slow {
    fn info(&self) -> SourceInfo {
        SourceInfo::new("slow", Guarantee::EveryPoll)
    }

    async fn poll(&self, _: &mut PollContext<'_>) -> Result<(), Error> {
        if self.began.elapsed() < self.fails_until {
            return Err(Error::outage("SLOW:CONNECTIVITY", "refused"));
        }
        self.notes.add(self.began.elapsed().as_secs().to_string());
        sleep(self.takes).await;
        Ok(())
    }
}

async fn polls(period: Duration, takes: Duration, fails_until: Duration, run_for: Duration) -> (Vec<String>, bool) {
    let (rig, notes) = (Rig::new(), Notes::default());
    let source = Slow { notes: notes.clone(), began: Instant::now(), takes, fails_until };
    let running = Running::start(&rig, polled(source, period, timed(&Notes::default(), SECOND)));
    let tally = running.stop_after(run_for).await;
    (notes.all(), tally.is_clean())
}

#[tokio::test(start_paused = true)]
async fn polls_never_overlap_and_the_ticks_between_count_as_one() {
    assert_eq!(polls(10 * SECOND, 25 * SECOND, Duration::ZERO, MINUTE).await.0, ["0", "25", "50"]);
}

#[tokio::test(start_paused = true)]
async fn a_trigger_waits_for_the_poll_under_way() {
    let (rig, notes) = (Rig::new(), Notes::default());
    let source = Slow { notes: notes.clone(), began: Instant::now(), takes: 25 * SECOND, fails_until: Duration::ZERO };
    let running = crate::operating::start(&rig, polled(source, HOUR, timed(&Notes::default(), SECOND)));
    sleep(5 * SECOND).await;
    crate::operating::order(&rig, plimsoll_store::Order::Trigger).await;
    running.stop_after(2 * MINUTE).await;
    assert_eq!(notes.all(), ["0", "25"]);
}

/// Panics in each poll.
struct Faulty(Notes);

#[async_trait]
impl PollingSource for Faulty {
    fn info(&self) -> SourceInfo {
        SourceInfo::new("faulty", Guarantee::EveryPoll)
    }

    async fn poll(&self, _: &mut PollContext<'_>) -> Result<(), Error> {
        self.0.add("poll");
        panic!("a connector's bug")
    }
}

#[tokio::test(start_paused = true)]
async fn a_poll_that_panics_is_reported_and_the_next_one_comes() {
    let (rig, notes) = (Rig::new(), Notes::default());
    let running = crate::operating::start(&rig, polled(Faulty(notes.clone()), MINUTE, timed(&notes, SECOND)));
    assert!(!running.stop_after(150 * SECOND).await.is_clean());
    assert_eq!(notes.all().len(), 3);
    assert!(crate::operating::report(&rig).await.error.is_some());
}

#[tokio::test(start_paused = true)]
async fn a_source_that_never_answers_is_cut_off_and_polled_again() {
    let (begun, is_clean) = polls(MINUTE, 1_000 * HOUR, Duration::ZERO, 11 * MINUTE).await;
    assert_eq!((begun, is_clean), (vec!["0".into(), "300".into(), "600".into()], false));
}

#[tokio::test(start_paused = true)]
async fn a_daily_poll_that_meets_an_outage_does_not_wait_a_day() {
    assert_eq!(polls(24 * HOUR, SECOND, 5 * MINUTE, HOUR).await.0.len(), 1);
}
