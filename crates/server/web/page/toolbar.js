// The controls that choose a review's segments, and its counts.

import { byId, capitalised, fill, find, make } from "./dom.js";
import { passes } from "./order.js";
import { findingsOf } from "./segment.js";

/** @import {Job} from "./job.js" */

const [filter, file] = [find("filter", HTMLSelectElement), find("file-filter", HTMLSelectElement)];
const order = find("order", HTMLSelectElement);
export const search = find("search", HTMLInputElement);

export const choice = () => ({ filter: filter.value, file: file.value, order: order.value, search: search.value });

/** @param {() => void} arrange */
export function onChoice(arrange) {
  filter.onchange = file.onchange = order.onchange = search.oninput = arrange;
}

/** @param {string} [wanted] The filter. */
export function resetChoice(wanted = "all") {
  [filter.value, file.value, search.value] = [wanted, "", ""];
}

/** Gives a list other options, unless it has just these: a list that is open would close. @param {Element} list @param {string[][]} options */
function offer(list, options) {
  const [present, value] = [Array.from(list.querySelectorAll("option"), (one) => one.value), filter.value];
  if (options.map(([one]) => one).join("\n") === present.join("\n")) return;
  fill(list, ...options.map(([value, label]) => make("option", { value }, label)));
  filter.value = value;
  if (!filter.value) filter.value = "all";
}

/** @param {Job} job */
export function listFiles({ segments }) {
  const [files, value] = [[...new Set(segments.flatMap((segment) => segment.about.file ?? []))], file.value];
  offer(file, [["", "All files"], ...files.map((name) => [name, name])]);
  file.value = files.includes(value) ? value : "";
  file.hidden = files.length < 2;
}

/** @param {Job} job */
export function showCounts({ segments }) {
  const [total, confirmed] = [segments.length, segments.filter((segment) => segment.isConfirmed).length];
  byId("tally").textContent = `${confirmed.toLocaleString("en")} of ${total.toLocaleString("en")} confirmed`;
  Object.assign(find("done", HTMLProgressElement), { max: total, value: confirmed });
  const kinds = new Set(
    segments
      .filter((one) => one.findings.length > 0)
      .flatMap(findingsOf)
      .map(({ kind }) => kind),
  );
  if (/^finding:./.test(filter.value)) kinds.add(filter.value.slice("finding:".length));
  const labelled = [...kinds].sort().map((kind) => [`finding:${kind}`, capitalised(kind.replace("-", " "))]);
  offer(byId("kinds"), [["finding:", "Any finding"], ...labelled]);
  const conflicts = segments.filter((segment) => passes(segment, "conflict")).length;
  byId("show-conflicts").hidden = conflicts === 0;
  byId("show-conflicts").textContent = `${conflicts} to settle`;
}
