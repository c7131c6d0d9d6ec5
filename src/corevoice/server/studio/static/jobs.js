// Downloads, benches and audits run on the server, and go on when the page closes.
import { api } from "./api.js";
import { button } from "./controls.js";
import { duration, h, setText, size } from "./dom.js";

export const isActive = (job) => job?.state === "waiting" || job?.state === "running";

/** Of a stage of a transcription or a book. */
export function progressText({ name, share, seconds_left: left }) {
  if (share == null) return name.endsWith(".") ? name : `${name}…`;
  const rounded = 5 * Math.max(1, Math.ceil(left / 5));
  return `${name}: ${Math.floor(100 * share)} %${left == null ? "" : `, about ${duration(rounded)} left`}`;
}

/** A bar with its words and, given a `status` for its failure, a Cancel button. Call its `update` with each new state of the job. */
export function progressOf(job, status = null) {
  const bar = h("progress", { max: 1, "aria-label": `Progress of ${job.model}` });
  const words = h("span.hint");
  const cancel = status && button(`Cancel ${job.model}`, "close", () => status.during(cancel, ask), "quiet.round");
  const ask = () => api("DELETE", `jobs/${job.id}`);
  const element = h(".row.progress", {}, h(".stack.tight.grow", {}, bar, words), cancel);
  element.update = ({ state, task, done, total }) => {
    if (total) bar.value = done / total;
    else bar.removeAttribute("value");
    const isBytes = task.startsWith("Downloading") && total > 1e6;
    const amount = isBytes ? `${size(done)} of ${size(total)}` : `${Math.floor((100 * done) / total)} %`;
    const doing = task === "Downloading" ? `Downloading ${job.model}` : task;
    setText(words, state === "waiting" ? "Waiting for its turn" : total ? `${doing}: ${amount}` : task || "Working…");
  };
  return element;
}

/** The newest download of `model`, if there has been one. */
export const downloadOf = (jobs, model) => jobs.find((job) => job.kind === "download" && job.model === model);
