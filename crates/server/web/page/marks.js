// Texts with their words marked: by origin and confidence, as placeholders, or as differences.

import { WORD } from "./affected.js";
import { make, percent } from "./dom.js";

/**
 * @import {Span, Word} from "./api.js"
 * @typedef {Span & {className: string, title?: string}} Mark
 */

/** A word is doubtful if it is less likely than this to be in a translator's version. */
export const DOUBTFUL = 0.45;
export const ORIGINS = {
  memory: "from the memory",
  glossary: "from the glossary",
  copy: "copied from the source",
  network: "from the network",
};

/** Texts with more words than this are not compared. */
const MOST_COMPARED = 600;
const PIECE = new RegExp(`${WORD.source}|\\s+|.`, "gsu");

/** @param {string} text */
export const isWord = (text) => /[\p{L}\p{N}]/u.test(text);

/** Of marks that overlap, the first is kept. @param {string} text @param {Mark[]} marks */
export function marked(text, marks) {
  const [letters, result] = [Array.from(text), new DocumentFragment()];
  let done = 0;
  for (const { start, end, ...properties } of marks.toSorted((a, b) => a.start - b.start)) {
    if (start < done) continue;
    result.append(letters.slice(done, start).join(""), make("span", properties, letters.slice(start, end).join("")));
    done = end;
  }
  result.append(letters.slice(done).join(""));
  return result;
}

/** Punctuation is left plain. @param {string} text @param {Word[]} words @returns {Mark[]} */
export function wordMarks(text, words) {
  const letters = Array.from(text);
  return words.flatMap(({ start, end, origin, confidence }) => {
    if (!isWord(letters.slice(start, end).join(""))) return [];
    const className = `word ${origin}${confidence < DOUBTFUL ? " doubtful" : ""}`;
    return { start, end, className, title: `${percent(confidence)}, ${ORIGINS[origin]}` };
  });
}

/** The line breaks at a text's two ends, and what lies between them. @param {string} text */
export function edges(text) {
  let [start, end] = [0, text.length];
  while (text[start] === "\n") start += 1;
  while (end > start && text[end - 1] === "\n") end -= 1;
  return { lead: text.slice(0, start), body: text.slice(start, end), trail: text.slice(end) };
}

/** The same as `marked`, without the line breaks at the ends. @param {string} text @param {Mark[]} marks */
export function markedBody(text, marks) {
  const { lead, body } = edges(text);
  const moved = marks.map((mark) => ({ ...mark, start: mark.start - lead.length, end: mark.end - lead.length }));
  return marked(body, moved);
}

/**
 * Two texts as stretches that they share, each with what only the old one and only the new one has before it.
 * @param {string} old
 * @param {string} wanted
 */
function compared(old, wanted) {
  const [ours = [], theirs = []] = [old, wanted].map((text) => [...(text.trim().match(PIECE) ?? [])]);
  if (Math.max(ours.length, theirs.length) > MOST_COMPARED) return [{ taken: old, put: wanted, shared: "" }];
  // For each two ends, the most that they can share. A word counts for more than a space or a mark.
  const table = new Uint16Array((ours.length + 1) * (theirs.length + 1));
  /** @param {number} i @param {number} j */
  const most = (i, j) => table[i * (theirs.length + 1) + j] ?? 0;
  /** @param {number} i @param {number} j */
  const ifShared = (i, j) => (ours[i] !== theirs[j] ? 0 : most(i + 1, j + 1) + (isWord(ours[i] ?? "") ? 10 : 1));
  for (let i = ours.length - 1; i >= 0; i -= 1) {
    for (let j = theirs.length - 1; j >= 0; j -= 1) {
      table[i * (theirs.length + 1) + j] = Math.max(ifShared(i, j), most(i + 1, j), most(i, j + 1));
    }
  }
  let stretch = { taken: "", put: "", shared: "" };
  const stretches = [stretch];
  for (let i = 0, j = 0; i < ours.length || j < theirs.length;) {
    if (ours[i] === theirs[j] && ifShared(i, j) === most(i, j)) {
      stretch.shared += ours[i++];
      j += 1;
      continue;
    }
    const { taken, put, shared } = stretch;
    // A space alone does not part two changes.
    if (shared.trim()) stretches.push((stretch = { taken: "", put: "", shared: "" }));
    else Object.assign(stretch, { taken: taken + shared, put: put + shared, shared: "" });
    if (j === theirs.length || (i < ours.length && most(i + 1, j) >= most(i, j + 1))) stretch.taken += ours[i++];
    else stretch.put += theirs[j++];
  }
  return stretches;
}

/** The spaces at its ends stay outside. @param {"del" | "ins"} tag @param {string} text */
function changed(tag, text) {
  const [start, body] = [text.length - text.trimStart().length, text.trim()];
  return [text.slice(0, start), body && make(tag, {}, body), text.slice(start + body.length)];
}

/**
 * What must be taken out of `old` and put in to make it `wanted`, shown in the one text, in the other, or in both.
 * @param {string} old
 * @param {string} wanted
 * @param {"old" | "new" | "both"} side
 */
export function differences(old, wanted, side) {
  return compared(old, wanted).flatMap(({ taken, put, shared }) => [
    ...(side === "new" ? [] : changed("del", side === "both" && put.trim() ? taken.trimEnd() : taken)),
    ...(side === "old" ? [] : changed("ins", put)),
    shared,
  ]);
}
