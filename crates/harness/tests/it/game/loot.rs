//! Loot chests, the blocks that turn into one, and chests as early saves have them.

use hylith_ecs::Store;
use hylith_ecs::bson::{Document, doc};
use hylith_items::{Container, window_of};
use hylith_world::Chunks;

use super::furniture::{CHEST, set_block_entity};
use super::inventory::shift;
use super::*;

/// The drop list `Hoard` gives seven stones, and the block spawner `Ruin` a chest of that list.
fn with_hoard(config: Value) -> Game {
    let stones = json!({"Type": "Single", "Item": {"ItemId": STONE, "QuantityMin": 7, "QuantityMax": 7}});
    let entries = json!([
        {"Name": "Soil_Dirt", "Weight": 0},
        {"Name": CHEST, "Weight": 5, "State": {"Type": "container", "Droplist": "Hoard"}},
    ]);
    let files =
        [("Drops/Hoard", json!({"Container": stones})), ("Item/Block/Spawners/Ruin", json!({"Entries": entries}))];
    Game::on(with_mod(world_with(config), &files))
}

/// Sets a block of stone that is a spawner.
fn set_spawner(game: &mut Game, id: &str) {
    game.run("setblock 2 1 0 Rock_Stone");
    let holder = doc! {"Components": {"BlockSpawner": {"BlockSpawnerId": id}}};
    Chunks::load_block_entity(game.world(), NEAR, holder).unwrap();
    game.tick(3);
}

fn stacks(game: &mut Game) -> Vec<(String, i32)> {
    let chest = Chunks::block_entity(game.world(), NEAR).unwrap();
    let container = game.world().get::<Container>(chest).unwrap();
    container.iter().map(|(_, stack)| (stack.id.clone(), stack.quantity)).collect()
}

fn stored_components(game: &mut Game) -> Document {
    let entity = Chunks::block_entity(game.world(), NEAR).unwrap();
    game.world().save_entity(entity).unwrap().get_document("Components").unwrap().clone()
}

#[test]
fn a_loot_chest_is_filled_once() {
    let mut game = with_hoard(json!({}));
    set_block_entity(&mut game, NEAR, doc! {"ItemContainerBlock": {"Capacity": 9, "Droplist": "Hoard"}});
    game.tick(2);
    assert_eq!(stacks(&mut game), [(STONE.into(), 7)]);
    let mut game = game.restart();
    assert_eq!(stacks(&mut game), [(STONE.into(), 7)]);
    assert!(!stored_components(&mut game).get_document("ItemContainerBlock").unwrap().contains_key("Droplist"));
}

#[test]
fn a_chest_keeps_a_drop_list_that_no_pack_has() {
    let mut game = with_hoard(json!({}));
    set_block_entity(&mut game, NEAR, doc! {"ItemContainerBlock": {"Capacity": 9, "Droplist": "Mod_Hoard"}});
    game.tick(2);
    let mut game = game.restart();
    assert_eq!(stacks(&mut game), []);
    let stored = stored_components(&mut game);
    assert_eq!(stored.get_document("ItemContainerBlock").unwrap().get_str("Droplist").unwrap(), "Mod_Hoard");
}

#[test]
fn a_block_spawner_becomes_a_filled_chest() {
    let mut game = with_hoard(json!({}));
    set_spawner(&mut game, "Ruin");
    assert_eq!((game.block(NEAR), stacks(&mut game)), (CHEST.into(), vec![(STONE.into(), 7)]));
    let mut game = game.restart();
    assert_eq!(stacks(&mut game), [(STONE.into(), 7)]);
    assert!(!stored_components(&mut game).contains_key("BlockSpawner"));
}

#[test]
fn a_block_spawner_stays_if_no_pack_has_it_or_the_world_is_to_keep_it() {
    let cases = [
        (json!({}), "Mod_Ruin"),
        (json!({"IsBlockSpawnersEnabled": false}), "Ruin"),
        (json!({"GameMode": "Creative"}), "Ruin"),
    ];
    for (config, id) in cases {
        let mut game = with_hoard(config);
        set_spawner(&mut game, id);
        let mut game = game.restart();
        assert_eq!(game.block(NEAR), STONE);
        assert_eq!(stored_components(&mut game), doc! {"BlockSpawner": {"BlockSpawnerId": id}});
    }
}

#[test]
fn a_chest_of_february_2026_opens_and_is_saved_in_its_own_form() {
    let mut game = Game::new();
    let items = doc! {"Id": "Simple", "Capacity": 18, "Items": {"3": {"Id": STONE, "Quantity": 9}}};
    set_block_entity(&mut game, NEAR, doc! {"container": {"Custom": false, "ItemContainer": items}});
    game.act(|ada| ada.use_block(NEAR));
    let ada = game.entity("Ada");
    assert!(window_of(game.world(), ada).is_some());
    let window = game.ada().received::<hylith_protocol::packets::OpenWindow>()[0].id;
    game.act(|ada| ada.send(shift((window, 3), (HOTBAR, 0), 4)));

    let mut game = game.restart();
    assert_eq!((game.ada().count(STONE), stacks(&mut game)), (4, vec![(STONE.into(), 5)]));
    let stored = stored_components(&mut game);
    assert_eq!(Vec::from_iter(stored.keys()), ["container"]);
    assert!(!stored.get_document("container").unwrap().get_bool("Custom").unwrap());
}
