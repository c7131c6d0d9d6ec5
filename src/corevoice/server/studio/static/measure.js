// The page for benches and audits, and their reports.
import { api, poll } from "./api.js";
import { Status, badge, button, card, check, checkbox, confirmed, empty, field, form, input } from "./controls.js";
import { offer, page, persist, select } from "./controls.js";
import { fill, h, keep, remembered } from "./dom.js";
import { ensureModels, withDownload } from "./downloads.js";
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
  const nothing = empty("gauge", "Nothing has been measured yet.");
  const viewer = h(".stack");
  let active = [];
  for (const [name, control] of Object.entries({ kind, model, voices })) persist(`measure-${name}`, control);

  async function start() {
    if (!model.value) throw new Error("No model is on disk yet. Download one under Models.");
    await ensureModels("measurement", { kind: kind.value, model: model.value });
    if (!modes.querySelector("input")) await offerModes();
    const chosen = [...modes.querySelectorAll(":checked")].map((box) => box.value);
    if (!chosen.length) throw new Error("Tick at least one mode.");
    const job = await api("POST", "jobs", {
      kind: kind.value,
      model: model.value,
      modes: chosen,
      voices: voices.value,
    });
    remembered("report", job.id);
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
    viewer.dataset.id = job.id;
    remembered("report", job.id);
  }

  async function remove(job) {
    const question = `Remove the ${job.kind} of ${job.model}?`;
    if (job.state === "done" && !(await confirmed(question, "Its report is deleted.", "Remove"))) return;
    await api("DELETE", `jobs/${job.id}/report`);
    if (viewer.dataset.id === String(job.id)) fill(viewer);
    await refresh();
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
    const when = new Date(job.id).toLocaleString(undefined, { dateStyle: "medium", timeStyle: "short" });
    const words = h(".grow", {}, title, h("p.hint", {}, `${when} · ${job.modes.join(", ")}`));
    const removal = () => status.during(remover, () => remove(job));
    const remover = !progress && button(`Remove the ${job.kind} of ${job.model}`, "remove", removal, "quiet.round");
    const top = h(".row", {}, words, job.state === "done" && button("View", null, show), remover);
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
    } else if (!viewer.childElementCount) {
      const done = jobs.filter((job) => job.state === "done");
      if (done.length) view(done.find((job) => String(job.id) === remembered("report")) ?? done[0]);
    }
    active = jobs.filter(isActive).map((job) => job.id);
  }

  async function offerModes() {
    const asked = model.value;
    const names = asked ? await api("GET", `modes?${new URLSearchParams({ model: asked })}`) : [];
    if (asked !== model.value) return;
    const boxes = names.map((value) => check(value, checkbox(true, { value })));
    fill(modes, boxes.length ? boxes : h("p.hint", {}, "All of them. They are listed once the model is downloaded."));
  }

  async function load() {
    const before = model.value;
    const { measurable, downloads } = await api("GET", "usable");
    const named = (name) => [name, withDownload(name, downloads[name])];
    offer(model, measurable.map(named), remembered("measure-model"));
    await Promise.all([refresh(), (before !== model.value || !modes.querySelector("input")) && offerModes()]);
  }

  addEventListener("downloaded", () => load().catch((error) => status.fail(error)));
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
