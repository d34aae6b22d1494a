// Items whose flow failed.

import { get, send, withoutBlanks } from "./api.js";
import { h } from "./dom.js";
import { count, moment, number, plain } from "./format.js";
import { owner } from "./overview.js";
import {
  action,
  askingAction,
  badge,
  card,
  checkbox,
  choice,
  empty,
  facts,
  field,
  filters,
  go,
  heading,
  link,
  table,
} from "./widgets.js";

// Laying out rows is most of a page's time.
const ROWS = 40;

async function replay(selection) {
  return `${count((await send("POST", "/parked/replay", selection)).count, "item")} queued for replay.`;
}

async function discard(selection) {
  return `${count((await send("POST", "/parked/discard", selection)).count, "item")} discarded.`;
}

function bulkControls(criteria, total) {
  // What fails while the dialog is open has not been seen, so it is left alone.
  const selection = { ...criteria, all: true };
  return [
    askingAction(`Replay ${count(total, "item")}`, {
      about: "Each goes on at the step that failed, in the flow as it is now. Superseded items are left out.",
      fields: checkbox("Start from the first step instead", "fromStart"),
      verb: "Replay",
      run: ({ fromStart }) => replay({ ...selection, fromStart: Boolean(fromStart) }),
    }),
    askingAction(`Discard ${count(total, "item")}`, {
      about: "They are deleted for good, and no poll brings them back.",
      verb: "Discard",
      isHarmful: true,
      run: () => discard(selection),
    }),
  ];
}

function itemTable(items) {
  return table(items, {
    Item: ({ id, item, flow }) => [h("strong", link(`/parked/${id}`, {}, item ?? `no. ${id}`)), h("small", flow)],
    Error: ({ error }) => [h("code", error.type), h("small.clipped", error.message)],
    Step: ({ error }) => error.step,
    Failed: (item) => moment(item.failedAt),
    Actions: ({ id, status }) =>
      h("div.actions", status === "parked" ? action("Replay", () => replay({ ids: [id] })) : badge(status)),
  });
}

function countsOf(items) {
  const counts = new Map();
  for (const { flow, error } of items) {
    const key = JSON.stringify([flow, error.type]);
    counts.set(key, { flow, errorType: error.type, count: (counts.get(key)?.count ?? 0) + 1 });
  }
  return [...counts.values()].sort((a, b) => b.count - a.count);
}

export async function parked({ after, ...values }) {
  const instant = (local) => local && new Date(local).toISOString();
  const criteria = withoutBlanks({ ...values, since: instant(values.since), until: instant(values.until) });
  const [{ items, next }, { at, flows, jobs }] = await Promise.all([
    get("/parked", { ...criteria, after }),
    get("/status"),
  ]);
  // A search of messages reads every item, so it is not repeated for counts that the page itself holds.
  const counts = next || after ? (await get("/parked-counts", criteria)).counts : countsOf(items);
  const total = counts.reduce((sum, it) => sum + it.count, 0);
  if (total === 0 && Object.keys(criteria).length === 0) {
    const advice = "When a flow fails on an item, the item is kept here with its input and error, ready to replay.";
    return [heading("Parked items"), card(null, empty("Nothing is parked", advice))];
  }
  const storing = flows.filter((it) => ["polling", "queue"].includes(it.kind));
  const owners = new Set([...storing.map(owner), ...jobs.map((it) => it.job), ...counts.map((it) => it.flow)]);
  const form = filters(
    "/parked",
    "Filter",
    choice("Flow", "flow", [...owners], values.flow, "All flows"),
    field("Error type", "errorType", { value: values.errorType }),
    field("Message contains", "message", { value: values.message }),
    field("Since", "since", { type: "datetime-local", value: values.since }),
    field("Until", "until", { type: "datetime-local", value: values.until }),
  );
  const group = ({ flow, errorType, count: size }) =>
    link("/parked", { ...values, flow, errorType }, h("b", number(size)), ` ${errorType} in ${flow}`);
  const [shown, last] = [items.slice(0, ROWS), items.length > ROWS ? items[ROWS - 1].id : next];
  const pages = [
    after && link("/parked", values, "First page"),
    last && link("/parked", { ...values, after: last }, "Next page"),
  ];
  return [
    heading("Parked items", total > 0 && bulkControls({ until: at, ...criteria }, total)),
    card(null, form, h("div.chips", counts.map(group))),
    card(
      null,
      items.length > 0 ? itemTable(shown) : empty("No parked item fits", link("/parked", {}, "Clear the filters")),
      h("p.pages", pages),
    ),
  ];
}

function payload({ payload, size }) {
  if (payload !== null || !size) return h("pre", { tabindex: 0 }, plain(payload, 2));
  return empty(`It has ${count(size, "byte")}`, "Print it with ", h("code", "plimsoll parked show --payload"), ".");
}

export async function parkedItem(_values, id) {
  const item = await get(`/parked/${encodeURIComponent(id)}`);
  const { error, input, flow } = item;
  const isSuperseded = item.status === "superseded";
  const thenLeave = async (doing) => {
    const news = await doing;
    go("/parked", { flow });
    return news;
  };
  const controls = [
    askingAction("Replay", {
      about: isSuperseded
        ? "A later version of this item is done. A replay would undo it."
        : "It goes on at the step that failed, in the flow as it is now.",
      fields: checkbox("Start from the first step instead", "fromStart"),
      isHarmful: isSuperseded,
      run: ({ fromStart }) => thenLeave(replay({ ids: [item.id], force: isSuperseded, fromStart: Boolean(fromStart) })),
    }),
    askingAction("Discard", {
      about: "It is deleted for good, and no poll brings it back.",
      isHarmful: true,
      run: () => thenLeave(discard({ ids: [item.id] })),
    }),
  ];
  const known = facts({
    "Failed step": error.step,
    Flow: link("/parked", { flow }, flow),
    Failed: moment(item.failedAt),
    Attempts: item.attempts,
    "Correlation id": h("code", item.correlationId),
    "Parked id": item.id,
  });
  return [
    heading([item.item ? `Item ${item.item} ` : "Item ", badge(item.status)], controls),
    card(error.type, h("pre.bad-text", error.message), known),
    card(["Payload", h("span.legend", input.mediaType)], payload(input)),
    input.attributes !== null && card("Attributes", h("pre", { tabindex: 0 }, plain(input.attributes, 2))),
  ];
}
