// Shows the page that the address names.

import { addressOf, currentAddress } from "./address.js";
import { fill, h } from "./dom.js";
import { browsePage, searchPage } from "./pages/browse.js";
import { doubtsPage } from "./pages/doubts.js";
import { droppedPage } from "./pages/dropped.js";
import { jobPage, jobsPage } from "./pages/jobs.js";
import { overviewPage } from "./pages/overview.js";
import { tablePage } from "./pages/table.js";
import { empty, failed, loading } from "./states.js";

const pages = new Map([
  ["", overviewPage],
  ["browse", browsePage],
  ["search", searchPage],
  ["table", tablePage],
  ["doubts", doubtsPage],
  ["jobs", jobsPage],
  ["job", jobPage],
  ["dropped", droppedPage],
]);

/** @type {Page} */
async function unknownPage() {
  const title = "No such page";
  return { title, content: empty("search", title, h("a", { href: addressOf("") }, "Go to the overview")) };
}

/**
 * Keeps main in step with the address, until closed.
 * @param {HTMLElement} main
 * @param {AbortSignal} closed
 */
export function route(main, closed) {
  let visit = new AbortController();

  /** @param {boolean} takeFocus As a page load would, so that a screen reader starts at the new heading. */
  async function show(takeFocus) {
    visit.abort();
    visit = new AbortController();
    const signal = AbortSignal.any([visit.signal, closed]);
    const { page, query } = currentAddress();
    fill(main, loading());
    if (takeFocus) main.focus({ preventScroll: true });
    scrollTo(0, 0);
    const { title, content } = await (pages.get(page) ?? unknownPage)(query, signal).catch((error) => ({
      title: "Error",
      content: failed(error, () => show(true)),
    }));
    if (signal.aborted) return;
    document.title = `${title} · lakegate`;
    fill(main, content);
    if (!main.querySelector("h1")) main.prepend(h("h1", { class: "unseen", tabindex: -1 }, title));
    if (document.activeElement === main) main.querySelector("h1")?.focus({ preventScroll: true });
  }

  addEventListener("hashchange", () => show(true), { signal: closed });
  addEventListener("reload", () => show(true), { signal: closed });
  show(false);
}
