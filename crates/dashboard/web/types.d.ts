// The JSON of the routes, as docs/dashboard.md describes it.

type Position = [x: number, y: number, z: number];
type Child = Node | string | number | false | null | undefined | Child[];

/** What a page is opened with. The signal ends its work. */
interface Visit { world: string; asked: URLSearchParams; signal: AbortSignal }

interface Status { name: string; version: string; players: number; max_players: number; worlds: string[] }
interface Clock { second_of_day: number; is_day: boolean; sunlight: number; moon_phase: number; moon_phases: number; paused: boolean }
interface Figure { id: number; name: string; position: Position; depth: number; yaw: number; hostile: boolean }
interface Landmark { kind: "marker" | "beacon" | "suppression"; id: string; position: Position; radius: number }
interface Catalog { roles: string[]; environments: { name: string; color: string }[] }

interface NpcStep { depth: number; class: string; label: string; place: string; outcome: "matched" | "failed" | "ran" | "waiting" | "overruled"; wanted: string; actual: string }
interface NpcExplanation {
  role: string;
  uuid: string;
  position: Position;
  state: string;
  halted: string | null;
  targets: [slot: string, who: string][];
  timers: [name: string, state: string][];
  flags: string[];
  body: string | null;
  head: string | null;
  path: Position[];
  ranges: { sensor: string; centre: Position; radius: number }[];
  tick: number;
  steps: NpcStep[];
  problems: string[];
}

interface Live {
  clock: Clock;
  spawn: Position;
  players: Figure[];
  npcs: Figure[];
  landmarks: Landmark[];
  chunks: [x: number, z: number, ticking: boolean, unsaved: boolean][];
  revision: number;
  changed: [x: number, z: number][] | null;
  reloads: number;
}

type Verdict = "spawns" | "spawns_nearby" | "full" | "cannot_tell" | "blocked";
interface Condition { name: string; wanted: string; actual: string; outcome: "holds" | "fails" | "unknown"; next?: string | null }
interface Reasoning { kind: string; rule: string; file: string; verdict: Verdict; conditions: Condition[]; notes: string[]; differs_on_vanilla: string[] }
interface SpawnExplanation { subject: string; verdict: Verdict; rules: Reasoning[]; notes: string[] }

interface Spot {
  position: Position | null;
  block: string;
  fluid: string | null;
  environment: string;
  is_ticking: boolean;
  light: { sky: number; block: number } | null;
  roles: string[];
  explanation: SpawnExplanation | null;
}

interface Population { environment: string; segments: number; expected: number; roles: { role: string; rule: string; expected: number; actual: number }[] }
interface Tally { kind: string; rule: string; role: string; tried: number; spawned: number; rejections: { code: string; reason: string; count: number }[] }

interface Spawning {
  clock: Clock;
  environments: Population[];
  rules: Tally[];
  history: { time: number; environments: [name: string, roles: [role: string, expected: number, actual: number][]][] }[];
}

/** `tps` is over the last 2 s, and falls to 0 while the world hangs. `silence_seconds` is the time since its last tick. */
interface Pace { tps: number; silence_seconds: number }
/** The latest save, which covers all worlds. `failures` has the first 20. */
interface Save { seconds_ago: number | null; late_seconds: number; chunks: number; failure_count: number; failures: string[] }
interface ServerCondition { worlds: { name: string; is_paused: boolean; pace: Pace }[]; save: Save }

interface WorldHealth {
  pace: Pace;
  is_paused: boolean;
  ticks: number;
  slow_ticks: number;
  /** How many ticks took each whole number of milliseconds. Those over 250 count as 250. */
  ticks_by_ms: number[];
  view_limit: number | null;
  view_cuts: number;
  players: number;
  npcs: number;
  chunks: { loaded: number; ticking: number; unsaved: number; generated: number };
  save: Save;
  systems: { name: string; phase: string; mean_ms: number }[];
  history: { time: number; tps: number; phase_ms: number[]; longest_ms: number; memory_bytes: number }[];
}

interface Health {
  uptime_seconds: number;
  memory_bytes: number | null;
  memory_budget_bytes: number | null;
  players: { name: string; uuid: string; world: string; ping_ms: number | null }[];
  traffic: { packet: string; received: number; received_bytes: number; sent: number; sent_bytes: number; unhandled: number }[];
  scripts: { pack: string; world: string; mean_ms: number; longest_ms: number; memory_bytes: number; stopped: string | null; last_error: string | null }[];
  worlds: Record<string, WorldHealth | undefined>;
}

interface Finding { severity: string; code: string; file: string; line?: number; column?: number; message: string; help?: string }

interface Packs {
  reloads: number;
  packs: { id: string; version: string; description: string | null; location: string; server_files: number; common_files: number }[];
  override_count: number;
  overrides: { path: string; packs: string[] }[];
  finding_count: number;
  findings: Finding[];
}

interface LogLine { number: number; time: number; level: string; text: string }
interface Reply { text: string; is_error: boolean }

/** Times are in milliseconds since 1970. */
interface Term { until: number | null; reason: string | null }
interface Player {
  uuid: string;
  name: string | null;
  is_online: boolean;
  world: string | null;
  seen: number | null;
  groups: string[];
  is_whitelisted: boolean;
  ban: Term | null;
  mute: Term | null;
}
interface Players { count: number; has_whitelist: boolean; players: Player[] }
interface Carried { section: string; slot: number; item: string; quantity: number; durability: number; max_durability: number }
