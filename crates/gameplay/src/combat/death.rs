//! A player's death, and their way back.

use bevy_ecs::prelude::*;
use glam::DVec3;
use hylith_content::{Content, ItemsLossMode, RespawnController};
use hylith_ecs::{Delta, GameEvent, Store};
use hylith_npc::Mind;
use hylith_play::{Health, Player, StatusAnimation, teleport};
use hylith_protocol::packets::*;
use hylith_server::{Server, Session, broadcast};
use hylith_voxel::ChunkPos;
use hylith_world::{Chunks, Effects, Spawn, Transform, WorldHandle, WorldSettings};

use super::damage::animate;
use super::{hazards, stats};
use crate::actor::{self, Actor};
use crate::blocks::{chest, is_wall};
use crate::items::dropped;
use crate::{Inventory, Section, chains, visitor};

/// Below this a player dies, in any game mode.
const VOID: f64 = -32.0;
/// The seconds for which nothing hurts a player after a respawn, and after which one who gets no screen respawns.
const IMMUNITY: f32 = 3.0;
const WAIT: f32 = 3.0;
const PAGE: &str = "Pages/RespawnPage.ui";

/// On a player who has died and has not respawned yet.
#[derive(Component, Debug)]
pub struct Dead {
    /// The seconds until they respawn by themselves, unless they have a screen for that.
    wait: Option<f32>,
}

/// A player has died. Their items have already dropped.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct PlayerDeath {
    /// The player.
    pub player: Entity,
    /// The cause of the last damage.
    pub cause: String,
    /// Who did it, unless it was the surroundings.
    pub by: Option<Entity>,
}

impl GameEvent for PlayerDeath {
    fn entity(&self) -> Option<Entity> {
        Some(self.player)
    }
}

/// The text of the base game's respawn screen, if clients have it and it has the button.
pub(crate) struct RespawnPage(Option<String>);

impl RespawnPage {
    pub(crate) fn of(content: &Content) -> Self {
        let is_page = |name: &str| name.strip_prefix("UI/Custom/") == Some(PAGE);
        let bytes =
            content.setup().common_files().iter().find(|file| is_page(file.name())).and_then(|file| file.read().ok());
        Self(
            bytes
                .map(|bytes| hylith_text::decode_lossy(&bytes).text.into_owned())
                .filter(|text| text.contains("#RespawnButton")),
        )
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

pub(crate) fn kill(world: &mut World, player: Entity, cause: &str, by: Option<Entity>) {
    let Some(link) = actor::link(world, player).filter(|_| actor::is_active(world, player)) else { return };
    let page = world.resource::<Server>().shared::<RespawnPage>().and_then(|page| page.packet());
    chains::cancel_all(world, player);
    chest::close(world, player);
    let mut entity = world.entity_mut(player);
    entity.insert((Dead { wait: page.is_none().then_some(WAIT) }, StatusAnimation("Death".into())));
    entity.get_mut::<Health>().into_iter().for_each(|mut health| health.value = 0.0);
    entity.get_mut::<Effects>().into_iter().for_each(|mut effects| effects.active.clear());
    // A visitor could not pick their items up again.
    if !actor::is_creative(world, player) && !visitor::is_visitor(world, player) {
        take_toll(world, player);
    }
    match page {
        Some(page) => link.send(&page),
        None => actor::complain(world, player, "You died."),
    }
    let [decedent, killer] = [Some(player), by].map(|entity| name(world, entity?));
    tracing::info!("{} died: {cause}", decedent.clone().unwrap_or_default());
    broadcast(world, &KillFeedMessage { killer, decedent, icon: None });
    world.raise(PlayerDeath { player, cause: cause.into(), by });
}

fn name(world: &World, entity: Entity) -> Option<FormattedMessage> {
    let role = || Some(FormattedMessage::translated(&world.get::<Mind>(entity)?.role().name_key));
    world.get::<Session>(entity).map(|session| FormattedMessage::text(&session.client().name)).or_else(role)
}

/// Wears the player's items, and drops those that the world's rule asks for. Builder tools stay.
fn take_toll(world: &mut World, player: Entity) {
    let (content, rule) = (world.resource::<Server>().content(), world.resource::<WorldSettings>().death.clone());
    let Some((&Transform { position, .. }, mut lost)) = world.get(player).zip(Some(Vec::new())) else { return };
    let Some(mut inventory) = world.get_mut::<Inventory>(player) else { return };
    for section in Section::ALL.into_iter().filter(|&section| section != Section::Tools) {
        for slot in inventory[section].usable(&content) {
            let Some(stack) = inventory[section].get_mut(slot) else { continue };
            let Some(item) = content.item(&stack.id) else { continue };
            if item.wears_on_death {
                stack.wear(stack.max_durability * rule.items_durability_loss_percentage / 100.0);
            }
            let share = (f64::from(stack.quantity) * rule.items_amount_loss_percentage / 100.0) as i32;
            let count = match rule.items_loss_mode {
                ItemsLossMode::All => stack.quantity,
                ItemsLossMode::Configured if item.drops_on_death && rule.items_amount_loss_percentage > 0.0 => {
                    share.max(1)
                }
                _ => 0,
            };
            lost.extend(inventory[section].take(slot, count));
        }
    }
    dropped::scatter(world, &lost, position + DVec3::Y);
}

pub(crate) fn on_page_event(world: &mut World, player: Entity, event: &CustomPageEvent) {
    if event.r#type != CustomPageEventType::Acknowledge
        && world.get::<Dead>(player).is_some_and(|dead| dead.wait.is_none())
    {
        respawn(world, player);
    }
}

type Mortal = (Entity, &'static Transform, Option<&'static mut Dead>);

pub(crate) fn run(mut players: Query<Mortal, With<Player>>, delta: Res<Delta>, mut commands: Commands) {
    for (player, transform, dead) in &mut players {
        match dead.map(|dead| &mut dead.into_inner().wait) {
            None if transform.position.y < VOID => {
                commands.queue(move |world: &mut World| kill(world, player, "OutOfWorld", None))
            }
            Some(Some(wait)) => {
                *wait -= delta.0.as_secs_f32();
                if *wait <= 0.0 {
                    commands.queue(move |world: &mut World| respawn(world, player));
                }
            }
            _ => {}
        }
    }
}

fn respawn(world: &mut World, player: Entity) {
    let Some((dead, _)) = world.entity_mut(player).take::<(Dead, StatusAnimation)>() else { return };
    animate(world, player, AnimationSlot::Status, None);
    revive(world, player);
    let link = actor::link(world, player).filter(|_| dead.wait.is_none());
    link.inspect(|link| link.send(&SetPage { page: Page::None, can_close_through_interaction: false }));
}

/// Resets a player's stats, and takes them to their nearest bed that has room and air, or else to the world's spawn.
pub(super) fn revive(world: &mut World, player: Entity) {
    stats::reset(world, player);
    world.get_mut::<Actor>(player).into_iter().for_each(|mut actor| actor.immunity = IMMUNITY);
    let Ok((own, place)) = world.entity(player).get_components::<(&Player, &Transform)>() else { return };
    let mut beds = own.document().respawn_points(world.resource::<WorldHandle>().name());
    let has_homes = world.resource::<WorldSettings>().death.respawn_controller == RespawnController::HomeOrSpawnPoint;
    beds.retain(|&(bed, beside)| has_homes && Transform::is_possible(bed) && Transform::is_possible(beside));
    let distance = |&(bed, _): &(DVec3, DVec3)| (bed - place.position).with_y(0.0).length();
    beds.sort_by(|a, b| distance(b).total_cmp(&distance(a)));
    go_home(world, player, beds);
}

/// Tries the beds from the last to the first.
fn go_home(world: &mut World, player: Entity, mut beds: Vec<(DVec3, DVec3)>) {
    let Some((bed, beside)) = beds.pop() else {
        let spawn = world.get::<Session>(player).map(|own| world.resource::<Spawn>().for_player(own.client().uuid));
        return spawn.into_iter().for_each(|spawn| teleport(world, player, spawn));
    };
    Chunks::when_loaded(world, ChunkPos::containing(beside), move |world, loaded| {
        let chunks = world.resource::<Chunks>();
        let content = chunks.content();
        let ring = |r: i32| {
            (-r..=r).flat_map(move |x| (-r..=r).map(move |z| (x, z))).filter(move |(x, z)| x.abs().max(z.abs()) == r)
        };
        let round =
            ring(1).chain(ring(2)).map(|(x, z)| bed.floor() + DVec3::new(f64::from(x) + 0.5, 0.0, f64::from(z) + 0.5));
        let has_room = |&feet: &DVec3| {
            chunks.column(ChunkPos::containing(feet)).is_some()
                && [0.5, 1.5].iter().all(|height| !is_wall(chunks, &content, feet + DVec3::Y * height))
                && hazards::lack_of_air(chunks, &content, feet).is_none()
        };
        match [beside].into_iter().chain(round).find(has_room) {
            Some(feet) => teleport(world, player, Transform::at(feet)),
            None => {
                let DVec3 { x, y, z } = bed;
                let why = if loaded.is_ok() { "has no room or no air" } else { "is on land that is missing" };
                actor::complain(world, player, &format!("Your bed at {x:.0} {y:.0} {z:.0} {why}."));
                go_home(world, player, beds);
            }
        }
    });
}
