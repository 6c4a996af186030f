// The recycler's jobs, and what each did to its tables.

import { addressOf } from "../address.js";
import { get } from "../api.js";
import { h } from "../dom.js";
import { bytes, count } from "../format.js";
import { grid } from "../lists.js";
import { badge, heading, stateBadge, tiles, trail, when } from "../parts.js";
import { empty } from "../states.js";

/** @param {Api.Job} job */
function titleOf(job) {
  return `${job.operation} ${job.name}`;
}

/** @param {Api.Job} job */
function reportBadge(job) {
  return !job.apply && badge("plain", "report only");
}

/** @type {import("../lists.js").Column<Api.Job>[]} */
const jobColumns = [
  ["Job", (j) => [h("a", { href: addressOf("job", { id: j.id }), class: "name" }, titleOf(j)), " ", reportBadge(j)], "wide"],
  ["State", (j) => stateBadge(j.state)],
  ["Tables", (j) => `${count(j.ended_count)} of ${count(j.table_count)}`, "number"],
  ["Files", (j) => count(j.file_count), "number"],
  ["Size", (j) => bytes(j.bytes), "number"],
  ["By", (j) => j.by ?? "lakegate"],
  ["Started", (j) => when(j.created_at)],
];

/** @type {import("../lists.js").Column<Api.Task>[]} */
const taskColumns = [
  ["Table", (t) => [h("span", { class: "name" }, t.name), t.reason && h("small", {}, t.reason)], "wide"],
  ["State", (t) => stateBadge(t.state)],
  ["Files", (t) => count(t.file_count), "number"],
  ["Size", (t) => bytes(t.bytes), "number"],
];

/** @type {Page} */
export async function jobsPage(_, signal) {
  /**
   * Passes over pages of which the grants leave nothing.
   * @param {string} [before]
   * @returns {Promise<import("../lists.js").Batch<Api.Job>>}
   */
  const load = async (before) => {
    const { jobs, next } = await get("jobs", { before }, signal);
    if (!next) return { items: jobs };
    if (jobs.length === 0) return load(next);
    const following = await get("jobs", { before: next }, signal); // even the last page has a next
    return { items: jobs, rest: following.next ? () => load(next) : undefined };
  };
  const first = await load();
  const title = "Jobs";
  const list =
    first.items.length > 0
      ? grid(title, jobColumns, first)
      : empty(
          "job",
          "No jobs yet",
          "Start one with ",
          h("code", {}, "lakegate check"),
          ", ",
          h("code", {}, "expire"),
          " or ",
          h("code", {}, "orphans"),
          ".",
        );
  return {
    title,
    content: [heading(title, { about: "The recycler's work, with the files that each job reported or deleted." }), list],
  };
}

/** @type {Page} */
export async function jobPage(query, signal) {
  const id = query.get("id") ?? "";
  const job = await get("jobs/{id}", { id }, signal);
  /**
   * @param {number} after
   * @returns {Promise<import("../lists.js").Batch<Api.Task>>}
   */
  const load = async (after) => {
    const { tables } = await get("jobs/{id}/tables", { id, after: String(after) }, signal);
    const last = tables.at(-1)?.number ?? job.table_count;
    return { items: tables, rest: last < job.table_count ? () => load(last) : undefined };
  };
  const title = titleOf(job);
  const content = [
    heading(title, {
      trail: trail([["Jobs", addressOf("jobs")]]),
      beside: [stateBadge(job.state), reportBadge(job)],
      about: h("code", {}, job.id),
    }),
    tiles([
      ["Tables ended", count(job.ended_count), `of ${count(job.table_count)}`],
      ["Stopped or failed", count(job.troubled_count)],
      ["Files", count(job.file_count)],
      ["Size", bytes(job.bytes)],
      ["Started", when(job.created_at)],
    ]),
    job.table_count > 0 && grid("Tables", taskColumns, await load(0)),
  ];
  return { title, content };
}
