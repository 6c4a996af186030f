// What stands around every page: the navigation, the search box and the user.

import { addressOf, currentAddress } from "./address.js";
import { fill, h } from "./dom.js";
import { icon } from "./icons.js";
import { brand, iconButton } from "./parts.js";
import { route } from "./router.js";
import { themeSwitch } from "./theme.js";

/** @type {{label: string, icon: import("./icons.js").IconName, pages: [string, ...string[]], forAdmins?: true}[]} */
const sections = [
  { label: "Overview", icon: "overview", pages: [""] },
  { label: "Catalogs", icon: "catalog", pages: ["browse", "table", "search"] },
  { label: "Doubts", icon: "doubt", pages: ["doubts"], forAdmins: true },
  { label: "Jobs", icon: "job", pages: ["jobs", "job"] },
  { label: "Dropped", icon: "dropped", pages: ["dropped"] },
];

/**
 * @param {Api.Caller} caller
 * @param {(() => void) | undefined} signOut Undefined if the server has no authentication.
 * @param {AbortSignal} signal
 */
export function openShell(caller, signOut, signal) {
  const main = h("main", { id: "main", tabindex: -1 });
  /** @param {MouseEvent} event */
  const skip = (event) => {
    event.preventDefault(); // the fragment is the page's address
    main.focus();
  };
  fill(
    document.body,
    h(
      "div",
      { class: "shell" },
      h("a", { class: "skip", href: "#main", click: skip }, "Skip to content"),
      h("nav", { "aria-label": "Sections" }, brand(), navigation(caller, signal)),
      h("header", { class: "bar" }, searchBox(signal), themeSwitch(), user(caller, signOut)),
      main,
    ),
  );
  route(main, signal);
}

/**
 * @param {Api.Caller} caller
 * @param {AbortSignal} signal
 */
function navigation(caller, signal) {
  const items = sections
    .filter((section) => !section.forAdmins || caller.administers.length > 0)
    .map(({ label, pages, icon: name }) => {
      const link = h("a", { href: addressOf(pages[0]) }, icon(name), label);
      const mark = () => link.setAttribute("aria-current", pages.includes(currentAddress().page) ? "page" : "false");
      addEventListener("hashchange", mark, { signal });
      mark();
      return h("li", {}, link);
    });
  return h("ul", {}, items);
}

/** @param {AbortSignal} signal */
function searchBox(signal) {
  const label = "Search all catalogs";
  const input = h("input", {
    type: "search",
    name: "q",
    placeholder: label,
    "aria-label": label,
    "aria-keyshortcuts": "/",
    autocomplete: "off",
  });
  const follow = () => {
    const { page, query } = currentAddress();
    input.value = (page === "search" && query.get("q")) || "";
  };
  /** @param {KeyboardEvent} event */
  const shortcut = (event) => {
    const typing = event.target instanceof HTMLInputElement && event.target.type !== "radio";
    if (event.key !== "/" || typing || event.ctrlKey || event.metaKey) return;
    event.preventDefault();
    input.focus();
    input.select();
  };
  /** @param {SubmitEvent} event */
  const submit = (event) => {
    event.preventDefault();
    if (input.value.trim()) location.hash = addressOf("search", { q: input.value.trim() });
  };
  addEventListener("hashchange", follow, { signal });
  addEventListener("keydown", shortcut, { signal });
  follow();
  return h("form", { role: "search", class: "search", submit }, icon("search"), input, h("kbd", { "aria-hidden": "true" }, "/"));
}

/**
 * @param {Api.Caller} caller
 * @param {(() => void) | undefined} signOut
 */
function user(caller, signOut) {
  if (!signOut) return h("span", { class: "user faint" }, "No authentication");
  return [
    h("span", { class: "user", title: [caller.name, ...caller.groups.map((group) => `group:${group}`)].join("\n") }, caller.name),
    iconButton("leave", "Sign out", signOut),
  ];
}
