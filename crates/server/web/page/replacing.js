// Find and replace in the translations that are shown, with a preview.

import { byId, counted, fill, find, make } from "./dom.js";
import { differences } from "./marks.js";
import { textOf } from "./segment.js";

/**
 * @import {Edit} from "./job.js"
 * @import {Writing} from "./row.js"
 * @import {Segment} from "./segment.js"
 */

/** The preview has no more lines than this, and only what it shows is replaced. */
const MOST_SHOWN = 500;
const LETTER = String.raw`[\p{L}\p{M}\p{N}]`;

const dialog = find("replace", HTMLDialogElement);
const [old, wanted] = [find("replace-old", HTMLInputElement), find("replace-new", HTMLInputElement)];
const [matchesCase, isWhole] = [find("replace-case", HTMLInputElement), find("replace-whole", HTMLInputElement)];

/** The edit to each segment that has the text. A confirmed one stays so. @param {Segment[]} segments @returns {Edit[]} */
function edits(segments) {
  if (!old.value) return [];
  const literal = old.value.replace(/[\\^$.*+?()[\]{}|/]/g, "\\$&");
  const pattern = new RegExp(
    isWhole.checked ? `(?<!${LETTER})${literal}(?!${LETTER})` : literal,
    matchesCase.checked ? "gu" : "giu",
  );
  const all = segments.map((segment) => ({
    segment,
    text: textOf(segment).replace(pattern, () => wanted.value),
    confirms: segment.isConfirmed,
  }));
  return all.filter(({ segment, text }) => text !== textOf(segment));
}

/** Returns the edits that the translator has agreed to. @param {Segment[]} segments @param {Writing} writing @param {string} selected */
export async function askForReplacements(segments, writing, selected) {
  /** @type {[Edit, HTMLInputElement][]} */
  let shown = [];
  const ticked = () => shown.filter(([, box]) => box.checked).map(([edit]) => edit);
  const count = () => {
    const button = find("replace-all", HTMLButtonElement);
    [button.disabled, button.textContent] = [
      ticked().length === 0,
      `Replace in ${counted(ticked().length, "segment")}`,
    ];
  };
  const preview = () => {
    const all = edits(segments);
    shown = all
      .slice(0, MOST_SHOWN)
      .map((edit) => [edit, make("input", { type: "checkbox", checked: true, onchange: count })]);
    const line = (/** @type {[Edit, HTMLInputElement]} */ [{ segment, text }, box]) =>
      make(
        "li",
        {},
        make(
          "label",
          {},
          box,
          make("span", { className: "text quiet", ...writing.from }, segment.source.trim()),
          make("span", { className: "text", ...writing.to }, ...differences(textOf(segment), text, "both")),
        ),
      );
    const more =
      all.length > shown.length &&
      make("p", { className: "quiet" }, `Replace again for the other ${all.length - shown.length}.`);
    fill(byId("replace-preview"), make("ul", { className: "preview" }, ...shown.map(line)), more);
    count();
  };
  [old, wanted].forEach((field) => Object.assign(field, writing.to));
  [old, wanted, matchesCase, isWhole].forEach((field) => (field.oninput = preview));
  [old.value, dialog.returnValue] = [selected || old.value, ""];
  preview();
  dialog.showModal();
  await new Promise((resume) => dialog.addEventListener("close", resume, { once: true }));
  return dialog.returnValue === "replace" ? ticked() : [];
}
