//! Counts of what each rule has tried.

use std::collections::BTreeMap;
use std::fmt;

use bevy_ecs::prelude::*;
use serde::Serialize;

use crate::RuleKind;

/// Why a place was passed over. It displays and serialises as a phrase and as a name such as `NO_POSITION`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "SCREAMING_SNAKE_CASE")]
#[non_exhaustive]
pub enum Rejection {
    /// No run of free cells is tall enough.
    NoSpan,
    /// A suppressor covers it.
    Suppressed,
    /// The ground is not in `SpawnBlockSet`, or the fluid lacks `SpawnFluidTag`.
    InvalidSpawnBlock,
    /// It does not suit the way in which the role moves.
    NoPosition,
    /// The role's box overlaps a block, or something harmful.
    InvalidPosition,
    /// The role could not breathe.
    NotBreathable,
    /// A player or another NPC is in the way.
    IntersectsEntity,
    /// It is too light or too dark.
    OutsideLightRange,
    /// The ground is further from the marker than `MaxDropHeight`.
    TooHigh,
    /// The land next to it, or its light, is not loaded yet.
    NotLoaded,
    /// The role cannot be placed anywhere.
    Other,
}

/// What one rule has done for one role since its world was opened.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Tally {
    /// The places that it has tested.
    pub tried: u64,
    /// The NPCs that it has made.
    pub spawned: u64,
    /// The places that it has passed over, by reason.
    pub rejections: BTreeMap<Rejection, u64>,
}

/// The [`Tally`] of each rule and role in a world.
#[derive(Resource, Default)]
pub struct Tallies(BTreeMap<(RuleKind, String, String), Tally>);

impl Tallies {
    /// Each kind of rule, rule's id, role's id and tally, in that order.
    pub fn iter(&self) -> impl Iterator<Item = (RuleKind, &str, &str, &Tally)> {
        self.0.iter().map(|((kind, rule, role), tally)| (*kind, rule.as_str(), role.as_str(), tally))
    }

    pub(crate) fn add(&mut self, kind: RuleKind, rule: &str, role: &str, more: &Tally) {
        self.0.entry((kind, rule.into(), role.into())).or_default().add(more);
    }
}

impl Tally {
    pub(crate) fn add(&mut self, more: &Self) {
        (self.tried, self.spawned) = (self.tried + more.tried, self.spawned + more.spawned);
        for (&why, count) in more.rejections.iter() {
            *self.rejections.entry(why).or_default() += count;
        }
    }

    pub(crate) fn note<T>(&mut self, outcome: Result<T, Rejection>) -> Result<T, Rejection> {
        self.tried += 1;
        outcome.inspect_err(|&why| *self.rejections.entry(why).or_default() += 1)
    }

    /// The reasons with their shares, commonest first.
    pub(crate) fn reasons(&self) -> String {
        let mut reasons: Vec<_> = self.rejections.iter().collect();
        reasons.sort_by_key(|&(_, count)| std::cmp::Reverse(count));
        let shares =
            reasons.iter().map(|&(why, count)| format!("{:.0}% {why}", 100.0 * *count as f64 / self.tried as f64));
        if reasons.is_empty() { "none rejected".into() } else { shares.collect::<Vec<_>>().join(", ") }
    }
}

impl Rejection {
    /// Whether the same place may pass later, though no block has changed.
    pub(crate) fn is_temporary(self) -> bool {
        matches!(self, Self::Suppressed | Self::IntersectsEntity | Self::OutsideLightRange | Self::NotLoaded)
    }
}

impl fmt::Display for Rejection {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::NoSpan => "no headroom",
            Self::Suppressed => "suppressed",
            Self::InvalidSpawnBlock => "wrong ground or fluid",
            Self::NoPosition => "wrong kind of place",
            Self::InvalidPosition => "blocked or harmful",
            Self::NotBreathable => "not breathable",
            Self::IntersectsEntity => "someone in the way",
            Self::OutsideLightRange => "wrong light",
            Self::TooHigh => "ground too far away",
            Self::NotLoaded => "not loaded yet",
            Self::Other => "role cannot be placed",
        })
    }
}
