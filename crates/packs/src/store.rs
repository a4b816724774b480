//! Where a pack's bytes are: a folder, an archive or memory.

use std::borrow::Cow;
use std::fs::{self, File};
use std::io::{self, BufReader, Read};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};

use walkdir::WalkDir;
use zip::ZipArchive;

use crate::archive::Archive;
use crate::pack::ParseCache;
use crate::{Diagnostic, Diagnostics, limits};

/// The name of a pack's manifest.
pub(crate) const MANIFEST: &str = "manifest.json";
/// The name of a pack's ready-made list of the hashes of its `Common` files.
pub(crate) const HASH_INDEX: &str = "CommonAssetsIndex.hashes";
/// Where a mod's source tree keeps its pack.
const SOURCE_ROOT: &str = "src/main/resources/";
/// The initial buffer for a file of unknown size. Most JSON files fit.
const TYPICAL_FILE_BYTES: usize = 1000;

#[derive(Debug)]
pub(crate) enum Store {
    Folder(PathBuf),
    Archive(Mutex<Archive>),
    Memory(Vec<Cow<'static, [u8]>>),
}

#[derive(Debug, Clone)]
pub(crate) struct Entry {
    /// The path below the pack's root, with `/`.
    pub(crate) path: Box<str>,
    /// The position in an archive or in memory.
    pub(crate) index: usize,
    /// The length in bytes. It is unknown for the many small files below a folder's `Server`, because asking for it
    /// costs half as much as reading them.
    pub(crate) size: Option<u64>,
    /// Set in a pack that keeps its parsed files.
    pub(crate) parsed: Option<ParseCache>,
}

/// An opened pack before its manifest is read.
pub(crate) struct Listing {
    pub(crate) store: Store,
    pub(crate) entries: Vec<Entry>,
    /// The path from the folder or archive to the pack's root: empty, or ending in `/`.
    pub(crate) root: String,
}

impl Store {
    pub(crate) fn size(&self, entry: &Entry) -> u64 {
        match (self, entry.size) {
            (Self::Folder(root), None) => root.join(&*entry.path).metadata().map_or(0, |found| found.len()),
            (_, size) => size.unwrap_or(0),
        }
    }

    pub(crate) fn crc32(&self, entry: &Entry) -> io::Result<u32> {
        if let Self::Archive(archive) = self {
            return archive.lock().unwrap_or_else(PoisonError::into_inner).crc32(entry.index);
        }
        let mut crc = flate2::Crc::new();
        crc.update(&self.read(entry, limits::FILE_BYTES)?);
        Ok(crc.sum())
    }

    /// Reads a file whole, refusing it as soon as it proves longer than `limit`.
    pub(crate) fn read(&self, entry: &Entry, limit: u64) -> io::Result<Cow<'static, [u8]>> {
        let too_large =
            || io::Error::new(io::ErrorKind::FileTooLarge, format!("it is larger than {} MiB", limit >> 20));
        if entry.size > Some(limit) {
            return Err(too_large());
        }
        let bytes = match self {
            Self::Memory(files) => return Ok(files[entry.index].clone()),
            Self::Archive(archive) => {
                archive.lock().unwrap_or_else(PoisonError::into_inner).read(entry.index, self.size(entry))?
            }
            Self::Folder(root) => {
                let mut bytes = Vec::with_capacity(entry.size.map_or(TYPICAL_FILE_BYTES, |size| size as usize));
                File::open(root.join(&*entry.path))?.take(limit + 1).read_to_end(&mut bytes)?;
                bytes
            }
        };
        if bytes.len() as u64 > limit { Err(too_large()) } else { Ok(bytes.into()) }
    }
}

pub(crate) fn list_archive(path: &Path, diagnostics: &mut Diagnostics) -> io::Result<Listing> {
    let shown = path.to_string_lossy();
    let archive = ZipArchive::new(BufReader::new(File::open(path)?))?;
    if archive.len() > limits::ENTRIES {
        return Err(too_many_entries());
    }
    let mut entries = Vec::new();
    for index in 0..archive.len() {
        let file = archive.by_index_data(index)?;
        let name = file.name()?;
        if name.contains('\\') {
            let finding = Diagnostic::tolerated("archive-backslash", "paths in the archive are written with `\\`");
            diagnostics.push(finding.in_file(&shown).with_help("pack it again with a tool that writes `/`"));
        }
        let parts: Vec<&str> = name.split(['/', '\\']).filter(|part| !matches!(*part, "" | ".")).collect();
        if parts.contains(&"..") || file.is_symlink() {
            let message = format!("the entry `{name}` is a link or leads out of the archive, and is ignored");
            diagnostics.push(Diagnostic::warning("unsafe-path", message).in_file(&shown));
        } else if !name.ends_with(['/', '\\']) && !parts.iter().copied().any(is_clutter) {
            entries.push(Entry { path: parts.join("/").into(), index, size: Some(file.size()), parsed: None });
        }
    }
    let root = find_root(entries.iter().map(|entry| &*entry.path))?;
    entries.retain_mut(|entry| match entry.path.strip_prefix(&root).filter(|path| is_pack_content(path)) {
        Some(path) => {
            entry.path = path.into();
            true
        }
        None => false,
    });
    Ok(Listing { store: Store::Archive(Mutex::new(Archive::new(archive))), entries, root })
}

pub(crate) fn list_folder(path: &Path, diagnostics: &mut Diagnostics) -> io::Result<Listing> {
    let root = find_root(root_candidates(path)?.iter().map(String::as_str))?;
    let folder = path.join(&root);
    let real_folder = folder.canonicalize()?;
    let mut entries = Vec::new();
    let mut walk = WalkDir::new(&folder).min_depth(1).follow_links(true).sort_by_file_name().into_iter();
    for visited in 0.. {
        let Some(found) = walk.next() else { break };
        if visited == limits::ENTRIES {
            return Err(too_many_entries());
        }
        let mut ignore = |code, path: &Path, reason: &str| {
            diagnostics.push(Diagnostic::warning(code, format!("ignored: {reason}")).in_file(path.to_string_lossy()));
        };
        let found = match found {
            Ok(found) => found,
            Err(error) => {
                let reason = error.io_error().map_or("links form a cycle".into(), ToString::to_string);
                ignore("unreadable", error.path().unwrap_or(path), &reason);
                continue;
            }
        };
        let relative = found.path().strip_prefix(&folder).ok().and_then(Path::to_str);
        let relative = relative.map(|path| path.replace(std::path::MAIN_SEPARATOR, "/"));
        let is_folder = found.file_type().is_dir();
        let wanted = match &relative {
            None => {
                ignore("unreadable", found.path(), "the name is not UTF-8");
                false
            }
            Some(path) if !is_pack_content(path) || path.rsplit('/').take(1).any(is_clutter) => false,
            // Clients are sent what is under `Common`, so a link must not expose the server's other files.
            Some(_) if found.path_is_symlink() && !found.path().canonicalize()?.starts_with(&real_folder) => {
                ignore("unsafe-path", found.path(), "the link leads out of the pack; copy its target in");
                false
            }
            Some(_) => true,
        };
        match relative {
            Some(path) if wanted && found.file_type().is_file() => {
                let size = if path.starts_with("Server/") { None } else { Some(found.metadata()?.len()) };
                entries.push(Entry { path: path.into(), index: 0, size, parsed: None });
            }
            _ if !wanted && is_folder => walk.skip_current_dir(),
            _ => {}
        }
    }
    Ok(Listing { store: Store::Folder(folder), entries, root })
}

/// The paths in a folder that [`find_root`] could choose by, found without walking all of it.
fn root_candidates(folder: &Path) -> io::Result<Vec<String>> {
    let names = |below: &str| -> io::Result<Vec<String>> {
        let children = fs::read_dir(folder.join(below))?.take(limits::ENTRIES).flatten();
        let names = children.filter_map(|child| child.file_name().into_string().ok());
        Ok(names.filter(|name| !is_clutter(name)).map(|name| format!("{below}{name}")).collect())
    };
    let top = names("")?;
    let wrappers = top.iter().flat_map(|name| [format!("{name}/"), format!("{name}/{SOURCE_ROOT}")]);
    let deeper: Vec<String> =
        wrappers.chain([SOURCE_ROOT.to_owned()]).flat_map(|below| names(&below)).flatten().collect();
    Ok([top, deeper].concat())
}

/// Finds the pack's root: the top, a source tree's resources, or either inside one wrapping folder.
fn find_root<'a>(paths: impl Iterator<Item = &'a str>) -> io::Result<String> {
    let mut candidates = Vec::new();
    for path in paths {
        let wrapper = path.find('/').map(|at| at + 1);
        let in_source_tree = |from: usize| path[from..].starts_with(SOURCE_ROOT).then_some(from + SOURCE_ROOT.len());
        let lengths = [Some(0), in_source_tree(0), wrapper, wrapper.and_then(in_source_tree)];
        let mut roots = lengths.into_iter().enumerate().filter_map(|(rank, length)| Some((rank, length?)));
        if let Some((rank, length)) = roots.find(|&(_, length)| is_pack_content(&path[length..])) {
            // A manifest is better evidence of the root than a folder that happens to be called `Server`, so it ranks
            // first.
            let candidate = ((!path[length..].eq_ignore_ascii_case(MANIFEST), rank), &path[..length]);
            if candidates.last() != Some(&candidate) {
                candidates.push(candidate);
            }
        }
    }
    candidates.sort_unstable();
    candidates.dedup();
    match candidates[..] {
        [(rank, first), (next_rank, second), ..] if rank == next_rank => {
            Err(io::Error::other(format!("it holds several packs (`{first}`, `{second}`); install each by itself")))
        }
        [(_, root), ..] => Ok(root.to_owned()),
        [] => Ok(String::new()),
    }
}

/// Whether a path below the root is part of the pack, unlike a jar's classes or a repository's notes.
fn is_pack_content(path: &str) -> bool {
    let first = path.split('/').next().unwrap_or(path);
    [MANIFEST, HASH_INDEX, "Server", "Common", "Scripts"].iter().any(|name| first.eq_ignore_ascii_case(name))
}

/// Whether a file manager or version control left this name behind.
pub(crate) fn is_clutter(name: &str) -> bool {
    name.starts_with('.') || matches!(name, "__MACOSX" | "Thumbs.db" | "desktop.ini")
}

fn too_many_entries() -> io::Error {
    io::Error::other(format!("it has more than {} entries", limits::ENTRIES))
}
