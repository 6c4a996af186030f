// Files and bytes over time, along one branch or up to one tag.

import { remember } from "../address.js";
import { fill, h } from "../dom.js";
import { bytes, counted } from "../format.js";
import { plot } from "./plot.js";

/**
 * A snapshot and its ancestors, oldest first.
 * @param {Api.Snapshot[]} snapshots
 * @param {string | undefined} id
 */
function ancestry(snapshots, id) {
  const unseen = new Map(snapshots.map((snapshot) => [snapshot.id, snapshot]));
  const line = [];
  for (let next = unseen.get(id ?? ""); next; next = unseen.get(next.parent_id ?? "")) {
    unseen.delete(next.id);
    line.push(next);
  }
  return line.reverse();
}

/**
 * @param {Api.Snapshot[]} line
 * @param {(totals: Api.Totals) => number | null} measure
 */
function pointsOf(line, measure) {
  return line.flatMap(({ created_at, totals }) => {
    const value = measure(totals);
    return value === null ? [] : { time: Date.parse(created_at), value };
  });
}

/** @param {Api.Totals} totals */
function files({ data_files, delete_files }) {
  return data_files === null ? null : data_files + (delete_files ?? 0);
}

/**
 * @param {Api.Table} table
 * @param {string | null} wanted The name of a ref.
 */
export function growth({ refs, snapshots }, wanted) {
  if (refs.length === 0) return undefined;
  const plots = h("div", { class: "plots" });
  const draw = () => {
    const line = ancestry(snapshots, refs[choice.selectedIndex]?.snapshot_id);
    fill(
      plots,
      plot("Files", pointsOf(line, files), (n) => counted(n, "file"), 10),
      plot(
        "Bytes",
        pointsOf(line, (totals) => totals.bytes),
        bytes,
        2,
      ),
    );
  };
  const change = () => {
    remember("ref", choice.value);
    draw();
  };
  const choice = h(
    "select",
    { name: "ref", change },
    refs.map(({ name }) => h("option", { value: name, selected: name === wanted }, name)),
  );
  draw();
  return h(
    "section",
    {},
    h("div", { class: "title" }, h("h2", {}, "Over time"), h("label", { class: "choice" }, "Along", choice)),
    plots,
  );
}
