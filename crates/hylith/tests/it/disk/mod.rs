//! Nothing is lost to a kill, a full disk, damaged files or the passing of time. `docs/reliability.md` has the long forms.

mod damage;
#[cfg(target_os = "linux")]
mod full;
mod hour;
pub(crate) mod items;
mod kills;

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use hylith::prelude::*;
use walkdir::WalkDir;

const WORLD: &str = "universe/worlds/default";

/// A number from the environment, which makes a test longer or different.
pub(crate) fn setting(name: &str, default: u64) -> u64 {
    std::env::var(name).map_or(default, |text| text.parse().unwrap())
}

pub(crate) fn rng() -> fastrand::Rng {
    fastrand::Rng::with_seed(setting("HYLITH_SEED", 1))
}

/// Every file below a folder, by its path from there.
pub(crate) fn files(dir: &Path) -> BTreeMap<PathBuf, Vec<u8>> {
    let all = WalkDir::new(dir).into_iter().map(Result::unwrap).filter(|entry| entry.file_type().is_file());
    all.map(|file| (file.path().strip_prefix(dir).unwrap().into(), fs::read(file.path()).unwrap())).collect()
}

fn put(files: &BTreeMap<PathBuf, Vec<u8>>, dir: &Path) {
    files.iter().for_each(|(path, bytes)| crate::write(dir, path.to_str().unwrap(), bytes));
}

fn chunks(world: &mut World) -> &mut Chunks {
    world.resource_mut::<Chunks>().into_inner()
}
