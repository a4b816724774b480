//! The input is the files of a node-graph generator, with a zero byte between them: a world structure, two biomes, a
//! density and a prefab.

use std::sync::LazyLock;

use hylith_content::Content;
use hylith_packs::{Diagnostics, Pack, PackOptions, Packs};
use hylith_voxel::ChunkPos;
use hylith_worldgen::Generator;
use hylith_worldgen_graph::{Evaluation, GraphGenerator, Settings};
use serde_json::json;

use crate::{packs, within};

const PATHS: [&str; 5] = [
    "Server/HytaleGenerator/WorldStructures/Sample.json",
    "Server/HytaleGenerator/Biomes/Sample_Hills.json",
    "Server/HytaleGenerator/Biomes/Sample_Sea.json",
    "Server/HytaleGenerator/Density/Sample_Caves.json",
    "Server/Prefabs/A/A.prefab.json",
];

/// Enough for the seeds, and little enough that an input takes well under a second.
const MAX_STEPS: u64 = 40_000_000;

pub(crate) fn check(input: &[u8]) -> bool {
    let files = PATHS.into_iter().zip(input.split(|&byte| byte == 0).map(<[u8]>::to_vec));
    let pack = Pack::from_files("mod", files.chain([("manifest.json", packs::MANIFEST.into())])).unwrap();
    let content = Content::examine(&Packs::open(vec![pack], &PackOptions::default()).unwrap()).unwrap();
    let (mut settings, mut findings) = (Settings::new("Sample", 1), Diagnostics::new());
    settings.max_steps = MAX_STEPS;
    let generator =
        within((512 << 20) + 4096 * input.len(), || GraphGenerator::load(&content, &settings, &mut findings));
    findings.iter().for_each(packs::show);
    assert_eq!(generator.is_none(), findings.has_errors());
    let Some(generator) = generator else { return false };
    assert!(generator.spawn_point().is_finite());

    let pos = ChunkPos::new(0, -1);
    let Ok(compiled) = generator.try_generate(pos) else { return false };
    settings.evaluation = Evaluation::Scalar;
    if let Ok(scalar) = GraphGenerator::load(&content, &settings, &mut findings).unwrap().try_generate(pos) {
        assert!(compiled.column == scalar.column, "the two evaluators give different land");
    }
    true
}

pub(crate) fn seeds() -> Vec<Vec<u8>> {
    let sample = |path: &str| {
        std::fs::read(format!("{}/../crates/worldgen-graph/sample/{path}", env!("CARGO_MANIFEST_DIR"))).unwrap()
    };
    let sample: Vec<_> = PATHS[..4].iter().map(|path| sample(path)).collect();
    let structure = json!({"Type": "NoiseRange", "DefaultBiome": "Sample_Hills", "SpawnPositions": *POSITIONS});
    let prefab = json!({"blocks": [{"x": 1, "y": 0, "z": -2, "name": "50%Wood", "rotation": 5}]});
    let with_biome = |biome: serde_json::Value| {
        [&structure, &biome, &json!({}), &json!({"Type": "YValue"}), &prefab].map(ToString::to_string).join("\0").into()
    };
    let stone = json!({"Type": "Constant", "Material": {"Solid": "Stone"}});
    let air = json!({"Type": "BlockType", "Material": {"Solid": "Empty"}});
    let bounds = json!({"PointA": {"X": -1, "Y": -1, "Z": -1}, "PointB": {"X": 2, "Y": 1, "Z": 2}});
    let cells = json!({"Type": "PositionsCellNoise", "MaxDistance": 20, "Positions": *POSITIONS,
        "ReturnType": {"Type": "Distance2Div"}});
    let density = json!({"Type": "Mix", "Inputs": [
        {"Type": "YOverride", "Inputs": [cells]},
        {"Type": "YSampled", "SampleDistance": 16, "Inputs": [{"Type": "FastGradientWarp", "WarpScale": 30,
            "Inputs": [{"Type": "XValue"}]}]},
        {"Type": "Normalizer", "FromMin": 40, "FromMax": 90, "Inputs": [{"Type": "YValue"}]},
    ]});
    let prop = json!({"Type": "Orienter", "Rotations": [{"Yaw": "Ninety", "Pitch": "Ninety"}], "Pattern": air,
        "Scanner": {"Type": "Radial", "Bounds": bounds, "Scanner": {"Type": "Random", "Range": {"MaxExclusive": 9}}},
        "Prop": {"Type": "Union", "Props": [
            {"Type": "Prefab", "WeightedPrefabPaths": [{"Path": "A", "Weight": 2}]},
            {"Type": "Mask", "Mask": {"DontReplace": {"Materials": [{"Solid": "Wood"}]}}, "Prop": {"Type": "Cuboid",
                "Bounds": bounds, "Material": stone}},
            {"Type": "Box", "Range": {"X": 1, "Y": 2}, "Material": {"Fluid": "Water"}, "Pattern": {"Type": "Wall",
                "Origin": air, "Wall": air, "Directions": ["N"]}},
        ]},
    });
    vec![
        sample.join(&0),
        with_biome(
            json!({"Terrain": {"Type": "DAOTerrain", "Density": density}, "MaterialProvider": {"Type": "Solidity",
                "Solid": stone}}),
        ),
        with_biome(
            json!({"Props": [{"PropDistribution": {"Type": "Constant", "Positions": *POSITIONS, "Prop": prop}}]}),
        ),
    ]
}

static POSITIONS: LazyLock<serde_json::Value> = LazyLock::new(|| {
    let grid = json!({"Type": "Jitter2d", "Magnitude": 0.4, "Positions": {"Type": "TriangularGrid2d"}});
    json!({"Type": "Scaler", "Scale": {"X": 14, "Y": 1, "Z": 14}, "Positions": grid})
});
