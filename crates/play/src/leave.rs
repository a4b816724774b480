//! The end of a player's visit.

use bevy_ecs::lifecycle::HookContext;
use bevy_ecs::prelude::*;
use bevy_ecs::world::DeferredWorld;
use hylith_ecs::{EntityRemoving, Raised};
use hylith_protocol::packets::{FormattedMessage, RemoveFromServerPlayerList};
use hylith_server::{Disconnected, Server, Session};
use hylith_world::{Chunks, WorldHandle};

use crate::files;
use crate::player::{Player, chat_line};
use crate::streaming::View;
use crate::travel;

pub(crate) fn remove_departed(world: &mut World, departed: &mut QueryState<(Entity, &Disconnected, &Player)>) {
    let departed: Vec<_> =
        departed.iter(world).map(|(entity, gone, player)| (entity, gone.close.clone(), player.is_joining())).collect();
    for (entity, close, was_joining) in departed {
        // The document is up to date before the session is dropped, which is what lets the player log in again.
        let Some(client) = travel::depart(world, entity).map(|traveller| traveller.session.client().clone()) else {
            continue;
        };
        let stage = if was_joining { " (it was entering the world)" } else { "" };
        tracing::info!("{} ({}) left: {close}{stage}", client.name, client.uuid);
        let server = world.resource::<Server>();
        server.save_quickly();
        server.broadcast(&RemoveFromServerPlayerList { players: vec![client.uuid] });
        if !was_joining {
            let left =
                FormattedMessage::translated("server.general.playerLeftWorld").with_param("username", &client.name);
            server.broadcast(&chat_line(left.with_param("world", world.resource::<WorldHandle>().name())));
        }
    }
}

/// Saves a player whose entity a plugin removes.
pub(crate) fn save_removed_player(world: &mut World, removing: &mut Raised<EntityRemoving>) {
    if world.get::<Player>(removing.entity).is_some_and(|player| !player.is_departing) {
        files::record(world, removing.entity);
        world.resource::<Server>().save_quickly();
    }
}

/// Tidies up when an entity goes that still has its session, which only a plugin brings about.
pub(crate) fn on_despawn(mut world: DeferredWorld<'_>, HookContext { entity, .. }: HookContext) {
    let Some(client) = world.get::<Session>(entity).map(Session::client) else { return };
    tracing::info!("{} ({}) left: a plugin removed their entity", client.name, client.uuid);
    world.resource::<Server>().broadcast(&RemoveFromServerPlayerList { players: vec![client.uuid] });
    let held: Vec<_> = world.get::<View>(entity).into_iter().flat_map(View::held).collect();
    for pos in held {
        world.resource_mut::<Chunks>().release(pos);
    }
}
