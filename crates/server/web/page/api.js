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
 */

const TRIES_WHEN_BUSY = 5;

export class Refusal extends Error {
  /** @param {number} status 0 if there was no answer. @param {string} message */
  constructor(status, message) {
    super(message);
    this.status = status;
  }
}

/** A POST if it has a body. @param {string} path @param {FormData | object} [body] */
export async function send(path, body) {
  for (let tries = 1; ; tries += 1) {
    const [key, headers] = [sessionStorage.getItem("key"), new Headers()];
    if (key) headers.set("Authorization", `Bearer ${key}`);
    if (!(body instanceof FormData)) headers.set("Content-Type", "application/json");
    const request = body && { method: "POST", body: body instanceof FormData ? body : JSON.stringify(body) };
    const response = await fetch(path, { headers, ...request }).catch(() => {
      throw new Refusal(0, "The server does not answer. Your work is kept; check that lichen serve is running.");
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
