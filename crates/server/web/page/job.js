// One review as a tab sees it: its segments, the edits that it sends, and those that reach it from elsewhere.

import { affectedBy } from "./affected.js";
import { call, pause, Refusal, send } from "./api.js";
import { Outbox } from "./outbox.js";
import { newSegment, rivalInFile, storedDraft, SYNCED, textOf } from "./segment.js";

/**
 * @import {Changes, Details, Draft, Engine, Finding, Listing, Outcome, Saved, State} from "./api.js"
 * @import {Segment} from "./segment.js"
 * @typedef {{segment: Segment, text: string, confirms: boolean, overrules?: boolean}} Edit
 */

/** In milliseconds. */
const [BEFORE_SAVING, BETWEEN_LOOKS] = [300, 1000];
/** After an action on more segments than this, every draft is taken to be outdated. */
const MOST_WEIGHED = 20;

/** Tells this page's edits from those of others. A page that is not served over HTTPS has no `randomUUID`. */
const TAB = crypto.getRandomValues(new Uint32Array(2)).join("-");

/** @param {File} file @param {Engine} engine @param {string} [id] @returns {Promise<string>} The review's id. */
export async function upload(file, { name, from, to }, id = "") {
  const form = new FormData();
  Object.entries({ engine: name, from, to, id, file }).forEach(([field, value]) => form.set(field, value));
  return (await call("workbench/reviews", form)).id;
}

export class Job {
  /** @type {Segment[]} */
  segments = [];
  /** The number of times that the engine has changed since the page was loaded. */
  lessons = 0;
  /** The number of this tab's actions that can be undone. */
  actions = 0;
  /** What keeps the work from the server, or some files from the review. @type {string[]} */
  troubles = [];
  /** @type {(changed: Segment[]) => void} */
  onChange = () => {};
  /** Is called when the list of segments is another. */
  onReload = () => {};
  /** @type {Map<string, Segment>} */
  #byId = new Map();
  #outbox;
  #seen = { epoch: "", serial: 0 };
  /** The last of the requests that change or read states. They go one at a time, so no answer overtakes another. */
  #turn = Promise.resolve();
  #isSaveDue = false;
  #isClosed = false;

  /** @param {string} id @param {Listing} listing */
  constructor(id, listing) {
    this.id = id;
    this.about = listing.about;
    this.isProject = listing.about.engine === undefined;
    this.mayChange = listing.about.may_teach || !this.isProject;
    this.#outbox = new Outbox(`${listing.about.name} ${id}`);
    this.#load(listing);
    for (const [id, { text }] of this.#outbox.entries) {
      Object.assign(this.#byId.get(id) ?? {}, { own: text, isConfirmed: false, isTypedHere: true });
    }
  }

  /** @param {string} id */
  static async open(id) {
    return new Job(id, await call(`workbench/reviews/${encodeURIComponent(id)}`));
  }

  /** @param {string} route @param {object} [body] */
  ask = (route, body) => call(`workbench/reviews/${this.id}${route && "/"}${route}`, body);

  /** @param {string} route @param {Segment} segment @param {string} [text] */
  askAbout = (route, segment, text = "") => this.ask(route, { segment: segment.id, text });

  /** @template Result @param {() => Promise<Result>} work */
  #inTurn(work) {
    const result = this.#turn.then(work);
    this.#turn = result.then(
      () => {},
      () => {},
    );
    return result;
  }

  /** Sends what is unsent and takes in others' changes, until the review is closed. */
  async follow() {
    for (; !this.#isClosed; await pause(BETWEEN_LOOKS)) {
      await this.#inTurn(() => this.#save().then(() => this.#look())).catch((cause) => this.#noteTrouble(cause));
    }
  }

  close() {
    this.#isClosed = true;
    this.onChange = this.onReload = () => {};
    this.#inTurn(() => this.#save()).catch(() => {});
  }

  get hasUnsent() {
    return [...this.#outbox.entries.keys()].some((id) => this.#byId.has(id));
  }

  /** @param {unknown} cause */
  #noteTrouble(cause) {
    if (!(cause instanceof Refusal)) throw cause;
    this.troubles = [this.hasUnsent ? `${cause.message} Your latest typing is only in this browser.` : cause.message];
    this.onChange([]);
  }

  async #look() {
    /** @type {Changes} */
    const { epoch, serial, errors, states } = await this.ask("changes", this.#seen);
    if (epoch !== this.#seen.epoch) {
      this.#load(await this.ask(""));
      return this.onReload();
    }
    const hasNews = states.length > 0 || errors.join() !== this.troubles.join();
    [this.#seen, this.troubles] = [{ epoch, serial }, errors];
    const changed = states.flatMap((state) => this.#take(state));
    if (hasNews) this.onChange(changed);
  }

  /** @param {Listing} listing */
  #load({ epoch, serial, errors, segments }) {
    [this.#seen, this.troubles] = [{ epoch, serial }, errors];
    this.segments = segments.map((listed, place) => {
      const [known, fresh] = [this.#byId.get(listed.state.id), newSegment(listed, place)];
      if (!known) return fresh;
      if (known.source !== fresh.source) Object.assign(known, { draft: fresh.draft, lessons: -1, findings: [] });
      this.#take(listed.state);
      return Object.assign(known, { place, source: fresh.source, about: fresh.about });
    });
    this.#byId = new Map(this.segments.map((segment) => [segment.id, segment]));
  }

  /**
   * Takes in a segment's state. Text that was typed here is never replaced: somebody else's becomes its rival.
   * @param {State} state
   * @param {boolean} [isAsked] Whether this tab has asked for the change.
   */
  #take(state, isAsked = false) {
    const segment = this.#byId.get(state.id);
    if (!segment) return [];
    const [before, text] = [segment.state, state.text ?? null];
    if (state.stored?.text !== before.stored?.text && state.stored) segment.draft = storedDraft(state);
    segment.state = state;
    if (state.version === before.version && !isAsked) return [segment];
    if (segment.isTypedHere && !isAsked && state.tab !== TAB && text !== segment.own) {
      segment.rival = rivalInFile(state) ?? { text: text ?? "", isInFile: false };
      // With its old version, the text meets the same conflict after a reload.
      if (!this.#outbox.entries.has(state.id)) {
        this.#outbox.put(state.id, { text: segment.own, base: before.version, tab: TAB });
      }
    } else if (this.#outbox.entries.has(state.id)) {
      segment.rival = rivalInFile(state);
    } else {
      if (!isAsked && text !== segment.own && state.tab !== TAB) segment.remark = "Changed elsewhere";
      Object.assign(segment, { own: text, isConfirmed: Boolean(state.is_confirmed), rival: rivalInFile(state) });
      segment.isTypedHere &&= !segment.isConfirmed && text !== null;
    }
    return [segment];
  }

  /** @param {Segment} segment @param {string} text */
  edit(segment, text) {
    Object.assign(segment, { own: text, isConfirmed: false, isTypedHere: true, remark: "" });
    const unsent = this.#outbox.entries.get(segment.id) ?? { base: segment.state.version, tab: TAB };
    this.#outbox.put(segment.id, { ...unsent, text });
    this.#saveSoon();
    this.onChange([segment]);
  }

  /** Ends a conflict. @param {Segment} segment @param {boolean} keepsOwn */
  settle(segment, keepsOwn) {
    const { rival, state } = segment;
    if (keepsOwn || rival?.isInFile) {
      this.#outbox.put(segment.id, {
        text: keepsOwn ? segment.own : null,
        base: state.version,
        tab: TAB,
        settles: true,
      });
      Object.assign(segment, { own: keepsOwn ? segment.own : rival?.text, isConfirmed: false });
    } else {
      this.#outbox.remove(segment.id);
      this.#take(state, true);
    }
    Object.assign(segment, { rival: null, isTypedHere: keepsOwn });
    this.#saveSoon();
    this.onChange([segment]);
  }

  async #saveSoon() {
    if (this.#isSaveDue) return;
    this.#isSaveDue = true;
    await pause(BEFORE_SAVING);
    this.#isSaveDue = false;
    await this.#inTurn(() => this.#save()).catch((cause) => this.#noteTrouble(cause));
  }

  async #save() {
    for (const [id, unsent] of [...this.#outbox.entries]) {
      const segment = this.#byId.get(id);
      if (!segment || segment.rival) continue;
      /** @type {Saved} */
      const { outcomes } = await this.ask("edits", {
        change: { tab: unsent.tab, kind: "typing", edits: [{ id, ...unsent }] },
      });
      const [outcome, latest] = [outcomes[0], this.#outbox.entries.get(id)];
      if (!outcome?.state) continue;
      if (outcome.is_conflict) {
        segment.state = outcome.state;
        segment.rival = rivalInFile(outcome.state) ?? { text: outcome.state.text ?? "", isInFile: false };
      } else {
        // The translator may have typed on.
        if (latest && latest !== unsent)
          this.#outbox.put(id, { text: latest.text, base: outcome.state.version, tab: TAB });
        else this.#outbox.remove(id);
        this.#take(outcome.state, true);
      }
      this.onChange([segment]);
    }
  }

  /** Confirms or replaces some texts, as one step that can be undone. @param {Edit[]} edits */
  act(edits) {
    return this.#inTurn(async () => {
      await this.#save();
      const free = edits.filter(({ segment }) => !segment.rival);
      const sent = free.map(({ segment, ...edit }) => ({ id: segment.id, base: segment.state.version, ...edit }));
      /** @type {Saved} */
      const { outcomes, unlearned } = await this.ask("edits", { change: { tab: TAB, kind: "action", edits: sent } });
      const done = free.filter((_, at) => outcomes[at]?.is_saved);
      free.forEach(({ segment }, at) => this.#takeOutcome(segment, outcomes[at]));
      this.actions += Number(done.length > 0);
      const taught = this.about.may_teach ? done.filter((edit) => edit.confirms) : [];
      this.onChange([...free.map((edit) => edit.segment), ...this.#outdate(taught)]);
      return { done: done.map((edit) => edit.segment), problems: outcomes[0]?.problems ?? [], unlearned };
    });
  }

  /** @param {Segment} segment @param {Outcome | undefined} outcome */
  #takeOutcome(segment, outcome) {
    if (!outcome?.state) return;
    const unsent = this.#outbox.entries.get(segment.id);
    if (outcome.is_saved && unsent) this.#outbox.put(segment.id, { ...unsent, base: outcome.state.version });
    if (outcome.is_saved) segment.remark = "";
    this.#take(outcome.state, outcome.is_saved);
  }

  /** Marks the drafts that some confirmations bear on, and returns their segments. @param {Edit[]} taught */
  #outdate(taught) {
    if (taught.length > MOST_WEIGHED) return this.#outdateWhere(() => true);
    const affected = new Set(taught.flatMap(({ segment, text }) => affectedBy(segment, text, this.segments)));
    return taught.length > 0 ? this.#outdateWhere((segment) => affected.has(segment)) : [];
  }

  /** @param {(segment: Segment) => boolean} isAffected */
  #outdateWhere(isAffected) {
    this.lessons += 1;
    const affected = this.segments.filter((one) => !one.isConfirmed && one.draft && !one.isOutdated && isAffected(one));
    affected.forEach((one) => (one.isOutdated = true));
    return affected;
  }

  /** @param {string} source @param {string} target */
  async addTerm(source, target) {
    await this.ask("terms", { tab: TAB, source, target });
    this.actions += 1;
    this.onChange(this.#outdateWhere((segment) => segment.source.toLowerCase().includes(source.toLowerCase())));
  }

  /** Takes back this tab's last action, and returns its segments or its term. */
  undo() {
    return this.#inTurn(async () => {
      await this.#save();
      this.actions = Math.max(0, this.actions - 1);
      /** @type {{states: State[], term: string | null}} */
      const { states, term } = await this.ask("undo", { tab: TAB });
      const segments = states.flatMap((state) => this.#take(state, true));
      // A draft from a sync comes back in place of one that the lesson had changed.
      const restored = this.segments.filter((one) => one.state.stored && one.draft?.origin !== SYNCED);
      if (this.actions === 0)
        restored.forEach((one) => Object.assign(one, { draft: storedDraft(one.state), remark: "" }));
      this.onChange([...segments, ...restored, ...this.#outdateWhere((one) => one.draft?.origin !== SYNCED)]);
      return { segments, term };
    });
  }

  /** @param {Segment} segment @param {Draft} draft @param {number} lessons As they stood when it was asked for. */
  #takeDraft(segment, draft, lessons) {
    if (lessons < segment.lessons || segment.isConfirmed) return;
    const old = segment.draft;
    if (old?.origin === SYNCED && !segment.isOutdated) {
      if (old.text === draft.text) old.words = draft.words;
      return;
    }
    if (segment.own === null && old && old.text !== draft.text) segment.remark = "Updated";
    Object.assign(segment, { draft, lessons, isOutdated: segment.isOutdated && lessons < this.lessons });
  }

  /** @param {Segment[]} segments */
  async draft(segments) {
    const lessons = this.lessons;
    /** @type {Draft[]} */
    const drafts = await this.ask("drafts", { segments: segments.map((segment) => segment.id) });
    segments.forEach((segment, at) => drafts[at] && this.#takeDraft(segment, drafts[at], lessons));
    // What was learned meanwhile could not be weighed against these.
    segments.forEach((segment) => (segment.isOutdated ||= segment.lessons < this.lessons));
    this.onChange(segments);
  }

  /** It brings the draft up to date too. @param {Segment} segment */
  async details(segment) {
    const lessons = this.lessons;
    /** @type {Details} */
    const details = await this.askAbout("details", segment);
    this.#takeDraft(segment, details.draft, lessons);
    this.onChange([segment]);
    return details;
  }

  async rankByUse() {
    /** @type {string[]} */
    const ids = await this.ask("instructive");
    const ranked = ids.flatMap((id) => this.#byId.get(id) ?? []);
    ranked.forEach((segment, turn) => (segment.turn = turn));
    this.onChange(ranked);
  }

  async findFaults() {
    /** @type {Finding[]} */
    const findings = await this.ask("findings");
    this.segments.forEach((segment) => (segment.findings = []));
    findings.forEach((finding) => this.#byId.get(finding.id)?.findings.push(finding));
    this.onChange(this.segments.filter((segment) => segment.findings.length > 0));
  }

  /** The file as it now stands, and how many texts were left out of it for their broken tags. */
  async file() {
    await this.#inTurn(() => this.#save());
    const response = await send(`workbench/reviews/${this.id}/file`);
    const waiting = this.segments.filter((segment) => !textOf(segment)).length;
    return { blob: await response.blob(), leftOut: Number(response.headers.get("Lichen-Left-Out")), waiting };
  }
}
