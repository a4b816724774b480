//! Reads a server folder and opens its default world.

use std::io;
use std::path::PathBuf;
use std::sync::Arc;

use hylith_auth::{Account, AuthOptions};
use hylith_content::{Content, ContentError, PackOptions, Recording};
use hylith_net::{AuthMode, BindError, Trace};
use hylith_packs::{Diagnostic, Severity};
use hylith_storage::{UniverseDir, UniverseError, WorldDir};
use hylith_world::{Saver, Workers};
use tokio::sync::watch;

use crate::access::{self, Access};
use crate::reload::{ContentSnapshot, ReloadState};
use crate::running::ShutdownGuard;
use crate::server::Shared;
use crate::worlds::{self, Worlds};
use crate::{
    BackupSettings, Booted, Config, Plugin, PluginList, Server, ServerScope, WorldsError, backup, first_backup, memory,
    operator_file,
};

/// How many findings about packs are logged in full.
const MAX_FINDINGS_LOGGED: usize = 50;

/// Why a server did not start.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum BootError {
    /// A file of the operator's, such as `config.json`, has mistakes, which the text lists.
    #[error("{0}")]
    Settings(String),
    /// The packs cannot be opened.
    #[error(transparent)]
    Content(#[from] ContentError),
    /// The universe's folder cannot be used, or another server has it.
    #[error(transparent)]
    Universe(#[from] UniverseError),
    /// The default world cannot be opened.
    #[error(transparent)]
    World(#[from] WorldsError),
    /// Tokens that were passed in are refused.
    #[error(transparent)]
    Auth(#[from] hylith_auth::OpenError),
    /// An address cannot be bound.
    #[error(transparent)]
    Bind(#[from] BindError),
    /// A universe that Hylith did not make could not be backed up.
    #[error(
        "Hylith backs up a universe before it first writes to it, and that failed: {0}. The universe is unchanged. \
         Choose another place with --backup-dir, or pass --skip-first-backup if you have a copy"
    )]
    FirstBackup(hylith_care::BackupError),
    /// A thread cannot be started.
    #[error("cannot start a thread: {0}")]
    Threads(io::Error),
}

type BackupOverride = Box<dyn FnOnce(&mut BackupSettings)>;

/// The settings of a server that do not come from its files, and its plugins.
#[must_use]
pub struct ServerBuilder {
    dir: PathBuf,
    universe: Option<PathBuf>,
    assets: Option<PathBuf>,
    mods: Vec<PathBuf>,
    recording: Option<PathBuf>,
    content: Option<Content>,
    auth_mode: AuthMode,
    auth: AuthOptions,
    seed: Option<i64>,
    workers: Option<Workers>,
    plugins: PluginList,
    backup: Option<BackupOverride>,
    first_backup: bool,
    allow_op: bool,
    watches_files: bool,
    trace: Option<Trace>,
    memory_budget: Option<u64>,
}

impl ServerBuilder {
    /// A server with no plugins, whose `config.json`, `permissions.json`, `mods/` and `universe/` are in `dir`.
    pub fn new(dir: impl Into<PathBuf>) -> Self {
        Self {
            dir: dir.into(),
            universe: None,
            assets: None,
            mods: Vec::new(),
            recording: None,
            content: None,
            auth_mode: AuthMode::default(),
            auth: AuthOptions::default(),
            seed: None,
            workers: None,
            plugins: PluginList::default(),
            backup: None,
            first_backup: true,
            allow_op: false,
            watches_files: true,
            trace: None,
            memory_budget: None,
        }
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

    /// Sends clients the recording in this folder, which must exist, instead of one in `recording/`.
    pub fn recording(self, dir: impl Into<PathBuf>) -> Self {
        Self { recording: Some(dir.into()), ..self }
    }

    /// Runs with this content, instead of opening the base game, the mods folders and a recording.
    pub fn content(self, content: Content) -> Self {
        Self { content: Some(content), ..self }
    }

    /// Sets how clients prove who they are.
    pub fn auth_mode(self, auth_mode: AuthMode) -> Self {
        Self { auth_mode, ..self }
    }

    /// Sets how the server signs in, for the authenticated mode.
    pub fn auth(self, auth: AuthOptions) -> Self {
        Self { auth, ..self }
    }

    /// Sets the seed for the default world, in case that has to be made.
    pub fn seed(self, seed: i64) -> Self {
        Self { seed: Some(seed), ..self }
    }

    /// Uses these workers instead of starting threads.
    pub fn workers(self, workers: Workers) -> Self {
        Self { workers: Some(workers), ..self }
    }

    /// Overrules what `config.json` says about backups.
    pub fn backup(self, change: impl FnOnce(&mut BackupSettings) + 'static) -> Self {
        Self { backup: Some(Box::new(change)), ..self }
    }

    /// Sets whether a universe that Hylith did not make is backed up before the first write to it. By default it is.
    pub fn first_backup(self, first_backup: bool) -> Self {
        Self { first_backup, ..self }
    }

    /// Sets whether any player may make themselves an operator with `/op self`.
    pub fn allow_op(self, allow_op: bool) -> Self {
        Self { allow_op, ..self }
    }

    /// Sets whether a listening server reloads when a file below a mods folder is saved. By default it does.
    pub fn watch_files(self, watches_files: bool) -> Self {
        Self { watches_files, ..self }
    }

    /// Writes down the packets of every connection.
    pub fn trace(self, trace: Trace) -> Self {
        Self { trace: Some(trace), ..self }
    }

    /// Has the server keep its resident memory under this many bytes, by giving up view distance and then new players.
    /// The default is half of the machine's memory, or 85% of the cgroup's limit where there is one.
    pub fn memory_budget(self, bytes: u64) -> Self {
        Self { memory_budget: Some(bytes), ..self }
    }

    /// The mistakes in the operator's files. Any that is an error would stop the boot. This writes nothing.
    pub fn check_settings(&self) -> Vec<Diagnostic> {
        access::examine(&self.dir).into_iter().collect()
    }

    /// Whether the boot would [back up the universe](Self::first_backup). This writes nothing.
    pub fn is_first_backup_due(&self) -> bool {
        self.first_backup && first_backup::is_due(&self.universe_dir())
    }

    /// The files of the server's folder that its backups hold beside the universe. Some may not exist.
    pub fn settings_files(&self) -> Vec<PathBuf> {
        access::settings_files(&self.dir)
    }

    /// The backup settings that the server would run with. This writes nothing.
    pub fn into_backup_settings(mut self) -> Result<BackupSettings, BootError> {
        let mut settings = operator_file::peek(&self.dir.join(Config::FILE), Config::decode)?.backup;
        self.complete_backup_settings(&mut settings);
        Ok(settings)
    }

    /// Adds to what `config.json` says: the settings files, the caller's changes, and the folder's full path.
    fn complete_backup_settings(&mut self, settings: &mut BackupSettings) {
        settings.policy.settings = self.settings_files();
        if let Some(change) = self.backup.take() {
            change(settings);
        }
        settings.policy.dir = self.dir.join(&settings.policy.dir);
    }

    fn universe_dir(&self) -> PathBuf {
        self.universe.clone().unwrap_or_else(|| self.dir.join("universe"))
    }

    /// Adds a plugin.
    pub fn plugin(mut self, plugin: impl Plugin) -> Self {
        self.plugins.add(plugin);
        self
    }

    /// Sets all the plugins at once, in the place of any that were added.
    pub fn plugins(mut self, plugins: PluginList) -> Self {
        self.plugins = plugins;
        self
    }

    /// Reads the settings and packs, locks the universe, and opens every world in it. The default one is made if it is
    /// missing. Any other that cannot be opened is logged and left out. This blocks.
    pub fn boot(mut self) -> Result<Booted, BootError> {
        let universe = Arc::new(UniverseDir::open(self.universe_dir())?);
        let mut config = Config::load(&self.dir.join("config.json"))?;
        (config.network.auth_mode, config.network.trace) = (self.auth_mode, self.trace.take());
        config.memory_budget = memory::choose_budget(self.memory_budget);
        if self.auth_mode == AuthMode::Authenticated {
            config.network.account = Some(Account::open(self.auth.clone(), self.dir.join("credentials.json"))?);
        }
        self.complete_backup_settings(&mut config.backup);
        let own_mods = if self.content.is_none() { Some(self.dir.join("mods")) } else { None };
        let content = Arc::new(match self.content.take() {
            Some(content) => content,
            None => self.open_content(&config)?,
        });
        first_backup::make(universe.path(), &config.backup.policy, self.first_backup)?;
        // Last, so that a boot which fails leaves the whitelist as the game's own server needs it.
        access::migrate_whitelist(&self.dir)?;
        config.require_join_permission =
            operator_file::peek(&self.dir.join(Config::FILE), Config::decode)?.require_join_permission;
        let access = Access::load(&self.dir, &config, self.allow_op)?;

        let ((registrations, findings, tasks), player_store) = (Default::default(), universe.journal().players());
        let mut scope =
            ServerScope { config: &config, content: &content, registrations, findings, tasks, player_store };
        let plugins = self.plugins.instances();
        plugins.iter().for_each(|plugin| plugin.build_server(&mut scope));
        if config.backup.enabled {
            scope.add_task(backup::run_periodic_backups);
        }
        scope.add_task(worlds::retry_save_of_failed_default_world);
        let ServerScope { mut registrations, findings, tasks, player_store, .. } = scope;
        registrations.findings = findings.into_iter().collect();
        let snapshot = ContentSnapshot::new(content.clone(), None, &registrations);
        log_findings(snapshot.findings.iter().collect());

        let workers = self.workers.map_or_else(Workers::threaded, Ok).map_err(BootError::Threads)?;
        let guard = ShutdownGuard(Server(
            Arc::new(Shared {
                config,
                snapshot: Arc::new(snapshot).into(),
                reload_state: ReloadState::new(&content).into(),
                own_mods,
                access,
                registrations,
                sessions: Default::default(),
                player_store,
                addresses: Default::default(),
                plugins,
                worlds: Worlds::new(universe.clone()),
                saver: Saver::new(workers.clone(), universe.journal().clone()),
                workers,
                is_backing_up: false.into(),
                zipping: Default::default(),
                wants_restart: false.into(),
                stopping: watch::Sender::new(false),
            }),
            None,
        ));
        guard.0.connect_saver();
        let default = &guard.0.config().default_world;
        guard.0.open(default, |universe, name| default_dir(&guard.0, universe, name, self.seed))?;
        for name in universe
            .world_names()
            .map_err(WorldsError::from)?
            .iter()
            .filter(|name| name.to_lowercase() != default.to_lowercase())
        {
            open_other(&guard.0, &universe, name)
                .unwrap_or_else(|error| tracing::error!("The world {name:?} is left out: {error}"));
        }
        Ok(Booted { worlds: Vec::new(), tasks, watches_files: self.watches_files, guard })
    }

    /// The packs that this server would open, which a recording is keyed by. This writes nothing.
    pub fn pack_options(&self) -> Result<PackOptions, BootError> {
        Ok(self.with_folders(Config::pack_options(&self.dir.join("config.json"))?))
    }

    fn with_folders(&self, mut options: PackOptions) -> PackOptions {
        options.assets.clone_from(&self.assets);
        options.mod_folders.clone_from(&self.mods);
        if self.dir.join("mods").exists() {
            options.mod_folders.insert(0, self.dir.join("mods"));
        }
        options
    }

    fn open_content(&self, config: &Config) -> Result<Content, ContentError> {
        let (options, own) = (self.with_folders(config.packs.clone()), self.dir.join(Recording::FOLDER));
        let Some(dir) = self.recording.as_ref().or(if Recording::exists(&own) { Some(&own) } else { None }) else {
            if self.auth_mode == AuthMode::Authenticated {
                tracing::warn!(
                    "There is no recording. Real clients need one, and may crash while they load without it. To take \
                     one from the game's own server, run `{}`",
                    Recording::command(&own, &options)
                );
            }
            return Content::open(&options);
        };
        let content = Content::open_recorded(&options, dir)?;
        if let Some(Recording { blocks, items, common_files, .. }) = content.recording() {
            tracing::info!("Using the recording in {dir:?}: {blocks} blocks, {items} items, {common_files} files.");
        }
        Ok(content)
    }
}

fn default_dir(
    server: &Server,
    universe: &UniverseDir,
    name: &str,
    seed: Option<i64>,
) -> Result<WorldDir, WorldsError> {
    if let Some(dir) = universe.open_world(name)? {
        if dir.config().switches().delete_on_universe_start {
            tracing::warn!("DeleteOnUniverseStart is ignored for the default world.");
        }
        return Ok(dir);
    }
    let seed = seed.unwrap_or_else(|| jiff::Timestamp::now().as_millisecond());
    tracing::info!("Making the world {name:?} with the seed {seed}");
    if let others @ [_, ..] = &universe.world_names()?[..] {
        tracing::warn!("The universe also has {others:?}. To start players there, set Defaults.World in config.json.");
    }
    Ok(universe.create_world(name, server.new_default_config(seed))?)
}

fn open_other(server: &Server, universe: &UniverseDir, name: &str) -> Result<(), WorldsError> {
    match universe.open_world(name)? {
        Some(dir) if dir.config().switches().delete_on_universe_start => worlds::delete(universe, name),
        Some(dir) => _ = server.open(name, |_, _| Ok(dir))?,
        None => {}
    }
    Ok(())
}

/// Logs the most severe findings, and says how many more there are.
pub(crate) fn log_findings(mut findings: Vec<&Diagnostic>) {
    findings.sort_by_key(|finding| std::cmp::Reverse(finding.severity));
    for finding in findings.iter().take(MAX_FINDINGS_LOGGED) {
        match finding.severity {
            Severity::Error => tracing::error!("{}", finding.render(false)),
            Severity::Warning => tracing::warn!("{finding}"),
            _ => tracing::info!("{finding}"),
        }
    }
    if findings.len() > MAX_FINDINGS_LOGGED {
        tracing::warn!("The packs have {} more findings.", findings.len() - MAX_FINDINGS_LOGGED);
    }
}
