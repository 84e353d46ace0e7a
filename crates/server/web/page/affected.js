// Which drafts a confirmed translation is likely to change, so that a large file need not be drafted anew each time.

/** @import {Segment} from "./segment.js" */

/** A word, or one character of a script that has no spaces. */
export const WORD = /[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Thai}]|[\p{L}\p{M}\p{N}]+/gu;
/** Words that agree in so many letters are taken for forms of one. */
const STEM = 5;
/** The share of a source's words, weighed by their rarity, that makes another a close match for it. */
const CLOSE = 0.4;
/** The same share, for a source whose draft has a word that the translator has just taken out. */
const RELATED = 0.08;

/** @type {WeakMap<Segment, Set<string>>} */
const sourceStems = new WeakMap();

/** @param {string} text */
const stemsOf = (text) => new Set((text.toLowerCase().match(WORD) ?? []).map((word) => word.slice(0, STEM)));

/** @param {Segment} segment */
function stemsOfSource(segment) {
  const stems = sourceStems.get(segment) ?? stemsOf(segment.source);
  sourceStems.set(segment, stems);
  return stems;
}

/** @param {Segment} confirmed @param {string} text Its translation. @param {Segment[]} all */
export function affectedBy(confirmed, text, all) {
  const weighed = [...stemsOfSource(confirmed)].map((stem) => {
    const count = all.reduce((sum, segment) => sum + Number(stemsOfSource(segment).has(stem)), 0);
    return { stem, weight: Math.log(1 + all.length / count) };
  });
  const whole = weighed.reduce((sum, { weight }) => sum + weight, 0);
  const kept = stemsOf(text);
  const dropped = [...stemsOf(confirmed.draft?.text ?? "")].filter((stem) => !kept.has(stem));
  return all.filter((segment) => {
    if (segment.isConfirmed || !segment.draft) return false;
    const stems = stemsOfSource(segment);
    const shared = weighed.reduce((sum, { stem, weight }) => sum + (stems.has(stem) ? weight : 0), 0);
    if (shared >= CLOSE * whole || shared < RELATED * whole) return shared >= CLOSE * whole;
    const drafted = stemsOf(segment.draft.text);
    return dropped.some((stem) => drafted.has(stem));
  });
}
