// One book: what it is, how it is to be read, and the making of its audiobook. The server keeps all of it.
import { api, poll, upload } from "./api.js";
import { ChapterList, ChapterPlayer, editChapter, reopenDraft } from "./book-chapters.js";
import { BookSettings } from "./book-settings.js";
import { Status, button, card, field, filePicker, input, relabel } from "./controls.js";
import { duration, fill, h, icon, setText, size } from "./dom.js";
import { ensureModels } from "./downloads.js";
import { progressText } from "./jobs.js";

export function coverOf({ id, cover, title }) {
  if (!cover) return h(".cover.blank", {}, icon("book"));
  return h("img.cover", { src: `/studio/api/books/${id}/cover?${cover}`, alt: `The cover of ${title}` });
}

const linkButton = (label, look = "") =>
  h(`a.button.${look}`, { download: true }, icon("download"), h("span", {}, label));

export class BookView {
  #id = null;
  #book = null;
  #requests = Promise.resolve(); // they go one by one, so that no answer is older than the one before
  #unanswered = 0;
  #trouble = new Status(); // why the book cannot be shown
  #deed = new Status(); // how the last action went
  #outcome = new Status(); // how the audiobook stands
  #cover = h("button.cover-button", { type: "button", "aria-label": "Change the cover", title: "Change the cover" });
  #title = input("", { maxlength: 300, dir: "auto" });
  #author = input("", { maxlength: 300, dir: "auto" });
  #facts = h("p.hint");
  #bar = h("progress", { max: 1, "aria-label": "Progress of the audiobook" });
  #progress = h("span.hint");
  #working = h(".stack.tight", {}, this.#bar, this.#progress);
  #make = button("Make the audiobook", "speak", (event) => this.#pressMake(event), "primary");
  #listen = button("Listen", "play", () => this.#player.playAll());
  #save = linkButton("Download");
  #script = linkButton("The text", "quiet");
  #player = new ChapterPlayer();
  #settings = new BookSettings((choices) => this.#choose(choices));
  #chapters = new ChapterList({
    ticked: (ticks) => this.#choose({ ticks }),
    opened: (chapter) => this.#deed.during(null, () => editChapter(this.#book, chapter, this.#sendText)),
    played: (chapter) => this.#player.play(chapter),
  });
  #content;

  /** `remove` asks, and removes the book. */
  constructor(remove) {
    const picker = filePicker((file) =>
      this.#deed.during(this.#cover, () => this.#send("PUT", "/cover", upload({}, { file }))),
    );
    picker.accept = "image/*";
    this.#cover.addEventListener("click", () => picker.click());
    this.#title.addEventListener("change", () => this.#choose({ title: this.#title.value }));
    this.#author.addEventListener("change", () => this.#choose({ author: this.#author.value }));
    const removal = () => this.#deed.during(remover, () => remove(this.#book));
    const remover = button("Remove the book", "remove", removal, "quiet.round");
    const names = h(".fields", {}, field("Title", this.#title), field("Author", this.#author));
    const head = card(
      null,
      h(".book-head", {}, this.#cover, picker, h(".stack.grow", {}, names, this.#facts)),
      this.#working,
      h(".row", {}, this.#make, this.#listen, this.#save, this.#script, h(".spacer"), remover),
      this.#deed.element,
      this.#outcome.element,
      this.#player.element,
    );
    this.#content = h(".stack", {}, head, h(".columns.book", {}, this.#settings.element, this.#chapters.element));
    const back = h("p", {}, h("a", { href: "#books" }, "All books"));
    this.element = h(".stack", { hidden: true }, back, this.#trouble.element, this.#content);
    poll(this.element, 0.5, () => this.#book?.stage && this.#send("GET", "").catch((error) => this.#deed.fail(error)));
  }

  async show(id) {
    this.element.hidden = !id;
    this.#trouble.say("");
    if (id !== this.#id) {
      this.#id = id;
      this.#book = null;
      this.#content.hidden = true;
      this.#player.close();
      this.#chapters.clear();
      this.#deed.say("");
    }
    if (!id) return;
    try {
      await this.#settings.load();
      await this.#send("GET", "");
      if (this.#book) await reopenDraft(this.#book, this.#sendText);
    } catch (error) {
      this.#trouble.say(error.message, "bad");
    }
  }

  pause() {
    this.#player.pause();
  }

  /** Each route of a book answers with all of it. It is drawn once no newer choice is on its way. */
  async #send(method, path, body) {
    const id = this.#id;
    const answer = this.#requests.then(() => api(method, `books/${encodeURIComponent(id)}${path}`, body));
    this.#requests = answer.catch(() => {});
    this.#unanswered++;
    try {
      const book = await answer;
      if (id === this.#id) this.#book = book;
    } finally {
      this.#unanswered--;
      if (!this.#unanswered && this.#book) this.#draw(this.#book);
    }
  }

  /** No text brings back the book's own. */
  #sendText = (number, text) =>
    text === null
      ? this.#send("DELETE", `/chapters/${number}`)
      : this.#send("PUT", `/chapters/${number}`, upload({}, { file: new Blob([text]) }));

  #choose(choices) {
    if (this.#book) this.#deed.during(null, () => this.#send("PATCH", "", choices));
  }

  /** The second click of a double click would undo the first. */
  #pressMake(event) {
    if (event.detail > 1) return;
    const isMaking = Boolean(this.#book.stage);
    this.#deed.during(this.#make, () => (isMaking ? this.#send("DELETE", "/run") : this.#start()));
  }

  async #start() {
    const { id, title } = this.#book;
    const choices = this.#settings.choices;
    const voices = [choices.voice, choices.dialogue_voice].filter(Boolean);
    await this.#send("PATCH", "", choices);
    await ensureModels("speech", ...voices.map((voice) => ({ voice, text: title })));
    if (id === this.#id) await this.#send("POST", "/run");
  }

  #draw(book) {
    const { choices, stage, audiobook } = book;
    const read = book.chapters.filter((chapter) => chapter.is_read);
    const sum = (name) => read.reduce((total, chapter) => total + chapter[name], 0);
    this.#content.hidden = false;
    if (this.#cover.dataset.shown !== `${book.id} ${book.cover}`) fill(this.#cover, coverOf(book));
    this.#cover.dataset.shown = `${book.id} ${book.cover}`;
    if (document.activeElement !== this.#title) this.#title.value = choices.title;
    if (document.activeElement !== this.#author) this.#author.value = choices.author;
    for (const control of [this.#cover, this.#title, this.#author]) control.disabled = Boolean(stage);
    const amount = `${sum("words").toLocaleString()} words, about ${duration(sum("seconds") / choices.speed)}`;
    setText(this.#facts, `${book.file} · ${read.length} of ${book.chapters.length} chapters are read: ${amount}.`);

    this.#working.hidden = !stage;
    if (stage) {
      if (stage.share == null) this.#bar.removeAttribute("value");
      else this.#bar.value = stage.share;
      const place = read.findIndex((chapter) => chapter.number === book.speaking) + 1;
      setText(this.#progress, `${progressText(stage)}${place ? ` · chapter ${place} of ${read.length}` : ""}`);
    }
    const isDone = !stage && audiobook?.is_current;
    const verb = stage ? "Stop" : book.is_unfinished ? "Go on" : audiobook ? "Make it again" : "Make the audiobook";
    if (this.#make.textContent !== verb) relabel(this.#make, verb, stage ? "stop" : "speak");
    this.#make.classList.toggle("primary", !stage && !isDone);
    this.#listen.hidden = !read.some((chapter) => chapter.sound);
    this.#save.hidden = !audiobook;
    this.#save.classList.toggle("primary", Boolean(isDone));
    this.#save.href = `/studio/api/books/${book.id}/audiobook`;
    this.#script.href = `/studio/api/books/${book.id}/text`;
    if (audiobook) {
      const kind = audiobook.file.split(".")[1].toUpperCase();
      const which = audiobook.is_current ? kind : `the earlier ${kind}`;
      setText(this.#save.lastChild, `Download ${which}, ${size(audiobook.bytes)}`);
    }
    this.#outcome.say(...outcome(book, read));
    this.#settings.show(book);
    this.#chapters.show(book);
    this.#player.book = book;
  }
}

/** What to tell of the audiobook, and in which tone. */
function outcome({ stage, problem, is_unfinished: isUnfinished, audiobook }, read) {
  const spoken = `${read.filter((chapter) => chapter.is_spoken).length} of ${read.length} chapters`;
  if (stage) return ["The server goes on if you close this page.", "plain"];
  if (problem) return [problem, "bad"];
  if (audiobook?.is_current) return [`The audiobook is ready, and lasts ${duration(audiobook.seconds)}.`];
  if (isUnfinished) return [`Stopped with ${spoken} spoken. Those will not be spoken again.`, "plain"];
  if (audiobook) return [`The download is from before your changes. ${spoken} need not be spoken again.`, "warn"];
  return [""];
}
