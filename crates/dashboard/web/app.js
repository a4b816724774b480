// The frame: the token, the theme, the world, and which page is open.

import { get, poll } from "./api.js";
import { find, offer } from "./dom.js";
import { openConsole } from "./pages/console.js";
import { openHealth } from "./pages/health.js";
import { openMap } from "./pages/map.js";
import { openPacks } from "./pages/packs.js";
import { openSpawning } from "./pages/spawning.js";

const PAGES = new Map(Object.entries({ map: openMap, spawning: openSpawning, health: openHealth, packs: openPacks, console: openConsole }));
const [worlds, token] = [find("world", HTMLSelectElement), find("token", HTMLInputElement)];
let visit = new AbortController();

/** Ends the open page's work and shows one section. @type {(id: string) => void} */
function reveal(id) {
  visit.abort();
  visit = new AbortController();
  for (const section of document.querySelectorAll("main > section")) section.toggleAttribute("hidden", section.id !== id);
}

/** @type {() => void} */
function route() {
  if (location.hash.startsWith("#token=")) {
    sessionStorage.token = location.hash.slice("#token=".length);
    history.replaceState(null, "", "#map");
  }
  if (!sessionStorage.token) return reveal("locked");
  const [wanted, query] = location.hash.slice(1).split("?");
  const name = PAGES.has(wanted) ? wanted : "map";
  for (const link of document.querySelectorAll("nav a")) link.ariaCurrent = link.getAttribute("href") === `#${name}` ? "page" : null;
  reveal(`page-${name}`);
  if (worlds.value) PAGES.get(name)?.({ world: worlds.value, asked: new URLSearchParams(query), signal: visit.signal });
}

addEventListener("hashchange", route);
worlds.addEventListener("change", route);
addEventListener("locked", () => {
  delete sessionStorage.token;
  find("refused", HTMLElement).textContent = "The server refused the token. It may have restarted since.";
  reveal("locked");
  token.focus();
});
find("unlock", HTMLFormElement).addEventListener("submit", (event) => {
  event.preventDefault();
  sessionStorage.token = token.value.trim().split("#token=").at(-1);
  token.value = "";
  route();
});

const root = document.documentElement.dataset;
root.theme = localStorage.theme ?? "";
find("theme", HTMLButtonElement).addEventListener("click", () => {
  const isDark = root.theme ? root.theme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
  localStorage.theme = root.theme = isDark ? "light" : "dark";
});

route();
const always = new AbortController().signal;
poll(2000, always, async () => {
  /** @type {Status} */
  const status = await get("status", always);
  document.title = `${status.name} · Hylith`;
  find("server", HTMLElement).textContent = status.name;
  find("players", HTMLElement).textContent = `${status.players}${status.max_players > 0 ? ` of ${status.max_players}` : ""} online`;
  const before = worlds.value;
  offer(worlds, status.worlds);
  if (worlds.value !== before) route();
});
