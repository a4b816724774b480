//! What the game's client does not bear.

use hylith_ecs::{RemoveReason, Store};
use hylith_items::{Stack, drop_item};
use hylith_protocol::packets::*;

use super::combat::parts;
use super::*;

#[test]
fn the_own_model_is_whole_and_comes_before_the_equipment_each_time() {
    let mut game = Game::new();
    let id = game.ada().network_id().unwrap();
    let mut models = 0;
    for part in parts(game.ada(), id) {
        match part {
            ComponentUpdate::ModelUpdate(update) => {
                let model = update.model.as_ref().unwrap();
                let sets = model.animation_sets.as_ref().unwrap();
                assert!(model.path.is_some() && model.texture.is_some() && model.eye_height > 1.0 && !sets.is_empty());
                assert!(model.hitbox.is_some() && model.camera.is_some() && model.detail_boxes.is_some());
                models += 1;
            }
            ComponentUpdate::EquipmentUpdate(_) => assert!(models > 0),
            _ => {}
        }
    }
    assert_eq!(models, 2);
}

#[test]
fn an_npc_keeps_the_attachments_that_it_drew() {
    let hats = json!({"Hat": {"Straw": {"Model": "Straw.blockymodel", "Texture": "Straw.png"}}});
    let model = json!({"Parent": "Shape_Beast", "RandomAttachmentSets": hats});
    let mut game = Game::on(with_mod(world_with(json!({})), &[("Models/Woolback", model)]));
    game.run("npc spawn Woolback 3 1 0");
    let mut game = game.restart();
    let id = *game.ada().entities().keys().last().unwrap();
    let ComponentUpdate::ModelUpdate(shown) = parts(game.ada(), id)[0] else { panic!("the model comes first") };
    assert_eq!(shown.model.as_ref().unwrap().attachments.as_ref().unwrap()[0].texture.as_deref(), Some("Straw.png"));
}

#[test]
fn every_section_comes_with_its_fluids_and_every_tick_is_counted() {
    let mut game = Game::new();
    game.run("setblock 2 1 0 Water_Source");
    let mut game = game.restart();
    let sections: Vec<_> = game.ada().received::<SetChunk>().iter().map(|set| (set.x, set.z, set.y)).collect();
    for column in game.ada().columns() {
        assert!((0..10).all(|y| sections.contains(&(column.x, column.z, y))), "{column}");
    }
    assert!(
        game.ada().received::<SetFluids>().iter().any(|set| (set.x, set.y, set.z) == (0, 0, 0) && set.data.is_some())
    );
    game.ada().forget();
    game.tick(20);
    assert_eq!(game.ada().received::<NetworkTick>().len(), 20);
}

#[test]
fn no_packet_both_updates_and_removes_an_entity() {
    let mut game = Game::new();
    let stone = Stack::new(game.server().content().item(STONE).unwrap(), 100);
    game.ada().forget();
    for ticks in 0..3 {
        let item = drop_item(game.world(), &stone, DVec3::new(9.0, 9.0, 0.0), DVec3::ZERO).unwrap();
        game.tick(ticks);
        game.world().remove_entity(item, RemoveReason::Remove);
        game.tick(1);
    }
    let packets = game.ada().received::<EntityUpdates>();
    assert_eq!(packets.iter().flat_map(|packet| packet.removed.iter().flatten()).count(), 2, "one was never shown");
    for packet in packets {
        assert!(
            packet.updates.iter().flatten().all(|update| !packet
                .removed
                .iter()
                .flatten()
                .any(|id| *id == update.network_id))
        );
    }
}
