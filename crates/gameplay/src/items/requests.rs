//! What clients ask to have done with their items. Granted or not, each section that a request names is sent again.

use bevy_ecs::prelude::*;
use hylith_content::Content;
use hylith_protocol::packets::*;
use hylith_server::{Server, WorldScope};

use super::{dropped, shown};
use crate::actor::{self, Deed};
use crate::blocks::chest::Window;
use crate::{Chest, Container, Inventory, Section, Stack, visitor};

/// How fast a thrown item leaves the hand, and one out of the creative library.
const THROW: [f64; 2] = [6.0, 1.0];

/// All that one player can reach: their own sections, and the chest that they have open under its window's id.
struct Bags<'a> {
    content: &'a Content,
    inventory: &'a mut Inventory,
    window: Option<(i32, &'a mut Container)>,
}

pub(crate) fn listen(scope: &mut WorldScope<'_>) {
    scope.on_packet(|world, player, asked: &MoveItemStack| {
        let (from, to) = ((asked.from_section_id, asked.from_slot_id), (asked.to_section_id, asked.to_slot_id));
        with_bags(world, player, &[from.0, to.0], |bags| bags.shift(from, to, asked.quantity));
    });
    scope.on_packet(|world, player, asked: &SmartMoveItemStack| {
        let from = (asked.from_section_id, asked.from_slot_id);
        with_bags(world, player, &[from.0], |bags| bags.quick_move(from, asked.quantity, asked.move_type));
    });
    scope.on_packet(|world, player, asked: &InventoryAction| {
        let id = asked.inventory_section_id;
        with_bags(world, player, &[id], |bags| bags.act(id, asked.inventory_action_type));
    });
    scope.on_packet(|world, player, asked: &DropItemStack| {
        let (from, may) = ((asked.inventory_section_id, asked.slot_id), may_throw(world, player));
        let stack = with_bags(world, player, &[from.0], |bags| bags.take(from, if may { asked.quantity } else { 0 }));
        stack.into_iter().for_each(|stack| dropped::throw(world, player, stack, THROW[0]));
    });
    scope.on_packet(|world, player, asked: &SetCreativeItem| {
        let is_creative = actor::is_creative(world, player);
        with_bags(world, player, &[asked.inventory_section_id], |bags| is_creative.then(|| bags.conjure(asked)));
    });
    scope.on_packet(|world, player, asked: &SmartGiveCreativeItem| {
        let stack = creative_stack(world, player, &asked.item);
        with_bags(world, player, &[Section::Hotbar.id()], |bags| bags.stow(stack?, None, asked.move_type));
    });
    scope.on_packet(|world, player, asked: &DropCreativeItem| {
        let stack = creative_stack(world, player, &asked.item).filter(|_| may_throw(world, player));
        stack.into_iter().for_each(|stack| dropped::throw(world, player, stack, THROW[1]));
    });
    scope.on_packet(|world, player, asked: &SetActiveSlot| {
        // The hotbar's slot changes by an interaction chain, so a request for it is only corrected.
        if let Some(section) = Section::from_id(asked.inventory_section_id) {
            shown::note_active(world, player, section, asked.active_slot);
            let inventory = world.get_mut::<Inventory>(player);
            if let Some(mut inventory) = inventory.filter(|_| matches!(section, Section::Utility | Section::Tools)) {
                inventory.set_active_slot(section, asked.active_slot.try_into().ok());
            }
        }
    });
}

fn may_throw(world: &mut World, player: Entity) -> bool {
    actor::may(world, player, Deed::Throw) && !visitor::refuse(world, player, "drop items")
}

fn with_bags<T>(
    world: &mut World,
    player: Entity,
    named: &[i32],
    work: impl FnOnce(&mut Bags<'_>) -> Option<T>,
) -> Option<T> {
    named.iter().filter_map(|&id| Section::from_id(id)).for_each(|section| shown::resend(world, player, section));
    let window = world.get_mut::<Window>(player).map(|mut window| {
        window.shown.take_if(|_| named.iter().any(|&id| id >= 0));
        (window.id, window.chest)
    });
    let content = Some(world.resource::<Server>().content()).filter(|_| actor::is_active(world, player))?;
    // The window of a player who has just become a visitor closes only at the end of the tick.
    let is_usable = |chest| world.get::<Chest>(chest).is_some() && !visitor::is_visitor(world, player);
    let Some((id, chest)) = window.filter(|&(_, chest)| is_usable(chest)) else {
        let inventory = world.get_mut::<Inventory>(player)?.into_inner();
        return work(&mut Bags { content: &content, inventory, window: None });
    };
    let [player, chest] = world.get_entity_mut([player, chest]).ok()?;
    let (inventory, chest) = (player.into_mut::<Inventory>()?.into_inner(), chest.into_mut::<Chest>()?.into_inner());
    work(&mut Bags { content: &content, inventory, window: Some((id, &mut chest.container)) })
}

fn creative_stack(world: &World, player: Entity, asked: &ItemQuantity) -> Option<Stack> {
    let is_allowed = actor::is_creative(world, player) && actor::is_active(world, player);
    new_stack(&world.resource::<Server>().content(), asked).filter(|_| is_allowed)
}

/// At most one slot's worth.
fn new_stack(content: &Content, asked: &ItemQuantity) -> Option<Stack> {
    let item = content.item(&asked.item_id).filter(|_| asked.quantity > 0)?;
    Some(Stack::new(item, asked.quantity.min(item.max_stack)))
}

impl Bags<'_> {
    fn bag(&mut self, id: i32) -> Option<&mut Container> {
        match (Section::from_id(id), &mut self.window) {
            (Some(section), _) => Some(&mut self.inventory[section]),
            (None, Some((own, container))) if *own == id => Some(container),
            _ => None,
        }
    }

    fn slot(&mut self, (id, slot): (i32, i32)) -> Option<u16> {
        let content = self.content;
        self.bag(id)?.slot(content, slot)
    }

    fn take(&mut self, from: (i32, i32), most: i32) -> Option<Stack> {
        let slot = self.slot(from)?;
        self.bag(from.0)?.take(slot, most)
    }

    /// Returns what is left of a stack that was just taken. A stored stack may be over its item's limit.
    fn put_back(&mut self, from: (i32, i32), left: Stack) -> Option<()> {
        let (slot, bag) = (self.slot(from)?, self.bag(from.0)?);
        let there = bag.get(slot).map_or(0, |stack| stack.quantity);
        bag.replace(slot, Some(left.with_quantity(left.quantity + there)));
        Some(())
    }

    /// Armour goes only into its own slot, and only builder tools into theirs, where death takes nothing.
    fn suits(&self, (id, slot): (i32, i32), stack: &Stack) -> bool {
        let item = self.content.item(&stack.id);
        match Section::from_id(id) {
            Some(Section::Armor) => {
                item.and_then(|item| item.armor.as_ref()).is_some_and(|armor| i32::from(armor.slot) == slot)
            }
            Some(Section::Tools) => item.is_some_and(|item| item.is_builder_tool),
            _ => true,
        }
    }

    /// Moves, merges with a like stack, or swaps a whole stack with another.
    fn shift(&mut self, from: (i32, i32), to: (i32, i32), quantity: i32) -> Option<()> {
        let (content, source, target) = (self.content, self.slot(from)?, self.slot(to).filter(|_| from != to)?);
        let stack = self.bag(from.0)?.get(source).cloned().filter(|stack| self.suits(to, stack))?;
        match self.bag(to.0)?.get(target).cloned().filter(|other| !other.is_like(&stack)) {
            None => {
                let taken = self.take(from, quantity)?;
                let left = self.bag(to.0)?.put(content, target, taken)?;
                self.put_back(from, left)
            }
            Some(other) if quantity >= stack.quantity && self.suits(from, &other) => {
                self.bag(to.0)?.replace(target, Some(stack));
                self.bag(from.0)?.replace(source, Some(other)).map(drop)
            }
            Some(_) => None,
        }
    }

    fn quick_move(&mut self, from: (i32, i32), quantity: i32, kind: SmartMoveType) -> Option<()> {
        let taken = self.take(from, quantity)?;
        let left = self.stow(taken, Some(from.0), kind)?;
        self.put_back(from, left)
    }

    /// Finds a place for a stack other than the section that it comes from, and gives what did not fit.
    fn stow(&mut self, mut stack: Stack, from: Option<i32>, kind: SmartMoveType) -> Option<Stack> {
        let (content, own) = (self.content, from.and_then(Section::from_id));
        let armor = content.item(&stack.id).and_then(|item| item.armor.as_ref());
        match (kind, &mut self.window) {
            (SmartMoveType::EquipOrMergeStack, _)
                if own != Some(Section::Armor)
                    && let Some(armor) = armor =>
            {
                stack = self.inventory[Section::Armor].put(content, armor.slot, stack)?;
            }
            (SmartMoveType::PutInHotbarOrWindow, Some((_, chest))) if own.is_some() => {
                return chest.add(content, stack);
            }
            _ => {}
        }
        let others: Vec<_> = Section::POCKETS.into_iter().filter(|&section| Some(section) != own).collect();
        self.inventory.add_to(content, &others, stack)
    }

    fn conjure(&mut self, asked: &SetCreativeItem) -> Option<()> {
        let (content, to) = (self.content, (asked.inventory_section_id, asked.slot_id));
        let stack = new_stack(content, &asked.item);
        if asked.slot_id < 0 {
            return self.inventory.add(content, stack?).map(drop);
        }
        let slot = self.slot(to)?;
        if asked.item.quantity <= 0 {
            return self.bag(to.0)?.replace(slot, None).map(drop);
        }
        let stack = stack.filter(|stack| self.suits(to, stack))?;
        let bag = self.bag(to.0)?;
        match bag.get(slot).is_some_and(|there| there.is_like(&stack)) && !asked.r#override {
            true => bag.put(content, slot, stack).map(drop),
            false => bag.replace(slot, Some(stack)).map(drop),
        }
    }

    /// Taking and putting all is between the section that is named and the player's pockets, or their storage.
    fn act(&mut self, id: i32, action: InventoryActionType) -> Option<()> {
        let (content, storage) = (self.content, Section::Storage.id());
        let is_bag = !matches!(Section::from_id(id), Some(Section::Armor | Section::Utility | Section::Tools));
        let from =
            if matches!(action, InventoryActionType::TakeAll | InventoryActionType::Sort) { id } else { storage };
        let slots = self.bag(id).filter(|_| is_bag).map(drop).and(self.bag(from))?.usable(content);
        if action == InventoryActionType::Sort {
            return sort(self.bag(id)?, content, &slots);
        }
        for slot in slots.into_iter().map(|slot| (from, i32::from(slot))) {
            let stack = self.take(slot, i32::MAX)?;
            let left = match action {
                InventoryActionType::TakeAll => self.stow(stack, Some(id), SmartMoveType::PutInHotbarOrBackpack),
                _ if id == storage => Some(stack),
                InventoryActionType::PutAll => self.bag(id)?.add(content, stack),
                _ if self.bag(id)?.iter().any(|(_, other)| other.id == stack.id) => self.bag(id)?.add(content, stack),
                _ => Some(stack),
            };
            left.and_then(|left| self.put_back(slot, left));
        }
        Some(())
    }
}

/// Orders stacks by their ids and joins like ones. If a stack over its item's limit leaves no room, nothing changes.
fn sort(bag: &mut Container, content: &Content, slots: &[u16]) -> Option<()> {
    let mut sorted = bag.clone();
    let mut stacks: Vec<_> = slots.iter().filter_map(|&slot| sorted.replace(slot, None)).collect();
    stacks.sort_by(|a, b| a.id.cmp(&b.id));
    stacks.into_iter().all(|stack| sorted.add(content, stack).is_none()).then(|| *bag = sorted)
}
