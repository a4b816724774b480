//! The names that are declared inside files, and are not a file's own: benches, categories and the like.

use hylith_content::reading::AssetKind;
use hylith_packs::{Diagnostics, Pack, PackFile, Value};
use rustc_hash::FxHashMap;

use crate::catalog::{json_files, starts_with};
use crate::index::{Definition, Definitions};

const RESOURCE_TYPE: &str = "resource type";
/// The folder below `Server` with the categories of the creative menu and of the player's pocket.
const CATEGORIES: &str = "Item/Category";

/// The names of those kinds.
pub(crate) const KINDS: [&str; 5] = [
    AssetKind::BENCH.name,
    AssetKind::BENCH_CATEGORY.name,
    AssetKind::GATHER_TYPE.name,
    AssetKind::MENU_CATEGORY.name,
    RESOURCE_TYPE,
];

/// The names that an item declares, each with the path of keys to it.
const IN_ITEMS: [(&str, &[&str]); 5] = [
    (AssetKind::BENCH.name, &["BlockType", "Bench", "Id"]),
    (AssetKind::BENCH_CATEGORY.name, &["BlockType", "Bench", "Categories"]),
    (AssetKind::BENCH_CATEGORY.name, &["BlockType", "Bench", "Categories", "Id"]),
    (AssetKind::GATHER_TYPE.name, &["Tool", "Specs", "GatherType"]),
    (RESOURCE_TYPE, &["ResourceTypes", "Id"]),
];

/// Whether a file can declare any.
pub(crate) fn is_source(file: &PackFile) -> bool {
    AssetKind::ITEM.contains_path(file.path()) || starts_with(file.path(), &format!("Server/{CATEGORIES}/"))
}

/// A pack's declared names, by kind.
pub(crate) fn names(pack: &Pack) -> FxHashMap<&'static str, Definitions> {
    let mut names: FxHashMap<_, Definitions> = FxHashMap::default();
    for file in json_files(pack, AssetKind::ITEM.folder).chain(json_files(pack, CATEGORIES)) {
        let Some(json) = file.read_json(&mut Diagnostics::new()) else { continue };
        // A name within another is written with a dot, as in `Blocks.Rocks`.
        let mut add = |kind, outer: Option<&str>, value: &Value| {
            let Some(name) = value.as_str() else { return };
            let name = outer.map_or(name.to_owned(), |outer| format!("{outer}.{name}"));
            let definition = Definition { file: file.clone(), span: Some(value.span().clone()), text: None };
            names.entry(kind).or_default().insert(name, definition);
        };
        if AssetKind::ITEM.contains_path(file.path()) {
            for (kind, path) in IN_ITEMS {
                for value in values_at(&json, path) {
                    add(kind, None, value);
                }
            }
            for category in values_at(&json, &["BlockType", "Bench", "Categories"]) {
                for inner in values_at(category, &["ItemCategories", "Id"]) {
                    add(AssetKind::BENCH_CATEGORY.name, category.get("Id").and_then(Value::as_str), inner);
                }
            }
        } else {
            let own = Value::from_text(json.span().source().span(0..0), file.stem());
            add(AssetKind::MENU_CATEGORY.name, None, &own);
            add(AssetKind::BENCH_CATEGORY.name, None, &own);
            for child in values_at(&json, &["Children", "Id"]) {
                add(AssetKind::MENU_CATEGORY.name, Some(file.stem()), child);
            }
        }
    }
    names
}

/// The values at the end of a path of keys, through every item of the lists on the way.
fn values_at<'a>(json: &'a Value, path: &[&str]) -> Vec<&'a Value> {
    let mut values = vec![json];
    for key in path {
        let members = values.into_iter().filter_map(|value| value.get(key));
        values = members.flat_map(|member| member.as_array().unwrap_or(std::slice::from_ref(member))).collect();
    }
    values
}
