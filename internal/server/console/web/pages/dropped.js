// Tables that were dropped, and may still be brought back.

import { get } from "../api.js";
import { h } from "../dom.js";
import { grid, inBatches } from "../lists.js";
import { shellCommand } from "../names.js";
import { command, heading, stateBadge, when } from "../parts.js";
import { empty } from "../states.js";

/** @param {Api.DroppedTable} table */
function withUndrop({ name, uuid, state }) {
  return [
    h("span", { class: "name" }, name),
    state === "kept" && command(shellCommand("lakegate", "undrop", name, "--id", uuid)),
  ];
}

/** @type {import("../lists.js").Column<Api.DroppedTable>[]} */
const columns = [
  ["Table", withUndrop, "wide"],
  ["State", (t) => stateBadge(t.state)],
  ["Dropped", (t) => when(t.dropped_at)],
  ["Expires", (t) => when(t.kept_until)],
  ["Files", (t) => (t.purge ? "to be deleted" : "left in place")],
];

/** @type {Page} */
export async function droppedPage(_, signal) {
  const { tables } = await get("dropped", {}, signal);
  const title = "Dropped tables";
  const list =
    tables.length > 0
      ? grid(title, columns, inBatches(tables))
      : empty("dropped", "No dropped tables", "A table that is dropped through lakegate shows here while it is kept.");
  return { title, content: [heading(title, { about: "The command under a table brings it back, until it expires." }), list] };
}
