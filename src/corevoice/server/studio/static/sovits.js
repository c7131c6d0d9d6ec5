// The controls of GPT-SoVITS's own web page, with its ranges.
import { api } from "./api.js";
import { Status, button, check, checkbox, field, offer, persist, select, slider } from "./controls.js";
import { fill, h, remembered } from "./dom.js";
import { transcribed } from "./transcription.js";

const LANGUAGES = [
  ["", "Tell from the text"],
  ["en", "English"],
  ["all_zh", "Mandarin"],
  ["all_ja", "Japanese"],
  ["all_ko", "Korean"],
  ["all_yue", "Cantonese"],
  ["zh", "Mandarin and English"],
  ["ja", "Japanese and English"],
  ["ko", "Korean and English"],
  ["yue", "Cantonese and English"],
  ["auto", "Any mix"],
  ["auto_yue", "Any mix, with Cantonese"],
];
const CUTS = [
  ["cut0", "Not at all (cut0)"],
  ["cut1", "Every four clauses (cut1)"],
  ["cut2", "Every 50 characters (cut2)"],
  ["cut3", "At Chinese full stops (cut3)"],
  ["cut4", "At English full stops (cut4)"],
  ["cut5", "At every mark (cut5)"],
];
const NO_FOLDERS =
  "To choose trained voices here, start the server with --allow-folder and the folder that holds them.";

export class SovitsControls {
  #weights = { gpt: select(), sovits: select() };
  #found = new Status();
  #forgotten = new Status();
  #transcript = h("textarea", { rows: 2, dir: "auto" });
  #referenceLanguage = select(LANGUAGES);
  #promptFree = checkbox();
  #language = select(LANGUAGES);
  #cut = select(CUTS, "cut1");
  #segments = h("ol.segments", { "aria-label": "Segments" });
  #sliders = {
    top_k: slider("Top k", 1, 100, 1, 15),
    top_p: slider("Top p", 0, 1, 0.05, 1),
    temperature: slider("Temperature", 0, 1, 0.05, 1),
    repetition_penalty: slider("Repetition penalty", 0.1, 2, 0.05, 1.35),
    pause: slider("Pause between segments", 0.01, 1, 0.01, 0.3, " s"),
    batch: slider("Segments at a time", 1, 200, 1, 4),
  };
  auxiliary = h("input", { type: "file", multiple: true });

  /** `refresh` looks for models and weights again. */
  constructor(reference, script, refresh) {
    const again = button("Refresh", "refresh", () => this.#found.during(again, refresh), "quiet.round");
    const pickers = [field("GPT weights", this.#weights.gpt), field("SoVITS weights", this.#weights.sovits)];
    this.ofModel = h(
      ".stack.tight",
      {},
      h(".row.ends", {}, h(".fields.grow", {}, pickers), again),
      this.#found.element,
    );

    const write = async () => {
      reference.finish();
      if (!reference.file) throw new Error("Choose or make a recording first.");
      const file = reference.file;
      const text = await transcribed(file);
      if (file !== reference.file) return;
      this.#transcript.value = text;
      this.#transcript.dispatchEvent(new Event("input", { bubbles: true }));
    };
    reference.whenReplaced.push(() => this.#forgetRecording());
    this.#transcript.addEventListener("input", () => this.#forgotten.say(""));
    const kept = { ...this.#weights, ...this.#sliders, language: this.#language, cut: this.#cut };
    for (const [name, control] of Object.entries(kept)) persist(`clone-${name}`, control);
    const listen = button("Write it for me", "text", () => reference.status.during(listen, write));
    this.#promptFree.addEventListener("change", () => (this.#transcript.disabled = this.#promptFree.checked));
    this.ofReference = h(
      ".stack",
      {},
      field("What the recording says", this.#transcript),
      this.#forgotten.element,
      h(".row.apart", {}, listen, check("Use only its timbre (prompt-free)", this.#promptFree)),
      field("Language of the recording", this.#referenceLanguage),
      field("More recordings of this voice", this.auxiliary, "Optional. Their timbre is averaged in."),
    );

    const preview = button("Preview the cut", null, () => script.status.during(preview, () => this.#preview(script)));
    for (const control of [script.text, this.#cut, this.#language])
      control.addEventListener("input", () => fill(this.#segments));
    const choices = h(".fields", {}, field("Language of the text", this.#language), field("Cut the text", this.#cut));
    this.ofText = h(".stack", {}, choices, h(".row", {}, preview), this.#segments);
    this.ofSampling = h(".fields", {}, Object.values(this.#sliders));
  }

  /** `files` is what the server found in its folders. */
  offer(files) {
    for (const [role, picker] of Object.entries(this.#weights)) {
      offer(
        picker,
        [["", "The base model's"], ...files[role].map(({ name, path }) => [path, name])],
        remembered(`clone-${role}`),
      );
    }
    this.#found.say(files.folders.length ? "" : NO_FOLDERS, "plain");
  }

  get weights() {
    return { gpt: this.#weights.gpt.value || null, sovits: this.#weights.sovits.value || null };
  }

  get referenceOptions() {
    return {
      reference_text: this.#promptFree.checked ? null : this.#transcript.value.trim(),
      reference_language: this.#referenceLanguage.value || null,
    };
  }

  get textOptions() {
    const sliders = Object.entries(this.#sliders).map(([name, control]) => [name, control.value]);
    return { ...Object.fromEntries(sliders), language: this.#language.value || null, cut: this.#cut.value };
  }

  /** A transcript of other words would spoil the speech, and nothing would tell why. */
  #forgetRecording() {
    const hadAny = this.#transcript.value.trim() || this.auxiliary.files.length;
    this.#transcript.value = this.auxiliary.value = this.#referenceLanguage.value = "";
    if (hadAny)
      this.#forgotten.say("What belonged to the last recording was cleared. Write what this one says.", "warn");
  }

  async #preview(script) {
    const { language, cut } = this.textOptions;
    const segments = await api("POST", "cuts", { text: script.text.value, language, cut });
    fill(
      this.#segments,
      segments.map((segment) => h("li", { dir: "auto" }, segment)),
    );
    script.status.say(`The text is cut into ${segments.length} segment${segments.length === 1 ? "" : "s"}.`, "plain");
  }
}
