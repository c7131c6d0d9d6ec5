// The voice picker: voices by language, each with a sample.
import { api, upload } from "./api.js";
import { Status, button, confirmed, empty, input, newId, relabel } from "./controls.js";
import { fill, h } from "./dom.js";
import { Player } from "./player.js";
import { speakInto } from "./speech.js";

const SAMPLES = {
  en: "Hello. This is how I sound.",
  es: "Hola. Así es como suena mi voz.",
  fr: "Bonjour. Voici le son de ma voix.",
  de: "Hallo. So klingt meine Stimme.",
  it: "Ciao. Questa è la mia voce.",
  pt: "Olá. Esta é a minha voz.",
  hi: "नमस्ते। यह मेरी आवाज़ है।",
  ja: "こんにちは。これが私の声です。",
  zh: "你好，这是我的声音。",
  cmn: "你好，这是我的声音。",
};
const COUNTING = "1, 2, 3, 4, 5."; // any language reads this in its own words

export function languageName(code) {
  try {
    return new Intl.DisplayNames("en", { type: "language" }).of(code);
  } catch {
    return code;
  }
}

/** af_heart is Heart, and en_US-john-medium is John. */
function described(voice) {
  if (voice.saved) return { ...voice, title: voice.name, detail: "Cloned", group: "Your voices" };
  const [, gender, given] = voice.name.match(/^[a-z]([fm])_([a-z]+)$/) ?? [];
  const [, speaker, quality] = voice.name.match(/^[a-z]+_[A-Z]+-(.+)-(\w+)$/) ?? [];
  const title = (given ?? speaker)?.replaceAll("_", " ").replace(/^./, (first) => first.toUpperCase());
  const detail = speaker
    ? `Piper · ${quality}`
    : gender
      ? `Kokoro · ${gender === "f" ? "female" : "male"}`
      : voice.model;
  return { ...voice, title: title ?? voice.name, detail, group: languageName(voice.language) };
}

export class VoicePicker {
  #voices = [];
  #group = newId();
  #player = new Player("the sample", (playing) => playing || this.#endSample());
  #sample = null; // while one plays: {control, voice}
  #running = null;
  #status = new Status();
  #search = input("", { type: "search", placeholder: "Search by name or language", "aria-label": "Search voices" });
  #list = h(".voices", { role: "radiogroup", "aria-label": "Voice" }, empty("speak", "Looking for voices…"));
  element = h(".stack", {}, this.#search, this.#status.element, this.#list);
  chosen = null; // {name, model, title, …}

  /** `changed` is told of the user's choice. */
  constructor(changed) {
    this.changed = changed;
    this.#search.addEventListener("input", () => this.#draw());
    this.#search.addEventListener("keydown", (event) => event.key === "Enter" && event.preventDefault());
  }

  /** `pick` is given the voices that are offered, and returns the one to show as chosen, if any. */
  async load(pick, isOffered = () => true) {
    await this.#status.during(null, async () => {
      this.#voices = (await api("GET", "voices")).filter(isOffered).map(described);
      this.chosen = pick(this.#voices);
      this.#draw();
      const row = this.#list.querySelector(":checked")?.closest(".voice");
      this.#list.scrollTop = row ? row.offsetTop - this.#list.clientHeight / 2 : 0;
    });
  }

  #choose(voice) {
    this.chosen = voice;
    // Arrow keys move among the voices, so Tab stops only at the chosen one's buttons.
    for (const row of this.#list.querySelectorAll(".voice")) {
      for (const each of row.querySelectorAll("button")) each.tabIndex = row.querySelector(":checked") ? 0 : -1;
    }
    this.changed(voice);
  }

  #draw() {
    const words = this.#search.value.toLowerCase().split(/[\s_-]+/);
    const fits = ({ name, detail, group }) =>
      words.every((word) => ` ${name} ${detail} ${group}`.toLowerCase().replace(/[_-]/g, " ").includes(` ${word}`));
    const found = this.#voices.filter(fits).sort((one, other) => other.saved - one.saved);
    const groups = [...new Set(found.map((voice) => voice.group))].map((group) => {
      const rows = found.filter((voice) => voice.group === group).map((voice) => this.#row(voice));
      return h("div", { role: "group", "aria-label": group }, h("h3", { "aria-hidden": "true" }, group), rows);
    });
    const none = ["No voices yet. ", h("a", { href: "#models" }, "Download a model.")];
    fill(this.#list, groups.length ? groups : empty("speak", this.#voices.length ? "No voice matches." : none));
  }

  #row(voice) {
    const checked = voice === this.chosen;
    const radio = h("input", { type: "radio", name: this.#group, checked, onchange: () => this.#choose(voice) });
    const avatar = h("span.avatar", { "aria-hidden": "true" }, [...voice.title][0].toUpperCase());
    const hue = [...voice.name].reduce((sum, letter) => (31 * sum + letter.codePointAt(0)) % 360, 0);
    avatar.style.setProperty("--hue", hue);
    const sample = button(`Hear ${voice.title}`, "play", () => this.#hear(voice, sample), "quiet.round");
    const remove = voice.saved && button(`Remove ${voice.title}`, "remove", () => this.#remove(voice), "quiet.round");
    for (const each of [sample, remove]) if (each && !checked) each.tabIndex = -1;
    const words = h("span", {}, h("b", {}, voice.title), " ", h("span.hint", {}, voice.detail));
    return h(".voice", {}, h("label", { title: voice.name }, radio, avatar, words), remove, sample);
  }

  async #hear(voice, control) {
    const again = this.#sample?.control === control;
    this.#running?.abort("replaced");
    this.#player.pause();
    if (again) return;
    const running = (this.#running = new AbortController());
    this.#sample = { control, voice };
    const text = SAMPLES[voice.saved ? "en" : voice.language.split("-")[0]] ?? COUNTING;
    const begun = () => this.#sample && (relabel(control, `Stop ${voice.title}`, "stop").ariaBusy = null);
    this.#status.say("");
    control.ariaBusy = "true";
    try {
      await speakInto(this.#player, "", upload({ text, voice: voice.name }), running.signal, begun);
    } catch (error) {
      if (!running.signal.aborted) this.#status.fail(error);
    }
  }

  #endSample() {
    const { control, voice } = this.#sample;
    relabel(control, `Hear ${voice.title}`, "play").ariaBusy = null;
    this.#sample = null;
  }

  async #remove(voice) {
    if (!(await confirmed(`Remove ${voice.name}?`, "You would need its recording to make it again.", "Remove"))) return;
    await this.#status.during(null, async () => {
      await api("DELETE", `voices/${encodeURIComponent(voice.name)}`);
      await this.load((voices) => voices.find(({ name }) => name === this.chosen.name) ?? voices[0]);
      this.#search.focus();
    });
  }
}
