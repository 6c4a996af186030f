// The ledger: writes whose outcome is, or was, unknown.

import { get } from "../api.js";
import { h } from "../dom.js";
import { grid, inBatches } from "../lists.js";
import { shellCommand } from "../names.js";
import { command, heading, stateBadge, when } from "../parts.js";
import { empty } from "../states.js";

/** @param {Api.Commit} commit */
function write({ id, names, state, evidence }) {
  return [
    h("span", { class: "name" }, names.join(", ")),
    h("small", {}, evidence),
    state === "abandoned" ? command(shellCommand("lakegate", "commits", "close", id)) : h("small", {}, h("code", {}, id)),
  ];
}

/** @type {import("../lists.js").Column<Api.Commit>[]} */
const columns = [
  ["Write", write, "wide"],
  ["Catalog", (c) => c.catalog],
  ["Operation", (c) => c.operation],
  ["State", (c) => stateBadge(c.state)],
  ["Sent", (c) => when(c.created_at)],
];

/** @type {Page} */
export async function doubtsPage(_, signal) {
  const { commits } = await get("commits", {}, signal);
  const title = "Doubts";
  const about =
    "Writes whose reply was lost. lakegate settles the open ones. Check the table of an abandoned one, and then close it.";
  const list =
    commits.length > 0
      ? grid(title, columns, inBatches(commits.toReversed()))
      : empty("check", "No write is in doubt", "Each write to the catalogs that you administer has a known outcome.");
  return { title, content: [heading(title, { about }), list] };
}
