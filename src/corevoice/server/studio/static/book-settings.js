// How a book is to be read: its voices, its notes and its format.
import { api } from "./api.js";
import { Status, card, check, checkbox, field, offer, select, slider } from "./controls.js";
import { h, remembered } from "./dom.js";
import { withDownload } from "./downloads.js";
import { Sampler, described, languageName } from "./voices.js";

const NOTES = [
  ["skip", "Skip them"],
  ["paragraph", "Read each after its paragraph"],
  ["chapter", "Read them after their chapter"],
];
const FORMATS = [
  ["m4b", "One M4B, with chapter marks"],
  ["mp3", "One MP3, with chapter marks"],
  ["chapters", "An MP3 for each chapter, in a ZIP"],
];

/** "es" for es-MX and for spa. Null for a tag that names no language. */
function languageOf(tag) {
  try {
    const { language } = new Intl.Locale(tag.replaceAll("_", "-"));
    return !language || ["und", "any", "mul"].includes(language) ? null : language;
  } catch {
    return null;
  }
}

const reads = (voice, language) => !language || [language, null].includes(languageOf(voice.language));

export class BookSettings {
  #voices = [];
  #book = null;
  #offered = null; // what the lists were last filled for
  #status = new Status();
  #warning = new Status();
  #sampler = new Sampler(this.#status);
  #model = select();
  #voice = select();
  #dialogue = select();
  #speed = slider("Speed", 0.5, 2, 0.05, 1, "×");
  #notes = select(NOTES);
  #keepAll = checkbox();
  #format = select(FORMATS);
  #fields;

  /** `changed` is given all the choices. */
  constructor(changed) {
    const sample = this.#sampler.button("the voice", () => this.#named(this.#voice.value));
    const voice = field("Voice", this.#voice);
    voice.classList.add("grow");
    this.#fields = h(
      "fieldset.stack",
      { "aria-label": "Settings" },
      field("Model", this.#model, ["Get more under ", h("a", { href: "#models" }, "Models"), "."]),
      h(".row.ends", {}, voice, sample),
      this.#warning.element,
      this.#status.element,
      field("Dialogue voice", this.#dialogue, "It reads quoted speech."),
      this.#speed,
      field("Notes", this.#notes),
      check("Also read what is left out", this.#keepAll),
      field("Format", this.#format),
    );
    this.#model.addEventListener("change", () => {
      const own = this.#voices.filter((each) => each.model === this.#model.value);
      this.#offerVoices(this.#fitting(own)?.name ?? this.#book.choices.voice, this.#dialogue.value);
    });
    this.#fields.addEventListener("change", () => changed(this.choices));
    this.element = card("Reading", this.#fields);
    const refresh = () => this.load().then(() => this.show(this.#book));
    addEventListener("downloaded", () => this.#book && this.#status.during(null, refresh));
  }

  async load() {
    this.#voices = (await api("GET", "voices")).map(described);
    this.#offered = null;
  }

  get choices() {
    return {
      voice: this.#voice.value || null,
      dialogue_voice: this.#dialogue.value || null,
      speed: this.#speed.value,
      notes: this.#notes.value,
      keep_all: this.#keepAll.checked,
      format: this.#format.value,
    };
  }

  show(book) {
    const { choices } = (this.#book = book);
    this.#offerVoices(choices.voice ?? this.#fitting(this.#voices)?.name ?? "", choices.dialogue_voice ?? "");
    this.#speed.value = choices.speed;
    this.#notes.value = choices.notes;
    this.#keepAll.checked = choices.keep_all;
    this.#format.value = choices.format;
    this.#fields.disabled = Boolean(book.stage);
  }

  #named(name) {
    return this.#voices.find((voice) => voice.name === name);
  }

  /** Of the book's language if any is, and then the one last chosen under Speak. */
  #fitting(voices) {
    const language = languageOf(this.#book.language);
    const able = voices.filter((voice) => reads(voice, language));
    const candidates = able.length ? able : voices;
    const own = candidates.filter((voice) => !voice.saved);
    return candidates.find((voice) => voice.name === remembered("voice")) ?? own[0] ?? candidates[0];
  }

  #offerVoices(name, dialogue) {
    const wanted = JSON.stringify([this.#book.id, name, dialogue]);
    if (wanted === this.#offered) return;
    this.#offered = wanted;
    const voice = this.#named(name);
    const models = new Map(this.#voices.map((each) => [each.model, withDownload(each.model, each.downloads)]));
    const option = (each) => [each.name, `${each.title} · ${each.group} · ${each.detail}`];
    // A voice that has since been removed stays the choice, so that no other takes its place unnoticed.
    const gone = (chosen) => (chosen && !this.#named(chosen) ? [[chosen, `${chosen} (no longer on the server)`]] : []);
    offer(this.#model, voice ? [...models] : [["", "Choose one"], ...models]).value = voice?.model ?? "";
    offer(this.#voice, [...gone(name), ...this.#voices.filter((each) => each.model === voice?.model).map(option)]);
    offer(this.#dialogue, [["", "The same voice"], ...gone(dialogue), ...this.#voices.map(option)]);
    this.#voice.value = name;
    this.#dialogue.value = dialogue;
    const language = languageOf(this.#book.language);
    const isForeign = voice && !reads(voice, language);
    const warning =
      isForeign && `The book says that it is in ${languageName(language)}, and this voice reads ${voice.group}.`;
    this.#warning.say(warning || "", "warn");
  }
}
