// Translates a text as it is typed.

import { call } from "./api.js";
import { byId, fill, find, settled } from "./dom.js";
import { nameOf, writtenIn } from "./languages.js";
import { marked, wordMarks } from "./marks.js";

/** In characters. A longer text is drafted in a review, a chunk at a time. */
const LONGEST = 2000;

export const typed = find("typed", HTMLTextAreaElement);
const output = byId("typed-draft");
/** @type {import("./api.js").Engine | undefined} */
let engine;

const translateSoon = settled(250, async () => {
  const [text, asked] = [typed.value, engine];
  if (!asked || !text.trim()) return fill(output);
  if (text.length > LONGEST) return fill(output, "…");
  /** @type {{translations: {text: string, reasons: import("./api.js").Reasons}[]}} */
  const { translations } = await call("api/translate", { engine: asked.name, texts: text.split("\n"), reasons: true });
  const lines = translations.flatMap((line) => [marked(line.text, wordMarks(line.text, line.reasons.words)), "\n"]);
  if (asked === engine) fill(output, ...lines);
});

function follow() {
  sessionStorage.setItem("typed", typed.value);
  byId("review-typed").hidden = !typed.value.trim();
  translateSoon();
}

/** @param {import("./api.js").Engine} chosen */
export function typeFor(chosen) {
  engine = chosen;
  byId("typed-language").textContent = nameOf(chosen.from);
  byId("typed-into").textContent = nameOf(chosen.to);
  Object.assign(typed, writtenIn(chosen.from));
  Object.assign(output, writtenIn(chosen.to));
  follow();
}

typed.value = sessionStorage.getItem("typed") ?? "";
typed.oninput = follow;
