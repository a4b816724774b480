//! The combat evaluator, which chooses a fighter's target and its next attack.
//!
//! It only decides. The tree's `CombatActionEvaluator` sensor hands its target and the distance that it wants to a
//! motion, and the action `CombatAbility` launches what it has chosen.

use bevy_ecs::prelude::*;
use hylith_items::Section;
use hylith_npc_assets::Attitude;
use hylith_npc_assets::tree::*;
use hylith_protocol::packets::InteractionType;

use super::attack::Launch;
use super::utility::{Situation, choose};
use super::{Sensed, Thinker};
use crate::geometry::{draw, wrap};
use crate::inventory;
use crate::spatial::Creature;

/// The most hostiles and friends that an NPC remembers.
const MAX_KNOWN: usize = 32;
/// How far off an ability may be aimed: 15 degrees.
const AIM_TOLERANCE: f64 = 15.0_f64.to_radians();
/// How far off its bearing an ability with `PositionFirst` may be launched: 5 degrees.
pub(super) const BEARING_TOLERANCE: f64 = 5.0_f64.to_radians();
/// The pause after an ability that an NPC uses on itself.
const OWN_ABILITY_PAUSE: f64 = 2.0;
/// How much nearer than `MaxRange` an NPC wants to be for its basic attacks.
const BASIC_RANGE_MARGIN: f64 = 0.1;

#[derive(Debug, Default)]
pub(crate) struct CombatMemory {
    known: Vec<Known>,
    predictability: f64,
    /// When each option was last chosen.
    last_used: Vec<Option<f64>>,
    /// When any option was last chosen, or completed.
    last_run: Option<f64>,
    pub(crate) recent_damage: f64,
    pub(crate) total_damage: f64,
    /// The target of the latest choice.
    target: Option<Entity>,
    /// The ability that waits to be launched.
    chosen: Option<Pending>,
    /// The basic attack that does.
    basic: Option<Pending>,
    next_basic: usize,
    basic_cooldown_until: f64,
    pub(super) wanted_distance: Option<Range>,
    /// Where it wants to be round its target, where 0 is in front of that.
    pub(super) wanted_bearing: Option<f64>,
}

#[derive(Clone, Copy, Debug)]
struct Known {
    entity: Entity,
    is_hostile: bool,
    expires_at: f64,
}

#[derive(Clone, Copy, Debug)]
struct Pending {
    /// A position among the evaluator's options, or among the basic attacks.
    index: usize,
    target: Entity,
    deadline: f64,
}

impl CombatMemory {
    pub(super) fn knows_hostiles(&self) -> bool {
        self.count_known(true, false) > 0
    }

    pub(super) fn count_known(&self, hostile: bool, friendly: bool) -> usize {
        self.known.iter().filter(|known| if known.is_hostile { hostile } else { friendly }).count()
    }
}

impl<'a> Thinker<'a> {
    fn combat(&mut self) -> &mut CombatMemory {
        let (evaluator, rng) = (self.tree.combat_evaluator.as_ref(), &mut *self.rng);
        self.memory.combat.get_or_insert_with(|| {
            let predictability = evaluator.map_or(1.0, |evaluator| draw(rng, evaluator.predictability));
            let last_used = vec![None; evaluator.map_or(0, |evaluator| evaluator.actions.len())];
            Box::new(CombatMemory { predictability, last_used, ..CombatMemory::default() })
        })
    }

    /// Puts a hostile or a friend into the target memory, if the role has a combat evaluator.
    pub(super) fn remember_for_combat(&mut self, other: Creature, attitude: Attitude) {
        let Some(evaluator) = &self.tree.combat_evaluator else { return };
        if matches!(attitude, Attitude::Ignore | Attitude::Neutral) {
            return;
        }
        let expires_at = self.memory.now + evaluator.target_memory_duration;
        let (entry, known) = (
            Known { entity: other.entity, is_hostile: attitude == Attitude::Hostile, expires_at },
            &mut self.combat().known,
        );
        match known.iter().position(|own| own.entity == other.entity) {
            Some(position) => known[position] = entry,
            None if known.len() < MAX_KNOWN => known.push(entry),
            None => {}
        }
    }

    /// The actions of the present sub-state, if it is in the evaluator's state.
    fn action_set(&self) -> Option<(&'a CombatEvaluator, &'a ActionSet)> {
        let (evaluator, state) = (self.tree.combat_evaluator.as_ref()?, self.memory.state);
        let set =
            evaluator.action_sets.iter().find(|set| set.sub_state == state.sub && evaluator.state == state.main)?;
        Some((evaluator, set))
    }

    pub(super) fn evaluate_combat(&mut self) {
        let (Some(evaluator), Some(combat)) = (&self.tree.combat_evaluator, &mut self.memory.combat) else { return };
        let (now, index) = (self.memory.now, self.index);
        combat.known.retain(|known| known.expires_at > now && index.get(known.entity).is_some());
        combat.target.take_if(|target| !combat.known.iter().any(|known| known.entity == *target));
        combat.chosen.take_if(|chosen| chosen.deadline <= now || index.get(chosen.target).is_none());
        if combat.known.is_empty() {
            (combat.total_damage, combat.wanted_distance) = (0.0, None);
        }
        if self.memory.state.main != evaluator.state {
            (combat.chosen, combat.basic, combat.target) = (None, None, None);
        }
        if let Some((evaluator, set)) = self.action_set()
            && self.can_attack()
        {
            if let Some(basic) = &set.basic_attacks {
                self.update_basic_attack(basic);
            }
            if self.combat().chosen.is_none() {
                self.choose_action(evaluator, set);
            }
        }
        let combat = self.combat();
        if combat.chosen.is_none() {
            combat.wanted_bearing = None;
        }
        let target = combat.basic.or(combat.chosen).map(|pending| pending.target).or(combat.target);
        self.memory.set_slot(Some(evaluator.target_slot), target);
    }

    fn update_basic_attack(&mut self, basic: &BasicAttacks) {
        let (now, index) = (self.memory.now, self.index);
        if let Some(pending) = self.combat().basic {
            if pending.deadline <= now || index.get(pending.target).is_none() {
                self.end_basic_attack(basic);
            }
            return;
        }
        if now < self.combat().basic_cooldown_until || self.chosen_ability_in_range().is_some() {
            return;
        }
        let distance = |own: &Self, target: &Creature| {
            if basic.use_projected_distance {
                own.move_distance_to(target.position)
            } else {
                own.distance_to(target.position)
            }
        };
        let Some(combat) = self.memory.combat.as_deref() else { return };
        let hostiles =
            || combat.known.iter().filter(|known| known.is_hostile).filter_map(|known| index.get(known.entity));
        let current = hostiles().find(|hostile| Some(hostile.entity) == combat.target);
        let target = current.or_else(|| hostiles().min_by(|a, b| distance(self, a).total_cmp(&distance(self, b))));
        let Some(target) = target.filter(|target| distance(self, target) <= basic.max_range) else { return };
        let index = if basic.randomise {
            self.rng.usize(..basic.attacks.len())
        } else {
            combat.next_basic % basic.attacks.len()
        };
        let combat = self.combat();
        (combat.basic, combat.next_basic) =
            (Some(Pending { index, target: target.entity, deadline: now + basic.timeout }), index + 1);
    }

    fn end_basic_attack(&mut self, basic: &BasicAttacks) {
        let cooldown_until = self.deadline(basic.cooldown);
        let combat = self.combat();
        (combat.basic, combat.basic_cooldown_until) = (None, cooldown_until);
    }

    fn choose_action(&mut self, evaluator: &'a CombatEvaluator, set: &'a ActionSet) {
        let (target, last_used) =
            (self.combat().target.and_then(|target| self.index.get(target)), self.combat().last_run);
        // Without a target the run conditions' pause would keep it standing beside an enemy whom it has just met.
        if target.is_some()
            && self.score_all(&evaluator.run_conditions, Situation { target, last_used }) < evaluator.min_run_utility
        {
            return;
        }
        let (known, mut options) = (self.combat().known.clone(), Vec::new());
        for &position in &set.actions {
            let (option, last_used) = (&evaluator.actions[position], self.combat().last_used[position]);
            let targets: Vec<_> = match option.outcome.target {
                CombatTarget::Own => vec![self.own()],
                wanted => {
                    let suited = known.iter().filter(|known| known.is_hostile == (wanted == CombatTarget::Hostile));
                    suited.filter_map(|known| self.index.get(known.entity)).collect()
                }
            };
            for target in targets {
                let utility =
                    self.utility(option, Situation { target: Some(target), last_used }, evaluator.min_action_utility);
                options.push((utility, (position, target.entity)));
            }
        }
        let predictability = self.combat().predictability;
        if let Some((position, target)) = choose(self.rng, &options, predictability) {
            self.begin_action(&evaluator.actions[position].outcome, (position, target), set);
        }
    }

    fn begin_action(&mut self, action: &'a CombatAction, (position, target): (usize, Entity), set: &ActionSet) {
        let (now, is_own) = (self.memory.now, action.target == CombatTarget::Own);
        let combat = self.combat();
        (combat.last_used[position], combat.last_run, combat.recent_damage) = (Some(now), Some(now), 0.0);
        if !is_own {
            combat.target = Some(target);
        }
        match &action.kind {
            CombatActionKind::State(state) => {
                combat.wanted_distance = action.post_execute_distance;
                self.memory.set_state(self.tree, *state, true);
            }
            CombatActionKind::SelectBasicAttackTarget(hands) => {
                combat.wanted_distance =
                    set.basic_attacks.as_ref().map(|basic| [(basic.max_range - BASIC_RANGE_MARGIN).max(0.0); 2]);
                self.equip(*hands);
            }
            CombatActionKind::Ability(ability) => {
                self.equip(ability.hands);
                if let Some(sub) = ability.sub_state.filter(|&sub| sub != self.memory.state.sub) {
                    self.memory.set_state(self.tree, State { sub, ..self.memory.state }, true);
                }
                if is_own {
                    if let Some(launch) = self.launch_of(ability) {
                        self.launch(launch, [OWN_ABILITY_PAUSE; 2]);
                    }
                    return;
                }
                let bearing =
                    ability.positioning.map(|range| draw(self.rng, range) * if self.rng.bool() { 1.0 } else { -1.0 });
                let combat = self.combat();
                combat.chosen = Some(Pending { index: position, target, deadline: now + ability.failure_timeout });
                (combat.wanted_distance, combat.wanted_bearing) = (Some(ability.attack_distance), bearing);
            }
        }
    }

    fn equip(&mut self, hands: Hands) {
        let Some(mut inventory) = inventory::of(self.world, self.entity) else { return };
        for (section, slot) in [(Section::Hotbar, hands.weapon_slot), (Section::Utility, hands.offhand_slot)] {
            let slot = u16::try_from(slot).ok();
            if inventory.active_slot(section) != slot {
                inventory.set_active_slot(section, slot);
            }
        }
    }

    fn launch_of(&self, ability: &'a Ability) -> Option<Launch<'a>> {
        Some(Launch {
            root: ability.root.index(self.content)?,
            kind: ability.ability_type,
            charge_for: ability.charge_for,
            variables: ability.variables.as_ref(),
            damage_friendlies: ability.damage_friendlies,
        })
    }

    /// The chosen ability, if its target is near enough for it.
    fn chosen_ability_in_range(&self) -> Option<(&'a CombatAction, &'a Ability, Creature)> {
        let chosen = self.memory.combat.as_ref()?.chosen?;
        let (action, target) =
            (&self.tree.combat_evaluator.as_ref()?.actions[chosen.index].outcome, self.index.get(chosen.target)?);
        let CombatActionKind::Ability(ability) = &action.kind else { return None };
        // The motion that takes it there stops within a block of the range.
        (self.distance_to(target.position) <= ability.attack_distance[1] + 1.0).then_some((action, ability, target))
    }

    pub(super) fn sense_combat_target(&mut self, wants_in_range: bool, deviation: f64) -> Option<Sensed> {
        let target = self.tree.combat_evaluator.as_ref().and_then(|evaluator| self.target_in(evaluator.target_slot));
        let wanted = self.memory.combat.as_ref().and_then(|combat| combat.wanted_distance);
        let limit = wanted.map_or(f64::INFINITY, |[_, max]| max + deviation);
        let holds = target.is_some_and(|target| (self.distance_to(target.position) <= limit) == wants_in_range);
        self.check(holds, |own| {
            let wanted = format!("the evaluator's target {} {limit}", if wants_in_range { "within" } else { "beyond" });
            (wanted, target.map_or("it has none".into(), |target| own.describe(target)))
        });
        if holds { target.map(Sensed::CombatTarget) } else { None }
    }

    pub(super) fn has_pending_ability(&mut self) -> bool {
        let has_any = self.chosen_ability_in_range().is_some()
            || self.memory.combat.as_ref().is_some_and(|own| own.basic.is_some());
        self.check(has_any, |_| ("an attack that the combat evaluator has chosen", super::sensors::yes_or_no(has_any)))
    }

    /// The action `CombatAbility`. It tells whether that is done.
    pub(super) fn use_pending_ability(&mut self, id: NodeId, instruction: NodeId) -> bool {
        if let Some(pending) = self.combat().basic {
            let basic = self.action_set().and_then(|(_, set)| set.basic_attacks.as_ref());
            let Some(basic) = basic else { return self.combat().basic.take().is_some() };
            let root = basic.attacks.get(pending.index).and_then(|root| root.index(self.content));
            if let (Some(root), Some(target)) = (root, self.index.get(pending.target)) {
                let (variables, damage_friendlies) = (basic.variables.as_ref(), basic.damage_friendlies);
                let launch =
                    Launch { root, kind: InteractionType::Primary, charge_for: 0.0, variables, damage_friendlies };
                if !self.is_lined_up((id, instruction), launch, target, 0.0) {
                    return false;
                }
                self.launch(launch, [0.0; 2]);
            }
            self.end_basic_attack(basic);
            return true;
        }
        let Some((action, ability, target)) = self.chosen_ability_in_range() else { return true };
        if let Some(launch) = self.launch_of(ability) {
            if ability.position_first && self.bearing_error(target).is_some_and(|error| error.abs() > BEARING_TOLERANCE)
            {
                return self.check(false, |_| ("to be at its bearing", "it is on its way"));
            }
            if ability.require_aiming && !self.is_lined_up((id, instruction), launch, target, ability.charge_distance) {
                return false;
            }
            self.launch(launch, [0.0; 2]);
        }
        let (now, combat) = (self.memory.now, self.combat());
        (combat.chosen, combat.last_run) = (None, Some(now));
        combat.wanted_distance = action.post_execute_distance.or(combat.wanted_distance);
        true
    }

    /// Whether it has aimed at its target, sees it, and has no friend in the way.
    fn is_lined_up(
        &mut self,
        (id, instruction): (NodeId, NodeId),
        launch: Launch<'_>,
        target: Creature,
        charge_distance: f64,
    ) -> bool {
        self.wake();
        if self.is_aiming_in(instruction) {
            if self.prepare_aim(id, launch, ([0.0; 2], charge_distance), BallisticMode::Short) {
                return false;
            }
            if !self.is_on_target(AIM_TOLERANCE) {
                return self.check(false, |_| ("to be on target", "it is still turning"));
            }
        }
        let is_clear = self.can_see(target) && (launch.damage_friendlies || !self.has_friend_in_the_way(target));
        self.check(is_clear, |_| {
            ("sight of its target, with no friend in the way", super::sensors::yes_or_no(is_clear))
        })
    }

    /// How far round its target it has to go to be at the bearing that it wants, if it wants one.
    pub(super) fn bearing_error(&self, target: Creature) -> Option<f64> {
        let wanted = self.memory.combat.as_ref()?.wanted_bearing?;
        let facing = f64::from(self.world.get::<hylith_world::Transform>(target.entity)?.body.yaw);
        Some(wrap(facing + wanted - crate::geometry::yaw_of(self.place.position - target.position)))
    }
}
