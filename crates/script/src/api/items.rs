//! Inventories and items.

use glam::DVec3;
use hylith_items::{Inventory, Section as Part, Stack, close_window, drop_item, give, stacks_of, window_of};
use mlua::Value;

use super::request::number;
use super::world::require_loaded;
use super::{Answer, Binding, Fault, Request, Section, unknown};
use crate::value::Data;

/// The most items in one call.
const MAX_COUNT: f64 = 100_000.0;

pub(super) const METHODS: Section = Section::methods(
    "Inventories",
    "These are for players. A count is 1 unless it is given.",
    &[
        Binding::new(
            "give",
            "(self: Entity, item: string, count: number?) -> ()",
            "Gives them items, and drops at their feet what does not fit.",
            |request| {
                let (player, stacks) = (request.player(0)?, new_stacks(request, 1)?);
                give(request.world, player, stacks);
                Ok(Data::Nil)
            },
        ),
        Binding::new(
            "take",
            "(self: Entity, item: string, count: number?) -> boolean",
            "Takes items from the hotbar, the storage and the backpack if they have enough there, and tells whether \
             they did.",
            take,
        ),
        Binding::new("count", "(self: Entity, item: string) -> number", "How many of an item they have.", |request| {
            Ok(Data::Number(inventory(request)?.count(&request.text(1)?) as f64))
        }),
        Binding::new("heldItem", "(self: Entity) -> Stack?", "The stack in their right hand.", |request| {
            Ok(inventory(request)?.held().map(describe).into())
        }),
        Binding::new("items", "(self: Entity) -> { Stack }", "All stacks that they carry and wear.", |request| {
            let inventory = inventory(request)?;
            let stacks = Part::ALL.into_iter().flat_map(|part| inventory[part].iter());
            Ok(Data::List(stacks.map(|(_, stack)| describe(stack)).collect()))
        }),
        Binding::new(
            "openBlock",
            "(self: Entity) -> Position?",
            "Where the chest or the bench is that they have open, if they have one.",
            |request| {
                let block = window_of(request.world, request.player(0)?).and_then(|(_, window)| window.block);
                Ok(block.map(|block| Data::position(glam::IVec3::from(block).as_dvec3())).into())
            },
        ),
        Binding::new("closeWindow", "(self: Entity) -> ()", "Closes what they have open.", |request| {
            let player = request.player(0)?;
            close_window(request.world, player);
            Ok(Data::Nil)
        }),
    ],
);

pub(super) fn drop_items(request: &mut Request<'_>) -> Answer {
    let position = request.position(0)?;
    require_loaded(request, request.cell(0)?)?;
    for stack in new_stacks(request, 1)? {
        drop_item(request.world, &stack, position, DVec3::ZERO);
    }
    Ok(Data::Nil)
}

fn inventory<'a>(request: &'a Request<'_>) -> Result<&'a Inventory, Fault> {
    request.world.get(request.player(0)?).ok_or_else(|| "the player has no inventory".into())
}

fn describe(stack: &Stack) -> Data {
    Data::Record(vec![("item", stack.id.as_str().into()), ("count", stack.quantity.into())])
}

fn count(value: &Value) -> Result<i32, Fault> {
    match number(value)? {
        count if count.fract() == 0.0 && (1.0..=MAX_COUNT).contains(&count) => Ok(count as i32),
        _ => Err(format!("a count is a whole number from 1 to {MAX_COUNT}").into()),
    }
}

/// The stacks for the item at `index` and the count that follows it.
fn new_stacks(request: &Request<'_>, index: usize) -> Result<Vec<Stack>, Fault> {
    let (name, content) = (request.text(index)?, request.server().content());
    let count = request.optional(index + 1, count)?.unwrap_or(1);
    let name = content.item_name(&name).ok_or_else(|| unknown("item", &name, content.item_names()))?;
    let stacks = stacks_of(&content, name, count);
    if stacks.iter().map(|stack| stack.quantity).sum::<i32>() < count {
        return Err(format!("that is more than {} stacks", hylith_items::MAX_STACKS).into());
    }
    // Each stack may end up as an entity on the ground.
    request.charge(stacks.len() as u32)?;
    Ok(stacks)
}

fn take(request: &mut Request<'_>) -> Answer {
    let (player, item, mut missing) = (request.player(0)?, request.text(1)?, request.optional(2, count)?.unwrap_or(1));
    let mut portions = Vec::new();
    for part in Part::POCKETS {
        for (slot, stack) in inventory(request)?[part].iter() {
            if missing > 0 && stack.id == item {
                portions.push((part, slot, missing.min(stack.quantity)));
                missing -= missing.min(stack.quantity);
            }
        }
    }
    if missing == 0
        && let Some(mut inventory) = request.world.get_mut::<Inventory>(player)
    {
        for (part, slot, count) in portions {
            inventory[part].take(slot, count);
        }
    }
    Ok((missing == 0).into())
}
