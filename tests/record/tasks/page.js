const find = (selector) => document.querySelector(selector);
const make = (tag, properties) => Object.assign(document.createElement(tag), properties);

async function api(method, path, body) {
  const headers = { "content-type": "application/json" };
  const answer = await fetch(`/api/${path}`, { method, headers, body: JSON.stringify(body) });
  if (!answer.ok) throw new Error(`${method} ${path}: ${answer.status}`);
  return answer.status === 204 ? null : answer.json();
}

async function refresh() {
  const tasks = await api("GET", `tasks${find("#show").value}`);
  find("ul").replaceChildren(...tasks.map(row));
  find("ul").dataset.shows = tasks.map(({ title, done }) => (done ? `${title}!` : title)).join();
}

function row({ id, title, done }) {
  const write = (method, body) => api(method, `tasks/${id}`, body).then(refresh);
  const item = make("li", { title });
  item.append(
    make("input", { type: "checkbox", checked: done, onchange: () => write("PATCH", { done: !done }) }),
    make("input", { value: title, className: "title", onchange: (e) => write("PATCH", { title: e.target.value }) }),
    make("button", { textContent: "Delete", onclick: () => confirm("Delete it?") && write("DELETE") }),
  );
  return item;
}

function onSubmit(selector, act) {
  find(selector).onsubmit = async (event) => {
    event.preventDefault();
    await act(Object.fromEntries(new FormData(event.target)));
    event.target.reset();
    await refresh();
  };
}

onSubmit("#login", async (fields) => {
  await api("POST", "login", fields);
  find("#login").hidden = true;
  find("main").hidden = false;
});
onSubmit("#new", (fields) => api("POST", "tasks", fields));
find("#show").onchange = refresh;
