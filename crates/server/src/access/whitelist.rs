//! The whitelist: a switch in `config.json` and a permission, and the file that older servers had instead.

use std::fs;
use std::path::Path;
use std::sync::atomic::Ordering::Relaxed;

use hylith_packs::{Diagnostics, Field};
use serde_json::Value;
use uuid::Uuid;

use super::Edit;
use super::edits::{self, Change};
use crate::operator_file::{self, EditError, EditableFile, Keys, key, member};
use crate::permissions::{self, Permissions};
use crate::{BootError, Config, Server};

/// The permission that a player needs while the whitelist is on.
pub(crate) const JOIN_PERMISSION: &str = "hytale.server.join";
/// The file in which the game's older servers keep the whitelist.
pub(super) const OLD_FILE: &str = "whitelist.json";

impl Server {
    pub(crate) fn set_whitelist(&self, is_on: bool) -> Edit {
        self.run_on_disk_thread(move |server| {
            server.0.access.config_file.edit(switch(is_on), |config| server.apply_whitelist_switch(&config))
        })
    }

    pub(super) fn apply_whitelist_switch(&self, config: &Config) {
        self.0.access.whitelist_is_on.store(config.require_join_permission, Relaxed);
    }
}

/// Takes over a `whitelist.json`, and renames it last, so that an interrupted run is repeated.
pub(crate) fn migrate(dir: &Path) -> Result<(), BootError> {
    let path = dir.join(OLD_FILE);
    if !path.exists() {
        return Ok(());
    }
    let (is_on, players) = operator_file::read(&path, decode)?;
    let count = players.len();
    let add = move |root: &mut Value| {
        players.iter().filter(|&&player| edits::user_node(root, player, Change::Add, JOIN_PERMISSION)).count() > 0
    };
    let fail = |error: EditError| BootError::Settings(error.to_string());
    EditableFile::new(dir.join(permissions::FILE), Permissions::decode).edit(add, drop).map_err(fail)?;
    if is_on {
        EditableFile::new(dir.join(Config::FILE), Config::decode).edit(switch(true), drop).map_err(fail)?;
    }
    fs::rename(&path, path.with_added_extension("migrated"))
        .map_err(|error| BootError::Settings(format!("cannot rename {}: {error}", path.display())))?;
    tracing::info!("Took {count} players over from {OLD_FILE}, which is now {OLD_FILE}.migrated.");
    Ok(())
}

/// Adds the mistakes in a `whitelist.json` to `findings`.
pub(super) fn examine(dir: &Path, findings: &mut Diagnostics) {
    let path = dir.join(OLD_FILE);
    if path.exists() {
        operator_file::examine(&path, findings, decode);
    }
}

/// Whether the whitelist is on, and who is on it.
fn decode(root: Field<'_>) -> (bool, Vec<Uuid>) {
    Keys { security: &["enabled", "list"], others: &[] }.check(root);
    let players = key(root, "list").items().filter_map(operator_file::uuid).collect();
    (key(root, "enabled").bool().unwrap_or(false), players)
}

/// The change to `config.json` that turns the whitelist on or off.
fn switch(is_on: bool) -> impl Fn(&mut Value) -> bool {
    move |root| std::mem::replace(member(root, "RequireJoinPermission"), is_on.into()) != is_on
}
