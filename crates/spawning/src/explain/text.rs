//! An explanation as lines for a console or a chat window.

use std::fmt;

use super::{Explanation, RuleReport, Verdict};
use crate::{Outcome, RuleKind};

impl fmt::Display for Explanation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: {}.", self.subject, self.verdict)?;
        self.rules.iter().try_for_each(|rule| write!(f, "\n\n{rule}"))?;
        self.notes.iter().try_for_each(|note| write!(f, "\n\n{note}"))
    }
}

impl fmt::Display for RuleReport {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {} for {}: {}", self.kind, self.rule, self.role, self.verdict)?;
        if let Some(obstacle) = self.obstacle() {
            write!(f, " (first: {})", obstacle.name)?;
        }
        write!(f, "\n  {}", self.file)?;
        for condition in &self.conditions {
            let mark = match condition.outcome {
                Outcome::Holds => "ok  ",
                Outcome::Fails => "FAIL",
                Outcome::Unknown => "?   ",
            };
            write!(f, "\n  {mark} {}: wants {}; has {}", condition.name, condition.wanted, condition.actual)?;
            let lead = if condition.outcome == Outcome::Fails { "holds" } else { "cannot tell, since" };
            condition.next.iter().try_for_each(|next| write!(f, "\n       {lead} {next}"))?;
        }
        self.notes.iter().try_for_each(|note| write!(f, "\n  {note}"))?;
        self.differs_on_vanilla.iter().try_for_each(|difference| write!(f, "\n  Differs on vanilla: {difference}."))
    }
}

impl fmt::Display for Verdict {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Spawns => "can spawn here now",
            Self::SpawnsNearby => "can spawn in this chunk, but not on this spot",
            Self::Full => "has no room for more",
            Self::CannotTell => "cannot tell",
            Self::Blocked => "does not spawn here now",
        })
    }
}

impl fmt::Display for RuleKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::WorldSpawn => "World spawn",
            Self::Beacon => "Beacon",
            Self::Marker => "Marker",
        })
    }
}
