// One layer's pictures: which are needed, fetching them a few at a time, and drawing them.

import { call, inWorld } from "../api.js";

/** @import {Camera} from "./camera.js" */
/** @typedef {{picture: ImageBitmap | null, environments: number[], suited: number, isKnown: boolean, isLoading: boolean, due: number, asked: number}} Tile */

const BLOCKS = 128;
const [MAX_CACHED_TILES, MAX_PARALLEL_LOADS] = [2048, 2];
/** In milliseconds: the least time between two pictures of an edited tile, the age at which those of a live layer are renewed, and the pause after a failure. */
const [CALM, LIVE, RETRY] = [1000, 4000, 3000];

export class Tiles {
  /** @type {Map<string, Tile>} */
  #tiles = new Map();
  #query = "";
  #loading = 0;
  /** Counts the pictures that have come. */
  arrived = 0;

  /**
   * @param {string} world
   * @param {string} layer
   * @param {AbortSignal} signal
   */
  constructor(world, layer, signal) {
    this.layer = layer;
    this.path = inWorld(world, `tiles/${layer}`);
    this.signal = signal;
  }

  /** Has tiles fetched again, or all of them. The old pictures stay until then. @type {(changed: [number, number][] | null) => void} */
  renew = (changed) => {
    for (const tile of changed?.map((at) => this.#tiles.get(at.join("/"))) ?? this.#tiles.values()) {
      if (tile) tile.due = changed ? Math.min(tile.due, tile.asked + CALM) : 0;
    }
  };

  /** The tiles in view, from the middle outwards. @type {(camera: Camera) => {x: number, z: number, tile: Tile}[]} */
  inView = (camera) => {
    const [left, top, right, bottom] = [...camera.toWorld(0, 0), ...camera.toWorld(camera.width, camera.height)].map((along) => Math.floor(along / BLOCKS));
    const seen = [];
    for (let z = top; z <= bottom; z++) {
      for (let x = left; x <= right; x++) {
        const name = `${x}/${z}`;
        const tile = this.#tiles.get(name) ?? { picture: null, environments: [], suited: 0, isKnown: false, isLoading: false, due: 0, asked: 0 };
        // A map keeps the order of insertion, so its first entries were seen longest ago.
        this.#tiles.delete(name);
        this.#tiles.set(name, tile);
        seen.push({ x, z, tile, distance: Math.hypot((x + 0.5) * BLOCKS - camera.x, (z + 0.5) * BLOCKS - camera.z) });
      }
    }
    for (const name of this.#tiles.keys()) {
      if (this.#tiles.size <= Math.max(MAX_CACHED_TILES, seen.length)) break;
      this.#tiles.delete(name);
    }
    return seen.sort((a, b) => a.distance - b.distance);
  };

  /** @type {(camera: Camera, query: string) => void} */
  load = (camera, query) => {
    if (query !== this.#query) {
      this.renew(null);
      for (const tile of this.#tiles.values()) tile.isKnown = false;
    }
    this.#query = query;
    if (this.#loading >= MAX_PARALLEL_LOADS || this.signal.aborted) return;
    const due = this.inView(camera).filter(({ tile }) => !tile.isLoading && tile.due <= performance.now()).sort((a, b) => a.tile.due - b.tile.due);
    for (const { x, z, tile } of due.slice(0, MAX_PARALLEL_LOADS - this.#loading)) {
      this.#fetch(`${this.path}/${x}/${z}?${query}`, tile).then(() => this.load(camera, this.#query));
    }
  };

  /** @type {(path: string, tile: Tile) => Promise<void>} */
  #fetch = async (path, tile) => {
    this.#loading++;
    tile.isLoading = true;
    tile.asked = performance.now();
    tile.due = ["light", "spawns"].includes(this.layer) ? tile.asked + LIVE : Infinity;
    try {
      const response = await call(path, { signal: this.signal });
      tile.picture = response.status === 204 ? null : await createImageBitmap(await response.blob());
      tile.environments = response.headers.get("x-environments")?.split(",").filter(Boolean).map(Number) ?? [];
      tile.suited = Number(response.headers.get("x-suited"));
      tile.isKnown = true;
      this.arrived++;
    } catch {
      tile.due = performance.now() + RETRY;
    }
    tile.isLoading = false;
    this.#loading--;
  };

  /** @type {(pen: CanvasRenderingContext2D, camera: Camera) => void} */
  draw = (pen, camera) => {
    pen.imageSmoothingEnabled = camera.scale < 1;
    for (const { x, z, tile } of this.inView(camera)) {
      const corners = [...camera.toScreen(x * BLOCKS, z * BLOCKS), ...camera.toScreen((x + 1) * BLOCKS, (z + 1) * BLOCKS)];
      // Whole pixels, or seams would show.
      const [left, top, right, bottom] = corners.map((along) => Math.round(along * devicePixelRatio) / devicePixelRatio);
      if (tile.picture) pen.drawImage(tile.picture, left, top, right - left, bottom - top);
    }
  };
}
