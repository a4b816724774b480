//! Tests entity filters, and sight.

use bevy_ecs::prelude::*;
use glam::DVec3;
use hylith_combat::{Effects, Living, stat_of};
use hylith_interactions::running_chains;
use hylith_items::{Inventory, Section};
use hylith_npc_assets::BlockSet;
use hylith_npc_assets::tree::*;
use hylith_physics::{BlockView, cells_on_line};
use hylith_replication::Motion;
use hylith_voxel::{BlockId, BlockPos, Opacity};
use hylith_world::Transform;

use super::Thinker;
use super::sensors::yes_or_no;
use crate::flock;
use crate::geometry::{contains, direction, is_in_sector, wrap, yaw_of};
use crate::spatial::Creature;
use crate::trace::Outcome;

/// The seconds for which a test of sight is used again.
const SIGHT_SECONDS: f64 = 0.1;
/// The slowest that a stand-in for a player counts as moving, in blocks a second.
const MIN_MOVING_SPEED: f64 = 0.1;
/// The furthest that a box reaches from its feet when the blocks in it are tested.
const MAX_TESTED_REACH: f64 = 4.0;

impl<'a> Thinker<'a> {
    pub(super) fn passes_all(&mut self, filters: &'a [Filter], other: Creature) -> bool {
        filters.iter().all(|filter| self.passes(filter, other))
    }

    fn passes(&mut self, filter: &'a Filter, other: Creature) -> bool {
        self.begin(filter.id);
        let has_passed = match filter.kind {
            FilterKind::Constant(holds) => holds,
            FilterKind::And(ref members) => self.passes_all(members, other),
            FilterKind::Or(ref members) => members.iter().any(|member| self.passes(member, other)),
            FilterKind::Not(ref inner) => !self.passes(inner, other),
            FilterKind::Custom(ref custom) => self.run_custom_filter(custom, other),
            _ => self.passes_by_relation(&filter.kind, other),
        };
        self.end(Outcome::of_test(has_passed));
        has_passed
    }

    /// As [`check`](Self::check), with the tested creature's name before what was found.
    fn check_on<W: std::fmt::Display, A: std::fmt::Display>(
        &mut self,
        other: Creature,
        has_passed: bool,
        texts: impl FnOnce() -> (W, A),
    ) -> bool {
        self.check(has_passed, |own| {
            let (wanted, actual) = texts();
            (wanted, format!("{}: {actual}", own.name(other)))
        })
    }

    /// The filters that compare a creature with the NPC.
    fn passes_by_relation(&mut self, filter: &'a FilterKind, other: Creature) -> bool {
        let way = other.position - self.place.position;
        match *filter {
            FilterKind::LineOfSight => {
                let can_see = self.can_see(other);
                self.check_on(other, can_see, || {
                    ("a clear line from eye to eye", if can_see { "clear" } else { "a block is in the way" })
                })
            }
            FilterKind::ViewSector(width) => {
                let yaw = f64::from(self.place.look.yaw);
                self.check_on(other, is_in_sector(way, yaw, width), || {
                    let off = wrap(yaw_of(way) - yaw).abs().to_degrees();
                    (
                        format!("at most {:.0}° from where its head points", width.to_degrees() / 2.0),
                        format!("{off:.0}°"),
                    )
                })
            }
            FilterKind::SpotsMe { view_angle, test, line_of_sight } => {
                let look = self.world.get::<Transform>(other.entity).map(|own| own.look).unwrap_or_default();
                let is_in_view = match test {
                    ViewTest::None => false,
                    ViewTest::Sector => is_in_sector(-way, look.yaw.into(), view_angle),
                    ViewTest::Cone => {
                        direction(look.yaw.into(), look.pitch.into()).angle_between(-way) <= view_angle / 2.0
                    }
                };
                let spots = is_in_view && (!line_of_sight || self.can_see(other));
                self.check_on(other, spots, || ("to be seen by it", yes_or_no(spots)))
            }
            FilterKind::Attitude(wanted) => {
                let attitude = self.attitude_to(other.entity, other.role);
                self.check_on(other, wanted.contains(attitude), || (wanted, format!("{attitude:?}")))
            }
            FilterKind::NpcGroup(ref groups) => {
                let is_admitted = groups.admits(other.role, self.role.index);
                self.check_on(other, is_admitted, || ("one that its groups admit", yes_or_no(is_admitted)))
            }
            FilterKind::Flock { status, player_status, size, check_can_join } => {
                let own = flock::flock_of(self.world, other.entity);
                let actual = match own {
                    None => FlockStatus::NotMember,
                    Some(own) if own.leader == Some(other.entity) => FlockStatus::Leader,
                    Some(_) => FlockStatus::Follower,
                };
                let is_led_by_player =
                    own.and_then(|own| self.index.get(own.leader?)).is_some_and(|leader| leader.role.is_none());
                let members = own.map(|own| own.members.len());
                let fits =
                    (status == FlockStatus::Any || status == actual || status == FlockStatus::Member && own.is_some())
                        && (player_status == FlockStatus::Any
                            || is_led_by_player == (player_status == FlockStatus::Member))
                        && size.zip(members).is_none_or(|(size, members)| contains(size, members as f64))
                        && (!check_can_join || own.is_some_and(|own| own.admits(self.world, self.entity)));
                self.check_on(other, fits, || {
                    (format!("{status:?}"), format!("{actual:?}, among {}", members.unwrap_or(1)))
                })
            }
            FilterKind::HeightDifference { range, use_eye_position } => {
                let eye_height = if use_eye_position { self.eye_of(other).y - other.position.y } else { 0.0 };
                let bounds = self.bounds_of(other);
                let [bottom, top] = [bounds.min.y, bounds.max.y].map(|y| y - self.place.position.y - eye_height);
                self.check_on(other, bottom <= range[1] && top >= range[0], || {
                    (format!("a box that overlaps {} to {}", range[0], range[1]), format!("{bottom:.1} to {top:.1}"))
                })
            }
            _ => self.passes_by_itself(filter, other),
        }
    }

    /// The filters that test a creature alone.
    fn passes_by_itself(&mut self, filter: &'a FilterKind, other: Creature) -> bool {
        match *filter {
            FilterKind::MovementState(state) => {
                let holds = self.is_in_movement_state(other, state);
                self.check_on(other, holds, || (format!("{state:?}"), yes_or_no(holds)))
            }
            FilterKind::Altitude(range) => {
                let height =
                    if other.role.is_some() { self.height_over_ground(other.position, range[1] + 1.0) } else { 0.0 };
                self.check_on(other, contains(range, height), || {
                    (format!("{} to {}", range[0], range[1]), format!("{height:.1}"))
                })
            }
            FilterKind::StandingOnBlock(ref set) => {
                self.has_block_in(BlockPos::containing(other.position - DVec3::Y * 0.05), set)
            }
            FilterKind::InsideBlock(ref set) => {
                let is_inside = self.touches(other, set);
                self.check_on(other, is_inside, || (format!("to touch a block of {}", set.name), yes_or_no(is_inside)))
            }
            FilterKind::ItemInHand { ref items, main_hand, off_hand } => {
                let inventory = self.world.get::<Inventory>(other.entity);
                let left = inventory.and_then(|own| own[Section::Utility].get(own.active_slot(Section::Utility)?));
                let hands = [(main_hand, inventory.and_then(Inventory::held)), (off_hand, left)];
                let held = || {
                    hands.iter().filter(|(is_tested, _)| *is_tested).filter_map(|(_, stack)| Some(&*stack.as_ref()?.id))
                };
                let holds = held().any(|id| items.matches(id));
                let actual =
                    if self.trace.is_some() { held().next().unwrap_or("nothing").to_owned() } else { String::new() };
                self.check_on(other, holds, || (items, actual))
            }
            FilterKind::Inventory(ref wanted) => {
                let (count, free_slots) = count_items(self.world.get(other.entity), &wanted.items);
                self.check_on(other, contains(wanted.count, count) && contains(wanted.free_slots, free_slots), || {
                    (
                        format!("{} to {} of {}", wanted.count[0], wanted.count[1], wanted.items),
                        format!("{count}, and {free_slots} free slots"),
                    )
                })
            }
            FilterKind::Stat(ref wanted) => {
                let [first, second] = wanted.stats.each_ref().map(|(stat, part)| self.stat(other.entity, stat, *part));
                let ratio = first.zip(second).map_or(f64::NAN, |(first, second)| first / second);
                self.check_on(other, contains(wanted.range, ratio), || {
                    (
                        format!("{} from {} to {}", wanted.stats[0].0, wanted.range[0], wanted.range[1]),
                        format!("{ratio:.2}"),
                    )
                })
            }
            FilterKind::Combat(ref wanted) => {
                let holds = self.is_fighting(other.entity, wanted);
                self.check_on(other, holds, || (format!("{:?}", wanted.mode), yes_or_no(holds)))
            }
            FilterKind::EntityEffect(ref effect) => {
                let holds = self.has_effect(other.entity, effect);
                self.check_on(other, holds, || (effect, yes_or_no(holds)))
            }
            FilterKind::IsDead => self.index.get(other.entity).is_none(),
            FilterKind::IsExecutingInteraction => running_chains(self.world, other.entity).next().is_some(),
            _ => false,
        }
    }

    pub(super) fn can_see(&mut self, other: Creature) -> bool {
        let mut cached = self.memory.sight.iter();
        if let Some(&(.., can_see)) =
            cached.find(|&&(entity, until, _)| entity == other.entity && self.memory.now < until)
        {
            return can_see;
        }
        let can_see = self.has_clear_line(self.eye(), self.eye_of(other));
        let latest = (other.entity, self.memory.now + SIGHT_SECONDS, can_see);
        self.memory.sight = [latest].into_iter().chain(self.memory.sight.first().copied()).collect();
        can_see
    }

    /// Whether every cell on a line is loaded, and is empty or has a block that the role sees through.
    pub(super) fn has_clear_line(&self, from: DVec3, to: DVec3) -> bool {
        let (blocks, opaque) =
            (BlockView::loaded(self.world.resource(), self.content), &self.tree.settings.opaque_blocks);
        cells_on_line(from, to).all(|cell| match blocks.column(cell.chunk()).map(|column| column.block_id(cell)) {
            None => false,
            Some(BlockId::EMPTY) => true,
            Some(id) => {
                self.content.block(id).opacity == Opacity::Transparent
                    && !opaque.as_ref().is_some_and(|set| set.contains(id))
            }
        })
    }

    pub(super) fn is_in_movement_state(&self, other: Creature, state: MovementState) -> bool {
        let Some(Motion(flags)) = self.world.get::<Motion>(other.entity) else {
            let is_moving = self.index.player_velocity(other.entity).is_some_and(|own| own.length() > MIN_MOVING_SPEED);
            return state == MovementState::Any
                || state == if is_moving { MovementState::Walking } else { MovementState::Idle };
        };
        let special = [
            flags.running,
            flags.sprinting,
            flags.crouching,
            flags.jumping,
            flags.falling,
            flags.flying,
            flags.climbing,
        ];
        match state {
            MovementState::Any => true,
            MovementState::Idle => flags.idle,
            MovementState::Walking => !flags.idle && !special.contains(&true),
            MovementState::Running => flags.running,
            MovementState::Sprinting => flags.sprinting,
            MovementState::Crouching => flags.crouching,
            MovementState::Jumping => flags.jumping,
            MovementState::Falling => flags.falling,
            MovementState::Flying => flags.flying,
            MovementState::Climbing => flags.climbing,
        }
    }

    fn touches(&self, other: Creature, set: &BlockSet) -> bool {
        let (bounds, blocks) = (self.bounds_of(other), self.blocks());
        let first = BlockPos::containing(bounds.min.max(other.position - MAX_TESTED_REACH));
        let last = BlockPos::containing(bounds.max.min(other.position + MAX_TESTED_REACH));
        let mut stacks = (first.x..=last.x).flat_map(|x| (first.z..=last.z).map(move |z| (x, z)));
        stacks.any(|(x, z)| {
            let Some(column) = blocks.column(BlockPos::new(x, 0, z).chunk()) else { return false };
            (first.y..=last.y).any(|y| set.contains(column.block_id(BlockPos::new(x, y, z))))
        })
    }

    pub(super) fn stat(&self, entity: Entity, name: &str, part: StatPart) -> Option<f64> {
        let stat = self.content.stat(self.content.stat_id(name)?);
        let (value, max) = stat_of(self.world, entity, stat)?;
        Some(f64::from(match part {
            StatPart::Value => value,
            StatPart::Min => stat.min,
            StatPart::Max => max,
        }))
    }

    pub(super) fn has_effect(&self, entity: Entity, effect: &str) -> bool {
        self.world
            .get::<Effects>(entity)
            .is_some_and(|own| own.active.iter().any(|active| active.id.eq_ignore_ascii_case(effect)))
    }

    fn is_fighting(&self, entity: Entity, wanted: &CombatFilter) -> bool {
        let sequence =
            wanted.sequence.as_ref().and_then(|root| self.content.interactions().root(root.index(self.content)?));
        let is_charging = self.world.get::<Living>(entity).is_some_and(|living| living.is_charging);
        let mut attacks =
            running_chains(self.world, entity).filter(|chain| chain.root.tags.iter().any(|tag| tag == "Attack"));
        if wanted.mode == CombatMode::None {
            return attacks.next().is_none();
        }
        attacks.any(|chain| {
            let has_tag = |tag: &str| chain.root.tags.iter().any(|own| own == tag);
            let is_in_time = contains(wanted.time_elapsed, chain.seconds);
            match wanted.mode {
                CombatMode::Attacking => has_tag("Attack=Melee") || has_tag("Attack=Ranged"),
                CombatMode::Melee => has_tag("Attack=Melee"),
                CombatMode::Ranged => has_tag("Attack=Ranged"),
                CombatMode::Blocking => has_tag("Attack=Block"),
                CombatMode::Charging => is_charging && is_in_time,
                CombatMode::Sequence => sequence.is_some_and(|root| root.id == chain.root.id) && is_in_time,
                CombatMode::Any | CombatMode::None => true,
            }
        })
    }
}

/// How many items that fit the patterns an inventory holds, and how many of its slots are free.
fn count_items(inventory: Option<&Inventory>, patterns: &Patterns) -> (f64, f64) {
    let (mut count, mut free_slots) = (0.0, 0.0);
    let Some(inventory) = inventory else { return (count, free_slots) };
    for section in [Section::Hotbar, Section::Utility, Section::Storage] {
        free_slots += f64::from(inventory[section].capacity());
        for (_, stack) in inventory[section].iter() {
            free_slots -= 1.0;
            if patterns.matches(&stack.id) {
                count += f64::from(stack.quantity);
            }
        }
    }
    (count, free_slots)
}
