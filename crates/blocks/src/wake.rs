//! Flags the cells that need a tick, and keeps track of flagged cells for which nothing can be done.

use std::collections::BTreeSet;
use std::sync::Weak;

use bevy_ecs::prelude::*;
use hylith_content::Content;
use hylith_server::Server;
use hylith_voxel::{BlockPos, CellIndex, ChunkPos, Column, Filler, SECTIONS, Section, SectionPos};
use hylith_world::{CellChanged, Chunks, LoadedColumn, SectionChanged, SetBlockFlags, Tick};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::cells::{around, columns_around};

/// Flagged cells for which there is nothing to do.
#[derive(Resource, Default)]
pub(crate) struct Resting {
    /// The sections in which every flagged cell is parked, as they were when that was found. Any edit gives a section a
    /// new address, since a weak pointer to it exists, and so ends its entry.
    pub(crate) quiet: FxHashMap<SectionPos, Weak<Section>>,
    /// The columns that the next pass has to look at. In any other, nothing is flagged or every section is quiet.
    pub(crate) active: BTreeSet<ChunkPos>,
    /// The cells that were stored flagged among placeholders, and that no edit has touched since. The game left work
    /// there which Hylith, not knowing the blocks, would finish differently.
    dormant: FxHashMap<SectionPos, FxHashSet<CellIndex>>,
}

impl Resting {
    /// Has the parked cells of a section looked at again.
    fn disturb(&mut self, pos: SectionPos) {
        if self.quiet.remove(&pos).is_some() {
            self.active.insert(pos.chunk());
        }
    }

    /// Has all parked cells looked at again.
    pub(crate) fn disturb_all(&mut self) {
        self.active.extend(self.quiet.drain().map(|(pos, _)| pos.chunk()));
    }

    pub(crate) fn has_dormant_cells(&self, pos: SectionPos) -> bool {
        self.dormant.contains_key(&pos)
    }

    pub(crate) fn is_dormant(&self, pos: BlockPos) -> bool {
        self.dormant.get(&pos.section()).is_some_and(|cells| cells.contains(&pos.cell()))
    }

    fn find_dormant(&mut self, content: &Content, pos: ChunkPos, column: &Column) {
        let mut blocks = column.sections().iter().flat_map(|section| section.block_counts());
        let has_placeholders = blocks.any(|(id, _)| content.block(id).is_placeholder);
        for (y, section) in (0..).zip(column.sections()) {
            let has_physics = |&cell: &CellIndex| {
                !section.fluid(cell).is_empty() || !content.block(section.block_id(cell)).support.rules.is_empty()
            };
            let cells: FxHashSet<_> = if has_placeholders {
                section.ticking_cells().filter(has_physics).collect()
            } else {
                FxHashSet::default()
            };
            if cells.is_empty() {
                self.dormant.remove(&pos.section(y));
            } else {
                self.dormant.insert(pos.section(y), cells);
            }
        }
    }
}

/// Takes in the columns that have been loaded.
pub(crate) fn columns(
    loaded: Query<&LoadedColumn, Added<LoadedColumn>>,
    (mut chunks, mut resting): (ResMut<Chunks>, ResMut<Resting>),
    (server, tick): (Res<Server>, Res<Tick>),
) {
    let content = server.content();
    for &LoadedColumn { pos, .. } in &loaded {
        let Some(column) = chunks.column(pos) else { continue };
        resting.find_dormant(&content, pos, column);
        for near in columns_around(pos).into_iter().flatten() {
            for y in 0..SECTIONS as i32 {
                resting.disturb(near.section(y));
            }
        }
        if chunks.needs_scan(pos) || chunks.flags(pos).newly_generated {
            for pos in scan(&content, pos, column) {
                chunks.set_ticking(pos, true);
            }
        }
    }
    if tick.is_every(10) {
        // Nothing announces that an awaited column has proved unavailable, or that a procedure has been added.
        resting.disturb_all();
        resting.dormant.retain(|at, _| chunks.column(at.chunk()).is_some());
    }
}

/// Flags new blocks that have a tick procedure, and has resting cells looked at again when something near them changes.
pub(crate) fn edits(
    (mut changes, mut patched): (MessageReader<CellChanged>, MessageReader<SectionChanged>),
    (mut chunks, mut resting): (ResMut<Chunks>, ResMut<Resting>),
    server: Res<Server>,
) {
    let content = server.content();
    for &SectionChanged { pos, .. } in patched.read() {
        let found = chunks.column(pos.chunk()).map(|column| scan_section(&content, pos, column.section(pos.y)));
        for pos in found.unwrap_or_default() {
            chunks.set_ticking(pos, true);
        }
    }
    for change in changes.read() {
        let wakes = change.flags.contains(SetBlockFlags::UPDATE_NEIGHBOURS);
        let has_procedure = content.block(change.new.id).tick_procedure.is_some();
        if has_procedure && !wakes && change.old != change.new && change.new.filler == Filler::NONE {
            chunks.set_ticking(change.pos, true);
        }
        if wakes && !(resting.quiet.is_empty() && resting.dormant.is_empty()) {
            for pos in around().map(|step| change.pos.offset(step)) {
                resting.disturb(pos.section());
                if let Some(cells) = resting.dormant.get_mut(&pos.section()) {
                    cells.remove(&pos.cell());
                }
            }
        }
    }
}

/// Finds each block of a column that has a tick procedure.
fn scan(content: &Content, pos: ChunkPos, column: &Column) -> Vec<BlockPos> {
    (0..).zip(column.sections()).flat_map(|(y, section)| scan_section(content, pos.section(y), section)).collect()
}

fn scan_section(content: &Content, pos: SectionPos, section: &Section) -> Vec<BlockPos> {
    let ticks = |id| content.block(id).tick_procedure.is_some();
    if !section.block_counts().any(|(id, _)| ticks(id)) {
        return Vec::new();
    }
    CellIndex::all().filter(|&cell| ticks(section.block_id(cell))).map(|cell| pos.block(cell)).collect()
}
