// The page for turning a file or the microphone into text and captions. Nothing that is done here replaces a
// transcript: each file, dictation and second run makes a new one, and the browser keeps them all.
import { api } from "./api.js";
import { Status, button, card, confirmed, dropZone, field, input } from "./controls.js";
import { offer, page, persist, relabel, select } from "./controls.js";
import { h, keep, remembered, setText, size } from "./dom.js";
import { ensureModels, withDownload } from "./downloads.js";
import { progressText } from "./jobs.js";
import { Microphone } from "./microphone.js";
import { TranscriptCard, outcome } from "./transcript-card.js";
import { Transcript } from "./transcript.js";
import { Dictation, jobStates, removeJob, startJob } from "./transcription.js";
import { languageName } from "./voices.js";

const DOUBLE_CLICK = 700; // milliseconds after Stop, in which the same button does not start again
const SAVE_EVERY = 3000; // milliseconds, while a file's lines arrive

class Settings {
  #recognizers = [];
  #model = select();
  #language = select();
  #context = input("", { placeholder: "Atticus, Kubernetes" });
  #speakers = select([
    ["", "Do not tell them apart"],
    ["voice", "Tell them apart by voice"],
    ["channel", "One on each channel"],
  ]);
  #count = input("", { type: "number", min: 1, max: 100, placeholder: "Count them" });
  #width = input("", { type: "number", min: 8, max: 200, placeholder: "By language" });
  #lines = input("", { type: "number", min: 1, max: 4, placeholder: "2" });

  constructor() {
    const kept = { model: this.#model, language: this.#language, context: this.#context, speakers: this.#speakers };
    Object.assign(kept, { count: this.#count, width: this.#width, lines: this.#lines });
    for (const [name, control] of Object.entries(kept)) persist(`transcribe-${name}`, control);
    const count = field("How many speak", this.#count);
    count.hidden = this.#speakers.value !== "voice";
    this.#speakers.addEventListener("change", () => (count.hidden = this.#speakers.value !== "voice"));
    this.#model.addEventListener("change", () => this.#offerLanguages());
    const captions = h(".fields", {}, field("Characters in a line", this.#width), field("Lines", this.#lines));
    this.element = card(
      "Settings",
      field("Model", this.#model, ["Get more under ", h("a", { href: "#models" }, "Models"), "."]),
      field("Language", this.#language),
      field("Names and rare words", this.#context, "The model favours these spellings."),
      field("Speakers", this.#speakers, "For a file. For a dictation, run it again afterwards."),
      count,
      h("details", {}, h("summary", {}, "Captions"), captions),
    );
  }

  async load() {
    const { recognizers, downloads } = await api("GET", "usable");
    this.#recognizers = recognizers;
    const named = ({ name }) => [name, withDownload(name, downloads[name])];
    offer(this.#model, recognizers.map(named), remembered("transcribe-model"));
    this.#offerLanguages();
  }

  live() {
    return { model: this.#model.value || null, language: this.#language.value || null, context: this.#context.value };
  }

  ofFile() {
    if (this.#speakers.value === "voice") return { ...this.live(), diarize: true, speakers: numberIn(this.#count) };
    if (this.#speakers.value === "channel") return { ...this.live(), channels: "split" };
    return this.live();
  }

  captions() {
    return { caption_width: numberIn(this.#width), caption_lines: numberIn(this.#lines) };
  }

  #offerLanguages() {
    const codes = this.#recognizers.find((one) => one.name === this.#model.value)?.languages ?? [];
    const named = codes.map((code) => [code, languageName(code)]).sort((one, other) => one[1].localeCompare(other[1]));
    offer(this.#language, [["", "Detect it"], ...named], remembered("transcribe-language"));
  }
}

const ensureRecognizer = ({ model, language, diarize }) => ensureModels("transcription", { model, language, diarize });
const numberIn = (control) => (control.value ? control.valueAsNumber : null);

export function transcribePage(about) {
  const [status, storage, microphone, settings] = [new Status(), new Status(), new Microphone(), new Settings()];
  const view = new TranscriptCard({
    edited: (transcript) => kept(transcript.saveEdits(), transcript),
    runAgain: (transcript) => status.during(null, () => runAgain(transcript)),
    captions: () => settings.captions(),
  });
  const live = button("Use the microphone", "microphone", pressLive);
  const list = h("ul.kept", { "aria-label": "Kept transcripts" });
  const listCard = card("Kept in this browser", list);
  const otherTabs = new BroadcastChannel("transcripts");
  let transcripts = []; // the newest first
  let dictation = null;
  let stoppedAt = -Infinity;

  function open(transcript = null) {
    view.show(transcript);
    remembered("transcript", transcript?.id ?? "");
    update();
  }

  function update(changed = null) {
    if (changed && changed === view.transcript) view.update();
    const isListening = Boolean(dictation?.listening && microphone.on);
    if (isListening !== live.classList.contains("live")) {
      relabel(live, ...(isListening ? ["Stop listening", "stop"] : ["Use the microphone", "microphone"]));
      live.classList.toggle("live", isListening);
    }
    listCard.hidden = !transcripts.length;
    const id = (transcript) => transcript.id;
    keep(list, transcripts, id, listed, id);
  }

  function listed({ id, heard: { file, created, settings: chosen } }) {
    const found = () => transcripts.find((transcript) => transcript.id === id);
    const when = new Date(created).toLocaleString(undefined, { dateStyle: "medium", timeStyle: "short" });
    const note = h("span.hint");
    const opener = h("button.quiet", { type: "button", onclick: () => open(found()) }, h("b", {}, file), note);
    const remover = button(`Remove ${file}`, "remove", () => askToRemove(found()), "quiet.round");
    const element = h("li", {}, opener, remover);
    element.update = (transcript) => {
      const facts = [!transcript.work && !transcript.heard.finished && "Unfinished", when, chosen.model];
      setText(note, transcript.work?.stage ? progressText(transcript.work.stage) : facts.filter(Boolean).join(" · "));
      opener.ariaCurrent = transcript === view.transcript ? "true" : null;
      remover.disabled = Boolean(transcript.work);
    };
    return element;
  }

  /** Waits for a write to the browser's database, and tells the other tabs. The page works on if it fails. */
  async function kept(writing, transcript) {
    try {
      await writing;
      otherTabs.postMessage(transcript.id);
    } catch (error) {
      const why = error?.name === "QuotaExceededError" ? "has no room for" : "would not store";
      storage.say(`The browser ${why} all of ${transcript.heard.file}. Download it before you leave.`, "warn");
    }
  }

  function add(transcript, work) {
    transcript.work = work;
    transcripts.unshift(transcript);
    open(transcript);
    view.element.scrollIntoView({ block: "nearest" });
  }

  async function remove(transcript) {
    transcripts = transcripts.filter((other) => other !== transcript);
    if (view.transcript === transcript) open(transcripts[0]);
    update();
    await kept(transcript.remove(), transcript);
  }

  async function askToRemove(transcript) {
    const consequence = "Its text, your corrections and this browser's copy of the recording are deleted.";
    if (await confirmed(`Remove ${transcript.heard.file}?`, consequence, "Remove")) await remove(transcript);
  }

  /** One that came to nothing is not kept, so the transcript before it comes back. */
  async function end(transcript) {
    transcript.work = null;
    transcript.heard.job = null;
    if (transcript.heard.segments.length) {
      await kept(transcript.saveHeard(), transcript);
      update(transcript);
    } else {
      const [text, tone] = outcome(transcript);
      if (tone === "bad") status.fail(new Error(text));
      else status.say(text, tone);
      await remove(transcript);
    }
  }

  async function read(sound, name, recordingKey) {
    if (sound.size > about.upload_bytes) {
      throw new Error(`${name} is over the limit of ${size(about.upload_bytes)}. Give a smaller file.`);
    }
    dictation?.finish();
    await ensureRecognizer(settings.ofFile());
    const transcript = Transcript.begin(name, settings.ofFile(), recordingKey);
    transcript.useRecording(sound);
    add(transcript, fileWork(transcript, "Sending the recording"));
    follow(transcript, async (signal) => {
      transcript.heard.job = await startJob(sound, transcript.heard.settings, signal);
      await kept(transcript.saveHeard(), transcript);
      if (!recordingKey) kept(transcript.saveRecording(), transcript);
    });
  }

  function fileWork(transcript, stage) {
    const controller = new AbortController();
    const message = `Transcribing ${transcript.heard.file}…`;
    return { message, stage: { name: stage }, signal: controller.signal, cancel: () => controller.abort() };
  }

  /** Collects the lines of a file from the server, after `start` has made its job. */
  async function follow(transcript, start = () => {}) {
    const { heard, work } = transcript;
    let savedAt = -Infinity;
    try {
      await start(work.signal);
      for await (const state of jobStates(heard.job, heard.segments.length, work.signal)) {
        for (const segment of state.segments) heard.segments.push(segment);
        work.stage = state.stage;
        if (state.transcript) {
          const { language, duration, warnings, turns } = state.transcript;
          Object.assign(heard, { language, duration, warnings, turns, finished: true });
        } else if (state.segments.length && performance.now() - savedAt > SAVE_EVERY) {
          savedAt = performance.now();
          kept(transcript.saveHeard(), transcript);
        }
        update(transcript);
      }
    } catch (error) {
      // Another tab may have followed the same job, and collected it.
      const stored = error.status === 404 && (await Transcript.load(transcript.id).catch(() => null));
      if (stored && !stored.heard.job) transcript.heard = stored.heard;
      else heard.problem = work.signal.aborted ? "Cancelled." : error.message;
    }
    const job = heard.job;
    await end(transcript);
    if (job) removeJob(job);
  }

  async function runAgain(transcript) {
    const sound = await transcript.recording();
    if (!sound) throw new Error("This browser no longer has the recording. Choose the file again.");
    await read(sound, transcript.heard.file, transcript.heard.recording);
  }

  function pressLive(event) {
    if (event.detail > 1) return;
    if (microphone.on) {
      stoppedAt = performance.now();
      stopListening();
    } else if (performance.now() - stoppedAt > DOUBLE_CLICK) {
      status.during(live, listen);
    }
  }

  function stopListening() {
    dictation?.finish();
    for (const transcript of transcripts) {
      if (transcript.work?.dictation !== dictation) continue;
      Object.assign(transcript.work, { message: "Finishing…", stage: { name: "Waiting for the last words" } });
      update(transcript);
    }
  }

  async function listen() {
    view.pause();
    const opening = (dictation = new Dictation(microphone));
    await ensureRecognizer(settings.live());
    if (opening.listening) await opening.open();
    if (!opening.listening) return microphone.stop(); // the user went on to something else while the browser asked
    const transcript = Transcript.begin("dictation", { ...settings.live(), isDictation: true });
    add(transcript, { message: "Loading the model…", dictation: opening, cancel: () => opening.abandon() });
    dictate(transcript, opening);
  }

  async function dictate(transcript, running) {
    const { heard, work } = transcript;
    const received = (message) => {
      if (message.type === "ready" && running.listening) work.message = "Listening…";
      if (message.type === "transcript") {
        heard.pending = message.final ? [] : message.segments;
        if (message.final) heard.segments.push(...message.segments);
        kept(transcript.saveHeard(), transcript);
      }
      update(transcript);
    };
    await running.run(settings.live(), received).catch((error) => (heard.problem = error.message));
    transcript.settle();
    transcript.useRecording(running.recording());
    if (heard.segments.length) await kept(transcript.saveRecording(), transcript);
    await end(transcript);
  }

  /** Takes up a transcript from the database, and any work on it that the server is still doing. */
  function restore(transcript) {
    if (transcript.heard.job) {
      transcript.work = fileWork(transcript, "Asking the server");
      follow(transcript);
    } else if (transcript.heard.settings.isDictation) {
      transcript.settle();
    }
    return transcript;
  }

  async function restoreAll() {
    const stored = await Transcript.all().catch(() => {
      storage.say("This browser stores nothing for the page. Download a transcript before you leave.", "warn");
      return [];
    });
    const older = stored.filter(({ id }) => !transcripts.some((transcript) => transcript.id === id)).map(restore);
    transcripts.push(...older.filter(({ work, heard }) => work || heard.segments.length));
    if (!view.transcript) open(transcripts.find(({ id }) => id === remembered("transcript")) ?? transcripts[0]);
    update();
  }

  /** Another tab has written it. Without this, an edit here would undo those made there. */
  async function changedElsewhere(id) {
    const transcript = transcripts.find((each) => each.id === id);
    const stored = transcript && (await Transcript.load(id));
    if (!stored) return;
    transcript.edits = stored.edits;
    if (!transcript.work && stored.heard.finished) transcript.heard = stored.heard;
    if (transcript === view.transcript) view.showEdits();
    update(transcript);
  }

  addEventListener("downloaded", () => settings.load().catch((error) => status.fail(error)));
  otherTabs.onmessage = ({ data }) => changedElsewhere(data);
  // Only what the server has not been sent can be lost: a file on its way, or the sound of a dictation.
  addEventListener("beforeunload", (event) => {
    if (transcripts.some(({ work, heard }) => work && !heard.job)) event.preventDefault();
  });
  const hint = `Or drop a file here: sound or video, up to ${size(about.upload_bytes)}.`;
  const zone = dropZone(hint, (file) => status.during(null, () => read(file, file.name)), live);
  zone.append(microphone.element);
  update();
  restoreAll();
  const source = card(null, zone, status.element, storage.element);
  return {
    element: page(
      "Transcribe",
      "Turn a recording, or what you say, into text and captions.",
      h(".columns.desk", {}, source, h(".stack", {}, settings.element, listCard), view.element),
    ),
    shown() {
      view.update();
      settings.load().catch((error) => status.fail(error));
    },
    left() {
      view.pause();
      stopListening();
    },
  };
}
