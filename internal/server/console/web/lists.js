// Tables of rows, and lists that grow a page at a time.

import { fill, h } from "./dom.js";
import { messageOf } from "./http.js";
import { note } from "./states.js";

/**
 * @template Item
 * @typedef {[title: string, cell: (item: Item) => Content, style?: "number" | "wide"]} Column
 */

/**
 * A page of a list. rest is there if more may follow.
 * @template Item
 * @typedef {{items: Item[], rest?: () => Promise<Batch<Item>>}} Batch
 */

/**
 * @template Item
 * @param {string} label
 * @param {Column<Item>[]} columns
 * @param {Batch<Item>} batch
 */
export function grid(label, columns, batch) {
  const head = h(
    "tr",
    {},
    columns.map(([title, , style]) => h("th", { scope: "col", class: style }, title)),
  );
  const body = h("tbody");
  /** @param {Item} item */
  const row = (item) =>
    h(
      "tr",
      {},
      columns.map(([, cell, style]) => h("td", { class: style }, cell(item))),
    );
  return h(
    "div",
    { class: "card" },
    h("div", { class: "scrolls" }, h("table", { "aria-label": label }, h("thead", {}, head), body)),
    grow(body, row, batch),
  );
}

/**
 * Puts the items of a batch into list, and returns the button that adds the next.
 * @template Item
 * @param {HTMLElement} list
 * @param {(item: Item) => HTMLElement} render
 * @param {Batch<Item>} batch
 */
export function grow(list, render, { items, rest }) {
  list.append(...items.map(render));
  if (!rest) return undefined;
  const problem = h("div", { role: "alert" });
  const click = async () => {
    if (button.ariaDisabled === "true") return;
    button.ariaDisabled = "true"; // a button that is truly disabled loses the focus
    try {
      const last = list.lastElementChild;
      footer.replaceWith(grow(list, render, await rest()) ?? "");
      focusOn(last?.nextElementSibling ?? last);
    } catch (error) {
      fill(problem, note("bad", messageOf(error)));
      button.ariaDisabled = "false";
    }
  };
  const button = h("button", { type: "button", click }, "Show more");
  const footer = h("div", { class: "more" }, problem, button);
  return footer;
}

/** @param {Element | null} row */
function focusOn(row) {
  if (!(row instanceof HTMLElement)) return;
  row.tabIndex = -1;
  const control = row.querySelector("a, summary");
  (control instanceof HTMLElement ? control : row).focus();
}

/**
 * Deals out a list that is already whole, since a browser is slow to lay out thousands of rows.
 * @template Item
 * @param {Item[]} items
 * @returns {Batch<Item>}
 */
export function inBatches(items, size = 100) {
  return { items: items.slice(0, size), rest: items.length > size ? async () => inBatches(items.slice(size), size) : undefined };
}
