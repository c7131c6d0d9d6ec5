// Streamed speech from the server: the text, its buttons and its player, which speaking and cloning share.
import { events } from "./api.js";
import { Status, button, field } from "./controls.js";
import { h } from "./dom.js";
import { Player } from "./player.js";

/** Speaks into `player`, which plays from the first chunk. Returns the seconds until that came. */
export async function speakInto(player, fileName, body, signal, begun = () => {}) {
  const start = performance.now();
  let first = null;
  player.begin(fileName);
  player.play();
  try {
    for await (const { pcm, rate } of events("speech", body, signal)) {
      if (signal.aborted) break;
      player.push(new Int16Array(Uint8Array.from(atob(pcm), (byte) => byte.charCodeAt(0)).buffer), rate);
      if (first === null) begun();
      first ??= (performance.now() - start) / 1000;
    }
  } finally {
    if (signal.reason !== "replaced") player.end();
  }
  return first;
}

export class Script {
  #running = null;
  status = new Status();
  player = new Player("the speech", () => this.#show());
  speakButton = button("Speak", "speak", null, "primary");
  stopButton = button("Stop", "stop", () => this.stop());

  constructor(text, limit) {
    this.text = h("textarea.script", { dir: "auto", placeholder: "Type or paste something to say" }, text);
    const counter = h("span.hint.figure");
    const count = () =>
      (counter.textContent = `${this.text.value.length.toLocaleString()} / ${limit.toLocaleString()}`);
    this.text.addEventListener("input", count);
    count();
    this.field = field("Text", this.text, null, counter);
    this.#show();
  }

  /** `body` builds the request, and may throw. `detail` is added to the last message. */
  async speak(fileName, body, detail = "") {
    let request;
    try {
      if (!this.text.value.trim()) throw new Error("There is nothing to say yet. Type some text.");
      request = body();
    } catch (error) {
      return this.status.fail(error);
    }
    this.#running?.abort("replaced");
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
