// Makes elements. A string always becomes text, and never markup.

/** @typedef {Node | string | false | null | undefined} Child */

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {NoInfer<Partial<HTMLElementTagNameMap[Tag]>>} properties
 * @param {Child[]} children
 * @returns {HTMLElementTagNameMap[Tag]}
 */
export function make(tag, properties = {}, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  fill(element, ...children);
  return element;
}

/** @param {Element} element @param {Child[]} children */
export function fill(element, ...children) {
  element.replaceChildren(...children.flatMap((child) => child || []));
}

/**
 * @template {HTMLElement} Kind
 * @param {string} id
 * @param {new () => Kind} kind
 */
export function find(id, kind) {
  const element = document.getElementById(id);
  if (!(element instanceof kind)) throw new Error(`the page has no #${id}`);
  return element;
}

/** @param {string} id */
export const byId = (id) => find(id, HTMLElement);

/** @param {string} title @param {Child[]} children */
export const section = (title, ...children) => make("section", {}, make("h2", {}, title), ...children);

/** Hands a file to the browser, to be downloaded. @param {Blob} blob @param {string} name */
export function saveFile(blob, name) {
  const link = make("a", { href: URL.createObjectURL(blob), download: name });
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), 60_000);
}

/** @param {string} text */
export const capitalised = (text) => text.charAt(0).toUpperCase() + text.slice(1);

/** @param {number} count @param {string} noun */
export const counted = (count, noun) => `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;

/** @param {number} share */
export const percent = (share) => `${Math.round(100 * share)}%`;

/** @param {unknown} cause */
export const messageOf = (cause) => (cause instanceof Error ? cause.message : String(cause));

/** Shows a failure until it is dismissed. @param {unknown} cause */
export function complain(cause) {
  const dismiss = make("button", { className: "plain", onclick: clearComplaint }, "Dismiss");
  fill(byId("toast"), make("span", {}, messageOf(cause)), dismiss);
}

export const clearComplaint = () => fill(byId("toast"));

/**
 * Runs `job` a while after the last call, and never twice at once.
 * @param {number} milliseconds
 * @param {() => Promise<void>} job
 */
export function settled(milliseconds, job) {
  let [timer, isRunning, isWanted] = [0, false, false];
  const run = async () => {
    isWanted = isRunning;
    if (isRunning) return;
    isRunning = true;
    await job().catch(complain);
    isRunning = false;
    if (isWanted) run();
  };
  return () => {
    window.clearTimeout(timer);
    timer = window.setTimeout(run, milliseconds);
  };
}
