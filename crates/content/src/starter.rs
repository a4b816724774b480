//! The embedded starter pack.

use hylith_packs::{OpenError, Pack};
use include_dir::{Dir, DirEntry, include_dir};

static FILES: Dir<'_> = include_dir!("$CARGO_MANIFEST_DIR/starter");

/// The pack `Hylith:Starter`, which is the lowest layer of every [`Content`](crate::Content).
///
/// # Errors
///
/// Its manifest is broken, which is a fault of the build.
pub fn starter_pack() -> Result<Pack, OpenError> {
    let mut files = Vec::new();
    let mut pending: Vec<&DirEntry<'_>> = FILES.entries().iter().collect();
    while let Some(entry) = pending.pop() {
        match entry {
            DirEntry::Dir(folder) => pending.extend(folder.entries()),
            DirEntry::File(file) => files.push((file.path().to_string_lossy().replace('\\', "/"), file.contents())),
        }
    }
    Pack::from_files("<starter>", files)
}
