//! What a player without the right to build can do.

use hylith_items::{Stack, drop_item};
use hylith_npc::Scripted;
use hylith_protocol::packets::*;

use super::furniture::{DOOR, filled_chest};
use super::inventory::shift;
use super::*;

const DENY: &str = "perm user add Ada -hylith.build";

#[test]
fn a_visitor_takes_nothing_from_a_chest_even_if_it_was_open() {
    let mut game = Game::new();
    filled_chest(&mut game, NEAR);
    game.act(|ada| ada.use_block(NEAR));
    game.run(DENY);
    game.act(|ada| ada.send(shift((1, 0), (HOTBAR, 0), 9)));
    assert_eq!((game.ada().count(STONE), game.ada().received::<CloseWindow>().len()), (0, 1));

    game.act(|ada| ada.use_block(NEAR));
    assert_eq!(game.ada().received::<OpenWindow>().len(), 1);
    assert!(game.ada().heard("cannot open chests"));
}

#[test]
fn a_visitor_uses_doors_only_with_the_permission_for_that() {
    let mut game = Game::new();
    game.run_all(&[&format!("setblock 2 1 0 {DOOR}"), DENY]);
    game.act(|ada| ada.use_block(NEAR));
    assert_eq!(game.block(NEAR), DOOR);
    game.run("perm user add Ada hylith.doors");
    game.act(|ada| ada.use_block(NEAR));
    assert!(game.block(NEAR).contains("OpenDoor"));
}

#[test]
fn a_visitor_neither_picks_up_nor_drops_items_even_in_death() {
    let mut game = Game::on(world_with(json!({"Death": {"ItemsLossMode": "All"}})));
    game.run_all(&["give Ada Rock_Stone 5", DENY]);
    let sword = Stack::new(game.server().content().item(SWORD).unwrap(), 1);
    drop_item(game.world(), &sword, DVec3::new(0.5, 1.0, 0.5), DVec3::ZERO).unwrap();
    game.act(|ada| ada.send(DropItemStack { inventory_section_id: HOTBAR, slot_id: 0, quantity: 5 }));
    game.wait(3.0);
    game.run("kill Ada");
    assert_eq!((game.lying(), game.ada().count(STONE)), (vec![(SWORD.into(), 1)], 5));
}

#[test]
fn a_visitor_hits_only_an_npc_that_attacks_them() {
    let mut game = Game::new();
    game.run(DENY);
    let health = |game: &mut Game, npc| *game.world().get::<Health>(npc).unwrap();
    let (sheep, id) = combat::npc(&mut game, "Woolback", 2.0);
    game.world().entity_mut(sheep).insert(Scripted);
    game.act(|ada| ada.attack(id));
    assert_eq!(health(&mut game, sheep).value, health(&mut game, sheep).max);

    let (brigand, id) = combat::npc(&mut game, "Brigand", -1.0);
    let ada = game.entity("Ada");
    game.tick_until(|server| server.world().get::<Health>(ada).unwrap().value < 100.0);
    game.act(|ada| ada.attack(id));
    assert!(health(&mut game, brigand).value < health(&mut game, brigand).max);
}
