//! Opening and closing chests.

use bevy_ecs::prelude::*;
use hylith_ecs::Raised;
use hylith_items::{Chest, Window, WindowClosed, chest_at, close_window, is_shown_in_a_window, open_window};
use hylith_play::actor;
use hylith_protocol::packets::WindowType;
use serde_json::json;

use super::set_state;
use crate::Step;

/// Shows a player the target chest, and tells whether there is one.
pub(crate) fn open(world: &mut World, step: &mut Step<'_>) -> bool {
    let (player, Some((pos, block))) = (step.context.owner, step.block(world)) else { return false };
    if actor::refuse_visitor(world, player, "open chests") {
        return false;
    }
    let item = &step.content.block(block.id).rules.item;
    close_window(world, player);
    let Some(chest) = chest_at(world, pos) else { return false };
    let was_open = is_shown_in_a_window(world, chest);
    let mut window = Window::new(WindowType::Container, json!({"blockItemId": item}).to_string());
    (window.container, window.block) = (Some(chest), Some(pos));
    open_window(world, player, window);
    if !was_open {
        set_state(world, pos, "OpenWindow");
    }
    true
}

/// Shuts the lid when the last player stops looking in.
pub(crate) fn on_window_closed(world: &mut World, closed: &mut Raised<WindowClosed>) {
    if let Window { container: Some(chest), block: Some(pos), .. } = closed.window
        && world.get::<Chest>(chest).is_some()
        && !is_shown_in_a_window(world, chest)
    {
        set_state(world, pos, "CloseWindow");
    }
}
