//! The steps that change a world. Each leaves behind the step that undoes it.

use std::collections::BTreeMap;

use bevy_ecs::prelude::*;
use bson::Document;
use glam::{DVec3, IVec3};
use hylith_ecs::{AddReason, RemoveReason, Store};
use hylith_items::NoSpill;
use hylith_storage::json_to_bson;
use hylith_voxel::{Block, BlockPos, ChunkPos, Filler, HEIGHT, Patch, Region, SectionPos};
use hylith_world::{BlockEntityChanged, Chunks, Entities, EntityUuid, Transform};
use uuid::Uuid;

use super::Area;
use super::capacity::{self, stored_size};
use crate::queue::{Outcome, Request};

/// The work that writing a section counts for, besides that for each run of equal cells.
const SECTION_COST: usize = 3000;
/// The work that an entity counts for.
pub(super) const ENTITY_COST: usize = 1000;

/// Steps that are to be taken from the last to the first.
#[derive(Default)]
pub(crate) struct Change {
    actions: Vec<Action>,
    /// Whether it takes things away in one place and puts them down in another, so that half way they are in neither.
    pub(crate) is_move: bool,
}

enum Action {
    Write(SectionEdit),
    Add(DVec3, Document),
    Remove(DVec3, Uuid),
}

/// What goes into one section. A cell whose block is written loses its block entity, and gets the one given here.
pub(crate) struct SectionEdit {
    at: SectionPos,
    patch: Patch,
    pub(crate) block_entities: BTreeMap<BlockPos, Document>,
}

impl Change {
    pub(crate) fn is_empty(&self) -> bool {
        self.actions.is_empty()
    }

    pub(crate) fn append(&mut self, mut later: Self) {
        self.actions.append(&mut later.actions);
        self.is_move |= later.is_move;
    }

    /// Notes that an entity is about to be altered, and perhaps moved to `goal`.
    pub(crate) fn remember(&mut self, world: &mut World, entity: Entity, goal: Option<DVec3>) -> Option<()> {
        let (at, uuid) = (world.get::<Transform>(entity)?.position, world.get::<EntityUuid>(entity)?.0);
        self.actions.extend([Action::Add(at, world.save_entity(entity)?), Action::Remove(goal.unwrap_or(at), uuid)]);
        self.is_move = true;
        Some(())
    }

    /// Merges a later [`Change::remember`] of the same entity. An undo needs its first state and its latest place.
    pub(crate) fn follow(&mut self, mut later: Self) {
        if let Some((last, newest)) = self.actions.last_mut().zip(later.actions.pop()) {
            *last = newest;
        }
    }

    pub(crate) fn bytes(&self) -> usize {
        // In memory a document takes several times its stored size.
        let document = |holder: &Document| 4 * stored_size(holder);
        let heap = |action: &Action| match action {
            Action::Write(piece) => {
                piece.patch.heap_size() + piece.block_entities.values().map(document).sum::<usize>()
            }
            Action::Add(_, holder) => document(holder),
            Action::Remove(..) => 0,
        };
        self.actions.iter().map(|action| size_of::<Action>() + heap(action)).sum()
    }

    pub(crate) fn area(&self) -> Option<Area> {
        let place = |action: &Action| match action {
            Action::Write(piece) => (piece.at, piece.region()),
            Action::Add(at, _) | Action::Remove(at, _) => {
                let cell = BlockPos::containing(at.with_y(at.y.clamp(0.0, f64::from(HEIGHT - 1))));
                (cell.section(), Some(Region::new(cell, cell)))
            }
        };
        let (sections, regions): (_, Vec<_>) = self.actions.iter().map(place).unzip();
        Some(Area {
            region: regions.into_iter().flatten().reduce(Region::union)?,
            sections,
            cells: 0,
            cost_per_cell: 1,
        })
    }

    /// Adds the stage that takes these steps. Their area must be [claimed](super::claim).
    pub(crate) fn replay(mut self, request: &mut Request) {
        self.actions.reverse();
        request.is_replaying = true;
        request.change.is_move = self.is_move;
        request.each(self.actions, |world, request, action| match action {
            Action::Write(piece) => piece.write(world, request, false),
            Action::Add(at, holder) => add_entity(world, request, at, holder),
            Action::Remove(at, uuid) => {
                Chunks::wake_contents(world, ChunkPos::containing(at));
                if let Some(entity) = world.resource::<Entities>().by_uuid(uuid) {
                    remove_entity(world, request, entity);
                }
                Ok(())
            }
        });
    }
}

impl SectionEdit {
    pub(crate) fn new(at: SectionPos, patch: Patch) -> Self {
        Self { at, patch, block_entities: BTreeMap::new() }
    }

    /// Gives each block that has no block entity the one of its type.
    pub(super) fn with_default_block_entities(mut self, world: &World) -> Self {
        let content = world.resource::<Chunks>().content();
        let default = |block: Block| content.block(block.id).block_entity.as_ref();
        for (cell, block) in self.patch.blocks_where(|block| block.filler == Filler::NONE && default(block).is_some()) {
            if let Some(bson::Bson::Document(holder)) = default(block).map(json_to_bson) {
                self.block_entities.entry(self.at.block(cell)).or_insert(holder);
            }
        }
        self
    }

    /// With `tracks_large_blocks`, the blocks of several cells that it touches are noted, to be completed or removed.
    pub(super) fn write(self, world: &mut World, request: &mut Request, tracks_large_blocks: bool) -> Outcome {
        let Self { at, patch, mut block_entities } = self;
        let is_written = |pos: &BlockPos| patch.get(pos.cell()).block.is_some();
        let mut old = Chunks::block_entities(world, at);
        old.retain(|(pos, _)| is_written(pos));
        block_entities.retain(|pos, _| is_written(pos));
        let replaced: BTreeMap<_, _> =
            old.iter().filter_map(|&(pos, entity)| Some((pos, world.save_entity(entity)?))).collect();
        capacity::release(world, request, at.chunk(), replaced.values().map(stored_size).sum());
        capacity::reserve(world, request, at.chunk(), block_entities.values().map(stored_size).sum())?;
        let mut chunks = world.resource_mut::<Chunks>();
        let report = chunks.patch(at, &patch).map_err(|error| format!("The edit has stopped: {error}."))?;
        request.spent += SECTION_COST + 2 * report.steps + ENTITY_COST * (old.len() + block_entities.len());
        request.changed += report.changed as u64;
        if report.changed + old.len() + block_entities.len() == 0 {
            return Ok(());
        }
        if tracks_large_blocks {
            request.spent += request.large.note(&chunks.content(), at, &report.undo, &patch);
        }
        let undo = Self { at, patch: report.undo, block_entities: replaced };
        for (pos, entity) in old {
            // Its items are in the history now, and must not drop as well.
            _ = world.handle(entity).insert(world, NoSpill);
            world.remove_entity(entity, RemoveReason::Remove);
            world.raise(BlockEntityChanged::new(pos, None));
        }
        request.change.actions.push(Action::Write(undo));
        for (pos, holder) in block_entities {
            if let Some(entity) = Chunks::load_block_entity(world, pos, holder) {
                world.raise(BlockEntityChanged::new(pos, Some(entity)));
            }
        }
        Ok(())
    }

    fn region(&self) -> Option<Region> {
        let corner: IVec3 = Region::from(self.at).min();
        self.patch.region().map(|region| region.offset(corner))
    }
}

/// Adds an entity from its saved form, unless one with its UUID is there.
pub(crate) fn add_entity(world: &mut World, request: &mut Request, at: DVec3, holder: Document) -> Outcome {
    request.spent += ENTITY_COST;
    Chunks::wake_contents(world, ChunkPos::containing(at));
    let stored = holder.get_document("Components").and_then(|parts| parts.get_document("UUID")).ok();
    let uuid = stored.and_then(|part| bson::deserialize_from_bson::<bson::Uuid>(part.get("UUID")?.clone()).ok());
    let is_there =
        uuid.is_some_and(|uuid| world.resource::<Entities>().by_uuid(Uuid::from_bytes(uuid.bytes())).is_some());
    if is_there || !Transform::is_possible(at) {
        return Ok(());
    }
    capacity::reserve(world, request, ChunkPos::containing(at), stored_size(&holder))?;
    if let Some(entity) = world.load_entity(holder, (), AddReason::Load) {
        let uuid = world.entity_mut(entity).entry::<EntityUuid>().or_insert_with(|| EntityUuid(Uuid::new_v4())).get().0;
        request.change.actions.push(Action::Remove(at, uuid));
    }
    Ok(())
}

pub(crate) fn remove_entity(world: &mut World, request: &mut Request, entity: Entity) {
    request.spent += ENTITY_COST;
    let Some(at) = world.get::<Transform>(entity).map(|transform| transform.position) else { return };
    let holder = world.save_entity(entity);
    capacity::release(world, request, ChunkPos::containing(at), holder.as_ref().map_or(0, stored_size));
    world.remove_entity(entity, RemoveReason::Remove);
    request.change.actions.extend(holder.map(|holder| Action::Add(at, holder)));
}
