//! Loads the assets of one type: overrides, `Parent`, and what a broken file takes with it.

use std::cell::{OnceCell, RefCell};
use std::collections::HashMap;
use std::sync::atomic::{AtomicU64, Ordering};

use crate::diagnostic::printable;
use crate::value::Data;
use crate::{
    Asset, AssetType, Assets, Diagnostic, Diagnostics, Field, InheritanceBudget, LeftOut, PackFile, Packs, Severity,
    Value, limits, parallel,
};

/// What a finding about a parent counts for in the [`InheritanceBudget`], since each child repeats and keeps it.
const FINDING_BYTES: u64 = 1024;

/// An id in lower case, and whether it is that of an inline asset standing alone.
type Key = (String, bool);

/// One file, on its way from JSON to a value.
struct Node<T> {
    file: PackFile,
    key: Key,
    /// The position of its pack in the load order.
    layer: usize,
    state: State<T>,
    findings: Diagnostics,
    /// What each child inherits from it, in bytes. It is worked out for the first child.
    size: OnceCell<u64>,
}

enum State<T> {
    Parsed(Value),
    /// Waiting for an ancestor.
    Open(Value),
    Loaded {
        json: Value,
        depth: usize,
        value: T,
    },
    /// Left out, because of the mistake in the node `cause`.
    Broken {
        cause: usize,
    },
}

/// The reason why a node cannot be decoded now.
enum Halt {
    Needs(usize),
    BrokenAncestor(usize),
    Mistake(Box<Diagnostic>),
}

struct Loader<'a, T> {
    packs: &'a Packs,
    asset_type: &'a AssetType,
    nodes: Vec<Node<T>>,
    /// The nodes of each id, earliest first.
    versions: HashMap<Key, Vec<usize>>,
    /// The question "did you mean" for each missing parent, which many files may share.
    suggestions: RefCell<HashMap<String, Option<String>>>,
    budget: InheritanceBudget,
}

pub(crate) fn load<T>(
    packs: &Packs,
    asset_type: &AssetType,
    diagnostics: &mut Diagnostics,
    decode: &mut dyn FnMut(&str, Field<'_>) -> Option<T>,
) -> Assets<T> {
    let mut loader = Loader {
        packs,
        asset_type,
        nodes: Vec::new(),
        versions: HashMap::new(),
        suggestions: RefCell::default(),
        budget: InheritanceBudget::default(),
    };
    loader.read(diagnostics);
    let mut stack = Vec::new();
    for first in 0..loader.nodes.len() {
        stack.push(first);
        while let Some(&node) = stack.last() {
            match loader.advance(node, decode) {
                Some(ancestor) => stack.push(ancestor),
                None => _ = stack.pop(),
            }
        }
    }
    loader.finish(diagnostics)
}

impl<T> Loader<'_, T> {
    fn read(&mut self, diagnostics: &mut Diagnostics) {
        let inline = self.asset_type.inline.as_ref();
        let mut files = Vec::new();
        for (layer, pack) in self.packs.iter().enumerate() {
            let folders = [(&self.asset_type.folder, None)].into_iter();
            for (folder, wrapper) in folders.chain(inline.map(|(key, folder)| (folder, Some(key)))) {
                for file in pack.files_in(folder) {
                    let is_skipped = self.asset_type.skipped_prefix.is_some_and(|mark| file.stem().starts_with(mark));
                    if is_skipped || !file.matches(folder, "json", diagnostics) {
                        continue;
                    }
                    files.push((file, layer, wrapper));
                }
            }
        }
        let dialect = self.asset_type.dialect;
        let spent = AtomicU64::new(0);
        let parsed = parallel::map(&files, |(file, ..)| {
            (spent.load(Ordering::Relaxed) <= limits::TYPE_BYTES).then(|| {
                let mut findings = Diagnostics::new();
                let json = file.read_dialect(dialect, &mut findings);
                let length = json.as_ref().map_or(0, |json| json.span.source().text().len());
                spent.fetch_add(length as u64, Ordering::Relaxed);
                (json, findings)
            })
        });
        self.nodes.reserve(files.len());
        self.versions.reserve(files.len());
        for ((file, layer, wrapper), parsed) in files.into_iter().zip(parsed) {
            let Some(parsed) = parsed else {
                let (folder, most) = (&self.asset_type.folder, limits::TYPE_BYTES >> 20);
                let finding =
                    Diagnostic::error("limit", format!("`{folder}` exceeds {most} MiB; the rest is left out"));
                return diagnostics.push(finding.in_file(file.location()));
            };
            self.add(file, layer, wrapper, parsed);
        }
    }

    fn add(&mut self, file: PackFile, layer: usize, wrapper: Option<&String>, parsed: (Option<Value>, Diagnostics)) {
        let (index, key) = (self.nodes.len(), (file.stem().to_lowercase(), wrapper.is_some()));
        let (json, mut findings) = parsed;
        let state = match (json, wrapper) {
            (None, _) => State::Broken { cause: index },
            (Some(json), None) => State::Parsed(json),
            (Some(json), Some(key)) => {
                let key = Value { span: json.span.clone(), data: Data::String(key.as_str().into()) };
                State::Parsed(Value::object(json.span.clone(), vec![(key, json)]))
            }
        };
        let versions = self.versions.entry(key.clone()).or_default();
        if let Some(twin) = versions.last().map(|&last| &self.nodes[last]).filter(|twin| twin.layer == layer) {
            let message = format!("this file replaces `{}`, which has the same id", twin.file.path());
            let help = "rename one of them: an id is the file's name, whatever its folder and letter case";
            findings.push(Diagnostic::warning("duplicate-id", message).in_file(file.location()).with_help(help));
        }
        versions.push(index);
        self.nodes.push(Node { file, key, layer, state, findings, size: OnceCell::new() });
    }

    /// Settles a node, or names the ancestor that must be settled first.
    fn advance(&mut self, index: usize, decode: &mut dyn FnMut(&str, Field<'_>) -> Option<T>) -> Option<usize> {
        let (State::Parsed(own) | State::Open(own)) = &self.nodes[index].state else { return None };
        let own = own.clone();
        self.nodes[index].state = State::Open(own.clone());
        let mut findings = Vec::new();
        let inherited = self.inherit(index, &own, &mut findings);
        let (versions, packs) = (&self.versions, self.packs);
        let node = &mut self.nodes[index];
        let is_orphan = matches!(inherited, Err(Halt::BrokenAncestor(_) | Halt::Mistake(_)));
        node.state = match inherited {
            Err(Halt::Needs(ancestor)) => return Some(ancestor),
            Err(Halt::BrokenAncestor(cause)) => State::Broken { cause },
            Err(Halt::Mistake(finding)) => {
                node.findings.push(*finding);
                State::Broken { cause: index }
            }
            Ok((json, depth)) => {
                let mut reported = Diagnostics::new();
                let value = json.read(&mut reported, |field| decode(node.file.stem(), field));
                node.findings.extend(findings.into_iter().chain(reported).map(|finding| {
                    if finding.absent.is_some() && finding.help.is_none() {
                        return finding.with_help(packs.missing_asset_help());
                    }
                    if finding.code != "missing-key" || depth > 0 || !self.asset_type.has_parents {
                        return finding;
                    }
                    let advice = r#"an override replaces the whole asset; add "Parent": "super" to keep the rest"#;
                    if versions[&node.key][0] != index {
                        finding.with_help(advice)
                    } else if packs.base_game().is_none()
                        && finding.line.zip(finding.column) == Some(own.span.position())
                    {
                        let help = finding.help.clone().unwrap_or_else(|| "add it".to_owned());
                        finding.with_help(format!("{help}. If the base game has a file of this name: {advice}"))
                    } else {
                        finding
                    }
                }));
                value.map_or(State::Broken { cause: index }, |value| State::Loaded { json, depth, value })
            }
        };
        if is_orphan && packs.is_examined() {
            // The file's own keys can be wrong whatever the parent holds, except by being absent.
            let mut reported = Diagnostics::new();
            crate::field::read(&own, true, &mut reported, |field| decode(node.file.stem(), field));
            node.findings.extend(reported.into_iter().filter(|finding| finding.code != "missing-key"));
        }
        None
    }

    /// A node's JSON after inheritance, and the number of its ancestors.
    fn inherit(&self, index: usize, own: &Value, findings: &mut Vec<Diagnostic>) -> Result<(Value, usize), Halt> {
        let (mut json, mut depth) = (own.clone(), 0);
        if !self.asset_type.has_parents {
            return Ok((json, depth));
        }
        if let Some((parent, above)) = self.parent(index, own, false, findings)? {
            (json, depth) = (self.asset_type.inherit(&[], parent, own), above + 1);
        }
        if let Some((key, _)) = &self.asset_type.inline
            && let Some((name, inline)) = own.as_object().into_iter().flatten().find(|(name, _)| name.key() == key)
            && let Some((parent, above)) = self.parent(index, inline, true, findings)?
        {
            let merged = self.asset_type.inherit(&[key], parent, inline);
            let members = json.as_object().unwrap_or_default().iter().cloned().chain([(name.clone(), merged)]);
            (json, depth) = (Value::object(own.span.clone(), members), depth.max(above + 1));
        }
        Ok((json, depth))
    }

    /// The JSON and depth of the asset that `object` names as its `Parent`. With `inline`, both are inline assets.
    fn parent(
        &self,
        index: usize,
        object: &Value,
        inline: bool,
        findings: &mut Vec<Diagnostic>,
    ) -> Result<Option<(&Value, usize)>, Halt> {
        let Some(reference) = object.get("Parent").filter(|parent| !parent.is_null()) else {
            let mut keys = object.as_object().into_iter().flatten().map(|(key, _)| key);
            if let Some(key) = keys.find(|key| key.key() != "Parent" && key.key().eq_ignore_ascii_case("Parent")) {
                let finding = Diagnostic::warning("unknown-key", format!("the key `{}` is not used", key.key()));
                findings.push(finding.at(key.span()).with_help("did you mean `Parent`?"));
            }
            return Ok(None);
        };
        let (node, kind) = (&self.nodes[index], &self.asset_type.name);
        let error = |code, message: String| Diagnostic::error(code, message).at(reference.span());
        let halt = |finding: Diagnostic| Err(Halt::Mistake(finding.into()));
        let Some(name) = reference.as_str() else {
            return halt(error("wrong-type", format!("`Parent` must be an id, but is {}", reference.kind())));
        };
        let is_super = name.eq_ignore_ascii_case("super");
        let id = if is_super { node.key.0.clone() } else { name.to_lowercase() };
        let mut candidates = self.versions.get(&(id.clone(), false)).cloned().unwrap_or_default();
        if inline {
            candidates.extend(self.versions.get(&(id.clone(), true)).into_iter().flatten());
            candidates.sort_unstable();
        }
        if is_super {
            candidates.retain(|&other| self.nodes[other].layer < node.layer);
        } else if id == node.key.0 {
            let finding = error("parent-cycle", format!("`{name}` names itself as its parent"));
            return halt(finding.with_help(r#"write "Parent": "super" to extend an earlier pack's asset of this id"#));
        }
        let Some(&earliest) = candidates.first() else {
            if inline == self.asset_type.inline.is_some()
                && let Some(json) = self.asset_type.built_in(name)
            {
                return Ok(Some((json, 0)));
            }
            return halt(if is_super {
                error("missing-parent", format!("no earlier pack has the {kind} `{}`", node.file.stem()))
                    .about_absent(kind, node.file.stem())
                    .with_help(self.packs.missing_asset_help())
            } else {
                let ids = self.nodes.iter().filter(|other| other.key != node.key).map(|other| other.file.stem());
                let mut suggestions = self.suggestions.borrow_mut();
                let is_affordable = suggestions.len() < limits::SUGGESTIONS;
                let suggestion =
                    suggestions.entry(id).or_insert_with(|| is_affordable.then(|| crate::did_you_mean(name, ids))?);
                error("missing-parent", format!("no pack has the {kind} `{name}`"))
                    .about_absent(kind, name)
                    .with_help(suggestion.as_deref().unwrap_or(self.packs.missing_asset_help()))
            });
        };
        if self.nodes[earliest].layer > node.layer {
            let later = self.nodes[earliest].file.pack().id();
            let finding = Diagnostic::tolerated("later-parent", format!("`{name}` is in `{later}`, which loads later"));
            findings.push(finding.at(reference.span()).with_help("name that pack under `Dependencies`"));
        } else if !candidates
            .iter()
            .any(|&other| self.packs.is_sure_of(node.file.pack(), self.nodes[other].file.pack()))
        {
            let other = self.nodes[earliest].file.pack().id();
            let message = format!("`{name}` is in `{other}`, which this pack does not depend on");
            let finding = Diagnostic::warning("undeclared-dependency", message).at(reference.span());
            findings.push(finding.with_help(format!(r#"add "{other}": "*" to `Dependencies` in manifest.json"#)));
        }
        let mut cause = earliest;
        for &other in candidates.iter().rev() {
            match &self.nodes[other].state {
                State::Parsed(_) => return Err(Halt::Needs(other)),
                State::Open(_) => {
                    let message = format!("`{}` and `{name}` each descend from the other", node.file.stem());
                    return halt(error("parent-cycle", message).with_help("remove one `Parent` from the circle"));
                }
                State::Loaded { depth, .. } if *depth >= limits::PARENT_DEPTH => {
                    return halt(error("limit", format!("there are more than {} ancestors", limits::PARENT_DEPTH)));
                }
                State::Loaded { json, depth, .. } => {
                    let parent = &self.nodes[other];
                    let size =
                        parent.size.get_or_init(|| json.decoded_size() + parent.findings.len() as u64 * FINDING_BYTES);
                    if let Err(finding) = self.budget.spend(*size, &format!("{kind} files")) {
                        return halt(finding.at(reference.span()));
                    }
                    let inherited = match &self.asset_type.inline {
                        Some((key, _)) if inline => json.get(key),
                        _ => Some(json),
                    };
                    return Ok(inherited.map(|json| (json, *depth)));
                }
                State::Broken { cause: found } => cause = *found,
            }
        }
        Err(Halt::BrokenAncestor(cause))
    }

    fn finish(self, diagnostics: &mut Diagnostics) -> Assets<T> {
        let mut orphans: HashMap<usize, Vec<String>> = HashMap::new();
        let mut left_out = Vec::new();
        for (index, node) in self.nodes.iter().enumerate() {
            let State::Broken { cause } = node.state else { continue };
            if cause != index {
                orphans.entry(cause).or_default().push(node.file.stem().to_owned());
            }
            let error = self.nodes[cause].findings.iter().find(|finding| finding.severity == Severity::Error);
            left_out.extend(error.map(|error| LeftOut { file: node.file.clone(), cause: error.clone() }));
        }
        let mut winners: Vec<(Key, Asset<T>)> = Vec::with_capacity(self.versions.len());
        // For each node that loaded, its place in `winners`.
        let mut places: Vec<Option<usize>> = vec![None; self.nodes.len()];
        let has_overrides = self.versions.len() < self.nodes.len();
        for (index, node) in self.nodes.into_iter().enumerate() {
            let earlier = has_overrides.then(|| self.versions[&node.key].iter().find_map(|&at| places[at])).flatten();
            let mut findings: Vec<Diagnostic> = node.findings.into_iter().collect();
            if let Some(first) = findings.iter_mut().find(|finding| finding.severity == Severity::Error) {
                let orphans = orphans.remove(&index).unwrap_or_default();
                first.consequence = Some(consequence(&node.file, earlier.map(|at| &winners[at].1.file), &orphans));
            }
            diagnostics.extend(findings.iter().cloned());
            let State::Loaded { value, json, .. } = node.state else { continue };
            let asset = Asset { value, file: node.file, overridden: Vec::new(), json, findings };
            places[index] = Some(earlier.unwrap_or(winners.len()));
            match earlier {
                None => winners.push((node.key, asset)),
                Some(at) => {
                    let mut old = std::mem::replace(&mut winners[at].1, asset);
                    old.overridden.push(old.file);
                    winners[at].1.overridden = old.overridden;
                }
            }
        }
        // Assets are large, so their places are sorted instead.
        let mut order: Vec<usize> = (0..winners.len()).collect();
        order.sort_by(|&a, &b| winners[a].0.cmp(&winners[b].0));
        let mut winners: Vec<_> = winners.into_iter().map(Some).collect();
        let sorted = order.into_iter().filter_map(|at| winners[at].take()).map(|((id, _), asset)| (id, asset));
        Assets { sorted: sorted.collect(), left_out }
    }
}

fn consequence(file: &PackFile, earlier: Option<&PackFile>, orphans: &[String]) -> String {
    const NAMED: usize = 5;
    let mut text = match earlier {
        Some(earlier) => format!("`{}` stays as `{}` has it", file.stem(), earlier.pack().id()),
        None => format!("`{}` is left out", file.stem()),
    };
    if !orphans.is_empty() {
        text += &format!(", and what inherits from it is too: {}", orphans[..orphans.len().min(NAMED)].join(", "));
    }
    if orphans.len() > NAMED {
        text += &format!(" and {} more", orphans.len() - NAMED);
    }
    printable(&text)
}
