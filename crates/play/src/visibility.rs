//! What a player sees, and how they are seen.

use bevy_ecs::prelude::*;
use hylith_content::{Aabb, Content};
use hylith_ecs::Raised;
use hylith_physics::BoundingBox;
use hylith_protocol::packets::{ComponentUpdate, GameMode, InvulnerableUpdate};
use hylith_protocol::{Frames, Packet};
use hylith_replication::{SyncContext, Viewer};
use hylith_server::{ContentReloaded, Session};
use hylith_voxel::ChunkPos;
use hylith_world::Model;

use crate::Player;
use crate::streaming::View;
use crate::view_index::ViewIndex;

/// Sends a packet to every client that holds a column.
pub fn tell_column<P: Packet>(world: &mut World, pos: ChunkPos, packet: &P) {
    let Some(index) = world.get_resource::<ViewIndex>() else { return };
    let mut frames = None;
    for player in index.covering(pos).filter(|&player| has_column(world, player, pos)) {
        if let Some(session) = world.get::<Session>(player) {
            session.link().send_encoded(frames.get_or_insert_with(|| Frames::of(packet)));
        }
    }
}

/// Whether a player's client holds a column.
pub fn has_column(world: &World, player: Entity, pos: ChunkPos) -> bool {
    world.get::<View>(player).is_some_and(|view| view.has(pos))
}

/// A player sees entities as far as they see land.
pub(crate) fn update_viewers(mut players: Query<(&mut Viewer, &View, &Player)>) {
    for (mut viewer, view, player) in &mut players {
        viewer.range = 32.0 * f64::from(view.radius());
        viewer.sees_hidden = player.game_mode != GameMode::Adventure;
    }
}

pub(crate) fn update_for_clients(player: &Player, _: &SyncContext<'_>) -> Option<ComponentUpdate> {
    (player.game_mode == GameMode::Creative).then(|| InvulnerableUpdate {}.into())
}

/// The box of a player who has no `Model` of their own.
pub fn player_bounds(content: &Content) -> BoundingBox {
    let Aabb { min, max, .. } = content.model("Player").map_or(Aabb::UNIT, |model| model.hitbox);
    BoundingBox { min, max }
}

pub(crate) fn resize_players(world: &mut World, reload: &mut Raised<ContentReloaded>) {
    for mut bounds in world.query_filtered::<&mut BoundingBox, (With<Player>, Without<Model>)>().iter_mut(world) {
        bounds.set_if_neq(player_bounds(&reload.content));
    }
}
