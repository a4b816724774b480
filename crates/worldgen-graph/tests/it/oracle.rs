//! The compiled program against the scalar evaluator, on random graphs.

use fastrand::Rng;
use glam::DVec3;
use hylith_voxel::ChunkPos;
use hylith_worldgen::Generator;
use hylith_worldgen_graph::Settings;
use serde_json::{Value, json};

use crate::support::*;

/// Makes random nodes. Their numbers are often round, since that is where comparisons tie.
struct Graphs(Rng);

impl Graphs {
    fn number(&mut self, limit: f64) -> f64 {
        let number = (self.0.f64() * 2.0 - 1.0) * limit;
        if self.0.bool() { number.round() } else { number }
    }

    fn size(&mut self) -> f64 {
        4.0 + self.number(50.0).abs()
    }

    fn one_of(&mut self, names: &str) -> String {
        self.0.choice(names.split(' ').collect::<Vec<_>>()).unwrap().to_owned()
    }

    fn vector(&mut self) -> Value {
        vector(self.number(2.0), self.number(2.0), self.number(2.0))
    }

    fn curve(&mut self, width: f64) -> Value {
        if self.0.u8(..6) == 0 {
            return json!({"Type": "DistanceS", "Range": width, "ExponentA": 0.5, "Transition": self.0.f64()});
        }
        let mut input = -width.ceil();
        let point = |_| {
            input += 0.5 + self.number(width).abs();
            json!({"In": input, "Out": self.number(1.6)})
        };
        json!({"Type": "Manual", "Points": (0..4).map(point).collect::<Value>()})
    }

    fn positions(&mut self) -> Value {
        let scale = self.0.u8(7..30);
        let mesh = json!({"Type": "Mesh", "ScaleX": scale, "ScaleY": 2 * scale, "ScaleZ": scale,
            "Jitter": self.0.f64() / 2.0});
        let grid = json!({"Type": self.one_of("SquareGrid2d SquareGrid3d TriangularGrid2d")});
        match self.0.u8(..7) {
            5 => json!({"Type": "Union", "Positions": vec![self.positions(); 2]}),
            6 => json!({"Type": "Jitter3d", "Magnitude": 3, "Positions": self.positions()}),
            0 => json!({"Type": "Scaler", "Scale": vector(scale, 49, scale), "Positions": grid}),
            1 => json!({"Type": "Mesh3D", "PointGenerator": mesh}),
            2 => {
                json!({"Type": "Occurrence", "FieldFunction": {"Type": "Constant", "Value": 0.6},
                    "Positions": self.positions()})
            }
            _ => json!({"Type": "Mesh2D", "PointsY": self.0.u8(..2) * 60, "PointGenerator": mesh}),
        }
    }

    fn cells(&mut self, depth: u32) -> Value {
        let result = match self.0.u8(..4) {
            0 => json!({"Type": "Curve", "Curve": self.curve(15.0)}),
            1 => json!({"Type": "CellValue", "Density": self.density(depth), "DefaultValue": self.number(1.0)}),
            2 => {
                let shape = json!({"Type": "Anchor", "Inputs": [{"Type": "Distance", "Curve": self.curve(15.0)}]});
                let delimiters = json!([{"From": 0, "To": 9, "Density": shape}, {"From": -0.5, "To": 0.5,
                    "Density": {"Type": "CellWallDistance"}}]);
                json!({"Type": "Density", "ChoiceDensity": self.density(depth), "Delimiters": delimiters,
                    "DefaultValue": -1})
            }
            _ => json!({"Type": self.one_of("Distance Distance2 Distance2Add Distance2Sub Distance2Mul Distance2Div")}),
        };
        json!({
            "Type": "PositionsCellNoise", "MaxDistance": self.0.u8(4..22), "Positions": self.positions(),
                "ReturnType": result,
            "DistanceFunction": {"Type": self.one_of("Euclidean Euclidean Manhattan")},
        })
    }

    fn leaf(&mut self) -> Value {
        let (size, octaves, seed) = (self.size(), self.0.u8(1..3), self.one_of("A B"));
        let cell_type = self.one_of("CellValue Distance Distance2 Distance2Add Distance2Sub Distance2Mul Distance2Div");
        match self.0.u8(..11) {
            0 => json!({"Type": "Constant", "Value": self.number(1.5)}),
            1 | 2 => {
                json!({"Type": "SimplexNoise2D", "Scale": size, "Octaves": octaves, "Seed": seed, "Lacunarity": 2})
            }
            3 => {
                json!({"Type": "SimplexNoise3D", "ScaleXZ": size, "ScaleY": self.size(), "Octaves": octaves,
                    "Persistence": 0.5})
            }
            4 => {
                json!({"Type": "CellNoise2D", "ScaleX": size, "ScaleZ": size, "Jitter": self.0.f64(),
                    "CellType": cell_type})
            }
            5 => json!({"Type": "CellNoise3D", "ScaleX": size, "ScaleY": size, "ScaleZ": size, "CellType": cell_type}),
            6 => {
                json!({"Type": self.one_of("Cuboid Ellipsoid"), "Curve": self.curve(60.0), "NewYAxis": self.vector(),
                    "Spin": 30})
            }
            7 => {
                json!({"Type": "CurveMapper", "Curve": self.curve(9.0),
                    "Inputs": [{"Type": self.one_of("DistanceToBiomeEdge Terrain XValue")}]})
            }
            _ => {
                let height = json!({"Type": "BaseHeight", "BaseHeightName": "Base", "Distance": true});
                json!({"Type": "CurveMapper", "Curve": self.curve(40.0), "Inputs": [height]})
            }
        }
    }

    fn density(&mut self, depth: u32) -> Value {
        let Some(depth) = depth.checked_sub(1) else { return self.leaf() };
        let (mut node, input_count) = match self.0.u8(..22) {
            0..=5 => (json!({"Type": self.one_of("Sum Sum Min Max Multiplier")}), self.0.usize(1..4)),
            6 | 7 => (json!({"Type": "Mix"}), 3),
            8 => (json!({"Type": self.one_of("SmoothMin SmoothMax"), "Range": self.number(1.0).abs()}), 2),
            9 => (
                json!({"Type": "MultiMix", "Keys": [{"Value": -0.5, "DensityIndex": 1}, {"Value": 0}, {"Value": 1,
                    "DensityIndex": 1}]}),
                3,
            ),
            10 => (json!({"Type": "Normalizer", "FromMin": self.number(1.0), "FromMax": 1, "ToMin": -1}), 1),
            11 => (json!({"Type": self.one_of("Abs Inverter Sqrt Cache")}), 1),
            12 => (json!({"Type": "Pow", "Exponent": self.number(2.0) + 1.0}), 1),
            13 => (json!({"Type": "Clamp", "WallA": self.number(1.0), "WallB": self.number(1.0)}), 1),
            14 => (json!({"Type": self.one_of("YOverride YOverride XOverride"), "Value": self.0.u8(..2) * 60}), 1),
            15 => (
                json!({"Type": "FastGradientWarp", "WarpScale": self.size(), "WarpFactor": self.size(),
                    "WarpOctaves": 2}),
                1,
            ),
            16 => (
                json!({"Type": "YSampled", "SampleDistance": self.size() / 4.0, "SampleOffset": self.number(3.0),
                    "Interpolate": self.0.bool()}),
                1,
            ),
            17 => (json!({"Type": "VectorWarp", "WarpVector": self.vector(), "WarpFactor": 9}), 2),
            18 => (json!({"Type": "Rotator", "NewYAxis": self.vector(), "SpinAngle": self.number(90.0)}), 1),
            19 => {
                let gradient = json!({"Type": "DensityGradient", "Density": self.density(depth.min(1))});
                let angle = json!({"Type": "Angle", "Vector": self.vector(), "IsAxis": self.0.bool(),
                    "VectorProvider": gradient});
                return json!({"Type": "CurveMapper", "Curve": self.curve(90.0), "Inputs": [angle]});
            }
            20 => return self.cells(depth.min(1)),
            _ => (json!({"Type": "CurveMapper", "Curve": self.curve(1.0)}), 1),
        };
        node["Inputs"] = (0..input_count).map(|_| self.density(depth)).collect();
        node
    }

    fn provider(&mut self, depth: u32) -> Value {
        let Some(depth) = depth.checked_sub(1) else {
            return block(&self.one_of("Rock_Stone Soil_Dirt Soil_Grass Soil_Sand"));
        };
        let first = match self.0.u8(..4) {
            0 => {
                json!({"Type": "Weighted", "SkipChance": 0.3, "WeightedMaterials": [{"Material": self.provider(depth)},
                    {"Weight": 2}]})
            }
            1 => {
                let layers = json!([
                    {"Type": "NoiseThickness", "Material": self.provider(depth),
                     "ThicknessFunctionXZ": {"Type": "AmplitudeConstant", "Value": 3, "Inputs": [self.leaf()]}},
                    {"Type": "RangeThickness", "RangeMax": 4, "Material": self.provider(depth)},
                ]);
                let condition = json!({"Type": "GreaterThanCondition", "Threshold": 2,
                    "ContextToCheck": self.one_of("SPACE_ABOVE_FLOOR SPACE_BELOW_CEILING")});
                json!({"Type": "SpaceAndDepth", "LayerContext": self.one_of("DEPTH_INTO_FLOOR DEPTH_INTO_CEILING"),
                    "Condition": condition, "Layers": layers})
            }
            _ => {
                let terrain = json!({"Type": "Slider", "SlideX": self.0.u8(..2) * 3, "SlideY": self.0.i8(-1..=0),
                    "Inputs": [{"Type": "Terrain"}]});
                let field = if self.0.u8(..3) == 0 { terrain } else { self.density(1) };
                json!({"Type": "FieldFunction", "FieldFunction": field, "Delimiters": [{"From": self.number(0.7),
                    "To": 1, "Material": self.provider(depth)}]})
            }
        };
        json!({"Type": "Queue", "Queue": [first, self.provider(0)]})
    }

    fn biome(&mut self) -> Value {
        let environment = |min, name| {
            json!({"Range": {"MinInclusive": min, "MaxExclusive": 1},
            "Environment": {"Type": "Constant", "Environment": name}})
        };
        let anchored = json!({"Type": "Anchor", "Inputs": [self.density(2)]});
        let blob = json!({"Type": "Density", "Bounds": {"PointA": vector(-5, -9, -4), "PointB": vector(6, 9, 5)},
            "Density": anchored,
            "Material": {"Type": "Solidity", "Solid": block("Wood_Oak_Trunk")}});
        json!({
            "Terrain": {"Type": "DAOTerrain", "Density": self.density(3)},
            "MaterialProvider": {"Type": "Solidity", "Solid": self.provider(2), "Empty": {"Type": "Striped",
                "Stripes": [{"BottomY": 50, "TopY": 70}], "Material": self.provider(2)}},
            "EnvironmentProvider": {"Type": "DensityDelimited", "Density": self.density(1),
                "Delimiters": [environment(0.2, "One"), environment(-0.5, "Two")]},
            "Props": [prop_at([self.0.i32(0..32), 64, self.0.i32(0..32)], blob)],
        })
    }
}

/// How many graphs a test tries. `HYLITH_GRAPHS` multiplies it.
fn count(default: u64) -> u64 {
    default * std::env::var("HYLITH_GRAPHS").map_or(1, |factor| factor.parse().unwrap())
}

#[test]
fn random_densities_have_the_same_values_to_the_bit() {
    let mut graphs = Graphs(Rng::with_seed(1));
    let mut varied = 0;
    for _ in 0..count(10) {
        // Many structures share a pack, since loading content takes longer than checking one.
        let densities: Vec<_> = (0..20).map(|_| graphs.density(4)).collect();
        let structure = |(number, density): (usize, &Value)| {
            let path = format!("WorldStructures/S{number}.json").leak();
            file(path, json!({"Type": "NoiseRange", "DefaultBiome": "Land", "Density": density}))
        };
        let content = content(&[densities.iter().enumerate().map(structure).chain(world(json!({}))).collect()]);
        for (number, density) in densities.iter().enumerate() {
            let (settings, spread) =
                (Settings::new(&format!("S{number}"), SEED), graphs.0.choice([6.0, 90.0]).unwrap());
            let points: Vec<_> = (0..150).map(|_| DVec3::from([(); 3].map(|()| graphs.number(spread)))).collect();
            let compiled = load_with(&content, &settings).biome_map(&points).unwrap();
            let expected = load_with(&content, &scalar(settings)).biome_map(&points).unwrap();
            for ((point, ours), theirs) in points.iter().zip(compiled).zip(&expected) {
                assert!(
                    ours == *theirs || ours.is_nan() && theirs.is_nan(),
                    "{ours}, not {theirs}, at {point} of {density}"
                );
            }
            varied += u64::from(expected.iter().any(|value| value.total_cmp(&expected[0]).is_ne()));
        }
    }
    assert!(varied > count(100), "most of the graphs are constant");
}

#[test]
fn random_structures_give_the_same_columns() {
    for seed in 0..count(6) {
        let mut graphs = Graphs(Rng::with_seed(seed));
        let structure = json!({
            "Type": "NoiseRange", "DefaultBiome": "A", "DefaultTransitionDistance": graphs.0.u8(2..12),
                "MaxBiomeEdgeDistance": 9,
            "Biomes": [{"Biome": "B", "Min": -0.3, "Max": 0.2}, {"Biome": "C", "Min": 0.2}],
            "Density": {"Type": "SimplexNoise2D", "Scale": 50, "Seed": seed.to_string()},
            "Framework": [{"Type": "DecimalConstants", "Entries": [{"Name": "Base", "Value": 64}]}],
        });
        let mut files = vec![file("WorldStructures/Test.json", structure)];
        files.extend(["Biomes/A.json", "Biomes/B.json", "Biomes/C.json"].map(|path| file(path, graphs.biome())));
        let (content, pos) = (content(&[files]), ChunkPos::new(0, 0));
        let compiled = load(&content).try_generate(pos).unwrap().column;
        let expected = load_with(&content, &scalar(Settings::new("Test", SEED))).try_generate(pos).unwrap().column;
        assert_none(&differences(&content, pos, &compiled, &expected), &format!("structure {seed}"));
    }
}

#[test]
fn a_column_is_the_same_on_any_thread_and_in_any_order() {
    let content = content(&[crate::support::sample()]);
    let positions: Vec<_> = (0..12).map(|index| ChunkPos::new(index % 4 - 2, index / 4 - 1)).collect();
    let alone: Vec<_> = positions.iter().map(|&pos| load(&content).try_generate(pos).unwrap().column).collect();
    let shared = load(&content);
    std::thread::scope(|scope| {
        for seed in 0..3 {
            let mut order: Vec<_> = positions.iter().zip(&alone).collect();
            Rng::with_seed(seed).shuffle(&mut order);
            let shared = &shared;
            scope.spawn(move || {
                for (&pos, expected) in order {
                    assert!(shared.try_generate(pos).unwrap().column == *expected, "{pos}");
                }
            });
        }
    });
    let expected = load_with(&content, &scalar(Settings::new("Test", SEED))).try_generate(positions[0]).unwrap().column;
    assert_none(&differences(&content, positions[0], &alone[0], &expected), "the sample");
}
