// Shows the screen that the address names: a file's review, or else the first screen.

import { byId, complain, find } from "./dom.js";
import { setUpHome, showHome } from "./home.js";
import { Job } from "./job.js";
import { closeReview, openReview } from "./review.js";

/** @param {"home" | "review"} view */
function reveal(view) {
  for (const element of document.querySelectorAll("[data-view]")) {
    element.toggleAttribute("hidden", element.getAttribute("data-view") !== view);
  }
}

/** @param {Job} job */
function review(job) {
  closeReview();
  reveal("review");
  openReview(job);
}

async function followAddress() {
  const id = location.hash.slice(1);
  const job = id && (await Job.resume(id).catch(complain));
  if (id !== location.hash.slice(1)) return;
  if (job) return review(job);
  closeReview();
  reveal("home");
  await showHome().catch(complain);
}

const theme = find("theme", HTMLSelectElement);
document.documentElement.dataset.theme = theme.value = localStorage.getItem("theme") ?? "";
theme.onchange = () => localStorage.setItem("theme", (document.documentElement.dataset.theme = theme.value));
byId("show-keys").onclick = () => find("keys", HTMLDialogElement).showModal();
setUpHome((job) => {
  history.pushState(null, "", `#${job.summary.id}`);
  review(job);
});
window.onhashchange = followAddress;
followAddress();
