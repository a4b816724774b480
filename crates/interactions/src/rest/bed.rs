//! Beds, and who owns them.

use bevy_ecs::prelude::*;
use hylith_ecs::bson::{Bson, Document};
use hylith_ecs::{Codec, EntityRemoving, Raised, RemoveReason, Stored};
use hylith_play::{PlayerData, RespawnPoint, actor, feedback};
use hylith_protocol::packets::{BlockMountType, FormattedMessage};
use hylith_voxel::{Block, BlockPos};
use hylith_world::{BlockEntity, Chunks, Entities, EntityUuid, WorldHandle, WorldSettings};
use uuid::Uuid;

use crate::Step;

/// The id of the saved component.
const ID: &str = "RespawnBlock";

/// On the block entity of a bed.
#[derive(Component, Clone, Copy)]
struct RespawnBlock {
    owner: Option<Uuid>,
}

pub(crate) fn bed_codec() -> Codec {
    let encode = |entity: EntityRef<'_>, _| {
        let Some(bed) = entity.get::<RespawnBlock>() else { return Ok(None) };
        let owner = bed
            .owner
            .map(|owner| ("OwnerUUID".to_owned(), Bson::from(hylith_ecs::bson::Uuid::from_bytes(owner.into_bytes()))));
        Ok(Some(Document::from_iter(owner)))
    };
    Codec::custom::<RespawnBlock>(ID, encode, |document, entity| {
        let owner = match document.get("OwnerUUID") {
            Some(Bson::Binary(binary)) => Some(Uuid::from_slice(&binary.bytes)?),
            Some(Bson::String(text)) => Some(text.parse()?),
            _ => None,
        };
        entity.insert(RespawnBlock { owner });
        Ok(())
    })
}

/// A free bed is claimed without asking. Its owner lies down in it.
pub(crate) fn use_bed(world: &mut World, step: &mut Step<'_>) -> bool {
    let player = step.context.owner;
    let (Some(EntityUuid(uuid)), Some(block @ (pos, _))) = (world.get(player).copied(), step.block(world)) else {
        return false;
    };
    match owner_of(world, pos) {
        Some(owner) if owner != uuid => {
            feedback::tell(world, player, FormattedMessage::translated("server.customUI.respawnPointClaimed"));
            return false;
        }
        _ if actor::refuse_visitor(world, player, "claim beds") => return false,
        _ => claim(world, step, uuid, block),
    }
    super::take_block(world, step, block, BlockMountType::Bed)
}

/// Only its owner, or a player in creative mode, may break a bed that is claimed.
pub(crate) fn can_break_bed(world: &mut World, step: &mut Step<'_>) -> bool {
    let (player, Some((pos, _))) = (step.context.owner, step.visible_block(world)) else { return false };
    let own = world.get::<EntityUuid>(player).map(|uuid| uuid.0);
    owner_of(world, pos).is_none_or(|owner| Some(owner) == own) || actor::is_creative(world, player)
}

pub(crate) fn on_block_removed(world: &mut World, removing: &mut Raised<EntityRemoving>) {
    let world_name = world.resource::<WorldHandle>().name().to_owned();
    if removing.reason == RemoveReason::Remove
        && let Some(&RespawnBlock { owner: Some(owner) }) = world.get(removing.entity)
        && let Some(&BlockEntity { pos, .. }) = world.get(removing.entity)
        && let Some(player) = world.resource::<Entities>().by_uuid(owner)
        && let Some(mut data) = world.get_mut::<PlayerData>(player)
    {
        data.remove_respawn_point(&world_name, pos);
    }
}

/// A bed whose owner cannot be read belongs to the nil UUID, which is nobody who plays.
fn owner_of(world: &mut World, pos: BlockPos) -> Option<Uuid> {
    let bed = Chunks::block_entity(world, pos)?;
    if Stored::is_unread(world, bed, ID) { Some(Uuid::nil()) } else { world.get::<RespawnBlock>(bed)?.owner }
}

/// The new point replaces the player's others nearby, and their oldest ones beyond the limit.
fn claim(world: &mut World, step: &Step<'_>, uuid: Uuid, (pos, block): (BlockPos, Block)) {
    let config = &step.content.gameplay(&world.resource::<WorldSettings>().gameplay).survival;
    let (world_name, bounds) = (world.resource::<WorldHandle>().name().to_owned(), step.content.block(block.id).bounds);
    let Some(bed) = Chunks::ensure_block_entity(world, pos) else { return };
    if owner_of(world, pos).is_none() {
        world.entity_mut(bed).insert(RespawnBlock { owner: Some(uuid) });
    }
    let mut player = world.entity_mut(step.context.owner);
    let mut data = player.entry::<PlayerData>().or_default().into_mut();
    let points = data.respawn_points(&world_name);
    if points.iter().any(|point| point.bed == pos) {
        return;
    }
    let is_near =
        |point: &RespawnPoint| (point.bed.center() - pos.center()).with_y(0.0).length() < config.respawn_point_radius;
    let (mut replaced, kept): (Vec<_>, Vec<_>) = points.into_iter().partition(is_near);
    replaced.extend(&kept[..(kept.len() + 1).saturating_sub(config.max_respawn_points.max(1))]);
    for point in &replaced {
        data.remove_respawn_point(&world_name, point.bed);
    }
    let (min, max) = block.rotation.turn_box(bounds.min, bounds.max);
    let position = pos.center() - 0.5 + min.midpoint(max).with_y(max.y);
    data.add_respawn_point(&world_name, RespawnPoint { bed: pos, position }, "Bed");
    feedback::tell(world, step.context.owner, FormattedMessage::text("You will respawn at this bed."));

    for point in replaced {
        Chunks::when_loaded(world, point.bed.chunk(), move |world, _| {
            if owner_of(world, point.bed) == Some(uuid)
                && let Some(bed) = Chunks::block_entity(world, point.bed)
            {
                world.entity_mut(bed).insert(RespawnBlock { owner: None });
            }
        });
    }
}
