//! Chooses where to stand, and relabels land where the environment cannot be had otherwise.

use std::cmp::Reverse;

use glam::DVec3;
use hylith_content::Content;
use hylith_npc_assets::{Bestiary, LightType, MotionController, MovementMode};
use hylith_voxel::{BlockPos, Column, EnvironmentId, EnvironmentsBuilder, SECTIONS};

use super::footing::footings;
use super::search::{Fit, Found, Land, Wish};
use crate::setup::{failed, wrong_call};
use crate::subject::{Rule, Subject};
use crate::text::some_of;
use crate::{Error, Position, Setup};

/// The columns of each of the terrain's environments that are tried as a stand-in for one that it lacks.
const TRIED_FOR_A_STAND_IN: usize = 24;

pub(super) struct Place {
    pub(super) position: DVec3,
    /// The land's own environment, and the one that it is given instead.
    pub(super) relabel: Option<(EnvironmentId, EnvironmentId)>,
    /// How it was chosen.
    pub(super) note: Option<String>,
}

pub(super) fn choose(land: &Land<'_>, setup: &Setup, subject: &Subject, assets: &Bestiary) -> Result<Place, Error> {
    let (content, lead) = (land.content, subject.lead(setup.environment.as_deref()));
    let asked = setup.environment.as_deref().map(|name| asked_environment(content, subject, name)).transpose()?;
    let own = lead.map_or(&[][..], Rule::environments);
    let own = own.iter().find(|name| is_defined(content, name)).or(own.first());
    let wanted = asked.map(Ok).or_else(|| own.map(|name| environment(content, name))).transpose()?;
    let name = wanted.map_or("", |id| &content.environment(id).name);
    let mut wish = lead.map(|rule| wish(rule, subject, assets)).unwrap_or_default();
    wish.is_underground |= is_cave(name);
    let plain = |position, note: Option<String>| Place { position, relabel: None, note };

    if let Some(position) = setup.position {
        let (position, own) = at(land, position, &wish)?;
        return Ok(Place { position, relabel: asked.filter(|&id| id != own).map(|id| (own, id)), note: None });
    }
    let Some(wanted) = wanted else {
        let marker = lead.filter(|rule| subject.id.is_some() && matches!(rule, Rule::Marker(_)));
        if let Some(position) = marker.and_then(|rule| land.stored_marker(rule.name())) {
            return Ok(plain(position, Some("This is the stored marker that is nearest to the spawn point.".into())));
        }
        let found =
            lead.and_then(|_| land.search(land.stored().into_iter().chain(land.round_the_spawn_point()), &wish));
        return Ok(match found {
            Some(found) => plain(found.position, None),
            None => plain(land.spawn, Some("This is the world's spawn point.".into())),
        });
    };

    // In stored land, any environment of the subject's is better than none.
    let others = subject.rules.iter().flat_map(Rule::environments).filter(|_| asked.is_none());
    let stored_wish = Wish {
        environments: others.filter_map(|name| environment(content, name).ok()).chain([wanted]).collect(),
        ..wish.clone()
    };
    let found = setup.world.as_ref().and_then(|_| land.search(land.stored(), &stored_wish));
    let found =
        found.or_else(|| land.search(land.generated(wanted), &Wish { environments: vec![wanted], ..wish.clone() }));
    if let Some(found) = found {
        return Ok(plain(found.position, Some(describe(&found, &wish))));
    }
    if setup.world.is_some() && asked.is_none() {
        let (count, names) = (land.stored().len(), some_of(lead.map_or(&[][..], Rule::environments)));
        let note = format!(
            "No ground in the {count} stored chunks nearest to the spawn point has {names}, so this is the spawn point. \
             Pass --environment {name} to relabel the land."
        );
        return Ok(plain(land.spawn, Some(note)));
    }
    let found = stand_in(land, name, &wish)
        .or_else(|| land.search(land.stored().into_iter().chain(land.round_the_spawn_point()), &wish));
    let found = found.ok_or_else(|| wrong_call("the world has no ground to stand on; pass --position X,Y,Z"))?;
    let relabel = Some((found.environment, wanted));
    Ok(Place { position: found.position, relabel, note: Some(describe(&found, &wish)) })
}

fn describe(found: &Found, wish: &Wish) -> String {
    let kind = match (wish.is_underground, wish.is_wet) {
        (true, true) => "a flooded cave",
        (true, false) => "a cave",
        (false, true) => "open water",
        (false, false) => "dry ground under the open sky",
    };
    match (found.fit, &wish.ground) {
        (Fit::Environment, _) => {
            format!("The search for {kind} found none in this environment. --position names a spot.")
        }
        (Fit::KindOfPlace, Some(set)) => format!("The spot is {kind}, but the search found none on {}.", set.name),
        _ => format!("The spot was chosen to suit the rule: {kind}."),
    }
}

fn at(land: &Land<'_>, Position { x, y, z }: Position, wish: &Wish) -> Result<(DVec3, EnvironmentId), Error> {
    let cell = BlockPos::containing(DVec3::new(x, 0.0, z));
    let column = land.column(cell.chunk()).ok_or_else(|| {
        let (chunk, spawn) = (cell.chunk(), BlockPos::containing(land.spawn));
        wrong_call(format!(
            "--position is in the chunk {chunk}, which is not stored or is damaged; there is land at {spawn}"
        ))
    })?;
    let places = footings(&column, land.content, cell.x, cell.z);
    let ground =
        places.iter().max_by_key(|footing| wish.fit(footing, land.content)).map(|footing| footing.position().y);
    let y = y.or(ground).ok_or_else(|| wrong_call("there is no ground at --position; give a height too, as X,Y,Z"))?;
    Ok((DVec3::new(x, y, z), column.environment(BlockPos { y: y as i32, ..cell })))
}

/// A spot in the environment of the terrain that suits the wish, and whose name is most like `name`.
fn stand_in(land: &Land<'_>, name: &str, wish: &Wish) -> Option<Found> {
    let name = name.to_lowercase();
    let likeness = |other: &str| {
        let words = other.split('_').map(|word| word.trim_end_matches('s').to_lowercase());
        let score = |word: String| match name.contains(&word) {
            true if word.starts_with("zone") => 3,
            true => 6,
            false if word == "plain" => 1,
            false => -1,
        };
        words.skip(1).map(score).sum::<i32>()
    };
    let mut hosts: Vec<_> =
        land.content.environment_names().filter(|other| is_cave(other) == wish.is_underground).collect();
    hosts.sort_by_cached_key(|other| Reverse(likeness(other)));
    let mut fallback = None;
    for host in hosts.into_iter().filter_map(|host| land.content.environment_id(host)) {
        let columns = land.generated(host).into_iter().take(TRIED_FOR_A_STAND_IN);
        match land.search(columns, &Wish { environments: vec![host], ..wish.clone() }) {
            Some(found) if found.fit == Fit::Whole => return Some(found),
            found => fallback = fallback.or(found),
        }
    }
    fallback
}

/// What the first role of a rule that is asked about, and is at hand, looks for.
fn wish(rule: &Rule, subject: &Subject, assets: &Bestiary) -> Wish {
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
    let is_at_hand = |name: &str| rule.origin().not_at_hand.iter().all(|(_, id)| !id.eq_ignore_ascii_case(name));
    Wish {
        environments: Vec::new(),
        is_underground: light.any(|range| range.kind == LightType::SkyLight && range.levels()[1] < 8),
        is_wet: only_swims || must_dive || (role.is_none() && fluid_tag.is_some()),
        fluid_tag,
        ground: entry.and_then(|entry| entry.block_set.clone()).filter(|set| is_at_hand(&set.name)),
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
        "cannot tell: no pack at hand has the environment {name}. {hint}To supply it: {}.",
        content.packs().missing_asset_help()
    )))
}

/// Gives every cell of one environment another.
pub(super) fn relabel(column: &mut Column, (from, to): (EnvironmentId, EnvironmentId)) {
    for y in 0..SECTIONS as i32 {
        let mut builder = EnvironmentsBuilder::default();
        column
            .section(y)
            .environments()
            .runs()
            .for_each(|(last, id)| builder.push(last, if id == from { to } else { id }));
        if let Some(section) = column.section_mut(y) {
            section.set_environments(builder.finish());
        }
    }
}
