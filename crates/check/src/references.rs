//! Checks references between assets.
//!
//! A name that no loaded pack has is an error only if everything that its pack may refer to is loaded. Otherwise it
//! cannot be verified, and is counted in one summary note, unless it looks like a typo for a loaded id.

use std::collections::{BTreeMap, BTreeSet};

use hylith_packs::{Diagnostic, Severity, limits};
use rustc_hash::FxHashMap;

use crate::catalog::Catalog;
use crate::near_miss::Spellings;
use hylith_content::reading::AssetKind;
use hylith_content::reading::{Reference, ReferenceStatus};

/// How many ids of one type the summary note lists.
const MAX_NAMED_IDS: usize = 3;

/// Adds the readers' diagnostics (`read`) to `findings`, adjusted to what is loaded, and the diagnostics for
/// `references`.
pub(crate) fn check_references(
    catalog: &Catalog<'_>,
    read: impl Iterator<Item = Diagnostic>,
    references: &[Reference],
    findings: &mut Vec<Diagnostic>,
) {
    let unloaded_sources = catalog.packs.iter().map(|pack| catalog.unloaded_sources(pack)).collect();
    let mut checker = ReferenceChecker {
        catalog,
        unloaded_sources,
        kinds: BTreeMap::new(),
        packs_with_unverifiable: BTreeSet::new(),
        can_rely_cache: FxHashMap::default(),
    };
    findings.extend(read.filter_map(|finding| checker.finding(finding)));
    findings.extend(references.iter().filter_map(|reference| checker.reference(reference)));
    findings.extend(checker.summary());
}

struct ReferenceChecker<'a> {
    catalog: &'a Catalog<'a>,
    /// For each pack, what it may refer to that is not loaded.
    unloaded_sources: Vec<Vec<String>>,
    kinds: BTreeMap<&'static str, KindCache>,
    /// The positions of the packs whose references are in the summary note.
    packs_with_unverifiable: BTreeSet<usize>,
    /// Whether one pack may rely on another, by their positions.
    can_rely_cache: FxHashMap<(usize, usize), bool>,
}

/// What is cached about one type of asset.
#[derive(Default)]
struct KindCache {
    spellings: Option<Spellings>,
    defining_packs: Option<FxHashMap<String, Vec<usize>>>,
    /// For each name that cannot be verified: the similar loaded ids, and whether it is in the summary note.
    unverifiable: FxHashMap<String, (Vec<String>, bool)>,
    /// The suggested spelling for each name that is certainly wrong.
    suggestions: FxHashMap<String, Option<String>>,
}

impl ReferenceChecker<'_> {
    fn finding(&mut self, mut finding: Diagnostic) -> Option<Diagnostic> {
        let (Some(absent), Some(file)) = (finding.absent.clone(), finding.file.clone()) else { return Some(finding) };
        let (pack_index, kind) = (self.reported_pack_index(&file)?, AssetKind::named(&absent.kind).name);
        if self.unloaded_sources[pack_index].is_empty() {
            finding.vanilla_refuses = finding.severity != Severity::Error;
            return Some(match finding.code {
                "broken-reference" => finding.with_help("fix the model's `Parent`"),
                _ if finding.message.starts_with("no earlier pack") => {
                    finding.with_help("remove `Parent`, or rename the file")
                }
                _ => finding.with_help(self.fix(kind, &absent.id)),
            });
        }
        // The model's own `Parent` is judged where it stands.
        if finding.code == "broken-reference" {
            return None;
        }
        let near = self.handle_unverifiable(pack_index, &file, kind, &absent.id)?;
        (finding.severity, finding.code, finding.consequence) = (near.severity, near.code, None);
        (finding.message, finding.help) = (near.message, near.help);
        Some(finding)
    }

    fn reference(&mut self, Reference { kind, name, status }: &Reference) -> Option<Diagnostic> {
        let (id, file) = (name.as_str()?, name.span().source().name());
        let pack_index = self.reported_pack_index(file)?;
        let finding = match status {
            ReferenceStatus::Found => self.order(pack_index, *kind, id)?,
            _ if !self.unloaded_sources[pack_index].is_empty() => {
                self.handle_unverifiable(pack_index, file, kind.name, id)?
            }
            _ => {
                let severity =
                    if *status == ReferenceStatus::MissingRequired { Severity::Error } else { Severity::Warning };
                Diagnostic::new(severity, "missing-reference", format!("no pack has the {} `{id}`", kind.name))
                    .with_help(self.fix(kind.name, id))
            }
        };
        Some(finding.at(name.span()))
    }

    fn reported_pack_index(&self, file: &str) -> Option<usize> {
        if self.catalog.is_reported(file) { self.catalog.pack_index_of(file) } else { None }
    }

    fn cache(&mut self, kind: &'static str) -> &mut KindCache {
        self.kinds.entry(kind).or_default()
    }

    /// Handles a name that may be in a pack that is not loaded. A likely typo gets a warning. Any other name goes into
    /// the summary note.
    fn handle_unverifiable(
        &mut self,
        pack_index: usize,
        file: &str,
        kind: &'static str,
        id: &str,
    ) -> Option<Diagnostic> {
        let catalog = self.catalog;
        let cache = self.cache(kind);
        let spellings = cache.spellings.get_or_insert_with(|| Spellings::new(catalog.ids(AssetKind::named(kind))));
        let (near, is_in_summary) =
            cache.unverifiable.entry(id.to_owned()).or_insert_with(|| (spellings.near(id), false));
        // A file that builds on the base game's asset is often named after it.
        let is_own =
            |other: &str| AssetKind::named(kind).contains_file(file) && file.ends_with(&format!("/{other}.json"));
        if let Some(meant) = near.iter().find(|other| !is_own(other)) {
            let message = format!("no loaded pack has the {kind} `{id}`, which is nearly `{meant}`");
            return Some(Diagnostic::warning("near-miss", message).with_help(format!("did you mean `{meant}`?")));
        }
        *is_in_summary = true;
        self.packs_with_unverifiable.insert(pack_index);
        None
    }

    fn fix(&mut self, kind: &'static str, id: &str) -> String {
        let catalog = self.catalog;
        let suggestions = &mut self.cache(kind).suggestions;
        let is_within_limit = suggestions.len() < limits::SUGGESTIONS;
        let suggestion = suggestions.entry(id.to_owned()).or_insert_with(|| {
            if !is_within_limit {
                return None;
            }
            let ids: Vec<String> = catalog.ids(AssetKind::named(kind)).collect();
            hylith_packs::did_you_mean(id, ids.iter().map(String::as_str))
        });
        let otherwise = "correct the name, or add the pack that has it to `Dependencies` in manifest.json";
        suggestion.as_deref().unwrap_or(otherwise).to_owned()
    }

    /// Warns of a reference that only resolves because of which packs happen to be installed, or of their order.
    fn order(&mut self, pack_index: usize, kind: AssetKind, id: &str) -> Option<Diagnostic> {
        let catalog = self.catalog;
        let defining_packs = self.cache(kind.name).defining_packs.get_or_insert_with(|| catalog.defining_packs(kind));
        let defining_packs = defining_packs
            .get(&id.to_lowercase())
            .filter(|defining_packs| !defining_packs.contains(&pack_index))?
            .clone();
        let mut can_rely = |other| {
            let ask = || catalog.packs.can_rely_on(catalog.pack(pack_index), catalog.pack(other));
            *self.can_rely_cache.entry((pack_index, other)).or_insert_with(ask)
        };
        if defining_packs.iter().any(|&other| can_rely(other)) {
            return None;
        }
        let (name, other) = (kind.name, catalog.pack(defining_packs[0]).id());
        // Roles are read after everything else, and what is not loaded may have the id too.
        let finding = if defining_packs[0] > pack_index
            && kind != AssetKind::ROLE
            && self.unloaded_sources[pack_index].is_empty()
        {
            Diagnostic::tolerated("later-reference", format!("the {name} `{id}` is in `{other}`, which loads later"))
        } else {
            let message = format!("the {name} `{id}` is in `{other}`, which this pack does not depend on");
            Diagnostic::warning("undeclared-dependency", message)
        };
        Some(finding.with_help(format!(r#"add "{other}": "*" to `Dependencies` in manifest.json"#)))
    }

    fn summary(&self) -> Option<Diagnostic> {
        let first = self.catalog.pack(*self.packs_with_unverifiable.first()?);
        let mut sources: Vec<&str> = Vec::new();
        for source in self.packs_with_unverifiable.iter().flat_map(|&pack_index| &self.unloaded_sources[pack_index]) {
            if !sources.contains(&source.as_str()) {
                sources.push(source);
            }
        }
        let lists = self.kinds.iter().filter_map(|(kind, cache)| {
            let noted = cache.unverifiable.iter().filter(|(_, (_, is_in_summary))| *is_in_summary);
            let ids: BTreeSet<&String> = noted.map(|(id, _)| id).collect();
            let named: Vec<String> = ids.iter().take(MAX_NAMED_IDS).map(|id| format!("`{id}`")).collect();
            let (plural, more) =
                (if ids.len() == 1 { "" } else { "s" }, if ids.len() > MAX_NAMED_IDS { ", ..." } else { "" });
            (!ids.is_empty()).then(|| format!("{} {kind}{plural} ({}{more})", ids.len(), named.join(", ")))
        });
        let lists = lists.collect::<Vec<_>>().join(", ");
        let message = format!("not checked, since they may be in {}: {lists}", sources.join(" or "));
        let help = match (self.catalog.packs.base_game(), sources.len()) {
            (None, 1) => "pass `--assets Assets.zip`, which also shows what the pack overrides",
            (None, _) => "pass `--assets Assets.zip`, and each dependency with `--with`",
            (Some(_), _) => "pass each dependency with `--with`",
        };
        Some(Diagnostic::note("not-at-hand", message).in_file(first.location()).with_help(help))
    }
}
