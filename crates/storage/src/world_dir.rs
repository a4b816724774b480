//! The folder of one world.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::{fmt, io};

use parking_lot::Mutex;
use serde_json::Value;

use crate::config::{Provider, provider};
use crate::disk::{Disk, OsDisk};
use crate::field::Field;
use crate::region::RegionStore;
use crate::{ChunkStore, EmptyStore, JsonFile, KeyError, LoadError, ReadError, WorldConfig, WriteError};
use crate::{read_json, write_json};

/// The name of a world's config.
const CONFIG: &str = "config.json";
/// The config of an instance template, which is JSON in spite of its name.
const INSTANCE: &str = "instance.bson";
/// The longest name of a world or a resource, in bytes.
const MAX_NAME: usize = 128;

/// A world's config, chunks and resources. Clones share them.
#[derive(Clone)]
pub struct WorldDir(Arc<Inner>);

struct Inner {
    path: PathBuf,
    name: String,
    config: WorldConfig,
    config_fallback: Option<ReadError>,
    /// None if the world stores no chunks.
    regions: Option<Arc<RegionStore>>,
    keeps_resources: bool,
    /// Held while a JSON file is read or replaced.
    files: Mutex<()>,
}

/// Why a world's folder or one of its files was refused.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum WorldError {
    /// The folder holds neither a config nor chunks.
    #[error("there is no world in {}; a world's folder holds config.json and chunks/", path.display())]
    NotFound {
        /// The folder.
        path: PathBuf,
    },
    /// A new world was to be made where one is.
    #[error("there is already a world in {}; choose another name", path.display())]
    Exists {
        /// The folder.
        path: PathBuf,
    },
    /// Another Hylith has the world open, or this one has under another name.
    #[error("the world in {} is already in use. Is its folder a link to a world that another server has?", path.display())]
    Locked {
        /// The folder.
        path: PathBuf,
    },
    /// The folder holds chunks, but its config is gone.
    #[error(
        "{} has chunks but no config.json; restore that file from a backup. \
         A new config would not have the world's seed and generator",
        path.display()
    )]
    NoConfig {
        /// The folder.
        path: PathBuf,
    },
    /// The world's chunks are in a RocksDB database.
    #[error(
        "{} says that this world is stored in RocksDB, which Hylith cannot read. To convert it, back it up, set \
         \"ChunkStorage\" to {{\"Type\": \"Hytale\"}} in its config.json and start the game's own server once; \
         then move the db folder away if it is still there",
        evidence.display()
    )]
    RocksDb {
        /// The file that shows it.
        evidence: PathBuf,
    },
    /// A name cannot be that of a file or folder.
    #[error("{name:?} cannot be used as a name: {rule}")]
    BadName {
        /// The name.
        name: String,
        /// The rule that it breaks.
        rule: &'static str,
    },
    /// The config holds a wrong value, or is of a newer version.
    #[error("{}: {error}", path.display())]
    Config {
        /// The file.
        path: PathBuf,
        /// The key and what is wrong with it.
        error: KeyError,
    },
    /// Neither a JSON file nor its backup can be read.
    #[error(transparent)]
    Read(#[from] ReadError),
    /// A JSON file cannot be written.
    #[error(transparent)]
    Write(#[from] WriteError),
    /// The region files cannot be read.
    #[error(transparent)]
    Chunks(#[from] LoadError),
    /// A folder cannot be examined.
    #[error("cannot read {}: {error}", path.display())]
    Io {
        /// The folder.
        path: PathBuf,
        /// The system's error.
        error: io::Error,
    },
}

impl WorldDir {
    /// Opens a world whose config is `config.json` or, failing that, `instance.bson`. Nothing is
    /// written.
    pub fn open(path: impl AsRef<Path>) -> Result<Self, WorldError> {
        let path = path.as_ref();
        refuse_database(path)?;
        let Some(file) = read_config(path)? else {
            let has_chunks = holds_world(path)?;
            let path = path.to_owned();
            return Err(if has_chunks { WorldError::NoConfig { path } } else { WorldError::NotFound { path } });
        };
        let config = WorldConfig::from_json(file.value);
        let config = config.map_err(|error| WorldError::Config { path: file.path.clone(), error })?;
        let provider = chunk_provider(config.json(), &file.path)?;
        Self::assemble(path, config, provider, file.fallback, false)
    }

    /// Makes a world in a folder that holds none.
    pub fn create(path: impl AsRef<Path>, config: WorldConfig) -> Result<Self, WorldError> {
        let (path, file) = (path.as_ref(), path.as_ref().join(CONFIG));
        if holds_world(path)? {
            return Err(WorldError::Exists { path: path.to_owned() });
        }
        WorldConfig::from_json(config.json().clone())
            .map_err(|error| WorldError::Config { path: file.clone(), error })?;
        let provider = chunk_provider(config.json(), &file)?;
        write_json(&file, config.json())?;
        Self::assemble(path, config, provider, None, true)
    }

    fn assemble(
        path: &Path,
        config: WorldConfig,
        provider: Provider,
        config_fallback: Option<ReadError>,
        is_new: bool,
    ) -> Result<Self, WorldError> {
        let regions = match provider {
            Provider::Regions => Some(RegionStore::shared(path, is_new).map_err(|error| io_error(path, error))?),
            _ => None,
        };
        Ok(Self(Arc::new(Inner {
            path: path.to_owned(),
            name: path.file_name().unwrap_or(path.as_os_str()).to_string_lossy().into_owned(),
            keeps_resources: config.json()["ResourceStorage"]["Type"] != "Empty",
            config,
            config_fallback,
            regions,
            files: Mutex::new(()),
        })))
    }

    /// Returns the folder.
    pub fn path(&self) -> &Path {
        &self.0.path
    }

    /// Returns the world's name, which is its folder's.
    pub fn name(&self) -> &str {
        &self.0.name
    }

    /// Returns the config as it was when the world was opened.
    pub fn config(&self) -> &WorldConfig {
        &self.0.config
    }

    /// Returns why the config came from its backup, if it did. Tell the operator.
    pub fn config_fallback(&self) -> Option<&ReadError> {
        self.0.config_fallback.as_ref()
    }

    /// Writes `config.json`. An `instance.bson` is left as it is.
    pub fn save_config(&self, config: &WorldConfig) -> Result<(), WriteError> {
        let _guard = self.0.files.lock();
        write_json(self.0.path.join(CONFIG), config.json())
    }

    /// Returns the store that the config names.
    pub fn chunks(&self) -> Arc<dyn ChunkStore> {
        match &self.0.regions {
            Some(regions) => regions.clone(),
            None => Arc::new(EmptyStore),
        }
    }

    pub(crate) fn regions(&self) -> Option<&Arc<RegionStore>> {
        self.0.regions.as_ref()
    }

    /// Reads `resources/<id>.json`. A world whose `ResourceStorage` is `Empty` has none.
    pub fn read_resource(&self, id: &str) -> Result<Option<JsonFile>, WorldError> {
        let _guard = self.0.files.lock();
        Ok(self.resource_path(id)?.map(read_json).transpose()?.flatten())
    }

    /// Writes `resources/<id>.json`, unless the world's `ResourceStorage` is `Empty`.
    pub fn write_resource(&self, id: &str, value: &Value) -> Result<(), WorldError> {
        let _guard = self.0.files.lock();
        Ok(self.resource_path(id)?.map_or(Ok(()), |path| write_json(path, value))?)
    }

    pub(crate) fn resource_path(&self, id: &str) -> Result<Option<PathBuf>, WorldError> {
        check_name(id)?;
        if self.0.keeps_resources {
            Ok(Some(self.0.path.join("resources").join(format!("{id}.json"))))
        } else {
            Ok(None)
        }
    }
}

impl fmt::Debug for WorldDir {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("WorldDir").field(&self.0.path).finish()
    }
}

pub(crate) fn read_config(world: &Path) -> Result<Option<JsonFile>, ReadError> {
    read_json(world.join(CONFIG))?.map_or_else(|| read_json(world.join(INSTANCE)), |file| Ok(Some(file)))
}

/// The storage that a config names, unless Hylith must refuse it.
pub(crate) fn chunk_provider(config: &Value, file: &Path) -> Result<Provider, WorldError> {
    match Field::root(config).at("ChunkStorage").and_then(|field| provider(&field)) {
        Ok(Provider::RocksDb) => Err(WorldError::RocksDb { evidence: file.to_owned() }),
        other => other.map_err(|error| WorldError::Config { path: file.to_owned(), error }),
    }
}

/// Refuses a world whose data is in RocksDB, whatever its config says.
pub(crate) fn refuse_database(world: &Path) -> Result<(), WorldError> {
    // If this file cannot be read, the check for the database itself below still applies.
    if let Ok(Some(note)) = read_json(world.join("resources").join("ChunkStorage.json"))
        && provider(&Field::root(&note.value["CurrentProvider"])) == Ok(Provider::RocksDb)
    {
        return Err(WorldError::RocksDb { evidence: note.path });
    }
    let evidence = world.join("db").join("CURRENT");
    if evidence.exists() { Err(WorldError::RocksDb { evidence }) } else { Ok(()) }
}

/// Tells whether a folder has a config or the backup of one.
pub(crate) fn has_config(disk: &dyn Disk, path: &Path) -> io::Result<bool> {
    let is_config = |name: &String| [CONFIG, INSTANCE].contains(&name.strip_suffix(".bak").unwrap_or(name));
    Ok(disk.list(path)?.iter().any(is_config))
}

/// Tells whether a folder has a config, the backup of one, or chunks in any form.
pub(crate) fn holds_world(path: &Path) -> Result<bool, WorldError> {
    let list = |dir: &Path| OsDisk.list(dir).map_err(|error| io_error(dir, error));
    Ok(has_config(&OsDisk, path).map_err(|error| io_error(path, error))?
        || !list(&path.join("chunks"))?.is_empty()
        || !list(&path.join("db"))?.is_empty())
}

/// Accepts a name that is one plain file name on every system.
pub(crate) fn check_name(name: &str) -> Result<(), WorldError> {
    let stem = name.split('.').next().unwrap_or_default().trim_end().to_ascii_uppercase();
    let rule = if name.is_empty() || name.len() > MAX_NAME {
        "it must have from 1 to 128 bytes"
    } else if name.contains(|c: char| c.is_control() || r#"/\:*?"<>|"#.contains(c)) {
        r#"it must not hold control characters or any of / \ : * ? " < > |"#
    } else if name.starts_with(['.', ' ']) || name.ends_with(['.', ' ']) {
        "it must not start or end with a dot or a space"
    } else if matches!(
        stem.as_bytes(),
        b"CON" | b"PRN" | b"AUX" | b"NUL" | [b'C', b'O', b'M', b'0'..=b'9'] | [b'L', b'P', b'T', b'0'..=b'9']
    ) {
        "Windows keeps it for a device"
    } else {
        return Ok(());
    };
    Err(WorldError::BadName { name: name.to_owned(), rule })
}

fn io_error(path: &Path, error: io::Error) -> WorldError {
    WorldError::Io { path: path.to_owned(), error }
}
