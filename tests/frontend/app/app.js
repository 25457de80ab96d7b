// A list of chores. It knows nothing of Afterwire, and calls its API on another origin with a cookie.

import { API } from "/config.js";

const PAGE_SIZE = 4;
const POLL_MS = 20;

const element = (selector) => document.querySelector(selector);
const editor = element("#editor");

let page = 1;
/** The id of the chore in the editor, or `null` for a new one. */
let editedId = null;

class CallFailed extends Error {
  constructor(status) {
    super(`The server answered ${status}`);
    this.status = status;
  }
}

async function call(method, path, body) {
  const json = body && { headers: { "content-type": "application/json" }, body: JSON.stringify(body) };
  const response = await fetch(API + path, { method, credentials: "include", ...json });
  if (!response.ok) throw new CallFailed(response.status);
  return response.status === 204 ? null : response.json();
}

/** Makes a listener that runs `action`, and shows its failure. */
function reporting(action) {
  return async (event) => {
    event?.preventDefault();
    const alert = element("[role=alert]");
    alert.hidden = true;
    try {
      await action();
    } catch (error) {
      alert.textContent = error instanceof CallFailed ? error.message : "The server cannot be reached";
      alert.hidden = false;
    }
  };
}

function create(tag, text) {
  return Object.assign(document.createElement(tag), { textContent: text });
}

function choreRow(chore) {
  const edit = create("button", "Edit");
  edit.onclick = () => {
    editedId = chore.id;
    editor.elements.title.value = chore.title;
    editor.elements.room.value = chore.room;
  };
  const remove = create("button", "Delete");
  remove.onclick = reporting(async () => {
    await call("DELETE", `/api/chores/${chore.id}`);
    await showPage(page);
  });
  const row = create("li", "");
  row.append(create("span", `${chore.title} (${chore.room})`), edit, remove);
  return row;
}

async function showPage(number) {
  const query = new URLSearchParams({ page: number, per_page: PAGE_SIZE });
  const room = element("#filter").value;
  if (room) query.set("room", room);
  const { items, total } = await call("GET", `/api/chores?${query}`);
  page = number;
  element("#chores").replaceChildren(...items.map(choreRow));
  element("#position").textContent = `Page ${page}, ${total} in all`;
}

async function save() {
  const chore = Object.fromEntries(new FormData(editor));
  if (editedId === null) await call("POST", "/api/chores", chore);
  else await call("PUT", `/api/chores/${editedId}`, chore);
  editedId = null;
  editor.reset();
  await showPage(page);
}

/** Starts an export, polls it until it is done, and shows each phase that it went through. */
async function runExport() {
  let job = await call("POST", "/api/exports", { format: "csv" });
  const phases = new Set([job.status]);
  while (job.status !== "done") {
    await new Promise((resolve) => setTimeout(resolve, POLL_MS));
    job = await call("GET", `/api/exports/${job.id}`);
    phases.add(job.status);
  }
  element("#phases").textContent = [...phases].join(", ");
}

function listenForNotices() {
  const source = new EventSource(`${API}/api/notices`, { withCredentials: true });
  source.addEventListener("notice", (event) => element("#notices").append(create("li", JSON.parse(event.data).text)));
  // Otherwise the browser connects again when the stream ends.
  source.onerror = () => source.close();
}

async function start() {
  try {
    const user = await call("GET", "/api/me");
    element("#greeting").textContent = `Signed in as ${user.name}`;
  } catch (error) {
    if (error.status !== 401) throw error;
    Object.assign(element("#sign-in"), { action: `${API}/sign-in`, hidden: false });
    return;
  }
  element("main").hidden = false;
  listenForNotices();
  await showPage(1);
}

element("#filter").onchange = reporting(() => showPage(1));
element("#previous").onclick = reporting(() => showPage(page - 1));
element("#next").onclick = reporting(() => showPage(page + 1));
element("#export").onclick = reporting(runExport);
editor.onsubmit = reporting(save);
await reporting(start)();
