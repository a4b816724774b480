//! Packs in memory, and the nodes that many tests need.

use hylith_content::{Content, starter_pack};
use hylith_packs::{Diagnostic, Diagnostics, Pack, PackOptions, Packs};
use hylith_voxel::{BlockPos, ChunkPos, Column, HEIGHT};
use hylith_worldgen::Generator;
use hylith_worldgen_graph::{Evaluation, GraphGenerator, Settings};
use serde_json::{Value, json};

pub(crate) const SEED: i64 = 12345;

/// Files by their paths below `Server/HytaleGenerator`, or below `Server` if they start with `/`.
pub(crate) type Files = Vec<(&'static str, String)>;

/// The content of some packs on top of the starter pack, each loaded after the one before.
pub(crate) fn content(packs: &[Files]) -> Content {
    let mut all = vec![starter_pack().unwrap()];
    for (number, files) in packs.iter().enumerate() {
        let manifest =
            ("manifest.json".to_owned(), json!({"Group": "Test", "Name": format!("Pack{number}")}).to_string());
        let full_path = |path: &str| {
            if path.starts_with('/') { format!("Server{path}") } else { format!("Server/HytaleGenerator/{path}") }
        };
        let files = files.iter().map(|(path, text)| (full_path(path), text.clone())).chain([manifest]);
        all.push(
            Pack::from_files(&format!("pack{number}"), files.map(|(path, text)| (path, text.into_bytes()))).unwrap(),
        );
    }
    Content::load(&Packs::open(all, &PackOptions::default()).unwrap()).unwrap()
}

pub(crate) fn file(path: &'static str, json: Value) -> (&'static str, String) {
    (path, format!("{json:#}"))
}

/// The structure `Test` with the one biome `Land`, whose base height `Base` is 64.
pub(crate) fn world(biome: Value) -> Files {
    let framework = json!([{"Type": "DecimalConstants", "Entries": [{"Name": "Base", "Value": 64}]}]);
    let structure = json!({"Type": "NoiseRange", "DefaultBiome": "Land", "Framework": framework});
    vec![file("WorldStructures/Test.json", structure), file("Biomes/Land.json", biome)]
}

/// A biome of stone where a density is above 0.
pub(crate) fn stone(density: Value) -> Value {
    let materials = json!({"Type": "Solidity", "Solid": block("Rock_Stone")});
    json!({"Terrain": {"Type": "DAOTerrain", "Density": density}, "MaterialProvider": materials})
}

/// A biome of stone below y = 64, with props.
pub(crate) fn flat_with(props: Value) -> Value {
    let mut biome = stone(below(64.0));
    biome["Props"] = props;
    biome
}

/// A density that is above 0 below a height.
pub(crate) fn below(height: f64) -> Value {
    json!({"Type": "OffsetConstant", "Value": height, "Inputs": [{"Type": "Inverter", "Inputs": [{"Type": "YValue"}]}]})
}

/// The material provider of one block.
pub(crate) fn block(name: &str) -> Value {
    json!({"Type": "Constant", "Material": {"Solid": name}})
}

pub(crate) fn vector(x: impl Into<Value>, y: impl Into<Value>, z: impl Into<Value>) -> Value {
    json!({"X": x.into(), "Y": y.into(), "Z": z.into()})
}

/// An entry of `Props` with one prop at one point.
pub(crate) fn prop_at([x, y, z]: [i32; 3], prop: Value) -> Value {
    let positions = json!({"Type": "List", "Positions": [vector(x, y, z)]});
    json!({"PropDistribution": {"Type": "Constant", "Positions": positions, "Prop": prop}})
}

pub(crate) fn try_load(content: &Content, settings: &Settings) -> (Option<GraphGenerator>, Vec<Diagnostic>) {
    let mut findings = Diagnostics::new();
    let generator = GraphGenerator::load(content, settings, &mut findings);
    assert_eq!(generator.is_none(), findings.has_errors(), "{findings:#?}");
    (generator, findings.into_iter().collect())
}

pub(crate) fn load_with(content: &Content, settings: &Settings) -> GraphGenerator {
    let (generator, findings) = try_load(content, settings);
    generator.unwrap_or_else(|| panic!("{findings:#?}"))
}

/// The generator of the structure `Test`.
pub(crate) fn load(content: &Content) -> GraphGenerator {
    load_with(content, &Settings::new("Test", SEED))
}

pub(crate) fn scalar(mut settings: Settings) -> Settings {
    (settings.evaluation, settings.max_steps) = (Evaluation::Scalar, u64::MAX);
    settings
}

/// All findings about the structure `Test`.
pub(crate) fn findings(packs: &[Files]) -> Vec<Diagnostic> {
    try_load(&content(packs), &Settings::new("Test", SEED)).1
}

/// The first error about the structure `Test`, which must not load.
pub(crate) fn error(packs: &[Files]) -> Diagnostic {
    let findings = findings(packs);
    let error = findings.iter().find(|finding| finding.severity == hylith_packs::Severity::Error);
    error.unwrap_or_else(|| panic!("it loads, with {findings:#?}")).clone()
}

/// The height of the land at 0, 0.
pub(crate) fn height(packs: &[Files]) -> Option<i32> {
    load(&content(packs)).try_generate(ChunkPos::new(0, 0)).unwrap().column.height(0, 0)
}

/// The cells in which two columns differ in block, rotation, fluid type, environment or tint, described.
pub(crate) fn differences(content: &Content, pos: ChunkPos, ours: &Column, theirs: &Column) -> Vec<String> {
    let describe = |column: &Column, at: BlockPos| {
        let (block, environment) = (column.block(at), &content.environment(column.environment(at)).name);
        let rotation = if block.is_empty() { 0 } else { block.rotation.index() };
        (
            &content.block(block.id).name,
            rotation,
            &content.fluid(column.fluid(at).id).name,
            environment,
            column.tint(at.x, at.z),
        )
    };
    let mut found = Vec::new();
    for y in (0..HEIGHT).filter(|y| y % 32 == 0) {
        if ours.section(y / 32) == theirs.section(y / 32) && ours.tints() == theirs.tints() {
            continue;
        }
        for index in 0..32 * 32 * 32 {
            let at = pos.block(index % 32, y + index / 1024, index / 32 % 32);
            let (ours, theirs) = (describe(ours, at), describe(theirs, at));
            if ours != theirs {
                found.push(format!("{at}: {ours:x?}, not {theirs:x?}"));
            }
        }
    }
    found
}

#[track_caller]
pub(crate) fn assert_none(differences: &[String], subject: &str) {
    let some: Vec<_> = differences.iter().step_by(differences.len() / 12 + 1).collect();
    assert!(differences.is_empty(), "{subject}: {} cells differ, such as {some:#?}", differences.len());
}

/// The files of the sample pack, with its structure under the id `Test`.
pub(crate) fn sample() -> Files {
    vec![
        (
            "WorldStructures/Test.json",
            include_str!("../../sample/Server/HytaleGenerator/WorldStructures/Sample.json").into(),
        ),
        (
            "Biomes/Sample_Hills.json",
            include_str!("../../sample/Server/HytaleGenerator/Biomes/Sample_Hills.json").into(),
        ),
        ("Biomes/Sample_Sea.json", include_str!("../../sample/Server/HytaleGenerator/Biomes/Sample_Sea.json").into()),
        (
            "Density/Sample_Caves.json",
            include_str!("../../sample/Server/HytaleGenerator/Density/Sample_Caves.json").into(),
        ),
    ]
}
