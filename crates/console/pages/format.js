// Numbers, times and values as people read them.

import { h } from "./dom.js";

const UNITS = [
  ["d", 86400],
  ["h", 3600],
  ["min", 60],
];
// Made once, since making one takes far longer than using it.
const NUMBERS = new Intl.NumberFormat("en", { maximumFractionDigits: 1 });
const MOMENTS = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle: "medium" });

export function number(value) {
  return NUMBERS.format(value);
}

export function count(amount, noun) {
  return `${number(amount)} ${noun}${amount === 1 ? "" : "s"}`;
}

export function duration(seconds) {
  const [unit, size] = UNITS.find(([, length]) => seconds >= 2 * length) ?? ["s", 1];
  return `${Math.round(seconds / size)}\u00a0${unit}`;
}

/** Relative to `now`, which is the app's clock and not the browser's. */
export function relative(time, now, otherwise = "–") {
  if (!time) return h("span.muted", otherwise);
  const seconds = (new Date(time) - new Date(now)) / 1000;
  const text = seconds > 0 ? `in ${duration(seconds)}` : `${duration(-seconds)} ago`;
  return h("time", { datetime: time, title: new Date(time).toString() }, Math.abs(seconds) < 1 ? "now" : text);
}

export function moment(time) {
  if (!time) return h("span.muted", "–");
  return h("time", { datetime: time, title: time }, MOMENTS.format(new Date(time)));
}

export function plain(value, indent = 0) {
  return typeof value === "string" ? value : JSON.stringify(value, null, indent);
}
