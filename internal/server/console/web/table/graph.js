// Snapshots as a graph, newest first. Each row draws its own slice, so a row can open without moving a line.

import { h, svg } from "../dom.js";
import { counted, moment } from "../format.js";
import { icon } from "../icons.js";
import { grow, inBatches } from "../lists.js";
import { badge, keyed, when } from "../parts.js";
import { layOut } from "./lanes.js";

const laneWidth = 18;
const middle = 20; // of a closed row, as in table.css
const colours = 5;

/** @param {number} lane */
const x = (lane) => (lane + 1) * laneWidth;

/** @param {number} lane */
const colour = (lane) => `lane-${lane === 0 ? 0 : 1 + ((lane - 1) % (colours - 1))}`;

/** @param {Api.Table} table */
export function graph(table) {
  const rows = layOut(table.snapshots.toReversed(), table.current_snapshot_id);
  const list = h("ol", { class: "graph", "aria-label": "Snapshots, newest first" });
  list.style.setProperty("--lanes", `${x(Math.max(...rows.map(({ lane }) => lane)) + 1)}px`);
  /** @param {import("./lanes.js").Row} row */
  const item = (row) => {
    const refs = table.refs.filter((ref) => ref.snapshot_id === row.snapshot.id);
    return h("li", {}, slice(row, refs.length > 0), description(row, refs));
  };
  return h("div", { class: "card" }, h("div", { class: "scrolls" }, list), grow(list, item, inBatches(rows, 50)));
}

/**
 * @param {import("./lanes.js").Row} row
 * @param {boolean} named
 */
function slice({ snapshot, lane, children, passing, parent }, named) {
  /** @type {(lane: number, y1: number, y2: number | string, style?: string) => SVGElement} */
  const line = (at, y1, y2, style = "") => svg("line", { class: `${colour(at)} ${style}`, x1: x(at), x2: x(at), y1, y2 });
  /** @type {(lane: number, y: number) => SVGElement} */
  const bend = (to, y) => svg("path", { class: colour(to), d: `M${x(lane)} ${middle}Q${x(to)} ${middle} ${x(to)} ${y}` });
  return svg(
    "svg",
    { "aria-hidden": "true" },
    passing.map((at) => line(at, 0, "100%")),
    children.map((child) => bend(child, 0)),
    parent === lane && line(lane, middle, "100%"),
    parent !== undefined && parent !== lane && bend(parent, 2 * middle),
    parent === undefined && snapshot.parent_id && line(lane, middle, 2 * middle, "lost"),
    svg("circle", { class: `${colour(lane)} ${named ? "named" : ""}`, cx: x(lane), cy: middle, r: 4.5 }),
  );
}

/**
 * @param {import("./lanes.js").Row} row
 * @param {Api.Ref[]} refs
 */
function description({ snapshot, lane }, refs) {
  const { id, parent_id = "none", operation, created_at, summary } = snapshot;
  const labels = refs.map(({ name, type }) => {
    const label = badge("plain", icon(type === "tag" ? "tag" : "branch"), h("span", { class: "unseen" }, `${type} `), name);
    if (type !== "tag") label.classList.add(colour(lane));
    return label;
  });
  return h(
    "details",
    {},
    h(
      "summary",
      {},
      h("span", { class: "what" }, h("strong", {}, operation || "snapshot"), labels),
      h(
        "span",
        { class: "change" },
        change("added", "+", summary["added-records"]),
        change("removed", "−", summary["deleted-records"]),
      ),
      h("code", { class: "faint" }, id),
      when(created_at),
    ),
    keyed({ ...summary, "snapshot-id": id, "parent-snapshot-id": parent_id, "committed-at": moment(created_at) }),
  );
}

/**
 * @param {string} style
 * @param {string} sign
 * @param {string | undefined} records
 */
function change(style, sign, records) {
  return Number(records) > 0 && h("span", { class: style }, sign + counted(Number(records), "record"));
}
