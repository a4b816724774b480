//! Gives every interaction and root an index, and reads each once.
//!
//! A link is an id or an inline object. Following one only hands out an index and queues the asset, so no chain of
//! links, however long, deepens the call stack. Circles are looked for afterwards.

use std::sync::Arc;

use hylith_packs::form::Keys;
use hylith_packs::{AssetType, Diagnostic, Diagnostics, Field, InheritanceBudget, Source, Value, limits};
use hylith_protocol::packets as p;
use rustc_hash::FxHashMap;

use super::pairing::{Link, links};
use super::{Interaction, Interactions, NO_INDEX, Root, sent, shared_keys};
use crate::loader::Loader;
use crate::registry::Registry;
use crate::setup::{CommonFiles, TagNumbers};
use crate::{BlockType, EffectType, StatType, effect};

/// The most interactions, and the most roots. The base game has about 9,200 and 5,700.
const MAX_ASSETS: usize = 1 << 18;
/// The id of an inline asset is cut off at this many characters.
const MAX_ID_LENGTH: usize = 1024;

/// The roots that the game has without a file.
const BUILT_IN_ROOTS: [(&str, &str); 5] = [
    ("*Default_Swap", r#"{"Cooldown": {"Id": "ChangeActiveSlot"}, "Interactions": [{"Type": "ChangeActiveSlot"}]}"#),
    ("*UseNPC", r#"{"Interactions": [{"Type": "UseNPC"}]}"#),
    ("*Simple_Crafting_Default", r#"{"Interactions": [{"Type": "OpenBenchPage"}]}"#),
    ("*Diagram_Crafting_Default", r#"{"Interactions": [{"Type": "OpenBenchPage"}]}"#),
    ("*Structural_Crafting_Default", r#"{"Interactions": [{"Type": "OpenBenchPage"}]}"#),
];

/// The registries that interactions refer to.
pub(super) struct Referred<'a> {
    pub(super) blocks: &'a Registry<BlockType>,
    pub(super) stats: &'a Registry<StatType>,
    /// Inline effects are added to it.
    pub(super) effects: &'a mut Registry<(EffectType, p::EntityEffect)>,
    pub(super) tags: &'a mut TagNumbers,
    pub(super) files: &'a CommonFiles,
}

pub(super) struct Linker<'a> {
    pub(super) referred: Referred<'a>,
    interactions: Numbered,
    roots: Numbered,
    budget: InheritanceBudget,
    /// How many more missing ids get a suggestion.
    suggestions_left: usize,
}

/// The asset in which a link is written.
#[derive(Clone, Copy)]
pub(super) struct Owner<'a> {
    pub(super) id: &'a str,
    pub(super) json: &'a Value,
}

/// The assets of one of the two registries.
struct Numbered {
    kind: AssetType,
    kind_name: &'static str,
    /// By index. One without JSON is missing.
    assets: Vec<(String, Option<Value>)>,
    /// By id in lower case.
    indexes: FxHashMap<String, i32>,
    /// The index of each inline asset, by its file and its offset in that. Children inherit the very same value.
    inline: FxHashMap<(*const Source, usize), i32>,
    /// The indexes of the assets that have yet to be read.
    unread: Vec<i32>,
    /// The ids of the files, for suggestions.
    file_ids: Vec<String>,
}

impl<'a> Linker<'a> {
    /// Loads the files of both registries. With `earlier`, each id keeps its index.
    pub(super) fn new(loader: &mut Loader<'_>, referred: Referred<'a>, earlier: Option<&Interactions>) -> Self {
        let interaction_kind = AssetType::new("interaction", "Item/Interactions")
            .merging(&["Effects", "DamageCalculator", "DamageEffects"])
            .checked_without_parent();
        let root_kind = AssetType::new("root interaction", "Item/RootInteractions").checked_without_parent();
        let mut interactions = Numbered::new(interaction_kind, "interaction");
        let mut roots = Numbered::new(root_kind, "root interaction");
        if let Some(earlier) = earlier {
            for interaction in &earlier.interactions {
                interactions.reserve(&interaction.id);
            }
            for root in &earlier.roots {
                roots.reserve(&root.id);
            }
        }
        for (id, json) in BUILT_IN_ROOTS {
            let json = Value::parse(&Source::new(format!("<built in>/{id}"), json), &mut Diagnostics::new());
            roots.define(id, json);
        }
        for numbered in [&mut interactions, &mut roots] {
            for (id, json) in loader.all_json(&numbered.kind) {
                numbered.define(&id, Some(json));
                numbered.file_ids.push(id);
            }
        }
        // A checker finds suggestions by itself, and only for the files that it reports on.
        let suggestions_left = if loader.packs.options().check { 0 } else { limits::SUGGESTIONS };
        Self { referred, interactions, roots, budget: InheritanceBudget::default(), suggestions_left }
    }

    /// The index of the interaction that a link names or holds. `path` is the way from the owner to the link.
    pub(super) fn interaction(&mut self, owner: Owner<'_>, path: &str, link: Field<'_>) -> i32 {
        self.interactions.follow(owner, path, link, &self.budget, &mut self.suggestions_left)
    }

    /// The same for a link to a root.
    pub(super) fn root(&mut self, owner: Owner<'_>, path: &str, link: Field<'_>) -> i32 {
        self.roots.follow(owner, path, link, &self.budget, &mut self.suggestions_left)
    }

    pub(super) fn built_in_root(&self, id: &str) -> i32 {
        self.roots.indexes.get(&id.to_lowercase()).copied().unwrap_or(NO_INDEX)
    }

    /// The index of the effect that a link names or holds.
    pub(super) fn effect(&mut self, owner: Owner<'_>, path: &str, link: Field<'_>) -> i32 {
        let Some(value) = link.value() else { return NO_INDEX };
        link.links_to("entity effect");
        let Referred { effects, files, .. } = &mut self.referred;
        if value.as_object().is_some() {
            let entry = effect::decode(&inline_id(owner, path, value), &mut Keys::open(link), files);
            return effects.insert(entry) as i32;
        }
        let Some(id) = link.str() else { return NO_INDEX };
        let Some(index) = effects.index(id) else {
            link.report(missing("entity effect", id));
            return NO_INDEX;
        };
        index as i32
    }

    /// Reads all that is queued, and all that it links to in turn.
    pub(super) fn finish(mut self, diagnostics: &mut Diagnostics) -> (Vec<Interaction>, Vec<Root>) {
        let (mut interactions, mut roots) = (FxHashMap::default(), FxHashMap::default());
        loop {
            if let Some((index, id, json)) = self.roots.next_unread() {
                let owner = Owner { id: &id, json: &json };
                let read = |field: Field<'_>| Some(shared_keys::root(&mut self, owner, field.forgiving()));
                roots.extend(json.read(diagnostics, read).map(|root| (index, root)));
            } else if let Some((index, id, json)) = self.interactions.next_unread() {
                let owner = Owner { id: &id, json: &json };
                let read = |field: Field<'_>| Some(sent::decode(&mut self, owner, field.forgiving()));
                interactions.extend(json.read(diagnostics, read).map(|interaction| (index, interaction)));
            } else {
                break;
            }
        }
        let mut all_interactions = Vec::with_capacity(self.interactions.assets.len());
        for (index, (id, _)) in (0..).zip(&self.interactions.assets) {
            all_interactions.push(interactions.remove(&index).unwrap_or_else(|| sent::missing(id)));
        }
        let mut all_roots = Vec::with_capacity(self.roots.assets.len());
        for (index, (id, _)) in (0..).zip(&self.roots.assets) {
            all_roots.push(roots.remove(&index).unwrap_or_else(|| shared_keys::empty_root(id)));
        }
        for index in close_a_circle(&all_interactions) {
            let (id, json) = &self.interactions.assets[index];
            let mut finding = Diagnostic::warning(
                "reference-cycle",
                format!("the interaction `{id}` leads back to itself, which no client can load; it does nothing"),
            );
            if let Some(json) = json {
                finding = finding.at(json.span());
            }
            diagnostics.push(finding.with_help("remove the link that closes the circle, or use `Repeat`"));
            all_interactions[index] = sent::missing(id);
        }
        (all_interactions, all_roots)
    }
}

impl Numbered {
    fn new(kind: AssetType, kind_name: &'static str) -> Self {
        let (assets, indexes, inline, unread, file_ids) = Default::default();
        Self { kind, kind_name, assets, indexes, inline, unread, file_ids }
    }

    /// The index of an id, which is new if the id is.
    fn reserve(&mut self, id: &str) -> i32 {
        let next = self.assets.len() as i32;
        let index = *self.indexes.entry(id.to_lowercase()).or_insert(next);
        if index == next {
            self.assets.push((id.to_owned(), None));
        }
        index
    }

    fn define(&mut self, id: &str, json: Option<Value>) -> i32 {
        let index = self.reserve(id);
        self.assets[index as usize] = (id.to_owned(), json);
        self.unread.push(index);
        index
    }

    fn json_of(&self, id: &str) -> Option<&Value> {
        self.assets[*self.indexes.get(&id.to_lowercase())? as usize].1.as_ref()
    }

    fn next_unread(&mut self) -> Option<(i32, String, Value)> {
        while let Some(index) = self.unread.pop() {
            if let (id, Some(json)) = &self.assets[index as usize] {
                return Some((index, id.clone(), json.clone()));
            }
        }
        None
    }

    fn follow(
        &mut self,
        owner: Owner<'_>,
        path: &str,
        link: Field<'_>,
        budget: &InheritanceBudget,
        suggestions_left: &mut usize,
    ) -> i32 {
        let Some(value) = link.value() else { return NO_INDEX };
        link.links_to(self.kind_name);
        if self.assets.len() >= MAX_ASSETS {
            link.report(Diagnostic::error("limit", format!("there may be at most {MAX_ASSETS} {}s", self.kind_name)));
            return NO_INDEX;
        }
        if value.as_object().is_none() {
            let Some(id) = link.str() else { return NO_INDEX };
            if self.json_of(id).is_none() {
                link.report(self.missing(id, suggestions_left));
            }
            return self.reserve(id);
        }

        let place = (Arc::as_ptr(value.span().source()), value.span().range().start);
        if let Some(&index) = self.inline.get(&place) {
            return index;
        }
        let mut json = value.clone();
        link.get("Parent").links_to(self.kind_name);
        if let Some(parent_id) = link.get("Parent").str() {
            match self.json_of(parent_id) {
                Some(parent) => match budget.spend(parent.decoded_size(), "inline interactions") {
                    Ok(()) => json = self.kind.inherit(&[], parent, value),
                    Err(finding) => link.get("Parent").report(*finding),
                },
                None => link.get("Parent").report(self.missing(parent_id, suggestions_left)),
            }
        }
        let mut id = inline_id(owner, path, value);
        if self.json_of(&id).is_some() {
            // An item and its block, or a root and an interaction, can have the same id and the same keys.
            id = format!("{id}_{}", self.inline.len());
        }
        let index = self.define(&id, Some(json));
        self.inline.insert(place, index);
        index
    }

    fn missing(&self, id: &str, suggestions_left: &mut usize) -> Diagnostic {
        let finding = missing(self.kind_name, id);
        if *suggestions_left == 0 {
            return finding;
        }
        *suggestions_left -= 1;
        finding.with_suggestion(id, self.file_ids.iter().map(String::as_str))
    }
}

pub(super) fn missing(kind: &str, id: &str) -> Diagnostic {
    Diagnostic::error("missing-reference", format!("no pack has the {kind} `{id}`")).about_absent(kind, id)
}

/// The id that the game gives an inline asset. One that the owner has inherited is named after the file that it is in.
fn inline_id(owner: Owner<'_>, path: &str, value: &Value) -> String {
    let (own, inline) = (owner.json.span(), value.span());
    let is_inherited = !Arc::ptr_eq(own.source(), inline.source()) || !own.range().contains(&inline.range().start);
    let file_name = inline.source().name().rsplit(['/', '\\']).next().unwrap_or_default();
    let owner_id = if is_inherited { file_name.rsplit_once('.').map_or(file_name, |(stem, _)| stem) } else { owner.id };
    format!("*{owner_id:.MAX_ID_LENGTH$}_{path:.MAX_ID_LENGTH$}")
}

/// The interactions with a link back to one from which they were reached. Without their links there is no circle.
fn close_a_circle(interactions: &[Interaction]) -> Vec<usize> {
    #[derive(Clone, Copy, PartialEq)]
    enum Visit {
        NotYet,
        InProgress,
        Done,
    }
    let children = |index: usize| -> Vec<usize> {
        let own = links(&interactions[index].sent).into_iter().filter_map(|link| match link {
            Link::Interaction(child) => usize::try_from(child).ok(),
            Link::Root(_) => None,
        });
        own.collect()
    };
    let (mut visits, mut closing) = (vec![Visit::NotYet; interactions.len()], Vec::new());
    for first in 0..interactions.len() {
        if visits[first] != Visit::NotYet {
            continue;
        }
        visits[first] = Visit::InProgress;
        let mut stack = vec![(first, children(first))];
        while let Some((index, unvisited)) = stack.last_mut() {
            match unvisited.pop() {
                None => {
                    visits[*index] = Visit::Done;
                    stack.pop();
                }
                Some(child) if visits[child] == Visit::InProgress => {
                    closing.push(*index);
                    unvisited.clear();
                }
                Some(child) if visits[child] == Visit::NotYet => {
                    visits[child] = Visit::InProgress;
                    stack.push((child, children(child)));
                }
                Some(_) => {}
            }
        }
    }
    closing
}
