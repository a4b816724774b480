//! The items that have left a player's pockets for a bench, and are theirs until they are used up.
//!
//! These are the inputs of the unit that is being made, and what lies in the slots of a bench that has no slots of its
//! own. They are saved with the player, so that a server which is killed meanwhile loses none.

use bevy_ecs::prelude::*;
use bson::doc;
use hylith_ecs::Codec;
use hylith_items::{Container, Stack, give};

/// The id of the saved component.
pub(crate) const ID: &str = "HylithCrafting";
/// The version of the saved component.
const VERSION: i32 = 1;

/// The inputs of the unit that is being made. A player who has this may also have a [`Container`] with a bench's slots.
#[derive(Component, Default)]
pub(crate) struct Escrow(pub(crate) Vec<Stack>);

pub(crate) fn codec() -> Codec {
    let encode = |entity: EntityRef<'_>, _| {
        let Some(Escrow(inputs)) = entity.get() else { return Ok(None) };
        let in_slots = entity.get::<Container>().into_iter().flat_map(Container::iter).map(|(_, stack)| stack);
        let items: Vec<_> = inputs.iter().chain(in_slots).map(Stack::document).collect();
        Ok((!items.is_empty()).then(|| doc! {"Version": VERSION, "Items": items}))
    };
    let codec = Codec::custom::<Escrow>(ID, encode, |document, entity| {
        let version: i32 = bson::deserialize_from_bson(document.get("Version").cloned().unwrap_or_default())?;
        if version != VERSION {
            return Err(format!("its version is {version}, and this release reads {VERSION}").into());
        }
        let stacks = document
            .get_array("Items")?
            .iter()
            .map(|stack| Stack::read(stack.as_document().ok_or("a stack is not an object")?));
        entity.insert(Escrow(stacks.collect::<Result<_, _>>()?));
        Ok(())
    });
    codec.also_when_changed::<Container>()
}

/// Gives a player back the inputs of the unit that is being made, and keeps what lies in the bench's slots.
pub(crate) fn refund(world: &mut World, player: Entity) {
    let inputs = world.get_mut::<Escrow>(player).map(|mut escrow| std::mem::take(&mut escrow.0));
    give(world, player, inputs.unwrap_or_default());
}

/// Gives a player back everything.
pub(crate) fn give_back(world: &mut World, player: Entity) {
    let Ok(mut entity) = world.get_entity_mut(player) else { return };
    let Some(Escrow(mut stacks)) = entity.take() else { return };
    if let Some(slots) = entity.take::<Container>() {
        stacks.extend(slots.iter().map(|(_, stack)| stack.clone()));
    }
    give(world, player, stacks);
}
