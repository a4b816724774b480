//! Finds a recipe's inputs in a player's pockets and in the chests near a bench, and makes its outputs.

use std::collections::BTreeMap;

use bevy_ecs::prelude::*;
use glam::IVec3;
use hylith_content::{Content, Ingredient, IngredientKind, Product};
use hylith_interactions::InteractBlock;
use hylith_items::{Chest, Container, Inventory, Section, Stack, stacks_of};
use hylith_play::actor;
use hylith_voxel::{BlockPos, ChunkPos, occupied_cells};
use hylith_world::{Chunks, WorldSettings};

/// A container that materials are taken from.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Source {
    /// A section of the player's inventory.
    Pocket(Section),
    /// An entity's [`Container`].
    Holder(Entity),
}

/// A player's sections, in the order in which they are emptied.
pub(crate) const POCKETS: [Source; 3] =
    [Source::Pocket(Section::Backpack), Source::Pocket(Section::Storage), Source::Pocket(Section::Hotbar)];

/// So many items out of one slot.
struct Portion {
    source: Source,
    slot: u16,
    count: i32,
}

/// Whether the inputs for some units are there.
pub(crate) fn has_all(
    world: &World,
    content: &Content,
    player: Entity,
    sources: &[Source],
    inputs: &[Ingredient],
) -> bool {
    actor::is_creative(world, player) || find(world, content, player, sources, inputs, 1).is_some()
}

/// Takes the inputs for some units, all or nothing, and gives the stacks. In creative mode nothing is taken.
pub(crate) fn take(
    world: &mut World,
    content: &Content,
    player: Entity,
    sources: &[Source],
    inputs: &[Ingredient],
    units: i32,
) -> Option<Vec<Stack>> {
    if actor::is_creative(world, player) {
        return Some(Vec::new());
    }
    let portions = find(world, content, player, sources, inputs, units)?;
    let taken = portions.into_iter().filter_map(|Portion { source, slot, count }| match source {
        Source::Pocket(section) => world.get_mut::<Inventory>(player)?[section].take(slot, count),
        Source::Holder(holder) => world.get_mut::<Container>(holder)?.take(slot, count),
    });
    Some(taken.collect())
}

fn find(
    world: &World,
    content: &Content,
    player: Entity,
    sources: &[Source],
    inputs: &[Ingredient],
    units: i32,
) -> Option<Vec<Portion>> {
    let mut stock = Vec::new();
    for &source in sources {
        let container = match source {
            Source::Pocket(section) => world.get::<Inventory>(player).map(|inventory| &inventory[section]),
            Source::Holder(holder) => world.get::<Container>(holder),
        };
        for (slot, stack) in container.into_iter().flat_map(Container::iter) {
            stock
                .extend(content.item(&stack.id).map(|item| (item, stack.quantity, Portion { source, slot, count: 0 })));
        }
    }
    for input in strictest_first(inputs) {
        let mut missing = i64::from(input.quantity) * i64::from(units);
        for (item, quantity, portion) in &mut stock {
            if missing > 0
                && let Some(worth) = input.kind.worth(item).map(i64::from)
            {
                let count = ((missing + worth - 1) / worth).min((*quantity - portion.count).max(0).into());
                portion.count += count as i32;
                missing -= count * worth;
            }
        }
        if missing > 0 {
            return None;
        }
    }
    Some(stock.into_iter().map(|(_, _, portion)| portion).filter(|portion| portion.count > 0).collect())
}

/// Inputs that name an item come first, so that one which takes any of a kind does not use that item up.
pub(crate) fn strictest_first(inputs: &[Ingredient]) -> impl Iterator<Item = &Ingredient> {
    let names_item = |input: &&Ingredient| matches!(input.kind, IngredientKind::Item(_));
    inputs.iter().filter(names_item).chain(inputs.iter().filter(move |input| !names_item(input)))
}

/// The stacks that some units give.
pub(crate) fn products(content: &Content, outputs: &[Product], units: i32) -> Vec<Stack> {
    let mut all = Vec::new();
    for output in outputs {
        let mut missing = output.quantity.saturating_mul(units);
        // One call gives only so many stacks.
        while let stacks @ [_, ..] = &mut stacks_of(content, &output.item, missing)[..] {
            for stack in stacks {
                missing -= stack.quantity;
                if let Some(metadata) = &output.metadata {
                    stack.set_metadata(metadata);
                }
                all.push(stack.clone());
            }
        }
    }
    all
}

/// The chests within the gameplay config's radii of the cells that a bench fills, nearest first. Those that a
/// plugin would not let the player open are left out.
pub(crate) fn nearby_chests(world: &mut World, content: &Content, player: Entity, bench: BlockPos) -> Vec<Entity> {
    let config = &content.gameplay(&world.resource::<WorldSettings>().gameplay).survival;
    let block = world.resource::<Chunks>().block(bench).unwrap_or_default();
    let bounds = content.block(block.id).bounds;
    let cells = occupied_cells(bounds.min, bounds.max, block.rotation).map(|filler| filler.offset());
    let (low, high) = cells.fold((IVec3::ZERO, IVec3::ZERO), |(low, high), cell| (low.min(cell), high.max(cell)));
    let radius =
        IVec3::new(config.chest_horizontal_radius, config.chest_vertical_radius, config.chest_horizontal_radius);
    let (min, max) = (bench.offset(low - radius), bench.offset(high + radius));

    let mut chests = Vec::new();
    for x in min.chunk().x..=max.chunk().x {
        for column in (min.chunk().z..=max.chunk().z).map(|z| ChunkPos::new(x, z)) {
            Chunks::wake_contents(world, column);
            chests.extend(world.resource::<Chunks>().block_entities_in(column).filter(|&(pos, entity)| {
                let is_near = (min.x..=max.x).contains(&pos.x)
                    && (min.y..=max.y).contains(&pos.y)
                    && (min.z..=max.z).contains(&pos.z);
                is_near && world.get::<Chest>(entity).is_some()
            }));
        }
    }
    chests.sort_by(|a, b| a.0.center().distance(bench.center()).total_cmp(&b.0.center().distance(bench.center())));
    let may_open = |&(pos, _): &(BlockPos, Entity)| InteractBlock::ask(world, player, pos);
    chests.into_iter().filter(may_open).map(|(_, chest)| chest).take(config.chest_limit).collect()
}

/// How many there are in some chests of each item that `is_wanted` picks.
pub(crate) fn totals(world: &World, chests: &[Entity], is_wanted: impl Fn(&str) -> bool) -> BTreeMap<String, i32> {
    let mut totals = BTreeMap::new();
    let stacks = chests.iter().filter_map(|&chest| world.get::<Container>(chest)).flat_map(Container::iter);
    for (_, stack) in stacks.filter(|(_, stack)| is_wanted(&stack.id)) {
        let total: &mut i32 = totals.entry(stack.id.clone()).or_default();
        *total = total.saturating_add(stack.quantity);
    }
    totals
}
