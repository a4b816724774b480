//! Packs that stay loaded while they are edited.

use std::collections::BTreeMap;
use std::sync::Arc;

use hylith_content::reading::{AssetKind, ReferenceStatus};
use hylith_packs::{Detail, Diagnostic, Diagnostics, OpenError, PackFile, Packs};
use rustc_hash::FxHashSet;

use crate::catalog::Catalog;
use crate::gaps::Gaps;
use crate::reading::{Extent, Reading, read, side_by_side};
use crate::world::Switches;
use crate::{
    Coverage, Definition, Inspection, Link, Options, Report, layout, overrides, references, report, severity, slice,
};

/// The codes of findings that need more than a file and those that it names. [`Workspace::edit`] keeps them as they are.
const WHOLE_PACK_CODES: [&str; 10] = [
    "cycle",
    "id-format",
    "letter-case",
    "missing-dependency",
    "missing-height",
    "override",
    "pack-version",
    "server-version",
    "spawn-clash",
    "stray-file",
];

/// Checked packs, with what is needed to check one file again within milliseconds. Cloning is cheap enough to hand a
/// copy to another thread.
///
/// Files are named by their *locations*, as diagnostics name them: the path of the pack as it was given, a `/`, and
/// the path within the pack.
#[derive(Clone)]
pub struct Workspace {
    catalog: Catalog,
    gaps: Arc<Gaps>,
    report: Report,
    /// The links in each file that is reported on, by its location.
    links: BTreeMap<String, Arc<[Link]>>,
}

impl Workspace {
    /// Opens and checks packs, as [`run`](crate::run) does. This blocks on I/O.
    ///
    /// # Errors
    ///
    /// A pack cannot be opened, or the packs cannot be loaded together.
    pub fn open(options: &Options) -> Result<Self, OpenError> {
        Ok(Self::examine_and_index(Catalog::open(options)?, None))
    }

    /// Reads the mods from disk again and checks them whole, with the `unsaved` texts of some locations in place of
    /// their files. The base game is not parsed again.
    ///
    /// # Errors
    ///
    /// As for [`open`](Self::open).
    pub fn reopen(&self, unsaved: &BTreeMap<String, Arc<str>>) -> Result<Self, OpenError> {
        let mut catalog = self.catalog.reopen()?;
        let mut edited = Vec::new();
        for (location, text) in unsaved {
            if let Some(file) = catalog.packs.file_at(location).filter(|file| !has_text(file, text)) {
                catalog.edit(&file, text);
                edited.push(location);
            }
        }
        let gaps = if catalog.is_base_game_reported() { None } else { Some(self.gaps.clone()) };
        let mut next = Self::examine_and_index(catalog, gaps);
        // A manifest is read when its pack is opened, so some of its findings are about the saved text.
        for location in edited.into_iter().filter(|location| location.ends_with("/manifest.json")) {
            next.check_again(location);
        }
        Ok(next)
    }

    /// Gives a file another text in memory, and checks it again. Findings that the edit causes in other files, and the
    /// few that need the whole pack, follow with the next [`reopen`](Self::reopen).
    pub fn edit(&mut self, location: &str, text: &str) {
        if let Some(file) = self.file(location).filter(|file| !has_text(file, text)) {
            self.catalog.edit(&file, text);
            if self.is_reported(location) {
                self.check_again(location);
            }
        }
    }

    /// The findings as of the last check or edit.
    pub fn report(&self) -> &Report {
        &self.report
    }

    /// The file at a location in any loaded pack, with its unsaved text.
    pub fn file(&self, location: &str) -> Option<PackFile> {
        self.catalog.packs.file_at(location)
    }

    /// Whether a location is in one of the [`Options::packs`].
    pub fn is_reported(&self, location: &str) -> bool {
        self.catalog.is_reported(location)
    }

    /// The links to a name in the files that are reported on.
    pub fn links_to(&self, kind: AssetKind, name: &str) -> impl Iterator<Item = &Link> {
        // Items and blocks have the same ids.
        let is_same_kind =
            move |other: AssetKind| other.name == kind.name || (other.folder == kind.folder && !kind.folder.is_empty());
        let links = self.links.values().flat_map(|links| links.iter());
        links.filter(move |link| {
            references::owner_of_state(&link.name).eq_ignore_ascii_case(name) && is_same_kind(link.kind)
        })
    }

    /// The assets of any kind that have an id, for the last pack first.
    pub fn assets_named(&self, id: &str) -> Vec<Definition> {
        let files = self.catalog.indexes().iter().rev().flat_map(|index| index.files_with_id(id));
        files.map(|file| Definition { file: file.clone(), span: None, text: None }).collect()
    }

    /// Where a name is defined, with the definition that wins first.
    pub fn definitions(&self, kind: AssetKind, name: &str) -> Vec<Definition> {
        let definitions = self.catalog.definitions(kind, references::owner_of_state(name));
        definitions.into_iter().rev().map(|(_, definition)| definition).collect()
    }

    /// All names of a kind, each with the id of its pack, for the last pack first.
    pub fn names(&self, kind: AssetKind) -> Vec<(String, &str)> {
        let (mut names, mut seen) = (Vec::new(), FxHashSet::default());
        for (index, pack) in self.catalog.indexes().iter().zip(&self.catalog.packs).rev() {
            let mut own = index.names(kind);
            own.retain(|name| seen.insert(name.to_lowercase()));
            own.sort_unstable();
            names.extend(own.into_iter().map(|name| (name, pack.id())));
        }
        names
    }

    /// Runs the readers on `text` as if it were the file at a location, to learn what may be written where. Returns
    /// `None` if there is no such file, or the text is not JSON.
    pub fn inspect(&self, location: &str, text: &str) -> Option<Inspection> {
        let mut catalog = self.catalog.clone();
        catalog.edit(&self.file(location)?, text);
        let mut reading = read_slice(&catalog, location, Detail::Full)?;
        let links = all_links(&reading);
        Some(Inspection::new(catalog, reading.documents.pop()?, links))
    }

    /// Checks the reported packs of a catalog. The gaps of its base game are worked out unless they are given.
    pub(crate) fn examine(catalog: Catalog, gaps: Option<Arc<Gaps>>, switches: Option<&Switches>) -> (Self, Reading) {
        let files: Vec<PackFile> = catalog.reported().flat_map(|pack| pack.files()).collect();
        let examine_paths = || {
            let mut findings = Vec::new();
            layout::examine(&catalog, &mut findings);
            for index in catalog.indexes() {
                index.build_ids_and_texts();
            }
            findings
        };
        let extent = Extent::Whole { keeps_rules: switches.is_some() };
        let (reading, mut findings) = side_by_side(|| read(&catalog.packs, &files, extent), &examine_paths);
        let gaps = gaps.unwrap_or_else(|| Arc::new(Gaps::new(&catalog, &reading)));
        overrides::examine(&catalog, &mut findings);
        findings.extend(references::judge(&catalog, &gaps, &reading, &|file| catalog.is_reported(file)));
        if let Some(switches) = switches {
            findings.extend(switches.findings(&reading.bestiary, &catalog));
        }
        let mut report = Report { findings: severity::adjust(&catalog, findings), ..Report::default() };
        report::sort(&mut report.findings);
        report.counts.add_files(&catalog);
        report.load_order.extend(catalog.packs.iter().map(|pack| pack.id().to_owned()));
        let unparsed = report.findings.iter().filter(|finding| finding.code == "json-syntax");
        let unparsed: FxHashSet<&str> = unparsed.filter_map(|finding| finding.file.as_deref()).collect();
        let is_partly_read = |file: &PackFile| {
            // The base game's trees are compiled only for the mods that build on them.
            (AssetKind::ROLE.contains_path(file.path()) && catalog.is_base_game(file.pack()))
                || (!unparsed.is_empty() && unparsed.contains(&*file.location()))
        };
        report.coverage = Coverage::new(&files, reading.reached_zone_files, is_partly_read);
        (Self { catalog, gaps, report, links: BTreeMap::new() }, reading)
    }

    pub(crate) fn into_report(self) -> Report {
        self.report
    }

    /// As [`examine`](Self::examine), and also prepares what an editor will ask for.
    fn examine_and_index(catalog: Catalog, gaps: Option<Arc<Gaps>>) -> Self {
        let (mut workspace, reading) = Self::examine(catalog, gaps, None);
        let mut links: BTreeMap<String, Vec<Link>> = BTreeMap::new();
        for link in all_links(&reading).into_iter().filter(|link| workspace.is_reported(link.span.source().name())) {
            links.entry(link.span.source().name().to_owned()).or_default().push(link);
        }
        workspace.links = links.into_iter().map(|(location, links)| (location, links.into())).collect();
        for index in workspace.catalog.indexes() {
            index.build();
        }
        workspace
    }

    fn check_again(&mut self, location: &str) {
        let Some(mut reading) = read_slice(&self.catalog, location, Detail::Keys) else { return };
        // The groups of blocks are known only when all blocks are read.
        reading.references.retain(|reference| reference.kind != AssetKind::BLOCK_GROUP);
        let is_own = |finding: &Diagnostic| finding.file.as_deref() == Some(location);
        let mut findings = references::judge(&self.catalog, &self.gaps, &reading, &|file| file == location);
        findings.retain(is_own);
        let (old, others) = std::mem::take(&mut self.report.findings).into_iter().partition::<Vec<_>, _>(is_own);
        let mut findings = severity::adjust(&self.catalog, findings);
        for finding in old {
            let is_about_a_value = finding.code == "letter-case" && finding.range.is_some();
            let is_found_again =
                findings.iter().any(|new| new.code == finding.code && new.line.is_some() == finding.line.is_some());
            if WHOLE_PACK_CODES.contains(&finding.code) && !is_about_a_value && !is_found_again {
                findings.push(finding);
            }
        }
        self.report.findings = [others, findings].concat();
        report::sort(&mut self.report.findings);
        let links = all_links(&reading).into_iter().filter(|link| link.span.source().name() == location);
        self.links.insert(location.to_owned(), links.collect());
    }
}

impl std::fmt::Debug for Workspace {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Workspace").field("packs", &self.catalog.packs).finish_non_exhaustive()
    }
}

fn has_text(file: &PackFile, text: &str) -> bool {
    file.read_text(&mut Diagnostics::new()).is_some_and(|source| source.text() == text)
}

/// Reads one file, with only those others that it needs.
fn read_slice(catalog: &Catalog, location: &str, detail: Detail) -> Option<Reading> {
    let packs: Packs = catalog.packs.with_only(&slice::needed_by(catalog, &catalog.packs.file_at(location)?));
    Some(read(&packs, &[packs.file_at(location)?], Extent::Part(detail)))
}

/// The links of a reading, with the references that the readers have looked up themselves. Each place occurs once.
fn all_links(reading: &Reading) -> Vec<Link> {
    let looked_up = reading.references.iter().filter_map(|reference| {
        let (name, span) = (reference.name.as_str()?.to_owned(), reference.name.span().clone());
        Some(Link {
            kind: reference.kind,
            name,
            span,
            is_required: reference.status == ReferenceStatus::MissingRequired,
        })
    });
    let mut seen = FxHashSet::default();
    let links = reading.links.iter().cloned().chain(looked_up);
    links.filter(|link| seen.insert((Arc::as_ptr(link.span.source()), link.span.range().start))).collect()
}
