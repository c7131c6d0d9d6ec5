// The page for making audiobooks: the shelf at #books, and one book at #books/ID.
import { api, poll, upload } from "./api.js";
import { BookView, coverOf } from "./book.js";
import { Status, badge, button, card, confirmed, dropZone, page } from "./controls.js";
import { duration, h, keep, setText, size } from "./dom.js";
import { progressText } from "./jobs.js";

function stateOf({ stage, problem, is_unfinished: isUnfinished, audiobook }) {
  if (stage) return ["Being made", "warn"];
  if (problem) return ["Failed", "bad"];
  if (isUnfinished) return ["Unfinished", "warn"];
  if (!audiobook) return null;
  return audiobook.is_current ? ["Ready", "good"] : ["Changed since", ""];
}

export function booksPage(about) {
  const status = new Status();
  const list = h("ul.list.shelf", { "aria-label": "Books" });
  const room = h("p.hint");
  const listCard = card("Kept on the server", list, room);
  const hint = `Or drop one here: EPUB, PDF, Word, text, Markdown or HTML, up to ${size(about.upload_bytes)}.`;
  const zone = dropZone(hint, (file) => status.during(zone.querySelector("button"), () => add(file)));
  const shelf = h(".stack", {}, card(null, zone, status.element), listCard);
  const view = new BookView(remove);
  let isAnyBeingMade = false;

  async function add(file) {
    if (file.size > about.upload_bytes) {
      throw new Error(`${file.name} is over the limit of ${size(about.upload_bytes)}. Give a smaller file.`);
    }
    status.say(`Reading ${file.name}…`, "plain");
    const { id } = await api("POST", "books", upload({}, { file }));
    status.say("");
    if (shelf.offsetParent) location.hash = `#books/${id}`;
  }

  async function remove({ id, title }) {
    const consequence = "The server deletes its copy of the file, your edits, and all the sound that was made.";
    if (!(await confirmed(`Remove ${title}?`, consequence, "Remove"))) return;
    await api("DELETE", `books/${id}`);
    location.hash = "#books";
    await load();
  }

  function row(book) {
    const state = stateOf(book);
    const note = h("p.hint");
    const bar = book.stage && h("progress", { max: 1, "aria-label": `Progress of ${book.title}` });
    const title = book.is_unreadable ? book.title : h("a", { href: `#books/${book.id}` }, book.title);
    const heading = h(".row", {}, h("h3", { dir: "auto" }, title), state && badge(...state));
    const removal = () => status.during(remover, () => remove(book));
    const remover = button(`Remove ${book.title}`, "remove", removal, "quiet.round");
    const element = h("li", {}, coverOf(book), h(".stack.tight.grow", {}, heading, bar, note), remover);
    element.update = ({ author, audiobook, bytes, stage, problem }) => {
      const facts = [author, audiobook && duration(audiobook.seconds), `${size(bytes)} on disk`].filter(Boolean);
      setText(note, stage ? progressText(stage) : (problem ?? facts.join(" · ")));
      if (stage?.share != null) bar.value = stage.share;
    };
    return element;
  }

  async function load() {
    const { books, most_books: mostBooks, most_bytes: mostBytes } = await api("GET", "books");
    const look = (book) => JSON.stringify([book.title, book.cover, stateOf(book)]);
    keep(list, books, (book) => book.id, row, look);
    const taken = size(books.reduce((sum, book) => sum + book.bytes, 0));
    setText(room, `${books.length} of at most ${mostBooks} books, in ${taken} of at most ${size(mostBytes)}.`);
    listCard.hidden = !books.length;
    isAnyBeingMade = books.some((book) => book.stage);
  }

  listCard.hidden = true;
  poll(shelf, 1, () => isAnyBeingMade && load().catch((error) => status.fail(error)));
  return {
    element: page("Books", "Turn a book or a paper into an audiobook.", shelf, view.element),
    shown(id) {
      shelf.hidden = Boolean(id);
      view.show(id);
      if (!id) load().catch((error) => status.fail(error));
    },
    left: () => view.pause(),
  };
}
