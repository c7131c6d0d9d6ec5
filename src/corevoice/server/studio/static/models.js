// The page of the catalogue: what is on disk, downloads and removal.
import { api, poll } from "./api.js";
import { Status, badge, button, card, confirmed, page } from "./controls.js";
import { h, keep, setText, size } from "./dom.js";
import { sizeOf } from "./downloads.js";
import { downloadOf, isActive, progressOf } from "./jobs.js";

const GROUPS = { speech: "Speech", cloning: "Voice cloning", listening: "Recognition" };
const STATES = { ready: ["Ready", "good"], downloaded: ["Downloaded", "good"], incomplete: ["Incomplete", "warn"] };

/** Rows for catalogue models, with their downloads. The wizard shows one too. */
export class ModelList {
  element = h("ul.list");

  /** `changed` should call `show` with the new state. */
  constructor(status, changed, removable = true) {
    Object.assign(this, { status, changed, removable });
  }

  show(models, jobs) {
    const items = models.map((model) => ({ ...model, job: downloadOf(jobs, model.name) }));
    const look = ({ job, ...model }) => JSON.stringify(isActive(job) ? job.id : [model, job?.problem]);
    keep(
      this.element,
      items,
      (item) => item.name,
      (item) => this.#row(item),
      look,
    );
  }

  #row({ name, summary, state, bytes, loaded, downloadable, download, job }) {
    const act = (verb, symbol, look, work) => {
      const control = button(verb, symbol, () => problem.during(control, () => work().then(this.changed)), look);
      control.ariaLabel = `${verb} ${name}`;
      return control;
    };
    const start = () => api("POST", "jobs", { kind: "download", model: name });
    const remove = async () => {
      if (!(await confirmed(`Remove ${name}?`, `This frees ${size(bytes)}. You can download it again.`, "Remove")))
        return;
      await api("DELETE", `models/${encodeURIComponent(name)}`);
    };
    const [problem, progress] = [new Status(), isActive(job) && progressOf(job, this.status)];
    if (job?.problem && state !== "ready") problem.fail(new Error(job.problem));
    const marks = !progress && [STATES[state] && badge(...STATES[state]), loaded && badge("In memory")];
    const isFetched = state === "ready" || state === "downloaded";
    const sizes = [!isFetched && `${sizeOf([download])} to download`, bytes > 0 && `${size(bytes)} on disk`];
    const words = h(
      ".grow",
      {},
      h(".row", {}, h("h3", {}, name), marks),
      h("p.hint", {}, summary),
      !progress && h("p.hint", {}, sizes.filter(Boolean).join(" · ")),
    );
    const actions = !progress && [
      downloadable && state !== "ready" && act(state === "downloaded" ? "Prepare" : "Download", "download", "", start),
      this.removable && bytes > 0 && act("Remove", "remove", "quiet.round", remove),
    ];
    const row = h("li.stack.tight", {}, h(".row", {}, words, actions), progress, problem.element);
    return Object.assign(row, { update: (item) => progress && progress.update(item.job) });
  }
}

export function modelsPage() {
  const status = new Status();
  const total = h("span");
  const lists = Object.fromEntries(Object.keys(GROUPS).map((kind) => [kind, new ModelList(status, load)]));
  let active = [];

  async function load() {
    try {
      const jobs = await api("GET", "jobs"); // first, so that a finished download is never shown as absent
      const models = await api("GET", "models");
      for (const [kind, list] of Object.entries(lists))
        list.show(
          models.filter((one) => one.kind === kind),
          jobs,
        );
      setText(total, ` They take ${size(models.reduce((sum, one) => sum + one.bytes, 0))} on disk now.`);
      const ended = jobs.find((job) => active.includes(job.id) && job.state === "done");
      if (ended || status.element.querySelector(".bad")) status.say(ended ? `${ended.model} is ready.` : "");
      active = jobs.filter((job) => job.kind === "download" && isActive(job)).map((job) => job.id);
    } catch (error) {
      status.fail(error);
    }
  }

  const [speech, cloning, listening] = Object.entries(GROUPS).map(([kind, title]) => card(title, lists[kind].element));
  const columns = h(".columns.even", {}, h(".stack", {}, speech, cloning), listening);
  const element = page(
    "Models",
    ["Each is downloaded once, and then needs no network.", total],
    status.element,
    columns,
  );
  poll(element, 0.5, () => active.length && load());
  return { element, shown: load };
}
