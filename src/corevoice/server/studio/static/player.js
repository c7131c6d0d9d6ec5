// A clip that can be heard, paused and sought while it is still arriving, drawn as a waveform.
import { button, relabel } from "./controls.js";
import { clock, download, h } from "./dom.js";
import { Speaker, audioContext, wav } from "./speaker.js";

const AHEAD_SECONDS = 3; // queued for the speaker; a hidden tab's timers may be a second late
const PEAK_SAMPLES = 256;
let sounding = null; // players take turns

export class Player {
  #speaker = new Speaker(() => this.#tick());
  #chunks = [];
  #peaks = [];
  #rate = 24000;
  #length = 0;
  #queued = 0; // the sample up to which the speaker has been fed
  #arriving = false;
  #timer = null;

  /** `changed` is told whether it is playing. */
  constructor(name, changed = () => {}) {
    this.changed = changed;
    this.toggle = button(`Play ${name}`, "play", () => (this.playing ? this.pause() : this.play()), "primary.round");
    this.save = button(`Download ${name}`, "download", () => download(this.file(), this.fileName), "quiet.round");
    this.seek = h("input", { type: "range", min: 0, max: 100, value: 0, "aria-label": `Position in ${name}` });
    this.seek.addEventListener("input", () => this.#moveTo(Math.floor((this.seek.value / 100) * this.#length)));
    this.canvas = h("canvas", { "aria-hidden": "true" });
    this.time = h("span.hint.figure");
    this.element = h(".player", {}, this.toggle, h(".wave", {}, this.canvas, this.seek), this.time, this.save);
    this.name = name;
    new ResizeObserver(() => this.#draw()).observe(this.canvas);
    matchMedia("(prefers-color-scheme: dark)").addEventListener("change", () => this.#draw());
    this.#draw();
  }

  get playing() {
    return this.#timer !== null;
  }

  get seconds() {
    return this.#length / this.#rate;
  }

  get #position() {
    return Math.max(0, this.#queued - Math.round(this.#speaker.secondsAhead * this.#rate));
  }

  file() {
    return wav(this.#chunks, this.#rate);
  }

  /** What `restore` needs to bring this clip back. Null if it is empty. */
  get clip() {
    return this.#length ? { chunks: this.#chunks, rate: this.#rate, fileName: this.fileName } : null;
  }

  restore({ chunks, rate, fileName }) {
    this.begin(fileName);
    for (const chunk of chunks) this.push(chunk, rate);
    this.end();
  }

  /** Empties it for a clip that is about to arrive. */
  begin(fileName) {
    this.pause();
    [this.#chunks, this.#peaks, this.#length, this.#queued, this.#arriving] = [[], [], 0, 0, true];
    this.fileName = fileName;
    this.#draw();
  }

  push(samples, rate) {
    this.#rate = rate;
    this.#chunks.push(samples);
    for (const sample of samples) {
      const place = Math.floor(this.#length++ / PEAK_SAMPLES);
      this.#peaks[place] = Math.max(this.#peaks[place] ?? 0, Math.abs(sample));
    }
    this.#tick();
  }

  end() {
    this.#arriving = false;
    this.#tick();
  }

  play() {
    audioContext();
    sounding?.pause();
    sounding = this;
    if (!this.#arriving && this.#queued >= this.#length) this.#queued = 0;
    this.#setTimer(setInterval(() => this.#tick(), 80));
    this.#tick();
  }

  pause() {
    if (!this.playing) return;
    this.#setTimer(null);
    this.#moveTo(this.#position);
  }

  #setTimer(timer) {
    clearInterval(this.#timer);
    this.#timer = timer;
    relabel(this.toggle, `${this.playing ? "Pause" : "Play"} ${this.name}`, this.playing ? "pause" : "play");
    this.changed(this.playing);
  }

  #moveTo(sample) {
    this.#speaker.stop();
    this.#queued = sample;
    this.#tick();
  }

  #tick() {
    let start = 0;
    for (const chunk of this.playing ? this.#chunks : []) {
      if (this.#speaker.secondsAhead > AHEAD_SECONDS) break;
      if (start + chunk.length > this.#queued) {
        this.#speaker.push(chunk.subarray(this.#queued - start), this.#rate);
        this.#queued = start + chunk.length;
      }
      start += chunk.length;
    }
    if (this.playing && !this.#arriving && !this.#speaker.playing) this.#setTimer(null);
    this.#draw();
  }

  #draw() {
    const share = this.#position / (this.#length || 1);
    const [at, whole] = [clock(this.#position / this.#rate), clock(this.seconds)];
    this.time.textContent = `${at} / ${whole}`;
    if (!this.playing || document.activeElement !== this.seek) {
      this.seek.value = 100 * share; // a screen reader would read out every step
      this.seek.ariaValueText = `${at} of ${whole}`;
    }
    this.toggle.disabled = this.seek.disabled = !this.#length;
    this.save.disabled = !this.#length || this.#arriving;

    const { clientWidth: width, clientHeight: height } = this.canvas;
    if (!width) return;
    [this.canvas.width, this.canvas.height] = [width * devicePixelRatio, height * devicePixelRatio];
    const [pen, style, bars] = [this.canvas.getContext("2d"), getComputedStyle(this.canvas), Math.floor(width / 5)];
    const levels = Array.from({ length: bars }, (_, bar) => {
      const [from, to] = [bar, bar + 1].map((edge) => Math.floor((edge / bars) * this.#peaks.length));
      return this.#peaks.slice(from, to + 1).reduce((sum, peak) => sum + peak, 0) / (to + 1 - from);
    });
    const loudest = Math.max(3000, ...levels);
    pen.scale(devicePixelRatio, devicePixelRatio);
    levels.forEach((level, bar) => {
      const tall = Math.max(3, (level / loudest) * height);
      pen.fillStyle = style.getPropertyValue(bar < share * bars ? "--accent" : "--wave");
      pen.beginPath();
      pen.roundRect(5 * bar, (height - tall) / 2, 3, tall, 1.5);
      pen.fill();
    });
  }
}
