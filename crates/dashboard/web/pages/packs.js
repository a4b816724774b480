// The loaded packs, and what is wrong with them.

import { get, poll } from "../api.js";
import { find, h, show } from "../dom.js";
import { number } from "../format.js";
import { card, empty, part, prose, table } from "../parts.js";

/** @type {(visit: Visit) => void} */
export function openPacks({ signal }) {
  let query = "";
  poll(1000, signal, async () => {
    /** @type {Packs | Pick<Packs, "reloads">} */
    const now = await get(`packs${query}`, signal);
    query = `?reloads=${now.reloads}`;
    if (!("packs" in now)) return;
    const packs = now.packs.map((pack, at) =>
      [at + 1, [h("b", pack.id), h("small", pack.description)], pack.version, h("code", pack.location), number(pack.server_files), number(pack.common_files)]);
    const overrides = now.overrides.map(({ path, packs }) => [h("code", path), packs.at(-1), h("span.quiet", packs.slice(0, -1).join(", "))]);
    show(find("packs", HTMLElement),
      card("Load order", "A later pack wins", table(["", "Pack", "Version", "Location", "#Server files", "#Common files"], packs, "No pack is loaded.")),
      card("Diagnostics", part(now.findings, now.finding_count, `Reloads so far: ${number(now.reloads)}`),
        now.findings.length ? now.findings.map(finding) : empty("Nothing is wrong. This updates when you save a file of a pack.")),
      card("Overrides", part(now.overrides, now.override_count, "Assets that several packs have"),
        table(["File", "Taken from", "Hides"], overrides, "No pack replaces a file of another.")));
  });
}

/** @type {(finding: Finding) => Child} */
function finding({ severity, code, file, line, column, message, help }) {
  const mood = { error: "bad", warning: "warn" }[severity] ?? "quiet";
  return h("div.finding",
    h("p", h(`span.badge.${mood}`, severity), " ", h("b", prose(message))),
    h("p.quiet", h("code", [file, line, column].filter(Boolean).join(":")), ` · ${code}`),
    help && h("p.good", prose(help)));
}
