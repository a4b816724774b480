//! The content at one time, with all that plugins have derived from it.

use std::any::{Any, TypeId};
use std::sync::{Arc, OnceLock};

use hylith_content::Content;
use hylith_packs::{Change, Diagnostic, Diagnostics, Severity};
use rustc_hash::FxHashSet;

use super::follow::Update;
use crate::server::Additions;

type Value = Arc<dyn Any + Send + Sync>;
type Derive = Box<dyn Fn(&Content, &mut Diagnostics) -> Value + Send + Sync>;

/// How a plugin makes a value of the content.
pub(crate) struct Deriver {
    pub(crate) makes: TypeId,
    /// Whether it reads the packs' files, and not only the registries and the setup.
    pub(crate) reads_packs: bool,
    pub(crate) derive: Derive,
}

pub(crate) struct Edition {
    /// How many came before it.
    pub(crate) number: u64,
    pub(crate) content: Arc<Content>,
    /// For each deriver: the type that it makes, its value and its findings.
    derived: Vec<(TypeId, Value, Arc<[Diagnostic]>)>,
    /// What was found in the files that run.
    running_findings: Arc<[Diagnostic]>,
    /// What is wrong on disk.
    pub(crate) findings: Arc<[Diagnostic]>,
    pub(super) has_failed: bool,
    /// The next one, and what takes a client there. It is freed with the last client that needs it.
    pub(super) next: OnceLock<(Arc<Self>, Update)>,
}

impl Edition {
    pub(crate) fn new(content: Arc<Content>, earlier: Option<&Self>, additions: &Additions) -> Self {
        let same = earlier.filter(|earlier| content.shares_registries_with(&earlier.content));
        let derive = |(at, deriver): (usize, &Deriver)| match same.filter(|_| !deriver.reads_packs) {
            Some(same) => same.derived[at].clone(),
            None => {
                let mut findings = Diagnostics::new();
                (deriver.makes, (deriver.derive)(&content, &mut findings), findings.into_iter().collect())
            }
        };
        let derived: Vec<_> = additions.derivers.iter().enumerate().map(derive).collect();
        let mut findings = Diagnostics::new();
        findings.extend(content.diagnostics().iter().chain(&additions.findings).cloned());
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

    /// Has the findings tell of kept files as they are on disk.
    pub(super) fn beside(self, kept: &[(Change, Vec<Diagnostic>)]) -> Self {
        let files: FxHashSet<_> = kept.iter().map(|(file, _)| file.location()).collect();
        let others =
            self.findings.iter().filter(|finding| finding.file.as_ref().is_none_or(|file| !files.contains(file)));
        let findings = others.chain(kept.iter().flat_map(|(_, findings)| findings)).cloned().collect();
        Self { findings, ..self }
    }

    /// The same again, with the reason why there is nothing newer as its last finding.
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

    /// Shows clients the way to `next`. This reads the files that they need.
    pub(super) fn hand_over(&self, next: Arc<Self>) {
        let update = Update::between(&self.content, &next.content);
        _ = self.next.set((next, update));
    }
}
