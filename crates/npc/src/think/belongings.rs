//! The actions for items, stats and effects.

use bevy_ecs::prelude::*;
use hylith_combat::{apply_effect, change_stat, stat_of};
use hylith_content::Content;
use hylith_ecs::{RemoveReason, Store};
use hylith_items::{Inventory, Item, PreventPickup, Section, Stack, drop_item, give, roll_loot, stacks_of};
use hylith_npc_assets::tree::*;
use hylith_play::Player;
use hylith_voxel::BlockPos;

use super::nearby::NeighbourKind;
use super::{Sensed, Thinker};
use crate::geometry::{direction, draw, forward, launch_pitch};
use crate::inventory;

/// The gravity under which a thrown item's arc is worked out.
const ITEM_GRAVITY: f64 = 32.0;

impl Thinker<'_> {
    pub(super) fn is_ready_for_items(&mut self, action: &Action, sensed: Sensed) -> bool {
        if self.memory.lasting_marks.get(action.id).time.is_some_and(|end| !self.is_due(end)) {
            return self.check(false, |_| ("its `Delay` to end", "it is running"));
        }
        let ActionKind::PickUpItem(pick_up) = &action.kind else { return true };
        let is_in_reach = self.item_to_pick_up(pick_up, sensed).is_some();
        self.check(is_in_reach, |_| {
            (format!("an item within {}", pick_up.range), super::sensors::yes_or_no(is_in_reach))
        })
    }

    fn item_to_pick_up(&mut self, pick_up: &PickUp, sensed: Sensed) -> Option<Entity> {
        let is_loose =
            |own: &Self, item| own.world.get::<Item>(item).is_some() && own.world.get::<PreventPickup>(item).is_none();
        if !pick_up.hoover {
            let Sensed::Item(item, position) = sensed else { return None };
            return (is_loose(self, item) && self.distance_to(position) <= pick_up.range).then_some(item);
        }
        (0..self.count_neighbours(NeighbourKind::Items, pick_up.range)).find_map(|position| {
            let item = self.neighbour(NeighbourKind::Items, position)?.entity;
            (is_loose(self, item) && self.is_wanted_item(item, &pick_up.items, &[])).then_some(item)
        })
    }

    pub(super) fn can_change_inventory(&self, action: &InventoryAction, sensed: Sensed) -> bool {
        use InventoryOperation::*;
        let needs_item = matches!(action.operation, Add | Remove | Equip | SetHotbar | SetOffHand);
        (!action.use_target || sensed.creature().is_some()) && (!needs_item || action.item.is_some())
    }

    pub(super) fn act_on_belongings(&mut self, action: &Action, sensed: Sensed) {
        let (npc, content) = (self.entity, self.content);
        let subject = |use_target: bool| if use_target { sensed.entity().unwrap_or(npc) } else { npc };
        match &action.kind {
            ActionKind::Inventory(change) => {
                if matches!(change.operation, InventoryOperation::Add | InventoryOperation::Remove) {
                    // What adds up over ticks must not happen less often at a distance.
                    self.wake();
                }
                self.with_world(|world| change_inventory(world, content, subject(change.use_target), change));
            }
            ActionKind::PickUpItem(pick_up) => {
                if let Some(item) = self.item_to_pick_up(pick_up, sensed) {
                    self.with_world(|world| take_item(world, content, npc, item, pick_up.storage));
                }
                self.memory.lasting_marks.entry(action.id).time = Some(self.deadline(pick_up.delay));
            }
            ActionKind::DropItem(throw) => {
                self.throw(throw);
                self.memory.lasting_marks.entry(action.id).time = Some(self.deadline(throw.delay));
            }
            ActionKind::SetStat { stat, value, add } => {
                let Some(stat) = content.stat_id(stat).map(|id| content.stat(id)) else { return };
                let present = stat_of(self.world, npc, stat).map_or(0.0, |(present, _)| present);
                let amount = if *add { *value as f32 } else { *value as f32 - present };
                if amount != 0.0 {
                    self.with_world(|world| change_stat(world, npc, stat, amount, false));
                    self.wake();
                }
            }
            ActionKind::ApplyEntityEffect { effect, use_target } => {
                self.with_world(|world| apply_effect(world, subject(*use_target), effect, None));
            }
            _ => {
                if let Some(position) = sensed.position() {
                    self.place_block(BlockPos::containing(position));
                }
            }
        }
    }

    fn throw(&mut self, throw: &Throw) {
        let stacks = match (&throw.item, &throw.drop_list) {
            (Some(item), _) => stacks_of(self.content, item, 1),
            (None, Some(list)) => roll_loot(self.world, self.content, list),
            (None, None) => Vec::new(),
        };
        for stack in stacks {
            let (eye, yaw) = (self.eye(), f64::from(self.place.look.yaw) + draw(self.rng, throw.drop_sector));
            let way = self.place.position + forward(yaw) * draw(self.rng, throw.distance) - eye;
            let pitch = launch_pitch(way, throw.throw_speed, ITEM_GRAVITY, throw.pitch_high).unwrap_or(0.0);
            self.with_world(|world| drop_item(world, &stack, eye, direction(yaw, pitch) * throw.throw_speed));
        }
    }
}

/// What does not fit stays on the ground.
fn take_item(world: &mut World, content: &Content, npc: Entity, item: Entity, storage: StorageTarget) {
    let Some(stack) = world.get::<Item>(item).map(|item| item.0.clone()) else { return };
    let sections: &[Section] = match storage {
        StorageTarget::Hotbar => &[Section::Hotbar, Section::Storage],
        StorageTarget::Inventory => &[Section::Storage, Section::Hotbar],
        StorageTarget::Destroy => &[],
    };
    let mut rest = None;
    if storage != StorageTarget::Destroy {
        let Some(mut inventory) = inventory::of(world, npc) else { return };
        rest = sections.iter().try_fold(stack, |rest, &section| inventory[section].add(content, rest));
    }
    match (rest, world.get_mut::<Item>(item)) {
        (Some(rest), Some(mut left)) => _ = left.set_if_neq(Item(rest)),
        _ => _ = world.remove_entity_with(item, RemoveReason::Remove, |_| ()),
    }
}

fn change_inventory(world: &mut World, content: &Content, owner: Entity, action: &InventoryAction) {
    use InventoryOperation::*;
    let item = action.item.as_deref().and_then(|id| content.item(id));
    if action.operation == Add && world.get::<Player>(owner).is_some() {
        return give(world, owner, item.map(|item| stacks_of(content, &item.name, action.count)).unwrap_or_default());
    }
    let Some(mut inventory) = inventory::of(world, owner) else { return };
    let (mut changed, slot) = (inventory.clone(), u16::try_from(action.slot).ok());
    let stack = item.map(|item| Stack::new(item, action.count.clamp(1, item.max_stack)));
    let section =
        if matches!(action.operation, SetOffHand | EquipOffHand) { Section::Utility } else { Section::Hotbar };
    match (action.operation, stack) {
        (Add, Some(stack)) => _ = changed.add(content, stack),
        (Remove, Some(stack)) => remove(&mut changed, &stack.id, action.count),
        (Equip, Some(stack)) => match item.and_then(|item| item.armor.as_ref()) {
            Some(armor) => _ = changed[Section::Armor].replace(armor.slot, Some(stack)),
            None => hold(&mut changed, stack),
        },
        (ClearHeldItem, _) => {
            let empty =
                (0..changed[Section::Hotbar].capacity()).find(|&slot| changed[Section::Hotbar].get(slot).is_none());
            changed.set_active_slot(Section::Hotbar, empty);
        }
        (RemoveHeldItem, _) => {
            if let Some((section, slot)) = changed.hand() {
                changed[section].take(slot, action.count);
            }
        }
        (SetHotbar | SetOffHand | EquipHotbar | EquipOffHand, stack) => {
            if let (Some(slot), Some(stack)) = (slot, stack) {
                changed[section].replace(slot, Some(stack));
            }
            if matches!(action.operation, EquipHotbar | EquipOffHand) {
                changed.set_active_slot(section, slot);
            }
        }
        _ => {}
    }
    // Roles repeat such actions in every tick, and a change has to be saved and sent.
    inventory.set_if_neq(changed);
}

fn remove(inventory: &mut Inventory, id: &str, mut count: i32) {
    for section in [Section::Hotbar, Section::Storage, Section::Utility] {
        let slots: Vec<_> =
            inventory[section].iter().filter(|(_, stack)| stack.id == id).map(|(slot, _)| slot).collect();
        for slot in slots {
            if count > 0 {
                count -= inventory[section].take(slot, count).map_or(0, |taken| taken.quantity);
            }
        }
    }
}

/// Takes an item in hand: one that it has, or else a new one in a free slot, or else in the place of the held one.
fn hold(inventory: &mut Inventory, stack: Stack) {
    let hotbar = &inventory[Section::Hotbar];
    let owned = hotbar.iter().find(|(_, own)| own.id == stack.id).map(|(slot, _)| slot);
    let free = (0..hotbar.capacity()).find(|&slot| hotbar.get(slot).is_none());
    let slot = owned.or(free).or(inventory.active_slot(Section::Hotbar)).unwrap_or(0);
    if owned.is_none() {
        inventory[Section::Hotbar].replace(slot, Some(stack));
    }
    inventory.set_active_slot(Section::Hotbar, Some(slot));
}
