//! How NPCs regard others. An attitude does nothing until a role's instructions test it.

use std::fmt;

/// How an NPC regards a player or another NPC.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Attitude {
    /// Not worth noticing.
    Ignore,
    /// An enemy, or prey.
    Hostile,
    /// Neither friend nor enemy.
    #[default]
    Neutral,
    /// A friend.
    Friendly,
    /// More than a friend, as an owner is.
    Revered,
}

/// Some attitudes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Attitudes(u8);

/// How an NPC regards a dropped item.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs, reason = "the variants are the packs' values")]
#[non_exhaustive]
pub enum ItemAttitude {
    Ignore,
    Dislike,
    Neutral,
    Like,
    Love,
}

impl Attitude {
    /// Each attitude with its name. Where a role is in the groups of several, the later one counts.
    pub(crate) const NAMED: &[(&str, Self)] = &[
        ("Ignore", Self::Ignore),
        ("Hostile", Self::Hostile),
        ("Neutral", Self::Neutral),
        ("Friendly", Self::Friendly),
        ("Revered", Self::Revered),
    ];
}

impl ItemAttitude {
    /// Each attitude with its name.
    pub(crate) const NAMED: &[(&str, Self)] = &[
        ("Ignore", Self::Ignore),
        ("Dislike", Self::Dislike),
        ("Neutral", Self::Neutral),
        ("Like", Self::Like),
        ("Love", Self::Love),
    ];
}

impl Attitudes {
    /// Whether an attitude is among them.
    pub fn contains(self, attitude: Attitude) -> bool {
        self.0 & (1 << attitude as u8) != 0
    }
}

impl FromIterator<Attitude> for Attitudes {
    fn from_iter<I: IntoIterator<Item = Attitude>>(attitudes: I) -> Self {
        Self(attitudes.into_iter().fold(0, |bits, attitude| bits | (1 << attitude as u8)))
    }
}

impl fmt::Display for Attitudes {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let members = Attitude::NAMED.iter().filter(|&&(_, attitude)| self.contains(attitude));
        f.write_str(&Vec::from_iter(members.map(|&(name, _)| name)).join(" or "))
    }
}
