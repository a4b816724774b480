//! Block sets and NPC groups.

use std::collections::HashSet;

use hylith_voxel::BlockId;

/// A named set of blocks.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct BlockSet {
    /// The asset's id.
    pub name: String,
    members: Vec<bool>,
}

/// The roles of some NPC groups.
#[derive(Debug, Clone)]
pub struct RoleSet {
    /// Ids in lower case.
    members: HashSet<String>,
}

impl BlockSet {
    /// Whether the block is a member. A placeholder is not.
    pub fn contains(&self, block: BlockId) -> bool {
        self.members.get(block.0 as usize).copied().unwrap_or(false)
    }
}

impl RoleSet {
    /// Whether the role is a member.
    pub fn contains(&self, role: &str) -> bool {
        self.members.contains(&role.to_lowercase())
    }
}
