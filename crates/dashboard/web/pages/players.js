// Who is on the server and who has been, what they carry, and what an operator can do about them.

import { command, get, poll } from "../api.js";
import { element, find, h, show } from "../dom.js";
import { date, number } from "../format.js";
import { address, card, empty, part, prose, table } from "../parts.js";

const [search, reason, term] = ["search", "reason", "term"].map((id) => find(id, HTMLInputElement));
const [panel, actions, outcome] = ["player", "actions", "outcome"].map((id) => find(id, HTMLElement));
/** The player whom the buttons act on. @type {Player | null} */
let chosen = null;
let world = "";
/** Fetches what the page shows. @type {() => Promise<void>} */
let refresh = async () => {};

/** @type {(visit: Visit) => void} */
export function openPlayers(visit) {
  const uuid = visit.asked.get("player");
  world = visit.world;
  if (uuid !== chosen?.uuid) {
    [chosen, panel.hidden, reason.value, term.value] = [null, true, "", ""];
    show(outcome);
  }
  refresh = async () => {
    const wanted = search.value;
    /** @type {Players} */
    const all = await get(`players?${new URLSearchParams({ search: wanted })}`, visit.signal);
    // Answers may overtake each other while someone types.
    if (wanted === search.value) show(find("players", HTMLElement), list(all));
    if (uuid) showPlayer(await get(`players/${encodeURIComponent(uuid)}`, visit.signal));
  };
  poll(1000, visit.signal, refresh);
}

/** @type {(all: Players) => Child} */
function list({ players, count, has_whitelist }) {
  const rows = players.map((player) => [
    [element("a", { href: address("players", { world, player: player.uuid }) }, player.name ?? player.uuid), h("small", whereabouts(player))],
    player.groups.join(", "),
    badges(player),
  ]);
  const nobody = search.value ? "Nobody here has such a name or UUID." : "Nobody has been here yet. `hylith bot` brings some test players.";
  return card(part(players, count, `${number(count)} in all`), `The whitelist is ${has_whitelist ? "on" : "off"}`, table(["Player", "Groups", "Access"], rows, nobody));
}

/** @type {(player: Player) => string} */
function whereabouts({ is_online, world, seen }) {
  if (is_online) return world ? `Online, in ${world}` : "Joining";
  return seen === null ? "Never seen here" : `Last seen ${date(seen)}`;
}

/** @type {(player: Player) => Child} */
const badges = ({ ban, mute, is_whitelisted }) =>
  h("div.chips", ban && h("span.badge.bad", "Banned"), mute && h("span.badge.warn", "Muted"), is_whitelisted && h("span.badge.good", "Whitelisted"));

/** @type {(what: string, term: Term | null) => Child} */
const sentence = (what, term) => term && h("p.warn", `${what} ${term.until === null ? "without end" : `until ${date(term.until)}`}: ${term.reason ?? "no reason given"}`);

/** @type {(player: Player & {inventory: Carried[] | null}) => void} */
function showPlayer(player) {
  const { name, uuid, groups, ban, mute, is_online, is_whitelisted, inventory } = player;
  show(find("player-facts", HTMLElement),
    h("div.row", h("h2", name ?? "Name unknown"), badges(player)),
    h("p", whereabouts(player), player.world && name && [" · ", element("a", { href: address("map", { world: player.world, player: name }) }, "Find on the map")]),
    h("p.quiet", h("code", uuid), ` · groups: ${groups.join(", ") || "none"}`),
    sentence("Banned", ban),
    sentence("Muted", mute));
  // A network's bans are in its store, which this page does not read, so anyone who is away can be unbanned.
  /** @type {Record<string, unknown>} */
  const offered = { kick: is_online, ban: !ban, unban: ban || !is_online, mute: !mute, unmute: mute, "whitelist add": !is_whitelisted, "whitelist remove": is_whitelisted };
  for (const button of actions.querySelectorAll("button")) button.hidden = !offered[button.value];
  const rows = inventory?.map(({ section, slot, item, quantity, durability, max_durability }) =>
    [`${section}\u00a0${slot}`, [h("code", item), max_durability > 0 && h("small", `Durability ${number(durability)} of ${number(max_durability)}`)], number(quantity)]);
  show(find("inventory", HTMLElement),
    h("div.row", h("h3", "Inventory"), h("small", is_online ? "Now" : "As last saved")),
    rows ? table(["Slot", "Item", "#Count"], rows, "They carry nothing.") : empty("No inventory of theirs is saved here, or it cannot be read."));
  const wasHidden = panel.hidden;
  [chosen, panel.hidden] = [player, false];
  if (wasHidden) panel.scrollIntoView({ block: "nearest" });
}

/** The command for a button, with the reason and the duration if it takes them. @type {(action: string, uuid: string) => string} */
function lineFor(action, uuid) {
  const [why, duration] = [reason.value.trim(), term.value.replaceAll(/\s/g, "")];
  if (action === "ban" && duration) return `tempban ${uuid} ${duration} ${why}`;
  if (action === "mute") return `mute ${uuid} ${duration} ${why}`;
  return ["kick", "ban"].includes(action) ? `${action} ${uuid} ${why}` : `${action} ${uuid}`;
}

/** A failure here shows at the next poll. @type {() => void} */
const refreshNow = () => void refresh().catch(() => {});

actions.addEventListener("click", async ({ target }) => {
  if (!(target instanceof HTMLButtonElement) || !chosen) return;
  const { uuid } = chosen;
  const replies = await command(lineFor(target.value, uuid), world);
  if (uuid === chosen?.uuid) show(outcome, replies.map(({ text, is_error }) => h(is_error ? "p.bad" : "p.good", prose(text))));
  refreshNow();
});
search.addEventListener("input", refreshNow);
