// The form that makes an engine, and the progress of the builds that are under way.

import { call, pause } from "./api.js";
import { byId, fill, find, make, messageOf } from "./dom.js";
import { nameOf, USUAL } from "./languages.js";

/** @typedef {{name: string, step: {name: string, done: number, total: number} | null}} Build */

/** In milliseconds. */
const BETWEEN_LOOKS = 400;

const form = find("build", HTMLFormElement);
let [isWatching, isBuilding] = [false, false];

/** @param {boolean} isShown */
export function showBuildForm(isShown) {
  form.hidden = !isShown;
  byId("new-engine").ariaExpanded = String(isShown);
}

/** @param {Build} build */
function card({ name, step }) {
  const bar = make("progress", {
    ariaLabel: `Building ${name}`,
    ...(step && { max: step.total || 1, value: step.done }),
  });
  const doing = make("span", { className: "quiet" }, `${step?.name || "Preparing"}…`);
  return make("div", { className: "engine" }, make("strong", {}, name), doing, bar);
}

/** Shows the builds until there is none, those of other tabs too. Returns whether there was any. */
export async function watchBuilds() {
  if (isWatching) return false;
  isWatching = true;
  try {
    for (let hadAny = false; ; hadAny = true) {
      /** @type {Build[]} */
      const builds = await call("workbench/builds");
      if (builds.length === 0 && !isBuilding) return hadAny;
      if (builds.length > 0) fill(byId("builds"), ...builds.map(card));
      await pause(BETWEEN_LOOKS);
    }
  } finally {
    isWatching = false;
    fill(byId("builds"));
  }
}

function showChosenFiles() {
  for (const input of [find("memory", HTMLInputElement), find("glossary", HTMLInputElement)]) {
    const [names, chosen] = [
      Array.from(input.files ?? [], (file) => file.name),
      input.parentElement?.querySelector(".chosen"),
    ];
    if (chosen) fill(chosen, names.join(", ") || "Drop files here, or choose them");
    input.parentElement?.classList.toggle("filled", names.length > 0);
  }
}

/** @param {(name: string) => void} onBuilt */
async function build(onBuilt) {
  const [fields, button] = [new FormData(), find("start-build", HTMLButtonElement)];
  // A field with no file chosen has one with no name.
  new FormData(form).forEach((value, key) => (typeof value === "string" || value.name) && fields.append(key, value));
  [byId("build-problem"), byId("build-notices")].forEach((element) => fill(element));
  fill(byId("builds"), card({ name: String(fields.get("name")), step: null }));
  [isBuilding, button.disabled] = [true, true];
  // The build's own request reports any failure.
  watchBuilds().catch(() => {});
  try {
    /** @type {{name: string, notices: string[]}} */
    const { name, notices } = await call("workbench/builds", fields);
    fill(byId("build-notices"), ...[...notices, `Built ${name}`].map((notice) => make("li", {}, notice)));
    form.reset();
    showChosenFiles();
    onBuilt(name);
  } catch (cause) {
    fill(byId("build-problem"), messageOf(cause));
  }
  [isBuilding, button.disabled] = [false, false];
  fill(byId("builds"));
}

/** @param {(name: string) => void} onBuilt */
export function setUpBuilding(onBuilt) {
  fill(byId("languages"), ...USUAL.map((code) => make("option", { value: code }, nameOf(code))));
  form.onchange = showChosenFiles;
  form.onsubmit = (event) => {
    event.preventDefault();
    build(onBuilt);
  };
  byId("new-engine").onclick = () => {
    showBuildForm(true);
    byId("memory").focus();
  };
  byId("cancel-build").onclick = () => {
    showBuildForm(false);
    byId("new-engine").focus();
  };
}
