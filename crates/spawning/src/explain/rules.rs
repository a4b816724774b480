//! Runs one rule through the real spawning code, with a recording [`Audit`].

use std::sync::Arc;

use fastrand::Rng;
use glam::DVec3;
use hylith_npc::NpcAssets;
use hylith_npc_assets::{Beacon, Conditions, Marker, MarkerEntry, Origin, Role, SpawnEntry, WorldSpawn};
use hylith_voxel::{BlockPos, EnvironmentId, FOOTPRINT};
use hylith_world::Transform;

use super::{MARKER_VACANCY, RuleReport, Verdict};
use crate::audit::{Audit, missing_asset_text};
use crate::beacon::{self, AutomaticBeacon, BeaconAsset, BeaconState, Positions};
use crate::calendar::{is_open, next_time};
use crate::candidate::{Candidate, usable_entry, usable_role};
use crate::marker::{self, MarkerState};
use crate::population::{self, Population};
use crate::position::{ScaledRole, Spot};
use crate::suppression::SuppressionZones;
use crate::view::{SpawnView, nearest};
use crate::{Outcome, Rejection, RuleKind, SpawnMarker, Tally};

/// How far away a marker is still taken to be the one that is meant.
const MARKER_REACH: f64 = 64.0;

pub(super) struct RuleExaminer<'a> {
    view: SpawnView<'a>,
    assets: &'a NpcAssets,
    position: DVec3,
    /// A separate generator, so that explaining changes nothing and gives the same answer twice.
    rng: Rng,
    /// The positions of the beacon that was examined last. Its entries are examined one after another, and share them.
    positions: Option<(Arc<Beacon>, Positions)>,
    pub(super) is_provisional: bool,
}

impl<'a> RuleExaminer<'a> {
    pub(super) fn new(mut view: SpawnView<'a>, position: DVec3) -> Self {
        view.ignored_player = Some(position);
        Self {
            assets: view.world.resource(),
            view,
            position,
            rng: Rng::with_seed(0),
            positions: None,
            is_provisional: false,
        }
    }

    pub(super) fn world_spawn(&mut self, rule: &Arc<WorldSpawn>, entry: &SpawnEntry) -> RuleReport {
        let (mut audit, world, clock) = (Audit::recording(self.view.land.content()), self.view.world, self.view.clock);
        let (role, population) =
            (population::eligible_role(&mut audit, self.assets, rule, entry), world.resource::<Population>());
        population.is_open(&mut audit, world);
        let here = self.check_environment(&mut audit, &rule.conditions, &rule.origin);
        let environment_state = here.and_then(|here| population.environments.get(&here));
        if let Some(environment_state) = environment_state {
            audit.check("SpawnDensity", environment_state.density > 0.0, || {
                (format!("above 0 in {}", environment_state.name), environment_state.density)
            });
        }
        let is_due = population::is_due(&mut audit, clock, rule);
        let mut shares =
            environment_state.into_iter().flat_map(|environment_state| environment_state.shares(clock.moon_phase()));
        let own = shares.find(|(role_state, _)| {
            Arc::ptr_eq(&role_state.rule, rule) && role.is_some_and(|role| Arc::ptr_eq(&role_state.role, role))
        });
        if is_due && let Some((role_state, expected)) = own {
            role_state.has_room(&mut audit, expected);
            for environment_state in environment_state.iter() {
                _ = environment_state.has_room(&mut audit);
            }
            population.has_room(&mut audit);
        }
        let mut report =
            self.report(RuleKind::WorldSpawn, (&rule.name, &rule.origin), (&entry.role, entry.flock.is_some()), audit);
        if let Some((role, here)) = role.zip(here) {
            let candidate =
                Candidate::new(ScaledRole { role, scale: role.scale[1] }, entry, &rule.origin, &rule.conditions.light);
            self.test_whole_chunk(&mut report, &candidate, here);
        }
        if report.verdict <= Verdict::SpawnsNearby
            && let (Some(environment_state), Some((role_state, _))) = (environment_state, own)
        {
            let mut audit = Audit::recording(self.view.land.content());
            if !population.may_try(
                &mut audit,
                environment_state,
                role_state,
                BlockPos::containing(self.position).chunk(),
            ) {
                report.verdict = Verdict::Blocked;
                report.conditions.extend(audit.finish());
            }
        }
        if let Some(window) = &rule.conditions.despawn {
            report.notes.push(if is_open(window, clock) {
                "Its Despawn window holds now, so its NPCs leave again within 30 seconds.".into()
            } else {
                format!("Its NPCs next despawn {}.", next_time(clock, |then| is_open(window, then)))
            });
        }
        if own.is_some_and(|(role_state, expected)| role_state.is_overpopulated(expected)) {
            report.notes.push("There are more than 1.25 times its share plus 4, so some are leaving.".into());
        }
        report
    }

    /// Adds the tests at the asked position, and a summary of the tests at every x and z of its chunk.
    fn test_whole_chunk(&mut self, report: &mut RuleReport, candidate: &Candidate<'_>, here: EnvironmentId) {
        let (pos, mut audit, mut tally) =
            (BlockPos::containing(self.position), Audit::recording(self.view.land.content()), Tally::default());
        _ = self.try_stack(&mut audit, candidate, pos);
        let mut places = Vec::new();
        for index in 0..FOOTPRINT as i32 {
            let cell = pos.chunk().block(index & 31, pos.y, index >> 5);
            let environment_runs =
                self.view.stack(cell.x, cell.z).map(|stack| stack.environment_runs()).unwrap_or_default();
            let heights = environment_runs
                .into_iter()
                .filter(|(id, _)| *id == here)
                .map(|(_, range)| pos.y.clamp(*range.start(), *range.end()));
            if let Some(y) = heights.min_by_key(|y| (y - pos.y).abs()) {
                places.extend(tally.note(self.try_stack(&mut Audit::silent(), candidate, BlockPos { y, ..cell })));
            }
        }
        self.is_provisional |= !candidate.light.is_empty() && tally.rejections.contains_key(&Rejection::NotLoaded);
        let spot = RuleReport::new(report.kind, "", &Origin::default(), "", audit);
        let nearest = places
            .iter()
            .map(|spot| spot.position)
            .min_by(|a, b| a.distance(self.position).total_cmp(&b.distance(self.position)));
        // Where the numbers hold it back too, it spawns nowhere nearby either, and they are not all that is wrong here.
        let spawns_nearby = nearest.is_some() && report.verdict != Verdict::Full;
        let verdict = if spawns_nearby { spot.verdict.min(Verdict::SpawnsNearby) } else { spot.verdict };
        report.verdict = report.verdict.max(verdict);
        report.conditions.extend(spot.conditions);
        let nearest =
            nearest.map(|nearest| format!(" The nearest is at {}.", BlockPos::containing(nearest))).unwrap_or_default();
        report.notes.push(format!(
            "In this chunk it fits in {} of {} stacks ({}).{nearest}",
            places.len(),
            tally.tried,
            tally.reasons()
        ));
    }

    fn try_stack(&mut self, audit: &mut Audit, candidate: &Candidate<'_>, pos: BlockPos) -> Result<Spot, Rejection> {
        let stack = self.view.stack(pos.x, pos.z).ok_or(Rejection::NotLoaded)?;
        let spot = candidate.try_near(audit, &self.view, &stack, pos.y, &mut self.rng)?;
        self.view.world.resource::<SuppressionZones>().pass(audit, spot, &candidate.scaled_role.role.name)
    }

    /// Examines the beacon that is there, or else whether one would be created and what it would find.
    pub(super) fn beacon(&mut self, rule: &Arc<Beacon>, index: usize) -> RuleReport {
        let (mut audit, world, entry) =
            (Audit::recording(self.view.land.content()), self.view.world, &rule.entries[index]);
        let role = usable_entry(&mut audit, &self.assets.roles, entry);
        let height = f64::from(rule.y_range[0].abs() + rule.y_range[1].abs());
        let placed = nearest(world, self.position, 2.0 * rule.radius, |entity| {
            let parts = entity.get_components::<(&BeaconAsset, &Transform)>();
            parts.is_ok_and(|(rules, place)| {
                Arc::ptr_eq(&rules.0, rule) && (place.position.y - self.position.y).abs() <= height
            })
        });
        let running = placed.and_then(|(entity, _)| world.get::<BeaconState>(entity));
        if placed.is_some_and(|(entity, _)| world.get::<AutomaticBeacon>(entity).is_none()) {
            audit.check("Trigger", false, || ("a beacon that runs by itself", "a manual one"));
            audit.next(|| "after /spawning beacons trigger".into());
        } else if let Some(((entity, _), running)) = placed.zip(running) {
            beacon::may_spawn(&mut audit, world, entity, running);
        } else {
            let here = self.check_environment(&mut audit, &rule.conditions, &rule.origin);
            let here = here.map_or("", |here| &self.view.land.content().environment(here).name);
            self.is_provisional |=
                beacon::may_create(&mut audit, &self.view, rule, here, self.position) == Err(Rejection::NotLoaded);
        }
        if let Some(role) = role {
            let centre = placed.map_or(self.position, |(_, centre)| centre);
            let known = self.positions.take().filter(|(other, _)| Arc::ptr_eq(other, rule)).map(|(_, found)| found);
            let fresh = known.unwrap_or_else(|| Positions::find(&self.view, rule, centre, &mut self.rng));
            self.is_provisional |= fresh.is_partial;
            let places = &running.and_then(|running| running.positions.as_ref()).unwrap_or(&fresh).by_entry[index];
            let why = if places.tally.tried == 0 { "no floor within YRange".into() } else { places.tally.reasons() };
            if audit.check("Positions", !places.spots.is_empty(), || {
                ("at least 1 within SpawnRadius", format!("{} ({why})", places.spots.len()))
            }) {
                let (min, max) = (rule.min_distance, rule.target_distance * std::f64::consts::SQRT_2);
                let is_in_range = places.draw(rule, self.position, 1, &mut self.rng).is_some();
                let texts = || {
                    (
                        format!("a position {min} to {max:.1} blocks from the player"),
                        if is_in_range { "some" } else { "none" },
                    )
                };
                audit.check("TargetDistanceFromPlayer", is_in_range, texts);
            } else {
                audit.mark_missing_asset(|| {
                    rule.origin
                        .missing_references
                        .iter()
                        .find(|(kind, _)| *kind == "block set")
                        .map(|(kind, id)| (*kind, id.as_str()))
                });
                let candidate = Candidate::new(
                    ScaledRole { role, scale: role.scale[1] },
                    entry,
                    &rule.origin,
                    &rule.conditions.light,
                );
                _ = self.try_stack(&mut audit, &candidate, BlockPos::containing(self.position));
            }
            self.positions = Some((rule.clone(), fresh));
        }
        let mut report =
            self.report(RuleKind::Beacon, (&rule.name, &rule.origin), (&entry.role, entry.flock.is_some()), audit);
        report.notes.push(match placed {
            Some((_, centre)) => format!("This is the beacon at {}.", BlockPos::containing(centre)),
            None => "There is no such beacon here yet. A player's place is looked at 15 seconds after joining, then every 5.".into(),
        });
        if placed.is_none()
            && report
                .conditions
                .iter()
                .any(|condition| condition.name == "Positions" && condition.outcome == Outcome::Fails)
        {
            report.differs_on_vanilla.push("a beacon without positions stays there, where Hylith removes it".into());
        }
        report
    }

    /// Examines the nearest marker of this kind, or else one that would be placed here.
    pub(super) fn marker(&mut self, rule: &Arc<Marker>, entry: &MarkerEntry) -> RuleReport {
        let (mut audit, world) = (Audit::recording(self.view.land.content()), self.view.world);
        let role: Option<&Arc<Role>> =
            entry.role.as_ref().and_then(|id| usable_role(&mut audit, &self.assets.roles, id));
        if entry.role.is_none() {
            audit.check("Name", false, || ("a role", "none, so this entry spawns nothing"));
        }
        audit.check("Weight", entry.weight > 0.0, || ("above 0", entry.weight));
        let placed = nearest(world, self.position, MARKER_REACH, |entity| {
            entity.get::<MarkerState>().is_some_and(|state| Arc::ptr_eq(&state.asset, rule))
        });
        let texts = || {
            (
                format!("such a marker within {MARKER_REACH} blocks"),
                placed.map_or("none".into(), |(_, at)| format!("one at {}", BlockPos::containing(at))),
            )
        };
        audit.check("Placement", placed.is_some(), texts);
        audit.next(|| format!("after /spawning markers add {}; the rest is for one placed here", rule.name));
        let (new, position) = (SpawnMarker::default(), placed.map_or(self.position, |(_, position)| position));
        let stored = placed.and_then(|(entity, _)| world.get(entity)).unwrap_or(&new);
        if let Some(stowed) = stored.missing_role(&self.assets.roles) {
            _ = usable_role(&mut audit, &self.assets.roles, stowed);
        }
        let place = if stored.is_stowed() { "stored in the marker until a player comes near" } else { "in the world" };
        if audit.check(MARKER_VACANCY, stored.npc_count() == 0, || {
            (
                "no NPC of its own",
                if stored.npc_count() == 0 { "none".into() } else { format!("{} {place}", stored.npc_count()) },
            )
        }) {
            marker::is_due(&mut audit, world, rule, stored, position);
            if let Some(role) = role {
                let own = placed.and_then(|(entity, _)| world.get::<Transform>(entity).copied());
                let place = own.unwrap_or(Transform::at(position));
                _ = marker::find_place(&mut audit, &self.view, rule, role, place, &mut self.rng);
            }
        }
        let mut report = self.report(
            RuleKind::Marker,
            (&rule.name, &rule.origin),
            (entry.role.as_deref().unwrap_or("nothing"), entry.flock.is_some()),
            audit,
        );
        if world
            .resource::<hylith_play::PlayerIndex>()
            .within(position, rule.exclusion_radius)
            .any(|player| !player.is_adventurer)
        {
            report.differs_on_vanilla.push("players in creative mode count for ExclusionRadius too".into());
        }
        report
    }

    /// The environment at the asked position, if the rule lists it.
    fn check_environment(&self, audit: &mut Audit, conditions: &Conditions, origin: &Origin) -> Option<EnvironmentId> {
        let (content, here) = (self.view.land.content(), self.view.environment(BlockPos::containing(self.position)));
        let name = here.map_or("a chunk that does not tick", |here| &content.environment(here).name);
        let is_listed = conditions.environments.iter().any(|id| id.eq_ignore_ascii_case(name));
        let listed = Some(conditions.environments.join(", ")).filter(|listed| !listed.is_empty());
        audit.check("Environments", is_listed, || {
            (listed.unwrap_or("none: it is only ever placed by hand".into()), name)
        });
        // Land can only be made of environments that are loaded.
        let is_absent = |id: &&String| {
            content.environment_id(id).is_none() && origin.missing_references.iter().any(|(_, other)| other == *id)
        };
        let absent: Vec<_> = conditions.environments.iter().filter(is_absent).collect();
        audit.mark_missing_asset(|| {
            if absent.len() < conditions.environments.len() {
                return None;
            }
            absent.first().map(|id| ("environment", id.as_str()))
        });
        if is_listed { here } else { None }
    }

    fn report(
        &self,
        kind: RuleKind,
        (rule, origin): (&str, &Origin),
        (role, has_flock): (&str, bool),
        audit: Audit,
    ) -> RuleReport {
        let mut report = RuleReport::new(kind, rule, origin, role, audit);
        if let Ok(role) = self.assets.roles.get(role) {
            report.notes.extend(role.origin.overrides.iter().map(|file| format!("The role replaces {file}.")));
            report
                .differs_on_vanilla
                .extend(role.origin.vanilla_differences.iter().map(|text| format!("in the role, {text}")));
        }
        let flocks = origin.missing_references.iter().filter(|(kind, _)| *kind == "flock" && !has_flock);
        let flocks: Vec<_> = flocks.map(|(_, id)| id.as_str()).collect();
        if !flocks.is_empty() {
            let advice = missing_asset_text(
                "flock",
                &flocks.join(" or "),
                self.view.land.content().packs().missing_asset_help(),
            );
            report.notes.push(format!("If this entry names a flock, it spawns singly all the same, since {advice}."));
        }
        report
    }
}
