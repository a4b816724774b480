//! Inventories, chests and dropped items in the form that the game stores them.

use bevy_ecs::prelude::*;
use bson::{Bson, Document, doc};
use hylith_ecs::{Codec, CodecError, Store};

use crate::container::slot_count;
use crate::treasure::UnrolledLoot;
use crate::{Chest, Container, Inventory, Item, Section, Stack};

/// The slots of a chest that does not say.
const CHEST_SLOTS: u16 = 20;
/// The id of the saved component of each of [`Section::ALL`].
pub(crate) const SECTION_IDS: [&str; 6] =
    ["HotbarInventory", "StorageInventory", "ArmorInventory", "UtilityInventory", "ToolInventory", "BackpackInventory"];

pub(crate) fn register(world: &mut World) {
    world.register_saved(dropped_item());
    for (id, section) in SECTION_IDS.into_iter().zip(Section::ALL) {
        world.register_saved(inventory_section(id, section));
    }
    world.register_saved(chest("ItemContainerBlock"));
    // The name of early 2026.
    world.register_saved(chest("container"));
}

fn inventory_section(id: &'static str, section: Section) -> Codec {
    let has_active_slot = matches!(section, Section::Hotbar | Section::Utility | Section::Tools);
    let encode = move |entity: EntityRef<'_>, was_stored: bool| {
        let Some(inventory) = entity.get::<Inventory>() else { return Ok(None) };
        let part = &inventory.parts[section as usize];
        // A section that is as new is not added to a file that lacks it.
        if part.is_unreadable || !was_stored && *part == Inventory::default().parts[section as usize] {
            return Ok(None);
        }
        let mut document = doc! {"Inventory": part.container.document()};
        if has_active_slot {
            document.insert("ActiveSlot", part.active.map_or(-1, i32::from));
        }
        Ok(Some(document))
    };
    Codec::custom::<Inventory>(id, encode, move |document, entity| {
        let mut inventory = entity.entry::<Inventory>().or_default().into_mut();
        let container = container_at(document, "Inventory", section.default_capacity());
        let part = &mut inventory.parts[section as usize];
        (part.container, part.is_unreadable) = (Container::new(0), container.is_err());
        part.container = container?;
        part.container.filter = section.filter();
        let active = document.get("ActiveSlot").and_then(|slot| bson::deserialize_from_bson(slot.clone()).ok());
        inventory.set_active_slot(section, active.or((section == Section::Hotbar).then_some(0)));
        Ok(())
    })
}

fn chest(id: &'static str) -> Codec {
    let encode = move |entity: EntityRef<'_>, _| match entity.get_components::<(&Chest, &Container)>() {
        Ok((chest, container)) if chest.saved_as == id => {
            let mut document = doc! {"ItemContainer": container.document()};
            if let Some(UnrolledLoot(list)) = entity.get() {
                document.insert("Droplist", list);
            }
            Ok(Some(document))
        }
        _ => Ok(None),
    };
    Codec::custom::<Container>(id, encode, move |document, entity| {
        if entity.contains::<Chest>() {
            return Err("the block has a second container".into());
        }
        insert_chest(entity, document, id)
    })
}

pub(crate) fn insert_chest(
    entity: &mut EntityWorldMut<'_>,
    document: &Document,
    saved_as: &'static str,
) -> Result<(), CodecError> {
    let default_capacity = slot_count(document, "Capacity")?.unwrap_or(CHEST_SLOTS);
    entity.insert((Chest { saved_as }, container_at(document, "ItemContainer", default_capacity)?));
    if let Ok(list) = document.get_str("Droplist") {
        entity.insert(UnrolledLoot(list.to_owned()));
    }
    Ok(())
}

/// A component with no stack in it is carried along unread.
fn dropped_item() -> Codec {
    let encode = |entity: EntityRef<'_>, _| Ok(entity.get::<Item>().map(|item| doc! {"Item": item.document()}));
    Codec::custom::<Item>("Item", encode, |document, entity| {
        if document.get("Item").is_some_and(|stack| *stack != Bson::Null) {
            entity.insert(Item(Stack::read(document.get_document("Item")?)?));
        }
        Ok(())
    })
}

pub(crate) fn container_at(document: &Document, key: &str, default_capacity: u16) -> Result<Container, CodecError> {
    match document.get(key) {
        None | Some(Bson::Null) => Ok(Container::new(default_capacity)),
        Some(_) => Container::read(document.get_document(key)?, default_capacity),
    }
}
