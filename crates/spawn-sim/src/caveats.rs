//! What limits an answer: broken files, assets that are not loaded, and all that vanilla would do otherwise.

use std::collections::BTreeSet;
use std::fmt;

use hylith_content::{Content, STARTER_ID};
use hylith_npc::NpcAssets;
use hylith_npc_assets::{Table, Unusable};
use hylith_packs::{AssetType, Diagnostic, Diagnostics, Severity};
use hylith_world::{Chunks, ColumnStatus, Unavailable};
use serde::Serialize;

use crate::sandbox::Sandbox;
use crate::subject::{Rule, is_in};
use crate::text::{list, list_some};

#[derive(Clone, Debug, Default, Serialize)]
pub(crate) struct Caveats {
    pub(crate) errors: Vec<String>,
    pub(crate) cannot_tell: Vec<String>,
    pub(crate) differs_on_vanilla: Vec<String>,
    /// Whether a pack or a file that is not loaded may hold further rules.
    #[serde(skip)]
    pub(crate) may_lack_rules: bool,
}

/// The mistakes that the user can mend, which leaves out the base game's.
pub(crate) fn errors_in_packs(content: &Content, assets: &NpcAssets) -> Vec<String> {
    let base_game = content.packs().base_game();
    let counts = |finding: &&Diagnostic| {
        let is_base_games = base_game.zip(finding.file.as_ref()).is_some_and(|(pack, file)| is_in(pack, file));
        let is_mistake = finding.severity == Severity::Error && finding.absent.is_none();
        !is_base_games && (is_mistake || finding.code == "jar-without-assets")
    };
    content.diagnostics().iter().chain(&assets.diagnostics).filter(counts).map(ToString::to_string).collect()
}

impl Caveats {
    /// The caveats of an answer about `rules`, in land that has `environments`.
    pub(crate) fn gather(sandbox: &mut Sandbox<'_>, rules: &[Rule], environments: &[String]) -> Self {
        let mut caveats = Self::default();
        caveats.note_errors(sandbox);
        caveats.note_absent_files(sandbox);
        let is_listed = |name: &&String| rules.iter().any(|rule| rule.lists(name));
        let environments: Vec<_> = environments.iter().filter(is_listed).map(String::as_str).collect();
        caveats.note_absent_parts(sandbox, rules, &environments);
        caveats.note_stand_ins(sandbox, rules, &environments);
        caveats
    }

    fn note_errors(&mut self, sandbox: &mut Sandbox<'_>) {
        self.errors = errors_in_packs(&sandbox.content, &sandbox.assets);
        let middle = hylith_voxel::ChunkPos::containing(sandbox.centre);
        let (radius, chunks) = (i32::from(sandbox.setup.radius), sandbox.world().resource::<Chunks>());
        let around = (-radius..=radius).flat_map(|x| (-radius..=radius).map(move |z| (x, z)));
        let damage =
            around.filter_map(|(x, z)| match chunks.status(hylith_voxel::ChunkPos::new(middle.x + x, middle.z + z)) {
                ColumnStatus::Unavailable(Unavailable::Failed(cause)) => Some(format!("land is left out: {cause}")),
                _ => None,
            });
        self.errors.extend(damage.collect::<BTreeSet<_>>());
    }

    fn note_absent_files(&mut self, sandbox: &Sandbox<'_>) {
        fn absent<T>(table: &Table<T>, advice: &'static str) -> impl Iterator<Item = String> {
            table.ids().filter_map(move |name| match table.get(name) {
                Err(Unusable::NeedsMissingAsset { kind, id }) => {
                    Some(format!("{name} is left out, since it needs the {kind} {id}: {advice}."))
                }
                _ => None,
            })
        }
        let missing =
            sandbox.content.packs().diagnostics().iter().filter(|finding| finding.code == "missing-dependency");
        self.cannot_tell.extend(missing.map(|finding| {
            format!(
                "{}. It may add or replace rules and roles, and no server starts without it: pass that pack too.",
                finding.message
            )
        }));
        let (assets, advice) = (&sandbox.assets, sandbox.missing_asset_help());
        self.cannot_tell.extend(
            absent(&assets.world_spawns, advice)
                .chain(absent(&assets.beacons, advice))
                .chain(absent(&assets.markers, advice)),
        );
        self.may_lack_rules = !self.cannot_tell.is_empty();
    }

    fn note_absent_parts(&mut self, sandbox: &Sandbox<'_>, rules: &[Rule], environments: &[&str]) {
        let advice = sandbox.missing_asset_help();
        let absent = environments.iter().filter_map(|name| sandbox.content.environment_id(name));
        for environment in
            absent.map(|id| sandbox.content.environment(id)).filter(|environment| environment.is_placeholder)
        {
            let (name, density) = (&environment.name, environment.spawn_density);
            self.cannot_tell.push(format!(
                "No loaded pack has the environment {name}, so its SpawnDensity is a guess of {density}: {advice}."
            ));
        }
        // A role that is not loaded gives its share to the others.
        let is_here = |rule: &Rule| matches!(rule, Rule::World(_)) && environments.iter().any(|name| rule.lists(name));
        let competitors: Vec<_> = Rule::all(&sandbox.assets).filter(is_here).collect();
        let is_absent = |role: &&str| {
            matches!(sandbox.assets.roles.get(role), Err(Unusable::Missing | Unusable::NeedsMissingAsset { .. }))
        };
        let absent: BTreeSet<_> = competitors.iter().flat_map(Rule::roles).filter(is_absent).collect();
        let has_share = |rule: &Rule| is_here(rule) && !rule.roles().iter().all(is_absent);
        if !absent.is_empty() && rules.iter().any(has_share) {
            self.cannot_tell.push(format!(
                "The shares of world spawns are too large, since {} would take a part and cannot be loaded: {advice}.",
                list_some(absent)
            ));
        }
        for kind in ["flock", "response curve", "suppression"] {
            let parts = rules.iter().flat_map(|rule| &rule.origin().missing_references).filter(|part| part.0 == kind);
            let ids: BTreeSet<_> = parts.map(|(_, id)| id).collect();
            if !ids.is_empty() {
                let ids = list_some(ids);
                self.cannot_tell
                    .push(format!("The rules run without each {kind} that is not loaded ({ids}): {advice}."));
            }
        }
    }

    fn note_stand_ins(&mut self, sandbox: &Sandbox<'_>, rules: &[Rule], environments: &[&str]) {
        let (packs, has_base_game) = (sandbox.content.packs(), sandbox.setup.assets.is_some());
        let Some(starter) = packs.get(STARTER_ID) else { return };
        let advice =
            if has_base_game { "the base game that was passed has none" } else { "pass --assets for the game's" };
        let mut stand_ins = |what: &str, folder: &str, ids: BTreeSet<&str>| {
            let has = |pack: &hylith_packs::Pack, id: &str| {
                pack.files_in(folder).any(|file| file.stem().eq_ignore_ascii_case(id))
            };
            let is_starters =
                |id: &&str| packs.iter().rfind(|pack| has(pack, id)).is_some_and(|pack| pack.id() == STARTER_ID);
            let ids: Vec<_> = ids.into_iter().filter(is_starters).collect();
            if !ids.is_empty() {
                self.differs_on_vanilla
                    .push(format!("The starter pack stands in for {what} {}; {advice}.", list_some(ids)));
            }
        };
        let (own, others): (Vec<_>, Vec<_>) = rules.iter().partition(|rule| is_in(starter, &rule.origin().file));
        let roles: Vec<_> = others
            .iter()
            .flat_map(|rule| sandbox.subject.roles(rule))
            .filter_map(|id| sandbox.assets.roles.get(id).ok())
            .collect();
        let curves = curves(sandbox, &others);
        let in_others = environments.iter().copied().filter(|name| others.iter().any(|rule| rule.lists(name)));
        stand_ins("the environment, and so the SpawnDensity, of", "Server/Environments", in_others.collect());
        stand_ins("the curve", "Server/ResponseCurves", curves.iter().map(String::as_str).collect());
        stand_ins("the model", "Server/Models", roles.iter().map(|role| role.model.as_str()).collect());

        let differs = &mut self.differs_on_vanilla;
        let borrowed = roles.iter().filter(|role| is_in(starter, &role.origin.file)).map(|role| role.name.as_str());
        let own: BTreeSet<_> = own.iter().map(|rule| rule.name()).chain(borrowed).collect();
        if !own.is_empty() {
            differs.push(format!("Vanilla lacks what Hylith's starter pack defines: {}.", list_some(own)));
        }
        let competes =
            |rule: &&Rule| matches!(rule, Rule::World(_)) && environments.iter().any(|name| rule.lists(name));
        if !has_base_game && others.iter().any(competes) {
            differs.push(
                "Weights divide a fixed population. The base game's creatures compete for it there, and not here, so \
                 the shares differ; pass --assets."
                    .into(),
            );
        }
        if !has_base_game && (!others.is_empty() || sandbox.setup.world.is_some()) {
            let stored = "Stored blocks that no loaded pack defines count as solid cubes that are in no block set and give \
                          no light; pass --assets.";
            let generated =
                "Blocks, fluids and the gameplay config with its cap are the starter pack's; pass --assets.";
            differs.push(if sandbox.setup.world.is_some() { stored } else { generated }.into());
        }
        if sandbox.has_terrain {
            differs.push(
                "The land is Hylith's terrain, with its own caves, water and ground; --world takes a saved world."
                    .into(),
            );
        }
    }
}

/// The ids of the response curves that beacons name.
fn curves(sandbox: &Sandbox<'_>, rules: &[&Rule]) -> Vec<String> {
    let beacons: Vec<_> = rules.iter().filter(|rule| matches!(rule, Rule::Beacon(_))).collect();
    if beacons.is_empty() {
        return Vec::new();
    }
    let kind = AssetType::new("beacon", "NPC/Spawn/Beacons");
    let named = sandbox.content.packs().load(&kind, &mut Diagnostics::new(), |_, asset| {
        let keys = ["MaxSpawnsScalingCurve", "ConcurrentSpawnsScalingCurve"];
        Some(keys.map(|key| asset.get(key).get("ResponseCurve").value().and_then(|id| id.as_str()).map(str::to_owned)))
    });
    beacons.iter().filter_map(|rule| named.get(rule.name())).flatten().flatten().cloned().collect()
}

impl fmt::Display for Caveats {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        list(f, "Errors", &self.errors)?;
        list(f, "Cannot tell", &self.cannot_tell)?;
        list(f, "Differs on vanilla", &self.differs_on_vanilla)
    }
}
