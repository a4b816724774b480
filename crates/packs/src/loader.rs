//! Loads the assets of one type, applying overrides and `Parent`.
//!
//! All files are parsed first, in parallel. Each is then decoded after its ancestors, using an explicit stack so that
//! long chains cannot overflow the call stack. A file with an error is left out together with its descendants. Of the
//! remaining files with one id, the last pack's wins.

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
type NodeKey = (String, bool);

/// One file, and how far it has been loaded.
struct Node {
    file: PackFile,
    key: NodeKey,
    /// The position of its pack in the load order.
    layer: usize,
    state: State,
    findings: Diagnostics,
    /// What each child inherits from it, in bytes. It is worked out for the first child.
    size: OnceCell<u64>,
}

enum State {
    Parsed(Value),
    /// Waiting for an ancestor.
    WaitingForParent(Value),
    Loaded {
        json: Value,
        depth: usize,
        /// Whether it, or an ancestor, is read without its parent.
        is_partial: bool,
        /// What the decoder gave.
        value: usize,
    },
    /// Left out, because of the mistake in the node `cause`.
    Broken {
        cause: usize,
    },
}

/// A node's JSON after inheritance.
struct Inherited {
    json: Value,
    /// The number of its ancestors.
    depth: usize,
    /// Whether an ancestor is missing.
    is_partial: bool,
}

/// The reason why a node cannot be decoded now.
enum Blocked {
    WaitsFor(usize),
    BrokenAncestor(usize),
    Error(Box<Diagnostic>),
}

struct Loader<'a> {
    packs: &'a Packs,
    asset_type: &'a AssetType,
    nodes: Vec<Node>,
    /// The nodes of each id, in load order.
    versions: HashMap<NodeKey, Vec<usize>>,
    /// The suggested spelling for each missing parent. It is cached because many files may name the same one.
    suggestions: RefCell<HashMap<String, Option<String>>>,
    budget: InheritanceBudget,
}

pub(crate) fn load(
    packs: &Packs,
    asset_type: &AssetType,
    diagnostics: &mut Diagnostics,
    decode: &mut dyn FnMut(&str, Field<'_>) -> Option<usize>,
) -> Assets<usize> {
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

impl Loader<'_> {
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
        let bytes_read = AtomicU64::new(0);
        let parsed = parallel::map(&files, |(file, ..)| {
            (bytes_read.load(Ordering::Relaxed) <= limits::TYPE_BYTES).then(|| {
                let mut findings = Diagnostics::new();
                let json = file.read_dialect(dialect, &mut findings);
                let length = json.as_ref().map_or(0, |json| json.span.source().text().len());
                bytes_read.fetch_add(length as u64, Ordering::Relaxed);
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
        if let Some(duplicate) =
            versions.last().map(|&last| &self.nodes[last]).filter(|duplicate| duplicate.layer == layer)
        {
            let message = format!("this file replaces `{}`, which has the same id", duplicate.file.path());
            let help = "rename one of them: an id is the file's name, whatever its folder and letter case";
            findings.push(Diagnostic::warning("duplicate-id", message).in_file(file.location()).with_help(help));
        }
        versions.push(index);
        self.nodes.push(Node { file, key, layer, state, findings, size: OnceCell::new() });
    }

    /// Decodes a node or marks it as broken. If an ancestor must be decoded first, returns that ancestor instead.
    fn advance(&mut self, index: usize, decode: &mut dyn FnMut(&str, Field<'_>) -> Option<usize>) -> Option<usize> {
        let (State::Parsed(own) | State::WaitingForParent(own)) = &self.nodes[index].state else { return None };
        let own = own.clone();
        self.nodes[index].state = State::WaitingForParent(own.clone());
        let mut findings = Vec::new();
        let mut inherited = self.inherit(index, &own, &mut findings);
        if self.asset_type.is_read_without_parent
            && self.packs.options().check
            && let Err(Blocked::Error(finding)) = &inherited
            && finding.absent.is_some()
        {
            findings.push(Diagnostic::clone(finding));
            inherited = Ok(Inherited { json: own.clone(), depth: 0, is_partial: true });
        }
        let (versions, packs) = (&self.versions, self.packs);
        let node = &mut self.nodes[index];
        let lacks_parent = matches!(inherited, Err(Blocked::BrokenAncestor(_) | Blocked::Error(_)));
        node.state = match inherited {
            Err(Blocked::WaitsFor(ancestor)) => return Some(ancestor),
            Err(Blocked::BrokenAncestor(cause)) => State::Broken { cause },
            Err(Blocked::Error(finding)) => {
                node.findings.push(*finding);
                State::Broken { cause: index }
            }
            Ok(Inherited { json, depth, is_partial }) => {
                let mut reported = Diagnostics::new();
                let value =
                    crate::field::read(&json, is_partial, &mut reported, |field| decode(node.file.stem(), field));
                let reported = reported.into_iter().filter(|finding| !is_partial || finding.code != "missing-key");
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
                value.map_or(State::Broken { cause: index }, |value| State::Loaded { json, depth, is_partial, value })
            }
        };
        if lacks_parent && packs.is_examined() {
            // A checker still looks at the file's own keys. It ignores missing ones, which the parent might have
            // supplied.
            let mut reported = Diagnostics::new();
            crate::field::read(&own, true, &mut reported, |field| decode(node.file.stem(), field));
            node.findings.extend(reported.into_iter().filter(|finding| finding.code != "missing-key"));
        }
        None
    }

    fn inherit(&self, index: usize, own: &Value, findings: &mut Vec<Diagnostic>) -> Result<Inherited, Blocked> {
        let (mut json, mut depth, mut is_partial) = (own.clone(), 0, false);
        if !self.asset_type.has_parents {
            return Ok(Inherited { json, depth, is_partial });
        }
        if let Some(parent) = self.parent(index, own, false, findings)? {
            json = self.asset_type.inherit(&[], &parent.json, own);
            (depth, is_partial) = (parent.depth + 1, parent.is_partial);
        }
        if let Some((key, _)) = &self.asset_type.inline
            && let Some((name, inline)) = own.as_object().into_iter().flatten().find(|(name, _)| name.key() == key)
            && let Some(parent) = self.parent(index, inline, true, findings)?
        {
            let merged = self.asset_type.inherit(&[key], &parent.json, inline);
            let members = json.as_object().unwrap_or_default().iter().cloned().chain([(name.clone(), merged)]);
            (json, depth) = (Value::object(own.span.clone(), members), depth.max(parent.depth + 1));
            is_partial |= parent.is_partial;
        }
        Ok(Inherited { json, depth, is_partial })
    }

    /// The asset that `object` names as its `Parent`. With `inline`, both are inline assets.
    fn parent(
        &self,
        index: usize,
        object: &Value,
        inline: bool,
        findings: &mut Vec<Diagnostic>,
    ) -> Result<Option<Inherited>, Blocked> {
        let Some(reference) = object.get("Parent").filter(|parent| !parent.is_null()) else {
            let mut keys = object.as_object().into_iter().flatten().map(|(key, _)| key);
            if let Some(key) = keys.find(|key| key.key() != "Parent" && key.key().eq_ignore_ascii_case("Parent")) {
                let finding = Diagnostic::warning("unknown-key", format!("the key `{}` is not used", key.key()));
                let finding = finding.at(key.span()).with_help("did you mean `Parent`?");
                findings.push(finding.replacing(key.span(), r#""Parent""#));
            }
            return Ok(None);
        };
        let (node, kind) = (&self.nodes[index], &self.asset_type.name);
        let error = |code, message: String| Diagnostic::error(code, message).at(reference.span());
        let fail = |finding: Diagnostic| Err(Blocked::Error(finding.into()));
        let Some(name) = reference.as_str() else {
            let finding = error("wrong-type", format!("`Parent` must be an id, but is {}", reference.kind()));
            return fail(finding.with_help("write the name of a file without `.json`, in double quotes"));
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
            return fail(finding.with_help(r#"write "Parent": "super" to extend an earlier pack's asset of this id"#));
        }
        let Some(&earliest) = candidates.first() else {
            if inline == self.asset_type.inline.is_some()
                && let Some(json) = self.asset_type.built_in(name)
            {
                return Ok(Some(Inherited { json: json.clone(), depth: 0, is_partial: false }));
            }
            return fail(if is_super {
                error("missing-parent", format!("no earlier pack has the {kind} `{}`", node.file.stem()))
                    .about_absent(kind, node.file.stem())
                    .with_help(self.packs.missing_asset_help())
            } else {
                let ids = self.nodes.iter().filter(|other| other.key != node.key).map(|other| other.file.stem());
                let mut suggestions = self.suggestions.borrow_mut();
                let is_within_limit = suggestions.len() < limits::SUGGESTIONS;
                let suggestion = suggestions
                    .entry(id)
                    .or_insert_with(|| if is_within_limit { crate::did_you_mean(name, ids) } else { None });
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
            .any(|&other| self.packs.can_rely_on(node.file.pack(), self.nodes[other].file.pack()))
        {
            let other = self.nodes[earliest].file.pack().id();
            let message = format!("`{name}` is in `{other}`, which this pack does not depend on");
            let finding = Diagnostic::warning("undeclared-dependency", message).at(reference.span());
            findings.push(finding.with_help(format!(r#"add "{other}": "*" to `Dependencies` in manifest.json"#)));
        }
        let mut cause = earliest;
        for &other in candidates.iter().rev() {
            match &self.nodes[other].state {
                State::Parsed(_) => return Err(Blocked::WaitsFor(other)),
                State::WaitingForParent(_) => {
                    let message = format!("`{}` and `{name}` each descend from the other", node.file.stem());
                    return fail(error("parent-cycle", message).with_help("remove one `Parent` from the cycle"));
                }
                State::Loaded { depth, .. } if *depth >= limits::PARENT_DEPTH => {
                    return fail(error("limit", format!("there are more than {} ancestors", limits::PARENT_DEPTH)));
                }
                &State::Loaded { ref json, depth, is_partial, .. } => {
                    let parent = &self.nodes[other];
                    let size =
                        parent.size.get_or_init(|| json.decoded_size() + parent.findings.len() as u64 * FINDING_BYTES);
                    if let Err(finding) = self.budget.spend(*size, &format!("{kind} files")) {
                        return fail(finding.at(reference.span()));
                    }
                    let inherited = match &self.asset_type.inline {
                        Some((key, _)) if inline => json.get(key),
                        _ => Some(json),
                    };
                    return Ok(inherited.map(|json| Inherited { json: json.clone(), depth, is_partial }));
                }
                State::Broken { cause: found } => cause = *found,
            }
        }
        Err(Blocked::BrokenAncestor(cause))
    }

    /// Picks the winning file of each id, and adds to each broken file's first error what was lost with it.
    fn finish(self, diagnostics: &mut Diagnostics) -> Assets<usize> {
        let mut lost_children: HashMap<usize, Vec<String>> = HashMap::new();
        let mut left_out = Vec::new();
        for (index, node) in self.nodes.iter().enumerate() {
            let State::Broken { cause } = node.state else { continue };
            if cause != index {
                lost_children.entry(cause).or_default().push(node.file.stem().to_owned());
            }
            let error = self.nodes[cause].findings.iter().find(|finding| finding.severity == Severity::Error);
            left_out.extend(error.map(|error| LeftOut { file: node.file.clone(), cause: error.clone() }));
        }
        let mut assets: Vec<(NodeKey, Asset<usize>)> = Vec::with_capacity(self.versions.len());
        // For each node that loaded, its place in `assets`.
        let mut positions: Vec<Option<usize>> = vec![None; self.nodes.len()];
        let has_overrides = self.versions.len() < self.nodes.len();
        for (index, node) in self.nodes.into_iter().enumerate() {
            let earlier =
                if has_overrides { self.versions[&node.key].iter().find_map(|&at| positions[at]) } else { None };
            let mut findings: Vec<Diagnostic> = node.findings.into_iter().collect();
            if let Some(first) = findings.iter_mut().find(|finding| finding.severity == Severity::Error) {
                let lost_children = lost_children.remove(&index).unwrap_or_default();
                first.consequence = Some(consequence(&node.file, earlier.map(|at| &assets[at].1.file), &lost_children));
            }
            diagnostics.extend(findings.iter().cloned());
            let State::Loaded { value, json, .. } = node.state else { continue };
            let asset = Asset { value, file: node.file, overridden: Vec::new(), json, findings };
            positions[index] = Some(earlier.unwrap_or(assets.len()));
            match earlier {
                None => assets.push((node.key, asset)),
                Some(at) => {
                    let mut old = std::mem::replace(&mut assets[at].1, asset);
                    old.overridden.push(old.file);
                    assets[at].1.overridden = old.overridden;
                }
            }
        }
        // Assets are large, so a list of their positions is sorted instead of the assets.
        let mut order: Vec<usize> = (0..assets.len()).collect();
        order.sort_by(|&a, &b| assets[a].0.cmp(&assets[b].0));
        let mut assets: Vec<_> = assets.into_iter().map(Some).collect();
        let sorted = order.into_iter().filter_map(|at| assets[at].take()).map(|((id, _), asset)| (id, asset));
        Assets { sorted: sorted.collect(), left_out }
    }
}

/// Says what follows from an error in `file`. `earlier` is the overridden file that stays in use, if there is one.
fn consequence(file: &PackFile, earlier: Option<&PackFile>, lost_children: &[String]) -> String {
    /// How many of the lost children the text names.
    const MAX_NAMED_CHILDREN: usize = 5;
    let mut text = match earlier {
        Some(earlier) => format!("`{}` stays as `{}` has it", file.stem(), earlier.pack().id()),
        None => format!("`{}` is left out", file.stem()),
    };
    if !lost_children.is_empty() {
        text += &format!(
            ", and what inherits from it is too: {}",
            lost_children[..lost_children.len().min(MAX_NAMED_CHILDREN)].join(", ")
        );
    }
    if lost_children.len() > MAX_NAMED_CHILDREN {
        text += &format!(" and {} more", lost_children.len() - MAX_NAMED_CHILDREN);
    }
    printable(&text)
}
