//! An encounter as lines for a terminal.

use std::fmt;

use super::{Encountered, Event, Opponent, Tactic, UnusedInstruction};
use crate::text::{escape_for_terminal, list};

/// The most events that are printed. The JSON and the page have all that were kept.
const MAX_PRINTED: usize = 300;

impl fmt::Display for Encountered {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "{}\n", escape_for_terminal(&self.summary()))?;
        let width = self.participants.iter().map(|one| one.name.chars().count()).max().unwrap_or(0).min(48);
        for Event { seconds, who, kind, text } in self.timeline.iter().take(MAX_PRINTED) {
            writeln!(f, "{}", escape_for_terminal(&format!("{seconds:7.2}  {who:width$}  {kind:6}  {text}")))?;
        }
        let more = self.timeline.len().saturating_sub(MAX_PRINTED) + self.events_left_out;
        if more > 0 {
            writeln!(f, "         and {more} more events; see the report or --json")?;
        }
        writeln!(f, "\n{}", escape_for_terminal(&self.result()))?;
        if !self.never_ran.is_empty() {
            writeln!(f, "\nNever ran:")?;
        }
        for unused in &self.never_ran {
            writeln!(f, "  {}", escape_for_terminal(&format!("{}: {}", unused.title(), unused.reason)))?;
        }
        list(f, "Errors", &self.errors)?;
        list(f, "Notes", &self.notes)
    }
}

impl Encountered {
    pub(crate) fn summary(&self) -> String {
        let encounter = &self.encounter;
        let opponent = match &encounter.opponent {
            Opponent::Player(Tactic::Stand) => "a player who stands still",
            Opponent::Player(Tactic::Approach) => "a player who approaches",
            Opponent::Player(Tactic::Attack) => "a player who attacks",
            Opponent::Player(Tactic::Flee) => "a player who flees",
            Opponent::Role(role) => role,
        };
        format!(
            "{} meets {opponent}, from {} blocks, for {} s with the seed {}.",
            encounter.role, encounter.distance, encounter.seconds, encounter.seed
        )
    }

    pub(crate) fn result(&self) -> String {
        let taken = self.participants.iter().map(|one| format!("{} took {} damage. ", one.name, one.damage_taken));
        format!("{}{} of {} instructions ran.", String::from_iter(taken), self.instructions_run, self.instructions)
    }
}

impl UnusedInstruction {
    pub(crate) fn title(&self) -> String {
        let title = format!("{} {}", self.place, self.name);
        match self.inner {
            0 => title.trim_end().to_owned(),
            inner => format!("{} (and {inner} within it)", title.trim_end()),
        }
    }
}
