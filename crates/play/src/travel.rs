//! Players on their way into a world: after the login, and from one world to another.

use bevy_ecs::prelude::*;
use hylith_ecs::{Raised, RemoveReason, Store};
use hylith_net::Close;
use hylith_server::{Server, Session};
use hylith_storage::PlayerDocument;
use hylith_world::{Transform, WorldHandle, WorldStopping};

use crate::chat::ChatQueue;
use crate::streaming::View;
use crate::{Player, files, join};

/// A player who is in no world.
pub(crate) struct Traveller {
    pub(crate) session: Session,
    pub(crate) document: PlayerDocument,
    pub(crate) view: View,
    pub(crate) lines: ChatQueue,
    pub(crate) place: Option<Transform>,
    /// Whether their client has been in a world on this connection.
    pub(crate) has_played: bool,
}

/// Carries a traveller through the tasks and callbacks of their arrival. If their world stops before it lets them in, and so drops this,
/// they go to the default world. If letting them in panics, they are disconnected.
pub(crate) struct TransitGuard(Option<Traveller>, Server);

impl Traveller {
    /// Takes them to a world, or to the default one if that is stopping or `None`.
    pub(crate) fn go(self, server: &Server, world: Option<WorldHandle>) {
        match world.filter(|world| !world.is_stopping()).or_else(|| server.default_world()) {
            Some(world) => {
                let guard = TransitGuard(Some(self), server.clone());
                world.run(move |world| join::arrive(world, guard));
            }
            None => self.disconnect(server, "The world has stopped. Please join again in a moment."),
        }
    }

    pub(crate) fn disconnect(self, server: &Server, why: &str) {
        self.session.link().close(Close::text(why));
        server.broadcast(&hylith_protocol::packets::RemoveFromServerPlayerList {
            players: vec![self.session.client().uuid],
        });
    }
}

impl TransitGuard {
    pub(crate) fn traveller(&self) -> Option<&Traveller> {
        self.0.as_ref()
    }

    pub(crate) fn into_traveller(mut self) -> Option<Traveller> {
        self.0.take()
    }
}

impl Drop for TransitGuard {
    fn drop(&mut self) {
        match self.0.take() {
            // In the default world, another try would fail in the same way in every tick.
            Some(traveller) if std::thread::panicking() => {
                traveller.disconnect(&self.1, "The server failed to let you in. Its log has the cause.")
            }
            Some(traveller) => Traveller { place: None, ..traveller }.go(&self.1, None),
            None => {}
        }
    }
}

/// Moves a player to another world, at `place` or else where they last were there. Their saved components go with
/// them; the entity here is removed as unloaded. It tells whether `player` was a player.
pub fn move_to_world(world: &mut World, player: Entity, to: &WorldHandle, place: Option<Transform>) -> bool {
    let server = world.resource::<Server>().clone();
    let Some(traveller) = depart(world, player) else { return false };
    Traveller { place, ..traveller }.go(&server, Some(to.clone()));
    true
}

/// Moves every player of a world to another, and tells how many there were.
pub fn drain_players(world: &mut World, to: &WorldHandle) -> usize {
    players(world).into_iter().filter(|&player| move_to_world(world, player, to, None)).count()
}

/// Takes a player out of the world, with their document up to date.
pub(crate) fn depart(world: &mut World, player: Entity) -> Option<Traveller> {
    world.get_mut::<Player>(player)?.is_departing = true;
    let take = |world: &mut World| {
        let snapshot = files::record(world, player)?;
        // If a plugin's component has spoiled the document, they go on with the one with which they came.
        let document = snapshot.document().unwrap_or(world.get::<Player>(player)?.document()).clone();
        let (session, mut view, lines) = world.get_entity_mut(player).ok()?.take::<(Session, View, ChatQueue)>()?;
        view.release(&mut world.resource_mut());
        Some(Traveller { session, document, view, lines, place: None, has_played: true })
    };
    world.remove_entity_with(player, RemoveReason::Unload, take)?
}

pub(crate) fn evacuate(world: &mut World, _: &mut Raised<WorldStopping>) {
    let server = world.resource::<Server>().clone();
    if !server.is_stopping() {
        for traveller in players(world).into_iter().filter_map(|player| depart(world, player)) {
            crate::player::send_error(traveller.session.link(), "The world that you were in has closed.");
            traveller.go(&server, None);
        }
    }
}

fn players(world: &mut World) -> Vec<Entity> {
    world.query_filtered::<Entity, With<Player>>().iter(world).collect()
}
