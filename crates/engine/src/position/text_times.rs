//! Watermarks that are times kept as text, as in SQLite.

use std::time::Duration;

use plimsoll_sdk::Value;

/// Times that are kept as text compare as text, so one in another form would skip items.
pub(crate) fn check_time_form(text: &str, like: &Value) -> Result<(), String> {
    let Some(like) = like.as_str().filter(|like| earlier_text(like, Duration::ZERO).is_some()) else { return Ok(()) };
    let has_date = text.get(..10).is_some_and(|date| date.parse::<jiff::civil::Date>().is_ok());
    match has_date && (text.len() == 10 || text.get(10..11) == like.get(10..11)) {
        true => Ok(()),
        false => Err(format!("this source's watermarks are text, so write {text:.60?} in the form of {like:.60?}")),
    }
}

/// A time that is kept as text, as in SQLite, moved back. What follows its seconds stays.
pub(crate) fn earlier_text(text: &str, by: Duration) -> Option<Value> {
    let (time, rest) = text.split_at_checked("2026-01-05 09:00:00".len())?;
    let separator = time.get(10..11).filter(|it| matches!(*it, " " | "T"))?;
    let earlier = time.parse::<jiff::civil::DateTime>().ok()?.checked_sub(by).ok()?;
    Some(Value::from(format!("{}{separator}{}{rest}", earlier.date(), earlier.strftime("%H:%M:%S"))))
}

/// A time that was typed without its seconds or its time of day, in the form of `like`.
pub(crate) fn in_full(text: &str, like: &str) -> String {
    let midnight = format!("0000-00-00{}00:00:00", like.get(10..11).unwrap_or(" "));
    format!("{text}{}", midnight.get(text.len()..).unwrap_or_default())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_time_that_is_text_must_have_the_form_of_the_others() {
        let fits = |text, like: &str| check_time_form(text, &like.into()).is_ok();
        let typed = ["2026-01-05 09:00", "2026-01-05", "2026-01-05T09:00:00", "yesterday", "05/01/2026"];
        assert_eq!(typed.map(|text| fits(text, "2026-01-05 10:00:00")), [true, true, false, false, false]);
        assert!(fits("yesterday", "order-17"));
    }
}
