//! Block sets: named sets of block types, which spawn rules, tools and support rules refer to.

use std::sync::Arc;

use fixedbitset::FixedBitSet;
use hylith_packs::form::{Form, boolean, list, non_empty_string, object, string};
use hylith_packs::{Assets, Diagnostic, Diagnostics, Packs, Table, Unusable, Value};
use hylith_voxel::BlockId;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::placeholder::GrowingRegistry;
use crate::reading::{self, AssetKind, Reference, ReferenceStatus, common_keys, sets};
use crate::registry::Registry;
use crate::{BlockType, Hitbox};

/// A named set of blocks.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct BlockSet {
    /// The asset's id.
    pub name: String,
    /// The first block that it includes by name and that no pack has.
    pub missing_block: Option<String>,
    /// Whether it is, or builds on, a set of the starter pack. The base game's set of that name may differ.
    pub is_from_starter_pack: bool,
    members: FixedBitSet,
}

impl BlockSet {
    /// A set without members.
    pub fn empty(name: String) -> Self {
        Self { name, missing_block: None, is_from_starter_pack: false, members: FixedBitSet::new() }
    }

    /// Whether the block is a member. A placeholder is not.
    pub fn contains(&self, block: BlockId) -> bool {
        self.members.contains(block.0 as usize)
    }

    /// Whether it has no members.
    pub fn is_empty(&self) -> bool {
        self.members.is_clear()
    }

    /// The JSON Schema of a block set's file.
    pub fn schema() -> serde_json::Value {
        form().schema()
    }
}

/// A block set as its files describe it, before its parent is resolved.
#[derive(Clone)]
struct Definition {
    parent: Option<Value>,
    /// One layer for each earlier file that it extends with `"Parent": "super"`, and then its own.
    layers: Vec<Arc<Layer>>,
    is_from_starter_pack: bool,
}

/// What one file does to a set. In each pair, the first half is included and then the second is excluded.
struct Layer {
    includes_all: bool,
    /// Names of blocks, of block groups and of hitboxes.
    names: [[Vec<Value>; 3]; 2],
    categories: [Vec<Vec<String>>; 2],
}

/// Loads every block set. The references are only recorded for a checker.
pub(crate) fn load(
    packs: &Packs,
    blocks: &GrowingRegistry<BlockType>,
    hitboxes: &Registry<Hitbox>,
    all_diagnostics: &mut Diagnostics,
) -> (Table<BlockSet>, Vec<Reference>) {
    let mut diagnostics = Diagnostics::new();
    let definitions = reading::table(AssetKind::BLOCK_SET, load_definitions(packs, &mut diagnostics), |asset| {
        Arc::new(Definition { is_from_starter_pack: reading::is_built_in(&asset), ..asset.value })
    });
    let blocks = BlockList::new(blocks, hitboxes);
    let mut references = Vec::new();
    for definition in definitions.iter() {
        if packs.is_examined() {
            references.extend(definition.layers.iter().flat_map(|layer| blocks.references(layer)));
        }
        let Some(parent) = &definition.parent else { continue };
        let id = parent.as_str().unwrap_or_default();
        if definitions.index().find(id).is_none() {
            let finding = Diagnostic::error("missing-parent", format!("no pack has the block set `{id}`"));
            let finding = finding.at(parent.span()).about_absent(AssetKind::BLOCK_SET.name, id);
            diagnostics.push(finding.with_help(packs.missing_asset_help()));
        } else if packs.is_examined() {
            references.push(Reference {
                kind: AssetKind::BLOCK_SET,
                name: parent.clone(),
                status: ReferenceStatus::Found,
            });
        }
    }
    let build = |id: &str, definition: &Definition, mut parents: Vec<sets::Resolved<BlockSet>>| {
        let parent = match parents.pop().transpose() {
            Ok(parent) => parent,
            Err(Unusable::Missing) => {
                let id = definition.parent.as_ref().and_then(Value::as_str).unwrap_or_default();
                return Err(Unusable::NeedsMissingAsset { kind: AssetKind::BLOCK_SET.name, id: id.to_owned() });
            }
            Err(other) => return Err(other),
        };
        Ok(Arc::new(blocks.build(id, definition, parent.as_deref())))
    };
    let table = sets::resolve(AssetKind::BLOCK_SET, &definitions, &mut diagnostics, links, build);
    let mut diagnostics: Vec<_> = diagnostics.into_iter().collect();
    if !packs.is_examined() {
        packs.shorten_for_log(&mut diagnostics);
    }
    all_diagnostics.extend(diagnostics);
    (table, references)
}

/// Reads the files. A set's `Parent` names a set to start from and inherits no keys, so it is handled here.
fn load_definitions(packs: &Packs, diagnostics: &mut Diagnostics) -> Assets<Definition> {
    use hylith_packs::limits::CHAIN_LENGTH;
    // Files arrive in load order, so the latest definition of an id is the one that `super` means.
    let mut latest: FxHashMap<String, Definition> = FxHashMap::default();
    packs.load(&AssetKind::BLOCK_SET.asset_type().without_parents(), diagnostics, |id, file| {
        reading::check_id(id, file, packs.is_examined());
        let mut definition = form().read(file)?;
        if let Some(parent) = definition.parent.take_if(|name| name.as_str() == Some("super")) {
            let Some(earlier) = latest.get(&id.to_lowercase()) else {
                let finding = Diagnostic::error("missing-parent", format!("no earlier pack has the block set `{id}`"));
                file.report(finding.at(parent.span()).about_absent(AssetKind::BLOCK_SET.name, id));
                return None;
            };
            if earlier.layers.len() > CHAIN_LENGTH {
                let message = format!("more than {CHAIN_LENGTH} files extend the block set `{id}`");
                file.report(Diagnostic::error("limit", message).at(parent.span()).with_help("merge some of them"));
                return None;
            }
            definition.parent.clone_from(&earlier.parent);
            definition.layers.splice(..0, earlier.layers.iter().cloned());
        }
        latest.insert(id.to_lowercase(), definition.clone());
        Some(definition)
    })
}

fn links(definition: &Definition) -> Vec<&Value> {
    definition.parent.iter().collect()
}

fn form() -> impl Form<Value = Definition> {
    object(|keys| {
        common_keys(keys);
        let parent = keys.at("Parent").present().filter(|&field| non_empty_string().read(field).is_some());
        let includes_all = keys.or("IncludeAll", boolean(), false, "whether it starts with every block");
        let mut named = |key, meaning| sets::name_list(keys, key, meaning, |_, _| {});
        let names = [
            [
                named("IncludeBlockTypes", "the blocks that are added; `*` and `?` are wild"),
                named("IncludeBlockGroups", "the values of `Group` whose blocks are added"),
                named("IncludeHitboxTypes", "the hitboxes whose blocks are added"),
            ],
            [
                named("ExcludeBlockTypes", "the blocks that are then removed; `*` and `?` are wild"),
                named("ExcludeBlockGroups", "the values of `Group` whose blocks are then removed"),
                named("ExcludeHitboxTypes", "the hitboxes whose blocks are then removed"),
            ],
        ];
        let categories = [
            ("IncludeCategories", "each list adds the blocks in its first item category and in none of its others"),
            ("ExcludeCategories", "each list removes the blocks in its first item category and in none of its others"),
        ];
        let categories =
            categories.map(|(key, meaning)| keys.optional(key, list(list(string())), meaning).unwrap_or_default());
        let parent = parent.and_then(|field| field.value().cloned());
        Some(Definition {
            parent,
            layers: vec![Arc::new(Layer { includes_all, names, categories })],
            is_from_starter_pack: false,
        })
    })
}

/// The blocks in the order of their indexes, up to the last that packs define. A reload leaves placeholders among them.
struct BlockList<'a> {
    registry: &'a GrowingRegistry<BlockType>,
    hitboxes: &'a Registry<Hitbox>,
    all: Vec<&'a BlockType>,
    groups: FxHashSet<&'a str>,
}

impl<'a> BlockList<'a> {
    fn new(registry: &'a GrowingRegistry<BlockType>, hitboxes: &'a Registry<Hitbox>) -> Self {
        let mut all: Vec<_> = (0..registry.len()).map(|index| registry.get(index)).collect();
        all.truncate(all.iter().rposition(|block| !block.is_placeholder).map_or(0, |last| last + 1));
        Self { registry, hitboxes, groups: all.iter().filter_map(|block| block.group.as_deref()).collect(), all }
    }

    fn build(&self, id: &str, definition: &Definition, parent: Option<&BlockSet>) -> BlockSet {
        let mut included = definition.layers.iter().flat_map(|layer| &layer.names[0][0]).filter_map(Value::as_str);
        let missing_block = included.find(|name| !sets::is_pattern(name) && self.position(name).is_none());
        let mut members = parent.map(|parent| parent.members.clone()).unwrap_or_default();
        for layer in &definition.layers {
            self.apply(layer, &mut members);
        }
        BlockSet {
            name: id.to_owned(),
            missing_block: missing_block.map(str::to_owned),
            is_from_starter_pack: definition.is_from_starter_pack || parent.is_some_and(|set| set.is_from_starter_pack),
            members,
        }
    }

    /// The index of a block that a pack defines.
    fn position(&self, name: &str) -> Option<usize> {
        let position = self.registry.index(name)? as usize;
        if self.all.get(position)?.is_placeholder { None } else { Some(position) }
    }

    fn references(&self, layer: &Layer) -> Vec<Reference> {
        let mut references = Vec::new();
        for (kind, list) in layer.names.iter().flat_map(|lists| LIST_KINDS.into_iter().zip(lists)) {
            for (value, name) in list.iter().filter_map(|value| Some((value, value.as_str()?))) {
                let is_found = match kind {
                    _ if sets::is_pattern(name) => continue,
                    AssetKind::BLOCK => self.position(name).is_some(),
                    AssetKind::HITBOX => self.hitboxes.index(name).is_some(),
                    _ => self.groups.contains(name),
                };
                let status = if is_found { ReferenceStatus::Found } else { ReferenceStatus::MissingOptional };
                references.push(Reference { kind, name: value.clone(), status });
            }
        }
        references
    }

    fn apply(&self, layer: &Layer, members: &mut FixedBitSet) {
        let blocks = || self.all.iter().enumerate().filter(|(_, block)| !block.is_placeholder);
        members.grow(self.all.len());
        if layer.includes_all {
            members.extend(blocks().map(|(position, _)| position));
        }
        for (lists, is_member) in layer.names.iter().zip([true, false]) {
            for (kind, list) in LIST_KINDS.into_iter().zip(lists) {
                let property = |(position, block): (usize, &&'a BlockType)| match kind {
                    AssetKind::BLOCK => Some((position, &*block.name)),
                    AssetKind::HITBOX => Some((position, &*self.hitboxes.get(block.hitbox.0)?.name)),
                    _ => Some((position, block.group.as_deref()?)),
                };
                for name in list.iter().filter_map(Value::as_str) {
                    if kind != AssetKind::BLOCK || sets::is_pattern(name) {
                        sets::set_matching(members, name, is_member, blocks().filter_map(property));
                    } else if let Some(position) = self.position(name) {
                        members.set(position, is_member);
                    }
                }
            }
        }
        for (lists, is_member) in layer.categories.iter().zip([true, false]) {
            for (first, others) in lists.iter().filter_map(|list| list.split_first()) {
                let is_chosen = |own: &[String]| own.contains(first) && !others.iter().any(|other| own.contains(other));
                for (position, block) in blocks() {
                    if is_chosen(&block.categories) {
                        members.set(position, is_member);
                    }
                }
            }
        }
    }
}

/// The kind of name in each of a layer's three lists.
const LIST_KINDS: [AssetKind; 3] = [AssetKind::BLOCK, AssetKind::BLOCK_GROUP, AssetKind::HITBOX];
