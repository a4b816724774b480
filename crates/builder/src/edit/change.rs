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
use crate::queue::{Outcome, Run};

/// The work that a section counts for besides its runs, and that of an entity.
const SECTION: usize = 3000;
pub(super) const ENTITY: usize = 1000;

/// Steps that are to be taken from the last to the first.
#[derive(Default)]
pub(crate) struct Change {
    actions: Vec<Action>,
    /// Whether it takes things away in one place and puts them down in another, so that half way they are in neither.
    pub(crate) is_move: bool,
}

enum Action {
    Write(Piece),
    Add(DVec3, Document),
    Remove(DVec3, Uuid),
}

/// What goes into one section. A cell whose block is written loses its block entity, and gets the one given here.
pub(crate) struct Piece {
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

    /// Takes in a later [`Change::remember`] of the same entity, of which only the place counts.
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
        Some(Area { region: regions.into_iter().flatten().reduce(Region::union)?, sections, cells: 0, effort: 1 })
    }

    /// Adds the stage that takes these steps. Their land must be claimed.
    pub(crate) fn replay(mut self, run: &mut Run) {
        self.actions.reverse();
        run.is_replaying = true;
        run.change.is_move = self.is_move;
        run.each(self.actions, |world, run, action| match action {
            Action::Write(piece) => piece.write(world, run, false),
            Action::Add(at, holder) => add_entity(world, run, at, holder),
            Action::Remove(at, uuid) => {
                Chunks::wake_contents(world, ChunkPos::containing(at));
                world.resource::<Entities>().by_uuid(uuid).inspect(|&entity| remove_entity(world, run, entity));
                Ok(())
            }
        });
    }
}

impl Piece {
    pub(crate) fn new(at: SectionPos, patch: Patch) -> Self {
        Self { at, patch, block_entities: BTreeMap::new() }
    }

    /// Gives each block that has no block entity the one of its type.
    pub(super) fn furnished(mut self, world: &World) -> Self {
        let content = world.resource::<Chunks>().content();
        let usual =
            |block: Block| content.block(block.id).block_entity.as_ref().filter(|_| block.filler == Filler::NONE);
        for (cell, block) in self.patch.blocks_where(|block| usual(block).is_some()) {
            if let Some(bson::Bson::Document(holder)) = usual(block).map(json_to_bson) {
                self.block_entities.entry(self.at.block(cell)).or_insert(holder);
            }
        }
        self
    }

    /// With `mends`, the blocks of several cells that it touches are noted in the run.
    pub(super) fn write(self, world: &mut World, run: &mut Run, mends: bool) -> Outcome {
        let Self { at, patch, mut block_entities } = self;
        let is_written = |pos: &BlockPos| patch.get(pos.cell()).block.is_some();
        let mut old = Chunks::block_entities(world, at);
        old.retain(|(pos, _)| is_written(pos));
        block_entities.retain(|pos, _| is_written(pos));
        let replaced: BTreeMap<_, _> =
            old.iter().filter_map(|&(pos, entity)| Some((pos, world.save_entity(entity)?))).collect();
        capacity::release(world, run, at.chunk(), replaced.values().map(stored_size).sum());
        capacity::reserve(world, run, at.chunk(), block_entities.values().map(stored_size).sum())?;
        let mut chunks = world.resource_mut::<Chunks>();
        let report = chunks.patch(at, &patch).map_err(|error| format!("The edit has stopped: {error}."))?;
        run.spent += SECTION + 2 * report.steps + ENTITY * (old.len() + block_entities.len());
        run.changed += report.changed as u64;
        if report.changed + old.len() + block_entities.len() == 0 {
            return Ok(());
        }
        if mends {
            run.spent += run.large.note(&chunks.content(), at, &report.undo, &patch);
        }
        let undo = Self { at, patch: report.undo, block_entities: replaced };
        for (pos, entity) in old {
            // Its items are in the history now, and must not drop as well.
            _ = world.handle(entity).insert(world, NoSpill);
            world.remove_entity(entity, RemoveReason::Remove);
            world.raise(BlockEntityChanged::new(pos, None));
        }
        run.change.actions.push(Action::Write(undo));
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
pub(crate) fn add_entity(world: &mut World, run: &mut Run, at: DVec3, holder: Document) -> Outcome {
    run.spent += ENTITY;
    Chunks::wake_contents(world, ChunkPos::containing(at));
    let stored = holder.get_document("Components").and_then(|parts| parts.get_document("UUID")).ok();
    let uuid = stored.and_then(|part| bson::deserialize_from_bson::<bson::Uuid>(part.get("UUID")?.clone()).ok());
    let is_there =
        uuid.is_some_and(|uuid| world.resource::<Entities>().by_uuid(Uuid::from_bytes(uuid.bytes())).is_some());
    if is_there || !Transform::is_possible(at) {
        return Ok(());
    }
    capacity::reserve(world, run, ChunkPos::containing(at), stored_size(&holder))?;
    if let Some(entity) = world.load_entity(holder, (), AddReason::Load) {
        let uuid = world.entity_mut(entity).entry::<EntityUuid>().or_insert_with(|| EntityUuid(Uuid::new_v4())).get().0;
        run.change.actions.push(Action::Remove(at, uuid));
    }
    Ok(())
}

pub(crate) fn remove_entity(world: &mut World, run: &mut Run, entity: Entity) {
    run.spent += ENTITY;
    let Some(at) = world.get::<Transform>(entity).map(|transform| transform.position) else { return };
    let holder = world.save_entity(entity);
    capacity::release(world, run, ChunkPos::containing(at), holder.as_ref().map_or(0, stored_size));
    world.remove_entity(entity, RemoveReason::Remove);
    run.change.actions.extend(holder.map(|holder| Action::Add(at, holder)));
}
