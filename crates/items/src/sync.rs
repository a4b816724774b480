//! Keeps a client's picture of its inventory true.

use bevy_ecs::prelude::*;
use hylith_content::Content;
use hylith_ecs::Raised;
use hylith_play::Welcome;
use hylith_protocol::packets::{InventorySection, SetActiveSlot, UpdatePlayerInventory};
use hylith_replication::Equipment;
use hylith_server::{Server, Session};

use crate::{Inventory, Section};

const WITH_ACTIVE_SLOT: [Section; 3] = [Section::Hotbar, Section::Utility, Section::Tools];

/// What a client believes of each section. With `None` that is not known, so the section is sent.
#[derive(Component, Default)]
pub(crate) struct ClientInventory {
    is_welcomed: bool,
    sections: [Option<InventorySection>; 6],
    active: [Option<i32>; 6],
}

/// Has a section sent to a player again, since their client may have shown a change that was not made.
pub fn resend_section(world: &mut World, player: Entity, section: Section) {
    if let Some(mut client) = world.get_mut::<ClientInventory>(player) {
        client.sections[section as usize] = None;
    }
}

/// Notes which slot a player's client has made active. The client is corrected if the server's slot differs.
pub fn note_active_slot(world: &mut World, player: Entity, section: Section, slot: i32) {
    if let Some(mut client) = world.get_mut::<ClientInventory>(player) {
        client.active[section as usize] = Some(slot);
    }
}

pub(crate) fn welcome(world: &mut World, welcome: &mut Raised<Welcome>) {
    let (content, mut player) = (world.resource::<Server>().content(), world.entity_mut(welcome.player));
    if let Ok((inventory, mut client)) = player.get_components_mut::<(&Inventory, &mut ClientInventory)>() {
        *client = ClientInventory { is_welcomed: true, ..ClientInventory::default() };
        client.catch_up(inventory, &content, &mut welcome.inventory);
        welcome.active_slots = WITH_ACTIVE_SLOT.map(|section| (section.id(), active(inventory, section)));
        for section in WITH_ACTIVE_SLOT {
            client.active[section as usize] = Some(active(inventory, section));
        }
    }
}

type Touched = Or<(Changed<Inventory>, Changed<ClientInventory>)>;

pub(crate) fn send(
    mut players: Query<(&Session, &Inventory, &mut ClientInventory, &mut Equipment), Touched>,
    server: Res<Server>,
) {
    let content = server.content();
    for (session, inventory, mut client, mut equipment) in &mut players {
        equipment.set_if_neq(inventory.equipment());
        let (client, mut update) = (client.bypass_change_detection(), UpdatePlayerInventory::default());
        if !client.is_welcomed {
            continue;
        }
        if client.catch_up(inventory, &content, &mut update) {
            session.link().send(&update);
        }
        for section in WITH_ACTIVE_SLOT {
            let active_slot = active(inventory, section);
            if client.active[section as usize].replace(active_slot) != Some(active_slot) {
                session.link().send(&SetActiveSlot { inventory_section_id: section.id(), active_slot });
            }
        }
    }
}

impl ClientInventory {
    /// Puts the sections that differ into `update`, and tells whether there were any.
    fn catch_up(&mut self, inventory: &Inventory, content: &Content, update: &mut UpdatePlayerInventory) -> bool {
        let UpdatePlayerInventory { hotbar, storage, armor, utility, tools, backpack, .. } = update;
        let mut has_changes = false;
        for (section, field) in Section::ALL.into_iter().zip([hotbar, storage, armor, utility, tools, backpack]) {
            let (now, known) = (Some(inventory[section].packet(content)), &mut self.sections[section as usize]);
            if *known != now {
                (*field, *known, has_changes) = (now.clone(), now, true);
            }
        }
        has_changes
    }
}

fn active(inventory: &Inventory, section: Section) -> i32 {
    inventory.active_slot(section).map_or(-1, i32::from)
}
