use plimsoll_engine::value_or_text;
use plimsoll_model::secrets::{MASK, Secrets};
use plimsoll_sdk::value::Object;
use plimsoll_sdk::{MediaType, Message, Payload, Value, formats};

/// The most rows that are read of a payload that is a list.
const MAX_ROWS: usize = 10;
/// A larger document is parsed only if it can be read row by row.
const MAX_BYTES: u64 = 1 << 20;
/// A larger payload that is only text or bytes is left out.
const MAX_UNPARSED_BYTES: u64 = 4 << 10;

/// One item, cut to a size that can be shown.
#[derive(Clone, Debug)]
pub struct Record {
    /// Null if it is left out.
    pub payload: Value,
    /// Null if it has none. Secrets, such as a response's cookies, are masked.
    pub attributes: Value,
    /// The payload's.
    pub media_type: MediaType,
    /// Why the payload is not all there.
    pub note: Option<String>,
}

impl Record {
    pub(super) fn of(message: &Message) -> Self {
        let (payload, note) = beginning(&message.payload)
            .unwrap_or_else(|error| (Value::Null, Some(format!("the payload can't be read: {error}"))));
        let (attributes, media_type) =
            (without_secrets(&value_or_text(&message.attributes)), message.payload.media_type().shown());
        Self { payload, attributes, media_type, note }
    }
}

fn without_secrets(attributes: &Value) -> Value {
    let object = match attributes.plain() {
        Value::Object(object) => object,
        Value::String(text) => return without_queries(text).into(),
        _ => return attributes.clone(),
    };
    let mut masked = Object::new();
    for (key, value) in object.iter() {
        let is_secret = Secrets::default().is_secret_field(key.as_str());
        masked.push(key.clone(), if is_secret { MASK.into() } else { without_secrets(value) });
    }
    masked.into()
}

/// Headers such as `Link` repeat the request's query, which may hold a key.
fn without_queries(text: &str) -> String {
    let mut pieces = text.split('?');
    let start = pieces.next().unwrap_or_default().to_owned();
    pieces.fold(start, |shown, rest| match rest.split_at(rest.find(['>', ' ']).unwrap_or(rest.len())) {
        (query, after) if query.contains('=') => format!("{shown}?***{after}"),
        _ => format!("{shown}?{rest}"),
    })
}

fn beginning(payload: &Payload) -> Result<(Value, Option<String>), formats::Error> {
    let size = payload.byte_len().unwrap_or_default();
    let left_out = || (Value::Null, Some(format!("the payload is left out: it has {size} bytes")));
    let is_unparsed = matches!(
        formats::Format::of(payload.media_type()),
        None | Some(formats::Format::Text | formats::Format::Binary)
    );
    if is_unparsed && size > MAX_UNPARSED_BYTES {
        return Ok(left_out());
    }
    match formats::records(payload)? {
        Some(mut rest) => {
            let rows = rest.by_ref().take(MAX_ROWS).collect::<Result<Vec<_>, _>>()?;
            Ok((rows.into(), rest.next().map(|_| format!("the payload is cut after {MAX_ROWS} rows"))))
        }
        None if size > MAX_BYTES => Ok(left_out()),
        None => Ok((formats::read(payload)?, None)),
    }
}
