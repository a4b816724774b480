//! Numbered slots.

use std::collections::BTreeMap;

use bson::{Bson, Document, doc};
use hylith_content::Content;
use hylith_ecs::CodecError;
use hylith_protocol::packets::InventorySection;

use crate::Stack;

/// The most slots that clients can be shown.
const MOST_SLOTS: i32 = i16::MAX as i32;

/// Slots that each hold one [`Stack`] or none.
///
/// A stack whose item no pack has is not shown to clients, and players can neither take it nor put anything in its
/// slot. It is there again when its pack is.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Container {
    capacity: u16,
    slots: BTreeMap<u16, Stack>,
}

impl Container {
    /// An empty container.
    pub fn new(capacity: u16) -> Self {
        Self { capacity: capacity.min(MOST_SLOTS as u16), slots: BTreeMap::new() }
    }

    /// How many slots it has.
    pub fn capacity(&self) -> u16 {
        self.capacity
    }

    /// The stack in a slot.
    pub fn get(&self, slot: u16) -> Option<&Stack> {
        self.slots.get(&slot)
    }

    /// The stack in a slot, to change.
    pub fn get_mut(&mut self, slot: u16) -> Option<&mut Stack> {
        self.slots.get_mut(&slot)
    }

    /// The occupied slots, in order.
    pub fn iter(&self) -> impl Iterator<Item = (u16, &Stack)> {
        self.slots.iter().map(|(&slot, stack)| (slot, stack))
    }

    /// Fills or empties a slot, and gives what was in it. Beyond the capacity, it gives `stack` back.
    pub fn replace(&mut self, slot: u16, stack: Option<Stack>) -> Option<Stack> {
        match stack.filter(|stack| stack.quantity > 0) {
            Some(stack) if slot >= self.capacity => Some(stack),
            Some(stack) => self.slots.insert(slot, stack),
            None => self.slots.remove(&slot),
        }
    }

    /// Takes up to `most` items out of a slot.
    pub fn take(&mut self, slot: u16, most: i32) -> Option<Stack> {
        let stack = self.slots.get_mut(&slot).filter(|_| most > 0)?;
        if most >= stack.quantity {
            return self.slots.remove(&slot);
        }
        stack.quantity -= most;
        Some(stack.with_quantity(most))
    }

    /// Fills like stacks and then empty slots, and gives what did not fit.
    pub fn add(&mut self, content: &Content, stack: Stack) -> Option<Stack> {
        self.top_up(content, stack).and_then(|left| self.fill(content, left))
    }

    pub(crate) fn top_up(&mut self, content: &Content, stack: Stack) -> Option<Stack> {
        let like: Vec<_> = self.iter().filter(|(_, other)| other.is_like(&stack)).map(|(slot, _)| slot).collect();
        like.into_iter().try_fold(stack, |left, slot| self.put(content, slot, left))
    }

    pub(crate) fn fill(&mut self, content: &Content, stack: Stack) -> Option<Stack> {
        (0..self.capacity).try_fold(stack, |left, slot| self.put(content, slot, left))
    }

    /// Puts as much as fits into one slot, and gives the rest.
    pub(crate) fn put(&mut self, content: &Content, slot: u16, mut stack: Stack) -> Option<Stack> {
        let there = self.get(slot).map_or(Some(0), |other| other.is_like(&stack).then_some(other.quantity));
        let room = there.zip(content.item(&stack.id)).map_or(0, |(there, item)| item.max_stack.saturating_sub(there));
        let moved = room.min(stack.quantity);
        if moved > 0 && slot < self.capacity {
            self.slots.entry(slot).or_insert_with(|| stack.with_quantity(0)).quantity += moved;
            stack.quantity -= moved;
        }
        (stack.quantity > 0).then_some(stack)
    }

    /// The slot that a client names, if it exists and holds nothing that is hidden from the client.
    pub(crate) fn slot(&self, content: &Content, slot: i32) -> Option<u16> {
        let slot = u16::try_from(slot).ok().filter(|&slot| slot < self.capacity)?;
        self.get(slot).is_none_or(|stack| stack.quantity > 0 && content.item(&stack.id).is_some()).then_some(slot)
    }

    /// The occupied slots that players can reach.
    pub(crate) fn usable(&self, content: &Content) -> Vec<u16> {
        self.slots.keys().filter_map(|&slot| self.slot(content, slot.into())).collect()
    }

    pub(crate) fn packet(&self, content: &Content) -> InventorySection {
        let shown = |slot: u16| Some((i32::from(slot), self.get(slot)?.packet(content)?));
        let items = self.usable(content).into_iter().filter_map(shown).collect();
        InventorySection { items: Some(items), capacity: self.capacity as i16 }
    }

    /// Reads the stored form. Without a capacity of its own, it has `usual`.
    pub(crate) fn read(document: &Document, usual: u16) -> Result<Self, CodecError> {
        let capacity = match document.get_str("Id").unwrap_or("Simple") {
            "Simple" => number(document, "Capacity")?.unwrap_or(usual),
            "Empty" => 0,
            other => return Err(format!("containers of the kind `{other}` are not known").into()),
        };
        let items = document.get("Items").filter(|items| **items != Bson::Null).map(Bson::as_document);
        let items = items.map(|items| items.ok_or("`Items` is not an object")).transpose()?;
        let mut container = Self::new(capacity);
        for (key, stack) in items.into_iter().flatten() {
            let slot =
                key.parse().ok().filter(|slot: &u16| slot.to_string() == *key).ok_or("a slot is not a number")?;
            container.slots.insert(slot, Stack::read(stack.as_document().ok_or("a stack is not an object")?)?);
        }
        Ok(container)
    }

    pub(crate) fn document(&self) -> Document {
        let items: Document = self.iter().map(|(slot, stack)| (slot.to_string(), stack.document().into())).collect();
        match self.capacity {
            0 if items.is_empty() => doc! {"Id": "Empty"},
            capacity => doc! {"Id": "Simple", "Capacity": i32::from(capacity), "Items": items},
        }
    }
}

/// A count of slots.
pub(crate) fn number(document: &Document, key: &str) -> Result<Option<u16>, CodecError> {
    let number = document.get(key).cloned().map(bson::deserialize_from_bson::<Option<f64>>).transpose()?.flatten();
    Ok(number.map(|number| number.clamp(0.0, MOST_SLOTS.into()) as u16))
}
