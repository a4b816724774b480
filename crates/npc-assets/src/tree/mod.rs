//! A role's behaviour, compiled: its instructions with every component expanded and every expression evaluated.
//!
//! All NPCs of a role share one [`Tree`], which never changes. What an NPC remembers is kept apart, under the
//! [`NodeId`] of the part that remembers it, or under the [`Name`] of a slot, a flag or a timer.
//!
//! Each variant of the enums here is named after the `Type` that packs write, and each field after its key. Times are
//! seconds and lengths are blocks. Angles are radians, though packs write degrees.
#![allow(missing_docs, reason = "variants and fields are named after the types and keys of the packs")]

mod action;
mod evaluator;
mod instruction;
mod motion;
mod sensor;
mod settings;

use std::sync::Arc;

pub use action::*;
pub use evaluator::*;
use hylith_content::reading::AssetKind;
use hylith_content::{Content, InlineRoot};
use hylith_packs::{Span, Value};
pub use instruction::*;
pub use motion::*;
pub use sensor::*;
pub use settings::*;

/// The number of one instruction, sensor, filter, action or motion. Each part is numbered before the parts in it.
pub type NodeId = u32;
/// A position in one of a tree's [`Names`].
pub type Name = u16;
/// The least and the greatest value. A draw from it is uniform.
pub type Range = [f64; 2];

/// All that a role does.
#[derive(Debug, Default)]
#[non_exhaustive]
pub struct Tree {
    pub instructions: Vec<Instruction>,
    pub interaction_instruction: Option<Instruction>,
    pub death_instruction: Option<Instruction>,
    /// In the order in which they run.
    pub transitions: Vec<Transition>,
    pub state_evaluator: Option<StateEvaluator>,
    pub combat_evaluator: Option<CombatEvaluator>,
    pub settings: Settings,

    pub start_state: State,
    pub busy_states: Vec<StatePattern>,
    /// Every state that the role names. No other can be set from outside.
    pub known_states: Vec<State>,
    pub states: Names,
    /// The first is the role's `DefaultSubState`.
    pub sub_states: Names,
    /// One entry for each copy of a component that has states of its own.
    pub local_states: Vec<LocalStates>,
    pub target_slots: Names,
    pub position_slots: Names,
    pub flags: Names,
    pub timers: Names,
    pub alarms: Names,
    /// The messages that it has a `Beacon` sensor for.
    pub messages: Names,
    /// The events that it has a sensor for.
    pub listeners: Vec<Listener>,
    /// The greatest range at which a sensor looks for players.
    pub player_range: f64,
    /// Whether it is hostile to players, and has an attack.
    pub attacks_players: bool,

    /// What each part is and where it is written, by its [`NodeId`].
    pub nodes: Vec<NodeInfo>,
    /// The parts of the types that Hylith does not run itself: those of the game's that it lacks, and those of plugins.
    pub plugin_nodes: Vec<NodeId>,
    /// The assets that it names.
    pub uses: Vec<AssetUse>,
    /// The mistakes for which parts were left out, each as a line of text.
    pub faults: Vec<String>,
}

/// The distinct names of one kind in a tree.
#[derive(Debug, Default)]
pub struct Names(Vec<Box<str>>);

/// A main state and a sub-state.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct State {
    pub main: Name,
    pub sub: Name,
}

/// A main state, in one of its sub-states or in any.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct StatePattern {
    pub main: Name,
    pub sub: Option<Name>,
}

/// The private states of one copy of a component. Their names are among the tree's sub-states.
#[derive(Clone, Copy, Debug)]
pub struct LocalStates {
    pub default: Name,
    pub reset_on_state_change: bool,
}

/// What a part of a tree is, for explanations.
#[derive(Clone, Debug)]
pub struct NodeInfo {
    pub class: Class,
    /// The object in which it is written.
    pub span: Span,
    /// Its `Type`. For an instruction it is its `Name` or its `Tag`, if it has one.
    pub label: Option<Value>,
    /// Whether Hylith runs its type.
    pub(crate) is_built_in: bool,
}

/// The kinds of part.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Class {
    Instruction,
    Sensor,
    Filter,
    Action,
    BodyMotion,
    HeadMotion,
}

/// A place where a tree names an asset.
#[derive(Clone, Debug)]
pub struct AssetUse {
    pub kind: AssetKind,
    /// The id as it is written, with its place.
    pub name: Value,
    /// Whether a pack has it. This is `None` for the kinds that only a [`Content`] knows.
    pub(crate) is_found: Option<bool>,
}

/// A part of a type that Hylith does not run itself.
#[derive(Debug)]
#[non_exhaustive]
pub struct Custom {
    /// Its `Type`.
    pub type_name: String,
    /// Its keys, with every `Compute` evaluated.
    pub keys: serde_json::Value,
}

/// A root interaction that a tree names or holds.
#[derive(Clone, Debug)]
pub enum RootLink {
    Id(Arc<str>),
    Inline(InlineRoot),
}

/// The root for each variable of an attack.
pub type Variables = Arc<[(String, RootLink)]>;

impl Tree {
    /// The state of these names, if the role has it. With no sub-state it is the default one.
    pub fn find_state(&self, main: &str, sub: Option<&str>) -> Option<State> {
        let sub = sub.map_or(Some(0), |sub| self.sub_states.find(sub))?;
        let state = State { main: self.states.find(main)?, sub };
        (sub == 0 || self.known_states.contains(&state)).then_some(state)
    }

    /// A state as packs write it: `Main`, or `Main.Sub`.
    pub fn state_name(&self, main: Name, sub: Option<Name>) -> String {
        match sub {
            Some(sub) => format!("{}.{}", self.states.get(main), self.sub_states.get(sub)),
            None => self.states.get(main).to_owned(),
        }
    }

    /// The assets that it names and that no pack has.
    pub fn missing_assets<'a>(&'a self, content: &'a Content) -> impl Iterator<Item = &'a AssetUse> {
        self.uses.iter().filter(|used| !used.is_found(content))
    }
}

impl Names {
    /// The position of a name. Letter case counts.
    pub fn find(&self, name: &str) -> Option<Name> {
        self.0.iter().position(|own| **own == *name).map(|position| position as Name)
    }

    /// The name at a position, or an empty one.
    pub fn get(&self, name: Name) -> &str {
        self.0.get(usize::from(name)).map_or("", |name| name)
    }

    /// All names, in the order of their positions.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = &str> {
        self.0.iter().map(|name| &**name)
    }

    /// The position of a name, which is added if it is new. It gives `None` if there is no room for another.
    pub(crate) fn add(&mut self, name: &str) -> Option<Name> {
        if self.find(name).is_none() && self.0.len() < crate::limits::NAMES {
            self.0.push(name.into());
        }
        self.find(name)
    }
}

impl StatePattern {
    pub fn matches(self, state: State) -> bool {
        self.main == state.main && self.sub.is_none_or(|sub| sub == state.sub)
    }
}

impl NodeInfo {
    /// Its type, or an instruction's name. It may be empty.
    pub fn label(&self) -> &str {
        self.label.as_ref().and_then(Value::as_str).unwrap_or_default()
    }

    /// Its file's name, without the folders, and its line.
    pub fn place(&self) -> String {
        let file = self.span.source().name().rsplit(['/', '\\']).next().unwrap_or_default();
        format!("{file}:{}", self.span.position().0)
    }
}

impl Class {
    /// What messages call it.
    pub fn name(self) -> &'static str {
        match self {
            Self::Instruction => "instruction",
            Self::Sensor => "sensor",
            Self::Filter => "filter",
            Self::Action => "action",
            Self::BodyMotion => "body motion",
            Self::HeadMotion => "head motion",
        }
    }
}

impl AssetUse {
    /// The id.
    pub fn id(&self) -> &str {
        self.name.as_str().unwrap_or_default()
    }

    /// Whether a pack has the asset.
    pub fn is_found(&self, content: &Content) -> bool {
        let (id, interactions) = (self.id(), content.interactions());
        match self.kind {
            crate::kinds::ROOT => {
                let root = interactions.root_index(id).and_then(|index| interactions.root(index));
                root.is_some_and(|root| !root.sent.interactions.is_empty() || !root.tags.is_empty())
            }
            crate::kinds::ITEM => content.item(id).is_some(),
            crate::kinds::EFFECT => content.effect(id).is_some(),
            crate::kinds::STAT => content.stat_id(id).is_some(),
            crate::kinds::DROP_LIST => content.has_drop_list(id),
            AssetKind::MODEL => content.model(id).is_some(),
            _ => self.is_found.unwrap_or(true),
        }
    }
}

impl RootLink {
    /// The index of the root.
    pub fn index(&self, content: &Content) -> Option<i32> {
        match self {
            Self::Id(id) => content.interactions().root_index(id),
            Self::Inline(root) => content.interactions().inline_root(*root),
        }
    }
}
