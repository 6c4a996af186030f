// One table or view.

import { get } from "../api.js";
import { h } from "../dom.js";
import { bytes, count, counted } from "../format.js";
import { badge, copyButton, facts, heading, keyed, section, tiles, trailTo, when } from "../parts.js";
import { empty, note } from "../states.js";
import { graph } from "../table/graph.js";
import { growth } from "../table/growth.js";
import { schema } from "../table/schema.js";
import { tabs } from "../tabs.js";

/** @type {Page} */
export async function tablePage(query, signal) {
  const table = await get("table", { name: query.get("name") ?? "" }, signal);
  const title = table.path.at(-1) ?? table.name;
  const isView = table.kind === "view";
  const beside = [
    copyButton("Copy the full name", table.name),
    badge("plain", `Iceberg ${table.kind}, v${table.format_version}`),
  ];
  const content = [
    heading(title, { trail: trailTo(table.path), beside }),
    !isView && size(table),
    tabs(
      [
        ["Schema", () => schema(table)],
        isView ? ["SQL", () => queries(table)] : ["Snapshots", () => snapshots(table, query.get("ref"))],
        ["Details", () => details(table)],
      ],
      query.get("tab"),
    ),
  ];
  return { title, content };
}

/** @param {Api.Table} table */
function size({ size, snapshot_count, updated_at }) {
  return tiles([
    ["Records", count(size.records)],
    ["Size", bytes(size.bytes)],
    ["Data files", count(size.data_files), Boolean(size.delete_files) && `and ${counted(size.delete_files ?? 0, "delete file")}`],
    ["Snapshots", count(snapshot_count)],
    ["Updated", when(updated_at)],
  ]);
}

/**
 * @param {Api.Table} table
 * @param {string | null} ref
 */
function snapshots(table, ref) {
  const shown = table.snapshots.length;
  if (shown === 0) return empty("branch", "No snapshots", "The first write to this table makes one.");
  return [
    shown < table.snapshot_count &&
      note(
        "info",
        `These are ${count(shown)} of ${count(table.snapshot_count)} snapshots: the newest, and those that a branch or a tag names.`,
      ),
    growth(table, ref),
    section("Branches and tags", graph(table)),
  ];
}

/** @param {Api.Table} view */
function queries(view) {
  return view.queries.map(({ dialect, sql }) => section(dialect, h("pre", { class: "card" }, sql)));
}

/** @param {Api.Table} table */
function details(table) {
  const identity = facts([
    ["Name", h("code", {}, table.name)],
    ["UUID", h("code", {}, table.uuid)],
    ["Location", h("code", {}, table.location)],
    ["Metadata file", h("code", {}, table.metadata_location)],
    ["Current snapshot", table.current_snapshot_id && h("code", {}, table.current_snapshot_id)],
  ]);
  const hasProperties = Object.keys(table.properties).length > 0;
  return [
    h("div", { class: "card padded" }, identity),
    section(
      "Properties",
      h("div", { class: "card padded" }, hasProperties ? keyed(table.properties) : h("p", { class: "faint" }, "None are set.")),
    ),
  ];
}
