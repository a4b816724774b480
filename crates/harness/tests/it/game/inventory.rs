//! What players carry, and what they may do with it.

use hylith_items::Section;
use hylith_protocol::packets::*;

use super::*;

pub(crate) fn shift(from: (i32, i32), to: (i32, i32), quantity: i32) -> MoveItemStack {
    MoveItemStack { from_section_id: from.0, from_slot_id: from.1, quantity, to_section_id: to.0, to_slot_id: to.1 }
}

fn shown(game: &mut Game) -> Vec<(i32, i32, String, i32)> {
    game.ada()
        .items()
        .iter()
        .map(|(&(section, slot), item)| (section, slot, item.item_id.clone(), item.quantity))
        .collect()
}

#[test]
fn stacks_split_merge_and_swap_and_armour_keeps_to_its_slot() {
    let mut game = Game::new();
    game.run_all(&["give Ada Rock_Stone 130", "give Ada Armor_Iron_Legs"]);
    game.act(|ada| {
        ada.send(shift((HOTBAR, 0), (STORAGE, 5), 40));
        ada.send(shift((HOTBAR, 0), (HOTBAR, 1), 60));
        ada.send(shift((STORAGE, 5), (HOTBAR, 1), 40));
        ada.send(shift((HOTBAR, 1), (ARMOR, 3), 100));
        ada.send(shift((HOTBAR, 2), (ARMOR, 0), 1));
        ada.send(shift((HOTBAR, 1), (Section::Tools.id(), 0), 100));
        ada.send(shift((HOTBAR, 2), (HOTBAR, 1), 1));
        ada.send(SmartMoveItemStack {
            from_section_id: HOTBAR,
            from_slot_id: 1,
            quantity: 1,
            move_type: SmartMoveType::EquipOrMergeStack,
        });
    });
    let expected =
        [(ARMOR, 3, "Armor_Iron_Legs".into(), 1), (STORAGE, 5, STONE.into(), 30), (HOTBAR, 2, STONE.into(), 100)];
    assert_eq!(shown(&mut game), expected);
    assert_eq!(shown(&mut game.restart()), expected);
}

#[test]
fn only_creative_players_conjure_items() {
    let mut game = Game::new();
    let set = |item_id: &str, quantity, r#override| {
        let item = ItemQuantity { item_id: item_id.into(), quantity };
        SetCreativeItem { inventory_section_id: HOTBAR, slot_id: 3, item, r#override }
    };
    game.ada().forget();
    game.act(|ada| {
        ada.send(set(STONE, 5, false));
        ada.send(DropCreativeItem { item: set(STONE, 5, false).item });
        ada.send(SmartGiveCreativeItem { item: set(STONE, 5, false).item, ..Default::default() });
    });
    assert_eq!(
        (shown(&mut game), game.lying(), game.ada().received::<UpdatePlayerInventory>().len()),
        (vec![], vec![], 1)
    );
    game.run("gamemode c Ada");
    for (asked, expected) in [
        (set(STONE, 5, false), 5),
        (set(STONE, 5, false), 10),
        (set(STONE, 7, true), 7),
        (set("Nonsense", 1, true), 7),
        (set(STONE, i32::MAX, true), 100),
        (set("", 0, true), 0),
    ] {
        game.act(|ada| ada.send(asked));
        assert_eq!(game.ada().count(STONE), expected);
    }
}

#[test]
fn no_sequence_of_requests_makes_or_loses_an_item() {
    let (mut game, mut rng) = (Game::new(), fastrand::Rng::with_seed(9));
    let gifts = [(STONE, 730), ("Soil_Dirt", 255), (SWORD, 3), ("Armor_Iron_Head", 2)];
    gifts.iter().for_each(|(item, count)| _ = game.run(&format!("give Ada {item} {count}")));
    game.run("setblock 2 1 0 Furniture_Village_Chest_Small");
    game.act(|ada| ada.use_block(NEAR));
    for _ in 0..150 {
        for _ in 0..10 {
            let mut place =
                || (*rng.choice(&[HOTBAR, HOTBAR, STORAGE, 1, 1, ARMOR, -5, -8, -9, -11, 7]).unwrap(), rng.i32(-1..10));
            let (from, to, quantity) = (place(), place(), *rng.choice(&[i32::MIN, 0, 1, 17, 100, i32::MAX]).unwrap());
            let (from_section_id, from_slot_id, move_type) = (from.0, from.1, *rng.choice(SmartMoveType::ALL).unwrap());
            let inventory_action_type = *rng.choice(InventoryActionType::ALL).unwrap();
            match rng.u8(..40) {
                0 => game.ada().send(DropItemStack { inventory_section_id: from.0, slot_id: from.1, quantity }),
                1..4 => game.ada().send(InventoryAction {
                    inventory_section_id: from.0,
                    inventory_action_type,
                    action_data: 0,
                }),
                4..14 => game.ada().send(SmartMoveItemStack { from_section_id, from_slot_id, quantity, move_type }),
                _ => game.ada().send(shift(from, to, quantity)),
            }
        }
        game.tick(1);
        let all: Vec<_> = shown(&mut game).into_iter().map(|(.., id, count)| (id, count)).chain(game.lying()).collect();
        assert_eq!(
            gifts.map(|(item, _)| (item, all.iter().filter(|(id, _)| id == item).map(|(_, count)| count).sum())),
            gifts
        );
    }
    assert!(game.ada().items().keys().any(|&(section, _)| section == 1), "the chest took part");
}

#[test]
fn unknown_items_keys_and_containers_in_a_players_file_are_kept() {
    let rare = json!({"Id": STONE, "Quantity": 2, "Quality": "Rare", "Metadata": {"Owner": "Ada"}});
    let modded = json!({"Id": "Mod_Wand", "Quantity": 1, "Durability": 3.0, "MaxDurability": 9.0});
    let odd = json!({"Inventory": {"Id": "Combined", "Parts": [1, 2]}});
    let hotbar = json!({"Inventory": {"Id": "Simple", "Capacity": 9, "Items": {"0": modded, "1": rare}}, "ActiveSlot": 1, "Note": 1});
    let file = json!({"Components": {"HotbarInventory": hotbar, "BackpackInventory": odd}});
    let mut game = Game::on(world_with(json!({})).file(&player_file("Ada"), file));
    assert_eq!(shown(&mut game), [(HOTBAR, 1, STONE.into(), 2)]);
    game.act(|ada| {
        ada.send(shift((HOTBAR, 1), (HOTBAR, 0), 2));
        ada.send(DropItemStack { inventory_section_id: HOTBAR, slot_id: 0, quantity: 1 });
        ada.send(DropItemStack { inventory_section_id: HOTBAR, slot_id: 1, quantity: 2 });
    });
    game.run("give Ada Rock_Stone");
    game.wait(2.0);
    let item = game.ada().entities().values().last().unwrap().position;
    game.walk_to(item.x, item.z);
    game.tick(8);

    let saved = &game.saved_player()["Components"];
    let (hotbar, items) = (&saved["HotbarInventory"], &saved["HotbarInventory"]["Inventory"]["Items"]);
    assert_eq!((&items["0"], &hotbar["Note"], &saved["BackpackInventory"]), (&modded, &json!(1), &odd));
    assert_eq!((&items["1"]["Quantity"], &items["1"]["Quality"]), (&json!(1), &Value::Null));
    assert_eq!(
        [&items["2"]["Quantity"], &items["2"]["Quality"], &items["2"]["Metadata"]],
        [&json!(2), &rare["Quality"], &rare["Metadata"]]
    );
}

#[test]
fn an_inventory_of_early_2026_moves_into_components() {
    let hotbar = json!({"Id": "Simple", "Capacity": 9, "Items": {"2": {"Id": SWORD, "Quantity": 1}}});
    let old = json!({"Version": 4, "HotBar": hotbar, "ActiveHotbarSlot": 2, "SortType": "Name"});
    let mut game = Game::on(
        world_with(json!({})).file(&player_file("Ada"), json!({"Components": {"Player": {"Inventory": old}}})),
    );
    assert_eq!((game.inventory().active_slot(Section::Hotbar), game.ada().count(SWORD)), (Some(2), 1));
    let saved = &game.saved_player()["Components"];
    assert_eq!(saved["Player"]["Inventory"], json!({"Version": 5, "SortType": "Name"}));
    assert_eq!(saved["HotbarInventory"], json!({"Inventory": hotbar, "ActiveSlot": 2}));
}

#[test]
fn items_and_the_game_mode_follow_a_player_to_another_world() {
    let mut game = Game::new();
    game.run_all(&["give Ada Rock_Stone 7", "gamemode creative Ada", "world add other flat"]);
    game.ada().forget();
    game.run("world tp other Ada");
    game.tick(20);
    assert_eq!(game.ada().received::<SetGameMode>(), [&SetGameMode { game_mode: GameMode::Creative }]);
    assert_eq!((game.ada().received::<UpdatePlayerInventory>().len(), game.ada().count(STONE)), (1, 7));
}

#[test]
fn give_explains_its_refusals() {
    let mut game = Game::new();
    assert_eq!(game.run("give Ada Rock_Stoen"), "There is no item \"Rock_Stoen\"; did you mean `Rock_Stone`?");
    assert_eq!(game.run("give Ada rock_stone 0"), "COUNT is a whole number from 1 to 100000.");
    assert_eq!(game.run("give Rock_Stone 5"), "The console must name a player.");
    assert_eq!(game.run("give Ada rock_stone 5000"), "Gave Ada 4500 × Rock_Stone. There is no room for the other 500.");
}

#[test]
fn a_moderator_heals_and_sees_what_a_player_carries_also_after_they_have_left() {
    let mut game = Game::new();
    game.run("give Ada Rock_Stone 12");
    let ada = crate::entity_of(game.world(), "Ada");
    game.world().get_mut::<hylith_combat::Health>(ada).unwrap().value = 3.0;
    assert_eq!(crate::console(&mut game, "heal Ada"), "Healed Ada.");
    let health = game.world().get::<hylith_combat::Health>(ada).unwrap();
    assert_eq!(health.value, health.max);
    assert!(crate::console(&mut game, "inventory ada").ends_with("Hotbar: 12 × Rock_Stone"));
    assert!(crate::console(&mut game.server.restart(), "inventory ada").ends_with("Hotbar: 12 × Rock_Stone"));
}
