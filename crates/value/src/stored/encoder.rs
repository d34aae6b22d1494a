//! Writes the stored form.

use std::collections::HashMap;
use std::io::Read;

use jiff::tz::Offset;
use jiff::{Timestamp, civil};

use super::{Error, MAX_DEPTH, VERSION, body, flags, tag};
use crate::{Body, Extension, Key, Keys, MediaType, Number, Object, Payload, Period, Value};

/// Builds one block, which a [`Decoder`](super::Decoder) reads back in the same order.
pub struct Encoder {
    out: Vec<u8>,
    /// The numbers of the tables written, by address. Holding a table keeps its address taken.
    tables: HashMap<usize, (u64, Keys)>,
    /// Address and number of the table used last, which for rows is always the next one too.
    last_table: (usize, u64),
}

impl Default for Encoder {
    fn default() -> Self {
        Self::new()
    }
}

impl Encoder {
    /// An empty block.
    pub fn new() -> Self {
        Self::with_capacity(128)
    }

    /// An empty block with room for this many bytes.
    pub fn with_capacity(bytes: usize) -> Self {
        let mut out = Vec::with_capacity(bytes);
        out.push(VERSION);
        Self { out, tables: HashMap::new(), last_table: (0, 0) }
    }

    /// The size of the block so far, in bytes.
    pub fn len(&self) -> usize {
        self.out.len()
    }

    /// Whether nothing was encoded yet.
    pub fn is_empty(&self) -> bool {
        self.out.len() == 1
    }

    /// The block.
    pub fn finish(self) -> Vec<u8> {
        self.out
    }

    /// Appends a number.
    #[inline]
    pub fn u64(&mut self, mut number: u64) {
        while number >= 0x80 {
            self.out.push(number as u8 | 0x80);
            number >>= 7;
        }
        self.out.push(number as u8);
    }

    /// Appends a signed number.
    #[inline]
    pub fn i64(&mut self, number: i64) {
        self.u64(((number << 1) ^ (number >> 63)).cast_unsigned());
    }

    /// Appends bytes.
    #[inline]
    pub fn bytes(&mut self, bytes: &[u8]) {
        self.u64(bytes.len() as u64);
        self.out.extend_from_slice(bytes);
    }

    /// Appends text.
    #[inline]
    pub fn text(&mut self, text: &str) {
        self.bytes(text.as_bytes());
    }

    /// Appends a value. An extension is stored as the array, object or string that a writer takes
    /// it for. After an error, such as for a function, the block is as it was.
    pub fn value(&mut self, value: &Value) -> Result<(), Error> {
        self.all_or_nothing(|this| this.root(value))
    }

    /// Appends a payload, with the whole content of a stream. After an error the block is as it was.
    pub fn payload(&mut self, payload: &Payload) -> Result<(), Error> {
        self.all_or_nothing(|this| {
            match payload.media_type() {
                java if *java == MediaType::JAVA => this.text(""),
                other => this.text(&other.to_string()),
            }
            this.body(payload.body())
        })
    }

    fn all_or_nothing(&mut self, encode: impl FnOnce(&mut Self) -> Result<(), Error>) -> Result<(), Error> {
        let (len, tables) = (self.out.len(), self.tables.len() as u64);
        encode(self).inspect_err(|_| {
            self.out.truncate(len);
            self.tables.retain(|_, (number, _)| *number <= tables);
            self.last_table = (0, 0);
        })
    }

    fn body(&mut self, content: &Body) -> Result<(), Error> {
        match content {
            Body::Value(value) => {
                self.out.push(body::VALUE);
                self.root(value)?;
            }
            Body::Bytes(bytes) => {
                self.out.push(body::BYTES);
                self.bytes(bytes);
            }
            Body::Stream(stream) => {
                self.out.push(body::BYTES);
                self.u64(stream.len());
                stream.reader().read_to_end(&mut self.out)?;
            }
            Body::Records(records) => {
                self.out.push(body::RECORDS);
                self.u64(records.len());
                for record in records.iter() {
                    self.root(&record?)?;
                }
            }
        }
        Ok(())
    }

    fn root(&mut self, value: &Value) -> Result<(), Error> {
        self.within(value, MAX_DEPTH)
    }

    fn within(&mut self, value: &Value, room: u32) -> Result<(), Error> {
        if value.depth() > room { Err(Error::TooDeep) } else { self.tagged(value, room) }
    }

    /// `room` is how deep `value` may be. Only an extension can turn out deeper than it said.
    fn tagged(&mut self, value: &Value, room: u32) -> Result<(), Error> {
        match value {
            Value::Array(array) => {
                self.out.push(tag::ARRAY);
                self.u64(array.len() as u64);
                array.iter().try_for_each(|item| self.tagged(item, room.saturating_sub(1)))
            }
            Value::Object(object) => {
                self.out.push(tag::OBJECT);
                self.object(object, room)
            }
            Value::Key(key) => {
                self.out.push(tag::KEY);
                self.key(key, room)
            }
            Value::Annotated(_) => {
                self.out.extend([tag::ANNOTATED, flags(value.schema().is_some(), value.origin().is_some())]);
                value.schema().map_or(Ok(()), |schema| self.object(schema, room))?;
                value.origin().map_or(Ok(()), |origin| self.key(origin, room))?;
                self.tagged(value.plain(), room)
            }
            Value::Extension(extension) => self.within(&as_data(extension.as_ref())?, room),
            scalar => {
                self.scalar(scalar);
                Ok(())
            }
        }
    }

    fn scalar(&mut self, value: &Value) {
        match value {
            Value::Bool(false) => self.out.push(tag::FALSE),
            Value::Bool(true) => self.out.push(tag::TRUE),
            Value::Number(number) => self.number(number),
            Value::String(text) => self.tag(tag::STRING).text(text),
            Value::Binary(bytes) => self.tag(tag::BINARY).bytes(bytes),
            Value::Date(date) => self.tag(tag::DATE).date(*date),
            Value::LocalTime(time) => self.tag(tag::LOCAL_TIME).time(*time),
            Value::Time(time) => {
                self.tag(tag::TIME).time(time.local());
                self.offset(time.offset());
            }
            Value::LocalDateTime(local) => self.tag(tag::LOCAL_DATE_TIME).date_time(*local),
            Value::DateTime(moment) => {
                let zone = moment.zone_id();
                self.tag(if zone.is_some() { tag::ZONED_DATE_TIME } else { tag::DATE_TIME }).date_time(moment.local());
                self.offset(moment.offset());
                if let Some(id) = zone {
                    self.text(id);
                }
            }
            Value::TimeZone(zone) => match zone.id() {
                Some(id) => self.tag(tag::ZONE).text(id),
                None => self.tag(tag::OFFSET).offset(zone.offset_at(Timestamp::UNIX_EPOCH)),
            },
            Value::Period(Period::Calendar { years, months, days }) => {
                self.out.push(tag::PERIOD);
                for amount in [years, months, days] {
                    self.i64((*amount).into());
                }
            }
            Value::Period(Period::Duration(length)) => {
                self.tag(tag::DURATION).i64(length.as_secs());
                self.i64(length.subsec_nanos().into());
            }
            // `tagged` keeps all but null to itself.
            Value::Null
            | Value::Array(_)
            | Value::Object(_)
            | Value::Key(_)
            | Value::Annotated(_)
            | Value::Extension(_) => self.out.push(tag::NULL),
        }
    }

    fn tag(&mut self, tag: u8) -> &mut Self {
        self.out.push(tag);
        self
    }

    fn number(&mut self, number: &Number) {
        let scale = number.scale().into();
        match number.to_parts().and_then(|(unscaled, _)| i64::try_from(unscaled).ok()) {
            Some(integer) if scale == 0 => self.tag(tag::INTEGER).i64(integer),
            Some(unscaled) => {
                self.tag(tag::DECIMAL).i64(scale);
                self.i64(unscaled);
            }
            None => {
                self.tag(tag::BIG_DECIMAL).i64(scale);
                self.bytes(&number.unscaled().to_signed_bytes_le());
            }
        }
    }

    fn date(&mut self, date: civil::Date) {
        self.i64(date.year().into());
        self.out.extend([date.month(), date.day()].map(i8::cast_unsigned));
    }

    fn time(&mut self, time: civil::Time) {
        self.out.extend([time.hour(), time.minute(), time.second()].map(i8::cast_unsigned));
        self.i64(time.subsec_nanosecond().into());
    }

    fn date_time(&mut self, local: civil::DateTime) {
        self.date(local.date());
        self.time(local.time());
    }

    fn offset(&mut self, offset: Offset) {
        self.i64(offset.seconds().into());
    }

    fn object(&mut self, object: &Object, room: u32) -> Result<(), Error> {
        let room = room.saturating_sub(1);
        self.table(object.keys(), room)?;
        object.values().iter().try_for_each(|value| self.tagged(value, room))
    }

    fn table(&mut self, keys: &Keys, room: u32) -> Result<(), Error> {
        let address = keys.address();
        if self.last_table.0 != address {
            let Some(&(number, _)) = self.tables.get(&address) else {
                return self.new_table(keys, room);
            };
            self.last_table = (address, number);
        }
        self.u64(self.last_table.1);
        Ok(())
    }

    fn new_table(&mut self, keys: &Keys, room: u32) -> Result<(), Error> {
        self.out.extend([0, u8::from(keys.ignores_case())]);
        self.u64(keys.len() as u64);
        keys.iter().try_for_each(|key| self.key(key, room))?;
        self.tables.insert(keys.address(), (self.tables.len() as u64 + 1, keys.clone()));
        Ok(())
    }

    fn key(&mut self, key: &Key, room: u32) -> Result<(), Error> {
        self.text(key.name());
        self.out.push(flags(key.namespace().is_some(), key.attributes().is_some()));
        if let Some(namespace) = key.namespace() {
            self.text(&namespace.prefix);
            self.text(&namespace.uri);
        }
        key.attributes().map_or(Ok(()), |attributes| self.object(attributes, room))
    }
}

fn as_data(extension: &dyn Extension) -> Result<Value, Error> {
    if let Some(items) = extension.items() {
        Ok(Value::Array(items.collect::<Result<_, _>>()?))
    } else if let Some(fields) = extension.fields() {
        Ok(Value::Object(fields.collect::<Result<_, _>>()?))
    } else if extension.writable() {
        Ok(extension.to_string().into())
    } else {
        Err(Error::NotData(extension.type_name()))
    }
}
