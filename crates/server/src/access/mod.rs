//! Who may join and what they may do, as it changes while the server runs.
//!
//! The files are the truth. A change reads its file anew on the disk's thread, alters only what it is about, writes the
//! file and takes it over, so that whatever a panel has put there meanwhile stays and takes effect too.

mod bans;
pub(crate) mod edits;
mod names;
mod whitelist;

use std::path::{Path, PathBuf};
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

pub use bans::Ban;
use bans::Bans;
use hylith_net::{Client, Close};
use hylith_world::Promise;
use parking_lot::RwLock;
use serde_json::Value;
use uuid::Uuid;
pub(crate) use whitelist::{JOIN_PERMISSION, migrate as migrate_whitelist};

use crate::permissions::{self, Permissions};
use crate::{BootError, Config, Server, operator_file};

pub(crate) struct Access {
    dir: PathBuf,
    pub(crate) permissions: RwLock<Permissions>,
    bans: RwLock<Bans>,
    whitelist_is_on: AtomicBool,
    recent: names::Recent,
    /// Whether any player may make themselves an operator.
    pub(crate) allow_op: bool,
}

impl Access {
    pub(crate) fn load(dir: &Path, config: &Config, allow_op: bool) -> Result<Self, BootError> {
        Ok(Self {
            permissions: Permissions::load(&dir.join(permissions::FILE))?.into(),
            bans: operator_file::peek(&dir.join(&config.bans_file), Bans::decode)?.into(),
            whitelist_is_on: config.require_join_permission.into(),
            recent: Default::default(),
            dir: dir.into(),
            allow_op,
        })
    }
}

/// The mistakes in a folder's operator files, one entry for each file. This writes nothing.
pub(crate) fn mistakes(dir: &Path) -> Vec<BootError> {
    let config = operator_file::peek(&dir.join(Config::FILE), Config::decode);
    let bans = dir.join(config.as_ref().map_or(Path::new(Config::BANS_FILE), |config| &config.bans_file));
    let others = [
        operator_file::peek(&dir.join(permissions::FILE), Permissions::decode).err(),
        operator_file::peek(&bans, Bans::decode).err(),
        whitelist::read(dir).err(),
    ];
    config.err().into_iter().chain(others.into_iter().flatten()).collect()
}

impl Server {
    /// Ends a player's connections, also one that is still loading, and shows them `reason`. It tells whether there was any.
    pub fn kick(&self, player: Uuid, reason: &str) -> bool {
        self.disconnect(player, &Close::text(reason))
    }

    /// Whether players need `hytale.server.join` now. [`Config::require_join_permission`] is how that was at boot.
    pub fn has_whitelist(&self) -> bool {
        self.0.access.whitelist_is_on.load(Relaxed)
    }

    fn disconnect(&self, player: Uuid, close: &Close) -> bool {
        let links = self.0.roster.links_of(player);
        links.iter().for_each(|link| link.close(close.clone()));
        !links.is_empty()
    }

    /// Refuses a client who is banned or not on the whitelist.
    pub(crate) fn check_access(&self, client: &Client) -> Result<(), Close> {
        self.0.access.recent.note(client);
        let (mut close, cause) = match self.ban_of(client.uuid) {
            Some(ban) => (ban.close(), "is banned".into()),
            None if self.has_whitelist() && !self.allows(client.uuid, JOIN_PERMISSION) => (
                Close::text("You are not on this server's whitelist."),
                format!("lacks the permission {JOIN_PERMISSION}"),
            ),
            None => return Ok(()),
        };
        close.cause = format!("{} ({}) {cause}", client.name, client.uuid);
        Err(close)
    }

    /// Changes `permissions.json`. The result is what `change` says: whether there was anything to change.
    pub(crate) fn edit_permissions(&self, change: impl FnOnce(&mut Value) -> bool + Send + 'static) -> Edit {
        self.on_disk(|server| {
            let path = server.0.access.dir.join(permissions::FILE);
            let (changed, permissions) = operator_file::edit(&path, Permissions::decode, change)?;
            server.changing_commands(|| *server.0.access.permissions.write() = permissions);
            Ok(changed)
        })
    }

    /// Reads the permissions, the bans and the whitelist's switch again. A file with a mistake changes nothing.
    pub(crate) fn reload_access(&self) -> Edit {
        self.on_disk(|server| {
            let Access { dir, permissions, bans, whitelist_is_on, .. } = &server.0.access;
            let config = operator_file::peek(&dir.join(Config::FILE), Config::decode)?;
            let new_permissions = operator_file::peek(&dir.join(permissions::FILE), Permissions::decode)?;
            *bans.write() = operator_file::peek(&dir.join(&server.config().bans_file), Bans::decode)?;
            server.changing_commands(|| *permissions.write() = new_permissions);
            whitelist_is_on.store(config.require_join_permission, Relaxed);
            server.expel_banned();
            Ok(true)
        })
    }

    fn on_disk(&self, job: impl FnOnce(&Self) -> Result<bool, BootError> + Send + 'static) -> Edit {
        let (server, (done, outcome)) = (self.clone(), Promise::pair());
        self.workers().write(move || done.resolve(job(&server).map_err(|error| error.to_string())));
        outcome
    }
}

/// Whether a file has changed, once that is on disk, or why it could not be changed.
pub(crate) type Edit = Promise<Result<bool, String>>;
