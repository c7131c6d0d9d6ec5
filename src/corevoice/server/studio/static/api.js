// Talks to the server. Every failure is an Error whose message can be shown as it is.

export const UNREACHABLE = "The server does not answer. Check that it is still running, and try again.";
export const sleep = (milliseconds) => new Promise((resolve) => setTimeout(resolve, milliseconds));
let isWatching = false;

function unreachable(error) {
  if (error.name === "AbortError") throw error;
  watchForTheServer();
  throw new Error(UNREACHABLE);
}

/** Sends the event "reachable" once it answers again, which cures every such failure. */
async function watchForTheServer() {
  if (isWatching) return;
  isWatching = true;
  do await sleep(2000);
  while (!(await fetch("/health").catch(() => null))?.ok);
  isWatching = false;
  dispatchEvent(new Event("reachable"));
}

async function request(method, path, body, signal) {
  const isJson = body !== undefined && !(body instanceof FormData);
  const headers = isJson ? { "Content-Type": "application/json" } : {};
  const address = path.startsWith("/") ? path : `/studio/api/${path}`;
  const response = await fetch(address, { method, headers, signal, body: isJson ? JSON.stringify(body) : body }).catch(
    unreachable,
  );
  if (response.ok) return response;
  if (response.status === 401) throw new Error("You are no longer signed in. Reload the page to give the API key.");
  const refusal = await response.json().catch(() => ({}));
  const message = refusal.error?.message ?? refusal.message ?? `The server answered ${response.status}.`;
  throw Object.assign(new Error(message), { status: response.status });
}

/** A `path` with no leading slash is one of the studio's own. */
export async function api(method, path, body, signal) {
  return (await request(method, path, body, signal)).json().catch(unreachable);
}

export async function blob(method, path, body, signal) {
  return (await request(method, path, body, signal)).blob().catch(unreachable);
}

/** The events of a reply that comes as server-sent events. One that fails or breaks off throws. */
export async function* events(path, body, signal) {
  const reader = (await request("POST", path, body, signal)).body.pipeThrough(new TextDecoderStream()).getReader();
  let rest = "";
  for (let read; !(read = await reader.read().catch(unreachable)).done;) {
    const lines = (rest + read.value).split("\n\n");
    rest = lines.pop();
    for (const event of lines.map((line) => JSON.parse(line.slice("data:".length)))) {
      if (event.error) throw new Error(event.error.message);
      if (event.done) return;
      yield event;
    }
  }
  throw new Error("The server broke off its reply. Try again.");
}

/** `settings` as JSON, beside files. Each entry of `files` is a file, a list of them, or null. */
export function upload(settings, files = {}) {
  const body = new FormData();
  body.append("settings", JSON.stringify(settings));
  for (const [name, given] of Object.entries(files)) for (const file of [given ?? []].flat()) body.append(name, file);
  return body;
}

/** `received` takes parsed text frames, and binary ones as 16-bit samples. */
export function socket(path, query, received) {
  const given = new URLSearchParams(Object.entries(query).filter(([, value]) => value));
  const opened = new WebSocket(`${location.origin.replace(/^http/, "ws")}${path}?${given}`);
  opened.binaryType = "arraybuffer";
  opened.onmessage = ({ data }) =>
    received(typeof data === "string" ? JSON.parse(data) : { type: "audio", samples: new Int16Array(data) });
  return opened;
}

/** Calls `work` every so often, one call at a time, while `element` can be seen. */
export async function poll(element, seconds, work) {
  for (;;) {
    await sleep(1000 * seconds);
    if (!document.hidden && element.offsetParent) await work();
  }
}
