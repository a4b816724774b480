//! Ten sections, with their heightmap and tints.

use std::sync::{Arc, LazyLock};

use crate::{
    Block, BlockId, BlockPos, CellIndex, ColumnEnvironments, EnvironmentId, FOOTPRINT, Fluid, HEIGHT, Opacity,
    SECTIONS, Section, footprint_index,
};

/// The stored height of an x and z at which there are only transparent blocks.
const NO_HEIGHT: i16 = i16::MIN;

/// New columns share their parts with this one until they are edited.
static BLANK: LazyLock<Column> = LazyLock::new(|| {
    let air = Arc::new(Section::new());
    Column {
        sections: std::array::from_fn(|_| air.clone()),
        heights: Arc::new([NO_HEIGHT; FOOTPRINT]),
        tints: Arc::new([Column::DEFAULT_TINT; FOOTPRINT]),
    }
});

/// A column of the world: 32 x 32 blocks wide and 320 high.
///
/// A clone is a cheap snapshot: it shares each section until one side edits it. An edit that
/// changes nothing copies nothing.
///
/// Methods take x and z modulo 32, so world and local coordinates both work. Heights outside 0 to
/// 319 read as dry air and are not written. Each setter of a cell returns the old value.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Column {
    sections: [Arc<Section>; SECTIONS],
    heights: Arc<[i16; FOOTPRINT]>,
    tints: Arc<[u32; FOOTPRINT]>,
}

impl Column {
    /// The tint of a new column: plain grass green.
    pub const DEFAULT_TINT: u32 = 0xff5b_9e28;

    /// Makes a column of air.
    pub fn new() -> Self {
        BLANK.clone()
    }

    /// Makes a column from its sections, lowest first. It has no heights yet; see
    /// [`recompute_heights`](Self::recompute_heights).
    pub fn from_sections(sections: [Section; SECTIONS]) -> Self {
        Self { sections: sections.map(Arc::new), heights: BLANK.heights.clone(), tints: BLANK.tints.clone() }
    }

    /// Returns the sections, lowest first.
    pub fn sections(&self) -> &[Arc<Section>; SECTIONS] {
        &self.sections
    }

    /// Returns section number `y`. Outside 0 to 9 that is a section of air.
    #[inline]
    pub fn section(&self, y: i32) -> &Arc<Section> {
        self.sections.get(y as usize).unwrap_or_else(|| &BLANK.sections[0])
    }

    /// Returns section number `y` for editing, copied first if a snapshot shares it.
    pub fn section_mut(&mut self, y: i32) -> Option<&mut Section> {
        self.sections.get_mut(y as usize).map(Arc::make_mut)
    }

    /// Replaces section number `y`. Outside 0 to 9 nothing happens.
    pub fn set_section(&mut self, y: i32, section: impl Into<Arc<Section>>) {
        if let Some(slot) = self.sections.get_mut(y as usize) {
            *slot = section.into();
        }
    }

    /// Returns the type of a block, which is quicker than [`block`](Self::block).
    #[inline]
    pub fn block_id(&self, pos: BlockPos) -> BlockId {
        self.section(pos.y >> 5).block_id(pos.cell())
    }

    /// Returns a block.
    pub fn block(&self, pos: BlockPos) -> Block {
        self.section(pos.y >> 5).block(pos.cell())
    }

    /// Sets a block. Follow it with [`update_height`](Self::update_height).
    pub fn set_block(&mut self, pos: BlockPos, block: Block) -> Block {
        self.edit(pos, block, Section::block, Section::set_block)
    }

    /// Returns the fluid at a position.
    #[inline]
    pub fn fluid(&self, pos: BlockPos) -> Fluid {
        self.section(pos.y >> 5).fluid(pos.cell())
    }

    /// Sets the fluid at a position.
    pub fn set_fluid(&mut self, pos: BlockPos, fluid: Fluid) -> Fluid {
        self.edit(pos, Fluid::new(fluid.id, fluid.level), Section::fluid, Section::set_fluid)
    }

    /// Returns the environment at a position. The lowest and the highest reach on without end.
    pub fn environment(&self, pos: BlockPos) -> EnvironmentId {
        let pos = BlockPos { y: pos.y.clamp(0, HEIGHT - 1), ..pos };
        self.section(pos.y >> 5).environment(pos.cell())
    }

    /// Sets the environment at a position.
    pub fn set_environment(&mut self, pos: BlockPos, id: EnvironmentId) -> EnvironmentId {
        if !(0..HEIGHT).contains(&pos.y) {
            return self.environment(pos);
        }
        self.edit(pos, id, Section::environment, Section::set_environment)
    }

    /// Replaces the environments of all cells.
    pub fn set_environments(&mut self, environments: ColumnEnvironments) {
        for (section, environments) in self.sections.iter_mut().zip(environments.finish()) {
            Arc::make_mut(section).set_environments(environments);
        }
    }

    /// Sets the support value at a position; see [`Section::support`].
    pub fn set_support(&mut self, pos: BlockPos, support: u8) -> u8 {
        self.edit(pos, support, Section::support, Section::set_support)
    }

    /// Sets the ticking bit at a position; see [`Section::is_ticking`].
    pub fn set_ticking(&mut self, pos: BlockPos, ticking: bool) -> bool {
        self.edit(pos, ticking, Section::is_ticking, Section::set_ticking)
    }

    fn edit<T: PartialEq>(
        &mut self,
        pos: BlockPos,
        value: T,
        get: impl Fn(&Section, CellIndex) -> T,
        set: impl Fn(&mut Section, CellIndex, T) -> T,
    ) -> T {
        let old = get(self.section(pos.y >> 5), pos.cell());
        if old != value
            && let Some(section) = self.section_mut(pos.y >> 5)
        {
            set(section, pos.cell(), value);
        }
        old
    }

    /// Returns the y of the highest block that is not transparent, as last stored or computed.
    pub fn height(&self, x: i32, z: i32) -> Option<i32> {
        let height = self.heights[footprint_index(x, z)];
        (height != NO_HEIGHT).then_some(height.into())
    }

    /// Replaces all heights with `height(x, z)`, for x and z from 0 to 31.
    pub fn set_heights(&mut self, mut height: impl FnMut(i32, i32) -> Option<i32>) {
        self.heights = Arc::new(std::array::from_fn(|at| stored_height(height(at as i32 & 31, at as i32 >> 5))));
    }

    /// Brings one height up to date after the block at `pos` changed, and tells whether it moved.
    ///
    /// A stored height is kept until an edit affects it: the edited block must be at that height, or above it and not
    /// transparent.
    pub fn update_height(&mut self, pos: BlockPos, opacity: impl Fn(BlockId) -> Opacity) -> bool {
        if !(0..HEIGHT).contains(&pos.y) {
            return false;
        }
        let old = self.height(pos.x, pos.z);
        let affects_height = |y: &i32| affects_height(self.block_id(BlockPos { y: *y, ..pos }), &opacity);
        let new = if old == Some(pos.y) {
            (0..=pos.y).rev().find(affects_height)
        } else if affects_height(&pos.y) {
            old.max(Some(pos.y))
        } else {
            old
        };
        if new != old {
            Arc::make_mut(&mut self.heights)[footprint_index(pos.x, pos.z)] = stored_height(new);
        }
        new != old
    }

    /// Computes every height from the blocks.
    pub fn recompute_heights(&mut self, opacity: impl Fn(BlockId) -> Opacity) {
        let mut heights = [NO_HEIGHT; FOOTPRINT];
        for (number, section) in self.sections.iter().enumerate().rev() {
            let mut relevant_ids: Vec<_> = section.block_counts().map(|(id, _)| id).collect();
            relevant_ids.retain(|&id| affects_height(id, &opacity));
            if relevant_ids.is_empty() {
                continue;
            }
            for (at, height) in heights.iter_mut().enumerate().filter(|(_, height)| **height == NO_HEIGHT) {
                let top = (0..32).rev().find(|y| {
                    let id = section.block_id(CellIndex::wrapping(y * FOOTPRINT + at));
                    id != BlockId::EMPTY && relevant_ids.contains(&id)
                });
                *height = top.map_or(NO_HEIGHT, |y| (number * 32 + y) as i16);
            }
        }
        self.heights = Arc::new(heights);
    }

    /// Returns the colour of grass and leaves in one stack, as `0xAARRGGBB`.
    pub fn tint(&self, x: i32, z: i32) -> u32 {
        self.tints[footprint_index(x, z)]
    }

    /// Sets the colour of grass and leaves in one stack.
    pub fn set_tint(&mut self, x: i32, z: i32, tint: u32) {
        if self.tint(x, z) != tint {
            Arc::make_mut(&mut self.tints)[footprint_index(x, z)] = tint;
        }
    }

    /// Returns all tints in footprint order.
    pub fn tints(&self) -> &[u32; FOOTPRINT] {
        &self.tints
    }

    /// Replaces all tints, given in footprint order.
    pub fn set_tints(&mut self, tints: &[u32; FOOTPRINT]) {
        self.tints = if *tints == *BLANK.tints { BLANK.tints.clone() } else { Arc::new(*tints) };
    }

    /// [Compacts](Section::compact) each section that no other column shares, and has equal sections of air share one.
    pub fn compact(&mut self) {
        self.sections.iter_mut().filter_map(Arc::get_mut).for_each(Section::compact);
        for y in 1..SECTIONS {
            if self.sections[y].is_air() && self.sections[y - 1].is_air() && self.sections[y] == self.sections[y - 1] {
                self.sections[y] = self.sections[y - 1].clone();
            }
        }
    }

    /// Returns the bytes of heap that the column holds, counting shared parts in full.
    pub fn heap_size(&self) -> usize {
        let sections: usize = self.sections.iter().map(|section| size_of::<Section>() + section.heap_size()).sum();
        sections + size_of_val(&*self.heights) + size_of_val(&*self.tints)
    }
}

impl Default for Column {
    fn default() -> Self {
        Self::new()
    }
}

fn affects_height(id: BlockId, opacity: impl Fn(BlockId) -> Opacity) -> bool {
    id != BlockId::EMPTY && opacity(id).has_height()
}

fn stored_height(height: Option<i32>) -> i16 {
    height.map_or(NO_HEIGHT, |y| y.clamp(-i32::from(i16::MAX), i16::MAX.into()) as i16)
}
