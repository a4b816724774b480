//! A dead player's way back.

use bevy_ecs::prelude::*;
use glam::DVec3;
use hylith_content::{Content, RespawnController};
use hylith_ecs::Delta;
use hylith_physics::{BlockView, VOID_HEIGHT};
use hylith_play::{Player, PlayerData, actor, teleport};
use hylith_protocol::packets::*;
use hylith_replication::{StatusAnimation, play_animation};
use hylith_server::{Server, Session};
use hylith_voxel::{BlockPos, ChunkPos};
use hylith_world::{Chunks, Spawn, Transform, WorldHandle, WorldSettings};

use crate::{Dead, Living, hazards, kill, player_stats};

/// The seconds for which nothing hurts a player after a respawn.
const IMMUNITY_SECONDS: f32 = 3.0;
/// The seconds after which a player who gets no screen respawns.
const RESPAWN_SECONDS: f32 = 3.0;
/// How many blocks from a bed a player may respawn.
const MAX_BED_DISTANCE: i32 = 2;
const PAGE: &str = "Pages/RespawnPage.ui";

/// On a dead player: what they wait for.
#[derive(Component, Clone, Copy, PartialEq)]
pub(crate) enum Respawning {
    /// Their click on the respawn screen.
    OnClick,
    /// So many seconds.
    After(f32),
}

/// A bed that a player has claimed.
struct Bed {
    position: DVec3,
    /// Where they get up, if there is room.
    beside: DVec3,
}

/// The text of the base game's respawn screen, if clients have it and it has the button.
pub(crate) struct RespawnPage(Option<String>);

impl RespawnPage {
    pub(crate) fn of(content: &Content) -> Self {
        Self(content.setup().custom_ui(PAGE).filter(|text| text.contains("#RespawnButton")))
    }

    /// A client fails on a selector that its file lacks, so each is looked for first.
    fn packet(&self) -> Option<CustomPage> {
        let (text, some) = (self.0.as_ref()?, |text: &str| Some(text.to_owned()));
        let append =
            CustomUICommand { r#type: CustomUICommandType::Append, selector: None, data: None, text: some(PAGE) };
        let changes = [
            ("#DeathReason", "TextSpans", r#"{"0":{"RawText":"You died"}}"#),
            ("#DeathData", "Visible", r#"{"0":false}"#),
        ];
        let changes = changes.into_iter().filter(|(element, ..)| text.contains(element)).map(|(element, key, data)| {
            let selector = Some(format!("{element}.{key}"));
            CustomUICommand { r#type: CustomUICommandType::Set, selector, data: some(data), text: None }
        });
        let button = CustomUIEventBinding {
            r#type: CustomUIEventBindingType::Activating,
            selector: some("#RespawnButton"),
            data: some(r#"{"Action":"Respawn"}"#),
            locks_interface: true,
        };
        Some(CustomPage {
            key: some("com.hypixel.hytale.server.core.entity.entities.player.pages.RespawnPage"),
            is_initial: true,
            clear: true,
            lifetime: CustomPageLifetime::CantClose,
            commands: Some([append].into_iter().chain(changes).collect()),
            event_bindings: Some(vec![button]),
        })
    }
}

/// Shows a player who has just died the respawn screen, or starts their wait.
pub(crate) fn begin(world: &mut World, player: Entity) {
    let page = world.resource::<Server>().shared::<RespawnPage>().and_then(|page| page.packet());
    let respawning = match (page, actor::link(world, player)) {
        (Some(page), Some(link)) => {
            link.send(&page);
            Respawning::OnClick
        }
        _ => {
            actor::tell_error(world, player, "You died.");
            Respawning::After(RESPAWN_SECONDS)
        }
    };
    if let Ok(mut player) = world.get_entity_mut(player) {
        player.insert((respawning, StatusAnimation("Death".into())));
    }
}

pub(crate) fn on_page_event(world: &mut World, player: Entity, event: &CustomPageEvent) {
    if event.r#type != CustomPageEventType::Acknowledge && world.get(player) == Some(&Respawning::OnClick) {
        respawn(world, player);
    }
}

type Mortal = (Entity, &'static Transform, Option<&'static mut Respawning>);

pub(crate) fn run(mut players: Query<Mortal, With<Player>>, delta: Res<Delta>, mut commands: Commands) {
    for (player, transform, respawning) in &mut players {
        match respawning.map(Mut::into_inner) {
            None if transform.position.y < VOID_HEIGHT => {
                commands.queue(move |world: &mut World| kill(world, player, "OutOfWorld", None));
            }
            Some(Respawning::After(seconds)) => {
                *seconds -= delta.0.as_secs_f32();
                if *seconds <= 0.0 {
                    commands.queue(move |world: &mut World| respawn(world, player));
                }
            }
            _ => {}
        }
    }
}

fn respawn(world: &mut World, player: Entity) {
    let Ok(mut entity) = world.get_entity_mut(player) else { return };
    let Some(respawning) = entity.take::<Respawning>() else { return };
    entity.remove::<(Dead, actor::Incapacitated, StatusAnimation)>();
    play_animation(world, player, AnimationSlot::Status, None);
    revive(world, player);
    if respawning == Respawning::OnClick
        && let Some(link) = actor::link(world, player)
    {
        link.send(&SetPage { page: Page::None, can_close_through_interaction: false });
    }
}

/// Resets a player's stats, and takes them to their nearest bed that has room and air, or else to the world's spawn.
pub(crate) fn revive(world: &mut World, player: Entity) {
    player_stats::reset(world, player);
    if let Some(mut living) = world.get_mut::<Living>(player) {
        living.immunity = IMMUNITY_SECONDS;
    }
    let Ok((own, transform)) = world.entity(player).get_components::<(Option<&PlayerData>, &Transform)>() else {
        return;
    };
    let mut beds = Vec::new();
    if world.resource::<WorldSettings>().death.respawn_controller == RespawnController::HomeOrSpawnPoint {
        for point in own.map(|own| own.respawn_points(world.resource::<WorldHandle>().name())).unwrap_or_default() {
            beds.push(Bed { position: point.bed.center() - 0.5, beside: point.position });
        }
    }
    let distance = |bed: &Bed| (bed.position - transform.position).with_y(0.0).length();
    beds.sort_by(|a, b| distance(b).total_cmp(&distance(a)));
    go_to_a_bed(world, player, beds);
}

/// Tries the beds from the last to the first, loading the land of each, and then the spawn point.
fn go_to_a_bed(world: &mut World, player: Entity, mut beds: Vec<Bed>) {
    let Some(bed) = beds.pop() else {
        if let Some(session) = world.get::<Session>(player) {
            let spawn = world.resource::<Spawn>().for_player(session.client().uuid);
            teleport(world, player, spawn);
        }
        return;
    };
    Chunks::when_loaded(world, ChunkPos::containing(bed.beside), move |world, loaded| {
        if let Some(feet) = bed.free_spot(world.resource()) {
            return teleport(world, player, Transform::at(feet));
        }
        let DVec3 { x, y, z } = bed.position;
        let why = if loaded.is_ok() { "has no room or no air" } else { "is on land that is missing" };
        actor::tell_error(world, player, &format!("Your bed at {x:.0} {y:.0} {z:.0} {why}."));
        go_to_a_bed(world, player, beds);
    });
}

impl Bed {
    /// The stored place, or else the nearest cell round the bed that has room and air.
    fn free_spot(&self, chunks: &Chunks) -> Option<DVec3> {
        let mut candidates = vec![self.beside];
        for distance in 1..=MAX_BED_DISTANCE {
            for x in -distance..=distance {
                for z in (-distance..=distance).filter(|z| x.abs().max(z.abs()) == distance) {
                    candidates.push(self.position.floor() + DVec3::new(f64::from(x) + 0.5, 0.0, f64::from(z) + 0.5));
                }
            }
        }
        let content = chunks.content();
        let blocks = BlockView::loaded(chunks, &content);
        candidates.into_iter().find(|&feet| {
            blocks.column(ChunkPos::containing(feet)).is_some()
                && [0.5, 1.5].iter().all(|height| !blocks.is_wall(BlockPos::containing(feet + DVec3::Y * height)))
                && hazards::lack_of_air(&blocks, feet).is_none()
        })
    }
}
