//! Rebuilds damaged region files.

mod sources;

use std::collections::BTreeSet;
use std::fs::{self, File};
use std::path::{Path, PathBuf};

use hylith_storage::{Damage, LoadError, RawRegion};
use hylith_voxel::ChunkPos;

use self::sources::Sources;
use crate::backup::failed;
use crate::verify::examine;
use crate::{BackupError, CareError, Verified, files, verify, world};

/// What [`repair`] did.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Repaired {
    /// The region files that were rebuilt.
    pub regions: Vec<RegionRepair>,
    /// Why backups were passed over.
    pub warnings: Vec<String>,
    /// The state of the world afterwards. Data of another version and JSON files are never changed.
    pub after: Verified,
}

/// What was done to one region file.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct RegionRepair {
    /// The region file.
    pub file: PathBuf,
    /// The copy of the whole file as it was before.
    pub set_aside: PathBuf,
    /// Whether its header was damaged.
    pub header_rebuilt: bool,
    /// How many of its chunks were kept as they were.
    pub kept: u64,
    /// The chunks that were taken from backups, each with its zip.
    pub restored: Vec<(ChunkPos, PathBuf)>,
    /// The chunks of which there was no sound copy. They count as never stored, and so are generated anew.
    pub freed: Vec<ChunkPos>,
}

/// Rebuilds each damaged region file of a world, which this process must not have open. It takes the universe's lock.
///
/// The file is first copied to `damaged/<time>/` in the world's folder. Each damaged chunk is then taken from the
/// newest backup in `backup_dir` that has a sound copy, or else dropped. A crash leaves each file old or new.
pub fn repair(world: &Path, backup_dir: Option<&Path>) -> Result<Repaired, CareError> {
    // This refuses a folder that is no world, before a lock file is put there.
    verify::file_problems(world)?;
    let _lock = world::lock(world)?;
    let mut after = verify(world)?;
    let damaged: BTreeSet<_> =
        after.damaged.iter().filter(|damage| !damage.is_other_version()).map(|damage| damage.file.clone()).collect();
    if damaged.is_empty() {
        return Ok(Repaired { after, ..Repaired::default() });
    }
    let (mut sources, aside) = (Sources::new(world, backup_dir)?, files::fresh(&world.join("damaged"), ""));
    let mut regions = Vec::new();
    for file in damaged {
        regions.extend(rebuild(&file, &aside, &mut sources)?);
    }
    after = verify(world)?;
    Ok(Repaired { regions, warnings: sources.warnings, after })
}

fn rebuild(file: &Path, aside: &Path, sources: &mut Sources) -> Result<Option<RegionRepair>, CareError> {
    let Some(region) = RawRegion::open(file)? else { return Ok(None) };
    let (sound, damaged) = examine(&region)?;
    let (foreign, damaged): (Vec<_>, Vec<_>) = damaged.into_iter().partition(Damage::is_other_version);
    let kept: BTreeSet<_> = sound.into_iter().chain(foreign.iter().filter_map(|damage| damage.chunk)).collect();
    let mut missing: BTreeSet<_> = damaged.iter().filter_map(|damage| damage.chunk).collect();
    let header_rebuilt = region.header_damage().is_some();
    let set_aside = aside.join(files::name(file));
    copy(file, &set_aside)?;

    let scratch = tempfile::Builder::new().suffix(".tmp").tempdir_in(aside).map_err(failed("write in", aside))?;
    let (mut copies, mut taken) = (Vec::new(), BTreeSet::new());
    for number in 0..sources.len() {
        if missing.is_empty() && !header_rebuilt {
            break;
        }
        let Some((zip, copy)) = sources.region(number, files::name(file), scratch.path())? else { continue };
        let mut found = Vec::new();
        for pos in copy.positions() {
            // What harmed a header may have wiped the index behind it, so there every absent chunk is wanted.
            let is_wanted =
                if header_rebuilt { !kept.contains(&pos) && !taken.contains(&pos) } else { missing.contains(&pos) };
            if !is_wanted {
                continue;
            }
            match copy.check(pos) {
                Ok(_) => found.push(pos),
                Err(LoadError::Damaged(_)) => {}
                Err(error) => return Err(error.into()),
            }
        }
        missing.retain(|pos| !found.contains(pos));
        taken.extend(found.iter().copied());
        copies.push((zip, copy, found));
    }

    let mut chunks: Vec<_> = kept.iter().map(|&pos| (pos, &region)).collect();
    let mut restored = Vec::new();
    for (zip, copy, found) in &copies {
        chunks.extend(found.iter().map(|&pos| (pos, copy)));
        restored.extend(found.iter().map(|&pos| (pos, zip.clone())));
    }
    restored.sort();
    RawRegion::replace(file, &chunks)?;
    let (kept, freed) = (kept.len() as u64, missing.into_iter().collect());
    Ok(Some(RegionRepair { file: file.to_owned(), set_aside, header_rebuilt, kept, restored, freed }))
}

/// Copies a file so that the copy survives a power cut.
fn copy(from: &Path, to: &Path) -> Result<(), BackupError> {
    let copy = || {
        to.parent().map_or(Ok(()), hylith_storage::create_folder)?;
        let mut output = File::create_new(to)?;
        std::io::copy(&mut File::open(from)?, &mut output).and_then(|_| output.sync_all())?;
        hylith_storage::sync_entry(to)
    };
    copy().inspect_err(|_| _ = fs::remove_file(to)).map_err(failed("write", to))
}
