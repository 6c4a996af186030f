// How the sources and lakegate's own credentials are doing.

import { addressOf } from "../address.js";
import { get } from "../api.js";
import { h } from "../dom.js";
import { bytes, count, counted, percent } from "../format.js";
import { icon } from "../icons.js";
import { grid } from "../lists.js";
import { format } from "../names.js";
import { badge, facts, heading, section, stateBadge, tiles, when } from "../parts.js";
import { note } from "../states.js";

/** @type {Record<string, string>} */
const sourceTypes = { native: "Native catalog", hms: "Hive Metastore", rest: "Iceberg REST catalog" };

/** @type {Page} */
export async function overviewPage(_, signal) {
  const status = await get("status", { probe: "true" }, signal);
  const title = "Overview";
  const content = [
    heading(title, { about: "As the replica that answered sees it." }),
    status.reload?.error && note("bad", `The configuration was not reloaded, so the old one is in force: ${status.reload.error}`),
    summary(status),
    section("Sources", h("div", { class: "sources" }, status.catalogs.map(source))),
    status.credentials.length > 0 &&
      section("Credentials", grid("Credentials", credentialColumns, { items: status.credentials })),
  ];
  return { title, content };
}

/** @param {Api.Status} status */
function summary({ catalogs, credentials, cache }) {
  const up = catalogs.filter((c) => c.health.state === "up").length;
  const doubts = catalogs.some((c) => c.doubts === null) ? null : catalogs.reduce((sum, c) => sum + (c.doubts ?? 0), 0);
  const expiries = credentials.flatMap((c) => (c.usable && c.expires_at) || []);
  const [soonest] = expiries.sort((a, b) => Date.parse(a) - Date.parse(b));
  return tiles([
    ["Sources up", count(up), `of ${catalogs.length}`],
    ["Writes in doubt", count(doubts)],
    ["Next credential expiry", when(soonest)],
    ["Cache", bytes(cache.size_bytes), `of ${bytes(cache.max_bytes)}`],
  ]);
}

/** @param {Api.Catalog} catalog */
function source(catalog) {
  const { name, type, health, cache } = catalog;
  return h(
    "article",
    { class: "card source" },
    h(
      "div",
      { class: "title" },
      icon("catalog"),
      h("h3", {}, h("a", { href: addressOf("browse", { name: format([name]) }) }, name)),
      catalog.read_only && badge("plain", "read-only"),
      stateBadge(health.state),
    ),
    facts([
      ["Type", sourceTypes[type] ?? type],
      [health.state === "down" ? "Went down" : "Came up", health.since && when(health.since)],
      ["Freshness", freshness(catalog)],
      ["Events read", typeof cache?.lag_seconds === "number" && `${cache.lag_seconds.toFixed(1)} s ago`],
      ["Cache hits", cache?.caching && percent(cache.hit_rate)],
      ["Thrift", catalog.thrift_listen && h("code", {}, catalog.thrift_listen)],
      ["In doubt", catalog.doubts ? badge("warn", counted(catalog.doubts, "write")) : count(catalog.doubts)],
    ]),
    health.error ? note("bad", health.error) : cache?.reason && note("warn", `Not caching: ${cache.reason}`),
  );
}

/** @param {Api.Catalog} catalog */
function freshness({ cache }) {
  if (!cache?.caching) return "Every read asks the source";
  return cache.consistency === "strict" ? "Strict: as fresh as the source" : `At most ${cache.consistency} behind`;
}

/** @param {Api.Credential} credential */
function standing({ usable, failures, renewed_at }) {
  if (usable) return failures > 0 ? badge("warn", "not renewing") : badge("good", "valid");
  return failures > 0 || renewed_at ? badge("bad", "unusable") : badge("plain", "not obtained yet");
}

/** @type {import("../lists.js").Column<Api.Credential>[]} */
const credentialColumns = [
  ["Name", (c) => [h("span", { class: "name" }, c.name), c.failures > 0 && h("small", {}, c.error)], "wide"],
  ["Kind", (c) => c.kind],
  ["State", standing],
  ["Renewed", (c) => when(c.renewed_at)],
  ["Expires", (c) => when(c.expires_at)],
];
