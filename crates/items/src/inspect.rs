//! Looks into the inventory of a player, wherever they are.

use hylith_server::Server;
use hylith_storage::json_to_bson;
use hylith_world::{Entities, Promise};
use uuid::Uuid;

use crate::saved::{SECTION_IDS, container_at};
use crate::{Container, Inventory, Section, Stack};

/// A stack in a player's inventory.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Carried {
    /// The part of the inventory.
    pub section: Section,
    /// The slot in that.
    pub slot: u16,
    /// What is there.
    pub stack: Stack,
}

/// What a player carries, by section and slot: now if they are in a world, and else as last saved. There is no answer for
/// one who was never saved, or whose inventory cannot be read.
pub fn carried_by(server: &Server, player: Uuid) -> Promise<Option<Vec<Carried>>> {
    let (handle, (done, answer)) = (server.clone(), Promise::pair());
    let from_file = move |done: hylith_world::Resolver<_>| {
        handle.workers().clone().compute(move || done.resolve(saved(&handle, player)));
    };
    match server.player(player).and_then(|online| online.world) {
        Some(home) => home.run(move |world| {
            match world.resource::<Entities>().by_uuid(player).and_then(|entity| world.get::<Inventory>(entity)) {
                Some(inventory) => {
                    let stacks = Section::ALL.into_iter().flat_map(|section| stacks(section, &inventory[section]));
                    done.resolve(Some(stacks.collect()));
                }
                None => from_file(done),
            }
        }),
        None => from_file(done),
    }
    answer
}

fn saved(server: &Server, player: Uuid) -> Option<Vec<Carried>> {
    let (mut document, mut carried) = (server.player_store().load(player).ok()??, Vec::new());
    document.upgrade_inventory();
    for (id, section) in SECTION_IDS.into_iter().zip(Section::ALL) {
        if let Some(component) = json_to_bson(&document.json()["Components"][id]).as_document() {
            carried.extend(stacks(section, &container_at(component, "Inventory", section.default_capacity()).ok()?));
        }
    }
    Some(carried)
}

fn stacks(section: Section, container: &Container) -> impl Iterator<Item = Carried> {
    container.iter().map(move |(slot, stack)| Carried { section, slot, stack: stack.clone() })
}
