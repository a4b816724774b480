//! Edits and saves.

use bson::doc;
use hylith_ecs::{AddReason, Store};
use hylith_voxel::{BlockPos, ChunkPos};
use hylith_world::{Chunks, Transform};

use crate::{CHEST, STONE, Site};

const TOO_FULL: &str = "would hold more than 8 MiB of entities and block entities.";

/// Sets a block whose block entity takes a little under 1 MiB.
fn set_large_block(site: &mut Site, [x, y, z]: [i32; 3]) {
    site.run(&format!("setblock {x} {y} {z} {STONE}"));
    let holder = doc! {"Components": {"Book": {"Text": "x".repeat(1_000_000)}}};
    Chunks::load_block_entity(site.world(), BlockPos::new(x, y, z), holder).unwrap();
}

#[test]
fn an_edit_that_would_overfill_a_column_changes_nothing() {
    let mut site = Site::new();
    set_large_block(&mut site, [5, 28, 5]);
    assert!(site.run("pos1 5 28 5; pos2 5 28 5; stack 8 up").ends_with(TOO_FULL));
    assert_eq!(site.count([0, 0, 0], [0, 0, 0], STONE), 1);
    assert_eq!(site.run("undo"), "There is nothing to undo.");

    assert_eq!(site.run("stack 7 up"), "Stacked 7 blocks.");
    assert!(site.run("copy; paste 9 9 9").ends_with(TOO_FULL), "earlier edits count");
    assert!(site.run("paste 5 29 5").starts_with("Pasted"), "what is replaced does not");
    assert!(site.run("move 3 east").starts_with("Moved"), "nor what moves within the column");

    set_large_block(&mut site, [32, 1, 5]);
    site.stock([33, 1, 5], 7);
    assert!(site.run("pos1 32 1 5; pos2 33 1 5; move 9 west").ends_with(TOO_FULL));
    assert_eq!((site.block([32, 1, 5]), site.block([33, 1, 5])), (STONE.into(), CHEST.into()));
    assert_eq!(site.chests(), [([33, 1, 5], 7)].into());
}

#[test]
fn pasted_entities_count_too() {
    let mut site = Site::new();
    let holder = doc! {"Components": {"Book": {"Text": "x".repeat(3_000_000)}}};
    site.world().load_entity(holder, Transform::at([5.5, 1.0, 5.5].into()), AddReason::Spawn).unwrap();
    site.tick(1);
    assert!(site.run("pos1 5 1 5; pos2 5 1 5; copy; paste 6 1 5").starts_with("Pasted"));
    assert!(site.run("paste 7 1 5").ends_with(TOO_FULL));
}

#[test]
fn a_save_in_the_middle_of_a_move_or_of_its_undo_loses_nothing() {
    for is_undone in [false, true] {
        let mut site = Site::new();
        site.stock([3, 1, 3], 7);
        site.run("pos1 0 2 0; pos2 127 300 127; set Rock_Stone; pos1 0 1 0; save");
        let mut line = "move 128 east";
        if is_undone {
            site.run(line);
            line = "undo";
        }
        let (from, to) = if is_undone { (131, 3) } else { (3, 131) };
        let server = site.server().clone();
        server.dispatch(site.world(), hylith_server::Sender::Console, line, drop);
        let has_chest = |server: &mut hylith_harness::Harness, x| {
            server.world().resource::<Chunks>().has_block_entity(BlockPos::new(x, 1, 3))
        };
        site.tick_until(|server| !has_chest(server, from));
        assert!(!has_chest(&mut site, to), "the chest is on its way");
        site.console("save");

        let mut site = Site::on(site.server.crash());
        for x in [0, 4] {
            site.world().resource_mut::<Chunks>().activate(ChunkPos::new(x, 0));
        }
        site.tick(3);
        assert_eq!(site.chests(), [([to, 1, 3], 7)].into());
    }
}
