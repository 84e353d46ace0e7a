// The review of a file or of a project's language: joins the list, the editor and the side panel to a job.

import { ignoreAbsence } from "./api.js";
import { addTerm, confirmSelected, download, replace, searchMemory, undo } from "./commands.js";
import { byId, complain, fill, find, make, settled } from "./dom.js";
import { Drafting } from "./drafting.js";
import { Editor } from "./editor.js";
import { Inspector } from "./inspector.js";
import { nameOf, pairName, writtenIn } from "./languages.js";
import { List } from "./list.js";
import { chosen, isOutOfOrder, sorted } from "./order.js";
import { paintRow } from "./row.js";
import { messageOf } from "./segment.js";
import { choice, listFiles, onChoice, resetChoice, search, showCounts } from "./toolbar.js";

/**
 * @import {Job} from "./job.js"
 * @import {Segment} from "./segment.js"
 * @typedef {(desk: import("./commands.js").Desk) => Promise<string>} Command
 */

/** Each command's button and letter. @type {[Command, string, string?][]} */
const COMMANDS = [
  [download, "download", "s"],
  [undo, "undo", "z"],
  [replace, "show-replace", "h"],
  [searchMemory, "show-memory", "k"],
  [addTerm, "show-term", "g"],
  [confirmSelected, "confirm-selected"],
];

const [scroller, status, selectAll] = [byId("scroller"), byId("status"), find("select-all", HTMLInputElement)];
const editor = new Editor();
const inspector = new Inspector(editor);
/** @type {List<Segment>} */
const list = new List(scroller, byId("rows"), (segment, row) => {
  if (open) paintRow(row, segment, open, segment === list.pinned ? { editor: editor.element, links } : undefined);
});

/** @type {{job: Job, drafting: Drafting, writing: import("./row.js").Writing} | undefined} */
let open;
/** The source's words for the one at the caret. @type {import("./api.js").Span[]} */
let links = [];
/** Until the translator does something, the draft that most needs review so far is brought to the top. */
let isTouched = false;

/** @param {Job} job */
export function openReview(job) {
  const { name, engine, from, to, may_teach: mayTeach } = job.about;
  const drafting = new Drafting(job, () => list.items.slice(list.sight.start, list.sight.end));
  open = { job, drafting, writing: { from: writtenIn(from), to: writtenIn(to) } };
  document.title = `${name} – Lichen`;
  byId("file-name").textContent = name;
  byId("file-engine").textContent = [engine, pairName(job.about)].filter(Boolean).join(" · ");
  byId("source-language").textContent = nameOf(from);
  byId("target-language").textContent = nameOf(to);
  byId("download").hidden = job.isProject;
  byId("show-term").hidden = byId("show-memory").hidden = !mayTeach;
  byId("show-replace").hidden = !job.mayChange;
  const active = job.segments.find(({ id }) => id === localStorage.getItem(`active ${job.id}`));
  [status.textContent, isTouched] = ["", active?.isConfirmed === false];
  resetChoice(job.isProject && job.segments.some((segment) => !segment.isConfirmed) ? "open" : "all");
  listFiles(job);
  job.onChange = follow;
  job.onReload = reload;
  drafting.onEngine = () => {
    follow([]);
    inspectSoon();
  };
  arrange(isTouched ? active : undefined);
  editor.field.focus({ preventScroll: true });
  job.follow().catch(complain);
  job.findFaults().catch(ignoreAbsence).catch(complain);
}

export function closeReview() {
  if (!open) return;
  open.drafting.stop();
  open.job.close();
  open = list.pinned = undefined;
  list.show([]);
}

/** Takes in another list of segments. The one that is being edited stays where it is. */
function reload() {
  if (!open) return;
  const [hasFocus, present] = [document.activeElement === editor.field, new Set(open.job.segments)];
  const kept = list.items.filter((segment) => present.has(segment));
  listFiles(open.job);
  list.show([...new Set([...kept, ...chosen(open.job.segments, choice())])]);
  if (!list.pinned || !present.has(list.pinned)) activate(list.items[0]);
  follow(list.items);
  if (hasFocus) editor.field.focus({ preventScroll: true });
}

/** Chooses and sorts the rows anew. @param {Segment} [wanted] The one to edit, if not the first. */
function arrange(wanted) {
  if (!open) return;
  list.show(chosen(open.job.segments, choice()));
  activate(wanted && list.items.includes(wanted) ? wanted : list.items[0]);
  showProgress();
}

/** @param {Segment | undefined} segment */
function activate(segment) {
  const before = list.pinned;
  if (open && segment !== before) {
    [list.pinned, links] = [segment, []];
    inspector.open(segment, open.writing);
    if (segment) editor.open(open.job, segment, open.writing.to);
    list.repaint([before ?? [], segment ?? []].flat());
    inspectSoon();
    lookAroundSoon();
  }
  if (segment) list.reveal(segment);
}

/** @param {Segment | undefined} segment */
function goTo(segment) {
  if (!segment || !open) return;
  localStorage.setItem(`active ${open.job.id}`, segment.id);
  if (!list.items.includes(segment)) list.show([segment, ...list.items]);
  activate(segment);
  editor.field.focus({ preventScroll: true });
}

const inspectSoon = settled(40, async () => {
  const [asked, segment] = [open, list.pinned];
  const details = segment && (await asked?.job.details(segment).catch(ignoreAbsence));
  if (details && segment === list.pinned) inspector.showDetails(details);
});

const lookAroundSoon = settled(20, async () => {
  const segment = list.pinned;
  const known = segment && (await open?.job.askAbout("surroundings", segment).catch(ignoreAbsence));
  if (known && segment === list.pinned) inspector.showSurroundings(known);
});

/** @param {Segment[]} changed */
function follow(changed) {
  if (!open) return;
  if (list.pinned && changed.includes(list.pinned)) {
    editor.refresh();
    inspector.refresh();
  }
  list.repaint(changed);
  const [shown, hasFocus] = [list.items, document.activeElement === editor.field];
  // Drafts can come between a scroll and its event.
  isTouched ||= scroller.scrollTop > 0;
  if (!isTouched || shown.length === 0) {
    arrange();
    if (hasFocus) editor.field.focus({ preventScroll: true });
  } else if (changed.some((segment) => segment !== list.pinned)) {
    // Nothing that the translator has seen may move.
    const seen = Math.max(list.sight.end, list.pinned ? shown.indexOf(list.pinned) + 1 : 0);
    list.show([...shown.slice(0, seen), ...sorted(shown.slice(seen), choice())]);
  }
  showProgress();
}

function showProgress() {
  if (!open) return;
  const [{ job, drafting }, shown] = [open, list.items];
  showCounts(job);
  byId("drafting").textContent = drafting.progress;
  byId("no-rows").hidden = shown.length > 0;
  byId("sort").hidden = !isOutOfOrder(shown, choice());
  find("undo", HTMLButtonElement).disabled = job.actions === 0;
  const selectable = shown.filter((segment) => !segment.isConfirmed);
  const selected = selectable.filter((segment) => segment.isSelected).length;
  Object.assign(selectAll, { checked: selected > 0, indeterminate: selected > 0 && selected < selectable.length });
  selectAll.disabled = selectable.length === 0 || !job.mayChange;
  byId("confirm-selected").hidden = selected === 0;
  byId("confirm-selected").textContent = `Confirm ${selected.toLocaleString("en")} selected`;
  const troubles = byId("troubles");
  // A screen reader would say them again.
  if (troubles.textContent !== job.troubles.join(""))
    fill(troubles, ...job.troubles.map((line) => make("p", { className: "problem" }, line)));
  drafting.wake();
}

/**
 * Goes on from a confirmed segment, to its message's other forms first.
 * @param {string | null} unlearned Why the engine has not learned it.
 */
async function goOn(unlearned) {
  const [shown, confirmed, job] = [list.items, list.pinned, open?.job];
  if (!confirmed || !job) return;
  const at = shown.indexOf(confirmed);
  const form = job.isProject && job.segments.find((one) => !one.isConfirmed && messageOf(one) === messageOf(confirmed));
  const next = form || [...shown.slice(at), ...shown.slice(0, at)].find((segment) => !segment.isConfirmed);
  const reason = job.about.may_teach ? unlearned : "your key may not teach the engine";
  const isAll = job.segments.every((segment) => segment.isConfirmed);
  const news = isAll
    ? "All confirmed."
    : `Segment ${confirmed.place + 1} is confirmed${reason ? `, but ${reason}` : " and learned"}.`;
  status.textContent = news;
  if (next) goTo(next);
  else if (isAll) byId("download").focus();
  /** @type {string[] | void} */
  const enforced = reason ? [] : await job.askAbout("enforced", confirmed).catch(ignoreAbsence).catch(complain);
  if (status.textContent === news) status.textContent = [news, ...(enforced ?? []).map((line) => `${line}.`)].join(" ");
}

/** @param {Command} command */
async function run(command) {
  if (!open) return;
  const news = await command({ ...open, editor, shown: list.items, goTo }).catch(complain);
  status.textContent = news || "";
  follow(list.items);
  if (news) inspectSoon();
}

/** Returns whether it was a shortcut. @param {KeyboardEvent} event */
function obey({ key, code, ctrlKey, metaKey, altKey, shiftKey, target }) {
  const [isCommand, step] = [(ctrlKey || metaKey) && !altKey && !shiftKey, { ArrowDown: 1, ArrowUp: -1 }[key]];
  // By the key's place, since some layouts need Shift for a digit, and some have no Latin letters.
  const offer = isCommand && code.startsWith("Digit") && inspector.offers[Number(code.at(-1)) - 1];
  const letter = /^[a-z]$/i.test(key) ? key.toLowerCase() : code.replace("Key", "").toLowerCase();
  const [command] = COMMANDS.find((one) => isCommand && one[2] === letter) ?? [];
  // In a field with typing of its own, the browser undoes that.
  if (command === undo && (target === search || (target === editor.field && editor.hasTyping))) return false;
  if (step && altKey && list.pinned && !(target instanceof HTMLSelectElement)) {
    goTo(list.items[list.items.indexOf(list.pinned) + step]);
  } else if (offer) offer();
  else if (command) run(command);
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
  const row = target instanceof Element && target.closest(".row");
  const segment = row instanceof HTMLElement ? open?.job.segments[Number(row.dataset.place)] : undefined;
  if (segment && target instanceof HTMLInputElement) {
    segment.isSelected = target.checked;
    showProgress();
  } else if (segment !== list.pinned && getSelection()?.type !== "Range") goTo(segment);
});
selectAll.onchange = () => {
  list.items.forEach((segment) => (segment.isSelected = selectAll.checked && !segment.isConfirmed));
  follow(list.items);
};
list.onScroll = () => open?.drafting.wake();
editor.onConfirmed = goOn;
editor.onCaret = () => {
  links = inspector.followCaret();
  if (list.pinned) list.repaint([list.pinned]);
};
onChoice(() => arrange());
byId("sort").onclick = () => {
  arrange();
  goTo(list.pinned);
};
byId("show-conflicts").onclick = () => {
  resetChoice("conflict");
  arrange();
};
COMMANDS.forEach(([command, id]) => (byId(id).onclick = () => run(command)));
