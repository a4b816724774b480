//! What clients ask to have done with their items.
//!
//! Each request is one [`Transaction`] over all that the player can reach. Granted or not, each section that it names
//! is sent again, since the client has already shown the outcome that it expected.

use bevy_ecs::prelude::*;
use hylith_content::Content;
use hylith_play::actor;
use hylith_protocol::packets::*;
use hylith_server::{Server, WorldScope};

use crate::window::OpenedWindow;
use crate::{
    Container, Inventory, Refusal, Section, Slot, Stack, Transaction, dropped, note_active_slot, resend_section,
};

/// How fast a thrown item leaves the hand, in blocks a second.
const THROW_SPEED: f64 = 6.0;
/// The same for an item out of the creative library.
const CREATIVE_THROW_SPEED: f64 = 1.0;
/// The index of the open window's container, which follows the inventory's.
const WINDOW: usize = Section::ALL.len();
const STORAGE: usize = Section::Storage as usize;
const ARMOR: usize = Section::Armor as usize;
const POCKETS: [usize; 3] = [Section::Hotbar as usize, STORAGE, Section::Backpack as usize];

/// A transaction over a player's sections and their open window, with the ids by which their client names those.
struct Request<'a> {
    content: &'a Content,
    items: Transaction<'a>,
    window_id: Option<i32>,
}

pub(crate) fn listen(scope: &mut WorldScope<'_>) {
    scope.on_packet(|world, player, asked: &MoveItemStack| {
        serve(world, player, &[asked.from_section_id, asked.to_section_id], |request| request.drag(asked));
    });
    scope.on_packet(|world, player, asked: &SmartMoveItemStack| {
        serve(world, player, &[asked.from_section_id], |request| request.quick_move(asked));
    });
    scope.on_packet(|world, player, asked: &InventoryAction| {
        serve(world, player, &[asked.inventory_section_id], |request| request.act_on_section(asked));
    });
    scope.on_packet(on_drop);
    scope.on_packet(|world, player, asked: &SetCreativeItem| {
        let is_creative = actor::is_creative(world, player);
        let set = |request: &mut Request<'_>| if is_creative { request.set_creative_item(asked) } else { Ok(()) };
        serve(world, player, &[asked.inventory_section_id], set);
    });
    scope.on_packet(|world, player, asked: &SmartGiveCreativeItem| {
        let stack = creative_stack(world, player, &asked.item);
        serve(world, player, &[Section::Hotbar.id()], |request| {
            request.give_creative_item(stack.ok_or(Refusal::NothingToTake)?, asked.move_type);
            Ok(())
        });
    });
    scope.on_packet(|world, player, asked: &DropCreativeItem| {
        if let Some(stack) = creative_stack(world, player, &asked.item)
            && may_throw(world, player)
        {
            dropped::throw(world, player, stack, CREATIVE_THROW_SPEED);
        }
    });
    scope.on_packet(on_set_active_slot);
}

fn on_drop(world: &mut World, player: Entity, asked: &DropItemStack) {
    let limit = if may_throw(world, player) { asked.quantity } else { 0 };
    let take = |request: &mut Request<'_>| {
        request.items.remove(request.slot(asked.inventory_section_id, asked.slot_id)?, limit)
    };
    if let Some(stack) = serve(world, player, &[asked.inventory_section_id], take) {
        dropped::throw(world, player, stack, THROW_SPEED);
    }
}

fn may_throw(world: &mut World, player: Entity) -> bool {
    actor::try_throw(world, player) && !actor::refuse_visitor(world, player, "drop items")
}

/// The hotbar's slot changes by an interaction chain, so a request for it is only corrected.
fn on_set_active_slot(world: &mut World, player: Entity, asked: &SetActiveSlot) {
    let Some(section) = Section::from_id(asked.inventory_section_id) else { return };
    note_active_slot(world, player, section, asked.active_slot);
    if matches!(section, Section::Utility | Section::Tools)
        && let Some(mut inventory) = world.get_mut::<Inventory>(player)
    {
        inventory.set_active_slot(section, asked.active_slot.try_into().ok());
    }
}

/// Runs `work` as one transaction, and gives its result if that was committed.
fn serve<T>(
    world: &mut World,
    player: Entity,
    section_ids: &[i32],
    work: impl FnOnce(&mut Request<'_>) -> Result<T, Refusal>,
) -> Option<T> {
    for &id in section_ids {
        if let Some(section) = Section::from_id(id) {
            resend_section(world, player, section);
        } else if let Some(mut window) = world.get_mut::<OpenedWindow>(player) {
            window.sent = None;
        }
    }
    if !actor::can_act(world, player) {
        return None;
    }
    let content = world.resource::<Server>().content();
    let window = world.get::<OpenedWindow>(player).and_then(|opened| Some((opened.id, opened.window.container?)));
    let (inventory, window_container) = match window {
        Some((_, holder)) if holder == player => {
            world.entity_mut(player).into_components_mut::<(&mut Inventory, Option<&mut Container>)>().ok()?
        }
        Some((_, holder)) if world.get::<Container>(holder).is_some() && !actor::is_visitor(world, player) => {
            let [player, holder] = world.get_entity_mut([player, holder]).ok()?;
            (player.into_mut::<Inventory>()?, holder.into_mut::<Container>())
        }
        _ => (world.get_mut::<Inventory>(player)?, None),
    };
    let window_id = if window_container.is_some() { window.map(|(id, _)| id) } else { None };
    let containers = inventory.into_inner().containers_mut().chain(window_container.map(Mut::into_inner));
    let mut request = Request { content: &content, items: Transaction::new(&content, containers), window_id };
    let result = work(&mut request).ok()?;
    request.items.commit();
    Some(result)
}

fn creative_stack(world: &World, player: Entity, asked: &ItemQuantity) -> Option<Stack> {
    if !actor::is_creative(world, player) || !actor::can_act(world, player) {
        return None;
    }
    new_stack(&world.resource::<Server>().content(), asked)
}

/// At most one slot's worth.
fn new_stack(content: &Content, asked: &ItemQuantity) -> Option<Stack> {
    let item = content.item(&asked.item_id)?;
    (asked.quantity > 0).then(|| Stack::new(item, asked.quantity.min(item.max_stack)))
}

impl Request<'_> {
    fn container(&self, section_id: i32) -> Result<usize, Refusal> {
        match Section::from_id(section_id) {
            Some(section) => Ok(section as usize),
            None if self.window_id == Some(section_id) => Ok(WINDOW),
            None => Err(Refusal::NoSuchSlot),
        }
    }

    fn slot(&self, section_id: i32, number: i32) -> Result<Slot, Refusal> {
        Ok(Slot::new(self.container(section_id)?, number.try_into().map_err(|_| Refusal::NoSuchSlot)?))
    }

    /// The slot in which a stack would be worn.
    fn armor_slot(&self, stack: &Stack) -> Option<Slot> {
        Some(Slot::new(ARMOR, self.content.item(&stack.id)?.armor.as_ref()?.slot))
    }

    /// Moves items to a slot, where they join the like. A whole stack changes places with an unlike one.
    fn drag(&mut self, asked: &MoveItemStack) -> Result<(), Refusal> {
        let from = self.slot(asked.from_section_id, asked.from_slot_id)?;
        let to = self.slot(asked.to_section_id, asked.to_slot_id)?;
        match (self.items.get(from)?, self.items.get(to)?) {
            (Some(stack), Some(other)) if !other.is_like(stack) && asked.quantity >= stack.quantity => {
                self.items.swap(from, to)
            }
            _ => self.items.move_to_slot(from, to, asked.quantity).map(drop),
        }
    }

    /// Finds items a place in another section.
    fn quick_move(&mut self, asked: &SmartMoveItemStack) -> Result<(), Refusal> {
        let from = self.slot(asked.from_section_id, asked.from_slot_id)?;
        let mut limit = asked.quantity;
        let armor_slot = self.items.get(from)?.and_then(|stack| self.armor_slot(stack));
        match (asked.move_type, armor_slot) {
            (SmartMoveType::PutInHotbarOrWindow, _) if self.window_id.is_some() && from.container != WINDOW => {
                return self.items.move_into(from, &[WINDOW], limit).map(drop);
            }
            (SmartMoveType::EquipOrMergeStack, Some(armor_slot)) => {
                limit -= self.items.move_to_slot(from, armor_slot, limit).unwrap_or(0);
            }
            _ => {}
        }
        // What has been put on stays on, whatever becomes of the rest.
        _ = self.items.move_into(from, &POCKETS, limit);
        Ok(())
    }

    /// Sorts the section that is named, empties it into the player's pockets, or fills it from their storage.
    fn act_on_section(&mut self, asked: &InventoryAction) -> Result<(), Refusal> {
        let named = self.container(asked.inventory_section_id)?;
        if named != WINDOW && !POCKETS.contains(&named) {
            return Err(Refusal::WrongKind);
        }
        let (source, targets) = match asked.inventory_action_type {
            // Each slot of a bench has its own job.
            InventoryActionType::Sort if self.items.container(named)?.has_slot_rules() => return Ok(()),
            InventoryActionType::Sort => return self.items.sort(named),
            InventoryActionType::TakeAll => (named, &POCKETS[..]),
            _ => (STORAGE, &[named][..]),
        };
        let moves_everything =
            matches!(asked.inventory_action_type, InventoryActionType::TakeAll | InventoryActionType::PutAll);
        for number in self.items.container(source)?.usable_slots(self.content) {
            let from = Slot::new(source, number);
            let id = self.items.get(from)?.map(|stack| &stack.id);
            if moves_everything || self.items.container(named)?.iter().any(|(_, other)| Some(&other.id) == id) {
                // A stack for which there is no room stays where it is.
                _ = self.items.move_into(from, targets, i32::MAX);
            }
        }
        Ok(())
    }

    /// Items out of the creative library cost nothing, so what does not fit is not kept.
    fn set_creative_item(&mut self, asked: &SetCreativeItem) -> Result<(), Refusal> {
        let stack = new_stack(self.content, &asked.item);
        if asked.slot_id < 0 {
            _ = self.items.insert(stack.ok_or(Refusal::NothingToTake)?, &POCKETS);
            return Ok(());
        }
        let slot = self.slot(asked.inventory_section_id, asked.slot_id)?;
        if asked.item.quantity <= 0 {
            return self.items.replace(slot, None).map(drop);
        }
        let stack = stack.ok_or(Refusal::NothingToTake)?;
        if !asked.r#override && self.items.get(slot)?.is_some_and(|there| there.is_like(&stack)) {
            _ = self.items.insert_at(stack, slot);
            return Ok(());
        }
        self.items.replace(slot, Some(stack)).map(drop)
    }

    fn give_creative_item(&mut self, stack: Stack, kind: SmartMoveType) {
        let left = match self.armor_slot(&stack) {
            Some(slot) if kind == SmartMoveType::EquipOrMergeStack => self.items.insert_at(stack, slot),
            _ => Some(stack),
        };
        if let Some(left) = left {
            _ = self.items.insert(left, &POCKETS);
        }
    }
}
