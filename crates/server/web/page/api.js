// Calls the server. Places in a text count Unicode characters.

import { byId, capitalised, find } from "./dom.js";

/**
 * @typedef {{name: string, from: string, to: string, pairs?: number, terms?: number, error?: string}} Engine
 * @typedef {{start: number, end: number}} Span
 * @typedef {"memory" | "glossary" | "copy" | "network"} Origin
 * @typedef {Span & {origin: Origin, confidence: number}} Word
 * @typedef {{text: string, origin: string, confidence: number, words: Word[]}} Draft
 * @typedef {{source: string, target: string, similarity: number, origin: string, is_correction: boolean}} Match
 * @typedef {Word & {text: string, pair: number | null, links: number[]}} WordReason
 * @typedef {object} Reasons
 * @property {WordReason[]} words
 * @property {(Span & {text: string})[]} source_words
 * @property {Match[]} matches
 * @property {{source: string, target: string}[]} terms
 * @typedef {{draft: Draft, alternatives: string[], reasons: Reasons}} Details
 * @typedef {{message: string, is_fatal: boolean, missing: string | null}} Problem
 * @typedef {{may_teach: boolean, has_dir: boolean, is_project: boolean}} Server
 * @typedef {{id: string, text: string, kind: string, message: string, is_error: boolean}} Finding
 *
 * @typedef {object} State A segment's text, as `workbench/review/sheet.rs` describes it.
 * @property {string} id
 * @property {string} version
 * @property {string} [text]
 * @property {boolean} [is_confirmed]
 * @property {boolean} [is_kept]
 * @property {boolean} [is_stale]
 * @property {[string, string]} [previous]
 * @property {{text: string, confidence: number, problem: string | null}} [stored]
 * @property {string} [rival]
 * @property {string} [failure]
 * @property {string} [tab]
 *
 * @typedef {object} Listed
 * @property {string} source
 * @property {string} [file]
 * @property {string} [key]
 * @property {string} [context]
 * @property {string} [comment]
 * @property {number} [max_length]
 * @property {number[]} [numbers]
 * @property {Span[]} [placeholders]
 * @property {Draft} [draft]
 * @property {State} state
 *
 * @typedef {{epoch: string, serial: number, errors: string[]}} Moment
 * @typedef {{name: string, engine?: string, from: string, to: string, may_teach: boolean}} About
 * @typedef {Moment & {about: About, segments: Listed[]}} Listing
 * @typedef {Moment & {states: State[]}} Changes
 * @typedef {{is_saved: boolean, is_conflict: boolean, problems: Problem[], state: State | null}} Outcome
 * @typedef {{outcomes: Outcome[], unlearned: string | null}} Saved
 */

const TRIES_WHEN_BUSY = 5;
/** The statuses for a server that does not answer, a segment that is gone, and an engine that is missing or not ready. */
export const [NO_ANSWER, GONE, NO_ENGINE, PREPARING] = [0, 410, 424, 503];

export class Refusal extends Error {
  /** @param {number} status 0 if there was no answer. @param {string} message */
  constructor(status, message) {
    super(message);
    this.status = status;
  }
}

/** Passes over the failure of a request for mere help, if the review says elsewhere what is missing. @param {unknown} cause */
export function ignoreAbsence(cause) {
  if (!(cause instanceof Refusal && [NO_ANSWER, GONE, NO_ENGINE, PREPARING].includes(cause.status))) throw cause;
}

/** A POST if it has a body. @param {string} path @param {FormData | object} [body] */
export async function send(path, body) {
  for (let tries = 1; ; tries += 1) {
    const [key, headers] = [sessionStorage.getItem("key"), new Headers()];
    if (key) headers.set("Authorization", `Bearer ${key}`);
    if (!(body instanceof FormData)) headers.set("Content-Type", "application/json");
    const request = body && { method: "POST", body: body instanceof FormData ? body : JSON.stringify(body) };
    const response = await fetch(path, { headers, ...request }).catch(() => {
      throw new Refusal(NO_ANSWER, "The server does not answer; start it again on the same port.");
    });
    if (response.ok) return response;
    const { error } = await response.json().catch(() => ({ error: `the server answered ${response.status}` }));
    if (response.status === 401) await askForKey(key ? error : "");
    else if (response.status === 429 && tries < TRIES_WHEN_BUSY) await pause(1000);
    else throw new Refusal(response.status, error);
  }
}

/** @param {string} path @param {FormData | object} [body] */
export const call = async (path, body) => (await send(path, body)).json();

/** @param {number} milliseconds */
export const pause = (milliseconds) => new Promise((resume) => setTimeout(resume, milliseconds));

/** The key lasts as long as the tab. @param {string} problem */
async function askForKey(problem) {
  const dialog = find("sign-in", HTMLDialogElement);
  if (!dialog.open) {
    byId("key-problem").textContent = capitalised(problem);
    dialog.returnValue = "";
    dialog.showModal();
  }
  await new Promise((resume) => dialog.addEventListener("close", resume, { once: true }));
  if (!dialog.returnValue) throw new Refusal(401, "This server needs a key; reload the page to give one.");
  sessionStorage.setItem("key", find("key", HTMLInputElement).value);
}
