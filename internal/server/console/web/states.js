// What stands in for content that is on its way, absent or out of reach.

import { h } from "./dom.js";
import { Failure, messageOf } from "./http.js";
import { icon } from "./icons.js";

export function loading() {
  return h("div", { class: "loading", role: "status", "aria-label": "Loading" }, h("div"), h("div"), h("div"));
}

/**
 * @param {import("./icons.js").IconName} picture
 * @param {string} title
 * @param {Content[]} advice
 */
export function empty(picture, title, ...advice) {
  return h("div", { class: "card state" }, icon(picture), h("h2", {}, title), h("p", {}, advice));
}

const titles = new Map([
  [0, "No connection"],
  [400, "That cannot be asked"],
  [401, "Your token was refused"],
  [403, "Your grants do not allow this"],
  [404, "Not found"],
  [503, "Out of reach for now"],
]);

/**
 * @param {unknown} error
 * @param {() => unknown} retry
 */
export function failed(error, retry) {
  const failure = error instanceof Failure ? error : undefined;
  return h(
    "div",
    { class: "card state bad", role: "alert" },
    icon(failure?.status === 403 ? "lock" : "alert"),
    h("h2", {}, (failure && titles.get(failure.status)) ?? "Something went wrong"),
    h("p", {}, messageOf(error)),
    failure?.requestId && h("p", {}, "Request ", h("code", {}, failure.requestId)),
    h("button", { type: "button", click: () => retry() }, "Try again"),
  );
}

/**
 * @param {Tone} tone
 * @param {Content[]} content
 */
export function note(tone, ...content) {
  return h("p", { class: `note ${tone}` }, content);
}
