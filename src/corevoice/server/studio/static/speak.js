// The page for speaking text.
import { upload } from "./api.js";
import { card, form, page, persist, slider } from "./controls.js";
import { h, remembered } from "./dom.js";
import { Script } from "./speech.js";
import { VoicePicker } from "./voices.js";

const OPENING =
  "The last ferry leaves at 9:45, and a ticket costs $12.50. Bring a coat: it will be 8°C on the water, " +
  "and the best view of the lighthouse is from the upper deck.";

export function speakPage(about) {
  const script = new Script("speak", OPENING, about.text_characters);
  const speed = persist("speak-speed", slider("Speed", 0.5, 2, 0.05, 1, "×"));
  const picker = new VoicePicker((voice) => remembered("voice", voice.name));
  const wanted = () => remembered("voice") ?? picker.chosen?.name;

  function speak() {
    const settings = { text: script.text.value, voice: picker.chosen?.name, speed: speed.value };
    const request = () => ({ body: upload(settings), plan: settings });
    script.speak(`${settings.voice ?? "speech"}.wav`, request, picker.chosen ? `Voice: ${picker.chosen.title}.` : "");
  }

  speed.classList.add("speed");
  const buttons = h(".row.apart", {}, h(".row", {}, script.speakButton, script.stopButton), speed);
  const left = h(
    ".stack",
    {},
    card(null, form(speak, script.field, picker.summary, buttons)),
    card(null, script.player.element, script.status.element),
  );
  const columns = h(".columns", {}, left, card("Voice", picker.element));
  return {
    element: page("Speak", "Type something, and hear it while the rest is still being made.", columns),
    shown: () => picker.load((voices) => voices.find(({ name }) => name === wanted()) ?? voices[0]),
  };
}
