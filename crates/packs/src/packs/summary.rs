//! Sums up the findings about the base game, which an operator can do nothing about.

use std::collections::BTreeSet;

use crate::{Diagnostic, Packs, Severity};

impl Packs {
    /// The findings that an operator should see. Of those in the base game's files, only real mistakes stay. All that
    /// comes of assets and files that it names and lacks becomes one warning, and its other warnings are dropped.
    pub fn summarize_base_game(&self, findings: impl IntoIterator<Item = Diagnostic>) -> Vec<Diagnostic> {
        let Some(base_game) = self.base_game() else { return findings.into_iter().collect() };
        let root = format!("{}/", base_game.location());
        let (mut shown, mut missing) = (Vec::new(), BTreeSet::new());
        for finding in findings {
            let is_base_games = finding.file.as_ref().is_some_and(|file| file.starts_with(&root));
            match finding.absent {
                Some(absent) if is_base_games => _ = missing.insert((absent.kind == "file", absent.kind, absent.id)),
                None if is_base_games && finding.severity != Severity::Error => {}
                _ => shown.push(finding),
            }
        }
        if let Some((_, kind, id)) = missing.first() {
            let files = missing.iter().filter(|(is_file, ..)| *is_file).count();
            let message = format!(
                "the base game names things that it lacks (assets: {}, files: {files}), such as the {kind} `{id}`",
                missing.len() - files
            );
            let mut finding = Diagnostic::warning("incomplete-base-game", message).in_file(base_game.location());
            finding.consequence = Some("what cannot do without them is left out".into());
            shown.push(finding);
        }
        shown
    }
}
