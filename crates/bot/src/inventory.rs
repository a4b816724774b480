//! What a client carries, and the window that it has open.

use std::collections::BTreeMap;

use hylith_protocol::packets::*;

use crate::Mirror;

/// The id of the hotbar's inventory section.
pub(crate) const HOTBAR: i32 = -1;
/// That of the main slots.
pub(crate) const STORAGE: i32 = -2;
/// That of the left hand's slots.
pub(crate) const UTILITY: i32 = -5;
/// That of the builder tools.
pub(crate) const TOOLS: i32 = -8;

#[derive(Default)]
pub(crate) struct Inventory {
    /// By section id and slot. A window's id is its section's.
    items: BTreeMap<(i32, i32), ItemWithAllMetadata>,
    /// By section id.
    active_slots: BTreeMap<i32, i32>,
    /// The id and the JSON of the open window.
    window: Option<(i32, String)>,
    builder_tools: Vec<String>,
}

impl Inventory {
    pub(crate) fn track(&mut self, packet: &AnyPacket) {
        match packet {
            AnyPacket::UpdatePlayerInventory(all) => {
                let sections = [&all.hotbar, &all.storage, &all.armor, &all.utility, &all.tools, &all.backpack];
                for (id, section) in [HOTBAR, STORAGE, -3, UTILITY, TOOLS, -9].into_iter().zip(sections) {
                    self.set(id, section);
                }
            }
            AnyPacket::BuilderToolsEnabledTools(tools) => {
                self.builder_tools = tools.tool_ids.clone().unwrap_or_default()
            }
            AnyPacket::OpenWindow(window) => self.show_window(window.id, &window.window_data, &window.inventory),
            AnyPacket::UpdateWindow(window) => self.show_window(window.id, &window.window_data, &window.inventory),
            AnyPacket::CloseWindow(window) => {
                self.window.take_if(|(id, _)| *id == window.id);
                self.set(window.id, &Some(InventorySection::default()));
            }
            AnyPacket::SetActiveSlot(set) => self.set_active_slot(set.inventory_section_id, set.active_slot),
            _ => {}
        }
    }

    /// It is -1 if there is none.
    pub(crate) fn active_slot(&self, section: i32) -> i32 {
        self.active_slots.get(&section).copied().unwrap_or(if section == HOTBAR { 0 } else { -1 })
    }

    pub(crate) fn set_active_slot(&mut self, section: i32, slot: i32) {
        self.active_slots.insert(section, slot);
    }

    pub(crate) fn active_item(&self, section: i32) -> Option<&ItemWithAllMetadata> {
        self.items.get(&(section, self.active_slot(section)))
    }

    fn show_window(&mut self, id: i32, data: &Option<String>, slots: &Option<InventorySection>) {
        self.window = Some((id, data.clone().unwrap_or_default()));
        self.set(id, slots);
    }

    fn set(&mut self, id: i32, section: &Option<InventorySection>) {
        if let Some(section) = section {
            self.items.retain(|&(other, _), _| other != id);
            self.items.extend(section.items.iter().flatten().map(|(slot, item)| ((id, *slot), item.clone())));
        }
    }
}

impl Mirror {
    /// The items that the client is shown, by section id and slot. An open window's id is its section's.
    pub fn items(&self) -> &BTreeMap<(i32, i32), ItemWithAllMetadata> {
        &self.inventory.items
    }

    /// The ids of the builder tools that the player may use.
    pub fn builder_tools(&self) -> &[String] {
        &self.inventory.builder_tools
    }

    /// How many of an item the player's own sections hold.
    pub fn count(&self, item: &str) -> i32 {
        let own = self.items().iter().filter(|((section, _), stack)| *section < 0 && stack.item_id == item);
        own.map(|(_, stack)| stack.quantity).sum()
    }

    /// The section id and the slot of a stack of an item in the player's own sections. The hotbar comes first.
    pub fn slot_of(&self, item: &str) -> Option<(i32, i32)> {
        self.items().iter().rfind(|((section, _), stack)| *section < 0 && stack.item_id == item).map(|(&slot, _)| slot)
    }

    /// The id and the JSON of the window that is open.
    pub fn window(&self) -> Option<(i32, &str)> {
        self.inventory.window.as_ref().map(|(id, data)| (*id, &**data))
    }

    /// Queues the dragging of a whole stack from one slot to another, each given by its section id and its number.
    pub fn move_stack(&mut self, from: (i32, i32), to: (i32, i32)) {
        let quantity = self.items().get(&from).map_or(0, |stack| stack.quantity);
        self.send(MoveItemStack {
            from_section_id: from.0,
            from_slot_id: from.1,
            quantity,
            to_section_id: to.0,
            to_slot_id: to.1,
        });
    }

    /// Queues a request for some units of a recipe, in the window that is open.
    pub fn craft(&mut self, recipe: &str, quantity: i32) {
        let action = CraftRecipeAction { recipe_id: Some(recipe.into()), quantity }.into();
        self.send(SendWindowAction { id: self.window().map_or(0, |(id, _)| id), action });
    }

    /// Queues a change of the slot that is in the left hand. With -1 that is empty.
    pub fn select_utility_slot(&mut self, active_slot: i32) {
        self.inventory.set_active_slot(UTILITY, active_slot);
        self.send(SetActiveSlot { inventory_section_id: UTILITY, active_slot });
    }
}
