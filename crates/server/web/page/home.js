// The first screen: the engines, and the files under review.

import { call } from "./api.js";
import { setUpBuilding, showBuildForm, watchBuilds } from "./building.js";
import { byId, clearComplaint, complain, counted, fill, find, make } from "./dom.js";
import { showEngine } from "./engine.js";
import { upload } from "./job.js";
import { pairName } from "./languages.js";
import { typed, typeFor } from "./typing.js";

/**
 * @import {Engine, Server} from "./api.js"
 * @typedef {{id: string, name: string, engine: string, confirmed: number, total: number, time: number}} Summary
 */

const WHEN = new Intl.DateTimeFormat("en", { dateStyle: "medium", timeStyle: "short" });

/** @type {Engine | undefined} */
let chosen;

/** @param {Engine} engine */
function choose(engine) {
  chosen = engine;
  localStorage.setItem("engine", engine.name);
  typeFor(engine);
}

/** @param {Engine} engine @param {Server} server */
function engineCard(engine, server) {
  const { name, pairs = 0, terms = 0, error } = engine;
  const radio = make("input", {
    type: "radio",
    name: "engine",
    checked: engine === chosen,
    onchange: () => choose(engine),
  });
  const size = make("small", {}, error ?? `${counted(pairs, "pair")} · ${counted(terms, "term")}`);
  const card = make(
    "label",
    { className: "engine" },
    radio,
    make("strong", {}, name),
    make("span", {}, pairName(engine)),
    size,
  );
  const manage = () =>
    showEngine(engine)
      .then(() => showHome(server))
      .catch(complain);
  const button = make("button", { className: "plain", ariaLabel: `Manage ${name}`, onclick: manage }, "Manage");
  return make("div", { className: "engine-card" }, card, server.may_teach && button);
}

/** @param {Summary} summary */
function jobLine({ id, name, engine, confirmed, total, time }) {
  const remove = async () => {
    if (!confirm(`Remove ${name} and all the work on it, for everyone? The engine keeps what it has learned.`)) return;
    await call(`workbench/reviews/${id}/remove`, {});
    await showJobs();
    byId("file").focus();
  };
  const tally = `${confirmed.toLocaleString("en")} of ${total.toLocaleString("en")} confirmed`;
  return make(
    "li",
    {},
    make("a", { href: `#${id}` }, make("bdi", {}, name), make("small", {}, `${engine} · ${WHEN.format(time)}`)),
    make("span", { className: "tally" }, tally, make("progress", { max: total, value: confirmed, ariaLabel: tally })),
    make(
      "button",
      { className: "plain", ariaLabel: `Remove ${name}`, onclick: () => remove().catch(complain) },
      "Remove",
    ),
  );
}

async function showJobs() {
  /** @type {Summary[]} */
  const all = await call("workbench/reviews");
  fill(byId("jobs"), ...all.sort((a, b) => b.time - a.time).map(jobLine));
  byId("reviews").hidden = all.length === 0;
}

/** @param {Server} rights */
export async function showHome(rights) {
  document.title = "Lichen";
  /** @type {{engines: Engine[]}} */
  const { engines } = await call("api/engines");
  const engine = engines.find(({ name }) => name === localStorage.getItem("engine")) ?? engines[0];
  if (engine) choose(engine);
  fill(byId("engines"), ...engines.map((one) => engineCard(one, rights)));
  byId("work").hidden = byId("cancel-build").hidden = !engine;
  showBuildForm(!engine);
  find("start-build", HTMLButtonElement).disabled = !rights.may_teach || !rights.has_dir;
  if (!rights.may_teach) fill(byId("build-problem"), "Your key may not make an engine.");
  else if (!rights.has_dir) fill(byId("build-problem"), "To make engines here, start the server with --dir FOLDER.");
  await showJobs();
  watchBuilds()
    .then((hadAny) => (hadAny ? showHome(rights) : undefined))
    .catch(complain);
}

/** Puts dropped files into the field under them. A stray drop would leave the page. @param {DragEvent} event */
function takeDrop(event) {
  if (
    !event.dataTransfer?.types.includes("Files") ||
    (event.target instanceof Element && event.target.closest(".file-button"))
  )
    return;
  event.preventDefault();
  const zone = event.target instanceof Element ? event.target.closest(".drop") : null;
  for (const one of document.querySelectorAll(".drop"))
    one.classList.toggle("over", one === zone && event.type === "dragover");
  const input = zone?.querySelector("input") ?? find("file", HTMLInputElement);
  if (event.type !== "drop" || !input.offsetParent) return;
  input.files = event.dataTransfer.files;
  input.dispatchEvent(new Event("change", { bubbles: true }));
}

/** @param {Server} server */
export function setUpHome(server) {
  const input = find("file", HTMLInputElement);
  /** @param {File | undefined} file */
  const start = async (file) => {
    if (!file || !chosen) return;
    clearComplaint();
    byId("work").ariaBusy = "true";
    await upload(file, chosen).then((id) => (location.hash = id), complain);
    byId("work").ariaBusy = null;
    input.value = "";
  };
  input.onchange = () =>
    (input.files?.length ?? 0) > 1
      ? complain("A review is of one file; drop them one at a time.")
      : start(input.files?.[0]);
  byId("review-typed").onclick = () => start(new File([typed.value], "text.txt"));
  document.ondragover = document.ondragleave = document.ondrop = takeDrop;
  setUpBuilding((name) => {
    localStorage.setItem("engine", name);
    showHome(server).then(() => input.focus(), complain);
  });
}
