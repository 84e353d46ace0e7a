// What a segment's file and project say about it: its key, its comment, its earlier source, findings and other languages.

import { capitalised, counted, fill, make, section } from "./dom.js";
import { nameOf, writtenIn } from "./languages.js";
import { differences } from "./marks.js";
import { findingsOf, textOf } from "./segment.js";

/**
 * @import {Child} from "./dom.js"
 * @import {Writing} from "./row.js"
 * @import {Segment} from "./segment.js"
 * @typedef {{references: string[], others: [string, string[]][]}} Known
 */

/** Other languages beyond this many are folded away. */
const MOST_OTHERS = 4;

/** @param {[string, Child][]} facts */
function listed(facts) {
  const given = facts.filter(([, value]) => value);
  return (
    given.length > 0 &&
    make("dl", {}, ...given.flatMap(([name, value]) => [make("dt", {}, name), make("dd", {}, value)]))
  );
}

/** @param {string | undefined} text */
const isolated = (text) => text && make("bdi", {}, text);

/** Shows all but the other languages. @param {HTMLElement} element @param {Segment} segment @param {Writing} writing @param {Known} [known] */
export function showAbout(element, segment, writing, known) {
  const [{ key, context, comment, file, max_length: most }, { previous, stored }] = [segment.about, segment.state];
  const length = Array.from(textOf(segment)).length;
  const facts = listed([
    ["Comment", isolated(comment)],
    ["Key", key !== segment.source && isolated(key)],
    ["Context", isolated(context)],
    [
      "Length",
      most !== undefined &&
        make("span", { className: length > most ? "over" : "" }, `${length} of ${counted(most, "character")}`),
    ],
    ["File", isolated(file)],
    ["Source", isolated(known?.references.join("\n"))],
  ]);
  const held = !segment.isConfirmed && textOf(segment) === stored?.text && stored.problem;
  const doubts = [
    ...findingsOf(segment),
    ...(held ? [{ message: `a sync held this draft back, as ${held}`, is_error: false }] : []),
  ];
  /** @param {{message: string, is_error: boolean}} doubt */
  const line = ({ message, is_error: isError }) =>
    make("p", { className: isError ? "problem" : "problem mild" }, make("span", {}, capitalised(message)));
  fill(
    element,
    doubts.length > 0 && section("Findings", ...doubts.map(line)),
    previous &&
      !segment.isConfirmed &&
      section(
        "The source has changed",
        make("p", { className: "text", ...writing.from }, ...differences(previous[0], segment.source, "both")),
        make("small", {}, "Its translation was"),
        make("p", { className: "text", ...writing.to }, previous[1].trim()),
      ),
    facts && section("About", facts),
  );
}

/** @param {HTMLElement} element @param {Known} [known] */
export function showOthers(element, known) {
  /** @type {[string, Child][]} */
  const lines = (known?.others ?? []).map(([tag, forms]) => [
    nameOf(tag),
    make("div", writtenIn(tag), forms.map((form) => form.trim()).join("\n")),
  ]);
  const rest = lines.splice(MOST_OTHERS);
  const more = rest.length > 0 && make("details", {}, make("summary", {}, `${rest.length} more`), listed(rest));
  fill(element, lines.length > 0 && section("Other languages", listed(lines), more));
}
