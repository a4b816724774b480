//! Light against a naive flood fill of the whole land.

use fastrand::Rng;
use hylith_voxel::{
    BlockId, BlockPos, CellIndex, Column, Fluid, FluidId, LightLevels, Opacity, Optics, SectionLight, SectionPos,
    Surroundings,
};

/// By block id: air, stone, ice, leaves, a torch, a blue lamp, glowing rock and glowing leaves.
const BLOCKS: [(Opacity, [u8; 3]); 8] = [
    (Opacity::Transparent, [0; 3]),
    (Opacity::Solid, [0; 3]),
    (Opacity::Semitransparent, [0; 3]),
    (Opacity::Cutout, [0; 3]),
    (Opacity::Transparent, [15, 10, 3]),
    (Opacity::Semitransparent, [2, 8, 15]),
    (Opacity::Solid, [9, 9, 0]),
    (Opacity::Cutout, [0, 15, 0]),
];
const LAVA: Fluid = Fluid::new(FluidId(2), 1);

struct Table;

impl Optics for Table {
    fn block(&self, id: BlockId) -> (Opacity, LightLevels) {
        let (opacity, [red, green, blue]) = BLOCKS[id.0 as usize];
        (opacity, LightLevels::new(red, green, blue, 0))
    }

    fn fluid(&self, _: FluidId) -> LightLevels {
        LightLevels::new(14, 6, 2, 0)
    }
}

/// The nine columns round -1, 0, of which 96 layers are used.
struct Land {
    columns: Surroundings,
    floor: i32,
}

impl Land {
    fn random(rng: &mut Rng, floor: i32) -> Self {
        let mut land = Self { columns: [(); 3].map(|()| [(); 3].map(|()| Some(Column::new()))), floor };
        land.columns[0][rng.usize(..3)] = None;
        for _ in 0..70 {
            let (corner, id) = (land.anywhere(rng), [0, 1, 1, 1, 2, 3][rng.usize(..6)]);
            let [wide, high, deep] = [rng.i32(1..40), rng.i32(1..5), rng.i32(1..40)];
            for n in 0..wide * high * deep {
                land.set(corner.offset([n % wide - 20, n / wide / deep, n / wide % deep - 20].into()), id);
            }
        }
        for _ in 0..300 {
            let pos = land.anywhere(rng);
            land.edit(pos, rng);
        }
        land
    }

    fn anywhere(&self, rng: &mut Rng) -> BlockPos {
        BlockPos::new(rng.i32(-64..32), self.floor + rng.i32(0..96), rng.i32(-32..64))
    }

    fn holds(&self, pos: BlockPos) -> bool {
        (-64..32).contains(&pos.x) && (-32..64).contains(&pos.z) && (self.floor..self.floor + 96).contains(&pos.y)
    }

    fn column(&mut self, pos: BlockPos) -> Option<&mut Column> {
        self.holds(pos).then(|| self.columns[(pos.chunk().z + 1) as usize][(pos.chunk().x + 2) as usize].as_mut())?
    }

    fn set(&mut self, pos: BlockPos, id: u32) {
        if let Some(column) = self.column(pos) {
            column.set_block(pos, BlockId(id).into());
            column.update_height(pos, |id| Table.block(id).0);
        }
    }

    fn edit(&mut self, pos: BlockPos, rng: &mut Rng) {
        match (rng.u32(..10), self.column(pos)) {
            (8.., Some(column)) => _ = column.set_fluid(pos, if rng.bool() { LAVA } else { Fluid::EMPTY }),
            (id, _) => self.set(pos, id % 8),
        }
    }

    /// Floods each channel by itself, depth first, over all 96 x 96 x 96 cells.
    fn assert_matches(&mut self, light: &SectionLight, section: SectionPos, seed: u64) {
        const SIDE: usize = 98;
        let floor = self.floor;
        let index = |pos: BlockPos| {
            ((pos.y - floor + 1) as usize * SIDE + (pos.z + 33) as usize) * SIDE + (pos.x + 65) as usize
        };
        let (mut opacities, mut levels) = (vec![None; SIDE.pow(3)], vec![[0u8; 4]; SIDE.pow(3)]);
        for n in 0..96 * 96 * 96 {
            let pos = BlockPos::new(n % 96 - 64, n / 96 / 96 + floor, n / 96 % 96 - 32);
            let Some(column) = self.column(pos) else { continue };
            let (opacity, [red, green, blue]) = BLOCKS[column.block_id(pos).0 as usize];
            let sky = if column.height(pos.x, pos.z).is_none_or(|height| pos.y >= height) { 15 } else { 0 };
            let lava = if column.fluid(pos) == LAVA { [14, 6, 2] } else { [0; 3] };
            opacities[index(pos)] = Some(opacity);
            levels[index(pos)] = [red.max(lava[0]), green.max(lava[1]), blue.max(lava[2]), sky];
        }
        for channel in 0..4 {
            let mut open: Vec<_> = (0..levels.len()).filter(|&at| levels[at][channel] > 0).collect();
            while let Some(from) = open.pop() {
                let loss = match opacities[from].unwrap() {
                    Opacity::Solid => continue,
                    Opacity::Transparent => 1,
                    _ => 2,
                };
                for to in [from - 1, from + 1, from - SIDE, from + SIDE, from - SIDE * SIDE, from + SIDE * SIDE] {
                    let Some(opacity) = opacities[to] else { continue };
                    let level = levels[from][channel].saturating_sub(loss + u8::from(opacity == Opacity::Cutout));
                    if level > levels[to][channel] {
                        levels[to][channel] = level;
                        open.push(to);
                    }
                }
            }
        }
        for cell in CellIndex::all() {
            let (pos, ours) = (section.block(cell), light.get(cell));
            assert_eq!([ours.red(), ours.green(), ours.blue(), ours.sky()], levels[index(pos)], "{pos}, seed {seed}");
        }
    }
}

#[test]
fn light_matches_a_naive_flood_fill_before_and_after_edits() {
    // The lowest section of the world, one in the middle, and the highest.
    for (seed, floor, y) in [(1, 0, 0), (2, 64, 3), (3, 224, 9)] {
        let (mut rng, section) = (Rng::with_seed(seed), SectionPos::new(-1, y, 0));
        let mut land = Land::random(&mut rng, floor);
        let mut light = SectionLight::compute(section, &land.columns, &Table);
        land.assert_matches(&light, section, seed);

        // Edits come in clusters, so that they undo and shade each other.
        for _ in 0..60 {
            let (mut edits, near) = (Vec::new(), land.anywhere(&mut rng));
            for _ in 0..40 {
                let pos = near.offset([(); 3].map(|()| rng.i32(-1..2)).into());
                land.edit(pos, &mut rng);
                edits.extend(Some(pos).filter(|&pos| SectionLight::is_reached_by(section, pos)));
                if rng.u8(..3) == 0 {
                    light.update(&land.columns, &Table, &std::mem::take(&mut edits));
                }
            }
            light.update(&land.columns, &Table, &edits);
        }
        land.assert_matches(&light, section, seed);
    }
}

#[test]
fn shrinking_keeps_the_light_and_later_edits_still_count() {
    let (section, pos) = (SectionPos::new(-1, 1, 0), BlockPos::new(-1, 63, 31));
    let mut land = Land::random(&mut Rng::with_seed(4), 0);
    let whole = SectionLight::compute(section, &land.columns, &Table);
    let mut small = whole.clone();
    small.shrink();
    assert!(small.heap_size() * 3 < whole.heap_size());
    assert!(CellIndex::all().all(|cell| small.get(cell) == whole.get(cell)));
    land.set(pos, 4);
    small.update(&land.columns, &Table, &[pos]);
    assert_eq!((small.get(pos.cell()).red(), small.get(pos.cell()).block()), (15, 15));
}
