// The frame: the theme, the world, and which page is open. The address holds the last two, as in `#health?world=default`.

import { get, poll } from "./api.js";
import { find, offer } from "./dom.js";
import { markOld, showCondition } from "./notices.js";
import { openConsole } from "./pages/console.js";
import { openHealth } from "./pages/health.js";
import { openMap } from "./pages/map.js";
import { openPacks } from "./pages/packs.js";
import { openPlayers } from "./pages/players.js";
import { openSpawning } from "./pages/spawning.js";
import { address } from "./parts.js";
import { keepToken, watchToken } from "./token.js";

const PAGES = new Map(Object.entries({ map: openMap, players: openPlayers, spawning: openSpawning, health: openHealth, packs: openPacks, console: openConsole }));
const [worlds, main] = [find("world", HTMLSelectElement), find("pages", HTMLElement)];
/** How far each section was scrolled when it was left. @type {Map<string, number>} */
const scrolled = new Map();
let [visit, revealed] = [new AbortController(), ""];

/** Ends the open page's work and shows one section. @type {(id: string) => void} */
function reveal(id) {
  visit.abort();
  markOld(visit.signal, null);
  visit = new AbortController();
  if (id === revealed) return;
  scrolled.set(revealed, main.scrollTop);
  for (const section of main.children) section.toggleAttribute("hidden", section.id !== id);
  [revealed, main.scrollTop] = [id, scrolled.get(id) ?? 0];
  // Keys such as PageDown scroll only what has the focus.
  main.focus({ preventScroll: true });
}

/** The page that the address names, and its parameters. @type {() => [string, URLSearchParams]} */
function wanted() {
  const [name, query] = location.hash.slice(1).split("?");
  return [PAGES.has(name) ? name : "map", new URLSearchParams(query)];
}

/** @type {() => void} */
function route() {
  if (location.hash.startsWith("#token=")) {
    keepToken(location.hash.slice("#token=".length));
    history.replaceState(null, "", "#map");
  }
  if (!sessionStorage.token) return reveal("locked");
  const [name, asked] = wanted();
  reveal(`page-${name}`);
  if (!worlds.value) return;
  worlds.value = [...worlds.options].find(({ value }) => value === asked.get("world"))?.value ?? worlds.value;
  const world = worlds.value;
  history.replaceState(null, "", address(name, { ...Object.fromEntries(asked), world }));
  for (const link of document.querySelectorAll("nav a")) {
    const page = link.getAttribute("data-page") ?? "";
    link.setAttribute("href", address(page, { world }));
    link.ariaCurrent = page === name ? "page" : null;
  }
  // Until its first answer, a page still shows what it did at the last visit.
  markOld(visit.signal, "");
  PAGES.get(name)?.({ world, asked, signal: visit.signal });
}

addEventListener("hashchange", route);
addEventListener("restarted", route);
worlds.addEventListener("change", () => (location.hash = address(wanted()[0], { world: worlds.value })));
watchToken(route);

const root = document.documentElement.dataset;
root.theme = localStorage.theme ?? "";
find("theme", HTMLButtonElement).addEventListener("click", () => {
  const isDark = root.theme ? root.theme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
  localStorage.theme = root.theme = isDark ? "light" : "dark";
});

route();
const always = new AbortController().signal;
poll(1000, always, async () => {
  /** @type {Status} */
  const status = await get("status", always);
  document.title = `${status.name} · Hylith`;
  find("server", HTMLElement).textContent = status.name;
  find("online", HTMLElement).textContent = `${status.players}${status.max_players > 0 ? ` of ${status.max_players}` : ""} online`;
  const before = worlds.value;
  offer(worlds, status.worlds);
  if (worlds.value !== before) route();
  showCondition(sessionStorage.token ? await get("condition", always) : null, worlds.value);
});
