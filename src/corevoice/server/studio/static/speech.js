// Streamed speech from the server: the text, its buttons and its player, which speaking and cloning share.
import { events } from "./api.js";
import { Status, button, field, persist } from "./controls.js";
import { h } from "./dom.js";
import { ensureModels } from "./downloads.js";
import { Player } from "./player.js";
import { audioContext } from "./speaker.js";

/**
 * Speaks into `player`, which plays from the first chunk. Returns the seconds until that came. The clip that the player
 * had stays until then, and comes back if the speech fails. `plan` tells the server which models it needs.
 */
export async function speakInto(player, fileName, { body, plan }, signal, begun = () => {}) {
  audioContext();
  player.pause();
  await ensureModels("speech", plan);
  const start = performance.now();
  const before = player.clip;
  let first = null;
  try {
    for await (const { pcm, rate } of events("speech", body, signal)) {
      if (signal.aborted) break;
      if (first === null) {
        first = (performance.now() - start) / 1000;
        player.begin(fileName);
        player.play();
        begun();
      }
      player.push(new Int16Array(Uint8Array.from(atob(pcm), (byte) => byte.charCodeAt(0)).buffer), rate);
    }
  } catch (error) {
    if (!signal.aborted && first !== null && before) player.restore(before);
    throw error;
  } finally {
    if (first !== null) player.end();
  }
  return first;
}

export class Script {
  #running = null;
  status = new Status();
  player = new Player("the speech", () => this.#show());
  speakButton = button("Speak", "speak", null, "primary");
  stopButton = button("Stop", "stop", () => this.stop());

  /** The text is kept in the browser under `name`. */
  constructor(name, text, limit) {
    this.text = h("textarea.script", { dir: "auto", placeholder: "Type or paste something to say" }, text);
    persist(`${name}-text`, this.text);
    const counter = h("span.hint.figure");
    const count = () =>
      (counter.textContent = `${this.text.value.length.toLocaleString()} / ${limit.toLocaleString()}`);
    this.text.addEventListener("input", count);
    count();
    this.field = field("Text", this.text, null, counter);
    this.#show();
  }

  /** `build` gives the request's `body` and `plan`, and may throw. `detail` is added to the last message. */
  async speak(fileName, build, detail = "") {
    let request;
    try {
      if (!this.text.value.trim()) throw new Error("There is nothing to say yet. Type some text.");
      request = build();
    } catch (error) {
      return this.status.fail(error);
    }
    this.#running?.abort();
    const running = (this.#running = new AbortController());
    this.speakButton.ariaBusy = "true";
    this.#show();
    try {
      this.status.say("Getting ready. A model takes longer the first time.", "plain");
      const begun = () => this.status.say("Speaking…", "plain");
      const first = await speakInto(this.player, fileName, request, running.signal, begun);
      const figures = `${this.player.seconds.toFixed(1)} s of speech, the first after ${first.toFixed(2)} s.`;
      this.status.say(`${figures} ${detail}`.trim(), "plain");
    } catch (error) {
      if (!running.signal.aborted) this.status.fail(error);
    } finally {
      if (this.#running === running) this.#running = this.speakButton.ariaBusy = null;
      this.#show();
    }
  }

  stop() {
    if (this.#running) this.status.say("Stopped.", "plain");
    this.#running?.abort();
    this.player.pause();
  }

  #show() {
    const idle = !this.#running && !this.player.playing;
    if (idle && document.activeElement === this.stopButton) this.speakButton.focus();
    this.stopButton.disabled = idle;
  }
}
