// Line drawings on a grid of 16.

import { svg } from "./dom.js";

const paths = {
  overview: "M1.5 8h3l2-5 3 10 2-5h3",
  catalog: "M2.5 4c0-3 11-3 11 0s-11 3-11 0v8c0 3 11 3 11 0V4M2.5 8c0 3 11 3 11 0",
  namespace: "M2 4a1 1 0 0 1 1-1h3l1.5 2H13a1 1 0 0 1 1 1v6a1 1 0 0 1-1 1H3a1 1 0 0 1-1-1z",
  table: "M3 2.5h10a1 1 0 0 1 1 1v9a1 1 0 0 1-1 1H3a1 1 0 0 1-1-1v-9a1 1 0 0 1 1-1M2 6h12M2 9.75h12M6 6v7.5",
  view: "M1.5 8C4.5 2 11.5 2 14.5 8c-3 6-10 6-13 0M8 6.25a1.75 1.75 0 1 0 .01 0",
  doubt: "M8 1.75a6.25 6.25 0 1 0 .01 0M6.2 6.4c.2-2.2 3.6-2.1 3.6 0C9.8 7.7 8 7.6 8 9M8 11.2v.1",
  job: "M2.5 7a5.6 5.6 0 0 1 10.5-1.5M13.5 2.5v3h-3M13.5 9A5.6 5.6 0 0 1 3 10.5M2.5 13.5v-3h3",
  dropped: "M2.5 4.5h11M6 4.5v-2h4v2M4 4.5l.6 9h6.8l.6-9M6.75 7v4M9.25 7v4",
  search: "M7 2.5a4.5 4.5 0 1 0 .01 0M10.3 10.3 14 14",
  branch: "M4.5 2v8.5M4.5 10.5a1.75 1.75 0 1 0 .01 0M11.5 2.5a1.75 1.75 0 1 0 .01 0M11.5 6c0 3-7 1-7 4",
  tag: "M2.5 2.5h5l6.5 6.5-5 5-6.5-6.5zM5.5 5.5v.1",
  copy: "M6 6h7.5v7.5H6zM10 3.5v-1H2.5V10h1",
  check: "M3 8.5 6.5 12 13 4.5",
  alert: "M8 2l6.5 11.5h-13zM8 6.5v3M8 11.5v.1",
  lock: "M3.5 7h9v6.5h-9zM5.5 7V5a2.5 2.5 0 0 1 5 0v2",
  leave: "M6.5 2.5h-4v11h4M6.5 8H14M11 5l3 3-3 3",
  system: "M2 3h12v8H2zM5.5 13.5h5M8 11v2.5",
  light: "M8 5.5a2.5 2.5 0 1 0 .01 0M8 1.5v1M8 13.5v1M1.5 8h1M13.5 8h1M3.4 3.4l.7.7M11.9 11.9l.7.7M3.4 12.6l.7-.7M11.9 4.1l.7-.7",
  dark: "M13.5 9.5A5.8 5.8 0 1 1 6.5 2.5a5 5 0 0 0 7 7",
};

/** @typedef {keyof typeof paths} IconName */

/** @param {IconName} name */
export function icon(name) {
  return svg("svg", { class: "icon", viewBox: "0 0 16 16", "aria-hidden": "true" }, svg("path", { d: paths[name] }));
}
