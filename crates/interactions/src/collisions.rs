//! Starts the chains of the blocks and fluids that an entity enters, stays in or leaves.

use std::borrow::Cow;
use std::hash::BuildHasher;
use std::sync::{Arc, Weak};

use bevy_ecs::prelude::*;
use bevy_ecs::system::SystemState;
use hylith_combat::{Dead, Living};
use hylith_content::{Content, Roots};
use hylith_physics::BoundingBox;
use hylith_protocol::packets::InteractionType::{Collision, CollisionEnter, CollisionLeave};
use hylith_server::Server;
use hylith_voxel::{BlockId, BlockPos, SectionPos};
use hylith_world::{CellChanged, Chunks, SectionChanged, TICKS_PER_SECOND, Tick, Transform};
use rustc_hash::{FxBuildHasher, FxHashSet};

use crate::engine::{ChainStart, is_cooling_down, start_chain};

/// How far beyond its box an entity touches a block, so that the one it stands on counts.
const CONTACT: f64 = 0.01;
/// A larger box is tested for collisions only this many blocks along each axis.
const MAX_EXTENT: f64 = 8.0;

/// The cells with collision chains that an entity touched in the last tick.
#[derive(Component)]
pub(crate) struct Touching(Vec<Touch>);

/// A cell, and its roots for entering, staying in and leaving it.
#[derive(Clone, Copy, PartialEq)]
struct Touch {
    cell: BlockPos,
    on_enter: Option<i32>,
    on_stay: Option<i32>,
    on_leave: Option<i32>,
}

/// What the cells were last tested for. They are tested again only when that changes, and once a second for columns that
/// have been loaded meanwhile.
#[derive(Default)]
pub(crate) struct Tested {
    content: Weak<Content>,
    /// For each entity's index, a hash of the entity and the cells that it covers. Most moves stay within the same cells.
    places: Vec<u64>,
}

type Bodies = QueryState<
    (Entity, Ref<'static, Transform>, Ref<'static, BoundingBox>, Option<&'static Touching>),
    (With<Living>, Without<Dead>),
>;
type Edits<'w, 's> = (MessageReader<'w, 's, CellChanged>, MessageReader<'w, 's, SectionChanged>);

pub(crate) fn watch(
    world: &mut World,
    bodies: &mut Bodies,
    edits: &mut SystemState<Edits<'_, '_>>,
    mut tested: Local<Tested>,
) {
    let (edited, content) = (edited_sections(world, edits), world.resource::<Server>().content());
    let is_reloaded = tested.content.as_ptr() != Arc::as_ptr(&content);
    tested.content = Arc::downgrade(&content);
    let (chunks, tick) = (world.resource(), world.resource::<Tick>().number);
    let (mut starts, mut changes) = (Vec::new(), Vec::new());
    for (entity, transform, body, touching) in bodies.iter(world) {
        let corners = corner_cells(body.at(transform.position));
        let needs_test = (transform.is_changed() || body.is_changed()) && tested.replace_place(entity, corners)
            || (tick + u64::from(entity.index_u32())).is_multiple_of(TICKS_PER_SECOND.into())
            || is_reloaded
            || !edited.is_empty() && sections_between(corners).any(|section| edited.contains(&section));
        let before = touching.map_or(&[][..], |touching| &touching.0);
        let now = if needs_test { Cow::Owned(touched_cells(chunks, &content, corners)) } else { Cow::Borrowed(before) };
        // A swimmer touches many cells of one fluid in every tick, whose chain is nearly always on cooldown.
        let mut cooling_down = None;
        for start in chains_between(before, &now) {
            let root = content.interactions().root(start.root);
            if cooling_down == Some(start.root) || root.is_some_and(|root| is_cooling_down(world, entity, root)) {
                cooling_down = Some(start.root);
            } else {
                starts.push((entity, start));
            }
        }
        if needs_test && *now != *before {
            changes.push((entity, now.into_owned()));
        }
    }
    for (entity, start) in starts {
        start_chain(world, entity, start);
    }
    for (entity, now) in changes {
        if now.is_empty() {
            world.entity_mut(entity).remove::<Touching>();
        } else {
            world.entity_mut(entity).insert(Touching(now));
        }
    }
}

impl Tested {
    /// Records the cells that an entity covers, and returns whether they have changed.
    fn replace_place(&mut self, entity: Entity, corners: [BlockPos; 2]) -> bool {
        let (index, place) = (entity.index_u32() as usize, FxBuildHasher.hash_one((entity, corners)));
        if self.places.len() <= index {
            self.places.resize(index + 1, 0);
        }
        std::mem::replace(&mut self.places[index], place) != place
    }
}

/// The chains for an entity that has touched the cells `before`, and touches those of `now`.
fn chains_between<'a>(before: &'a [Touch], now: &'a [Touch]) -> impl Iterator<Item = ChainStart> + 'a {
    let is_same = std::ptr::eq(before, now);
    let is_among =
        move |touch: &Touch, others: &[Touch]| is_same || others.iter().any(|other| other.cell == touch.cell);
    let touched = now.iter().map(move |touch| {
        if is_among(touch, before) {
            (Collision, touch.on_stay, touch)
        } else {
            (CollisionEnter, touch.on_enter, touch)
        }
    });
    let left =
        before.iter().filter(move |touch| !is_among(touch, now)).map(|touch| (CollisionLeave, touch.on_leave, touch));
    touched
        .chain(left)
        .filter_map(|(kind, root, touch)| Some(ChainStart { block: Some(touch.cell), ..ChainStart::new(kind, root?) }))
}

/// The sections in which a cell has changed since the last call.
fn edited_sections(world: &World, edits: &mut SystemState<Edits<'_, '_>>) -> FxHashSet<SectionPos> {
    let Ok((mut cells, mut sections)) = edits.get(world) else { return FxHashSet::default() };
    cells.read().map(|cell| cell.pos.section()).chain(sections.read().map(|section| section.pos)).collect()
}

/// The lowest and the highest of the cells that a box touches.
fn corner_cells(bounds: BoundingBox) -> [BlockPos; 2] {
    [bounds.min - CONTACT, (bounds.max + CONTACT).min(bounds.min + MAX_EXTENT)].map(BlockPos::containing)
}

fn sections_between(corners: [BlockPos; 2]) -> impl Iterator<Item = SectionPos> {
    let [first, last] = corners.map(BlockPos::section);
    let columns = (first.x..last.x + 1).flat_map(move |x| (first.z..last.z + 1).map(move |z| (x, z)));
    columns.flat_map(move |(x, z)| (first.y..last.y + 1).map(move |y| SectionPos::new(x, y, z)))
}

/// The cells between two corners whose block, or else whose fluid, has a collision chain.
fn touched_cells(chunks: &Chunks, content: &Content, [first, last]: [BlockPos; 2]) -> Vec<Touch> {
    let mut cells = Vec::new();
    for (x, z) in (first.x..=last.x).flat_map(|x| (first.z..=last.z).map(move |z| (x, z))) {
        let Some(column) = chunks.column(BlockPos::new(x, 0, z).chunk()) else { continue };
        for cell in (first.y..=last.y).map(|y| BlockPos::new(x, y, z)) {
            let (block, fluid) = (column.block_id(cell), column.fluid(cell));
            if block != BlockId::EMPTY || !fluid.is_empty() {
                let both = [&content.block(block).interactions, &content.fluid(fluid.id).interactions];
                cells.extend(both.into_iter().find_map(|roots| Touch::of(cell, roots)));
            }
        }
    }
    cells
}

impl Touch {
    fn of(cell: BlockPos, roots: &Roots) -> Option<Self> {
        let [on_enter, on_stay, on_leave] = [CollisionEnter, Collision, CollisionLeave].map(|kind| roots.get(kind));
        on_enter.or(on_stay).or(on_leave).map(|_| Self { cell, on_enter, on_stay, on_leave })
    }
}
