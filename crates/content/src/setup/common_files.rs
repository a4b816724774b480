//! The files that clients get: everything under `Common`.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::io;

use bytes::Bytes;
use hylith_packs::{Diagnostic, Diagnostics, Pack, PackFile};
use rustc_hash::FxHashMap;

use crate::loading::Loading;

const FOLDER: &str = "Common";
/// The most bytes in a name that the protocol carries.
const LONGEST_NAME: usize = 512;

type Hash = [u8; 32];

/// One file that clients may ask for. Its bytes stay in the pack until they are read. Cloning is cheap.
#[derive(Debug, Clone)]
pub struct CommonFile {
    hash: Hash,
    file: PackFile,
}

impl CommonFile {
    /// The path below `Common`, with `/`.
    pub fn name(&self) -> &str {
        name(&self.file)
    }

    /// The SHA-256 of the file, as 64 hexadecimal digits in lower case.
    pub fn hash(&self) -> String {
        hex::encode(self.hash)
    }

    /// The length in bytes.
    pub fn size(&self) -> u64 {
        self.file.size()
    }

    /// Reads the file from its pack, blocking.
    ///
    /// # Errors
    ///
    /// The file cannot be read, or no longer has the hash under which clients would cache it.
    pub fn read(&self) -> io::Result<Bytes> {
        let failed = |kind, reason: &dyn std::fmt::Display| {
            io::Error::new(kind, format!("{:?}: {reason}", self.file.location()))
        };
        let bytes = self.file.read().map_err(|error| failed(error.kind(), &error))?;
        if sha256(&bytes) != self.hash {
            let reason = "the file has changed since it was hashed; restart the server, and remove the pack's \
                          CommonAssetsIndex.hashes if that is out of date";
            return Err(failed(io::ErrorKind::InvalidData, &reason));
        }
        Ok(match bytes {
            Cow::Borrowed(bytes) => Bytes::from_static(bytes),
            Cow::Owned(bytes) => bytes.into(),
        })
    }
}

#[derive(Debug)]
pub(crate) struct CommonFiles {
    /// Sorted by name in lower case.
    files: Vec<CommonFile>,
    /// Positions in `files`, sorted by hash.
    by_hash: Vec<u32>,
}

impl CommonFiles {
    pub(crate) fn load(loading: &mut Loading<'_>) -> Self {
        let mut by_name = BTreeMap::new();
        // From the top down, so that an overridden file is never read.
        for pack in loading.packs.iter().rev() {
            let listed = listed_hashes(pack, &mut loading.diagnostics);
            for file in pack.files_in(FOLDER) {
                let key = name(&file).to_ascii_lowercase();
                if !by_name.contains_key(&key)
                    && let Some(hash) = hash(&file, &listed, &mut loading.diagnostics)
                {
                    by_name.insert(key, CommonFile { hash, file });
                }
            }
        }
        let files: Vec<CommonFile> = by_name.into_values().collect();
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

    pub(crate) fn with_hash(&self, digits: &str) -> Option<&CommonFile> {
        let (hash, file) = (parse_hash(digits)?, |at: &u32| &self.files[*at as usize]);
        let first = self.by_hash.partition_point(|at| file(at).hash < hash);
        self.by_hash.get(first).map(file).filter(|file| file.hash == hash)
    }
}

fn name(file: &PackFile) -> &str {
    &file.path()[FOLDER.len() + 1..]
}

fn hash(file: &PackFile, listed: &FxHashMap<String, Hash>, diagnostics: &mut Diagnostics) -> Option<Hash> {
    let folder = &file.path()[..FOLDER.len()];
    if folder != FOLDER {
        let finding = Diagnostic::tolerated("letter-case", format!("the folder `{folder}` is in the wrong case"));
        diagnostics
            .push(finding.in_file(format!("{}/{folder}", file.pack().location())).with_help("rename it to `Common`"));
    }
    let finding = if name(file).len() > LONGEST_NAME {
        Diagnostic::error("limit", format!("clients cannot be sent a file whose path has over {LONGEST_NAME} bytes"))
    } else if let Some(&hash) = listed.get(name(file)) {
        return Some(hash);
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

fn sha256(bytes: &[u8]) -> Hash {
    let mut hash = [0; 32];
    hash.copy_from_slice(ring::digest::digest(&ring::digest::SHA256, bytes).as_ref());
    hash
}
