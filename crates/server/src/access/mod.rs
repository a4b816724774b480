//! Who may join and what they may do, as it changes while the server runs.
//!
//! The files are the source of truth. A change reads its file anew on the disk's thread, alters only what it is about, writes the
//! file and takes it over, so that whatever a panel has put there meanwhile stays and takes effect too. A change
//! that cannot be written is in effect all the same, and each save tries to write it.

mod bans;
pub(crate) mod edits;
mod names;
mod sanctions;
mod whitelist;

use std::path::{Path, PathBuf};
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

pub use bans::Ban;
use bans::Bans;
pub(crate) use bans::format_time;
use hylith_net::{Client, Close};
use hylith_packs::Diagnostics;
use hylith_world::Promise;
pub use names::KnownPlayer;
use parking_lot::RwLock;
use sanctions::Sanctions;
pub use sanctions::{Sanction, Subject};
use serde_json::Value;
use uuid::Uuid;
pub(crate) use whitelist::{JOIN_PERMISSION, migrate as migrate_whitelist};

use crate::operator_file::{EditError, EditableFile};
use crate::permissions::{self, Permissions};
use crate::{BootError, Config, Sender, Server, operator_file};

/// The permission that protects a player from being kicked or banned. An operator's `*` includes it, and
/// `hytale.command.*`, which moderators are often given, does not.
const PROTECTED: &str = "hylith.protected";
/// The permission to kick or ban a protected player all the same.
const OVERRIDE_PROTECTION: &str = "hylith.protected.override";

pub(crate) struct Access {
    config_file: EditableFile<Config>,
    permissions_file: EditableFile<Permissions>,
    bans_file: EditableFile<Bans>,
    sanctions_file: EditableFile<Sanctions>,
    sanctions: RwLock<Sanctions>,
    pub(crate) permissions: RwLock<Permissions>,
    bans: RwLock<Bans>,
    whitelist_is_on: AtomicBool,
    recent: names::RecentLogins,
    /// Whether any player may make themselves an operator.
    pub(crate) allow_op: bool,
}

impl Access {
    pub(crate) fn load(dir: &Path, config: &Config, allow_op: bool) -> Result<Self, BootError> {
        Ok(Self {
            permissions: Permissions::load(&dir.join(permissions::FILE))?.into(),
            bans: operator_file::read(&dir.join(&config.bans_file), Bans::decode)?.into(),
            sanctions: operator_file::read(&dir.join(sanctions::FILE), Sanctions::decode)?.into(),
            sanctions_file: EditableFile::new(dir.join(sanctions::FILE), Sanctions::decode),
            whitelist_is_on: config.require_join_permission.into(),
            recent: Default::default(),
            config_file: EditableFile::new(dir.join(Config::FILE), Config::decode),
            permissions_file: EditableFile::new(dir.join(permissions::FILE), Permissions::decode),
            bans_file: EditableFile::new(dir.join(&config.bans_file), Bans::decode),
            allow_op,
        })
    }
}

/// The operator's files that a backup holds. The credentials are not among them, since a copy could sign in as the owner.
pub(crate) fn settings_files(dir: &Path) -> Vec<PathBuf> {
    let config = operator_file::peek(&dir.join(Config::FILE), Config::decode);
    let bans = config.map_or_else(|_| Config::BANS_FILE.into(), |config| config.bans_file);
    vec![
        dir.join(Config::FILE),
        dir.join(permissions::FILE),
        dir.join(bans),
        dir.join(sanctions::FILE),
        dir.join(whitelist::OLD_FILE),
    ]
}

/// The errors and warnings in a folder's operator files. This writes nothing.
pub(crate) fn examine(dir: &Path) -> Diagnostics {
    let mut findings = Diagnostics::new();
    let config = operator_file::examine(&dir.join(Config::FILE), &mut findings, Config::decode);
    let bans = dir.join(config.as_ref().map_or(Path::new(Config::BANS_FILE), |config| &config.bans_file));
    operator_file::examine(&dir.join(permissions::FILE), &mut findings, Permissions::decode);
    operator_file::examine(&bans, &mut findings, Bans::decode);
    operator_file::examine(&dir.join(sanctions::FILE), &mut findings, Sanctions::decode);
    whitelist::examine(dir, &mut findings);
    findings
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

    /// Whether a player may join while the whitelist is on.
    pub fn is_whitelisted(&self, player: Uuid) -> bool {
        self.allows(player, JOIN_PERMISSION)
    }

    /// Refuses a player who would kick or ban someone who has `hylith.protected`, as operators do, unless they have
    /// `hylith.protected.override`. The console may act on anyone.
    pub fn check_may_kick_or_ban(&self, sender: &Sender, target: Uuid) -> Result<(), String> {
        let Sender::Player { uuid: sender, .. } = *sender else { return Ok(()) };
        if sender != target && self.allows(target, PROTECTED) && !self.allows(sender, OVERRIDE_PROTECTION) {
            return Err(format!(
                "You may not kick or ban an operator or another protected player: it needs the permission \
                 {OVERRIDE_PROTECTION}."
            ));
        }
        Ok(())
    }

    fn disconnect(&self, player: Uuid, close: &Close) -> bool {
        let links = self.0.sessions.links_of(player);
        links.iter().for_each(|link| link.close(close.clone()));
        !links.is_empty()
    }

    /// Refuses a client who is banned or not on the whitelist.
    pub(crate) fn check_access(&self, client: &Client) -> Result<(), Close> {
        self.0.access.recent.note(client);
        let (mut close, cause) = match (self.ban_of(client.uuid), self.ban_of_address(client.address.ip())) {
            (Some(ban), _) => (ban.close(), "is banned".into()),
            (None, Some(ban)) => (Close::text(ban.notice()), "comes from a banned address".into()),
            _ if self.has_whitelist() && !self.is_whitelisted(client.uuid) => (
                Close::text("You are not on this server's whitelist."),
                format!("lacks the permission {JOIN_PERMISSION}"),
            ),
            _ => return Ok(()),
        };
        close.cause = format!("{} ({}) {cause}", client.name, client.uuid);
        Err(close)
    }

    /// Changes `permissions.json`. The result is what `change` says: whether there was anything to change.
    pub(crate) fn edit_permissions(&self, change: impl Fn(&mut Value) -> bool + Send + 'static) -> Edit {
        self.run_on_disk_thread(|server| {
            server.0.access.permissions_file.edit(change, |new| server.apply_permissions(new))
        })
    }

    /// Reads the permissions, the bans, the mutes and the whitelist's switch again. A file with a mistake changes nothing.
    pub(crate) fn reload_access(&self) -> Edit {
        self.run_on_disk_thread(|server| {
            let Access { config_file, permissions_file, bans_file, sanctions_file, .. } = &server.0.access;
            // All are checked before the first takes effect.
            operator_file::read(config_file.path(), Config::decode)?;
            operator_file::read(permissions_file.path(), Permissions::decode)?;
            operator_file::read(bans_file.path(), Bans::decode)?;
            operator_file::read(sanctions_file.path(), Sanctions::decode)?;
            sanctions_file.reload(|new| server.apply_sanctions(new))?;
            permissions_file.reload(|new| server.apply_permissions(new))?;
            bans_file.reload(|new| server.apply_bans(new))?;
            config_file.reload(|new| server.apply_whitelist_switch(&new))?;
            Ok(true)
        })
    }

    /// Writes the changes to operators' files that could not be written when they were made, those of plugins too.
    /// It gives a line for each file that still fails. This blocks.
    pub(crate) fn write_pending_files(&self) -> Vec<String> {
        let Access { config_file, permissions_file, bans_file, sanctions_file, .. } = &self.0.access;
        let outcomes = [
            (permissions_file.path(), permissions_file.write_unwritten(|new| self.apply_permissions(new))),
            (bans_file.path(), bans_file.write_unwritten(|new| self.apply_bans(new))),
            (sanctions_file.path(), sanctions_file.write_unwritten(|new| self.apply_sanctions(new))),
            (config_file.path(), config_file.write_unwritten(|new| self.apply_whitelist_switch(&new))),
        ];
        let mut failures = Vec::new();
        for (path, outcome) in outcomes {
            match outcome {
                Ok(false) => {}
                Ok(true) => tracing::info!("The changes to {} are written now.", path.display()),
                Err(error) => {
                    failures.push(format!("a change was not saved: {}", error.to_string().replace('\n', "; ")))
                }
            }
        }
        for write in &self.0.registrations.pending_writers {
            failures.extend(write(self));
        }
        failures
    }

    fn apply_permissions(&self, permissions: Permissions) {
        self.changing_commands(|| *self.0.access.permissions.write() = permissions);
    }

    /// Runs `job` on the disk's thread, after all earlier ones.
    fn run_on_disk_thread<T: Send + 'static>(&self, job: impl FnOnce(&Self) -> T + Send + 'static) -> Promise<T> {
        let (server, (done, outcome)) = (self.clone(), Promise::pair());
        self.workers().write(move || done.resolve(job(&server)));
        outcome
    }
}

/// Whether a file has changed, once that is on disk, or why the change is not there.
pub(crate) type Edit = Promise<Result<bool, EditError>>;
