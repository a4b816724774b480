use glam::DVec3;
use hylith_npc_assets::MovementMode;
use hylith_spawning::SpawnTestResult::{self, *};
use hylith_spawning::test_position;
use hylith_voxel::BlockPos;
use serde_json::json;

use crate::scene::{Scene, role};

fn test(scene: &mut Scene, role: &str, x: i32, mode: Option<MovementMode>) -> SpawnTestResult {
    test_position(scene.world(), role, BlockPos::new(x, 61, 0), mode)
}

fn at(x: f64, y: f64) -> SpawnTestResult {
    Ok(DVec3::new(x + 0.5, y, 0.5))
}

#[test]
fn worked_example_7_spans() {
    let mut scene = Scene::new(&[]);
    for (x, free) in [(0, 4), (2, 3), (4, 2)] {
        scene.fill([x, 61 + free, 0], [x, 319, 0], "Rock_Stone");
    }
    assert_eq!([0, 2].map(|x| test(&mut scene, "Guard", x, None)), [at(0.0, 61.0), NoPosition]);
    assert_eq!([2, 4].map(|x| test(&mut scene, "Sheep", x, None)), [at(2.0, 61.0), NoPosition]);
    scene.fill([6, 60, 0], [6, 60, 0], "Rock_Stone_Brick_Half");
    assert_eq!([test(&mut scene, "Guard", 6, None), test(&mut scene, "Bird", 8, None)], [at(6.0, 60.5), at(8.0, 63.0)]);
    scene.fill([10, 61, 0], [10, 65, 0], "Water");
    assert_eq!(["Guard", "Fish"].map(|role| test(&mut scene, role, 10, None)), [NotBreathable, at(10.0, 64.0)]);
    scene.fill([12, 61, 0], [12, 61, 0], "Water");
    assert_eq!(["Guard", "Fish"].map(|role| test(&mut scene, role, 12, None)), [at(12.0, 61.0), NoPosition]);
    let modes = [MovementMode::Walk, MovementMode::Wade, MovementMode::UnderwaterWalk];
    assert_eq!(modes.map(|mode| test(&mut scene, "Guard", 12, Some(mode))), [NoPosition, at(12.0, 61.0), NoPosition]);
    assert_eq!(test(&mut scene, "Bird", 10, None), at(10.0, 68.0));
}

#[test]
fn every_other_result_of_the_position_test() {
    let mut scene = Scene::new(&[
        ("NPC/Roles/Ox", role(json!({"Appearance": "Wide"}))),
        ("NPC/Roles/Statue", role(json!({"MotionControllerList": [{"Type": "SomePlugins"}]}))),
        ("NPC/Roles/Stray", json!({"Type": "Variant", "Reference": "Nothing_At_All"})),
    ]);
    assert_eq!(test(&mut scene, "Stray", 0, None), NotSpawnable);
    assert_eq!(test(&mut scene, "Statue", 0, None), NoMotionControllers);
    assert_eq!(test(&mut scene, "Sheep", 0, Some(MovementMode::Fly)), NoMotionControllerMatch);
    scene.fill([1, 61, 0], [1, 61, 0], "Rock_Stone");
    assert_eq!(["Ox", "Sheep"].map(|role| test(&mut scene, role, 0, None)), [InvalidPosition, at(0.0, 61.0)]);
    scene.fill([4, 61, 0], [4, 61, 0], "Lava");
    assert_eq!(test(&mut scene, "Guard", 4, None), InvalidPosition);
    scene.spawn("Sheep", 8.9, 61.0, 0.5);
    scene.visitor(12.5, 61.0, 0.5);
    assert_eq!(
        [8, 10, 12].map(|x| test(&mut scene, "Sheep", x, None)),
        [IntersectsEntity, at(10.0, 61.0), IntersectsEntity]
    );
    assert_eq!(test(&mut scene, "Sheep", 500, None), NoPosition);
}
