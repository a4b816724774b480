//! Chooses a generator from a world's config.

use std::sync::Arc;

use glam::DVec3;
use hylith_content::{Color, Content, InternError};
use hylith_packs::did_you_mean;
use hylith_voxel::{BlockId, Column, EnvironmentId, HEIGHT};
use serde_json::{Value, json};

use crate::flat::{Flat, Stack};
use crate::{Generator, Terrain};

/// The key under `Plugin` that selects [`Terrain`].
const TERRAIN_KEY: &str = "HylithTerrain";
const MOST_LAYERS: usize = 4096;

/// What a world's config asks for.
pub enum Selection {
    /// A generator that Hylith has.
    Ready {
        /// The generator.
        generator: Arc<dyn Generator>,
        /// Lines for the log about what was doubtful in the config, each naming its key.
        warnings: Vec<String>,
    },
    /// A generator that Hylith lacks. Such a world is served as stored; see [`opt_in_hint`].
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

/// Builds the generator that a world's `WorldGen` and `Plugin` values name. Either may be `null`.
///
/// The entry `HylithTerrain` under `Plugin` wins over `WorldGen`. A block or environment that no pack defines becomes
/// a placeholder, with a warning.
///
/// # Errors
///
/// See [`ConfigError`].
pub fn from_config(world_gen: &Value, plugin: &Value, seed: i64, content: &Content) -> Result<Selection, ConfigError> {
    let mut reader = Reader { content, warnings: Vec::new() };
    let terrain = reader.member(&Key { path: "Plugin".into(), value: plugin }, TERRAIN_KEY)?;
    let world_gen = Key { path: "WorldGen".into(), value: world_gen };
    let generator: Arc<dyn Generator> = if terrain.value.is_null() {
        let kind = reader.member(&world_gen, "Type")?;
        match kind.text()? {
            Some("Flat") => Arc::new(reader.flat(&world_gen)?),
            Some("Void") => Arc::new(reader.void(&world_gen)?),
            Some(other) if ["flat", "void"].contains(&&*other.to_lowercase()) => {
                return Err(kind.invalid("is in the wrong letter case; write \"Flat\" or \"Void\""));
            }
            None if world_gen.value.get("Layers").is_some() || !reader.warnings.is_empty() => {
                return Err(kind.invalid("is missing; write one such as \"Type\": \"Flat\""));
            }
            other => return Ok(Selection::Unavailable { type_name: other.unwrap_or("Hytale").to_owned() }),
        }
    } else {
        let version = reader.member(&terrain, "Version")?;
        match version.value.as_u64() {
            Some(newer) if newer > Terrain::VERSION.into() => return Err(ConfigError::NewerTerrain(newer)),
            Some(known @ 1..) => {
                let mut land =
                    Terrain::of_version(known, seed, content).map_err(|source| terrain.no_placeholder(source))?;
                land.is_void_to_the_game = is_own_terrain(world_gen.value, plugin);
                Arc::new(land)
            }
            _ => {
                return Err(
                    version.invalid(format!("must be a terrain version; for new land write {}", Terrain::VERSION))
                );
            }
        }
    };
    Ok(Selection::Ready { generator, warnings: reader.warnings })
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
        "Hylith does not have the generator {type_name:.100}, so this world ends where its stored land ends. To \
         continue it with Hylith's terrain, which leaves seams, put \"{TERRAIN_KEY}\": {{\"Version\": {}}} under \
         \"Plugin\" in the world's config.json",
        Terrain::VERSION,
        type_name = format!("{type_name:?}"),
    )
}

impl std::fmt::Debug for Selection {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Ready { warnings, .. } => f.debug_struct("Ready").field("warnings", warnings).finish_non_exhaustive(),
            Self::Unavailable { type_name } => f.debug_struct("Unavailable").field("type_name", type_name).finish(),
        }
    }
}

/// A value of the config, which is `null` where it is absent, and the way to it.
struct Key<'a> {
    path: String,
    value: &'a Value,
}

impl<'a> Key<'a> {
    fn text(&self) -> Result<Option<&'a str>, ConfigError> {
        self.optional("text in quotes", Value::as_str)
    }

    fn optional<T>(&self, wanted: &str, read: impl FnOnce(&'a Value) -> Option<T>) -> Result<Option<T>, ConfigError> {
        if self.value.is_null() {
            return Ok(None);
        }
        read(self.value)
            .map(Some)
            .ok_or_else(|| self.invalid(format!("must be {wanted}, but is {:.100}", self.value.to_string())))
    }

    fn invalid(&self, problem: impl Into<String>) -> ConfigError {
        ConfigError::Invalid { key: self.path.clone(), problem: problem.into() }
    }

    fn no_placeholder(&self, source: InternError) -> ConfigError {
        ConfigError::Placeholder { key: self.path.clone(), source }
    }
}

struct Reader<'a> {
    content: &'a Content,
    warnings: Vec<String>,
}

impl Reader<'_> {
    fn flat(&mut self, config: &Key<'_>) -> Result<Flat, ConfigError> {
        let layers = self.member(config, "Layers")?;
        let default = vec![json!({"From": 0, "To": 1, "BlockType": "Soil_Grass"})];
        let list = layers.optional("a list of layers", Value::as_array)?.unwrap_or(&default);
        if list.len() > MOST_LAYERS {
            return Err(layers.invalid(format!("has more than {MOST_LAYERS} layers; merge some")));
        }
        let mut stack: Stack = [(BlockId::EMPTY, EnvironmentId::UNKNOWN); HEIGHT as usize];
        for (index, value) in list.iter().enumerate() {
            let layer = Key { path: format!("{}[{index}]", layers.path), value };
            let (from, to) = (self.member(&layer, "From")?, self.member(&layer, "To")?);
            let height = |key: &Key<'_>| {
                key.optional("a whole number", |value| Some(value.as_f64().filter(|y| y.fract() == 0.0)? as i64))
            };
            let (bottom, end) = (height(&from)?.unwrap_or(i64::MIN), height(&to)?.unwrap_or(i64::MAX));
            if end <= bottom {
                return Err(to.invalid(format!(
                    "is {end}, but must be above `From` ({bottom}): it is the first height after the layer"
                )));
            }
            let cell = (self.block(&layer)?, self.environment(&layer, "Unknown")?);
            let clip = |y: i64| y.clamp(0, HEIGHT.into()) as usize;
            stack[clip(bottom)..clip(end)].fill(cell);
        }
        let tint = self.tint(config)?.unwrap_or(Column::DEFAULT_TINT);
        Ok(Flat::new(&stack, tint, DVec3::new(0.0, 81.0, 0.0), self.content))
    }

    fn void(&mut self, config: &Key<'_>) -> Result<Flat, ConfigError> {
        let stack = [(BlockId::EMPTY, self.environment(config, "Default")?); HEIGHT as usize];
        Ok(Flat::new(&stack, self.tint(config)?.unwrap_or(0), DVec3::Y, self.content))
    }

    fn tint(&mut self, config: &Key<'_>) -> Result<Option<u32>, ConfigError> {
        let color = |value: &Value| Color::parse(value.as_str()?).map(Color::argb);
        self.member(config, "Tint")?.optional("a colour such as \"#5b9e28\"", color)
    }

    fn block(&mut self, layer: &Key<'_>) -> Result<BlockId, ConfigError> {
        let (key, content) = (self.member(layer, "BlockType")?, self.content);
        let name = key.text()?.unwrap_or("Empty");
        if let Some(id) = content.block_id(name).filter(|&id| !content.block(id).is_placeholder) {
            return Ok(id);
        }
        self.undefined(&key, name, content.block_names());
        content.intern_block(name).map_err(|source| key.no_placeholder(source))
    }

    fn environment(&mut self, owner: &Key<'_>, default: &str) -> Result<EnvironmentId, ConfigError> {
        let (key, content) = (self.member(owner, "Environment")?, self.content);
        let name = key.text()?.unwrap_or(default);
        if let Some(id) = content.environment_id(name).filter(|&id| !content.environment(id).is_placeholder) {
            return Ok(id);
        }
        self.undefined(&key, name, content.environment_names());
        content.intern_environment(name).map_err(|source| key.no_placeholder(source))
    }

    fn undefined<'a>(&mut self, key: &Key<'_>, name: &str, known: impl Iterator<Item = &'a str>) {
        let help = did_you_mean(name, known.filter(|&other| other != name));
        let help = help.as_deref().unwrap_or(self.content.packs().missing_asset_help());
        let warning = format!(
            "`{}`: no pack defines {name:?}, so a placeholder keeps the name; {}",
            key.path,
            help.escape_debug()
        );
        self.warnings.push(warning);
    }

    /// A member of an object. One whose key is in another letter case is ignored, as vanilla ignores it.
    fn member<'a>(&mut self, owner: &Key<'a>, name: &str) -> Result<Key<'a>, ConfigError> {
        let (members, path) = (owner.optional("an object", Value::as_object)?, format!("{}.{name}", owner.path));
        let mut keys = members.into_iter().flat_map(|members| members.keys());
        if let Some(other) = keys.find(|other| *other != name && other.eq_ignore_ascii_case(name)) {
            self.warnings.push(format!("`{}.{other}` is not used; did you mean `{name}`?", owner.path));
        }
        Ok(Key { path, value: &owner.value[name] })
    }
}
