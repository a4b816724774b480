//! One hit on a player or an NPC.

use bevy_ecs::prelude::*;
use glam::{DVec3, Vec3};
use hylith_content::{Attack, Content};
use hylith_ecs::{Cancellable, GameEvent, Store};
use hylith_npc::Body;
use hylith_play::{Health, Player, show_to, tell_viewers};
use hylith_protocol::packets::*;
use hylith_server::Server;
use hylith_world::{Effects, NetworkId, Transform, WorldRng, WorldSettings};

use super::death;
use crate::actor::{self, Actor};
use crate::{Inventory, Section};

/// How a push fades, as the game has it where an asset does not say.
const FADING: VelocityConfig = VelocityConfig {
    ground_resistance: 0.82,
    ground_resistance_max: 0.0,
    air_resistance: 0.96,
    air_resistance_max: 0.0,
    threshold: 1.0,
    style: VelocityThresholdStyle::Linear,
};

/// A player is about to be hurt. A handler may change `amount`, or cancel. NPCs have `NpcDamage`.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct PlayerDamage {
    /// The player.
    pub player: Entity,
    /// The health that they lose, after their armour.
    pub amount: f32,
    /// The main cause, such as `Physical`, `Fall` or `Drowning`.
    pub cause: String,
    /// Who does it, unless it is the surroundings.
    pub by: Option<Entity>,
}

impl GameEvent for PlayerDamage {
    fn entity(&self) -> Option<Entity> {
        Some(self.player)
    }
}

impl Cancellable for PlayerDamage {}

/// Hits a player or an NPC, and gives the health that they lost.
///
/// Nothing happens to the dead, to a player in creative mode or just after a respawn, to anyone under an
/// `Invulnerable` effect, or between two players unless the world has `IsPvpEnabled`.
pub fn hurt(world: &mut World, victim: Entity, attack: &Attack, by: Option<Entity>) -> f32 {
    let content = world.resource::<Server>().content();
    let health = |world: &World| world.get::<Health>(victim).map_or(0.0, |health| health.value);
    let (before, is_player) = (health(world), world.get::<Player>(victim).is_some());
    if before <= 0.0 || is_shielded(world, &content, victim, by) {
        return 0.0;
    }
    let luck = 1.0 + attack.spread * (2.0 * world.resource_mut::<WorldRng>().0.f32() - 1.0);
    let shares = attack.damage.iter().map(|(cause, amount)| after_armor(world, &content, victim, cause, amount * luck));
    let amount = shares.sum::<f32>().round();
    let cause = attack.damage.iter().max_by(|a, b| a.1.total_cmp(&b.1)).map(|(cause, _)| cause.clone());
    match cause.filter(|_| amount > 0.0) {
        Some(cause) if is_player => hurt_player(world, PlayerDamage { player: victim, amount, cause, by }),
        Some(_) => hylith_npc::damage(world, victim, amount, by),
        None => {}
    }
    let lost = before - health(world);
    if lost > 0.0 {
        show(world, victim, attack, by, lost);
    }
    lost
}

/// Adds to the velocity of a player or an NPC, in blocks a second, or with `replaces` sets it.
pub fn push(world: &mut World, entity: Entity, velocity: Vec3, replaces: bool) {
    shove(world, entity, velocity, replaces, Some(FADING));
}

fn shove(world: &mut World, entity: Entity, velocity: Vec3, replaces: bool, config: Option<VelocityConfig>) {
    let (Vec3 { x, y, z }, true) = (velocity, velocity.is_finite()) else { return };
    world.get_mut::<Body>(entity).into_iter().for_each(|mut body| body.push(velocity.as_dvec3()));
    world.get_mut::<Actor>(entity).into_iter().for_each(|mut actor| actor.leeway += 2.0 * f64::from(velocity.length()));
    let change_type = if replaces { ChangeVelocityType::Set } else { ChangeVelocityType::Add };
    actor::link(world, entity).inspect(|link| link.send(&ChangeVelocity { x, y, z, change_type, config }));
}

fn is_shielded(world: &World, content: &Content, victim: Entity, by: Option<Entity>) -> bool {
    let mut effects = world.get::<Effects>(victim).into_iter().flat_map(|effects| &effects.active);
    let is_duel = by.is_some_and(|by| by != victim && world.get::<Player>(by).is_some());
    effects.any(|active| content.effect(&active.id).is_some_and(|(_, effect)| effect.is_protective))
        || world.get::<Actor>(victim).is_some_and(|actor| {
            actor.immunity > 0.0
                || !actor::is_active(world, victim)
                || actor::is_creative(world, victim)
                || is_duel && !world.resource::<WorldSettings>().switches.is_pvp_enabled
        })
}

fn after_armor(world: &World, content: &Content, victim: Entity, cause: &str, amount: f32) -> f32 {
    let worn = world.get::<Inventory>(victim).into_iter().flat_map(|inventory| inventory[Section::Armor].iter());
    let armor =
        worn.filter(|(_, stack)| !stack.is_broken()).filter_map(|(_, stack)| content.item(&stack.id)?.armor.as_ref());
    let against = armor.flat_map(|armor| &armor.resistances).filter(|(other, ..)| other == cause);
    let (flat, share) = against.fold((0.0, 0.0), |sum, (_, flat, share)| (sum.0 + flat, sum.1 + share));
    (amount - flat).max(0.0) * (1.0f32 - share).max(0.0)
}

fn hurt_player(world: &mut World, damage: PlayerDamage) {
    let damage = world.raise(damage).allowed().filter(|damage| damage.amount > 0.0 && damage.amount.is_finite());
    let Some(PlayerDamage { player, amount, cause, by }) = damage else { return };
    let source = by.and_then(|by| world.get::<Transform>(by)).map(|by| by.position);
    let info = DamageInfo {
        damage_source_position: source.map(|DVec3 { x, y, z }| Vector3d { x, y, z }),
        damage_amount: amount,
        damage_cause: Some(DamageCause { id: Some(cause.clone()), damage_text_color: None }),
    };
    actor::link(world, player).inspect(|link| link.send(&info));
    world.get_mut::<Actor>(player).into_iter().for_each(|mut actor| actor.since_hurt = 0.0);
    let Some(mut health) = world.get_mut::<Health>(player) else { return };
    health.value = (health.value - amount).max(0.0);
    if health.value == 0.0 {
        death::kill(world, player, &cause, by);
    }
}

/// The flinch, the number that the attacker sees, and the knock-back.
fn show(world: &mut World, victim: Entity, attack: &Attack, by: Option<Entity>, lost: f32) {
    let is_alive = world.get::<Health>(victim).is_some_and(|health| health.value > 0.0);
    if is_alive {
        animate(world, victim, AnimationSlot::Status, Some("Hurt"));
    }
    let Some(by) = by else { return };
    show_to(
        world,
        by,
        victim,
        CombatTextUpdate { hit_angle_deg: 0.0, text: lost.ceil().to_string(), color: None }.into(),
    );
    let places = world.get::<Transform>(victim).zip(world.get::<Transform>(by)).filter(|_| is_alive);
    if let Some((knockback, (own, other))) = attack.knockback.zip(places) {
        let velocity = knockback.velocity(own.position - other.position, other.look.yaw);
        shove(world, victim, velocity, knockback.replaces, knockback.has_fading.then_some(FADING));
    }
}

/// Plays an animation set once, or stops the slot.
pub(super) fn animate(world: &mut World, entity: Entity, slot: AnimationSlot, set: Option<&str>) {
    if let Some(entity_id) = world.get::<NetworkId>(entity).map(|id| id.get()) {
        let animation_id = set.map(Into::into);
        tell_viewers(world, entity, &PlayAnimation { entity_id, item_animations_id: None, animation_id, slot });
    }
}
