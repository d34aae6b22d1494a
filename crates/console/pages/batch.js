// The progress of batch jobs.

import { get } from "./api.js";
import { h, svg } from "./dom.js";
import { count, duration, moment, number } from "./format.js";
import { jobNotice } from "./overview.js";
import { badge, card, empty, heading, link, table } from "./widgets.js";

function progress({ total, successful, failed, notRun }) {
  const text = `${number(successful + failed + notRun)} of ${number(total)}`;
  const frame = { viewBox: `0 0 ${total || 1} 1`, preserveAspectRatio: "none", role: "img", "aria-label": text };
  const part = (tone, x, width) => svg("rect", { class: tone, x, width, height: 1 });
  const parts = [
    part("done", 0, successful),
    part("parked", successful, failed),
    part("lag", successful + failed, notRun),
  ];
  return [svg("svg", { class: "progress", ...frame }, parts), h("small", text)];
}

function job({ job: name, instances, parked, held }, now) {
  const kept = parked > 0 && h("span.legend", link("/parked", { flow: name }, count(parked, "parked record")));
  if (instances.length === 0) return card([name, kept], empty("It has not run lately", "Its flow starts an instance."));
  const columns = {
    Started: (it) => [moment(it.createdAt), h("small", it.isReplay ? "a replay" : it.id)],
    State: (it) => badge(it.endedAt ? "done" : held ? "held" : "running"),
    Progress: progress,
    "Time#": (it) => duration((new Date(it.endedAt ?? now) - new Date(it.createdAt)) / 1000),
    "Successful#": (it) => number(it.successful),
    "Failed#": (it) => h(it.failed > 0 ? "strong.bad-text" : "span", number(it.failed)),
    "Not run#": (it) => number(it.notRun),
  };
  return card([name, kept], table(instances, columns));
}

export async function batch() {
  const { jobs, at } = await get("/status");
  const none = empty(
    "No batch job has run",
    "The instances of a ",
    h("code", "batch:job"),
    " show their progress here.",
  );
  return [
    heading("Batch jobs"),
    h("div", jobs.map(jobNotice)),
    jobs.length > 0 ? jobs.map((it) => job(it, at)) : card(null, none),
  ];
}
