//! What the window of a bench shows.

use bevy_ecs::prelude::*;
use hylith_content::{BenchCategory, BenchSlot, Content, Ingredient, ItemType};
use hylith_items::{Container, Inventory, Section, Stack, Window, update_window, window_of};
use hylith_protocol::packets::{BenchType, ExtraResources, ItemQuantity};
use hylith_world::{Chunks, WorldSettings};
use serde_json::{Value, json};

use crate::book::{RecipeBook, memories_level};
use crate::queue::TaskKind;
use crate::session::{BenchSession, OPTION_SLOTS};
use crate::{Processor, knowledge, materials};

/// The ticks between two times that a furnace's window shows its progress.
const PROGRESS_TICKS: u64 = 6;

/// Works the window out again if anything that it shows may have changed.
pub(crate) fn renew(world: &mut World, content: &Content, place: &mut BenchSession) {
    let player = world.entity(place.player);
    let was_asked = std::mem::take(&mut place.is_stale);
    let may_have_changed = match place.placed.asset.kind {
        BenchType::Crafting => false,
        BenchType::Processing => world.resource::<hylith_world::Tick>().number.is_multiple_of(PROGRESS_TICKS),
        _ => {
            player.get_ref::<Container>().is_some_and(|slots| slots.is_changed())
                || player.get_ref::<Inventory>().is_some_and(|inventory| inventory.is_changed())
        }
    };
    if !was_asked && !may_have_changed {
        return;
    }
    let Some((_, old)) = window_of(world, place.player) else { return };
    let mut new = old.clone();
    fill(world, content, place, &mut new);
    // A request is answered even if it has changed nothing, since the client has shown the outcome that it expected.
    if was_asked || (&new.data, &new.previews) != (&old.data, &old.previews) {
        update_window(world, place.player, |window| *window = new);
    }
}

pub(crate) fn fill(world: &World, content: &Content, place: &BenchSession, window: &mut Window) {
    let (bench, tier) = (&place.placed.asset, place.placed.tier(world));
    let config = &content.gameplay(&world.resource::<WorldSettings>().gameplay).survival;
    let block = world.resource::<Chunks>().block(place.placed.pos).unwrap_or_default();
    let item = content.block(block.id).rules.item.as_deref().and_then(|id| content.item(id));
    let mut data = json!({
        "type": bench.kind as i32,
        "id": bench.id,
        "name": item.map(|item| &item.name_key),
        "blockItemId": item.map(|item| &item.name),
        "tierLevel": tier,
        "grantedAugmentTags": [],
        "worldMemoriesLevel": memories_level(content, world),
        "nearbyChestCount": place.chests.len(),
        "maxChestCount": config.chest_limit,
        "chestHorizontalRadius": config.chest_horizontal_radius,
        "chestVerticalRadius": config.chest_vertical_radius,
    });
    match bench.kind {
        BenchType::Crafting => add_categories(world, place, &mut data),
        BenchType::Processing => add_processing(world, content, place, &mut data),
        BenchType::DiagramCrafting => window.previews = vec![add_diagram(world, content, place, &mut data)],
        BenchType::StructuralCrafting => window.previews = add_options(world, content, place, &mut data),
    }
    if bench.kind != BenchType::Processing {
        data["memoriesPerLevel"] = json!(config.memories_per_level);
    }
    match place.task.as_ref().map(|task| (&task.kind, task.progress())) {
        Some((TaskKind::Craft { units, .. }, progress)) => {
            (data["progress"], data["queueSize"]) = (progress.into(), (*units).into())
        }
        Some((TaskKind::Upgrade { .. }, progress)) => data["tierUpgradeProgress"] = progress.into(),
        None => {}
    }
    (window.data, window.resources) = (data.to_string(), Some(resources(world, content, place)));
}

/// What the nearby chests hold that the bench's recipes or its upgrade could use.
fn resources(world: &World, content: &Content, place: &BenchSession) -> ExtraResources {
    if place.chests.is_empty() {
        return ExtraResources { resources: Some(Vec::new()) };
    }
    let (book, bench, tier) = (RecipeBook::get(world), &place.placed.asset, place.placed.tier(world));
    let upgrade =
        bench.tier(tier).and_then(|tier| tier.upgrade.as_ref()).into_iter().flat_map(|(materials, _)| materials);
    let for_upgrade = book.items_of(content, upgrade.map(|material| material.kind.clone()).collect());
    let for_recipes = (bench.kind == BenchType::Crafting).then(|| book.ingredients_at(content, bench, i32::MAX));
    let is_wanted = |id: &str| for_upgrade.contains(id) || for_recipes.as_ref().is_some_and(|items| items.contains(id));
    let totals = materials::totals(world, &place.chests, is_wanted).into_iter();
    ExtraResources { resources: Some(totals.map(|(item_id, quantity)| ItemQuantity { item_id, quantity }).collect()) }
}

fn add_categories(world: &World, place: &BenchSession, data: &mut Value) {
    let (book, bench) = (RecipeBook::get(world), &place.placed.asset);
    let category = |category: &BenchCategory| {
        let recipes =
            book.at(bench, i32::MAX).filter(|(_, own)| own.categories.iter().flatten().any(|id| *id == category.id));
        let ids: Vec<_> = recipes.map(|(recipe, _)| &recipe.name).collect();
        json!({"id": category.id, "name": category.name, "icon": category.icon, "craftableRecipes": ids})
    };
    data["categories"] = bench.categories.iter().map(category).collect();
}

fn add_processing(world: &World, content: &Content, place: &BenchSession, data: &mut Value) {
    let Ok((own, slots)) = world.entity(place.placed.entity).get_components::<(&Processor, &Container)>() else {
        return;
    };
    let (asset, layout) = (&place.placed.asset.processing, own.layout);
    let recipe = own.recipe.as_deref().and_then(|id| content.recipe(id));
    let duration = recipe.map_or(0.0, |recipe| place.placed.time_for(recipe.seconds, place.placed.tier(world)));
    let max_fuel = own.full_fuel_seconds.max(own.fuel_seconds).ceil();
    let share = |part: f32, whole: f32| if whole > 0.0 { f64::from(part / whole).min(1.0) } else { 0.0 };
    let bit = |position: usize| if own.is_active && position < 31 { 1 << position } else { 0 };
    let used = recipe.and_then(|recipe| layout.find_inputs(content, slots, recipe)).unwrap_or_default();

    data["active"] = own.is_active.into();
    data["progress"] = share(own.progress, duration).into();
    (data["maxFuel"], data["fuelTime"]) = ((max_fuel as i32).into(), share(own.fuel_seconds, max_fuel).into());
    data["processingFuelSlots"] = layout.fuel().position(|slot| slots.get(slot).is_some()).map_or(0, bit).into();
    data["processingSlots"] =
        used.iter().map(|(slot, _)| bit((slot - layout.inputs().start).into())).sum::<i32>().into();
    let icon = |position: usize| asset.inputs.get(position).or(asset.inputs.last()).and_then(|slot| slot.icon.as_ref());
    data["input"] = (0..layout.inputs().len()).map(|position| json!({"icon": icon(position)})).collect();
    data["outputSlotsCount"] = layout.outputs().len().into();
    if !asset.fuel.is_empty() {
        data["fuel"] = asset
            .fuel
            .iter()
            .map(|BenchSlot { icon, resource, .. }| json!({"icon": icon, "resourceTypeId": resource}))
            .collect();
    }
}

/// Gives what the option slots show.
fn add_options(world: &World, content: &Content, place: &BenchSession, data: &mut Value) -> Vec<Option<Stack>> {
    let (bench, options) = (&place.placed.asset, place.options(world, content));
    let usable = RecipeBook::get(world).ingredients_at(content, bench, place.placed.tier(world));
    data["selected"] = place.selected.into();
    data["allowBlockGroupCycling"] = bench.allows_group_cycling.into();
    data["alwaysShowInventoryHints"] = bench.always_shows_hints.into();
    data["inventoryHints"] = hints(world, content, place.player, |item| usable.contains(&item.name));
    data["dividerIndex"] = options.iter().filter(|recipe| place.is_in_header(recipe)).count().into();
    data["optionSlotRecipes"] = options.iter().map(|recipe| &*recipe.name).collect();
    let shown =
        |position: usize| materials::products(content, options.get(position)?.outputs.get(..1)?, 1).into_iter().next();
    (0..OPTION_SLOTS).map(shown).collect()
}

/// Gives what the result slot shows.
fn add_diagram(world: &World, content: &Content, place: &BenchSession, data: &mut Value) -> Option<Stack> {
    let inner = |own: &BenchCategory| json!({"id": own.id, "icon": own.icon, "diagram": own.diagram, "slots": own.slots, "specialSlot": own.has_special_slot});
    let outer = |own: &BenchCategory| json!({"id": own.id, "name": own.name, "icon": own.icon, "itemCategories": Vec::from_iter(own.children.iter().map(inner))});
    data["categories"] = place.placed.asset.categories.iter().map(outer).collect();

    let (candidates, slots) = (place.drawn_candidates(world, content), world.get::<Container>(place.player)?);
    let slot = |position: usize| {
        let inputs = || candidates.iter().filter_map(|recipe| recipe.inputs.get(position));
        let amount = if candidates.len() == 1 { inputs().next().map(|input| input.quantity) } else { None };
        let mut slot = json!({"requiredAmount": amount.unwrap_or(-1)});
        if slots.get(position as u16).is_none() {
            let fits = |item: &ItemType| inputs().any(|input: &Ingredient| input.kind.worth(item).is_some());
            slot["inventoryHints"] = hints(world, content, place.player, fits);
        }
        slot
    };
    data["slots"] = (0..candidates.iter().map(|recipe| recipe.inputs.len()).max().unwrap_or(1)).map(slot).collect();

    let recipe = place.drawn_recipe(world, content)?;
    if knowledge::knows(world, place.player, &recipe) {
        materials::products(content, &recipe.outputs, 1).into_iter().next()
    } else {
        Some(Stack::named("Unknown", 1))
    }
}

/// The slots, counted through the hotbar and then the storage, that hold an item which `fits`.
fn hints(world: &World, content: &Content, player: Entity, fits: impl Fn(&ItemType) -> bool) -> Value {
    let Some(inventory) = world.get::<Inventory>(player) else { return json!([]) };
    let (hotbar, storage) = (&inventory[Section::Hotbar], &inventory[Section::Storage]);
    let slots =
        hotbar.iter().chain(storage.iter().map(|(slot, stack)| (slot.saturating_add(hotbar.capacity()), stack)));
    slots.filter(|(_, stack)| content.item(&stack.id).is_some_and(&fits)).map(|(slot, _)| slot).collect()
}
