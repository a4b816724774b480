//! The types that change a player's items.

use bevy_ecs::prelude::*;
use hylith_content::{Action, Content};
use hylith_ecs::{Codec, Stored};
use hylith_items::{Inventory, Refusal, Section, Slot, Stack, Transaction, give, resend_section, stacks_of};
use hylith_play::{actor, feedback};
use hylith_protocol::packets::{ItemWithAllMetadata, ModifyInventoryInteraction};
use serde::{Deserialize, Serialize};

use crate::Step;

/// The id under which [`UniqueUses`] is saved.
const UNIQUE_USES: &str = "UniqueItemUsages";

/// The ids of the items that a player can use only once, and has used.
#[derive(Component, Default, Serialize, Deserialize)]
struct UniqueUses {
    #[serde(rename = "UniqueItemUsed", default)]
    items: Vec<String>,
}

/// What a `ModifyInventory` has left to do once its transaction is committed.
#[derive(Default)]
struct Aftermath {
    to_give: Vec<Stack>,
    /// The held item has worn out, and what it has become, unless it stays.
    broken: Option<Option<String>>,
}

pub(crate) fn unique_uses_codec() -> Codec {
    Codec::of::<UniqueUses>(UNIQUE_USES)
}

/// All of its changes happen, or none.
pub(super) fn modify(world: &mut World, step: &mut Step<'_>, modify: &ModifyInventoryInteraction) -> bool {
    let (player, content) = (step.context.owner, step.content);
    if modify.required_game_mode.is_some_and(|mode| mode != step.game_mode(world)) {
        return true;
    }
    let uses_up = modify.item_to_remove.is_some()
        || modify.adjust_held_item_quantity < 0
        || modify.adjust_held_item_durability < 0.0;
    if uses_up && step.context.lacks_a_type {
        return false;
    }
    let (held, item) = (held_slot(world, step), step.context.held_item(content));
    let Some(mut inventory) = world.get_mut::<Inventory>(player) else { return false };
    let mut items = Transaction::new(content, inventory.containers_mut());
    let Ok(aftermath) = apply(&mut items, content, held, modify) else { return false };
    items.commit();
    give(world, player, aftermath.to_give);
    step.context.follow_held(world);

    if let (Some(became), Some(item)) = (aftermath.broken, item) {
        let (notify, key) = match &step.interaction.action {
            Action::ModifyInventory { notify_on_break, message } => (*notify_on_break, message.as_deref()),
            _ => (None, None),
        };
        if notify.unwrap_or(became.is_none_or(|id| id == "Empty")) {
            let key = key.unwrap_or("server.general.repair.itemBroken");
            feedback::tell(world, player, feedback::text_about_item(key, "itemName", &item.name_key));
            feedback::play_sound_to(world, Some("SFX_Item_Break"), player);
        }
    }
    true
}

fn apply(
    items: &mut Transaction<'_>,
    content: &Content,
    held: Option<Slot>,
    modify: &ModifyInventoryInteraction,
) -> Result<Aftermath, Refusal> {
    let mut aftermath = Aftermath::default();
    let held_stack = |items: &Transaction<'_>| {
        let slot = held.ok_or(Refusal::NothingToTake)?;
        Ok((slot, items.get(slot)?.ok_or(Refusal::NothingToTake)?.clone()))
    };
    if let Some(wanted) = &modify.item_to_remove {
        items.remove_all(&wanted.item_id, wanted.quantity, &Section::POCKETS.map(|section| section as usize))?;
    }
    match modify.adjust_held_item_quantity {
        0 => {}
        change @ 1.. => aftermath.to_give.push(held_stack(items)?.1.with_quantity(change)),
        change => {
            let count = change.saturating_neg();
            if items.remove(held_stack(items)?.0, count)?.quantity < count {
                return Err(Refusal::NothingToTake);
            }
        }
    }
    if let Some(added) = &modify.item_to_add {
        aftermath.to_give.extend(new_stacks(content, added));
    }
    // An item that has just been used up has no durability left to change.
    if modify.adjust_held_item_durability != 0.0
        && let Ok((slot, mut stack)) = held_stack(items)
    {
        let was_broken = stack.is_broken();
        stack.durability = (stack.durability + modify.adjust_held_item_durability).min(stack.max_durability).max(0.0);
        let becomes = if stack.durability <= 0.0 { modify.broken_item.as_ref() } else { None };
        if becomes.is_some() || stack.is_broken() && !was_broken {
            aftermath.broken = Some(becomes.cloned());
        }
        match becomes {
            None => _ = items.replace(slot, Some(stack))?,
            Some(id) => {
                let remains = if id == "Empty" { None } else { content.item(id).map(|item| Stack::new(item, 1)) };
                aftermath.to_give.extend(exchange_one(items, slot, remains)?);
            }
        }
    }
    Ok(aftermath)
}

/// Takes one item out of a slot, and puts `new` there if the slot is then empty. Otherwise it gives `new` back.
fn exchange_one(items: &mut Transaction<'_>, slot: Slot, new: Option<Stack>) -> Result<Option<Stack>, Refusal> {
    items.remove(slot, 1)?;
    Ok(new.and_then(|new| items.insert_at(new, slot)))
}

/// Turns one of the held items into `new`, and tells whether there was one.
pub(crate) fn replace_held(world: &mut World, step: &mut Step<'_>, new: Option<Stack>) -> bool {
    let player = step.context.owner;
    let (Some(slot), Some(mut inventory)) = (held_slot(world, step), world.get_mut::<Inventory>(player)) else {
        return false;
    };
    let mut items = Transaction::new(step.content, inventory.containers_mut());
    let Ok(left) = exchange_one(&mut items, slot, new) else { return false };
    items.commit();
    give(world, player, Vec::from_iter(left));
    step.context.follow_held(world);
    true
}

/// The slot of the held stack, if that is still there.
fn held_slot(world: &World, step: &Step<'_>) -> Option<Slot> {
    step.context.held_stack(world)?;
    step.context.held_slot().map(|(section, slot)| Slot::new(section as usize, slot))
}

fn new_stacks(content: &Content, wanted: &ItemWithAllMetadata) -> Vec<Stack> {
    let mut stacks = stacks_of(content, &wanted.item_id, wanted.quantity);
    if let Some(metadata) = wanted.metadata.as_deref().and_then(|json| serde_json::from_str(json).ok()) {
        for stack in &mut stacks {
            stack.set_metadata(&metadata);
        }
    }
    stacks
}

/// Puts on the held armour. What was worn in its place comes into the hand.
pub(super) fn equip(world: &mut World, step: &mut Step<'_>) -> bool {
    let player = step.context.owner;
    let armor = step.context.held_item(step.content).and_then(|item| item.armor.as_ref());
    let (Some(from), Some(armor)) = (held_slot(world, step), armor) else { return false };
    let Some(mut inventory) = world.get_mut::<Inventory>(player) else { return false };
    let (mut items, to) =
        (Transaction::new(step.content, inventory.containers_mut()), Slot::new(Section::Armor as usize, armor.slot));
    let is_single = items.get(from).is_ok_and(|stack| stack.is_some_and(|stack| stack.quantity == 1));
    let outcome = if is_single { items.swap(from, to) } else { items.move_to_slot(from, to, 1).map(drop) };
    items.commit();
    step.context.follow_held(world);
    outcome.is_ok()
}

pub(super) fn check_unique_use(world: &mut World, step: &mut Step<'_>) -> bool {
    let (Some(item), false) = (step.context.held_item(step.content), step.context.lacks_a_type) else { return false };
    if Stored::is_unread(world, step.context.owner, UNIQUE_USES) {
        return false;
    }
    let Ok(mut player) = world.get_entity_mut(step.context.owner) else { return false };
    let mut uses = player.entry::<UniqueUses>().or_default().into_mut();
    let is_new = !uses.items.contains(&item.name);
    if is_new {
        uses.items.push(item.name.clone());
    }
    is_new
}

pub(super) fn grow_backpack(world: &mut World, step: &mut Step<'_>) -> bool {
    let (Action::IncreaseBackpackCapacity { capacity }, player) = (&step.interaction.action, step.context.owner) else {
        return false;
    };
    // A backpack whose stored form could not be read is never written, so its new slots would lose what they hold.
    let can_grow = world.get::<Inventory>(player).is_some_and(|inventory| inventory.is_readable(Section::Backpack));
    if !can_grow || step.context.lacks_a_type || !replace_held(world, step, None) {
        return false;
    }
    if let Some(mut inventory) = world.get_mut::<Inventory>(player) {
        inventory[Section::Backpack].grow(*capacity);
    }
    resend_section(world, player, Section::Backpack);
    true
}

pub(super) fn add_item(world: &mut World, step: &mut Step<'_>) -> bool {
    let (Action::AddItem { item, quantity }, player) = (&step.interaction.action, step.context.owner) else {
        return false;
    };
    if actor::is_visitor(world, player) || step.block(world).is_none() {
        return false;
    }
    give(world, player, stacks_of(step.content, item, *quantity));
    true
}
