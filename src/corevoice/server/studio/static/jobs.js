// Downloads, benches and audits run on the server, and go on when the page closes.
import { api } from "./api.js";
import { button } from "./controls.js";
import { h, setText, size } from "./dom.js";

export const isActive = (job) => job?.state === "waiting" || job?.state === "running";

/** A bar with its words and a Cancel button. Call its `update` with each new state of the job. */
export function progressOf(job, status) {
  const bar = h("progress", { max: 1, "aria-label": `Progress of ${job.model}` });
  const words = h("span.hint");
  const cancel = button(`Cancel ${job.model}`, "close", () => status.during(cancel, ask), "quiet.round");
  const ask = () => api("DELETE", `jobs/${job.id}`);
  const element = h(".row.progress", {}, h(".stack.tight.grow", {}, bar, words), cancel);
  element.update = ({ state, task, done, total }) => {
    if (total) bar.value = done / total;
    else bar.removeAttribute("value");
    const isBytes = task.startsWith("Downloading") && total > 1e6;
    const amount = isBytes ? `${size(done)} of ${size(total)}` : `${Math.floor((100 * done) / total)} %`;
    setText(words, state === "waiting" ? "Waiting for its turn" : total ? `${task}: ${amount}` : task || "Working…");
  };
  return element;
}

/** The newest download of `model`, if there has been one. */
export const downloadOf = (jobs, model) => jobs.find((job) => job.kind === "download" && job.model === model);
