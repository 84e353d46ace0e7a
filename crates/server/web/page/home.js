// The first screen: the engines, and the files under review.

import { call } from "./api.js";
import { setUpBuilding, showBuildForm, watchBuilds } from "./building.js";
import { byId, clearComplaint, complain, counted, fill, find, make } from "./dom.js";
import { Job } from "./job.js";
import { pairName } from "./languages.js";
import * as store from "./store.js";
import { typed, typeFor } from "./typing.js";

/** @import {Engine} from "./api.js" */

const WHEN = new Intl.DateTimeFormat("en", { dateStyle: "medium", timeStyle: "short" });

/** @type {Engine | undefined} */
let chosen;

/** @param {Engine} engine */
function choose(engine) {
  chosen = engine;
  localStorage.setItem("engine", engine.name);
  typeFor(engine);
}

/** @param {Engine} engine */
function engineCard(engine) {
  const { name, pairs = 0, terms = 0, error } = engine;
  const radio = make("input", {
    type: "radio",
    name: "engine",
    checked: engine === chosen,
    onchange: () => choose(engine),
  });
  const size = make("small", {}, error ?? `${counted(pairs, "pair")} · ${counted(terms, "term")}`);
  return make(
    "label",
    { className: "engine" },
    radio,
    make("strong", {}, name),
    make("span", {}, pairName(engine)),
    size,
  );
}

/** @param {store.Summary} summary */
function jobLine({ id, name, engine, confirmed, total, time }) {
  const remove = async () => {
    if (!confirm(`Remove ${name} and your work on it from this browser? The engine keeps what it has learned.`)) return;
    await store.remove(id);
    await showJobs();
    byId("file").focus();
  };
  const tally = `${confirmed.toLocaleString("en")} of ${total.toLocaleString("en")} confirmed`;
  return make(
    "li",
    {},
    make("a", { href: `#${id}` }, make("bdi", {}, name), make("small", {}, `${engine.name} · ${WHEN.format(time)}`)),
    make("span", { className: "tally" }, tally, make("progress", { max: total, value: confirmed, ariaLabel: tally })),
    make(
      "button",
      { className: "plain", ariaLabel: `Remove ${name}`, onclick: () => remove().catch(complain) },
      "Remove",
    ),
  );
}

const showJobs = async () => fill(byId("jobs"), ...(await store.summaries()).map(jobLine));

export async function showHome() {
  document.title = "Lichen";
  /** @type {{engines: Engine[]}} */
  const { engines } = await call("api/engines");
  /** @type {{may_teach: boolean, has_dir: boolean}} */
  const rights = await call("workbench/rights");
  const engine = engines.find(({ name }) => name === localStorage.getItem("engine")) ?? engines[0];
  if (engine) choose(engine);
  fill(byId("engines"), ...engines.map(engineCard));
  byId("work").hidden = byId("cancel-build").hidden = !engine;
  showBuildForm(!engine);
  find("start-build", HTMLButtonElement).disabled = !rights.may_teach || !rights.has_dir;
  if (!rights.may_teach) fill(byId("build-problem"), "Your key may not make an engine.");
  else if (!rights.has_dir) fill(byId("build-problem"), "To make engines here, start the server with --dir FOLDER.");
  await showJobs();
  watchBuilds()
    .then((hadAny) => (hadAny ? showHome() : undefined))
    .catch(complain);
}

/** Puts dropped files into the field under them. A stray drop would leave the page. @param {DragEvent} event */
function takeDrop(event) {
  if (!event.dataTransfer?.types.includes("Files")) return;
  event.preventDefault();
  const zone = event.target instanceof Element ? event.target.closest(".drop") : null;
  for (const one of document.querySelectorAll(".drop"))
    one.classList.toggle("over", one === zone && event.type === "dragover");
  const input = zone?.querySelector("input") ?? find("file", HTMLInputElement);
  if (event.type !== "drop" || !input.offsetParent) return;
  input.files = event.dataTransfer.files;
  input.dispatchEvent(new Event("change", { bubbles: true }));
}

/** @param {(job: Job) => void} onStarted */
export function setUpHome(onStarted) {
  const input = find("file", HTMLInputElement);
  /** @param {File | undefined} file */
  const start = async (file) => {
    if (!file || !chosen) return;
    clearComplaint();
    byId("work").ariaBusy = "true";
    await Job.start(file, chosen).then(onStarted).catch(complain);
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
    showHome().then(() => input.focus(), complain);
  });
}
