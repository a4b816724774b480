// Which part of the world is seen, and the mouse, fingers and keys that move it.

/** Pixels a block. Further out, a screen would need more tiles than are kept. */
const [FARTHEST, NEAREST] = [0.6, 24];
/** A press that moves fewer pixels than this is a click. */
const SLIP = 5;

export class Camera {
  x = 0;
  z = 0;
  scale = 3;

  /** @param {HTMLElement} view */
  constructor(view) {
    this.view = view;
    this.width = this.height = 0;
    new ResizeObserver(() => ([this.width, this.height] = [view.clientWidth, view.clientHeight])).observe(view);
  }

  /** @type {(x: number, z: number) => [number, number]} */
  toScreen = (x, z) => [(x - this.x) * this.scale + this.width / 2, (z - this.z) * this.scale + this.height / 2];

  /** @type {(left: number, top: number) => [number, number]} */
  toWorld = (left, top) => [(left - this.width / 2) / this.scale + this.x, (top - this.height / 2) / this.scale + this.z];

  /** @type {(x: number, z: number) => void} */
  goTo = (x, z) => void ([this.x, this.z] = [x, z]);

  /** @type {(right: number, down: number) => void} */
  pan = (right, down) => this.goTo(this.x + right / this.scale, this.z + down / this.scale);

  /** Keeps the place under a point of the screen where it is. @type {(factor: number, left?: number, top?: number) => void} */
  zoom = (factor, left = this.width / 2, top = this.height / 2) => {
    const [x, z] = this.toWorld(left, top);
    this.scale = Math.min(Math.max(this.scale * factor, FARTHEST), NEAREST);
    this.goTo(x, z);
    this.pan(this.width / 2 - left, this.height / 2 - top);
  };

  /**
   * @param {{pick: (x: number, z: number) => void, hover: (x: number, z: number) => void, home: () => void}} on
   * @returns {void}
   */
  listen(on) {
    /** @type {Map<number, [number, number]>} */
    const held = new Map();
    let travelled = 0;
    this.view.addEventListener("pointerdown", (event) => {
      if (event.button) return;
      this.view.setPointerCapture(event.pointerId);
      travelled = held.size ? SLIP : 0;
      held.set(event.pointerId, [event.offsetX, event.offsetY]);
    });
    this.view.addEventListener("pointermove", ({ pointerId, offsetX: left, offsetY: top }) => {
      const [before, other] = [held.get(pointerId), [...held].find(([id]) => id !== pointerId)?.[1]];
      if (!before) return on.hover(...this.toWorld(left, top));
      held.set(pointerId, [left, top]);
      travelled += Math.hypot(left - before[0], top - before[1]);
      this.pan((before[0] - left) / held.size, (before[1] - top) / held.size);
      if (!other) return;
      const [now, then] = [[left, top], before].map(([x, y]) => Math.hypot(x - other[0], y - other[1]) || 1);
      this.zoom(now / then, (left + other[0]) / 2, (top + other[1]) / 2);
    });
    this.view.addEventListener("pointerup", (event) => {
      if (held.delete(event.pointerId) && travelled < SLIP) on.pick(...this.toWorld(event.offsetX, event.offsetY));
    });
    this.view.addEventListener("pointercancel", (event) => held.delete(event.pointerId));
    this.view.addEventListener("wheel", (event) => {
      event.preventDefault();
      this.zoom(0.998 ** event.deltaY, event.offsetX, event.offsetY);
    }, { passive: false });
    this.view.addEventListener("keydown", (event) => {
      const step = event.shiftKey ? this.scale : 64;
      const act = {
        ArrowLeft: () => this.pan(-step, 0), ArrowRight: () => this.pan(step, 0),
        ArrowUp: () => this.pan(0, -step), ArrowDown: () => this.pan(0, step),
        "+": () => this.zoom(1.5), "=": () => this.zoom(1.5), "-": () => this.zoom(1 / 1.5),
        Home: on.home, Enter: () => on.pick(this.x, this.z),
      }[event.key];
      if (!act || event.ctrlKey || event.metaKey || event.altKey) return;
      event.preventDefault();
      act();
      on.hover(this.x, this.z);
    });
  }
}
