// A search among an engine's pairs or terms, with its results.

import { counted, fill, make, messageOf, settled } from "./dom.js";
import { marked } from "./marks.js";

/**
 * @import {Writing} from "./row.js"
 * @typedef {{source: string, target: string, origin: string}} Pair
 * @typedef {object} Source
 * @property {string} noun
 * @property {Writing} writing
 * @property {(query: string) => Promise<{total: number, found: Pair[]}>} find
 * @property {(pair: Pair) => HTMLElement} button What can be done with a pair.
 */

/** @param {string} text @param {string} query @param {Writing["to"]} writing */
function cell(text, query, writing) {
  const at = query ? text.toLowerCase().indexOf(query.toLowerCase()) : -1;
  const start = Array.from(text.slice(0, at)).length;
  const marks = at < 0 ? [] : [{ start, end: start + Array.from(query).length, className: "linked" }];
  return make("span", { className: "text", ...writing }, marked(text, marks));
}

export class PairSearch {
  /** @type {Source | undefined} */
  #source;
  refresh;

  /** @param {HTMLInputElement} field @param {HTMLElement} results */
  constructor(field, results) {
    this.refresh = settled(150, async () => {
      const [source, query] = [this.#source, field.value.trim()];
      if (!source) return;
      const answer = await source
        .find(query)
        .catch((cause) => fill(results, make("p", { className: "problem" }, messageOf(cause))));
      if (!answer || source !== this.#source) return;
      const line = (/** @type {Pair} */ pair) =>
        make(
          "li",
          {},
          cell(pair.source, query, source.writing.from),
          cell(pair.target, query, source.writing.to),
          make("small", {}, make("bdi", {}, pair.origin)),
          source.button(pair),
        );
      const part = answer.found.length < answer.total ? `; the newest ${answer.found.length} are shown` : "";
      const count = make("p", { className: "quiet", role: "status" }, counted(answer.total, source.noun), part);
      fill(results, count, make("ul", { className: "pairs" }, ...answer.found.map(line)));
    });
    field.oninput = this.refresh;
    this.clear = () => fill(results);
  }

  /** @param {Source} source */
  show(source) {
    this.#source = source;
    this.clear();
    this.refresh();
  }
}
