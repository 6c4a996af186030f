// Listings and searches. The server pages and filters, so a namespace of any size costs the browser one page.

import { addressOf, remember } from "../address.js";
import { get } from "../api.js";
import { fill, h } from "../dom.js";
import { count, counted } from "../format.js";
import { icon } from "../icons.js";
import { grow, inBatches } from "../lists.js";
import { parse } from "../names.js";
import { heading, trailTo } from "../parts.js";
import { empty, failed, note } from "../states.js";

const pageSize = "100";
const mostMatches = "200";
const typingPause = 200; // ms

/** @type {Page} */
export async function browsePage(query, signal) {
  const name = query.get("name") ?? "";
  const path = parse(name);
  const title = path.at(-1) ?? "Catalogs";
  const text = query.get("q") ?? "";
  const results = h("div", { class: "stack" }, await (text ? matches(name, text, signal) : listing(name, signal)));
  const content = [
    heading(title, { trail: path.length > 0 && trailTo(path) }),
    path.length > 0 && filter({ name, label: `Search in ${title}`, text }, results, signal),
    results,
  ];
  return { title, content };
}

/** @type {Page} */
export async function searchPage(query, signal) {
  const text = query.get("q") ?? "";
  const title = `Search for “${text}”`;
  return { title, content: [heading(title), await matches("", text, signal)] };
}

/**
 * A box that narrows results as the user types.
 * @param {{name: string, label: string, text: string}} scope
 * @param {HTMLElement} results
 * @param {AbortSignal} left
 */
function filter({ name, label, text }, results, left) {
  let latest = new AbortController();
  const input = () => {
    latest.abort();
    latest = new AbortController();
    const signal = AbortSignal.any([latest.signal, left]);
    results.ariaBusy = "true";
    setTimeout(() => signal.aborted || update(box.value.trim(), signal), typingPause);
  };
  /**
   * @param {string} wanted
   * @param {AbortSignal} signal
   */
  const update = async (wanted, signal) => {
    remember("q", wanted);
    const found = await (wanted ? matches(name, wanted, signal) : listing(name, signal)).catch((error) => failed(error, input));
    if (signal.aborted) return;
    fill(results, found);
    results.ariaBusy = "false";
  };
  const box = h("input", {
    type: "search",
    name: "filter",
    value: text,
    placeholder: label,
    "aria-label": label,
    autocomplete: "off",
    input,
  });
  return h("div", { class: "search" }, icon("search"), box);
}

/**
 * @param {string} name
 * @param {AbortSignal} signal
 * @returns {Promise<Content>}
 */
async function listing(name, signal) {
  /**
   * @param {string} [after]
   * @returns {Promise<import("../lists.js").Batch<Api.Entry> & {total: number}>}
   */
  const load = async (after) => {
    const { objects, total, next } = await get("objects", { name, after, limit: pageSize }, signal);
    return { items: objects, total, rest: next ? () => load(next) : undefined };
  };
  const first = await load();
  if (first.total === 0) return empty("namespace", "Nothing here", "This is empty, or holds nothing that your grants allow.");
  return entries(counted(first.total, name ? "item" : "catalog"), first, (entry) => entry.path.at(-1));
}

/**
 * @param {string} name Where to look; empty for everywhere.
 * @param {string} text
 * @param {AbortSignal} signal
 * @returns {Promise<Content>}
 */
async function matches(name, text, signal) {
  const { objects, cut_short, failures } = await get("search", { name, q: text, limit: mostMatches }, signal);
  const depth = parse(name).length;
  /** @param {Api.Entry} entry */
  const label = ({ path }) => [
    h(
      "span",
      { class: "faint" },
      path.slice(depth, -1).map((part) => `${part} / `),
    ),
    marked(path.at(-1) ?? "", text),
  ];
  const whole = !cut_short && failures.length === 0;
  return [
    failures.map((failure) => note("bad", `${failure.name} could not be searched: ${failure.error}`)),
    cut_short && note("warn", `The search stopped early: ${cut_short}`),
    objects.length > 0
      ? entries(`${count(objects.length)} found`, inBatches(objects), label)
      : empty(
          "search",
          whole ? "No matches" : "No matches in what was searched",
          "Search looks for your text in the names of namespaces, tables and views.",
        ),
  ];
}

/**
 * @param {string} name
 * @param {string} text
 */
function marked(name, text) {
  const at = name.toLowerCase().indexOf(text.toLowerCase());
  if (at < 0) return name;
  return [name.slice(0, at), h("mark", {}, name.slice(at, at + text.length)), name.slice(at + text.length)];
}

/**
 * @param {string} caption
 * @param {import("../lists.js").Batch<Api.Entry>} batch
 * @param {(entry: Api.Entry) => Content} label
 */
function entries(caption, batch, label) {
  const list = h("ul", { class: "entries" });
  /** @param {Api.Entry} entry */
  const item = (entry) => {
    const { kind, name } = entry;
    const href = addressOf(kind === "table" || kind === "view" ? "table" : "browse", { name });
    return h("li", {}, h("a", { href }, icon(kind), h("span", { class: "name" }, label(entry)), h("small", {}, kind)));
  };
  return h("div", { class: "card" }, h("p", { class: "caption", role: "status" }, caption), list, grow(list, item, batch));
}
