//! The answer to "why is nothing spawning?".

mod rules;
mod text;

use bevy_ecs::prelude::*;
use glam::DVec3;
use hylith_ecs::RunMode;
use hylith_npc::NpcAssets;
use hylith_npc_assets::{Bestiary, Origin, Table, Unusable};
use hylith_world::Chunks;
use serde::Serialize;

use crate::audit::{Audit, missing_asset_text};
use crate::population::{ROOM_FOR_ROLE, ROOM_IN_ENVIRONMENT, ROOM_IN_WORLD, WORLD_CAP};
use crate::view::SpawnView;
use crate::{Condition, Outcome, RuleKind};

/// The name of the condition that fails when a beacon already has all its NPCs.
pub(crate) const BEACON_CAP: &str = "MaxSpawnedNPCs";
/// The name of the condition that fails when a marker already has its NPCs.
const MARKER_VACANCY: &str = "Vacancy";
/// The most rules that one explanation examines.
const MAX_RULES: usize = 64;

/// What each rule that could spawn something would do at one place and time. It displays as lines of plain text.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Explanation {
    /// The role or spawn file that was asked about.
    pub subject: String,
    /// The best of the rules' verdicts.
    pub verdict: Verdict,
    /// One for each pair of rule and role.
    pub rules: Vec<RuleReport>,
    /// What else bears on the answer, such as files that were left out.
    pub notes: Vec<String>,
    /// Whether light that it needs was not computed yet. Asking has started that, so ask again a few ticks later.
    #[serde(skip)]
    pub is_provisional: bool,
}

/// What one rule would do for one role.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct RuleReport {
    /// The kind of rule.
    pub kind: RuleKind,
    /// Its id.
    pub rule: String,
    /// Its file.
    pub file: String,
    /// The role's id.
    pub role: String,
    /// The worst verdict among the conditions.
    pub verdict: Verdict,
    /// In the order in which they are tested. Those that depend on a failed one are left out.
    pub conditions: Vec<Condition>,
    /// What else is worth knowing: overrides, despawning, and the places nearby.
    pub notes: Vec<String>,
    /// Why the game's own server would give another result.
    pub differs_on_vanilla: Vec<String>,
}

/// Whether a rule spawns, from the best answer to the worst.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Verdict {
    /// It can spawn here and now.
    Spawns,
    /// It cannot spawn on this very spot, but it can in this chunk.
    SpawnsNearby,
    /// Only its numbers hold it back: there are as many as there should be.
    Full,
    /// Nothing that is known stops it, but something that it needs is not loaded.
    CannotTell,
    /// A condition fails.
    Blocked,
}

/// Explains a role, or a spawn file by its id, for a player at `position`. It changes nothing.
pub fn explain(world: &World, subject: &str, position: DVec3) -> Explanation {
    let (assets, content) = (world.resource::<NpcAssets>(), world.resource::<Chunks>().content());
    let mut examiner = rules::RuleExaminer::new(SpawnView::new(world, &content), position);
    let is_subject = |id: &str| id.eq_ignore_ascii_case(subject);
    let leads_it =
        |role: &str| assets.roles.get(role).is_ok_and(|role| role.flock_roles.iter().any(|id| is_subject(id)));
    let is_selected =
        |rule: &str, role: &str, has_flock: bool| is_subject(rule) || is_subject(role) || (has_flock && leads_it(role));
    let (mut rules, mut notes, mut matched) = (Vec::new(), Vec::new(), 0);
    let mut has_room = || {
        matched += 1;
        matched <= MAX_RULES
    };
    for rule in assets.world_spawns.iter() {
        let entries = rule
            .entries
            .iter()
            .filter(|entry| is_selected(&rule.name, &entry.role, entry.flock.is_some()) && has_room());
        rules.extend(entries.map(|entry| examiner.world_spawn(rule, entry)));
    }
    for rule in assets.beacons.iter() {
        let entries = rule
            .entries
            .iter()
            .enumerate()
            .filter(|(_, entry)| is_selected(&rule.name, &entry.role, entry.flock.is_some()) && has_room());
        rules.extend(entries.map(|(index, _)| examiner.beacon(rule, index)));
    }
    for rule in assets.markers.iter() {
        let entries = rule.entries.iter().filter(|entry| {
            is_selected(&rule.name, entry.role.as_deref().unwrap_or(""), entry.flock.is_some()) && has_room()
        });
        rules.extend(entries.map(|entry| examiner.marker(rule, entry)));
    }
    for report in rules.iter_mut().filter(|report| !is_subject(&report.rule) && !is_subject(&report.role)) {
        report.notes.push(format!("{subject} spawns in its flocks, by FlockSpawnTypes."));
    }

    if matched > MAX_RULES {
        notes.push(format!("Only {MAX_RULES} of {matched} rules are shown. Ask about one by its id."));
    }
    let left_out = left_out(assets);
    let own = left_out.iter().find(|(id, _)| id.eq_ignore_ascii_case(subject));
    let verdict = rules
        .iter()
        .map(|report| report.verdict)
        .min()
        .unwrap_or_else(|| without_rules(assets, content.packs().missing_asset_help(), subject, own, &mut notes));
    let is_paused = world.get_resource::<RunMode>().is_some_and(|mode| *mode != RunMode::Running);

    if is_paused {
        notes.push("Nothing spawns while the world is paused (/pause), or its IsTicking is false.".into());
    }
    let verdict = if is_paused { Verdict::Blocked } else { verdict };
    if own.is_none() && !left_out.is_empty() {
        let ids: Vec<_> = left_out.iter().take(8).map(|&(id, _)| id).collect();
        notes.push(format!(
            "{} spawn files are left out and were not examined: {}. `hylith check` says why.",
            left_out.len(),
            ids.join(", ")
        ));
    }
    Explanation { subject: subject.into(), verdict, rules, notes, is_provisional: examiner.is_provisional }
}

/// The spawn files that cannot be used.
fn left_out(assets: &Bestiary) -> Vec<(&str, Unusable)> {
    fn of<T>(table: &Table<T>) -> impl Iterator<Item = (&str, Unusable)> {
        table.ids().filter_map(|id| Some((id, table.get(id).err()?)))
    }
    of(&assets.world_spawns).chain(of(&assets.beacons)).chain(of(&assets.markers)).collect()
}

fn without_rules(
    assets: &Bestiary,
    missing_asset_help: &str,
    subject: &str,
    file: Option<&(&str, Unusable)>,
    notes: &mut Vec<String>,
) -> Verdict {
    let (verdict, note) = match (file, assets.roles.get(subject)) {
        (Some((_, Unusable::NeedsMissingAsset { kind, id })), _) => (
            Verdict::CannotTell,
            format!("The spawn file is left out, since {}.", missing_asset_text(kind, id, missing_asset_help)),
        ),
        (Some((_, why)), _) => (Verdict::Blocked, format!("The spawn file is left out, since {why}.")),
        (None, Err(Unusable::Missing)) => {
            let ids = assets
                .roles
                .ids()
                .chain(assets.world_spawns.ids())
                .chain(assets.beacons.ids())
                .chain(assets.markers.ids());
            let hint = hylith_packs::nearest(subject, ids).map(|near| format!("Did you mean {near}?"));
            let hint = hint.unwrap_or_else(|| format!("To supply it: {missing_asset_help}."));
            (Verdict::CannotTell, format!("No loaded pack has a role or a spawn file of that name. {hint}"))
        }
        (None, role) => {
            let flaw =
                role.err().map(|why| format!(" The role could not be spawned anyway: {why}.")).unwrap_or_default();
            (Verdict::Blocked, format!("No world spawn, beacon or marker in the loaded packs lists this role.{flaw}"))
        }
    };
    notes.push(note);
    verdict
}

impl RuleReport {
    fn new(kind: RuleKind, rule: &str, origin: &Origin, role: &str, audit: Audit) -> Self {
        let conditions = audit.finish();

        Self {
            kind,
            rule: rule.into(),
            file: origin.file.clone(),
            role: role.into(),
            verdict: conditions.iter().map(Condition::verdict).max().unwrap_or(Verdict::Spawns),
            conditions,
            notes: origin.overrides.iter().map(|file| format!("It replaces {file} whole.")).collect(),
            differs_on_vanilla: origin.vanilla_differences.clone(),
        }
    }

    /// The condition that best explains why it does not spawn: the first that fails, else the first that is unknown,
    /// else a lack of room.
    pub fn obstacle(&self) -> Option<&Condition> {
        let failing = self.conditions.iter().filter(|condition| condition.outcome != Outcome::Holds);
        failing.min_by_key(|condition| std::cmp::Reverse(condition.verdict()))
    }
}

/// The conditions that fail only because there are enough NPCs.
const ABOUT_NUMBERS: [&str; 6] =
    [WORLD_CAP, ROOM_IN_WORLD, ROOM_IN_ENVIRONMENT, ROOM_FOR_ROLE, BEACON_CAP, MARKER_VACANCY];

impl Condition {
    fn verdict(&self) -> Verdict {
        match self.outcome {
            Outcome::Holds => Verdict::Spawns,
            Outcome::Unknown => Verdict::CannotTell,
            Outcome::Fails if ABOUT_NUMBERS.contains(&self.name.as_str()) => Verdict::Full,
            Outcome::Fails => Verdict::Blocked,
        }
    }
}
