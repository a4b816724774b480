//! One pack as editors see it.

use std::collections::BTreeSet;
use std::io;
use std::path::{Path, PathBuf};

use hylith_packs::{Pack, limits};
use hylith_protocol::packets::{AssetEditorFileEntry, AssetPack, AssetPackManifest, AssetPath, AuthorInfo};

use crate::error::{RequestResult, error_text, game_error};
use crate::files;
use crate::kinds::{EditorAssetType, id_of, is_within};

/// The largest file that one packet carries.
pub(crate) const FILE_BYTES: u64 = 4_096_000;

/// A path below a pack's root, and whether it is a folder.
pub(crate) type Entry = (String, bool);

#[derive(Clone)]
pub(crate) struct PackView {
    pub(crate) pack: Pack,
    /// The folder of a pack that may be written.
    pub(crate) root: Option<PathBuf>,
    /// Whether that is a real folder directly inside a mods folder.
    pub(crate) is_deletable: bool,
}

impl PackView {
    pub(crate) fn new(pack: &Pack, is_mod: bool, mod_folders: &[PathBuf]) -> Self {
        // A trailing slash is removed, because with it `symlink_metadata` would follow a link.
        let root =
            if is_mod { pack.editable_folder().map(|root| root.components().collect::<PathBuf>()) } else { None };
        let is_deletable = root.as_ref().is_some_and(|root| {
            root.symlink_metadata().is_ok_and(|found| found.is_dir())
                && mod_folders.iter().any(|folder| root.parent() == Some(folder))
        });
        Self { pack: pack.clone(), root, is_deletable }
    }

    pub(crate) fn id(&self) -> &str {
        self.pack.id()
    }

    pub(crate) fn path(&self, path: &str) -> AssetPath {
        AssetPath { pack: Some(self.id().into()), path: Some(path.into()) }
    }

    pub(crate) fn writable(&self) -> RequestResult<&Path> {
        self.root.as_deref().ok_or(game_error("assetsReadOnly"))
    }

    /// A file as it is on disk now, or `None` if there is none. This blocks.
    pub(crate) fn read(&self, path: &str, limit: u64) -> RequestResult<Option<Vec<u8>>> {
        let read = match (&self.root, self.pack.file(path)) {
            (Some(root), _) => files::read(&files::resolve(root, path)?, limit),
            (None, None) => return Ok(None),
            (None, Some(file)) if file.size() > limit => Err(io::ErrorKind::FileTooLarge.into()),
            (None, Some(file)) => file.read().map(Into::into),
        };
        read.map(Some).or_else(|error| match error.kind() {
            io::ErrorKind::NotFound | io::ErrorKind::IsADirectory => Ok(None),
            io::ErrorKind::FileTooLarge => {
                Err(error_text(format!("The file has over {limit} bytes, which is too many here.")))
            }
            _ => Err(error.into()),
        })
    }

    pub(crate) fn text(&self, path: &str) -> RequestResult<Option<String>> {
        self.read(path, FILE_BYTES)?.map(|bytes| decode(&bytes)).transpose()
    }

    /// The files and folders below a folder, such as `Server`. This blocks.
    pub(crate) fn list(&self, folder: &str) -> BTreeSet<Entry> {
        let Some(root) = &self.root else {
            let mut entries = BTreeSet::new();
            for file in self.pack.files_in(folder) {
                let folders = file.path().rmatch_indices('/').map(|(at, _)| &file.path()[..at]);
                for above in folders {
                    // A folder that is already listed has its own parents listed too.
                    if above.len() <= folder.len() || !entries.insert((above.into(), true)) {
                        break;
                    }
                }
                entries.insert((file.path().into(), false));
            }
            return entries;
        };
        let Ok(start) = files::resolve(root, folder) else { return BTreeSet::new() };
        let is_shown = |found: &walkdir::DirEntry| {
            let is_plain = found.file_type().is_dir() || found.file_type().is_file();
            is_plain && found.file_name().to_str().is_some_and(|name| !name.starts_with('.'))
        };
        let found = walkdir::WalkDir::new(start).min_depth(1).into_iter().filter_entry(is_shown).flatten();
        let entry = |found: walkdir::DirEntry| {
            let path = found.path().strip_prefix(root).ok()?.to_str()?.replace(std::path::MAIN_SEPARATOR, "/");
            Some((path, found.file_type().is_dir()))
        };
        found.take(limits::ENTRIES).filter_map(entry).collect()
    }

    /// The paths of its files of one type.
    pub(crate) fn files_of(&self, kind: &EditorAssetType) -> impl Iterator<Item = String> {
        let files = self.list(kind.folder).into_iter().filter(|(_, is_folder)| !is_folder);
        files.map(|(path, _)| path).filter(|path| path.ends_with(kind.extension))
    }

    /// The path of its asset with an id.
    pub(crate) fn find(&self, kind: &EditorAssetType, id: &str) -> Option<String> {
        let is_match = |path: &String| id_of(path).eq_ignore_ascii_case(id);
        match self.root {
            Some(_) => self.files_of(kind).filter(is_match).last(),
            None => {
                let named = self.pack.files_in(kind.folder).filter(|file| file.stem().eq_ignore_ascii_case(id));
                named.map(|file| file.path().to_owned()).filter(|path| path.ends_with(kind.extension)).last()
            }
        }
    }

    pub(crate) fn describe(&self) -> AssetPack {
        let own = self.pack.manifest();
        let author = |own: &hylith_packs::Author| AuthorInfo {
            name: own.name.clone(),
            email: own.email.clone(),
            url: own.url.clone(),
        };
        let manifest = AssetPackManifest {
            name: Some(own.name.clone()),
            group: Some(own.group.clone()),
            website: own.website.clone(),
            description: own.description.clone(),
            version: own.version.as_ref().map(ToString::to_string),
            authors: Some(own.authors.iter().map(author).collect()),
            server_version: own.server_version.as_ref().map(ToString::to_string),
        };
        AssetPack { manifest, is_read_only: self.root.is_none(), can_be_deleted: self.is_deletable }
    }
}

/// The text of a file. An edit writes it back as UTF-8 without a byte-order mark, which is what the game reads.
pub(crate) fn decode(bytes: &[u8]) -> RequestResult<String> {
    match hylith_text::decode(bytes) {
        Ok(text) => Ok(text.into_owned()),
        Err(error) => Err(error_text(format!("The file cannot be edited here: {error}."))),
    }
}

/// Those of the entries that are below `folder`, as packets list them.
pub(crate) fn file_entries<'a>(
    entries: impl IntoIterator<Item = &'a Entry>,
    folder: Option<&str>,
) -> Option<Vec<AssetEditorFileEntry>> {
    let wanted = entries.into_iter().filter(|(path, _)| folder.is_none_or(|folder| is_within(path, folder)));
    Some(
        wanted
            .map(|(path, is_directory)| AssetEditorFileEntry { path: Some(path.clone()), is_directory: *is_directory })
            .collect(),
    )
}
