// The page for benches and audits, and their reports.
import { api, poll } from "./api.js";
import {
  Status,
  badge,
  button,
  card,
  check,
  checkbox,
  empty,
  field,
  form,
  input,
  offer,
  page,
  select,
} from "./controls.js";
import { fill, h, keep } from "./dom.js";
import { isActive, progressOf } from "./jobs.js";

const KINDS = { bench: "Bench", audit: "Audit" };
const OUTCOMES = { done: ["Done", "good"], failed: ["Failed", "bad"], cancelled: ["Cancelled", ""] };

export function measurePage() {
  const status = new Status();
  const kind = select([
    ["bench", "Bench: speed and memory"],
    ["audit", "Audit: what each mode costs in quality"],
  ]);
  const model = select();
  const modes = h(".row.modes");
  const voices = input("", { placeholder: "af_heart, bm_*, en or all", autocapitalize: "none" });
  const run = button("Run", "play", null, "primary");
  const list = h("ul.list");
  const nothing = empty("gauge", "Nothing has been measured since the server started.");
  const viewer = h(".stack");
  let active = [];

  async function start() {
    const chosen = [...modes.querySelectorAll(":checked")].map((box) => box.value);
    if (!model.value) throw new Error("No model is on disk yet. Download one under Models.");
    if (!chosen.length) throw new Error("Tick at least one mode.");
    await api("POST", "jobs", { kind: kind.value, model: model.value, modes: chosen, voices: voices.value });
    await refresh();
  }

  function view(job) {
    const [title, src] = [`${KINDS[job.kind]} of ${job.model}`, `/studio/api/jobs/${job.id}/report`];
    const frame = h("iframe.report", { src, title, sandbox: "allow-same-origin" });
    frame.addEventListener("load", () => {
      const fit = () => (frame.style.height = `${(frame.contentDocument?.body.offsetHeight ?? 0) + 24}px`);
      new ResizeObserver(fit).observe(frame.contentDocument.body);
    });
    const save = h("a", { href: src, download: `${job.kind}-${job.model}.html` }, "Download the report");
    fill(viewer, h(".row.apart", {}, h("h2", { tabindex: -1 }, title), save), frame);
  }

  function row(job) {
    const progress = isActive(job) && progressOf(job, status);
    const show = () => {
      view(job);
      viewer.querySelector("h2").focus();
    };
    const title = h(
      ".row",
      {},
      h("h3", {}, `${KINDS[job.kind]} of ${job.model}`),
      !progress && badge(...OUTCOMES[job.state]),
    );
    const words = h(".grow", {}, title, h("p.hint", {}, job.modes.join(", ")));
    const top = h(".row", {}, words, job.state === "done" && button("View", null, show));
    const element = h("li.stack.tight", {}, top, progress, job.problem && h("p.note.bad", {}, job.problem));
    return Object.assign(element, { update: progress ? progress.update : null });
  }

  async function refresh() {
    const jobs = (await api("GET", "jobs")).filter((job) => job.kind in KINDS);
    keep(
      list,
      jobs,
      (job) => job.id,
      row,
      (job) => String(isActive(job) || job.state),
    );
    nothing.hidden = jobs.length > 0;
    const ended = jobs.find((job) => active.includes(job.id) && job.state === "done");
    if (ended) {
      view(ended);
      status.say(`The report on ${ended.model} is below.`, "plain");
    }
    active = jobs.filter(isActive).map((job) => job.id);
  }

  async function offerModes() {
    const asked = model.value;
    const names = asked ? await api("GET", `modes?${new URLSearchParams({ model: asked })}`) : [];
    if (asked === model.value)
      fill(
        modes,
        names.map((value) => check(value, checkbox(true, { value }))),
      );
  }

  async function load() {
    const before = model.value;
    offer(
      model,
      (await api("GET", "usable")).measurable.map((name) => [name, name]),
    );
    await Promise.all([refresh(), before !== model.value && offerModes()]);
  }

  model.addEventListener("change", () => status.during(null, offerModes));
  const settings = form(
    () => status.during(run, start),
    field("Measure", kind),
    field("Model", model),
    h("fieldset", {}, h("legend.label", {}, "Modes"), modes),
    field("Voices", voices, "Optional. A bench takes one, and an audit several."),
    h(".row", {}, run),
    status.element,
  );
  const lead = "Compare a model's modes on this machine. Leave it idle meanwhile, since other work skews the times.";
  const element = page(
    "Measure",
    lead,
    h(".columns.even", {}, card("New run", settings), card("Runs", nothing, list)),
    viewer,
  );
  poll(element, 0.5, () => active.length && refresh().catch((error) => status.fail(error)));
  return { element, shown: () => status.during(null, load) };
}
