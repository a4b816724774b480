//! One hit on a living entity.

use std::sync::Arc;

use bevy_ecs::prelude::*;
use glam::{DVec3, Vec3};
use hylith_content::{Attack, Content, Guard};
use hylith_ecs::{Cancellable, GameEvent, Store};
use hylith_physics::Knockback;
use hylith_play::{Player, actor};
use hylith_protocol::packets::*;
use hylith_replication::{play_animation, show_to};
use hylith_server::Server;
use hylith_world::{Transform, WorldRng, WorldSettings};

use crate::protection::{ActiveGuard, after_resistances, effects_of, knockback_factor, wear_armor};
use crate::{Dead, Health, Living, change_stat, kill};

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

/// A guard has stopped or lessened a hit.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Blocked {
    /// Who guarded.
    pub victim: Entity,
    /// Who hit.
    pub by: Entity,
    /// The guard.
    pub guard: Arc<Guard>,
}

impl GameEvent for Blocked {
    fn entity(&self) -> Option<Entity> {
        Some(self.victim)
    }
}

/// What [`strike`] needs to know about a hit beyond its [`Attack`].
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Strike {
    /// Who does it, unless it is the surroundings.
    pub by: Option<Entity>,
    /// The place that it comes from, and the yaw that it has. Without this it can neither push nor be blocked.
    pub source: Option<(DVec3, f32)>,
    /// The factor on the stamina that blocking it costs.
    pub stamina_drain: f32,
    /// The factor on what is left of its first cause after the victim's protection.
    pub first_cause_factor: f32,
}

/// What has become of a [`strike`] that was not refused.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Outcome {
    /// The health that the victim lost.
    pub lost: f32,
    /// Whether the victim's guard met it.
    pub is_blocked: bool,
}

impl Strike {
    /// A plain hit, from where the attacker stands.
    pub fn by(world: &World, by: Option<Entity>) -> Self {
        let source = by.and_then(|by| world.get::<Transform>(by)).map(|own| (own.position, own.look.yaw));
        Self { by, source, stamina_drain: 1.0, first_cause_factor: 1.0 }
    }
}

/// Hits a living entity, and gives the health that it lost.
///
/// Nothing happens to the dead, to an entity that is invulnerable or under an `Invulnerable` effect, to a player in
/// creative mode or just after a respawn, or between two players unless the world has `IsPvpEnabled`.
pub fn hurt(world: &mut World, victim: Entity, attack: &Attack, by: Option<Entity>) -> f32 {
    strike(world, victim, attack, Strike::by(world, by)).map_or(0.0, |outcome| outcome.lost)
}

/// As [`hurt`], with the details of the hit. It gives `None` if the victim cannot be hurt, or a handler has cancelled.
pub fn strike(world: &mut World, victim: Entity, attack: &Attack, details: Strike) -> Option<Outcome> {
    let (content, by) = (world.resource::<Server>().content(), details.by);
    if !can_be_hurt(world, &content, victim, by) {
        return None;
    }
    let cause = attack.damage.iter().max_by(|a, b| a.1.total_cmp(&b.1)).map_or("Physical", |(cause, _)| cause);
    let guard = by.and(details.source).and_then(|(source, _)| ActiveGuard::of(world, victim, source));
    let spread = 1.0 + attack.spread * (2.0 * world.resource_mut::<WorldRng>().0.f32() - 1.0);
    let (mut amount, mut blocked_amount) = (0.0, None);
    for (index, (cause, full)) in attack.damage.iter().enumerate() {
        let mut part = full * spread;
        if let Some(guard) = &guard {
            if guard.blocks(cause) {
                *blocked_amount.get_or_insert(0.0) += part;
            }
            part *= guard.damage_factor(cause);
        }
        part = after_resistances(world, &content, victim, cause, part);
        amount += if index == 0 { part * details.first_cause_factor } else { part };
    }
    let (amount, is_blocked) = (f32::round(amount), blocked_amount.is_some());
    if amount <= 0.0 && !is_blocked && attack.knockback.is_none() {
        return Some(Outcome { lost: 0.0, is_blocked });
    }

    let damage = world.raise(Damage { victim, amount, cause: cause.to_owned(), by }).allowed()?;
    let lost = take_health(world, &damage)?;
    if lost > 0.0 {
        tell_victim_and_attacker(world, &damage, lost);
        if content.damage_cause(cause).is_some_and(|cause| cause.wears_gear) {
            wear_armor(world, &content, victim);
        }
    }
    if world.get::<Health>(victim).is_some_and(|health| health.value <= 0.0) {
        kill(world, victim, &damage.cause, by);
        return Some(Outcome { lost, is_blocked });
    }
    let of_guard = guard.as_ref().map_or(1.0, |guard| guard.knockback_factor(cause));
    knock_back(world, victim, attack, details, of_guard * knockback_factor(world, &content, victim, by, cause));
    if let (Some(ActiveGuard { guard, .. }), Some(blocked_amount), Some(by)) = (guard, blocked_amount, by) {
        drain_stamina(world, &content, victim, &guard, blocked_amount * details.stamina_drain);
        world.raise(Blocked { victim, by, guard });
    }
    if lost > 0.0 {
        play_animation(world, victim, AnimationSlot::Status, Some("Hurt"));
        world.raise(Damaged { victim, amount: lost, by });
    }
    Some(Outcome { lost, is_blocked })
}

/// Gives the health that was lost, or `None` if a handler has removed or killed the victim.
fn take_health(world: &mut World, damage: &Damage) -> Option<f32> {
    let mut entity = world.get_entity_mut(damage.victim).ok()?;
    let (mut health, mut living) = entity.get_components_mut::<(&mut Health, &mut Living)>().ok()?;
    if health.value <= 0.0 {
        return None;
    }
    if !damage.amount.is_finite() || damage.amount <= 0.0 {
        return Some(0.0);
    }
    let lost = damage.amount.min(health.value);
    health.value -= lost;
    living.seconds_since_hurt = 0.0;
    Some(lost)
}

fn drain_stamina(world: &mut World, content: &Content, victim: Entity, guard: &Guard, blocked_amount: f32) {
    let (Some(cost), Some(stamina), Some(health)) =
        (guard.stamina_cost, content.stat_id("Stamina"), world.get::<Health>(victim))
    else {
        return;
    };
    let damage_per_point = if guard.cost_is_share_of_health { cost * health.max.max(1.0) } else { cost };
    change_stat(world, victim, content.stat(stamina), -blocked_amount / damage_per_point, false);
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

/// Whether a hit could do anything to an entity. [`hurt`] says when it cannot.
pub fn can_be_hurt(world: &World, content: &Content, victim: Entity, by: Option<Entity>) -> bool {
    let Ok(entity) = world.get_entity(victim) else { return false };
    let Ok((living, health)) = entity.get_components::<(&Living, &Health)>() else { return false };
    let is_protected = effects_of(entity.get(), content).any(|effect| effect.is_protective);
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

fn knock_back(world: &mut World, victim: Entity, attack: &Attack, details: Strike, factor: f32) {
    if let (Some(knockback), Some((source, yaw)), Some(own)) =
        (attack.knockback, details.source, world.get::<Transform>(victim))
    {
        let velocity = knockback.velocity(own.position - source, yaw) * factor;
        if velocity != Vec3::ZERO {
            push_with(world, victim, velocity, knockback.replaces, knockback.fading);
        }
    }
}
