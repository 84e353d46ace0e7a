// The field in which a translation is edited. A mirror behind it shows the words' marks and the completion.

import { ignoreAbsence } from "./api.js";
import { byId, capitalised, complain, fill, find, make, settled } from "./dom.js";
import { differences, edges, markedBody } from "./marks.js";
import { draftMarks } from "./row.js";
import { textOf } from "./segment.js";

/**
 * @import {Problem} from "./api.js"
 * @import {Job} from "./job.js"
 * @import {Segment} from "./segment.js"
 */

/** In milliseconds after a keystroke. */
const [BEFORE_COMPLETION, BEFORE_CHECK] = [120, 350];
/** The code of a key that an input method has taken. Safari gives no other sign of the Enter that ends a word. */
const IN_INPUT_METHOD = 229;

export class Editor {
  element = byId("editor");
  field = find("target", HTMLTextAreaElement);
  /** Whether anything has been typed since the segment was opened or confirmed. */
  hasTyping = false;
  /** @type {(unlearned: string | null) => void} */
  onConfirmed = () => {};
  onCaret = () => {};
  #mirror = byId("mirror");
  #problemList = byId("problems");
  #hint = byId("hint");
  #confirmButton = find("confirm", HTMLButtonElement);
  #conflict = byId("conflict");
  #conflictCause = byId("conflict-cause");
  #rival = byId("rival");
  #failure = byId("failure");
  /** The segment's text as the field has it. */
  #text = "";
  #isComposing = false;
  #confirmLabel = byId("confirm-label");
  /** @type {{job: Job, segment: Segment} | undefined} */
  #open;
  /** A whole translation that is offered for as long as it begins with the field's text. */
  #completion = "";
  #shownProblems = "";
  /** The text that was refused once, and that a second confirmation insists on. @type {string | undefined} */
  #refused;
  #isConfirming = false;
  #completeSoon = settled(BEFORE_COMPLETION, () => this.#complete().catch(ignoreAbsence));
  #checkSoon = settled(BEFORE_CHECK, () => this.#check().catch(ignoreAbsence));

  constructor() {
    this.field.oninput = () => this.#edited();
    this.field.onkeydown = (event) => {
      if (!event.isComposing && event.keyCode !== IN_INPUT_METHOD && this.#handles(event)) event.preventDefault();
    };
    this.field.addEventListener("compositionstart", () => (this.#isComposing = true));
    this.field.addEventListener("compositionend", () => {
      this.#isComposing = false;
      this.#completeSoon();
    });
    this.#conflict.querySelectorAll("button").forEach((button) => {
      button.onclick = () => {
        this.#open?.job.settle(this.#open.segment, button.id === "keep-mine");
        this.field.focus();
      };
    });
    document.addEventListener("selectionchange", () => {
      if (document.activeElement !== this.field) return;
      this.#paint();
      this.onCaret();
    });
    this.#confirmButton.onclick = () => this.confirm();
    byId("redo-rest").onclick = () => this.#redoRest().catch(complain);
    this.element.remove();
    this.element.hidden = false;
  }

  /** @param {Job} job @param {Segment} segment @param {{lang: string, dir: string}} writing */
  open(job, segment, writing) {
    this.#open = { job, segment };
    this.#completion = "";
    this.#refused = undefined;
    [this.field, this.#mirror].forEach((element) => Object.assign(element, writing));
    [this.#text, this.hasTyping, this.field.readOnly] = [textOf(segment), false, !job.mayChange];
    this.field.value = edges(this.#text).body;
    this.#confirmButton.disabled = !job.mayChange;
    this.#showProblems([]);
    this.refresh();
  }

  /** Follows the segment's text, which a new draft, an undoing or another tab may have changed. */
  refresh() {
    const segment = this.#open?.segment;
    if (!segment) return;
    if (textOf(segment) !== this.#text && !this.#isComposing) {
      [this.#text, this.#completion] = [textOf(segment), ""];
      this.field.value = edges(this.#text).body;
    }
    this.#paint();
    this.#showConflict(segment);
    if (segment.own !== null || segment.draft) this.#checkSoon();
  }

  /** @param {Segment} segment */
  #showConflict({ rival, state }) {
    this.#conflict.hidden = !rival;
    const failure = state.failure ? `This is not in its file yet: ${state.failure}` : "";
    if (this.#failure.textContent !== failure) fill(this.#failure, failure);
    if (!rival) return;
    const where = rival.isInFile ? "The file has been changed on disk" : "Somebody else has changed this";
    fill(this.#conflictCause, `${where}, and it now has${rival.text ? ":" : " no text."}`);
    const { lang, dir } = this.field;
    fill(Object.assign(this.#rival, { lang, dir }), ...differences(this.#text, rival.text, "new"));
  }

  get selected() {
    return this.field.value.slice(this.field.selectionStart, this.field.selectionEnd).trim();
  }

  /** The caret's place in the segment's text, in Unicode characters. */
  get caret() {
    const lead = this.#open ? edges(textOf(this.#open.segment)).lead : "";
    return lead.length + Array.from(this.field.value.slice(0, this.field.selectionStart)).length;
  }

  /** In place of what is selected. @param {string} text */
  insert(text) {
    if (this.field.readOnly) return;
    this.field.focus();
    // Only this way of editing can be undone.
    if (document.execCommand("insertText", false, text)) return;
    this.field.setRangeText(text, this.field.selectionStart, this.field.selectionEnd, "end");
    this.#edited();
  }

  /** @param {string} text */
  replace(text) {
    this.field.select();
    this.insert(edges(text).body);
  }

  async confirm() {
    const open = this.#open;
    if (!open || this.#isConfirming || this.field.readOnly) return;
    const [{ job, segment }, text] = [open, textOf(open.segment)];
    if (segment.rival) return byId("keep-mine").focus();
    this.#isConfirming = true;
    this.field.focus();
    const verdict = await job
      .act([{ segment, text, confirms: true, overrules: this.#refused === text }])
      .catch(complain);
    this.#isConfirming = false;
    if (!verdict || open !== this.#open) return;
    if (verdict.done.length > 0 && segment.isConfirmed) {
      this.hasTyping = false;
      return this.onConfirmed(verdict.unlearned);
    }
    this.#refused = verdict.done.length > 0 ? undefined : text;
    this.#showProblems(verdict.problems);
  }

  /** @param {KeyboardEvent} event */
  #handles({ key, ctrlKey, altKey, shiftKey, metaKey, repeat }) {
    const [rest, isBare] = [this.#rest(), !(ctrlKey || altKey || shiftKey || metaKey)];
    const forward = this.field.dir === "rtl" ? "ArrowLeft" : "ArrowRight";
    // A key that is held down must not confirm what nobody has read.
    if (key === "Enter" && !shiftKey && repeat) return true;
    if (key === "Enter" && !shiftKey) this.confirm();
    else if (key === " " && ctrlKey) this.#redoRest().catch(complain);
    else if (key === "," && ctrlKey) this.#insertMissing().catch(complain);
    else if (rest && isBare && key === "Tab") this.insert(rest);
    else if (rest && isBare && key === forward) this.insert(/^\s*\S+/u.exec(rest)?.[0] ?? rest);
    else if (rest && key === "Escape") {
      this.#completion = "";
      this.refresh();
    } else return false;
    return true;
  }

  /** The line breaks at the source's ends are never shown in the field, and always kept. */
  #edited() {
    if (!this.#open) return;
    const { job, segment } = this.#open;
    const { lead, trail } = edges(segment.source);
    this.#refused = undefined;
    [this.#text, this.hasTyping] = [this.field.value && lead + this.field.value + trail, true];
    job.edit(segment, this.#text);
    if (!this.#rest()) this.#completeSoon();
  }

  #isAtEnd = () => this.field.selectionStart === this.field.value.length;

  /** What the completion would add. */
  #rest() {
    const { value } = this.field;
    const isOffered = this.#isAtEnd() && !this.#isComposing && this.#completion.startsWith(value);
    return isOffered ? this.#completion.slice(value.length) : "";
  }

  #paint() {
    if (!this.#open) return;
    const [{ segment }, rest] = [this.#open, this.#rest()];
    const marks = draftMarks(segment);
    const text = marks.length > 0 ? markedBody(textOf(segment), marks) : this.field.value;
    // The last character gives an empty last line its height.
    fill(this.#mirror, text, rest && make("span", { className: "completion" }, rest), "\u200b");
    if (this.#hint.dataset.rest === rest) return;
    this.#hint.dataset.rest = rest;
    const spoken = make("span", { className: "spoken" }, ` with ${rest}`);
    fill(this.#hint, ...(rest ? [make("kbd", {}, "Tab"), " completes", spoken] : []));
  }

  async #complete() {
    const [open, typed] = [this.#open, this.field.value];
    if (!open || !this.#isAtEnd() || this.#isComposing || this.#rest()) return;
    const completion = await open.job.askAbout("complete", open.segment, typed);
    if (open !== this.#open) return;
    this.#completion = completion;
    this.refresh();
  }

  async #redoRest() {
    const [open, { value, selectionStart }] = [this.#open, this.field];
    if (!open) return;
    const typed = value.slice(0, selectionStart);
    const whole = await open.job.askAbout("complete", open.segment, typed);
    if (open !== this.#open || this.field.value !== value) return;
    this.field.setSelectionRange(selectionStart, value.length);
    this.insert(whole.slice(typed.length));
    this.field.setSelectionRange(selectionStart, selectionStart);
  }

  async #insertMissing() {
    const open = this.#open;
    /** @type {Problem[] | undefined} */
    const problems = await open?.job.askAbout("check", open.segment, textOf(open.segment).trim() || "…");
    const missing = problems?.find((problem) => problem.missing)?.missing;
    if (missing && open === this.#open) this.insert(missing);
  }

  async #check() {
    const open = this.#open;
    if (!open) return;
    const text = textOf(open.segment);
    // A text that is still being typed may lack what its completion has.
    const { lead, trail } = edges(open.segment.source);
    const whole = this.#rest() ? lead + this.#completion + trail : text;
    const problems = whole ? await open.job.askAbout("check", open.segment, whole) : [];
    if (open === this.#open && text === textOf(open.segment) && text !== this.#refused) this.#showProblems(problems);
  }

  /** @param {Problem[]} problems */
  #showProblems(problems) {
    const isRefused = this.#refused !== undefined && problems.length > 0;
    const mayInsist = isRefused && problems.every((problem) => !problem.is_fatal);
    this.#confirmLabel.textContent = mayInsist ? "Confirm anyway" : "Confirm";
    // A screen reader would say them again.
    const shown = JSON.stringify([isRefused, problems]);
    if (shown === this.#shownProblems) return;
    this.#shownProblems = shown;
    /** @param {Problem} problem */
    const line = ({ message, is_fatal: isFatal, missing }) =>
      make(
        "p",
        { className: isFatal ? "problem" : "problem mild" },
        make("span", {}, capitalised(message), isRefused && isFatal && ", so this cannot be confirmed"),
        missing && make("button", { className: "plain", onclick: () => this.insert(missing) }, "Insert it"),
      );
    fill(this.#problemList, ...problems.map(line));
  }
}
