// Which segments are shown, and in what order.

import { findingsOf, standingOf, textOf } from "./segment.js";

/**
 * @import {Segment} from "./segment.js"
 * @typedef {{filter: string, file: string, order: string, search: string}} Choice
 */

/** Confidences that differ by less are not worth sorting again. */
const SLACK = 0.03;

/**
 * Those that would teach most come first, then the other drafts, those with no draft yet, and the confirmed ones.
 * @param {Segment} segment
 */
function rank({ isConfirmed, turn, draft }) {
  if (isConfirmed) return 3;
  return turn < 0 ? (draft?.confidence ?? 2) : -1 - 1 / (1 + turn);
}

/** @param {Segment[]} segments @param {Choice} choice */
export function sorted(segments, { order }) {
  return segments.toSorted((a, b) => (order === "confidence" && rank(a) - rank(b)) || a.place - b.place);
}

/** @param {Segment} segment @param {string} filter A standing, or one of the words below, or `finding:` and a kind. */
export function passes(segment, filter) {
  if (filter === "all") return true;
  if (filter === "open") return !segment.isConfirmed;
  if (filter === "conflict") return Boolean(segment.rival || segment.state.failure);
  if (filter.startsWith("finding:"))
    return findingsOf(segment).some(({ kind }) => `finding:${kind}`.startsWith(filter));
  return standingOf(segment) === filter;
}

/** @param {Segment[]} segments @param {Choice} choice */
export function chosen(segments, choice) {
  const wanted = choice.search.trim().toLowerCase();
  /** @param {Segment} one */
  const texts = (one) => [one.source, textOf(one), one.about.context, one.about.key, one.about.comment];
  /** @param {Segment} one */
  const fits = (one) =>
    passes(one, choice.filter) &&
    (!choice.file || one.about.file === choice.file) &&
    (!wanted || texts(one).some((text) => text?.toLowerCase().includes(wanted)));
  return sorted(segments.filter(fits), choice);
}

/** Whether some draft has come to stand before a less confident one. @param {Segment[]} shown @param {Choice} choice */
export function isOutOfOrder(shown, { order }) {
  const ranks = order === "confidence" ? shown.filter((one) => !one.isConfirmed).map(rank) : [];
  return ranks.some((one, at) => one + SLACK < (ranks[at - 1] ?? one));
}
