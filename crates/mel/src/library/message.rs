//! Mule's `message`, its scopes, and the other context objects.

use plimsoll_formats::Charset;
use plimsoll_value::{Bytes, MediaType, Text, Value};

use super::FUNCTIONS;
use super::call::{Call, ok};
use super::collections::maps;
use super::objects::class_name;
use super::table::Group::{self, Of, Static};
use super::table::def;
use crate::error::{Error, Result, excerpt};
use crate::values::view::View;
use crate::values::{Kind, classes, collections, object};
use crate::{Fact, Level, Scope};

pub(super) const GROUPS: &[Group] = &[
    Of(
        Kind::Message,
        &[
            def("getId getUniqueId", 0..=0, |c| ok(c.run.fact(Fact::MessageId))),
            def("getRootId getMessageRootId", 0..=0, |c| ok(c.run.fact(Fact::RootId))),
            def("getCorrelationId", 0..=0, |c| ok(c.run.fact(Fact::CorrelationId))),
            def("getCorrelationGroupSize", 0..=0, |c| ok(c.run.fact(Fact::CorrelationGroupSize))),
            def("getCorrelationSequence", 0..=0, |c| ok(c.run.fact(Fact::CorrelationSequence))),
            def("getEncoding", 0..=0, |c| ok(c.run.fact(Fact::Encoding))),
            def("getExceptionPayload", 0..=0, |c| ok(c.run.fact(Fact::Exception))),
            def("getAttributes", 0..=0, |c| ok(c.run.fact(Fact::Attributes))),
            def("getDataType", 0..=0, |c| {
                ok(object([("mimeType", c.run.fact(Fact::MimeType)), ("encoding", c.run.fact(Fact::Encoding))]))
            }),
            def("getPayload", 0..=0, |c| c.run.payload()),
            def("payloadAs getPayload", 1..=1, |c| payload_as(c, class_name(&c.argument(0))?)),
            def("getPayloadAsString", 0..=0, |c| payload_as(c, "java.lang.String")),
            def("getPayloadAsBytes", 0..=0, |c| payload_as(c, classes::BYTES)),
            def("setPayload", 1..=1, |c| c.run.set_payload(c.argument(0)).map(|()| Value::Null)).writing(),
            def(
                "getInboundProperties getOutboundProperties getInboundAttachments getOutboundAttachments",
                0..=0,
                |c| ok(View::Message.inner(&c.property("get")).map(View::value)),
            ),
            def(
                "getInboundProperty getOutboundProperty getInvocationProperty getSessionProperty getProperty \
                 getInboundAttachment getOutboundAttachment",
                1..=3,
                |c| {
                    let (scope, name) = (scope_of(c, 1)?, c.text(0)?);
                    let default = c.argument(if c.name == "getProperty" { 2 } else { 1 });
                    ok(c.run.lookup(scope, &name)?.unwrap_or(default))
                },
            ),
            def(
                "getInboundPropertyNames getOutboundPropertyNames getInvocationPropertyNames getSessionPropertyNames \
                 getPropertyNames getInboundAttachmentNames getOutboundAttachmentNames",
                0..=1,
                |c| {
                    let scope = scope_of(c, 0)?;
                    ok(Kind::Set.tag(c.run.context.names(scope).into_iter().map(Value::from).collect::<Vec<_>>()))
                },
            ),
            def("setOutboundProperty setInvocationProperty setSessionProperty setProperty", 2..=3, |c| {
                let (scope, name) = (scope_of(c, 2)?, c.text(0)?);
                c.run.store(scope, &name, c.argument(1)).map(|()| Value::Null)
            })
            .writing(),
            def("removeProperty removeOutboundAttachment", 1..=2, |c| {
                let scope = scope_of(c, 1)?;
                remove(c, scope)
            })
            .writing(),
            def("addOutboundAttachment", 2..=3, |c| {
                let name = c.text(0)?;
                let attachment = if c.has(2) { attachment(c, name.clone().into(), 1)? } else { c.argument(1) };
                c.run.store(Scope::OutboundAttachments, &name, attachment).map(|()| Value::Null)
            })
            .writing(),
        ],
    ),
    Of(
        Kind::Scope,
        &[
            def("get", 1..=1, |c| ok(maps::value(c)?)),
            def("containsKey", 1..=1, |c| ok(maps::value(c)?.is_some())),
            def("put", 2..=2, maps::put).mutating(),
            def("putIfAbsent", 2..=2, maps::put_if_absent).mutating(),
            def("putAll", 1..=1, maps::put_all).mutating(),
            def("remove", 1..=1, |c| remove(c, this_scope(c)?)).mutating(),
            def("clear", 0..=0, |c| {
                let scope = this_scope(c)?;
                c.run.context.names(scope).iter().try_for_each(|name| c.run.discard(scope, name)).map(|()| Value::Null)
            })
            .mutating(),
        ],
    ),
    Of(Kind::Flow, &[def("getName", 0..=0, |c| ok(c.run.fact(Fact::FlowName)))]),
    Of(
        Kind::App,
        &[
            def("getName", 0..=0, |c| ok(c.run.fact(Fact::AppName))),
            def("getEncoding", 0..=0, |_| ok("UTF-8")),
            def("isStandalone", 0..=0, |_| ok(true)),
        ],
    ),
    Of(Kind::Mule, &[def("getHome", 0..=0, |c| ok(c.run.context.property("mule.home")))]),
    Of(
        Kind::Log,
        &[
            def("trace debug", 1..=2, |c| log(c, Level::Debug)),
            def("info", 1..=2, |c| log(c, Level::Info)),
            def("warn", 1..=2, |c| log(c, Level::Warn)),
            def("error fatal", 1..=2, |c| log(c, Level::Error)),
            def("println print", 0..=1, |c| log(c, Level::Info)),
        ],
    ),
    Static(FUNCTIONS, &[def("println print", 0..=1, |c| log(c, Level::Info))]),
    Static(
        "org.mule.api.transport.PropertyScope",
        &[def("INBOUND OUTBOUND INVOCATION SESSION", 0..=0, |c| ok(c.name))],
    ),
    Static("javax.activation.DataHandler", &[def("new", 2..=2, |c| attachment(c, Value::Null, 0))]),
];

pub(crate) fn scope_named(name: &str) -> Option<Scope> {
    let scopes = [
        ("INBOUND", Scope::Inbound),
        ("OUTBOUND", Scope::Outbound),
        ("INVOCATION", Scope::Flow),
        ("SESSION", Scope::Session),
    ];
    scopes.into_iter().find(|(known, _)| known.eq_ignore_ascii_case(name.trim())).map(|(_, scope)| scope)
}

/// The scope in the name of the method, or else in the argument at `index`.
fn scope_of(c: &mut Call, index: usize) -> Result<Scope> {
    let named = ["Inbound", "Outbound", "Invocation", "Session"].into_iter().find(|word| c.name.contains(word));
    let name = match named {
        Some("Inbound") if c.name.contains("Attachment") => return Ok(Scope::InboundAttachments),
        Some(_) if c.name.contains("Attachment") => return Ok(Scope::OutboundAttachments),
        Some(word) => word.into(),
        None => c.optional_text(index)?.unwrap_or("OUTBOUND".into()),
    };
    scope_named(&name).ok_or_else(|| Error::argument(format_args!("`{}` is not a scope", excerpt(&name))))
}

pub(super) fn scope_in(view: &Value) -> Result<Scope> {
    match view.downcast() {
        Some(View::Scope(scope)) => Ok(*scope),
        _ => Err(classes::mismatch("a scope", view)),
    }
}

fn this_scope(c: &Call) -> Result<Scope> {
    scope_in(&c.this)
}

fn remove(c: &mut Call, scope: Scope) -> Result {
    let name = c.text(0)?;
    let old = c.run.lookup(scope, &name)?;
    c.run.discard(scope, &name).map(|()| old.into())
}

/// From the content at `index` and the media type after it.
fn attachment(c: &mut Call, name: Value, index: usize) -> Result {
    Ok(object([("name", name), ("contentType", c.text(index + 1)?.into()), ("content", c.bytes(index)?.into())]))
}

fn charset(c: &mut Call) -> Result<Charset> {
    let name = c.run.fact(Fact::Encoding);
    Ok(Charset::of(&MediaType::TEXT.with_parameter("charset", name.as_str().unwrap_or("UTF-8")))?)
}

pub(super) fn payload_text(c: &mut Call) -> Result<Text> {
    let payload = c.run.payload()?;
    match payload.as_bytes() {
        Some(bytes) => Ok(charset(c)?.decode(bytes).into()),
        None if payload.is_null() => Ok("{NullPayload}".into()),
        None if collections::length(&payload).is_some() => Ok(crate::to_text(&payload).into()),
        None => c.run.text(&payload),
    }
}

fn payload_as(c: &mut Call, class: &str) -> Result {
    match (c.run.payload()?, classes::simple_name(class)) {
        (_, "String") => ok(payload_text(c)?),
        (payload, "byte[]" | "InputStream") if Kind::of(&payload) == Kind::String => {
            ok(Bytes::from(charset(c)?.encode(&c.run.text(&payload)?)))
        }
        (payload, _) => c.run.convert(payload, class),
    }
}

fn log(c: &mut Call, level: Level) -> Result {
    let parts = c.arguments.iter().map(|part| c.run.text(part)).collect::<Result<Vec<_>>>()?;
    c.run.context.log(level, &parts.join(": "));
    ok(Value::Null)
}
