//! The text of one value in a record.

use jiff::civil::{Date, DateTime, Time};
use plimsoll_java::{DateFormat, Locale, Temporal};
use plimsoll_value::{Object, Value};

use super::Missing;
use super::node::{Checked, Node};
use super::number::Numeral;
use crate::write::scalar;

pub(super) struct Field {
    /// Its `tagValue`, as it stands in a record.
    pub tag: Option<String>,
    kind: Kind,
    justify: Justify,
    width: usize,
}

enum Kind {
    Text,
    Number(Numeral),
    /// The words for true and false.
    Boolean([String; 2]),
    Moment(Moment, Option<DateFormat>),
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Justify {
    Left,
    Right,
    Zeroes,
    Exact,
}

const JUSTIFY: [(&str, Justify); 4] =
    [("LEFT", Justify::Left), ("RIGHT", Justify::Right), ("NONE", Justify::Exact), ("ZEROES", Justify::Zeroes)];

impl Field {
    pub fn new(node: Node<'_>, width: usize) -> Checked<Self> {
        node.only("id name type length format tagValue usage count")?;
        let none = Object::new().into();
        let format = Node::of(node.get("format").unwrap_or(&none))?;
        let kind = match node.text("type")?.ok_or("it needs a `type`")? {
            "String" => format.only("justify").map(|_| Kind::Text)?,
            name @ ("Integer" | "Decimal") => Kind::Number(Numeral::new(format, name == "Integer")?),
            "Boolean" => boolean(format, width)?,
            "Date" => Moment::Date.kind(format, width)?,
            "Time" => Moment::Time.kind(format, width)?,
            "DateTime" => Moment::DateTime.kind(format, width)?,
            other => {
                let known = "String, Integer, Decimal, Boolean, Date, Time and DateTime";
                return Err(format!("the type `{other}` is not supported; the types are {known}"));
            }
        };
        let justify = match kind {
            Kind::Number(_) => format.word("justify", &JUSTIFY)?.unwrap_or(Justify::Right),
            _ => format.word("justify", &JUSTIFY[..3])?.unwrap_or(Justify::Left),
        };
        let mut field = Self { tag: None, kind, justify, width };
        let tag = node.text("tagValue")?.map(|tag| field.padded(tag)).transpose();
        field.tag = tag.map_err(|problem| format!("`tagValue`: {problem}"))?;
        Ok(field)
    }

    pub fn is_text(&self) -> bool {
        matches!(self.kind, Kind::Text)
    }

    /// The character that fills it when it has no value.
    pub fn filler(&self, missing: Option<Missing>) -> Option<char> {
        match missing {
            None if self.justify == Justify::Zeroes => Some('0'),
            Some(Missing::Zeroes) if matches!(self.kind, Kind::Number(_)) => Some('0'),
            Some(Missing::Nulls) => Some('\0'),
            Some(Missing::Nothing) => None,
            _ => Some(' '),
        }
    }

    /// The error does not quote the text, which may be anybody's data.
    pub fn read(&self, text: &str) -> Checked<Value> {
        let trimmed = text.trim_matches(' ');
        let (value, wanted) = match &self.kind {
            Kind::Text => {
                return Ok(Value::from(match self.justify {
                    Justify::Left => text.trim_end_matches(' '),
                    Justify::Right => text.trim_start_matches(' '),
                    _ => text,
                }));
            }
            Kind::Number(numeral) => (numeral.read(trimmed).map(Value::Number), "a number"),
            Kind::Boolean(words) => (
                words.iter().position(|word| word.eq_ignore_ascii_case(trimmed)).map(|at| (at == 0).into()),
                "a Boolean",
            ),
            Kind::Moment(moment, pattern) => (moment.read(trimmed, pattern.as_ref()), "a date or a time"),
        };
        value.ok_or_else(|| format!("it is not {wanted} in the schema's format"))
    }

    pub fn write(&self, value: &Value, may_trim: bool) -> Checked<String> {
        let refusal = |target| scalar::refusal(value, target).to_string();
        let text = match &self.kind {
            Kind::Text => {
                let text = scalar::text(value, "text").map_err(|error| error.to_string())?;
                text.chars().take(if may_trim { self.width } else { usize::MAX }).collect()
            }
            Kind::Number(numeral) => {
                let number = value.as_number().cloned().or_else(|| value.as_str()?.trim().parse().ok());
                numeral.write(&number.ok_or_else(|| refusal("a number"))?, self.width)?
            }
            Kind::Boolean(words) => {
                let flag = value.as_bool().or_else(|| value.as_str()?.parse().ok());
                words[usize::from(!flag.ok_or_else(|| refusal("a Boolean"))?)].clone()
            }
            Kind::Moment(moment, pattern) => {
                let parts = Temporal::of(value).or_else(|| iso_parts(value.as_str()?));
                let text = parts.and_then(|parts| match pattern {
                    Some(pattern) => pattern.format(&parts).ok(),
                    None => moment.digits(&parts).map(|digits| digits.chars().take(self.width).collect()),
                });
                text.ok_or_else(|| refusal("this date or time"))?
            }
        };
        self.padded(&text)
    }

    fn padded(&self, text: &str) -> Checked<String> {
        let (length, width) = (text.chars().count(), self.width);
        let room = width.checked_sub(length).filter(|room| *room == 0 || self.justify != Justify::Exact);
        let room = room.ok_or_else(|| format!("it has {length} characters, and the field has {width}"))?;
        Ok(match self.justify {
            Justify::Zeroes => {
                let (sign, digits) = text.split_at(usize::from(text.starts_with(['-', '+'])));
                [sign, &"0".repeat(room), digits].concat()
            }
            Justify::Right => " ".repeat(room) + text,
            Justify::Left | Justify::Exact => [text, &" ".repeat(room)].concat(),
        })
    }
}

/// Words that are longer than the field are cut, so that one character holds `t` or `f`.
fn boolean(format: Node<'_>, width: usize) -> Checked<Kind> {
    let words = format.only("justify represent")?.text("represent")?.unwrap_or("true|false").split_once('|');
    let (yes, no) = words.ok_or("`represent` must be two words, as in `Y|N`")?;
    Ok(Kind::Boolean([yes, no].map(|word| word.chars().take(width).collect())))
}

fn iso_parts(text: &str) -> Option<Temporal> {
    let (date, time) = (text.parse::<Date>().ok(), text.parse::<Time>().ok());
    (date.is_some() || time.is_some()).then(|| Temporal { date, time, ..Temporal::default() })
}

/// Without a pattern, each is as much of `yyyyMMddHHmmssSSS` as its field has room for.
#[derive(Clone, Copy)]
enum Moment {
    Date,
    Time,
    DateTime,
}

impl Moment {
    fn kind(self, format: Node<'_>, width: usize) -> Checked<Kind> {
        if let Some(pattern) = format.only("justify pattern")?.text("pattern")? {
            let pattern = DateFormat::new(pattern, Locale::default()).map_err(|error| error.to_string())?;
            return Ok(Kind::Moment(self, Some(pattern)));
        }
        match self.has_digits(width) {
            true => Ok(Kind::Moment(self, None)),
            false => Err(format!("with a `length` of {width}, it needs a `pattern`")),
        }
    }

    fn has_digits(self, count: usize) -> bool {
        matches!((self, count), (Self::Date, 4 | 6 | 8..) | (Self::Time, 2 | 4 | 6..) | (Self::DateTime, 12 | 14..))
    }

    fn read(self, text: &str, pattern: Option<&DateFormat>) -> Option<Value> {
        let (date, time) = match pattern {
            Some(pattern) => pattern.parse(text).ok().map(|parts| (parts.date, parts.time))?,
            None => self.read_digits(text).map(|moment| (Some(moment.date()), Some(moment.time())))?,
        };
        Some(match self {
            Self::Date => Value::Date(date?),
            Self::Time => Value::LocalTime(time?),
            Self::DateTime => Value::LocalDateTime(date?.to_datetime(time?)),
        })
    }

    fn read_digits(self, text: &str) -> Option<DateTime> {
        const EARLIEST: &str = "00010101000000000";
        let (start, end) = match self {
            Self::Date => (0, 8),
            Self::Time => (8, 17),
            Self::DateTime => (0, 17),
        };
        if !self.has_digits(text.len()) || start + text.len() > end || !text.bytes().all(|it| it.is_ascii_digit()) {
            return None;
        }
        let all = [&EARLIEST[..start], text, &EARLIEST[start + text.len()..]].concat();
        let two = |at: usize| all[at..at + 2].parse().ok();
        let nanoseconds = all[14..].parse::<i32>().ok()? * 1_000_000;
        DateTime::new(all[..4].parse().ok()?, two(4)?, two(6)?, two(8)?, two(10)?, two(12)?, nanoseconds).ok()
    }

    fn digits(self, parts: &Temporal) -> Option<String> {
        let date = parts.date.map(|it| format!("{:04}{:02}{:02}", it.year(), it.month(), it.day()));
        let time = |it: Time| format!("{:02}{:02}{:02}{:03}", it.hour(), it.minute(), it.second(), it.millisecond());
        match self {
            Self::Date => date,
            Self::Time => parts.time.map(time),
            Self::DateTime => Some(date? + &time(parts.time?)),
        }
    }
}
