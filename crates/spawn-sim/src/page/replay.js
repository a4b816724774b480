// Plays an encounter on the page's canvas, and keeps its timeline in step.

/** @typedef {{position: number[], yaw: number, health?: number[], state?: string, ranges?: number[]}} Frame */
/** @typedef {{name: string, radius: number, frames: Frame[]}} Participant */

const [FRAMES_A_SECOND, TRAIL_FRAMES, GRID, MARGIN] = [10, 60, 4, 8];
const COLORS = ["#f0642f", "#3d7ff0"];

/** @type {<T extends HTMLElement>(id: string, kind: new () => T) => T} */
const find = (id, kind) => {
  const found = document.getElementById(id);
  if (found instanceof kind) return found;
  throw new Error(`The page has no #${id}`);
};
const [canvas, time, play] = [find("arena", HTMLCanvasElement), find("time", HTMLInputElement), find("play", HTMLButtonElement)];
const [timeline, clock] = [find("timeline", HTMLElement), find("clock", HTMLElement)];
const rows = [...timeline.querySelectorAll("tr")];
/** @type {Participant[]} */
const participants = JSON.parse(canvas.dataset.participants ?? "[]");

// The view is the smallest square that holds every place where anyone has been.
const [[west, east], [north, south]] = [0, 2].map((axis) => {
  const values = participants.flatMap(({ frames }) => frames.map(({ position }) => position[axis]));
  return [Math.min(...values) - MARGIN, Math.max(...values) + MARGIN];
});
const scale = canvas.width / Math.max(east - west, south - north);
/** @type {(position: number[]) => [number, number]} */
const toScreen = ([x, , z]) => [canvas.width / 2 + (x - (west + east) / 2) * scale, canvas.height / 2 + (z - (north + south) / 2) * scale];

/** @type {(pen: CanvasRenderingContext2D) => void} */
function drawGrid(pen) {
  const [[left, top], side] = [toScreen([0, 0, 0]), GRID * scale];
  pen.fillStyle = "#8883";
  for (let offset = -side; offset < canvas.width + side; offset += side) {
    pen.fillRect(offset + (left % side), 0, 1, canvas.height);
    pen.fillRect(0, offset + (top % side), canvas.width, 1);
  }
}

/** @type {(pen: CanvasRenderingContext2D, participant: Participant, index: number, moment: number) => void} */
function drawParticipant(pen, { name, radius, frames }, index, moment) {
  const number = Math.floor(moment);
  const [frame, next] = [frames[number], frames[number + 1] ?? frames[number]];
  if (!frame) return;
  const [left, top] = toScreen(frame.position.map((along, axis) => along + (next.position[axis] - along) * (moment - number)));
  Object.assign(pen, { strokeStyle: `${COLORS[index]}88`, fillStyle: COLORS[index], lineWidth: 2 }).setLineDash([8, 8]);
  for (const range of frame.ranges ?? []) {
    pen.beginPath();
    pen.arc(left, top, range * scale, 0, 2 * Math.PI);
    pen.stroke();
  }
  pen.setLineDash([]);
  pen.beginPath();
  for (const { position } of frames.slice(Math.max(number - TRAIL_FRAMES, 0), number + 1)) pen.lineTo(...toScreen(position));
  pen.stroke();
  // A yaw of 0 looks north, and a larger one turns left.
  const [ahead, size] = [-frame.yaw - Math.PI / 2, Math.max(radius * scale, 10)];
  pen.beginPath();
  pen.arc(left, top, size, ahead + 0.8, ahead - 0.8);
  pen.lineTo(left + 1.7 * size * Math.cos(ahead), top + 1.7 * size * Math.sin(ahead));
  pen.fill();
  pen.font = "600 26px system-ui, sans-serif";
  pen.fillText([name, frame.state, frame.health?.join(" / ")].filter(Boolean).join("  ·  "), 16, 38 + 34 * index);
}

/** @type {(seconds: number) => void} */
function showMoment(seconds) {
  [time.valueAsNumber, clock.textContent] = [seconds, `${seconds.toFixed(1)} s`];
  const pen = canvas.getContext("2d");
  if (!pen) return;
  pen.reset();
  drawGrid(pen);
  participants.forEach((participant, index) => drawParticipant(pen, participant, index, seconds * FRAMES_A_SECOND));
  const current = rows.findLast((row) => Number(row.dataset.seconds) <= seconds);
  if (!current || current.ariaCurrent) return;
  timeline.querySelector("[aria-current]")?.removeAttribute("aria-current");
  current.ariaCurrent = "time";
  if (isPlaying) timeline.scrollTop = current.offsetTop - timeline.clientHeight / 2;
}

let [isPlaying, latest] = [true, performance.now()];
/** @type {(plays: boolean) => void} */
function setPlaying(plays) {
  [isPlaying, play.textContent] = [plays, plays ? "Pause" : "Play"];
}
/** @type {(seconds: number) => void} */
function pauseAt(seconds) {
  setPlaying(false);
  showMoment(seconds);
}

play.addEventListener("click", () => {
  if (time.valueAsNumber >= Number(time.max)) showMoment(0);
  setPlaying(!isPlaying);
});
time.addEventListener("input", () => pauseAt(time.valueAsNumber));
for (const row of rows) row.addEventListener("click", () => pauseAt(Number(row.dataset.seconds)));
requestAnimationFrame(function advance(now) {
  if (isPlaying) showMoment(Math.min(time.valueAsNumber + Math.max(now - latest, 0) / 1000, Number(time.max)));
  if (time.valueAsNumber >= Number(time.max)) setPlaying(false);
  latest = now;
  requestAnimationFrame(advance);
});

export {};
