//! What a player carries.

use std::ops::{Index, IndexMut};

use bevy_ecs::prelude::*;
use glam::DVec3;
use hylith_content::Content;
use hylith_play::actor;
use hylith_replication::Equipment;
use hylith_server::Server;
use hylith_world::Transform;

use crate::container::SlotFilter;
use crate::{Container, Stack, Transaction, scatter};

/// The items of a player or an NPC. Index it with a [`Section`]. It is saved in the game's form, and changes reach the client by
/// themselves.
#[derive(Component, Clone, Debug, PartialEq)]
pub struct Inventory {
    pub(crate) parts: [Part; 6],
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Part {
    pub(crate) container: Container,
    pub(crate) active: Option<u16>,
    /// Its stored form cannot be read, so it has no slots and is never written.
    pub(crate) is_unreadable: bool,
}

/// A part of an [`Inventory`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Section {
    /// Nine slots, of which one is in hand.
    Hotbar,
    /// The 36 main slots.
    Storage,
    /// Head, chest, hands and legs.
    Armor,
    /// Four slots, of which one may be in the left hand.
    Utility,
    /// The builder tools. While one is active, it is in hand instead of the hotbar's.
    Tools,
    /// It has no slots at first.
    Backpack,
}

impl Section {
    /// Every section, in the order of their containers in a transaction.
    pub const ALL: [Self; 6] = [Self::Hotbar, Self::Storage, Self::Armor, Self::Utility, Self::Tools, Self::Backpack];
    /// Where new items go, in order.
    pub const POCKETS: [Self; 3] = [Self::Hotbar, Self::Storage, Self::Backpack];

    /// The number by which packets name it.
    pub fn id(self) -> i32 {
        [-1, -2, -3, -5, -8, -9][self as usize]
    }

    /// The section that packets name by `id`.
    pub fn from_id(id: i32) -> Option<Self> {
        Self::ALL.into_iter().find(|section| section.id() == id)
    }

    pub(crate) fn default_capacity(self) -> u16 {
        [9, 36, 4, 4, 23, 0][self as usize]
    }

    pub(crate) fn filter(self) -> SlotFilter {
        match self {
            Self::Armor => SlotFilter::Armor,
            Self::Tools => SlotFilter::BuilderTools,
            _ => SlotFilter::Anything,
        }
    }
}

impl Default for Inventory {
    fn default() -> Self {
        let part = |section: Section| {
            let mut container = Container::new(section.default_capacity());
            container.filter = section.filter();
            Part { container, active: (section == Section::Hotbar).then_some(0), is_unreadable: false }
        };
        Self { parts: Section::ALL.map(part) }
    }
}

impl Inventory {
    /// The active slot of the hotbar, the utility section or the tools.
    pub fn active_slot(&self, section: Section) -> Option<u16> {
        self.parts[section as usize].active
    }

    /// Sets the active slot. One beyond the section's capacity is none.
    pub fn set_active_slot(&mut self, section: Section, slot: Option<u16>) {
        self.parts[section as usize].active = slot.filter(|&slot| slot < self[section].capacity());
    }

    /// Whether a section's stored form could be read. Otherwise it has no slots, and is never written.
    pub fn is_readable(&self, section: Section) -> bool {
        !self.parts[section as usize].is_unreadable
    }

    /// The slot that is in the right hand.
    pub fn hand(&self) -> Option<(Section, u16)> {
        [Section::Tools, Section::Hotbar].into_iter().find_map(|section| Some((section, self.active_slot(section)?)))
    }

    /// The stack in the right hand.
    pub fn held(&self) -> Option<&Stack> {
        self.hand().and_then(|(section, slot)| self[section].get(slot))
    }

    /// The stack in the right hand, to change.
    pub fn held_mut(&mut self) -> Option<&mut Stack> {
        self.hand().and_then(|(section, slot)| self[section].get_mut(slot))
    }

    /// Fills like stacks and then empty slots of the hotbar, the storage and the backpack. It gives what did not fit.
    #[must_use = "what did not fit is lost unless it is put somewhere else"]
    pub fn add(&mut self, content: &Content, stack: Stack) -> Option<Stack> {
        let mut transaction = Transaction::new(content, self.containers_mut());
        let left = transaction.insert(stack, &Section::POCKETS.map(|section| section as usize));
        transaction.commit();
        left
    }

    /// Its containers in the order of [`Section::ALL`], for a [`Transaction`].
    pub fn containers_mut(&mut self) -> impl Iterator<Item = &mut Container> {
        self.parts.iter_mut().map(|part| &mut part.container)
    }

    /// What its owner is seen to hold and wear.
    pub fn equipment(&self) -> Equipment {
        let (mut equipment, id) = (Equipment::default(), |section, slot| Some(self[section].get(slot)?.id.clone()));
        equipment.armor = [0, 1, 2, 3].map(|slot| id(Section::Armor, slot));
        equipment.right_hand = self.held().map(|stack| stack.id.clone());
        equipment.left_hand = self.active_slot(Section::Utility).and_then(|slot| id(Section::Utility, slot));
        equipment
    }

    /// How many of an item it holds.
    pub fn count(&self, item: &str) -> i64 {
        let stacks = self.parts.iter().flat_map(|part| part.container.iter());
        stacks
            .filter(|(_, stack)| stack.id.eq_ignore_ascii_case(item))
            .map(|(_, stack)| i64::from(stack.quantity))
            .sum()
    }
}

impl Index<Section> for Inventory {
    type Output = Container;

    fn index(&self, section: Section) -> &Container {
        &self.parts[section as usize].container
    }
}

impl IndexMut<Section> for Inventory {
    fn index_mut(&mut self, section: Section) -> &mut Container {
        &mut self.parts[section as usize].container
    }
}

/// Gives a player some stacks, and drops at their feet what does not fit.
pub fn give(world: &mut World, player: Entity, stacks: Vec<Stack>) {
    let content = world.resource::<Server>().content();
    let left = match world.get_mut::<Inventory>(player) {
        Some(mut inventory) => stacks.into_iter().filter_map(|stack| inventory.add(&content, stack)).collect(),
        None => stacks,
    };
    if let Some(&Transform { position, .. }) = world.get(player) {
        scatter(world, &left, position + DVec3::Y);
    }
}

/// Gives a player in creative mode who has no builder tools those of the recording.
pub(crate) fn hand_out_tools(world: &mut World, player: Entity) {
    let (content, is_creative) = (world.resource::<Server>().content(), actor::is_creative(world, player));
    let Some(mut inventory) = world.get_mut::<Inventory>(player) else { return };
    if !is_creative || inventory[Section::Tools].iter().next().is_some() {
        return;
    }
    for (slot, tool) in content.setup().join_defaults().tools.iter().flat_map(|tools| tools.items.iter().flatten()) {
        if let (Ok(slot), Some(item)) = (u16::try_from(*slot), content.item(&tool.item_id)) {
            inventory[Section::Tools].replace(slot, Some(Stack::new(item, 1)));
        }
    }
}
