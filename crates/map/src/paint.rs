//! The land as seen from above.

use glam::Vec3;
use hylith_content::{BlockType, Content, DrawType};
use hylith_voxel::{BlockId, BlockPos, Column, HEIGHT, SIZE};
use rustc_hash::FxHashMap;

use crate::colors;

/// The depth beyond which a fluid gets no darker.
const MAX_FLUID_DEPTH: i32 = 24;
/// The grey in which a block is drawn where the ceiling cuts through it.
const CUT_GREY: Vec3 = Vec3::new(0.09, 0.1, 0.12);
/// The share of such a block's own colour that is mixed into that grey.
const CUT_COLOR_SHARE: f32 = 0.16;

/// The uppermost blocks of a square of columns, at or below a ceiling.
#[derive(Clone, Debug)]
pub struct Surface {
    side: usize,
    spots: Vec<Option<TopBlock>>,
}

#[derive(Clone, Copy, Debug)]
struct TopBlock {
    y: i32,
    land: Vec3,
    /// The colour of the fluid on it, and how much of the land that hides.
    fluid: (Vec3, f32),
    /// The ceiling runs through this block.
    is_cut: bool,
}

impl Surface {
    /// Looks down on `count` by `count` columns, which `column` gives by their x and z within the square. Nothing above
    /// `ceiling` is seen, which lays caves open.
    pub fn new<'a>(
        content: &Content,
        count: usize,
        ceiling: i32,
        column: impl Fn(usize, usize) -> Option<&'a Column>,
    ) -> Self {
        let (size, ceiling) = (SIZE as usize, ceiling.clamp(0, HEIGHT - 1));
        let mut surface = Self { side: count * size, spots: vec![None; (count * size).pow(2)] };
        // Judging a block by its name takes long, so each is judged once.
        let (mut seen, mut paints) = (FxHashMap::default(), FxHashMap::default());
        for (x, z, column) in
            (0..count * count).filter_map(|at| Some((at % count, at / count, column(at % count, at / count)?)))
        {
            let highest = (0..=ceiling / SIZE).rev().find(|&y| !column.section(y).is_air());
            let from = highest.map_or(-1, |y| ceiling.min(y * SIZE + SIZE - 1));
            for (dx, dz) in (0..size * size).map(|at| (at % size, at / size)) {
                let mut cells = (0..=from).rev().map(|y| BlockPos::new(dx as i32, y, dz as i32));
                let top = cells.find_map(|pos| {
                    let id = column.block_id(pos);
                    let is_drawn =
                        id != BlockId::EMPTY && *seen.entry(id).or_insert_with(|| is_seen(content.block(id)));
                    if is_drawn { Some((pos, id)) } else { None }
                });
                surface.spots[(z * size + dz) * surface.side + x * size + dx] = top.map(|(top, id)| {
                    let paint = paints.entry(id).or_insert_with(|| colors::of_block(content.block(id)));
                    spot(content, column, top, paint(column.tint(top.x, top.z)), ceiling)
                });
            }
        }
        surface
    }

    /// The blocks along each edge.
    pub fn side(&self) -> usize {
        self.side
    }

    /// The y of the block that is seen at an x and z within the square, and whether there is room above it.
    pub fn top(&self, x: usize, z: usize) -> Option<(i32, bool)> {
        self.spot(x, z).map(|spot| (spot.y, !spot.is_cut))
    }

    /// One `0xRRGGBBAA` for each stack of blocks, row by row from the north-west. An empty stack is clear.
    pub fn pixels(&self) -> Vec<u32> {
        let pixel = |at: usize| {
            let (x, z) = (at % self.side, at / self.side);
            let Some(spot) = self.spot(x, z) else { return 0 };
            // The light comes from the north-west.
            let rise = slope(spot, [x.wrapping_sub(1), x + 1].map(|x| self.spot(x, z)))
                + slope(spot, [z.wrapping_sub(1), z + 1].map(|z| self.spot(x, z)));
            let lit = spot.land * (0.92 + 0.11 * rise.signum() * rise.abs().sqrt()).clamp(0.55, 1.2);
            let color = if spot.is_cut {
                CUT_GREY.lerp(spot.land, CUT_COLOR_SHARE)
            } else {
                lit.lerp(spot.fluid.0, spot.fluid.1)
            };
            let [red, green, blue] = (color * 255.0).round().to_array().map(|channel| channel as u8);
            u32::from_be_bytes([red, green, blue, 0xff])
        };
        (0..self.spots.len()).map(pixel).collect()
    }

    fn spot(&self, x: usize, z: usize) -> Option<TopBlock> {
        if x < self.side && z < self.side { self.spots[z * self.side + x] } else { None }
    }
}

/// The rise over two blocks. At an edge it is judged from the side that there is.
fn slope(own: TopBlock, sides: [Option<TopBlock>; 2]) -> f32 {
    (match sides.map(|side| side.map(|spot| spot.y)) {
        [Some(before), Some(after)] => after - before,
        [Some(before), None] => 2 * (own.y - before),
        [None, Some(after)] => 2 * (after - own.y),
        [None, None] => 0,
    }) as f32
}

/// Whether a block is drawn. Small plants are not, since they would only speckle the map.
fn is_seen(block: &BlockType) -> bool {
    block.is_solid() || block.draw_type == DrawType::Cube || block.name.contains("Leaves")
}

fn spot(content: &Content, column: &Column, top: BlockPos, land: Vec3, ceiling: i32) -> TopBlock {
    let above = |depth: i32| BlockPos { y: top.y + depth, ..top };
    let depth = (1..=MAX_FLUID_DEPTH.min(ceiling - top.y))
        .take_while(|&depth| !column.fluid(above(depth)).is_empty())
        .count() as f32;
    let fluid = || {
        let (fluid, place) =
            (content.fluid(column.fluid(above(1)).id), content.environment(column.environment(above(1))));
        (colors::of_fluid(fluid, place) * (1.1 - depth / 50.0), 1.0 - 1.0 / (depth + 1.0))
    };
    let is_cut = top.y == ceiling && ceiling < HEIGHT - 1;
    TopBlock { y: top.y, land, fluid: if depth > 0.0 { fluid() } else { (land, 0.0) }, is_cut }
}
