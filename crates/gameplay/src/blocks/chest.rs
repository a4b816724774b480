//! Chests, and the windows through which players see into them.

use std::ops::{Deref, DerefMut};

use bevy_ecs::prelude::*;
use bson::Bson;
use hylith_ecs::{EntityRemoving, Raised, RemoveReason, Stored};
use hylith_protocol::packets::*;
use hylith_server::Server;
use hylith_voxel::BlockPos;
use hylith_world::{BlockEntity, Chunks};
use serde_json::json;

use super::{is_reserved, set_state};
use crate::actor::{self, Actor};
use crate::items::{dropped, saved};
use crate::{Container, Stack, visitor};

/// The items in a block, on its block entity. It dereferences to its [`Container`], and is saved in the game's form.
///
/// When the block is removed, the items drop. To remove one without that, give its entity [`NoSpill`] first.
#[derive(Component, Clone, Debug, PartialEq)]
pub struct Chest {
    pub(crate) container: Container,
    pub(crate) saved_as: &'static str,
}

/// On a block entity whose items do not drop when it is removed, because they are kept elsewhere. It is not saved.
#[derive(Component, Clone, Copy, Debug, Default)]
pub struct NoSpill;

/// On a player who has a chest open.
#[derive(Component)]
pub(crate) struct Window {
    /// It is also the section id in the client's requests.
    pub(crate) id: i32,
    pub(crate) chest: Entity,
    pos: BlockPos,
    data: String,
    /// What the client believes is in it. `None` is in doubt.
    pub(crate) shown: Option<InventorySection>,
}

impl Deref for Chest {
    type Target = Container;

    fn deref(&self) -> &Container {
        &self.container
    }
}

impl DerefMut for Chest {
    fn deref_mut(&mut self) -> &mut Container {
        &mut self.container
    }
}

pub(super) fn open(world: &mut World, player: Entity, pos: BlockPos) -> Option<()> {
    close(world, player);
    let (content, link) = (world.resource::<Server>().content(), actor::link(world, player)?);
    let kind = content.block(world.resource::<Chunks>().block(pos)?.id);
    let chest = Chunks::block_entity(world, pos).or_else(|| furnish(world, pos, kind.block_entity.as_ref()?))?;
    let shown = Some(world.get::<Chest>(chest)?.packet(&content));
    let mut actor = world.get_mut::<Actor>(player)?;
    actor.last_window = actor.last_window.checked_add(1).unwrap_or(1);
    let (id, data) = (actor.last_window, json!({"blockItemId": kind.rules.item}).to_string());
    link.send(&SetPage { page: Page::Bench, can_close_through_interaction: true });
    let (window_type, window_data) = (WindowType::Container, Some(data.clone()));
    link.send(&OpenWindow { id, window_type, window_data, inventory: shown.clone(), extra_resources: None });
    if !is_open(world, chest) {
        set_state(world, pos, "OpenWindow");
    }
    world.entity_mut(player).insert(Window { id, chest, pos, data, shown });
    Some(())
}

/// Gives a chest that was stored without a block entity the one that its type has.
fn furnish(world: &mut World, pos: BlockPos, holder: &serde_json::Value) -> Option<Entity> {
    let holder = hylith_storage::json_to_bson(holder).as_document()?.clone();
    let stored = holder.get_document("Components").ok()?.get_document("ItemContainerBlock").ok()?;
    let (chest, entity) =
        (saved::read_chest(stored, "ItemContainerBlock").ok()?, Chunks::ensure_block_entity(world, pos)?);
    world.entity_mut(entity).insert(chest);
    Some(entity)
}

/// Closes a player's window, if they have one.
pub(crate) fn close(world: &mut World, player: Entity) {
    let Some(window) = world.get_entity_mut(player).ok().and_then(|mut player| player.take::<Window>()) else { return };
    actor::link(world, player).inspect(|link| link.send(&CloseWindow { id: window.id }));
    if world.get::<Chest>(window.chest).is_some() && !is_open(world, window.chest) {
        set_state(world, window.pos, "CloseWindow");
    }
}

fn is_open(world: &mut World, chest: Entity) -> bool {
    world.query::<&Window>().iter(world).any(|window| window.chest == chest)
}

pub(crate) fn on_close(world: &mut World, player: Entity, asked: &CloseWindow) {
    if world.get::<Window>(player).is_some_and(|window| window.id == asked.id) {
        close(world, player);
    } else {
        actor::link(world, player).inspect(|link| link.send(asked));
    }
}

pub(crate) fn update(world: &mut World, windows: &mut QueryState<(Entity, &Window)>) {
    let content = world.resource::<Server>().content();
    let open: Vec<_> = windows.iter(world).map(|(player, window)| (player, window.chest, window.pos)).collect();
    for (player, chest, pos) in open {
        // One block more than for opening it, so that a window opened at the limit stays.
        let is_near = actor::eye(world, player)
            .is_some_and(|eye| eye.distance(pos.center()) <= actor::reach(world, player) + 1.0);
        let inventory = world
            .get::<Chest>(chest)
            .filter(|_| is_near && !is_reserved(world, pos) && !visitor::is_visitor(world, player))
            .map(|chest| chest.packet(&content));
        let parts = actor::link(world, player).zip(world.get_mut::<Window>(player)).filter(|_| inventory.is_some());
        match parts {
            Some((link, mut window)) if window.shown != inventory => {
                window.shown.clone_from(&inventory);
                let window_data = Some(window.data.clone());
                link.send(&UpdateWindow { id: window.id, window_data, inventory, extra_resources: None });
            }
            Some(_) => {}
            None => close(world, player),
        }
    }
}

pub(crate) fn part(world: &mut World, removing: &mut Raised<EntityRemoving>) {
    close(world, removing.entity);
}

/// Drops the items of a block that is removed: those of a chest, and those in components that Hylith only carries
/// along, such as a furnace's.
pub(crate) fn spill(world: &mut World, removing: &mut Raised<EntityRemoving>) {
    let Ok(entity) = world.get_entity(removing.entity) else { return };
    let Some(&BlockEntity { pos, .. }) = entity.get() else { return };
    if removing.reason != RemoveReason::Remove || entity.contains::<NoSpill>() {
        return;
    }
    let mut stacks = Vec::new();
    if let Some(chest) = entity.get::<Chest>() {
        stacks.extend(chest.iter().map(|(_, stack)| stack.clone()));
    }
    if let Some(stored) = entity.get::<Stored>() {
        for component in stored.unread().filter_map(|id| stored.component(id)) {
            find_stacks(component, false, &mut stacks);
        }
    }
    dropped::scatter(world, &stacks, pos.center());
}

/// Collects the stacks in a stored value. Only those in a container's `Items` or a bench's `UpgradeItems` count, since a
/// stack elsewhere may be a price or a filter, and no item.
fn find_stacks(value: &Bson, is_in_container: bool, found: &mut Vec<Stack>) {
    match value {
        Bson::Document(stack) if is_in_container && stack.contains_key("Id") => found.extend(Stack::read(stack).ok()),
        Bson::Document(members) => {
            for (key, member) in members {
                find_stacks(member, is_in_container || key == "Items" || key == "UpgradeItems", found);
            }
        }
        Bson::Array(items) => items.iter().for_each(|item| find_stacks(item, is_in_container, found)),
        _ => {}
    }
}
