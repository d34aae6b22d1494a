//! Seeing flows, and saying when they run.

use hyper::Method;
use plimsoll_admin::{NewSchedule, ToValue, first_poll};
use plimsoll_model::Trigger;

use super::call::Kind::Text;
use super::call::{Call, Parameter, optional, required};
use super::{Route, drawing};
use crate::reply::{Refusal, Result, list, object};

pub(super) const FLOW: Parameter = required("flow", Text, "A flow's name.");
pub(super) const ONLY_FLOW: Parameter = optional("flow", Text, "Only this flow.");

pub(super) const ROUTES: &[Route] = &[
    Route {
        method: Method::GET,
        path: "/session",
        summary: "Who is calling",
        parameters: &[],
        answer: "`app`, `version`, `mayWrite`, and the `pageKey` that opens the dashboard's files.",
        run: |call| Box::pin(session(call)),
    },
    Route {
        method: Method::GET,
        path: "/status",
        summary: "The state of everything",
        parameters: &[],
        answer: "`at`, `flows`, `queues`, `jobs`, `backfills` and `nodes`, as `plimsoll status --format json` prints them.",
        run: |call| Box::pin(status(call)),
    },
    Route {
        method: Method::GET,
        path: "/flows",
        summary: "The flows that have a trigger",
        parameters: &[],
        answer: "`flows`, as in the status.",
        run: |call| Box::pin(flows(call)),
    },
    Route {
        method: Method::GET,
        path: "/flows/{flow}",
        summary: "One flow and its steps",
        parameters: &[FLOW],
        answer: "Its `status`, `guarantee`, `firstPoll`, and `branches` of `steps` with their `runs` and `errors`.",
        run: |call| Box::pin(flow(call)),
    },
    Route {
        method: Method::GET,
        path: "/series",
        summary: "Throughput and lag in the last hour",
        parameters: &[ONLY_FLOW],
        answer: "`points`, each with `from`, `to`, `done`, `parked` and `lagSeconds`.",
        run: |call| Box::pin(series(call)),
    },
    Route {
        method: Method::POST,
        path: "/pause",
        summary: "Pause all flows",
        parameters: &[],
        answer: "`flows`: the names of those that it applied to.",
        run: |call| Box::pin(pause(call)),
    },
    Route {
        method: Method::POST,
        path: "/resume",
        summary: "Resume all flows",
        parameters: &[],
        answer: "`flows`: the names of those that it applied to.",
        run: |call| Box::pin(resume(call)),
    },
    Route {
        method: Method::POST,
        path: "/trigger",
        summary: "Run all flows now",
        parameters: &[],
        answer: "`flows`: the names of those that it applied to.",
        run: |call| Box::pin(trigger(call)),
    },
    Route {
        method: Method::POST,
        path: "/flows/{flow}/pause",
        summary: "Pause a flow",
        parameters: &[FLOW],
        answer: "`flows`: the names of those that it applied to.",
        run: |call| Box::pin(pause(call)),
    },
    Route {
        method: Method::POST,
        path: "/flows/{flow}/resume",
        summary: "Resume a flow",
        parameters: &[FLOW],
        answer: "`flows`: the names of those that it applied to.",
        run: |call| Box::pin(resume(call)),
    },
    Route {
        method: Method::POST,
        path: "/flows/{flow}/trigger",
        summary: "Run a flow now",
        parameters: &[FLOW],
        answer: "`flows`: the names of those that it applied to.",
        run: |call| Box::pin(trigger(call)),
    },
    Route {
        method: Method::PUT,
        path: "/flows/{flow}/schedule",
        summary: "Override a flow's schedule",
        parameters: &[
            FLOW,
            optional("every", Text, "A time such as `30s` or `1h30m`."),
            optional("cron", Text, "A Quartz expression, instead of `every`."),
            optional("zone", Text, "The time zone of `cron`."),
        ],
        answer: "An empty object.",
        run: |call| Box::pin(reschedule(call)),
    },
    Route {
        method: Method::DELETE,
        path: "/flows/{flow}/schedule",
        summary: "Go back to the app's schedule",
        parameters: &[FLOW],
        answer: "An empty object.",
        run: |call| Box::pin(restore_schedule(call)),
    },
];

async fn session(call: &Call) -> Result {
    Ok(object([
        ("app", call.app().name.as_str().into()),
        ("version", env!("CARGO_PKG_VERSION").into()),
        ("mayWrite", call.caller.may_write.into()),
        ("pageKey", call.caller.page_key.as_str().into()),
    ]))
}

async fn status(call: &Call) -> Result {
    Ok(call.admin().status(call.app()).await?.to_value())
}

async fn flows(call: &Call) -> Result {
    Ok(object([("flows", list(&call.admin().status(call.app()).await?.flows, ToValue::to_value))]))
}

async fn flow(call: &Call) -> Result {
    let name = call.given("flow");
    let flow = call.app().flows.iter().find(|flow| flow.name == name);
    let flow = flow.ok_or_else(|| Refusal::not_found(format_args!("the app has no flow `{name}`")))?;
    let all = call.admin().status(call.app()).await?;
    let status = all.flows.iter().find(|status| status.flow == name);
    let polling = if let Some(Trigger::Polling(polling)) = &flow.trigger { Some(polling) } else { None };
    Ok(object([
        ("at", all.at.to_string().into()),
        ("flow", name.into()),
        ("status", status.map(|status| status.to_value()).into()),
        ("guarantee", flow.trigger.as_ref().map(|trigger| trigger.guarantee()).into()),
        ("firstPoll", polling.map(first_poll).into()),
        ("branches", drawing::of(&call.shared.subject, flow)),
    ]))
}

async fn series(call: &Call) -> Result {
    Ok(object([("points", call.shared.watch.series(call.text("flow")))]))
}

async fn pause(call: &Call) -> Result {
    applied_to(call.admin().pause(call.app(), call.text("flow")).await?)
}

async fn resume(call: &Call) -> Result {
    applied_to(call.admin().resume(call.app(), call.text("flow")).await?)
}

async fn trigger(call: &Call) -> Result {
    applied_to(call.admin().trigger(call.app(), call.text("flow")).await?)
}

fn applied_to(flows: Vec<String>) -> Result {
    Ok(object([("flows", list(flows, Into::into))]))
}

async fn reschedule(call: &Call) -> Result {
    let schedule = match (call.text("every"), call.text("cron"), call.text("zone")) {
        (Some(_), None, None) => NewSchedule::Every(call.duration("every")?),
        (None, Some(cron), zone) => NewSchedule::Cron { expression: cron.into(), zone: zone.map(Into::into) },
        _ => return Err(Refusal::bad("give either `every`, or `cron` with an optional `zone`")),
    };
    call.admin().reschedule(call.app(), call.given("flow"), Some(schedule)).await?;
    Ok(object([]))
}

async fn restore_schedule(call: &Call) -> Result {
    call.admin().reschedule(call.app(), call.given("flow"), None).await?;
    Ok(object([]))
}
