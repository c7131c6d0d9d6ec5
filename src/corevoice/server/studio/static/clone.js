// The page for speaking in the voice of a recording, and saving that voice.
import { api, upload } from "./api.js";
import { Status, button, card, check, checkbox, confirmed, empty, field, form, input } from "./controls.js";
import { offer, page, persist, select, slider } from "./controls.js";
import { h, remembered } from "./dom.js";
import { ensureModels, withDownload } from "./downloads.js";
import { Reference } from "./reference.js";
import { SovitsControls } from "./sovits.js";
import { Script } from "./speech.js";

export function clonePage(about) {
  const status = new Status();
  const model = persist("clone-model", select());
  const reference = new Reference(about.reference_seconds);
  const script = new Script("clone", "This is my own voice, saying words that I never said.", about.text_characters);
  const sovits = new SovitsControls(reference, script, load);
  const speed = persist("clone-speed", slider("Speed", 0.6, 1.65, 0.05, 1, "×"));
  const seed = input(0, { type: "number", min: 0, max: 2 ** 32 - 1, step: 1 });
  const random = checkbox(true);
  const name = input("", { required: true, maxlength: 60, placeholder: "my-voice", autocapitalize: "none" });
  const saving = new Status();
  let cloners = [];

  const isSovits = () => cloners.find((one) => one.name === model.value)?.family === "gpt_sovits";

  function fitToModel() {
    for (const part of [sovits.ofModel, sovits.ofReference, sovits.ofText, sovits.ofSampling, speed]) {
      part.hidden = !isSovits();
    }
  }

  async function load() {
    const [usable, files] = await Promise.all([api("GET", "usable"), api("GET", "/gpt-sovits/files")]);
    const trained = files.gpt.length + files.sovits.length ? [{ name: "", family: "gpt_sovits" }] : [];
    cloners = [...usable.cloners, ...trained];
    offer(
      model,
      cloners.map((one) => [
        one.name,
        withDownload(one.name, usable.downloads[one.name]) || "GPT-SoVITS, from your folders",
      ]),
      remembered("clone-model"),
    );
    sovits.offer(files);
    none.hidden = cloners.length > 0;
    columns.hidden = !cloners.length;
    fitToModel();
  }

  function request(settings, options) {
    reference.finish();
    if (!reference.file) throw new Error("Choose or make a recording of the voice first.");
    if (!model.value && !sovits.weights.gpt && !sovits.weights.sovits) throw new Error("Choose the weights first.");
    const own = isSovits() && { ...sovits.weights, options: { ...sovits.referenceOptions, ...options } };
    const files = { reference: reference.file, auxiliary: own ? [...sovits.auxiliary.files] : null };
    const cloning = { model: model.value || null, ...own };
    const plan = { ...cloning, text: settings.text ?? "", has_reference: true };
    return { body: upload({ ...cloning, ...settings }, files), plan };
  }

  function speak() {
    if (random.checked || !seed.value) [seed.value] = crypto.getRandomValues(new Uint32Array(1));
    const settings = { text: script.text.value, seed: seed.valueAsNumber, speed: isSovits() ? speed.value : 1 };
    script.speak(`clone-${settings.seed}.wav`, () => request(settings, sovits.textOptions), `Seed ${settings.seed}.`);
  }

  async function save() {
    const chosen = name.value.trim();
    const taken = (await api("GET", "usable")).saved_voices.some((one) => one.toLowerCase() === chosen.toLowerCase());
    if (taken && !(await confirmed(`Replace ${chosen}?`, "A voice of that name is saved already.", "Replace"))) return;
    const { body, plan } = request({ name: chosen, replace: taken }, {});
    await ensureModels("speech", plan);
    await api("POST", "voices", body);
    remembered("voice", chosen);
    saving.say(`Saved. ${chosen} is now among the voices in Speak and in the API.`);
  }

  model.addEventListener("change", fitToModel);
  reference.whenReplaced.push(() => saving.say(""));
  addEventListener("downloaded", () => status.during(null, load));
  seed.addEventListener("input", () => (random.checked = false));
  speed.classList.add("speed");
  const saveButton = button("Save the voice", "check", null);
  const nameField = field("Name", name);
  nameField.classList.add("grow");
  const seeds = h(".fields.ends", {}, field("Seed", seed), check("A new seed each time", random));
  const voice = h(
    ".stack",
    {},
    card("1. Model", field("Model", model), sovits.ofModel),
    card("2. Recording", reference.element, sovits.ofReference),
  );
  const speech = form(
    speak,
    script.field,
    sovits.ofText,
    h("details", {}, h("summary", {}, "Sampling and seed"), h(".stack", {}, sovits.ofSampling, seeds)),
    h(".row.apart", {}, h(".row", {}, script.speakButton, script.stopButton), speed),
  );
  const keep = form(() => saving.during(saveButton, save), h(".row.ends", {}, nameField, saveButton));
  const result = h(
    ".stack",
    {},
    card("3. Try it", speech, script.player.element, script.status.element),
    card("4. Keep it", keep, saving.element),
  );
  const columns = h(".columns.even.brief", { hidden: true }, voice, result);
  const link = h("a", { href: "#models" }, "Download GPT-SoVITS or MOSS-TTS");
  const none = card(null, empty("clone", "No model here can clone a voice yet. ", link, " to begin."));
  none.hidden = true;
  const lead = "Speak in the voice of a short recording. Clone only voices that you have permission to use.";
  return {
    element: page("Clone", lead, status.element, none, columns),
    shown: () => status.during(null, load),
    left: () => reference.finish(),
  };
}
