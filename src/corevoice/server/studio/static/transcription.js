// Has the server transcribe a file or the microphone.
import { api, sleep, socket, upload } from "./api.js";
import { ensureModels } from "./downloads.js";
import { wav } from "./speaker.js";

const BETWEEN_POLLS = 400; // milliseconds

/** The id of the server's job, which goes on without the page until `removeJob`. */
export async function startJob(file, settings, signal) {
  return (await api("POST", "transcripts", upload(settings, { file }), signal)).id;
}

/** A server that cannot be reached drops the job by itself in the end. */
export const removeJob = (id) => api("DELETE", `transcripts/${id}`).catch(() => {});

/**
 * Each state of a job, with the segments after the first `known`. The last has `transcript`. While the server cannot
 * be reached, the stage says so, since the work may well be going on.
 */
export async function* jobStates(id, known, signal) {
  for (;;) {
    const state = await api("GET", `transcripts/${id}?known=${known}`, undefined, signal).catch((error) => {
      if (error.status === 404 || error.name === "AbortError") throw error;
      return { stage: { name: error.message, share: null, isTrouble: true }, segments: [] };
    });
    known += state.segments.length;
    yield state;
    if (state.problem) throw new Error(state.problem);
    if (state.transcript) return;
    await sleep(BETWEEN_POLLS);
  }
}

/** The text of a short recording. A recogniser that is on disk is preferred to a default that is not. */
export async function transcribed(file) {
  const { recognizers, downloads } = await api("GET", "usable");
  const model = recognizers.find(({ name }) => !downloads[name]?.length)?.name;
  await ensureModels("transcription", { model });
  const id = await startJob(file, { model });
  try {
    for await (const { stage, transcript } of jobStates(id, 0)) {
      if (stage.isTrouble) throw new Error(stage.name);
      if (transcript) return transcript.text;
    }
  } finally {
    removeJob(id);
  }
}

/** One use of the microphone. However it ends, the microphone is given back. */
export class Dictation {
  #microphone;
  #connection = null;
  #waiting = []; // what is said while the socket opens
  #frames = [];
  #ended = Promise.withResolvers();
  /** The sound goes on coming until `finish`. */
  listening = true;

  constructor(microphone) {
    this.#microphone = microphone;
  }

  /** Resolves once the microphone is open. */
  async open() {
    const heard = (frame) => {
      this.#frames.push(frame);
      this.#send(frame);
    };
    await this.#microphone.start(heard, (error) => this.#ended.reject(error));
  }

  /** Gives `received` the server's messages, and resolves after the last. */
  async run(settings, received) {
    this.#connection = socket("/studio/api/listen", { ...settings, rate: this.#microphone.rate }, (message) => {
      if (message.type === "error") this.#ended.reject(new Error(message.error.message));
      else if (message.type === "done") this.#ended.resolve();
      else received(message);
    });
    this.#connection.onopen = () => this.#waiting.splice(0).forEach((data) => this.#send(data));
    this.#connection.onclose = () => this.#ended.reject(new Error("The connection to the server was lost."));
    try {
      await this.#ended.promise;
    } finally {
      this.#release();
      this.#connection.onmessage = null;
      this.#connection.close();
    }
  }

  /** Stops listening. The last words are still to come. */
  finish() {
    if (this.listening) this.#send(JSON.stringify({ type: "end" }));
    this.#release();
  }

  /** Does not wait for the last words. */
  abandon() {
    this.#ended.resolve();
  }

  recording() {
    return wav(this.#frames, this.#microphone.rate);
  }

  #release() {
    if (this.listening) this.#microphone.stop();
    this.listening = false;
  }

  #send(data) {
    if (this.#connection?.readyState === WebSocket.OPEN) this.#connection.send(data);
    else this.#waiting.push(data);
  }
}
