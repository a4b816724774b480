//! Chests and doors.

use hylith_ecs::bson::{self, doc};
use hylith_ecs::{AddReason, Store};
use hylith_protocol::packets::*;
use hylith_world::{BlockEntity, Chunks};

use super::inventory::shift;
use super::*;

pub(super) const CHEST: &str = "Furniture_Village_Chest_Small";
pub(crate) const DOOR: &str = "Furniture_Ancient_Door";

/// Sets a chest with nine stones in its first slot.
pub(crate) fn filled_chest(game: &mut Game, pos: BlockPos) {
    let container = doc! {"Capacity": 2, "Items": {"0": {"Id": STONE, "Quantity": 9}}};
    set_block_entity(game, pos, doc! {"ItemContainerBlock": {"ItemContainer": container}});
}

/// Sets a chest block whose block entity has these components in place of its own.
pub(super) fn set_block_entity(game: &mut Game, pos: BlockPos, components: bson::Document) {
    game.run(&format!("setblock {} {} {} {CHEST}", pos.x, pos.y, pos.z));
    let blank = Chunks::block_entity(game.world(), pos).unwrap();
    game.world().remove_entity(blank, hylith_ecs::RemoveReason::Remove);
    Chunks::load_block_entity(game.world(), pos, doc! {"Components": components}).unwrap();
}

#[test]
fn an_edit_drops_all_that_a_block_holds_whether_or_not_its_column_ticks() {
    let far = BlockPos::new(5000, 1, 0);
    let container = |id| doc! {"Id": "Simple", "Capacity": 2, "Items": {"1": {"Id": id, "Quantity": 9}}};
    let price = doc! {"Id": SWORD, "Quantity": 1};
    let cases = [
        (doc! {"ItemContainerBlock": {"ItemContainer": container(STONE)}}, STONE),
        (doc! {"ItemContainerBlock": {"ItemContainer": container("Mod_Wand")}}, "Mod_Wand"),
        (doc! {"ProcessingBenchBlock": {"FuelContainer": container(STONE)}, "Shop": {"Price": price}}, STONE),
    ];
    for (components, item) in cases {
        for (is_ticking, by_command) in [(true, true), (false, true), (false, false)] {
            let mut game = Game::new();
            set_block_entity(&mut game, far, components.clone());
            if !is_ticking {
                Chunks::deactivate(game.world(), far.chunk());
            }
            assert_eq!(game.world().resource::<Chunks>().is_ticking(far.chunk()), is_ticking);
            if by_command {
                game.run("setblock 5000 1 0 Soil_Dirt");
            } else {
                let (air, unturned) = (hylith_voxel::BlockId::EMPTY, hylith_voxel::Rotation::NONE);
                game.world().resource_mut::<Chunks>().set_block(far, air, unturned).unwrap();
            }
            let mut game = game.restart();
            game.world().resource_mut::<Chunks>().activate(far.chunk());
            game.tick(3);
            assert_eq!(game.lying(), [(item.into(), 9)], "{components}, ticking: {is_ticking}");
            assert!(!game.world().resource::<Chunks>().has_block_entity(far));
        }
    }
}

fn state(game: &mut Game, pos: BlockPos) -> String {
    game.block(pos).rsplit('_').next().unwrap().into()
}

#[test]
fn a_chest_is_shared_keeps_its_items_and_spills_them() {
    let mut game = Game::new();
    let bo = game.join("Bo");
    game.run_all(&["give Ada Furniture_Village_Chest_Small", "give Ada Rock_Stone 9"]);
    game.place(NEAR);
    game[bo].use_block(NEAR);
    game.act(|ada| ada.use_block(NEAR));
    let window = game.ada().received::<OpenWindow>()[0].clone();
    assert_eq!((window.id, window.inventory.unwrap().capacity), (1, 18));
    assert_eq!(window.window_data.unwrap(), format!(r#"{{"blockItemId":"{CHEST}"}}"#));
    game.act(|ada| ada.send(shift((HOTBAR, 1), (1, 17), 6)));
    assert_eq!(game[bo].items()[&(1, 17)].quantity, 6);

    game.act(|ada| ada.send(CloseWindow { id: 1 }));
    assert_eq!((state(&mut game, NEAR), game.ada().received::<CloseWindow>().len()), ("OpenWindow".into(), 1));
    game[bo].move_to(DVec3::new(12.0, 1.0, 0.0));
    game.tick(3);
    assert_eq!((state(&mut game, NEAR), game[bo].received::<CloseWindow>().len()), ("CloseWindow".into(), 1));
    game.act(|ada| ada.send(shift((1, 17), (HOTBAR, 5), 6)));
    assert_eq!(game.ada().count(STONE), 3, "a closed window reaches nothing");

    let mut game = game.restart();
    game.run("gamemode creative Ada");
    game.act(|ada| ada.use_block(NEAR));
    assert_eq!(game.ada().items()[&(1, 17)].quantity, 6);
    game.act(|ada| ada.hit_block(NEAR));
    assert_eq!((game.lying(), game.ada().received::<CloseWindow>().len()), (vec![(STONE.into(), 6)], 1));
}

#[test]
fn a_block_with_items_that_cannot_be_handed_out_stays() {
    let stack = |id| doc! {"Id": "Simple", "Capacity": 2, "Items": {"0": {"Id": id, "Quantity": 1}}};
    let cases = [
        (doc! {"ModBarrel": {"FuelContainer": stack(STONE)}}, STONE),
        (doc! {"ItemContainerBlock": {"ItemContainer": stack("Mod_Wand")}}, STONE),
        (doc! {"ModBarrel": {"FuelContainer": {"Capacity": 2, "Items": {}}}}, "Empty"),
    ];
    for (components, left) in cases {
        let mut game = Game::new();
        game.run_all(&["gamemode creative Ada", "setblock 2 1 0 Rock_Stone"]);
        let blank = Chunks::ensure_block_entity(game.world(), NEAR).unwrap();
        let block = game.world().entity_mut(blank).take::<BlockEntity>().unwrap();
        game.world().load_entity(doc! {"Components": components}, block, AddReason::Load);
        game.act(|ada| ada.hit_block(NEAR));
        assert_eq!((&*game.block(NEAR), game.ada().heard("holds items")), (left, left == STONE));
    }
}

#[test]
fn a_door_opens_by_the_players_side_and_closes_the_same_way() {
    let mut game = Game::new();
    game.run(&format!("setblock 2 1 0 {DOOR}"));
    let top = BlockPos::new(2, 2, 0);
    for (z, way) in [(-2.0, "In"), (3.0, "Out")] {
        game.walk_to(2.5, z);
        for verb in ["Open", "Close"] {
            game.act(|ada| ada.use_block(top));
            assert_eq!([NEAR, top].map(|pos| state(&mut game, pos)), [(); 2].map(|()| format!("{verb}Door{way}")));
        }
    }
    game.walk_to(2.5, 12.0);
    game.act(|ada| ada.use_block(top));
    assert_eq!(state(&mut game, NEAR), "CloseDoorOut", "it is out of reach");
}

#[test]
fn the_other_half_of_a_double_door_moves_too() {
    let mut game = Game::new();
    game.run(&format!("give Ada {DOOR} 2"));
    game.place(NEAR);
    let other = BlockPos::new(3, 1, 0);
    game.act(|ada| ada.place_block(other, BlockRotation { rotation_yaw: Rotation::OneEighty, ..Default::default() }));
    game.walk_to(2.5, -2.0);
    for expected in [["OpenDoorIn", "OpenDoorOut"], ["CloseDoorIn", "CloseDoorOut"]] {
        game.act(|ada| ada.use_block(NEAR));
        assert_eq!([NEAR, other].map(|pos| state(&mut game, pos)), expected);
    }
}

#[test]
fn a_door_that_needs_room_tries_the_other_way_and_breaks_no_wall() {
    let wide =
        |least, most| json!({"Boxes": [{"Min": {"X": 0, "Y": 0, "Z": least}, "Max": {"X": 0.2, "Y": 2, "Z": most}}]});
    let hitboxes =
        [("Item/Block/Hitboxes/Door_Open_In", wide(0, 2)), ("Item/Block/Hitboxes/Door_Open_Out", wide(-1, 1))];
    let mut game = Game::on(with_mod(world_with(json!({})), &hitboxes));
    [DOOR, STONE, STONE]
        .into_iter()
        .zip([0, 1, -1])
        .for_each(|(block, z)| _ = game.run(&format!("setblock 2 1 {z} {block}")));
    game.walk_to(0.5, -2.0);
    game.act(|ada| ada.use_block(NEAR));
    let outcome = game.ada().received::<SyncInteractionChains>().last().unwrap().updates[0].clone();
    let has_failed =
        outcome.interaction_data.iter().flatten().flatten().any(|step| step.state == InteractionState::Failed);
    assert_eq!((game.block(NEAR), has_failed), (DOOR.into(), true));
    game.run("setblock 2 1 -1 Empty");
    game.act(|ada| ada.use_block(NEAR));
    assert_eq!([0, -1, 1].map(|z| state(&mut game, BlockPos::new(2, 1, z))), ["OpenDoorOut", "OpenDoorOut", "Stone"]);
}

#[test]
fn a_door_breaks_a_torch_in_its_way_only_for_someone_who_may() {
    let wide = json!({"Boxes": [{"Min": {"X": 0, "Y": 0, "Z": 0}, "Max": {"X": 0.2, "Y": 2, "Z": 2}}]});
    let hitboxes = [("Item/Block/Hitboxes/Door_Open_In", wide.clone()), ("Item/Block/Hitboxes/Door_Open_Out", wide)];
    for (permissions, expected) in [(json!([]), 1), (json!(["-hylith.build", "hylith.doors"]), 0)] {
        let builder = with_mod(world_with(json!({})), &hitboxes)
            .file("permissions.json", json!({"groups": {"Default": permissions}}));
        let mut game = Game::on(builder);
        game.run_all(&[&format!("setblock 2 1 0 {DOOR}"), "setblock 2 1 1 Furniture_Crude_Torch"]);
        game.act(|ada| ada.use_block(NEAR));
        let is_torch_left = game.block(BlockPos::new(2, 1, 1)) == "Furniture_Crude_Torch";
        assert_eq!((game.lying().len(), is_torch_left), (expected, expected == 0));
    }
}
