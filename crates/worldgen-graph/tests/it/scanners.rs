//! What the game's scanners do at their caps, as its own land shows.

use hylith_voxel::{BlockPos, ChunkPos};
use hylith_worldgen::Generator;
use serde_json::{Value, json};

use crate::support::*;

/// The number of cells that a scanner finds round 4, 0, 4 in flat land, where the air starts at y = 64.
fn found_air(scanner: Value) -> usize {
    let directionality = json!({"Type": "Static", "Pattern": {"Type": "BlockType"}});
    let blocks = json!([{"Y": 0, "Material": {"Solid": "Soil_Dirt"}}]);
    let prop = json!({"Type": "Column", "ColumnBlocks": blocks, "Scanner": scanner, "Directionality": directionality});
    let column = load(&content(&[world(flat_with(json!([prop_at([4, 0, 4], prop)])))])).generate(ChunkPos::new(0, 0));
    let cells = (0..8 * 8 * 32).map(|index| BlockPos::new(index % 8, 64 + index / 64, index / 8 % 8));
    cells.filter(|&cell| !column.block(cell).is_empty()).count()
}

#[test]
fn picking_among_matches_needs_more_of_them_than_the_cap() {
    let up_to = |max_y: i32| json!({"Type": "ColumnRandom", "Strategy": "PICK_VALID", "MaxY": max_y});
    assert_eq!([found_air(up_to(65)), found_air(up_to(66))], [0, 1]);
}

#[test]
fn each_column_of_an_area_gives_one_cell_once_its_cap_is_reached() {
    for type_name in ["ColumnLinear", "ColumnRandom"] {
        let column = json!({"Type": type_name, "MinY": 64, "MaxY": 90, "ResultCap": 2});
        let area = json!({"Type": "Area", "ScanRange": 1, "ResultCap": 99, "ChildScanner": column});
        assert_eq!(found_air(area), 2 + 4, "{type_name}");
    }
}

#[test]
fn a_scanner_of_the_wrong_kind_finds_nothing() {
    assert_eq!(found_air(json!({"Type": "Linear", "Range": {"MinInclusive": 64, "MaxExclusive": 70}})), 0);
}
