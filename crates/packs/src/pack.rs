//! One pack and its files.

mod snapshot;
mod view;

use std::borrow::Cow;
use std::cmp::Ordering;
use std::path::Path;
use std::sync::Arc;
use std::{fmt, io};

pub(crate) use view::ParseCache;

use crate::parse::{self, Dialect};
use crate::store::{self, Entry, HASH_INDEX, Listing, MANIFEST, Store};
use crate::{Diagnostic, Diagnostics, Manifest, OpenError, Source, Value, limits};

/// A folder, archive or set of files in memory, with its manifest. Cloning is cheap.
///
/// Opening lists the files and reads only the manifest. An archive stays open, and any thread may read from it.
#[derive(Clone)]
pub struct Pack(Arc<Inner>);

struct Inner {
    id: String,
    manifest: Manifest,
    files: Files,
}

/// A pack's files, sorted by path without case.
#[derive(Clone)]
struct Files {
    /// The root as messages show it.
    location: String,
    store: Arc<Store>,
    entries: Vec<Entry>,
    snapshot: snapshot::Snapshot,
}

/// One file of a [`Pack`]. It keeps the pack open, and cloning it is cheap.
#[derive(Clone)]
pub struct PackFile {
    pack: Pack,
    index: usize,
}

/// What a pack gets whose manifest is missing or broken.
#[derive(Clone, Copy)]
pub(crate) enum Fallback<'a> {
    None,
    BaseGame,
    /// A manifest named after its path, so that its files can be examined.
    StandIn,
    /// If it is broken, the manifest of the pack among these that has the same location. A reload uses this.
    Earlier(&'a [Pack]),
}

impl Pack {
    /// Makes a pack of files in memory, such as embedded ones. Paths use `/`, and messages show them below `location`.
    ///
    /// # Errors
    ///
    /// There is no valid `manifest.json` among the files.
    pub fn from_files<P, B>(location: &str, files: impl IntoIterator<Item = (P, B)>) -> Result<Self, OpenError>
    where
        P: AsRef<str>,
        B: Into<Cow<'static, [u8]>>,
    {
        let (entries, contents) = (files.into_iter().enumerate())
            .map(|(index, (path, bytes))| {
                let bytes = bytes.into();
                (Entry { path: path.as_ref().into(), index, size: Some(bytes.len() as u64), parsed: None }, bytes)
            })
            .unzip();
        let files = Files::new(location.to_owned(), Store::Memory(contents), entries);
        let mut diagnostics = Diagnostics::new();
        let manifest = files.manifest(&mut diagnostics).flatten().ok_or_else(|| OpenError::Unreadable {
            path: location.into(),
            reason: diagnostics.last().map_or("it has no manifest.json".into(), ToString::to_string),
        })?;
        Ok(Self::new(manifest, files))
    }

    /// Opens a folder, zip or jar, and gives `None` after reporting why it is no pack.
    pub(crate) fn open(path: &Path, fallback: Fallback<'_>, diagnostics: &mut Diagnostics) -> io::Result<Option<Self>> {
        let list = if path.metadata()?.is_dir() { store::list_folder } else { store::list_archive };
        let Listing { store, entries, root } = list(path, diagnostics)?;
        let shown = path.to_string_lossy();
        let location = format!("{}/{root}", shown.trim_end_matches(['/', '\\']));
        let files = Files::new(location.trim_end_matches('/').to_owned(), store, entries);
        let manifest = match files.manifest(diagnostics) {
            Some(Some(manifest)) => manifest,
            _ if matches!(fallback, Fallback::BaseGame) && !files.entries.is_empty() => Manifest::base_game(),
            Some(None) if matches!(fallback, Fallback::StandIn) => Manifest::stand_in(&shown),
            Some(None) => {
                let earlier = if let Fallback::Earlier(earlier) = fallback { earlier } else { &[] };
                let Some(pack) = earlier.iter().find(|pack| pack.location() == files.location) else { return Ok(None) };
                pack.manifest().clone()
            }
            None => {
                // Java plugins keep their settings in folders beside the packs.
                let is_data = files.entries.is_empty() && matches!(*files.store, Store::Folder(_));
                let make = if is_data { Diagnostic::note } else { Diagnostic::warning };
                let finding = make("no-manifest", "this has no manifest.json, so it is not loaded as a pack");
                let help = r#"if it is one, add {"Group": "You", "Name": "MyPack"} as manifest.json beside `Server`"#;
                diagnostics.push(finding.in_file(&shown).with_help(help));
                if !matches!(fallback, Fallback::StandIn) {
                    return Ok(None);
                }
                Manifest::stand_in(&shown)
            }
        };
        if !root.is_empty() {
            let message = format!("the pack is inside `{root}`");
            let finding = if matches!(*files.store, Store::Folder(_)) && root == "src/main/resources/" {
                Diagnostic::note("source-tree", message).with_help("a vanilla server needs the built pack")
            } else {
                Diagnostic::tolerated("wrapped-pack", message).with_help("move that folder's contents to the top")
            };
            diagnostics.push(finding.in_file(shown));
        }
        Ok(Some(Self::new(manifest, files)))
    }

    fn new(manifest: Manifest, files: Files) -> Self {
        Self(Arc::new(Inner { id: manifest.id(), manifest, files }))
    }

    /// The pack's id, `Group:Name`.
    pub fn id(&self) -> &str {
        &self.0.id
    }

    /// What the pack says about itself.
    pub fn manifest(&self) -> &Manifest {
        &self.0.manifest
    }

    /// The pack's root as messages show it.
    pub fn location(&self) -> &str {
        &self.0.files.location
    }

    /// The root folder of a pack that may be edited in place. Archives and unpacked base games have none.
    pub fn editable_folder(&self) -> Option<&Path> {
        match &*self.0.files.store {
            Store::Folder(root) if self.hash_index().is_none() => Some(root),
            _ => None,
        }
    }

    /// The pack's ready-made list of the hashes of its `Common` files, if it has one.
    pub fn hash_index(&self) -> Option<PackFile> {
        self.file(HASH_INDEX)
    }

    /// The file at a path such as `Common/Icons/Bell.png`. Letter case matters only where two files differ in no more.
    pub fn file(&self, path: &str) -> Option<PackFile> {
        Some(PackFile { pack: self.clone(), index: self.0.files.find(path)? })
    }

    /// Every file, sorted by path.
    pub fn files(&self) -> impl ExactSizeIterator<Item = PackFile> + use<> {
        let pack = self.clone();
        (0..self.0.files.entries.len()).map(move |index| PackFile { pack: pack.clone(), index })
    }

    /// Every file in and below a folder such as `Server/Models`, whatever its letter case, sorted by path.
    pub fn files_in(&self, folder: &str) -> impl ExactSizeIterator<Item = PackFile> + use<> {
        let entries = &self.0.files.entries;
        let first_from =
            |path: String| entries.partition_point(|entry| compare_ignoring_case(&entry.path, &path).is_lt());
        // `0` is the character after `/` in ASCII, so this range holds exactly the paths that start with `folder/`.
        let (range, pack) = (first_from(format!("{folder}/"))..first_from(format!("{folder}0")), self.clone());
        range.map(move |index| PackFile { pack: pack.clone(), index })
    }
}

impl PackFile {
    /// The pack that holds the file.
    pub fn pack(&self) -> &Pack {
        &self.pack
    }

    /// The path below the pack's root, with `/`.
    pub fn path(&self) -> &str {
        &self.entry().path
    }

    /// The file's name without its folders and its last extension.
    pub fn stem(&self) -> &str {
        let path = self.path();
        let name = &path[path.bytes().rposition(|byte| byte == b'/').map_or(0, |at| at + 1)..];
        &name[..name.bytes().rposition(|byte| byte == b'.').unwrap_or(name.len())]
    }

    /// The path as messages show it.
    pub fn location(&self) -> String {
        self.pack.0.files.locate(self.entry())
    }

    /// The length in bytes, as it was when the pack was opened. Below `Server` in a folder, it is as it is now.
    pub fn size(&self) -> u64 {
        self.pack.0.files.store.size(self.entry())
    }

    /// The file's place in the central directory of its archive, if the pack is an archive.
    pub fn archive_index(&self) -> Option<usize> {
        matches!(*self.pack.0.files.store, Store::Archive(_)).then_some(self.entry().index)
    }

    /// Reads the file, blocking.
    ///
    /// # Errors
    ///
    /// The file is gone, damaged or larger than [`limits::FILE_BYTES`].
    pub fn read(&self) -> io::Result<Cow<'static, [u8]>> {
        self.pack.0.files.read(self.entry(), limits::FILE_BYTES)
    }

    /// The CRC-32 of the file. An archive knows it; any other file is read, blocking.
    ///
    /// # Errors
    ///
    /// As for [`read`](Self::read).
    pub fn crc32(&self) -> io::Result<u32> {
        let Some(bytes) = self.pack.0.files.snapshot_bytes(self.entry()) else {
            return self.pack.0.files.store.crc32(self.entry());
        };
        let mut crc = flate2::Crc::new();
        crc.update(bytes);
        Ok(crc.sum())
    }

    /// Reads the file as text of at most [`limits::TEXT_BYTES`], or reports why it cannot be.
    pub fn read_text(&self, diagnostics: &mut Diagnostics) -> Option<Arc<Source>> {
        self.pack.0.files.text(self.entry(), Dialect::Strict, diagnostics)
    }

    /// Reads the file as a JSON object, or reports why it cannot be.
    pub fn read_json(&self, diagnostics: &mut Diagnostics) -> Option<Value> {
        self.read_dialect(Dialect::Strict, diagnostics)
    }

    /// As [`read_json`](Self::read_json), for a file that vanilla reads with its lenient parser, such as a role.
    pub fn read_lenient_json(&self, diagnostics: &mut Diagnostics) -> Option<Value> {
        self.read_dialect(Dialect::Lenient, diagnostics)
    }

    pub(crate) fn read_dialect(&self, dialect: Dialect, diagnostics: &mut Diagnostics) -> Option<Value> {
        self.pack.0.files.json(self.entry(), dialect, diagnostics)
    }

    /// Whether the file is below `folder` and has this extension, ignoring letter case. A wrong case gets a warning.
    pub fn matches(&self, folder: &str, extension: &str, diagnostics: &mut Diagnostics) -> bool {
        let path = self.path();
        let Some((start, end)) = path.get(..folder.len()).zip(path.rsplit_once('.').map(|(_, end)| end)) else {
            return false;
        };
        if !start.eq_ignore_ascii_case(folder) || !end.eq_ignore_ascii_case(extension) {
            return false;
        }
        let mut warn = |what: &str, found: &str, wanted: &str, file: String| {
            let finding = Diagnostic::tolerated("letter-case", format!("the {what} `{found}` is in the wrong case"));
            diagnostics.push(finding.in_file(file).with_help(format!("rename it to `{wanted}`")));
        };
        if start != folder {
            warn("folder", start, folder, format!("{}/{start}", self.pack.location()));
        }
        if end != extension {
            warn("extension", end, extension, self.location());
        }
        true
    }

    fn entry(&self) -> &Entry {
        &self.pack.0.files.entries[self.index]
    }
}

impl Files {
    fn new(location: String, store: Store, mut entries: Vec<Entry>) -> Self {
        entries.sort_by(|a, b| compare_ignoring_case(&a.path, &b.path).then_with(|| a.path.cmp(&b.path)));
        entries.shrink_to_fit();
        Self { location, store: Arc::new(store), entries, snapshot: Default::default() }
    }

    fn find(&self, path: &str) -> Option<usize> {
        let first = self.entries.partition_point(|entry| compare_ignoring_case(&entry.path, path).is_lt());
        let alike = (first..self.entries.len()).take_while(|&at| self.entries[at].path.eq_ignore_ascii_case(path));
        alike.min_by_key(|&at| *self.entries[at].path != *path)
    }

    /// The outer `None` is for a pack without a manifest, and the inner for a broken one.
    fn manifest(&self, diagnostics: &mut Diagnostics) -> Option<Option<Manifest>> {
        let entry = &self.entries[self.find(MANIFEST)?];
        if *entry.path != *MANIFEST {
            let finding = Diagnostic::tolerated("letter-case", "the manifest's name is in the wrong case");
            diagnostics.push(finding.in_file(self.locate(entry)).with_help("rename it to `manifest.json`"));
        }
        Some(self.json(entry, Dialect::Strict, diagnostics).and_then(|file| file.read(diagnostics, Manifest::decode)))
    }

    fn read(&self, entry: &Entry, limit: u64) -> io::Result<Cow<'static, [u8]>> {
        let snapshot = self.snapshot_bytes(entry).filter(|bytes| bytes.len() as u64 <= limit);
        snapshot.map_or_else(|| self.store.read(entry, limit), |bytes| Ok(bytes.to_vec().into()))
    }

    fn locate(&self, entry: &Entry) -> String {
        [&self.location, "/", &entry.path].concat()
    }

    fn text(&self, entry: &Entry, dialect: Dialect, diagnostics: &mut Diagnostics) -> Option<Arc<Source>> {
        match self.read(entry, limits::TEXT_BYTES) {
            Ok(bytes) => {
                let mut decoded = hylith_text::decode_lossy(&bytes);
                // The game accepts this mark in lenient files, so there is nothing to report.
                if dialect == Dialect::Lenient && decoded.byte_order_mark == Some("UTF-8") {
                    decoded.byte_order_mark = None;
                }
                Some(Source::from_decoded(self.locate(entry), decoded, diagnostics))
            }
            Err(error) => {
                let code = if error.kind() == io::ErrorKind::FileTooLarge { "limit" } else { "unreadable" };
                let finding = Diagnostic::error(code, format!("the file cannot be read: {error}"));
                diagnostics.push(finding.in_file(self.locate(entry)));
                None
            }
        }
    }

    fn json(&self, entry: &Entry, dialect: Dialect, diagnostics: &mut Diagnostics) -> Option<Value> {
        if let Some(cache) = &entry.parsed {
            let (parsed_as, json, findings) = cache.get_or_init(|| {
                let mut findings = Diagnostics::new();
                (dialect, self.parse(entry, dialect, &mut findings), findings.into_iter().collect())
            });
            if *parsed_as == dialect {
                diagnostics.extend(findings.iter().cloned());
                return json.clone();
            }
        }
        self.parse(entry, dialect, diagnostics)
    }

    fn parse(&self, entry: &Entry, dialect: Dialect, diagnostics: &mut Diagnostics) -> Option<Value> {
        let value = parse::parse(&self.text(entry, dialect, diagnostics)?, dialect, diagnostics)?;
        if value.as_object().is_none() {
            let message = format!("the file must hold an object, but holds {}", value.kind());
            diagnostics.push(
                Diagnostic::error("wrong-type", message).at(value.span()).with_help("write one asset, in braces"),
            );
            return None;
        }
        Some(value)
    }
}

fn compare_ignoring_case(a: &str, b: &str) -> Ordering {
    // Paths that are compared while sorting share long prefixes, which can be skipped without changing case.
    let same = a.bytes().zip(b.bytes()).take_while(|(a, b)| a == b).count();
    let (a, b) = (&a.as_bytes()[same..], &b.as_bytes()[same..]);
    a.iter().map(u8::to_ascii_lowercase).cmp(b.iter().map(u8::to_ascii_lowercase))
}

impl fmt::Debug for Pack {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Pack").field("id", &self.id()).field("location", &self.location()).finish_non_exhaustive()
    }
}

impl fmt::Debug for PackFile {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("PackFile").field(&self.location()).finish()
    }
}
