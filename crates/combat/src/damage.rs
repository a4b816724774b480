//! One hit on a living entity.

use bevy_ecs::prelude::*;
use glam::{DVec3, Vec3};
use hylith_content::{Attack, Content};
use hylith_ecs::{Cancellable, GameEvent, Store};
use hylith_items::{Inventory, Section};
use hylith_physics::Knockback;
use hylith_play::{Player, actor};
use hylith_protocol::packets::*;
use hylith_replication::{play_animation, show_to};
use hylith_server::Server;
use hylith_world::{Transform, WorldRng, WorldSettings};

use crate::{Dead, Effects, Health, Living, kill};

/// How a player's client lets a push fade, as the game has it where an asset does not say.
const DEFAULT_FADING: VelocityConfig = VelocityConfig {
    ground_resistance: 0.82,
    ground_resistance_max: 0.0,
    air_resistance: 0.96,
    air_resistance_max: 0.0,
    threshold: 1.0,
    style: VelocityThresholdStyle::Linear,
};

/// A player, an NPC or another living entity is about to be hurt. A handler may change `amount`, or cancel.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Damage {
    /// Who is hurt.
    pub victim: Entity,
    /// The health that they lose, after their armour.
    pub amount: f32,
    /// The main cause, such as `Physical`, `Fall` or `Drowning`.
    pub cause: String,
    /// Who does it, unless it is the surroundings.
    pub by: Option<Entity>,
}

/// A living entity has lost health, and has survived that.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Damaged {
    /// Who was hurt.
    pub victim: Entity,
    /// The health that they lost.
    pub amount: f32,
    /// Who did it, unless it was the surroundings.
    pub by: Option<Entity>,
}

/// An entity has been knocked back or [pushed](push).
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Pushed {
    /// The entity.
    pub entity: Entity,
    /// The velocity that it was given, in blocks a second.
    pub velocity: Vec3,
}

impl GameEvent for Damage {
    fn entity(&self) -> Option<Entity> {
        Some(self.victim)
    }
}

impl GameEvent for Damaged {
    fn entity(&self) -> Option<Entity> {
        Some(self.victim)
    }
}

impl GameEvent for Pushed {
    fn entity(&self) -> Option<Entity> {
        Some(self.entity)
    }
}

impl Cancellable for Damage {}

/// Hits a living entity, and gives the health that it lost.
///
/// Nothing happens to the dead, to an entity that is invulnerable or under an `Invulnerable` effect, to a player in
/// creative mode or just after a respawn, or between two players unless the world has `IsPvpEnabled`.
pub fn hurt(world: &mut World, victim: Entity, attack: &Attack, by: Option<Entity>) -> f32 {
    let content = world.resource::<Server>().content();
    if !can_be_hurt(world, &content, victim, by) {
        return 0.0;
    }
    let factor = 1.0 + attack.spread * (2.0 * world.resource_mut::<WorldRng>().0.f32() - 1.0);
    let parts =
        attack.damage.iter().map(|(cause, amount)| after_armor(world, &content, victim, cause, amount * factor));
    let amount = parts.sum::<f32>().round();
    let Some((cause, _)) = attack.damage.iter().max_by(|a, b| a.1.total_cmp(&b.1)) else { return 0.0 };
    if amount <= 0.0 {
        return 0.0;
    }
    let Some(damage) = world.raise(Damage { victim, amount, cause: cause.clone(), by }).allowed() else { return 0.0 };
    if !damage.amount.is_finite() || damage.amount <= 0.0 {
        return 0.0;
    }

    // A handler may have removed or killed the victim.
    let Ok(mut entity) = world.get_entity_mut(victim) else { return 0.0 };
    let Ok((mut health, mut living)) = entity.get_components_mut::<(&mut Health, &mut Living)>() else { return 0.0 };
    let lost = damage.amount.min(health.value);
    if lost <= 0.0 {
        return 0.0;
    }
    health.value -= lost;
    living.seconds_since_hurt = 0.0;
    let has_survived = health.value > 0.0;
    tell_victim_and_attacker(world, &damage, lost);
    if has_survived {
        play_animation(world, victim, AnimationSlot::Status, Some("Hurt"));
        knock_back(world, victim, attack, by);
        world.raise(Damaged { victim, amount: lost, by });
    } else {
        kill(world, victim, &damage.cause, by);
    }
    lost
}

/// Adds to the velocity of a player or an NPC, in blocks a second. With `replaces`, a player's is set instead.
pub fn push(world: &mut World, entity: Entity, velocity: Vec3, replaces: bool) {
    push_with(world, entity, velocity, replaces, Some(DEFAULT_FADING));
}

/// The server moves whatever has [`Knockback`]. A player is moved by their client.
fn push_with(world: &mut World, entity: Entity, velocity: Vec3, replaces: bool, config: Option<VelocityConfig>) {
    if !velocity.is_finite() {
        return;
    }
    if let Some(mut knockback) = world.get_mut::<Knockback>(entity) {
        knockback.add(velocity.as_dvec3());
    }
    if let Some(link) = actor::link(world, entity) {
        let change_type = if replaces { ChangeVelocityType::Set } else { ChangeVelocityType::Add };
        link.send(&ChangeVelocity { x: velocity.x, y: velocity.y, z: velocity.z, change_type, config });
    }
    world.raise(Pushed { entity, velocity });
}

fn can_be_hurt(world: &World, content: &Content, victim: Entity, by: Option<Entity>) -> bool {
    let Ok(entity) = world.get_entity(victim) else { return false };
    let Ok((living, health)) = entity.get_components::<(&Living, &Health)>() else { return false };
    let mut effects = entity.get::<Effects>().into_iter().flat_map(|effects| &effects.active);
    let is_protected = effects.any(|active| content.effect(&active.id).is_some_and(|(_, effect)| effect.is_protective));
    if living.is_invulnerable
        || living.immunity > 0.0
        || is_protected
        || health.value <= 0.0
        || entity.contains::<Dead>()
    {
        return false;
    }
    if !entity.contains::<Player>() {
        return true;
    }
    let is_by_another_player = by.is_some_and(|by| by != victim && world.get::<Player>(by).is_some());
    actor::can_act(world, victim)
        && !actor::is_creative(world, victim)
        && (!is_by_another_player || world.resource::<WorldSettings>().switches.is_pvp_enabled)
}

fn after_armor(world: &World, content: &Content, victim: Entity, cause: &str, amount: f32) -> f32 {
    let worn = world.get::<Inventory>(victim).into_iter().flat_map(|inventory| inventory[Section::Armor].iter());
    let armor =
        worn.filter(|(_, stack)| !stack.is_broken()).filter_map(|(_, stack)| content.item(&stack.id)?.armor.as_ref());
    let (mut flat, mut share) = (0.0, 0.0_f32);
    for (against, its_flat, its_share) in armor.flat_map(|armor| &armor.resistances) {
        if against == cause {
            flat += its_flat;
            share += its_share;
        }
    }
    (amount - flat).max(0.0) * (1.0 - share).max(0.0)
}

/// A player who is hit learns from where, and one who hits sees the number.
fn tell_victim_and_attacker(world: &mut World, damage: &Damage, lost: f32) {
    if let Some(link) = actor::link(world, damage.victim) {
        let source = damage.by.and_then(|by| world.get::<Transform>(by)).map(|by| by.position);
        link.send(&DamageInfo {
            damage_source_position: source.map(|DVec3 { x, y, z }| Vector3d { x, y, z }),
            damage_amount: damage.amount,
            damage_cause: Some(DamageCause { id: Some(damage.cause.clone()), damage_text_color: None }),
        });
    }
    if let Some(by) = damage.by {
        let number = CombatTextUpdate { hit_angle_deg: 0.0, text: lost.ceil().to_string(), color: None };
        show_to(world, by, damage.victim, number.into());
    }
}

fn knock_back(world: &mut World, victim: Entity, attack: &Attack, by: Option<Entity>) {
    let (Some(knockback), Some(by)) = (attack.knockback, by) else { return };
    if let (Some(own), Some(other)) = (world.get::<Transform>(victim), world.get::<Transform>(by)) {
        let velocity = knockback.velocity(own.position - other.position, other.look.yaw);
        push_with(world, victim, velocity, knockback.replaces, knockback.has_fading.then_some(DEFAULT_FADING));
    }
}
