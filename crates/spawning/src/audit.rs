//! An optional record of the spawning code's decisions. `/spawning explain` runs the real spawning code with a
//! recording [`Audit`], so its answer cannot drift from what the server does.

use hylith_content::Content;
use serde::Serialize;

/// One thing that must hold for a rule to spawn.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Condition {
    /// What it is about, often a key of the rule's file.
    pub name: String,
    /// What the rule asks for.
    pub wanted: String,
    /// The value that was found.
    pub actual: String,
    /// Whether the condition holds.
    pub outcome: Outcome,
    /// For one that does not hold: when it will, or what to do about it.
    pub next: Option<String>,
}

/// Whether a [`Condition`] holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Outcome {
    /// It does.
    Holds,
    /// It does not.
    Fails,
    /// It depends on something that is not loaded.
    Unknown,
}

/// Every condition of spawning is tested through one of these. A silent one only returns the answer, and builds no
/// text.
#[derive(Default)]
pub(crate) struct Audit {
    conditions: Option<Vec<Condition>>,
    /// What to do about an asset that no pack has.
    missing_asset_help: &'static str,
}

impl Audit {
    pub(crate) fn silent() -> Self {
        Self::default()
    }

    pub(crate) fn recording(content: &Content) -> Self {
        Self { conditions: Some(Vec::new()), missing_asset_help: content.packs().missing_asset_help() }
    }

    /// Records a condition and returns `holds`. `texts` gives the wanted and the actual value, and is only called while
    /// recording.
    #[inline]
    pub(crate) fn check<W: ToString, A: ToString>(
        &mut self,
        name: &str,
        holds: bool,
        texts: impl FnOnce() -> (W, A),
    ) -> bool {
        if let Some(conditions) = &mut self.conditions {
            let ((wanted, actual), outcome) = (texts(), if holds { Outcome::Holds } else { Outcome::Fails });
            let (name, wanted, actual) = (name.into(), wanted.to_string(), actual.to_string());
            conditions.push(Condition { name, wanted, actual, outcome, next: None });
        }
        holds
    }

    /// Records a switch in the world's config, with the command that turns it on.
    pub(crate) fn switch(&mut self, key: &str, is_on: bool, command: &str) -> bool {
        self.check(key, is_on, || (true, is_on));
        self.next(|| format!("after {command}"));
        is_on
    }

    /// Says when the last condition will hold, if it failed.
    pub(crate) fn next(&mut self, text: impl FnOnce() -> String) {
        if let Some(last) = self.last_failure() {
            last.next = Some(text());
        }
    }

    /// If the last condition failed and `advice` gives a text, marks it as unknown instead: it only failed because
    /// something is not loaded.
    pub(crate) fn mark_unknown(&mut self, advice: impl FnOnce() -> Option<String>) {
        if let Some(last) = self.last_failure()
            && let Some(advice) = advice()
        {
            (last.outcome, last.next) = (Outcome::Unknown, Some(advice));
        }
    }

    /// As [`Audit::mark_unknown`], for a missing asset. `missing` gives its type and its id.
    pub(crate) fn mark_missing_asset<'a>(&mut self, missing: impl FnOnce() -> Option<(&'a str, &'a str)>) {
        let help = self.missing_asset_help;
        self.mark_unknown(|| missing().map(|(kind, id)| missing_asset_text(kind, id, help)));
    }

    pub(crate) fn finish(self) -> Vec<Condition> {
        self.conditions.unwrap_or_default()
    }

    fn last_failure(&mut self) -> Option<&mut Condition> {
        self.conditions.as_mut()?.last_mut().filter(|last| last.outcome == Outcome::Fails)
    }
}

/// Says that no loaded pack has an asset, and what to do about it.
pub(crate) fn missing_asset_text(kind: &str, id: &str, help: &str) -> String {
    format!("no loaded pack has the {kind} {id}: {help}")
}
