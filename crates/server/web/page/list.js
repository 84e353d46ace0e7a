// A long list of rows of any height. Only those in sight are in the page, and one that is pinned there.

/** In pixels. */
const USUAL_HEIGHT = 56;
const BEYOND_SIGHT = 400;

/** @template {object} Item */
export class List {
  /** @type {Item[]} */
  items = [];
  /** It stays in the page wherever that is scrolled to, and so keeps the focus. @type {Item | undefined} */
  pinned;
  /** The places of the first item in sight, and of the one after the last. */
  sight = { start: 0, end: 0 };
  onScroll = () => {};
  /** Each item's, and then the list's end. @type {number[]} */
  #tops = [0];
  /** @type {WeakMap<Item, number>} */
  #heights = new WeakMap();
  /** @type {Map<Item, HTMLElement>} */
  #rows = new Map();
  #sizes = new ResizeObserver(() => requestAnimationFrame(() => this.#update()));
  #scroller;
  #content;
  #paint;

  /** @param {HTMLElement} scroller @param {HTMLElement} content @param {(item: Item, row: HTMLElement) => void} paint */
  constructor(scroller, content, paint) {
    this.#scroller = scroller;
    this.#content = content;
    this.#paint = paint;
    this.#sizes.observe(scroller);
    scroller.onscroll = () => {
      this.#update();
      this.onScroll();
    };
  }

  /** @param {Item[]} items */
  show(items) {
    this.items = items;
    this.#layOut();
    this.#update();
  }

  /** @param {Item[]} items */
  repaint(items) {
    for (const item of items) {
      const row = this.#rows.get(item);
      if (row) this.#paint(item, row);
    }
    this.#update();
  }

  /** Scrolls no further than is needed to show it, with a little of what is around it. @param {Item} item */
  reveal(item) {
    const [at, scroller] = [this.items.indexOf(item), this.#scroller];
    const margin = scroller.clientHeight / 5;
    // The first scroll brings in rows whose heights were only guessed.
    for (let pass = 0; pass < 2; pass += 1) {
      const least = this.#top(at + 1) + margin - scroller.clientHeight;
      scroller.scrollTop = Math.min(Math.max(scroller.scrollTop, least), this.#top(at) - margin);
      this.#update();
    }
  }

  /** @param {number} at */
  #top = (at) => this.#tops[at] ?? 0;

  /** The place of the item at a height. @param {number} y */
  #at(y) {
    const after = this.#tops.findIndex((top) => top > y);
    return Math.max(0, (after < 0 ? this.items.length : after) - 1);
  }

  #layOut() {
    let top = 0;
    this.#tops = [0, ...this.items.map((item) => (top += this.#heights.get(item) ?? USUAL_HEIGHT))];
    this.#content.style.height = `${top}px`;
  }

  #update() {
    const scroller = this.#scroller;
    const [y, height] = [scroller.scrollTop, scroller.clientHeight];
    const places = this.#bringIn(this.#at(y - BEYOND_SIGHT), this.#at(y + height + BEYOND_SIGHT));
    const anchor = this.#at(y);
    const anchorTop = this.#top(anchor);
    if (height > 0 && this.#measure()) {
      this.#layOut();
      // What is in sight stays still when the rows above it prove taller than was guessed.
      if (this.#top(anchor) !== anchorTop) scroller.scrollTop += this.#top(anchor) - anchorTop;
    }
    for (const [at, row] of places) {
      row.style.top = `${this.#top(at)}px`;
      Object.assign(row, { ariaPosInSet: String(at + 1), ariaSetSize: String(this.items.length) });
    }
    this.sight = { start: anchor, end: this.#at(scroller.scrollTop + height) + 1 };
  }

  /** Returns whether any height has changed. */
  #measure() {
    const changed = [...this.#rows].filter(([item, row]) => this.#heights.get(item) !== row.offsetHeight);
    changed.forEach(([item, row]) => this.#heights.set(item, row.offsetHeight));
    return changed.length > 0;
  }

  /** Returns the rows that are then in the page, by their places. @param {number} first @param {number} last */
  #bringIn(first, last) {
    const wanted = new Map(this.items.slice(first, last + 1).map((item, at) => [item, first + at]));
    if (this.pinned && this.items.includes(this.pinned)) wanted.set(this.pinned, this.items.indexOf(this.pinned));
    for (const [item, row] of this.#rows) {
      if (wanted.has(item)) continue;
      this.#sizes.unobserve(row);
      this.#rows.delete(item);
      row.remove();
    }
    const inOrder = [...wanted].sort((a, b) => a[1] - b[1]);
    const places = new Map(inOrder.map(([item, at]) => [at, this.#rows.get(item) ?? this.#newRow(item)]));
    // Moving a row would take the focus from it, so the others are moved around the pinned one.
    const [rows, fixed] = [[...places.values()], this.pinned && this.#rows.get(this.pinned)];
    const middle = fixed ? rows.indexOf(fixed) : 0;
    for (let at = middle - 1; at >= 0; at -= 1) {
      const [row, next] = [rows[at], rows[at + 1]];
      if (row && next && row.nextSibling !== next) next.before(row);
    }
    for (let at = middle + 1; at < rows.length; at += 1) {
      const [row, previous] = [rows[at], rows[at - 1]];
      if (row && previous && row.previousSibling !== previous) previous.after(row);
    }
    return places;
  }

  /** @param {Item} item */
  #newRow(item) {
    const row = this.#content.appendChild(Object.assign(document.createElement("div"), { role: "listitem" }));
    this.#rows.set(item, row);
    this.#sizes.observe(row);
    this.#paint(item, row);
    return row;
  }
}
