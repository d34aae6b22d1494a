// What an operator can do to a flow.

import { flowPath, send } from "./api.js";
import { plain } from "./format.js";
import { action, askingAction, field } from "./widgets.js";

/** Gives a function that sends its values to a flow's route, and then tells the news. */
function sender(flow, method, route, news) {
  return (values) => send(method, `${flowPath(flow.flow)}/${route}`, values).then(() => `${flow.flow} ${news}.`);
}

export function isScheduled(flow) {
  return ["polling", "scheduler"].includes(flow.kind) && flow.health !== "disabled";
}

export function runControls(flow) {
  if (!isScheduled(flow)) return [];
  return [
    flow.pausedAt
      ? action("Resume", sender(flow, "POST", "resume", "is resumed"))
      : action("Pause", sender(flow, "POST", "pause", "is paused")),
    action("Run now", sender(flow, "POST", "trigger", "will run now")),
  ];
}

export function scheduleControls(flow) {
  if (!isScheduled(flow)) return [];
  return [
    askingAction("Change schedule", {
      about: "Give an interval or a cron expression. It applies at once, and outlives restarts.",
      fields: [
        field("Every", "every", { placeholder: "30s, 5m, 1h30m" }),
        field("Or cron", "cron", { placeholder: "0 0/15 8-18 ? * MON-FRI" }),
        field("Time zone of the cron", "zone", { placeholder: "Europe/London" }),
      ],
      verb: "Save",
      run: sender(flow, "PUT", "schedule", "has its new schedule"),
    }),
    flow.isRescheduled && action("Use the app’s schedule", sender(flow, "DELETE", "schedule", "has its own schedule")),
  ];
}

export function positionControls(flow, firstPoll) {
  return [
    askingAction("Set watermark", {
      about: "The next poll delivers all above it, also what was delivered before. You can undo this under Edits.",
      fields: field("Watermark", "value", { required: true, value: plain(flow.watermark ?? flow.start ?? "") }),
      run: sender(flow, "PUT", "watermark", "has its new watermark"),
    }),
    askingAction("Rewind", {
      about: "Moves a watermark that is a time back, so that what came since is delivered again.",
      fields: field("By", "by", { required: true, placeholder: "2h" }),
      run: sender(flow, "POST", "rewind", "is rewound"),
    }),
    askingAction("Backfill", {
      about: "Delivers a range of watermarks again, both ends included. The flow’s own position stays.",
      fields: [field("From", "from", { required: true }), field("To (optional)", "to")],
      run: sender(flow, "POST", "backfills", "has a new backfill"),
    }),
    askingAction("Keep position", {
      about: "Lets the flow go on from its position although its source has changed, or from that of a former name.",
      fields: field("Former name (optional)", "from"),
      run: sender(flow, "POST", "keep", "keeps the position"),
    }),
    askingAction("Reset", {
      about: `The next poll is a first one: it ${firstPoll}. You can undo this under Edits.`,
      isHarmful: true,
      run: sender(flow, "DELETE", "watermark", "starts afresh"),
    }),
  ];
}
