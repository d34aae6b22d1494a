// The parts that pages are made of.

import { flowPath, query, session, withoutBlanks } from "./api.js";
import { h } from "./dom.js";

const TONES = {
  good: ["healthy", "done", "replayed", "read"],
  warn: ["paused", "held", "superseded"],
  bad: ["failing", "stalled", "parked", "failed"],
  busy: ["waiting", "queued", "running", "unfinished"],
};
const TOAST_MS = 6000;
let toastTimer;

export function badge(word) {
  const tone = Object.keys(TONES).find((name) => TONES[name].includes(word)) ?? "plain";
  return h(`span.badge.${tone}`, word);
}

export function heading(title, ...actions) {
  return h("div.heading", h("h1", title), h("div.actions", actions));
}

export function card(title, ...content) {
  return h("section.card", title && h("h2", title), content);
}

export function empty(title, ...advice) {
  return h("div.empty", h("strong", title), h("p", advice));
}

export function link(path, values, ...content) {
  return h("a", { href: `#${path}${query(values)}` }, content);
}

export function flowLink(name) {
  return link(flowPath(name), {}, name);
}

export function go(path, values = {}) {
  location.hash = path + query(values);
}

/** `columns` maps each title to what a row shows under it. A title that ends in `#` is for numbers. */
export function table(rows, columns) {
  const all = Object.entries(columns).map(([title, cell]) => ({
    title: title.replace("#", ""),
    kind: title.endsWith("#") ? ".number" : "",
    cell,
  }));
  const cells = (row) =>
    all.map(({ title, kind, cell }) => h(`td${kind}`, { "data-title": title }, h("div", cell(row))));
  const head = h(
    "tr",
    all.map(({ title, kind }) => h(`th${kind}`, { scope: "col" }, title)),
  );
  return h(
    "table",
    h("thead", head),
    h(
      "tbody",
      rows.map((row) => h("tr", cells(row))),
    ),
  );
}

export function facts(values) {
  const present = Object.entries(values).filter(([, value]) => value || value === 0);
  return h(
    "dl",
    present.map(([name, value]) => [h("dt", name), h("dd", value)]),
  );
}

export function field(label, name, attributes = {}) {
  return h("label", label, h("input", { name, autocomplete: "off", ...attributes }));
}

export function checkbox(label, name) {
  return h("label.check", h("input", { name, type: "checkbox" }), label);
}

export function choice(label, name, options, chosen, none) {
  const option = (value, text) => h("option", { value, selected: value === (chosen ?? "") }, text);
  return h(
    "label",
    label,
    h(
      "select",
      { name },
      none && option("", none),
      options.map((it) => option(it, it)),
    ),
  );
}

function valuesOf(form) {
  return withoutBlanks(Object.fromEntries(new FormData(form)));
}

/** A form whose values become the query of a page. */
export function filters(path, verb, ...fields) {
  const onsubmit = (event) => {
    event.preventDefault();
    go(path, valuesOf(event.currentTarget));
  };
  return h("form.filters", { onsubmit }, fields, h("button.primary", { type: "submit" }, verb));
}

function announce(text, tone = "") {
  const toast = document.getElementById("toast");
  Object.assign(toast, { textContent: text, className: tone });
  clearTimeout(toastTimer);
  toastTimer = setTimeout(() => toast.replaceChildren(), TOAST_MS);
  dispatchEvent(new Event("refresh"));
}

function writingButton(label, kind, onclick) {
  const title = !session.mayWrite && "This token may only read";
  return h(`button${kind}`, { type: "button", disabled: !session.mayWrite, title, onclick }, label);
}

/** A button that changes something. `run` gives the news. */
export function action(label, run, kind = "") {
  return writingButton(label, kind, () => run().then(announce, (error) => announce(error.message, "bad")));
}

/** The same, after a dialog that explains it and asks for any `fields`. */
export function askingAction(label, { about, fields = [], verb, run, isHarmful = false }) {
  return writingButton(`${label}…`, "", () => {
    const problem = h("p.bad-text", { role: "alert" });
    const onsubmit = async (event) => {
      event.preventDefault();
      event.submitter.disabled = true;
      try {
        announce(await run(valuesOf(event.target)));
        dialog.close();
      } catch (error) {
        problem.textContent = error.message;
        event.submitter.disabled = false;
      }
    };
    const buttons = [
      h("button", { type: "button", onclick: () => dialog.close() }, "Cancel"),
      h(isHarmful ? "button.danger" : "button.primary", { type: "submit" }, verb ?? label),
    ];
    const form = h("form", { onsubmit }, h("h2", label), h("p", about), fields, problem, h("div.actions", buttons));
    const dialog = h("dialog", { "aria-label": label, onclose: () => dialog.remove() }, form);
    document.body.append(dialog);
    dialog.showModal();
  });
}
