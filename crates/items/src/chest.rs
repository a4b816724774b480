//! Blocks that hold items.

use bevy_ecs::prelude::*;
use bson::Bson;
use hylith_content::Content;
use hylith_ecs::{EntityRemoving, Raised, RemoveReason, Stored};
use hylith_voxel::BlockPos;
use hylith_world::{BlockEntity, Chunks};

use crate::{Container, Stack, saved, scatter};

/// On a block entity whose [`Container`] is saved in the game's form.
///
/// When the block is removed, the items drop. To remove one without that, give its entity [`NoSpill`] first.
#[derive(Component, Clone, Copy, Debug, PartialEq, Eq)]
pub struct Chest {
    /// The id of the stored component, which has changed between versions of the game.
    pub(crate) saved_as: &'static str,
}

/// On a block entity whose items do not drop when it is removed, because they are kept elsewhere. It is not saved.
#[derive(Component, Clone, Copy, Debug, Default)]
pub struct NoSpill;

/// The entity that has the [`Container`] of the block whose origin is at `pos`. A chest that was stored without a block
/// entity is given the one of its type.
pub fn chest_at(world: &mut World, pos: BlockPos) -> Option<Entity> {
    if let Some(entity) = Chunks::block_entity(world, pos) {
        return world.entity(entity).contains::<Container>().then_some(entity);
    }
    let chunks = world.resource::<Chunks>();
    let template = hylith_storage::json_to_bson(chunks.content().block(chunks.block(pos)?.id).block_entity.as_ref()?);
    let stored = template.as_document()?.get_document("Components").ok()?.get_document("ItemContainerBlock").ok()?;
    let entity = Chunks::ensure_block_entity(world, pos)?;
    saved::insert_chest(&mut world.entity_mut(entity), stored, "ItemContainerBlock").ok()?;
    Some(entity)
}

/// Whether the block that covers `pos` holds items that this server cannot hand out: in a component that no codec has
/// read, such as a plugin's, or in a chest but from a pack that is missing.
pub fn holds_unknown_items(world: &mut World, content: &Content, pos: BlockPos) -> bool {
    let Some(entity) = Chunks::block_entity(world, pos) else {
        // A block entity that is stored, but not in the store, could not be read.
        let chunks = world.resource::<Chunks>();
        let origin = chunks.block(pos).map_or(pos, |block| block.filler.origin(pos));
        return chunks.has_block_entity(origin) || chunks.has_block_entity(pos);
    };
    let mut known = world.get::<Container>(entity).into_iter().flat_map(Container::iter);
    known.any(|(_, stack)| content.item(&stack.id).is_none())
        || unread_components(world.entity(entity)).any(|component| may_hold_items(&component))
}

/// Drops the items of a block that is removed: those of a chest, and those in components that Hylith only carries
/// along, such as a plugin's.
pub(crate) fn spill(world: &mut World, removing: &mut Raised<EntityRemoving>) {
    let Ok(entity) = world.get_entity(removing.entity) else { return };
    let Some(&BlockEntity { pos, .. }) = entity.get() else { return };
    if removing.reason != RemoveReason::Remove || entity.contains::<NoSpill>() {
        return;
    }
    let mut stacks = Vec::new();
    if let Some(container) = entity.get::<Container>() {
        stacks.extend(container.iter().map(|(_, stack)| stack.clone()));
    }
    for component in unread_components(entity) {
        find_stacks(&component, false, &mut stacks);
    }
    scatter(world, &stacks, pos.center());
}

fn unread_components(entity: EntityRef<'_>) -> impl Iterator<Item = Bson> {
    entity.get::<Stored>().into_iter().flat_map(|stored| stored.unread().filter_map(|id| stored.component(id)))
}

/// Errs towards `true`, since the answer only keeps a block from being broken.
fn may_hold_items(value: &Bson) -> bool {
    match value {
        Bson::Document(members) => {
            members.contains_key("Id") && members.contains_key("Quantity")
                || members.get_document("Items").is_ok_and(|items| !items.is_empty())
                || members.values().any(may_hold_items)
        }
        Bson::Array(items) => items.iter().any(may_hold_items),
        _ => false,
    }
}

/// Collects the stacks in a stored value. Only those in a container's `Items` or a bench's `UpgradeItems` count, since a
/// stack elsewhere may be a price or a filter, and no item.
fn find_stacks(value: &Bson, is_in_container: bool, found: &mut Vec<Stack>) {
    match value {
        Bson::Document(stack) if is_in_container && stack.contains_key("Id") => found.extend(Stack::read(stack).ok()),
        Bson::Document(members) => {
            for (key, member) in members {
                find_stacks(member, is_in_container || key == "Items" || key == "UpgradeItems", found);
            }
        }
        Bson::Array(items) => items.iter().for_each(|item| find_stacks(item, is_in_container, found)),
        _ => {}
    }
}
