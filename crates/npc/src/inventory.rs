//! What NPCs hold and wear.

use bevy_ecs::prelude::*;
use hylith_content::DropList;
use hylith_items::{Container, Inventory, Section, Stack, roll_loot};
use hylith_npc_assets::tree::InventorySettings;
use hylith_replication::Equipment;
use hylith_world::Chunks;

use crate::Mind;

/// The inventory of a player or an NPC. Most NPCs never hold anything, so one gets its inventory when it needs it.
pub(crate) fn of(world: &mut World, owner: Entity) -> Option<Mut<'_, Inventory>> {
    if world.get::<Inventory>(owner).is_none() {
        let inventory = empty(&world.get::<Mind>(owner)?.role().tree().settings.inventory);
        world.entity_mut(owner).insert(inventory);
    }
    world.get_mut(owner)
}

fn empty(settings: &InventorySettings) -> Inventory {
    let mut inventory = Inventory::default();
    inventory[Section::Hotbar] = Container::new(settings.hotbar_size);
    inventory[Section::Utility] = Container::new(settings.off_hand_slots);
    inventory[Section::Storage] = Container::new(settings.inventory_size);
    inventory.set_active_slot(Section::Utility, settings.default_off_hand_slot);
    inventory
}

/// Gives an NPC the items that its role starts with, if there are any.
pub(crate) fn fill(world: &mut World, npc: Entity, settings: &InventorySettings) {
    let InventorySettings { hotbar_items, off_hand_items, armor, possible_inventory_items, .. } = settings;
    if hotbar_items.is_empty() && off_hand_items.is_empty() && armor.is_empty() && possible_inventory_items.is_none() {
        return;
    }
    let (content, mut inventory) = (world.resource::<Chunks>().content(), empty(settings));
    for (section, ids) in [(Section::Hotbar, hotbar_items), (Section::Utility, off_hand_items)] {
        for (slot, id) in (0..).zip(ids) {
            let stack = match id.strip_prefix("Droplist:") {
                Some(list) => roll_loot(world, &content, &DropList::named(list)).into_iter().next(),
                None => content.item(id).map(|item| Stack::new(item, 1)),
            };
            inventory[section].replace(slot, stack);
        }
    }
    for item in armor.iter().filter_map(|id| content.item(id)) {
        if let Some(piece) = &item.armor {
            inventory[Section::Armor].replace(piece.slot, Some(Stack::new(item, 1)));
        }
    }
    if let Some(list) = possible_inventory_items {
        for stack in roll_loot(world, &content, &DropList::named(list)) {
            // What does not fit was never made.
            _ = inventory[Section::Storage].add(&content, stack);
        }
    }
    world.entity_mut(npc).insert(inventory);
}

type Changes = (With<Mind>, Changed<Inventory>);

/// Shows clients what each NPC holds and wears.
pub(crate) fn show(mut npcs: Query<(Entity, &Inventory, Option<&mut Equipment>), Changes>, mut commands: Commands) {
    for (npc, inventory, shown) in &mut npcs {
        match shown {
            Some(mut shown) => _ = shown.set_if_neq(inventory.equipment()),
            None => _ = commands.entity(npc).try_insert(inventory.equipment()),
        }
    }
}
