// The small pieces of which the pages are made.

import { addressOf } from "./address.js";
import { fill, h } from "./dom.js";
import { fromNow, moment } from "./format.js";
import { icon } from "./icons.js";
import { format } from "./names.js";

export function brand() {
  return h("div", { class: "brand" }, h("img", { src: "console/logo.svg", alt: "", width: 28, height: 28 }), "lakegate");
}

/**
 * @param {import("./icons.js").IconName} picture
 * @param {string} label
 * @param {() => unknown} click
 */
export function iconButton(picture, label, click) {
  return h("button", { type: "button", class: "quiet", title: label, "aria-label": label, click }, icon(picture));
}

/**
 * The top of a page.
 * @param {string} title
 * @param {{trail?: Content, beside?: Content, about?: Content}} [extras]
 */
export function heading(title, { trail, beside, about } = {}) {
  const click = () => dispatchEvent(new Event("reload"));
  const reload = iconButton("job", "Reload this page", click);
  return h(
    "div",
    { class: "heading" },
    trail,
    h("div", { class: "title" }, h("h1", { tabindex: -1 }, title), beside, reload),
    about && h("p", { class: "faint" }, about),
  );
}

/** @param {[label: string, address: string][]} steps */
export function trail(steps) {
  const items = steps.map(([label, href]) => h("li", {}, h("a", { href, class: "name" }, label)));
  return h("nav", { class: "trail", "aria-label": "Breadcrumb" }, h("ol", {}, items));
}

/**
 * The way down to a catalog, a namespace or a table.
 * @param {string[]} path
 */
export function trailTo(path) {
  return trail(
    path.map((_, depth) => [path[depth - 1] ?? "Catalogs", addressOf("browse", { name: format(path.slice(0, depth)) })]),
  );
}

/**
 * @param {string} title
 * @param {Content[]} content
 */
export function section(title, ...content) {
  return h("section", {}, h("h2", {}, title), content);
}

/**
 * @param {Tone} tone
 * @param {Content[]} content
 */
export function badge(tone, ...content) {
  return h("span", { class: `badge ${tone}` }, content);
}

/** @type {[Tone, string[]][]} */
const statesByTone = [
  ["good", ["up", "done", "applied", "kept"]],
  ["info", ["running", "sending"]],
  ["warn", ["open", "paused", "cancelling", "stopped", "purging"]],
  ["bad", ["down", "failed", "abandoned"]],
];

/**
 * The state of a source, a doubt, a job or a dropped table.
 * @param {string} state
 */
export function stateBadge(state) {
  const [tone] = statesByTone.find(([, states]) => states.includes(state)) ?? ["plain"];
  return badge(tone, h("span", { class: "dot" }), state);
}

/** @param {string | undefined} time */
export function when(time) {
  return time ? h("time", { datetime: time, title: moment(time) }, fromNow(time)) : "—";
}

/** @param {[label: string, value: Content, detail?: Content][]} figures */
export function tiles(figures) {
  const tile = figures.map(([label, value, detail]) =>
    h("div", {}, h("dt", {}, label), h("dd", {}, value, detail && [" ", h("small", {}, detail)])),
  );
  return h("dl", { class: "card tiles" }, tile);
}

/** @param {[label: string, value: Content][]} pairs Those without a value are left out. */
export function facts(pairs) {
  const given = pairs.filter(([, value]) => value);
  return h(
    "dl",
    { class: "facts" },
    given.map(([label, value]) => h("div", {}, h("dt", {}, label), h("dd", {}, value))),
  );
}

/**
 * Text that is given as it is, such as properties, in the order of the keys.
 * @param {Record<string, string>} values
 */
export function keyed(values) {
  return facts(
    Object.keys(values)
      .sort()
      .map((key) => [key, h("code", {}, values[key])]),
  );
}

/**
 * Browsers give the clipboard only to pages on HTTPS or loopback. Elsewhere there is no button.
 * @param {string} label
 * @param {string} text
 */
export function copyButton(label, text) {
  const click = async () => {
    await navigator.clipboard.writeText(text);
    fill(button, icon("check"));
    setTimeout(() => fill(button, icon("copy")), 1500);
  };
  const button = iconButton("copy", label, click);
  return isSecureContext && button;
}

/** @param {string} text */
export function command(text) {
  return h("span", { class: "command" }, h("code", { title: text }, text), copyButton("Copy the command", text));
}
