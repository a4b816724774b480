#![doc = include_str!("../README.md")]

mod backup;
mod files;

pub use backup::{Backup, BackupError, BackupPolicy, create_backup, list_backups};
