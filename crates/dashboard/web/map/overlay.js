// What is drawn over the land: chunks, landmarks, creatures and players.

/** @import {Camera} from "./camera.js" */
/** @typedef {{shown: Set<string>, ceiling: number | null, picked: [number, number] | null, colors: CSSStyleDeclaration}} Look */

const [CHUNK, INK, MAX_NAMES] = [32, "#10151c", 300];
/** A creature this far under the surface, or under the cut, is drawn faintly. One that moves further at once has jumped. */
const [DEEP, JUMP] = [16, 24];
export const CHUNK_STATES = { Ticking: "#19e38c", "Loaded only": "#6eaaf7", "Unsaved changes": "#ffc53d" };

export class Overlay {
  /** @type {Live | null} */
  live = null;
  /** Where each figure was in the scene before. @type {Map<number, Position>} */
  #before = new Map();
  /** The NPC whose tree is shown. @type {{id: number, npc: NpcExplanation} | null} */
  followed = null;
  /** The name of the player who has been searched for. */
  found = "";
  #arrived = 0;
  #gap = 1;

  /** @type {(live: Live) => void} */
  update = (live) => {
    this.#before = new Map(this.figures().map((one) => [one.id, one.position]));
    [this.live, this.#gap, this.#arrived] = [live, performance.now() - this.#arrived, performance.now()];
  };

  /** @type {() => Figure[]} */
  figures = () => (this.live ? [...this.live.players, ...this.live.npcs] : []);

  /** @type {(pen: CanvasRenderingContext2D, camera: Camera, look: Look) => void} */
  draw = (pen, camera, { shown, ceiling, picked, colors }) => {
    if (!this.live) return;
    const [player, npc, hostile] = ["--player", "--npc", "--hostile"].map((name) => colors.getPropertyValue(name));
    Object.assign(pen, { font: "600 12px system-ui, sans-serif", textAlign: "center", lineJoin: "round" });
    if (shown.has("chunks")) chunks(pen, camera, this.live);
    /** @type {[name: string, left: number, top: number][]} */
    const names = [];
    for (const one of this.live.landmarks.filter(({ kind }) => shown.has(kind))) {
      const [left, top] = camera.toScreen(one.position[0], one.position[2]);
      landmark(pen, left, top, one.radius * camera.scale, colors.getPropertyValue(`--${one.kind}`));
      if (camera.scale >= 3) names.push([one.id, left, top + 20]);
    }
    const followed = this.live.npcs.find(({ id }) => id === this.followed?.id);
    if (followed && this.followed) senses(pen, camera, this.#place(camera, followed), this.followed.npc);
    const size = Math.min(2.5 + camera.scale / 2, 7);
    for (const one of shown.has("npcs") ? this.live.npcs : []) {
      const [left, top] = this.#place(camera, one);
      if (one.position[1] > (ceiling ?? Infinity) || left < 0 || top < 0 || left > camera.width || top > camera.height) continue;
      const isDeep = Math.min(one.depth, (ceiling ?? Infinity) - one.position[1]) > DEEP;
      pen.globalAlpha = isDeep ? 0.4 : 1;
      pen.beginPath();
      pen.arc(left, top, isDeep ? size * 0.6 : size, 0, 2 * Math.PI);
      paint(pen, one.hostile ? hostile : npc);
      if (camera.scale >= 7 && !isDeep) names.push([one.name, left, top - 11]);
    }
    pen.globalAlpha = 1;
    const found = this.live.players.find(({ name }) => name === this.found);
    if (found) names.unshift(ring(pen, this.#place(camera, found), found.name));
    for (const one of this.live.players.filter((one) => shown.has("players") || one === found)) {
      const [left, top] = this.#place(camera, one);
      // A yaw of 0 looks north, and a larger one turns left.
      const ahead = -one.yaw - Math.PI / 2;
      pen.beginPath();
      pen.arc(left, top, 5.5, ahead + 0.9, ahead - 0.9);
      pen.lineTo(left + 10 * Math.cos(ahead), top + 10 * Math.sin(ahead));
      pen.closePath();
      paint(pen, player);
      if (camera.scale >= 2 && one !== found) names.splice(found ? 1 : 0, 0, [one.name, left, top - 12]);
    }
    // A name that would cover another is left out. Players' come first.
    const written = names.slice(0, 0);
    for (const name of names.slice(0, MAX_NAMES)) {
      if (written.some(([, left, top]) => Math.abs(left - name[1]) < 70 && Math.abs(top - name[2]) < 14)) continue;
      written.push(name);
      label(pen, ...name);
    }
    if (!picked) return;
    const [[left, top], side] = [camera.toScreen(picked[0] + 0.5, picked[1] + 0.5), Math.max(camera.scale, 14)];
    for (const [strokeStyle, lineWidth] of [[INK, 5], ["#fff", 2]]) {
      Object.assign(pen, { strokeStyle, lineWidth }).strokeRect(left - side / 2, top - side / 2, side, side);
    }
  };

  /** Figures glide from one scene's place to the next one's. @type {(camera: Camera, figure: Figure) => [number, number]} */
  #place = (camera, { id, position: [x, , z] }) => {
    const [oldX, , oldZ] = this.#before.get(id) ?? [x, 0, z];
    const rest = Math.hypot(x - oldX, z - oldZ) > JUMP ? 0 : Math.max(1 - (performance.now() - this.#arrived) / this.#gap, 0);
    return camera.toScreen(x + (oldX - x) * rest, z + (oldZ - z) * rest);
  };
}

/** Marks a player, and gives the place for their name. @type {(pen: CanvasRenderingContext2D, at: [number, number], name: string) => [string, number, number]} */
function ring(pen, [left, top], name) {
  pen.beginPath();
  pen.arc(left, top, 16, 0, 2 * Math.PI);
  Object.assign(pen, { strokeStyle: INK, lineWidth: 6 }).stroke();
  Object.assign(pen, { strokeStyle: "#ff5ef2", lineWidth: 3 }).stroke();
  return [name, left, top - 24];
}

/** Fills and outlines the current path. @type {(pen: CanvasRenderingContext2D, fill: string, line?: string) => void} */
function paint(pen, fill, line = INK) {
  Object.assign(pen, { fillStyle: fill, strokeStyle: line, lineWidth: 1.5 }).fill();
  pen.stroke();
}

/** @type {(pen: CanvasRenderingContext2D, text: string, left: number, top: number) => void} */
function label(pen, text, left, top) {
  Object.assign(pen, { fillStyle: "#fff", strokeStyle: INK, lineWidth: 3 }).strokeText(text, left, top);
  pen.fillText(text, left, top);
}

/**
 * Rings an NPC, and draws the ranges of its sensors and its path.
 * @type {(pen: CanvasRenderingContext2D, camera: Camera, at: [number, number], npc: NpcExplanation) => void}
 */
function senses(pen, camera, at, { position, ranges, path }) {
  const [drawn, rim] = [new Path2D(), camera.toScreen(position[0], position[2])];
  for (const { centre, radius } of ranges) {
    // A range glides along with the NPC's dot.
    const [left, top] = camera.toScreen(centre[0], centre[2]).map((along, axis) => along + at[axis] - rim[axis]);
    drawn.moveTo(left + radius * camera.scale, top);
    drawn.arc(left, top, radius * camera.scale, 0, 2 * Math.PI);
  }
  drawn.moveTo(at[0] + 11, at[1]);
  drawn.arc(...at, 11, 0, 2 * Math.PI);
  const way = new Path2D();
  way.moveTo(...at);
  for (const [x, , z] of path) way.lineTo(...camera.toScreen(x, z));
  Object.assign(pen, { strokeStyle: `${INK}88`, lineWidth: 3 }).stroke(drawn);
  Object.assign(pen, { strokeStyle: "#fff", lineWidth: 1 }).stroke(drawn);
  Object.assign(pen, { strokeStyle: "#5ee1ff", lineWidth: 2.5 }).stroke(way);
}

/** @type {(pen: CanvasRenderingContext2D, camera: Camera, live: Live) => void} */
function chunks(pen, camera, live) {
  const side = CHUNK * camera.scale;
  for (const [x, z, ticks, isUnsaved] of live.chunks) {
    const [[left, top], color] = [camera.toScreen(x * CHUNK, z * CHUNK), CHUNK_STATES[ticks ? "Ticking" : "Loaded only"]];
    if (left < -side || top < -side || left > camera.width || top > camera.height) continue;
    pen.beginPath();
    pen.rect(left + 1, top + 1, side - 2, side - 2);
    paint(pen, `${color}22`, `${color}aa`);
    if (isUnsaved) Object.assign(pen, { fillStyle: CHUNK_STATES["Unsaved changes"] }).fillRect(left + 3, top + 3, 7, 7);
  }
}

/** @type {(pen: CanvasRenderingContext2D, left: number, top: number, reach: number, color: string) => void} */
function landmark(pen, left, top, reach, color) {
  pen.beginPath();
  pen.arc(left, top, reach, 0, 2 * Math.PI);
  paint(pen, `${color}30`, color);
  pen.beginPath();
  for (const [right, down] of [[0, -6], [6, 0], [0, 6], [-6, 0]]) pen.lineTo(left + right, top + down);
  pen.closePath();
  paint(pen, color);
}
