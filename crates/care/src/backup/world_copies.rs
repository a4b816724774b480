//! The copies that backups hold of one world's region files.

use std::fs;
use std::path::{Path, PathBuf};

use hylith_storage::{LoadError, RawRegion, WorldConfig, read_json};
use hylith_voxel::ChunkPos;
use uuid::Uuid;

use super::archive::Archive;
use super::io_error;
use crate::{Backup, BackupError, CareError, list_backups, world};

/// The most bytes of a backup's world config that are read to find the world's UUID.
const MAX_CONFIG_BYTES: u64 = 16 << 20;

/// The backups of one world, numbered from the newest. Each is opened when it is first needed. One that is damaged, or
/// that holds another world of the same name, is skipped with a warning.
pub(crate) struct WorldCopies {
    /// The name of the world's folder.
    name: String,
    uuid: Option<Uuid>,
    backups: Vec<Backup>,
    /// The state of each of `backups`.
    zips: Vec<Zip>,
    pub(crate) warnings: Vec<String>,
}

enum Zip {
    Unopened,
    Open(Archive),
    Unusable,
}

/// A region file in a backup.
pub(crate) struct RegionIndex {
    pub(crate) file_name: String,
    /// The chunks that its index lists.
    pub(crate) chunks: Vec<ChunkPos>,
}

impl WorldCopies {
    pub(crate) fn new(world: &Path, backup_dir: Option<&Path>) -> Result<Self, BackupError> {
        let backups = match backup_dir {
            Some(dir) => list_backups(dir)?,
            None => Vec::new(),
        };
        let config = read_json(world.join("config.json")).ok().flatten();
        Ok(Self {
            name: world::folder_name(world),
            uuid: config.and_then(|file| WorldConfig::from_json(file.value).ok()?.uuid()),
            zips: backups.iter().map(|_| Zip::Unopened).collect(),
            backups,
            warnings: Vec::new(),
        })
    }

    pub(crate) fn backups(&self) -> &[Backup] {
        &self.backups
    }

    /// Reads the index of each of the world's region files in one backup, without unpacking the files.
    pub(crate) fn indexes(&mut self, number: usize) -> Result<Vec<RegionIndex>, BackupError> {
        self.open(number)?;
        let Zip::Open(archive) = &mut self.zips[number] else { return Ok(Vec::new()) };
        let mut indexes = Vec::new();
        for entry in archive.files_in(&["worlds", &self.name, "chunks"]) {
            match archive.read_start(&entry, RawRegion::HEADER_BYTES) {
                Ok(header) => {
                    let chunks = RawRegion::positions_in_header(Path::new(entry.name()), &header);
                    indexes.push(RegionIndex { file_name: entry.name().to_owned(), chunks });
                }
                Err(error) => self.warnings.push(error.to_string()),
            }
        }
        Ok(indexes)
    }

    /// Unpacks one backup's copy of a region file below `scratch`, and returns it with the zip's path.
    pub(crate) fn region(
        &mut self,
        number: usize,
        file: &str,
        scratch: &Path,
    ) -> Result<Option<(PathBuf, RawRegion)>, CareError> {
        self.open(number)?;
        let Zip::Open(archive) = &mut self.zips[number] else { return Ok(None) };
        let Some(entry) = archive.find(&["worlds", &self.name, "chunks", file]) else { return Ok(None) };
        let (zip, folder) = (archive.path.clone(), scratch.join(number.to_string()));
        fs::create_dir(&folder).map_err(io_error("make", &folder))?;
        // Only a fault of the backup is skipped. A full disk must not cost a chunk that a backup has.
        let warning = match archive.extract(&entry, &folder.join(file)) {
            Err(error @ BackupError::BadZip { .. }) => error.to_string(),
            Err(error) => return Err(error.into()),
            Ok(_) => match RawRegion::open(&folder.join(file)) {
                Err(LoadError::Damaged(_)) => format!("{}: {file} is of another version", zip.display()),
                region => return Ok(region?.map(|region| (zip, region))),
            },
        };
        if !self.warnings.contains(&warning) {
            self.warnings.push(warning);
        }
        Ok(None)
    }

    fn open(&mut self, number: usize) -> Result<(), BackupError> {
        if matches!(self.zips[number], Zip::Unopened) {
            self.zips[number] = match self.open_if_same_world(&self.backups[number].path) {
                Ok(archive) => Zip::Open(archive),
                Err(error @ BackupError::BadZip { .. }) => {
                    self.warnings.push(error.to_string());
                    Zip::Unusable
                }
                Err(error) => return Err(error),
            };
        }
        Ok(())
    }

    fn open_if_same_world(&self, path: &Path) -> Result<Archive, BackupError> {
        let mut archive = Archive::open(path)?;
        let Some(entry) = archive.find(&["worlds", &self.name, "config.json"]) else { return Ok(archive) };
        let bytes = archive.read_start(&entry, MAX_CONFIG_BYTES)?;
        if let (Some(ours), Some(theirs)) = (self.uuid, uuid_in_config(&bytes))
            && ours != theirs
        {
            let problem = format!("its world {:?} has another UUID, and so is not this one", self.name);
            return Err(BackupError::BadZip { path: path.to_owned(), problem });
        }
        Ok(archive)
    }
}

fn uuid_in_config(bytes: &[u8]) -> Option<Uuid> {
    let json = serde_json::from_str(&hylith_text::decode(bytes).ok()?).ok()?;
    WorldConfig::from_json(json).ok()?.uuid()
}

/// Tells whether a backup's region file has a readable copy of a chunk.
pub(crate) fn has_sound_copy(region: &RawRegion, pos: ChunkPos) -> Result<bool, LoadError> {
    match region.check(pos) {
        Err(LoadError::Damaged(_)) => Ok(false),
        outcome => outcome,
    }
}
