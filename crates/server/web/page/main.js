// Shows the screen that the address names: a review, or else the first screen.

import { call } from "./api.js";
import { byId, complain, find } from "./dom.js";
import { handOverReviews } from "./handover.js";
import { setUpHome, showHome } from "./home.js";
import { Job } from "./job.js";
import { showProject } from "./project.js";
import { closeReview, openReview } from "./review.js";

/** @param {"home" | "project" | "review"} view */
function reveal(view) {
  for (const element of document.querySelectorAll("[data-view]")) {
    element.toggleAttribute("hidden", element.getAttribute("data-view") !== view);
  }
}

/** @param {import("./api.js").Server} server */
async function followAddress(server) {
  const id = location.hash.slice(1);
  document.body.ariaBusy = "true";
  const job = id && (await Job.open(decodeURIComponent(id)).catch(complain));
  if (id !== location.hash.slice(1)) return;
  document.body.ariaBusy = null;
  closeReview();
  reveal(job ? "review" : server.is_project ? "project" : "home");
  if (job) openReview(job);
  else await (server.is_project ? showProject() : showHome(server)).catch(complain);
}

async function start() {
  /** @type {import("./api.js").Server} */
  const server = await call("workbench/server");
  if (!server.is_project) {
    const problems = await handOverReviews();
    if (problems.length > 0) complain(problems.join(" "));
    setUpHome(server);
  }
  window.onhashchange = () => followAddress(server);
  await followAddress(server);
}

const theme = find("theme", HTMLSelectElement);
document.documentElement.dataset.theme = theme.value = localStorage.getItem("theme") ?? "";
theme.onchange = () => localStorage.setItem("theme", (document.documentElement.dataset.theme = theme.value));
byId("show-keys").onclick = () => find("keys", HTMLDialogElement).showModal();
document
  .querySelectorAll("dialog .close")
  .forEach((button) => button.addEventListener("click", () => button.closest("dialog")?.close()));
start().catch(complain);
