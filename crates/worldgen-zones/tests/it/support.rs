//! Generators made of the sample pack and a mod.

use std::path::{Path, PathBuf};

use hylith_content::{Content, PackOptions};
use hylith_packs::{Diagnostic, Diagnostics};
use hylith_voxel::{BlockPos, ChunkPos};
use hylith_worldgen::{GeneratedColumn, Generator};
use hylith_worldgen_zones::{Settings, ZoneGenerator};
use serde_json::{Value, json};
use tempfile::TempDir;

/// The height of the ground in a [`flat`](Setup::flat) world.
pub(crate) const GROUND: i32 = 63;

pub(crate) fn in_crate(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}

/// A mod on top of the sample pack.
pub(crate) struct Setup {
    folder: TempDir,
    pub(crate) options: PackOptions,
    pub(crate) settings: Settings,
}

/// A generator that has loaded.
pub(crate) struct World {
    pub(crate) generator: ZoneGenerator,
    pub(crate) content: Content,
    pub(crate) findings: Diagnostics,
}

impl Setup {
    pub(crate) fn sample() -> Self {
        let (folder, mut options) = (tempfile::tempdir().unwrap(), PackOptions::default());
        (options.assets, options.packs) = (Some(in_crate("sample")), vec![folder.path().into()]);
        let setup = Self { folder, options, settings: Settings::new(7) };
        setup.pack_file("manifest.json", r#"{"Group": "Test", "Name": "Mod"}"#);
        setup
    }

    /// One zone `Flat` everywhere, of one biome: stone up to [`GROUND`], with these further keys.
    pub(crate) fn flat(keys: Value) -> Self {
        let setup = Self::sample();
        let half = json!({"NoiseType": "CONSTANT", "Value": 0});
        let noise = json!({"Continent": half, "Temperature": half, "Intensity": half});
        setup.file("Mask.json", json!({"Noise": noise, "Climate": {"Climates": [{"Color": "#000000"}]}}));
        setup.file("Zones.json", json!({"GridGenerator": {}, "MaskMapping": {"#000000": "Flat"}}));
        setup.file("Zones/Flat/Zone.json", json!({"BiomeGenerator": {"GridGenerator": {"Scale": 0.05}}}));
        setup.file("Zones/Flat/Tile.Flat.json", flat_biome(keys));
        setup
    }

    pub(crate) fn pack_file(&self, path: &str, contents: impl AsRef<[u8]>) {
        let path = self.folder.path().join(path);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(path, contents).unwrap();
    }

    /// A file in the generator's folder.
    pub(crate) fn file(&self, path: &str, contents: impl ToString) {
        self.pack_file(&format!("Server/World/Default/{path}"), contents.to_string());
    }

    pub(crate) fn prefab(&self, path: &str, prefab: Value) {
        self.pack_file(&format!("Server/Prefabs/{path}.prefab.json"), prefab.to_string());
    }

    pub(crate) fn try_load(&self) -> Result<World, Box<Diagnostic>> {
        let (content, mut findings) = (Content::open(&self.options).unwrap(), Diagnostics::new());
        let generator = ZoneGenerator::load(&content, &self.settings, &mut findings);
        assert_eq!(generator.is_none(), findings.has_errors());
        let generator = generator.ok_or_else(|| findings.last().unwrap().clone())?;
        Ok(World { generator, content, findings })
    }

    pub(crate) fn load(&self) -> World {
        self.try_load().unwrap_or_else(|error| panic!("{error}"))
    }

    pub(crate) fn error(&self) -> Diagnostic {
        *self.try_load().err().unwrap()
    }
}

pub(crate) fn flat_biome(keys: Value) -> Value {
    let terrain = json!({"Positions": [GROUND, GROUND + 1], "Values": [1, 0]});
    let mut biome = json!({"TerrainHeightThreshold": terrain, "Layers": {"Default": "Rock_Stone"}});
    biome.as_object_mut().unwrap().extend(keys.as_object().unwrap().clone());
    biome
}

impl World {
    pub(crate) fn chunk(&self, x: i32, z: i32) -> GeneratedColumn {
        self.generator.try_generate(ChunkPos::new(x, z)).unwrap()
    }

    pub(crate) fn block(&self, x: i32, y: i32, z: i32) -> &str {
        let at = BlockPos::new(x, y, z);
        &self.content.block(self.generator.try_generate(at.chunk()).unwrap().column.block_id(at)).name
    }

    /// The cells at an x and z as runs from the bottom up, each with the height at which it ends. The sky is left out.
    pub(crate) fn stack(&self, x: i32, z: i32) -> String {
        let column = self.generator.try_generate(BlockPos::new(x, 0, z).chunk()).unwrap().column;
        let name = |y| {
            let (at, content) = (BlockPos::new(x, y, z), &self.content);
            let names = [&content.block(column.block_id(at)).name, &content.fluid(column.fluid(at).id).name];
            let names: Vec<&str> = names.into_iter().map(String::as_str).filter(|&name| name != "Empty").collect();
            if names.is_empty() { "air".to_owned() } else { names.join("+") }
        };
        let ends = (0..320).filter(|&y| name(y) != name(y + 1));
        ends.map(|y| format!("{} {y}", name(y))).collect::<Vec<_>>().join(", ")
    }
}

pub(crate) fn assert_same(first: &GeneratedColumn, second: &GeneratedColumn, what: impl std::fmt::Debug) {
    assert!(first.column == second.column, "the cells differ: {what:?}");
    assert_eq!((&first.entities, &first.block_entities), (&second.entities, &second.block_entities), "{what:?}");
}
