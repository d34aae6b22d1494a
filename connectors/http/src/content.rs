//! A flow's payload as the bytes and media type of a request or a response.

use std::io;

use bytes::Bytes;
use http::HeaderValue;
use plimsoll_sdk::formats::{self, Error, Format};
use plimsoll_sdk::value::{Body, ByteSpool, ByteStream};
use plimsoll_sdk::{MediaType, Payload, Value};

/// The body, and the `Content-Type` to send in place of `declared`, the app's own, if there is one.
pub(crate) async fn encode(
    payload: Payload,
    declared: Option<&HeaderValue>,
) -> Result<(ByteStream, Option<HeaderValue>), Error> {
    let parsed = declared.and_then(|value| value.to_str().ok()?.parse::<MediaType>().ok());
    let document = match payload.body() {
        Body::Bytes(_) | Body::Stream(_) => payload,
        Body::Value(value) if !matches!(value.plain(), Value::Array(_) | Value::Object(_) | Value::Extension(_)) => {
            write_scalar(value, payload.media_type(), parsed.as_ref())?
        }
        Body::Value(_) | Body::Records(_) => {
            let choices = [Some(payload.media_type().clone()), parsed.clone()];
            let media_type = choices.into_iter().flatten().find(is_document).unwrap_or(MediaType::JSON);
            let write = move || write_structure(&payload.with_media_type(media_type));
            tokio::task::spawn_blocking(write).await.map_err(io::Error::from)??
        }
    };
    let content_type = match (declared, parsed, document.media_type().parameter("boundary")) {
        (None, ..) => content_type(document.media_type()),
        // An app can't know the boundary that a writer will pick.
        (_, Some(own), Some(boundary)) if own.parameter("boundary").is_none() => {
            Some(own.with_parameter("boundary", boundary).to_string())
        }
        _ => None,
    };
    // A parameter such as `lineSeparator` may hold what no header can.
    let header = |text: String| text.try_into().or_else(|_| document.media_type().essence().try_into()).ok();
    let content_type = content_type.and_then(header);
    let body = match document.into_body() {
        Body::Stream(stream) => stream,
        Body::Bytes(bytes) => ByteStream::new(bytes),
        Body::Value(_) | Body::Records(_) => return Err(io::Error::other("the body was not written").into()),
    };
    Ok((body, content_type))
}

pub(crate) fn is_untyped(media_type: &MediaType) -> bool {
    Format::of(media_type) == Some(Format::Java) || media_type.essence() == MediaType::ANY.essence()
}

fn is_document(media_type: &MediaType) -> bool {
    Format::of(media_type).is_some_and(|format| !matches!(format, Format::Java | Format::Text | Format::Binary))
}

/// A value that was selected from a document still has that document's media type, which may not fit it.
fn write_scalar(value: &Value, own: &MediaType, declared: Option<&MediaType>) -> Result<Payload, Error> {
    let fits = !is_untyped(own) && !is_document(own);
    if let Some(bytes) = value.as_bytes() {
        return Ok(Payload::bytes(Bytes::clone(bytes), if fits { own.clone() } else { MediaType::BINARY }));
    }
    let is_json = Format::of(own) == Some(Format::Json);
    let media_type = if fits || is_json { own.retain_parameters(|_| !is_json) } else { MediaType::TEXT };
    let charset = declared.and_then(|declared| declared.parameter("charset")).or(own.parameter("charset"));
    let media_type = charset.map_or(media_type.clone(), |charset| media_type.with_parameter("charset", charset));
    if is_json {
        return formats::write(value, &media_type);
    }
    let mut bytes = Vec::new();
    formats::to_bytes(&Payload::value(value.clone()).with_media_type(media_type.clone()), &mut bytes)?;
    Ok(Payload::bytes(bytes, media_type))
}

fn write_structure(payload: &Payload) -> Result<Payload, Error> {
    if let Some(parts) = payload.as_value().filter(|_| Format::of(payload.media_type()) == Some(Format::Multipart)) {
        return formats::write(parts, payload.media_type());
    }
    let mut spool = ByteSpool::new();
    formats::to_bytes(payload, &mut spool)?;
    Ok(spool.into_payload(payload.media_type().clone()))
}

fn content_type(media_type: &MediaType) -> Option<String> {
    let is_text = match Format::of(media_type) {
        _ if is_untyped(media_type) => return None,
        Some(format) => !matches!(format, Format::Binary | Format::Excel | Format::Multipart),
        None => media_type.essence().starts_with("text/"),
    };
    let charset = if is_text && media_type.parameter("charset").is_none() { "; charset=UTF-8" } else { "" };
    Some(format!("{}{charset}", media_type.shown()))
}
