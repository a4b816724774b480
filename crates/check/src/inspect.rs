//! What may be written at a place in a file, for an editor.

use hylith_content::reading::AssetKind;
use hylith_packs::{Diagnostics, Span, Value};
use serde_json::{Map, Value as Json};

use crate::catalog::Catalog;
use crate::files::FileType;
use crate::glossary::{GLOSSARY, LinkRule, Scope};
use crate::reading::Document;
use crate::walk::{self, Link};

/// One step on the way from a file's outermost object to a value in it.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Step {
    /// To a member of an object.
    Key(String),
    /// To an item of an array.
    Index(usize),
}

/// What is known about one key of an object.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct KeyInfo {
    /// The key.
    pub name: String,
    /// Keywords of JSON Schema, such as `description`, `default`, `type` and `minimum`.
    pub schema: Map<String, Json>,
    /// The value that the object's parent has for it.
    pub inherited: Option<Span>,
    /// Whether the object has it already.
    pub is_written: bool,
}

/// A file as the readers have seen it. [`Workspace::inspect`](crate::Workspace::inspect) gives one.
pub struct Inspection {
    catalog: Catalog,
    document: Document,
    links: Vec<Link>,
}

/// A value in the file.
#[derive(Clone, Copy)]
pub(crate) struct Place<'a> {
    pub(crate) value: &'a Value,
    /// The nearest object that it is in.
    pub(crate) owner: Option<&'a Value>,
    /// Its key there.
    pub(crate) key: Option<&'a Value>,
    pub(crate) scope: Scope<'a>,
    /// The kind of name that its key has.
    pub(crate) rule: Option<LinkRule>,
    /// The value in the same place of the nearest parent.
    inherited: Option<&'a Value>,
}

impl Inspection {
    pub(crate) fn new(catalog: Catalog, document: Document, links: Vec<Link>) -> Self {
        Self { catalog, document, links }
    }

    /// The keys that the object at `path` may have.
    pub fn keys(&self, path: &[Step]) -> Vec<KeyInfo> {
        let Some(place) = locate(&self.document, path) else { return Vec::new() };
        if let Some(parameters) = self.parameters(place) {
            return parameters;
        }
        let trace = &self.document.trace;
        let mut names = walk::known_keys(trace, place.value, place.scope);
        // The keys of a map may be the members of an enum.
        for (key, _) in place.value.as_object().unwrap_or_default() {
            for option in trace.value_schema(key).map(options).unwrap_or_default() {
                if !names.contains(&option) {
                    names.push(option);
                }
            }
        }
        names.into_iter().map(|name| key_info(&self.document, place, name)).collect()
    }

    /// The kind of the names that are the keys of the map at `path`.
    pub fn kind_of_keys(&self, path: &[Step]) -> Option<AssetKind> {
        locate(&self.document, path)?.rule.filter(|rule| rule.is_in_keys).map(|rule| rule.kind)
    }

    /// The fixed values, such as the members of an enum, that may stand at `path`.
    pub fn options(&self, path: &[Step]) -> Vec<Json> {
        let Some(place) = locate(&self.document, path) else { return Vec::new() };
        let schema = schema_at(&self.document, place);
        if schema.get("type").is_some_and(|kind| kind == "boolean") {
            return vec![true.into(), false.into()];
        }
        options(&schema).into_iter().map(Json::from).collect()
    }

    /// The kind of name that may stand at `path`.
    pub fn kind_of_value(&self, path: &[Step]) -> Option<AssetKind> {
        let place = locate(&self.document, path)?;
        let rule = walk::link_at(&self.document.trace, place.value, place.rule, place.scope);
        rule.map(|rule| rule.kind).or_else(|| self.kind_at(place.value))
    }

    /// The kind of name that the key at the end of `path` is.
    pub fn kind_of_key(&self, path: &[Step]) -> Option<AssetKind> {
        self.kind_at(locate(&self.document, path)?.key?)
    }

    fn kind_at(&self, value: &Value) -> Option<AssetKind> {
        let is_here =
            |span: &Span| span.range() == value.span().range() && span.source().name() == value.span().source().name();
        self.links.iter().find(|link| is_here(&link.span)).map(|link| link.kind)
    }

    /// For a `Modify`, the public parameters of the role or component that stands under the `Reference` beside it.
    fn parameters(&self, place: Place<'_>) -> Option<Vec<KeyInfo>> {
        if place.scope.holder != "Modify" {
            return None;
        }
        let (_, definition) =
            self.catalog.definitions(AssetKind::ROLE, place.owner?.get("Reference")?.as_str()?).pop()?;
        let json =
            self.catalog.packs.file_at(&definition.file.location())?.read_lenient_json(&mut Diagnostics::new())?;
        let mut parameters = Vec::new();
        for (name, parameter) in json.get("Parameters")?.as_object()? {
            let (Some(name), Some(value)) = (name.as_str(), parameter.get("Value")) else { continue };
            if parameter.get("Private").and_then(Value::as_bool) != Some(true) {
                let schema = parameter.get("Description").map(|text| ("description".to_owned(), text.to_json()));
                parameters.push(KeyInfo {
                    name: name.to_owned(),
                    schema: schema.into_iter().collect(),
                    inherited: Some(value.span().clone()),
                    is_written: place.value.get(name).is_some(),
                });
            }
        }
        Some(parameters)
    }
}

impl std::fmt::Debug for Inspection {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_tuple("Inspection").field(&self.document.file).finish()
    }
}

pub(crate) fn locate<'a>(document: &'a Document, path: &[Step]) -> Option<Place<'a>> {
    let Document { json, trace, file_type, .. } = document;
    let scope = walk::scope_of(trace, json, walk::root_scope(*file_type));
    let mut place = Place { value: json, owner: None, key: None, scope, rule: None, inherited: trace.parent(json) };
    for step in path {
        place = match step {
            Step::Index(index) => Place { value: place.value.as_array()?.get(*index)?, inherited: None, ..place },
            Step::Key(name) => {
                let (key, value) = place.value.as_object()?.iter().find(|(key, _)| key.as_str() == Some(name))?;
                Place {
                    value,
                    owner: Some(place.value),
                    key: Some(key),
                    scope: place.scope.inner(key.as_str()?),
                    rule: walk::link_rule(place.scope, name),
                    inherited: place.inherited.and_then(|parent| parent.get(name)),
                }
            }
        };
        place.scope = walk::scope_of(trace, place.value, place.scope);
        place.inherited = trace.parent(place.value).or(place.inherited);
    }
    Some(place)
}

/// What is known about a key of the object at a place.
pub(crate) fn key_info(document: &Document, object: Place<'_>, name: &str) -> KeyInfo {
    let (trace, written) = (&document.trace, object.value.get(name));
    let mut schema = key_schema(document, object.value, name);
    add_missing(&mut schema, written.and_then(|value| trace.value_schema(value)));
    if let Some(meaning) = GLOSSARY.meaning(object.scope, name) {
        schema.entry("description").or_insert(meaning.into());
    }
    let inherited = if name == "Parent" { None } else { object.inherited.and_then(|parent| parent.get(name)) };
    KeyInfo {
        name: name.to_owned(),
        schema,
        inherited: inherited.map(|value| value.span().clone()),
        is_written: written.is_some(),
    }
}

/// What the readers have said about the value at a place, or about its key.
pub(crate) fn schema_at(document: &Document, place: Place<'_>) -> Map<String, Json> {
    let mut schema = document.trace.value_schema(place.value).cloned().unwrap_or_default();
    if let (Some(owner), Some(key)) = (place.owner, place.key.and_then(Value::as_str)) {
        let of_key = key_schema(document, owner, key);
        if owner.get(key).is_some_and(|member| member.span().range() == place.value.span().range()) {
            add_missing(&mut schema, Some(&of_key));
        } else if matches!(document.file_type, FileType::NpcAsset(_)) {
            add_missing(&mut schema, of_key.get("items").and_then(Json::as_object));
        }
    }
    schema
}

/// What the readers have said about a key. A role's key may hold a constant or an expression, and this is the constant.
fn key_schema(document: &Document, object: &Value, key: &str) -> Map<String, Json> {
    let mut schema = document.trace.key_schema(object, key).cloned().unwrap_or_default();
    if document.file_type == FileType::NpcAsset(AssetKind::ROLE)
        && let Some(forms) = schema.remove("anyOf")
    {
        add_missing(&mut schema, forms[0].as_object());
    }
    schema
}

fn add_missing(schema: &mut Map<String, Json>, more: Option<&Map<String, Json>>) {
    for (keyword, value) in more.into_iter().flatten() {
        schema.entry(keyword).or_insert_with(|| value.clone());
    }
}

/// The strings that a schema lists as its only values, or as examples.
pub(crate) fn options(schema: &Map<String, Json>) -> Vec<&str> {
    let listed = schema.get("enum").or_else(|| schema.get("examples")).and_then(Json::as_array);
    listed.into_iter().flatten().filter_map(Json::as_str).collect()
}
