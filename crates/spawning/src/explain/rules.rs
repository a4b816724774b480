//! Puts one rule through the code that spawns, with a recording [`Audit`].

use std::sync::Arc;

use fastrand::Rng;
use glam::DVec3;
use hylith_npc::NpcAssets;
use hylith_npc_assets::{Beacon, Conditions, Marker, MarkerEntry, Origin, Role, SpawnEntry, WorldSpawn};
use hylith_voxel::{BlockPos, EnvironmentId, FOOTPRINT};
use hylith_world::Transform;

use super::{RuleReport, VACANCY, Verdict};
use crate::audit::{Audit, supply};
use crate::beacon::{self, Automatic, Positions, Rules, Running};
use crate::calendar::{is_open, next_time};
use crate::marker::{self, Post};
use crate::population::{self, Population};
use crate::position::{Fitting, Spot};
use crate::seeker::{Seeker, usable_entry, usable_role};
use crate::site::{Site, nearest};
use crate::suppression::Zones;
use crate::{Outcome, Rejection, RuleKind, SpawnMarker, Tally};

/// How far away a marker is still taken to be the one that is meant.
const MARKER_REACH: f64 = 64.0;

pub(super) struct Examiner<'a> {
    site: Site<'a>,
    assets: &'a NpcAssets,
    position: DVec3,
    /// Its own, so that asking changes nothing and gives the same answer twice.
    rng: Rng,
    /// Those of the last beacon, whose entries come one after the other.
    positions: Option<(Arc<Beacon>, Positions)>,
    pub(super) is_provisional: bool,
}

impl<'a> Examiner<'a> {
    pub(super) fn new(mut site: Site<'a>, position: DVec3) -> Self {
        site.asker = Some(position);
        Self {
            assets: site.world.resource(),
            site,
            position,
            rng: Rng::with_seed(0),
            positions: None,
            is_provisional: false,
        }
    }

    pub(super) fn world_spawn(&mut self, rule: &Arc<WorldSpawn>, entry: &SpawnEntry) -> RuleReport {
        let (mut audit, world, clock) = (Audit::recording(self.site.land.content()), self.site.world, self.site.clock);
        let (role, population) =
            (population::admit(&mut audit, self.assets, rule, entry), world.resource::<Population>());
        population.is_open(&mut audit, world);
        let here = self.check_environment(&mut audit, &rule.conditions, &rule.origin);
        let habitat = here.and_then(|here| population.habitats.get(&here));
        if let Some(habitat) = habitat {
            audit.check("SpawnDensity", habitat.density > 0.0, || {
                (format!("above 0 in {}", habitat.name), habitat.density)
            });
        }
        let is_due = population::is_due(&mut audit, clock, rule);
        let mut shares = habitat.into_iter().flat_map(|habitat| habitat.shares(clock.moon_phase()));
        let own = shares.find(|(niche, _)| {
            Arc::ptr_eq(&niche.rule, rule) && role.is_some_and(|role| Arc::ptr_eq(&niche.role, role))
        });
        if let Some((niche, expected)) = own.filter(|_| is_due) {
            niche.has_room(&mut audit, expected);
            habitat.iter().for_each(|habitat| _ = habitat.has_room(&mut audit));
            population.has_room(&mut audit);
        }
        let mut report =
            self.report(RuleKind::WorldSpawn, (&rule.name, &rule.origin), (&entry.role, entry.flock.is_some()), audit);
        if let Some((role, here)) = role.zip(here) {
            let seeker =
                Seeker::new(Fitting { role, scale: role.scale[1] }, entry, &rule.origin, &rule.conditions.light);
            self.survey(&mut report, &seeker, here);
        }
        if let Some((habitat, (niche, _))) = habitat.zip(own).filter(|_| report.verdict <= Verdict::SpawnsNearby) {
            let mut audit = Audit::recording(self.site.land.content());
            if !population.may_try(&mut audit, habitat, niche, BlockPos::containing(self.position).chunk()) {
                report.verdict = Verdict::Blocked;
                report.conditions.extend(audit.finish());
            }
        }
        if let Some(window) = &rule.conditions.despawn {
            report.notes.push(match is_open(window, clock) {
                true => "Its Despawn window holds now, so its NPCs leave again within 30 seconds.".into(),
                false => format!("Its NPCs next despawn {}.", next_time(clock, |then| is_open(window, then))),
            });
        }
        if own.is_some_and(|(niche, expected)| niche.is_overpopulated(expected)) {
            report.notes.push("There are more than 1.25 times its share plus 4, so some are leaving.".into());
        }
        report
    }

    /// Adds the tests of the asker's own stack, and what all the stacks of the chunk would give.
    fn survey(&mut self, report: &mut RuleReport, seeker: &Seeker<'_>, here: EnvironmentId) {
        let (pos, mut audit, mut tally) =
            (BlockPos::containing(self.position), Audit::recording(self.site.land.content()), Tally::default());
        _ = self.try_stack(&mut audit, seeker, pos);
        let mut places = Vec::new();
        for index in 0..FOOTPRINT as i32 {
            let cell = pos.chunk().block(index & 31, pos.y, index >> 5);
            let stretches = self.site.stack(cell.x, cell.z).map(|stack| stack.stretches()).unwrap_or_default();
            let heights = stretches
                .into_iter()
                .filter(|(id, _)| *id == here)
                .map(|(_, range)| pos.y.clamp(*range.start(), *range.end()));
            if let Some(y) = heights.min_by_key(|y| (y - pos.y).abs()) {
                places.extend(tally.note(self.try_stack(&mut Audit::silent(), seeker, BlockPos { y, ..cell })));
            }
        }
        self.is_provisional |= !seeker.light.is_empty() && tally.rejections.contains_key(&Rejection::NotLoaded);
        let spot = RuleReport::new(report.kind, "", &Origin::default(), "", audit);
        let nearest = places
            .iter()
            .map(|spot| spot.position)
            .min_by(|a, b| a.distance(self.position).total_cmp(&b.distance(self.position)));
        let verdict = if nearest.is_some() { spot.verdict.min(Verdict::SpawnsNearby) } else { spot.verdict };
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

    fn try_stack(&mut self, audit: &mut Audit, seeker: &Seeker<'_>, pos: BlockPos) -> Result<Spot, Rejection> {
        let stack = self.site.stack(pos.x, pos.z).ok_or(Rejection::NotLoaded)?;
        let spot = seeker.try_near(audit, &self.site, &stack, pos.y, &mut self.rng)?;
        self.site.world.resource::<Zones>().pass(audit, spot, &seeker.fitting.role.name)
    }

    /// Examines the beacon that is there, or else whether one would be created and what it would find.
    pub(super) fn beacon(&mut self, rule: &Arc<Beacon>, index: usize) -> RuleReport {
        let (mut audit, world, entry) =
            (Audit::recording(self.site.land.content()), self.site.world, &rule.entries[index]);
        let role = usable_entry(&mut audit, &self.assets.roles, entry);
        let height = f64::from(rule.y_range[0].abs() + rule.y_range[1].abs());
        let placed = nearest(world, self.position, 2.0 * rule.radius, |entity| {
            let parts = entity.get_components::<(&Rules, &Transform)>();
            parts.is_ok_and(|(rules, place)| {
                Arc::ptr_eq(&rules.0, rule) && (place.position.y - self.position.y).abs() <= height
            })
        });
        let running = placed.and_then(|(entity, _)| world.get::<Running>(entity));
        if placed.is_some_and(|(entity, _)| world.get::<Automatic>(entity).is_none()) {
            audit.check("Trigger", false, || ("a beacon that runs by itself", "a manual one"));
            audit.next(|| "after /spawning beacons trigger".into());
        } else if let Some(((entity, _), running)) = placed.zip(running) {
            beacon::may_spawn(&mut audit, world, entity, running);
        } else {
            let here = self.check_environment(&mut audit, &rule.conditions, &rule.origin);
            let here = here.map_or("", |here| &self.site.land.content().environment(here).name);
            self.is_provisional |=
                beacon::may_create(&mut audit, &self.site, rule, here, self.position) == Err(Rejection::NotLoaded);
        }
        if let Some(role) = role {
            let centre = placed.map_or(self.position, |(_, centre)| centre);
            let known = self.positions.take().filter(|(other, _)| Arc::ptr_eq(other, rule)).map(|(_, found)| found);
            let fresh = known.unwrap_or_else(|| Positions::find(&self.site, rule, centre, &mut self.rng));
            self.is_provisional |= fresh.is_partial;
            let places = &running.and_then(|running| running.positions.as_ref()).unwrap_or(&fresh).by_entry[index];
            let why = if places.tally.tried == 0 { "no floor within YRange".into() } else { places.tally.reasons() };
            if audit.check("Positions", !places.spots.is_empty(), || {
                ("at least 1 within SpawnRadius", format!("{} ({why})", places.spots.len()))
            }) {
                let (least, most) = (rule.min_distance, rule.target_distance * std::f64::consts::SQRT_2);
                let is_in_range = places.draw(rule, self.position, 1, &mut self.rng).is_some();
                let texts = || {
                    (
                        format!("a position {least} to {most:.1} blocks from the player"),
                        if is_in_range { "some" } else { "none" },
                    )
                };
                audit.check("TargetDistanceFromPlayer", is_in_range, texts);
            } else {
                audit.doubt_asset(|| {
                    rule.origin
                        .not_at_hand
                        .iter()
                        .find(|(kind, _)| *kind == "block set")
                        .map(|(kind, id)| (*kind, id.as_str()))
                });
                let seeker =
                    Seeker::new(Fitting { role, scale: role.scale[1] }, entry, &rule.origin, &rule.conditions.light);
                _ = self.try_stack(&mut audit, &seeker, BlockPos::containing(self.position));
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
        let (mut audit, world) = (Audit::recording(self.site.land.content()), self.site.world);
        let role: Option<&Arc<Role>> =
            entry.role.as_ref().and_then(|id| usable_role(&mut audit, &self.assets.roles, id));
        if entry.role.is_none() {
            audit.check("Name", false, || ("a role", "none, so this entry spawns nothing"));
        }
        audit.check("Weight", entry.weight > 0.0, || ("above 0", entry.weight));
        let placed = nearest(world, self.position, MARKER_REACH, |entity| {
            entity.get::<Post>().is_some_and(|post| Arc::ptr_eq(&post.asset, rule))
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
        stored
            .missing_role(&self.assets.roles)
            .into_iter()
            .for_each(|stowed| _ = usable_role(&mut audit, &self.assets.roles, stowed));
        let place = if stored.is_stowed() { "stored in the marker until a player comes near" } else { "in the world" };
        if audit.check(VACANCY, stored.npc_count() == 0, || {
            (
                "no NPC of its own",
                if stored.npc_count() == 0 { "none".into() } else { format!("{} {place}", stored.npc_count()) },
            )
        }) {
            marker::is_due(&mut audit, world, rule, stored, position);
            role.into_iter()
                .for_each(|role| _ = marker::find_place(&mut audit, &self.site, rule, role, position, &mut self.rng));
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

    /// The environment at the asker's place, if the rule lists it.
    fn check_environment(&self, audit: &mut Audit, conditions: &Conditions, origin: &Origin) -> Option<EnvironmentId> {
        let (content, here) = (self.site.land.content(), self.site.environment(BlockPos::containing(self.position)));
        let name = here.map_or("a chunk that does not tick", |here| &content.environment(here).name);
        let is_listed = conditions.environments.iter().any(|id| id.eq_ignore_ascii_case(name));
        let listed = Some(conditions.environments.join(", ")).filter(|listed| !listed.is_empty());
        audit.check("Environments", is_listed, || {
            (listed.unwrap_or("none: it is only ever placed by hand".into()), name)
        });
        // Land can only be made of environments that are at hand.
        let is_absent = |id: &&String| {
            content.environment_id(id).is_none() && origin.not_at_hand.iter().any(|(_, other)| other == *id)
        };
        let absent: Vec<_> = conditions.environments.iter().filter(is_absent).collect();
        audit.doubt_asset(|| {
            absent
                .first()
                .filter(|_| absent.len() == conditions.environments.len())
                .map(|id| ("environment", id.as_str()))
        });
        here.filter(|_| is_listed)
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
        let flocks = origin.not_at_hand.iter().filter(|(kind, _)| *kind == "flock" && !has_flock);
        let flocks: Vec<_> = flocks.map(|(_, id)| id.as_str()).collect();
        if !flocks.is_empty() {
            let remedy = supply("flock", &flocks.join(" or "), self.site.land.content().packs().missing_asset_help());
            report.notes.push(format!("If this entry names a flock, it spawns singly all the same, since {remedy}."));
        }
        report
    }
}
