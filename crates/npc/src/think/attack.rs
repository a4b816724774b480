//! Starts attacks. An attack is a chain of interactions, which tests its own range and does its own damage.

use std::sync::Arc;

use glam::DVec3;
use hylith_interactions::{ChainStart, running_chains, start_chain};
use hylith_items::Inventory;
use hylith_npc_assets::tree::{Attack, BallisticMode, BodyMotion, HeadMotion, NodeId, Range, Variables};
use hylith_protocol::packets::InteractionType;

use super::Thinker;
use super::aim::{Aiming, BALLISTIC_TOLERANCE, Solution, ballistics_of};
use super::nearby::NeighbourKind;
use crate::flock;
use crate::spatial::Creature;

/// For how long after an attack an NPC counts as fighting.
const FIGHT_SECONDS: f64 = 10.0;

/// What an NPC remembers of its attacks. One that has never attacked or aimed has none.
#[derive(Debug, Default)]
pub(crate) struct AttackMemory {
    /// The type of its latest chain, if it has started one.
    pub(crate) latest: Option<InteractionType>,
    /// Whether that chain may hurt the members of its victims' `DisableDamageGroups`.
    pub(crate) damages_friends: bool,
    /// The time of the thought in which that chain was asked for. It runs from the next tick on.
    launched_at: Option<f64>,
    pause_until: f64,
    /// The attack that it is aiming for.
    pub(super) aiming: Option<Aiming>,
    /// Where its last thought has aimed.
    pub(super) solution: Option<Solution>,
    was_high_arc: bool,
}

impl AttackMemory {
    /// Whether it is aiming, or has lately attacked.
    pub(super) fn is_in_use(&self, now: f64) -> bool {
        self.aiming.is_some() || self.launched_at.is_some_and(|then| now - then < FIGHT_SECONDS)
    }
}

/// A chain to start.
#[derive(Clone, Copy)]
pub(super) struct Launch<'a> {
    pub(super) root: i32,
    pub(super) kind: InteractionType,
    pub(super) charge_for: f64,
    /// With none, they are the role's.
    pub(super) variables: Option<&'a Variables>,
    pub(super) damage_friendlies: bool,
}

impl<'a> Thinker<'a> {
    pub(super) fn attack_memory(&mut self) -> &mut AttackMemory {
        self.memory.attack.get_or_insert_default()
    }

    /// Whether its last attack has ended, and the pause that began with it.
    pub(super) fn can_attack(&mut self) -> bool {
        let Some(&AttackMemory { latest, launched_at, pause_until, .. }) = self.memory.attack.as_deref() else {
            return true;
        };
        if !self.is_due(pause_until) {
            return self.check(false, |own| {
                ("its attack pause to end", format!("{:.2} s are left", pause_until - own.memory.now))
            });
        }
        if launched_at == Some(self.memory.now)
            || running_chains(self.world, self.entity).any(|chain| Some(chain.kind) == latest)
        {
            self.wake();
            return self.check(false, |_| ("its last attack to end", "it is running"));
        }
        true
    }

    /// Tells whether the action is done.
    pub(super) fn attack(&mut self, id: NodeId, attack: &'a Attack, instruction: NodeId) -> bool {
        let root = match &attack.root {
            Some(root) => root.index(self.content),
            None => self.root_of_held_item(attack.attack_type),
        };
        let is_runnable =
            |&root: &i32| self.content.interactions().root(root).is_some_and(|root| !root.operations.is_empty());
        let Some(root) = root.filter(is_runnable) else {
            return !self
                .check(false, |_| ("a root interaction to run", "no pack has it, or the held item has no attack"));
        };
        let (kind, variables, damage_friendlies) =
            (attack.attack_type, attack.variables.as_ref(), attack.damage_friendlies);
        let launch = Launch { root, kind, charge_for: attack.charge_for, variables, damage_friendlies };
        let mut target = None;
        if !attack.skip_aiming && self.is_aiming_in(instruction) {
            if self.prepare_aim(id, launch, (attack.aiming_time, attack.charge_distance), attack.ballistic_mode) {
                return false;
            }
            let Some(aiming) = self.attack_memory().aiming else { return false };
            let tolerance =
                if aiming.ballistics.is_some() { BALLISTIC_TOLERANCE } else { attack.melee_cone_angle / 2.0 };
            if !self.is_on_target(tolerance) && !self.memory.has_reached(aiming.deadline) {
                self.wake();
                return self.check(false, |_| ("to be on target", "it is still turning"));
            }
            target = self.aimed_target();
        }
        self.attack_memory().aiming = None;
        if attack.line_of_sight && !target.is_some_and(|target| self.can_see(target)) {
            return !self.check(false, |_| ("sight of the target that it aims at", "none, so it does not attack"));
        }
        if attack.avoid_friendly_fire && target.is_some_and(|target| self.has_friend_in_the_way(target)) {
            return !self.check(false, |_| ("no friend in the way", "one is, so it does not attack"));
        }
        self.launch(launch, attack.pause);
        true
    }

    fn root_of_held_item(&self, kind: InteractionType) -> Option<i32> {
        let root = self.content.item(&self.world.get::<Inventory>(self.entity)?.held()?.id)?.interactions.get(kind)?;
        self.content.interactions().root(root)?.tags.iter().any(|tag| tag == "Attack").then_some(root)
    }

    /// Whether an instruction has a target, and holds the head with `Aim` or the body with `AimCharge`.
    pub(super) fn is_aiming_in(&self, instruction: NodeId) -> bool {
        let [head, body] = [self.head_claim, self.body_claim].map(|claim| {
            claim.filter(|claim| claim.instruction.id == instruction && claim.sensed.position().is_some())
        });
        let head = head.and_then(|claim| claim.leaf.head_motion.as_ref());
        let body = body.and_then(|claim| claim.leaf.body_motion.as_ref());
        head.is_some_and(|motion| motion.any(&|single| matches!(single, HeadMotion::Aim(_))))
            || body.is_some_and(|motion| motion.any(&|single| matches!(single, BodyMotion::AimCharge { .. })))
    }

    /// Tells the aiming motion what an action is about to launch, and gives true. If it has been told, it gives false.
    pub(super) fn prepare_aim(
        &mut self,
        action: NodeId,
        launch: Launch<'_>,
        (aiming_time, charge_distance): (Range, f64),
        mode: BallisticMode,
    ) -> bool {
        if self.attack_memory().aiming.is_some_and(|aiming| aiming.action == action && aiming.root == launch.root) {
            return false;
        }
        let ballistics = ballistics_of(self.content, launch.root, &self.resolve(launch.variables));
        let is_high_arc = match mode {
            BallisticMode::Short => false,
            BallisticMode::Long => true,
            BallisticMode::Alternate => !self.attack_memory().was_high_arc,
            BallisticMode::Random => self.rng.bool(),
        };
        let (deadline, luck) = (self.deadline(aiming_time), self.rng.f64());
        let scatter = DVec3::new(self.rng.f64(), self.rng.f64(), self.rng.f64()) * 2.0 - 1.0;
        let own = self.attack_memory();
        own.aiming = Some(Aiming {
            action,
            root: launch.root,
            deadline,
            ballistics,
            is_high_arc,
            charge_distance,
            luck,
            scatter,
        });
        own.was_high_arc = is_high_arc;
        self.wake();
        self.note(|_| "takes aim");
        true
    }

    pub(super) fn aimed_target(&self) -> Option<Creature> {
        self.index.get(self.memory.attack.as_ref()?.solution?.target?)
    }

    pub(super) fn has_friend_in_the_way(&mut self, target: Creature) -> bool {
        let (from, to) = (self.eye(), self.bounds_of(target).center());
        let (settings, distance) = (&self.tree.settings, self.distance_to(target.position));
        [NeighbourKind::Npcs, NeighbourKind::Players].into_iter().any(|kind| {
            (0..self.count_neighbours(kind, distance)).any(|position| {
                let Some(other) = self.neighbour(kind, position).and_then(|near| self.index.get(near.entity)) else {
                    return false;
                };
                let is_friend =
                    settings.disable_damage_groups.as_ref().is_some_and(|set| set.has(other.role, self.role.index))
                        || settings.disable_damage_flock && flock::are_mates(self.world, self.entity, other.entity);
                // One that it stands within is beside it, and not in the way.
                is_friend
                    && other.entity != target.entity
                    && self.bounds_of(other).intersect_line(from, to).is_some_and(|share| share > 0.0)
            })
        })
    }

    /// The root of each variable that a pack has.
    fn resolve(&self, variables: Option<&Variables>) -> Arc<[(String, i32)]> {
        let all =
            variables.or(self.tree.settings.variables.as_ref()).into_iter().flat_map(|variables| variables.iter());
        all.filter_map(|(name, root)| Some((name.clone(), root.index(self.content)?))).collect()
    }

    pub(super) fn launch(&mut self, launch: Launch<'_>, pause: Range) {
        let mut start = ChainStart::new(launch.kind, launch.root);
        let variables = self.resolve(launch.variables);
        start.charge_seconds = launch.charge_for as f32;
        start.variables = (!variables.is_empty()).then_some(variables);
        start_chain(self.world, self.entity, start);
        let (now, pause_until) = (self.memory.now, self.deadline(pause));
        let own = self.attack_memory();
        (own.latest, own.damages_friends, own.aiming) = (Some(launch.kind), launch.damage_friendlies, None);
        (own.launched_at, own.pause_until) = (Some(now), pause_until);
        self.wake();
        self.note(|own| own.content.interactions().root(launch.root).map_or("", |root| &root.id).to_owned());
    }
}
