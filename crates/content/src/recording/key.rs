//! What clients see of the packs, in short. A recording holds for as long as this stays the same.

use std::collections::BTreeMap;

use hylith_packs::{Change, Diagnostics, Pack, PackFile, Packs, Value};
use ring::digest::{Context, SHA256};
use serde::{Deserialize, Serialize};

use crate::STARTER_ID;
use crate::setup::CommonFiles;

/// How the paths below `Server/` begin, in lower case, from which registries and texts are made.
const SEEN: [&str; 17] = [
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
/// The exceptions among those.
const UNSEEN: [&str; 4] =
    ["item/block/migrations/", "item/block/spawners/", "item/droplists/", "item/unarmed/gathering/"];
const EXTENSIONS: [&str; 4] = [".json", ".lang", ".particlesystem", ".particlespawner"];
/// The keys that only the server uses, and how the paths of their files begin.
const UNSEEN_KEYS: [(&str, &str); 4] = [
    ("server/environments/", "SpawnDensity"),
    ("server/environments/", "WeatherForecasts"),
    ("server/environments/", "BlockModificationAllowed"),
    ("server/entity/stats/", "Regenerating"),
];
/// How many differences a message names.
const MOST_NAMED: usize = 5;

/// One pack's part of the key.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct PackKey {
    id: String,
    /// Each file's path, a sum of its bytes that is quick to get, and a sum of its meaning, which decides if they differ.
    files: Vec<(String, u64, u64)>,
}

/// A file that clients see, and the sum of its bytes.
type Seen = (PackFile, u64);

pub(super) fn take(packs: &Packs, common: &CommonFiles) -> Vec<PackKey> {
    let entry = |(file, sum): Seen| (file.path().to_owned(), sum, meaning(&file).unwrap_or(sum));
    let key = |(pack, files): (&Pack, Vec<Seen>)| PackKey {
        id: pack.id().to_owned(),
        files: files.into_iter().map(entry).collect(),
    };
    seen(packs, common).into_iter().map(key).collect()
}

/// Says how the packs differ from those of a key, if they do.
pub(super) fn difference(key: &[PackKey], packs: &Packs, common: &CommonFiles) -> Option<String> {
    let now = seen(packs, common);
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
    if changes.len() > MOST_NAMED {
        let more = changes.drain(MOST_NAMED..).len();
        changes.push(format!("and {more} more"));
    }
    (!changes.is_empty()).then(|| changes.join("; "))
}

/// Whether a change to an asset is one that clients would see.
pub(super) fn is_news(change: &Change, earlier: &Packs) -> bool {
    let sense = |pack: &Pack| meaning(&pack.file(&change.path)?);
    change.path.starts_with("Server/")
        && is_seen(&change.path)
        && sense(&change.pack) != earlier.get(change.pack.id()).and_then(sense)
}

fn compare(old: &PackKey, pack: &Pack, files: &[Seen], changes: &mut Vec<String>) {
    let is_same = |((path, old, _), (file, sum)): (&(String, u64, u64), &Seen)| old == sum && path == file.path();
    if old.files.len() == files.len() && old.files.iter().zip(files).all(is_same) {
        return;
    }
    let mut before: BTreeMap<&str, _> = old.files.iter().map(|(path, sum, sense)| (&**path, (*sum, *sense))).collect();
    for (file, sum) in files {
        match before.remove(file.path()) {
            None => changes.push(format!("{:?} is new", file.location())),
            Some((old, sense)) if old == *sum || meaning(file) == Some(sense) => {}
            Some(_) => changes.push(format!("{:?} has changed", file.location())),
        }
    }
    let fate = |path| if pack.file(path).is_some() { "is now overridden" } else { "is gone" };
    changes.extend(before.into_keys().map(|path| format!("{:?} {}", [pack.location(), path].join("/"), fate(path))));
}

/// The packs of which clients see anything, in load order.
fn seen<'a>(packs: &'a Packs, common: &CommonFiles) -> Vec<(&'a Pack, Vec<Seen>)> {
    let files = |pack: &Pack| {
        let assets = pack.files_in("Server").filter(|file| is_seen(file.path()));
        let mut files: Vec<Seen> = assets.map(|file| (file.clone(), file.crc32().map_or(0, u64::from))).collect();
        // The size shows most changes that an outdated list of hashes hides.
        let own = common.all().iter().filter_map(|found| Some((found.in_pack()?, found.short_hash())));
        let own = own.filter(|(file, _)| file.pack().id() == pack.id());
        files.extend(own.map(|(file, hash)| (file.clone(), hash ^ file.size())));
        files
    };
    let keyed = packs.iter().filter(|pack| pack.id() != STARTER_ID).map(|pack| (pack, files(pack)));
    keyed.filter(|(_, files)| !files.is_empty()).collect()
}

fn is_seen(path: &str) -> bool {
    let path = path["Server/".len()..].to_ascii_lowercase();
    let begins = |starts: &[&str]| starts.iter().any(|start| path.starts_with(start));
    // Every other model travels with its entity.
    let is_player = path.starts_with("models/") && path.ends_with("/player.json");
    is_player || begins(&SEEN) && !begins(&UNSEEN) && EXTENSIONS.iter().any(|end| path.ends_with(end))
}

/// A sum of an asset that is blind to its layout, its notes and the keys that only the server uses.
fn meaning(file: &PackFile) -> Option<u64> {
    let (path, mut sum, ignored) = (file.path().to_ascii_lowercase(), Context::new(&SHA256), &mut Diagnostics::new());
    if !path.starts_with("server/") {
        return None;
    } else if path.ends_with(".lang") {
        let source = file.read_text(ignored)?;
        let lines = source.text().lines().map(str::trim).filter(|line| !line.is_empty());
        lines.for_each(|line| sum.update(format!("{line}\n").as_bytes()));
    } else {
        let unseen = UNSEEN_KEYS.iter().filter(|(start, _)| path.starts_with(start)).map(|&(_, key)| key);
        add(&mut sum, &file.read_json(ignored)?, &unseen.collect::<Vec<_>>());
    }
    sum.finish().as_ref().first_chunk().copied().map(u64::from_le_bytes)
}

fn add(sum: &mut Context, value: &Value, unseen: &[&str]) {
    sum.update(b"(");
    if let Some(members) = value.as_object() {
        let members = members.iter().filter_map(|(key, value)| Some((key.as_str()?, value)));
        let members = members.filter(|(key, _)| !key.starts_with('$') && !unseen.contains(key));
        sum.update(b"{");
        for (key, value) in members.collect::<BTreeMap<_, _>>() {
            add_text(sum, key);
            add(sum, value, &[]);
        }
    } else if let Some(items) = value.as_array() {
        sum.update(b"[");
        items.iter().for_each(|item| add(sum, item, &[]));
    } else if let Some(number) = value.as_f64() {
        sum.update(b"#");
        sum.update(&number.to_le_bytes());
    } else if let Some(text) = value.as_str() {
        add_text(sum, text);
    } else if let Some(flag) = value.as_bool() {
        sum.update(&[flag.into()]);
    }
    sum.update(b")");
}

fn add_text(sum: &mut Context, text: &str) {
    sum.update(b"\"");
    sum.update(&(text.len() as u64).to_le_bytes());
    sum.update(text.as_bytes());
}
