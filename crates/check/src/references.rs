//! Judges the names that files refer to.
//!
//! A name that no loaded pack has is a mistake only if everything that its pack may refer to is loaded. Otherwise it
//! cannot be verified, and is counted in one summary note, unless it looks like a typo for a loaded name.

use std::collections::{BTreeMap, BTreeSet};

use hylith_content::reading::{self, AssetKind, ReferenceStatus};
use hylith_packs::{Diagnostic, LeftOut, Severity, Span, Unusable, limits};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::catalog::{Catalog, ends_with};
use crate::gaps::{Gaps, Lack};
use crate::near_miss::Spellings;
use crate::reading::Reading;
use crate::{severity, well_known};

/// How many ids of one type the summary note lists.
const MAX_NAMED_IDS: usize = 3;
/// What the summary note calls a base game that is loaded, but lacks the names.
const REST_OF_BASE_GAME: &str = "a part of the base game that the loaded copy lacks";

/// The readers' findings in the files for which `is_wanted` holds, adjusted to what is loaded, and the findings about
/// those files' references.
pub(crate) fn judge(
    catalog: &Catalog,
    gaps: &Gaps,
    reading: &Reading,
    is_wanted: &dyn Fn(&str) -> bool,
) -> Vec<Diagnostic> {
    let mut judge = Judge {
        catalog,
        gaps,
        left_out: reading.left_out.iter().map(|left| (left.file.location(), left)).collect(),
        unloaded_sources: catalog.packs.iter().map(|pack| catalog.unloaded_sources(pack)).collect(),
        kinds: BTreeMap::new(),
        judged: FxHashSet::default(),
        noted: BTreeSet::new(),
        can_rely_cache: FxHashMap::default(),
    };
    let mut findings = Vec::new();
    for finding in reading.findings.iter().filter(|finding| finding.file.as_deref().is_none_or(is_wanted)) {
        findings.extend(judge.finding(finding));
    }
    for reference in reading.references.iter().filter(|reference| is_wanted(reference.name.span().source().name())) {
        let (name, span) = (reference.name.as_str().unwrap_or_default(), reference.name.span());
        let is_required = reference.status == ReferenceStatus::MissingRequired;
        if reference.status == ReferenceStatus::Found || exists(catalog, reference.kind, name) {
            findings.extend(judge.order(reference.kind, name, span));
        } else {
            findings.extend(judge.missing(reference.kind, name, span, is_required));
        }
    }
    for link in reading.links.iter().filter(|link| is_wanted(link.span.source().name())) {
        if exists(catalog, link.kind, &link.name) {
            findings.extend(judge.order(link.kind, &link.name, &link.span));
        } else {
            findings.extend(judge.missing(link.kind, &link.name, &link.span, link.is_required));
        }
    }
    findings.extend(judge.summary());
    findings
}

/// Whether a name is built in, or a loaded pack has it.
pub(crate) fn exists(catalog: &Catalog, kind: AssetKind, name: &str) -> bool {
    let name_of_file = owner_of_state(name);
    well_known::is_built_in(kind, name)
        || catalog.indexes().iter().any(|index| index.find(kind, name_of_file).is_some())
}

/// The item or block that a name such as `*Door_State_Definitions_Open` is a state of, or else the name itself.
pub(crate) fn owner_of_state(name: &str) -> &str {
    name.strip_prefix('*').and_then(|rest| rest.split_once("_State_")).map_or(name, |(owner, _)| owner)
}

struct Judge<'a> {
    catalog: &'a Catalog,
    gaps: &'a Gaps,
    /// The files that gave no asset, by location.
    left_out: FxHashMap<String, &'a LeftOut>,
    /// For each pack, what it may refer to that is not loaded.
    unloaded_sources: Vec<Vec<String>>,
    kinds: BTreeMap<&'static str, KindCache>,
    /// The places that have been judged, by pack, file and offset. Several readers may know one reference.
    judged: FxHashSet<(String, usize)>,
    /// The positions of the packs whose references are in the summary note.
    noted: BTreeSet<usize>,
    /// Whether one pack may rely on another, by their positions.
    can_rely_cache: FxHashMap<(usize, usize), bool>,
}

/// What is cached about one kind of name.
#[derive(Default)]
struct KindCache {
    /// Whether any name of the kind is loaded.
    has_any: Option<bool>,
    /// All loaded names.
    ids: Option<Vec<String>>,
    spellings: Option<Spellings>,
    /// For each name that cannot be verified, the similar loaded ones.
    near: FxHashMap<String, Vec<String>>,
    /// The names in the summary note.
    noted: BTreeSet<String>,
    /// The suggested spelling for each name that is certainly wrong.
    suggestions: FxHashMap<String, Option<String>>,
}

/// What to say about a name that no loaded pack has.
enum Verdict {
    Nothing,
    /// It cannot be verified, but is nearly this loaded name.
    NearMiss(String),
    /// It is probably wrong, though the base game is not whole.
    Doubtful,
    Wrong,
}

impl Judge<'_> {
    fn finding(&mut self, finding: &Diagnostic) -> Option<Diagnostic> {
        if finding.code == "unknown-parameter" {
            return Some(self.parameter(finding.clone()));
        }
        let (Some(absent), Some(file)) = (&finding.absent, &finding.file) else { return Some(finding.clone()) };
        let (kind, name) = (AssetKind::named(&absent.kind), &*absent.id);
        let pack_index = self.catalog.pack_index_of(file)?;
        if !self.is_first_time(file, finding.range.as_ref().map_or(0, |range| range.start)) {
            return None;
        }
        let is_super = finding.message.starts_with("no earlier pack");
        if !is_super && finding.code != "broken-reference" && exists(self.catalog, kind, name) {
            return self.unusable(finding, kind, name);
        }
        let verdict = self.verdict(pack_index, file, kind, name);
        if finding.code == "broken-reference" {
            // The model's own `Parent` is judged where it stands.
            return matches!(verdict, Verdict::Wrong).then(|| finding.clone().with_help("fix the model's `Parent`"));
        }
        let mut finding = self.apply(verdict, finding.clone(), kind, name, true)?;
        if is_super && finding.code == "missing-parent" {
            finding = finding.with_help("remove `Parent`, or rename the file");
        }
        Some(finding)
    }

    /// The game's templates gain parameters with each version, and a partial copy of it may be of any version.
    fn parameter(&self, mut finding: Diagnostic) -> Diagnostic {
        let target = finding.message.strip_suffix("` does not declare").and_then(|start| start.rsplit('`').next());
        let definition = target.and_then(|id| self.catalog.definitions(AssetKind::ROLE, id).pop());
        if definition.is_some_and(|(_, definition)| self.catalog.is_base_game(definition.file.pack()))
            && self.gaps.is_partial()
            && !severity::is_misspelt(&finding)
        {
            finding.severity = Severity::Warning;
            finding.consequence = Some("that is an error, unless a later version of the game declares it".to_owned());
        }
        finding
    }

    /// The finding for a name that a reader has missed although it has a file.
    fn unusable(&self, finding: &Diagnostic, kind: AssetKind, name: &str) -> Option<Diagnostic> {
        let (_, definition) = self.catalog.definitions(kind, owner_of_state(name)).pop()?;
        let mut finding = finding.clone();
        (finding.absent, finding.consequence) = (None, None);
        if let Some(left) = self.left_out.get(&definition.file.location()) {
            // A file that only lacks its parent is judged where that is named.
            let Unusable::Broken(reason) = reading::unusable(kind, &left.cause) else { return None };
            (finding.code, finding.message) =
                ("broken-reference", format!("the {} `{name}` is broken: {reason}", kind.name));
            return Some(finding.with_help("fix that mistake"));
        }
        let json = definition.file.read_json(&mut hylith_packs::Diagnostics::new())?;
        if kind != AssetKind::BLOCK || json.get("Parent").is_some() {
            return None;
        }
        finding.message = if name.starts_with('*') {
            format!("`{}` has no state that gives the block `{name}`", definition.file.stem())
        } else {
            format!("the item `{name}` is not a block")
        };
        finding.vanilla_refuses = finding.severity != Severity::Error;
        Some(finding.with_help("name an item that has a `BlockType`, or one of its `State.Definitions`"))
    }

    fn missing(&mut self, kind: AssetKind, name: &str, span: &Span, is_required: bool) -> Option<Diagnostic> {
        let file = span.source().name();
        if !self.is_first_time(file, span.range().start) {
            return None;
        }
        let verdict = self.verdict(self.catalog.pack_index_of(file)?, file, kind, name);
        if matches!(verdict, Verdict::Nothing) {
            return None;
        }
        let (code, message) = match kind {
            AssetKind::FILE => ("missing-file", format!("no pack has the file `Common/{name}`")),
            AssetKind::TEXT => ("missing-text", format!("no text has the key `{name}`")),
            AssetKind::EXPORT => {
                ("missing-export", format!("no file exports `{name}`, so the import stands for nothing"))
            }
            _ => ("missing-reference", format!("no pack has the {} `{name}`", kind.name)),
        };
        let severity = if is_required { Severity::Error } else { Severity::Warning };
        self.apply(verdict, Diagnostic::new(severity, code, message).at(span), kind, name, is_required)
    }

    fn is_first_time(&mut self, file: &str, offset: usize) -> bool {
        self.judged.insert((file.to_owned(), offset))
    }

    fn verdict(&mut self, pack_index: usize, file: &str, kind: AssetKind, name: &str) -> Verdict {
        let catalog = self.catalog;
        if is_only_shown(kind) {
            let has_any = || catalog.indexes().iter().any(|index| index.count(kind) > 0);
            if !*self.kinds.entry(kind.name).or_default().has_any.get_or_insert_with(has_any) {
                return Verdict::Nothing;
            }
        }
        if kind == AssetKind::TEXT {
            // A key that a `.lang` file defines with its prefix doubled is reported there.
            let is_doubled = |(prefix, _)| exists(catalog, kind, &format!("{prefix}.{name}"));
            if name.split_once('.').is_some_and(is_doubled) {
                return Verdict::Nothing;
            }
            let with_prefix = format!("server.{name}");
            if exists(catalog, kind, &with_prefix) {
                self.kinds
                    .entry(kind.name)
                    .or_default()
                    .suggestions
                    .insert(name.into(), Some(format!("did you mean `{with_prefix}`?")));
                return Verdict::Wrong;
            }
        }
        // A base game may be a small one that was made for a test, without any bench.
        if well_known::is_basic(kind, name) && (catalog.packs.base_game().is_none() || kind == AssetKind::BENCH) {
            return Verdict::Nothing;
        }
        let is_in_base_game = catalog.is_base_game(catalog.pack(pack_index));
        if self.unloaded_sources[pack_index].is_empty() && !is_in_base_game {
            match self.gaps.judge(catalog, kind, name) {
                Lack::Certain => return Verdict::Wrong,
                Lack::Doubtful => return Verdict::Doubtful,
                Lack::Meaningless => {}
            }
        }
        let cache = self.kinds.entry(kind.name).or_default();
        if !is_in_base_game && !self.gaps.is_named(kind, name) {
            let spellings = cache.spellings.get_or_insert_with(|| Spellings::new(catalog.ids(kind)));
            let near = cache.near.entry(name.to_owned()).or_insert_with(|| spellings.near(name));
            // A file that builds on the base game's asset is often named after it.
            let is_own = |other: &str| kind.contains_file(file) && file.ends_with(&format!("/{other}.json"));
            if let Some(meant) = near.iter().find(|other| !is_own(other)) {
                return Verdict::NearMiss(meant.clone());
            }
        }
        if !cache.noted.contains(name) {
            cache.noted.insert(name.to_owned());
        }
        self.noted.insert(pack_index);
        Verdict::Nothing
    }

    /// Makes a finding about a missing name say what the verdict does.
    fn apply(
        &mut self,
        verdict: Verdict,
        mut finding: Diagnostic,
        kind: AssetKind,
        name: &str,
        is_required: bool,
    ) -> Option<Diagnostic> {
        match verdict {
            Verdict::Nothing => return None,
            Verdict::NearMiss(meant) => {
                let message = format!("no loaded pack has the {} `{name}`, which is nearly `{meant}`", kind.name);
                let near = Diagnostic::warning("near-miss", message);
                (finding.severity, finding.code, finding.message) = (near.severity, near.code, near.message);
                (finding.vanilla_refuses, finding.consequence) = (false, None);
                return Some(finding.with_help(format!("did you mean `{meant}`?")));
            }
            Verdict::Doubtful => {
                (finding.severity, finding.vanilla_refuses) = (Severity::Warning, false);
                finding.consequence =
                    Some("the whole game may have it, since the loaded copy lacks many of this kind".into());
            }
            Verdict::Wrong if is_required && finding.severity != Severity::Error => {
                (finding.vanilla_refuses, finding.consequence) = (true, None);
            }
            Verdict::Wrong => {}
        }
        Some(finding.with_help(self.help(kind, name)))
    }

    fn help(&mut self, kind: AssetKind, name: &str) -> String {
        let (catalog, cache) = (self.catalog, self.kinds.entry(kind.name).or_default());
        if !cache.suggestions.contains_key(name) && cache.suggestions.len() < limits::SUGGESTIONS {
            let ids = cache.ids.get_or_insert_with(|| catalog.ids(kind).collect());
            let suggestion = if matches!(kind, AssetKind::FILE | AssetKind::TEXT) {
                // Paths and keys are long and much alike, so only one keystroke or another folder counts as near.
                let spellings = cache.spellings.get_or_insert_with(|| Spellings::new(ids.iter().cloned()));
                let ending = format!("/{}", name.rsplit('/').next().unwrap_or_default());
                let elsewhere: Vec<&String> = ids.iter().filter(|other| ends_with(other, &ending)).collect();
                let moved = if let [only] = elsewhere[..] { Some(only.clone()) } else { None };
                spellings.near(name).into_iter().next().or(moved).map(|meant| format!("did you mean `{meant}`?"))
            } else {
                hylith_packs::did_you_mean(name, ids.iter().map(String::as_str))
            };
            cache.suggestions.insert(name.to_owned(), suggestion);
        }
        cache.suggestions.get(name).cloned().flatten().unwrap_or_else(|| match kind {
            AssetKind::FILE => "correct the path, or put the file there".to_owned(),
            AssetKind::TEXT => match name.split_once('.') {
                Some((file, key)) => format!("add `{key} = ...` to Server/Languages/en-US/{file}.lang"),
                None => "correct the key".to_owned(),
            },
            _ => "correct the name, or add the pack that has it to `Dependencies` in manifest.json".to_owned(),
        })
    }

    /// Warns of a reference that only resolves because of which packs happen to be installed, or of their order.
    fn order(&mut self, kind: AssetKind, name: &str, span: &Span) -> Option<Diagnostic> {
        let (catalog, file) = (self.catalog, span.source().name());
        if catalog.packs.mods().len() < 2 {
            return None;
        }
        let pack_index = catalog.pack_index_of(file)?;
        let definitions = catalog.definitions(kind, name);
        let &(first, _) = definitions.first()?;
        let mut can_rely = |other| {
            let ask = || catalog.packs.can_rely_on(catalog.pack(pack_index), catalog.pack(other));
            *self.can_rely_cache.entry((pack_index, other)).or_insert_with(ask)
        };
        if definitions.iter().any(|&(other, _)| can_rely(other)) || !self.is_first_time(file, span.range().start) {
            return None;
        }
        let (what, other) = (kind.name, catalog.pack(first).id());
        // Roles and texts are looked up after everything has loaded, and what is not loaded may have the name too.
        let is_looked_up_at_once =
            kind == AssetKind::FILE || !(kind.folder.is_empty() || matches!(kind, AssetKind::ROLE | AssetKind::PREFAB));
        let finding = if first > pack_index && is_looked_up_at_once && self.unloaded_sources[pack_index].is_empty() {
            Diagnostic::tolerated("later-reference", format!("the {what} `{name}` is in `{other}`, which loads later"))
        } else {
            let message = format!("the {what} `{name}` is in `{other}`, which this pack does not depend on");
            Diagnostic::warning("undeclared-dependency", message)
        };
        Some(finding.at(span).with_help(format!(r#"add "{other}": "*" to `Dependencies` in manifest.json"#)))
    }

    fn summary(&self) -> Option<Diagnostic> {
        let first = self.catalog.pack(*self.noted.first()?);
        let mut sources: Vec<&str> = Vec::new();
        for &pack_index in &self.noted {
            let mut own: Vec<&str> = self.unloaded_sources[pack_index].iter().map(String::as_str).collect();
            if own.is_empty() {
                own.push(REST_OF_BASE_GAME);
            }
            own.retain(|source| !sources.contains(source));
            sources.extend(own);
        }
        let kind_count = self.kinds.values().filter(|cache| !cache.noted.is_empty()).count();
        let mut lists = Vec::new();
        for (kind, KindCache { noted, .. }) in self.kinds.iter().filter(|(_, cache)| !cache.noted.is_empty()) {
            // A long message is cut off, so there are fewer examples the more kinds there are.
            let room = match kind_count {
                0..=6 => MAX_NAMED_IDS,
                7..=12 => 1,
                _ => 0,
            };
            let named: Vec<String> = noted.iter().take(room).map(|id| format!("`{id:.40}`")).collect();
            let more = if noted.len() > room { ", ..." } else { "" };
            let examples = if named.is_empty() { String::new() } else { format!(" ({}{more})", named.join(", ")) };
            lists.push(counted(noted.len(), kind) + &examples);
        }
        let message = format!("not checked, since they may be in {}: {}", sources.join(" or "), lists.join(", "));
        let help = match (self.catalog.packs.base_game(), &sources[..]) {
            (None, [_]) => "pass `--assets Assets.zip`, which also shows what the pack overrides",
            (None, _) => "pass `--assets Assets.zip`, and each dependency with `--with`",
            (Some(_), [REST_OF_BASE_GAME]) => "use the game's whole Assets.zip as the base game",
            (Some(_), _) => "pass each dependency with `--with`",
        };
        Some(Diagnostic::note("not-at-hand", message).in_file(first.location()).with_help(help))
    }
}

/// Whether a missing name of this kind only changes what players are shown. Such names are not checked if the packs
/// have none at all.
fn is_only_shown(kind: AssetKind) -> bool {
    matches!(kind, AssetKind::TEXT | AssetKind::MENU_CATEGORY | AssetKind::BENCH_CATEGORY)
}

fn counted(count: usize, noun: &str) -> String {
    match noun.strip_suffix("ty").or_else(|| noun.strip_suffix("ry")) {
        _ if count == 1 || noun.ends_with('s') => format!("{count} {noun}"),
        Some(_) => format!("{count} {}ies", &noun[..noun.len() - 1]),
        None if noun.ends_with(['x', 'h']) => format!("{count} {noun}es"),
        None => format!("{count} {noun}s"),
    }
}
