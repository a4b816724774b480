//! JSON Schemas for editors. They come from the readers, so they say what is really read.

mod probe;

use std::sync::OnceLock;

use hylith_content::BlockSet;
use hylith_content::reading::AssetKind;
use hylith_packs::Manifest;
use hylith_packs::form::{Form, open_object};
use hylith_worldgen_zones::{FILE_KINDS, FileKind, NOISE_KEYS};
use serde_json::{Map, Value, json};

use crate::glossary::{GLOSSARY, Scope};

/// The JSON Schema of one type of file.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Schema {
    /// A name that suits a file, such as `world-spawn`.
    pub name: String,
    /// The folder of a pack in and below which such files lie, such as `Server/NPC/Spawn/World`. It is empty for the
    /// manifest.
    pub folder: String,
    /// The patterns of such files' paths, as editors take them.
    pub patterns: Vec<String>,
    /// The schema, in draft 7. It allows what both vanilla and Hylith load.
    pub json: Value,
}

impl Schema {
    /// The schemas of all types that Hylith reads.
    pub fn all() -> Vec<Self> {
        static ALL: OnceLock<Vec<Schema>> = OnceLock::new();
        ALL.get_or_init(|| {
            let mut all = Self::of_npcs();
            all.extend(Self::probed(&all));
            all.extend(FILE_KINDS.iter().map(Self::of_zones));
            let manifest = open_object(Manifest::decode_keys).schema();
            all.push(Self { patterns: vec!["**/manifest.json".to_owned()], ..Self::new("manifest", "", manifest) });
            all
        })
        .clone()
    }

    /// The schemas of roles, spawn rules and the types that those refer to, whose readers describe themselves. They
    /// allow no other keys, and are much quicker to make than [`all`](Self::all).
    pub fn of_npcs() -> Vec<Self> {
        let mut described = hylith_npc_assets::schemas();
        for (_, schema) in &mut described {
            describe_tree(schema);
        }
        described.push((AssetKind::BLOCK_SET, BlockSet::schema()));
        described
            .into_iter()
            .map(|(kind, body)| Self::new(kind.name, &format!("Server/{}", kind.folder), body))
            .collect()
    }

    /// The schemas of the types with files that `others` do not cover.
    fn probed(others: &[Self]) -> Vec<Self> {
        let mut kinds: Vec<AssetKind> = Vec::new();
        for kind in AssetKind::WITH_FILES {
            let is_covered = others.iter().any(|other| other.folder.strip_prefix("Server/") == Some(kind.folder));
            if !is_covered && kinds.iter().all(|other| other.folder != kind.folder) {
                kinds.push(kind);
            }
        }
        let ending = |kind: AssetKind| if kind == AssetKind::PREFAB { ".prefab.json" } else { ".json" };
        let files: Vec<_> =
            kinds.iter().map(|&kind| (kind.name, format!("Server/{}/#{}", kind.folder, ending(kind)))).collect();
        let definitions = probe::probe(&files);
        let mut schemas: Vec<Self> = Vec::new();
        for kind in kinds {
            let Some(body) = definitions.get(kind.name) else { continue };
            let mut schema =
                Self::new(kind.name, &format!("Server/{}", kind.folder), with_definitions(body, &definitions));
            if kind == AssetKind::PREFAB {
                schema.patterns = vec!["**/*.prefab.json".to_owned()];
            }
            match schemas.iter_mut().find(|other| other.name == schema.name) {
                Some(other) => other.patterns.extend(schema.patterns),
                None => schemas.push(schema),
            }
        }
        schemas
    }

    /// Any value of the adventure generator may be a list of one, or stand in another `File`, so only keys are given.
    fn of_zones(kind: &FileKind) -> Self {
        let describe = |key: &str| {
            let is_noise = key.ends_with("Noise") || key == "NoiseMask";
            (key.to_owned(), if is_noise { json!({"$ref": "#/definitions/noise"}) } else { json!({}) })
        };
        let object = |keys: &str| {
            let mut properties: Map<String, Value> = keys.split_whitespace().map(describe).collect();
            let meaning = "the file that stands in this object's place, with dots for slashes and without `.json`";
            properties.insert("File".to_owned(), json!({"type": "string", "description": meaning}));
            json!({"properties": properties})
        };
        let mut body = object(kind.keys);
        body["definitions"] = json!({"noise": object(NOISE_KEYS)});
        let patterns = kind.patterns.iter().map(|pattern| format!("**/Server/World/**/{pattern}")).collect();
        Self { patterns, ..Self::new(&format!("adventure {}", kind.name), "Server/World", body) }
    }

    fn new(name: &str, folder: &str, body: Value) -> Self {
        let mut json = json!({"$schema": "http://json-schema.org/draft-07/schema#", "title": format!("Hytale {name}")});
        if let (Value::Object(head), Value::Object(body)) = (&mut json, body) {
            head.extend(body);
        }
        Self {
            name: file_name(name),
            folder: folder.to_owned(),
            patterns: vec![format!("**/{folder}/**/*.json")],
            json,
        }
    }
}

fn file_name(kind: &str) -> String {
    kind.to_lowercase().replace(' ', "-")
}

/// A schema with the definitions that it refers to, directly or through others.
fn with_definitions(body: &Value, all: &probe::Definitions) -> Value {
    let (mut used, mut unsearched) = (Map::new(), vec![body.to_string()]);
    while let Some(text) = unsearched.pop() {
        for (kind, definition) in all {
            let name = file_name(kind);
            if !used.contains_key(&name) && text.contains(&format!("\"#/definitions/{name}\"")) {
                unsearched.push(definition.to_string());
                used.insert(name, definition.clone());
            }
        }
    }
    let mut body = body.clone();
    if !used.is_empty() {
        body["definitions"] = used.into();
    }
    body
}

/// Gives the keys of a role's behaviour their meanings from the glossary. Any other schema is left as it is.
fn describe_tree(schema: &mut Value) {
    let describe = |object: &mut Value, scope: Scope<'_>| {
        for (key, inner) in object.get_mut("properties").and_then(|keys| keys.as_object_mut()).into_iter().flatten() {
            if let (None, Some(meaning)) = (inner.get("description"), GLOSSARY.meaning(scope, key)) {
                inner["description"] = meaning.into();
            }
        }
    };
    if let Some(body) = schema.get_mut("then") {
        describe(body, Scope { shape: "role", ..Scope::default() });
    }
    for (definition, holder) in [
        ("Instruction", "Instructions"),
        ("Sensor", "Sensor"),
        ("Filter", "Filters"),
        ("Action", "Actions"),
        ("BodyMotion", "BodyMotion"),
        ("HeadMotion", "HeadMotion"),
        ("Transition", "StateTransitions"),
    ] {
        let Some(class) = schema.pointer_mut(&format!("/definitions/{definition}")) else { continue };
        let scope = Scope { holder, ..Scope::default() };
        describe(class, scope);
        for case in class.get_mut("allOf").and_then(|cases| cases.as_array_mut()).into_iter().flatten() {
            if let Some(keys) = case.get_mut("then") {
                describe(keys, scope);
            }
        }
    }
}
