// Which flows are healthy, how far behind they are, and what failed.

import { get, send } from "./api.js";
import { charts } from "./charts.js";
import { isScheduled, runControls } from "./controls.js";
import { h } from "./dom.js";
import { count, duration, number, relative } from "./format.js";
import { action, badge, card, empty, flowLink, heading, link, table } from "./widgets.js";

const TROUBLES = ["failing", "held", "stalled"];
/** A run that has found nothing may take this long to show in the state. */
const REPORT_DELAY_SECONDS = 10;

/** The name under which a flow's items are parked. */
export function owner(flow) {
  return flow.kind === "queue" ? flow.source : flow.flow;
}

export function parkedLink(flow, amount) {
  return amount > 0 ? link("/parked", { flow }, h("strong.bad-text", number(amount))) : h("span.muted", "0");
}

/** Tells "nothing new" from "did not run". */
export function lastRun(flow, now) {
  if (!flow.lastAttempt) return h("span.muted", flow.kind === "queue" ? "–" : "has not run");
  const isAfter = (a, b) => !b || new Date(a) > new Date(b);
  let outcome = flow.kind === "polling" && (isAfter(flow.lastSuccess, flow.lastFound) ? "nothing new" : "found items");
  if (flow.health === "failing" && isAfter(flow.lastAttempt, flow.lastSuccess)) outcome = "failed";
  return [relative(flow.lastAttempt, now), outcome && h("small", outcome)];
}

export function nextRun(flow, now) {
  const late = flow.nextRun ? (new Date(now) - new Date(flow.nextRun)) / 1000 : 0;
  if (late > REPORT_DELAY_SECONDS) return h("strong.bad-text", `${duration(late)} overdue`);
  return late > 0 ? "now" : relative(flow.nextRun, now);
}

export function notices(flow) {
  const writer = (id) => h("code", id.startsWith("prepared") ? id : `pid ${id.replace(":", ", transaction ")}`);
  return [
    flow.reason && h("p.notice.bad", flowLink(flow.flow), ` is ${flow.health}: ${flow.reason}`),
    flow.openWriters?.length > 0 &&
      h(
        "p.notice.warn",
        ["The floor of ", flowLink(flow.flow), " is held down by an open transaction: "],
        flow.openWriters.map((id) => [writer(id), " "]),
        h("small", "New rows still arrive, but each poll rereads more until it ends. Look for it in pg_stat_activity."),
      ),
  ];
}

export function backfillNotice({ state, flow, error }) {
  return (
    state === "held" && h("p.notice.warn", "A backfill of ", flowLink(flow), ` is held, and will try again: ${error}`)
  );
}

export function jobNotice({ job, held }) {
  return held && h("p.notice.bad", "The batch job ", link("/batch", {}, job), ` is held: ${held}`);
}

function tiles({ flows, jobs, queues }) {
  const tile = (title, value, isBad) => h("div.card.tile", h("span", title), h(isBad ? "b.bad-text" : "b", value));
  const sum = (owners, key) => owners.reduce((total, owner) => total + owner[key], 0);
  const owners = [...flows.filter((flow) => flow.kind !== "queue"), ...jobs, ...queues];
  const healthy = flows.filter((flow) => flow.health === "healthy").length;
  return h(
    "div.tiles",
    tile(
      "Healthy flows",
      `${healthy} of ${flows.length}`,
      flows.some((flow) => TROUBLES.includes(flow.health)),
    ),
    tile("Done", number(flows.reduce((total, flow) => total + flow.totals.done, 0))),
    tile("Waiting", number(sum(owners, "waiting"))),
    tile("Parked", link("/parked", {}, number(sum(owners, "parked"))), sum(owners, "parked") > 0),
  );
}

function flowTable({ flows, at }) {
  if (flows.length === 0) return empty("No flow has a trigger", "Give one a source, a scheduler or a listener.");
  return table(flows, {
    Flow: (flow) => [h("strong", flowLink(flow.flow)), h("small", flow.source ?? flow.kind)],
    Health: (flow) => badge(flow.health),
    "Last run": (flow) => lastRun(flow, at),
    "Next run": (flow) => [nextRun(flow, at), flow.schedule && h("small", flow.schedule)],
    "Lag#": (flow) => (flow.waiting > 0 ? duration(flow.lagSeconds) : h("span.muted", "–")),
    "Waiting#": (flow) => number(flow.waiting),
    "Parked#": (flow) => parkedLink(owner(flow), flow.parked),
    Actions: (flow) => h("div.actions", runControls(flow)),
  });
}

export async function overview() {
  const [status, { points }] = await Promise.all([get("/status"), get("/series")]);
  const forAll = (label, route, news) =>
    action(label, async () => `${count((await send("POST", route)).flows.length, "flow")} ${news}.`);
  const queueColumns = {
    Queue: (queue) => queue.queue,
    "Lag#": (queue) => duration(queue.lagSeconds),
    "Waiting#": (queue) => number(queue.waiting),
    "Parked#": (queue) => parkedLink(`vm:${queue.queue}`, queue.parked),
  };
  const busyJobs = status.jobs.filter((job) => job.waiting + job.parked > 0);
  const jobColumns = {
    Job: (job) => link("/batch", {}, job.job),
    "Waiting#": (job) => number(job.waiting),
    "Parked#": (job) => parkedLink(job.job, job.parked),
  };
  const controls = [
    forAll("Pause all", "/pause", "paused"),
    forAll("Resume all", "/resume", "resumed"),
    forAll("Run all now", "/trigger", "triggered"),
  ];
  return [
    heading("Overview", status.flows.some(isScheduled) && controls),
    h("div", status.flows.map(notices), status.jobs.map(jobNotice), status.backfills.map(backfillNotice)),
    tiles(status),
    card("Flows", flowTable(status)),
    charts(points),
    busyJobs.length > 0 && card("Batch jobs", table(busyJobs, jobColumns)),
    status.queues.length > 0 && card("Queues", table(status.queues, queueColumns)),
  ];
}
