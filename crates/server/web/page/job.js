// One file under review: its segments, the work on them, and the server's part in it.

import { affectedBy } from "./affected.js";
import { call, Refusal, send } from "./api.js";
import { complain } from "./dom.js";
import * as store from "./store.js";

/**
 * @import {Details, Draft, Engine, Problem, Span} from "./api.js"
 * @typedef {{source: string, context: string | null, numbers: number[], placeholders: Span[]}} Source
 * @typedef {Source & {target: string, is_confirmed: boolean}} Given
 * @typedef {{id: string, segments: Given[], instructive: number[]}} Opened
 * @typedef {object} Fleeting
 * @property {number} place In the file.
 * @property {number} turn Its place among the segments whose review would teach most, or -1 if it is not one.
 * @property {number} lessons How many the engine had had when it drafted this, or -1 if that is not known.
 * @property {boolean} isUpdated Whether a lesson has changed the draft.
 * @typedef {Source & store.Work & Fleeting} Segment
 */

/** @param {Segment} segment */
export const textOf = (segment) => segment.own ?? segment.draft?.text ?? "";

/** @param {{name: string, engine: Engine}} summary @param {ArrayBuffer} bytes @returns {Promise<Opened>} */
function upload({ name, engine }, bytes) {
  const form = new FormData();
  form.set("engine", engine.name);
  form.set("file", new Blob([bytes]), name);
  return call("workbench/reviews", form);
}

export class Job {
  /** Segments that have been confirmed since the page was loaded. */
  lessons = 0;
  /** @type {(changed: Segment[]) => void} */
  onChange = () => {};
  #bytes;
  /** The server's name for the file. */
  #opened;

  /** @param {store.Summary} summary @param {ArrayBuffer} bytes @param {Opened} opened */
  constructor(summary, bytes, opened) {
    this.summary = summary;
    this.#bytes = bytes;
    this.#opened = Promise.resolve(opened.id);
    /** @type {Segment[]} */
    this.segments = opened.segments.map(({ target, is_confirmed: isConfirmed, ...source }, place) => {
      const fleeting = { place, turn: opened.instructive.indexOf(place), lessons: -1, isUpdated: false };
      return { ...source, ...fleeting, own: target || null, isConfirmed, draft: null, isStale: false };
    });
  }

  /** @param {File} file @param {Engine} engine */
  static async start(file, engine) {
    const [name, bytes] = [file.name, await file.arrayBuffer()];
    const opened = await upload({ name, engine }, bytes);
    const [total, confirmed] = [opened.segments.length, opened.segments.filter((one) => one.is_confirmed).length];
    if (total === 0) throw new Error(`${name} has no segment that is open to translation.`);
    const summary = { id: opened.id, name, engine, total, confirmed, time: Date.now() };
    await store.add(summary, bytes);
    return new Job(summary, bytes, opened);
  }

  /** @param {string} id */
  static async resume(id) {
    const [summary, bytes, work] = await store.load(id);
    if (!summary || !bytes) throw new Error("This browser does not have that file; open it again.");
    const job = new Job(summary, bytes, await reopen(summary, bytes));
    work.forEach((one) => Object.assign(job.segments[one.place] ?? {}, one));
    return job;
  }

  /** Sends the file again if the server has let go of it. @param {string} route @param {FormData | object} body */
  async #send(route, body) {
    const opened = this.#opened;
    const id = await opened;
    try {
      return await send(`workbench/reviews/${id}/${route}`, body);
    } catch (cause) {
      if (!(cause instanceof Refusal && cause.status === 410)) throw cause;
      if (this.#opened === opened) {
        const again = reopen(this.summary, this.#bytes).then((file) => file.id);
        this.#opened = again.catch(() => id);
        await again;
      }
      return send(`workbench/reviews/${await this.#opened}/${route}`, body);
    }
  }

  /** @param {string} route @param {object} body */
  #call = async (route, body) => (await this.#send(route, body)).json();

  /** @param {Segment[]} changed */
  save(changed) {
    this.summary.confirmed = this.segments.reduce((count, segment) => count + Number(segment.isConfirmed), 0);
    this.summary.time = Date.now();
    store.save(this.summary, changed).catch(complain);
    this.onChange(changed);
  }

  /** @param {Segment} segment @param {Draft} draft @param {number} lessons As they stood when it was asked for. */
  #take(segment, draft, lessons) {
    if (lessons < segment.lessons || segment.isConfirmed) return;
    segment.isUpdated ||= segment.own === null && segment.draft !== null && segment.draft.text !== draft.text;
    Object.assign(segment, { draft, lessons, isStale: segment.isStale && lessons < this.lessons });
  }

  /** @param {Segment[]} segments */
  async draft(segments) {
    const lessons = this.lessons;
    /** @type {Draft[]} */
    const drafts = await this.#call("drafts", { segments: segments.map((segment) => segment.place) });
    segments.forEach((segment, at) => drafts[at] && this.#take(segment, drafts[at], lessons));
    // What was learned meanwhile could not be weighed against these.
    segments.forEach((segment) => (segment.isStale ||= segment.lessons < this.lessons));
    this.save(segments);
  }

  /** It brings the draft up to date too. @param {Segment} segment */
  async details(segment) {
    const lessons = this.lessons;
    /** @type {Details} */
    const details = await this.#call("details", { segment: segment.place });
    this.#take(segment, details.draft, lessons);
    this.save([segment]);
    return details;
  }

  /** @param {Segment} segment @param {string} text @returns {Promise<Problem[]>} */
  async check(segment, text) {
    return (await this.#call("check", { segment: segment.place, text })).problems;
  }

  /** A whole translation that begins with `typed`. @param {string} source @param {string} typed */
  async complete(source, typed) {
    /** @type {{text: string}} */
    const { text } = await call("api/complete", { engine: this.summary.engine.name, source, typed });
    return text;
  }

  /** @param {Segment} segment @param {string} text */
  edit(segment, text) {
    Object.assign(segment, { own: text, isConfirmed: false, isUpdated: false });
    this.save([segment]);
  }

  /** @param {Segment} segment @param {boolean} overrules Whether problems that are not fatal are to be passed over. */
  async confirm(segment, overrules) {
    const [text, own] = [textOf(segment), segment.own];
    /** @type {{problems: Problem[], is_confirmed: boolean, is_learned: boolean, enforced: string[]}} */
    const verdict = await this.#call("confirm", { segment: segment.place, text, overrules });
    if (!verdict.is_confirmed) return verdict;
    // The translator may have typed on.
    if (segment.own === own) Object.assign(segment, { own: text, isConfirmed: true, isUpdated: false });
    const affected = verdict.is_learned ? affectedBy(segment, text, this.segments).filter((one) => !one.isStale) : [];
    affected.forEach((one) => (one.isStale = true));
    this.lessons += Number(verdict.is_learned);
    this.save([segment, ...affected]);
    return verdict;
  }

  /** The file as it now stands, and how many texts were left out of it for their broken tags. */
  async file() {
    const form = new FormData();
    const targets = this.segments.map((segment) => [textOf(segment), segment.isConfirmed]);
    form.set("targets", new Blob([JSON.stringify(targets)]), "targets.json");
    const response = await this.#send("file", form);
    return { blob: await response.blob(), leftOut: Number(response.headers.get("Lichen-Left-Out")) };
  }
}

/** @param {store.Summary} summary @param {ArrayBuffer} bytes */
async function reopen(summary, bytes) {
  const opened = await upload(summary, bytes);
  if (opened.segments.length === summary.total) return opened;
  throw new Error(`The engine ${summary.engine.name} now divides ${summary.name} differently; serve the former one.`);
}
