//! Keeps a client's picture of its inventory true.

use bevy_ecs::prelude::*;
use hylith_content::Content;
use hylith_ecs::Raised;
use hylith_play::{Equipment, Welcome};
use hylith_protocol::packets::{InventorySection, SetActiveSlot, UpdatePlayerInventory};
use hylith_server::{Server, Session};

use crate::{Inventory, Section};

const WITH_ACTIVE_SLOT: [Section; 3] = [Section::Hotbar, Section::Utility, Section::Tools];

/// What a client believes of each section. `None` is in doubt.
#[derive(Component, Default)]
pub(crate) struct Shown {
    is_welcomed: bool,
    sections: [Option<InventorySection>; 6],
    active: [Option<i32>; 6],
}

/// Has a section sent again, since the client may have shown a change that was not made.
pub(crate) fn resend(world: &mut World, player: Entity, section: Section) {
    world.get_mut::<Shown>(player).into_iter().for_each(|mut shown| shown.sections[section as usize] = None);
}

/// Notes which slot the client has made active. It is corrected if the server's differs.
pub(crate) fn note_active(world: &mut World, player: Entity, section: Section, slot: i32) {
    world.get_mut::<Shown>(player).into_iter().for_each(|mut shown| shown.active[section as usize] = Some(slot));
}

pub(crate) fn welcome(world: &mut World, welcome: &mut Raised<Welcome>) {
    let (content, mut player) = (world.resource::<Server>().content(), world.entity_mut(welcome.player));
    if let Ok((inventory, mut shown)) = player.get_components_mut::<(&Inventory, &mut Shown)>() {
        *shown = Shown { is_welcomed: true, ..Shown::default() };
        shown.catch_up(inventory, &content, &mut welcome.inventory);
        welcome.active_slots = WITH_ACTIVE_SLOT.map(|section| (section.id(), active(inventory, section)));
        WITH_ACTIVE_SLOT.into_iter().for_each(|part| shown.active[part as usize] = Some(active(inventory, part)));
    }
}

type Touched = Or<(Changed<Inventory>, Changed<Shown>)>;

pub(crate) fn send(
    mut players: Query<(&Session, &Inventory, &mut Shown, &mut Equipment), Touched>,
    server: Res<Server>,
) {
    let content = server.content();
    for (session, inventory, mut shown, mut equipment) in &mut players {
        equipment.set_if_neq(worn(inventory));
        let (shown, mut update) = (shown.bypass_change_detection(), UpdatePlayerInventory::default());
        if !shown.is_welcomed {
            continue;
        }
        if shown.catch_up(inventory, &content, &mut update) {
            session.link().send(&update);
        }
        for section in WITH_ACTIVE_SLOT {
            let active_slot = active(inventory, section);
            if shown.active[section as usize].replace(active_slot) != Some(active_slot) {
                session.link().send(&SetActiveSlot { inventory_section_id: section.id(), active_slot });
            }
        }
    }
}

impl Shown {
    /// Puts the sections that differ into `update`, and tells whether there were any.
    fn catch_up(&mut self, inventory: &Inventory, content: &Content, update: &mut UpdatePlayerInventory) -> bool {
        let UpdatePlayerInventory { hotbar, storage, armor, utility, tools, backpack, .. } = update;
        let mut is_news = false;
        for (section, field) in Section::ALL.into_iter().zip([hotbar, storage, armor, utility, tools, backpack]) {
            let (now, known) = (Some(inventory[section].packet(content)), &mut self.sections[section as usize]);
            if *known != now {
                (*field, *known, is_news) = (now.clone(), now, true);
            }
        }
        is_news
    }
}

fn active(inventory: &Inventory, section: Section) -> i32 {
    inventory.active_slot(section).map_or(-1, i32::from)
}

fn worn(inventory: &Inventory) -> Equipment {
    let (mut equipment, id) = (Equipment::default(), |section, slot| Some(inventory[section].get(slot)?.id.clone()));
    equipment.armor = [0, 1, 2, 3].map(|slot| id(Section::Armor, slot));
    equipment.right_hand = inventory.held().map(|stack| stack.id.clone());
    equipment.left_hand = inventory.active_slot(Section::Utility).and_then(|slot| id(Section::Utility, slot));
    equipment
}
