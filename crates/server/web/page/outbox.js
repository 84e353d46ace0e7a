// The typing that the server has not acknowledged yet. A copy in the browser outlasts a crash or a server that is away.

/** @typedef {{text: string | null, base: string, tab: string, settles?: boolean}} Unsent */

export class Outbox {
  /** By segment. @type {Map<string, Unsent>} */
  entries = new Map();
  #prefix;
  /** The names under which the copies are stored. Each tab has its own. @type {Map<string, string>} */
  #names = new Map();

  /** @param {string} review */
  constructor(review) {
    this.#prefix = `unsent ${review} `;
    for (const name of Object.keys(localStorage).filter((name) => name.startsWith(this.#prefix))) {
      const id = name.slice(this.#prefix.length).split(" ")[0] ?? "";
      this.entries.set(id, JSON.parse(localStorage.getItem(name) ?? ""));
      this.#names.set(id, name);
    }
  }

  /** @param {string} id @param {Unsent} unsent */
  put(id, unsent) {
    const name = `${this.#prefix}${id} ${unsent.tab}`;
    if (this.#names.get(id) !== name) this.remove(id);
    this.entries.set(id, unsent);
    this.#names.set(id, name);
    try {
      localStorage.setItem(name, JSON.stringify(unsent));
    } catch {
      // The browser's storage is full or switched off, and the server still gets the text within a second.
    }
  }

  /** @param {string} id */
  remove(id) {
    localStorage.removeItem(this.#names.get(id) ?? "");
    this.entries.delete(id);
    this.#names.delete(id);
  }
}
