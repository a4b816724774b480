//! The backups from which a world's chunks may be taken.

use std::fs;
use std::path::{Path, PathBuf};

use hylith_storage::{LoadError, RawRegion, WorldConfig, read_json};

use crate::backup::archive::Archive;
use crate::backup::failed;
use crate::{BackupError, CareError, files, list_backups};

pub(super) struct Sources {
    /// The name of the world's folder.
    name: String,
    config: Option<WorldConfig>,
    /// The newest is first.
    backups: Vec<Source>,
    pub(super) warnings: Vec<String>,
}

enum Source {
    Unopened(PathBuf),
    Open(Archive),
    Unfit,
}

impl Sources {
    pub(super) fn new(world: &Path, backup_dir: Option<&Path>) -> Result<Self, BackupError> {
        let named = if world.file_name().is_some() { Ok(world.to_owned()) } else { world.canonicalize() };
        let backups = backup_dir.map(list_backups).transpose()?.unwrap_or_default();
        Ok(Self {
            name: files::name(&named.map_err(failed("read", world))?).to_owned(),
            config: config(&world.join("config.json")),
            backups: backups.into_iter().map(|backup| Source::Unopened(backup.path)).collect(),
            warnings: Vec::new(),
        })
    }

    pub(super) fn len(&self) -> usize {
        self.backups.len()
    }

    /// Unpacks one backup's copy of a region file below `scratch`, and returns it with the zip's path.
    pub(super) fn region(
        &mut self,
        number: usize,
        file: &str,
        scratch: &Path,
    ) -> Result<Option<(PathBuf, RawRegion)>, CareError> {
        let scratch = scratch.join(number.to_string());
        fs::create_dir(&scratch).map_err(failed("make", &scratch))?;
        // Only a fault of the backup is passed over. A full disk must not cost a chunk that a backup has.
        match self.unpack(number, file, &scratch) {
            Err(error @ BackupError::BadZip { .. }) => self.warnings.push(error.to_string()),
            Err(error) => return Err(error.into()),
            Ok(None) => {}
            Ok(Some(zip)) => match RawRegion::open(&scratch.join(file)) {
                Err(LoadError::Damaged(_)) => {
                    self.warnings.push(format!("{}: {file} is of another version", zip.display()))
                }
                region => return Ok(region?.map(|region| (zip, region))),
            },
        }
        Ok(None)
    }

    fn unpack(&mut self, number: usize, file: &str, scratch: &Path) -> Result<Option<PathBuf>, BackupError> {
        if let Source::Unopened(path) = &self.backups[number] {
            let opened = self.open(path, scratch);
            self.backups[number] = Source::Unfit;
            self.backups[number] = Source::Open(opened?);
        }
        let Source::Open(archive) = &mut self.backups[number] else { return Ok(None) };
        let Some(entry) = archive.find(&["worlds", &self.name, "chunks", file]) else { return Ok(None) };
        archive.extract(&entry, &scratch.join(file))?;
        Ok(Some(archive.path.clone()))
    }

    /// Opens a backup, unless its world of this name is a different one.
    fn open(&self, path: &Path, scratch: &Path) -> Result<Archive, BackupError> {
        let (mut archive, copy) = (Archive::open(path)?, scratch.join("config.json"));
        if let Some(entry) = archive.find(&["worlds", &self.name, "config.json"]) {
            archive.extract(&entry, &copy)?;
        }
        let ours = self.config.as_ref().and_then(WorldConfig::uuid);
        if ours.zip(config(&copy).and_then(|config| config.uuid())).is_some_and(|(ours, theirs)| ours != theirs) {
            let problem = format!("its world {:?} has another UUID, and so is not this one", self.name);
            return Err(BackupError::BadZip { path: path.to_owned(), problem });
        }
        Ok(archive)
    }
}

fn config(path: &Path) -> Option<WorldConfig> {
    WorldConfig::from_json(read_json(path).ok()??.value).ok()
}
