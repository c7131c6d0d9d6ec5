// The card that shows one transcript: its progress, its player, its lines, and the ways to take it away.
import { api, blob, upload } from "./api.js";
import { Status, button, card, empty } from "./controls.js";
import { clock, download, h, setText } from "./dom.js";
import { Editor } from "./editor.js";
import { progressText } from "./jobs.js";
import { languageName } from "./voices.js";

const FORMATS = { txt: "Text", srt: "SRT", vtt: "VTT", json: "JSON", rttm: "RTTM" };

/** What to tell of a transcript on which nobody is working, and in which tone. */
export function outcome(transcript) {
  const { file, settings, segments, problem, warnings, duration, language } = transcript.heard;
  if (transcript.unfinished && segments.length) {
    return [`${problem ?? ""} ${transcript.unfinished} Run it again for the whole recording.`.trim(), "warn"];
  }
  if (problem) return [problem, problem === "Cancelled." ? "plain" : "bad"];
  if (settings.isDictation) return [segments.length ? "Finished." : "No speech was heard.", "plain"];
  const heard = language ? languageName(language) : "speech";
  const found = segments.length ? `${clock(duration)} of ${heard}` : "no speech was found";
  return [[`${file}: ${found}.`, ...warnings].join(" "), warnings.length ? "warn" : "plain"];
}

export class TranscriptCard {
  #transcript = null;
  #status = new Status(); // how the transcript stands
  #deed = new Status(); // how a copy, a download or the player went
  #title = h("h2");
  #player = h("audio", { controls: true, preload: "metadata", "aria-label": "The recording", hidden: true });
  #sound = null; // what the player was given: {recording, isConverted}
  #bar = h("progress", { max: 1, "aria-label": "Progress of the transcription" });
  #progress = h("span.hint");
  #partial = h("p.faint", { dir: "auto", hidden: true });
  #nothing = empty("text", "What is said appears here, with its times.");
  #help = h("p.hint", {}, "Click a word to go there, and type to correct it. Ctrl+Enter plays and pauses.");
  #editor;
  #working;
  #tools;
  #again;
  #saves = {};

  /** `captions` gives the options of captions. */
  constructor({ edited, runAgain, captions }) {
    this.captions = captions;
    this.#editor = new Editor(this.#player, () => edited(this.#transcript));
    // The second click of a double click lands on whatever the first has brought under the pointer.
    const once = (action) => (event) => event.detail > 1 || action();
    const cancel = button(
      "Cancel",
      "close",
      once(() => this.#transcript.work.cancel()),
    );
    this.#again = button(
      "Run again",
      "refresh",
      once(() => runAgain(this.#transcript)),
      "quiet",
    );
    for (const [format, name] of Object.entries(FORMATS)) {
      const control = button(name, "download", () => this.#deed.during(control, () => this.#save(format)), "quiet");
      control.ariaLabel = `Download as ${name}`;
      this.#saves[format] = control;
    }
    const copy = button("Copy", "copy", () => this.#copy(), "quiet");
    this.#tools = [copy, ...Object.values(this.#saves)];
    this.#working = h(".row", {}, h(".stack.tight.grow", {}, this.#bar, this.#progress), cancel);
    this.element = card(
      null,
      h(".stack.tight", {}, h(".row.apart", {}, this.#title, h(".row.close", {}, this.#again)), this.#status.element),
      this.#working,
      h(".row.close", {}, this.#tools),
      this.#deed.element,
      this.#player,
      this.#editor.names,
      this.#nothing,
      this.#editor.list,
      this.#partial,
      this.#help,
    );
    this.element.addEventListener("keydown", (event) => {
      if (event.key !== "Enter" || !(event.ctrlKey || event.metaKey) || !this.#player.src) return;
      event.preventDefault();
      if (this.#player.paused) this.#player.play().catch(() => {});
      else this.#player.pause();
    });
    this.#player.addEventListener("error", () => this.#convert());
    this.#player.addEventListener("loadedmetadata", () => {
      if (!Number.isFinite(this.#player.duration)) this.#convert(); // a browser seeks badly in such a file
    });
    this.update();
  }

  get transcript() {
    return this.#transcript;
  }

  show(transcript) {
    this.#transcript = transcript;
    this.#sound = null;
    this.#play(null);
    this.#deed.say("");
    this.#editor.show(transcript);
    this.update();
  }

  showEdits() {
    this.#editor.refresh();
  }

  pause() {
    this.#player.pause();
  }

  update() {
    const transcript = this.#transcript;
    const { work, heard } = transcript ?? {};
    const hasLines = Boolean(heard?.segments.length);
    setText(this.#title, heard?.file ?? "Transcript");
    setText(this.#partial, heard?.pending.map((segment) => segment.text).join(" ") ?? "");
    this.#partial.hidden = !heard?.pending.length;
    this.#nothing.hidden = hasLines || !this.#partial.hidden;
    this.#help.hidden = !hasLines;
    this.#again.hidden = !transcript || Boolean(work);
    // A file that is taken away midway would pass for the whole. A dictation is whole at any moment.
    for (const control of this.#tools) control.disabled = !hasLines || (Boolean(work) && !heard.settings.isDictation);
    this.#saves.rttm.hidden = !transcript?.labels.length;
    this.#working.hidden = !work?.stage;
    if (work?.stage) {
      if (work.stage.share == null) this.#bar.removeAttribute("value");
      else this.#bar.value = work.stage.share;
      setText(this.#progress, progressText(work.stage));
    }
    if (!transcript) return this.#status.say("");
    if (work) this.#status.say(work.message, "plain");
    else this.#status.say(...outcome(transcript));
    this.#editor.catchUp();
    if (hasLines && !this.#sound) this.#loadRecording(transcript);
  }

  async #loadRecording(transcript) {
    const recording = await transcript.recording().catch(() => null);
    if (!recording || transcript !== this.#transcript || this.#sound) return;
    this.#sound = { recording, isConverted: false };
    this.#play(recording);
  }

  #play(sound) {
    URL.revokeObjectURL(this.#player.src);
    if (sound) this.#player.src = URL.createObjectURL(sound);
    else this.#player.removeAttribute("src");
    this.#player.load();
    this.#player.hidden = !sound;
  }

  /** The server reads many more formats than a browser. */
  async #convert() {
    const sound = this.#sound;
    if (!sound) return;
    this.#play(null);
    if (sound.isConverted) return this.#deed.say("This browser cannot play the recording.", "warn");
    sound.isConverted = true;
    await this.#deed.during(null, async () => {
      const converted = await blob("POST", "playable", upload({}, { file: sound.recording }));
      if (sound === this.#sound) this.#play(converted);
    });
  }

  async #save(format) {
    const transcript = this.#transcript;
    const { file, duration, warnings } = transcript.heard;
    const unfinished = transcript.work ? null : transcript.unfinished;
    const sent = {
      format,
      file,
      duration: duration ?? transcript.end,
      segments: transcript.lines(),
      turns: transcript.turns(),
      warnings,
      unfinished,
      ...this.captions(),
    };
    const { text } = await api("POST", "captions", upload({}, { file: new Blob([JSON.stringify(sent)]) }));
    const stem = file.replace(/(?<=.)\.[^.]*$/, "");
    download(new Blob([text]), `${stem}${unfinished ? ".unfinished" : ""}.${format}`);
  }

  /** Unlike `navigator.clipboard`, the copy command also works on a page that is not served by HTTPS. */
  #copy() {
    const transcript = this.#transcript;
    const lines = transcript.lines().map(({ speaker, text }) => (speaker ? `${speaker}: ${text}` : text));
    if (transcript.unfinished && !transcript.work) lines.push(`[${transcript.unfinished}]`);
    const write = (event) => {
      event.clipboardData.setData("text/plain", lines.join("\n"));
      event.preventDefault();
    };
    document.addEventListener("copy", write);
    const isCopied = document.execCommand("copy");
    document.removeEventListener("copy", write);
    if (isCopied) this.#deed.say("Copied.", "plain");
    else this.#deed.fail(new Error("The browser did not allow the copy. Download the text instead."));
  }
}
