//! Stats and items as the game's server stores them.

use hylith_ecs::bson::{self, doc};
use hylith_ecs::{AddReason, Store};
use hylith_world::Transform;

use super::inventory::shift;
use super::*;

#[test]
fn stats_beyond_the_limits_that_hylith_knows_are_kept() {
    let modifiers = json!({"Armor_ADDITIVE": {"Id": "Static", "Target": "Max", "Amount": 50.0}});
    let stats = json!({
        "Health": {"Id": "Health", "Value": 150.0, "Modifiers": modifiers},
        "SignatureEnergy": {"Id": "SignatureEnergy", "Value": 4.0},
        "Poise": {"Id": "Poise", "Value": -2.0},
    });
    let builder = with_mod(
        world_with(json!({})),
        &[
            ("Entity/Stats/SignatureEnergy", json!({"Max": 0})),
            ("Entity/Stats/Poise", json!({"Max": 10})),
            ("Entity/Effects/Heal", json!({"StatModifiers": {"Health": 5}})),
        ],
    );
    let player = json!({"Components": {"EntityStats": {"Version": 5, "Stats": stats}}});
    let mut game = Game::on(builder.file(&player_file("Ada"), player));
    game.wait(20.0);
    game.run("effect give Ada Heal");
    let saved = game.saved_player();
    for (name, stat) in stats.as_object().unwrap() {
        assert_eq!(&saved["Components"]["EntityStats"]["Stats"][name], stat);
    }

    game.run("npc spawn Woolback 9 1 9");
    let world = game.world();
    let sheep = world.query_filtered::<Entity, With<hylith_npc::Npc>>().single(world).unwrap();
    world.get_mut::<Health>(sheep).unwrap().value = 900.0;
    hylith_combat::apply_effect(world, sheep, "Heal", None);
    assert_eq!(world.get::<Health>(sheep).unwrap().value, 900.0);
}

#[test]
fn taking_off_known_armour_takes_its_bonus_away() {
    let armor = json!({"Armor": {"ArmorSlot": "Head", "StatModifiers": {"Health": [{"Amount": 20}]}}});
    let mut game = Game::on(with_mod(world_with(json!({})), &[("Item/Items/Cap", armor)]));
    game.run("give Ada Cap");
    for (worn, bare) in [(110.0, 100.0), (150.0, 130.0)] {
        game.act(|ada| ada.send(shift((HOTBAR, 0), (ARMOR, 0), 1)));
        game.wait(0.2);
        let ada = game.entity("Ada");
        game.world().get_mut::<Health>(ada).unwrap().value = worn;
        game.act(|ada| ada.send(shift((ARMOR, 0), (HOTBAR, 0), 1)));
        game.wait(0.2);
        assert_eq!(game.health("Ada"), bare);
    }
}

#[test]
fn an_item_that_the_game_dropped_falls_and_expires_unless_it_is_a_prop_or_unknown() {
    let mut game = Game::new();
    let mut add = |id: &str, mut components: bson::Document| {
        components.insert("Item", doc! {"Item": {"Id": id, "Quantity": 1}, "PickupDelay": 0.0});
        let place = Transform::at(DVec3::new(9.5, 8.0, 9.5));
        game.world().load_entity(doc! {"Components": components}, place, AddReason::Load).unwrap()
    };
    let items = [add(STONE, doc! {}), add(SWORD, doc! {"Prop": {}}), add("Mod_Wand", doc! {})];
    add(STONE, doc! {"PreventItemMerging": {}});
    game.wait(5.0);
    assert_eq!(game.lying().len(), 4, "the two stones stay apart");
    assert_eq!(items.map(|item| game.world().get::<Transform>(item).unwrap().position.y), [1.0, 8.0, 8.0]);
    game.tick_for(Duration::from_secs(3600));
    assert_eq!(game.lying(), [("Mod_Wand".into(), 1), (SWORD.into(), 1)]);
}

#[test]
fn nobody_respawns_at_a_bed_under_water() {
    let place = json!({"X": 20, "Y": 1, "Z": 20});
    let beds = json!({"RespawnPoints": [{"BlockPosition": place, "RespawnPosition": place}]});
    let player = json!({"Components": {"Player": {"PlayerData": {"PerWorldData": {"default": beds}}}}});
    let mut game = Game::on(world_with(json!({"DisabledFluidTickers": ["Fluid"]})).file(&player_file("Ada"), player));
    for cell in 0..25 {
        game.run(&format!("setblock {} 2 {} Water_Source", 18 + cell % 5, 18 + cell / 5));
    }
    game.run("kill Ada");
    game.wait(4.0);
    assert_eq!(game.ada().position(), Some(DVec3::new(0.5, 1.0, 0.5)));
    assert!(game.ada().heard("Your bed at 20 1 20 has no room or no air."));
}
