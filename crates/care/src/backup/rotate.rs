//! Deletes or archives old backups.

use std::fs::{self, File};
use std::path::Path;

use jiff::SignedDuration;

use super::{ARCHIVE, BackupError, BackupPolicy, backups_in, io_error};
use crate::files;

/// Archived backups are more than this far apart.
const ARCHIVE_GAP: SignedDuration = SignedDuration::from_hours(12);

/// Archives or deletes the oldest backups beyond the policy's counts, but never `made`.
pub(super) fn rotate(policy: &BackupPolicy, made: &Path) -> Result<(), BackupError> {
    let mut older = backups_in(&policy.dir, false)?;
    older.retain(|backup| backup.path != made);
    older.truncate(older.len().saturating_sub(policy.max_count.saturating_sub(1)));

    let archive = policy.dir.join(ARCHIVE);
    let mut archived = backups_in(&archive, true)?;
    let mut surplus = older.into_iter().peekable();
    if policy.archive_max_count > 0 {
        let last = archived.last().map(|backup| backup.time);
        let is_due = |time: jiff::civil::DateTime| last.is_none_or(|last| time.duration_since(last) > ARCHIVE_GAP);
        if let Some(mut oldest) = surplus.next_if(|oldest| is_due(oldest.time)) {
            let target = archive.join(files::name(&oldest.path));
            hylith_storage::create_folder(&archive).map_err(io_error("make", &archive))?;
            fs::rename(&oldest.path, &target).map_err(io_error("archive", &oldest.path))?;
            hylith_storage::sync_entry(&target).map_err(io_error("sync", &archive))?;
            oldest.path = target;
            archived.push(oldest);
        }
        archived.truncate(archived.len().saturating_sub(policy.archive_max_count));
    } else {
        archived.clear();
    }
    surplus.chain(archived).try_for_each(|old| fs::remove_file(&old.path).map_err(io_error("delete", &old.path)))
}

/// Deletes the unfinished backups of processes that died. A running process holds a lock on its file.
pub(super) fn remove_unfinished(dir: &Path) {
    for path in files::list(dir).unwrap_or_default() {
        let is_ours = files::name(&path).strip_suffix(".zip.tmp").and_then(files::parse_time).is_some();
        if is_ours && File::open(&path).is_ok_and(|file| file.try_lock().is_ok()) {
            _ = fs::remove_file(path);
        }
    }
}
