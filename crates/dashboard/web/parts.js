// The pieces that several pages use.

import { element, h } from "./dom.js";
import { number } from "./format.js";

/** @type {(title: string, note: Child, ...body: Child[]) => Child} */
export const card = (title, note, ...body) => h("section.card", h("div.row", h("h2", title), h("small", note)), body);

/** One large number. @type {(name: string, value: string, note: string, mood?: string) => Child} */
export const figure = (name, value, note, mood = "") => h("div.card", h("small", name), h(`strong.${mood}`, value), h("small", note));

/** A text in which backticks mark code, as they do in the server's messages. @type {(text: string) => Child} */
export const prose = (text) => text.split(/`([^`]+)`/).map((part, at) => (at % 2 ? h("code", part) : part));

/** @type {(text: string) => Child} */
export const empty = (text) => h("p.empty", prose(text));

/** A link's target within the dashboard. @type {(page: string, parameters: Record<string, string>) => string} */
export const address = (page, parameters) => `#${page}?${new URLSearchParams(parameters)}`;

/** What to say of a list that may be cut. @type {(shown: unknown[], count: number, otherwise: string) => string} */
export const part = (shown, count, otherwise) => (shown.length < count ? `The first ${number(shown.length)} of ${number(count)}` : otherwise);

/** @type {(share: number) => Child} */
export const bar = (share) => h("span.bar", element("i", { style: `width: ${Math.round(Math.min(share || 0, 1) * 100)}%` }));

/** @type {(color: string, name: string) => Child} */
export const key = (color, name) => h("li", element("i", { style: `background: ${color}` }), name);

/**
 * @param {string[]} heads A column whose head starts with `#` holds numbers.
 * @param {Child[][]} rows
 * @param {string} otherwise What to say if there are no rows.
 * @returns {Child}
 */
export function table(heads, rows, otherwise) {
  /** @type {(tag: string, cells: Child[]) => Child} */
  const row = (tag, cells) => h("tr", cells.map((cell, at) => h(heads[at].startsWith("#") ? `${tag}.number` : tag, cell)));
  const head = h("thead", row("th", heads.map((name) => name.replace("#", ""))));
  return rows.length ? h("div.scroll", h("table", head, h("tbody", rows.map((cells) => row("td", cells))))) : empty(otherwise);
}

/** The game's time and its moon, which is full in phase 0 and new in the last. @type {(clock: Clock) => Child} */
export function sky(clock) {
  const width = 11.5 * Math.cos(Math.PI * clock.moon_phase / Math.max(clock.moon_phases - 1, 1));
  const lit = `M15 3.5A11.5 11.5 0 0 0 15 26.5A${Math.abs(width)} 11.5 0 0 ${Number(width < 0)} 15 3.5`;
  const moon = [element("circle", { cx: 15, cy: 15, r: 14.5, fill: "#232c40" }), element("circle", { cx: 15, cy: 15, r: 11.5, fill: "#4a5670" }), element("path", { d: lit, fill: "#f1e7c0" })];
  const now = new Date(clock.second_of_day * 1000).toISOString().slice(11, 16);
  const words = [h("b", now), clock.is_day ? " day" : " night", clock.paused && ", paused"];
  const phase = h("small", `Moon phase ${clock.moon_phase}${{ [clock.moon_phases - 1]: ", new", 0: ", full" }[clock.moon_phase] ?? ""}`);
  return h("div.sky", element("svg", { viewBox: "0 0 30 30", "aria-hidden": "true" }, moon), h("div", words, phase));
}
