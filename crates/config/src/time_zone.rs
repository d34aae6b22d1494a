//! Time zone ids as `java.util.TimeZone` reads them.

use plimsoll_sdk::jiff::tz::{Offset, TimeZone};

/// Reads a zone's id as Java does, such as `Europe/Berlin` or `GMT+2`.
pub fn parse_time_zone(id: &str) -> Result<TimeZone, String> {
    find(id).ok_or_else(|| match suggest(id) {
        Some(known) => format!("there is no such time zone; did you mean `{known}`?"),
        None => "there is no such time zone; write one like `Europe/Berlin` or `GMT+2`".into(),
    })
}

/// The zone with this id. Letter case matters, as in Java.
pub(crate) fn find(id: &str) -> Option<TimeZone> {
    let id = plimsoll_java::full_zone_id(id);
    TimeZone::get(id).ok().filter(|zone| zone.iana_name() == Some(id)).or_else(|| fixed(id))
}

/// The id that was probably meant by one that [`find`] does not know.
pub(crate) fn suggest(id: &str) -> Option<String> {
    let offset = format!("GMT{}", id.trim_start_matches(char::is_alphabetic));
    if offset != "GMT" && fixed(&offset).is_some() {
        return Some(offset);
    }
    let names: Vec<_> = plimsoll_sdk::jiff::tz::db().available().map(|name| name.to_string()).collect();
    // Abbreviations are all a letter or two apart.
    let names = names.iter().map(String::as_str).filter(|name| name.contains('/') || name.eq_ignore_ascii_case(id));
    crate::report::closest(id, names).map(String::from)
}

/// `GMT+2`, `GMT-0530` or `GMT+05:30`.
fn fixed(id: &str) -> Option<TimeZone> {
    let (sign, time) = id.strip_prefix("GMT")?.split_at_checked(1)?;
    let sign = [("+", 1), ("-", -1)].into_iter().find(|(written, _)| *written == sign)?.1;
    let (hours, minutes) = match time.split_once(':') {
        Some(parts) => parts,
        None if time.len() > 2 => time.split_at_checked(time.len() - 2)?,
        None => (time, "00"),
    };
    let number = |digits: &str, limit| {
        digits.parse::<i32>().ok().filter(|&value| value < limit && digits.bytes().all(|byte| byte.is_ascii_digit()))
    };
    let seconds = number(hours, 24)? * 3_600 + number(minutes, 60).filter(|_| minutes.len() == 2)? * 60;
    Offset::from_seconds(sign * seconds).ok().map(Offset::to_time_zone)
}

#[cfg(test)]
mod tests {
    use plimsoll_sdk::jiff::Timestamp;

    use super::*;

    #[test]
    fn knows_what_java_knows() {
        let minutes = |id| find(id).map(|zone| zone.to_offset(Timestamp::UNIX_EPOCH).seconds() / 60);
        let known = [
            ("UTC", 0),
            ("GMT", 0),
            ("GMT+2", 120),
            ("GMT-0530", -330),
            ("GMT+5:30", 330),
            ("IST", 330),
            ("EST", -300),
        ];
        for (id, offset) in known {
            assert_eq!(minutes(id), Some(offset), "{id}");
        }
        for id in ["", "UTC+2", "GMT+24", "GMT+5:3", "GMT+-1", "GMTé", "europe/berlin", "CEST"] {
            assert_eq!(minutes(id), None, "{id}");
        }
    }

    #[test]
    fn suggests_a_spelling_that_it_knows() {
        assert_eq!(suggest("UTC+2").as_deref(), Some("GMT+2"));
        assert_eq!(suggest("europe/berln").as_deref(), Some("Europe/Berlin"));
        assert_eq!(suggest("EDT"), None);
    }
}
