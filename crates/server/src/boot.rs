//! Reads a server folder and opens its default world.

use std::io;
use std::path::PathBuf;
use std::sync::Arc;

use hylith_content::{Content, ContentError};
use hylith_ecs::{OrderError, OrderPriority, Phase, SystemSpec};
use hylith_net::{AuthMode, BindError};
use hylith_packs::{Diagnostic, Severity};
use hylith_storage::{UniverseDir, UniverseError, WorldDir, WorldError};
use hylith_world::{OpenError, Simulation, Workers, WorldBuilder};
use tokio::sync::watch;

use crate::permissions::Permissions;
use crate::server::Shared;
use crate::{Booted, Config, Plugin, Server, ServerScope, WorldScope, packets, systems};

/// How many findings about packs are logged in full.
const FINDINGS_SHOWN: usize = 50;

/// Why a server did not start.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum BootError {
    /// `config.json` or `permissions.json` has mistakes, which the text lists.
    #[error("{0}")]
    Settings(String),
    /// The packs cannot be opened.
    #[error(transparent)]
    Content(#[from] ContentError),
    /// The universe's folder cannot be used, or another server has it.
    #[error(transparent)]
    Universe(#[from] UniverseError),
    /// The default world's folder is refused.
    #[error(transparent)]
    WorldFolder(#[from] WorldError),
    /// The default world cannot be opened.
    #[error(transparent)]
    World(#[from] OpenError),
    /// The plugins' systems cannot be put in order.
    #[error(transparent)]
    Systems(#[from] OrderError),
    /// An address cannot be bound.
    #[error(transparent)]
    Bind(#[from] BindError),
    /// A thread cannot be started.
    #[error("cannot start a thread: {0}")]
    Threads(io::Error),
}

/// The settings of a server that do not come from its files, and its plugins.
#[must_use]
pub struct ServerBuilder {
    dir: PathBuf,
    universe: Option<PathBuf>,
    assets: Option<PathBuf>,
    mods: Vec<PathBuf>,
    auth_mode: AuthMode,
    seed: Option<i64>,
    workers: Option<Workers>,
    plugins: Vec<Box<dyn Plugin>>,
}

impl ServerBuilder {
    /// A server with no plugins, whose `config.json`, `permissions.json`, `mods/` and `universe/` are in `dir`.
    pub fn new(dir: impl Into<PathBuf>) -> Self {
        let (universe, assets, mods, auth_mode, seed, workers, plugins) = Default::default();
        Self { dir: dir.into(), universe, assets, mods, auth_mode, seed, workers, plugins }
    }

    /// Uses another folder as the universe.
    pub fn universe(self, dir: impl Into<PathBuf>) -> Self {
        Self { universe: Some(dir.into()), ..self }
    }

    /// Loads the game's `Assets.zip`, or a folder that it was unpacked into.
    pub fn assets(self, path: impl Into<PathBuf>) -> Self {
        Self { assets: Some(path.into()), ..self }
    }

    /// Adds a folder of packs, besides `mods/`.
    pub fn mods(mut self, dir: impl Into<PathBuf>) -> Self {
        self.mods.push(dir.into());
        self
    }

    /// Sets how clients prove who they are.
    pub fn auth_mode(self, auth_mode: AuthMode) -> Self {
        Self { auth_mode, ..self }
    }

    /// Sets the seed for the default world, in case that has to be made.
    pub fn seed(self, seed: i64) -> Self {
        Self { seed: Some(seed), ..self }
    }

    /// Uses these workers instead of starting threads.
    pub fn workers(self, workers: Workers) -> Self {
        Self { workers: Some(workers), ..self }
    }

    /// Adds a plugin.
    pub fn plugin(mut self, plugin: impl Plugin) -> Self {
        self.plugins.push(Box::new(plugin));
        self
    }

    /// Reads the settings and packs, locks the universe, and opens the default world or makes it. This blocks.
    pub fn boot(self) -> Result<Booted, BootError> {
        let universe = UniverseDir::open(self.universe.clone().unwrap_or_else(|| self.dir.join("universe")))?;
        let mut config = Config::load(&self.dir.join("config.json"))?;
        config.network.auth_mode = self.auth_mode;
        let permissions = Permissions::load(&self.dir.join("permissions.json"))?;
        let content = Arc::new(self.content(&config)?);

        let (additions, findings, tasks, player_store, chunk_stores) = Default::default();
        let mut scope =
            ServerScope { config: &config, content: &content, additions, findings, tasks, player_store, chunk_stores };
        self.plugins.iter().for_each(|plugin| plugin.build_server(&mut scope));
        let ServerScope { additions, findings, tasks, player_store, chunk_stores, .. } = scope;
        log_findings(content.diagnostics().iter().chain(&findings).collect());

        let workers = self.workers.clone().map_or_else(Workers::threaded, Ok).map_err(BootError::Threads)?;
        let dir = self.world_dir(&universe, &config.default_world)?;
        let store = chunk_stores.map_or_else(|| dir.chunks(), |open| open(dir.name()));
        let builder = WorldBuilder::open(dir, store, content.clone(), workers.clone())?;
        let server = Server(Arc::new(Shared {
            config,
            content,
            permissions,
            additions,
            roster: Default::default(),
            player_store: player_store.unwrap_or_else(|| universe.players()),
            default_world: builder.handle().clone(),
            workers,
            stopping: watch::Sender::new(false),
        }));
        Ok(Booted { world: self.build_world(builder, &server)?, server, tasks, universe })
    }

    fn content(&self, config: &Config) -> Result<Content, ContentError> {
        let mut options = config.packs.clone();
        options.assets.clone_from(&self.assets);
        options.mod_folders =
            Some(self.dir.join("mods")).filter(|own| own.exists()).into_iter().chain(self.mods.clone()).collect();
        Content::open(&options)
    }

    fn world_dir(&self, universe: &UniverseDir, name: &str) -> Result<WorldDir, WorldError> {
        if let Some(dir) = universe.open_world(name)? {
            return Ok(dir);
        }
        let seed = self.seed.unwrap_or_else(|| jiff::Timestamp::now().as_millisecond());
        tracing::info!("Making the world {name:?} with the seed {seed}");
        if let others @ [_, ..] = &universe.world_names()?[..] {
            tracing::warn!("The universe also has {others:?}. To play there, set Defaults.World in config.json.");
        }
        universe.create_world(name, hylith_world::new_world_config(seed))
    }

    fn build_world(&self, mut builder: WorldBuilder, server: &Server) -> Result<Simulation, OrderError> {
        builder.world_mut().insert_resource(server.clone());
        let mut scope = WorldScope { builder: &mut builder, handlers: Default::default() };
        self.plugins.iter().for_each(|plugin| plugin.build_world(&mut scope));
        let receive = SystemSpec::new(systems::PACKETS, Phase::Receive, scope.handlers.into_system());
        builder.add_system(receive.after(hylith_world::systems::TASKS));
        let flush = SystemSpec::new(systems::FLUSH, Phase::Send, packets::flush);
        builder.add_system(flush.after_with(hylith_world::systems::PUBLISH, OrderPriority(i32::MAX)));
        builder.build()
    }
}

/// Logs the gravest findings, and says how many more there are.
fn log_findings(mut findings: Vec<&Diagnostic>) {
    findings.sort_by_key(|finding| std::cmp::Reverse(finding.severity));
    for finding in findings.iter().take(FINDINGS_SHOWN) {
        match finding.severity {
            Severity::Error => tracing::error!("{}", finding.render(false)),
            Severity::Warning => tracing::warn!("{finding}"),
            _ => tracing::info!("{finding}"),
        }
    }
    if findings.len() > FINDINGS_SHOWN {
        tracing::warn!("The packs have {} more findings.", findings.len() - FINDINGS_SHOWN);
    }
}
