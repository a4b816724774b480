// Calls to the server, and polling.

import { markOld } from "./notices.js";

/** In milliseconds: how long an answer may take before the page counts as old, and the least pause after a failure. */
const [PATIENCE, RETRY] = [3000, 2000];
/** The run of the server that has answered last. */
let run = "";

/**
 * A refused token raises the event `locked` on the window, and the first answer after a restart raises `restarted`.
 * @param {string} path
 * @param {RequestInit} options
 * @returns {Promise<Response>}
 */
export async function call(path, options) {
  const token = sessionStorage.token;
  const headers = { Authorization: `Bearer ${encodeURIComponent(token ?? "")}`, "Content-Type": "application/json" };
  const response = await fetch(`api/${path}`, { ...options, headers }).catch(() => null);
  const before = run;
  run = response?.headers.get("x-hylith-run") ?? run;
  if (before && run !== before) dispatchEvent(new Event("restarted"));
  options.signal?.throwIfAborted();
  if (!response) throw new Error("The server does not answer. It may have stopped.");
  if (response.status === 401 && token === sessionStorage.token) dispatchEvent(new Event("locked"));
  if (response.ok) return response;
  throw new Error((await response.json().catch(() => ({}))).error ?? `The server answered ${response.status}.`);
}

/** @type {<T>(path: string, signal: AbortSignal) => Promise<T>} */
export const get = async (path, signal) => (await call(path, { signal })).json();

/** Runs a command. A failure to do so is its one reply. @type {(line: string, world: string) => Promise<Reply[]>} */
export async function command(line, world) {
  try {
    return (await (await call("command", { method: "POST", body: JSON.stringify({ line, world }) })).json()).replies;
  } catch (error) {
    return [{ text: why(error), is_error: true }];
  }
}

/** @type {(world: string, rest: string) => string} */
export const inWorld = (world, rest) => `worlds/${encodeURIComponent(world)}/${rest}`;

/** @type {(error: unknown) => string} */
const why = (error) => (error instanceof Error ? error.message : String(error));

/**
 * Repeats a step with a pause after each, while the page can be seen and until the signal ends it. While a step fails or
 * takes long, the page is marked as old.
 * @param {number} pause In milliseconds.
 * @param {AbortSignal} signal
 * @param {() => Promise<void>} step
 * @returns {Promise<void>}
 */
export async function poll(pause, signal, step) {
  signal.addEventListener("abort", () => markOld(step, null));
  for (let isFirst = true; !signal.aborted; isFirst = false) {
    let failure = null;
    if (isFirst || !document.hidden) {
      const watchdog = setTimeout(() => signal.aborted || markOld(step, "The server is not answering. It may hang."), PATIENCE);
      failure = await step().then(() => null, why);
      clearTimeout(watchdog);
      if (!signal.aborted) markOld(step, failure);
      markOld(signal, null);
    }
    await new Promise((go) => setTimeout(go, failure ? Math.max(pause, RETRY) : pause));
  }
}
