#![doc = include_str!("../README.md")]

mod connection;
mod document;
mod error;
mod export;
mod files;
mod kinds;
mod pack_view;
mod service;

use bevy_ecs::prelude::*;
use hylith_net::Close;
use hylith_protocol::packets::{
    AssetEditorAuthorization, AssetEditorInitialize, AssetEditorUpdateJsonAsset, ClientType, FormattedMessage,
};
use hylith_server::{Plugin, Server, ServerScope, Session, WorldScope};

use crate::service::{Job, JobQueue};

/// The permission to use the editor.
pub const PERMISSION: &str = "hytale.editor.asset";

/// Lets the game's asset editor connect, and edit the packs that are folders in a mods folder.
#[derive(Clone, Copy, Debug, Default)]
#[non_exhaustive]
pub struct EditorPlugin {}

impl Plugin for EditorPlugin {
    fn build_server(&self, server: &mut ServerScope<'_>) {
        let (queue, jobs) = JobQueue::new();
        server.share(queue.clone());
        server.add_task(|server| service::work(server, jobs));
        server.add_admission_check(async |server: Server, client: hylith_net::Client| {
            let is_allowed = client.kind != ClientType::Editor || server.allows(client.uuid, PERMISSION);
            if is_allowed { Ok(()) } else { Err(denied()) }
        });
        let own = queue.clone();
        server.on_reload(move |_, reload| own.send(Job::Reloaded(reload.clone())));
        server.set_connection_handler(ClientType::Editor, move |_, session| {
            // Without a runtime there is no connection either, and dropping the session ends it.
            if let Ok(runtime) = tokio::runtime::Handle::try_current() {
                runtime.spawn(connection::serve(queue.clone(), session));
            }
        });
    }

    fn build_world(&self, scope: &mut WorldScope<'_>) {
        scope.on_packet(|world, player, _: &AssetEditorInitialize| {
            if let Some(session) = world.get::<Session>(player) {
                let can_use = world.resource::<Server>().allows(session.client().uuid, PERMISSION);
                session.link().send(&AssetEditorAuthorization { can_use });
            }
        });
        scope.on_packet(update_from_the_game);
    }
}

fn update_from_the_game(world: &mut World, player: Entity, update: &AssetEditorUpdateJsonAsset) {
    let server = world.resource::<Server>();
    let (Some(session), Some(queue)) = (world.get::<Session>(player), server.shared::<JobQueue>()) else { return };
    let queued = if server.allows(session.client().uuid, PERMISSION) {
        queue.request_from_player(session, update.clone().into())
    } else {
        Err(error::game_error("usageDenied"))
    };
    queued.unwrap_or_else(|error| error.send_to(session.link(), Some(update.token)));
}

fn denied() -> Close {
    Close::because(FormattedMessage::translated("server.assetEditor.messages.usageDenied"))
}
