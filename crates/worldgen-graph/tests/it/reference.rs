//! Values that the game's own generator has given.

use glam::DVec3;
use hylith_voxel::{BlockPos, ChunkPos};
use hylith_worldgen::Generator;
use hylith_worldgen_graph::Settings;
use serde_json::{Value, json};

use crate::support::*;

const POINTS: [DVec3; 3] = [DVec3::ZERO, DVec3::new(10.0, 64.0, -20.0), DVec3::new(-1000.5, 7.25, 333.0)];

/// Checks a density at the three points, to the bit, with both evaluators.
#[track_caller]
fn check(density: Value, expected: [f64; 3]) {
    let structure = json!({"Type": "NoiseRange", "DefaultBiome": "Land", "Density": density});
    let content = content(&[vec![file("WorldStructures/Test.json", structure), file("Biomes/Land.json", json!({}))]]);
    for settings in [Settings::new("Test", SEED), scalar(Settings::new("Test", SEED))] {
        // Enough points for a batch, which the compiled program computes.
        assert_eq!(
            load_with(&content, &settings).biome_map(&POINTS.repeat(3)).unwrap(),
            expected.repeat(3),
            "{settings:?}"
        );
    }
}

#[test]
fn simplex_noise_2d() {
    check(
        json!({"Type": "SimplexNoise2D", "Scale": 15, "Octaves": 3, "Lacunarity": 2, "Persistence": 0.5,
            "Seed": "Tint_Grass"}),
        [0.2181732026767889, 0.07222765392002851, 0.1553790315411339],
    );
}

#[test]
fn simplex_noise_3d() {
    check(
        json!({"Type": "SimplexNoise3D", "ScaleXZ": 40, "ScaleY": 20, "Octaves": 2, "Lacunarity": 2,
            "Persistence": 0.5}),
        [0.14272850180929983, 0.307413233416192, -0.01762938445371594],
    );
}

#[test]
fn cell_noise_2d() {
    check(
        json!({"Type": "CellNoise2D", "ScaleX": 30, "ScaleZ": 30, "Jitter": 0.3, "CellType": "Distance2Div"}),
        [-0.572174072265625, -0.21930301189422607, -0.5420606136322021],
    );
}

#[test]
fn cell_noise_3d() {
    check(
        json!({"Type": "CellNoise3D", "ScaleX": 30, "ScaleY": 30, "ScaleZ": 30, "Octaves": 2, "CellType": "CellValue"}),
        [-0.7818418741226196, -0.40033072233200073, -0.04305998980998993],
    );
}

#[test]
fn fast_gradient_warp() {
    check(
        json!({"Type": "FastGradientWarp", "WarpScale": 50, "WarpFactor": 20, "WarpOctaves": 2,
            "Inputs": [{"Type": "XValue"}]}),
        [0.0, 7.838476300239563, -1003.9169689416885],
    );
}

#[test]
fn positions_cell_noise() {
    let mesh = json!({"Type": "Mesh", "ScaleX": 20, "ScaleY": 20, "ScaleZ": 20, "Jitter": 0.3});
    let cells = json!({
        "Type": "PositionsCellNoise", "MaxDistance": 30, "ReturnType": {"Type": "Distance"},
        "Positions": {"Type": "Mesh2D", "PointGenerator": mesh},
    });
    check(
        json!({"Type": "YOverride", "Inputs": [cells]}),
        [-0.6917550026847419, -0.6547100094301266, -0.5048784729317427],
    );
}

/// These follow from the nodes' formulas, and are not from a run of the game.
#[test]
fn arithmetic_nodes() {
    let (x, y, z) = (json!({"Type": "XValue"}), json!({"Type": "YValue"}), json!({"Type": "ZValue"}));
    let constant = |value: f64| json!({"Type": "Constant", "Value": value});
    let nan = json!({"Type": "Normalizer", "FromMin": 0, "FromMax": 0, "Inputs": [constant(0.0)]});
    let skipped = json!({"Type": "Constant", "Value": 9, "Skip": true});
    check(json!({"Type": "Normalizer", "FromMax": 2, "ToMin": 1, "ToMax": 2, "Inputs": [x]}), [1.0, 6.0, -499.25]);
    check(json!({"Type": "Pow", "Exponent": 2, "Inputs": [z]}), [0.0, -400.0, 110_889.0]);
    check(json!({"Type": "Clamp", "WallA": 5, "WallB": -1, "Inputs": [z]}), [0.0, -1.0, 5.0]);
    check(json!({"Type": "Min", "Inputs": [nan, skipped, constant(20.0), y]}), [0.0, 20.0, 7.25]);
    check(json!({"Type": "Multiplier", "Inputs": [constant(0.0), nan]}), [0.0; 3]);
    check(json!({"Type": "Mix", "Inputs": [constant(1.0), skipped, constant(3.0), x]}), [1.0, 3.0, 1.0]);
    check(json!({"Type": "Mix", "Inputs": [constant(1.0), x]}), [0.0; 3]);
    check(json!({"Type": "Inverter", "Skip": true, "Inputs": [x]}), [0.0; 3]);
    check(json!({"Type": "Cache", "Skip": true, "Inputs": [x]}), [0.0, 10.0, -1000.5]);
    check(json!({"Type": "SmoothMin", "Range": 4, "Inputs": [x, y]}), [-1.0, 10.0, -1000.5]);
    check(
        json!({"Type": "Slider", "SlideY": 4, "Inputs": [{"Type": "Scale", "ScaleY": 2, "Inputs": [y]}]}),
        [-2.0, 30.0, 1.625],
    );
    check(
        json!({"Type": "VectorWarp", "WarpVector": vector(0, 5, 0), "WarpFactor": 2, "Inputs": [y, x]}),
        [0.0, 84.0, -1993.75],
    );
    check(json!({"Type": "Gradient", "Inputs": [x]}), [90.0; 3]);
    check(
        json!({"Type": "Rotator", "SpinAngle": 90, "Inputs": [{"Type": "Clamp", "WallA": -1, "WallB": 1,
            "Inputs": [x]}]}),
        [0.0, -1.0, 1.0],
    );
    check(
        json!({"Type": "Pipeline", "Inputs": [z], "Pipeline": [{"Type": "Abs"}, {"Type": "Inverter"}]}),
        [0.0, -20.0, -333.0],
    );
    let square = json!({"Type": "Multiplier", "Inputs": [y, y]});
    check(json!({"Type": "YSampled", "SampleDistance": 4, "SampleOffset": 1, "Inputs": [square]}), [3.0, 4099.0, 56.5]);
    let keys =
        json!([{"Value": 128, "DensityIndex": 1}, {"Value": 0, "DensityIndex": 0}, {"Value": 5, "DensityIndex": 2}]);
    check(json!({"Type": "MultiMix", "Keys": keys, "Inputs": [constant(0.0), constant(256.0), y]}), [0.0, 128.0, 14.5]);
    let curve = json!({"Type": "Manual", "Points": [{"In": 20, "Out": 3}, {"In": 0, "Out": 1}]});
    check(json!({"Type": "CurveMapper", "Curve": curve, "Inputs": [x]}), [1.0, 2.0, 1.0]);
    check(json!({"Type": "CurveMapper", "Curve": curve, "Inputs": [nan]}), [0.0; 3]);
    let curve = json!({"Type": "DistanceS", "Range": 128, "ExponentA": 1, "ExponentB": 2, "Transition": 0});
    check(json!({"Type": "CurveMapper", "Curve": curve, "Inputs": [y]}), [1.0, 0.375, 0.943359375]);
}

/// A structure that is written as the game's `Default_Flat` is described.
#[test]
fn layers_and_tints_of_a_flat_world() {
    let layer = |thickness, name| json!({"Type": "ConstantThickness", "Thickness": thickness, "Material": block(name)});
    let soil = json!({"Type": "SpaceAndDepth", "Layers": [layer(1, "Soil_Grass"), layer(3, "Soil_Dirt")]});
    let noise = json!({"Type": "SimplexNoise2D", "Scale": 15, "Octaves": 3, "Lacunarity": 2, "Persistence": 0.5,
        "Seed": "Tint_Grass"});
    let tint = |min, max, color| {
        json!({"Range": {"MinInclusive": min, "MaxExclusive": max},
        "Tint": {"Type": "Constant", "Color": color}})
    };
    let content = content(&[world(json!({
        "Terrain": {"Type": "DAOTerrain", "Density": below(80.0)},
        "MaterialProvider": {"Type": "Solidity", "Solid": {"Type": "Queue", "Queue": [soil, block("rock_stone")]}},
        "EnvironmentProvider": {"Type": "Constant", "Environment": "Env_Zone1_Plains"},
        "TintProvider": {
            "Type": "DensityDelimited",
            "Density": {"Type": "Normalizer", "FromMin": -1, "Inputs": [noise]},
            "Delimiters": [tint(0.0, 0.6, "#5a992b"), tint(0.6, 1.0, "#569626")],
        },
    }))]);
    let generator = load(&content);
    let column = generator.try_generate(ChunkPos::new(0, 0)).unwrap().column;
    let name = |y| &*content.block(column.block_id(BlockPos::new(3, y, 9))).name;
    let expected = ["Rock_Stone", "Rock_Stone", "Soil_Dirt", "Soil_Dirt", "Soil_Grass", "Empty"];
    assert_eq!([0, 75, 76, 78, 79, 80].map(name), expected);
    assert_eq!(column.height(3, 9), Some(79));
    assert_eq!(content.environment(column.environment(BlockPos::new(3, 300, 9))).name, "Env_Zone1_Plains");
    assert_eq!(column.tint(0, 0), 0xff56_9626);
    assert_eq!(generator.generate(ChunkPos::new(0, -1)).tint(10, -20), 0xff5a_992b);
}
