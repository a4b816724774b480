// How the server is doing.

import { get, poll } from "../api.js";
import { COLORS, chart } from "../chart.js";
import { element, find, h, show } from "../dom.js";
import { bytes, duration, number, sum } from "../format.js";
import { HANG_SECONDS } from "../notices.js";
import { address, bar, card, empty, figure, part, prose, table } from "../parts.js";

const PHASES = ["Receive", "Simulate", "Send"];

/** @type {(visit: Visit) => void} */
export function openHealth({ world, signal }) {
  poll(1000, signal, async () => {
    /** @type {Health} */
    const health = await get("health", signal);
    const own = health.worlds[world];
    show(find("health", HTMLElement),
      own ? [figures(health, own), failures(own), strain(own), charts(own, health.uptime_seconds)] : empty("This world is not open."),
      worlds(health),
      scripts(health, world),
      h("div.columns", own && systems(own), players(health)),
      traffic(health));
  });
}

/** @type {(health: Health, world: WorldHealth) => Child} */
function figures(health, { history, chunks, save, npcs, players, ticks, slow_ticks, pace, is_paused }) {
  const now = pace.silence_seconds < HANG_SECONDS ? history.at(-1) : undefined;
  const { memory_bytes: memory, memory_budget_bytes: budget } = health;
  const saved = save.seconds_ago === null ? "Not yet" : `${duration(save.seconds_ago)} ago`;
  return h("div.figures",
    figure("Ticks a second", is_paused ? "Paused" : number(pace.tps, 1), `${number(slow_ticks)} slow of ${number(ticks)}`, is_paused || pace.tps < 28 ? "warn" : ""),
    figure("Tick time", now ? `${number(sum(now.phase_ms), 1)} ms` : "–", now ? `longest ${number(now.longest_ms, 1)} ms` : ""),
    figure("Memory", memory === null ? "–" : bytes(memory), budget === null ? "no budget" : `budget ${bytes(budget)}`, (memory ?? 0) > (budget ?? Infinity) ? "warn" : ""),
    figure("Chunks", number(chunks.loaded), `${number(chunks.ticking)} ticking, ${number(chunks.generated)} made`),
    figure("NPCs", number(npcs), `players here: ${number(players)}`),
    figure("Last save", save.failures.length ? "Failing" : saved, `unsaved chunks: ${number(chunks.unsaved)}`, save.failures.length ? "bad" : ""));
}

/** @type {(world: WorldHealth) => Child} */
const failures = ({ save }) => save.failures.length > 0
  && card("The last save failed", part(save.failures, save.failure_count, "It is tried again"), save.failures.map((text) => h("p.bad", prose(text))));

/** @type {(health: Health) => Child} */
function worlds(health) {
  const rows = Object.entries(health.worlds).flatMap(([world, own]) => (own ? [[
    element("a", { href: address("health", { world }) }, world), state(own), number(own.pace.tps, 1), number(own.players), number(own.chunks.unsaved),
  ]] : []));
  return rows.length > 1 && card("Worlds", "One save covers them all", table(["World", "State", "#Ticks a second", "#Players", "#Unsaved chunks"], rows, ""));
}

/** @type {(world: WorldHealth) => Child} */
function state({ pace, is_paused, view_limit }) {
  if (pace.silence_seconds >= HANG_SECONDS) return h("span.bad", "Hangs");
  if (is_paused) return h("span.warn", "Paused");
  return view_limit === null ? "Running" : h("span.warn", "Overloaded");
}

/** @type {(world: WorldHealth) => Child} */
const strain = ({ view_limit }) => view_limit !== null && card("Overloaded", "The log has the cause", h("p", `The view radius is cut to ${view_limit} chunks until there is room again.`));

/** @type {(world: WorldHealth, uptime: number) => Child} */
function charts({ history }, uptime) {
  const times = history.map((second) => second.time);
  const phases = PHASES.map((name, at) => ({ name, color: COLORS[at], values: history.map((second) => second.phase_ms[at]), look: /** @type {const} */ ("filled") }));
  const memory = history.map((second) => second.memory_bytes / 2 ** 20);
  return h("div.columns",
    card("Tick time by phase", "Mean of each second", chart("Tick time by phase", times, phases, "ms")),
    card("Memory", `The whole process, up for ${duration(uptime)}`, chart("Memory", times, [{ name: "Resident", color: COLORS[3], values: memory, look: "filled" }], "MiB")));
}

/** @type {(world: WorldHealth) => Child} */
function systems(world) {
  const sorted = world.systems.toSorted((a, b) => b.mean_ms - a.mean_ms);
  const rows = sorted.map(({ name, phase, mean_ms }) => [h("code", name), h("span.quiet", phase), number(mean_ms, 2), bar(mean_ms / sorted[0].mean_ms)]);
  return card("Systems", "Slowest first", table(["System", "Phase", "#ms a tick", ""], rows, "No tick has run yet."));
}

/** @type {(health: Health, world: string) => Child} */
function scripts(health, world) {
  const rows = health.scripts.filter((usage) => usage.world === world).map(({ pack, mean_ms, longest_ms, memory_bytes, stopped, last_error }) => {
    const state = stopped ? h("span.bad", `Stopped, since ${stopped}`) : ["Running", last_error && h("small", prose(`Last error: ${last_error}`))];
    return [h("code", pack), state, number(mean_ms, 3), number(longest_ms, 3), bytes(memory_bytes)];
  });
  return rows.length > 0 && card("Scripts", "In the last second", table(["Pack", "State", "#ms a tick", "#Longest", "#Memory"], rows, ""));
}

/** @type {(health: Health) => Child} */
function players(health) {
  const rows = health.players.map(({ name, uuid, world, ping_ms }) => [[name, h("small", uuid)], world, ping_ms === null ? "–" : `${number(ping_ms)} ms`]);
  return card("Players", "In every world", table(["Name", "World", "#Ping"], rows, "Nobody is online. `hylith bot` brings some test players."));
}

/** @type {(health: Health) => Child} */
function traffic(health) {
  /** @type {(count: number, format?: (count: number) => string) => Child} */
  const some = (count, format = number) => (count ? format(count) : h("span.quiet", "–"));
  const sorted = health.traffic.toSorted((a, b) => b.sent_bytes + b.received_bytes - a.sent_bytes - a.received_bytes);
  const rows = sorted.map((kind) => [kind.packet, some(kind.sent), some(kind.sent_bytes, bytes), some(kind.received), some(kind.received_bytes, bytes), some(kind.unhandled)]);
  const heads = ["Packet", "#Sent", "#Bytes sent", "#Received", "#Bytes received", "#Not acted on"];
  return card("Traffic", "Since the start, largest first", table(heads, rows, "No client has connected yet."));
}
