// Plays 16-bit samples as they come, with no gaps.

const LEAD_SECONDS = 0.06; // for the browser to start on time
let shared = null;

/** A browser allows sound only after a click or a key, so call this from one before any `await`. */
export function audioContext() {
  shared ??= new AudioContext();
  shared.resume();
  return shared;
}

export class Speaker {
  #sources = new Set();
  #end = 0;

  /** `drained` is called whenever all that was pushed has been heard. */
  constructor(drained = () => {}) {
    this.drained = drained;
  }

  get playing() {
    return this.#sources.size > 0;
  }

  get secondsAhead() {
    return this.playing ? Math.max(0, this.#end - shared.currentTime) : 0;
  }

  push(samples, rate) {
    if (!samples.length) return;
    const context = audioContext();
    const buffer = new AudioBuffer({ length: samples.length, sampleRate: rate });
    const floats = buffer.getChannelData(0);
    for (let at = 0; at < samples.length; at++) floats[at] = samples[at] / 32768;
    const source = new AudioBufferSourceNode(context, { buffer });
    source.connect(context.destination);
    source.onended = () => this.#sources.delete(source) && !this.playing && this.drained();
    const start = this.secondsAhead ? this.#end : context.currentTime + LEAD_SECONDS;
    source.start(start);
    this.#end = start + buffer.duration;
    this.#sources.add(source);
  }

  stop() {
    for (const source of this.#sources) source.stop();
    this.#sources.clear();
  }
}

/** A WAV file of chunks of 16-bit mono samples. */
export function wav(chunks, rate) {
  const bytes = chunks.reduce((sum, chunk) => sum + chunk.byteLength, 0);
  const format = [new Uint16Array([1, 1]), new Uint32Array([rate, 2 * rate]), new Uint16Array([2, 16])];
  const length = (value) => new Uint32Array([value]);
  const header = ["RIFF", length(36 + bytes), "WAVEfmt ", length(16), ...format, "data", length(bytes)];
  return new Blob([...header, ...chunks], { type: "audio/wav" });
}
