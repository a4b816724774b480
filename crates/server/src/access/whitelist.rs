//! The whitelist: a switch in `config.json` and a permission, and the file that older servers had instead.

use std::fs;
use std::path::Path;
use std::sync::atomic::Ordering::Relaxed;

use serde_json::Value;
use uuid::Uuid;

use super::Edit;
use super::edits::{self, Change};
use crate::operator_file::{self, key, member};
use crate::permissions::{self, Permissions};
use crate::{BootError, Config, Server};

pub(crate) const JOIN_PERMISSION: &str = "hytale.server.join";
const OLD_FILE: &str = "whitelist.json";

impl Server {
    pub(crate) fn set_whitelist(&self, is_on: bool) -> Edit {
        self.on_disk(move |server| {
            switch(&server.0.access.dir, is_on)?;
            Ok(server.0.access.whitelist_is_on.swap(is_on, Relaxed) != is_on)
        })
    }
}

/// Takes over a `whitelist.json`, and renames it last, so that an interrupted run is repeated.
pub(crate) fn migrate(dir: &Path) -> Result<(), BootError> {
    let Some((is_on, players)) = read(dir)? else { return Ok(()) };
    let add = |root: &mut Value| {
        players.iter().filter(|&&player| edits::user_node(root, player, Change::Add, JOIN_PERMISSION)).count() > 0
    };
    operator_file::edit(&dir.join(permissions::FILE), Permissions::decode, add)?;
    if is_on {
        Config::load(&dir.join(Config::FILE))?;
        switch(dir, true)?;
    }
    let path = dir.join(OLD_FILE);
    fs::rename(&path, path.with_added_extension("migrated"))
        .map_err(|error| BootError::Settings(format!("cannot rename {}: {error}", path.display())))?;
    tracing::info!("Took {} players over from {OLD_FILE}, which is now {OLD_FILE}.migrated.", players.len());
    Ok(())
}

pub(super) fn read(dir: &Path) -> Result<Option<(bool, Vec<Uuid>)>, BootError> {
    let path = dir.join(OLD_FILE);
    let read = || {
        operator_file::peek(&path, |root| {
            let players = key(root, "list").items().filter_map(operator_file::uuid).collect();
            (key(root, "enabled").bool().unwrap_or(false), players)
        })
    };
    path.exists().then(read).transpose()
}

fn switch(dir: &Path, is_on: bool) -> Result<(), BootError> {
    let set = |root: &mut Value| std::mem::replace(member(root, "RequireJoinPermission"), is_on.into()) != is_on;
    operator_file::edit(&dir.join(Config::FILE), Config::decode, set).map(drop)
}
