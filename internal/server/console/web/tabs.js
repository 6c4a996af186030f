// Tabs that the arrow keys move between. The chosen one is part of the address.

import { remember } from "./address.js";
import { fill, h } from "./dom.js";

/**
 * @param {[label: string, render: () => Content][]} panels
 * @param {string | null} wanted A label in lower case.
 */
export function tabs(panels, wanted) {
  const panel = h("div", { id: "panel", role: "tabpanel", class: "stack" });
  const keys = panels.map(([label]) => label.toLowerCase());
  const buttons = panels.map(([label], i) =>
    h("button", { type: "button", role: "tab", id: `tab-${keys[i]}`, "aria-controls": panel.id, click: () => choose(i) }, label),
  );
  let current = Math.max(keys.indexOf(wanted ?? ""), 0);

  function show() {
    for (const [i, button] of buttons.entries()) {
      button.ariaSelected = String(i === current);
      button.tabIndex = i === current ? 0 : -1;
    }
    panel.setAttribute("aria-labelledby", `tab-${keys[current]}`);
    fill(panel, panels[current]?.[1]());
  }

  /** @param {number} i */
  function choose(i) {
    current = (i + panels.length) % panels.length;
    remember("tab", keys[current] ?? "");
    show();
    buttons[current]?.focus();
  }

  /** @param {KeyboardEvent} event */
  function keydown(event) {
    const next = { ArrowLeft: current - 1, ArrowRight: current + 1, Home: 0, End: -1 }[event.key];
    if (next === undefined || event.altKey || event.metaKey) return;
    event.preventDefault();
    choose(next);
  }

  show();
  return [h("div", { role: "tablist", keydown }, buttons), panel];
}
