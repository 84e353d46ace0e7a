// Hands the reviews that an earlier Lichen kept in this browser over to the server.

import { call } from "./api.js";
import { messageOf } from "./dom.js";
import { upload } from "./job.js";

/**
 * @import {Engine, Listing, Saved} from "./api.js"
 * @typedef {{id: string, name: string, engine: Engine, total: number}} Summary
 * @typedef {{place: number, own: string | null, isConfirmed: boolean}} Work
 */

const DATABASE = "lichen";
const STORES = ["summaries", "files", "work"];
/** The edits in one request, whose size is limited. */
const AT_ONCE = 500;

/** @template Result @param {IDBRequest<Result>} request @returns {Promise<Result>} */
const resultOf = (request) =>
  new Promise((resolve, reject) => {
    request.onsuccess = () => resolve(request.result);
    request.onerror = () => reject(request.error);
  });

/** The browser's copy is deleted only once the server has all of it. @param {IDBDatabase} database @param {Summary} summary */
async function handOver(database, { id, name, engine, total }) {
  const [reading, allWork] = [database.transaction(STORES), IDBKeyRange.bound([id, 0], [id, Infinity])];
  /** @type {[ArrayBuffer, Work[]]} */
  const [bytes, work] = await Promise.all([
    resultOf(reading.objectStore("files").get(id)),
    resultOf(reading.objectStore("work").getAll(allWork)),
  ]);
  await upload(new File([bytes], name), engine, id);
  /** @type {Listing} */
  const { segments } = await call(`workbench/reviews/${id}`);
  if (segments.length !== total) throw new Error(`it needs the engine ${engine.name} as that was; serve it`);
  const edits = work.flatMap(({ place, own, isConfirmed }) => {
    const state = segments[place]?.state;
    const isNew = state && !state.is_kept && (own !== state.text || isConfirmed !== Boolean(state.is_confirmed));
    return isNew && own !== null ? { id: state.id, base: state.version, text: own, confirms: isConfirmed } : [];
  });
  while (edits.length > 0) {
    const change = { tab: "handover", kind: "import", edits: edits.splice(0, AT_ONCE) };
    /** @type {Saved} */
    const { outcomes } = await call(`workbench/reviews/${id}/edits`, { change });
    if (!outcomes.every((outcome) => outcome.is_saved)) throw new Error("another tab is changing it; reload the page");
  }
  const writing = database.transaction(STORES, "readwrite");
  await Promise.all(
    STORES.map((store) => resultOf(writing.objectStore(store).delete(store === "work" ? allWork : id))),
  );
}

/** Returns what is to be said of each review that stays in the browser. */
export async function handOverReviews() {
  if (!(await indexedDB.databases()).some(({ name }) => name === DATABASE)) return [];
  const database = await resultOf(indexedDB.open(DATABASE));
  const problems = [];
  /** @type {Summary[]} */
  const summaries = await resultOf(database.transaction("summaries").objectStore("summaries").getAll());
  for (const summary of summaries) {
    try {
      await handOver(database, summary);
    } catch (cause) {
      problems.push(`Your work on ${summary.name} is still in this browser alone: ${messageOf(cause)}.`);
    }
  }
  database.close();
  return problems;
}
