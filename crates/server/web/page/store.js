// Keeps files and the work on them in the browser's own database.

/**
 * @typedef {object} Summary
 * @property {string} id
 * @property {string} name
 * @property {import("./api.js").Engine} engine
 * @property {number} total
 * @property {number} confirmed
 * @property {number} time
 * @property {number} [active] The place of the segment that was last open.
 *
 * @typedef {object} Work What has become of a segment.
 * @property {string | null} own The translator's text, or the file's. It outranks the draft.
 * @property {boolean} isConfirmed
 * @property {import("./api.js").Draft | null} draft
 * @property {boolean} isStale Whether the engine has since learned something that bears on the draft.
 */

const STORES = ["summaries", "files", "work"];

/** @type {Promise<IDBDatabase> | undefined} */
let database;

/** @template Result @param {IDBRequest<Result>} request @returns {Promise<Result>} */
const resultOf = (request) =>
  new Promise((resolve, reject) => {
    request.onsuccess = () => resolve(request.result);
    request.onerror = () => reject(request.error);
  });

/** @param {IDBTransactionMode} mode */
async function begin(mode) {
  if (!database) {
    const request = indexedDB.open("lichen", 1);
    request.onupgradeneeded = () => STORES.forEach((name) => request.result.createObjectStore(name));
    database = resultOf(request);
  }
  return (await database).transaction(STORES, mode);
}

/** @param {(transaction: IDBTransaction) => void} change */
async function write(change) {
  const transaction = await begin("readwrite");
  change(transaction);
  transaction.commit();
  await new Promise((resolve, reject) => {
    transaction.oncomplete = resolve;
    transaction.onabort = () =>
      reject(new Error(`The browser could not keep your work (${transaction.error?.name}); download the file now.`));
  });
}

/** @param {string} id */
const allOf = (id) => IDBKeyRange.bound([id, 0], [id, Infinity]);

/** Newest first. @returns {Promise<Summary[]>} */
export async function summaries() {
  const all = await resultOf((await begin("readonly")).objectStore("summaries").getAll());
  return all.sort((a, b) => b.time - a.time);
}

/** @param {string} id @returns {Promise<[Summary | undefined, ArrayBuffer, (Work & {place: number})[]]>} */
export async function load(id) {
  const transaction = await begin("readonly");
  return Promise.all([
    resultOf(transaction.objectStore("summaries").get(id)),
    resultOf(transaction.objectStore("files").get(id)),
    resultOf(transaction.objectStore("work").getAll(allOf(id))),
  ]);
}

/** @param {Summary} summary @param {ArrayBuffer} bytes */
export const add = (summary, bytes) =>
  write((transaction) => {
    transaction.objectStore("summaries").put(summary, summary.id);
    transaction.objectStore("files").put(bytes, summary.id);
  });

/** @param {Summary} summary @param {(Work & {place: number})[]} changed */
export const save = (summary, changed) =>
  write((transaction) => {
    transaction.objectStore("summaries").put(summary, summary.id);
    for (const { place, own, isConfirmed, draft, isStale } of changed) {
      transaction.objectStore("work").put({ place, own, isConfirmed, draft, isStale }, [summary.id, place]);
    }
  });

/** @param {string} id */
export const remove = (id) =>
  write((transaction) => {
    transaction.objectStore("summaries").delete(id);
    transaction.objectStore("files").delete(id);
    transaction.objectStore("work").delete(allOf(id));
  });
