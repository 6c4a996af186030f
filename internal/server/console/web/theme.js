// The choice of light or dark. The colours are in base.css.

import { h } from "./dom.js";
import { icon } from "./icons.js";

const key = "lakegate.theme";
const labels = /** @type {const} */ ([
  ["system", "System theme"],
  ["light", "Light theme"],
  ["dark", "Dark theme"],
]);

function chosen() {
  return localStorage.getItem(key) ?? "system";
}

export function applyTheme() {
  document.documentElement.dataset.theme = chosen();
}

export function themeSwitch() {
  const options = labels.map(([value, label]) => {
    const change = () => {
      localStorage.setItem(key, value);
      applyTheme();
    };
    const input = h("input", { type: "radio", name: "theme", value, checked: value === chosen(), "aria-label": label, change });
    return h("label", { title: label }, input, icon(value));
  });
  return h("div", { class: "themes", role: "radiogroup", "aria-label": "Theme" }, options);
}
