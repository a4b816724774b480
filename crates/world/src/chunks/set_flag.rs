//! Setting a column's flags, where that cannot lose data or stop the land under a player.

use bevy_ecs::prelude::*;
use hylith_voxel::ChunkPos;

use super::Chunks;

/// The [flags](super::ChunkFlags) that a plugin can set. The others record what has happened to a column, such as
/// whether storage has it, and saving relies on their being true.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ChunkFlag {
    /// On, the column is loaded if need be and ticks for the next 7.5 seconds. Off, it stops ticking at once.
    Ticking,
    /// On, the column is loaded if need be and stays in memory.
    KeepLoaded,
    /// On, the next save writes the column. Only a save turns this off.
    NeedsSaving,
}

/// Why a flag was not set.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum FlagError {
    /// The column is not in memory, so there is nothing to save.
    #[error("the column is not loaded")]
    NotLoaded,
    /// A player or a plugin holds the column, and expects it to tick.
    #[error("the column is in use, so it must go on ticking")]
    InUse,
    /// Clearing the flag would discard the column's changes.
    #[error("the column has changes that are not saved yet")]
    Unsaved,
}

impl Chunks {
    /// Sets one of a column's flags, unless that is unsafe just now.
    pub fn set_flag(world: &mut World, pos: ChunkPos, flag: ChunkFlag, value: bool) -> Result<(), FlagError> {
        let mut chunks = world.resource_mut::<Self>();
        let flags = chunks.flags(pos);
        let is_held = chunks.slots.get(&pos).is_some_and(|slot| slot.holds > 0);
        match (flag, value) {
            (ChunkFlag::Ticking, true) => chunks.activate(pos),
            (ChunkFlag::Ticking, false) if is_held => return Err(FlagError::InUse),
            (ChunkFlag::Ticking, false) => Self::deactivate(world, pos),
            (ChunkFlag::KeepLoaded, keep) => chunks.set_keep_loaded(pos, keep),
            (ChunkFlag::NeedsSaving, true) if !flags.init => return Err(FlagError::NotLoaded),
            (ChunkFlag::NeedsSaving, true) => chunks.mark_unsaved(pos),
            (ChunkFlag::NeedsSaving, false) if flags.needs_saving => return Err(FlagError::Unsaved),
            (ChunkFlag::NeedsSaving, false) => {}
        }
        Ok(())
    }
}
