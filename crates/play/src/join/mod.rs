//! From the end of the setup to a playing client.

mod welcome;

use bevy_ecs::prelude::*;
use glam::DVec3;
use hylith_ecs::{AddReason, Store};
use hylith_net::{Close, CloseCode};
use hylith_protocol::packets::*;
use hylith_replication::Motion;
use hylith_server::{Server, Session};
use hylith_storage::json_to_bson;
use hylith_voxel::{ChunkPos, SECTIONS};
use hylith_world::{
    Chunks, DisplayName, EntityUuid, Nameplate, NotSaved, Spawn, TICKS_PER_SECOND, Tick, Transform, Unavailable,
    WorldHandle, WorldSettings,
};

use crate::chat::ChatQueue;
use crate::files::{self, PlayerFiles};
use crate::movement::Teleports;
use crate::player::{Player, Stage, send_error};
use crate::streaming::View;
use crate::travel::{TransitGuard, Traveller};
use crate::{PlayerJoin, player_list, teleport, visibility};

/// How many ticks a client may take to be ready for chunks.
const READY_FOR_CHUNKS_TIMEOUT: u64 = 30 * TICKS_PER_SECOND as u64;
/// After this many ticks the game starts even if the client has not said that it is ready.
const READY_FOR_GAMEPLAY_TIMEOUT: u64 = 10 * TICKS_PER_SECOND as u64;

/// How many players a world lets in in one tick. Each is announced to all the others.
const MAX_JOINS_PER_TICK: u32 = 2;

/// The last tick in which players were let in, and how many.
#[derive(Resource, Default)]
pub(crate) struct JoinCount {
    tick: u64,
    count: u32,
}

/// Where and how a player enters a world.
struct Arrival {
    place: Transform,
    flying: bool,
    notice: Option<MoveNotice>,
}

/// On a player who could not be put where they belong. It holds what they are told once their client shows the chat.
#[derive(Component)]
struct MoveNotice(String);

/// Reads the player's file on a worker, and then takes them to the world that they left, or to the default one.
pub(crate) fn begin(server: &Server, files: &PlayerFiles, session: Session) {
    let (files, handle) = (files.clone(), server.clone());
    server.workers().compute(move || match files.load(handle.player_store(), session.client()) {
        Ok(document) => {
            let (world, view) = (
                document.last_world().and_then(|name| handle.world(name)),
                View::new(session.client(), handle.config()),
            );
            Traveller { session, document, view, lines: ChatQueue::default(), place: None, has_played: false }
                .go(&handle, world);
        }
        Err(error) => {
            tracing::error!("{} cannot join, and their file is left as it is: {error}", session.client().name);
            let text = "Your saved player cannot be read. The server's log tells its operator why.";
            session.link().close(Close::text(text).with_code(CloseCode::Crash));
        }
    });
}

/// Puts the player where they are sent or where they left, if that land is there, and otherwise at the spawn point.
pub(crate) fn arrive(world: &mut World, guard: TransitGuard) {
    let Some(traveller) = guard.traveller() else { return };
    let spawn = world.resource::<Spawn>().for_player(traveller.session.client().uuid);
    let sent = traveller.place.filter(|place| Transform::is_possible(place.position)).map(|place| (place, false));
    let wanted = sent.or_else(|| files::last_place(&traveller.document, world.resource::<WorldHandle>().name()));
    let Some((place, flying)) = wanted else {
        return admit(world, guard, Arrival { place: spawn, flying: false, notice: None });
    };
    let name = traveller.session.client().name.clone();
    Chunks::when_loaded(world, ChunkPos::containing(place.position), move |world, loaded| {
        let Err(why) = loaded else { return admit(world, guard, Arrival { place, flying, notice: None }) };
        let DVec3 { x, y, z } = place.position;
        let here = world.resource::<WorldHandle>().name();
        tracing::warn!("{name} was at {x:.1} {y:.1} {z:.1} in {here}, and is put at the spawn point: {why}");
        let state =
            if matches!(why, Unavailable::BeyondEdge(_)) { "is not stored on this server" } else { "is damaged" };
        let notice = format!("The land at {x:.0} {y:.0} {z:.0} {state}, so you were moved to the spawn point.");
        admit(world, guard, Arrival { place: spawn, flying: false, notice: Some(MoveNotice(notice)) });
    });
}

fn admit(world: &mut World, guard: TransitGuard, mut arrival: Arrival) {
    let (server, handle) = (world.resource::<Server>().clone(), world.resource::<WorldHandle>().clone());
    let (now, mut admitted) = (world.resource::<Tick>().number, world.resource_mut::<JoinCount>());
    if handle.is_stopping() {
        // Dropping the guard sends the player on to the default world.
        return;
    }
    *admitted = JoinCount { tick: now, count: if admitted.tick == now { admitted.count + 1 } else { 1 } };
    if admitted.count > MAX_JOINS_PER_TICK {
        return handle.run(move |world| admit(world, guard, arrival));
    }
    let Some(traveller) = guard.into_traveller() else { return };
    let refusal = "You may not enter that world.".into();
    let join = world.raise(PlayerJoin { client: traveller.session.client().clone(), place: arrival.place, refusal });
    if !join.is_cancelled() {
        if Transform::is_possible(join.place.position) {
            arrival.place = join.place;
        }
        enter(world, traveller, arrival);
    } else if server.default_world().is_some_and(|default| default.name() != handle.name()) {
        send_error(traveller.session.link(), &join.refusal);
        Traveller { place: None, ..traveller }.go(&server, None);
    } else {
        traveller.disconnect(&server, &join.refusal);
    }
}

fn enter(
    world: &mut World,
    Traveller { session, document, view, lines, has_played, .. }: Traveller,
    Arrival { place: transform, flying, notice }: Arrival,
) {
    let (server, handle) = (world.resource::<Server>(), world.resource::<WorldHandle>());
    let (client, link) = (session.client().clone(), session.link());
    tracing::info!(
        "{} ({}) joined {} from {} at {:.1}",
        client.name,
        client.uuid,
        handle.name(),
        client.address,
        transform.position
    );
    session.set_world(handle);
    if has_played {
        link.send(&ClearChunks {});
    } else {
        link.send_frames(&server.content().setup().server_tags());
        player_list::add(server, &session);
        link.send(&VoiceConfig { voice_enabled: false, sample_rate: 48_000, channels: 1, ..VoiceConfig::default() });
        link.send(&UpdateClientRuleVolumes { volumes: Some(Vec::new()) });
    }
    let (min_section_y, max_section_y) = (Some(0), Some(SECTIONS as i32 - 1));
    link.send(&JoinWorld {
        clear_world: has_played,
        fade_in_out: has_played,
        world_uuid: handle.uuid(),
        min_section_y,
        max_section_y,
    });
    if has_played {
        // A `ClientReady` for the world before may still be on its way, and chunks sent on that would be cleared.
        link.fence();
    }

    let game_mode = files::game_mode(&document)
        .or(world.resource::<WorldSettings>().game_mode)
        .unwrap_or(server.config().default_game_mode);
    let flying = flying && game_mode == GameMode::Creative;
    let motion = Motion(MovementStates { idle: true, horizontal_idle: true, flying, ..MovementStates::default() });
    let holder = json_to_bson(document.json()).as_document().cloned().unwrap_or_default();
    let reason = if document.last_world().is_some() { AddReason::Load } else { AddReason::Spawn };
    let since = world.resource::<Tick>().number;
    let player = Player {
        stage: Stage::Joining,
        since,
        game_mode,
        has_chosen_mode: false,
        builder_tools: Vec::new(),
        is_departing: false,
        document,
        recorded: None,
    };
    let bounds = visibility::player_bounds(&server.content());
    let identity = (EntityUuid(client.uuid), Nameplate(client.name.clone()), DisplayName(client.name), NotSaved);
    let entity = world.load_entity(
        holder,
        (session, player, transform, bounds, motion, Teleports::default(), view, lines, identity),
        reason,
    );
    let Some(entity) = entity else { return };
    if let Some(skin) = client.skin {
        world.entity_mut(entity).insert_if_new(hylith_world::PlayerSkin(skin));
    }
    if let Some(notice) = notice {
        world.entity_mut(entity).insert(notice);
    }
}

pub(crate) fn on_ready(world: &mut World, entity: Entity, ready: &ClientReady) {
    if ready.ready_for_chunks && advance(world, entity, Stage::Joining, Stage::Loading) {
        welcome::send(world, entity);
    }
    if ready.ready_for_gameplay {
        start_playing(world, entity);
    }
}

pub(crate) fn check_timeouts(players: Query<(Entity, &Player, &Session)>, tick: Res<Tick>, mut commands: Commands) {
    for (entity, player, session) in &players {
        match (player.stage, tick.number - player.since) {
            (Stage::Joining, READY_FOR_CHUNKS_TIMEOUT..) => {
                session.link().close(Close::text("Timed out waiting for ClientReady.").with_code(CloseCode::Timeout));
            }
            (Stage::Loading, READY_FOR_GAMEPLAY_TIMEOUT..) => {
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
    if let Some((session, player)) = world.get::<Session>(entity).zip(world.get::<Player>(entity)) {
        player_list::place(world.resource(), session, world.resource::<WorldHandle>().uuid());
        session.link().send(&BuilderToolsEnabledTools { tool_ids: Some(player.builder_tools.clone()) });
    }
    if let Some(MoveNotice(text)) = world.entity_mut(entity).take()
        && let Some(session) = world.get::<Session>(entity)
    {
        send_error(session.link(), &text);
    }
}

/// Moves a player on to the stage `to`, and tells whether they were at `from`. If not, nothing changes.
fn advance(world: &mut World, entity: Entity, from: Stage, to: Stage) -> bool {
    let now = world.resource::<Tick>().number;
    match world.get_mut::<Player>(entity) {
        Some(mut player) if player.stage == from => {
            (player.stage, player.since) = (to, now);
            true
        }
        _ => false,
    }
}
