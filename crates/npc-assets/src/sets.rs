//! Block sets and NPC groups.

use std::sync::Arc;

use fixedbitset::FixedBitSet;
use hylith_voxel::BlockId;

use crate::table::Index;

/// A named set of blocks.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct BlockSet {
    /// The asset's id.
    pub name: String,
    pub(crate) members: FixedBitSet,
}

/// The roles of some NPC groups.
#[derive(Debug, Clone)]
pub struct RoleSet {
    /// The place of each role in `members`.
    pub(crate) roles: Arc<Index>,
    pub(crate) members: FixedBitSet,
}

impl BlockSet {
    /// Whether the block is a member. A placeholder is not.
    pub fn contains(&self, block: BlockId) -> bool {
        self.members.contains(block.0 as usize)
    }
}

impl RoleSet {
    /// Whether the role is a member.
    pub fn contains(&self, role: &str) -> bool {
        self.roles.find(role).is_some_and(|at| self.members.contains(at))
    }
}
