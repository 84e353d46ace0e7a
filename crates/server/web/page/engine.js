// The dialog for one engine: its pairs and terms, adding files, exporting and deleting.

import { call, send } from "./api.js";
import { byId, counted, fill, find, make, messageOf, saveFile } from "./dom.js";
import { pairName, writtenIn } from "./languages.js";
import { PairSearch } from "./pairs.js";

/**
 * @import {Engine} from "./api.js"
 * @import {Pair} from "./pairs.js"
 */

const [dialog, kind] = [find("engine", HTMLDialogElement), find("engine-kind", HTMLSelectElement)];
const [query, confirmation] = [find("engine-query", HTMLInputElement), find("engine-confirmation", HTMLInputElement)];
const search = new PairSearch(query, byId("engine-found"));

/** Runs a change, and says in the dialog what came of it. @param {() => Promise<string>} change */
async function attempt(change) {
  fill(byId("engine-problem"));
  fill(byId("engine-news"), "Working…");
  const news = await change().catch((cause) => fill(byId("engine-problem"), messageOf(cause)));
  fill(byId("engine-news"), news ?? "");
  if (dialog.open) search.refresh();
}

/** Opens the dialog, and returns when it is closed. @param {Engine} engine */
export async function showEngine(engine) {
  const { name } = engine;
  const route = `workbench/engines/${encodeURIComponent(name)}`;
  /** @param {Pair} pair */
  const remove = async ({ source, target }) => {
    const asked =
      kind.value === "terms"
        ? call("api/forget", { engine: name, term: source })
        : call(`${route}/forget`, { source, target });
    const { warning } = await asked;
    query.focus();
    return warning ?? `Removed “${source}”.`;
  };
  const list = () =>
    search.show({
      noun: kind.value.slice(0, -1),
      writing: { from: writtenIn(engine.from), to: writtenIn(engine.to) },
      find: (query) => call(`${route}/${kind.value}`, { query }),
      button: (pair) =>
        make(
          "button",
          { className: "plain", ariaLabel: `Remove ${pair.source}`, onclick: () => attempt(() => remove(pair)) },
          "Remove",
        ),
    });
  for (const field of ["memory", "glossary"]) {
    const input = find(`engine-${field}`, HTMLInputElement);
    input.onchange = () =>
      attempt(async () => {
        const files = Array.from(input.files ?? []);
        const news = [];
        input.value = "";
        for (const file of files) {
          const form = new FormData();
          form.set("engine", name);
          form.set(field, file);
          const { pairs, terms } = await call("api/learn", form);
          news.push(
            `Learned ${field === "memory" ? counted(pairs, "pair") : counted(terms, "term")} from ${file.name}.`,
          );
        }
        return news.join(" ");
      });
  }
  byId("engine-export").onclick = () =>
    attempt(async () => {
      saveFile(await (await send(`${route}/memory`)).blob(), `${name}.tmx`);
      return "Exported.";
    });
  find("engine-deletion", HTMLFormElement).onsubmit = (event) => {
    event.preventDefault();
    attempt(async () => {
      await call(`${route}/delete`, { confirmation: confirmation.value });
      dialog.close();
      return "";
    });
  };
  fill(byId("engine-title"), make("bdi", {}, name), ` · ${pairName(engine)}`);
  [byId("engine-problem"), byId("engine-news")].forEach((element) => fill(element));
  find("engine-danger", HTMLDetailsElement).open = false;
  [query.value, confirmation.value, kind.value, kind.onchange] = ["", "", "pairs", list];
  list();
  dialog.showModal();
  await new Promise((resume) => dialog.addEventListener("close", resume, { once: true }));
}
