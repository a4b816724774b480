//! Worlds in which every column is the same.

use glam::DVec3;
use hylith_content::Content;
use hylith_voxel::{
    BlockId, CELLS, ChunkPos, Column, ColumnEnvironments, EnvironmentId, FOOTPRINT, HEIGHT, SIZE, Section,
};

use crate::Generator;

/// The block and the environment at each height.
pub(crate) type Stack = [(BlockId, EnvironmentId); HEIGHT as usize];

/// The generator behind both `Flat` and `Void`. Its columns share their sections until they are edited.
pub(crate) struct Flat {
    column: Column,
    spawn_point: DVec3,
}

impl Flat {
    pub(crate) fn new(stack: &Stack, tint: u32, spawn_point: DVec3, content: &Content) -> Self {
        let layers = std::array::from_fn::<_, CELLS, _>(|cell| (cell / FOOTPRINT) as u8);
        let blocks = stack.map(|(block, _)| block);
        let section = |y: usize| Section::from_dense(&layers, &blocks[y * SIZE as usize..][..SIZE as usize]);
        let mut column = Column::from_sections(std::array::from_fn(section));
        let run_ends: Vec<usize> =
            (0..stack.len()).filter(|&y| stack.get(y + 1).is_none_or(|above| above.1 != stack[y].1)).collect();
        let mut environments = ColumnEnvironments::default();
        for &y in std::iter::repeat_n(&run_ends, FOOTPRINT).flatten() {
            environments.push(y as i32, stack[y].1);
        }
        column.set_environments(environments);
        column.recompute_heights(|block| content.block(block).opacity);
        column.set_tints(&[tint; FOOTPRINT]);
        Self { column, spawn_point }
    }
}

impl Generator for Flat {
    fn generate(&self, _: ChunkPos) -> Column {
        self.column.clone()
    }

    fn spawn_point(&self) -> DVec3 {
        self.spawn_point
    }
}
