//! The mapping panel: a test poll, and a script tried on its records.

use hyper::Method;
use plimsoll_sdk::{MediaType, Payload, Value, formats};

use super::Route;
use super::call::Kind::{Any, Integer, Text};
use super::call::{Call, optional, required};
use super::flows::FLOW;
use crate::reply::{Refusal, Result, object};
use crate::sandbox;

pub(super) const ROUTES: &[Route] = &[
    Route {
        method: Method::POST,
        path: "/flows/{flow}/sample",
        summary: "Fetch five records from a flow's source, changing nothing",
        parameters: &[FLOW],
        answer: "`records` and `fields`, as `plimsoll sample --format json` prints them.",
        run: |call| Box::pin(sample(call)),
    },
    Route {
        method: Method::POST,
        path: "/mapping",
        summary: "Try a DataWeave script in the sandbox",
        parameters: &[
            required("script", Text, "It can read `payload` and `attributes`."),
            optional("flow", Text, "Run it on a record of this flow's last sample."),
            optional("record", Integer, "Which record, from 0."),
            optional("payload", Any, "Run it on this, instead of a sample."),
        ],
        answer: "The script's `output` as text, or its `error`.",
        run: |call| Box::pin(try_script(call)),
    },
];

async fn sample(call: &Call) -> Result {
    let (flow, subject) = (call.given("flow"), &call.shared.subject);
    let mut sample = (subject.sampler)(flow.into()).await?;
    // A script could spell out a secret in a form that no mask of its result would catch.
    sample.redact(&subject.app.secrets);
    let shown = sample.to_value();
    call.shared.samples.lock().insert(flow.into(), sample);
    Ok(shown)
}

async fn try_script(call: &Call) -> Result {
    let (payload, attributes) = match (call.text("flow"), call.any("payload")) {
        (Some(flow), None) => sampled(call, flow)?,
        (None, given) => {
            let json = given.unwrap_or(&serde_json::Value::Null).to_string().into_bytes();
            (formats::read(&Payload::bytes(json, MediaType::JSON)).map_err(Refusal::bad)?, Value::Null)
        }
        (Some(_), Some(_)) => return Err(Refusal::bad("give either `flow` or `payload`")),
    };
    Ok(match sandbox::run(call.given("script"), &call.app().environment.time_zone, [&payload, &attributes]).await? {
        Ok(output) => object([("output", output.into())]),
        Err(error) => object([("error", error.into())]),
    })
}

fn sampled(call: &Call, flow: &str) -> Result<(Value, Value)> {
    let (samples, index) = (call.shared.samples.lock(), call.integer("record").unwrap_or_default());
    let record = samples.get(flow).and_then(|sample| sample.records.get(usize::try_from(index).ok()?));
    let record =
        record.ok_or_else(|| Refusal::not_found(format_args!("sample `{flow}` first: it has no such record")))?;
    Ok((record.payload.clone(), record.attributes.clone()))
}
