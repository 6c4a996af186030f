// Numbers and times, as people read them. The page is in English, so they are too.

const unknown = "—";
const whole = new Intl.NumberFormat("en");
const rounded = new Intl.NumberFormat("en", { maximumFractionDigits: 1 });
const relative = new Intl.RelativeTimeFormat("en");
const exact = new Intl.DateTimeFormat("en", { dateStyle: "medium", timeStyle: "long", hourCycle: "h23" });

/** @param {number | null} n */
export function count(n) {
  return n === null ? unknown : whole.format(n);
}

/**
 * @param {number} n
 * @param {string} noun
 */
export function counted(n, noun) {
  return `${count(n)} ${noun}${n === 1 ? "" : "s"}`;
}

/** @param {number | null} n */
export function bytes(n) {
  if (n === null) return unknown;
  const units = ["B", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB"];
  const power = Math.floor(Math.log2(Math.max(n, 1)) / 10);
  return `${rounded.format(n / 1024 ** power)} ${units[power]}`;
}

/** @param {number} share */
export function percent(share) {
  return `${rounded.format(share * 100)}%`;
}

/** @param {string | number} time */
export function moment(time) {
  const date = new Date(time);
  return Number.isNaN(date.getTime()) ? unknown : exact.format(date);
}

/** @type {[Intl.RelativeTimeFormatUnit, number][]} */
const secondsIn = [
  ["year", 365 * 86400],
  ["month", 30 * 86400],
  ["day", 86400],
  ["hour", 3600],
  ["minute", 60],
  ["second", 1],
];

/**
 * Such as "3 days ago" or "in 50 minutes".
 * @param {string} time
 */
export function fromNow(time) {
  const seconds = (Date.parse(time) - Date.now()) / 1000;
  if (Number.isNaN(seconds)) return unknown;
  const unit = secondsIn.find(([, length]) => Math.abs(seconds) >= 2 * length);
  return unit ? relative.format(Math.round(seconds / unit[1]), unit[0]) : "just now";
}
