// A book's chapters: the list to tick them in, the editor of their text, and their player.
import { api } from "./api.js";
import { Status, badge, button, card, checkbox, dialog, form } from "./controls.js";
import { clock, duration, fill, h, keep, remembered, setText } from "./dom.js";

const DRAFT = "chapter-draft"; // the editor's unsaved text, with its book and chapter

export class ChapterList {
  #book = null;
  #ticks = {};
  #lastTicked = null;
  #omissions = h("p.hint");
  #list = h("ol.chapters", { "aria-label": "Chapters" });
  #shortcuts;

  /** `ticked` is given all the user's ticks, by number. `opened` and `played` are given a chapter. */
  constructor({ ticked, opened, played }) {
    Object.assign(this, { ticked, opened, played });
    const all = (isRead) => Object.fromEntries(this.#book.chapters.map(({ number }) => [number, isRead]));
    this.#shortcuts = [
      button("All", null, () => this.#tick(all(true)), "quiet"),
      button("None", null, () => this.#tick(all(false)), "quiet"),
      button("As at first", null, () => this.#tick({}), "quiet"),
    ];
    const heading = h(".row.apart", {}, h("h2", {}, "Chapters"), h(".row.close", {}, this.#shortcuts));
    this.element = card(null, h(".stack.tight", {}, heading, this.#omissions), this.#list);
  }

  clear() {
    this.#lastTicked = null;
    fill(this.#list);
  }

  show(book) {
    this.#book = book;
    this.#ticks = book.choices.ticks;
    setText(this.#omissions, book.omissions || "Nothing is left out.");
    for (const control of this.#shortcuts) control.disabled = Boolean(book.stage);
    const look = (chapter) => JSON.stringify([chapter.title, Boolean(chapter.sound)]);
    keep(
      this.#list,
      book.chapters,
      (chapter) => chapter.number,
      (chapter) => this.#row(chapter),
      look,
    );
  }

  #tick(ticks) {
    this.ticked((this.#ticks = ticks));
  }

  /** With Shift, all from the one that was clicked before. */
  #clicked(number, { shiftKey, target }) {
    const from = (shiftKey && this.#lastTicked) || number;
    const ticks = { ...this.#ticks };
    for (let each = Math.min(from, number); each <= Math.max(from, number); each++) ticks[each] = target.checked;
    this.#lastTicked = number;
    this.#tick(ticks);
  }

  #row({ number, title, sound }) {
    const current = () => this.#book.chapters[number - 1];
    const box = checkbox(false, { "aria-label": `Read ${title}`, onclick: (event) => this.#clicked(number, event) });
    const facts = h("span.hint");
    const marks = h("span.row");
    const words = h("span.grow", {}, h("b", { dir: "auto" }, title), h("span.row", {}, facts, marks));
    const element = h(
      "li",
      {},
      h("label", {}, box, h("span.hint.figure.number", {}, number), words),
      sound && button(`Listen to ${title}`, "play", () => this.played(current()), "quiet.round"),
      button(`Text of ${title}`, "edit", () => this.opened(current()), "quiet.round"),
    );
    element.update = (chapter) => {
      const { choices, stage, speaking } = this.#book;
      box.checked = chapter.is_read;
      box.disabled = Boolean(stage);
      element.classList.toggle("unread", !chapter.is_read);
      const isMeasured = chapter.is_spoken && chapter.sound;
      const length = isMeasured ? clock(chapter.sound.seconds) : `about ${duration(chapter.seconds / choices.speed)}`;
      const why = chapter.left_out && !chapter.is_read ? ` · left out as ${chapter.left_out}` : "";
      setText(facts, `${chapter.words.toLocaleString()} word${chapter.words === 1 ? "" : "s"} · ${length}${why}`);
      const states = [
        chapter.is_edited && ["Edited"],
        speaking === number && !chapter.is_spoken && ["Speaking", "warn"],
        chapter.is_spoken && ["Spoken", "good"],
        chapter.sound && !chapter.is_spoken && speaking !== number && ["Changed since"],
      ];
      keep(marks, states.filter(Boolean), String, (state) => badge(...state));
    };
    return element;
  }
}

/** Shows the text that would be spoken. `send` takes the chapter's number and its new text, or null for the book's own. */
export async function editChapter(book, { number, title, is_edited: isEdited }, send, draft = null) {
  const saved = (await api("GET", `books/${book.id}/chapters/${number}`)).text;
  const isLocked = Boolean(book.stage);
  const status = new Status();
  const text = h("textarea.chapter", { dir: "auto", "aria-label": "The text to be spoken", readonly: isLocked });
  text.value = draft ?? saved;
  text.setSelectionRange(0, 0);
  text.addEventListener("input", () => remembered(DRAFT, JSON.stringify({ id: book.id, number, text: text.value })));

  const finish = (control, content) => status.during(control, () => send(number, content).then(() => element.close()));
  const save = !isLocked && button("Save", "check", null, "primary");
  const undo = !isLocked && isEdited && button("Use the book's own text", "refresh", () => finish(undo, null), "quiet");
  const close = button(isLocked ? "Close" : "Cancel", null, () => element.close());
  const hint = isLocked
    ? "The book is being made. Stop that to change its text."
    : "A blank line ends a paragraph. [voice:NAME] changes the voice, and [pause:2s] makes a pause.";
  const content = [text, h("p.hint", {}, hint), status.element, h(".row", {}, save, close, undo)];
  const element = dialog(
    title,
    form(() => save && finish(save, text.value), content),
  );
  element.classList.add("wide");
  element.addEventListener("close", () => remembered(DRAFT, ""));
  element.addEventListener("cancel", (event) => {
    if (text.value === saved) return;
    event.preventDefault();
    status.say("Your changes are not saved yet. Press Save, or Cancel to drop them.", "warn");
  });
  if (draft !== null) status.say("These changes were not saved before the page closed.", "warn");
}

/** Opens the editor again if the page was closed in the middle of an edit of this book. */
export async function reopenDraft(book, send) {
  const draft = JSON.parse(remembered(DRAFT) || "null");
  const chapter = draft?.id === book.id && book.chapters[draft.number - 1];
  if (chapter && !document.querySelector("dialog[open]")) await editChapter(book, chapter, send, draft.text);
}

/** Plays the chapters that have been spoken, one after another. Any browser can, which is not so of an M4B. */
export class ChapterPlayer {
  book = null;
  #number = null;
  #status = new Status();
  #title = h("p.hint", { dir: "auto" });
  #audio = h("audio", { controls: true, "aria-label": "The chapter" });
  element = h(".stack.tight", { hidden: true }, this.#title, this.#audio, this.#status.element);

  constructor() {
    this.#audio.addEventListener("ended", () => this.play(this.#next(this.#number + 1)));
    this.#audio.addEventListener("error", () =>
      this.#status.fail(new Error("The chapter cannot be played. Try again.")),
    );
  }

  playAll() {
    this.play(this.#next(1));
  }

  pause() {
    this.#audio.pause();
  }

  close() {
    this.#audio.removeAttribute("src");
    this.#audio.load();
    this.element.hidden = true;
  }

  #next(from) {
    return this.book.chapters.find((chapter) => chapter.number >= from && chapter.is_read && chapter.sound);
  }

  play(chapter) {
    if (!chapter) return;
    this.#number = chapter.number;
    this.#status.say("");
    setText(this.#title, chapter.title);
    this.element.hidden = false;
    this.#audio.src = `/studio/api/books/${this.book.id}/chapters/${chapter.number}/sound?${chapter.sound.recipe}`;
    this.#audio.play().catch(() => {}); // its own `error` event tells why
    this.element.scrollIntoView({ block: "nearest" });
  }
}
