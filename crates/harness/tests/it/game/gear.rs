//! Tools and armour: what wears them, and what special ones do.

use hylith_bot::Click;
use hylith_combat::{Attack, hurt};
use hylith_ecs::{Raised, Store, SystemSpec};
use hylith_interactions::DamageBlock;
use hylith_items::Section;
use hylith_npc::Npc;
use hylith_world::{BreakBlock, Transform};

use super::inventory::shift;
use super::*;

fn durability(game: &mut Game, section: Section) -> f64 {
    game.inventory()[section].get(0).unwrap().durability
}

fn click_on(game: &mut Game, pos: BlockPos) {
    game.act(|ada| ada.click(Click::new(InteractionType::Primary).on_block(pos)));
    game.wait(0.4);
}

#[test]
fn shears_take_from_a_block_once_and_wear_only_then() {
    let cut = json!({"Type": "BreakBlock", "Tool": "Shears", "MatchTool": true});
    let shears =
        json!({"MaxDurability": 10, "DurabilityLossOnHit": 1, "Interactions": {"Primary": {"Interactions": [cut]}}});
    let bush = |tool: Value| {
        let block = json!({"Gathering": {"Tools": [tool]}, "State": {"Definitions": {"Bare": {}}}});
        json!({"Parent": "Template_Starter_Plant", "BlockType": block})
    };
    let files = [
        ("Item/Items/Shears", shears),
        ("Item/Items/Bush", bush(json!({"Type": "Shears", "State": "Bare", "ItemId": "Food_Bread", "Quantity": 2}))),
        ("Item/Items/Vine", bush(json!({"Type": "Shears"}))),
    ];
    let mut game = Game::on(with_mod(world_with(json!({})), &files));
    let (bush, vine, stone) = (BlockPos::new(4, 1, 0), BlockPos::new(-4, 1, 0), BlockPos::new(0, 1, 4));
    game.run_all(&["give Ada Shears", "setblock 4 1 0 Bush", "setblock -4 1 0 Vine", "setblock 0 1 4 Rock_Stone"]);
    for pos in [bush, bush, vine, stone] {
        click_on(&mut game, pos);
    }
    assert_eq!([bush, vine, stone].map(|pos| game.block(pos)), ["*Bush_State_Definitions_Bare", "Empty", STONE]);
    assert_eq!(game.lying(), [("Food_Bread".into(), 2), ("Vine".into(), 1)]);
    assert_eq!(durability(&mut game, Section::Hotbar), 8.0);
}

#[test]
fn a_hit_that_a_plugin_refuses_does_not_wear_the_tool() {
    let mut game = Game::new();
    game.run_all(&["give Ada Tool_Pickaxe_Iron", "setblock 2 1 0 Rock_Stone"]);
    game.act(|ada| ada.hit_block(NEAR));
    assert_eq!(durability(&mut game, Section::Hotbar), 249.75);

    // The second hit would break the block, and the later ones would crack it again.
    game.world().add_systems([SystemSpec::on("no_breaking", |_, hit: &mut Raised<BreakBlock>| hit.cancel())]).unwrap();
    click_on(&mut game, NEAR);
    game.world().add_systems([SystemSpec::on("no_hits", |_, hit: &mut Raised<DamageBlock>| hit.cancel())]).unwrap();
    game.ada().forget();
    for _ in 0..3 {
        click_on(&mut game, NEAR);
    }
    assert_eq!((game.block(NEAR), durability(&mut game, Section::Hotbar)), (STONE.into(), 249.75));
    assert!(game.ada().received::<hylith_protocol::packets::UpdateBlockDamage>().is_empty());
}

#[test]
fn armour_wears_by_the_causes_that_say_so_until_it_is_broken() {
    let files = [
        ("Item/Items/Cap", json!({"MaxDurability": 5, "DurabilityLossOnHit": 2, "Armor": {"ArmorSlot": "Head"}})),
        ("Entity/Damage/Blow", json!({"DurabilityLoss": true})),
        ("Entity/Damage/Chill", json!({"DurabilityLoss": false})),
    ];
    let mut game = Game::on(with_mod(world_with(json!({})), &files));
    game.run("give Ada Cap");
    game.act(|ada| ada.send(shift((HOTBAR, 0), (ARMOR, 0), 1)));
    let ada = game.entity("Ada");
    for (cause, left) in [("Chill", 5.0), ("Blow", 3.0), ("Blow", 1.0), ("Blow", 0.0), ("Blow", 0.0)] {
        assert_eq!(hurt(game.world(), ada, &Attack::new(cause, 5.0), None), 5.0);
        game.tick(1);
        assert_eq!(game.ada().items()[&(ARMOR, 0)].durability, left, "{cause}");
    }
}

#[test]
fn an_egg_spawns_nothing_in_a_crowd() {
    let spawn = json!({"Type": "SpawnNPC", "EntityId": "Woolback"});
    let egg = json!({"Interactions": {"Primary": {"Interactions": [spawn]}}});
    let mut game = Game::on(with_mod(world_with(json!({"IsAllNPCFrozen": true})), &[("Item/Items/Egg", egg)]));
    game.run("give Ada Egg");
    game.run_all(&["npc spawn Woolback 51 6 1 6"; 5]);
    for _ in 0..2 {
        click_on(&mut game, BlockPos::new(2, 0, 0));
        let world = game.world();
        assert_eq!(world.query::<&Npc>().iter(world).count(), 256);
    }
}

#[test]
fn an_egg_spawns_its_npc_and_is_kept_if_no_pack_has_the_role() {
    for (role, places, eggs) in [("Woolback", vec![(4.5, 2.5)], 1), ("Mod_Dragon", vec![], 2)] {
        let spawn = json!({"Type": "SpawnNPC", "EntityId": role, "SpawnOffset": {"X": 2, "Y": 0.5, "Z": 2},
            "Next": {"Type": "ModifyInventory", "AdjustHeldItemQuantity": -1}});
        let egg = json!({"MaxStack": 5, "Interactions": {"Primary": {"Interactions": [spawn]}}});
        let world = world_with(json!({"IsAllNPCFrozen": true}));
        let mut game = Game::on(with_mod(world, &[("Item/Items/Egg", egg)]));
        game.run("give Ada Egg 2");
        click_on(&mut game, BlockPos::new(2, 0, 0));
        let world = game.world();
        let mut npcs = world.query_filtered::<&Transform, With<Npc>>();
        assert_eq!(Vec::from_iter(npcs.iter(world).map(|npc| (npc.position.x, npc.position.z))), places);
        assert_eq!(game.ada().count("Egg"), eggs, "{role}");
    }
}
