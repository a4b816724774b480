//! The content at one time, with all that plugins have derived from it.

use std::any::{Any, TypeId};
use std::sync::{Arc, OnceLock};

use hylith_content::Content;
use hylith_packs::{Change, Diagnostic, Diagnostics, Severity};
use rustc_hash::FxHashSet;

use super::apply::Update;
use crate::server::Registrations;

type Value = Arc<dyn Any + Send + Sync>;
type Derive = Box<dyn Fn(&Content, &mut Diagnostics) -> Value + Send + Sync>;

/// How a plugin makes a value of the content.
pub(crate) struct Deriver {
    pub(crate) makes: TypeId,
    /// Whether it reads the packs' files, and not only the registries and the setup.
    pub(crate) reads_packs: bool,
    pub(crate) derive: Derive,
}

pub(crate) struct ContentSnapshot {
    /// How many came before it.
    pub(crate) number: u64,
    pub(crate) content: Arc<Content>,
    /// For each deriver: the type that it makes, its value and its findings.
    derived: Vec<(TypeId, Value, Arc<[Diagnostic]>)>,
    /// The findings for the versions of the files that are in use.
    running_findings: Arc<[Diagnostic]>,
    /// The findings for the files as they are on disk.
    pub(crate) findings: Arc<[Diagnostic]>,
    pub(super) has_failed: bool,
    /// The snapshot that replaced this one, and the packets that bring a client from this one to that.
    pub(super) next: OnceLock<(Arc<Self>, Update)>,
}

impl ContentSnapshot {
    pub(crate) fn new(content: Arc<Content>, earlier: Option<&Self>, registrations: &Registrations) -> Self {
        let reusable = earlier.filter(|earlier| content.shares_registries_with(&earlier.content));
        let derive = |(at, deriver): (usize, &Deriver)| match reusable {
            Some(earlier) if !deriver.reads_packs => earlier.derived[at].clone(),
            _ => {
                let mut findings = Diagnostics::new();
                (deriver.makes, (deriver.derive)(&content, &mut findings), findings.into_iter().collect())
            }
        };
        let derived: Vec<_> = registrations.derivers.iter().enumerate().map(derive).collect();
        let mut findings = Diagnostics::new();
        findings.extend(content.diagnostics().iter().chain(&registrations.findings).cloned());
        findings.extend(derived.iter().flat_map(|(.., findings)| findings.iter().cloned()));
        let findings: Arc<[Diagnostic]> = content.packs().summarize_base_game(findings).into();
        let (number, running_findings) = (earlier.map_or(0, |earlier| earlier.number + 1), findings.clone());
        Self { number, content, derived, running_findings, findings, has_failed: false, next: OnceLock::new() }
    }

    pub(crate) fn derived<T: Send + Sync + 'static>(&self) -> Option<Arc<T>> {
        let (_, value, _) = self.derived.iter().rfind(|(made, ..)| *made == TypeId::of::<T>())?;
        value.clone().downcast().ok()
    }

    pub(super) fn files_with_errors(&self) -> FxHashSet<&str> {
        let errors = self.running_findings.iter().filter(|finding| finding.severity == Severity::Error);
        errors.filter_map(|finding| finding.file.as_deref()).collect()
    }

    /// For each file whose last good version is in use, reports the findings of its broken version on disk.
    pub(super) fn with_findings_of_kept_files(self, kept: &[(Change, Vec<Diagnostic>)]) -> Self {
        let files: FxHashSet<_> = kept.iter().map(|(file, _)| file.location()).collect();
        let others =
            self.findings.iter().filter(|finding| finding.file.as_ref().is_none_or(|file| !files.contains(file)));
        let findings = others.chain(kept.iter().flat_map(|(_, findings)| findings)).cloned().collect();
        Self { findings, ..self }
    }

    /// A snapshot with the same content, whose last finding says why the reload failed.
    pub(super) fn failed(&self, why: Diagnostic) -> Self {
        let earlier = &self.findings[..self.findings.len() - usize::from(self.has_failed)];
        Self {
            number: self.number + 1,
            content: self.content.clone(),
            derived: self.derived.clone(),
            running_findings: self.running_findings.clone(),
            findings: earlier.iter().cloned().chain([why]).collect(),
            has_failed: true,
            next: OnceLock::new(),
        }
    }

    /// Links this snapshot to its successor, and encodes the update for clients. This reads the changed files.
    pub(super) fn set_next(&self, next: Arc<Self>) {
        let update = Update::between(&self.content, &next.content);
        _ = self.next.set((next, update));
    }
}
