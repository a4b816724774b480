//! A player as someone who acts: how far they reach, and how much they may do in a second.

use bevy_ecs::prelude::*;
use glam::DVec3;
use hylith_content::Content;
use hylith_net::{Link, TokenBucket};
use hylith_play::Player;
use hylith_protocol::packets::{FormattedMessage, GameMode, PlaceMode, ServerMessage, SyncPlayerPreferences};
use hylith_server::{Server, Session};
use hylith_voxel::BlockPos;
use hylith_world::{Tick, Transform};

use crate::Dead;

/// The blocks that a player reaches in each mode, the furthest that a creative one may choose, and the slack for lag.
const ADVENTURE_REACH: f64 = 5.0;
const CREATIVE_REACH: [f64; 2] = [6.0, 128.0];
const SLACK: f64 = 2.0;

#[derive(Component)]
pub(crate) struct Actor {
    creative_reach: f64,
    /// Whether a block that they place in creative mode may take another's place.
    pub(crate) replaces: bool,
    /// One bucket for each [`Deed`].
    allowance: [TokenBucket; 5],
    /// The blocks that they may still cover; see `movement`.
    pub(crate) leeway: f64,
    /// The vertical speed that they last reported on their way down.
    pub(crate) fall_speed: f64,
    /// The seconds since they were hurt, and those for which nothing can hurt them.
    pub(crate) since_hurt: f32,
    pub(crate) immunity: f32,
    pub(crate) last_window: i32,
}

/// What is limited in rate.
#[derive(Clone, Copy)]
pub(crate) enum Deed {
    /// Placing a block, or breaking one in creative mode. A drag makes four in a tick.
    Edit,
    /// A hit on a block in adventure mode.
    Dig,
    Swing,
    Use,
    Throw,
}

impl Default for Actor {
    fn default() -> Self {
        let rates = [(120, 512), (5, 6), (4, 4), (10, 20), (10, 64)];
        Self {
            creative_reach: 10.0,
            replaces: false,
            allowance: rates.map(|(per_second, burst)| TokenBucket::new(per_second, burst)),
            leeway: crate::movement::MOST_LEEWAY,
            fall_speed: 0.0,
            since_hurt: 0.0,
            immunity: 0.0,
            last_window: 0,
        }
    }
}

pub(crate) fn renew(mut actors: Query<&mut Actor>, tick: Res<Tick>) {
    for mut actor in &mut actors {
        actor.allowance.iter_mut().for_each(|bucket| bucket.refill(tick.elapsed));
        actor.leeway = crate::movement::renewed(actor.leeway, tick.elapsed.as_secs_f64());
        actor.since_hurt += tick.elapsed.as_secs_f32();
        actor.immunity = (actor.immunity - tick.elapsed.as_secs_f32()).max(0.0);
    }
}

pub(crate) fn on_preferences(world: &mut World, player: Entity, preferences: &SyncPlayerPreferences) {
    if let Some(mut actor) = world.get_mut::<Actor>(player) {
        let [least, most] = CREATIVE_REACH;
        actor.creative_reach = f64::from(preferences.creative_interaction_distance).clamp(least, most);
        actor.replaces = matches!(preferences.place_mode, PlaceMode::Replace | PlaceMode::Retype);
    }
}

/// Counts a deed, and tells whether the player may do it now.
pub(crate) fn may(world: &mut World, player: Entity, deed: Deed) -> bool {
    world.get_mut::<Actor>(player).is_some_and(|mut actor| actor.allowance[deed as usize].take(1))
}

/// Whether the player has joined, and is alive.
pub(crate) fn is_active(world: &World, player: Entity) -> bool {
    world.get::<Player>(player).is_some_and(Player::is_playing) && world.get::<Dead>(player).is_none()
}

pub(crate) fn is_creative(world: &World, player: Entity) -> bool {
    world.get::<Player>(player).is_some_and(|player| player.game_mode() == GameMode::Creative)
}

pub(crate) fn eye(world: &World, player: Entity) -> Option<DVec3> {
    Some(eye_at(&world.resource::<Server>().content(), world.get::<Transform>(player)?.position))
}

pub(crate) fn eye_at(content: &Content, feet: DVec3) -> DVec3 {
    feet + DVec3::Y * f64::from(content.player_model().eye_height)
}

/// The corners of a player's box.
pub(crate) fn box_at(content: &Content, feet: DVec3) -> (DVec3, DVec3) {
    let hitbox = content.model("Player").map_or(hylith_content::Aabb::UNIT, |model| model.hitbox);
    (feet + hitbox.min, feet + hitbox.max)
}

pub(crate) fn reach(world: &World, player: Entity) -> f64 {
    let chosen = world.get::<Actor>(player).filter(|_| is_creative(world, player)).map(|actor| actor.creative_reach);
    chosen.unwrap_or(ADVENTURE_REACH) + SLACK
}

pub(crate) fn reaches(world: &World, player: Entity, pos: BlockPos) -> bool {
    eye(world, player).is_some_and(|eye| eye.distance(pos.center()) <= reach(world, player))
}

pub(crate) fn link(world: &World, player: Entity) -> Option<Link> {
    world.get::<Session>(player).map(|session| session.link().clone())
}

/// Shows the player a line in red.
pub(crate) fn complain(world: &World, player: Entity, text: &str) {
    let message = Some(FormattedMessage::text(text).with_color("#ff5555"));
    link(world, player).inspect(|link| link.send(&ServerMessage { message, ..ServerMessage::default() }));
}
