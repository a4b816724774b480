//! Learns the schema of a type by watching its readers.
//!
//! A *probe* is a small file that has an empty object at one place. The readers' trace shows what they took that object
//! for, and which keys they asked it for. Each such key is the place of a probe in the next round, and so is the first
//! item of a list or a map. An object with a `Type` is probed once for each type. An object of a kind that has been met
//! before, such as an inline interaction, is not probed again but referred to, which ends the recursion.

use std::collections::BTreeMap;

use hylith_packs::{Detail, Pack};
use serde_json::{Map, Value as Json, json};

use crate::catalog::Catalog;
use crate::inspect::{self, Place, Step};
use crate::reading::{Document, Extent, read};
use crate::walk;

/// The most steps from a file's outermost object to a probed place.
const MAX_DEPTH: usize = 24;
/// The keywords of a reader's own schema that are taken over. The others describe inner values, which are probed.
const KEYWORDS: &str = "description default type enum examples pattern minimum exclusiveMinimum maximum minLength";
/// The keys that choose among the kinds of an object.
const TYPE_KEYS: [&str; 2] = ["Type", "Id"];
/// A string that is no option of any choice.
const OTHER: &str = "?";

/// The schemas of all kinds of object, by name. They refer to one another as `#/definitions/<name>`.
pub(super) type Definitions = BTreeMap<&'static str, Json>;

/// What is known about one place.
#[derive(Default)]
struct Node {
    /// The path of the probe's file, in which `#` stands for a number.
    file: String,
    /// The way to the place. Each step has the members that its object needs beside it, such as its `Type`.
    path: Vec<(Step, Map<String, Json>)>,
    /// What the probe has at the place.
    probe: Json,
    keywords: Map<String, Json>,
    /// The kind of object that stands here, if that is described elsewhere.
    refers_to: Option<&'static str>,
    /// Whether an id may stand in the object's place.
    allows_id: bool,
    /// The keys, with the index of the node of each.
    properties: Vec<(String, usize)>,
    /// The keys that the object has with any `Type`, if this node is for one of them.
    common_keys: Vec<String>,
    items: Option<usize>,
    values: Option<usize>,
    /// The key that chooses among `variants`, and the node of the object that it is in.
    chooses_in: Option<(String, usize)>,
    /// For each value of the key that chooses, the key, the value and the node.
    variants: Vec<(String, String, usize)>,
    /// Whether `probe` has been tried with a key that the map accepts.
    has_valid_key: bool,
}

#[derive(Default)]
struct Prober {
    nodes: Vec<Node>,
    /// The nodes that are probed in the next round.
    pending: Vec<usize>,
    /// The node that describes each kind of object.
    kinds: BTreeMap<&'static str, usize>,
}

/// Probes files of the given kinds. Each is a name and a path below a pack's root, in which `#` stands for a number.
pub(super) fn probe(kinds: &[(&'static str, String)]) -> Definitions {
    let mut prober = Prober::default();
    for (name, file) in kinds {
        let node = prober.add(Node { file: file.clone(), probe: json!({}), ..Node::default() });
        prober.kinds.entry(name).or_insert(node);
    }
    while !prober.pending.is_empty() {
        prober.run_round();
    }
    prober.kinds.iter().map(|(&name, &node)| (name, prober.schema(node))).collect()
}

impl Prober {
    fn add(&mut self, node: Node) -> usize {
        if node.path.len() <= MAX_DEPTH {
            self.pending.push(self.nodes.len());
        }
        self.nodes.push(node);
        self.nodes.len() - 1
    }

    fn run_round(&mut self) {
        let pending = std::mem::take(&mut self.pending);
        let path_of = |index: usize| self.nodes[index].file.replace('#', &index.to_string());
        let files = pending.iter().map(|&index| (path_of(index), self.nodes[index].text().into_bytes()));
        let manifest = ("manifest.json".to_owned(), br#"{"Name": "Probes"}"#.to_vec());
        let Ok(catalog) = Pack::from_files("probes", files.chain([manifest])).and_then(Catalog::of_pack) else {
            return;
        };
        let files: Vec<_> = catalog.pack(0).files_in("Server").collect();
        let documents = read(&catalog.packs, &files, Extent::Part(Detail::Full)).documents;
        let by_path: BTreeMap<&str, &Document> =
            documents.iter().map(|document| (document.file.path(), document)).collect();
        let found: Vec<_> =
            pending.iter().filter_map(|&index| Some((index, *by_path.get(&*path_of(index))?))).collect();
        for (index, document) in found {
            let steps: Vec<Step> = self.nodes[index].path.iter().map(|(step, _)| step.clone()).collect();
            if let Some(place) = inspect::locate(document, &steps) {
                self.learn(index, document, place);
            }
        }
    }

    fn learn(&mut self, index: usize, document: &Document, place: Place<'_>) {
        let (trace, node) = (&document.trace, &mut self.nodes[index]);
        // A map that takes only the members of an enum as keys reads no value under another key.
        if let (Some((Step::Key(step), _)), Some(key)) = (node.path.last_mut(), place.key)
            && step == OTHER
            && let Some(&first) = trace.value_schema(key).map(inspect::options).unwrap_or_default().first()
            && !std::mem::replace(&mut node.has_valid_key, true)
        {
            first.clone_into(step);
            return self.pending.push(index);
        }
        let is_variant = !node.common_keys.is_empty();
        if !is_variant {
            node.add_keywords(inspect::schema_at(document, place));
        }
        if let Some((key, owner)) = node.chooses_in.clone() {
            return self.add_variants(owner, &key, index);
        }
        let is_record = trace.is_record(place.value);
        let rule = walk::link_at(trace, place.value, place.rule, place.scope);
        node.allows_id = rule.is_some() && !is_variant;
        if is_record
            && !is_variant
            && let Some(kind) = trace.kind(place.value)
            && *self.kinds.entry(kind.name).or_insert(index) != index
        {
            node.refers_to = Some(kind.name);
        } else if is_record {
            node.keywords.entry("type").or_insert("object".into());
            self.add_properties(index, document, place);
        } else if node.is("array") && node.keywords["type"].is_string() {
            let items = node.child(Step::Index(0));
            self.nodes[index].items = Some(self.add(items));
        } else if node.is("object") {
            let values = node.child(Step::Key(OTHER.to_owned()));
            self.nodes[index].values = Some(self.add(values));
        }
    }

    fn add_properties(&mut self, index: usize, document: &Document, place: Place<'_>) {
        let requested = document.trace.requested_keys(place.value);
        for key in walk::known_keys(&document.trace, place.value, place.scope) {
            let node = &self.nodes[index];
            if node.common_keys.iter().any(|common| common == key) {
                continue;
            }
            let mut child = node.child(Step::Key(key.to_owned()));
            child.add_keywords(inspect::key_info(document, place, key).schema);
            if TYPE_KEYS.contains(&key) && node.common_keys.is_empty() {
                (child.probe, child.chooses_in) = (OTHER.into(), Some((key.to_owned(), index)));
            }
            if key == "Parent" {
                child.keywords.insert("type".into(), "string".into());
            }
            let child = if requested.contains(&key) && key != "Parent" {
                self.add(child)
            } else {
                self.nodes.push(child);
                self.nodes.len() - 1
            };
            self.nodes[index].properties.push((key.to_owned(), child));
        }
    }

    /// Probes the object at `owner` once for each option of the key at `chooser`.
    fn add_variants(&mut self, owner: usize, key: &str, chooser: usize) {
        let options: Vec<String> =
            inspect::options(&self.nodes[chooser].keywords).into_iter().map(Into::into).collect();
        for option in options {
            let Node { file, path, properties, .. } = &self.nodes[owner];
            let common_keys = properties.iter().map(|(key, _)| key.clone()).collect();
            let variant = Node {
                file: file.clone(),
                path: path.clone(),
                probe: json!({key: option}),
                common_keys,
                ..Node::default()
            };
            let variant = self.add(variant);
            self.nodes[owner].variants.push((key.to_owned(), option, variant));
        }
    }

    /// The schema of a place. One that describes a kind of object is only referred to, unless it is the definition.
    fn inner_schema(&self, index: usize) -> Json {
        let node = &self.nodes[index];
        let own_kind = self.kinds.iter().find(|&(_, &node)| node == index).map(|(&name, _)| name);
        let Some(kind) = node.refers_to.or(own_kind) else { return self.schema(index) };
        let mut choices = vec![json!({"$ref": format!("#/definitions/{}", super::file_name(kind))})];
        if node.allows_id {
            choices.push(json!({"type": "string"}));
        }
        let mut schema = json!({"anyOf": choices});
        if let Some(description) = node.keywords.get("description") {
            schema["description"] = description.clone();
        }
        schema
    }

    fn schema(&self, index: usize) -> Json {
        let node = &self.nodes[index];
        let mut schema = node.keywords.clone();
        if node.allows_id && !node.is("array") {
            schema.insert(
                "type".into(),
                if node.properties.is_empty() { json!("string") } else { json!(["object", "string"]) },
            );
        }
        if !node.properties.is_empty() {
            let properties = node.properties.iter().map(|(key, child)| (key.clone(), self.inner_schema(*child)));
            schema.insert("properties".into(), properties.collect());
        }
        if let Some(items) = node.items {
            schema.insert("items".into(), self.inner_schema(items));
        }
        if let Some(values) = node.values {
            schema.insert("additionalProperties".into(), self.inner_schema(values));
            schema.insert("patternProperties".into(), json!({"^\\$": {}}));
        }
        let conditions = self.conditions(node);
        if !conditions.is_empty() {
            schema.insert("allOf".into(), conditions.into());
        }
        schema.into()
    }

    /// The keys that an object has only with some values of its `Type`. Those with the same values share a condition.
    fn conditions(&self, node: &Node) -> Vec<Json> {
        let Some((chooser, ..)) = node.variants.first() else { return Vec::new() };
        let mut options_by_key: Vec<((&str, Json), Vec<&str>)> = Vec::new();
        for (_, option, variant) in &node.variants {
            for (key, child) in &self.nodes[*variant].properties {
                let property = (key.as_str(), self.inner_schema(*child));
                match options_by_key.iter_mut().find(|(other, _)| *other == property) {
                    Some((_, options)) => options.push(option),
                    None => options_by_key.push((property, vec![option])),
                }
            }
        }
        let mut keys_by_options: BTreeMap<Vec<&str>, Map<String, Json>> = BTreeMap::new();
        for ((key, schema), options) in options_by_key {
            keys_by_options.entry(options).or_default().insert(key.to_owned(), schema);
        }
        let condition = |(options, properties)| {
            let chosen = json!({"properties": {chooser: {"enum": options}}, "required": [chooser]});
            json!({"if": chosen, "then": {"properties": properties}})
        };
        keys_by_options.into_iter().map(condition).collect()
    }
}

impl Node {
    fn child(&self, step: Step) -> Self {
        let beside = self.probe.as_object().cloned().unwrap_or_default();
        let path = self.path.iter().cloned().chain([(step, beside)]).collect();
        Self { file: self.file.clone(), path, probe: json!({}), ..Self::default() }
    }

    fn add_keywords(&mut self, keywords: Map<String, Json>) {
        for (keyword, value) in keywords {
            if KEYWORDS.split(' ').any(|known| known == keyword) {
                self.keywords.entry(keyword).or_insert(value);
            }
        }
    }

    /// Whether the place has only this JSON type.
    fn is(&self, json_type: &str) -> bool {
        self.keywords.get("type").is_some_and(|own| own == json_type)
    }

    fn text(&self) -> String {
        let wrap = |inner: Json, (step, beside): &(Step, Map<String, Json>)| match step {
            Step::Index(_) => json!([inner]),
            Step::Key(key) => beside.clone().into_iter().chain([(key.clone(), inner)]).collect(),
        };
        self.path.iter().rev().fold(self.probe.clone(), wrap).to_string()
    }
}
