//! NPC groups.

use std::sync::Arc;

use fixedbitset::FixedBitSet;
use hylith_packs::IdIndex;

/// The roles of some NPC groups.
#[derive(Debug, Clone, Default)]
pub struct RoleSet {
    /// The position of each role's bit in `members`.
    pub(crate) roles: Arc<IdIndex>,
    pub(crate) members: FixedBitSet,
    /// Whether it has `$player`, which stands for any player.
    pub(crate) has_players: bool,
    /// Whether it has `$self`, which stands for the role of whoever asks.
    pub(crate) has_own_role: bool,
}

impl RoleSet {
    /// Whether the role is a member.
    pub fn contains(&self, role: &str) -> bool {
        self.roles.find(role).is_some_and(|at| self.members.contains(at))
    }

    /// Whether an entity is a member, as an NPC of the role `asker` sees it. `role` is the entity's
    /// [`Role::index`](crate::Role::index), or `None` for a player.
    pub fn has(&self, role: Option<u32>, asker: u32) -> bool {
        match role {
            Some(role) => self.members.contains(role as usize) || self.has_own_role && role == asker,
            None => self.has_players,
        }
    }

    pub(crate) fn add(&mut self, other: &Self) {
        self.members.union_with(&other.members);
        self.has_players |= other.has_players;
        self.has_own_role |= other.has_own_role;
    }

    pub(crate) fn subtract(&mut self, other: &Self) {
        self.members.difference_with(&other.members);
        self.has_players &= !other.has_players;
        self.has_own_role &= !other.has_own_role;
    }
}
