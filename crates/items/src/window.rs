//! The windows through which players see a container, or anything else that has a screen of its own.

use bevy_ecs::prelude::*;
use hylith_blocks::is_reserved;
use hylith_content::Content;
use hylith_ecs::{EntityRemoving, GameEvent, Raised, Store};
use hylith_play::actor;
use hylith_protocol::packets::*;
use hylith_server::Server;
use hylith_voxel::BlockPos;

use crate::{Container, Stack};

/// A window stays open up to this many blocks beyond the player's reach, so that one opened at the limit does not close.
const EXTRA_REACH: f64 = 1.0;

/// What a window shows.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Window {
    /// Which screen the client draws.
    pub kind: WindowType,
    /// The JSON that the client needs for that kind.
    pub data: String,
    /// The entity whose [`Container`] it shows. The window closes if that goes.
    pub container: Option<Entity>,
    /// The block that it belongs to. The window closes if the player walks away from that.
    pub block: Option<BlockPos>,
    /// Further slots after the container's, which only show something and can be neither filled nor emptied.
    pub previews: Vec<Option<Stack>>,
    /// The materials near a bench, which the client counts as the player's own.
    pub resources: Option<ExtraResources>,
}

/// A player's window has closed, for whatever reason.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct WindowClosed {
    /// The player.
    pub player: Entity,
    /// What it showed.
    pub window: Window,
}

/// On a player who has a window open.
#[derive(Component)]
pub(crate) struct OpenedWindow {
    /// It is also the section id in the client's requests.
    pub(crate) id: i32,
    pub(crate) window: Window,
    /// What the client believes is in the container. With `None` that is not known, so the container is sent.
    pub(crate) sent: Option<InventorySection>,
    /// The window has changed in more than its items since it was sent.
    is_stale: bool,
    /// Its `resources` are among those changes.
    has_new_resources: bool,
}

/// The id of a player's latest window.
#[derive(Component, Default)]
struct LastWindowId(i32);

impl Window {
    /// A window that shows no container and belongs to no block.
    pub fn new(kind: WindowType, data: impl Into<String>) -> Self {
        Self { kind, data: data.into(), container: None, block: None, previews: Vec::new(), resources: None }
    }

    fn items(&self, world: &World, content: &Content) -> Option<InventorySection> {
        let mut section = world.get::<Container>(self.container?)?.packet(content);
        for (slot, preview) in (i32::from(section.capacity)..).zip(&self.previews) {
            let shown = preview.as_ref().and_then(|stack| stack.packet(content));
            section.items.get_or_insert_default().extend(shown.map(|item| (slot, item)));
        }
        section.capacity = section.capacity.saturating_add(self.previews.len() as i16);
        Some(section)
    }

    fn may_stay_open(&self, world: &World, player: Entity) -> bool {
        if self.container.is_some_and(|holder| world.get::<Container>(holder).is_none()) {
            return false;
        }
        let Some(block) = self.block else { return true };
        let reach = actor::reach(world, player) + EXTRA_REACH;
        actor::eye(world, player).is_some_and(|eye| eye.distance(block.center()) <= reach)
            && !is_reserved(world, block)
            && !actor::is_visitor(world, player)
    }
}

impl GameEvent for WindowClosed {}

/// Shows a player a window, in the place of any that they have open.
pub fn open_window(world: &mut World, player: Entity, window: Window) {
    close_window(world, player);
    let Some(link) = actor::link(world, player) else { return };
    let sent = window.items(world, &world.resource::<Server>().content());
    let mut player = world.entity_mut(player);
    let mut last = player.entry::<LastWindowId>().or_default().into_mut();
    last.0 = last.0.checked_add(1).unwrap_or(1);
    let (id, window_data) = (last.0, Some(window.data.clone()));
    link.send(&SetPage { page: Page::Bench, can_close_through_interaction: true });
    link.send(&OpenWindow {
        id,
        window_type: window.kind,
        window_data,
        inventory: sent.clone(),
        extra_resources: window.resources.clone(),
    });
    player.insert(OpenedWindow { id, window, sent, is_stale: false, has_new_resources: false });
}

/// Accepts a window that a player's client has opened by itself. It has the id 0.
pub fn accept_window(world: &mut World, player: Entity, window: Window) {
    // The client is showing its new window already, and would take a `CloseWindow` of id 0 to mean that.
    if let Some(OpenedWindow { id: 0, .. }) = world.get(player) {
        take_window(world, player);
    }
    close_window(world, player);
    if let Ok(mut player) = world.get_entity_mut(player) {
        player.insert(OpenedWindow { id: 0, window, sent: None, is_stale: true, has_new_resources: false });
    }
}

/// The id of the window that a player has open, and what it shows.
pub fn window_of(world: &World, player: Entity) -> Option<(i32, &Window)> {
    world.get::<OpenedWindow>(player).map(|opened| (opened.id, &opened.window))
}

/// Changes the window that a player has open. It is sent again at the end of the tick.
pub fn update_window(world: &mut World, player: Entity, change: impl FnOnce(&mut Window)) {
    if let Some(mut opened) = world.get_mut::<OpenedWindow>(player) {
        let resources = opened.window.resources.clone();
        change(&mut opened.window);
        opened.has_new_resources |= opened.window.resources != resources;
        opened.is_stale = true;
    }
}

/// Closes a player's window, if they have one.
pub fn close_window(world: &mut World, player: Entity) {
    if let (Some((id, _)), Some(link)) = (window_of(world, player), actor::link(world, player)) {
        link.send(&CloseWindow { id });
    }
    take_window(world, player);
}

fn take_window(world: &mut World, player: Entity) {
    let Ok(mut entity) = world.get_entity_mut(player) else { return };
    if let Some(OpenedWindow { window, .. }) = entity.take() {
        world.raise(WindowClosed { player, window });
    }
}

/// Whether any player has a window open on an entity's container.
pub fn is_shown_in_a_window(world: &mut World, container: Entity) -> bool {
    world.query::<&OpenedWindow>().iter(world).any(|opened| opened.window.container == Some(container))
}

/// A client waits for the answer even about a window that the server has already closed.
pub(crate) fn on_close(world: &mut World, player: Entity, asked: &CloseWindow) {
    if world.get::<OpenedWindow>(player).is_some_and(|opened| opened.id == asked.id) {
        close_window(world, player);
    } else if let Some(link) = actor::link(world, player) {
        link.send(asked);
    }
}

pub(crate) fn on_player_removed(world: &mut World, removing: &mut Raised<EntityRemoving>) {
    close_window(world, removing.entity);
}

pub(crate) fn update(world: &mut World, players: &mut QueryState<Entity, With<OpenedWindow>>) {
    let content = world.resource::<Server>().content();
    for player in players.iter(world).collect::<Vec<_>>() {
        let Some(OpenedWindow { window, .. }) = world.get(player) else { continue };
        if !window.may_stay_open(world, player) {
            close_window(world, player);
            continue;
        }
        let (inventory, link) = (window.items(world, &content), actor::link(world, player));
        if let (Some(link), Some(mut opened)) = (link, world.get_mut::<OpenedWindow>(player))
            && (opened.is_stale || opened.sent != inventory)
        {
            let extra_resources = if opened.has_new_resources { opened.window.resources.clone() } else { None };
            (opened.is_stale, opened.has_new_resources) = (false, false);
            opened.sent.clone_from(&inventory);
            let window_data = Some(opened.window.data.clone());
            link.send(&UpdateWindow { id: opened.id, window_data, inventory, extra_resources });
        }
    }
}
