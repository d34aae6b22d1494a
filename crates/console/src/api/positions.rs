//! Watermarks, object stores and backfills.

use hyper::Method;
use plimsoll_admin::{Entry, ToValue};
use plimsoll_dataweave::{CompileOptions, NoModules, Script, SystemHost};
use plimsoll_model::secrets::MASK;
use plimsoll_sdk::{Payload, Value, formats};

use super::Route;
use super::call::Kind::{Integer, Text};
use super::call::{Call, optional, required};
use super::flows::{FLOW, ONLY_FLOW};
use crate::reply::{Refusal, Result, list, object};

const KEYS_OF_A_STORE: usize = 50;
const MAX_VALUE_BYTES: u64 = 4 << 10;

pub(super) const ROUTES: &[Route] = &[
    Route {
        method: Method::PUT,
        path: "/flows/{flow}/watermark",
        summary: "Make the next poll deliver all above a watermark",
        parameters: &[FLOW, required("value", Text, "The watermark.")],
        answer: "An empty object.",
        run: |call| Box::pin(set_watermark(call)),
    },
    Route {
        method: Method::DELETE,
        path: "/flows/{flow}/watermark",
        summary: "Make the next poll a first one",
        parameters: &[FLOW],
        answer: "`firstPoll`: what that poll does, in words. With `start=\"now\"` it skips what the source holds.",
        run: |call| Box::pin(reset(call)),
    },
    Route {
        method: Method::POST,
        path: "/flows/{flow}/rewind",
        summary: "Move a watermark that is a time back",
        parameters: &[FLOW, required("by", Text, "A time such as `2h`.")],
        answer: "The new `watermark`.",
        run: |call| Box::pin(rewind(call)),
    },
    Route {
        method: Method::POST,
        path: "/flows/{flow}/keep",
        summary: "Keep a position although the source or the name has changed",
        parameters: &[
            FLOW,
            optional("from", Text, "The former name of the flow, or of the batch job that `flow` names."),
        ],
        answer: "An empty object.",
        run: |call| Box::pin(keep(call)),
    },
    Route {
        method: Method::POST,
        path: "/flows/{flow}/backfills",
        summary: "Deliver a range again, beside the polls",
        parameters: &[
            FLOW,
            required("from", Text, "The first watermark."),
            optional("to", Text, "The last watermark."),
        ],
        answer: "Its `id`.",
        run: |call| Box::pin(backfill(call)),
    },
    Route {
        method: Method::GET,
        path: "/backfills",
        summary: "Backfills, newest first",
        parameters: &[ONLY_FLOW],
        answer: "`backfills`, each with `id`, `flow`, `from`, `to`, `createdAt`, `endedAt`, `items`, `state` and `error`.",
        run: |call| Box::pin(backfills(call)),
    },
    Route {
        method: Method::DELETE,
        path: "/backfills/{id}",
        summary: "Cancel a backfill",
        parameters: &[required("id", Integer, "A backfill's id.")],
        answer: "An empty object.",
        run: |call| Box::pin(cancel_backfill(call)),
    },
    Route {
        method: Method::GET,
        path: "/entries",
        summary: "The first 50 keys of each object store",
        parameters: &[optional("key", Text, "Only keys that contain this.")],
        answer: "`entries`, each with `store`, `key` and `value`, which is null above 4 KiB.",
        run: |call| Box::pin(entries(call)),
    },
    Route {
        method: Method::PUT,
        path: "/entries/{store}/{key}",
        summary: "Change a value in an object store",
        parameters: &[
            required("store", Text, "The store's name."),
            required("key", Text, "A key that it holds."),
            required("value", Text, "It takes the type of the present value."),
        ],
        answer: "An empty object.",
        run: |call| Box::pin(set_entry(call)),
    },
];

async fn set_watermark(call: &Call) -> Result {
    call.admin().set_watermark(call.app(), call.given("flow"), call.given("value")).await?;
    Ok(object([]))
}

async fn reset(call: &Call) -> Result {
    Ok(object([("firstPoll", call.admin().reset(call.app(), call.given("flow")).await?.into())]))
}

async fn rewind(call: &Call) -> Result {
    let watermark = call.admin().rewind(call.app(), call.given("flow"), call.duration("by")?).await?;
    Ok(object([("watermark", watermark.into())]))
}

async fn keep(call: &Call) -> Result {
    call.admin().keep(call.app(), call.given("flow"), call.text("from")).await?;
    Ok(object([]))
}

async fn backfill(call: &Call) -> Result {
    let id = call.admin().backfill(call.app(), call.given("flow"), call.given("from"), call.text("to")).await?;
    Ok(object([("id", id.into())]))
}

async fn backfills(call: &Call) -> Result {
    Ok(object([("backfills", list(&call.admin().backfills(call.text("flow")).await?, ToValue::to_value))]))
}

async fn cancel_backfill(call: &Call) -> Result {
    call.admin().cancel_backfill(call.id()).await?;
    Ok(object([]))
}

async fn entries(call: &Call) -> Result {
    let mut entries = Vec::new();
    for store in call.admin().object_stores().await? {
        let partition = call.admin().object_store(&store);
        let mut keys = partition.keys().await.map_err(plimsoll_admin::Error::from)?;
        keys.retain(|key| key.contains(call.given("key")));
        for key in keys.into_iter().take(KEYS_OF_A_STORE) {
            let value = match partition.get(&key).await.map_err(plimsoll_admin::Error::from)? {
                None => continue,
                Some(_) if call.app().secrets.is_secret_field(&key) => Value::from(MASK).into(),
                Some(value) if value.byte_len() > Some(MAX_VALUE_BYTES) => Value::Null.into(),
                Some(value) => value,
            };
            entries.push(Entry { store: store.clone(), key, value }.to_value());
        }
    }
    Ok(object([("entries", entries.into())]))
}

async fn set_entry(call: &Call) -> Result {
    let (store, key) = (call.given("store"), call.given("key"));
    let present = call.admin().object_store(store).get(key).await.map_err(plimsoll_admin::Error::from)?;
    let present = present.ok_or_else(|| Refusal::not_found(format_args!("the store `{store}` has no key `{key}`")))?;
    call.admin().set_entry(store, key, Some(&typed_like(call.given("value"), &present)?)).await?;
    Ok(object([]))
}

/// The flow compares and binds the value as the type that it had.
fn typed_like(text: &str, present: &Payload) -> Result<Payload> {
    let Some(value) = present.as_value() else {
        let document = Payload::bytes(text.as_bytes().to_vec(), present.media_type().clone());
        return formats::read(&document).map(|_| document.clone()).map_err(Refusal::bad);
    };
    let kind = if value.is_null() { "String" } else { value.type_name() };
    let script =
        Script::compile(&format!("text as {kind}"), &CompileOptions { inputs: &["text"], modules: &NoModules });
    let typed = script.ok().and_then(|script| script.run(&[Payload::from(Value::from(text))], &SystemHost).ok());
    typed.ok_or_else(|| Refusal::bad(format_args!("the value must be a {kind}, like the present one")))
}
