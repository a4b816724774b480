//! A player as someone who acts: whether they can, how far they reach, and how much they may do in a second.

use bevy_ecs::prelude::*;
use glam::DVec3;
use hylith_content::Content;
use hylith_net::{Link, TokenBucket};
use hylith_protocol::packets::{GameMode, PlaceMode, SyncPlayerPreferences};
use hylith_server::{Server, Session};
use hylith_voxel::BlockPos;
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
const LAG_ALLOWANCE: f64 = 2.0;
/// A player who is denied this permission is a visitor.
const BUILD_PERMISSION: &str = "hylith.build";

/// A kind of action whose rate is limited.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Action {
    /// Placing a block, or breaking one in creative mode. A drag makes four in a tick.
    Edit,
    /// A hit on a block in adventure mode.
    Dig,
    /// A hit on entities.
    Swing,
    /// Using a block, such as a door.
    Use,
    /// Dropping a stack.
    Throw,
}

/// On an entity that cannot act, such as a dead player.
#[derive(Component, Clone, Copy, Debug, Default)]
pub struct Incapacitated;

/// A player's preferences and rate limits.
#[derive(Component)]
pub(crate) struct Actor {
    creative_reach: f64,
    replaces_blocks: bool,
    /// One for each [`Action`], in its order.
    rate_limits: [TokenBucket; 5],
}

impl Action {
    const ALL: [Self; 5] = [Self::Edit, Self::Dig, Self::Swing, Self::Use, Self::Throw];

    fn rate_limit(self) -> TokenBucket {
        let (per_second, burst) = match self {
            Self::Edit => (120, 512),
            Self::Dig => (5, 6),
            Self::Swing => (4, 4),
            Self::Use => (10, 20),
            Self::Throw => (10, 64),
        };
        TokenBucket::new(per_second, burst)
    }
}

impl Default for Actor {
    fn default() -> Self {
        let rate_limits = Action::ALL.map(Action::rate_limit);
        Self { creative_reach: DEFAULT_CREATIVE_REACH, replaces_blocks: false, rate_limits }
    }
}

pub(crate) fn refill_rate_limits(mut actors: Query<&mut Actor>, tick: Res<Tick>) {
    for mut actor in &mut actors {
        for bucket in &mut actor.rate_limits {
            bucket.refill(tick.elapsed);
        }
    }
}

pub(crate) fn on_preferences(world: &mut World, player: Entity, preferences: &SyncPlayerPreferences) {
    if let Some(mut actor) = world.get_mut::<Actor>(player) {
        let reach = f64::from(preferences.creative_interaction_distance);
        actor.creative_reach = reach.clamp(MIN_CREATIVE_REACH, MAX_CREATIVE_REACH);
        actor.replaces_blocks = matches!(preferences.place_mode, PlaceMode::Replace | PlaceMode::Retype);
    }
}

/// Counts an action against the player's rate limit, and tells whether it is within that.
pub fn try_action(world: &mut World, player: Entity, action: Action) -> bool {
    world.get_mut::<Actor>(player).is_some_and(|mut actor| actor.rate_limits[action as usize].take(1))
}

/// Whether the player has finished joining, and is not [`Incapacitated`].
pub fn can_act(world: &World, player: Entity) -> bool {
    world.get::<Player>(player).is_some_and(Player::is_playing) && world.get::<Incapacitated>(player).is_none()
}

/// Whether the entity is a player in creative mode.
pub fn is_creative(world: &World, player: Entity) -> bool {
    world.get::<Player>(player).is_some_and(|player| player.game_mode() == GameMode::Creative)
}

/// Whether a block that the player places may take another's place, as a player in creative mode can choose.
pub fn replaces_blocks(world: &World, player: Entity) -> bool {
    is_creative(world, player) && world.get::<Actor>(player).is_some_and(|actor| actor.replaces_blocks)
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

/// Whether the middle of a cell is within the player's [`reach`].
pub fn can_reach(world: &World, player: Entity, pos: BlockPos) -> bool {
    eye(world, player).is_some_and(|eye| eye.distance(pos.center()) <= reach(world, player))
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
