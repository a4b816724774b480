//! Inventories and chests in the form that the game stores them.

use bevy_ecs::prelude::*;
use bson::{Bson, Document, doc};
use hylith_ecs::{Codec, CodecError, Store};

use super::container::number;
use super::inventory::Part;
use crate::{Chest, Container, Inventory, Section};

/// The slots of a chest that does not say.
const CHEST_SLOTS: u16 = 20;

pub(crate) fn register(world: &mut World) {
    let ids = [
        "HotbarInventory",
        "StorageInventory",
        "ArmorInventory",
        "UtilityInventory",
        "ToolInventory",
        "BackpackInventory",
    ];
    for (id, section) in ids.into_iter().zip(Section::ALL) {
        world.register_saved(inventory_section(id, section));
    }
    world.register_saved(chest("ItemContainerBlock"));
    // The name of early 2026.
    world.register_saved(chest("container"));
}

fn inventory_section(id: &'static str, section: Section) -> Codec {
    let has_active_slot = matches!(section, Section::Hotbar | Section::Utility | Section::Tools);
    let encode = move |entity: EntityRef<'_>, was_stored: bool| {
        let is_news = |part: &&Part| was_stored || **part != Inventory::default().parts[section as usize];
        let part = entity.get::<Inventory>().map(|inventory| &inventory.parts[section as usize]);
        Ok(part.filter(|part| !part.is_unreadable).filter(is_news).map(|part| {
            let mut document = doc! {"Inventory": part.container.document()};
            if has_active_slot {
                document.insert("ActiveSlot", part.active.map_or(-1, i32::from));
            }
            document
        }))
    };
    Codec::custom::<Inventory>(id, encode, move |document, entity| {
        let mut inventory = entity.entry::<Inventory>().or_default().into_mut();
        let container = inner(document, "Inventory", section.usual_capacity());
        let part = &mut inventory.parts[section as usize];
        (part.container, part.is_unreadable) = (Container::new(0), container.is_err());
        part.container = container?;
        let active = document.get("ActiveSlot").and_then(|slot| bson::deserialize_from_bson(slot.clone()).ok());
        inventory.set_active_slot(section, active.or((section == Section::Hotbar).then_some(0)));
        Ok(())
    })
}

fn chest(id: &'static str) -> Codec {
    let encode = move |entity: EntityRef<'_>, _| {
        let chest = entity.get::<Chest>().filter(|chest| chest.saved_as == id);
        Ok(chest.map(|chest| doc! {"ItemContainer": chest.document()}))
    };
    Codec::custom::<Chest>(id, encode, move |document, entity| {
        if entity.contains::<Chest>() {
            return Err("the block has a second container".into());
        }
        entity.insert(read_chest(document, id)?);
        Ok(())
    })
}

pub(crate) fn read_chest(document: &Document, saved_as: &'static str) -> Result<Chest, CodecError> {
    let usual = number(document, "Capacity")?.unwrap_or(CHEST_SLOTS);
    Ok(Chest { container: inner(document, "ItemContainer", usual)?, saved_as })
}

fn inner(document: &Document, key: &str, usual: u16) -> Result<Container, CodecError> {
    match document.get(key) {
        None | Some(Bson::Null) => Ok(Container::new(usual)),
        Some(_) => Container::read(document.get_document(key)?, usual),
    }
}
