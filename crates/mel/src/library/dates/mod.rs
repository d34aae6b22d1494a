//! The four families of dates: `java.util`, `java.time`, Joda-Time's and Mule's.

pub(super) mod java_time;
pub(super) mod joda;
pub(super) mod mule_dates;
pub(super) mod simple_date_format;
pub(super) mod util_dates;
