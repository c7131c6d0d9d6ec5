// What the assistant heard, decided and did; its timers and links; and typed commands.
import { poll } from "../static/api.js";
import { Status, badge, button, card, confirmed, empty, field, form, input, select } from "../static/controls.js";
import { clock, h, keep } from "../static/dom.js";
import { ask, offerRooms } from "./api.js";

const DECISIONS = {
  act: ["Acted", "good"],
  ask: ["Asked", "warn"],
  confirm: ["Asked to confirm", "warn"],
  cancelled: ["Cancelled"],
  llm: ["Language model", "good"],
  refused: ["Refused", "bad"],
  unknown: ["Not understood"],
};
const OUTCOMES = { done: "good", failed: "bad", refused: "bad", proposed: "warn" };
const spaced = (name) => name.replaceAll("_", " ").replace("llm", "LLM");
const capital = (text) => text.replace(/^./, (first) => first.toUpperCase());

function turnRow(turn) {
  const time = h(
    "time",
    { datetime: turn.time },
    new Date(turn.time).toLocaleString([], { dateStyle: "short", timeStyle: "short" }),
  );
  const decision = turn.finished ? (DECISIONS[turn.decision] ?? [turn.decision]) : ["Working…"];
  const actions = turn.actions.map(({ action, entities, value, name, status, detail }) => {
    const shown = value !== null && typeof value === "object" ? JSON.stringify(value) : value;
    const rest = [entities.join(", "), shown, name, detail !== turn.reply && detail]
      .filter((part) => part || part === 0)
      .join(" · ");
    return h("li.row", {}, badge(capital(status), OUTCOMES[status]), h("code", {}, action), h("span.hint", {}, rest));
  });
  const stages = Object.entries(turn.stages).map(([name, seconds]) =>
    h("div", {}, h("dt", {}, spaced(name)), h("dd.figure", {}, `${Math.round(1000 * seconds)} ms`)),
  );
  return h(
    "li.stack.tight",
    {},
    h(".row.apart", {}, h("h3.grow", { dir: "auto" }, `“${turn.heard}”`), badge(...decision)),
    turn.reply && h("p", { dir: "auto" }, turn.reply),
    turn.reason && turn.reason !== turn.reply && h("p.hint", {}, `Reason: ${turn.reason}`),
    actions.length > 0 && h("ul.actions.stack.tight", { "aria-label": "Actions" }, actions),
    h(
      "p.hint",
      {},
      time,
      [turn.source, turn.room, turn.audio].filter(Boolean).map((part) => ` · ${part}`),
    ),
    stages.length > 0 && h("dl.stages.hint", {}, stages),
  );
}

/** [title, state, tone, detail] for each thing that the assistant depends on. */
function links({ home_assistant: home, llm, models, local, satellites }) {
  const place = ({ kind, room, state }) =>
    `${kind === "local" ? "This machine" : "A browser"}${room ? `, ${room}` : ""}: ${state}`;
  const loading = models.problem ? ["Failed", "bad", models.problem] : ["Loading", "warn"];
  const away = home.configured ? ["Not connected", "bad", home.problem] : ["Not set up", ""];
  return [
    ["Home Assistant", ...(home.connected ? ["Connected", "good", `${home.entities} exposed entities`] : away)],
    ["Language model", ...(llm.configured ? ["Set up", "good", llm.model] : ["Not set up", ""])],
    ["Speech models", ...(models.ready ? ["Ready", "good"] : loading)],
    [
      "Microphones",
      ...(satellites.length ? [`${satellites.length} on`, "good"] : ["None", "warn"]),
      ...satellites.map(place),
      local && `The server's own: ${local}`,
    ],
  ];
}

function linkRow([title, state, tone, ...details]) {
  const notes = details.map((detail) => detail && h("p.hint", {}, detail));
  return h("li", {}, h(".row.apart", {}, h("h3", {}, title), badge(state, tone)), notes);
}

export function dashboardView() {
  const [status, answer] = [new Status(), new Status()];
  const [history, timers, linked] = [h("ol.list", { "aria-label": "History" }), h("ul.list"), h("ul.list")];
  const [noHistory, noTimers] = [
    empty("speak", "Nothing yet. Say or type a command."),
    h("p.faint", {}, "No timer is running."),
  ];
  const [text, room] = [input("", { required: true, placeholder: "Set a pasta timer for 9 minutes" }), select()];
  const send = button("Send", "send", null, "primary");
  const clear = button("Clear", "remove", () => answer.during(clear, forget), "quiet");
  const conversation = crypto.getRandomValues(new Uint32Array(2)).join("-");
  let [rooms, asked] = [null, 0];

  async function command() {
    const turn = await ask("POST", "command", { text: text.value, room: room.value || null, conversation });
    text.value = "";
    answer.say(turn.reply, turn.awaiting_answer ? "warn" : "");
    await refresh();
  }

  async function forget() {
    if (!(await confirmed("Clear the history?", "What was heard and done is forgotten.", "Clear"))) return;
    await ask("DELETE", "history");
    await refresh();
  }

  function timerRow({ id, label, room: where, state }) {
    const control = (verb, symbol, method, path) => {
      const act = () => answer.during(made, () => ask(method, `timers/${id}${path}`).then(refresh));
      const made = button(`${verb} the ${label}`, symbol, act, "quiet.round");
      return made;
    };
    const [left, bar] = [h("b.figure.remaining"), h("progress", { "aria-hidden": "true" })];
    const toggle = state === "paused" ? ["Resume", "play", "POST", "/resume"] : ["Pause", "pause", "POST", "/pause"];
    const words = h(
      ".grow",
      {},
      left,
      h("p.hint", {}, [capital(label), where, state === "paused" && state].filter(Boolean).join(" · ")),
    );
    const buttons = [
      state !== "ringing" && control(...toggle),
      control(state === "ringing" ? "Silence" : "Cancel", "close", "DELETE", ""),
    ];
    const update = ({ remaining, seconds }) => {
      left.textContent = state === "ringing" ? "Ringing" : clock(Math.ceil(remaining));
      bar.value = Math.min(1, remaining / seconds || 0);
    };
    return Object.assign(h("li", {}, h(".row.close", {}, words, buttons), bar), { update });
  }

  async function refresh() {
    const mine = ++asked;
    try {
      const [state, { turns }, due] = await Promise.all(["state", "history", "timers"].map((path) => ask("GET", path)));
      if (mine !== asked) return;
      keep(history, turns, (turn) => turn.id, turnRow);
      keep(
        timers,
        due.timers,
        (timer) => timer.id,
        timerRow,
        (timer) => timer.state + timer.label,
      );
      keep(linked, links(state), ([title]) => title, linkRow);
      [noHistory.hidden, clear.disabled, noTimers.hidden] = [turns.length > 0, !turns.length, due.timers.length > 0];
      if (rooms !== (rooms = JSON.stringify(state.rooms))) offerRooms(room, state.rooms);
      status.say("");
    } catch (error) {
      status.fail(error);
    }
  }

  const typed = h(".row.ends.command", {}, field("Type a command", text), field("Room", room), send);
  const left = h(
    ".stack",
    {},
    card(
      null,
      form(() => answer.during(send, command), typed),
      answer.element,
    ),
    card(null, h(".row.apart", {}, h("h2", {}, "History"), clear), noHistory, history),
  );
  const right = h(".stack", {}, card("Timers", noTimers, timers), card("Links", linked));
  const element = h(".stack", {}, status.element, h(".columns", {}, left, right));
  poll(element, 1, refresh);
  return { element, shown: refresh };
}
