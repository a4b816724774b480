//! Reduces diagnostics to those that an operator can act on.

use std::collections::{BTreeSet, HashSet};

use crate::{Diagnostic, Packs, Severity};

impl Packs {
    /// Shortens diagnostics for a server's log. A broken file keeps only its first error. Notes are dropped, and so are
    /// warnings about the base game.
    pub fn shorten_for_log(&self, diagnostics: &mut Vec<Diagnostic>) {
        let errors = diagnostics.iter().filter(|finding| finding.severity == Severity::Error);
        let broken_files: HashSet<_> = errors.map(|finding| finding.file.clone()).collect();
        let base_game_root = self.base_game().map(|pack| format!("{}/", pack.location()));
        let is_in_base_game = |finding: &Diagnostic| match (&finding.file, &base_game_root) {
            (Some(file), Some(root)) => file.starts_with(root),
            _ => false,
        };
        let mut logged_files = HashSet::new();
        diagnostics.retain(|finding| match finding.severity {
            Severity::Error => logged_files.insert(finding.file.clone()),
            Severity::Warning => !is_in_base_game(finding) && !broken_files.contains(&finding.file),
            Severity::Note => false,
        });
    }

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
