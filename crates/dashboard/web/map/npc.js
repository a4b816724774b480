// Why an NPC does what it does: what it remembers, and each part of its tree that it has just tried.

import { element, h } from "../dom.js";
import { empty, prose } from "../parts.js";

const OUTCOMES = { matched: ["good", "✓"], failed: ["bad", "✕"], ran: ["good", "▶"], waiting: ["warn", "…"], overruled: ["quiet", "–"] };

/** @type {(pairs: [string, string][]) => Child} */
const listed = (pairs) => pairs.length > 0 && pairs.map(([name, value]) => h("div", `${name}: ${value}`));

/** @type {(npc: NpcExplanation | null) => Child} */
export function describeNpc(npc) {
  if (!npc) return [h("h2", "No NPC"), empty("It has died, despawned or left the ticking land, or its role is missing.")];
  const facts = {
    State: npc.state, Targets: listed(npc.targets), Timers: listed(npc.timers), Flags: npc.flags.join(", "),
    Body: npc.body ?? "no instruction holds it", Head: npc.head ?? "no instruction holds it", UUID: npc.uuid,
  };
  return [
    h("h2", npc.role),
    npc.halted && h("p.warn", prose(`It does not run its instructions: ${npc.halted}.`)),
    h("dl", Object.entries(facts).map(([name, value]) => value && [h("dt", name), h("dd", value)])),
    npc.steps.length > 0 && h("section", h("h3", "Its latest thought"), h("div", npc.steps.map(step))),
    npc.problems.length > 0 && h("section", h("h3", "Problems"), npc.problems.map((problem) => h("p.bad", prose(problem)))),
  ];
}

/** @type {(step: NpcStep) => Child} */
function step({ depth, class: kind, label, place, outcome, wanted, actual }) {
  return element("div.condition.step", { style: `--depth: ${depth}` },
    element(`b.${OUTCOMES[outcome][0]}`, { role: "img", "aria-label": outcome }, OUTCOMES[outcome][1]),
    kind === "instruction"
      ? h("p", label && h("b", `${label} `), h("span.quiet", place))
      : element("p", { title: `${kind}, ${place}` }, h("b", label), prose(` ${actual}`), wanted && h("small", prose(`Needs: ${wanted}`))));
}
