// The review of a file: joins the list, the editor and the side panel to a job.

import { byId, complain, counted, find, make, settled } from "./dom.js";
import { Drafting } from "./drafting.js";
import { Editor } from "./editor.js";
import { Inspector } from "./inspector.js";
import { nameOf, pairName, writtenIn } from "./languages.js";
import { List } from "./list.js";
import { chosen, isOutOfOrder, sorted } from "./order.js";
import { paintRow } from "./row.js";

/** @import {Job, Segment} from "./job.js" */

const [filter, order] = [find("filter", HTMLSelectElement), find("order", HTMLSelectElement)];
const [search, scroller, status] = [find("search", HTMLInputElement), byId("scroller"), byId("status")];
const editor = new Editor();
const inspector = new Inspector(editor);
/** @type {List<Segment>} */
const list = new List(scroller, byId("rows"), (segment, row) => {
  if (open)
    paintRow(row, segment, open.writing, segment === list.pinned ? { editor: editor.element, links } : undefined);
});

/** @type {{job: Job, drafting: Drafting, writing: import("./row.js").Writing} | undefined} */
let open;
/** The source's words for the one at the caret. @type {import("./api.js").Span[]} */
let links = [];
/** Until the translator does something, the draft that most needs review so far is brought to the top. */
let isTouched = false;

const choice = () => ({ filter: filter.value, order: order.value, search: search.value });

/** @param {Job} job */
export function openReview(job) {
  const { name, engine, active } = job.summary;
  const drafting = new Drafting(job, () => list.items.slice(list.sight.start, list.sight.end));
  open = { job, drafting, writing: { from: writtenIn(engine.from), to: writtenIn(engine.to) } };
  document.title = `${name} – Lichen`;
  byId("file-name").textContent = name;
  byId("file-engine").textContent = `${engine.name} · ${pairName(engine)}`;
  byId("source-language").textContent = nameOf(engine.from);
  byId("target-language").textContent = nameOf(engine.to);
  [filter.value, search.value, status.textContent, isTouched] = ["all", "", "", active !== undefined];
  job.onChange = follow;
  arrange(job.segments[active ?? -1]);
  editor.field.focus({ preventScroll: true });
}

export function closeReview() {
  if (!open) return;
  open.drafting.stop();
  open.job.onChange = () => {};
  open = list.pinned = undefined;
  list.show([]);
}

/** Chooses and sorts the rows anew. @param {Segment} [wanted] The one to edit, if not the first. */
function arrange(wanted) {
  if (!open) return;
  list.show(chosen(open.job.segments, choice()));
  byId("no-rows").hidden = list.items.length > 0;
  activate(wanted && list.items.includes(wanted) ? wanted : list.items[0]);
  showCounts(open.job);
  open.drafting.wake();
}

/** @param {Segment | undefined} segment */
function activate(segment) {
  const before = list.pinned;
  if (open && segment !== before) {
    [list.pinned, links] = [segment, []];
    inspector.clear();
    if (segment) editor.open(open.job, segment, open.writing.to);
    list.repaint([before ?? [], segment ?? []].flat());
    inspectSoon();
  }
  if (segment) list.reveal(segment);
}

/** @param {Segment | undefined} segment */
function goTo(segment) {
  if (!segment || !open) return;
  open.job.summary.active = segment.place;
  activate(segment);
  editor.field.focus({ preventScroll: true });
}

const inspectSoon = settled(40, async () => {
  const [asked, segment] = [open, list.pinned];
  const details = segment && (await asked?.job.details(segment));
  if (details && asked && segment === list.pinned) inspector.show(segment, details, asked.writing);
});

/** @param {Segment[]} changed */
function follow(changed) {
  if (!open) return;
  if (list.pinned && changed.includes(list.pinned)) editor.refresh();
  list.repaint(changed);
  const [shown, hasFocus] = [list.items, document.activeElement === editor.field];
  // Drafts can come between a scroll and its event.
  isTouched ||= scroller.scrollTop > 0;
  if (!isTouched) {
    arrange();
    if (hasFocus) editor.field.focus({ preventScroll: true });
  } else if (changed.some((segment) => segment !== list.pinned)) {
    // Nothing that the translator has seen may move.
    const seen = Math.max(list.sight.end, list.pinned ? shown.indexOf(list.pinned) + 1 : 0);
    list.show([...shown.slice(0, seen), ...sorted(shown.slice(seen), choice())]);
  }
  showCounts(open.job);
  open.drafting.wake();
}

/** @param {Job} job */
function showCounts({ summary: { confirmed, total }, segments }) {
  byId("tally").textContent = `${confirmed.toLocaleString("en")} of ${total.toLocaleString("en")} confirmed`;
  Object.assign(find("done", HTMLProgressElement), { max: total, value: confirmed });
  const left = segments.filter((one) => !one.isConfirmed && (!one.draft || one.isStale)).length;
  byId("drafting").textContent = left > 0 ? `Drafting ${counted(left, "segment")}…` : "";
  byId("sort").hidden = !isOutOfOrder(list.items, choice());
}

/** @param {boolean} isLearned @param {string[]} enforced What the engine says of the words that it will now enforce. */
function goOn(isLearned, enforced) {
  const [shown, confirmed] = [list.items, list.pinned];
  if (!confirmed || !open) return;
  const at = shown.indexOf(confirmed);
  const next = [...shown.slice(at), ...shown.slice(0, at)].find((segment) => !segment.isConfirmed);
  const outcome = isLearned ? "confirmed and learned" : "confirmed, but your key may not teach the engine";
  const isAll = open.job.summary.confirmed === open.job.summary.total;
  const news = isAll ? "All confirmed. The file is ready." : `Segment ${confirmed.place + 1} is ${outcome}.`;
  status.textContent = [news, ...enforced.map((line) => `${line}.`)].join(" ");
  if (next) goTo(next);
  else if (isAll) byId("download").focus();
}

async function download() {
  if (!open) return;
  const { job } = open;
  const { blob, leftOut } = await job.file();
  const name = job.summary.name.replace(/\.gz$/i, "").replace(/\.pot$/i, ".po");
  const link = make("a", { href: URL.createObjectURL(blob), download: name });
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), 60_000);
  const waiting = job.segments.filter((segment) => segment.own === null && !segment.draft).length;
  status.textContent = `Downloaded${waiting > 0 ? `, with ${counted(waiting, "segment")} not drafted yet` : ""}.`;
  if (leftOut > 0) complain(`The file lacks ${counted(leftOut, "draft")} with broken tags; mend and confirm them.`);
}

/** Returns whether it was a shortcut. @param {KeyboardEvent} event */
function obey({ key, code, ctrlKey, metaKey, altKey, shiftKey, target }) {
  const [isCommand, step] = [(ctrlKey || metaKey) && !altKey && !shiftKey, { ArrowDown: 1, ArrowUp: -1 }[key]];
  // By the key's place, since some layouts need Shift for a digit, and some have no Latin letters.
  const offer = isCommand && code.startsWith("Digit") && inspector.offers[Number(code.at(-1)) - 1];
  const letter = /^[a-z]$/i.test(key) ? key.toLowerCase() : code.replace("Key", "").toLowerCase();
  if (step && altKey && list.pinned && !(target instanceof HTMLSelectElement)) {
    goTo(list.items[list.items.indexOf(list.pinned) + step]);
  } else if (offer) offer();
  else if (isCommand && letter === "s") download().catch(complain);
  else if (isCommand && letter === "f") {
    search.focus();
    search.select();
  } else if (key === "Enter" && target === search) goTo(list.pinned);
  else return false;
  return true;
}

document.addEventListener("keydown", (event) => {
  if (open && !event.isComposing && !document.querySelector("dialog[open]") && obey(event)) event.preventDefault();
});
for (const kind of ["keydown", "beforeinput", "pointerdown", "wheel"]) {
  document.addEventListener(kind, () => (isTouched = true), { capture: true, passive: true });
}
scroller.addEventListener("click", ({ target }) => {
  const row = target instanceof Element && target.closest(".row:not(.active)");
  if (row instanceof HTMLElement && getSelection()?.type !== "Range")
    goTo(open?.job.segments[Number(row.dataset.place)]);
});
list.onScroll = () => open?.drafting.wake();
editor.onConfirmed = goOn;
editor.onCaret = () => {
  links = inspector.followCaret();
  if (list.pinned) list.repaint([list.pinned]);
};
filter.onchange = order.onchange = search.oninput = () => arrange();
byId("sort").onclick = () => {
  arrange();
  goTo(list.pinned);
};
byId("download").onclick = () => download().catch(complain);
