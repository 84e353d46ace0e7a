// One segment's row: its source, its translation, and how far it has come.

import { fill, make, percent } from "./dom.js";
import { edges, markedBody, wordMarks } from "./marks.js";
import { findingsOf, textOf } from "./segment.js";

/**
 * @import {Span} from "./api.js"
 * @import {Segment} from "./segment.js"
 * @typedef {Record<"from" | "to", {lang: string, dir: string}>} Writing
 */

/** The least confidence of a middling draft, and of a good one. */
const [MIDDLING, GOOD] = [0.6, 0.8];

/** What each row's source was last painted from. @type {WeakMap<Element, string>} */
const paintedSources = new WeakMap();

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

/** @param {string} className @param {string | false} text */
const remarkOf = (className, text) => text && make("small", { className }, text);

/** @param {Segment} segment @param {boolean} isProject */
function stateOf(segment, isProject) {
  const { draft, isConfirmed, rival, state } = segment;
  if (rival || state.failure) return [make("span", { className: "alarm" }, rival ? "Conflict" : "Not written")];
  const finding = remarkOf("doubt", findingsOf(segment).length > 0 && "Finding");
  const stale = remarkOf("doubt", Boolean(state.is_stale) && "Stale");
  const remark = remarkOf("", segment.remark || (!isConfirmed && segment.turn >= 0 && "Review first"));
  const unwritten = remarkOf("quiet", isProject && Boolean(state.is_kept) && "Not written yet");
  if (isConfirmed) return [make("span", { className: "confirmed" }, "Confirmed"), unwritten, finding, remark];
  if (segment.own !== null && segment.own !== draft?.text) {
    return [make("span", { className: "quiet" }, "Unconfirmed"), stale, finding, remarkOf("", segment.remark)];
  }
  if (!draft) return [stale];
  const level = draft.confidence >= GOOD ? "good" : draft.confidence >= MIDDLING ? "middling" : "poor";
  const gauge = make("span", { className: `gauge ${level}` });
  gauge.style.setProperty("--share", percent(draft.confidence));
  const figure = draft.origin === "memory" ? "Exact" : percent(draft.confidence);
  return [gauge, make("span", { className: "figure" }, figure), stale, finding, remark];
}

/**
 * @param {HTMLElement} row
 * @param {Segment} segment
 * @param {{job: {isProject: boolean, mayChange: boolean}, writing: Writing}} review
 * @param {{editor: HTMLElement, links: Span[]}} [active] The editor, and the source's words for the one at its caret.
 */
export function paintRow(row, segment, { job, writing }, active) {
  if (!row.firstChild)
    fill(row, ...["place", "source", "target", "state"].map((className) => make("div", { className })));
  const [place, source, target, state] = row.children;
  if (!place || !source || !target || !state) return;
  const { key, context, numbers = [], placeholders = [] } = segment.about;
  row.className = `row${active ? " active" : ""}${segment.isConfirmed ? " done" : ""}`;
  row.dataset.place = String(segment.place);
  source.id = active ? "active-source" : "";
  const box = place.querySelector("input") ?? place.appendChild(make("input", { type: "checkbox" }));
  Object.assign(box, { checked: segment.isSelected, hidden: segment.isConfirmed || !job.mayChange });
  box.ariaLabel = `Select segment ${segment.place + 1}`;
  place.querySelector("span")?.remove();
  place.append(make("span", {}, String(segment.place + 1)));
  const marks = [
    ...placeholders.map((span) => ({ ...span, className: "word copy" })),
    ...(active?.links ?? []).map(({ start, end }) => ({ start, end, className: "linked" })),
  ];
  const plural = numbers.length > 0 && `n = ${numbers.slice(0, 3).join(", ")}${numbers.length > 3 ? ", …" : ""}`;
  const name = context ?? (key && !key.includes(segment.source.trim()) && key);
  const notes = [name && make("bdi", {}, name), plural && make("span", {}, plural)];
  // A translator who is selecting a term in the source would lose the selection with its nodes.
  const painted = JSON.stringify([segment.source, marks, name, plural]);
  if (paintedSources.get(source) !== painted) {
    paintedSources.set(source, painted);
    fill(source, shown(segment.source, marks, writing.from), notes.some(Boolean) && make("small", {}, ...notes));
  }
  if (active) {
    if (active.editor.parentNode !== target) fill(target, active.editor);
  } else if (segment.own === null && !segment.draft) {
    fill(target, make("div", { className: "waiting", role: "img", ariaLabel: "Not drafted yet" }));
  } else fill(target, shown(textOf(segment), draftMarks(segment), writing.to));
  fill(state, ...stateOf(segment, job.isProject));
}
