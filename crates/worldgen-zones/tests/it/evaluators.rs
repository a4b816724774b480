//! The land is the same from both evaluators, on any thread and in any order.

use std::collections::BTreeSet;

use fastrand::Rng;
use serde_json::{Value, json};

use crate::support::{Setup, assert_same};

#[test]
fn both_evaluators_give_the_sample_packs_land() {
    let mut setup = Setup::sample();
    let batched = setup.load();
    assert_eq!(*batched.findings, []);
    setup.settings.is_plain = true;
    let plain = setup.load();
    let (mut biomes, mut blocks) = (BTreeSet::new(), BTreeSet::new());
    let near = (-2..2).flat_map(|x| (-2..2).map(move |z| (x, z)));
    for (x, z) in near.chain((0..24).map(|step| (step * 3, 7 - step * 2))).chain([(900_000, -900_000), (1 << 25, 0)]) {
        let chunk = batched.chunk(x, z);
        assert_same(&chunk, &plain.chunk(x, z), (x, z));
        let mut recomputed = chunk.column.clone();
        recomputed.recompute_heights(|id| batched.content.block(id).opacity);
        assert!(recomputed == chunk.column, "the heights are wrong in {x}, {z}");
        biomes.extend((0..32).map(|step| batched.generator.biome_at(x * 32 + step, z * 32 + step).1));
        let ids = chunk.column.sections().iter().flat_map(|section| section.block_counts());
        blocks.extend(ids.map(|(id, _)| &*batched.content.block(id).name));
    }
    assert_eq!(Vec::from_iter(biomes), ["Clearing", "Hills", "Plains", "River", "Sea"]);
    for name in ["Wood_Birch_Trunk", "Ore_Iron_Stone", "Rock_Stone_Cobble", "Rock_Crystal_Blue_Large", "Rock_Ice"] {
        assert!(blocks.contains(name), "no {name} among {blocks:?}");
    }
}

#[test]
fn a_chunk_is_the_same_on_any_thread_and_in_any_order() {
    let setup = Setup::sample();
    let (alone, shared) = (setup.load(), setup.load());
    let places: Vec<(i32, i32)> = (-2..2).flat_map(|x| (-2..2).map(move |z| (x, z))).collect();
    let expected: Vec<_> = places.iter().map(|&(x, z)| alone.chunk(x, z)).collect();
    std::thread::scope(|scope| {
        for seed in 0..3 {
            let mut order: Vec<_> = places.iter().zip(&expected).collect();
            Rng::with_seed(seed).shuffle(&mut order);
            let shared = &shared;
            scope.spawn(move || {
                for (&(x, z), chunk) in order {
                    assert_same(&shared.chunk(x, z), chunk, (x, z));
                }
            });
        }
    });
}

#[test]
fn both_evaluators_agree_on_random_noises() {
    let mut rng = Rng::with_seed(17);
    for round in 0..8 {
        // Each layer shows one noise in 40 steps, and the terrain and the tint show two more.
        let layer = |index: i32| {
            let max = [index * 4, index * 4 + 40];
            json!({"Min": index * 4, "Max": max, "MaxNoise": noise(&mut rng, 3), "Environment": environment(index)})
        };
        let layers: Vec<Value> = (0..10).rev().map(layer).collect();
        let mut setup = Setup::flat(json!({
            "Layers": {"Default": "Rock_Stone", "Static": layers},
            "TerrainHeightThreshold": {"Positions": [0, 200], "Values": [1, 0]},
            "HeightmapNoise": noise(&mut rng, 3),
            "Tint": {"Colors": ["#000000", "#ff00ff", "#00ff00"], "Noise": noise(&mut rng, 3)},
        }));
        let batched = setup.load();
        setup.settings.is_plain = true;
        let plain = setup.load();
        for (x, z) in [(-1, 0), (30_000_000, 5)] {
            assert_same(&batched.chunk(x, z), &plain.chunk(x, z), (round, x, z));
        }
    }
}

fn environment(index: i32) -> &'static str {
    ["Env_Zone0", "Env_Zone1_Caves", "Env_Zone1_Plains"][index as usize % 3]
}

fn noise(rng: &mut Rng, depth: u32) -> Value {
    let one_of = |rng: &mut Rng, names: &str| Value::from(rng.choice(names.split(' ').collect::<Vec<_>>()).unwrap());
    let mut json = if depth == 0 || rng.u8(..3) == 0 {
        json!({
            "NoiseType": one_of(rng, "SIMPLEX OLD_SIMPLEX PERLIN VALUE CELL CELL DISTANCE DISTANCE GRID POINT CONSTANT"),
            "Scale": rng.choice([0.03, 0.25, 1.0, 9.0]), "Octaves": rng.u8(1..4), "Lacunarity": 1.0 + rng.f64() * 2.0,
            "FractalMode": one_of(rng, "FBM OLDSCHOOL MIN MAX BILLOW MULTI_RIGID"),
            "CellType": one_of(rng, "SQUARE HEX"), "Jitter": rng.f64(), "Density": rng.choice([0.2, 1.0]),
            "CellMode": one_of(rng, "CELL_VALUE DISTANCE NOISE_LOOKUP"), "NoiseLookup": {"NoiseType": "SIMPLEX", "Scale": 0.3},
            "DistanceMode": one_of(rng, "EUCLIDEAN NATURAL MANHATTAN MAX"), "Distance2Mode": one_of(rng, "DIV MIN SUB MAX ADD MUL"),
            "Measurement": one_of(rng, "CENTRE_DISTANCE BORDER_DISTANCE"), "Thickness": 0.3, "OuterRadius": 4,
        })
    } else {
        let kind = one_of(rng, "MIN MAX SUM MULTIPLY BLEND INVERT DISTORTED");
        let count = if kind == "INVERT" || kind == "DISTORTED" { 1 } else { 3 };
        let children: Vec<Value> = (0..count).map(|_| noise(rng, depth - 1)).collect();
        let warp = json!({"Generators": [{"NoiseType": "SIMPLEX", "Scale": 0.1, "Amplitude": 5}]});
        json!({
            "Type": kind, "Noise": children, "Factors": [0.5, -0.2, 0.6], "Thresholds": [0.3, 0.5, 0.6],
            "Alpha": noise(rng, 0), "Randomizer": warp,
        })
    };
    let wrappers = [
        ("Formula", one_of(rng, "INVERTED_RIDGED_SQRT RIDGED_SQUARED_FIX SQRT")),
        ("Normalize", json!(0.5)),
        ("Normalize", json!([0.4, 0.6])),
        ("Curve", json!({})),
        ("Offset", json!(3.5)),
        ("Yaw", json!(40)),
        ("Gradient", json!({"Normalize": 0.3})),
    ];
    for (key, value) in wrappers {
        if rng.u8(..6) == 0 {
            json[key] = value;
        }
    }
    json
}
