// "Did my order go through?", and the runs.

import { get } from "./api.js";
import { h } from "./dom.js";
import { count, moment, number } from "./format.js";
import { badge, card, choice, empty, field, filters, flowLink, heading, link, table } from "./widgets.js";

export const PAGE = 100;

function outcome({ kind, items, error }) {
  if (error) return [badge("failed"), h("small", error)];
  if (items > 0) return count(items, "item");
  return kind === "poll" ? h("span.muted", "nothing new") : badge("done");
}

export function runTable(runs) {
  if (runs.length === 0) return empty("No runs yet", "Each poll is listed here, also one that finds nothing.");
  return table(runs, {
    Flow: (run) => [flowLink(run.flow), h("small", run.kind)],
    From: (run) => moment(run.startedAt),
    To: (run) => moment(run.endedAt),
    "Runs#": (run) => number(run.count),
    Outcome: outcome,
  });
}

function traceTable(id, traces) {
  if (traces.length === 0) {
    const advice = "The id must match whole. The item may not have been polled yet, or be older than the history.";
    return empty(`No item “${id}” is on record`, advice);
  }
  return table(traces, {
    Item: (trace) => h("strong", trace.item),
    Flow: (trace) => flowLink(trace.flow),
    Polled: (trace) => moment(trace.polledAt),
    Ended: (trace) => moment(trace.endedAt),
    Outcome: ({ outcome, error, parkedId }) => [
      badge(outcome),
      parkedId && [" ", link(`/parked/${parkedId}`, {}, "Open")],
      error && h("small", error),
    ],
  });
}

export async function history({ id, flow, before }) {
  const [{ flows }, { runs }] = await Promise.all([get("/flows"), get("/runs", { flow, before })]);
  const hasNoItems = flows.some((it) => it.flow === flow && it.kind !== "polling");
  const found = id && (hasNoItems ? { items: [] } : await get("/items", { id, flow }));
  const search = filters(
    "/history",
    "Search",
    field("Item", "id", { type: "search", value: id, placeholder: "A key, a path or a file name" }),
    choice(
      "Flow",
      "flow",
      flows.map((it) => it.flow),
      flow,
      "All flows",
    ),
  );
  const hint = h(
    "p.muted",
    "For a key of several columns, join their values with commas, as in ",
    h("code", "7,A-1"),
    ".",
  );
  const older = runs.length === PAGE && link("/history", { flow, before: runs.at(-1).startedAt }, "Older runs");
  return [
    heading("History"),
    card("What became of an item?", search, hint, found && traceTable(id, found.items)),
    card("Runs", runTable(runs), older && h("p.pages", older)),
  ];
}
