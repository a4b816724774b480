//! Judges what files name by what is at hand.
//!
//! A name that no pack has is a mistake only if everything that its pack may refer to is at hand. Otherwise it is
//! counted in one note, unless it looks like a slip for an id that is at hand.

use std::collections::{BTreeMap, BTreeSet};

use hylith_packs::{Diagnostic, Severity, limits};
use rustc_hash::FxHashMap;

use crate::catalog::Catalog;
use crate::near_miss::Spellings;
use hylith_content::reading::AssetKind;
use hylith_content::reading::{Reference, ReferenceStatus};

/// The ids of one type that the note spells out.
const NAMED: usize = 3;

/// Adds the findings that `read` and `mentions` come to.
pub(crate) fn judge(
    catalog: &Catalog<'_>,
    read: impl Iterator<Item = Diagnostic>,
    mentions: &[Reference],
    findings: &mut Vec<Diagnostic>,
) {
    let unseen = catalog.packs.iter().map(|pack| catalog.unseen(pack)).collect();
    let mut judge =
        Judge { catalog, unseen, kinds: BTreeMap::new(), doubted: BTreeSet::new(), sure: FxHashMap::default() };
    findings.extend(read.filter_map(|finding| judge.finding(finding)));
    findings.extend(mentions.iter().filter_map(|mention| judge.mention(mention)));
    findings.extend(judge.summary());
}

struct Judge<'a> {
    catalog: &'a Catalog<'a>,
    /// For each pack, what it may refer to that is not at hand.
    unseen: Vec<Vec<String>>,
    kinds: BTreeMap<&'static str, Known>,
    /// The places of the packs whose references are in the note.
    doubted: BTreeSet<usize>,
    /// Whether one pack may rely on another, by their places.
    sure: FxHashMap<(usize, usize), bool>,
}

/// What has been worked out about one type of asset.
#[derive(Default)]
struct Known {
    spellings: Option<Spellings>,
    definers: Option<FxHashMap<String, Vec<usize>>>,
    /// Each name that may be another pack's, the ids that it is near, and whether it is in the note.
    doubts: FxHashMap<String, (Vec<String>, bool)>,
    /// The question "did you mean" for each name that is surely wrong.
    questions: FxHashMap<String, Option<String>>,
}

impl Judge<'_> {
    fn finding(&mut self, mut finding: Diagnostic) -> Option<Diagnostic> {
        let (Some(absent), Some(file)) = (finding.absent.clone(), finding.file.clone()) else { return Some(finding) };
        let (place, kind) = (self.reported_place(&file)?, AssetKind::named(&absent.kind).name);
        if self.unseen[place].is_empty() {
            finding.vanilla_refuses = finding.severity != Severity::Error;
            return Some(match finding.code {
                "broken-reference" => finding.with_help("put the model's `Parent` right"),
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
        let near = self.doubt(place, &file, kind, &absent.id)?;
        (finding.severity, finding.code, finding.consequence) = (near.severity, near.code, None);
        (finding.message, finding.help) = (near.message, near.help);
        Some(finding)
    }

    fn mention(&mut self, Reference { kind, name, status }: &Reference) -> Option<Diagnostic> {
        let (id, file) = (name.as_str()?, name.span().source().name());
        let place = self.reported_place(file)?;
        let finding = match status {
            ReferenceStatus::Found => self.order(place, *kind, id)?,
            _ if !self.unseen[place].is_empty() => self.doubt(place, file, kind.name, id)?,
            _ => {
                let severity =
                    if *status == ReferenceStatus::MissingRequired { Severity::Error } else { Severity::Warning };
                Diagnostic::new(severity, "missing-reference", format!("no pack has the {} `{id}`", kind.name))
                    .with_help(self.fix(kind.name, id))
            }
        };
        Some(finding.at(name.span()))
    }

    fn reported_place(&self, file: &str) -> Option<usize> {
        self.catalog.place_of(file).filter(|_| self.catalog.is_reported(file))
    }

    fn known(&mut self, kind: &'static str) -> &mut Known {
        self.kinds.entry(kind).or_default()
    }

    /// The warning for a near miss. Any other name goes into the note.
    fn doubt(&mut self, place: usize, file: &str, kind: &'static str, id: &str) -> Option<Diagnostic> {
        let catalog = self.catalog;
        let known = self.known(kind);
        let spellings = known.spellings.get_or_insert_with(|| Spellings::new(catalog.ids(AssetKind::named(kind))));
        let (near, is_noted) = known.doubts.entry(id.to_owned()).or_insert_with(|| (spellings.near(id), false));
        // A file that builds on the base game's asset is often named after it.
        let is_own =
            |other: &str| AssetKind::named(kind).contains_file(file) && file.ends_with(&format!("/{other}.json"));
        if let Some(meant) = near.iter().find(|other| !is_own(other)) {
            let message = format!("no pack at hand has the {kind} `{id}`, which is nearly `{meant}`");
            return Some(Diagnostic::warning("near-miss", message).with_help(format!("did you mean `{meant}`?")));
        }
        *is_noted = true;
        self.doubted.insert(place);
        None
    }

    fn fix(&mut self, kind: &'static str, id: &str) -> String {
        let catalog = self.catalog;
        let questions = &mut self.known(kind).questions;
        let is_affordable = questions.len() < limits::SUGGESTIONS;
        let question = questions.entry(id.to_owned()).or_insert_with(|| {
            let ids: Vec<String> = catalog.ids(AssetKind::named(kind)).take_while(|_| is_affordable).collect();
            hylith_packs::did_you_mean(id, ids.iter().map(String::as_str))
        });
        let otherwise = "correct the name, or add the pack that has it to `Dependencies` in manifest.json";
        question.as_deref().unwrap_or(otherwise).to_owned()
    }

    /// The finding for a reference that holds only by the chance of which packs are installed, or in which order.
    fn order(&mut self, place: usize, kind: AssetKind, id: &str) -> Option<Diagnostic> {
        let catalog = self.catalog;
        let definers = self.known(kind.name).definers.get_or_insert_with(|| catalog.definers(kind));
        let definers = definers.get(&id.to_lowercase()).filter(|definers| !definers.contains(&place))?.clone();
        let mut is_sure = |other| {
            let ask = || catalog.packs.is_sure_of(catalog.pack(place), catalog.pack(other));
            *self.sure.entry((place, other)).or_insert_with(ask)
        };
        if definers.iter().any(|&other| is_sure(other)) {
            return None;
        }
        let (name, other) = (kind.name, catalog.pack(definers[0]).id());
        // Roles are read after everything else, and what is not at hand may have the id too.
        let finding = if definers[0] > place && kind != AssetKind::ROLE && self.unseen[place].is_empty() {
            Diagnostic::tolerated("later-reference", format!("the {name} `{id}` is in `{other}`, which loads later"))
        } else {
            let message = format!("the {name} `{id}` is in `{other}`, which this pack does not depend on");
            Diagnostic::warning("undeclared-dependency", message)
        };
        Some(finding.with_help(format!(r#"add "{other}": "*" to `Dependencies` in manifest.json"#)))
    }

    fn summary(&self) -> Option<Diagnostic> {
        let first = self.catalog.pack(*self.doubted.first()?);
        let mut sources: Vec<&str> = Vec::new();
        for source in self.doubted.iter().flat_map(|&place| &self.unseen[place]) {
            sources.extend(Some(source.as_str()).filter(|source| !sources.contains(source)));
        }
        let lists = self.kinds.iter().filter_map(|(kind, known)| {
            let noted = known.doubts.iter().filter(|(_, (_, is_noted))| *is_noted);
            let ids: BTreeSet<&String> = noted.map(|(id, _)| id).collect();
            let named: Vec<String> = ids.iter().take(NAMED).map(|id| format!("`{id}`")).collect();
            let (plural, more) = (if ids.len() == 1 { "" } else { "s" }, if ids.len() > NAMED { ", ..." } else { "" });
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
