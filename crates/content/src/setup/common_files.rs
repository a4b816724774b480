//! The files that clients get: everything under `Common`.

use hylith_packs::form::{Form, string};
use std::borrow::Cow;
use std::collections::BTreeMap;
use std::fs::File;
use std::io::{self, Read};
use std::path::Path;
use std::sync::Arc;

use bytes::Bytes;
use hylith_packs::{Diagnostic, Diagnostics, Pack, PackFile};
use hylith_protocol::packets::Asset;
use rustc_hash::FxHashMap;

use crate::loader::Loader;

/// The folder of a pack whose files clients get.
const FOLDER: &str = "Common";
/// The most bytes in a name that the protocol carries.
const MAX_NAME_BYTES: usize = 512;

type Hash = [u8; 32];

/// One file that clients may ask for. Its bytes stay on disk until they are read. Cloning is cheap.
#[derive(Debug, Clone)]
pub struct CommonFile {
    hash: Hash,
    source: FileSource,
}

#[derive(Debug, Clone)]
enum FileSource {
    Pack(PackFile),
    /// A pack's file, which a recording lists under another name.
    Renamed(Arc<(PackFile, String)>),
    /// A recording's own copy: its path, its name and its size.
    Recorded(Arc<(Box<Path>, String, u64)>),
}

impl CommonFile {
    /// The path below `Common`, with `/`.
    pub fn name(&self) -> &str {
        match &self.source {
            FileSource::Pack(file) => name(file),
            FileSource::Renamed(renamed) => &renamed.1,
            FileSource::Recorded(stored) => &stored.1,
        }
    }

    /// The SHA-256 of the file, as 64 hexadecimal digits in lower case.
    pub fn hash(&self) -> String {
        hex::encode(self.hash)
    }

    /// The name and the hash, as packets list them.
    pub fn asset(&self) -> Asset {
        Asset { hash: self.hash(), name: self.name().to_owned() }
    }

    /// The length in bytes.
    pub fn size(&self) -> u64 {
        match &self.source {
            FileSource::Recorded(stored) => stored.2,
            _ => self.in_pack().map_or(0, PackFile::size),
        }
    }

    /// Reads the file from its pack or recording, blocking.
    ///
    /// # Errors
    ///
    /// The file cannot be read, or no longer has the hash under which clients would cache it.
    pub fn read(&self) -> io::Result<Bytes> {
        let from_pack = |file: &PackFile| {
            let fix = "run `reload`, and remove the pack's CommonAssetsIndex.hashes if that is out of date";
            (file.location(), file.read(), fix)
        };
        let (place, read, fix) = match &self.source {
            FileSource::Pack(file) => from_pack(file),
            FileSource::Renamed(renamed) => from_pack(&renamed.0),
            FileSource::Recorded(stored) => {
                let mut bytes = Vec::new();
                let read = File::open(&stored.0).and_then(|file| file.take(stored.2).read_to_end(&mut bytes));
                (stored.0.display().to_string(), read.map(|_| bytes.into()), "run `hylith record` again")
            }
        };
        let bytes = read.map_err(|error| io::Error::new(error.kind(), format!("{place:?}: {error}")))?;
        if sha256(&bytes) != self.hash {
            let reason = format!("{place:?}: the file has changed since it was hashed; {fix}");
            return Err(io::Error::new(io::ErrorKind::InvalidData, reason));
        }
        Ok(match bytes {
            Cow::Borrowed(bytes) => Bytes::from_static(bytes),
            Cow::Owned(bytes) => bytes.into(),
        })
    }

    /// The file in `folder` that is named by its hash, unless `digits` are no hash.
    pub(crate) fn stored(folder: &Path, digits: &str, name: &str, size: u64) -> Option<Self> {
        let hash = parse_hash(digits)?;
        Some(Self { hash, source: FileSource::Recorded(Arc::new((folder.join(digits).into(), name.to_owned(), size))) })
    }

    /// The same file under the name that a recording lists it by.
    pub(crate) fn renamed(&self, name: &str) -> Self {
        match self.in_pack() {
            Some(file) if self.name() != name => {
                Self { hash: self.hash, source: FileSource::Renamed(Arc::new((file.clone(), name.to_owned()))) }
            }
            _ => self.clone(),
        }
    }

    pub(crate) fn in_pack(&self) -> Option<&PackFile> {
        match &self.source {
            FileSource::Pack(file) => Some(file),
            FileSource::Renamed(renamed) => Some(&renamed.0),
            FileSource::Recorded(_) => None,
        }
    }

    pub(crate) fn has_same_name_and_hash(&self, other: &Self) -> bool {
        self.hash == other.hash && self.name() == other.name()
    }

    /// The first eight bytes of the hash.
    pub(crate) fn short_hash(&self) -> u64 {
        u64::from_le_bytes(std::array::from_fn(|at| self.hash[at]))
    }
}

/// All files that clients are offered, for lookup by name or by hash.
#[derive(Debug)]
pub(crate) struct CommonFiles {
    /// Sorted by name in lower case.
    files: Vec<CommonFile>,
    /// Positions in `files`, sorted by hash.
    by_hash: Vec<u32>,
}

impl CommonFiles {
    pub(crate) fn load(loader: &mut Loader<'_>) -> Self {
        let mut by_name = BTreeMap::new();
        // The last pack comes first, so that an overridden file is never read.
        for pack in loader.packs.iter().rev() {
            let listed = listed_hashes(pack, &mut loader.diagnostics);
            let is_checking = loader.packs.options().check;
            for file in pack.files_in(FOLDER) {
                let key = name(&file).to_ascii_lowercase();
                if !by_name.contains_key(&key)
                    && let Some(hash) = hash(&file, &listed, is_checking, &mut loader.diagnostics)
                {
                    by_name.insert(key, CommonFile { hash, source: FileSource::Pack(file) });
                }
            }
        }
        Self::new(by_name.into_values().collect())
    }

    pub(crate) fn new(mut files: Vec<CommonFile>) -> Self {
        files.sort_by_cached_key(|file| file.name().to_ascii_lowercase());
        let mut by_hash: Vec<u32> = (0..files.len() as u32).collect();
        by_hash.sort_by_key(|&at| &files[at as usize].hash);
        Self { files, by_hash }
    }

    pub(crate) fn all(&self) -> &[CommonFile] {
        &self.files
    }

    pub(crate) fn named(&self, name: &str) -> Option<&CommonFile> {
        let lower = |byte: u8| byte.to_ascii_lowercase();
        let found = self.files.binary_search_by(|file| file.name().bytes().map(lower).cmp(name.bytes().map(lower)));
        self.files.get(found.ok()?)
    }

    /// The form of a path below `Common`, which is read as the name that clients know the file by. Clients have only
    /// the listed files, so any other path is an error.
    pub(crate) fn form(&self) -> impl Form<Value = String> {
        string().then(|field, path| {
            field.links_to("file");
            if path.is_empty() {
                return None;
            }
            let Some(file) = self.named(&path) else {
                let finding = Diagnostic::error("missing-file", format!("no pack has the file `Common/{path}`"));
                field.report(finding.about_absent("file", &path));
                return None;
            };
            Some(file.name().to_owned())
        })
    }

    /// As [`form`](Self::form), but a missing file is not reported.
    pub(crate) fn optional_form(&self) -> impl Form<Value = String> {
        string().then(|field, path| {
            field.links_to("file");
            Some(self.named(&path)?.name().to_owned())
        })
    }

    pub(crate) fn with_hash(&self, digits: &str) -> Option<&CommonFile> {
        let (hash, file) = (parse_hash(digits)?, |at: &u32| &self.files[*at as usize]);
        let first = self.by_hash.partition_point(|at| file(at).hash < hash);
        self.by_hash.get(first).map(file).filter(|file| file.hash == hash)
    }
}

fn name(file: &PackFile) -> &str {
    &file.path()[FOLDER.len() + 1..]
}

fn hash(
    file: &PackFile,
    listed: &FxHashMap<String, Hash>,
    is_checking: bool,
    diagnostics: &mut Diagnostics,
) -> Option<Hash> {
    let folder = &file.path()[..FOLDER.len()];
    if folder != FOLDER {
        let finding = Diagnostic::tolerated("letter-case", format!("the folder `{folder}` is in the wrong case"));
        diagnostics
            .push(finding.in_file(format!("{}/{folder}", file.pack().location())).with_help("rename it to `Common`"));
    }
    let finding = if name(file).len() > MAX_NAME_BYTES {
        Diagnostic::error("limit", format!("clients cannot be sent a file whose path has over {MAX_NAME_BYTES} bytes"))
    } else if let Some(&hash) = listed.get(name(file)) {
        return Some(hash);
    } else if is_checking {
        // A checker needs only the names.
        return Some(Hash::default());
    } else {
        match file.read() {
            Ok(bytes) => return Some(sha256(&bytes)),
            Err(error) => Diagnostic::error("unreadable", format!("the file cannot be read: {error}")),
        }
    };
    diagnostics.push(finding.in_file(file.location()));
    None
}

/// The pack's ready-made hashes, by name.
fn listed_hashes(pack: &Pack, diagnostics: &mut Diagnostics) -> FxHashMap<String, Hash> {
    let Some(index) = pack.hash_index().and_then(|index| index.read_text(diagnostics)) else {
        return FxHashMap::default();
    };
    let lines = || index.text().lines().filter(|line| !line.trim().is_empty());
    let entry = |line: &str| line.split_once(' ').and_then(|(hash, name)| Some((name.to_owned(), parse_hash(hash)?)));
    if let Some(line) = lines().find(|line| entry(line).is_none()) {
        let message = format!("lines that are not a hash and a path are ignored, such as `{line:.100}`");
        diagnostics.push(Diagnostic::warning("hash-index", message).in_file(index.name()));
    }
    lines().filter_map(entry).collect()
}

fn parse_hash(digits: &str) -> Option<Hash> {
    let mut hash = [0; 32];
    hex::decode_to_slice(digits, &mut hash).ok().map(|()| hash)
}

pub(crate) fn sha256(bytes: &[u8]) -> Hash {
    let mut hash = [0; 32];
    hash.copy_from_slice(ring::digest::digest(&ring::digest::SHA256, bytes).as_ref());
    hash
}
