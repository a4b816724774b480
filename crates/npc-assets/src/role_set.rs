//! NPC groups.

use std::sync::Arc;

use fixedbitset::FixedBitSet;

use hylith_packs::IdIndex;

/// The roles of some NPC groups.
#[derive(Debug, Clone)]
pub struct RoleSet {
    /// The position of each role's bit in `members`.
    pub(crate) roles: Arc<IdIndex>,
    pub(crate) members: FixedBitSet,
}

impl RoleSet {
    /// Whether the role is a member.
    pub fn contains(&self, role: &str) -> bool {
        self.roles.find(role).is_some_and(|at| self.members.contains(at))
    }
}
