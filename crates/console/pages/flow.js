// One flow: its steps, schedule, position and runs.

import { flowPath, get, send } from "./api.js";
import { charts } from "./charts.js";
import { positionControls, runControls, scheduleControls } from "./controls.js";
import { h } from "./dom.js";
import { drawing } from "./drawing.js";
import { duration, moment, number, plain, relative } from "./format.js";
import { runTable } from "./history.js";
import { backfillNotice, lastRun, nextRun, notices, owner, parkedLink } from "./overview.js";
import { action, badge, card, facts, heading, link, table } from "./widgets.js";

const RECENT_RUNS = 5;

function schedule(status, guarantee, now) {
  const known = facts({
    Source: status.source,
    Schedule: status.schedule && [status.schedule, status.isRescheduled && h("small", "set by an operator")],
    "Last run": lastRun(status, now),
    "Last found": status.kind === "polling" && relative(status.lastFound, now, "never"),
    "Next run": status.schedule && nextRun(status, now),
    Node: status.node,
    Guarantee: guarantee,
  });
  return card("Trigger", known, h("div.actions", scheduleControls(status)));
}

function progress(status, firstPoll) {
  const code = (value) => value != null && h("code", plain(value));
  const known = facts({
    Watermark: code(status.watermark),
    Floor: code(status.floor),
    "Starts at": code(status.start),
    Done: number(status.totals.done),
    Waiting: [number(status.waiting), status.waiting > 0 && `, the oldest for ${duration(status.lagSeconds)}`],
    Parked: parkedLink(owner(status), status.parked),
  });
  if (status.kind === "polling") return card("Position", known, h("div.actions", positionControls(status, firstPoll)));
  const runs = facts({ Runs: number(status.totals.runs), Failed: number(status.totals.failedRuns) });
  const hint = h("p.muted", "A watermark that the flow keeps itself is under ", link("/edits", {}, "Edits"), ".");
  return card("Totals", status.kind === "queue" ? known : runs, status.kind === "scheduler" && hint);
}

function backfillTable(backfills) {
  const cancel = ({ id }) => action("Cancel", () => send("DELETE", `/backfills/${id}`).then(() => "It is cancelled."));
  return table(backfills, {
    Range: ({ from, to }) => h("code", `${from} … ${to ?? ""}`),
    Started: (it) => moment(it.createdAt),
    State: (it) => [badge(it.state), it.error !== it.state && it.error && h("small", it.error)],
    "Items#": (it) => number(it.items),
    Actions: (it) => !it.endedAt && h("div.actions", cancel(it)),
  });
}

export async function flow(_values, name) {
  const found = await get(flowPath(name));
  const { status, guarantee, firstPoll, at } = found;
  const steps = card(["Steps", h("span.legend", "counts since this process started")], drawing(found));
  if (!status) return [heading(name), h("p.muted", "It has no trigger: other flows call it."), steps];
  const [{ points }, { runs }, { backfills }] = await Promise.all(
    ["/series", "/runs", "/backfills"].map((path) => get(path, { flow: name })),
  );
  const mapping = status.kind === "polling" && h("span.legend", link("/mapping", { flow: name }, "Map its fields"));
  const allRuns = h("span.legend", link("/history", { flow: name }, "All runs"));
  return [
    heading([name, " ", badge(status.health)], mapping, runControls(status)),
    h("div", notices(status), backfills.map(backfillNotice)),
    steps,
    h("div.columns", schedule(status, guarantee, at), progress(status, firstPoll)),
    charts(points),
    card(["Recent runs", allRuns], runTable(runs.slice(0, RECENT_RUNS))),
    backfills.length > 0 && card("Backfills", backfillTable(backfills)),
  ];
}
