// Asks for drafts a chunk at a time: first those in sight, then those that a lesson bears on, and then the rest.

import { pause, Refusal } from "./api.js";
import { clearComplaint, complain } from "./dom.js";

/** @import {Job, Segment} from "./job.js" */

const FIRST_CHUNK = 8;
const LARGEST_CHUNK = 128;
/** In milliseconds. A chunk that took longer would keep a refreshed draft waiting. */
const CHUNK_TIME = 700;
const AFTER_FAILURE = 3000;

export class Drafting {
  #job;
  #inSight;
  #size = FIRST_CHUNK;
  #isRunning = false;
  #isStopped = false;
  /** Those that the engine failed on, and that must not hold up the others. @type {Set<Segment>} */
  #failed = new Set();

  /** @param {Job} job @param {() => Segment[]} inSight */
  constructor(job, inSight) {
    this.#job = job;
    this.#inSight = inSight;
  }

  #next() {
    const { segments, lessons } = this.#job;
    const isOpen = (/** @type {Segment} */ one) => !one.isConfirmed && !this.#failed.has(one);
    const seen = this.#inSight().filter((one) => isOpen(one) && one.lessons < lessons);
    if (seen.length > 0) return seen.slice(0, this.#size);
    const open = segments.filter(isOpen);
    return [...open.filter((one) => one.isStale), ...open.filter((one) => !one.draft)].slice(0, this.#size);
  }

  /** Goes on until nothing is left to draft. */
  async wake() {
    if (this.#isRunning) return;
    this.#isRunning = true;
    let isCutOff = false;
    for (let chunk = this.#next(); chunk.length > 0 && !this.#isStopped; chunk = this.#next()) {
      const began = performance.now();
      try {
        await this.#job.draft(chunk);
        const fitting = Math.round((chunk.length * CHUNK_TIME) / (1 + performance.now() - began));
        this.#size = Math.max(FIRST_CHUNK, Math.min(fitting, 2 * this.#size, LARGEST_CHUNK));
        if (isCutOff) clearComplaint();
        isCutOff = false;
      } catch (cause) {
        if (!isCutOff) complain(cause);
        isCutOff = !(cause instanceof Refusal && [400, 500].includes(cause.status));
        if (!isCutOff) chunk.forEach((one) => this.#failed.add(one));
        await pause(AFTER_FAILURE);
      }
    }
    this.#isRunning = false;
  }

  stop() {
    this.#isStopped = true;
  }
}
