//! Reloads the packs while the server runs.
//!
//! Worlds and clients refer to blocks, items and other assets by index, and all of a tick must see the same content. So
//! content is never changed in place:
//!
//! 1. A reload builds a new, immutable [`ContentSnapshot`] on the caller's thread. Every name keeps its index. A
//!    changed file that has an error is replaced by its last good version, so that a typo does not remove an asset from
//!    a running server.
//! 2. Each world switches to the latest snapshot at the start of its next tick.
//! 3. Each client is sent the differences from one snapshot to the next, as fast as its connection allows. Snapshots
//!    form a linked list for this, and an old one is freed once no client is still at it.

mod apply;
mod notify;
mod snapshot;
mod watch;

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Instant;

pub use apply::ContentReloaded;
pub(crate) use apply::{ClientSync, apply_reloads};
use hylith_content::{Content, ContentError};
use hylith_packs::{Change, Diagnostic, Packs, Severity};
pub(crate) use snapshot::{ContentSnapshot, Deriver};
use uuid::Uuid;
pub(crate) use watch::Watch;

use crate::Server;
use crate::boot::log_findings;

/// How often a reload starts over, because keeping one file's last good version has broken another changed file.
const MAX_ROUNDS: usize = 4;

/// What a reload did.
#[derive(Debug, Clone, Default)]
#[non_exhaustive]
pub struct Reload {
    /// The files that were added, written or removed since the reload before.
    pub changes: Vec<Change>,
    /// The files that have errors on disk, and whose last good version runs instead.
    pub kept: Vec<Change>,
    /// The warnings and errors that are new, or are about a changed file.
    pub findings: Vec<Diagnostic>,
    /// Whether nothing was reloaded, as when a dependency is missing. The findings say why.
    pub has_failed: bool,
}

/// What one reload leaves for the next.
pub(crate) struct ReloadState {
    /// The mods as they were last found on disk.
    disk: Packs,
    /// The files whose last good version runs, each with what is wrong with it on disk.
    kept: Vec<(Change, Vec<Diagnostic>)>,
}

impl ReloadState {
    pub(crate) fn new(content: &Content) -> Self {
        Self { disk: content.packs().clone(), kept: Vec::new() }
    }
}

impl Reload {
    /// One line about it.
    pub fn summary(&self) -> String {
        let errors = self.findings.iter().filter(|finding| finding.severity == Severity::Error).count();
        let kept = self.kept.first().map(|first| {
            format!(" Running on their last good version: {}, such as {}.", self.kept.len(), first.location())
        });
        match (self.has_failed, self.changes.len()) {
            (true, _) => "The packs were not reloaded, and run as they were.".into(),
            (false, 0) => format!("No file of a pack has changed.{}", kept.unwrap_or_default()),
            (false, count) => {
                format!("Reloaded the packs. Changed files: {count}. Errors: {errors}.{}", kept.unwrap_or_default())
            }
        }
    }
}

impl Server {
    /// The folders in which packs are looked for. The server's own is first, and need not exist.
    pub fn mod_folders(&self) -> Vec<PathBuf> {
        let mut folders = self.content().packs().options().mod_folders.clone();
        folders.retain(|folder| Some(folder) != self.0.own_mods.as_ref());
        self.0.own_mods.iter().cloned().chain(folders).collect()
    }

    /// Reads the mods again, and has worlds and clients switch to the new content. A changed file with an error stays
    /// as it last was without one. This blocks, so never call it on a world's thread.
    ///
    /// Operators who are online are told of new errors in chat.
    pub fn reload(&self) -> Reload {
        self.reload_for(None)
    }

    /// As [`reload`](Self::reload). The player who has asked for it is not told, since the command replies.
    pub(crate) fn reload_for(&self, asker: Option<Uuid>) -> Reload {
        let (server, mut state) = (self.clone(), self.0.reload_state.lock());
        let (started, running) = (Instant::now(), server.snapshot());
        let mut report = Reload::default();
        let made = hylith_ecs::contain(|| server.build_next_snapshot(&mut state, &running, &mut report.changes));
        let made =
            made.unwrap_or_else(|panic| Err(Diagnostic::error("reload", format!("the reload failed: {panic}")).into()));
        report.kept = state.kept.iter().map(|(file, _)| file.clone()).collect();
        let next = match made {
            Ok(None) => return report,
            Ok(Some(next)) => next,
            Err(finding) => {
                report.has_failed = true;
                report.findings.push((*finding).clone());
                running.failed(*finding)
            }
        };
        let next = Arc::new(next);
        if !report.has_failed {
            let known: rustc_hash::FxHashSet<_> = running.findings.iter().collect();
            let changed: rustc_hash::FxHashSet<_> = report.changes.iter().map(Change::location).collect();
            let is_new_finding = |finding: &&Diagnostic| {
                finding.severity > Severity::Note
                    && (!known.contains(finding) || finding.file.as_ref().is_some_and(|file| changed.contains(file)))
            };
            report.findings = next.findings.iter().filter(is_new_finding).cloned().collect();
        }
        running.set_next(next.clone());
        *self.0.snapshot.write() = next;
        log_findings(report.findings.iter().collect());
        tracing::info!("{} That took {} ms.", report.summary(), started.elapsed().as_millis());
        notify::tell_operators(&server, &report, asker);
        self.0.registrations.listeners.iter().for_each(|listener| listener(&server, &report));
        report
    }

    /// The snapshot that follows `running`, unless nothing has changed.
    fn build_next_snapshot(
        &self,
        state: &mut ReloadState,
        running: &ContentSnapshot,
        changes: &mut Vec<Change>,
    ) -> Result<Option<ContentSnapshot>, Box<Diagnostic>> {
        let old = running.content.packs();
        let mut options = old.options().clone();
        if let Some(own) = self.0.own_mods.as_ref().filter(|own| own.exists() && !options.mod_folders.contains(own)) {
            options.mod_folders.insert(0, own.clone());
        }
        let disk = old.reopen(&options).map_err(|error| refusal(&error.into()))?;
        *changes = disk.changes_since(&state.disk);
        if changes.is_empty() && !running.has_failed && disk.diagnostics() == state.disk.diagnostics() {
            return Ok(None);
        }
        // Building the registries is slow. A broken file of theirs is tried again only if another of their files has
        // changed.
        let mut kept = state.kept.clone();
        let retries = running.has_failed || changes.iter().any(Content::is_made_from);
        kept.retain(|(file, _)| !retries && Content::is_made_from(file));
        let files = |kept: &[(Change, Vec<Diagnostic>)]| kept.iter().map(|(file, _)| file.clone()).collect::<Vec<_>>();
        let mut packs = disk.restoring(old, &files(&kept)).0;
        let (mut round, mut base) = (0, running.content.clone());
        loop {
            round += 1;
            let content = base.reload(&packs).map_err(|error| refusal(&error))?;
            let made = ContentSnapshot::new(content.into(), Some(running), &self.0.registrations);
            let mut broken = packs.changes_since(old);
            let (has, had) = (made.files_with_errors(), running.files_with_errors());
            broken.retain(|file| has.contains(&*file.location()) && !had.contains(&*file.location()));
            let (with_old_files, borrowed) = packs.restoring(old, &broken);
            if borrowed.is_empty() || round == MAX_ROUNDS {
                let next = made.with_findings_of_kept_files(&kept);
                (state.disk, state.kept) = (disk, kept);
                return Ok(Some(next));
            }
            // Registries that no kept file is part of need not be built a second time.
            base = if borrowed.iter().any(Content::is_made_from) { &running.content } else { &made.content }.clone();
            kept.extend(borrowed.into_iter().map(|file| {
                let findings = made.findings.iter().filter(|finding| file.has(finding)).cloned().map(as_kept).collect();
                (file, findings)
            }));
            packs = with_old_files;
        }
    }
}

/// Says in an error that the file's last good version is still in use.
fn as_kept(mut finding: Diagnostic) -> Diagnostic {
    if finding.severity == Severity::Error {
        finding.consequence = Some("the last good version keeps running until the server stops".into());
    }
    finding
}

fn refusal(error: &ContentError) -> Box<Diagnostic> {
    let mut finding = match error {
        ContentError::Packs(hylith_packs::OpenError::MissingDependency(finding)) => (**finding).clone(),
        error => Diagnostic::error("reload", error.to_string()),
    };
    finding.consequence = Some("nothing was reloaded".into());
    finding.into()
}
