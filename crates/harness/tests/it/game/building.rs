//! Placing, breaking, and what drops.

use hylith_items::{Stack, drop_item};
use hylith_protocol::packets::*;

use super::*;

/// Hits a block at the game's pace, and tells how many hits it took to go, if it did.
fn dig(game: &mut Game, pos: BlockPos, most: usize) -> Option<usize> {
    (1..=most).find(|_| {
        game.act(|ada| ada.hit_block(pos));
        game.wait(0.3);
        game.block(pos) == "Empty"
    })
}

#[test]
fn creative_mode_builds_for_free_and_breaks_at_once_without_drops() {
    let mut game = Game::new();
    game.run("gamemode creative Ada");
    game.run("give Ada Rock_Stone");
    game.place(BlockPos::new(11, 1, 0));
    game.place(BlockPos::new(13, 1, 0));
    assert_eq!([11, 13].map(|x| game.block(BlockPos::new(x, 1, 0))), [STONE, "Empty"]);
    game.act(|ada| ada.send(SyncPlayerPreferences { creative_interaction_distance: 20, ..Default::default() }));
    game.place(BlockPos::new(13, 1, 0));
    assert_eq!(dig(&mut game, BlockPos::new(13, 1, 0), 1), Some(1));
    assert_eq!((game.ada().count(STONE), game.lying()), (1, vec![]));
}

#[test]
fn a_refused_block_is_undone_on_the_client_and_costs_nothing() {
    let mut game = Game::new();
    game.run("give Ada Rock_Stone 3");
    let (too_far, own_feet, ground) = (BlockPos::new(8, 1, 0), BlockPos::new(0, 1, 0), BlockPos::new(1, 0, 0));
    for pos in [too_far, own_feet, ground] {
        let before = game.block(pos);
        game.ada().forget();
        game.place(pos);
        let corrected: Vec<_> =
            game.ada().received::<ServerSetBlock>().iter().map(|set| (set.x, set.y, set.z)).collect();
        assert_eq!(corrected, [(pos.x, pos.y, pos.z)]);
        assert!(game.ada().received::<UpdatePlayerInventory>()[0].hotbar.is_some());
        assert_eq!((game.block(pos), game.ada().count(STONE)), (before, 3));
    }
}

#[test]
fn the_gameplay_config_and_a_denied_permission_each_forbid_building() {
    let rules = json!({"World": {"AllowBlockPlacement": false, "AllowBlockBreaking": false}});
    let denial = json!({"groups": {"hytale:Adventurer": {"permissions": ["-hylith.build"]}}});
    let builders = [
        with_mod(world_with(json!({})), &[("GameplayConfigs/Default", rules)]),
        world_with(json!({})).file("permissions.json", denial),
    ];
    for mut game in builders.map(Game::on) {
        game.run("give Ada Rock_Stone");
        game.place(NEAR);
        assert_eq!((game.block(NEAR), dig(&mut game, BlockPos::new(2, 0, 0), 6)), ("Empty".into(), None));
    }
}

#[test]
fn a_pickaxe_takes_two_hits_wears_and_its_drop_is_picked_up() {
    let mut game = Game::new();
    game.run("give Ada Tool_Pickaxe_Iron");
    game.run("setblock 3 1 0 Rock_Stone");
    assert_eq!(dig(&mut game, BlockPos::new(3, 1, 0), 5), Some(2));
    let damage: Vec<_> = game.ada().received::<UpdateBlockDamage>().iter().map(|hit| (hit.damage, hit.delta)).collect();
    assert_eq!(damage, [(0.5, -0.5)], "the breaking hit sends none");
    assert_eq!(game.ada().items()[&(HOTBAR, 0)].durability, 249.5);
    game.wait(1.0);
    assert_eq!(game.lying(), [("Rock_Stone_Cobble".into(), 1)]);
    game.walk_to(3.0, 0.5);
    game.tick(8);
    assert_eq!((game.ada().count("Rock_Stone_Cobble"), game.lying()), (1, vec![]));
    assert_eq!(game.ada().received::<Notification>()[0].item.as_ref().unwrap().item_id, "Rock_Stone_Cobble");
}

#[test]
fn what_is_in_hand_decides_what_can_be_broken() {
    let cases = [
        (None, "Soil_Dirt", Some(4)),
        (None, "Ore_Iron_Stone", None),
        (Some("Tool_Pickaxe_Iron"), "Ore_Iron_Stone", Some(2)),
        (Some("Tool_Pickaxe_Iron"), "Rock_Bedrock", None),
        (Some("Tool_Shovel_Iron"), STONE, None),
        (Some(SWORD), "Soil_Dirt", None),
        (Some(SWORD), "Plant_Grass_Lush", Some(1)),
    ];
    let mut game = Game::new();
    for (item, block, hits) in cases {
        *game.inventory() = Inventory::default();
        item.map(|item| game.run(&format!("give Ada {item}")));
        game.run(&format!("setblock 4 1 0 {block}"));
        assert_eq!(dig(&mut game, BlockPos::new(4, 1, 0), 6), hits, "{item:?} on {block}");
    }
}

#[test]
fn a_damaged_block_heals_and_a_flood_of_hits_is_slowed() {
    let mut game = Game::new();
    game.run("setblock 2 1 0 Rock_Stone");
    game.claim_swings(50, Some(NEAR), None);
    game.tick(40);
    assert_eq!((game.block(NEAR), game.ada().received::<UpdateBlockDamage>().len()), (STONE.into(), 6));
    game.wait(20.0);
    assert_eq!(game.ada().received::<UpdateBlockDamage>().last().unwrap().damage, 1.0);
}

#[test]
fn a_plant_is_harvested_into_the_pockets_or_drops_when_its_ground_goes() {
    let mut game = Game::new();
    game.run("setblock 2 1 0 Plant_Crop_Mushroom_Glowing_Orange");
    game.act(|ada| ada.use_block(NEAR));
    assert_eq!((game.block(NEAR), game.ada().count("Plant_Crop_Mushroom_Glowing_Orange")), ("Empty".into(), 1));
    game.run_all(&["setblock 9 1 0 Soil_Dirt", "setblock 9 2 0 Plant_Flower_Common_Red", "setblock 9 1 0 Empty"]);
    game.tick(30);
    assert_eq!(game.lying(), [("Plant_Flower_Common_Red".into(), 1)]);
}

#[test]
fn drop_lists_follow_their_weights_and_end_on_a_circle() {
    let single =
        |id, least, most| json!({"Type": "Single", "Item": {"ItemId": id, "QuantityMin": least, "QuantityMax": most}});
    let weighted = |mut container: Value, weight| {
        container["Weight"] = json!(weight);
        container
    };
    let choice =
        json!({"Type": "Choice", "Containers": [weighted(single("A", 1, 1), 30), weighted(single("B", 1, 1), 10)]});
    let children = [choice, weighted(single("C", 0, 2), 50), json!({"Type": "Droplist", "DroplistId": "Mixed"})];
    let list = json!({"Container": {"Type": "Multiple", "Containers": children}});
    let endless = json!({"Container": {"Type": "Multiple", "MinCount": 1_000_000, "Containers": [single("A", 1, 1)]}});
    let server = with_mod(world_with(json!({})), &[("Drops/Mixed", list), ("Item/DropLists/Endless", endless)]).start();
    let (content, mut rng) = (server.server().content(), fastrand::Rng::with_seed(1));
    let mut roll = |id| content.roll(&hylith_content::DropList::named(id), || rng.f64());
    let loot: Vec<_> = (0..4000).flat_map(|_| roll("Mixed")).collect();
    for (item, expected) in [("A", 3000), ("B", 1000), ("C", 2000)] {
        let total: i32 = loot.iter().filter(|one| one.item == item).map(|one| one.quantity).sum();
        assert!((total - expected).abs() < 150, "{item}: {total}");
    }
    assert_eq!(roll("Endless").len(), 4096);
}

#[test]
fn dropped_items_land_merge_survive_a_restart_and_run_out() {
    let mut game = Game::new();
    let content = game.server().content();
    for count in [60, 70] {
        drop_item(
            game.world(),
            &Stack::new(content.item(STONE).unwrap(), count),
            DVec3::new(9.5, 6.0, 0.5),
            DVec3::ZERO,
        );
    }
    game.tick(90);
    let heights: Vec<_> = game.ada().entities().values().map(|seen| seen.position.y).collect();
    assert_eq!(heights, [1.0; 3]);
    let mut game = game.restart();
    assert_eq!(game.lying(), [(STONE.into(), 30), (STONE.into(), 100)]);
    game.tick_for(Duration::from_secs(590));
    assert_eq!(game.lying().len(), 2);
    game.tick_for(Duration::from_secs(11));
    assert_eq!(game.lying(), []);
}

#[test]
fn items_in_a_box_that_is_being_edited_are_neither_picked_up_nor_merged() {
    let mut game = Game::new();
    game.world().insert_resource(hylith_blocks::Reserved(hylith_voxel::Region::new([0, 0, 0], [3, 3, 3])));
    for _ in 0..2 {
        drop_item(game.world(), &Stack::named(STONE, 5), DVec3::new(0.5, 1.0, 0.5), DVec3::ZERO);
    }
    game.tick(100);
    assert_eq!(game.lying(), [(STONE.into(), 5), (STONE.into(), 5)]);
    game.world().remove_resource::<hylith_blocks::Reserved>();
    game.tick(10);
    assert_eq!((game.lying().len(), game.ada().count(STONE)), (0, 10));
}
