//! Loads the assets of one type: overrides, `Parent`, and what a broken file takes with it.

use std::collections::{BTreeMap, HashMap};

use crate::diagnostic::printable;
use crate::value::Data;
use crate::{AssetType, Diagnostic, Diagnostics, Field, PackFile, Packs, Severity, Value, limits};

/// The loaded assets of one type, sorted by id without case.
#[derive(Debug, Clone)]
pub struct Assets<T> {
    /// Each asset with its id in lower case.
    sorted: Vec<(String, Asset<T>)>,
}

/// One loaded asset.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Asset<T> {
    /// What the decoder made of it.
    pub value: T,
    /// The file that defines it.
    pub file: PackFile,
    /// The files of the same id that it replaces, earliest first.
    pub overridden: Vec<PackFile>,
}

impl<T> Asset<T> {
    /// The id, as the file's name spells it.
    pub fn id(&self) -> &str {
        self.file.stem()
    }
}

impl<T> Assets<T> {
    /// The value of the asset with this id, ignoring case.
    pub fn get(&self, id: &str) -> Option<&T> {
        let id = id.to_lowercase();
        let (found, asset) = self.sorted.get(self.sorted.partition_point(|(other, _)| *other < id))?;
        (*found == id).then_some(&asset.value)
    }

    /// Every asset.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = &Asset<T>> {
        self.sorted.iter().map(|(_, asset)| asset)
    }

    /// Every asset, by value.
    pub fn into_assets(self) -> impl ExactSizeIterator<Item = Asset<T>> {
        self.sorted.into_iter().map(|(_, asset)| asset)
    }

    /// The number of assets.
    pub fn len(&self) -> usize {
        self.sorted.len()
    }

    /// Whether there are none.
    pub fn is_empty(&self) -> bool {
        self.sorted.is_empty()
    }
}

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
    asset_type: &'a AssetType,
    nodes: Vec<Node<T>>,
    /// The nodes of each id, earliest first.
    versions: BTreeMap<Key, Vec<usize>>,
}

pub(crate) fn load<T>(
    packs: &Packs,
    asset_type: &AssetType,
    diagnostics: &mut Diagnostics,
    decode: &mut dyn FnMut(&str, Field<'_>) -> Option<T>,
) -> Assets<T> {
    let mut loader = Loader { asset_type, nodes: Vec::new(), versions: BTreeMap::new() };
    loader.read(packs, diagnostics);
    for first in 0..loader.nodes.len() {
        let mut stack = vec![first];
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
    fn read(&mut self, packs: &Packs, diagnostics: &mut Diagnostics) {
        let inline = self.asset_type.inline.as_ref();
        let mut budget = limits::TYPE_BYTES;
        for (layer, pack) in packs.iter().enumerate() {
            let folders = [(&self.asset_type.folder, None)].into_iter();
            for (folder, wrapper) in folders.chain(inline.map(|(key, folder)| (folder, Some(key)))) {
                for file in pack.files_in(folder) {
                    if !file.matches(folder, "json", diagnostics) {
                        continue;
                    }
                    let cost = if file.size() > limits::TEXT_BYTES { 0 } else { file.size() };
                    let Some(rest) = budget.checked_sub(cost) else {
                        let message =
                            format!("`{folder}` exceeds {} MiB; the rest is left out", limits::TYPE_BYTES >> 20);
                        diagnostics.push(Diagnostic::error("limit", message).in_file(file.location()));
                        break;
                    };
                    budget = rest;
                    self.add(file, layer, wrapper);
                }
            }
        }
    }

    fn add(&mut self, file: PackFile, layer: usize, wrapper: Option<&String>) {
        let (index, key) = (self.nodes.len(), (file.stem().to_lowercase(), wrapper.is_some()));
        let mut findings = Diagnostics::new();
        let state = match (file.read_json(&mut findings), wrapper) {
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
        self.nodes.push(Node { file, key, layer, state, findings });
    }

    /// Settles a node, or names the ancestor that must be settled first.
    fn advance(&mut self, index: usize, decode: &mut dyn FnMut(&str, Field<'_>) -> Option<T>) -> Option<usize> {
        let (State::Parsed(own) | State::Open(own)) = &self.nodes[index].state else { return None };
        let own = own.clone();
        self.nodes[index].state = State::Open(own.clone());
        let mut findings = Vec::new();
        let inherited = self.inherit(index, &own, &mut findings);
        let overrides = self.versions[&self.nodes[index].key][0] != index;
        let node = &mut self.nodes[index];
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
                    if finding.code == "missing-key" && overrides && depth == 0 && self.asset_type.has_parents {
                        finding.with_help(
                            r#"an override replaces the whole asset; add "Parent": "super" to keep the rest"#,
                        )
                    } else {
                        finding
                    }
                }));
                value.map_or(State::Broken { cause: index }, |value| State::Loaded { json, depth, value })
            }
        };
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
            let merged =
                parent.get(key).map_or(inline.clone(), |parent| self.asset_type.inherit(&[key], parent, inline));
            let members = json.as_object().unwrap_or_default().iter().cloned().chain([(name.clone(), merged)]);
            (json, depth) = (Value::object(own.span.clone(), members.collect()), depth.max(above + 1));
        }
        Ok((json, depth))
    }

    /// The JSON and depth of the asset that `object` names as its `Parent`.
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
            return halt(if is_super {
                error("missing-parent", format!("no earlier pack has the {kind} `{}`", node.file.stem()))
                    .with_help("`super` needs the pack that defines it, as a dependency or through `--assets`")
            } else {
                let ids = self.nodes.iter().filter(|other| other.key != node.key).map(|other| other.file.stem());
                error("missing-parent", format!("no pack has the {kind} `{name}`"))
                    .with_help("if it is the base game's, pass `--assets`; if another mod's, install that")
                    .with_suggestion(name, ids)
            });
        };
        if self.nodes[earliest].layer > node.layer {
            let later = self.nodes[earliest].file.pack().id();
            let finding = Diagnostic::tolerated("later-parent", format!("`{name}` is in `{later}`, which loads later"));
            findings.push(finding.at(reference.span()).with_help("name that pack under `Dependencies`"));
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
                State::Loaded { json, depth, .. } => return Ok(Some((json, *depth))),
                State::Broken { cause: found } => cause = *found,
            }
        }
        Err(Halt::BrokenAncestor(cause))
    }

    fn finish(self, diagnostics: &mut Diagnostics) -> Assets<T> {
        let mut orphans: HashMap<usize, Vec<String>> = HashMap::new();
        for (index, node) in self.nodes.iter().enumerate() {
            match node.state {
                State::Broken { cause } if cause != index => {
                    orphans.entry(cause).or_default().push(node.file.stem().to_owned())
                }
                _ => {}
            }
        }
        let mut winners: BTreeMap<Key, Asset<T>> = BTreeMap::new();
        for (index, node) in self.nodes.into_iter().enumerate() {
            let mut findings: Vec<Diagnostic> = node.findings.into_iter().collect();
            if let Some(first) = findings.iter_mut().find(|finding| finding.severity == Severity::Error) {
                let orphans = orphans.remove(&index).unwrap_or_default();
                first.consequence =
                    Some(consequence(&node.file, winners.get(&node.key).map(|asset| &asset.file), &orphans));
            }
            diagnostics.extend(findings);
            if let State::Loaded { value, .. } = node.state {
                let overridden = winners.remove(&node.key).map(|mut old| {
                    old.overridden.push(old.file);
                    old.overridden
                });
                winners.insert(node.key, Asset { value, file: node.file, overridden: overridden.unwrap_or_default() });
            }
        }
        Assets { sorted: winners.into_iter().map(|((id, _), asset)| (id, asset)).collect() }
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
