// The choice of models, suggested from this machine's speed and memory, and their downloads.
import { api, poll } from "../static/api.js";
import { Status, badge, button, newId } from "../static/controls.js";
import { fill, h, size } from "../static/dom.js";
import { downloadOf, isActive } from "../static/jobs.js";
import { ModelList } from "../static/models.js";
import { ask } from "./api.js";

export function tierSection(draft) {
  const [status, group] = [new Status(), newId()];
  const machine = h("p.faint", {}, "Measuring this machine…");
  const choices = h(".tiers", { role: "radiogroup", "aria-label": "Tier" });
  const list = new ModelList(status, refresh, false);
  const fetchAll = button("Download what is missing", "download", () => status.during(fetchAll, download));
  let [wanted, missing, busy, measured] = [[], [], false, null];

  async function refresh() {
    const jobs = await api("GET", "jobs");
    const models = (await api("GET", "models")).filter((model) => wanted.includes(model.name));
    list.show(models, jobs);
    missing = models.filter((model) => model.state !== "ready").map((model) => model.name);
    busy = missing.some((name) => isActive(downloadOf(jobs, name)));
    fetchAll.hidden = busy || missing.length < 2;
  }

  async function download() {
    for (const model of missing) await api("POST", "jobs", { kind: "download", model });
    await refresh();
  }

  function choose(tier) {
    if (draft.synthesizer !== tier.synthesizer) draft.voice = tier.voice;
    Object.assign(draft, { recognizer: tier.recognizer, synthesizer: tier.synthesizer });
    wanted = tier.models;
    return status.during(null, refresh);
  }

  function option(tier, suggested, checked) {
    const radio = h("input", { type: "radio", name: group, checked, onchange: () => choose(tier) });
    const marks = [suggested && badge("Suggested", "good"), !tier.fits && badge("Too little memory", "bad")];
    const times = `Acts in about ${tier.action_seconds.toFixed(1)} s and answers in ${tier.reply_seconds.toFixed(1)} s`;
    const room = `Needs ${size(1e9 * tier.memory_gb)} of memory`;
    return h(
      "label.tier",
      {},
      h(".row", {}, radio, h("b", {}, tier.title), marks),
      h("p", {}, tier.description),
      h("p.hint", {}, times, h("br"), room),
    );
  }

  /** On a first run the suggestion is chosen; later, the tier that the settings match, if any. */
  async function load(isFirstRun) {
    const found = (measured ??= await ask("GET", "tiers"));
    const { cpu, threads, memory_gb: memory } = found.machine;
    const cores = `${threads} thread${threads === 1 ? "" : "s"}`;
    machine.textContent = `${cpu}, ${cores}, ${memory.toFixed(1)} GB free. ${found.reason}`;
    const same = (tier) => tier.recognizer === draft.recognizer && tier.synthesizer === draft.synthesizer;
    const chosen = found.tiers.find(isFirstRun ? (tier) => tier.id === found.suggested : same);
    fill(
      choices,
      found.tiers.map((tier) => option(tier, tier.id === found.suggested, tier === chosen)),
    );
    if (chosen) await choose(chosen);
  }

  fetchAll.hidden = true;
  const element = h(".stack", {}, machine, choices, list.element, h(".row", {}, fetchAll), status.element);
  poll(element, 0.5, () => busy && refresh().catch((error) => status.fail(error)));
  return {
    title: "Models",
    element,
    load,
    async check() {
      await refresh();
      if (missing.length)
        throw new Error(busy ? "Wait for the downloads to finish." : `Download ${missing.join(" and ")} first.`);
    },
  };
}
