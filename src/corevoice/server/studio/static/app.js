// The frame: navigation, and pages that are built when first opened and then kept, so that their work goes on.
import { UNREACHABLE, api } from "./api.js";
import { booksPage } from "./books.js";
import { clonePage } from "./clone.js";
import { Status, button, clearFailures } from "./controls.js";
import { fill, h, icon } from "./dom.js";
import { measurePage } from "./measure.js";
import { modelsPage } from "./models.js";
import { speakPage } from "./speak.js";
import { transcribePage } from "./transcribe.js";

// `build` returns {element, shown}. `shown` is called at each visit with what follows the page's name in the address.
// A page may also have `left`, which is called when another takes its place.
const pages = [
  { name: "speak", title: "Speak", symbol: "speak", build: speakPage },
  { name: "books", title: "Books", symbol: "book", build: booksPage },
  { name: "clone", title: "Clone", symbol: "clone", build: clonePage },
  { name: "transcribe", title: "Transcribe", symbol: "text", build: transcribePage },
  { name: "models", title: "Models", symbol: "box", build: modelsPage },
  { name: "measure", title: "Measure", symbol: "gauge", build: measurePage },
];
const main = document.querySelector("main");

function show(about, moveFocus) {
  const [name, rest] = location.hash.slice(1).split("/");
  const current = pages.find((page) => page.name === name) ?? pages[0];
  if (!current.view) main.append((current.view = current.build(about)).element);
  for (const page of pages) {
    page.link.ariaCurrent = page === current ? "page" : null;
    if (!page.view) continue;
    if (page !== current && !page.view.element.hidden) page.view.left?.();
    page.view.element.hidden = page !== current;
  }
  clearFailures(current.view.element); // the cure may have been on another page
  document.title = `${current.title} · corevoice`;
  current.view.shown(rest);
  if (moveFocus) current.view.element.querySelector("h1").focus();
}

function signOutButton() {
  const signOut = async () => {
    await fetch("/sign-out", { method: "POST" }).catch(() => null); // without the server, the reload says so
    location.reload();
  };
  return button("Sign out", "leave", signOut, "quiet.sign-out");
}

// A failure is about what was given. Once the user gives something else, it is no longer known to be true.
main.addEventListener("input", () => clearFailures(main));
addEventListener("reachable", () => clearFailures(document, UNREACHABLE));

try {
  const about = await api("GET", "about");
  if (about.extension) pages.unshift((await import(about.extension)).default);
  for (const page of pages) page.link = h("a", { href: `#${page.name}` }, icon(page.symbol), page.title);
  fill(
    document.querySelector("nav"),
    pages.map((page) => page.link),
  );
  fill(document.querySelector(".about"), `Version ${about.version} · `, h("a", { href: "/docs" }, "API"));
  if (about.has_key) document.querySelector(".about").before(signOutButton());
  document.querySelector(".skip").addEventListener("click", (event) => {
    event.preventDefault(); // the address names the page
    main.focus();
  });
  addEventListener("hashchange", () => show(about, true));
  show(about, false);
} catch (error) {
  const status = new Status();
  main.append(status.element);
  status.fail(error);
  addEventListener("reachable", () => location.reload());
}
