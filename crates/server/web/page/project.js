// The first screen of `lichen review`: how far each of the project's languages is.

import { call, pause } from "./api.js";
import { byId, fill, make, messageOf } from "./dom.js";
import { nameOf } from "./languages.js";

/**
 * @typedef {Record<typeof COLUMNS[number], number>} Counts
 * @typedef {{tag: string, counts: Counts | null}} Language
 * @typedef {{name: string, from: string, languages: Language[], errors: string[]}} Overview
 */

const COLUMNS = /** @type {const} */ (["translated", "drafted", "stale", "missing"]);
/** In milliseconds. */
const [WHILE_COUNTING, BETWEEN_LOOKS] = [200, 2000];

/** Each call of `showProject` ends the one before it. */
let calls = 0;

/** @param {Language} language */
function cells({ tag, counts }) {
  if (!counts) return [make("td", { colSpan: 5, className: "quiet" }, "Counting…")];
  const total = COLUMNS.reduce((sum, column) => sum + counts[column], 0);
  const figure = (/** @type {typeof COLUMNS[number]} */ column) =>
    make("td", { className: counts[column] ? "figure" : "figure quiet" }, counts[column].toLocaleString("en"));
  const bar = make("progress", {
    max: total || 1,
    value: counts.translated,
    ariaLabel: `Translated into ${nameOf(tag)}`,
  });
  return [...COLUMNS.map(figure), make("td", {}, bar)];
}

/** A row that is there already stays, and so keeps the focus. @param {Overview} overview */
function paint({ name, from, languages, errors }) {
  document.title = `${name} – Lichen`;
  fill(byId("project-name"), name);
  fill(
    byId("project-source"),
    `The sources are in ${nameOf(from)}. Whatever you confirm is written into the project's files.`,
  );
  fill(byId("project-errors"), ...errors.map((error) => make("p", { className: "problem" }, error)));
  const body = byId("project-languages");
  if (
    Array.from(body.querySelectorAll("small"), (tag) => tag.textContent).join() !==
    languages.map(({ tag }) => tag).join()
  ) {
    const head = (/** @type {string} */ tag) =>
      make("th", { scope: "row" }, make("a", { href: `#${tag}` }, nameOf(tag), " ", make("small", {}, tag)));
    fill(body, ...languages.map(({ tag }) => make("tr", {}, head(tag))));
  }
  languages.forEach((language, at) => {
    const row = body.children[at];
    row?.querySelectorAll("td").forEach((cell) => cell.remove());
    row?.append(...cells(language));
  });
}

/** Keeps the screen up to date for as long as it is shown. */
export async function showProject() {
  const own = (calls += 1);
  for (let shown = "", looks = 0; own === calls && !byId("project").hidden; looks += 1) {
    /** @type {Overview | void} */
    const overview = await call("workbench/project").catch((cause) =>
      fill(byId("project-errors"), make("p", { className: "problem" }, messageOf(cause))),
    );
    if (overview && JSON.stringify(overview) !== shown && !byId("project").hidden) paint(overview);
    shown = JSON.stringify(overview);
    // The first look only sets the server reading what has changed.
    await pause(looks === 0 || overview?.languages.some(({ counts }) => !counts) ? WHILE_COUNTING : BETWEEN_LOOKS);
  }
}
