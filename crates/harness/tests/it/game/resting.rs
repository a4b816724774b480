//! Seats, beds and carts.

use std::f32::consts::PI;

use hylith_bot::Click;
use hylith_interactions::Mounted;
use hylith_protocol::packets::*;
use hylith_world::{GameClock, Transform};

use super::combat::parts;
use super::*;

const BED: &str = "setblock 2 1 0 Furniture_Crude_Bed";

fn is_mounted(game: &mut Game, name: &str) -> bool {
    let player = game.entity(name);
    game.world().get::<Mounted>(player).is_some()
}

fn hour(game: &mut Game) -> f64 {
    game.world().resource::<GameClock>().second_of_day() / 3600.0
}

#[test]
fn a_seat_holds_one_rider_until_they_move() {
    let chair =
        json!({"Seats": [{"Offset": {"X": 0, "Y": 0.25, "Z": 0}, "Yaw": 0}], "Interactions": {"Use": "Block_Seat"}});
    let chair = [("Item/Items/Chair", json!({"Parent": "Template_Starter_Plant", "BlockType": chair}))];
    let mut game = Game::on(with_mod(world_with(json!({})), &chair));
    let (bo, id) = (game.join("Bo"), game.ada().network_id().unwrap());
    game.run("setblock 2 1 0 Chair");
    game.act(|ada| ada.use_block(NEAR));
    game[bo].use_block(NEAR);
    game.walk_to(0.6, 0.5);
    let seat = parts(&game[bo], id).into_iter().find_map(|part| match part {
        ComponentUpdate::MountedUpdate(update) => update.block,
        _ => None,
    });
    assert_eq!(seat.map(|seat| (seat.position, seat.orientation[1])), Some(([2.5, 1.75, 0.5], PI)));
    assert_eq!((is_mounted(&mut game, "Ada"), is_mounted(&mut game, "Bo")), (true, false));
    game.wait(0.7);
    game.walk_to(1.5, 0.5);
    assert!(!is_mounted(&mut game, "Ada"));
}

#[test]
fn the_night_passes_once_everyone_is_in_bed() {
    for (gets_up, expected) in [(false, 5.5), (true, 1.75)] {
        let mut game = Game::new();
        game.run(BED);
        game.world().resource_mut::<GameClock>().skip_to(22 * 3600);
        game.act(|ada| ada.use_block(NEAR));
        let ada = game.ada;
        game.tick_until(|server| server[ada].received::<UpdateSleepState>().iter().any(|state| state.sleep_ui));
        game.tick(38);
        assert!(hour(&mut game) > 22.0, "the clock is set only at the end");
        if gets_up {
            game.act(|ada| ada.send(DismountNPC::default()));
        }
        game.tick(60);
        assert!((hour(&mut game) - expected).abs() < 0.5, "{}", hour(&mut game));
        assert_eq!(game.ada().received::<UpdateSleepState>().last(), Some(&&UpdateSleepState::default()));
    }
}

#[test]
fn a_bed_belongs_to_whoever_claims_it_and_they_respawn_there() {
    let mut game = Game::new();
    game.run_all(&["setblock 20 1 0 Furniture_Crude_Bed", "tp Ada 18.5 1 0.5"]);
    let bed = BlockPos::new(20, 1, 0);
    game.act(|ada| ada.use_block(bed));
    let mut game = game.restart();
    let bo = game.join("Bo");
    game.run("tp Bo 18.5 1 0.5");
    game[bo].use_block(bed);
    game.act(|ada| ada.use_block(bed));
    let before = hour(&mut game);
    game.wait(8.0);
    assert!(game[bo].heard("respawnPointClaimed") && hour(&mut game) - before < 0.5, "Bo is still awake");

    let respawn = |game: &mut Game| {
        game.run("kill Ada");
        game.wait(6.0);
        game.ada().position().unwrap().x
    };
    assert!((respawn(&mut game) - 20.5).abs() < 2.0);
    game.run("setblock 20 1 0 Empty");
    assert_eq!(respawn(&mut game), 0.5);
}

#[test]
fn a_cart_carries_its_rider_and_can_be_ridden_after_a_restart() {
    let ride = json!({"Interactions": [{"Type": "Mount", "Controller": "Minecart", "AttachmentOffset": {"X": 0, "Y": 1, "Z": 0}}]});
    let spawn = json!({"Type": "SpawnMinecart", "Model": "Woolback", "CartInteractions": {"Use": ride}});
    let cart = [("Item/Items/Cart", json!({"Interactions": {"Secondary": {"Interactions": [spawn]}}}))];
    let mut game = Game::on(with_mod(world_with(json!({})), &cart));
    game.run("give Ada Cart");
    game.act(|ada| ada.click(Click::new(InteractionType::Secondary).on_block(BlockPos::new(2, 0, 0))));
    let mut game = game.restart();
    let own = game.ada().network_id();
    let cart = *game.ada().entities().keys().find(|&&id| Some(id) != own).unwrap();
    game.act(|ada| ada.click(Click::new(InteractionType::Use).on_entity(cart)));
    for (x, is_riding) in [(9.0, true), (900.0, false)] {
        game.act(|ada| {
            ada.send(MountMovement { absolute_position: Position { x, y: 1.0, z: 0.5 }, ..Default::default() })
        });
        let ada = game.entity("Ada");
        let position = game.world().get::<Transform>(ada).unwrap().position;
        assert_eq!((position, is_mounted(&mut game, "Ada")), (DVec3::new(9.0, 2.0, 0.5), is_riding));
    }
}
