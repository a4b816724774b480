//! Chooses where to stand, and relabels land where the environment cannot be had otherwise.

use std::cmp::Reverse;

use glam::DVec3;
use hylith_content::Content;
use hylith_npc_assets::{Bestiary, LightType, MotionController, MovementMode};
use hylith_voxel::{BlockPos, Column, EnvironmentId, EnvironmentsBuilder, SECTIONS};

use super::footing::footings;
use super::search::{FoundSpot, MatchQuality, SpotFinder, SpotRequirements};
use crate::setup::{failed, wrong_call};
use crate::subject::{Rule, Subject};
use crate::text::list_some;
use crate::{Error, Position, Setup};

/// The columns of each of the terrain's environments that are tried as a stand-in for one that it lacks.
const MAX_SUBSTITUTE_COLUMNS: usize = 24;

pub(super) struct ChosenSpot {
    pub(super) position: DVec3,
    /// The land's own environment, and the one that it is given instead.
    pub(super) relabel: Option<(EnvironmentId, EnvironmentId)>,
    /// How it was chosen.
    pub(super) note: Option<String>,
}

pub(super) fn choose(
    finder: &SpotFinder<'_>,
    setup: &Setup,
    subject: &Subject,
    assets: &Bestiary,
) -> Result<ChosenSpot, Error> {
    let (content, primary_rule) = (finder.content, subject.primary_rule(setup.environment.as_deref()));
    let asked = setup.environment.as_deref().map(|name| asked_environment(content, subject, name)).transpose()?;
    let own = primary_rule.map_or(&[][..], Rule::environments);
    let own = own.iter().find(|name| is_defined(content, name)).or(own.first());
    let wanted = asked.map(Ok).or_else(|| own.map(|name| environment(content, name))).transpose()?;
    let name = wanted.map_or("", |id| &content.environment(id).name);
    let mut requirements = primary_rule.map(|rule| requirements(rule, subject, assets)).unwrap_or_default();
    requirements.is_underground |= is_cave(name);
    let plain = |position, note: Option<String>| ChosenSpot { position, relabel: None, note };

    if let Some(position) = setup.position {
        let (position, own) = at(finder, position, &requirements)?;
        return Ok(ChosenSpot { position, relabel: asked.filter(|&id| id != own).map(|id| (own, id)), note: None });
    }
    let Some(wanted) = wanted else {
        let marker = primary_rule.filter(|rule| subject.id.is_some() && matches!(rule, Rule::Marker(_)));
        if let Some(position) = marker.and_then(|rule| finder.stored_marker(rule.name())) {
            return Ok(plain(position, Some("This is the stored marker that is nearest to the spawn point.".into())));
        }
        let found = if primary_rule.is_some() {
            finder.search(finder.stored().into_iter().chain(finder.around_spawn_point()), &requirements)
        } else {
            None
        };
        return Ok(match found {
            Some(found) => plain(found.position, None),
            None => plain(finder.spawn, Some("This is the world's spawn point.".into())),
        });
    };

    // In stored land, any environment of the subject's is better than none.
    let other_rules = if asked.is_none() { &subject.rules[..] } else { &[] };
    let others = other_rules.iter().flat_map(Rule::environments);
    let stored_requirements = SpotRequirements {
        environments: others.filter_map(|name| environment(content, name).ok()).chain([wanted]).collect(),
        ..requirements.clone()
    };
    let found = if setup.world.is_some() { finder.search(finder.stored(), &stored_requirements) } else { None };
    let found = found.or_else(|| {
        finder
            .search(finder.generated(wanted), &SpotRequirements { environments: vec![wanted], ..requirements.clone() })
    });
    if let Some(found) = found {
        return Ok(plain(found.position, Some(describe(&found, &requirements))));
    }
    if setup.world.is_some() && asked.is_none() {
        let (count, names) = (finder.stored().len(), list_some(primary_rule.map_or(&[][..], Rule::environments)));
        let note = format!(
            "No ground in the {count} stored chunks nearest to the spawn point has {names}, so this is the spawn point. \
             Pass --environment {name} to relabel the land."
        );
        return Ok(plain(finder.spawn, Some(note)));
    }
    let found = find_substitute(finder, name, &requirements)
        .or_else(|| finder.search(finder.stored().into_iter().chain(finder.around_spawn_point()), &requirements));
    let found = found.ok_or_else(|| wrong_call("the world has no ground to stand on; pass --position X,Y,Z"))?;
    let relabel = Some((found.environment, wanted));
    Ok(ChosenSpot { position: found.position, relabel, note: Some(describe(&found, &requirements)) })
}

fn describe(found: &FoundSpot, requirements: &SpotRequirements) -> String {
    let kind = match (requirements.is_underground, requirements.is_wet) {
        (true, true) => "a flooded cave",
        (true, false) => "a cave",
        (false, true) => "open water",
        (false, false) => "dry ground under the open sky",
    };
    match (found.fit, &requirements.ground) {
        (MatchQuality::Environment, _) => {
            format!("The search for {kind} found none in this environment. --position names a spot.")
        }
        (MatchQuality::KindOfPlace, Some(set)) => {
            format!("The spot is {kind}, but the search found none on {}.", set.name)
        }
        _ => format!("The spot was chosen to suit the rule: {kind}."),
    }
}

fn at(
    finder: &SpotFinder<'_>,
    Position { x, y, z }: Position,
    requirements: &SpotRequirements,
) -> Result<(DVec3, EnvironmentId), Error> {
    let cell = BlockPos::containing(DVec3::new(x, 0.0, z));
    let column = finder.column(cell.chunk()).ok_or_else(|| {
        let (chunk, spawn) = (cell.chunk(), BlockPos::containing(finder.spawn));
        wrong_call(format!(
            "--position is in the chunk {chunk}, which is not stored or is damaged; there is land at {spawn}"
        ))
    })?;
    let places = footings(&column, finder.content, cell.x, cell.z);
    let ground = places
        .iter()
        .max_by_key(|footing| requirements.fit(footing, finder.content))
        .map(|footing| footing.position().y);
    let y = y.or(ground).ok_or_else(|| wrong_call("there is no ground at --position; give a height too, as X,Y,Z"))?;
    Ok((DVec3::new(x, y, z), column.environment(BlockPos { y: y as i32, ..cell })))
}

/// A spot in whichever of the terrain's environments meets the requirements and has the name most like `name`.
fn find_substitute(finder: &SpotFinder<'_>, name: &str, requirements: &SpotRequirements) -> Option<FoundSpot> {
    let name = name.to_lowercase();
    let similarity = |other: &str| {
        let words = other.split('_').map(|word| word.trim_end_matches('s').to_lowercase());
        let score = |word: String| {
            if name.contains(&word) {
                if word.starts_with("zone") { 3 } else { 6 }
            } else if word == "plain" {
                1
            } else {
                -1
            }
        };
        words.skip(1).map(score).sum::<i32>()
    };
    let mut candidates: Vec<_> =
        finder.content.environment_names().filter(|other| is_cave(other) == requirements.is_underground).collect();
    candidates.sort_by_cached_key(|other| Reverse(similarity(other)));
    let mut fallback = None;
    for candidate in candidates.into_iter().filter_map(|candidate| finder.content.environment_id(candidate)) {
        let columns = finder.generated(candidate).into_iter().take(MAX_SUBSTITUTE_COLUMNS);
        match finder.search(columns, &SpotRequirements { environments: vec![candidate], ..requirements.clone() }) {
            Some(found) if found.fit == MatchQuality::Whole => return Some(found),
            found => fallback = fallback.or(found),
        }
    }
    fallback
}

/// The requirements of the rule's first role that is asked about and loaded.
fn requirements(rule: &Rule, subject: &Subject, assets: &Bestiary) -> SpotRequirements {
    let roles = subject.roles(rule);
    let id = roles.iter().find(|id| assets.roles.get(id).is_ok()).or(roles.first()).copied().unwrap_or_default();
    let (role, entry) = (assets.roles.get(id).ok(), rule.entries().iter().find(|entry| entry.role == id));
    let only_swims =
        role.is_some_and(|role| !role.breathes_air || matches!(role.controllers[..], [MotionController::Dive(_)]));
    let is_submerged = |&(mode, weight): &(MovementMode, f64)| {
        weight <= 0.0 || matches!(mode, MovementMode::Dive | MovementMode::UnderwaterWalk)
    };
    let fluid_tag = entry.and_then(|entry| entry.fluid_tag.clone());
    let must_dive = entry.is_some_and(|entry| !entry.modes.is_empty() && entry.modes.iter().all(is_submerged));
    let mut light = rule.conditions().into_iter().flat_map(|conditions| &conditions.light);
    let is_loaded = |name: &str| rule.origin().missing_references.iter().all(|(_, id)| !id.eq_ignore_ascii_case(name));
    SpotRequirements {
        environments: Vec::new(),
        is_underground: light.any(|range| range.kind == LightType::SkyLight && range.levels()[1] < 8),
        is_wet: only_swims || must_dive || (role.is_none() && fluid_tag.is_some()),
        fluid_tag,
        ground: entry.and_then(|entry| entry.block_set.clone()).filter(|set| is_loaded(&set.name)),
    }
}

fn is_cave(name: &str) -> bool {
    ["cave", "underground", "mineshaft"].iter().any(|word| name.to_lowercase().contains(word))
}

fn is_defined(content: &Content, name: &str) -> bool {
    content.environment_id(name).is_some_and(|id| !content.environment(id).is_placeholder)
}

fn environment(content: &Content, name: &str) -> Result<EnvironmentId, Error> {
    content.environment_id(name).map_or_else(|| content.intern_environment(name).map_err(failed), Ok)
}

/// An environment that a pack defines, or that the subject lists. Any other would only give a misleading answer.
fn asked_environment(content: &Content, subject: &Subject, name: &str) -> Result<EnvironmentId, Error> {
    if is_defined(content, name) || subject.rules.iter().any(|rule| rule.lists(name)) {
        return environment(content, name);
    }
    let listed = subject.rules.iter().flat_map(Rule::environments).map(String::as_str);
    let hint = hylith_packs::nearest(name, content.environment_names().chain(listed));
    let hint = hint.map(|near| format!("Did you mean {near}? ")).unwrap_or_default();
    Err(wrong_call(format!(
        "cannot tell: no loaded pack has the environment {name}. {hint}To supply it: {}.",
        content.packs().missing_asset_help()
    )))
}

/// Gives every cell of one environment another.
pub(super) fn relabel(column: &mut Column, (from, to): (EnvironmentId, EnvironmentId)) {
    for y in 0..SECTIONS as i32 {
        let mut builder = EnvironmentsBuilder::default();
        for (last, id) in column.section(y).environments().runs() {
            builder.push(last, if id == from { to } else { id });
        }
        if let Some(section) = column.section_mut(y) {
            section.set_environments(builder.finish());
        }
    }
}
