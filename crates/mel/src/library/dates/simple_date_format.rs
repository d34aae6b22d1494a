//! The patterns of `java.text.SimpleDateFormat`. Some letters differ from `java.time`'s, and parsing is lenient.

use std::fmt::Write;

use jiff::civil;
use plimsoll_java::{Temporal, cached};
use plimsoll_value::{DateTime, TimeZone, Value};

use crate::error::{Error, Result, excerpt};
use crate::values::dates;

const LETTERS: &str = "GyYMLwWDdFEuaHkKhmsSzZX";
/// Two digits of a year mean one from 80 years ago to 20 years from now.
const YEARS_AHEAD: i64 = 20;

#[derive(Clone, Copy)]
enum Piece {
    Literal(char),
    /// A letter, and how often it is repeated.
    Field(char, usize),
}

fn pieces(pattern: &str) -> Result<Vec<Piece>> {
    let invalid = |cause: &str| Error::argument(format_args!("`{}` is not a date pattern: {cause}", excerpt(pattern)));
    let (mut pieces, mut symbols, mut is_quoted) = (Vec::new(), pattern.chars().peekable(), false);
    while let Some(symbol) = symbols.next() {
        match symbol {
            '\'' if symbols.next_if_eq(&'\'').is_some() => pieces.push(Piece::Literal('\'')),
            '\'' => is_quoted = !is_quoted,
            _ if is_quoted || !symbol.is_ascii_alphabetic() => pieces.push(Piece::Literal(symbol)),
            _ if LETTERS.contains(symbol) => {
                pieces.push(Piece::Field(symbol, 1 + std::iter::from_fn(|| symbols.next_if_eq(&symbol)).count()));
            }
            _ => return Err(invalid(&format!("`{symbol}` means nothing"))),
        }
    }
    if is_quoted { Err(invalid("a quote is not closed")) } else { Ok(pieces) }
}

pub(crate) fn check(pattern: &str) -> Result<()> {
    pieces(pattern).map(drop)
}

/// By a pattern of `java.time`.
fn modern(pattern: &str, locale: &str, value: Value) -> Result<String> {
    Ok(cached::date(pattern, locale, |format| format.format(&Temporal::of(&value).unwrap_or_default()))?)
}

pub(crate) fn format(pattern: &str, locale: &str, moment: &DateTime) -> Result<String> {
    let mut text = String::new();
    for piece in pieces(pattern)? {
        match piece {
            Piece::Literal(symbol) => text.push(symbol),
            Piece::Field(letter, count) => write_field(letter, count, locale, moment, &mut text)?,
        }
    }
    Ok(text)
}

fn write_field(letter: char, count: usize, locale: &str, moment: &DateTime, out: &mut String) -> Result<()> {
    let local = moment.local();
    let named = |count: usize| modern(&letter.to_string().repeat(count), locale, moment.clone().into());
    let number: i64 = match letter {
        'M' | 'L' if count < 3 => local.month().into(),
        'z' if moment.zone_id().is_none() && moment.offset().is_zero() => {
            out.push_str("UTC");
            return Ok(());
        }
        'M' | 'L' | 'E' | 'z' => return named(count.min(4)).map(|name| out.push_str(&name)),
        'G' | 'a' | 'Z' => return named(1).map(|name| out.push_str(&name)),
        'X' => return named(count.min(3)).map(|name| out.push_str(&name)),
        'Y' | 'w' | 'W' => named(1)?.parse().unwrap_or(0),
        'y' => local.year().into(),
        'D' => local.day_of_year().into(),
        'd' => local.day().into(),
        'F' => ((local.day() + 6) / 7).into(),
        'u' => local.weekday().to_monday_one_offset().into(),
        'H' => local.hour().into(),
        'k' => ((local.hour() + 23) % 24 + 1).into(),
        'K' => (local.hour() % 12).into(),
        'h' => ((local.hour() + 11) % 12 + 1).into(),
        'm' => local.minute().into(),
        's' => local.second().into(),
        _ => local.millisecond().into(),
    };
    let number = if count == 2 && matches!(letter, 'y' | 'Y') { number % 100 } else { number };
    let _ = write!(out, "{number:0width$}", width = count.min(u16::MAX.into()));
    Ok(())
}

/// How a text is read.
pub(crate) struct Reading<'a> {
    pub pattern: &'a str,
    pub locale: &'a str,
    /// Gives the zone of a text that has none, and the century of a year with two digits.
    pub now: DateTime,
    /// Whether a field may overflow into the next, so that 32 January is 1 February.
    pub is_lenient: bool,
}

/// What has been read so far.
struct Found {
    /// As for [`dates::lenient`].
    fields: [i64; 7],
    afternoon: bool,
    has_full_hour: bool,
    zone: TimeZone,
}

impl Reading<'_> {
    /// Reads the start of `text`; as in Java, what follows the date is ignored.
    pub fn parse(&self, text: &str) -> Result<DateTime> {
        let unreadable =
            || Error::of("java.text.ParseException", format_args!("Unparseable date: \"{}\"", excerpt(text)));
        let mut found =
            Found { fields: [1970, 1, 1, 0, 0, 0, 0], afternoon: false, has_full_hour: false, zone: self.now.zone() };
        let (pieces, mut rest) = (pieces(self.pattern)?, text);
        for (position, piece) in pieces.iter().enumerate() {
            let after = match *piece {
                Piece::Literal(symbol) => rest.strip_prefix(symbol),
                Piece::Field(letter, count) => {
                    let abuts =
                        matches!(pieces.get(position + 1), Some(Piece::Field(next, count)) if is_number(*next, *count));
                    self.read_field(letter, count, abuts, rest.trim_start_matches([' ', '\t']), &mut found)?
                }
            };
            rest = after.ok_or_else(unreadable)?;
        }
        found.fields[3] += if found.afternoon && !found.has_full_hour { 12 } else { 0 };
        let local = dates::lenient(found.fields).map_err(|_| unreadable())?;
        match self.is_lenient || dates::fields(local) == found.fields {
            true => Ok(DateTime::from_local_in(local, &found.zone)),
            false => Err(unreadable()),
        }
    }

    /// Gives what follows the field.
    fn read_field<'t>(
        &self,
        letter: char,
        count: usize,
        abuts: bool,
        text: &'t str,
        found: &mut Found,
    ) -> Result<Option<&'t str>> {
        if matches!(letter, 'z' | 'Z' | 'X') {
            return Ok(read_zone(text).map(|(zone, rest)| {
                found.zone = zone;
                rest
            }));
        }
        let read = if is_number(letter, count) {
            read_number(text, abuts.then_some(count))
        } else {
            self.read_name(letter, text)?
        };
        let Some((number, rest)) = read else { return Ok(None) };
        match letter {
            'y' | 'Y' if count <= 2 && text.len() - rest.len() == 2 => {
                let last = i64::from(self.now.local().year()) + YEARS_AHEAD;
                found.fields[0] = last - (last - number).rem_euclid(100);
            }
            'y' | 'Y' => found.fields[0] = number,
            'M' | 'L' => found.fields[1] = number,
            'd' | 'D' => found.fields[2] = number,
            'H' | 'k' => {
                (found.fields[3], found.has_full_hour) = (if letter == 'k' { number % 24 } else { number }, true)
            }
            'h' | 'K' => found.fields[3] = if letter == 'h' && number == 12 { 0 } else { number },
            'a' => found.afternoon = number == 2,
            'm' => found.fields[4] = number,
            's' => found.fields[5] = number,
            'S' => found.fields[6] = number,
            'w' | 'W' | 'F' => {
                return Err(Error::argument(format_args!("reading `{letter}` in a date is not supported")));
            }
            _ => {}
        }
        Ok(Some(rest))
    }

    /// The place from 1 of the name that `text` starts with, among the months, the weekdays or the halves of a day.
    fn read_name<'t>(&self, letter: char, text: &'t str) -> Result<Option<(i64, &'t str)>> {
        let (count, widths): (i8, &[usize]) = match letter {
            'M' | 'L' => (12, &[4, 3]),
            'E' => (7, &[4, 3]),
            _ => (2, &[1]),
        };
        for (width, place) in widths.iter().flat_map(|width| (1..=count).map(move |place| (*width, place))) {
            let sample = if letter == 'E' { civil::date(2001, 1, place) } else { civil::date(2001, place, 1) };
            let sample = sample.at(if place == 2 { 12 } else { 0 }, 0, 0, 0);
            let name = modern(&letter.to_string().repeat(width), self.locale, sample.into())?.to_lowercase();
            if let Some((_, rest)) = text.split_at_checked(name.len()).filter(|(start, _)| start.to_lowercase() == name)
            {
                return Ok(Some((place.into(), rest)));
            }
        }
        Ok(None)
    }
}

fn is_number(letter: char, count: usize) -> bool {
    !("GEazZX".contains(letter) || ("ML".contains(letter) && count > 2))
}

fn read_number(text: &str, width: Option<usize>) -> Option<(i64, &str)> {
    let (digits, rest) =
        text.split_at(text.bytes().take(width.unwrap_or(usize::MAX)).take_while(u8::is_ascii_digit).count());
    Some((digits.parse::<i32>().ok()?.into(), rest))
}

fn read_zone(text: &str) -> Option<(TimeZone, &str)> {
    const ABBREVIATIONS: [(&str, i32); 15] = [
        ("GMT", 0),
        ("UTC", 0),
        ("Z", 0),
        ("EST", -300),
        ("EDT", -240),
        ("CST", -360),
        ("CDT", -300),
        ("MST", -420),
        ("MDT", -360),
        ("PST", -480),
        ("PDT", -420),
        ("CET", 60),
        ("CEST", 120),
        ("BST", 60),
        ("IST", 330),
    ];
    let named = ABBREVIATIONS.iter().find_map(|(name, minutes)| Some((*minutes, text.strip_prefix(name)?)));
    let rest = named.map_or(text, |(_, rest)| rest);
    let (minutes, rest) = match rest.strip_prefix(['+', '-']) {
        Some(digits) => {
            let (hours, after) = read_number(digits, Some(2))?;
            let (minutes, after) = read_number(after.strip_prefix(':').unwrap_or(after), Some(2)).unwrap_or((0, after));
            ((hours * 60 + minutes) as i32 * if rest.starts_with('-') { -1 } else { 1 }, after)
        }
        None => named?,
    };
    Some((TimeZone::fixed(jiff::tz::Offset::from_seconds(minutes * 60).ok()?), rest))
}
