//! The packs that `hylith new` writes, and what is generated from the bindings.

use hylith_harness::run_pack_tests;
use hylith_script::{reference, templates};

use super::*;

/// Runs a pack's tests, of which there must be some, and gives a line for each that fails.
pub(super) fn failures(builder: &dyn Fn() -> HarnessBuilder, pack: &str) -> Vec<String> {
    let mut results = Vec::new();
    run_pack_tests(builder, pack, &mut |result| results.push(result)).unwrap();
    assert!(!results.is_empty());
    results.into_iter().filter_map(|result| Some(format!("{}: {}", result.name, result.failure?))).collect()
}

fn with_template(template: &str) -> HarnessBuilder {
    let files = templates::files(template, "Test", "Main").unwrap();
    files.into_iter().fold(Harness::builder(), |builder, (path, text)| builder.file(&format!("mods/Main/{path}"), text))
}

#[test]
fn the_smallest_template_passes_its_tests() {
    assert_eq!(failures(&|| with_template("script"), "Test:Main"), [""; 0]);
}

#[test]
fn the_essentials_pass_their_tests() {
    assert_eq!(failures(&|| with_template("essentials"), "Test:Main"), [""; 0]);
}

#[test]
fn the_minigame_passes_its_tests() {
    assert_eq!(failures(&|| with_template("minigame"), "Test:Main"), [""; 0]);
}

/// The starter pack has no explosive, no bucket, no weed and nothing that hangs on a wall, so this adds them, and a case
/// for each.
#[test]
fn a_claim_holds_against_explosions_buckets_weeds_and_the_loss_of_a_support() {
    let plant = |block| json!({"Parent": "Template_Starter_Plant", "BlockType": block});
    let sideways =
        json!({"Support": {"Down": [], "West": [{"BlockTypeId": "Plant_Grass_Lush"}, {"BlockTypeId": "Beam"}]}});
    let seeding = json!({"GrowthBlockTypes": [{"BlockType": "Plant_Grass_Lush"}], "Horizontal": {"Min": 1, "Max": 1}});
    let stages = json!([
        {"Type": "BlockType", "Block": "Weed", "Duration": {"Min": 10, "Max": 10}},
        {"Type": "Spread", "Executions": {"Min": 60, "Max": 60}, "GrowthBehaviours": [seeding]},
    ]);
    let weed = json!({"Farming": {"Stages": {"Default": stages}}, "BlockEntity": {"Components": {"FarmingBlock": {}}}});
    let item = |step| json!({"Interactions": {"Secondary": {"Interactions": [step]}}});
    let cases = "local hylith, test = require('@hylith'), require('@test')
        local function useOn(item, at)
            local ada, bob = test.join('Ada'), test.join('Bob')
            ada:entity():teleport({x = 44.5, y = 1, z = 5.5})
            bob:entity():teleport({x = 31.5, y = 1, z = 5.5})
            bob:entity():give(item)
            test.advance(1)
            ada:say('/claim')
            for x = 30, 32, 2 do hylith.world.setBlock({x = x, y = 1, z = 5}, 'Plant_Grass_Lush') end
            test.advance(1)
            for _, cell in at do bob:place(cell) end
            return bob
        end
        test.case('support', function()
            local bob = useOn('Bomb', {})
            for z = 6, 7 do hylith.world.setBlock({x = 30, y = 1, z = z}, 'Plant_Grass_Lush') end
            for x = 31, 32 do hylith.world.setBlock({x = x, y = 1, z = 7}, 'Beam') end
            for z = 6, 7 do
                test.advance(0.5)
                bob:hit({x = 30, y = 1, z = z})
            end
            test.equal(hylith.world.block({x = 30, y = 1, z = 6}), 'Empty')
            test.equal(hylith.world.block({x = 30, y = 1, z = 7}), 'Plant_Grass_Lush')
        end)
        test.case('weed', function()
            useOn('Bomb', {})
            hylith.world.setBlock({x = 31, y = 1, z = 10}, 'Weed')
            test.advance(5)
            local hasSeeded = false
            for z = 9, 11 do
                hasSeeded = hasSeeded or hylith.world.block({x = 30, y = 1, z = z}) ~= 'Empty'
                test.equal(hylith.world.block({x = 32, y = 1, z = z}), 'Empty')
            end
            test.equal(hasSeeded, true)
        end)
        test.case('explosion', function()
            useOn('Bomb', {{x = 31, y = 1, z = 4}})
            test.equal(hylith.world.block({x = 30, y = 1, z = 5}), 'Empty')
            test.equal(hylith.world.block({x = 32, y = 1, z = 5}), 'Plant_Grass_Lush')
        end)
        test.case('bucket', function()
            useOn('Bucket', {{x = 33, y = 1, z = 3}, {x = 30, y = 1, z = 3}})
            test.equal(hylith.world.fluid({x = 33, y = 1, z = 3}), nil)
            test.equal(hylith.world.fluid({x = 30, y = 1, z = 3}), 'Water_Source')
        end)";
    let builder = || {
        let builder = with_template("essentials");
        std::fs::remove_dir_all(builder.dir().join("mods/Main/Scripts/tests")).unwrap();
        builder
            .file("mods/Main/Scripts/more.test.luau", cases)
            .file("mods/Main/Server/Item/Items/Beam.json", plant(&sideways))
            .file("mods/Main/Server/Item/Items/Weed.json", plant(&weed))
            .file("mods/Main/Server/Item/Items/Bomb.json", item(json!({"Type": "Explode", "Config": {}})))
            .file(
                "mods/Main/Server/Item/Items/Bucket.json",
                item(json!({"Type": "PlaceFluid", "FluidToPlace": "Water_Source"})),
            )
    };
    assert_eq!(failures(&builder, "Test:Main"), [""; 0]);
}

#[test]
fn the_reference_page_is_up_to_date() {
    let path = concat!(env!("CARGO_MANIFEST_DIR"), "/../../docs/script-reference.md");
    if std::env::var_os("UPDATE_DOCS").is_some() {
        std::fs::write(path, reference::page()).unwrap();
    }
    assert!(std::fs::read_to_string(path).unwrap() == reference::page(), "run this test with UPDATE_DOCS=1");
}
