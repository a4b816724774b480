use std::sync::Arc;

use hylith_voxel::*;

const STONE: Block = Block::new(BlockId(5));
const FLOWER: Block = Block::new(BlockId(6));

fn opacity(id: BlockId) -> Opacity {
    if id == STONE.id { Opacity::Solid } else { Opacity::Transparent }
}

#[test]
fn a_snapshot_shares_what_was_not_edited() {
    let mut column = Column::from_sections(std::array::from_fn(|_| Section::filled(STONE.id)));
    let snapshot = column.clone();
    assert_eq!(column.set_block(BlockPos::new(-1, 40, 70), FLOWER), STONE);
    assert_eq!(column.set_block(BlockPos::new(0, 0, 0), STONE), STONE);
    assert_eq!(column.block(BlockPos::new(31, 40, 6)), FLOWER);
    assert_eq!(snapshot.block(BlockPos::new(31, 40, 6)), STONE);
    assert!((0..10).all(|y| Arc::ptr_eq(column.section(y), snapshot.section(y)) == (y != 1)));
}

#[test]
fn nothing_is_written_outside_the_height_range() {
    let mut column = Column::new();
    for y in [i32::MIN, -1, HEIGHT, i32::MAX] {
        let pos = BlockPos::new(0, y, 0);
        assert_eq!(column.set_block(pos, STONE), Block::EMPTY);
        column.set_fluid(pos, Fluid::new(FluidId(2), 1));
        column.set_environment(pos, EnvironmentId(2));
        assert!(!column.update_height(pos, opacity));
    }
    assert_eq!(column, Column::new());
}

#[test]
fn updated_heights_match_recomputed_ones() {
    let mut rng = fastrand::Rng::with_seed(2);
    let mut column = Column::new();
    for _ in 0..500 {
        let pos = BlockPos::new(rng.i32(-1..1), [0, 1, 31, 32, 200, 319][rng.usize(..6)], 3);
        let before = column.height(pos.x, pos.z);
        column.set_block(pos, [STONE, FLOWER, Block::EMPTY][rng.usize(..3)]);
        let moved = column.update_height(pos, opacity);
        let expected = (0..HEIGHT).rev().find(|&y| column.block(BlockPos { y, ..pos }) == STONE);
        assert_eq!((column.height(pos.x, pos.z), moved), (expected, expected != before));
        let mut recomputed = column.clone();
        recomputed.recompute_heights(opacity);
        assert_eq!(recomputed.height(pos.x, pos.z), expected);
    }
}

#[test]
fn a_stored_height_stands_until_an_edit_reaches_it() {
    let mut column = Column::new();
    column.set_heights(|_, _| Some(50));
    column.set_block(BlockPos::new(0, 10, 0), STONE);
    assert!(!column.update_height(BlockPos::new(0, 10, 0), opacity));
    assert!(!column.update_height(BlockPos::new(0, 60, 0), opacity));
    assert!(column.update_height(BlockPos::new(0, 50, 0), opacity));
    assert_eq!(column.height(0, 0), Some(10));
}

#[test]
fn environment_runs_spread_over_the_sections() {
    let mut rng = fastrand::Rng::with_seed(3);
    for kinds in [1, 3, 20] {
        let (mut runs, mut plain) = (ColumnEnvironments::default(), Vec::new());
        for _ in 0..FOOTPRINT {
            let mut stack = Vec::new();
            while stack.len() < HEIGHT as usize {
                let (last_y, id) = (rng.i32(-40..400), EnvironmentId(rng.u32(..kinds)));
                runs.push(last_y, id);
                stack.resize(stack.len().max((last_y + 1).max(0) as usize), id);
            }
            plain.push(stack);
        }
        let mut column = Column::new();
        column.set_environments(runs);
        for _ in 0..20_000 {
            let pos = BlockPos::new(rng.i32(0..32), rng.i32(0..HEIGHT), rng.i32(0..32));
            assert_eq!(column.environment(pos), plain[footprint_index(pos.x, pos.z)][pos.y as usize]);
        }
        assert_eq!(column.section(4).environments().only().is_some(), kinds == 1);
    }
}
