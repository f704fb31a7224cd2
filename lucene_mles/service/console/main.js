// The frame: the header, the choice of view, and the watch for new commits.

import { Model, adoptToken, dropToken, hasToken, request } from "./api.js";
import { fill, h } from "./dom.js";
import { failure } from "./parts/panel.js";
import { toast } from "./parts/toast.js";
import { unlock } from "./parts/unlock.js";
import { go, link, place } from "./place.js";
import { categoriesView } from "./views/categories.js";
import { rulesView } from "./views/rules.js";
import { tryView } from "./views/try.js";

const VIEWS = new Map([["try", tryView], ["categories", categoriesView], ["rules", rulesView]]);
const MILLISECONDS_BETWEEN_LOOKS = 3000;

const main = document.querySelector("main");
const [modelChoice, methodChoice, lock, offline] = ["model", "method", "lock", "offline"].map((id) =>
  document.getElementById(id),
);
const models = new Map();
const opened = new Map(); // Views outlive a visit, and so do the texts and drafts in them.
let methods;

function render() {
  const wanted = place();
  const model = models.get(wanted.model) ?? models.values().next().value;
  const method = methods.includes(wanted.method) ? wanted.method : methods[0];
  const name = VIEWS.has(wanted.view) ? wanted.view : "try";
  const key = `${name} ${model.name}`;
  if (!opened.has(key)) opened.set(key, VIEWS.get(name)(model));
  const view = opened.get(key);
  if (main.firstChild !== view.element) fill(main, view.element);
  view.show({ method, category: wanted.category });

  for (const tab of document.querySelectorAll("nav a")) {
    tab.href = link({ view: tab.dataset.view });
    tab.ariaCurrent = tab.dataset.view === name ? "page" : null;
    if (tab.ariaCurrent) document.title = `${tab.textContent} · ${model.name} · lucene-mles`;
  }
  modelChoice.value = model.name;
  methodChoice.value = method;
  lock.textContent = hasToken() ? "Lock editing" : "Unlock editing";
}

async function takeTokenFromLink() {
  const { token } = place();
  if (!token) return;
  history.replaceState(null, "", link({ token: "" }));
  await adoptToken(token).catch(() => toast("The link's token is not this server's. Editing is locked."));
}

async function watch() {
  const health = await request("GET", "health").catch(() => null);
  const isBack = health && !offline.hidden;
  offline.hidden = Boolean(health);
  const changed = Object.entries(health?.versions ?? {}).filter(([name, version]) => models.get(name)?.notice(version));
  if (changed.length || isBack) render();
  setTimeout(watch, MILLISECONDS_BETWEEN_LOOKS);
}

async function start() {
  await takeTokenFromLink();
  const listed = (await request("GET", "api/models")).models;
  for (const each of listed) models.set(each.name, new Model(each));
  methods = listed[0].info.methods;
  const options = (names) => names.map((value) => h("option", { value }, value));
  fill(modelChoice, options([...models.keys()])).onchange = () => go({ model: modelChoice.value, category: "" });
  fill(methodChoice, options(methods)).onchange = () => go({ method: methodChoice.value });
  lock.onclick = () => (hasToken() ? render(dropToken()) : unlock());
  addEventListener("hashchange", () => takeTokenFromLink().then(render));
  addEventListener("mles-change", render);
  render();
  setTimeout(watch, MILLISECONDS_BETWEEN_LOOKS);
}

start().catch((error) => fill(main, failure(error, () => location.reload())));
