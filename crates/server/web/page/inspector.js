// The side panel: what is known of the segment, the draft's words, the memory's matches, the glossary's terms, and other translations.

import { byId, fill, make, percent, section } from "./dom.js";
import { differences, DOUBTFUL, isWord, ORIGINS } from "./marks.js";
import { textOf } from "./segment.js";
import { showAbout, showOthers } from "./surroundings.js";

/**
 * @import {Details, Match, WordReason} from "./api.js"
 * @import {Editor} from "./editor.js"
 * @import {Segment} from "./segment.js"
 * @import {Writing} from "./row.js"
 */

const MOST_MATCHES = 3;
/** The least similarity of a match whose changes are worth showing. */
const CLOSE = 0.5;
const MOST_DOUBTS = 4;
/** The keys from 1 to 9. */
const SHORTCUTS = 9;

export class Inspector {
  /** What each shortcut does. @type {(() => void)[]} */
  offers = [];
  #about = byId("about");
  #element = byId("suggestions");
  #others = byId("others");
  #words = make("section");
  #editor;
  /** @type {{segment: Segment, writing: Writing, details?: Details, known?: import("./surroundings.js").Known} | undefined} */
  #shown;

  /** @param {Editor} editor */
  constructor(editor) {
    this.#editor = editor;
  }

  /** @param {Segment | undefined} segment @param {Writing} writing */
  open(segment, writing) {
    this.offers = [];
    this.#shown = segment && { segment, writing };
    [this.#about, this.#element, this.#others].forEach((element) => fill(element));
    this.refresh();
  }

  /** Follows the segment's text and state. */
  refresh() {
    if (this.#shown) showAbout(this.#about, this.#shown.segment, this.#shown.writing, this.#shown.known);
  }

  /** @param {import("./surroundings.js").Known} known */
  showSurroundings(known) {
    if (this.#shown) this.#shown.known = known;
    showOthers(this.#others, known);
    this.refresh();
  }

  /** @param {Details} details */
  showDetails(details) {
    if (!this.#shown) return;
    const { segment, writing } = Object.assign(this.#shown, { details });
    this.offers = [];
    const [{ reasons, alternatives }, editor] = [details, this.#editor];
    const matches = reasons.matches.slice(0, MOST_MATCHES).map((match) => this.#match(match, segment, writing));
    const terms = [...new Map(reasons.terms.map((term) => [term.source, term])).values()].map(({ source, target }) =>
      this.#offer("term", () => editor.insert(target), [
        make("bdi", writing.from, source),
        " → ",
        make("bdi", { className: "word glossary", ...writing.to }, target),
      ]),
    );
    const current = textOf(segment);
    const others = alternatives
      .filter((text) => text !== current)
      .map((text) => {
        const shown = make("span", { className: "text", ...writing.to }, ...differences(current, text, "new"));
        return this.#offer("alternative", () => editor.replace(text), [shown]);
      });
    const none = make("p", { className: "quiet" }, "The memory has nothing close to this.");
    fill(
      this.#element,
      section("Matches", ...(matches.length > 0 ? matches : [none])),
      terms.length > 0 && section("Terms", ...terms),
      others.length > 0 && section("Alternatives", ...others),
      this.#words,
    );
    this.followCaret();
  }

  /** Describes the doubtful words and the one at the caret, and returns the source's words that this one translates. */
  followCaret() {
    if (!this.#shown?.details) return [];
    const [{ segment }, details, caret] = [this.#shown, this.#shown.details, this.#editor.caret];
    const isDraft = details.draft.text === textOf(segment) && details.draft.origin !== "memory";
    const words = isDraft ? details.reasons.words.filter((word) => isWord(word.text)) : [];
    const current = words.find((word) => word.start <= caret && caret <= word.end);
    const doubts = words.filter((word) => word.confidence < DOUBTFUL).sort((a, b) => a.confidence - b.confidence);
    const listed = words.filter((word) => word === current || doubts.slice(0, MOST_DOUBTS).includes(word));
    this.#words.hidden = listed.length === 0;
    const lines = listed.map((word) => this.#word(word, details, word === current));
    fill(this.#words, make("h2", {}, "Words"), make("ul", { className: "words" }, ...lines));
    return current?.links.flatMap((link) => details.reasons.source_words[link] ?? []) ?? [];
  }

  /** @param {WordReason} word @param {Details} details @param {boolean} isCurrent */
  #word({ text, origin, confidence, links }, { reasons }, isCurrent) {
    const source = origin === "copy" ? "" : links.map((link) => reasons.source_words[link]?.text).join(" ");
    return make(
      "li",
      { className: isCurrent ? "current" : "" },
      make("bdi", { className: `word ${origin}${confidence < DOUBTFUL ? " doubtful" : ""}` }, text),
      make("small", {}, source && "for “", source && make("bdi", {}, source), source && "”, ", ORIGINS[origin]),
      make("span", { className: "figure" }, percent(confidence)),
    );
  }

  /** @param {Match} match @param {Segment} segment @param {Writing} writing */
  #match({ source, target, similarity, origin, is_correction: isCorrection }, segment, writing) {
    const label = [make("b", {}, percent(similarity)), " ", make("bdi", {}, isCorrection ? "confirmed" : origin)];
    return this.#offer(similarity < CLOSE ? "match distant" : "match", () => this.#editor.replace(target), [
      make("small", {}, ...label),
      make(
        "span",
        { className: "text old", ...writing.from },
        ...differences(source, segment.source, similarity < CLOSE ? "old" : "both"),
      ),
      make("span", { className: "text", ...writing.to }, target.trim()),
    ]);
  }

  /** @param {string} kind @param {() => void} take @param {import("./dom.js").Child[]} content */
  #offer(kind, take, content) {
    const number = this.offers.push(take);
    const button = make("button", { className: `offer ${kind}`, onclick: take }, make("span", {}, ...content));
    if (number > SHORTCUTS) return button;
    button.ariaKeyShortcuts = `Control+${number}`;
    button.append(make("kbd", { ariaHidden: "true" }, `Ctrl ${number}`));
    return button;
  }
}
