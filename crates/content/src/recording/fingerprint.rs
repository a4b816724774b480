//! A fingerprint of everything in the packs that clients can see. A recording stores it, and is stale once it differs.

use std::collections::BTreeMap;

use hylith_packs::{Change, Diagnostics, Pack, PackFile, Packs, Value};
use ring::digest::{Context, SHA256};
use serde::{Deserialize, Serialize};

use crate::STARTER_ID;
use crate::setup::CommonFiles;

/// The prefixes of the paths below `Server/`, in lower case, from which clients' registries and texts are built.
const VISIBLE_PREFIXES: [&str; 17] = [
    "abilit",
    "audio",
    "beam",
    "camera",
    "connectedblock",
    "emote",
    "entity/",
    "environments/",
    "item/",
    "languages/",
    "music",
    "particle",
    "physicalmaterial",
    "projectileconfig",
    "tagpattern",
    "trail",
    "weathers/",
];
/// The folders among [`VISIBLE_PREFIXES`] that only the server uses.
const SERVER_ONLY_PREFIXES: [&str; 4] =
    ["item/block/migrations/", "item/block/spawners/", "item/droplists/", "item/unarmed/gathering/"];
/// The extensions of the files that count as assets.
const EXTENSIONS: [&str; 4] = [".json", ".lang", ".particlesystem", ".particlespawner"];
/// The keys that only the server uses, each after the folder of the files that have it.
const SERVER_ONLY_KEYS: [(&str, &str); 4] = [
    ("server/environments/", "SpawnDensity"),
    ("server/environments/", "WeatherForecasts"),
    ("server/environments/", "BlockModificationAllowed"),
    ("server/entity/stats/", "Regenerating"),
];
/// How many differences a message names.
const MAX_NAMED_CHANGES: usize = 5;

/// The fingerprint of one pack.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct PackFingerprint {
    id: String,
    /// For each file: its path, a hash of its bytes, and its [`semantic_hash`]. The first hash is quick to get. The
    /// second is only compared if the first differs.
    files: Vec<(String, u64, u64)>,
}

/// A file that clients see, and the hash of its bytes.
type VisibleFile = (PackFile, u64);

pub(super) fn compute(packs: &Packs, common: &CommonFiles) -> Vec<PackFingerprint> {
    let entry = |(file, hash): VisibleFile| (file.path().to_owned(), hash, semantic_hash(&file).unwrap_or(hash));
    let key = |(pack, files): (&Pack, Vec<VisibleFile>)| PackFingerprint {
        id: pack.id().to_owned(),
        files: files.into_iter().map(entry).collect(),
    };
    visible_files(packs, common).into_iter().map(key).collect()
}

/// Describes how the packs differ from a stored fingerprint, if they do.
pub(super) fn difference(key: &[PackFingerprint], packs: &Packs, common: &CommonFiles) -> Option<String> {
    let now = visible_files(packs, common);
    let mut changes = Vec::new();
    for old in key.iter().filter(|old| now.iter().all(|(pack, _)| pack.id() != old.id)) {
        match packs.get(&old.id) {
            Some(pack) => compare(old, pack, &[], &mut changes),
            None => changes.push(format!("the pack {:?} is no longer loaded", old.id)),
        }
    }
    for (pack, files) in &now {
        match key.iter().find(|old| old.id == pack.id()) {
            Some(old) => compare(old, pack, files, &mut changes),
            None => changes.push(format!("the pack {:?} has been added, with {:?}", pack.id(), files[0].0.location())),
        }
    }
    if changes.is_empty() && !key.iter().map(|old| &*old.id).eq(now.iter().map(|(pack, _)| pack.id())) {
        changes.push("the packs load in another order".into());
    }
    if changes.len() > MAX_NAMED_CHANGES {
        let more = changes.drain(MAX_NAMED_CHANGES..).len();
        changes.push(format!("and {more} more"));
    }
    (!changes.is_empty()).then(|| changes.join("; "))
}

/// Whether a change to an asset is one that clients would see.
pub(super) fn is_visible_change(change: &Change, earlier: &Packs) -> bool {
    let semantic = |pack: &Pack| semantic_hash(&pack.file(&change.path)?);
    change.path.starts_with("Server/")
        && is_visible(&change.path)
        && semantic(&change.pack) != earlier.get(change.pack.id()).and_then(semantic)
}

fn compare(old: &PackFingerprint, pack: &Pack, files: &[VisibleFile], changes: &mut Vec<String>) {
    let is_same =
        |((path, old, _), (file, hash)): (&(String, u64, u64), &VisibleFile)| old == hash && path == file.path();
    if old.files.len() == files.len() && old.files.iter().zip(files).all(is_same) {
        return;
    }
    let mut before: BTreeMap<&str, _> =
        old.files.iter().map(|(path, hash, semantic)| (&**path, (*hash, *semantic))).collect();
    for (file, hash) in files {
        match before.remove(file.path()) {
            None => changes.push(format!("{:?} is new", file.location())),
            Some((old, semantic)) if old == *hash || semantic_hash(file) == Some(semantic) => {}
            Some(_) => changes.push(format!("{:?} has changed", file.location())),
        }
    }
    let what_happened = |path| if pack.file(path).is_some() { "is now overridden" } else { "is gone" };
    changes.extend(
        before.into_keys().map(|path| format!("{:?} {}", [pack.location(), path].join("/"), what_happened(path))),
    );
}

/// The packs of which clients see anything, in load order.
fn visible_files<'a>(packs: &'a Packs, common: &CommonFiles) -> Vec<(&'a Pack, Vec<VisibleFile>)> {
    let files = |pack: &Pack| {
        let assets = pack.files_in("Server").filter(|file| is_visible(file.path()));
        let mut files: Vec<VisibleFile> =
            assets.map(|file| (file.clone(), file.crc32().map_or(0, u64::from))).collect();
        // Mixing in the size catches most changes that an outdated `CommonAssetsIndex.hashes` would hide.
        let own = common.all().iter().filter_map(|found| Some((found.in_pack()?, found.short_hash())));
        let own = own.filter(|(file, _)| file.pack().id() == pack.id());
        files.extend(own.map(|(file, hash)| (file.clone(), hash ^ file.size())));
        files
    };
    let keyed = packs.iter().filter(|pack| pack.id() != STARTER_ID).map(|pack| (pack, files(pack)));
    keyed.filter(|(_, files)| !files.is_empty()).collect()
}

fn is_visible(path: &str) -> bool {
    let path = path["Server/".len()..].to_ascii_lowercase();
    let begins = |starts: &[&str]| starts.iter().any(|start| path.starts_with(start));
    // Only the player's model is recorded. Any other is sent with its entity.
    let is_player = path.starts_with("models/") && path.ends_with("/player.json");
    is_player
        || begins(&VISIBLE_PREFIXES)
            && !begins(&SERVER_ONLY_PREFIXES)
            && EXTENSIONS.iter().any(|end| path.ends_with(end))
}

/// A hash of an asset that ignores its layout, the order of its keys, its `$` comments, and the keys that only the
/// server uses.
fn semantic_hash(file: &PackFile) -> Option<u64> {
    let (path, mut hash, ignored) = (file.path().to_ascii_lowercase(), Context::new(&SHA256), &mut Diagnostics::new());
    if !path.starts_with("server/") {
        return None;
    } else if path.ends_with(".lang") {
        let source = file.read_text(ignored)?;
        let lines = source.text().lines().map(str::trim).filter(|line| !line.is_empty());
        for line in lines {
            hash.update(format!("{line}\n").as_bytes());
        }
    } else {
        let server_only = SERVER_ONLY_KEYS.iter().filter(|(start, _)| path.starts_with(start)).map(|&(_, key)| key);
        hash_value(&mut hash, &file.read_json(ignored)?, &server_only.collect::<Vec<_>>());
    }
    hash.finish().as_ref().first_chunk().copied().map(u64::from_le_bytes)
}

fn hash_value(hash: &mut Context, value: &Value, server_only: &[&str]) {
    hash.update(b"(");
    if let Some(members) = value.as_object() {
        let members = members.iter().filter_map(|(key, value)| Some((key.as_str()?, value)));
        let members = members.filter(|(key, _)| !key.starts_with('$') && !server_only.contains(key));
        hash.update(b"{");
        for (key, value) in members.collect::<BTreeMap<_, _>>() {
            hash_text(hash, key);
            hash_value(hash, value, &[]);
        }
    } else if let Some(items) = value.as_array() {
        hash.update(b"[");
        for item in items {
            hash_value(hash, item, &[]);
        }
    } else if let Some(number) = value.as_f64() {
        hash.update(b"#");
        hash.update(&number.to_le_bytes());
    } else if let Some(text) = value.as_str() {
        hash_text(hash, text);
    } else if let Some(flag) = value.as_bool() {
        hash.update(&[flag.into()]);
    }
    hash.update(b")");
}

fn hash_text(hash: &mut Context, text: &str) {
    hash.update(b"\"");
    hash.update(&(text.len() as u64).to_le_bytes());
    hash.update(text.as_bytes());
}
