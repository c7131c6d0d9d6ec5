// Nothing is downloaded unasked: work that needs a model first says how large that is, and can be called off.
import { api, sleep } from "./api.js";
import { Status, button, dialog } from "./controls.js";
import { fill, h, keep, size } from "./dom.js";
import { downloadOf, isActive, progressOf } from "./jobs.js";

const BETWEEN_POLLS = 400; // milliseconds
const IN_THE_BACKGROUND = "The download goes on, and the Models page shows it. Try again when it has ended.";

/** Of downloads as the server lists them. */
export function sizeOf(downloads) {
  if (downloads.some((each) => !each.bytes)) return "an unknown amount";
  const bytes = downloads.reduce((sum, each) => sum + each.bytes, 0);
  return `${downloads.some((each) => each.is_estimate) ? "about " : ""}${size(bytes)}`;
}

/** The name of a model or a voice, for a list to choose from. */
export const withDownload = (name, downloads = []) =>
  downloads.length ? `${name} (first downloads ${sizeOf(downloads)})` : name;

/**
 * Resolves once the server has the models for each of `plans`. `work` is speech, transcription or measurement.
 * If the user declines, it throws an AbortError, which no `Status` shows.
 */
export async function ensureModels(work, ...plans) {
  const lists = await Promise.all(plans.map((plan) => api("POST", `downloads/${work}`, plan)));
  const missing = [...new Map(lists.flat().map((each) => [each.name, each])).values()];
  if (!missing.length) return;
  const outcome = await new DownloadDialog(missing).open();
  if (outcome === "declined") throw new DOMException("The download was called off.", "AbortError");
  if (outcome === "under way") throw Object.assign(new Error(IN_THE_BACKGROUND), { isMild: true });
  dispatchEvent(new Event("downloaded"));
}

class DownloadDialog {
  #missing;
  #element = null;
  #status = new Status();
  #bars = h(".stack");
  #buttons = h(".row");
  #jobs = [];
  #outcome = "declined"; // or "under way", or "ready"

  constructor(missing) {
    this.#missing = missing;
  }

  async open() {
    const jobs = await api("GET", "jobs");
    const rows = this.#missing.map((each) =>
      h("li.row.apart", {}, h("b", {}, each.name), h("span.hint.figure", {}, sizeOf([each]))),
    );
    this.#element = dialog(
      `This needs a download of ${sizeOf(this.#missing)}`,
      h("p.faint", {}, "The server fetches it once, and then needs no network. Smaller models are under Models."),
      h("ul.list", {}, rows),
      this.#bars,
      this.#status.element,
      this.#buttons,
    );
    // A download that is under way, perhaps from before a reload, has been agreed to.
    if (this.#missing.every(({ name }) => isActive(downloadOf(jobs, name)))) this.#download();
    else this.#ask("Download");
    await new Promise((resolve) => this.#element.addEventListener("close", resolve));
    return this.#outcome;
  }

  #ask(verb) {
    const agree = button(verb, "download", () => this.#download(), "primary");
    const decline = button("Not now", null, () => this.#element.close());
    this.#outcome = "declined";
    fill(this.#bars);
    fill(this.#buttons, agree, decline);
    agree.focus();
  }

  async #download() {
    // The second click of a double click on Download lands here.
    const hide = button("Go on in the background", null, (event) => event.detail > 1 || this.#element.close());
    const cancel = button("Cancel", "close", () => this.#status.during(cancel, () => this.#cancel()));
    fill(this.#buttons, hide, cancel);
    hide.focus();
    this.#outcome = "under way";
    this.#status.say("");
    try {
      const started = this.#missing.map(({ name }) => api("POST", "jobs", { kind: "download", model: name }));
      this.#jobs = Promise.all(started);
      await this.#follow((await this.#jobs).map((job) => job.id));
    } catch (error) {
      this.#status.fail(error);
      this.#ask("Try again");
    }
  }

  async #follow(ids) {
    const id = (job) => job.id;
    while (this.#element.open) {
      const jobs = (await api("GET", "jobs")).filter((job) => ids.includes(job.id));
      if (jobs.length < ids.length) throw new Error("The server was restarted before the download ended.");
      keep(this.#bars, jobs.filter(isActive).reverse(), id, (job) => progressOf(job), id);
      if (!jobs.some(isActive)) {
        const failed = jobs.find((job) => job.state === "failed");
        if (failed) throw new Error(failed.problem);
        this.#outcome = jobs.every((job) => job.state === "done") ? "ready" : "declined";
        return this.#element.close();
      }
      await sleep(BETWEEN_POLLS);
    }
  }

  async #cancel() {
    await Promise.all((await this.#jobs).map((job) => api("DELETE", `jobs/${job.id}`)));
    this.#outcome = "declined";
    this.#element.close();
  }
}
