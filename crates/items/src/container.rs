//! Numbered slots.

use std::collections::BTreeMap;
use std::sync::Arc;

use bevy_ecs::prelude::*;
use bson::{Bson, Document, doc};
use hylith_content::Content;
use hylith_ecs::CodecError;
use hylith_protocol::packets::InventorySection;
use rustc_hash::FxHashSet;

use crate::{Stack, Transaction};

/// The most slots that clients can be shown.
const MAX_SLOTS: i32 = i16::MAX as i32;

/// Slots that each hold one [`Stack`] or none.
///
/// A stack whose item no pack has is not shown to clients, and players can neither take it nor put anything in its
/// slot. It is there again when its pack is.
///
/// To move items from one container to another, use a [`Transaction`](crate::Transaction). As a component, a container
/// can be shown in a [`Window`](crate::Window).
#[derive(Component, Clone, Debug, Default, PartialEq)]
pub struct Container {
    capacity: u16,
    /// They are boxed, since the map takes room for eleven at a time.
    slots: BTreeMap<u16, Box<Stack>>,
    pub(crate) filter: SlotFilter,
}

/// Which items players may put into a container's slots.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) enum SlotFilter {
    #[default]
    Anything,
    /// Each piece of armour, in its own slot.
    Armor,
    /// Only builder tools, since death takes nothing from their section.
    BuilderTools,
    /// A rule for each slot.
    BySlot(Vec<SlotRule>),
}

/// What players may put into one slot.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum SlotRule {
    /// Any item.
    Anything,
    /// Nothing, as in a furnace's output.
    Nothing,
    /// The items with these ids.
    Only(Arc<FxHashSet<String>>),
}

impl Container {
    /// An empty container.
    pub fn new(capacity: u16) -> Self {
        Self { capacity: capacity.min(MAX_SLOTS as u16), slots: BTreeMap::new(), filter: SlotFilter::Anything }
    }

    /// How many slots it has.
    pub fn capacity(&self) -> u16 {
        self.capacity
    }

    /// Adds slots at the end.
    pub fn grow(&mut self, slots: u16) {
        self.capacity = self.capacity.saturating_add(slots).min(MAX_SLOTS as u16);
    }

    /// Limits what a [`Transaction`] puts into each slot. A slot without a rule takes nothing. The rules are not saved.
    pub fn set_slot_rules(&mut self, rules: Vec<SlotRule>) {
        self.filter = SlotFilter::BySlot(rules);
    }

    pub(crate) fn has_slot_rules(&self) -> bool {
        matches!(self.filter, SlotFilter::BySlot(_))
    }

    /// The stack in a slot.
    pub fn get(&self, slot: u16) -> Option<&Stack> {
        self.slots.get(&slot).map(Box::as_ref)
    }

    /// The stack in a slot, to change.
    pub fn get_mut(&mut self, slot: u16) -> Option<&mut Stack> {
        self.slots.get_mut(&slot).map(Box::as_mut)
    }

    /// The occupied slots, in order.
    pub fn iter(&self) -> impl Iterator<Item = (u16, &Stack)> {
        self.slots.iter().map(|(&slot, stack)| (slot, &**stack))
    }

    /// Fills or empties a slot, and gives what was in it. Beyond the capacity, it gives `stack` back.
    pub fn replace(&mut self, slot: u16, stack: Option<Stack>) -> Option<Stack> {
        match stack.filter(|stack| stack.quantity > 0) {
            Some(stack) if slot >= self.capacity => Some(stack),
            Some(stack) => self.slots.insert(slot, Box::new(stack)).map(|old| *old),
            None => self.slots.remove(&slot).map(|old| *old),
        }
    }

    /// Takes up to `limit` items out of a slot.
    pub fn take(&mut self, slot: u16, limit: i32) -> Option<Stack> {
        if limit <= 0 {
            return None;
        }
        let stack = self.slots.get_mut(&slot)?;
        if limit >= stack.quantity {
            return self.replace(slot, None);
        }
        stack.quantity -= limit;
        Some(stack.with_quantity(limit))
    }

    /// Fills like stacks and then empty slots, and gives what did not fit.
    #[must_use = "what did not fit is lost unless it is put somewhere else"]
    pub fn add(&mut self, content: &Content, stack: Stack) -> Option<Stack> {
        let mut transaction = Transaction::new(content, [self]);
        let left = transaction.insert(stack, &[0]);
        transaction.commit();
        left
    }

    /// Whether a slot's filter lets a stack in.
    pub(crate) fn accepts(&self, content: &Content, slot: u16, stack: &Stack) -> bool {
        let Some(item) = content.item(&stack.id) else { return false };
        match &self.filter {
            SlotFilter::Anything => true,
            SlotFilter::Armor => item.armor.as_ref().is_some_and(|armor| armor.slot == slot),
            SlotFilter::BuilderTools => item.is_builder_tool,
            SlotFilter::BySlot(rules) => match rules.get(usize::from(slot)) {
                Some(SlotRule::Anything) => true,
                Some(SlotRule::Only(ids)) => ids.contains(&item.name),
                Some(SlotRule::Nothing) | None => false,
            },
        }
    }

    /// How many items like those of `stack` a slot has room for.
    pub(crate) fn room(&self, content: &Content, slot: u16, stack: &Stack) -> i32 {
        let Some(item) = content.item(&stack.id) else { return 0 };
        if !self.is_usable(content, slot) || !self.accepts(content, slot, stack) {
            return 0;
        }
        match self.get(slot) {
            None => item.max_stack,
            // A stored stack may be over its item's limit.
            Some(there) if there.is_like(stack) => (item.max_stack - there.quantity).max(0),
            Some(_) => 0,
        }
    }

    /// Whether a slot exists, and holds nothing that is hidden from clients.
    pub(crate) fn is_usable(&self, content: &Content, slot: u16) -> bool {
        let is_known = |stack: &Stack| stack.quantity > 0 && content.item(&stack.id).is_some();
        slot < self.capacity && self.get(slot).is_none_or(is_known)
    }

    /// The occupied slots that players can reach.
    pub fn usable_slots(&self, content: &Content) -> Vec<u16> {
        self.slots.keys().copied().filter(|&slot| self.is_usable(content, slot)).collect()
    }

    pub(crate) fn packet(&self, content: &Content) -> InventorySection {
        let shown = |slot: u16| Some((i32::from(slot), self.get(slot)?.packet(content)?));
        let items = self.usable_slots(content).into_iter().filter_map(shown).collect();
        InventorySection { items: Some(items), capacity: self.capacity as i16 }
    }

    /// Reads the stored form. Without a capacity of its own, it has `default_capacity`.
    pub fn read(document: &Document, default_capacity: u16) -> Result<Self, CodecError> {
        let capacity = match document.get_str("Id").unwrap_or("Simple") {
            "Simple" => slot_count(document, "Capacity")?.unwrap_or(default_capacity),
            "Empty" => 0,
            other => return Err(format!("containers of the kind `{other}` are not known").into()),
        };
        let items = document.get("Items").filter(|items| **items != Bson::Null).map(Bson::as_document);
        let items = items.map(|items| items.ok_or("`Items` is not an object")).transpose()?;
        let mut container = Self::new(capacity);
        for (key, stack) in items.into_iter().flatten() {
            let slot =
                key.parse().ok().filter(|slot: &u16| slot.to_string() == *key).ok_or("a slot is not a number")?;
            container
                .slots
                .insert(slot, Box::new(Stack::read(stack.as_document().ok_or("a stack is not an object")?)?));
        }
        Ok(container)
    }

    /// Its stored form.
    pub fn document(&self) -> Document {
        let items: Document = self.iter().map(|(slot, stack)| (slot.to_string(), stack.document().into())).collect();
        match self.capacity {
            0 if items.is_empty() => doc! {"Id": "Empty"},
            capacity => doc! {"Id": "Simple", "Capacity": i32::from(capacity), "Items": items},
        }
    }
}

/// Reads a number of slots.
pub(crate) fn slot_count(document: &Document, key: &str) -> Result<Option<u16>, CodecError> {
    let number = document.get(key).cloned().map(bson::deserialize_from_bson::<Option<f64>>).transpose()?.flatten();
    Ok(number.map(|number| number.clamp(0.0, MAX_SLOTS.into()) as u16))
}
