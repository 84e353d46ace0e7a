// A segment as the page holds it, and what follows from its fields.

/**
 * @import {Draft, Finding, Listed, Span, State} from "./api.js"
 *
 * @typedef {object} Segment
 * @property {string} id
 * @property {number} place Among the review's segments.
 * @property {string} source
 * @property {Omit<Listed, "state" | "draft">} about What its file says of it.
 * @property {State} state As the server last had it.
 * @property {string | null} own The translator's text, or the file's. It outranks the draft.
 * @property {boolean} isConfirmed
 * @property {boolean} isTypedHere Whether `own` was typed in this tab, and is not confirmed yet.
 * @property {{text: string, isInFile: boolean} | null} rival Somebody else's text, with which `own` is in conflict.
 * @property {Draft | null} draft
 * @property {boolean} isOutdated Whether the engine has since learned something that bears on the draft.
 * @property {number} lessons How many the engine had had when it drafted this, or -1 if that is not known.
 * @property {number} turn Its place among the segments whose review would teach most, or -1 if it is not one.
 * @property {string} remark What has changed it behind the translator's back.
 * @property {Finding[]} findings
 * @property {boolean} isSelected
 */

/** The origin of a draft that a sync has made. It stays until a confirmation bears on it. */
export const SYNCED = "sync";

/** @param {Listed} listed @param {number} place @returns {Segment} */
export function newSegment({ state, draft, ...about }, place) {
  const given = { id: state.id, place, source: about.source, about, state, draft: storedDraft(state) ?? draft ?? null };
  const work = { own: state.text ?? null, isConfirmed: Boolean(state.is_confirmed), isTypedHere: false };
  const notes = { remark: "", findings: [], isSelected: false, rival: rivalInFile(state) };
  return { ...given, ...work, ...notes, isOutdated: false, lessons: -1, turn: -1 };
}

/** @param {State} state @returns {Draft | null} */
export const storedDraft = ({ stored }) => (stored ? { ...stored, origin: SYNCED, words: [] } : null);

/** @param {State} state */
export const rivalInFile = ({ rival }) => (rival === undefined ? null : { text: rival, isInFile: true });

/** @param {Segment} segment */
export const textOf = (segment) => segment.own ?? segment.draft?.text ?? "";

/** The name that a message's forms share. @param {Segment} segment */
export const messageOf = (segment) => segment.id.split(".")[0];

/** Those that are about its present text. @param {Segment} segment */
export const findingsOf = (segment) => segment.findings.filter((finding) => finding.text === textOf(segment));

/** In the terms of `lichen status`. @param {Segment} segment */
export function standingOf({ isConfirmed, state, own }) {
  if (isConfirmed) return "confirmed";
  if (state.is_stale) return "stale";
  return own || state.stored ? "drafted" : "missing";
}
