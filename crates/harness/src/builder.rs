//! The folder and the plugins of a test server.

use std::fs;
use std::path::{Path, PathBuf};

use hylith_bot::Profile;
use hylith_content::Content;
use hylith_net::AuthMode;
use hylith_play::PlayPlugin;
use hylith_server::{BootError, Booted, Plugin, PluginList, ServerBuilder, ServerCommands, ServerScope};
use hylith_world::Workers;
use serde_json::{Value, json};
use tempfile::TempDir;

use crate::Harness;

/// Prepares a server in a scratch folder. Its world has Hylith's terrain with the seed 1, unless it is given another.
#[must_use]
pub struct HarnessBuilder {
    dir: TempDir,
    operators: serde_json::Map<String, Value>,
    plugins: PluginList,
    assets: Option<PathBuf>,
    packs: Vec<PathBuf>,
}

impl HarnessBuilder {
    pub(crate) fn minimal() -> Self {
        let mut plugins = PluginList::default();
        plugins.add(ServerCommands);
        plugins.require::<PlayPlugin>();
        Self {
            dir: tempfile::tempdir().expect("a scratch folder can be made"),
            operators: Default::default(),
            plugins,
            assets: None,
            packs: Vec::new(),
        }
    }

    /// Adds the rest of the plugins that `hylith::server` has.
    pub(crate) fn with_default_plugins(mut self) -> Self {
        self.plugins.require::<GameGenerators>();
        self.plugins.require::<hylith_blocks::BlocksPlugin>();
        self.plugins.require::<hylith_interactions::InteractionsPlugin>();
        self.plugins.require::<hylith_crafting::CraftingPlugin>();
        self.plugins.require::<hylith_farming::FarmingPlugin>();
        self.plugins.require::<hylith_npc::NpcPlugin>();
        self.plugins.require::<hylith_spawning::SpawningPlugin>();
        self.plugins.require::<hylith_builder::BuilderPlugin>();
        self.plugins.require::<hylith_map::MapPlugin>();
        self.plugins.require::<hylith_editor::EditorPlugin>();
        self.plugins.require::<hylith_script::ScriptPlugin>();
        self
    }

    /// The server's folder.
    pub fn dir(&self) -> &Path {
        self.dir.path()
    }

    /// Writes a file, at a path below the server's folder.
    pub fn file(self, path: &str, contents: impl ToString) -> Self {
        let path = self.dir().join(path);
        fs::create_dir_all(path.parent().unwrap_or(&path))
            .and_then(|()| fs::write(&path, contents.to_string()))
            .expect("the file can be written");
        self
    }

    /// Loads a pack from elsewhere, besides those in the server's own `mods`.
    pub fn pack(mut self, path: impl Into<PathBuf>) -> Self {
        self.packs.push(path.into());
        self
    }

    /// Sets the default world's `config.json`.
    pub fn world_config(self, config: &Value) -> Self {
        self.file("universe/worlds/default/config.json", config)
    }

    /// Makes the world one layer of grass at y 0, with the spawn point on it at 0.5 1 0.5.
    pub fn flat(self) -> Self {
        let spawn = json!({"Id": "Global", "SpawnPoint": {"X": 0.5, "Y": 1, "Z": 0.5}});
        self.world_config(&json!({"Version": 4, "Seed": 1, "WorldGen": {"Type": "Flat"}, "SpawnProvider": spawn}))
    }

    /// Uses a base game in the place of the starter pack.
    pub fn assets(self, path: impl Into<PathBuf>) -> Self {
        Self { assets: Some(path.into()), ..self }
    }

    /// Gives the player of this name every permission.
    pub fn operator(mut self, name: &str) -> Self {
        self.operators.insert(Profile::named(name).uuid.to_string(), json!({"groups": ["hytale:Admin"]}));
        let permissions = json!({"users": self.operators});
        self.file("permissions.json", permissions)
    }

    /// Adds a plugin, after Hylith's own. One of Hylith's own takes the place of its default. It outlives a restart.
    pub fn plugin(mut self, plugin: impl Plugin) -> Self {
        self.plugins.add(plugin);
        self
    }

    /// Boots the server.
    pub fn start(self) -> Harness {
        self.try_start().unwrap_or_else(|error| panic!("the server did not boot: {error}"))
    }

    /// Boots the server, or tells why it cannot.
    pub fn try_start(self) -> Result<Harness, BootError> {
        Ok(Harness::new(self.boot()?, self))
    }

    fn boot(&self) -> Result<Booted, BootError> {
        let mut server =
            ServerBuilder::new(self.dir()).auth_mode(AuthMode::Insecure).seed(1).workers(Workers::inline());
        if let Some(assets) = &self.assets {
            server = server.assets(assets);
        }
        if !self.packs.is_empty() {
            let mut options = server.pack_options()?;
            options.packs.clone_from(&self.packs);
            server = server.content(Content::open(&options)?);
        }
        server.plugins(self.plugins.clone()).boot()
    }
}

/// The plugin of this name that `hylith` has, which lies above this crate.
#[derive(Default)]
struct GameGenerators;

impl Plugin for GameGenerators {
    fn build_server(&self, server: &mut ServerScope<'_>) {
        hylith_worldgen_zones::register(server.generators_mut());
        hylith_worldgen_graph::register(server.generators_mut());
    }
}
