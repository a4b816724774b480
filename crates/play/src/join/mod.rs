//! From the end of the setup to a playing client.

mod burst;
mod look;

use bevy_ecs::prelude::*;
use hylith_net::{Close, CloseCode};
use hylith_protocol::packets::*;
use hylith_server::{Server, Session};
use hylith_storage::PlayerDocument;
use hylith_voxel::{ChunkPos, SECTIONS};
use hylith_world::{Chunks, Spawn, TICKS_PER_SECOND, Tick, Transform, WorldHandle, WorldSettings};

use crate::chat::Lines;
use crate::files::{self, PlayerFiles};
use crate::movement::{Motion, Teleports};
use crate::player::{Player, Stage};
use crate::{player_list, teleport};

/// How long a client may take to be ready for chunks.
const READY_FOR_CHUNKS: u64 = 30 * TICKS_PER_SECOND as u64;
/// After this long the game starts even if the client has not said that it is ready.
const READY_FOR_GAMEPLAY: u64 = 10 * TICKS_PER_SECOND as u64;

/// Reads the player's file on a worker, and then takes them to the default world.
pub(crate) fn begin(server: &Server, files: &PlayerFiles, session: Session) {
    let (files, handle) = (files.clone(), server.clone());
    server.workers().compute(move || match files.load(handle.player_store(), session.client()) {
        Ok(document) => handle.default_world().run(move |world| find_place(world, session, document)),
        Err(error) => {
            tracing::error!("{} cannot join, and their file is left as it is: {error}", session.client().name);
            let text = "Your saved player cannot be read. The server's log tells its operator why.";
            session.link().close(Close::text(text).with_code(CloseCode::Crash));
        }
    });
}

/// Puts the player where they left, if that land is still there, and otherwise at the spawn point.
fn find_place(world: &mut World, session: Session, document: PlayerDocument) {
    let spawn = world.resource::<Spawn>().for_player(session.client().uuid);
    let Some((last, flying)) = files::last_place(&document, world.resource::<WorldHandle>().name()) else {
        return enter(world, session, document, spawn, false);
    };
    Chunks::when_loaded(world, ChunkPos::containing(last.position), move |world, loaded| match loaded {
        Ok(()) => enter(world, session, document, last, flying),
        Err(_) => enter(world, session, document, spawn, false),
    });
}

fn enter(world: &mut World, session: Session, document: PlayerDocument, transform: Transform, flying: bool) {
    let (server, handle) = (world.resource::<Server>(), world.resource::<WorldHandle>());
    let (client, link) = (session.client(), session.link());
    let place = transform.position;
    tracing::info!(
        "{} ({}) joined from {} at {:.1} {:.1} {:.1}",
        client.name,
        client.uuid,
        client.address,
        place.x,
        place.y,
        place.z
    );

    link.send_frames(&server.content().setup().server_tags());
    player_list::add(server, &session);
    link.send(&VoiceConfig { voice_enabled: false, sample_rate: 48_000, channels: 1, ..VoiceConfig::default() });
    link.send(&UpdateClientRuleVolumes { volumes: Some(Vec::new()) });
    let (min_section_y, max_section_y) = (Some(0), Some(SECTIONS as i32 - 1));
    link.send(&JoinWorld {
        clear_world: false,
        fade_in_out: false,
        world_uuid: handle.uuid(),
        min_section_y,
        max_section_y,
    });

    let game_mode = files::game_mode(&document)
        .or(world.resource::<WorldSettings>().game_mode)
        .unwrap_or(server.config().default_game_mode);
    let flying = flying && game_mode == GameMode::Creative;
    let player = Player { stage: Stage::Joining, since: world.resource::<Tick>().number, game_mode, document };
    let motion = Motion(MovementStates { idle: true, horizontal_idle: true, flying, ..MovementStates::default() });
    let (view, lines) = (crate::streaming::View::new(client, server.config()), Lines::default());
    world.spawn((session, player, transform, motion, Teleports::default(), view, lines));
}

pub(crate) fn on_ready(world: &mut World, entity: Entity, ready: &ClientReady) {
    if ready.ready_for_chunks && advance(world, entity, Stage::Joining, Stage::Loading) {
        burst::send(world, entity);
    }
    if ready.ready_for_gameplay {
        start_playing(world, entity);
    }
}

pub(crate) fn keep_going(players: Query<(Entity, &Player, &Session)>, tick: Res<Tick>, mut commands: Commands) {
    for (entity, player, session) in &players {
        match (player.stage, tick.number - player.since) {
            (Stage::Joining, READY_FOR_CHUNKS..) => {
                session.link().close(Close::text("Timed out waiting for ClientReady.").with_code(CloseCode::Timeout));
            }
            (Stage::Loading, READY_FOR_GAMEPLAY..) => {
                commands.queue(move |world: &mut World| start_playing(world, entity))
            }
            _ => {}
        }
    }
}

fn start_playing(world: &mut World, entity: Entity) {
    if !advance(world, entity, Stage::Loading, Stage::Playing) {
        return;
    }
    if let Some(&transform) = world.get::<Transform>(entity) {
        teleport(world, entity, transform);
    }
    if let Some(session) = world.get::<Session>(entity) {
        player_list::place(world.resource(), session, world.resource::<WorldHandle>().uuid());
        session.link().send(&BuilderToolsEnabledTools { tool_ids: Some(Vec::new()) });
    }
}

/// Moves a player on to the stage `to`, if they are at `from`.
fn advance(world: &mut World, entity: Entity, from: Stage, to: Stage) -> bool {
    let now = world.resource::<Tick>().number;
    let player = world.get_mut::<Player>(entity).filter(|player| player.stage == from);
    player.map(|mut player| (player.stage, player.since) = (to, now)).is_some()
}
