// A table's columns, and how its rows are laid out.

import { h } from "../dom.js";
import { grid, inBatches } from "../lists.js";
import { badge, facts } from "../parts.js";

/** @typedef {Api.Column & {depth: number}} Row */

/**
 * @param {Api.Column[]} columns
 * @returns {Row[]}
 */
function flatten(columns, depth = 0) {
  return columns.flatMap((column) => [{ ...column, depth }, ...flatten(column.fields ?? [], depth + 1)]);
}

/** @param {Row} row */
function indented({ name, depth, identifier }) {
  const label = h(
    "span",
    { class: depth > 0 ? "column nested" : "column" },
    h("span", { class: "name" }, name),
    identifier && badge("info", "key"),
  );
  label.style.setProperty("--depth", String(depth));
  return label;
}

/** @type {import("../lists.js").Column<Row>[]} */
const columns = [
  ["Column", indented],
  ["Type", (c) => h("code", { class: "type" }, c.type)],
  ["Nulls", (c) => (c.required ? "required" : h("span", { class: "faint" }, "optional"))],
  ["Description", (c) => c.doc, "wide"],
  ["ID", (c) => h("span", { class: "faint" }, String(c.id)), "number"],
];

/** @param {{transform: string, column: string}} field */
function transformed({ transform, column }) {
  return transform === "identity" ? column : `${transform}(${column})`;
}

/** @param {Api.Table} table */
export function schema(table) {
  const partitioning = table.partitioning.map(transformed).join(", ");
  const order = table.sort_order.map((key) => `${transformed(key)} ${key.direction} ${key.null_order}`).join(", ");
  const layout = facts([
    ["Partitioned by", partitioning ? h("code", {}, partitioning) : "Not partitioned"],
    ["Sorted by", order ? h("code", {}, order) : "Not sorted"],
  ]);
  return [
    grid("Columns", columns, inBatches(flatten(table.columns), 500)),
    table.kind === "table" && h("div", { class: "card padded" }, layout),
  ];
}
