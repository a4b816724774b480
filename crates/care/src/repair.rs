//! Rebuilds damaged region files.

use std::collections::BTreeSet;
use std::fs::{self, File};
use std::path::{Path, PathBuf};

use hylith_storage::{Damage, RawRegion};
use hylith_voxel::ChunkPos;

use crate::backup::io_error;
use crate::backup::world_copies::{WorldCopies, has_sound_copy};
use crate::verify::{check_chunks, verify_against};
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
    /// The copy of the whole file as it was before, unless it was deleted or empty.
    pub set_aside: Option<PathBuf>,
    /// Whether its header was damaged.
    pub header_rebuilt: bool,
    /// How many of its chunks were kept as they were.
    pub kept: u64,
    /// The chunks that were taken from backups, each with its zip.
    pub restored: Vec<(ChunkPos, PathBuf)>,
    /// The chunks of which there was no sound copy. They count as never stored, and so are generated anew.
    pub freed: Vec<ChunkPos>,
}

/// Rebuilds each damaged region file of a world, which this process must not have open. It locks the world and its
/// universe.
///
/// The file is first copied to `damaged/<time>/` in the world's folder. Each damaged or missing chunk is then taken from
/// the newest backup in `backup_dir` that has a sound copy, or else dropped. A crash leaves each file old or new.
pub fn repair(world: &Path, backup_dir: Option<&Path>) -> Result<Repaired, CareError> {
    // This refuses a folder that is no world, before a lock file is put there.
    verify::file_problems(world)?;
    let _lock = world::lock(world)?;
    let mut copies = WorldCopies::new(world, backup_dir)?;
    let (before, missing) = verify_against(world, &mut copies)?;
    let repairable = before.damaged.iter().filter(|damage| !damage.is_other_version());
    let damaged_files: BTreeSet<_> = repairable.map(|damage| damage.file.clone()).collect();
    if damaged_files.is_empty() {
        return Ok(Repaired { regions: Vec::new(), warnings: before.warnings.clone(), after: before });
    }
    let aside = files::unused_path(&world.join("damaged"), "");
    let mut regions = Vec::new();
    for file in damaged_files {
        let lost = missing.get(&file).into_iter().flat_map(|chunks| chunks.keys().copied()).collect();
        regions.push(rebuild(&file, lost, &aside, &mut copies)?);
    }
    // This is left empty if each file was deleted or emptied, and only then is it removed.
    _ = fs::remove_dir(&aside);
    let (after, _) = verify_against(world, &mut copies)?;
    Ok(Repaired { regions, warnings: after.warnings.clone(), after })
}

/// Writes a region file anew. `wanted` are the chunks that its index has lost, to which the damaged ones are added.
fn rebuild(
    file: &Path,
    mut wanted: BTreeSet<ChunkPos>,
    aside: &Path,
    copies: &mut WorldCopies,
) -> Result<RegionRepair, CareError> {
    let mut report = RegionRepair { file: file.to_owned(), ..RegionRepair::default() };
    hylith_storage::create_folder(aside).map_err(io_error("make", aside))?;
    let region = RawRegion::open(file)?;
    let mut chunks = Vec::new();
    if let Some(region) = &region {
        let (sound, damaged) = check_chunks(region)?;
        let (other_version, damaged): (Vec<_>, Vec<_>) = damaged.into_iter().partition(Damage::is_other_version);
        let kept = sound.into_iter().chain(other_version.iter().filter_map(|damage| damage.chunk));
        chunks.extend(kept.map(|pos| (pos, region)));
        chunks.sort_by_key(|(pos, _)| *pos);
        wanted.extend(damaged.iter().filter_map(|damage| damage.chunk));
        report.header_rebuilt = region.header_damage().is_some();
        let set_aside = aside.join(files::name(file));
        copy(file, &set_aside)?;
        report.set_aside = Some(set_aside);
    }
    report.kept = chunks.len() as u64;

    let scratch = tempfile::Builder::new().suffix(".tmp").tempdir_in(aside).map_err(io_error("write in", aside))?;
    let mut present: BTreeSet<_> = chunks.iter().map(|(pos, _)| *pos).collect();
    let mut sources = Vec::new();
    for number in 0..copies.backups().len() {
        if wanted.is_empty() && !report.header_rebuilt {
            break;
        }
        let Some((zip, copy)) = copies.region(number, files::name(file), scratch.path())? else { continue };
        let mut found = Vec::new();
        for pos in copy.positions() {
            // What damaged a header may have wiped the index behind it, so there every absent chunk is wanted.
            let is_wanted = if report.header_rebuilt { !present.contains(&pos) } else { wanted.contains(&pos) };
            if is_wanted && has_sound_copy(&copy, pos)? {
                wanted.remove(&pos);
                present.insert(pos);
                found.push(pos);
            }
        }
        sources.push((zip, copy, found));
    }

    for (zip, copy, found) in &sources {
        chunks.extend(found.iter().map(|&pos| (pos, copy)));
        report.restored.extend(found.iter().map(|&pos| (pos, zip.clone())));
    }
    report.restored.sort();
    RawRegion::replace(file, &chunks)?;
    report.freed = wanted.into_iter().collect();
    Ok(report)
}

/// Copies a file so that the copy survives a power cut.
fn copy(from: &Path, to: &Path) -> Result<(), BackupError> {
    let copy = || {
        let mut output = File::create_new(to)?;
        std::io::copy(&mut File::open(from)?, &mut output).and_then(|_| output.sync_all())?;
        hylith_storage::sync_entry(to)
    };
    copy().inspect_err(|_| _ = fs::remove_file(to)).map_err(io_error("write", to))
}
