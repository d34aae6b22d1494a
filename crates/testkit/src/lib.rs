//! Tests for polling sources, on the real engine and store, with a scripted clock and crashes.
//!
//! Write a scenario against a [`Rig`], and give it to [`crash_test`]:
//!
//! ```
//! # use plimsoll_sdk::{Error, Guarantee, Item, Message, PollContext, PollingSource, SourceInfo, Value, async_trait};
//! struct UpTo(i64);
//!
//! #[async_trait]
//! impl PollingSource for UpTo {
//!     fn info(&self) -> SourceInfo {
//!         SourceInfo::new("numbers", Guarantee::WithinLookback)
//!     }
//!
//!     async fn poll(&self, context: &mut PollContext<'_>) -> Result<(), Error> {
//!         for n in 1..=self.0 {
//!             context.accept(Item::new(Message::new(Value::from(n))).with_id(n).with_watermark(n)).await?;
//!         }
//!         Ok(())
//!     }
//! }
//!
//! # #[tokio::main] async fn main() {
//! plimsoll_testkit::crash_test(async |rig| {
//!     assert_eq!(rig.poll(|| UpTo(2)).await, ["1", "2"]);
//!     assert_eq!(rig.poll(|| UpTo(3)).await, ["3"]);
//! })
//! .await;
//! # }
//! ```
//!
//! All that these pages show is stable. What is `#[doc(hidden)]` may change in any release.

mod clock;
mod fuse;
mod recorder;
mod rig;

use plimsoll_store::Moment;

use crate::fuse::Crash;
pub use crate::rig::Rig;

/// Runs a scenario once as it is, and then once for each moment before and after each write to the
/// state, with a crash at that moment and a restart.
///
/// A crash may repeat work, so within one [`Rig::poll`] its repeats are left out, and the scenario's
/// assertions can be the same in every run. Returns the number of crashes.
///
/// # Panics
///
/// If an assertion fails, or a crash changes which items are done or parked in the end.
pub async fn crash_test(scenario: impl AsyncFn(&mut Rig)) -> usize {
    let mut rig = Rig::new();
    scenario(&mut rig).await;
    let expected = rig.endings().await;
    for write in 0.. {
        for moment in [Moment::BeforeCommit, Moment::AfterCommit] {
            let crash = Crash { write, moment };
            let mut rig = Rig::crashing(crash);
            scenario(&mut rig).await;
            assert_eq!(rig.endings().await, expected, "the done and parked items differ after a crash {crash}");
            if !rig.has_crashed() {
                return 2 * write;
            }
        }
    }
    unreachable!("a scenario makes only so many writes")
}
