// What is at a place, and why a role does or does not spawn there.

import { element, h } from "../dom.js";
import { empty, prose } from "../parts.js";

const VERDICTS = {
  spawns: ["good", "Can spawn here"],
  spawns_nearby: ["good", "Can spawn nearby"],
  full: ["warn", "At its limit"],
  cannot_tell: ["quiet", "Cannot tell"],
  blocked: ["bad", "Cannot spawn here"],
};
const OUTCOMES = { holds: ["good", "✓"], fails: ["bad", "✕"], unknown: ["quiet", "?"] };

/** @type {(verdict: Verdict) => Child} */
const badge = (verdict) => h(`span.badge.${VERDICTS[verdict][0]}`, VERDICTS[verdict][1]);

/** @type {(notes: string[]) => Child} */
const notes = (notes) => notes.map((note) => h("p.quiet", prose(note)));

/** A button's value is the role that it stands for. @type {(spot: Spot) => Child} */
export function describe({ position, block, fluid, environment, light, is_ticking, roles, explanation }) {
  if (!position) return [h("h2", "Nothing here"), empty("No block is stored at this place, at or below this height.")];
  const facts = { Ground: block, Fluid: fluid, Environment: environment, Light: light && `sky ${light.sky}, block ${light.block}` };
  const chips = [...new Set(roles)].map((role) => element("button", { value: role, "aria-pressed": String(role === explanation?.subject) }, role));
  return [
    h("h2", position.join(", ")),
    explanation && verdict(explanation),
    h("dl", Object.entries(facts).map(([name, value]) => value && [h("dt", name), h("dd", value)])),
    !is_ticking && empty("No player is near, so this land does not tick and nothing spawns on it."),
    is_ticking && (roles.length ? h("div.chips", chips) : h("p.quiet", "No world spawn lists this environment.")),
    explanation?.rules.map((rule) => reasoning(rule, explanation.rules.length > 1)),
  ];
}

/** The answer in short, which fits a phone's panel: the verdict, and the first thing that fails. @type {(explanation: SpawnExplanation) => Child} */
function verdict({ subject, verdict, rules, ...rest }) {
  const failing = rules.find((rule) => rule.verdict === verdict)?.conditions.find(({ outcome }) => outcome === "fails");
  return h("div.verdict", h("div.row", h("h3", subject), badge(verdict)), failing && condition(failing), notes(rest.notes));
}

/** @type {(condition: Condition) => Child} */
const condition = ({ name, wanted, actual, outcome, next }) => h("div.condition",
  element(`b.${OUTCOMES[outcome][0]}`, { role: "img", "aria-label": outcome }, OUTCOMES[outcome][1]),
  h("p", h("b", name), prose(` ${actual}`), h("small", prose(`Needs: ${wanted}`)), next && h("small", prose(`Next: ${next}`))));

/** What fails comes first. @type {(rule: Reasoning, isOneOfMany: boolean) => Child} */
function reasoning({ kind, rule, file, verdict, conditions, differs_on_vanilla, ...rest }, isOneOfMany) {
  const sorted = ["fails", "unknown", "holds"].flatMap((outcome) => conditions.filter((one) => one.outcome === outcome));
  return h("section",
    h("div.row", h("h3", rule, " ", h("small", kind.replace("_", " "))), isOneOfMany && badge(verdict)),
    h("p", h("small", file.split(/(?<=\/)/).map((part) => [part, h("wbr")]))),
    sorted.map(condition),
    notes([...rest.notes, ...differs_on_vanilla.map((note) => `On the game's own server: ${note}`)]));
}
