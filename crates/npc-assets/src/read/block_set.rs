//! Reads block sets.

use std::sync::Arc;

use fixedbitset::FixedBitSet;
use hylith_content::{BlockType, Content};
use hylith_packs::{Diagnostic, Value};
use hylith_voxel::BlockId;
use rustc_hash::{FxHashMap, FxHashSet};

use super::context::Context;
use super::forms::{flag, list, name, text};
use super::keys::{Form, object};
use super::kind::Kind;
use super::nesting::{self, names};
use super::tables::{self, Reader, common_keys};
use crate::{BlockSet, Table, Unusable, limits};

/// A block set, and what limits its worth.
pub(crate) struct ResolvedSet {
    pub(super) set: Arc<BlockSet>,
    /// The first block that it names and that no pack has.
    pub(super) absent_block: Option<String>,
    /// Whether it is the starter pack's.
    pub(super) is_stand_in: bool,
}

#[derive(Clone)]
pub(crate) struct Definition {
    parent: Option<Value>,
    /// Those of the files that it extends by `super`, and then its own.
    steps: Vec<Arc<Step>>,
    is_stand_in: bool,
}

/// What one file does to a set. Each pair is what is added and what is removed.
struct Step {
    includes_all: bool,
    /// Names of blocks, of block groups and of hitboxes.
    names: [[Vec<Value>; 3]; 2],
    categories: [Vec<Vec<String>>; 2],
}

pub(super) fn load(reader: &mut Reader<'_>, context: &Context, content: &Content) -> Table<ResolvedSet> {
    let asset_type = Kind::BLOCK_SET.asset_type().without_parents();
    // The files come in load order, so this holds what `super` means.
    let mut latest: FxHashMap<String, Definition> = FxHashMap::default();
    let assets = reader.packs.load(&asset_type, &mut reader.diagnostics, |id, file| {
        tables::check_id(id, file, context);
        let mut definition = form().read(file)?;
        if let Some(parent) = definition.parent.take_if(|name| name.as_str() == Some("super")) {
            let Some(earlier) = latest.get(&id.to_lowercase()) else {
                let finding = Diagnostic::error("missing-parent", format!("no earlier pack has the block set `{id}`"));
                file.report(finding.at(parent.span()).about_absent(Kind::BLOCK_SET.name, id));
                return None;
            };
            if earlier.steps.len() > limits::CHAIN {
                let message = format!("more than {} files extend the block set `{id}`", limits::CHAIN);
                file.report(Diagnostic::error("limit", message).at(parent.span()).with_help("merge some of them"));
                return None;
            }
            definition.parent.clone_from(&earlier.parent);
            definition.steps.splice(..0, earlier.steps.iter().cloned());
        }
        latest.insert(id.to_lowercase(), definition.clone());
        Some(definition)
    });
    let definitions = tables::table(Kind::BLOCK_SET, assets, |asset| {
        let is_stand_in = tables::is_built_in(&asset);
        Arc::new(Definition { is_stand_in, ..asset.value })
    });
    let blocks = Blocks::new(content);
    for definition in definitions.iter() {
        definition.steps.iter().for_each(|step| blocks.mention(step, context));
        if let Some(parent) = &definition.parent {
            let id = parent.as_str().unwrap_or_default();
            if definitions.index().find(id).is_none() {
                let finding = Diagnostic::error("missing-parent", format!("no pack has the block set `{id}`"));
                let finding = finding.at(parent.span()).about_absent(Kind::BLOCK_SET.name, id);
                reader.diagnostics.push(finding.with_help(context.missing_asset_help));
            } else {
                context.mention_wanted(Kind::BLOCK_SET, Some(parent), true);
            }
        }
    }
    nesting::resolve(Kind::BLOCK_SET, &definitions, &mut reader.diagnostics, links, |id, definition, mut linked| {
        let parent: Option<Arc<ResolvedSet>> = linked.pop().transpose().map_err(|reason| match reason {
            Unusable::Missing => {
                let id = definition.parent.as_ref().and_then(Value::as_str).unwrap_or_default();
                Unusable::NotAtHand { kind: Kind::BLOCK_SET.name, id: id.to_owned() }
            }
            other => other,
        })?;
        let mut included = definition.steps.iter().flat_map(|step| &step.names[0][0]).filter_map(Value::as_str);
        let absent_block = included.find(|name| !nesting::is_pattern(name) && blocks.place(name).is_none());
        let mut members = parent.as_ref().map(|parent| parent.set.members.clone()).unwrap_or_default();
        definition.steps.iter().for_each(|step| blocks.apply(step, &mut members));
        Ok(Arc::new(ResolvedSet {
            set: Arc::new(BlockSet { name: id.to_owned(), members }),
            absent_block: absent_block.map(str::to_owned),
            is_stand_in: definition.is_stand_in || parent.is_some_and(|parent| parent.is_stand_in),
        }))
    })
}

fn links(definition: &Definition) -> Vec<&Value> {
    definition.parent.iter().collect()
}

pub(crate) fn form() -> impl Form<Value = Definition> {
    object(|keys| {
        common_keys(keys);
        let parent = keys.at("Parent").present().filter(|&field| name().read(field).is_some());
        let includes_all = keys.or("IncludeAll", flag(), false, "whether it starts with every block");
        let mut named = |key, meaning| names(keys, key, meaning, |_, _| {});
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
            categories.map(|(key, meaning)| keys.optional(key, list(list(text())), meaning).unwrap_or_default());
        let parent = parent.and_then(|field| field.value().cloned());
        Some(Definition { parent, steps: vec![Arc::new(Step { includes_all, names, categories })], is_stand_in: false })
    })
}

/// The blocks in the order of their indexes, up to the last that packs define. A reload leaves placeholders among them.
struct Blocks<'a> {
    content: &'a Content,
    all: Vec<&'a BlockType>,
    groups: FxHashSet<&'a str>,
}

impl<'a> Blocks<'a> {
    fn new(content: &'a Content) -> Self {
        let all = (0..content.block_names().count() as u32).map(|index| content.block(BlockId(index)));
        let mut all: Vec<_> = all.collect();
        all.truncate(all.iter().rposition(|block| !block.is_placeholder).map_or(0, |last| last + 1));
        Self { content, groups: all.iter().filter_map(|block| block.group.as_deref()).collect(), all }
    }

    fn place(&self, name: &str) -> Option<usize> {
        Some(self.content.block_id(name)?.0 as usize)
            .filter(|&place| self.all.get(place).is_some_and(|block| !block.is_placeholder))
    }

    fn mention(&self, step: &Step, context: &Context) {
        for (kind, list) in step.names.iter().flat_map(|lists| KINDS.into_iter().zip(lists)) {
            for (value, name) in list.iter().filter_map(|value| Some((value, value.as_str()?))) {
                let is_found = match kind {
                    _ if nesting::is_pattern(name) => continue,
                    Kind::BLOCK => self.place(name).is_some(),
                    Kind::HITBOX => self.content.hitbox_id(name).is_some(),
                    _ => self.groups.contains(name),
                };
                context.mention_wanted(kind, Some(value), is_found);
            }
        }
    }

    fn apply(&self, step: &Step, members: &mut FixedBitSet) {
        let blocks = || self.all.iter().enumerate().filter(|(_, block)| !block.is_placeholder);
        members.grow(self.all.len());
        if step.includes_all {
            members.extend(blocks().map(|(place, _)| place));
        }
        for (lists, is_member) in step.names.iter().zip([true, false]) {
            for (kind, list) in KINDS.into_iter().zip(lists) {
                let property = |(place, block): (usize, &&'a BlockType)| match kind {
                    Kind::BLOCK => Some((place, &*block.name)),
                    Kind::HITBOX => Some((place, &*self.content.hitbox(block.hitbox).name)),
                    _ => Some((place, block.group.as_deref()?)),
                };
                for name in list.iter().filter_map(Value::as_str) {
                    if kind != Kind::BLOCK || nesting::is_pattern(name) {
                        nesting::mark(members, name, is_member, blocks().filter_map(property));
                    } else if let Some(place) = self.place(name) {
                        members.set(place, is_member);
                    }
                }
            }
        }
        for (lists, is_member) in step.categories.iter().zip([true, false]) {
            for (first, others) in lists.iter().filter_map(|list| list.split_first()) {
                let is_chosen = |own: &[String]| own.contains(first) && !others.iter().any(|other| own.contains(other));
                let chosen = blocks().filter(|(_, block)| is_chosen(&block.categories));
                chosen.for_each(|(place, _)| members.set(place, is_member));
            }
        }
    }
}

/// What each of a step's three lists of names holds.
const KINDS: [Kind; 3] = [Kind::BLOCK, Kind::BLOCK_GROUP, Kind::HITBOX];
