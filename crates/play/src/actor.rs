//! A player as someone who acts: whether they can, and how far they reach.

use bevy_ecs::prelude::*;
use glam::DVec3;
use hylith_content::Content;
use hylith_net::{Link, TokenBucket};
use hylith_protocol::packets::{GameMode, PlaceMode, SyncPlayerPreferences};
use hylith_server::{Server, Session};
use hylith_world::{Tick, Transform};

use crate::Player;
use crate::player::send_error;

/// How many blocks a player in adventure mode reaches.
const ADVENTURE_REACH: f64 = 5.0;
/// How far a player in creative mode reaches until their client says otherwise.
const DEFAULT_CREATIVE_REACH: f64 = 10.0;
/// The shortest reach that a player in creative mode may choose.
const MIN_CREATIVE_REACH: f64 = 6.0;
/// The longest.
const MAX_CREATIVE_REACH: f64 = 128.0;
/// This is added to every reach, since the server's position of a player lags behind their client's.
pub const LAG_ALLOWANCE: f64 = 2.0;
/// How many stacks a player may throw in a second.
const THROWS_PER_SECOND: u32 = 10;
/// How many they may throw at once.
const THROWS_AT_ONCE: u32 = 64;
/// A player who is denied this permission is a visitor.
const BUILD_PERMISSION: &str = "hylith.build";

/// On an entity that cannot act, such as a dead player.
#[derive(Component, Clone, Copy, Debug, Default)]
pub struct Incapacitated;

/// A player's preferences, and how many stacks they may still throw.
#[derive(Component)]
pub(crate) struct Actor {
    creative_reach: f64,
    place_mode: PlaceMode,
    /// Whether NPCs notice them in creative mode.
    pub(crate) allows_npc_detection: bool,
    throws: TokenBucket,
}

impl Default for Actor {
    fn default() -> Self {
        let throws = TokenBucket::new(THROWS_PER_SECOND, THROWS_AT_ONCE);
        let (creative_reach, place_mode) = (DEFAULT_CREATIVE_REACH, PlaceMode::default());
        Self { creative_reach, place_mode, allows_npc_detection: false, throws }
    }
}

pub(crate) fn refill_rate_limits(mut actors: Query<&mut Actor>, tick: Res<Tick>) {
    for mut actor in &mut actors {
        actor.throws.refill(tick.elapsed);
    }
}

pub(crate) fn on_preferences(world: &mut World, player: Entity, preferences: &SyncPlayerPreferences) {
    if let Some(mut actor) = world.get_mut::<Actor>(player) {
        let reach = f64::from(preferences.creative_interaction_distance);
        actor.creative_reach = reach.clamp(MIN_CREATIVE_REACH, MAX_CREATIVE_REACH);
        actor.place_mode = preferences.place_mode;
        actor.allows_npc_detection = preferences.allow_npc_detection;
    }
}

/// Counts a thrown stack against the player's rate limit, and tells whether it is within that.
pub fn try_throw(world: &mut World, player: Entity) -> bool {
    world.get_mut::<Actor>(player).is_some_and(|mut actor| actor.throws.take(1))
}

/// Whether the player has finished joining, and is not [`Incapacitated`].
pub fn can_act(world: &World, player: Entity) -> bool {
    world.get::<Player>(player).is_some_and(Player::is_playing) && world.get::<Incapacitated>(player).is_none()
}

/// Whether the entity is a player in creative mode.
pub fn is_creative(world: &World, player: Entity) -> bool {
    world.get::<Player>(player).is_some_and(|player| player.game_mode() == GameMode::Creative)
}

/// How a player in creative mode has chosen to place blocks. It is the default for anyone else.
pub fn place_mode(world: &World, player: Entity) -> PlaceMode {
    match world.get::<Actor>(player) {
        Some(actor) if is_creative(world, player) => actor.place_mode,
        _ => PlaceMode::default(),
    }
}

/// Whether the player is denied `hylith.build`. A visitor can look and walk, but changes and takes nothing.
pub fn is_visitor(world: &World, player: Entity) -> bool {
    let Some(session) = world.get::<Session>(player) else { return false };
    world.resource::<Server>().denies(session.client().uuid, BUILD_PERMISSION)
}

/// Whether the player is a visitor. If so, they are told that they cannot do `action`, such as `open chests`.
pub fn refuse_visitor(world: &World, player: Entity, action: &str) -> bool {
    let is_refused = is_visitor(world, player);
    if is_refused {
        tell_error(world, player, &format!("You are a visitor here, and cannot {action}."));
    }
    is_refused
}

/// Where a player's eyes are.
pub fn eye(world: &World, player: Entity) -> Option<DVec3> {
    Some(eye_above(&world.resource::<Server>().content(), world.get::<Transform>(player)?.position))
}

/// Where the eyes of a player would be whose feet are at `feet`.
pub fn eye_above(content: &Content, feet: DVec3) -> DVec3 {
    feet + DVec3::Y * f64::from(content.player_model().eye_height)
}

/// How many blocks from their eyes a player can act.
pub fn reach(world: &World, player: Entity) -> f64 {
    match world.get::<Actor>(player) {
        Some(actor) if is_creative(world, player) => actor.creative_reach + LAG_ALLOWANCE,
        _ => ADVENTURE_REACH + LAG_ALLOWANCE,
    }
}

/// The connection to a player's client.
pub fn link(world: &World, player: Entity) -> Option<Link> {
    world.get::<Session>(player).map(|session| session.link().clone())
}

/// A player's user name. It is empty for any other entity.
pub fn name(world: &World, player: Entity) -> String {
    world.get::<Session>(player).map(|session| session.client().name.clone()).unwrap_or_default()
}

/// Shows the player a line in red.
pub fn tell_error(world: &World, player: Entity, text: &str) {
    if let Some(session) = world.get::<Session>(player) {
        send_error(session.link(), text);
    }
}
