// The map page: joins its controls, the camera, the tiles and the overlay.

import { get, inWorld, poll } from "../api.js";
import { element, find, h, offer, show } from "../dom.js";
import { Camera } from "../map/camera.js";
import { describeNpc } from "../map/npc.js";
import { CHUNK_STATES, Overlay } from "../map/overlay.js";
import { describe } from "../map/spot.js";
import { Tiles } from "../map/tiles.js";
import { key, sky } from "../parts.js";

/** @type {Record<string, Record<string, string> | undefined>} */
const LEGENDS = {
  light: { Dark: "#0a1030", "Lit by blocks": "#ffc850" },
  spawns: { "Can spawn now": "#19e38c", "At another time or light": "#ffc53d", "Unsuited ground, or suppressed": "#e5484d", "Not its environment": "#10151c" },
};
const [view, panel, body] = ["view", "spot", "spot-body"].map((id) => find(id, HTMLElement));
const [tint, role] = ["tint", "role"].map((id) => find(id, HTMLSelectElement));
const [height, goTo] = ["height", "go-to"].map((id) => find(id, HTMLInputElement));
const [ground, figures] = ["ground", "figures"].map((id) => find(id, HTMLCanvasElement));
const camera = new Camera(view);
let overlay = new Overlay();
/** @type {Visit | undefined} */
let visit;
/** @type {[number, number] | null} */
let picked = null;
/** The id of the NPC that is examined in place of a spot. @type {number | null} */
let followed = null;
let [centredOn, examining] = ["", new AbortController()];
/** Until the user has chosen a role, a spot is explained for one that belongs there. */
let isRoleChosen = false;

/** @type {() => number | null} */
const ceiling = () => (height.value === height.max ? null : height.valueAsNumber);
/** @type {() => Set<string>} */
const shown = () => new Set([...find("shown", HTMLElement).querySelectorAll("input")].filter((box) => box.checked).map((box) => box.name));
/** @type {() => void} */
const home = () => void (overlay.live && camera.goTo(overlay.live.spawn[0], overlay.live.spawn[2]));

/** @type {(visit: Visit) => void} */
export function openMap(opened) {
  const isSameWorld = visit?.world === opened.world;
  const { world, asked, signal } = (visit = opened);
  /** @type {Catalog} */
  let catalog = { roles: [], environments: [] };
  let [since, reloads, drawn] = ["", -1, ""];
  const layers = [new Tiles(world, "land", signal)];
  overlay = new Overlay();
  if (asked.has("role")) [tint.value, isRoleChosen] = ["spawns", true];
  if (!isSameWorld) pick(null);
  show(find("no-land", HTMLElement));

  poll(200, signal, async () => {
    /** @type {Live} */
    const live = await get(inWorld(world, `live${since}`), signal);
    const isFirst = reloads < 0;
    if (live.reloads !== reloads) {
      catalog = await get(inWorld(world, "catalog"), signal);
      const chosen = (isFirst && asked.get("role")) || role.value;
      // A chosen role that the packs have lost stays, so that the answer says so.
      offer(role, isRoleChosen && !catalog.roles.includes(chosen) ? [chosen, ...catalog.roles] : catalog.roles, chosen);
    }
    layers.forEach((layer) => layer.renew(live.reloads === reloads ? live.changed : null));
    [since, reloads] = [`?since=${live.revision}`, live.reloads];
    overlay.update(live);
    if (centredOn !== world) home();
    centredOn = world;
    if (isFirst) {
      findPlayer(asked.get("player") ?? "");
      if (followed === null) pick(picked);
      else follow(followed);
    }
    show(find("sky", HTMLElement), sky(live.clock));
    show(find("names", HTMLElement), live.players.map(({ name }) => element("option", { value: name })));
    const seen = new Set(layers[1]?.inView(camera).flatMap(({ tile }) => tile.environments));
    const environments = catalog.environments.filter((_, index) => seen.has(index)).map(({ name, color }) => key(color, name));
    const fixed = Object.entries({ ...LEGENDS[tint.value], ...(shown().has("chunks") && CHUNK_STATES) });
    show(find("legend", HTMLElement), environments, fixed.map(([name, color]) => key(color, name)));
    const [blank, hint] = ["blank", "hint"].map((id) => find(id, HTMLElement));
    blank.hidden = !layers[0].inView(camera).every(({ tile }) => tile.isKnown && !tile.picture);
    show(hint, blank.hidden && layers[1] && hintFor(layers[1]));
    hint.hidden = !hint.textContent;
  });

  requestAnimationFrame(function frame() {
    if (signal.aborted) return;
    requestAnimationFrame(frame);
    if ((layers[1]?.layer ?? "") !== tint.value) layers.splice(1, 1, ...(tint.value ? [new Tiles(world, tint.value, signal)] : []));
    if (overlay.live) layers.forEach((layer) => layer.load(camera, query(layer.layer === "spawns" ? role.value : "")));
    const state = [camera.x, camera.z, camera.scale, camera.width, camera.height, tint.value, layers.map((layer) => layer.arrived)].join();
    if (state !== drawn) redraw(ground, (pen) => layers.forEach((layer) => layer.draw(pen, camera)));
    drawn = state;
    redraw(figures, (pen) => overlay.draw(pen, camera, { shown: shown(), ceiling: ceiling(), picked, colors: getComputedStyle(view) }));
  });
}

/** Why a layer shows nothing, if it does not. @type {(layer: Tiles) => string} */
function hintFor(layer) {
  const tiles = layer.inView(camera).map(({ tile }) => tile);
  if (layer.layer === "environments" || !tiles.every(({ isKnown }) => isKnown)) return "";
  if (tiles.every(({ picture }) => !picture)) return "No land in view ticks. This layer is worked out only around players, so have one join or come here.";
  if (layer.layer !== "spawns" || tiles.some(({ suited }) => suited > 0)) return "";
  return `No place in view suits ${role.value} at this height. For a role of the caves, lower Height in Layers. Click a spot to see what fails there.`;
}

/** Goes to a player of this world and marks them. It gives whether there is one of that name. @type {(wanted: string) => boolean} */
function findPlayer(wanted) {
  const player = overlay.live?.players.find(({ name }) => name.toLowerCase() === wanted.toLowerCase());
  overlay.found = player?.name ?? "";
  if (player) camera.goTo(player.position[0], player.position[2]);
  return Boolean(player);
}

/** @type {(role: string) => string} */
const query = (role) => String(new URLSearchParams({ ...(ceiling() && { ceiling: height.value }), ...(role && { role }) }));

/** @type {(canvas: HTMLCanvasElement, draw: (pen: CanvasRenderingContext2D) => void) => void} */
function redraw(canvas, draw) {
  const [pen, [width, height]] = [canvas.getContext("2d"), [camera.width, camera.height].map((side) => Math.round(side * devicePixelRatio))];
  if (!pen) return;
  if (canvas.width !== width || canvas.height !== height) Object.assign(canvas, { width, height });
  pen.reset();
  pen.scale(devicePixelRatio, devicePixelRatio);
  draw(pen);
}

/** Examines a place, or none, and keeps the answer current. @type {(place: [number, number] | null) => void} */
function pick(place) {
  examining.abort();
  examining = new AbortController();
  if (String(place) !== String(picked)) show(body, h("h2", "Looking…"));
  [picked, followed, panel.hidden, overlay.followed, body.ariaLive] = [place, null, !place, null, "polite"];
  if (!place || !visit) return;
  const [path, signal] = [inWorld(visit.world, `spot?x=${place[0]}&z=${place[1]}&`), AbortSignal.any([examining.signal, visit.signal])];
  let isFirst = true;
  poll(1000, signal, async () => {
    if (isFirst && !isRoleChosen && tint.value !== "spawns") {
      /** @type {Spot} */
      const { roles = [] } = await get(path + query(""), signal);
      if (roles.length && !roles.includes(role.value)) role.value = roles[0];
    }
    // A screen reader is told the first answer only.
    if (!isFirst) body.ariaLive = "off";
    show(body, describe(await get(path + query(role.value), signal)));
    isFirst = false;
  });
}

/** Shows an NPC's tree as it runs, until something else is examined. @type {(id: number) => void} */
function follow(id) {
  pick(null);
  if (!visit) return;
  const [path, signal] = [inWorld(visit.world, `npcs/${id}`), AbortSignal.any([examining.signal, visit.signal])];
  // A screen reader cannot keep up with four changes a second.
  [followed, panel.hidden, body.ariaLive] = [id, false, "off"];
  show(body, h("h2", "Looking…"));
  poll(250, signal, async () => {
    /** @type {{explanation: NpcExplanation | null}} */
    const { explanation } = await get(path, signal);
    overlay.followed = explanation && { id, npc: explanation };
    show(body, describeNpc(explanation));
  });
}

/** The figure that is drawn nearest to a place, if one is within 8 pixels. @type {(figures: Figure[], x: number, z: number) => Figure | undefined} */
function figureAt(figures, x, z) {
  /** @type {(figure: Figure) => number} */
  const pixels = ({ position }) => Math.hypot(position[0] - x, position[2] - z) * camera.scale;
  const near = figures.filter((figure) => pixels(figure) < 8 && figure.position[1] <= (ceiling() ?? Infinity));
  return near.sort((a, b) => pixels(a) - pixels(b))[0];
}

camera.listen({
  home,
  pick: (x, z) => {
    const npc = shown().has("npcs") && figureAt(overlay.live?.npcs ?? [], x, z);
    if (npc) follow(npc.id);
    else pick([Math.floor(x), Math.floor(z)]);
  },
  hover: (x, z) => {
    const near = figureAt(overlay.figures(), x, z);
    show(find("pointer", HTMLElement), `X ${Math.floor(x)}  Z ${Math.floor(z)}`, near && ` · ${near.name} at height ${Math.floor(near.position[1])}`);
  },
});
for (const [id, act] of Object.entries({ home, "zoom-in": () => camera.zoom(1.5), "zoom-out": () => camera.zoom(1 / 1.5), "spot-close": () => pick(null) })) {
  find(id, HTMLButtonElement).addEventListener("click", act);
}
addEventListener("keydown", (event) => {
  if (event.key !== "Escape" || visit?.signal.aborted) return;
  overlay.found = "";
  pick(null);
});
// After a restart, the id may be that of another NPC.
addEventListener("restarted", () => followed !== null && pick(null));
role.addEventListener("change", () => {
  [tint.value, isRoleChosen] = ["spawns", true];
  pick(picked);
});
body.addEventListener("click", ({ target }) => {
  if (!(target instanceof HTMLButtonElement)) return;
  [role.value, isRoleChosen] = [target.value, true];
  pick(picked);
});
find("to-land", HTMLButtonElement).addEventListener("click", async () => {
  if (!visit) return;
  const [x, z] = [camera.x, camera.z].map((along) => Math.round(along));
  /** @type {{place: [number, number] | null}} */
  const { place } = await get(inWorld(visit.world, `land?x=${x}&z=${z}`), visit.signal).catch(() => ({ place: undefined }));
  if (place) camera.goTo(...place);
  show(find("no-land", HTMLElement), place === null && "This world has no land yet.");
});

/** @type {() => void} */
const nameHeight = () => show(find("height-value", HTMLElement), ceiling() === null ? "Surface" : `Cut at ${height.value}`);
height.addEventListener("input", nameHeight);
height.addEventListener("change", () => pick(picked));
nameHeight();

goTo.addEventListener("input", () => goTo.setCustomValidity(""));
find("go", HTMLFormElement).addEventListener("submit", (event) => {
  event.preventDefault();
  if (findPlayer(goTo.value.trim())) return;
  const place = goTo.value.trim().split(/[\s,]+/).map(Number);
  if (place.length > 1 && place.every((along) => Math.abs(along) < 2 ** 25)) return camera.goTo(place[0], place[place.length - 1]);
  goTo.setCustomValidity("Write the name of a player in this world, or a place such as 100 -250.");
  goTo.reportValidity();
});
find("layers", HTMLDetailsElement).open = innerWidth >= 680;
