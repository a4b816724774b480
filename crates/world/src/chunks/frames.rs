//! What viewers are sent of a column.
//!
//! A column's frames are built once and shared. An edit does not discard them: its packet is kept as a patch, which
//! new viewers get after the frames. When patches pile up, or an edit is too big for one, a worker rebuilds the frames
//! from a snapshot. So a column can be sent however often it changes, and a tick never compresses one.
//!
//! Frames are a quarter of a column's memory, and most are sent only once. So they are dropped when nobody has asked for
//! them for a while, and a later viewer waits for a worker to build them again.

use bevy_ecs::prelude::*;
use hylith_protocol::packets::*;
use hylith_protocol::{EncodeError, Frames};
use hylith_voxel::{BlockPos, ChunkPos, Column, SECTIONS, wire};

use super::{CellChanged, Chunks, Done, Loaded, SectionChanged, Slot};

/// From this many changed cells in a tick, a section is sent again whole.
pub(super) const RESEND_CELLS: usize = 1024;
/// The frames are rebuilt when they have more patches than this.
const MAX_PATCHES: usize = 64;
/// They are also rebuilt when their patches are larger than this.
const MAX_PATCH_BYTES: usize = 8 << 10;

/// The sweeps, of which there are two a second, for which frames are kept after their last use.
pub(super) const KEEP_FRAMES_SWEEPS: u8 = 30;

pub(super) struct FrameCache {
    /// It is empty once it has been dropped.
    whole: Frames,
    patches: Vec<Frames>,
    pub(super) changes: Changes,
    pub(super) resend: Resend,
    rebuilding: bool,
}

/// The cells that changed in this tick.
#[derive(Default)]
pub(super) struct Changes {
    pub(super) blocks: Vec<BlockPos>,
    pub(super) fluids: Vec<BlockPos>,
    pub(super) heights: Vec<BlockPos>,
    pub(super) particles: Vec<SpawnBlockParticleSystem>,
}

/// What viewers must get again, mostly by section.
#[derive(Clone, Copy, Default, PartialEq)]
pub(super) struct Resend {
    pub(super) blocks: [bool; SECTIONS],
    pub(super) fluids: [bool; SECTIONS],
    pub(super) environments: [bool; SECTIONS],
    pub(super) tints: bool,
}

pub(super) struct Rebuilt {
    serial: u64,
    /// How many patches the snapshot held.
    patch_count: usize,
    /// The whole column, and the sections to resend.
    frames: Result<(Frames, Frames), EncodeError>,
}

impl FrameCache {
    pub(super) fn new(whole: Frames) -> Self {
        Self { whole, patches: Vec::new(), changes: Changes::default(), resend: Resend::default(), rebuilding: false }
    }
}

impl Slot {
    /// Counts a sweep, and drops the frames after the last.
    pub(super) fn age_frames(&mut self) {
        if self.frame_sweeps == 1
            && let Some(Ok(loaded)) = &mut self.outcome
            && !loaded.frames.rebuilding
        {
            (loaded.frames.whole, loaded.frames.patches) = Default::default();
        }
        self.frame_sweeps = self.frame_sweeps.saturating_sub(1);
    }
}

impl Chunks {
    /// What a new viewer of a loaded column must be sent, in order. After that it needs each tick's [`Chunks::updates`].
    /// If that has to be built again, this has a worker do so and gives `None`, so try again on a later tick.
    pub fn frames(&mut self, pos: ChunkPos) -> Option<impl Iterator<Item = &Frames>> {
        self.slots.get_mut(&pos)?.frame_sweeps = KEEP_FRAMES_SWEEPS;
        if self.loaded(pos)?.frames.whole.is_empty() {
            self.rebuild(pos);
            return None;
        }
        let cache = &self.loaded(pos)?.frames;
        Some(std::iter::once(&cache.whole).chain(&cache.patches))
    }

    /// This tick's changes, for those who already view each column. It is complete after the system `world::publish`.
    pub fn updates(&self) -> &[(ChunkPos, Frames)] {
        &self.updates
    }

    pub(super) fn finish_rebuild(&mut self, pos: ChunkPos, rebuilt: Rebuilt) {
        let Some(loaded) = self.loaded_mut(pos).filter(|loaded| loaded.serial == rebuilt.serial) else { return };
        let cache = &mut loaded.frames;
        cache.rebuilding = false;
        let (whole, resent) = match rebuilt.frames {
            Ok(frames) => frames,
            Err(error) => return tracing::error!("The column {pos} cannot be encoded: {error}"),
        };
        cache.whole = whole;
        cache.patches.drain(..rebuilt.patch_count);
        if !resent.is_empty() {
            // The resent sections are as of the snapshot, so the patches made since must follow them.
            let update = Frames::concat(std::iter::once(resent).chain(cache.patches.iter().cloned()));
            self.updates.push((pos, update));
        }
        self.edited.insert(pos);
        self.slots.entry(pos).and_modify(|slot| slot.frame_sweeps = slot.frame_sweeps.max(1));
    }

    fn rebuild_if_due(&mut self, pos: ChunkPos) {
        let Some(Loaded { frames: cache, .. }) = self.loaded(pos) else { return };
        let piled_up =
            cache.patches.len() > MAX_PATCHES || cache.patches.iter().map(Frames::len).sum::<usize>() > MAX_PATCH_BYTES;
        if piled_up || cache.resend != Resend::default() {
            self.rebuild(pos);
        }
    }

    /// Has a worker build the frames, unless one is at it.
    fn rebuild(&mut self, pos: ChunkPos) {
        let Some(Loaded { serial, chunk, frames: cache, .. }) = self.loaded_mut(pos) else { return };
        if std::mem::replace(&mut cache.rebuilding, true) {
            return;
        }
        let (serial, patch_count, resend, column) =
            (*serial, cache.patches.len(), std::mem::take(&mut cache.resend), chunk.column.clone());
        let done = self.done.0.clone();
        self.workers.compute(move || {
            let frames =
                whole_column(pos, &column).and_then(|whole| Ok((whole, resent_sections(pos, &column, resend)?)));
            _ = done.send(Done::Rebuild(pos, Rebuilt { serial, patch_count, frames }));
        });
    }
}

/// Turns this tick's changes into packets, at most one for each section's blocks and one for its fluids.
pub(crate) fn publish(
    mut chunks: ResMut<Chunks>,
    mut messages: ResMut<Messages<CellChanged>>,
    mut sections: ResMut<Messages<SectionChanged>>,
) {
    sections.update();
    sections.write_batch(std::mem::take(&mut chunks.changed_sections));
    messages.update();
    messages.write_batch(std::mem::take(&mut chunks.changed_cells));
    for pos in std::mem::take(&mut chunks.edited) {
        let Some(Loaded { chunk, frames: cache, .. }) = chunks.loaded_mut(pos) else { continue };
        let particles =
            cache.changes.particles.iter().map(Frames::of).collect::<Result<Vec<_>, _>>().map(Frames::concat);
        match patch(pos, &chunk.column, std::mem::take(&mut cache.changes), &mut cache.resend) {
            Ok(patch) if patch.is_empty() => {}
            Ok(patch) => {
                if cache.rebuilding || !cache.whole.is_empty() {
                    cache.patches.push(patch.clone());
                }
                chunks.updates.push((pos, patch));
            }
            Err(error) => tracing::error!("A change to the column {pos} cannot be encoded: {error}"),
        }
        if let Ok(frames) = particles
            && !frames.is_empty()
        {
            chunks.updates.push((pos, frames));
        }
        chunks.rebuild_if_due(pos);
    }
}

pub(super) fn whole_column(pos: ChunkPos, column: &Column) -> Result<Frames, EncodeError> {
    let sections = (0..).zip(column.sections()).map(|(y, section)| wire::section_frames(pos.section(y), section));
    std::iter::once(wire::column_frame(pos, column)).chain(sections).collect::<Result<Vec<_>, _>>().map(Frames::concat)
}

fn resent_sections(pos: ChunkPos, column: &Column, resend: Resend) -> Result<Frames, EncodeError> {
    let mut frames = Vec::from_iter(resend.tints.then(|| wire::tint_frame(pos, column)).transpose()?);
    for (y, section) in column.sections().iter().enumerate() {
        if resend.environments[y] {
            frames.push(wire::set_environments_frame(pos.section(y as i32), section)?);
        }
        if resend.blocks[y] {
            frames.push(wire::set_chunk_frame(pos.section(y as i32), section)?);
        }
        if resend.fluids[y] {
            frames.push(wire::set_fluids_frame(pos.section(y as i32), section)?);
        }
    }
    Ok(Frames::concat(frames))
}

fn patch(pos: ChunkPos, column: &Column, mut changes: Changes, resend: &mut Resend) -> Result<Frames, EncodeError> {
    let mut frames = Vec::new();
    for cells in by_section(&mut changes.blocks) {
        let (BlockPos { x, y, z }, section) = (cells[0], cells[0].section());
        let command = |&cell: &BlockPos| {
            let block = column.block(cell);
            let (filler, rotation) = (block.filler.bits() as i16, block.rotation.index() as i8);
            SetBlockCmd { index: cell.cell().get() as i16, block_id: block.id.0 as i32, filler, rotation }
        };
        match cells {
            [cell] => {
                let SetBlockCmd { block_id, filler, rotation, .. } = command(cell);
                frames.push(Frames::of(&ServerSetBlock { x, y, z, block_id, filler, rotation })?);
            }
            _ if cells.len() >= RESEND_CELLS => resend.blocks[section.y as usize] = true,
            _ => frames.push(Frames::of(&ServerSetBlocks {
                x: pos.x,
                y: section.y,
                z: pos.z,
                cmds: cells.iter().map(command).collect(),
            })?),
        }
    }
    for cells in by_section(&mut changes.fluids) {
        let (BlockPos { x, y, z }, section) = (cells[0], cells[0].section());
        let command = |&cell: &BlockPos| {
            let fluid = column.fluid(cell);
            SetFluidCmd { index: cell.cell().get() as i16, fluid_id: fluid.id.0 as i32, fluid_level: fluid.level as i8 }
        };
        match cells {
            [cell] => {
                let SetFluidCmd { fluid_id, fluid_level, .. } = command(cell);
                frames.push(Frames::of(&ServerSetFluid { x, y, z, fluid_id, fluid_level })?);
            }
            _ if cells.len() >= RESEND_CELLS => resend.fluids[section.y as usize] = true,
            _ => frames.push(Frames::of(&ServerSetFluids {
                x: pos.x,
                y: section.y,
                z: pos.z,
                cmds: cells.iter().map(command).collect(),
            })?),
        }
    }
    let height = |cell: &BlockPos| column.height(cell.x, cell.z).unwrap_or(wire::NO_HEIGHT);
    for cells in by_section(&mut changes.heights) {
        frames.push(match cells {
            [cell] => Frames::of(&ServerSetHeight { x: cell.x, z: cell.z, height: height(cell) })?,
            _ => {
                let heights = cells
                    .iter()
                    .map(|cell| SetHeightCmd { index: cell.cell().footprint() as i16, height: height(cell) });
                Frames::of(&ServerSetHeights { x: pos.x, z: pos.z, heights: heights.collect() })?
            }
        });
    }
    Ok(Frames::concat(frames))
}

/// The cells of one column, each once, in groups by section.
fn by_section(cells: &mut Vec<BlockPos>) -> impl Iterator<Item = &[BlockPos]> {
    cells.sort_unstable_by_key(|cell| (cell.y, cell.z, cell.x));
    cells.dedup();
    cells.chunk_by(|a, b| a.section() == b.section())
}
