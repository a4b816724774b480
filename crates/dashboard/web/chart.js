// Values over time.

import { element, h } from "./dom.js";
import { time } from "./format.js";
import { empty, key } from "./parts.js";

/** @typedef {{name?: string, color: string, values: number[], look?: "dashed" | "filled"}} Series */

export const COLORS = ["var(--accent)", "var(--blue)", "var(--warn)", "var(--violet)", "var(--bad)", "var(--quiet)"];

/**
 * @param {string} label What it shows, for those who cannot see it.
 * @param {number[]} times In milliseconds, rising.
 * @param {Series[]} all Filled ones are stacked on each other.
 * @param {string} unit
 * @returns {Child}
 */
export function chart(label, times, all, unit) {
  if (times.length < 2) return empty("The chart appears in a few seconds.");
  const [first, last] = [times[0], times[times.length - 1]];
  let floor = times.map(() => 0);
  const lines = all.map((series) => {
    const below = floor;
    if (series.look === "filled") floor = series.values.map((value, at) => value + below[at]);
    return { ...series, below, values: series.look === "filled" ? floor : series.values };
  });
  const highest = Math.max(1, ...lines.map((line) => Math.max(...line.values)));
  const power = 10 ** Math.floor(Math.log10(highest));
  const top = power * ([1, 2, 4, 6, 8].find((step) => step * power >= highest) ?? 10);
  /** @type {(values: number[]) => string[]} */
  const points = (values) => values.map((value, at) => `${((times[at] - first) / (last - first) * 100).toFixed(2)} ${(100 - value / top * 100).toFixed(1)}`);
  const paths = lines.map(({ color, values, below, look }) => [
    look === "filled" && element("path", { d: `M${[...points(values), ...points(below).reverse()].join("L")}Z`, fill: color, opacity: 0.25 }),
    element("path", { d: `M${points(values).join("L")}`, stroke: color, "stroke-width": look ? 1.25 : 2, "stroke-dasharray": look === "dashed" ? "4 4" : "none" }),
  ]);
  const grid = element("path", { d: "M0 0H100M0 50H100M0 100H100", stroke: "var(--line)" });
  return h("figure.chart",
    h("div.levels", [top, top / 2, 0].map((level) => h("span", `${level} ${unit}`))),
    element("svg", { viewBox: "0 0 100 100", preserveAspectRatio: "none", role: "img", "aria-label": label }, grid, paths),
    h("div.row", h("span", time(first)), h("span", time(last))),
    h("ul.legend", all.map(({ color, name }) => name && key(color, name))));
}
