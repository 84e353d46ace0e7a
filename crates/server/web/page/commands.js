// What a translator can do besides editing one segment. Each command returns the line that says what came of it.

import { byId, complain, counted, fill, find, make, messageOf, saveFile } from "./dom.js";
import { PairSearch } from "./pairs.js";
import { askForReplacements } from "./replacing.js";
import { textOf } from "./segment.js";

/**
 * @import {Editor} from "./editor.js"
 * @import {Job} from "./job.js"
 * @import {Writing} from "./row.js"
 * @import {Segment} from "./segment.js"
 * @typedef {{job: Job, writing: Writing, editor: Editor, shown: Segment[], goTo: (segment: Segment) => void}} Desk
 */

const memoryQuery = find("memory-query", HTMLInputElement);
const memory = new PairSearch(memoryQuery, byId("memory-found"));

/** What was last selected in the active segment's source. Moving on to the translation clears the selection itself. */
let selectedSource = { text: "", row: /** @type {Element | null} */ (null) };

document.addEventListener("selectionchange", () => {
  const [selection, source] = [getSelection(), document.getElementById("active-source")];
  const text = selection?.toString().trim();
  if (text && source?.contains(selection?.anchorNode ?? null)) selectedSource = { text, row: source };
});

const sourceSelection = () => (selectedSource.row?.id === "active-source" ? selectedSource.text : "");

/** @param {number} asked @param {number} done */
const leftOut = (asked, done) =>
  asked > done ? ` ${counted(asked - done, "segment")} had a problem or a conflict, and stayed as before.` : "";

/** @param {Desk} desk */
export async function confirmSelected({ job, shown }) {
  const selected = shown.filter((segment) => segment.isSelected && !segment.isConfirmed);
  const { done, unlearned } = await job.act(
    selected.map((segment) => ({ segment, text: textOf(segment), confirms: true })),
  );
  job.segments.forEach((segment) => (segment.isSelected &&= !segment.isConfirmed));
  if (unlearned) complain(`The engine has not learned them: ${unlearned}`);
  return `Confirmed ${counted(done.length, "segment")}.${leftOut(selected.length, done.length)}`;
}

/** @param {Desk} desk */
export async function replace({ job, shown, writing, editor }) {
  const edits = await askForReplacements(shown, writing, editor.selected);
  if (edits.length === 0) return "";
  const { done } = await job.act(edits);
  return `Replaced in ${counted(done.length, "segment")}.${leftOut(edits.length, done.length)}`;
}

/** @param {Desk} desk */
export async function undo({ job, goTo }) {
  if (job.actions === 0) return "There is nothing to undo.";
  const { segments, term } = await job.undo();
  if (segments.length === 1 && segments[0]) goTo(segments[0]);
  return `Undid ${term ? `the term “${term}”` : `the change to ${counted(segments.length, "segment")}`}.`;
}

/** @param {Desk} desk */
export async function searchMemory({ job, writing, editor }) {
  const dialog = find("memory-search", HTMLDialogElement);
  const insert = (/** @type {string} */ text) => {
    dialog.close();
    editor.insert(text.trim());
  };
  memoryQuery.value = editor.selected || sourceSelection() || memoryQuery.value;
  memory.show({
    noun: "pair",
    writing,
    find: (query) => job.ask("pairs", { query }),
    button: ({ target }) =>
      make("button", { className: "plain", ariaLabel: `Insert ${target}`, onclick: () => insert(target) }, "Insert"),
  });
  dialog.showModal();
  memoryQuery.select();
  return "";
}

/** @param {Desk} desk @returns {Promise<string>} */
export function addTerm({ job, writing, editor }) {
  const dialog = find("term", HTMLDialogElement);
  const source = Object.assign(find("term-source", HTMLInputElement), writing.from, { value: sourceSelection() });
  const target = Object.assign(find("term-target", HTMLInputElement), writing.to, { value: editor.selected });
  find("term-form", HTMLFormElement).onsubmit = (event) => {
    event.preventDefault();
    job.addTerm(source.value, target.value).then(
      () => dialog.close("added"),
      (cause) => fill(byId("term-problem"), messageOf(cause)),
    );
  };
  fill(byId("term-problem"));
  dialog.returnValue = "";
  dialog.showModal();
  (source.value ? target : source).focus();
  const news = () => (dialog.returnValue ? `Added the term “${source.value.trim()}”.` : "");
  return new Promise((resume) => dialog.addEventListener("close", () => resume(news()), { once: true }));
}

/** @param {Desk} desk */
export async function download({ job }) {
  if (job.isProject) return "Each confirmed segment is in its file already.";
  const { blob, leftOut, waiting } = await job.file();
  saveFile(blob, job.about.name.replace(/\.gz$/i, "").replace(/\.pot$/i, ".po"));
  if (leftOut > 0) complain(`The file lacks ${counted(leftOut, "draft")} with broken tags; mend and confirm them.`);
  return `Downloaded${waiting > 0 ? `, with ${counted(waiting, "segment")} not drafted yet` : ""}.`;
}
