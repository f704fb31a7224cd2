// The frame: the header, the choice of view, and the watch for new commits.

import { button, h } from "./dom.js";
import { closeDialog, dialog } from "./parts/dialog.js";
import { statusBar, tell } from "./parts/messages.js";
import { notice } from "./parts/panel.js";
import { unlock } from "./parts/unlock.js";
import { go, link, place, settle } from "./place.js";
import { adoptToken, lock, look, server } from "./server.js";
import { drawWith, redraw } from "./state.js";
import { render } from "./vendor/preact.js";
import { categoriesView } from "./views/categories.js";
import { historyView } from "./views/history.js";
import { reviewView } from "./views/review.js";
import { rulesView } from "./views/rules.js";
import { tryView } from "./views/try.js";

const VIEWS = new Map([
  ["try", ["Try", tryView]],
  ["review", ["Review", reviewView]],
  ["categories", ["Categories", categoriesView]],
  ["rules", ["Rules", rulesView]],
  ["history", ["History", historyView]],
]);
const MILLISECONDS_BETWEEN_LOOKS = 3000;

function page() {
  if (server.models && !place().model) settle({ model: server.models.keys().next().value });
  const wanted = place();
  const model = server.models?.get(wanted.model);
  const methods = model?.info.methods ?? [];
  const method = methods.includes(wanted.method) ? wanted.method : methods[0];
  const name = VIEWS.has(wanted.view) ? wanted.view : "try";
  const [title, view] = VIEWS.get(name);
  document.title = [title, model?.name, "lucene-mles"].filter(Boolean).join(" · ");
  return [
    h("header.top", {},
      h("span.brand", {}, h("img", { src: "console/icon.svg", alt: "", width: 24, height: 24 }), "lucene-mles"),
      h("nav", { "aria-label": "Views" }, [...VIEWS].map(([each, [text]]) =>
        h("a", { href: link({ view: each, example: "", version: "" }), "aria-current": each === name ? "page" : undefined }, text))),
      choice("Model", [...(server.models?.keys() ?? [])], model?.name, (chosen) => go({ model: chosen, category: "", example: "", version: "" })),
      choice("Method", methods, method, (chosen) => go({ method: chosen })),
      server.user ? button("Lock", lock) : button("Unlock", unlock)),
    server.isOffline && h("p.offline", { role: "alert" }, "The server does not answer. Trying again…"),
    h("main", { key: `${name} ${wanted.model}` },
      model ? view({ ...wanted, model, method }) : server.models && unserved(wanted.model)),
    statusBar(),
    dialog(),
  ];
}

const choice = (name, options, value, onchoose) => h("label.choice", {}, h("span", {}, name),
  h("select", { value: value ?? "", onchange: (event) => onchoose(event.target.value) },
    options.map((each) => h("option", { value: each }, each))));

const unserved = (name) => notice(`No model “${name}” is served here`, "Choose one of those that are.",
  h("ul.chips", {}, [...server.models.keys()].map((model) =>
    h("li", {}, h("a", { href: link({ model, category: "", example: "" }) }, model)))));

async function takeTokenFromLink() {
  const { token } = place();
  if (!token) return;
  settle({ token: "" });
  if (!(await adoptToken(token).catch(() => false))) tell("The link's token is not this server's. Editing is locked.");
}

async function watch() {
  await look();
  setTimeout(watch, MILLISECONDS_BETWEEN_LOOKS);
}

addEventListener("hashchange", () => {
  closeDialog(); // It was about the place that has been left.
  takeTokenFromLink();
  redraw();
});
addEventListener("resize", redraw);
addEventListener("focus", look);
await takeTokenFromLink();
drawWith(() => render(page(), document.getElementById("console")));
watch();
