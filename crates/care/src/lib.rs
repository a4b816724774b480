#![doc = include_str!("../README.md")]

mod backup;
mod compare;
mod files;
mod generator;
mod missing;
mod pregen;
mod repair;
mod verify;
mod workers;
mod world;

pub use backup::{
    Backup, BackupError, BackupPolicy, FIRST_BACKUP_FOLDER, Restored, RestoredPlayer, create_backup,
    create_backup_while, list_backups, lock_universe, restore_backup, restore_player,
};
pub use compare::{ChunkDifferences, Compared, Comparison, Difference, Share};
pub use missing::accept_missing_chunks;
pub use pregen::{ChunkArea, Pregen, Pregenerated};
pub use repair::{RegionRepair, Repaired, repair};
pub use verify::{Verified, find_damaged_players, find_missing_chunks, verify, verify_with_backups};
pub use world::{CareError, universe_of};
