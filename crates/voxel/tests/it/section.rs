use std::collections::BTreeMap;

use fastrand::Rng;
use hylith_voxel::*;

#[derive(Clone, Copy, Debug, Default, PartialEq)]
struct Cell {
    block: Block,
    fluid: Fluid,
    environment: EnvironmentId,
    support: u8,
    ticking: bool,
}

fn read(section: &Section, cell: CellIndex) -> Cell {
    Cell {
        block: section.block(cell),
        fluid: section.fluid(cell),
        environment: section.environment(cell),
        support: section.support(cell),
        ticking: section.is_ticking(cell),
    }
}

/// Edits a section and a plain array alike with up to `kinds` values of each sort, and compares them.
pub(crate) fn random_section(seed: u64, kinds: u32) -> Section {
    let mut rng = Rng::with_seed(seed);
    let (mut section, mut plain) = (Section::new(), vec![Cell::default(); CELLS]);
    // A narrow range makes edits meet, so that spans split and join and entries fall out of use.
    let reach = [40, 3000, CELLS as u16][seed as usize % 3];
    for round in 0..600 {
        // Edits go on in the compact form, until that would be the larger one.
        if seed % 2 == 1 && round % 100 == 20 {
            section.compact();
        }
        let new = Cell {
            block: Block {
                id: BlockId(rng.u32(..kinds)),
                filler: Filler::from_bits(rng.u32(..kinds) as u16).unwrap(),
                rotation: Rotation::from_index(rng.u32(..kinds.min(64)) as u8).unwrap(),
            },
            fluid: Fluid::new(FluidId(rng.u32(..kinds)), rng.u8(..3) * 7),
            environment: EnvironmentId(rng.u32(..kinds)),
            support: rng.u8(..16),
            ticking: rng.bool(),
        };
        let start = rng.u16(..reach);
        for cell in (start..start + rng.u16(1..12)).filter_map(CellIndex::new) {
            let old = Cell {
                block: section.set_block(cell, new.block),
                fluid: section.set_fluid(cell, new.fluid),
                environment: section.set_environment(cell, new.environment),
                support: section.set_support(cell, new.support),
                ticking: section.set_ticking(cell, new.ticking),
            };
            assert_eq!(old, std::mem::replace(&mut plain[cell.index()], new), "seed {seed}");
        }
    }
    let mut counts = BTreeMap::new();
    for cell in CellIndex::all() {
        assert_eq!(read(&section, cell), plain[cell.index()], "seed {seed}, {cell:?}");
        *counts.entry(plain[cell.index()].block.id).or_insert(0) += 1;
    }
    assert_eq!(section.block_counts().collect::<BTreeMap<_, _>>(), counts);
    assert!(section.ticking_cells().eq(CellIndex::all().filter(|cell| plain[cell.index()].ticking)));
    section
}

#[test]
fn edits_match_a_plain_array() {
    for (seed, kinds) in (0..).zip([2, 2, 2, 3, 16, 17, 18, 200, 257, 5000, 5000, 5000]) {
        assert!(!random_section(seed, kinds).is_air());
    }
}

#[test]
fn a_compact_section_is_smaller_and_holds_the_same_through_any_number_of_edits() {
    for (seed, kinds) in (0..).zip([2, 3, 5, 16, 40, 256]) {
        let mut rng = Rng::with_seed(seed);
        // Layers of rock, with scattered others.
        let cells =
            std::array::from_fn(|at| if rng.u8(..60) == 0 { rng.u32(..kinds) as u8 } else { (at / 9000 % 2) as u8 });
        let mut plain = Section::from_dense(&cells, &Vec::from_iter((0..kinds).map(BlockId)));
        let mut compact = plain.clone();
        compact.compact();
        assert!(compact.heap_size() < plain.heap_size() / 2, "{kinds} kinds");
        for edits in [0, 200, 20_000] {
            for _ in 0..edits {
                let (cell, block) =
                    (CellIndex::new(rng.u16(..CELLS as u16)).unwrap(), Block::new(BlockId(rng.u32(..=kinds))));
                assert_eq!(compact.set_block(cell, block), plain.set_block(cell, block));
            }
            assert!(compact == plain, "{kinds} kinds after {edits} edits");
            let [ours, theirs] =
                [&compact, &plain].map(|section| wire::set_chunk_frame(SectionPos::new(0, 0, 0), section));
            assert!(ours.unwrap() == theirs.unwrap(), "{kinds} kinds after {edits} edits");
        }
    }
}

#[test]
fn compact_environments_are_smaller_and_the_same() {
    // Beyond seven kinds, an id is written out in its run.
    for kinds in [2, 3, 20] {
        let (mut rng, mut layers) = (Rng::with_seed(kinds.into()), EnvironmentsBuilder::default());
        let (mut height, mut ids) = (0, [EnvironmentId(0); 2]);
        for _ in 0..FOOTPRINT {
            if rng.u8(..8) == 0 {
                (height, ids) = (rng.u8(..32), ids.map(|_| EnvironmentId(rng.u32(..kinds))));
            }
            layers.push(height, ids[0]);
            if height < 31 {
                layers.push(31, ids[1]);
            }
        }
        let mut plain = Section::new();
        plain.set_environments(layers.finish());
        let mut compact = plain.clone();
        compact.compact();
        assert!(compact.heap_size() < plain.heap_size() / 2, "{kinds} kinds");
        for cell in [0, 777].map(|index| CellIndex::new(index).unwrap()) {
            assert!(compact == plain, "{kinds} kinds");
            assert!(CellIndex::all().all(|cell| compact.environment(cell) == plain.environment(cell)), "{kinds} kinds");
            assert_eq!(
                compact.set_environment(cell, EnvironmentId(99)),
                plain.set_environment(cell, EnvironmentId(99))
            );
        }
    }
}

#[test]
fn dense_input_matches_its_table() {
    let mut rng = Rng::with_seed(1);
    for (locals, ids, layers) in [(1, 1, 32), (5, 1, 32), (12, 900, 7), (40, 9, 32), (255, 9000, 20), (90, 50, 1)] {
        let table: Vec<_> = (0..locals).map(|_| BlockId(rng.u32(..ids))).collect();
        let fluids: Vec<_> = (0..locals / 2).map(|_| Fluid::new(FluidId(rng.u32(..3)), rng.u8(..4))).collect();
        let mut cells = [0; CELLS];
        cells[..layers * FOOTPRINT - 3].fill_with(|| rng.u8(..=locals));
        let mut section = Section::from_dense(&cells, &table);
        section.set_fluids_dense(&cells, &fluids);
        for cell in CellIndex::all() {
            let local = usize::from(cells[cell.index()]);
            assert_eq!(section.block_id(cell), table.get(local).copied().unwrap_or(BlockId::UNKNOWN));
            assert_eq!(section.fluid(cell), fluids.get(local).copied().unwrap_or_default());
        }
        assert_eq!(section.block_counts().map(|(_, count)| count).sum::<usize>(), CELLS);
    }
}

#[test]
fn a_section_that_becomes_uniform_gives_its_array_back() {
    let mut section = Section::new();
    for cell in CellIndex::all() {
        section.set_block(cell, BlockId(9).into());
        section.set_fluid(cell, Fluid::new(FluidId(2), 1));
    }
    assert!(section.heap_size() < 100, "{}", section.heap_size());
    assert!(section.block_counts().eq([(BlockId(9), CELLS)]));
}

#[test]
fn a_section_holds_over_a_thousand_block_types() {
    let mut section = Section::filled(BlockId(7));
    for cell in CellIndex::all().step_by(31) {
        section.set_block(cell, BlockId(100 + u32::from(cell.get())).into());
    }
    assert_eq!(section.block_counts().count(), CELLS.div_ceil(31) + 1);
    assert_eq!(section.block_id(CellIndex::new(31 * 700).unwrap()), BlockId(100 + 31 * 700));
}
