//! The compiler's state, and what reading any instruction, sensor, filter, action or motion has in common.

use hylith_packs::{Diagnostic, Diagnostics, Field, Value};
use serde_json::{Map, Value as Json};

use super::component::ComponentCopy;
use super::states::StateUses;
use super::{Library, Scrutiny};
use crate::read::role::Scope;
use crate::tree::{Class, Custom, NodeId, NodeInfo, Tree};
use crate::{Role, limits};

/// What is built up while one role is read.
pub(super) struct Compiler {
    pub(super) tree: Tree,
    pub(super) scrutiny: Scrutiny,
    pub(super) visits: usize,
    /// The main state of the nearest `State` sensor, to which `.Sub` belongs.
    pub(super) enclosing_state: Option<String>,
    /// What the sensor of the present instruction can give to its actions and motions.
    pub(super) provided: Provided,
    pub(super) state_uses: StateUses,
    /// The main state under which the `CombatActionEvaluator` sensors are.
    pub(super) combat_state: Option<String>,
    /// The instructions of the `Type` `Reference`, by name.
    pub(super) definitions: Vec<(String, Value)>,
    pub(super) attack_roots: Vec<Value>,
    /// Set while a decoder is run to build the schema. It holds the schema of each key that was asked for.
    pub(super) description: Option<Map<String, Json>>,
}

/// What a sensor can give, or what an action or a motion needs.
#[derive(Clone, Copy, Default)]
pub(super) struct Provided {
    pub(super) entity: bool,
    pub(super) position: bool,
    pub(super) item: bool,
    pub(super) path: bool,
}

/// Where a part is written.
#[derive(Clone, Copy)]
pub(super) struct Surroundings<'a> {
    pub(super) library: &'a Library,
    /// There is none while the schema is built.
    pub(super) role: Option<&'a Role>,
    pub(super) scope: &'a Scope<'a>,
    pub(super) component: Option<&'a ComponentCopy<'a>>,
    pub(super) location: Location,
    pub(super) depth: usize,
}

/// The key of the role under which a part is.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Location {
    Instructions,
    Interaction,
    Death,
    Transition,
}

/// One JSON object that is being read. `keys` has the accessors for its keys.
pub(super) struct Part<'a> {
    pub(super) compiler: &'a mut Compiler,
    pub(super) field: Field<'a>,
    pub(super) around: Surroundings<'a>,
    /// The keys that were asked for. Any other gets a warning.
    pub(super) asked: Vec<&'static str>,
    /// A key that it cannot do without is missing or wrong.
    pub(super) has_failed: bool,
}

/// What a decoder makes of a part of some `Type`.
pub(super) enum Decoded<T> {
    Part(T),
    /// All of its members are disabled, and so it is too.
    Disabled,
    /// Hylith does not run the type.
    Unknown,
}

/// How to read one class of part, such as sensors.
pub(super) struct Reader<T: 'static> {
    pub(super) class: Class,
    /// The types that `decode` knows.
    pub(super) types: &'static [&'static str],
    /// The game's other types, which Hylith does not run.
    pub(super) unsupported_types: &'static [&'static str],
    pub(super) decode: fn(&mut Part<'_>, &str, NodeId) -> Decoded<T>,
    pub(super) custom: fn(Box<Custom>) -> T,
    /// What stands in for a part with a mistake.
    pub(super) broken: fn() -> T,
}

/// A sensor, a filter, an action or a motion.
pub(super) struct Typed<T> {
    pub(super) id: NodeId,
    pub(super) once: bool,
    pub(super) kind: T,
}

impl Compiler {
    pub(super) fn new(scrutiny: Scrutiny) -> Self {
        // A beacon counts on this slot to tell whom its NPCs are after, whether or not their role uses it.
        let mut tree = Tree::default();
        tree.target_slots.add("LockedTarget");
        Self {
            tree,
            scrutiny,
            visits: 0,
            enclosing_state: None,
            provided: Provided::default(),
            state_uses: StateUses::default(),
            combat_state: None,
            definitions: Vec::new(),
            attack_roots: Vec::new(),
            description: None,
        }
    }

    /// Whether the rules are checked that only the game enforces.
    pub(super) fn is_strict(&self) -> bool {
        self.scrutiny != Scrutiny::Running
    }
}

impl Provided {
    pub(super) const ENTITY: Self = Self { entity: true, position: false, item: false, path: false };
    pub(super) const POSITION: Self = Self { entity: false, position: true, item: false, path: false };
    pub(super) const ITEM: Self = Self { entity: false, position: false, item: true, path: false };
    pub(super) const PATH: Self = Self { entity: false, position: false, item: false, path: true };
    pub(super) const ANY: Self = Self { entity: true, position: true, item: true, path: true };

    pub(super) fn or(self, other: Self) -> Self {
        Self {
            entity: self.entity || other.entity,
            position: self.position || other.position,
            item: self.item || other.item,
            path: self.path || other.path,
        }
    }

    fn overlaps(self, other: Self) -> bool {
        self.entity && other.entity
            || self.position && other.position
            || self.item && other.item
            || self.path && other.path
    }
}

impl<'a> Surroundings<'a> {
    pub(super) fn of_role(library: &'a Library, scope: &'a Scope<'a>, role: &'a Role) -> Self {
        Self { role: Some(role), ..Self::without_role(library, scope) }
    }

    pub(super) fn without_role(library: &'a Library, scope: &'a Scope<'a>) -> Self {
        Self { library, role: None, scope, component: None, location: Location::Instructions, depth: 0 }
    }
}

impl<'a> Part<'a> {
    pub(super) fn new(compiler: &'a mut Compiler, field: Field<'a>, around: Surroundings<'a>) -> Self {
        Self { compiler, field, around, asked: Vec::new(), has_failed: false }
    }

    /// Reads an object that is within this one.
    pub(super) fn inner<'b>(&'b mut self, field: Field<'b>) -> Part<'b> {
        Part::new(self.compiler, field, Surroundings { depth: self.around.depth + 1, ..self.around })
    }

    /// Gives it the next id.
    pub(super) fn number_as(&mut self, class: Class, label: Option<Value>) -> NodeId {
        let nodes = &mut self.compiler.tree.nodes;
        nodes.push(NodeInfo { class, span: self.field.span(), label, is_built_in: true });
        nodes.len() as NodeId - 1
    }

    /// Reads a part that has a `Type`, or the component that stands for it. It gives `None` for one that is left out.
    pub(super) fn typed<T>(&mut self, field: Field<'_>, reader: &Reader<T>) -> Option<Typed<T>> {
        let mut typed = None;
        let is_sound = self.resolve(field, reader.class.into(), &mut |part| {
            if part.flag("Enabled", true) {
                typed = part.decode(reader);
            } else {
                part.skim(&mut |part| _ = part.decode(reader));
            }
        });
        if is_sound {
            return typed;
        }
        self.stand_in_for_sensor(reader.class);
        Some(Typed { id: self.inner(field).number_as(reader.class, None), once: false, kind: (reader.broken)() })
    }

    pub(super) fn decode<T>(&mut self, reader: &Reader<T>) -> Option<Typed<T>> {
        self.field.describe_key("Type", || serde_json::json!({"examples": reader.types}));
        let type_name = self.required_value("Type");
        let id = self.number_as(reader.class, type_name.clone());
        let once = matches!(reader.class, Class::Sensor | Class::Action) && self.flag("Once", false);
        let decoded = type_name.as_ref().and_then(Value::as_str).map(|name| (name, (reader.decode)(self, name, id)));
        let kind = match decoded {
            Some((_, Decoded::Part(kind))) if !self.has_failed => {
                self.finish();
                kind
            }
            Some((_, Decoded::Disabled)) if !self.has_failed => {
                self.compiler.tree.nodes.truncate(id as usize);
                return None;
            }
            Some((name, Decoded::Unknown)) => {
                (reader.custom)(self.custom(id, name, reader.types, reader.unsupported_types))
            }
            _ => {
                self.stand_in_for_sensor(reader.class);
                (reader.broken)()
            }
        };
        Some(Typed { id, once, kind })
    }

    /// A sensor that cannot be read is taken to give anything, so that its mistake causes no further findings.
    fn stand_in_for_sensor(&mut self, class: Class) {
        if class == Class::Sensor {
            self.compiler.provided = Provided::ANY;
        }
    }

    /// Keeps a part whose type a plugin may supply.
    fn custom(&mut self, id: NodeId, name: &str, types: &[&str], unsupported_types: &[&str]) -> Box<Custom> {
        let node = &mut self.compiler.tree.nodes[id as usize];
        node.is_built_in = false;
        let class = node.class;
        self.stand_in_for_sensor(class);
        if self.compiler.is_strict() {
            super::lints::unknown_type(self, class, name, types, unsupported_types);
        }
        Box::new(Custom { type_name: name.to_owned(), keys: self.evaluated(self.field) })
    }

    fn evaluated(&self, field: Field<'_>) -> Json {
        match field.value() {
            Some(value) if value.get("Compute").is_some() => {
                self.around.scope.evaluate(field).map_or(Json::Null, |value| value.to_json())
            }
            Some(value) if value.as_object().is_some() => {
                field.entries().map(|(key, member)| (key.to_owned(), self.evaluated(member))).collect()
            }
            Some(value) if value.as_array().is_some() => field.items().map(|item| self.evaluated(item)).collect(),
            value => value.map_or(Json::Null, Value::to_json),
        }
    }

    /// Reads a part that is left out, only for the states that it names: the game counts those too. Its other keys may
    /// hold anything, such as an empty id.
    pub(super) fn skim(&mut self, read: &mut dyn FnMut(&mut Part<'_>)) {
        let Some(value) = self.field.value() else { return };
        if !self.compiler.is_strict() {
            return;
        }
        let (tree, provided) = (std::mem::take(&mut self.compiler.tree), self.compiler.provided);
        let (attack_count, combat_state) = (self.compiler.attack_roots.len(), self.compiler.combat_state.clone());
        value.read(&mut Diagnostics::new(), |field| {
            read(&mut Part::new(self.compiler, field, self.around));
            Some(())
        });
        (self.compiler.tree, self.compiler.provided, self.compiler.combat_state) = (tree, provided, combat_state);
        self.compiler.attack_roots.truncate(attack_count);
    }

    /// Counts one more part, and tells whether the tree is still within its limits.
    pub(super) fn is_within_limits(&mut self, field: Field<'_>) -> bool {
        self.compiler.visits += 1;
        let message = if self.compiler.visits == limits::TREE_PARTS + 1 {
            format!("the role has more than {} parts, counting each use of a component", limits::TREE_PARTS)
        } else if self.around.depth >= limits::TREE_DEPTH {
            format!("more than {} parts and components lie inside one another", limits::TREE_DEPTH)
        } else {
            return self.compiler.visits <= limits::TREE_PARTS;
        };
        field.report(Diagnostic::error("limit", message).with_help("split the role into several, and use `Role`"));
        false
    }

    /// Warns of the keys that were not asked for.
    pub(super) fn finish(&mut self) {
        if self.compiler.is_strict() {
            self.asked.extend(["Comment", "Description", "Debug", "Enabled"]);
            self.field.known_keys(&self.asked);
        }
    }

    /// Reports a mistake that costs this part.
    pub(super) fn fail(&mut self, key: &'static str, code: &'static str, message: &str, help: &str) {
        self.has_failed = true;
        self.place(key).report(Diagnostic::error(code, message).with_help(help));
    }

    /// Reports a mistake for which the game refuses the role, though the part can run.
    pub(super) fn refuse(&self, key: &'static str, code: &'static str, message: &str, help: &str) {
        if self.compiler.is_strict() {
            self.place(key).report(refusal(code, message, help));
        }
    }

    /// Reports something that loads, but is probably not what was meant.
    pub(super) fn warn(&self, key: &'static str, code: &'static str, message: &str, help: &str) {
        if self.compiler.is_strict() {
            self.place(key).report(Diagnostic::warning(code, message).with_help(help));
        }
    }

    /// Refuses an action or a motion that needs a target which its own instruction's sensor cannot give.
    pub(super) fn needs(&self, wanted: Provided) {
        if self.compiler.provided.overlaps(wanted) {
            return;
        }
        let (what, example) = match wanted {
            Provided { position: true, .. } => ("a target", "Target"),
            Provided { entity: true, .. } => ("an entity", "Target"),
            Provided { item: true, .. } => ("a dropped item", "DroppedItem"),
            _ => ("a path", "Path"),
        };
        let message = format!("`{}` needs {what}, and its instruction's sensor gives none", self.type_name());
        let help = format!("give the same instruction a sensor such as `{example}`; a parent's sensor does not count");
        self.refuse("Type", "needs-target", &message, &help);
    }

    /// Refuses a part that only an `InteractionInstruction` may have.
    pub(super) fn only_in_interaction(&self) {
        if self.around.location != Location::Interaction {
            let message = format!("`{}` works only in `InteractionInstruction`", self.type_name());
            self.refuse("Type", "misplaced", &message, "move it there");
        }
    }

    pub(super) fn type_name(&self) -> &'a str {
        self.field.value().and_then(|part| part.get("Type")?.as_str()).unwrap_or_default()
    }

    /// The place of a key, or of the whole part if it is not written.
    fn place(&self, key: &'static str) -> Field<'a> {
        match self.field.value().and_then(|part| part.get(key)) {
            Some(value) => self.field.with_value(value),
            None => self.field.get(key),
        }
    }
}

/// A mistake for which the game refuses the role.
pub(super) fn refusal(code: &'static str, message: &str, help: &str) -> Diagnostic {
    let mut finding = Diagnostic::error(code, message).with_help(help);
    finding.vanilla_refuses = true;
    finding
}
