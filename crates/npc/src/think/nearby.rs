//! The sensors that search for players, NPCs and dropped items.
//!
//! They all go through the NPC's *neighbour lists*, which hold whoever was near when they were last built, nearest
//! first. A list is built only when a sensor asks for it, only as far as sensors have lately asked, and at most five
//! times a second.

use bevy_ecs::prelude::*;
use hylith_items::Item;
use hylith_npc_assets::tree::{CountSensor, ItemSensor, NearbySensor, Patterns};
use hylith_npc_assets::{Attitude, ItemAttitude};
use hylith_world::{Entities, Transform};

use super::{Sensed, Thinker, name_of};
use crate::geometry::{contains, is_in_sector};
use crate::spatial::Creature;

/// The seconds for which a list is used.
const LIST_SECONDS: f64 = 0.2;
/// The most entries of a list. In a denser crowd an NPC notices only the nearest.
const MAX_NEIGHBOURS: usize = 64;
/// How many of the candidates that a sensor has turned down are shown in a trace.
const MAX_TRACED_CANDIDATES: usize = 3;
/// Stands for the role of a player or of an item.
const NO_ROLE: u32 = u32::MAX;

#[derive(Debug, Default)]
pub(crate) struct Neighbours {
    list: Vec<Neighbour>,
    /// How far the list reaches.
    range: f32,
    /// The greatest range that was asked for since it was built.
    asked: f32,
    expires_at: f64,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Neighbour {
    pub(super) entity: Entity,
    distance_squared: f32,
    role: u32,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum NeighbourKind {
    Players,
    Npcs,
    Items,
}

/// The best candidate of a search so far.
#[derive(Clone, Copy)]
struct Best {
    creature: Creature,
    /// The place of its attitude among the sensor's priorities, and then its squared distance.
    rank: (usize, f32),
}

impl Neighbours {
    /// Frees a list that will be out of date when it is next asked for.
    pub(super) fn free_if_expired_at(&mut self, time: f64) {
        if time >= self.expires_at {
            (self.list, self.expires_at) = (Vec::new(), 0.0);
        }
    }
}

impl Neighbour {
    fn role(self) -> Option<u32> {
        (self.role != NO_ROLE).then_some(self.role)
    }
}

impl<'a> Thinker<'a> {
    fn list(&mut self, kind: NeighbourKind) -> &mut Neighbours {
        &mut self.memory.neighbours[kind as usize]
    }

    /// Brings a list up to date, and gives how many of its entries are within `range`.
    pub(super) fn count_neighbours(&mut self, kind: NeighbourKind, range: f64) -> usize {
        let (now, range) = (self.memory.now, range as f32);
        let own = self.list(kind);
        own.asked = own.asked.max(range);
        if now >= own.expires_at || range > own.range {
            self.rebuild(kind, range);
        }
        self.list(kind).list.iter().take_while(|neighbour| neighbour.distance_squared <= range * range).count()
    }

    pub(super) fn neighbour(&mut self, kind: NeighbourKind, position: usize) -> Option<Neighbour> {
        self.list(kind).list.get(position).copied()
    }

    fn rebuild(&mut self, kind: NeighbourKind, range: f32) {
        let (centre, own_entity, Neighbours { mut list, asked, .. }) =
            (self.place.position, self.entity, std::mem::take(self.list(kind)));
        list.clear();
        let mut add = |Creature { entity, position, role }| {
            if entity != own_entity {
                let distance_squared = position.distance_squared(centre) as f32;
                list.push(Neighbour { entity, distance_squared, role: role.unwrap_or(NO_ROLE) });
            }
        };
        match kind {
            NeighbourKind::Players => self.index.for_players_within(centre, asked.into(), add),
            NeighbourKind::Npcs => self.index.for_npcs_within(centre, asked.into(), add),
            NeighbourKind::Items => {
                for (entity, position) in self.world.resource::<Entities>().within(centre, asked.into()) {
                    if self.index.get(entity).is_none() && self.world.get::<Item>(entity).is_some() {
                        add(Creature { entity, position, role: None });
                    }
                }
            }
        }
        // Squared distances are not negative, so their bits are in the same order as they are.
        let order = |neighbour: &Neighbour| (neighbour.distance_squared.to_bits(), neighbour.entity);
        if list.len() > MAX_NEIGHBOURS {
            list.select_nth_unstable_by_key(MAX_NEIGHBOURS, order);
            list.truncate(MAX_NEIGHBOURS);
            list.shrink_to_fit();
        }
        list.sort_unstable_by_key(order);
        let expires_at = self.memory.now + LIST_SECONDS * (0.75 + 0.25 * self.rng.f64());
        *self.list(kind) = Neighbours { list, range: asked, asked: range, expires_at };
    }

    /// The sensors `Player` and `Mob`.
    pub(super) fn sense_nearby(&mut self, sensor: &'a NearbySensor) -> Option<Creature> {
        self.note_range(self.place.position, sensor.range[1]);
        let mut found = None;
        if let Some(slot) = sensor.locked_slot
            && (sensor.lock_on_target || sensor.only_locked_target)
            && let Some(locked) = self.target_in(slot)
        {
            if self.is_acceptable_now(sensor, locked) {
                found = Some(locked);
            } else if sensor.auto_unlock {
                self.memory.set_slot(Some(slot), None);
            }
        }
        let collects = sensor.collects_targets && self.tree.combat_evaluator.is_some();
        if collects && let Some(locked) = found {
            self.remember_for_combat(locked, self.attitude_to(locked.entity, locked.role));
        }
        if !sensor.only_locked_target && (found.is_none() || collects) {
            found = found.or(self.search(sensor, collects));
        }
        if sensor.lock_on_target
            && let Some(found) = found
        {
            self.memory.set_slot(sensor.locked_slot, Some(found.entity));
        }
        if self.trace.is_some() {
            self.explain_nearby(sensor, found);
        }
        found
    }

    /// Tests the entity in the sensor's slot, at its present distance.
    fn is_acceptable_now(&mut self, sensor: &'a NearbySensor, locked: Creature) -> bool {
        let distance = if sensor.use_projected_distance {
            self.move_distance_to(locked.position)
        } else {
            self.distance_to(locked.position)
        };
        let is_of_kind = if locked.role.is_some() { sensor.gets_npcs } else { sensor.gets_players };
        is_of_kind
            && contains(sensor.range, distance)
            && self.priority_of(sensor, locked.entity, locked.role).is_some()
            && self.passes_all(&sensor.filters, locked)
    }

    /// The place of an entity's attitude among the sensor's priorities, unless the sensor does not take such an entity.
    fn priority_of(&self, sensor: &NearbySensor, entity: Entity, role: Option<u32>) -> Option<usize> {
        let is_ignored = sensor.ignored_slot.is_some_and(|slot| self.memory.slot(slot) == Some(entity));
        if is_ignored || sensor.exclude_own_type && role == Some(self.role.index) {
            return None;
        }
        if sensor.priorities.is_empty() {
            return Some(0);
        }
        let attitude = self.attitude_to(entity, role);
        sensor.priorities.iter().position(|&wanted| wanted == attitude)
    }

    fn search(&mut self, sensor: &'a NearbySensor, collects: bool) -> Option<Creature> {
        let (mut best, mut turned_down) = (None::<Best>, 0);
        // Players come first, and so win a tie.
        for (kind, is_wanted) in
            [(NeighbourKind::Players, sensor.gets_players), (NeighbourKind::Npcs, sensor.gets_npcs)]
        {
            let count = if is_wanted { self.count_neighbours(kind, sensor.range[1]) } else { 0 };
            for position in 0..count {
                let Some(neighbour) = self.neighbour(kind, position) else { break };
                let Some(priority) = self.priority_of(sensor, neighbour.entity, neighbour.role()) else { continue };
                let rank = (priority, neighbour.distance_squared);
                let is_better = best.is_none_or(|best| rank < best.rank);
                if !is_better && !collects || f64::from(neighbour.distance_squared) < sensor.range[0].powi(2) {
                    continue;
                }
                let Some(creature) = self.index.get(neighbour.entity) else { continue };
                let steps_before = self.trace.as_ref().map_or(0, |trace| trace.steps.len());
                if !self.passes_all(&sensor.filters, creature) {
                    turned_down += 1;
                    if turned_down > MAX_TRACED_CANDIDATES
                        && let Some(trace) = &mut self.trace
                    {
                        trace.steps.truncate(steps_before);
                    }
                    continue;
                }
                if collects {
                    self.remember_for_combat(creature, self.attitude_to(creature.entity, creature.role));
                }
                if is_better {
                    best = Some(Best { creature, rank });
                }
            }
        }
        best.map(|best| best.creature)
    }

    #[cold]
    fn explain_nearby(&mut self, sensor: &NearbySensor, found: Option<Creature>) {
        let kinds = match (sensor.gets_players, sensor.gets_npcs) {
            (true, true) => "a player or an NPC",
            (true, false) => "a player",
            _ => "an NPC",
        };
        let mut wanted = format!("{kinds} within {}", sensor.range[1]);
        if sensor.range[0] > 0.0 {
            wanted += &format!(" and beyond {}", sensor.range[0]);
        }
        if !sensor.priorities.is_empty() {
            wanted += &format!(
                " to whom it is {}",
                hylith_npc_assets::Attitudes::from_iter(sensor.priorities.iter().copied())
            );
        }
        let mut nearest = None::<Creature>;
        let mut consider = |other: Creature| {
            let is_other =
                other.entity != self.entity && !(sensor.exclude_own_type && other.role == Some(self.role.index));
            if is_other && nearest.is_none_or(|own| self.distance_to(other.position) < self.distance_to(own.position)) {
                nearest = Some(other);
            }
        };
        if sensor.gets_players {
            self.index.for_players_within(self.place.position, hylith_npc_assets::limits::VIEW_RANGE, &mut consider);
        }
        if sensor.gets_npcs {
            self.index.for_npcs_within(self.place.position, 2.0 * sensor.range[1], &mut consider);
        }
        let actual = match (found, nearest) {
            (Some(found), _) => self.describe(found),
            (None, _) if sensor.only_locked_target => "only its locked target counts".into(),
            (None, Some(nearest)) => {
                let attitude: Attitude = self.attitude_to(nearest.entity, nearest.role);
                format!("{} as the nearest ({attitude:?})", self.describe(nearest))
            }
            (None, None) if sensor.gets_players => "nobody; players in creative mode do not count".into(),
            (None, None) => "nobody".into(),
        };
        self.check(found.is_some(), |_| (wanted, actual));
    }

    pub(super) fn test_count(&mut self, sensor: &CountSensor) -> bool {
        self.note_range(self.place.position, sensor.range[1]);
        let count = self.count_within(sensor.range, |role, asker| sensor.groups.admits(role, asker));
        self.check(contains(sensor.count, count as f64), |_| {
            (format!("{} to {}", sensor.count[0], sensor.count[1]), count)
        })
    }

    /// How many other creatures within a range of distances pass a test of their role and of the NPC's own.
    pub(super) fn count_within(&self, range: [f64; 2], admits: impl Fn(Option<u32>, u32) -> bool) -> usize {
        let mut count = 0;
        let mut add = |other: Creature| {
            let is_far_enough = self.distance_to(other.position) >= range[0];
            count += usize::from(other.entity != self.entity && is_far_enough && admits(other.role, self.role.index));
        };
        self.index.for_players_within(self.place.position, range[1], &mut add);
        self.index.for_npcs_within(self.place.position, range[1], &mut add);
        count
    }

    pub(super) fn sense_item(&mut self, sensor: &ItemSensor) -> Option<Sensed> {
        self.note_range(self.place.position, sensor.range);
        let mut found = None;
        for position in 0..self.count_neighbours(NeighbourKind::Items, sensor.range) {
            let item = self.neighbour(NeighbourKind::Items, position)?.entity;
            let Some(&Transform { position, .. }) = self.world.get(item) else { continue };
            if self.is_wanted_item(item, &sensor.items, &sensor.attitudes)
                && is_in_sector(position - self.place.position, self.place.look.yaw.into(), sensor.view_sector)
                && (!sensor.line_of_sight || self.has_clear_line(self.eye(), position + glam::DVec3::Y * 0.25))
            {
                found = Some(Sensed::Item(item, position));
                break;
            }
        }
        self.check(found.is_some(), |own| {
            let item = found.and_then(Sensed::entity).and_then(|item| own.world.get::<Item>(item));
            (
                format!("a dropped item {} within {}", sensor.items, sensor.range),
                item.map_or("none".into(), |item| item.id.clone()),
            )
        });
        found
    }

    /// Whether a dropped item fits the patterns or the attitudes. With neither, any does.
    pub(super) fn is_wanted_item(&self, item: Entity, patterns: &Patterns, attitudes: &[ItemAttitude]) -> bool {
        let Some(Item(stack)) = self.world.get(item) else { return false };
        let tags = self.content.item(&stack.id).map_or(&[][..], |item| &item.tags);
        let attitude = self.tree.settings.item_attitudes.iter().rfind(|(tag, _)| tags.contains(tag));
        patterns.is_empty() && attitudes.is_empty()
            || patterns.matches(&stack.id)
            || attitude.is_some_and(|(_, attitude)| attitudes.contains(attitude))
    }

    /// The name of a creature, for a trace.
    pub(super) fn name(&self, creature: Creature) -> String {
        name_of(self.world, creature.entity)
    }
}
