//! Reads a universe out of a zip that anyone may have made.

use std::collections::BTreeSet;
use std::fmt::Display;
use std::fs::File;
use std::io::{BufReader, Read, Write};
use std::path::{Path, PathBuf};

use zip::ZipArchive;

use super::{BackupError, io_error};

/// The most entries that a zip may have.
const MAX_ENTRIES: usize = 2_000_000;
/// The longest path of an entry.
const MAX_NAME_BYTES: usize = 1024;
/// The bytes that any zip may unpack to.
const UNPACKED_BASE_BYTES: u64 = 1 << 30;
/// On top of that, a zip may unpack to this many times its own size. More is taken for a zip bomb.
const MAX_COMPRESSION_RATIO: u64 = 100;

/// A file or folder of the universe.
#[derive(Clone)]
pub(crate) struct Entry {
    /// Its path within the universe. Every part is a plain name.
    pub(crate) parts: Vec<String>,
    pub(crate) is_dir: bool,
    index: usize,
}

pub(crate) struct Archive {
    pub(crate) path: PathBuf,
    pub(crate) entries: Vec<Entry>,
    /// How many files lie beside the universe's folder.
    pub(crate) outside: u64,
    zip: ZipArchive<BufReader<File>>,
}

impl Entry {
    /// The last part of its path.
    pub(crate) fn name(&self) -> &str {
        self.parts.last().map_or("", String::as_str)
    }
}

impl Archive {
    /// Reads and checks the list of entries, and finds the universe in it.
    pub(crate) fn open(path: &Path) -> Result<Self, BackupError> {
        let file = File::open(path).map_err(io_error("read", path))?;
        let size = file.metadata().map_err(io_error("read", path))?.len();
        let mut zip = ZipArchive::new(BufReader::new(file)).map_err(|error| bad_zip(path, error))?;
        if zip.len() > MAX_ENTRIES {
            return Err(bad_zip(path, format_args!("it has more than {MAX_ENTRIES} entries")));
        }
        let (mut entries, mut total) = (Vec::new(), 0_u64);
        for index in 0..zip.len() {
            let entry = zip.by_index_raw(index).map_err(|error| bad_zip(path, error))?;
            let name = entry.name().map_err(|error| bad_zip(path, error))?;
            let (Some(parts), false) = (plain_parts(&name), entry.is_symlink()) else {
                let name: String = name.chars().take(200).collect();
                return Err(bad_zip(path, format_args!("its entry {name:?} is a link, or not a plain relative path")));
            };
            total = total.saturating_add(entry.size());
            entries.push(Entry { parts, is_dir: name.ends_with(['/', '\\']), index });
        }
        if total > size.saturating_mul(MAX_COMPRESSION_RATIO).saturating_add(UNPACKED_BASE_BYTES) {
            return Err(bad_zip(
                path,
                format_args!("it would unpack to {total} bytes; if you trust it, unzip it yourself"),
            ));
        }
        let wrapping_folders = wrapping_folders(&entries).map_err(|problem| bad_zip(path, problem))?.to_vec();
        let outside =
            entries.iter().filter(|entry| !entry.is_dir && !entry.parts.starts_with(&wrapping_folders)).count();
        entries
            .retain(|entry| entry.parts.starts_with(&wrapping_folders) && entry.parts.len() > wrapping_folders.len());
        entries.iter_mut().for_each(|entry| _ = entry.parts.drain(..wrapping_folders.len()));
        Ok(Self { path: path.to_owned(), entries, outside: outside as u64, zip })
    }

    /// The file with this path within the universe.
    pub(crate) fn find(&self, parts: &[&str]) -> Option<Entry> {
        self.entries.iter().find(|entry| !entry.is_dir && entry.parts == parts).cloned()
    }

    /// Reads at most `limit` bytes from the start of an entry.
    pub(crate) fn read_start(&mut self, entry: &Entry, limit: u64) -> Result<Vec<u8>, BackupError> {
        let name = entry.parts.join("/");
        let damaged =
            |error: &dyn Display| bad_zip(&self.path, format_args!("its entry {name:?} cannot be read: {error}"));
        let mut bytes = Vec::new();
        let input = self.zip.by_index(entry.index).map_err(|error| damaged(&error))?;
        input.take(limit).read_to_end(&mut bytes).map_err(|error| damaged(&error))?;
        Ok(bytes)
    }

    /// The files that lie directly in this folder of the universe.
    pub(crate) fn files_in(&self, folder: &[&str]) -> Vec<Entry> {
        let is_inside = |entry: &&Entry| entry.parts.split_last().is_some_and(|(_, above)| above == folder);
        self.entries.iter().filter(|entry| !entry.is_dir).filter(is_inside).cloned().collect()
    }

    /// Writes an entry into a new file, and checks its size and checksum. A fault of the zip gives `BadZip`.
    pub(crate) fn extract(&mut self, entry: &Entry, target: &Path) -> Result<File, BackupError> {
        let name = entry.parts.join("/");
        let damaged =
            |error: &dyn Display| bad_zip(&self.path, format_args!("its entry {name:?} cannot be read: {error}"));
        let mut input = self.zip.by_index(entry.index).map_err(|error| damaged(&error))?;
        let mut output = File::create_new(target).map_err(io_error("write", target))?;
        let (mut left, mut buffer) = (input.size(), vec![0; 64 << 10]);
        loop {
            match input.read(&mut buffer).map_err(|error| damaged(&error))? {
                0 if left == 0 => return Ok(output),
                read if read == 0 || read as u64 > left => return Err(damaged(&"its stated size is wrong")),
                read => {
                    left -= read as u64;
                    output.write_all(&buffer[..read]).map_err(io_error("write", target))?;
                }
            }
        }
    }
}

/// The parts of an entry's name, unless it could lead out of the folder that it is unpacked into.
fn plain_parts(name: &str) -> Option<Vec<String>> {
    let parts = name.split(['/', '\\']).filter(|part| !["", "."].contains(part));
    // To Windows a colon is a drive or a stream, and it drops the dots and spaces that end a name.
    let banned: &[char] = if cfg!(windows) { &['\0', ':'] } else { &['\0'] };
    let is_plain = |part: &str| !part.trim_end_matches(['.', ' ']).is_empty() && !part.contains(banned);
    let is_absolute = name.starts_with(['/', '\\']) || name.as_bytes().get(1) == Some(&b':');
    if name.len() > MAX_NAME_BYTES || is_absolute || !parts.clone().all(is_plain) {
        return None;
    }
    Some(parts.map(str::to_owned).collect())
}

/// The folders around the universe, which is the outermost folder that has a `worlds` folder.
fn wrapping_folders(entries: &[Entry]) -> Result<&[String], &'static str> {
    let found = entries.iter().filter_map(|entry| {
        let folders = &entry.parts[..entry.parts.len().saturating_sub(usize::from(!entry.is_dir))];
        folders.iter().position(|part| part == "worlds").map(|depth| (depth, &folders[..depth]))
    });
    let mut found = found.collect::<BTreeSet<_>>().into_iter();
    match (found.next(), found.next()) {
        (None, _) => Err("it has no folder called worlds, so it is not the backup of a universe"),
        (Some((depth, _)), Some((other, _))) if depth == other => Err("it holds several universes; zip one by itself"),
        (Some((_, wrapping_folders)), _) => Ok(wrapping_folders),
    }
}

fn bad_zip(path: &Path, problem: impl Display) -> BackupError {
    BackupError::BadZip { path: path.to_owned(), problem: problem.to_string() }
}
