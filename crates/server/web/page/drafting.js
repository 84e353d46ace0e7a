// Asks for drafts a chunk at a time: first those in sight, then those that a lesson bears on, and then the rest.

import { NO_ENGINE, pause, PREPARING, Refusal } from "./api.js";
import { complain, counted } from "./dom.js";
import { SYNCED } from "./segment.js";

/**
 * @import {Job} from "./job.js"
 * @import {Segment} from "./segment.js"
 */

const FIRST_CHUNK = 8;
const LARGEST_CHUNK = 128;
/** In milliseconds. A chunk that took longer would keep a refreshed draft waiting. */
const CHUNK_TIME = 700;
const [AFTER_FAILURE, WHILE_PREPARING] = [3000, 300];

export class Drafting {
  /** Is called when the engine has become ready, or has turned out to be missing. */
  onEngine = () => {};
  /** Why there are no drafts for now. */
  #obstacle = "";
  #job;
  #inSight;
  #size = FIRST_CHUNK;
  #isRunning = false;
  #isStopped = false;
  #isRanked = false;
  /** Those that the engine failed on, and that must not hold up the others. @type {Set<Segment>} */
  #failed = new Set();

  /** @param {Job} job @param {() => Segment[]} inSight */
  constructor(job, inSight) {
    this.#job = job;
    this.#inSight = inSight;
  }

  /** What the translator is told of the drafting. */
  get progress() {
    const left = this.#job.segments.filter((one) => this.#isOpen(one) && (!one.draft || one.isOutdated)).length;
    return this.#obstacle || (left > 0 ? `Drafting ${counted(left, "segment")}…` : "");
  }

  /** @param {Segment} one */
  #isOpen = (one) => !one.isConfirmed && !this.#failed.has(one);

  #next() {
    const { segments, lessons } = this.#job;
    const isOld = (/** @type {Segment} */ one) =>
      one.draft?.origin === SYNCED ? one.isOutdated : one.lessons < lessons;
    const seen = this.#inSight().filter((one) => this.#isOpen(one) && isOld(one));
    if (seen.length > 0) return seen.slice(0, this.#size);
    const open = segments.filter(this.#isOpen);
    return [...open.filter((one) => one.isOutdated), ...open.filter((one) => !one.draft)].slice(0, this.#size);
  }

  /** Goes on until nothing is left to draft. */
  async wake() {
    if (this.#isRunning) return;
    this.#isRunning = true;
    for (let chunk = this.#next(); (chunk.length > 0 || !this.#isRanked) && !this.#isStopped; chunk = this.#next()) {
      try {
        await (this.#isRanked ? this.#draft(chunk) : this.#job.rankByUse());
        this.#isRanked = true;
        this.#note("");
      } catch (cause) {
        const status = cause instanceof Refusal ? cause.status : 500;
        if (status === PREPARING) this.#note("Preparing the engine…");
        else if (status === NO_ENGINE && cause instanceof Error) this.#note(`No drafts: ${cause.message}.`);
        else if ([400, 500].includes(status)) {
          complain(cause);
          this.#isRanked = true;
          chunk.forEach((one) => this.#failed.add(one));
        }
        await pause(status === PREPARING ? WHILE_PREPARING : AFTER_FAILURE);
      }
    }
    this.#isRunning = false;
  }

  /** @param {Segment[]} chunk */
  async #draft(chunk) {
    const began = performance.now();
    await this.#job.draft(chunk);
    const fitting = Math.round((chunk.length * CHUNK_TIME) / (1 + performance.now() - began));
    this.#size = Math.max(FIRST_CHUNK, Math.min(fitting, 2 * this.#size, LARGEST_CHUNK));
  }

  /** @param {string} obstacle */
  #note(obstacle) {
    if (obstacle === this.#obstacle || this.#isStopped) return;
    this.#obstacle = obstacle;
    this.onEngine();
  }

  stop() {
    this.#isStopped = true;
  }
}
