//! The worlds that this process may write to.

use std::collections::BTreeMap;
use std::fs::File;
use std::path::Path;
use std::sync::Arc;

use parking_lot::Mutex;

use super::key::world_path;
use crate::disk::OsDisk;
use crate::region::RegionStore;
use crate::world_dir::has_config;
use crate::{WorldError, lock_world};

/// Locks the world in a folder, and gives the store of its region files.
type Opener = Box<dyn Fn(&Path) -> Result<(Option<File>, Arc<RegionStore>), WorldError> + Send + Sync>;

pub(super) struct LockedWorlds {
    open: Opener,
    /// By the name of the folder.
    locked: Mutex<BTreeMap<String, LockedWorld>>,
}

struct LockedWorld {
    regions: Arc<RegionStore>,
    _lock: Option<File>,
}

impl LockedWorlds {
    pub(super) fn new(open: Opener) -> Self {
        Self { open, locked: Mutex::default() }
    }

    pub(super) fn on_os_disk() -> Self {
        Self::new(Box::new(|path| {
            let failed = |error| WorldError::Io { path: path.to_owned(), error };
            // The folder may be a link to a disk that is not mounted yet.
            if !has_config(&OsDisk, path).map_err(failed)? {
                return Err(WorldError::NotFound { path: path.to_owned() });
            }
            Ok((lock_world(path)?, RegionStore::shared(path, false).map_err(failed)?))
        }))
    }

    /// Locks a world unless it is locked already, and gives its region files.
    pub(super) fn lock(&self, universe: &Path, folder: &str) -> Result<Arc<RegionStore>, WorldError> {
        let mut locked = self.locked.lock();
        if let Some(world) = locked.get(folder) {
            return Ok(world.regions.clone());
        }
        let (lock, regions) = (self.open)(&world_path(universe, folder))?;
        regions.rescan_files();
        regions.recover();
        locked.insert(folder.into(), LockedWorld { regions: regions.clone(), _lock: lock });
        Ok(regions)
    }

    pub(super) fn all(&self) -> Vec<(String, Arc<RegionStore>)> {
        self.locked.lock().iter().map(|(folder, world)| (folder.clone(), world.regions.clone())).collect()
    }

    pub(super) fn unlock(&self, folder: &str) {
        self.locked.lock().remove(folder);
    }

    pub(super) fn unlock_all(&self) {
        self.locked.lock().clear();
    }
}
