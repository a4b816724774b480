//! `hylith backup`.

use std::io::{self, Write};
use std::path::{Path, PathBuf};

use hylith_care::{
    BackupError, BackupPolicy, create_backup, list_backups, lock_universe, restore_backup, restore_player,
};
use hylith_server::ServerBuilder;
use serde_json::json;

use crate::{Failure, Outcome, exit_code};

#[derive(clap::Args)]
pub(crate) struct Args {
    #[command(subcommand)]
    command: Command,
    /// The folder of worlds and players
    #[arg(long, global = true, value_name = "DIR", default_value = "universe")]
    universe: PathBuf,
    /// The folder of the backups
    #[arg(long, global = true, value_name = "DIR", default_value = "backup")]
    backup_dir: PathBuf,
    /// Print the report as JSON
    #[arg(long, global = true)]
    json: bool,
}

#[derive(clap::Subcommand)]
enum Command {
    /// Back up a universe that is not running, and rotate old backups out
    Create {
        /// How many backups to keep
        #[arg(long, value_name = "N", default_value_t = 5, value_parser = clap::value_parser!(u32).range(1..))]
        backup_max_count: u32,
        /// How many older ones to keep in archive/, more than 12 hours apart
        #[arg(long, value_name = "N", default_value_t = 5)]
        backup_archive_max_count: u32,
        /// The folder with the config.json, permissions.json and bans.json to include [default: the universe's parent]
        #[arg(long, value_name = "DIR")]
        server_dir: Option<PathBuf>,
    },
    /// List the backups, newest first
    List,
    /// Put a backup in the universe's place. The present universe is renamed, not deleted
    Restore {
        /// A zip, or the name of one of the backups [default: the newest]
        zip: Option<PathBuf>,
        /// Restore only this player, and leave everything else as it is
        #[arg(long, value_name = "NAME|UUID")]
        player: Option<String>,
    },
}

impl From<BackupError> for Failure {
    fn from(error: BackupError) -> Self {
        match error {
            BackupError::NoUniverse { .. } | BackupError::BadFolder { .. } | BackupError::NoSuchPlayer(_) => {
                Self::wrong_call(error)
            }
            _ => Self::new(error),
        }
    }
}

pub(crate) fn run(args: &Args) -> Outcome {
    match &args.command {
        Command::Create { backup_max_count, backup_archive_max_count, server_dir } => {
            let server_dir = match server_dir {
                Some(dir) if dir.is_dir() => dir.clone(),
                Some(dir) => {
                    return Err(Failure::wrong_call(format!(
                        "there is no folder {}; correct --server-dir",
                        dir.display()
                    )));
                }
                None => std::path::absolute(&args.universe)?.with_file_name(""),
            };
            let mut policy = BackupPolicy::new(&args.backup_dir);
            policy.max_count = *backup_max_count as usize;
            policy.archive_max_count = *backup_archive_max_count as usize;
            policy.settings = ServerBuilder::new(server_dir).settings_files();
            create(args, &policy)
        }
        Command::List => list(args),
        Command::Restore { zip, player } => {
            let zip = chosen(&args.backup_dir, zip.as_deref())?;
            match player {
                Some(player) => restore_one_player(args, &zip, player),
                None => restore(args, &zip),
            }
        }
    }
}

fn create(args: &Args, policy: &BackupPolicy) -> Outcome {
    // Locking would make a universe where a flag was mistyped. Without the lock, the call below refuses the folder.
    let is_universe = args.universe.join("worlds").is_dir();
    let _lock = if is_universe { Some(lock_universe(&args.universe)?) } else { None };
    let path = create_backup(&args.universe, policy)?;
    let (bytes, mut out) = (path.metadata()?.len(), io::stdout().lock());
    if args.json {
        writeln!(out, "{:#}", json!({"path": path.to_string_lossy(), "bytes": bytes}))?;
    } else {
        writeln!(out, "Made {} ({})", path.display(), indicatif::HumanBytes(bytes))?;
    }
    Ok(exit_code(true))
}

fn list(args: &Args) -> Outcome {
    let (backups, mut out) = (list_backups(&args.backup_dir)?, io::stdout().lock());
    if args.json {
        let backups = backups.iter().map(|backup| {
            let path = backup.path.to_string_lossy();
            json!({
                "path": path, "time": backup.time(), "bytes": backup.bytes, "archived": backup.archived,
                "first": backup.is_first,
            })
        });
        writeln!(out, "{:#}", json!({"backups": backups.collect::<Vec<_>>()}))?;
    } else if backups.is_empty() {
        writeln!(out, "There are no backups in {}", args.backup_dir.display())?;
    } else {
        for backup in &backups {
            writeln!(out, "{:>12}  {}", indicatif::HumanBytes(backup.bytes).to_string(), backup.path.display())?;
        }
    }
    Ok(exit_code(true))
}

/// The zip that was named, by its path or by its name among the backups, or else the newest.
fn chosen(dir: &Path, zip: Option<&Path>) -> Result<PathBuf, Failure> {
    if let Some(zip) = zip.filter(|zip| zip.is_file()) {
        return Ok(zip.to_owned());
    }
    let mut paths = list_backups(dir)?.into_iter().map(|backup| backup.path);
    paths.find(|path| zip.is_none_or(|zip| path.ends_with(zip))).ok_or_else(|| {
        Failure::wrong_call(match zip {
            Some(zip) => format!("there is no file {}; `hylith backup list` shows the backups", zip.display()),
            None => format!("there are no backups in {}; name a zip, or a folder with --backup-dir", dir.display()),
        })
    })
}

fn restore(args: &Args, zip: &Path) -> Outcome {
    let (restored, mut out) = (restore_backup(zip, &args.universe, &args.backup_dir)?, io::stdout().lock());
    if args.json {
        let set_aside = restored.set_aside.as_deref().map(Path::to_string_lossy);
        let path = zip.to_string_lossy();
        let settings = restored.settings.as_deref().map(Path::to_string_lossy);
        let report = json!({
            "path": path, "files": restored.files, "ignored": restored.ignored, "set_aside": set_aside,
            "settings": settings,
        });
        writeln!(out, "{report:#}")?;
        return Ok(exit_code(true));
    }
    writeln!(out, "Restored {} files from {} into {}", restored.files, zip.display(), args.universe.display())?;
    if restored.ignored > 0 {
        writeln!(out, "{} files of the zip are not part of the universe, and were left out", restored.ignored)?;
    }
    if let Some(settings) = restored.settings {
        let folder = settings.display();
        writeln!(
            out,
            "The server's settings are unchanged. The backup's are in {folder}; copy back any that you want"
        )?;
    }
    if let Some(aside) = restored.set_aside {
        writeln!(out, "The former universe is now {}; delete it when you no longer need it", aside.display())?;
    }
    Ok(exit_code(true))
}

fn restore_one_player(args: &Args, zip: &Path, player: &str) -> Outcome {
    let restored = restore_player(zip, &args.universe, player)?;
    let mut out = io::stdout().lock();
    if args.json {
        let set_aside = restored.set_aside.as_deref().map(Path::to_string_lossy);
        let report =
            json!({"path": zip.to_string_lossy(), "player": restored.uuid.to_string(), "set_aside": set_aside});
        writeln!(out, "{report:#}")?;
        return Ok(exit_code(true));
    }
    writeln!(out, "Restored the player {} from {}", restored.uuid, zip.display())?;
    if let Some(aside) = restored.set_aside {
        writeln!(out, "Their former file is now {}", aside.display())?;
    }
    Ok(exit_code(true))
}
