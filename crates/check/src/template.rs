//! Small, whole mods to start from.

use std::path::{Path, PathBuf};
use std::{fs, io};

use include_dir::{Dir, DirEntry, include_dir};

/// One folder for each template. In their paths and texts, [`PLACEHOLDER`] stands for the start of the mod's ids.
static FILES: Dir<'_> = include_dir!("$CARGO_MANIFEST_DIR/templates");
const PLACEHOLDER: &str = "MyMod";
/// The most characters that are taken from a folder's name.
const MAX_PREFIX_CHARS: usize = 64;

/// A mod that [`run`](crate::run) finds nothing in, and that works with or without the base game.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Template {
    /// A creature with its model, behaviour, spawn rule and drop.
    Creature,
    /// A weapon, a block and their recipes.
    Item,
    /// A biome of the node-graph generator, and a world structure that uses it.
    Terrain,
}

/// What [`Template::write`] has made.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct NewMod {
    /// The mod's name, with which each of its ids starts.
    pub prefix: String,
    /// The paths of its files below its root, sorted.
    pub files: Vec<String>,
}

/// The reason why no mod was made.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum TemplateError {
    /// Something is in the folder's place. Nothing was written.
    #[error("{} is not an empty folder; choose another name", .0.display())]
    Occupied(PathBuf),
    /// The folder's name gives no id. Nothing was written.
    #[error("the name of {} cannot start an id; choose one that starts with a letter from A to Z", .0.display())]
    Name(PathBuf),
    /// A file or folder cannot be made.
    #[error("cannot write {}: {source}", path.display())]
    Io {
        /// Its path.
        path: PathBuf,
        /// The system's error.
        source: io::Error,
    },
}

impl Template {
    /// Writes the mod into a folder that is new, or holds only hidden files such as `.git`. The mod is named after the
    /// folder: `night-owls` gives `Night_Owls`.
    ///
    /// # Errors
    ///
    /// See [`TemplateError`].
    pub fn write(self, dir: &Path) -> Result<NewMod, TemplateError> {
        let is_hidden = |entry: io::Result<fs::DirEntry>| {
            entry.is_ok_and(|entry| entry.file_name().as_encoded_bytes().starts_with(b"."))
        };
        if dir.exists() && !dir.read_dir().is_ok_and(|mut entries| entries.all(is_hidden)) {
            return Err(TemplateError::Occupied(dir.to_owned()));
        }
        let prefix = prefix(dir).ok_or_else(|| TemplateError::Name(dir.to_owned()))?;
        let mut files = Vec::new();
        for (path, bytes) in self.files() {
            let path = path.replace(PLACEHOLDER, &prefix);
            let bytes =
                str::from_utf8(bytes).map_or_else(|_| bytes.to_vec(), |text| text.replace(PLACEHOLDER, &prefix).into());
            let target = dir.join(&path);
            let written = target.parent().map_or(Ok(()), fs::create_dir_all).and_then(|()| fs::write(&target, bytes));
            written.map_err(|source| TemplateError::Io { path: target, source })?;
            files.push(path);
        }
        files.sort();
        Ok(NewMod { prefix, files })
    }

    fn files(self) -> Vec<(String, &'static [u8])> {
        let folder = match self {
            Self::Creature => "creature",
            Self::Item => "item",
            Self::Terrain => "terrain",
        };
        let (mut files, mut pending) = (Vec::new(), Vec::from_iter(FILES.get_entry(folder)));
        while let Some(entry) = pending.pop() {
            match entry {
                DirEntry::Dir(inner) => pending.extend(inner.entries()),
                DirEntry::File(file) => {
                    let parts: Vec<_> = file.path().iter().skip(1).map(|part| part.to_string_lossy()).collect();
                    files.push((parts.join("/"), file.contents()));
                }
            }
        }
        files
    }
}

/// The words of a folder's name as the game wants them in an id: each with a capital, and joined by `_`.
fn prefix(dir: &Path) -> Option<String> {
    let dir = dir.canonicalize().unwrap_or_else(|_| dir.to_owned());
    let name: String = dir.file_name()?.to_string_lossy().chars().take(MAX_PREFIX_CHARS).collect();
    let words = name.split(|c: char| !c.is_ascii_alphanumeric()).filter(|word| !word.is_empty());
    let prefix = words.map(|word| word[..1].to_ascii_uppercase() + &word[1..]).collect::<Vec<_>>().join("_");
    prefix.starts_with(|c: char| c.is_ascii_alphabetic()).then_some(prefix)
}
