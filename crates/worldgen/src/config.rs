//! Chooses a generator from a world's config.

use std::sync::Arc;

use hylith_content::{Content, InternError};
use hylith_packs::form::{Form, Keys, SettingProblem, integer, read_settings, reject, string};
use hylith_packs::{Diagnostic, Diagnostics};
use serde_json::{Value, json};
use std::collections::BTreeMap;

use crate::{Generator, Terrain, flat};

/// The key under `Plugin` that selects [`Terrain`].
const TERRAIN_KEY: &str = "HylithTerrain";

/// The `WorldGen.Type` of a config that names none.
const DEFAULT_TYPE: &str = "Hytale";

/// The generators that a world's config can name by `WorldGen.Type`. The default has `Flat` and `Void`.
pub struct Generators {
    factories: BTreeMap<String, Box<Factory>>,
}

type Factory =
    dyn Fn(&mut Keys<'_>, &GeneratorContext<'_>, &mut Diagnostics) -> Option<Arc<dyn Generator>> + Send + Sync;

/// What a generator is made from, besides its settings.
#[derive(Debug, Clone, Copy)]
#[non_exhaustive]
pub struct GeneratorContext<'a> {
    /// The world's seed.
    pub seed: i64,
    /// The registries. A generator that needs them later can keep a clone.
    pub content: &'a Content,
}

/// What a world's config asks for.
pub enum Selection {
    /// The config names a generator that is registered.
    Ready {
        /// The generator.
        generator: Arc<dyn Generator>,
        /// Lines for the log about what was doubtful in the config, each naming its key.
        warnings: Vec<String>,
        /// Warnings and notes about the asset files that the generator is made from.
        findings: Vec<Diagnostic>,
    },
    /// The generator is registered, but the assets that it is made from are missing or broken. Such a world is served
    /// as stored, since wrong land stays once it is saved; see [`stopped_hint`].
    Unusable {
        /// The config's `WorldGen.Type`.
        type_name: String,
        /// What was found in the assets, errors first. There is at least one error. If its code is `no-generator`, the
        /// assets are absent.
        findings: Vec<Diagnostic>,
    },
    /// The config names a generator that is not registered. Such a world is served as stored; see [`opt_in_hint`].
    Unavailable {
        /// The config's `WorldGen.Type`.
        type_name: String,
    },
}

/// The reason why a world's config selects no generator.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum ConfigError {
    /// A key has a value that cannot be used.
    #[error("`{key}` {problem}")]
    Invalid {
        /// The path to the key, such as `WorldGen.Layers[0].To`.
        key: String,
        /// What is wrong, and what to write instead.
        problem: String,
    },
    /// The world's terrain comes from a later release, and this one would continue it with different land.
    #[error(
        "`Plugin.{TERRAIN_KEY}.Version` is {0}, but this release knows terrain only up to version {newest}; \
         update Hylith",
        newest = Terrain::VERSION
    )]
    NewerTerrain(u64),
    /// A name that no pack defines could not get a placeholder.
    #[error("`{key}`: {source}")]
    Placeholder {
        /// The path to the key.
        key: String,
        /// Why there is no placeholder.
        source: InternError,
    },
}

/// As [`Generators::select`], with only the built-in generators.
///
/// # Errors
///
/// See [`ConfigError`].
pub fn from_config(world_gen: &Value, plugin: &Value, seed: i64, content: &Content) -> Result<Selection, ConfigError> {
    Generators::default().select(world_gen, plugin, seed, content)
}

impl Default for Generators {
    fn default() -> Self {
        let mut generators = Self { factories: BTreeMap::new() };
        generators.register("Flat", flat::flat_from_config);
        generators.register("Void", flat::void_from_config);
        generators
    }
}

impl Generators {
    /// Adds a type of generator, in place of any earlier one of that name.
    ///
    /// `factory` gets the keys of the config's `WorldGen`. If it reports an error at one of them, or returns `None`,
    /// the world does not open.
    pub fn register(
        &mut self,
        type_name: &str,
        factory: impl Fn(&mut Keys<'_>, &GeneratorContext<'_>) -> Option<Arc<dyn Generator>> + Send + Sync + 'static,
    ) {
        self.register_from_assets(type_name, move |keys, context, _| factory(keys, context));
    }

    /// As [`register`](Self::register), for a generator that is made from the files of packs.
    ///
    /// `factory` also gets a list for its findings about those files. An error among them leaves the world without a
    /// generator ([`Selection::Unusable`]), but does not keep it from opening.
    pub fn register_from_assets(
        &mut self,
        type_name: &str,
        factory: impl Fn(&mut Keys<'_>, &GeneratorContext<'_>, &mut Diagnostics) -> Option<Arc<dyn Generator>>
        + Send
        + Sync
        + 'static,
    ) {
        self.factories.insert(type_name.to_owned(), Box::new(factory));
    }

    /// Builds the generator that a world's `WorldGen` and `Plugin` values name. Either may be `null`.
    ///
    /// The entry `HylithTerrain` under `Plugin` wins over `WorldGen`. A block or environment that no pack defines becomes
    /// a placeholder, with a warning.
    ///
    /// # Errors
    ///
    /// See [`ConfigError`].
    pub fn select(
        &self,
        world_gen: &Value,
        plugin: &Value,
        seed: i64,
        content: &Content,
    ) -> Result<Selection, ConfigError> {
        let (version, mut problems) = read_settings(&json!({"Plugin": plugin}), |keys| {
            keys.nested("Plugin", "the settings of plugins", |keys| {
                keys.nested(TERRAIN_KEY, "Hylith's terrain", terrain_version)
            })
        })?;
        let mut findings = Diagnostics::new();
        let generator: Arc<dyn Generator> = if plugin[TERRAIN_KEY].is_null() {
            let (type_name, more_problems) = read_world_gen(world_gen, |keys| self.type_name(keys))?;
            problems.extend(more_problems);
            // Other keys, or a key in the wrong case, show that the game's default generator was not meant.
            if type_name.is_none() && (world_gen.get("Layers").is_some() || !problems.is_empty()) {
                return Err(invalid("WorldGen.Type", "is missing; write one such as \"Type\": \"Flat\"".into()));
            }
            let type_name = type_name.unwrap_or_else(|| DEFAULT_TYPE.into());
            let Some(factory) = self.factories.get(&type_name) else {
                return Ok(Selection::Unavailable { type_name });
            };
            let context = GeneratorContext { seed, content };
            let (generator, more_problems) = read_world_gen(world_gen, |keys| factory(keys, &context, &mut findings))?;
            problems.extend(more_problems);
            if findings.has_errors() {
                let mut findings: Vec<_> = findings.into_iter().collect();
                findings.sort_by_key(|finding| std::cmp::Reverse(finding.severity));
                return Ok(Selection::Unusable { type_name, findings });
            }
            let unfit = || invalid("WorldGen", format!("has settings that the generator {type_name:?} cannot use"));
            generator.ok_or_else(unfit)?
        } else {
            let mut terrain = terrain(version, seed, content)?;
            terrain.is_void_in_vanilla = is_own_terrain(world_gen, plugin);
            Arc::new(terrain)
        };
        let warnings = problems.iter().map(ToString::to_string).collect();
        Ok(Selection::Ready { generator, warnings, findings: findings.into_iter().collect() })
    }

    /// Reads `WorldGen.Type`, and refuses a registered type in the wrong letter case.
    fn type_name(&self, keys: &mut Keys<'_>) -> Option<String> {
        let name = keys.optional("Type", string(), "the type of generator")?;
        if !self.factories.contains_key(&name)
            && let Some(known) = self.factories.keys().find(|known| known.eq_ignore_ascii_case(&name))
        {
            return reject(keys.at("Type"), "letter-case", "is in the wrong letter case", &format!("write {known:?}"));
        }
        Some(name)
    }
}

/// Runs a decoder on the keys of `WorldGen`, which may be absent.
fn read_world_gen<T>(
    world_gen: &Value,
    decode: impl FnOnce(&mut Keys<'_>) -> T,
) -> Result<(T, Vec<SettingProblem>), SettingProblem> {
    read_settings(&json!({"WorldGen": world_gen}), |keys| keys.nested("WorldGen", "the generator", decode))
}

fn terrain_version(keys: &mut Keys<'_>) -> Option<u64> {
    // `terrain` reports a wrong version, with better advice than the form has.
    keys.optional("Version", integer(1..=u64::MAX).silent(), "the version of the terrain")
}

fn terrain(version: Option<u64>, seed: i64, content: &Content) -> Result<Terrain, ConfigError> {
    let key = format!("Plugin.{TERRAIN_KEY}");
    let Some(version) = version else {
        let problem = format!("must be a terrain version; for new land write {}", Terrain::VERSION);
        return Err(invalid(&format!("{key}.Version"), problem));
    };
    if version > Terrain::VERSION.into() {
        return Err(ConfigError::NewerTerrain(version));
    }
    Terrain::of_version(version, seed, content).map_err(|source| ConfigError::Placeholder { key, source })
}

fn invalid(key: &str, problem: String) -> ConfigError {
    ConfigError::Invalid { key: key.to_owned(), problem }
}

impl From<SettingProblem> for ConfigError {
    fn from(SettingProblem { path, problem }: SettingProblem) -> Self {
        Self::Invalid { key: path, problem }
    }
}

/// The `WorldGen` and `Plugin` values of a new world. They select [`Terrain`], and vanilla takes them for `Void`.
pub fn new_world_config() -> (Value, Value) {
    (json!({"Type": "Void"}), json!({TERRAIN_KEY: {"Version": Terrain::VERSION}}))
}

/// Whether a config's `WorldGen` and `Plugin` are those of a world that Hylith generated. A world of the game's that was
/// given Hylith's terrain later keeps its own `WorldGen`.
pub fn is_own_terrain(world_gen: &Value, plugin: &Value) -> bool {
    world_gen["Type"] == "Void" && !plugin[TERRAIN_KEY].is_null()
}

/// The line for the log that explains [`Selection::Unavailable`], and how to get new land nevertheless.
pub fn opt_in_hint(type_name: &str) -> String {
    format!(
        "Hylith does not have the generator {type_name:.100}, so this world ends where its stored land ends. {}",
        how_to_opt_in(),
        type_name = format!("{type_name:?}"),
    )
}

/// The line for the log that explains [`Selection::Unusable`]. The findings name the cause.
pub fn stopped_hint(type_name: &str) -> String {
    format!(
        "the generator {type_name:?} cannot run on these assets, so this world ends where its stored land ends. {}",
        how_to_opt_in()
    )
}

fn how_to_opt_in() -> String {
    format!(
        "To continue it with Hylith's terrain, which leaves seams, put \"{TERRAIN_KEY}\": {{\"Version\": {}}} under \
         \"Plugin\" in the world's config.json",
        Terrain::VERSION,
    )
}

impl std::fmt::Debug for Selection {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Ready { warnings, .. } => f.debug_struct("Ready").field("warnings", warnings).finish_non_exhaustive(),
            Self::Unusable { type_name, findings } => {
                f.debug_struct("Unusable").field("type_name", type_name).field("findings", findings).finish()
            }
            Self::Unavailable { type_name } => f.debug_struct("Unavailable").field("type_name", type_name).finish(),
        }
    }
}
