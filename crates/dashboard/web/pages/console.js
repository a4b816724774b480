// The live log, and commands.

import { call, get, poll, why } from "../api.js";
import { find, h } from "../dom.js";
import { time } from "../format.js";

const MAX_LINES = 2000;
const [log, filter, input] = [find("log", HTMLElement), find("filter", HTMLInputElement), find("line", HTMLInputElement)];
/** @type {string[]} */
const typed = [];
let [after, recalled] = [0, 0];

/** @type {(visit: Visit) => void} */
export function openConsole({ signal }) {
  log.scrollTop = log.scrollHeight;
  if (matchMedia("(pointer: fine)").matches) input.focus();
  poll(400, signal, async () => {
    /** @type {{lines: LogLine[]}} */
    const { lines } = await get(`log?after=${after}`, signal);
    after = lines.at(-1)?.number ?? after;
    add(lines.map((line) => entry({ ERROR: "bad", WARN: "warn" }[line.level] ?? "", line.text, line.time)));
  });
}

/** @type {(mood: string, text: string, when?: number) => Element} */
const entry = (mood, text, when = Date.now()) => h(`li.${mood}`, h("time", time(when)), h("span", text));

/** @type {(line: Element) => void} */
const sift = (line) => void line.toggleAttribute("hidden", !line.textContent?.toLowerCase().includes(filter.value.toLowerCase()));

/** Follows the end, unless the reader has scrolled away from it. @type {(lines: Element[]) => void} */
function add(lines) {
  const isAtEnd = log.scrollHeight - log.scrollTop - log.clientHeight < 30;
  lines.forEach(sift);
  log.append(...lines);
  while (log.childElementCount > MAX_LINES) log.firstElementChild?.remove();
  if (isAtEnd && lines.length) log.scrollTop = log.scrollHeight;
}

filter.addEventListener("input", () => [...log.children].forEach(sift));

input.addEventListener("keydown", (event) => {
  const step = { ArrowUp: -1, ArrowDown: 1 }[event.key];
  if (!step) return;
  event.preventDefault();
  recalled = Math.min(Math.max(recalled + step, 0), typed.length);
  input.value = typed[recalled] ?? "";
});

find("prompt", HTMLFormElement).addEventListener("submit", async (event) => {
  event.preventDefault();
  const line = input.value.trim();
  if (!line) return;
  recalled = typed.push(line);
  input.value = filter.value = "";
  [...log.children].forEach(sift);
  log.scrollTop = log.scrollHeight;
  add([entry("typed", `> ${line}`)]);
  try {
    /** @type {{replies: {text: string, is_error: boolean}[]}} */
    const { replies } = await (await call("command", { method: "POST", body: JSON.stringify({ line }) })).json();
    add(replies.map((reply) => entry(reply.is_error ? "bad" : "good", reply.text)));
  } catch (error) {
    add([entry("bad", why(error))]);
  }
});
