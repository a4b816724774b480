//! What lessens a hit: a guard, armour and effects.

use std::f32::consts::{PI, TAU};
use std::sync::Arc;

use bevy_ecs::prelude::*;
use glam::DVec3;
use hylith_content::{Armor, Content, EffectType, Guard, GuardModifiers};
use hylith_items::{Inventory, Section};
use hylith_world::{Transform, WorldRng};

use crate::{Effects, Living};

/// How many causes in a row may inherit from one another.
const MAX_CAUSE_DEPTH: usize = 8;

/// A guard that a hit has met.
pub(crate) struct ActiveGuard {
    pub(crate) guard: Arc<Guard>,
    /// Whether the hit comes from within its arc.
    is_in_arc: bool,
}

/// The angle of an attacker round a victim who faces `yaw`: 0 in front and π behind.
pub fn angle_of_attack(attacker: DVec3, victim: DVec3, yaw: f32) -> f32 {
    let towards = attacker - victim;
    (towards.x.atan2(towards.z) as f32 + PI - yaw).rem_euclid(TAU)
}

/// Whether an angle is less than `distance` from `middle`, going round the shorter way.
pub fn is_within_arc(angle: f32, middle: f32, distance: f32) -> bool {
    ((angle - middle + PI).rem_euclid(TAU) - PI).abs() < distance
}

/// The pieces of armour that an entity wears and that are not worn out.
pub fn worn_armor<'a>(world: &'a World, content: &'a Content, entity: Entity) -> impl Iterator<Item = &'a Armor> {
    let worn = world.get::<Inventory>(entity).into_iter().flat_map(|inventory| inventory[Section::Armor].iter());
    worn.filter(|(_, stack)| !stack.is_broken()).filter_map(|(_, stack)| content.item(&stack.id)?.armor.as_ref())
}

/// Takes durability from one piece of armour, drawn from those that are not worn out.
pub(crate) fn wear_armor(world: &mut World, content: &Content, victim: Entity) {
    let worn = world.get::<Inventory>(victim).into_iter().flat_map(|inventory| inventory[Section::Armor].iter());
    let slots: Vec<u16> = worn.filter(|(_, stack)| !stack.is_broken()).map(|(slot, _)| slot).collect();
    if let Some(slot) = world.resource_mut::<WorldRng>().0.choice(slots)
        && let Some(mut inventory) = world.get_mut::<Inventory>(victim)
        && let Some(stack) = inventory[Section::Armor].get_mut(slot)
    {
        stack.wear(content.item(&stack.id).map_or(0.0, |item| item.wear));
    }
}

pub(crate) fn effects_of<'a>(effects: Option<&Effects>, content: &'a Content) -> impl Iterator<Item = &'a EffectType> {
    let active = effects.into_iter().flat_map(|effects| &effects.active);
    active.filter_map(|active| content.effect(&active.id)).map(|(_, effect)| effect)
}

impl ActiveGuard {
    /// The guard of a victim against a hit that comes from `source`.
    pub(crate) fn of(world: &World, victim: Entity, source: DVec3) -> Option<Self> {
        let (guard, transform) = (world.get::<Living>(victim)?.guard.clone()?, world.get::<Transform>(victim)?);
        let angle = angle_of_attack(source, transform.position, transform.body.yaw);
        let is_in_arc =
            guard.angled.as_ref().is_some_and(|&(middle, distance, _)| is_within_arc(angle, middle, distance));
        Some(Self { guard, is_in_arc })
    }

    pub(crate) fn blocks(&self, cause: &str) -> bool {
        !self.guard.all_round.damage.is_empty() || self.angled().is_some_and(|arc| factor(&arc.damage, cause).is_some())
    }

    pub(crate) fn damage_factor(&self, cause: &str) -> f32 {
        let modifiers = self.angled().into_iter().chain([&self.guard.all_round]);
        modifiers.filter_map(|modifiers| factor(&modifiers.damage, cause)).product()
    }

    pub(crate) fn knockback_factor(&self, cause: &str) -> f32 {
        let modifiers = self.angled().into_iter().chain([&self.guard.all_round]);
        modifiers.filter_map(|modifiers| factor(&modifiers.knockback, cause)).product()
    }

    fn angled(&self) -> Option<&GuardModifiers> {
        match &self.guard.angled {
            Some((_, _, modifiers)) if self.is_in_arc => Some(modifiers),
            _ => None,
        }
    }
}

fn factor(factors: &[(String, f32)], cause: &str) -> Option<f32> {
    factors.iter().find(|(own, _)| own == cause).map(|&(_, factor)| factor.max(0.0))
}

/// What is left of an amount after the victim's armour and effects. Resistances to the causes that `cause` inherits
/// from count too.
pub(crate) fn after_resistances(world: &World, content: &Content, victim: Entity, cause: &str, amount: f32) -> f32 {
    if content.damage_cause(cause).is_some_and(|cause| cause.bypasses_resistances) {
        return amount;
    }
    let causes = std::iter::successors(Some(cause), |cause| content.damage_cause(cause)?.inherits.as_deref());
    let (mut flat, mut fraction) = (0.0, 0.0_f32);
    for cause in causes.take(MAX_CAUSE_DEPTH) {
        let of_armor = worn_armor(world, content, victim).map(|armor| &armor.resistances);
        let of_effects = effects_of(world.get(victim), content).map(|effect| &effect.resistances);
        for resistances in of_armor.chain(of_effects) {
            let (its_flat, its_fraction) = resistances.sums(cause);
            flat += its_flat;
            fraction += its_fraction;
        }
    }
    (amount - flat).max(0.0) * (1.0 - fraction).max(0.0)
}

/// The factor on knock-back from the victim's effects, and from both sides' armour.
pub(crate) fn knockback_factor(
    world: &World,
    content: &Content,
    victim: Entity,
    by: Option<Entity>,
    cause: &str,
) -> f32 {
    let total = |(flat, fraction): (f32, f32)| flat + fraction;
    let attackers = by.into_iter().flat_map(|by| worn_armor(world, content, by));
    let enhancement: f32 = attackers.map(|armor| total(armor.knockback_enhancement.sums(cause))).sum();
    let resistance: f32 =
        worn_armor(world, content, victim).map(|armor| total(armor.knockback_resistance.sums(cause))).sum();
    let of_effects: f32 = effects_of(world.get(victim), content).map(|effect| effect.knockback_factor).product();
    of_effects * (1.0 + enhancement) * (1.0 - resistance).max(0.0)
}
