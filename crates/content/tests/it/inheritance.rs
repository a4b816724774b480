//! What assets may inherit, and how much.

use std::sync::Arc;

use hylith_content::{Content, DeathConfig, DrawType, ItemsLossMode, Severity};
use hylith_protocol::packets::UpdateBlockTypes;
use serde_json::{Map, Value, json};

use crate::{codes, packet, with_mod};

fn load(files: impl IntoIterator<Item = (String, Value)>) -> Content {
    let files = files.into_iter().map(|(path, json)| (format!("Server/{path}.json"), json.to_string()));
    let files: Vec<_> = files.collect();
    with_mod(&files.iter().map(|(path, text)| (path.as_str(), text.as_str())).collect::<Vec<_>>())
}

fn states(count: usize) -> Value {
    json!({"Definitions": Map::from_iter((0..count).map(|number| (format!("S{number}"), json!({}))))})
}

#[test]
fn built_in_assets_can_be_parents() {
    let content = load([
        ("Item/Items/Kiln".into(), json!({"BlockType": {"Parent": "Debug_Model", "Group": "Kilns"}})),
        ("Item/Block/Blocks/Gas".into(), json!({"Parent": "empty"})),
        ("Item/Block/Hitboxes/Box".into(), json!({"Parent": "Full"})),
        ("Item/Block/Fluids/Goo".into(), json!({"Parent": "Unknown"})),
    ]);
    assert_eq!(codes(&content), [""; 0]);
    let [kiln, gas] = ["Kiln", "Gas"].map(|name| content.block(content.block_id(name).unwrap()));
    assert_eq!([kiln.draw_type, gas.draw_type], [DrawType::Model, DrawType::Empty]);
    assert!(kiln.is_solid() && !gas.is_solid());
    assert_eq!(content.hitbox(content.hitbox_id("Box").unwrap()).bounds, hylith_content::Aabb::UNIT);
    assert_eq!(codes(&load([("Item/Items/Kiln".into(), json!({"Parent": "Debug_Model"}))])), ["missing-parent"]);
}

#[test]
fn a_block_type_may_be_the_id_of_another_items_block() {
    let content = load([
        ("Item/Items/Kit".into(), json!({"BlockType": "Rock_Stone"})),
        ("Item/Items/Lost".into(), json!({"BlockType": "Nothing"})),
    ]);
    assert_eq!((content.item("Kit").unwrap().block, content.block_id("Kit")), (content.block_id("Rock_Stone"), None));
    assert_eq!((codes(&content), content.item("Lost").unwrap().block), (vec!["missing-reference"], None));
}

#[test]
fn an_absent_corner_of_a_box_is_the_origin() {
    let content = load([("Item/Block/Hitboxes/Post".into(), json!({"Boxes": [{"Max": {"X": 1, "Y": 2, "Z": 1}}]}))]);
    let bounds = content.hitbox(content.hitbox_id("Post").unwrap()).bounds;
    assert_eq!((codes(&content).len(), bounds.min.to_array(), bounds.max.to_array()), (0, [0.0; 3], [1.0, 2.0, 1.0]));
}

#[test]
fn exit_instance_is_one_of_the_games_respawn_controllers() {
    let death = json!({"RespawnController": {"Type": "ExitInstance"}, "ItemsLossMode": "All"});
    assert_eq!(DeathConfig::from_json(&death).unwrap().items_loss_mode, ItemsLossMode::All);
    let content = load([("GameplayConfigs/Arena".into(), json!({"Death": death}))]);
    assert_eq!(Vec::from_iter(content.diagnostics().iter().map(|finding| finding.severity)), [Severity::Note]);
}

#[test]
fn a_world_may_have_no_day() {
    let content = load([("GameplayConfigs/Night".into(), json!({"World": {"DaytimeDurationSeconds": 0}}))]);
    assert_eq!((codes(&content).len(), content.gameplay("Night").daytime_seconds), (0, 1));
}

#[test]
fn a_pipe_with_729_states_loads_and_has_its_list_once() {
    let content = load([("Item/Items/Duct".into(), json!({"BlockType": {"State": states(729)}}))]);
    let duct = content.block(content.block_id("Duct").unwrap());
    assert_eq!((codes(&content).len(), duct.states.len()), (0, 729));
    assert!(duct.states.iter().all(|&(_, state)| Arc::ptr_eq(&content.block(state).states, &duct.states)));
    let sent = packet::<UpdateBlockTypes>(&content.setup().registries()).block_types.unwrap();
    let (_, own) = sent.iter().find(|(_, block)| block.name.as_deref() == Some("Duct")).unwrap();
    assert_eq!(own.states.as_ref().unwrap().len(), 729);
}

#[test]
fn inheritance_stops_at_its_limit() {
    let comment = "x".repeat(1 << 20);
    let parent = json!({"Parent": "Player", "$Comment": comment});
    let children = (0..300).map(|number| (format!("Models/M{number:03}"), json!({"Parent": "Large"})));
    let content = load(children.chain([("Models/Large".into(), parent)]));
    assert!(content.model("M250").is_some() && content.model("M256").is_none());
    assert!(codes(&content).iter().all(|&code| code == "limit"));
    assert!(content.diagnostics()[0].message.contains("256 MiB"), "{}", content.diagnostics()[0]);

    let content = load([("Item/Items/Large".into(), json!({"BlockType": {"Group": comment, "State": states(300)}}))]);
    assert_eq!((codes(&content), content.block_id("Large")), (vec!["limit"], None));
}
