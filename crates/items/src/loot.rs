//! New stacks, from a number of items or from a drop list.

use bevy_ecs::prelude::*;
use hylith_content::{Content, DropList};
use hylith_world::WorldRng;

use crate::Stack;

/// The most stacks that one block or one death leaves.
pub const MAX_STACKS: usize = 256;

/// What a drop list gives. An item that no pack has is left out.
pub fn roll_loot(world: &mut World, content: &Content, list: &DropList) -> Vec<Stack> {
    let mut rng = world.resource_mut::<WorldRng>();
    let stacks = content.roll(list, || rng.0.f64()).into_iter().flat_map(|loot| {
        let mut stacks = stacks_of(content, &loot.item, loot.quantity);
        if let Some(metadata) = &loot.metadata {
            stacks.iter_mut().for_each(|stack| stack.set_metadata(metadata));
        }
        stacks
    });
    stacks.take(MAX_STACKS).collect()
}

/// A number of items, in stacks that each fit a slot.
pub fn stacks_of(content: &Content, item: &str, quantity: i32) -> Vec<Stack> {
    let Some(item) = content.item(item) else { return Vec::new() };
    let starts = (0..quantity).step_by(item.max_stack as usize).take(MAX_STACKS);
    starts.map(|start| Stack::new(item, item.max_stack.min(quantity - start))).collect()
}
