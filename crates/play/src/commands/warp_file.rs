//! The universe's `warps.json`, and the changes to it that could not be written yet. Everything here blocks.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::{Mutex, PoisonError};

use hylith_server::Server;
use serde_json::{Value, json};

pub(super) const MAX_WARPS: usize = 10_000;

/// The changes that wait for the disk, by the warp's name in lower case: its new keys, or `None` if it is removed.
/// They are laid over the file at each reading, so they are in effect and leave others' edits to the file alone.
type Changes = BTreeMap<String, Option<Value>>;

/// The server's one value of this type.
#[derive(Default)]
pub(super) struct Unwritten(Mutex<Changes>);

/// Why a change is not in the file.
pub(super) enum EditError {
    /// The file cannot be read, so nothing has changed.
    Unreadable(String),
    /// The warp that was to be removed is not among these.
    NoSuchWarp(Vec<Value>),
    /// There are [`MAX_WARPS`] already.
    TooMany,
    /// The change is in effect, and each save tries to write it.
    Unwritten(String),
}

/// The warps as they are now.
pub(super) fn read(server: &Server) -> Result<Vec<Value>, String> {
    with_changes(server, |changes| {
        let (_, file) = read_file(server)?;
        Ok(changed_warps(&file, changes))
    })
}

/// Sets the keys of a warp, or with `None` removes it.
pub(super) fn edit(server: &Server, name: &str, keys: Option<Value>) -> Result<(), EditError> {
    with_changes(server, |changes| {
        let (path, file) = read_file(server).map_err(EditError::Unreadable)?;
        let warps = changed_warps(&file, changes);
        if !warps.iter().any(|warp| is_named(warp, name)) {
            if keys.is_none() {
                return Err(EditError::NoSuchWarp(warps));
            }
            if warps.len().max(changes.len()) >= MAX_WARPS {
                return Err(EditError::TooMany);
            }
        }
        changes.insert(name.to_lowercase(), keys);
        write(path, file, changes).map_err(EditError::Unwritten)
    })
}

/// Writes the changes that are waiting, and gives a line if that fails again.
pub(super) fn write_unwritten(server: &Server) -> Vec<String> {
    with_changes(server, |changes| {
        if changes.is_empty() {
            return Vec::new();
        }
        if let Err(cause) = read_file(server).and_then(|(path, file)| write(path, file, changes)) {
            return vec![format!("a change to the warps was not saved: {cause}")];
        }
        tracing::info!("The changes to warps.json are written now.");
        Vec::new()
    })
}

pub(super) fn is_named(warp: &Value, name: &str) -> bool {
    warp["Id"].as_str().is_some_and(|id| id.to_lowercase() == name.to_lowercase())
}

/// Holds the lock on the changes while `job` reads or writes the file.
fn with_changes<T>(server: &Server, job: impl FnOnce(&mut Changes) -> T) -> T {
    let unwritten = server.shared::<Unwritten>().unwrap_or_default();
    let mut changes = unwritten.0.lock().unwrap_or_else(PoisonError::into_inner);
    job(&mut changes)
}

fn changed_warps(file: &Value, changes: &Changes) -> Vec<Value> {
    let (mut warps, mut added) = (Vec::new(), changes.clone());
    for mut warp in file["Warps"].as_array().cloned().unwrap_or_default() {
        let name = warp["Id"].as_str().unwrap_or_default().to_lowercase();
        added.remove(&name);
        match (changes.get(&name), warp.as_object_mut()) {
            (Some(None), _) => continue,
            (Some(Some(Value::Object(keys))), Some(old)) => old.extend(keys.clone()),
            _ => {}
        }
        warps.push(warp);
    }
    warps.extend(added.into_values().flatten());
    warps
}

fn write(path: PathBuf, mut file: Value, changes: &mut Changes) -> Result<(), String> {
    file["Warps"] = changed_warps(&file, changes).into();
    hylith_storage::write_json(path, &file).map_err(|error| error.to_string())?;
    changes.clear();
    Ok(())
}

fn read_file(server: &Server) -> Result<(PathBuf, Value), String> {
    let path = server.universe_dir().ok_or("the server has stopped")?.join("warps.json");
    match hylith_storage::read_json(&path).map_err(|error| error.to_string())? {
        None => Ok((path, json!({}))),
        // Going on from the backup would undo an edit that only has a typing mistake.
        Some(hylith_storage::JsonFile { fallback: Some(error), .. }) if path.exists() => Err(error.to_string()),
        Some(file) if file.value["Warps"].is_array() || file.value == json!({}) => Ok((path, file.value)),
        Some(_) => Err(format!("{} must have a list under `Warps`", path.display())),
    }
}
