//! The stored form of a position. Later releases may only add to its end.

use bytes::Bytes;
use jiff::Timestamp;
use plimsoll_sdk::{Bound, OpenWriter, Value};
use plimsoll_value::stored::{Decoder, Encoder, Error};

use super::{Limit, Position, Read};

impl Position {
    pub fn encode(&self) -> Result<Bytes, Error> {
        let mut out = Encoder::new();
        let start =
            self.start.as_ref().map(|(text, inclusive)| Bound { value: (&**text).into(), inclusive: *inclusive });
        put_limit(&mut out, &start)?;
        put_limit(&mut out, &self.base)?;
        out.u64(self.holds.len() as u64);
        for (writer, bound) in &self.holds {
            out.u64(matches!(writer, OpenWriter::Renamed(_)).into());
            out.text(writer.name());
            put_limit(&mut out, bound)?;
        }
        out.u64(self.waiting.len() as u64);
        for (mark, at) in &self.waiting {
            out.value(mark)?;
            out.i64(at.as_microsecond());
        }
        put_optional(&mut out, self.highest.as_ref())?;
        out.u64(self.read.as_ref().map_or(0, |read| 1 + u64::from(read.is_partial)));
        if let Some(read) = &self.read {
            put_limit(&mut out, &read.from)?;
            put_optional(&mut out, read.cursor.as_ref())?;
        }
        put_optional(&mut out, self.seen_top.as_ref())?;
        put_limit(&mut out, &self.pruned_to)?;
        out.u64(self.window_size);
        out.u64(self.ties);
        put_time(&mut out, self.reread_at);
        // Only a read that can be resumed keeps its time, so that an idle poll changes nothing.
        let began_at = self.read.as_ref().filter(|read| read.cursor.is_some()).and_then(|read| read.began_at);
        if began_at.is_some() || self.memo.is_some() || self.former.is_some() {
            put_time(&mut out, began_at);
            put_optional(&mut out, self.memo.as_ref())?;
        }
        if self.former.is_some() {
            put_optional(&mut out, self.former.as_ref())?;
        }
        Ok(out.finish().into())
    }

    pub fn decode(bytes: Bytes) -> Result<Self, Error> {
        let input = &mut Decoder::new(bytes)?;
        let mut position = Self {
            start: limit(input)?.map(|bound| (bound.value.as_str().unwrap_or_default().into(), bound.inclusive)),
            base: limit(input)?,
            holds: list(input, |input| {
                let writer = if input.u64()? == 0 { OpenWriter::Named } else { OpenWriter::Renamed };
                Ok((writer(input.text()?.into()), limit(input)?))
            })?,
            waiting: list(input, |input| Ok((input.value()?, time(input)?)))?,
            highest: optional(input)?,
            read: match input.u64()? {
                0 => None,
                kind => {
                    Some(Read { from: limit(input)?, cursor: optional(input)?, is_partial: kind == 2, began_at: None })
                }
            },
            seen_top: optional(input)?,
            pruned_to: limit(input)?,
            window_size: input.u64()?,
            ties: input.u64()?,
            reread_at: list(input, time)?.pop(),
            memo: None,
            former: None,
        };
        if !input.is_at_end() {
            let began_at = list(input, time)?.pop();
            position.read.iter_mut().for_each(|read| read.began_at = began_at);
            position.memo = optional(input)?;
        }
        if !input.is_at_end() {
            position.former = optional(input)?;
        }
        Ok(position)
    }
}

fn put_time(out: &mut Encoder, time: Option<Timestamp>) {
    out.u64(time.is_some().into());
    time.into_iter().for_each(|time| out.i64(time.as_microsecond()));
}

fn put_optional(out: &mut Encoder, value: Option<&Value>) -> Result<(), Error> {
    out.u64(value.is_some().into());
    value.map_or(Ok(()), |value| out.value(value))
}

fn optional(input: &mut Decoder) -> Result<Option<Value>, Error> {
    Ok(list(input, Decoder::value)?.pop())
}

fn put_limit(out: &mut Encoder, limit: &Limit) -> Result<(), Error> {
    out.u64(limit.as_ref().map_or(0, |bound| 1 + u64::from(bound.inclusive)));
    limit.as_ref().map_or(Ok(()), |bound| out.value(&bound.value))
}

fn limit(input: &mut Decoder) -> Result<Limit, Error> {
    match input.u64()? {
        0 => Ok(None),
        kind => Ok(Some(Bound { value: input.value()?, inclusive: kind == 2 })),
    }
}

fn list<T>(input: &mut Decoder, entry: impl Fn(&mut Decoder) -> Result<T, Error>) -> Result<Vec<T>, Error> {
    (0..input.u64()?).map(|_| entry(input)).collect()
}

fn time(input: &mut Decoder) -> Result<Timestamp, Error> {
    Timestamp::from_microsecond(input.i64()?)
        .map_err(|_| Error::Damaged { offset: 0, reason: "a time is out of range" })
}
