//! The builder tools' packets, over QUIC.

use std::time::Duration;

use hylith_bot::{Bot, Connector, LoadOptions, Profile, Scenario, run_load};
use hylith_protocol::packets::*;
use hylith_protocol::{AnyPacket, Packet};
use hylith_server::Running;
use hylith_voxel::BlockPos;
use tempfile::TempDir;

use crate::{flat_folder, recording};

const TOOLS: i32 = -8;
const STONE: &str = "Rock_Stone";

async fn start(dir: &TempDir) -> (Running, Bot) {
    let running = recording::listen(dir);
    let mut ada = Connector::new(running.addresses()[0]).unwrap().join(Profile::named("Ada")).await.unwrap();
    ada.say("/gamemode creative");
    ada.say("/tp 8.5 1 8.5");
    ada.until(|seen| seen.heard("Teleported") && seen.block(BlockPos::new(8, 0, 8)).is_some()).await.unwrap();
    (running, ada)
}

/// Sends a packet, and waits for the first answer of a type that passes a test.
async fn ask_until<P: Packet + Clone>(bot: &mut Bot, packet: impl Into<AnyPacket>, test: impl Fn(&P) -> bool) -> P {
    bot.send(packet);
    let answer = async {
        loop {
            if let Some(answer) = bot.next().await.unwrap().get().filter(|answer| test(answer)) {
                return P::clone(answer);
            }
        }
    };
    tokio::time::timeout(Duration::from_secs(60), answer).await.unwrap()
}

async fn ask<P: Packet + Clone>(bot: &mut Bot, packet: impl Into<AnyPacket>) -> P {
    ask_until(bot, packet, |_| true).await
}

async fn notice(bot: &mut Bot, packet: impl Into<AnyPacket>) -> String {
    ask::<Notification>(bot, packet).await.message.unwrap().to_string()
}

async fn sees(bot: &mut Bot, [x, y, z]: [i32; 3], block: &str) {
    bot.until(|seen| seen.block(BlockPos::new(x, y, z)) == Some(block)).await.unwrap();
}

/// Takes a tool in hand, and sets some of its arguments.
async fn hold(bot: &mut Bot, tool: &str, args: &[(&str, &str)]) {
    let item = format!("EditorTool_{tool}");
    bot.until(|seen| seen.count(&item) == 1).await.unwrap();
    let &(_, slot) = bot.items().iter().find(|(_, stack)| stack.item_id == item).unwrap().0;
    bot.send(SetActiveSlot { inventory_section_id: TOOLS, active_slot: slot });
    for (token, &(id, value)) in (1..).zip(args) {
        let update =
            BuilderToolArgUpdate { token, section: TOOLS, slot, id: Some(id.into()), value: Some(value.into()) };
        assert_eq!(ask::<SuccessReply>(bot, update).await.token, token);
    }
}

fn action(action: BuilderToolAction) -> BuilderToolGeneralAction {
    BuilderToolGeneralAction { action }
}

fn at(x: i32, y: i32, z: i32) -> Option<BlockPosition> {
    Some(BlockPosition { x, y, z })
}

fn places(blocks: Option<Vec<BlockChange>>) -> Vec<[i32; 3]> {
    blocks.unwrap().iter().map(|block| [block.x, block.y, block.z]).collect()
}

#[tokio::test]
async fn a_builder_selects_copies_turns_pastes_stacks_transforms_and_undoes() {
    let dir = flat_folder();
    let (running, mut ada) = start(&dir).await;
    assert_eq!(
        ada.builder_tools(),
        ["Entity", "Extrude", "Line", "Paint", "Paste", "Selection"].map(|tool| format!("EditorTool_{tool}"))
    );
    assert_eq!(notice(&mut ada, action(BuilderToolAction::SelectionCopy)).await, "server.builderTools.noSelection");
    assert_eq!(notice(&mut ada, action(BuilderToolAction::HistoryUndo)).await, "server.builderTools.nothingToUndo");
    for corner in [BuilderToolAction::SelectionPosition1, BuilderToolAction::SelectionPosition2] {
        let shown = ask::<EditorBlocksChange>(&mut ada, action(corner)).await.selection.unwrap();
        assert_eq!([shown.min_x, shown.max_y, shown.max_z], [8, 1, 8]);
    }

    ada.say("/setblock 4 5 2 Rock_Stone");
    sees(&mut ada, [4, 5, 2], STONE).await;
    ada.send(BuilderToolSelectionUpdate { x_min: 2, y_min: 5, z_min: 2, x_max: 4, y_max: 5, z_max: 2 });
    let copy: EditorBlocksChange = ask(&mut ada, action(BuilderToolAction::SelectionCopy)).await;
    assert_eq!((copy.blocks_count, places(copy.blocks_change)), (1, vec![[1, 0, 0]]));
    let random = BuilderToolRandomizeClipboard { delta_z: 90, flip_y: true, ..Default::default() };
    assert_eq!(places(ask::<EditorBlocksChange>(&mut ada, random).await.blocks_change), [[0, -1, 0]]);
    let reset: EditorBlocksChange = ask(&mut ada, BuilderToolResetClipboardRotation {}).await;
    assert_eq!(places(reset.blocks_change), [[1, 0, 0]]);
    let turned: EditorBlocksChange = ask(&mut ada, BuilderToolRotateClipboard { angle: 90, axis: Axis::Y }).await;
    assert_eq!(places(turned.blocks_change), [[0, 0, -1]]);
    let pasted = notice(&mut ada, BuilderToolPasteClipboard { x: 10, y: 9, z: 10 }).await;
    assert_eq!(pasted, "server.builderTools.pastedBlocks count=1");
    sees(&mut ada, [10, 9, 9], STONE).await;
    ada.send(action(BuilderToolAction::HistoryUndo));
    sees(&mut ada, [10, 9, 9], "Empty").await;
    ada.send(action(BuilderToolAction::HistoryRedo));
    sees(&mut ada, [10, 9, 9], STONE).await;

    let (selection_min, selection_max) = (at(2, 5, 2), at(4, 5, 2));
    ada.send(BuilderToolStackArea { selection_min, selection_max, x_normal: 1, num_stacks: 2, ..Default::default() });
    sees(&mut ada, [10, 5, 2], STONE).await;

    ada.send(BuilderToolSetTransformationModeState { enabled: true });
    let shown: BuilderToolSelectionToolReplyWithClipboard =
        ask(&mut ada, BuilderToolSelectionToolAskForClipboard {}).await;
    assert_eq!(places(shown.blocks_change), [[1, 0, 0]]);
    let half = std::f32::consts::FRAC_1_SQRT_2;
    let transform = BuilderToolSelectionTransform {
        rotation: Some([0.0, half, 0.0, half]),
        translation_offset: at(0, 3, 0),
        initial_selection_min: selection_min,
        initial_selection_max: selection_max,
        initial_rotation_origin: [3.5, 5.5, 2.5],
        cut_original: true,
        apply_transformation_to_selection_min_max: true,
        ..Default::default()
    };
    let moved = ask::<EditorBlocksChange>(&mut ada, transform).await.selection.unwrap();
    assert_eq!([moved.min_x, moved.min_y, moved.min_z, moved.max_x, moved.max_z], [3, 8, 1, 3, 3]);
    sees(&mut ada, [3, 8, 1], STONE).await;
    sees(&mut ada, [4, 5, 2], "Empty").await;
    running.shut_down().await;
}

#[tokio::test]
async fn a_builder_paints_draws_lines_and_extrudes() {
    let dir = flat_folder();
    let (running, mut ada) = start(&dir).await;
    let stroke = |r#type| BuilderToolOnUseInteraction { r#type, x: 20, y: 10, z: 20, ..Default::default() };
    for (shape, outermost) in [("Sphere", [22, 10, 21]), ("Cylinder", [22, 12, 21]), ("Cube", [22, 12, 22])] {
        hold(&mut ada, "Paint", &[("builtin_Shape", shape), ("builtin_Material", "Rock_Marble")]).await;
        assert_eq!(ada.block(BlockPos::new(outermost[0], outermost[1], outermost[2])), Some("Empty"));
        ada.send(stroke(InteractionType::Secondary));
        sees(&mut ada, outermost, "Rock_Marble").await;
    }
    assert!(ada.items().values().any(|stack| stack.metadata.as_ref().is_some_and(|data| data.contains("ToolData"))));
    ada.send(stroke(InteractionType::Primary));
    sees(&mut ada, [22, 12, 22], "Empty").await;
    let wrong =
        BuilderToolArgUpdate { token: 9, section: TOOLS, id: Some("Nothing".into()), value: Some("1".into()), slot: 0 };
    assert_eq!(ask::<FailureReply>(&mut ada, wrong).await.token, 9);

    hold(&mut ada, "Line", &[("aLineMaterial", "Rock_Basalt")]).await;
    ada.send(BuilderToolLineAction { x_start: 0, y_start: 20, z_start: 0, x_end: 10, y_end: 30, z_end: 20 });
    sees(&mut ada, [5, 25, 10], "Rock_Basalt").await;

    hold(&mut ada, "Extrude", &[("ExtrudeDepth", "3"), ("FillMaterial", "Soil_Sand")]).await;
    let extrude = |mode, y| BuilderToolExtrudeAction { x: 20, y, z: 8, y_normal: 1, mode, ..Default::default() };
    ada.send(extrude(ExtrudeMode::Extrude, 0));
    sees(&mut ada, [22, 3, 10], "Soil_Grass").await;
    ada.send(extrude(ExtrudeMode::Shrink, 3));
    sees(&mut ada, [22, 1, 10], "Empty").await;
    ada.send(extrude(ExtrudeMode::Fill, 0));
    sees(&mut ada, [18, 3, 6], "Soil_Sand").await;

    let put_away: SetActiveSlot = ask(&mut ada, action(BuilderToolAction::DeactivateToolMode)).await;
    assert_eq!(notice(&mut ada, extrude(ExtrudeMode::Fill, 0)).await, "That needs the tool Extrude in hand.");
    let taken: SetActiveSlot = ask(&mut ada, action(BuilderToolAction::ActivateToolMode)).await;
    assert_eq!([put_away.active_slot, taken.active_slot], [-1, 0]);
    running.shut_down().await;
}

#[tokio::test]
async fn a_builder_edits_entities_but_never_players() {
    let dir = flat_folder();
    let (running, mut ada) = start(&dir).await;
    ada.say("/npc spawn Woolback 12 1 12");
    ada.until(|seen| seen.entities().len() == 2).await.unwrap();
    let (entity_id, own) = (*ada.entities().keys().last().unwrap(), ada.network_id().unwrap());
    let act = |entity_id, action| BuilderToolEntityAction { entity_id, action };
    assert!(notice(&mut ada, act(own, EntityToolAction::Remove)).await.contains("neither players"));

    ada.send(act(entity_id, EntityToolAction::Freeze));
    let position = Some(Position { x: 20.5, y: 1.0, z: 3.5 });
    let model_transform = Some(ModelTransform { position, ..Default::default() });
    ada.send(BuilderToolSetEntityTransform { entity_id, model_transform, is_session_end: true });
    ada.until(|seen| seen.entities()[&entity_id].position.x == 20.5).await.unwrap();
    let has = |text: &'static str| move |updates: &EntityUpdates| format!("{updates:?}").contains(text);
    ask_until(&mut ada, BuilderToolSetEntityScale { entity_id, scale: 2.5 }, has("entity_scale: 2.5")).await;
    let light = Some(ColorLight { radius: 9, red: 15, green: 3, blue: 0 });
    ask_until(&mut ada, BuilderToolSetEntityLight { entity_id, light }, has("radius: 9")).await;
    ada.send(BuilderToolSetEntityPickupEnabled { entity_id, enabled: false });
    ask_until(&mut ada, BuilderToolSetNPCDebug { entity_id, enabled: true }, has("Woolback: ")).await;
    ask_until(&mut ada, BuilderToolSetNPCDebug { entity_id, enabled: false }, has("removed: Some([Nameplate])")).await;
    assert!(notice(&mut ada, BuilderToolSetEntityType { entity_id, type_key: None }).await.contains("type"));
    assert!(
        notice(&mut ada, BuilderToolSetEntityCollision { entity_id, collision_type: None }).await.contains("collision")
    );

    ada.send(act(entity_id, EntityToolAction::Clone));
    ada.until(|seen| seen.entities().values().filter(|entity| entity.position.x == 20.5).count() == 2).await.unwrap();
    ada.send(act(entity_id, EntityToolAction::Remove));
    ada.until(|seen| !seen.entities().contains_key(&entity_id)).await.unwrap();
    ada.send(action(BuilderToolAction::HistoryUndo));
    ada.until(|seen| seen.entities().len() == 3).await.unwrap();
    running.shut_down().await;
}

#[tokio::test]
async fn bots_build_with_tools_if_they_may_and_by_hand_if_not() {
    for (has_tools, block) in [(true, BlockPos::new(0, 105, 0)), (false, BlockPos::new(1, 0, 0))] {
        let dir = flat_folder();
        let spawn = format!(
            r#"{{"Id": "Global", "SpawnPoint": {{"X": 0.5, "Y": {}, "Z": 0.5}}}}"#,
            if has_tools { 81 } else { 1 }
        );
        let config = format!(r#"{{"Version": 4, "WorldGen": {{"Type": "Flat"}}, "SpawnProvider": {spawn}}}"#);
        crate::write(dir.path(), "universe/worlds/default/config.json", config);
        crate::write(
            dir.path(),
            "permissions.json",
            if has_tools {
                r#"{"groups": {"Default": ["hytale.editor.builderTools", "hytale.command.set"]}}"#
            } else {
                "{}"
            },
        );
        let running = recording::listen(&dir);
        let mut ada = Connector::new(running.addresses()[0]).unwrap().join(Profile::named("Ada")).await.unwrap();
        ada.until(|seen| seen.block(block).is_some()).await.unwrap();
        let (before, mut is_changed) = (ada.block(block).map(String::from), false);
        let watch = async { is_changed = ada.until(|seen| seen.block(block) != before.as_deref()).await.is_ok() };
        let report = run_load(&LoadOptions::new(running.addresses()[0], 1, Scenario::Build), watch).await.unwrap();
        assert_eq!((report.joined, report.failed, is_changed), (1, 0, true));
        running.shut_down().await;
    }
}
