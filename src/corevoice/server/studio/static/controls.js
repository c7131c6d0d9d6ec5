// Labelled controls, cards, messages and dialogs.
import { fill, h, icon, remembered } from "./dom.js";

let count = 0;
export const newId = () => `id${++count}`;

export const card = (title, ...children) => h("section.card.stack", {}, title && h("h2", {}, title), children);
export const badge = (text, tone = "") => h(`span.badge.${tone}`, {}, text);
export const empty = (symbol, ...text) => h(".empty", {}, icon(symbol), h("p", {}, text));

export function page(title, lead, ...children) {
  const heading = h("header.stack.tight.lead", {}, h("h1", { tabindex: -1 }, title), h("p.faint", {}, lead));
  return h(".stack", {}, heading, children);
}

/** `look` is classes, such as "quiet.round". A round button shows only its icon. */
export function button(label, symbol, onclick, look = "") {
  return relabel(h(`button.${look}`, { type: onclick ? "button" : "submit", onclick }), label, symbol);
}

export function relabel(element, label, symbol) {
  const round = element.classList.contains("round");
  if (round) element.title = element.ariaLabel = label;
  return fill(element, symbol && icon(symbol), !round && label);
}

export function form(onsubmit, ...children) {
  const submit = (event) => {
    event.preventDefault();
    onsubmit();
  };
  const onkeydown = (event) => {
    if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) event.currentTarget.requestSubmit();
  };
  return h("form.stack", { onsubmit: submit, onkeydown }, children);
}

export function field(label, control, hint = null, beside = null) {
  control.id ||= newId();
  const note = hint && h("p.hint", { id: newId() }, hint);
  if (note) control.setAttribute("aria-describedby", note.id);
  return h(".field", {}, h(".row.apart", {}, h("label", { for: control.id }, label), beside), control, note);
}

export const input = (value = "", properties = {}) => h("input", { value, autocomplete: "off", ...properties });
export const checkbox = (checked = false, properties = {}) => h("input", { type: "checkbox", checked, ...properties });
export const check = (label, box) => h("label.check", {}, box, label);

/** `options` are [value, label]. The choice stays if it is still offered, and is otherwise `usual` or the first. */
export function offer(element, options, usual) {
  const values = options.map(([value]) => value);
  const chosen = [element.options.length ? element.value : usual, usual].find((value) => values.includes(value));
  fill(
    element,
    options.map(([value, label]) => h("option", { value, selected: value === chosen }, label)),
  );
  return element;
}

export const select = (options = [], usual) => offer(h("select"), options, usual);

/** A field whose `value` is a number. */
export function slider(label, min, max, step, value, unit = "") {
  const control = h("input", { type: "range", min, max, step, value });
  const shown = h("span.hint.figure", { "aria-hidden": "true" });
  const show = () => (shown.textContent = control.value + unit);
  control.addEventListener("input", show);
  show();
  const set = (number) => {
    control.value = number;
    show();
  };
  return Object.defineProperty(field(label, control, null, shown), "value", { get: () => control.valueAsNumber, set });
}

/** Gives `control` the value that it had before a reload. A list that is filled later passes `remembered` to `offer`. */
export function persist(name, control) {
  const property = control.type === "checkbox" ? "checked" : "value";
  const before = remembered(name);
  const isOffered = !control.options || [...control.options].some((option) => option.value === before);
  if (before !== null && isOffered) control[property] = property === "checked" ? before === "true" : before;
  control.addEventListener("input", () => remembered(name, control[property]));
  return control;
}

/** Takes away what `Status.fail` has said within `root`, or just the messages that read `text`. */
export function clearFailures(root, text = null) {
  for (const note of root.querySelectorAll(".failure")) if (text === null || note.textContent === text) note.remove();
}

/** Where an action tells how it went. Screen readers hear each message. */
export class Status {
  element = h(".status", { role: "status" });

  say(text, tone = "") {
    if (this.element.textContent === text) return;
    fill(this.element, text && h(tone === "plain" ? "p.hint" : `p.note.${tone}`, {}, text));
  }

  /** The message goes once the user changes anything, or comes back from another page. */
  fail(error) {
    this.say(error.name === "AbortError" ? "" : error.message, error.isMild ? "warn.failure" : "bad.failure");
  }

  /** Does `work` with `control` marked busy, which unlike disabling it keeps the focus. A second press does nothing. */
  async during(control, work) {
    if (control?.ariaBusy === "true") return;
    this.say("");
    control?.setAttribute("aria-busy", "true");
    try {
      return await work();
    } catch (error) {
      this.fail(error);
    } finally {
      control?.removeAttribute("aria-busy");
    }
  }
}

export function dialog(title, ...children) {
  const heading = h("h2", { id: newId() }, title);
  const element = h("dialog.card", { "aria-labelledby": heading.id }, h(".stack", {}, heading, children));
  element.addEventListener("close", () => element.remove());
  element.addEventListener("input", () => clearFailures(element));
  document.body.append(element);
  element.showModal();
  return element;
}

export function confirmed(question, consequence, verb) {
  const keep = button("Keep", null, () => element.close());
  const element = dialog(
    question,
    h("p.faint", {}, consequence),
    h(
      ".row",
      {},
      keep,
      button(verb, "remove", () => element.close("yes"), "live"),
    ),
  );
  return new Promise((resolve) => element.addEventListener("close", () => resolve(element.returnValue === "yes")));
}

/** It is unseen: a button clicks it. */
export function filePicker(chosen) {
  const picker = h("input", { type: "file", hidden: true });
  picker.addEventListener("change", () => {
    if (picker.files.length) chosen(picker.files[0]);
    picker.value = "";
  });
  return picker;
}

/** A place to drop a file, with a button for choosing one, beside `others`. */
export function dropZone(hint, chosen, ...others) {
  const picker = filePicker(chosen);
  const choose = button("Choose a file", "upload", () => picker.click());
  const zone = h(".drop", {}, h(".row", {}, choose, others), h("p.hint", {}, hint), picker);
  for (const type of ["dragover", "dragleave", "drop"]) {
    zone.addEventListener(type, (event) => {
      event.preventDefault();
      zone.classList.toggle("over", type === "dragover");
      if (type !== "drop" || !event.dataTransfer.files.length) return;
      clearFailures(document);
      chosen(event.dataTransfer.files[0]);
    });
  }
  return zone;
}
