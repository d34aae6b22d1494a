//! What passes between a running app and its operators, all of it through the store.
//!
//! One task looks for `orders` for all flows at once, and one `reports` what their `gauge`s show.

mod gauge;
mod orders;
mod reports;
mod steps;

pub use self::gauge::job_report_name;
pub(crate) use self::gauge::{Gauge, RunKind};
pub(crate) use self::orders::{Inbox, follow_orders, look_for_orders};
pub(crate) use self::reports::{Reporter, process_name};
pub use self::steps::{StepCount, StepCounts};
