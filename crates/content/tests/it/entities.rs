//! What entity components refer to: effects, items and the rules of death.

use hylith_content::{Content, DeathConfig, ItemsLossMode, RespawnController};
use hylith_protocol::packets::{UpdateEntityEffects, UpdateItems, UpdateUnarmedInteractions};
use serde_json::json;

use crate::{codes, packet, with_mod};

#[test]
fn an_effect_has_the_index_that_clients_are_told() {
    let glow = r#"{"Infinite": true, "StatusEffectIcon": "UI/Glow.png"}"#;
    let content = with_mod(&[("Server/Entity/Effects/Glow.json", glow), ("Common/UI/Glow.png", "png")]);
    let sent = packet::<UpdateEntityEffects>(&content.setup().registries()).entity_effects.unwrap();
    let ((index, slow), (_, glow)) = (content.effect("slow").unwrap(), content.effect("Glow").unwrap());
    assert_eq!((&*slow.name, slow.duration, slow.debuff, slow.infinite), ("Slow", 5.0, true, false));
    assert_eq!((glow.infinite, glow.icon.as_deref()), (true, Some("UI/Glow.png")));
    assert_eq!((sent[index as usize].0, sent[index as usize].1.id.as_deref()), (index, Some("Slow")));
    assert!(content.effect("Haste").is_none());
}

#[test]
fn every_item_has_the_unarmed_interactions_and_no_builder_tool() {
    let content = with_mod(&[("Server/Item/Items/Wand.json", r#"{"MaxStack": 1, "BuilderTool": {}}"#)]);
    let registries = content.setup().registries();
    let unarmed = packet::<UpdateUnarmedInteractions>(&registries).interactions.unwrap();
    let items = packet::<UpdateItems>(&registries).items.unwrap();
    assert!(items.iter().all(|(_, item)| {
        unarmed.iter().all(|(kind, _)| item.interactions.iter().flatten().any(|(own, _)| own == kind))
            && item.builder_tool_data.is_none()
    }));
    let item = |name: &str| &items.iter().find(|(id, _)| id == name).unwrap().1;
    assert_eq!((item("Wand").max_stack, item("Wand").block_id), (1, 0));
    assert!(item("Wand").model.is_some());
    assert_eq!(item("Rock_Stone").block_id as u32, content.block_id("Rock_Stone").unwrap().0);
    assert_eq!((content.item_name("WAND"), content.item_name("Staff")), (Some("Wand"), None));
}

#[test]
fn a_broken_item_is_reported_once() {
    assert_eq!(codes(&with_mod(&[("Server/Item/Items/Cut.json", "{")])).len(), 1);
    assert_eq!(codes(&with_mod(&[("Server/Item/Items/Orphan.json", r#"{"Parent": "Gone"}"#)])).len(), 1);
}

#[test]
fn packs_and_worlds_describe_death_alike() {
    let death = json!({"ItemsLossMode": "Configured", "ItemsAmountLossPercentage": 50,
        "RespawnController": {"Type": "WorldSpawnPoint"}});
    let content = with_mod(&[("Server/GameplayConfigs/Hard.json", &json!({"Death": death}).to_string())]);
    let read = DeathConfig::from_json(&death).unwrap();
    assert_eq!(content.gameplay("Hard").death, read);
    assert_eq!((read.items_amount_loss_percentage, read.items_durability_loss_percentage), (50.0, 10.0));
    assert_eq!(read.items_loss_mode, ItemsLossMode::Configured);
    assert_eq!(read.respawn_controller, RespawnController::WorldSpawnPoint);
    assert_eq!(Content::starter().unwrap().gameplay("Default").death, DeathConfig::from_json(&json!({})).unwrap());
}

#[test]
fn a_wrong_death_object_names_its_key() {
    for (death, words) in [
        (json!(3), "must be an object"),
        (json!({"ItemsLossMode": "Some"}), "None, All, Configured"),
        (json!({"ItemsAmountLossPercentage": 101}), "ItemsAmountLossPercentage"),
        (json!({"RespawnController": "Home"}), "with a `Type`"),
    ] {
        assert!(DeathConfig::from_json(&death).unwrap_err().contains(words), "{death}");
    }
}
