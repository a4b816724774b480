//! The recipes that a player has learnt. They are known by the id of the item that they make.

use bevy_ecs::prelude::*;
use hylith_content::{Action, Recipe};
use hylith_interactions::Step;
use hylith_play::{PlayerData, actor};
use hylith_protocol::packets::{CraftingRecipe, UpdateKnownRecipes};
use hylith_server::Server;
use rustc_hash::FxHashSet;

/// Teaches a player the recipes for an item, and tells whether they were new to them.
pub fn learn(world: &mut World, player: Entity, item: &str) -> bool {
    let Ok(mut entity) = world.get_entity_mut(player) else { return false };
    let mut data = entity.entry::<PlayerData>().or_default().into_mut();
    if data.known_recipes.iter().any(|known| known == item) {
        return false;
    }
    data.known_recipes.push(item.to_owned());
    if let (Some(link), Some(packet)) = (actor::link(world, player), packet(world, player)) {
        link.send(&packet);
    }
    true
}

/// The held stack's metadata may name the item in the asset's place.
pub(crate) fn learn_from_item(world: &mut World, step: &mut Step<'_>) -> bool {
    let Action::LearnRecipe { item } = &step.interaction.action else { return false };
    let metadata = step.context.held_stack(world).and_then(|stack| stack.metadata()).unwrap_or_default();
    let item = metadata["ItemId"].as_str().or(item.as_deref());
    item.is_some_and(|item| learn(world, step.context.owner, item))
}

/// A diagram bench notes the recipe's own id instead.
pub(crate) fn knows(world: &World, player: Entity, recipe: &Recipe) -> bool {
    let mut known = world.get::<PlayerData>(player).into_iter().flat_map(|data| &data.known_recipes);
    known.any(|id| *id == recipe.primary_output.item || *id == recipe.name)
}

/// The whole list, unless it is empty.
pub(crate) fn packet(world: &World, player: Entity) -> Option<UpdateKnownRecipes> {
    let known = &world.get::<PlayerData>(player).filter(|data| !data.known_recipes.is_empty())?.known_recipes;
    let (content, mut unlisted) = (world.resource::<Server>().content(), FxHashSet::from_iter(known));
    let listed = content.recipes().iter().filter_map(|recipe| {
        let item = &recipe.primary_output.item;
        unlisted.remove(item).then(|| (item.clone(), CraftingRecipe { id: Some(item.clone()), ..recipe.packet() }))
    });
    Some(UpdateKnownRecipes { known: Some(listed.collect()) })
}
