//! What is refused, and what is kept for how long.

use std::time::Duration;

use bevy_ecs::prelude::*;
use hylith_builder::{BuilderPlugin, BulkEdit};
use hylith_ecs::{Raised, Store, SystemSpec};
use hylith_harness::Profile;
use hylith_protocol::packets::*;
use hylith_server::Session;
use hylith_voxel::Region;
use serde_json::json;

use crate::{STONE, Site, flat};

#[test]
fn what_is_too_large_is_refused() {
    let mut site = Site::new();
    site.run("pos1 -30000000 0 -30000000; pos2 30000000 319 30000000");
    for line in ["set Rock_Stone", "copy", "cut", "walls Rock_Stone", "move 0 north", "prefab save All"] {
        assert!(site.run(line).ends_with("the limit is 33554432."), "{line}");
    }
    assert_eq!(site.run("pos1 0 1 0; pos2 100000 1 0; copy"), "That touches more than 2048 chunks.");
    assert!(site.run("pos2 9 1 9; move 2147483647 east").starts_with("A coordinate may be at most"));
    assert!(site.run("move 319 up").contains("out of the world"));
    assert_eq!(site.run("stack 257 up"), "A stack has from 1 to 256 copies.");
    assert!(site.run("pos2 99 1 99; set Furniture_Ancient_Door").contains("at most 4096 cells"));
    assert!(site.run("copy; paste 0 900 0").contains("outside the world"));
    assert!(site.run("rotate 45").contains("multiple of 90"));
    assert_eq!(site.run("undo"), "There is nothing to undo.");
    site.run(&format!("pos1 0 1 0; pos2 12 1 9; set {}", crate::CHEST));
    assert_eq!(site.run("stack 256 up"), "That makes more than 32768 entities or block entities.");
}

#[test]
fn the_ends_of_every_number_are_refused_or_harmless() {
    let mut site = Site::new();
    site.run("give Ada EditorTool_Paint");
    let ada = &mut site.server[site.ada];
    for line in ["/pos1", "/copy"].iter() {
        ada.say(line);
    }
    site.tick(5);
    let ada = &mut site.server[site.ada];
    for (end, float) in [(i32::MIN, f32::NAN), (i32::MAX, f32::MAX), (i32::MIN, f32::NEG_INFINITY)] {
        let (far, near) = (Some(BlockPosition { x: end, y: end, z: end }), Some(BlockPosition::default()));
        ada.send(BuilderToolSelectionUpdate { x_min: end, y_max: end, ..Default::default() });
        ada.send(BuilderToolPasteClipboard { x: end, y: 5, z: end });
        ada.send(BuilderToolRotateClipboard { angle: end, axis: Axis::X });
        ada.send(BuilderToolOnUseInteraction { x: end, y: end, ..Default::default() });
        ada.send(BuilderToolStackArea {
            selection_min: near,
            selection_max: far,
            x_normal: 1,
            num_stacks: 9,
            ..Default::default()
        });
        ada.send(BuilderToolStackArea {
            selection_min: near,
            selection_max: near,
            x_normal: end,
            num_stacks: 1,
            ..Default::default()
        });
        let transform = BuilderToolSelectionTransform {
            initial_selection_min: near,
            initial_selection_max: near,
            ..Default::default()
        };
        ada.send(BuilderToolSelectionTransform {
            translation_offset: far,
            initial_rotation_origin: [float; 3],
            ..transform
        });
        ada.send(BuilderToolSelectionTransform { rotation: Some([float, float / 3.0, 0.0, 0.0]), ..transform });
    }
    site.tick(5);
    let notes = site.server[site.ada].received::<Notification>();
    assert_eq!(notes.iter().filter(|note| note.style == NotificationStyle::Warning).count(), 24);
    assert!(notes.iter().all(|note| !note.message.as_ref().unwrap().to_string().contains("failed")));
}

#[test]
fn the_history_keeps_fifty_edits_and_stays_within_its_memory() {
    let mut site = Site::new();
    (1..=52).for_each(|y| _ = site.run(&format!("pos1 3 {y} 3; pos2 3 {y} 3; set Rock_Stone")));
    assert_eq!(site.run("undo 50; undo"), "There is nothing to undo.");
    assert_eq!(site.count([3, 0, 3], [3, 0, 3], STONE), 2);

    let mut plugin = BuilderPlugin::default();
    plugin.max_history_bytes = 150_000;
    let mut site = Site::on(flat(plugin));
    assert!(site.run("pos1 0 32 0; pos2 31 95 31; set Rock_Stone").contains("the history is limited to 146 KiB"));
    site.run("pos2 31 63 31; set Rock_Stone,Soil_Dirt; set Soil_Sand; set Soil_Snow");
    assert_eq!(site.run("undo; undo"), "There is nothing to undo.");
    assert_eq!(site.block([9, 40, 9]), "Soil_Sand");
}

#[test]
fn a_large_edit_loads_its_land_takes_several_ticks_and_shows_progress() {
    let mut site = Site::new();
    site.run("pos1 1000 1 1000; pos2 1099 200 1099");
    let replies = site.console("set Rock_Stone,Soil_Dirt");
    assert!(replies[0].text.starts_with("Working: "), "{replies:?}");
    assert_eq!(replies.last().unwrap().text, "Set 2000000 blocks.");
}

#[test]
fn a_plugin_cancels_an_edit_or_its_undoing_by_one_event() {
    let mut site = Site::new();
    site.run("pos1 0 1 0; pos2 40 2 9; set Rock_Stone");
    let guard = |_: &mut World, edit: &mut Raised<BulkEdit>| {
        assert_eq!((edit.by, edit.region), (None, Region::new([0, 1, 0], [40, 2, 9])));
        edit.cancel();
    };
    site.world().add_systems([SystemSpec::on("test::guard", guard)]).unwrap();
    ["set Empty", "cut", "undo"]
        .iter()
        .for_each(|line| assert_eq!(site.run(line), "A plugin does not allow that edit."));
    site.world().remove_system("test::guard").unwrap();
    assert_eq!(site.run("undo"), "Undid an edit of 820 blocks.");
}

#[test]
fn each_packet_needs_its_permission() {
    let nodes = ["hytale.editor.selection.use", "hytale.editor.tool.selection"];
    let users = json!({"users": {Profile::named("Ada").uuid.to_string(): {"permissions": nodes}}});
    let mut site = Site::on(flat(BuilderPlugin::default()).file("permissions.json", users));
    let ada = &mut site.server[site.ada];
    ada.send(BuilderToolGeneralAction { action: BuilderToolAction::SelectionPosition1 });
    ada.send(BuilderToolGeneralAction { action: BuilderToolAction::SelectionCopy });
    ada.send(BuilderToolOnUseInteraction::default());
    ada.send(BuilderToolEntityAction::default());
    ada.send(BuilderToolArgUpdate::default());
    site.tick(3);
    let ada = &site.server[site.ada];
    let notes = ada.received::<Notification>().into_iter().map(|note| &note.message);
    let refusals = notes.chain(ada.received::<FailureReply>().into_iter().map(|reply| &reply.message));
    assert_eq!(Vec::from_iter(refusals.flatten().map(ToString::to_string)), ["server.builderTools.usageDenied"; 4]);
    assert_eq!(
        (ada.received::<EditorBlocksChange>().len(), ada.builder_tools()),
        (1, &["EditorTool_Selection".to_owned()][..])
    );
}

#[test]
fn a_selection_outlasts_a_logout_by_an_hour() {
    let mut site = Site::new();
    site.server[site.ada].say("/pos1");
    for (seconds, answer) in [(3500, "Copied 1 blocks"), (3500, "Copied 1 blocks"), (3700, "Nothing is selected")] {
        site.tick(3);
        let world = site.world();
        world.query::<&Session>().iter(world).for_each(|session| session.link().close(hylith_net::Close::text("Bye")));
        site.tick(3);
        for _ in 0..seconds / 20 {
            site.tick_for(Duration::from_secs(20));
        }
        site.ada = site.join("Ada");
        site.server[site.ada].say("/copy");
        site.tick(5);
        assert!(site.server[site.ada].heard(answer), "after {seconds} s");
    }
}

#[test]
fn a_chest_is_out_of_reach_while_an_edit_moves_it() {
    let (mut site, pos) = (Site::new(), hylith_voxel::BlockPos::new(2, 1, 0));
    site.stock([2, 1, 0], 7);
    for line in ["/pos1 2 1 0", "/pos2 200 120 200"] {
        site.server[site.ada].say(line);
    }
    site.tick(5);
    site.server[site.ada].use_block(pos);
    site.tick(2);
    site.server[site.ada].say("/move 1 up");
    site.tick(2);
    site.server[site.ada].use_block(pos);
    site.server[site.ada].hit_block(pos);
    site.tick(2);
    let ada = &site.server[site.ada];
    assert_eq!([ada.received::<OpenWindow>().len(), ada.received::<CloseWindow>().len()], [1, 1]);
    site.run("pos1 0 9 0");
    assert_eq!(site.chests(), [([2, 2, 0], 7)].into());
    assert!(!site.world().contains_resource::<hylith_blocks::Reserved>());
}
