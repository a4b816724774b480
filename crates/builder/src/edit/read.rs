//! Copying a box out of a world.

use bevy_ecs::prelude::*;
use bson::doc;
use glam::IVec3;
use hylith_ecs::Store;
use hylith_play::Player;
use hylith_storage::Prefab;
use hylith_voxel::{BlockPos, Region, Volume, VolumeError};
use hylith_world::{Chunks, Entities, NetworkId, NotSaved};

use super::change::ENTITY_COST;
use super::{Area, prepare};
use crate::queue::{Outcome, Request};
use crate::requester::Message;

/// The work that a section counts for besides that for each run of equal cells.
const SECTION_COST: usize = 2000;

/// Adds the stages that leave a copy of a box in `request.copied`, with the cell `origin` as its 0, 0, 0.
pub(crate) fn read(request: &mut Request, region: Region, origin: IVec3) -> Outcome {
    let area = Area::of(request, region)?;
    let (region, refusal) =
        (area.region, |error: VolumeError| Message::from(format!("That cannot be copied: {error}.")));
    request.copied = Some(Prefab::new(Volume::new(region.offset(-origin)).map_err(refusal)?));
    prepare::load(request, &area);
    request.each(area.sections, move |world, request, at| {
        let (Some(prefab), Some(column)) = (&mut request.copied, world.resource::<Chunks>().column(at.chunk())) else {
            return Ok(());
        };
        request.spent +=
            SECTION_COST + 2 * prefab.cells.copy_from(column.section(at.y), at, origin).map_err(refusal)?;
        for (pos, entity) in
            Chunks::block_entities(world, at).into_iter().filter(|&(pos, _)| region.contains(pos.into()))
        {
            prefab.block_entities.extend(world.save_entity(entity).map(|holder| (pos.offset(-origin), holder)));
            request.spent += ENTITY_COST;
        }
        check_count(prefab.block_entities.len())
    });
    request.then(move |world, request| {
        let found = entities_in(world, region);
        check_count(found.len())?;
        request.copied_entities.clone_from(&found);
        request.each(found, move |world, request, entity| {
            request.spent += ENTITY_COST;
            let at = world.get::<hylith_world::Transform>(entity).map(|at| at.position - origin.as_dvec3());
            if let (Some(prefab), Some(mut holder), Some(at)) = (&mut request.copied, world.save_entity(entity), at)
                && let Ok(transform) =
                    holder.get_document_mut("Components").and_then(|all| all.get_document_mut("Transform"))
            {
                transform.insert("Position", doc! {"X": at.x, "Y": at.y, "Z": at.z});
                prefab.entities.push(holder);
            }
            Ok(())
        });
        Ok(())
    });
    Ok(())
}

/// The saved entities whose feet are in a box that was just read, oldest first.
pub(crate) fn entities_in(world: &World, region: Region) -> Vec<Entity> {
    let found = world.resource::<Entities>().in_box(region.min().as_dvec3(), region.max().as_dvec3() + 1.0);
    let is_part = |&(entity, at): &(Entity, _)| {
        let is_saved = world.get::<Player>(entity).is_none() && world.get::<NotSaved>(entity).is_none();
        is_saved && region.contains(BlockPos::containing(at).into())
    };
    let mut found: Vec<_> = found.filter(is_part).map(|(entity, _)| entity).collect();
    found.sort_by_key(|&entity| world.get::<NetworkId>(entity).map(|id| id.get()));
    found
}

fn check_count(count: usize) -> Outcome {
    if count > Prefab::MAX_ENTITIES {
        return Err(format!("That has more than {} entities or block entities.", Prefab::MAX_ENTITIES).into());
    }
    Ok(())
}
