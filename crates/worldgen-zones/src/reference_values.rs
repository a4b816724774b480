//! The values that a second implementation gives for each stage. That implementation equals land which the game saved.

use std::path::Path;

use glam::{DVec2, DVec3, IVec2, IVec3};
use hylith_content::{Content, PackOptions};
use hylith_packs::Diagnostics;
use hylith_voxel::{BlockPos, ChunkPos, HEIGHT};
use hylith_worldgen::Generator;
use serde_json::json;

use crate::canvas::Canvas;
use crate::caves::{Hollow, Shape};
use crate::climate::{Search, Wish};
use crate::grid::Rect;
use crate::land::{Job, Land};
use crate::limits::{Budget, CHUNK_WORK};
use crate::math::{Label, POINT_OFFSETS, hash, hash_unit, mix, sin_cos};
use crate::noise::Batch;
use crate::prefabs::Turns;
use crate::relief::{BLEND_RADIUS, Blend};
use crate::{Settings, ZoneGenerator};

/// The seed of the save `adventure-2026-01`.
const SEED: i64 = 1_768_338_854_295;

#[track_caller]
fn assert_near(found: impl IntoIterator<Item = f64>, expected: &[f64]) {
    let found: Vec<f64> = found.into_iter().collect();
    let is_near = found.len() == expected.len() && found.iter().zip(expected).all(|(a, b)| (a - b).abs() <= 1e-12);
    assert!(is_near, "{found:?} is not {expected:?}");
}

/// The generator of some assets, with a mod of these files.
fn load(assets: &str, seed: i64, files: &[(String, String)]) -> ZoneGenerator {
    let folder = tempfile::tempdir().unwrap();
    let manifest = ("manifest.json".to_owned(), r#"{"Group": "Test", "Name": "Mod"}"#.to_owned());
    for (path, text) in files.iter().chain([&manifest]) {
        let path = folder.path().join(path);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(path, text).unwrap();
    }
    let mut options = PackOptions::default();
    options.assets = Some(Path::new(env!("CARGO_MANIFEST_DIR")).join(assets));
    options.packs = vec![folder.path().into()];
    let mut findings = Diagnostics::new();
    let generator = ZoneGenerator::load(&Content::open(&options).unwrap(), &Settings::new(seed), &mut findings);
    let generator = generator.unwrap_or_else(|| panic!("{findings:?}"));
    // This reads the prefabs while their folder is still there.
    assert_eq!(generator.examine(), []);
    generator
}

fn biome_id(land: &Land, zone: &str, name: &str) -> usize {
    let rules = &land.rules;
    rules.biomes.iter().position(|biome| biome.name == name && rules.zones[biome.zone].name == zone).unwrap()
}

#[test]
fn salts() {
    let root = Label::root();
    assert_eq!(root.salt(), 1_025_836_890);
    assert_eq!(root.then(".Ignored").with_seed("Grasslands-Base").salt(), 683_684_442);
    assert_eq!(root.under(".X-Noise#0").with_seed("RANDOMIZER").salt(), -895_684_155);
    let tail = root.then(".Zones.Zone-Zone1_Tier1").then(".TileBiome-Plains_Smooth").then(".NoiseProperty");
    assert_eq!(tail.salt(), 1_316_499_025);
}

#[test]
fn hashes_and_tables() {
    assert_eq!([mix(1), hash([1, -2])], [6_238_072_747_940_578_789, 6_603_303_620_665_499_602]);
    assert_eq!([hash([1, -2, 3]), hash([1, -2, 3, -4])], [-8_379_807_986_412_210_744, -122_909_082_040_560_471]);
    assert_near([hash_unit([1, -2, 3])], &[0.31606634387654864]);
    assert_near(POINT_OFFSETS[0].to_array(), &[0.47180947589876066, 0.10010325570378009]);
    assert_near(POINT_OFFSETS[255].to_array(), &[0.23941274443221294, 0.10882900274135532]);
    assert_eq!((sin_cos(1.0), sin_cos(-1.0).0), ((0.84114045, 0.5408167), -0.84030986));
}

#[test]
fn noises() {
    let cases = [
        (json!({"NoiseType": "SIMPLEX"}), [0.6297050781250001, 0.48438737617599903]),
        (json!({"NoiseType": "OLD_SIMPLEX"}), [0.4969429807580538, 0.7405332652637878]),
        (json!({"NoiseType": "OLD_SIMPLEX", "Octaves": 3}), [0.47869230586897527, 0.968420597115407]),
        (
            json!({"NoiseType": "OLD_SIMPLEX", "Octaves": 3, "FractalMode": "OLDSCHOOL", "Formula": "INVERTED_RIDGED_SQRT"}),
            [0.8896558781913217, 0.482632710120387],
        ),
        (json!({"NoiseType": "SIMPLEX", "Yaw": 30, "Gradient": {}}), [0.17030019980325364, 0.3792809159314843]),
        (json!({"NoiseType": "CELL"}), [0.2717337979170805, 0.8015551040418342]),
        (
            json!({"NoiseType": "CELL", "CellMode": "DISTANCE", "Jitter": 0.5, "DistanceMode": "NATURAL", "DistanceRange": [0.2, 0.6]}),
            [0.3821556515668163, 0.5421627019174724],
        ),
        (
            json!({"NoiseType": "CELL", "CellMode": "DISTANCE", "CellType": "HEX", "Density": [0, 0.6]}),
            [0.4069126735493095, 0.5811807676955347],
        ),
        (json!({"NoiseType": "DISTANCE", "Distance2Mode": "DIV"}), [0.2551620239970448, 0.8620523030942148]),
        (
            json!({"NoiseType": "DISTANCE", "Distance2Mode": "MIN", "Measurement": "BORDER_DISTANCE"}),
            [0.3193402094613078, 0.07868032895169186],
        ),
    ];
    let mut files = Vec::new();
    for (index, (noise, _)) in cases.iter().enumerate() {
        let mut biome = json!({
            "HeightmapNoise": noise, "TerrainHeightThreshold": {"Positions": 0, "Values": 1}, "Layers": {"Default": "Empty"},
        });
        (biome["HeightmapNoise"]["Seed"], biome["HeightmapNoise"]["Scale"]) = ("A".into(), 0.03.into());
        files.push((format!("Server/World/Default/Zones/Sea/Tile.{index}.json"), biome.to_string()));
    }
    let land = load("sample", 12345, &files).land;
    let places = [DVec2::new(10.0, -20.0), DVec2::new(-1000.0, 333.0)];
    for (index, (_, expected)) in cases.iter().enumerate() {
        let (noises, noise) = (&land.rules.noises, land.rules.biomes[biome_id(&land, "Sea", &index.to_string())].noise);
        assert_near(places.map(|at| noises.value(noise.unwrap(), 12345, at)), expected);
        assert_near(Batch::new(noises, 12345, places.into_iter()).values(noise.unwrap()).to_vec(), expected);
    }
}

#[test]
#[ignore = "needs ../shared"]
fn the_base_game() {
    // The azure forest's first entry has these three names. Its places do not depend on what their files hold.
    let tree = json!({"blocks": [{"x": 0, "y": 0, "z": 0, "name": "Rock_Stone"}]}).to_string();
    let trees = ["Trees/Azure/Stage_3", "Trees/Azure/Stage_2", "Rock_Formations/Pillars/Slate/Azure"]
        .map(|folder| (format!("Server/Prefabs/{folder}/A.prefab.json"), tree.clone()));
    let with_trees = load("../../../shared/data/base-game", SEED, &trees);
    prefab_places(&with_trees.land);

    let generator = load("../../../shared/data/base-game", SEED, &[]);
    chart(&generator.land);
    samples(&generator.land);
    stacks(&generator);
    unique_zones(&generator.land);
    caves(&generator.land);
}

fn chart(land: &Land) {
    let (rules, chart) = (&land.rules, &land.rules.climate.chart);
    assert_eq!((rules.seed, rules.zones.len(), rules.biomes.len()), (-1_187_671_657, 28, 270));
    let pixels: Vec<usize> = (0..9).map(|leaf| chart.leaves.iter().filter(|&&other| other == leaf).count()).collect();
    assert_eq!(pixels, [26286, 36467, 42207, 19795, 26959, 32094, 21950, 23253, 33133]);
    assert!((chart.fades.iter().sum::<f64>() - 119_841.016).abs() < 0.001);
}

fn samples(land: &Land) {
    let cases = [
        (
            IVec2::new(-411, 1095),
            [-401.7159155394307, 1089.3026808374302, 0.0, 0.6993483255901908, 0.3873332993238961, 0.0],
            (74, biome_id(land, "Zone1_Tier3", "Forest_Azure"), 0x2f868a, 115),
            [0.0, 0.6719596073739729, 0.6719596073739729],
            vec![("Forest_Azure", 1)],
        ),
        (
            IVec2::new(-443, 1159),
            [-440.16383811261596, 1166.207360405904, 0.0, 0.7123695952029715, 0.2696419672513047, 10.0],
            (101, biome_id(land, "Zone2_Tier1", "Savannah_Forest"), 0xb7b82e, 116),
            [0.4454989825252358, 0.5651124349484461, 0.5656419446971704],
            vec![("Savannah_Forest", 71), ("Scrub_Bushland", 10)],
        ),
    ];
    let (rules, climate) = (&land.rules, &land.rules.climate);
    for (column, place, (id, named_id, tint, height), noises, shares) in cases {
        let warped = rules.noises.warp(&climate.warp, rules.seed, column.as_dvec2());
        let values = climate.noises.map(|noise| rules.noises.value(noise, rules.seed, warped));
        assert_near([&warped.to_array()[..], &values, &[rules.locate(column).border_distance]].concat(), &place);
        let area = land.evaluator.area(rules, Rect::at(column).widened(BLEND_RADIUS));
        let (sample, blend) = (area.at(column), Blend::new(rules, &area, column));
        assert_eq!(
            (usize::from(sample.biome), named_id, sample.tint, land.relief(column).height()),
            (id, id, tint, height)
        );
        assert_near([sample.context, sample.noise, blend.level()], &noises);
        assert_eq!(blend.0.iter().map(|share| (&*share.biome.name, share.count)).collect::<Vec<_>>(), shares);
    }
}

fn stacks(generator: &ZoneGenerator) {
    let cases = [
        (
            BlockPos::new(-411, 0, 1095),
            0xff2f_848a,
            "Bedrock 1, Volcanic 34, Volcanic_Cracked_Lava 35, Empty 44, Basalt 53, Stone 77, Basalt 81, Stone 108, \
             Soil_Dirt 114, Soil_Grass 115, Empty 319",
            "Zone1_Caves_Volcanic_T3 49, Zone1_Caves 89, Zone1_Azure 319",
        ),
        (
            BlockPos::new(-443, 0, 1159),
            0xffb8_b62d,
            "Bedrock 7, Volcanic 55, Sandstone_Red 59, Soil_Mud_Dry 60, Empty 75, Sandstone 76, Sandstone_White 80, \
             Soil_Dirt_Dry 83, Sandstone_Red 86, Soil_Dirt_Dry 89, Sandstone 107, Soil_Clay 110, Soil_Dirt_Dry 115, \
             Soil_Grass_Dry 116, Empty 319",
            "Zone1_Caves_Volcanic_T1 49, Zone2_Caves 59, Zone2_Caves_Volcanic_T1 65, Zone2_Caves_Savanna 75, \
             Zone2_Caves 89, Zone2_Savanna 319",
        ),
    ];
    let content = &generator.land.content;
    for (at, tint, blocks, environments) in cases {
        let column = generator.generate(at.chunk());
        // Each run of one name, with the height at which it ends. An ore counts as the rock that is expected there.
        let runs = |name: &dyn Fn(BlockPos) -> String, expected: &str| {
            let mut first = 0;
            for (wanted, last) in expected.split(", ").map(|run| run.split_once(' ').unwrap()) {
                let end = last.parse::<i32>().unwrap() + 1;
                for y in first..end {
                    let found = name(BlockPos { y, ..at });
                    assert!(found == wanted || found.starts_with("Ore_"), "{found} at {y} is not {wanted}");
                }
                first = end;
            }
            assert_eq!(first, HEIGHT);
        };
        runs(&|cell| content.block(column.block_id(cell)).name.trim_start_matches("Rock_").into(), blocks);
        runs(
            &|cell| content.environment(column.environment(cell)).name.trim_start_matches("Env_").into(),
            environments,
        );
        assert_eq!(column.tint(at.x, at.z), tint);
    }
}

fn unique_zones(land: &Land) {
    let (rules, climate) = (&land.rules, &land.rules.climate);
    let centers: Vec<_> = climate.unique_zones.iter().map(|unique| unique.center.to_array()).collect();
    assert_eq!(centers, [[-598, 36], [-847, 23]]);
    let origins: Vec<_> = land.unique_prefabs.iter().map(|unique| unique.spot.origin.to_array()).collect();
    assert_eq!(origins, [[-593, 121, 40], [-847, 122, 17]]);

    let score = |origin, min_distance, max_distance, wishes: [[f64; 3]; 4]| {
        let wishes = wishes.map(|[target, radius, weight]| Wish { target, radius, weight });
        climate.search(&rules.noises, rules.seed, &Search { origin, min_distance, max_distance, wishes }).1
    };
    let spawn = score(IVec2::ZERO, 100, 3000, [[0.0, 0.3, 1.0], [0.5, 0.2, 1.0], [0.1, 0.3, 1.0], [1.0, 0.5, 0.5]]);
    let temple =
        score(centers[0].into(), 250, 400, [[0.0, 0.5, 0.5], [0.5, 0.3, 1.0], [0.0, 0.5, 0.5], [1.0, 1.0, 0.0]]);
    assert_near([spawn, temple], &[0.8222967071524925, 0.7995541141240738]);
}

fn caves(land: &Land) {
    let rules = &land.rules;
    let kind =
        |name| rules.caves.iter().position(|cave| cave.name == name && rules.zones[cave.zone].name == "Zone1_Tier3");
    let entry = IVec2::new(-441, 1066);
    let cave = land.cave((kind("Grasslands_Shallow").unwrap(), entry)).unwrap().unwrap();
    assert_eq!((land.relief(entry).height(), cave.nodes.len()), (115, 54));
    let node = cave.nodes.iter().find(|node| node.salt == -1_342_543_093).unwrap();
    let Shape::Hollow(Hollow::Pipe { radii: [first, _, last], .. }) = node.shape else { panic!("{node:?}") };
    assert_near([first, last], &[2.4526255918868625, 1.8426356432291258]);
    assert_near(node.shape.end().to_array(), &[-437.82911814100606, 93.84414581049136, 1062.397328368376]);

    let volcanic = kind("Grasslands_Volcanic").unwrap();
    let near = Rect::at(IVec2::new(-385, 1102)).widened(rules.caves[volcanic].reach);
    let entries = rules.caves[volcanic].entries.points(rules.seed, near);
    let caves: Vec<_> = entries.into_iter().filter_map(|entry| land.cave((volcanic, entry)).unwrap()).collect();
    assert!(caves.iter().flat_map(|cave| &cave.nodes).any(|node| {
        matches!(node.shape, Shape::Prefab { origin, turns: Turns::NONE, .. } if origin.floor() == DVec3::new(-385.0, 38.0, 1102.0))
    }));
}

fn prefab_places(land: &Land) {
    let (biome, chunk, mut stacks) = (74, Rect::of_chunk(ChunkPos::new(-13, 34)), Vec::new());
    let canvas = Canvas::new(&mut stacks, land.rules.palette.clone());
    let mut job = Job { land, chunk, canvas, budget: Budget::new(CHUNK_WORK) };
    let entry = &land.rules.biomes[biome].prefabs[0];
    let spots = entry.spots(&mut job, biome, 1).unwrap();
    let expected = [
        ([-412, 115, 1099], 0.8504020371012246, 0),
        ([-396, 122, 1096], 0.4662192425813595, 0),
        ([-398, 121, 1110], 0.835746856185489, 2),
    ];
    for (origin, unit, turns) in expected {
        let spot = spots.iter().find(|spot| spot.origin == IVec3::from(origin)).unwrap();
        assert_eq!((spot.file, spot.turns), (*entry.site.files.pick(unit), Turns(turns)));
    }
}
