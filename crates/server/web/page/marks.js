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

/** Punctuation is left plain, unless it is doubtful. @param {string} text @param {Word[]} words @returns {Mark[]} */
export function wordMarks(text, words) {
  const letters = Array.from(text);
  return words.flatMap(({ start, end, origin, confidence }) => {
    const isWord = /[\p{L}\p{N}]/u.test(letters.slice(start, end).join(""));
    const className = `word ${origin}${confidence < DOUBTFUL ? " doubtful" : ""}`;
    return isWord ? { start, end, className, title: `${percent(confidence)}, ${ORIGINS[origin]}` } : [];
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

/** `old`, with what must be taken out and put in to make it `wanted`. @param {string} old @param {string} wanted */
export function differences(old, wanted) {
  const [ours = [], theirs = []] = [old, wanted].map((text) => [...(text.trim().match(PIECE) ?? [])]);
  if (Math.max(ours.length, theirs.length) > MOST_COMPARED) return [old];
  // The length of the longest common subsequence of each two ends.
  const lengths = new Uint16Array((ours.length + 1) * (theirs.length + 1));
  /** @param {number} i @param {number} j */
  const common = (i, j) => lengths[i * (theirs.length + 1) + j] ?? 0;
  for (let i = ours.length - 1; i >= 0; i -= 1) {
    for (let j = theirs.length - 1; j >= 0; j -= 1) {
      const best = ours[i] === theirs[j] ? 1 + common(i + 1, j + 1) : Math.max(common(i + 1, j), common(i, j + 1));
      lengths[i * (theirs.length + 1) + j] = best;
    }
  }
  /** @type {(Node | string)[]} */
  const parts = [];
  let [i, j, taken, put] = [0, 0, "", ""];
  const flush = () => {
    if (taken.trim()) parts.push(make("del", {}, taken));
    if (put) parts.push(put.trim() ? make("ins", {}, put) : put);
    [taken, put] = ["", ""];
  };
  while (i < ours.length || j < theirs.length) {
    if (ours[i] === theirs[j]) {
      const piece = ours[i] ?? "";
      // A space alone does not part two changes.
      if ((taken || put) && !piece.trim() && ours[i + 1] !== theirs[j + 1]) [taken, put] = [taken + piece, put + piece];
      else {
        flush();
        parts.push(piece);
      }
      [i, j] = [i + 1, j + 1];
    } else if (j === theirs.length || (i < ours.length && common(i + 1, j) >= common(i, j + 1))) taken += ours[i++];
    else put += theirs[j++];
  }
  flush();
  return parts;
}
