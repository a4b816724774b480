// The live log, and commands.

import { command, get, poll } from "../api.js";
import { find, h } from "../dom.js";
import { number, time } from "../format.js";

const MAX_LINES = 2000;
const [log, filter, input] = [find("log", HTMLElement), find("filter", HTMLInputElement), find("line", HTMLInputElement)];
/** The commands that have been run. @type {string[]} */
const typed = [];
let [after, recalled, draft, world] = [0, 0, "", ""];
/** Whether the end is kept in view, and how far the log was scrolled when that was last decided. */
let [isFollowing, scrolled] = [true, 0];

/** @type {(visit: Visit) => void} */
export function openConsole(visit) {
  world = visit.world;
  input.placeholder = `A command in the world ${world}, such as help`;
  if (matchMedia("(pointer: fine)").matches) input.focus();
  poll(400, visit.signal, async () => {
    /** @type {{missed: number, lines: LogLine[]}} */
    const { missed, lines } = await get(`log?after=${after}`, visit.signal);
    after = lines.at(-1)?.number ?? after;
    if (missed) add([h("li.gap", `Lines left out here: ${number(missed)}. The files in the server's folder logs have them.`)]);
    add(lines.map((line) => entry({ ERROR: "bad", WARN: "warn" }[line.level] ?? "", line.text, line.time)));
  });
}

/** @type {(mood: string, text: string, when?: number) => Element} */
const entry = (mood, text, when = Date.now()) => h(`li.${mood}`, h("time", time(when)), h("span", text));

/** Hides a line that the filter does not match. A gap always shows. @type {(line: Element) => void} */
const sift = (line) => void line.toggleAttribute("hidden", !line.matches(".gap") && !line.textContent?.toLowerCase().includes(filter.value.toLowerCase()));

/** @type {() => void} */
function follow() {
  if (isFollowing) log.scrollTop = log.scrollHeight;
  scrolled = log.scrollTop;
}

/** @type {(lines: Element[]) => void} */
function add(lines) {
  if (!lines.length) return;
  noteScrolling();
  lines.forEach(sift);
  log.append(...lines);
  while (log.childElementCount > MAX_LINES) log.firstElementChild?.remove();
  follow();
}

/** Only a reader who scrolls up stops the following. A banner that makes the log shorter does not. @type {() => void} */
function noteScrolling() {
  if (log.scrollHeight - log.scrollTop - log.clientHeight < 30) isFollowing = true;
  else if (log.scrollTop < scrolled) isFollowing = false;
  scrolled = log.scrollTop;
}

log.addEventListener("scroll", noteScrolling);
new ResizeObserver(follow).observe(log);
addEventListener("restarted", () => {
  if (after) add([h("li.gap", "The server has restarted. The last lines before that may be missing here.")]);
  after = 0;
});

filter.addEventListener("input", () => {
  [...log.children].forEach(sift);
  follow();
});

input.addEventListener("keydown", (event) => {
  const [step, pages] = [{ ArrowUp: -1, ArrowDown: 1 }[event.key], { PageUp: -1, PageDown: 1 }[event.key]];
  if (step || pages) event.preventDefault();
  if (pages) log.scrollBy(0, pages * log.clientHeight * 0.9);
  if (!step) return;
  if (recalled === typed.length) draft = input.value;
  recalled = Math.min(Math.max(recalled + step, 0), typed.length);
  input.value = typed[recalled] ?? draft;
});

find("prompt", HTMLFormElement).addEventListener("submit", async (event) => {
  event.preventDefault();
  const line = input.value.trim();
  if (!line) return;
  recalled = typed.push(line);
  input.value = filter.value = "";
  [...log.children].forEach(sift);
  isFollowing = true;
  follow();
  add([entry("typed", `${world}> ${line}`)]);
  add((await command(line, world)).map((reply) => entry(reply.is_error ? "bad" : "good", reply.text)));
});
