// A step plot. The drawing stretches to its box, and the labels are outside it, so no size needs measuring.

import { fill, h, svg } from "../dom.js";
import { moment } from "../format.js";

/** @typedef {{time: number, value: number}} Point */

const day = 86400_000;
const clock = /** @type {const} */ ({ hour: "2-digit", minute: "2-digit", hourCycle: "h23" });
const flatEnd = 3; // percent of the width that shows the last value

/**
 * A round, even number that is at least n.
 * @param {number} n
 * @param {2 | 10} base
 */
function roundUp(n, base) {
  const step = Math.max(2, base ** Math.floor(Math.log(Math.max(n / 2, 1)) / Math.log(base)));
  return Math.max(1, Math.ceil(n / step)) * step;
}

/**
 * @param {number} span
 * @returns {Intl.DateTimeFormatOptions}
 */
function precisionFor(span) {
  if (span > 3 * day) return { dateStyle: "medium" };
  if (span > day / 24) return { month: "short", day: "numeric", ...clock };
  return { ...clock, second: "2-digit", fractionalSecondDigits: span < 10_000 ? 3 : undefined };
}

/**
 * The pointer and the arrow keys pick a point, which the caption reads out.
 * @param {string} title
 * @param {Point[]} points Oldest first.
 * @param {(value: number) => string} say
 * @param {2 | 10} base In which the scale is round.
 */
export function plot(title, points, say, base) {
  if (points.length === 0)
    return h("figure", { class: "card plot faint" }, `${title}: the writers of these snapshots recorded no total.`);
  const times = points.map(({ time }) => time);
  const [start, end] = [Math.min(...times), Math.max(...times)];
  const top = roundUp(Math.max(...points.map(({ value }) => value)), base);
  /** @param {Point} point */
  const x = ({ time }) => ((time - start) / (end - start || 1)) * (100 - flatEnd);
  /** @param {Point} point */
  const y = ({ value }) => 100 - (value / top) * 100;

  const steps = `${points.map((p, i) => (i === 0 ? `M${x(p)} ${y(p)}` : `H${x(p)}V${y(p)}`)).join("")}H100`;
  const dot = svg("path", { class: "dot" });
  const drawing = svg(
    "svg",
    { viewBox: "0 0 100 100", preserveAspectRatio: "none", "aria-hidden": "true" },
    svg("path", { class: "rules", d: "M0 0H100M0 50H100M0 100H100" }),
    svg("path", { class: "area", d: `${steps}V100H0Z` }),
    svg("path", { class: "line", d: steps }),
    dot,
  );
  const caption = h("figcaption");
  const last = points.length - 1;
  let picked = last;

  /** @param {number} i */
  function pick(i) {
    const point = points[i];
    if (!point) return;
    picked = i;
    dot.setAttribute("d", `M${x(point)} ${y(point)}h0`);
    fill(caption, h("strong", {}, say(point.value)), h("small", {}, moment(point.time)));
    canvas.ariaValueNow = String(i);
    canvas.ariaValueText = `${say(point.value)} at ${moment(point.time)}`;
  }

  /** @param {PointerEvent} event */
  function pointermove(event) {
    const { left, width } = canvas.getBoundingClientRect();
    pick(points.findLastIndex((point) => x(point) <= ((event.clientX - left) / width) * 100));
  }

  /** @param {KeyboardEvent} event */
  function keydown(event) {
    const next = { ArrowLeft: picked - 1, ArrowRight: picked + 1, Home: 0, End: last }[event.key];
    if (next === undefined || event.altKey || event.metaKey) return;
    event.preventDefault();
    pick(next);
  }

  const slider = { role: "slider", tabindex: 0, "aria-label": `${title} over time`, "aria-valuemin": 0, "aria-valuemax": last };
  const canvas = h("div", { ...slider, class: "canvas", keydown, pointermove, pointerleave: () => pick(last) }, drawing);
  pick(last);
  const dates = new Intl.DateTimeFormat("en", precisionFor(end - start));
  /** @type {(style: string, labels: string[]) => HTMLElement} */
  const axis = (style, labels) =>
    h(
      "div",
      { class: style, "aria-hidden": "true" },
      labels.map((label) => h("span", {}, label)),
    );
  return h(
    "figure",
    { class: "card plot" },
    caption,
    axis("values", [say(top), say(top / 2), "0"]),
    canvas,
    axis("times", [...new Set([dates.format(start), dates.format(end)])]),
  );
}
