//! The cost of relighting a section after one edit, beside that of lighting it from scratch.
#![expect(clippy::print_stdout, reason = "the table is the result")]

use std::hint::black_box;
use std::time::Instant;

use hylith_voxel::{
    BlockId, BlockPos, CellIndex, Column, FluidId, LightLevels, Opacity, Optics, SectionLight, SectionPos, Surroundings,
};

const STONE: BlockId = BlockId(1);
const LEAVES: BlockId = BlockId(2);
const TORCH: BlockId = BlockId(3);
const ROUNDS: usize = 201;

struct Table;

impl Optics for Table {
    fn block(&self, id: BlockId) -> (Opacity, LightLevels) {
        match id {
            STONE => (Opacity::Solid, LightLevels::DARK),
            LEAVES => (Opacity::Cutout, LightLevels::DARK),
            TORCH => (Opacity::Transparent, LightLevels::new(11, 10, 9, 0)),
            _ => (Opacity::Transparent, LightLevels::DARK),
        }
    }

    fn fluid(&self, _: FluidId) -> LightLevels {
        LightLevels::DARK
    }
}

/// Hills at y 82 to 90 with a crown of leaves every 16 blocks, over a cave from y 70 to 75.
fn land(chunk_x: i32, chunk_z: i32) -> Column {
    let mut column = Column::new();
    for n in 0..32 * 32 * 100 {
        let (x, y, z) = (chunk_x * 32 + n % 32, n / 1024, chunk_z * 32 + n / 32 % 32);
        let ground = 86 + (2.0 * (f64::from(x) / 7.0).sin() + 2.0 * (f64::from(z) / 5.0).cos()) as i32;
        if y <= ground && !(70..76).contains(&y) {
            column.set_block(BlockPos::new(x, y, z), STONE.into());
        } else if (93..97).contains(&y) && x & 15 < 6 && z & 15 < 6 {
            column.set_block(BlockPos::new(x, y, z), LEAVES.into());
        }
    }
    column.recompute_heights(|id| Table.block(id).0);
    column
}

fn main() {
    let section = SectionPos::new(0, 2, 0);
    let mut columns: Surroundings = [-1, 0, 1].map(|z| [-1, 0, 1].map(|x| Some(land(x, z))));
    let mut light = SectionLight::compute(section, &columns, &Table);
    let top = columns[1][1].as_ref().and_then(|column| column.height(12, 12)).unwrap_or(0);
    let cases = [
        (["place a block on the ground", "take it away"], top + 1, STONE),
        (["place a block 30 above the ground", "take it away"], top + 30, STONE),
        (["place a torch in the open", "take it away"], top + 1, TORCH),
        (["place a torch in a cave", "take it away"], 72, TORCH),
    ];
    println!("{:<36}{:>12}{:>18}{:>8}", "edit", "relight, µs", "from scratch, µs", "ratio");
    for (names, y, id) in cases {
        let (pos, mut times) = (BlockPos::new(12, y, 12), [[(); 2]; 2].map(|pair| pair.map(|()| Vec::new())));
        for _ in 0..ROUNDS {
            for (id, [relight, scratch]) in [id, BlockId::EMPTY].into_iter().zip(&mut times) {
                if let Some(column) = &mut columns[1][1] {
                    column.set_block(pos, id.into());
                    column.update_height(pos, |id| Table.block(id).0);
                }
                let start = Instant::now();
                // The server's workers update a copy, so that the old light stays readable.
                light = light.clone();
                light.update(&columns, &Table, black_box(&[pos]));
                relight.push(start.elapsed());
                let start = Instant::now();
                let fresh = black_box(SectionLight::compute(section, &columns, &Table));
                scratch.push(start.elapsed());
                assert!(CellIndex::all().all(|cell| light.get(cell) == fresh.get(cell)));
            }
        }
        for (name, times) in names.into_iter().zip(times) {
            let [relight, scratch] = times.map(|mut times| times.select_nth_unstable(ROUNDS / 2).1.as_secs_f64() * 1e6);
            println!("{name:<36}{relight:>12.1}{scratch:>18.0}{:>8.0}", scratch / relight);
        }
    }
    let mut fresh = SectionLight::compute(section, &columns, &Table);
    let whole = fresh.heap_size();
    fresh.shrink();
    println!("memory: {} KiB while edited, {} KiB at rest", whole / 1024, fresh.heap_size() / 1024);
}
