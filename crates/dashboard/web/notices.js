// The banners above every page: that what it shows is old, and what is wrong with the worlds or their saves.

import { find, h, show } from "./dom.js";
import { duration, number } from "./format.js";

/** A world that has not ticked for this many seconds is taken to hang. */
export const HANG_SECONDS = 2;
/** Each cause for which the page is not current, with what to say of it. @type {Map<unknown, string>} */
const causes = new Map();

/**
 * The page is dimmed while it has a cause to be old.
 * @param {unknown} source Whoever knows of the cause.
 * @param {string | null} cause An empty one dims without a banner, and null withdraws the source's cause.
 * @returns {void}
 */
export function markOld(source, cause) {
  if (cause === null) causes.delete(source);
  else causes.set(source, cause);
  const [banner, first] = [find("trouble", HTMLElement), [...causes.values()].find(Boolean)];
  show(banner, first && `${first} What you see may be old. Trying again…`);
  banner.hidden = !first;
  find("pages", HTMLElement).classList.toggle("old", causes.size > 0);
}

/** Names the trouble of every world, and not only of the one that is looked at. @type {(state: ServerCondition | null, world: string) => void} */
export function showCondition(state, world) {
  const hung = state?.worlds.filter(({ pace }) => pace.silence_seconds >= HANG_SECONDS) ?? [];
  const isPaused = state?.worlds.some(({ name, is_paused }) => name === world && is_paused);
  const { failure_count = 0, failures = [], late_seconds = 0 } = state?.save ?? {};
  show(find("notices", HTMLElement),
    hung.map(({ name, pace }) => h("p.bad", `The world ${name} hangs: it has not ticked for ${duration(pace.silence_seconds)}.`)),
    failure_count > 0 && h("p.bad", `Saving fails (${number(failure_count)}): ${failures[0]}`),
    late_seconds > 0 && h("p.warn", `The save that is under way is ${duration(late_seconds)} late.`),
    isPaused && h("p.warn", `The world ${world} is paused: its creatures, crops and clock stand still.`));
  markOld(showCondition, hung.some(({ name }) => name === world) ? "" : null);
}
