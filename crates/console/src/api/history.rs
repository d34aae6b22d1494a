//! What ran, what became of an item, and what operators have changed.

use hyper::Method;
use plimsoll_admin::ToValue;
use plimsoll_model::secrets::MASK;

use super::Route;
use super::call::Kind::{Integer, Text, Time};
use super::call::{Call, optional, required};
use super::flows::ONLY_FLOW;
use crate::reply::{Result, list, object};

pub(super) const ROUTES: &[Route] = &[
    Route {
        method: Method::GET,
        path: "/runs",
        summary: "Runs, newest first, 100 a page",
        parameters: &[ONLY_FLOW, optional("before", Time, "The last `startedAt` of the last page.")],
        answer: "`runs`, each with `flow`, `kind`, `startedAt`, `endedAt`, `items`, `error`, and the `count` of alike runs.",
        run: |call| Box::pin(runs(call)),
    },
    Route {
        method: Method::GET,
        path: "/items",
        summary: "What became of an item",
        parameters: &[
            required("id", Text, "Its key, path or file name. Join the parts of a composite key with commas."),
            ONLY_FLOW,
        ],
        answer: "`items`, each with `flow`, `item`, `polledAt`, `outcome`, `endedAt`, `parkedId` and `error`.",
        run: |call| Box::pin(items(call)),
    },
    Route {
        method: Method::GET,
        path: "/edits",
        summary: "What operators have changed, newest first, 100 a page",
        parameters: &[
            optional("subject", Text, "Only edits of this flow or key."),
            optional("before", Integer, "The last `id` of the last page."),
        ],
        answer: "`edits`, each with `id`, `at`, `by`, `subject`, `action`, `before`, `after` and `isReversible`.",
        run: |call| Box::pin(edits(call)),
    },
    Route {
        method: Method::POST,
        path: "/edits/{id}/undo",
        summary: "Undo an edit",
        parameters: &[required("id", Integer, "An edit's id.")],
        answer: "An empty object.",
        run: |call| Box::pin(undo(call)),
    },
];

async fn runs(call: &Call) -> Result {
    Ok(object([("runs", list(&call.admin().runs(call.text("flow"), call.time("before")).await?, ToValue::to_value))]))
}

async fn items(call: &Call) -> Result {
    let traces = call.admin().find_item(call.given("id"), call.text("flow")).await?;
    Ok(object([("items", list(&traces, ToValue::to_value))]))
}

async fn edits(call: &Call) -> Result {
    let mut edits = call.admin().edits(call.text("subject"), call.integer("before")).await?;
    let is_flow = |name: &str| call.app().flows.iter().any(|flow| flow.name == name);
    for edit in &mut edits {
        if !is_flow(&edit.subject) && call.app().secrets.is_secret_field(&edit.subject) {
            edit.before.iter_mut().chain(&mut edit.after).for_each(|value| *value = MASK.into());
        }
    }
    Ok(object([("edits", list(&edits, ToValue::to_value))]))
}

async fn undo(call: &Call) -> Result {
    call.admin().undo(call.id()).await?;
    Ok(object([]))
}
