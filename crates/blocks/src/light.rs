//! The light of the sections that someone reads.

use std::collections::{BTreeSet, VecDeque};
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::{Duration, Instant};

use bevy_ecs::prelude::*;
use crossbeam_channel::{Receiver, Sender};
use glam::IVec3;
use hylith_content::Content;
use hylith_voxel::{
    BlockId, BlockPos, ChunkPos, FluidId, HEIGHT, LightLevels, Opacity, Optics, SECTIONS, SectionLight, SectionPos,
};
use hylith_world::{CellChanged, Chunks, LoadedColumn, SectionChanged, SetBlockFlags, TICKS_PER_SECOND, Tick, Workers};
use parking_lot::Mutex;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::cells::{columns_around, is_pending};

/// The most sections whose light is kept or wanted.
const MAX_SECTIONS: usize = 4096;
/// The most sections that workers are lighting at once.
const MAX_JOBS: usize = 16;
/// A section with more edits than this is lit from scratch, which is then quicker.
const MAX_EDITS: usize = 256;
/// The ticks for which light is kept after it was last read.
const KEEP_TICKS: u64 = 30 * TICKS_PER_SECOND as u64;
/// The ticks for which an edited section keeps the light of the cells round it, with which further edits are quick.
const KEEP_MARGIN_TICKS: u64 = 10 * TICKS_PER_SECOND as u64;

/// A world's sky light and coloured light. It is computed on workers, and only where it is read.
#[derive(Resource)]
pub struct Light {
    optics: Arc<ContentOptics>,
    workers: Workers,
    sections: FxHashMap<SectionPos, Entry>,
    /// The sections that were read and have no entry.
    wanted: Mutex<BTreeSet<SectionPos>>,
    /// The entries that need a job and have none, oldest first.
    queue: VecDeque<SectionPos>,
    jobs: usize,
    done: (Sender<Done>, Receiver<Done>),
    disabled: FxHashSet<ChunkPos>,
    timings: FxHashMap<ChunkPos, Duration>,
    tick: u64,
}

#[derive(Default)]
struct Entry {
    light: Option<Arc<SectionLight>>,
    /// The edits that no job has been given yet.
    edits: Vec<BlockPos>,
    /// Whether the next job must start from nothing.
    from_scratch: bool,
    /// Whether it is in the queue or with a worker. Such an entry is never removed.
    is_busy: bool,
    read_at: AtomicU64,
    edited_at: Option<u64>,
}

/// A section, its light unless that failed, and the time that it took.
type Done = (SectionPos, Option<SectionLight>, Duration);

impl Light {
    pub(crate) fn new(content: Arc<Content>, workers: Workers) -> Self {
        let (sections, wanted, queue, disabled, timings) = Default::default();
        let (optics, done) = (Arc::new(ContentOptics(content)), crossbeam_channel::unbounded());
        Self { optics, workers, sections, wanted, queue, jobs: 0, done, disabled, timings, tick: 0 }
    }

    /// Goes on with reloaded content, and lights everything anew if a block or a fluid shines or shades otherwise.
    pub(crate) fn set_content(&mut self, content: Arc<Content>) {
        let (blocks, fluids) = (0..content.block_names().count() as u32, 0..content.fluid_names().count() as u32);
        let old = std::mem::replace(&mut self.optics, Arc::new(ContentOptics(content)));
        if blocks.map(BlockId).any(|id| old.block(id) != self.optics.block(id))
            || fluids.map(FluidId).any(|id| old.fluid(id) != self.optics.fluid(id))
        {
            for pos in self.sections.keys().copied().collect::<Vec<_>>() {
                self.forget(pos);
            }
        }
    }

    /// The light at `pos`, or `None` while it is not known. Reading asks for it, so try again on a later tick.
    ///
    /// It becomes known once the column and its eight neighbours are loaded or unavailable. After an edit the old light
    /// is given until the new one is ready. A solid block's cell has the light that falls on it.
    pub fn get(&self, pos: BlockPos) -> Option<LightLevels> {
        if !(0..HEIGHT).contains(&pos.y) {
            return Some(if pos.y < 0 { LightLevels::DARK } else { LightLevels::OPEN_SKY });
        }
        let Some(entry) = self.sections.get(&pos.section()) else {
            let mut wanted = self.wanted.lock();
            if self.is_enabled(pos.chunk()) && wanted.len() + self.sections.len() < MAX_SECTIONS {
                wanted.insert(pos.section());
            }
            return None;
        };
        entry.read_at.store(self.tick, Ordering::Relaxed);
        Some(entry.light.as_ref()?.get(pos.cell()))
    }

    /// Switches a column's light on or off, for as long as the world runs. While it is off, it is unknown and costs
    /// nothing. The column's blocks still light and shade its neighbours.
    pub fn set_enabled(&mut self, column: ChunkPos, enabled: bool) {
        if enabled {
            self.disabled.remove(&column);
        } else {
            self.disabled.insert(column);
            for y in 0..SECTIONS as i32 {
                self.forget(column.section(y));
            }
        }
    }

    /// Whether a column's light is switched on, as it is at first.
    pub fn is_enabled(&self, column: ChunkPos) -> bool {
        !self.disabled.contains(&column)
    }

    /// The time that workers have spent on a column's light since the column was loaded.
    pub fn time_spent(&self, column: ChunkPos) -> Duration {
        self.timings.get(&column).copied().unwrap_or_default()
    }

    /// How many sections have their light in memory, or on its way.
    pub fn section_count(&self) -> usize {
        self.sections.len()
    }

    fn forget(&mut self, pos: SectionPos) {
        match self.sections.get_mut(&pos) {
            Some(entry) if entry.is_busy => (entry.light, entry.from_scratch) = (None, true),
            _ => _ = self.sections.remove(&pos),
        }
    }

    /// Calls `change` on each entry of a column, and queues those for which it says so.
    fn mark_for_relighting(&mut self, column: ChunkPos, change: impl Fn(SectionPos, &mut Entry) -> bool) {
        for pos in (0..SECTIONS as i32).map(|y| column.section(y)) {
            if let Some(entry) = self.sections.get_mut(&pos)
                && change(pos, entry)
                && !std::mem::replace(&mut entry.is_busy, true)
            {
                self.queue.push_back(pos);
            }
        }
    }

    fn on_cell_changed(&mut self, change: &CellChanged) {
        let from_scratch = change.flags.contains(SetBlockFlags::INVALIDATE_LIGHT);
        let is_same = self.optics.block(change.old.id) == self.optics.block(change.new.id);
        if self.sections.is_empty() || is_same && !change.fluid_changed && !from_scratch {
            return;
        }
        let tick = self.tick;
        // Light reaches less than 16 blocks, so four columns at most are near enough.
        for (x, z) in [(-16, -16), (-16, 16), (16, -16), (16, 16)] {
            self.mark_for_relighting(change.pos.offset(IVec3::new(x, 0, z)).chunk(), |pos, entry| {
                // A block shades all that is below it. A fluid does not.
                let lowest = if is_same { change.pos.y - 16 } else { 0 };
                let reaches = (lowest >> 5..=(change.pos.y + 16) >> 5).contains(&pos.y)
                    && SectionLight::is_reached_by(pos, change.pos);
                if reaches {
                    entry.edited_at = Some(tick);
                    entry.from_scratch |= from_scratch || entry.edits.len() == MAX_EDITS;
                    if !entry.from_scratch {
                        entry.edits.push(change.pos);
                    }
                }
                reaches
            });
        }
    }

    fn start(&mut self, chunks: &Chunks) {
        for pos in std::mem::take(self.wanted.get_mut()) {
            self.sections.insert(pos, Entry { is_busy: true, read_at: self.tick.into(), ..Entry::default() });
            self.queue.push_back(pos);
        }
        while self.jobs < MAX_JOBS
            && let Some(pos) = self.queue.pop_front()
        {
            let around = columns_around(pos.chunk());
            let is_ready = self.is_enabled(pos.chunk())
                && chunks.column(pos.chunk()).is_some()
                && !around.as_flattened().iter().any(|&column| is_pending(chunks, column));
            if !is_ready {
                self.sections.remove(&pos);
            }
            let Some(entry) = self.sections.get_mut(&pos) else { continue };
            let columns = around.map(|row| row.map(|column| chunks.column(column).cloned()));
            let from_scratch = std::mem::take(&mut entry.from_scratch);
            let old = if from_scratch { None } else { entry.light.clone() };
            let edits = std::mem::take(&mut entry.edits);
            let (optics, done, keeps_margin) = (self.optics.clone(), self.done.0.clone(), entry.edited_at.is_some());
            self.jobs += 1;
            self.workers.compute(move || {
                let start = Instant::now();
                let light = hylith_ecs::contain(|| {
                    let mut old = old.map(Arc::unwrap_or_clone);
                    if let Some(light) = &mut old {
                        light.update(&columns, &*optics, &edits);
                    }
                    let mut light = old.unwrap_or_else(|| SectionLight::compute(pos, &columns, &*optics));
                    if !keeps_margin {
                        light.shrink();
                    }
                    light
                });
                let light = light.inspect_err(|panic| tracing::error!("Lighting the section {pos} failed: {panic}"));
                _ = done.send((pos, light.ok(), start.elapsed()));
            });
        }
    }

    fn collect(&mut self) {
        while let Ok((pos, light, time)) = self.done.1.try_recv() {
            self.jobs -= 1;
            *self.timings.entry(pos.chunk()).or_default() += time;
            let is_enabled = self.is_enabled(pos.chunk());
            match (light, self.sections.get_mut(&pos)) {
                (Some(light), Some(entry)) if is_enabled => {
                    entry.light = Some(Arc::new(light));
                    entry.is_busy = entry.from_scratch || !entry.edits.is_empty();
                    if entry.is_busy {
                        self.queue.push_back(pos);
                    }
                }
                _ => _ = self.sections.remove(&pos),
            }
        }
    }

    /// Drops what is no longer read or loaded, and shrinks what is no longer edited.
    fn drop_unused(&mut self, chunks: &Chunks) {
        let tick = self.tick;
        self.timings.retain(|&column, _| chunks.column(column).is_some());
        self.sections.retain(|pos, entry| {
            if !entry.is_busy
                && entry.edited_at.take_if(|edited_at| tick - *edited_at > KEEP_MARGIN_TICKS).is_some()
                && let Some(light) = &mut entry.light
            {
                Arc::make_mut(light).shrink();
            }
            let is_read = tick - *entry.read_at.get_mut() <= KEEP_TICKS && chunks.column(pos.chunk()).is_some();
            is_read || entry.is_busy
        });
    }
}

pub(crate) fn run(
    mut light: ResMut<Light>,
    (mut changes, mut patched): (MessageReader<CellChanged>, MessageReader<SectionChanged>),
    loaded: Query<&LoadedColumn, Added<LoadedColumn>>,
    (chunks, tick): (Res<Chunks>, Res<Tick>),
) {
    light.tick = tick.number;
    light.collect();
    if tick.is_every(1) {
        light.drop_unused(&chunks);
    }
    changes.read().for_each(|change| light.on_cell_changed(change));
    for change in patched.read() {
        for column in columns_around(change.pos.chunk()).into_iter().flatten() {
            light.mark_for_relighting(column, |pos, entry| {
                let reaches = pos.y <= change.pos.y + 1;
                entry.from_scratch |= reaches;
                reaches
            });
        }
    }
    if !light.sections.is_empty() {
        // A column that comes back, or that was unavailable, need not be what its neighbours were lit with.
        for column in loaded.iter().flat_map(|column| columns_around(column.pos)).flatten() {
            light.mark_for_relighting(column, |_, entry| {
                entry.from_scratch = true;
                true
            });
        }
    }
    light.start(&chunks);
}

struct ContentOptics(Arc<Content>);

impl Optics for ContentOptics {
    fn block(&self, id: BlockId) -> (Opacity, LightLevels) {
        let block = self.0.block(id);
        (block.opacity, glow(block.light))
    }

    fn fluid(&self, id: FluidId) -> LightLevels {
        glow(self.0.fluid(id).light)
    }
}

fn glow(light: Option<hylith_content::Light>) -> LightLevels {
    light.map_or(LightLevels::DARK, |light| LightLevels::new(light.red, light.green, light.blue, 0))
}
