// Calls to the server, and what the user is told when they fail.

import { find } from "./dom.js";

const trouble = find("trouble", HTMLElement);
/** The latest failure of each thing that is polled. @type {Map<unknown, string>} */
const failures = new Map();

/**
 * A refused token raises the event `locked` on the window.
 * @param {string} path
 * @param {RequestInit} options
 * @returns {Promise<Response>}
 */
export async function call(path, options) {
  const headers = { Authorization: `Bearer ${encodeURIComponent(sessionStorage.token ?? "")}`, "Content-Type": "application/json" };
  const response = await fetch(`api/${path}`, { ...options, headers }).catch(() => null);
  options.signal?.throwIfAborted();
  if (!response) throw new Error("The server does not answer. It may have stopped.");
  if (response.status === 401) dispatchEvent(new Event("locked"));
  if (response.ok) return response;
  throw new Error((await response.json().catch(() => ({}))).error ?? `The server answered ${response.status}.`);
}

/** @type {<T>(path: string, signal: AbortSignal) => Promise<T>} */
export const get = async (path, signal) => (await call(path, { signal })).json();

/** @type {(world: string, rest: string) => string} */
export const inWorld = (world, rest) => `worlds/${encodeURIComponent(world)}/${rest}`;

/** @type {(error: unknown) => string} */
export const why = (error) => (error instanceof Error ? error.message : String(error));

/**
 * Repeats a step with a pause after each, while the page can be seen and until the signal ends it.
 * @param {number} pause In milliseconds.
 * @param {AbortSignal} signal
 * @param {() => Promise<void>} step
 * @returns {Promise<void>}
 */
export async function poll(pause, signal, step) {
  signal.addEventListener("abort", () => report(step, null));
  for (let isFirst = true; !signal.aborted; isFirst = false) {
    const failure = document.hidden && !isFirst ? null : await step().then(() => null, why);
    if (!signal.aborted) report(step, failure);
    await new Promise((go) => setTimeout(go, failure ? Math.max(pause, 2000) : pause));
  }
}

/** @type {(source: unknown, failure: string | null) => void} */
function report(source, failure) {
  if (failure) failures.set(source, failure);
  else failures.delete(source);
  const [first] = failures.values();
  const text = first ? `${first} What you see may be old. Trying again…` : "";
  if (trouble.textContent !== text) trouble.textContent = text;
  trouble.hidden = !first;
}
