//! `DamageEntity`, which hurts the chain's target in the name of its owner.

use bevy_ecs::prelude::*;
use glam::DVec3;
use hylith_combat::{Strike, angle_of_attack, change_stat, is_within_arc, mark_predicted, strike, worn_armor};
use hylith_content::{Action, Attack, DamageEffects, DamageSpec, DamageVariant, StatId};
use hylith_items::{Inventory, Stack};
use hylith_play::{actor, feedback, tell_column};
use hylith_protocol::packets::{DamageEntityInteraction, Position, SpawnParticleSystem};
use hylith_voxel::ChunkPos;
use hylith_world::{Transform, WorldSettings};

use crate::Step;
use crate::engine::{Flow, Victim};

/// The label of `Next`. That of `Failed` is 0.
const NEXT: usize = 1;
/// The label of `Blocked`.
const BLOCKED: usize = 2;
/// The label of the first angle. Those of the other angles follow, and then those of the body's parts.
const FIRST_ANGLE: usize = 3;

pub(super) fn run(world: &mut World, step: &mut Step<'_>, record: &DamageEntityInteraction) -> bool {
    let (owner, interaction) = (step.context.owner, step.interaction);
    let (Action::DamageEntity(spec), Some(target)) = (&interaction.action, step.context.target) else { return false };
    let Some(&Transform { position, body, .. }) = world.get(target) else { return false };
    let victim = step.context.victim.unwrap_or(Victim { position, yaw: body.yaw, number: 0 });
    let mut details = Strike::by(world, Some(owner));
    details.source = step.context.source.or(details.source);

    let angle = details.source.map_or(0.0, |(source, _)| angle_of_attack(source, victim.position, victim.yaw));
    let (variant, label) = choose_variant(spec, record, angle, step.context.hit_detail.as_deref());
    details.stamina_drain = variant.effects.stamina_drain.unwrap_or(1.0);
    details.first_cause_factor = (1.0 - variant.sequential_step * victim.number as f32).max(variant.sequential_minimum);
    let attack = enhanced_attack(world, step, variant);
    let Some(outcome) = strike(world, target, &attack, details) else { return false };

    if outcome.lost > 0.0 {
        reward_attacker(world, step, record, victim.number);
        wear_weapon(world, step, &attack);
    }
    if !outcome.is_blocked {
        show(world, &variant.effects, step.context.hit_location.unwrap_or(position), target);
    }
    let label = if outcome.is_blocked { BLOCKED } else { label };
    (step.state.flow, step.state.record.next_label) = (Flow::Label(label), label as i32);
    true
}

/// The hit for a part of the body, else the first for the angle, else the usual one, each with its label.
fn choose_variant<'a>(
    spec: &'a DamageSpec,
    record: &DamageEntityInteraction,
    angle: f32,
    detail: Option<&str>,
) -> (&'a DamageVariant, usize) {
    let angles = record.angled_damage.as_deref().unwrap_or_default();
    if let Some((part, variant)) = spec.targeted.iter().find(|(part, _)| Some(&**part) == detail) {
        let earlier = record.targeted_damage.iter().filter(|(other, _)| other.encode_utf16().lt(part.encode_utf16()));
        return (variant, FIRST_ANGLE + angles.len() + earlier.count());
    }
    match angles.iter().position(|arc| is_within_arc(angle, arc.angle as f32, arc.angle_distance as f32)) {
        Some(position) => (spec.angled.get(position).unwrap_or(&spec.main), FIRST_ANGLE + position),
        None => (&spec.main, NEXT),
    }
}

/// The attack after the wear of the weapon, and after what the attacker's armour adds.
fn enhanced_attack(world: &World, step: &Step<'_>, variant: &DamageVariant) -> Attack {
    let mut attack = variant.attack.clone();
    let is_worn_out = step.context.held_stack(world).is_some_and(Stack::is_broken);
    for (cause, amount) in &mut attack.damage {
        if is_worn_out && cause == "Physical" {
            let config = step.content.gameplay(&world.resource::<WorldSettings>().gameplay);
            *amount *= 1.0 - config.survival.broken_weapon_penalty;
        }
        let (mut flat, mut fraction) = (0.0, 0.0_f32);
        for armor in worn_armor(world, step.content, step.context.owner) {
            let of_class = variant.class.as_deref().map(|class| armor.class_enhancement.sums(class));
            for (its_flat, its_fraction) in of_class.into_iter().chain([armor.damage_enhancement.sums(cause)]) {
                flat += its_flat;
                fraction += its_fraction;
            }
        }
        *amount = (*amount + flat) * (1.0 + fraction).max(0.0);
    }
    attack
}

/// Applies `EntityStatsOnHit`, which gives less for each earlier victim of the same swing.
fn reward_attacker(world: &mut World, step: &Step<'_>, record: &DamageEntityInteraction, earlier_victims: usize) {
    for reward in record.entity_stats_on_hit.iter().flatten().filter(|reward| reward.entity_stat_index > 0) {
        let factor = reward.multipliers_per_entities_hit.get(earlier_victims);
        let amount = reward.amount * factor.unwrap_or(&reward.multiplier_per_extra_entity_hit);
        let stat = StatId(reward.entity_stat_index as u32);
        change_stat(world, step.context.owner, step.content.stat(stat), amount, false);
        if step.is_with_client {
            mark_predicted(world, step.context.owner, stat);
        }
    }
}

fn wear_weapon(world: &mut World, step: &Step<'_>, attack: &Attack) {
    let wears = |(cause, _): &(String, f32)| step.content.damage_cause(cause).is_some_and(|cause| cause.wears_gear);
    if attack.damage.iter().any(wears) {
        step.wear_held(world, step.context.held_item(step.content).map_or(0.0, |item| item.wear));
    }
}

/// Plays the sounds and the particles of a hit, or of a blocked one.
pub(crate) fn show(world: &mut World, effects: &DamageEffects, place: DVec3, victim: Entity) {
    feedback::play_sound_at(world, effects.world_sound.as_deref(), place);
    feedback::play_sound_to(world, effects.player_sound.as_deref(), victim);
    // Only a recording tells clients of particle systems.
    if effects.particles.is_empty() || world.resource::<hylith_server::Server>().content().recording().is_none() {
        return;
    }
    for system in &effects.particles {
        let (particle_system_id, position) =
            (Some(system.clone()), Some(Position { x: place.x, y: place.y, z: place.z }));
        let particles = SpawnParticleSystem { particle_system_id, position, scale: 1.0, ..Default::default() };
        tell_column(world, ChunkPos::containing(place), &particles);
    }
}

impl Step<'_> {
    /// Takes durability from the held stack, unless its owner is in creative mode.
    pub fn wear_held(&self, world: &mut World, loss: f64) {
        let owner = self.context.owner;
        if loss > 0.0
            && self.context.held_stack(world).is_some()
            && !actor::is_creative(world, owner)
            && let (Some((section, slot)), Some(mut inventory)) =
                (self.context.held_slot(), world.get_mut::<Inventory>(owner))
            && let Some(stack) = inventory[section].get_mut(slot)
        {
            stack.wear(loss);
        }
    }
}
