//! The embedded starter pack.

use hylith_packs::{OpenError, Pack, PackOptions, Packs};
use include_dir::{Dir, DirEntry, include_dir};

/// The starter pack's files, embedded at build time.
static FILES: Dir<'_> = include_dir!("$CARGO_MANIFEST_DIR/starter");

/// The id of the [`starter_pack`].
pub const STARTER_ID: &str = "Hylith:Starter";

/// The pack `Hylith:Starter`, which is the lowest layer of every [`Content`](crate::Content).
///
/// # Errors
///
/// Its manifest is broken, which is a fault of the build.
pub fn starter_pack() -> Result<Pack, OpenError> {
    pack_of(|_| true)
}

/// Opens packs on top of the starter pack. Without `with_creatures`, its roles and spawn rules are left out, so that
/// they do not compete with the base game's.
pub(crate) fn open_packs(options: &PackOptions, with_creatures: bool) -> Result<Packs, OpenError> {
    let mut options = options.clone();
    options.game_version.get_or_insert(crate::GAME_VERSION);
    Packs::open(vec![pack_of(|path| with_creatures || !path.starts_with("Server/NPC/"))?], &options)
        .map(|packs| packs.snapshot())
}

fn pack_of(is_wanted: impl Fn(&str) -> bool) -> Result<Pack, OpenError> {
    let mut files = Vec::new();
    let mut pending: Vec<&DirEntry<'_>> = FILES.entries().iter().collect();
    while let Some(entry) = pending.pop() {
        match entry {
            DirEntry::Dir(folder) => pending.extend(folder.entries()),
            DirEntry::File(file) => files.push((file.path().to_string_lossy().replace('\\', "/"), file.contents())),
        }
    }
    files.retain(|(path, _)| is_wanted(path));
    Pack::from_files("<starter>", files)
}
