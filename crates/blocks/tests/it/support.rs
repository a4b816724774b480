//! Blocks that need something to hold them.

use bevy_ecs::prelude::*;
use hylith_blocks::SupportLost;
use hylith_ecs::{Store, SystemSpec};
use hylith_voxel::{BlockPos, Rotation};
use serde_json::json;

use crate::{TestWorld, at, flat, with_blocks};

#[derive(Resource, Default)]
struct Lost(Vec<BlockPos>);

fn land() -> TestWorld {
    let floor = json!({"FaceType": "Full"});
    let blocks = json!({
        "Beam": {
            "Material": "Solid",
            "MaxSupportDistance": 3,
            "Supporting": {},
            "Support": {"Down": [floor], "CardinalDirections": [{"MatchSelf": "Required", "Support": "Ignored"}]},
        },
        "Sign": {"Support": {"North": [floor]}},
        "Tall": {"HitboxType": "Door", "DrawType": "Model"},
        "Silt": {"Material": "Solid", "SupportDropType": "Fall", "Support": {"Down": [floor]}},
        "Urn": {"BlockEntity": {"Components": {"ItemContainerBlock": {"Capacity": 4}}}},
    });
    let mut land = TestWorld::start(with_blocks(flat(json!({})), blocks));
    land.0.world().init_resource::<Lost>();
    let note =
        SystemSpec::on::<SupportLost>("test::note", |world, event| world.resource_mut::<Lost>().0.push(event.pos));
    land.0.world().add_systems([note]).unwrap();
    land
}

#[test]
fn a_block_breaks_whole_when_its_ground_goes() {
    let mut land = land();
    for (x, name) in [(5, "Plant_Flower_Common_Red"), (9, "Tall")] {
        land.set((x, 31, 5), "Rock_Stone");
        land.set((x, 32, 5), name);
        land.settle();
        assert_eq!(land.block((x, 32, 5)), name);
        land.set((x, 31, 5), "Empty");
        land.settle();
        assert_eq!([land.block((x, 32, 5)), land.block((x, 33, 5))], ["Empty", "Empty"]);
    }
    assert_eq!(land.0.world().resource::<Lost>().0, [at((5, 32, 5)), at((9, 32, 5))]);
}

#[test]
fn support_reaches_its_distance_and_no_further() {
    let mut land = land();
    land.set((-2, 1, 5), "Rock_Stone");
    for x in -2..4 {
        land.set((x, 2, 5), "Beam");
    }
    land.settle();
    let standing = |land: &mut TestWorld| (-2..4).filter(|&x| land.block((x, 2, 5)) == "Beam").collect::<Vec<_>>();
    assert_eq!(standing(&mut land), [-2, -1, 0, 1]);
    land.set((-2, 1, 5), "Empty");
    land.settle();
    assert_eq!(standing(&mut land), [0; 0]);
}

#[test]
fn rules_and_faces_turn_with_their_blocks() {
    let mut land = land();
    land.set((5, 3, 5), "Rock_Stone");
    land.set_turned((6, 3, 5), "Sign", Rotation::new(1, 0, 0));
    land.set_turned((4, 3, 5), "Sign", Rotation::new(1, 0, 0));
    land.set((10, 1, 5), "Rock_Stone_Brick_Half");
    land.set_turned((12, 1, 5), "Rock_Stone_Brick_Half", Rotation::new(0, 2, 0));
    for x in [10, 12] {
        land.set((x, 2, 5), "Furniture_Crude_Torch");
    }
    land.settle();
    assert_eq!([land.block((6, 3, 5)), land.block((4, 3, 5))], ["Sign", "Empty"]);
    assert_eq!([land.block((10, 2, 5)), land.block((12, 2, 5))], ["Empty", "Furniture_Crude_Torch"]);
}

#[test]
fn a_falling_block_lands() {
    let mut land = land();
    land.set((5, 40, 5), "Silt");
    land.settle();
    assert_eq!([land.block((5, 40, 5)), land.block((5, 1, 5))], ["Empty", "Silt"]);
    assert!(land.0.world().resource::<Lost>().0.is_empty());
}

#[test]
fn placeholders_decorations_and_block_entities_stay() {
    let mut land = land();
    let blocks = [((5, 5, 5), "Plant_Of_Some_Mod"), ((5, 6, 5), "Plant_Grass_Lush"), ((9, 5, 5), "Urn")];
    let blocks = [&blocks[..], &[((12, 5, 5), "Plant_Grass_Lush")]].concat();
    for &(pos, name) in blocks.iter() {
        land.set(pos, name);
    }
    land.chunks().set_support(at((12, 5, 5)), 15);
    land.0.tick(5);
    for &(pos, name) in blocks.iter() {
        assert_eq!(land.block(pos), name);
    }
}

#[test]
fn mistakes_in_rules_are_reported_and_cost_only_the_value() {
    let odd = json!({"Support": {"Dwon": [{}]}, "MaxSupportDistance": 99, "TickProcedure": {}, "BlockEntity": 3});
    let server = with_blocks(flat(json!({})), json!({"Odd": odd})).start();
    let content = server.server().content();
    let codes: Vec<_> = content.diagnostics().iter().map(|finding| finding.code).collect();
    for code in ["unknown-value", "out-of-range", "missing-key", "wrong-type"] {
        assert!(codes.contains(&code), "{code} is not in {codes:?}");
    }
    assert!(content.block(content.block_id("Odd").unwrap()).support.rules.is_empty());
}
