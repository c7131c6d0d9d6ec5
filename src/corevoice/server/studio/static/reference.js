// The recording that a voice is cloned from: a file, or the microphone.
import { Status, button, clearFailures, dropZone, relabel } from "./controls.js";
import { clock, h } from "./dom.js";
import { Microphone } from "./microphone.js";
import { Player } from "./player.js";
import { wav } from "./speaker.js";

const PREVIEW_BYTES = 50e6; // the browser decodes a file whole

export class Reference {
  #microphone = new Microphone();
  #frames = [];
  #player = new Player("the recording");
  #record = button("Record", "microphone", () => (this.#microphone.on ? this.finish() : this.#begin()));
  status = new Status();
  file = null;
  /** Functions to call when one recording takes the place of another. */
  whenReplaced = [];

  constructor(longestSeconds) {
    this.longestSeconds = longestSeconds;
    const hint = "Or drop one here. 3 to 10 seconds of clear speech work best.";
    const zone = dropZone(hint, (file) => this.#take(file), this.#record);
    zone.append(this.#microphone.element);
    this.#player.element.classList.add("small");
    this.#player.element.hidden = this.#player.save.hidden = true;
    this.element = h(".stack", {}, zone, this.#player.element, this.status.element);
  }

  /** Ends a recording that is under way. */
  finish() {
    if (!this.#microphone.on) return;
    const file = new File([wav(this.#frames, this.#microphone.rate)], "recording.wav");
    this.#take(file);
  }

  #begin() {
    this.#player.pause();
    return this.status.during(this.#record, async () => {
      this.#frames = [];
      await this.#microphone.start(
        (frame) => this.#heard(frame),
        () => this.finish(),
      );
      this.#record.classList.add("live");
      relabel(this.#record, "Stop recording", "stop");
    });
  }

  #heard(frame) {
    const seconds = (this.#frames.push(frame) * frame.length) / this.#microphone.rate;
    this.#record.lastChild.textContent = `Stop recording ${clock(seconds)}`;
    if (seconds > this.longestSeconds - 1) this.finish();
  }

  async #take(file) {
    this.#microphone.stop();
    relabel(this.#record, "Record", "microphone").classList.remove("live");
    clearFailures(document);
    if (this.file) for (const forget of this.whenReplaced) forget();
    this.file = file;
    this.#player.begin(file.name);
    // The server reads more formats than a browser does, so a file without a preview is still used.
    const decode = async () => new OfflineAudioContext(1, 1, 32000).decodeAudioData(await file.arrayBuffer());
    const sound = file.size < PREVIEW_BYTES ? await decode().catch(() => null) : null;
    if (this.file !== file) return;
    const samples = sound && Int16Array.from(sound.getChannelData(0), (one) => 32767 * Math.max(-1, Math.min(1, one)));
    if (sound) this.#player.push(samples, sound.sampleRate);
    this.#player.end();
    this.#player.element.hidden = !sound;
    this.status.say(
      `${file.name}, ${sound ? `${sound.duration.toFixed(1)} s` : "which this browser cannot play"}`,
      "plain",
    );
  }
}
