// One segment's row: its source, its translation, and how far it has come.

import { fill, make, percent } from "./dom.js";
import { textOf } from "./job.js";
import { edges, markedBody, wordMarks } from "./marks.js";

/**
 * @import {Span} from "./api.js"
 * @import {Segment} from "./job.js"
 * @typedef {Record<"from" | "to", {lang: string, dir: string}>} Writing
 */

/** The least confidence of a middling draft, and of a good one. */
const [MIDDLING, GOOD] = [0.6, 0.8];

/** None if the text is no longer the draft. @param {Segment} segment */
export function draftMarks(segment) {
  const { draft, isConfirmed } = segment;
  return draft?.text === textOf(segment) && !isConfirmed ? wordMarks(draft.text, draft.words) : [];
}

/** @param {string} breaks */
const signsFor = (breaks) =>
  breaks && make("span", { className: "break", title: "Line break" }, "↵".repeat(breaks.length));

/** @param {string} text @param {import("./marks.js").Mark[]} marks @param {Writing["to"]} writing */
function shown(text, marks, writing) {
  const { lead, trail } = edges(text);
  return make("div", { className: "text", ...writing }, signsFor(lead), markedBody(text, marks), signsFor(trail));
}

/** @param {Segment} segment */
function stateOf(segment) {
  const { draft, isConfirmed, isUpdated } = segment;
  if (isConfirmed) return [make("span", { className: "confirmed" }, "Confirmed")];
  if (segment.own !== null && segment.own !== draft?.text) return [make("span", { className: "quiet" }, "Unconfirmed")];
  if (!draft) return [];
  const level = draft.confidence >= GOOD ? "good" : draft.confidence >= MIDDLING ? "middling" : "poor";
  const gauge = make("span", { className: `gauge ${level}` });
  gauge.style.setProperty("--share", percent(draft.confidence));
  const figure = draft.origin === "memory" ? "Exact" : percent(draft.confidence);
  const remark = isUpdated ? "Updated" : segment.turn >= 0 && "Review first";
  return [gauge, make("span", { className: "figure" }, figure), remark && make("small", {}, remark)];
}

/**
 * @param {HTMLElement} row
 * @param {Segment} segment
 * @param {Writing} writing
 * @param {{editor: HTMLElement, links: Span[]}} [active] The editor, and the source's words for the one at its caret.
 */
export function paintRow(row, segment, writing, active) {
  if (!row.firstChild)
    fill(row, ...["place", "source", "target", "state"].map((className) => make("div", { className })));
  const [place, source, target, state] = row.children;
  if (!place || !source || !target || !state) return;
  const { context, numbers, placeholders } = segment;
  row.className = `row${active ? " active" : ""}${segment.isConfirmed ? " done" : ""}`;
  row.dataset.place = String(segment.place);
  source.id = active ? "active-source" : "";
  fill(place, String(segment.place + 1));
  const marks = [
    ...placeholders.map((span) => ({ ...span, className: "word copy" })),
    ...(active?.links ?? []).map(({ start, end }) => ({ start, end, className: "linked" })),
  ];
  const plural = numbers.length > 0 && `n = ${numbers.slice(0, 3).join(", ")}${numbers.length > 3 ? ", …" : ""}`;
  const notes = [context && make("bdi", {}, context), plural && make("span", {}, plural)];
  fill(source, shown(segment.source, marks, writing.from), notes.some(Boolean) && make("small", {}, ...notes));
  if (active) {
    if (active.editor.parentNode !== target) fill(target, active.editor);
  } else if (segment.own === null && !segment.draft) {
    fill(target, make("div", { className: "waiting", role: "img", ariaLabel: "Not drafted yet" }));
  } else fill(target, shown(textOf(segment), draftMarks(segment), writing.to));
  fill(state, ...stateOf(segment));
}
