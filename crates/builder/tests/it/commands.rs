//! What each command does, and what comes along.

use hylith_blocks::Light;
use hylith_protocol::packets::*;
use hylith_voxel::{BlockPos, Filler};

use crate::{CHEST, DOOR, STONE, Site};

#[test]
fn set_replace_and_walls_follow_their_patterns_and_masks() {
    let mut site = Site::new();
    assert_eq!(site.run("set Rock_Stone"), "Nothing is selected: use /pos1 and /pos2.");
    assert_eq!(site.run("set rock_ston"), "There is no block \"rock_ston\". Did you mean Rock_Stone?");
    assert!(site.run("set 0%Rock_Stone").contains("above 0") && site.run("set NaN%Rock_Stone").contains("A weight"));
    let (low, high) = ([-20, 2, -20], [19, 41, 19]);
    assert_eq!(site.run("pos1 -20 2 -20; pos2 19 41 19; set 25%Rock_Stone, 75%Soil_Sand"), "Set 64000 blocks.");
    let stones = site.count(low, high, STONE);
    assert!((15_500..16_500).contains(&stones), "{stones}");
    assert_eq!(site.run("replace Rock_Stone Rock_Marble"), format!("Replaced {stones} blocks."));
    assert_eq!(site.run("replace !Rock_Marble Rock_Marble; replace <Empty Soil_Snow"), "Replaced 1600 blocks.");
    assert_eq!([site.block([0, 41, 0]), site.block([0, 40, 0])], ["Soil_Snow", "Rock_Marble"]);
    assert_eq!(site.run("walls Rock_Basalt"), format!("Set {} blocks.", 40 * (40 * 40 - 38 * 38)));
    assert_eq!([site.block([19, 9, 0]), site.block([18, 9, 0])], ["Rock_Basalt", "Rock_Marble"]);
    site.run("set Water_Source");
    let (column, pos) = site.column([0, 9, 0]);
    assert!(column.block(pos).is_empty() && !column.fluid(pos).is_empty());
}

#[test]
fn heights_and_light_follow_an_edit_and_its_undoing() {
    let mut site = Site::new();
    let under = BlockPos::new(5, 2, 5);
    for (line, height, sky) in [("pos1 -20 70 -20; pos2 30 71 30", 0, 15), ("set Rock_Stone", 71, 0), ("undo", 0, 15)] {
        site.run(line);
        site.tick_until(|site| site.world().resource::<Light>().get(under).is_some_and(|light| light.sky() == sky));
        let told = site.server[site.ada].column(under.chunk()).unwrap().height(5, 5);
        assert_eq!([site.column([5, 0, 5]).0.height(5, 5), told], [Some(height); 2]);
    }
}

#[test]
fn items_in_chests_are_neither_doubled_nor_lost() {
    let mut site = Site::new();
    site.stock([3, 1, 3], 7);
    site.run("pos1 3 1 3; pos2 4 2 4; move 40 east");
    assert_eq!(site.chests(), [([43, 1, 3], 7)].into());
    site.run("stack 1 up; set Empty");
    assert_eq!(site.chests(), [([43, 3, 3], 7)].into());
    site.run(&format!("set {CHEST}"));
    assert_eq!(site.chests().into_values().filter(|&held| held == 0).count(), 8);
    site.run("undo 4");
    assert_eq!(site.chests(), [([3, 1, 3], 7)].into());
    assert_eq!(site.run("redo; cut; paste 9 9 9; redo"), "There is nothing to redo.");
    let mut site = Site::on(site.server.stop().1);
    site.tick(3);
    assert_eq!(site.chests(), [([9, 9, 9], 7)].into());
}

#[test]
fn a_block_of_several_cells_turns_and_stays_whole() {
    let mut site = Site::new();
    assert_eq!(site.run(&format!("pos1 3 1 3; pos2 3 1 3; set {DOOR}")), "Set 1 blocks.");
    assert_eq!(site.block([3, 2, 3]), DOOR);
    site.run("copy; rotate 90; paste 6 1 6; rotate -90; rotate 90 x; paste 9 5 9");
    let (column, pos) = site.column([6, 2, 6]);
    assert_eq!(
        (column.block(pos).rotation.yaw(), column.block(pos).filler),
        (1, Filler::from_offset([0, 1, 0].into()).unwrap())
    );
    assert_eq!([site.block([9, 5, 10]), site.block([9, 6, 9])], [DOOR, "Empty"]);
    site.run("pos1 3 2 3; pos2 3 2 3; set Rock_Stone");
    assert_eq!(site.block([3, 1, 3]), "Empty");
    site.run("undo; copy; paste 12 2 12");
    assert_eq!([site.block([3, 1, 3]), site.block([3, 2, 3]), site.block([12, 2, 12])], [DOOR, DOOR, "Empty"]);
}

#[test]
fn a_moved_entity_is_the_same_and_a_pasted_one_is_new() {
    let mut site = Site::new();
    site.run("npc spawn Woolback 5.5 1 3.5; pos1 2 1 2; pos2 6 3 4");
    let before = site.npcs();
    let places = |site: &mut Site| {
        Vec::from_iter(site.npcs().into_iter().map(|(uuid, (at, _))| (before.contains_key(&uuid), at)))
    };
    site.run("move 10 south");
    assert_eq!(places(&mut site), [(true, [5.5, 1.0, 13.5])]);
    site.run("cut; rotate 90; paste 20 1 20");
    assert_eq!(places(&mut site), [(false, [20.5, 1.0, 19.5])]);
    site.run("undo 3");
    assert_eq!(site.npcs(), before);
}

#[test]
fn paste_keeps_what_is_under_air_only_if_asked() {
    let mut site = Site::new();
    site.run("setblock 2 5 2 Rock_Stone; pos1 2 5 2; pos2 3 5 2; copy; flip x; paste 8 0 8 noair");
    assert_eq!([site.block([8, 0, 8]), site.block([7, 0, 8])], [STONE, "Soil_Grass"]);
    site.run("paste 8 0 8");
    assert_eq!([site.block([7, 0, 8]), site.block([9, 0, 8])], ["Empty", "Soil_Grass"]);
}

#[test]
fn a_held_stroke_is_undone_whole() {
    let mut site = Site::new();
    site.run("give Ada EditorTool_Paint");
    for (x, is_hold_down_interaction) in [(0, false), (10, false), (20, true), (30, true)] {
        let r#type = InteractionType::Secondary;
        let stroke =
            BuilderToolOnUseInteraction { r#type, x, y: 9, z: 9, is_hold_down_interaction, ..Default::default() };
        site.server[site.ada].send(stroke);
    }
    site.tick(3);
    assert_eq!(site.count([-9, 0, 0], [40, 0, 0], STONE), 4 * 57);
    site.server[site.ada].say("/undo");
    site.tick(3);
    assert_eq!(site.count([-9, 0, 0], [40, 0, 0], STONE), 57);
}
