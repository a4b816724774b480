// What should live in a world, what does, and what kept the rest away.

import { get, inWorld, poll } from "../api.js";
import { COLORS, chart } from "../chart.js";
import { element, find, h, show } from "../dom.js";
import { number, sum } from "../format.js";
import { address, bar, card, empty, figure, sky, table } from "../parts.js";

/** @type {(role: string, world: string) => Child} */
const onMap = (role, world) => element("a", { href: address("map", { world, role }), title: "Show where it can spawn" }, role);

/** @type {(visit: Visit) => void} */
export function openSpawning({ world, signal }) {
  poll(1000, signal, async () => {
    /** @type {Spawning} */
    const { clock, environments, rules, history } = await get(inWorld(world, "spawning"), signal);
    const [tried, spawned] = [sum(rules.map((rule) => rule.tried)), sum(rules.map((rule) => rule.spawned))];
    const alive = sum(environments.flatMap(({ roles }) => roles.map((role) => role.actual)));
    const peopled = environments.filter(({ roles }) => roles.length).sort((a, b) => b.expected - a.expected);
    show(find("spawning", HTMLElement),
      h("div.figures",
        h("div.card", h("small", "Game time"), sky(clock)),
        figure("Wildlife", number(alive), `of ${number(sum(environments.map((one) => one.expected)))} expected`),
        figure("Spawned", number(spawned), "since the world opened"),
        figure("Places tried", number(tried), "most fail, which is normal")),
      peopled.length
        ? h("div.columns", peopled.map((one) => population(one, history, world)))
        : empty("No ticking land has an environment with spawn rules. Land ticks around players, so have one join."),
      card("Why places were rejected", "Pick a role to see on the map where it can spawn",
        h("div.rejections", table(["Role", "Rule", "#Tried", "#Spawned", "Rejected for"], rules.map((rule) => tally(rule, world)), "No rule has been tried yet."))));
  });
}

/** @type {(one: Population, history: Spawning["history"], world: string) => Child} */
function population({ environment, segments, roles }, history, world) {
  const samples = history.map((sample) => sample.environments.find(([name]) => name === environment)?.[1] ?? []);
  const largest = [...new Set(roles.toSorted((a, b) => b.expected - a.expected).map(({ role }) => role))].slice(0, COLORS.length);
  /** @type {(role: string, field: 1 | 2) => number[]} */
  const values = (role, field) => samples.map((sample) => sum(sample.filter(([name]) => name === role).map((row) => row[field])));
  /** @type {import("../chart.js").Series[]} */
  const lines = largest.flatMap((name, at) => [{ name, color: COLORS[at], values: values(name, 2) }, { color: COLORS[at], values: values(name, 1), look: "dashed" }]);
  const rows = roles.map(({ role, rule, expected, actual }) => [onMap(role, world), h("span.quiet", rule), number(actual), number(expected, 1), bar(actual / expected)]);
  return card(environment, `${number(segments / 1024, 1)} chunks · dashed is expected`,
    chart(`The population of ${environment}`, history.map((sample) => sample.time), lines, ""),
    table(["Role", "Rule", "#Alive", "#Expected", ""], rows, ""));
}

/** @type {(tally: Tally, world: string) => Child[]} */
function tally({ kind, rule, role, tried, spawned, rejections }, world) {
  const all = sum(rejections.map(({ count }) => count));
  const reasons = rejections.toSorted((a, b) => b.count - a.count).map(({ code, reason, count }, at) =>
    element(at ? "span.quiet" : "span", { title: `${code}: ${number(count)}` }, at > 0 && " · ", `${reason} ${count * 100 < all ? "<1" : number(count / all * 100)}%`));
  return [onMap(role, world), [rule, h("small", kind.replace("_", " "))], number(tried), h(tried && !spawned ? "span.warn" : "span", number(spawned)), reasons];
}
