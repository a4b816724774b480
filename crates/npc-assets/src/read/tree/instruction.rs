//! Reads instructions.

use hylith_packs::{Field, Value};

use super::keys::{Or, items};
use super::part::{Location, Part, Provided};
use super::{lints, schema};
use crate::tree::{Class, Instruction, InstructionBody, Leaf, ListMode, NodeId, RandomBranch};

/// The keys that only an instruction without children may have.
const LEAF_KEYS: [&str; 3] = ["Actions", "BodyMotion", "HeadMotion"];

impl Part<'_> {
    /// The list of instructions under a key. `is_random` says whether one of them is drawn, instead of trying each.
    pub(super) fn instructions(&mut self, key: &'static str, is_random: bool) -> Vec<Instruction> {
        let mut instructions = Vec::new();
        let Some(list) = self.ask(key, &|| schema::list_of("Instruction")) else { return instructions };
        for definition in list.value().and_then(Value::as_array).unwrap_or_default() {
            if is_definition(definition)
                && let Some(name) = definition.get("Name").and_then(Value::as_str)
            {
                self.compiler.definitions.push((name.to_owned(), definition.clone()));
            }
        }
        let mut catch_all = None;
        for field in items(list).filter(|item| !item.value().is_some_and(is_definition)) {
            let Some(instruction) = self.instruction_at(field) else { continue };
            if let Some(earlier) = catch_all.take() {
                lints::unreachable(self, field, earlier);
            }
            if !is_random && lints::always_stops_siblings(field, &instruction) {
                catch_all = Some(field);
            }
            instructions.push(instruction);
        }
        instructions
    }

    pub(super) fn instruction(&mut self, key: &'static str) -> Option<Instruction> {
        let field = self.ask(key, &|| schema::reference_to("Instruction"))?;
        self.instruction_at(field)
    }

    fn instruction_at(&mut self, field: Field<'_>) -> Option<Instruction> {
        let (mut instruction, enclosing_state) = (None, self.compiler.enclosing_state.clone());
        self.resolve(field, Class::Instruction.into(), &mut |part| {
            let first_id = part.compiler.tree.nodes.len();
            if part.flag("Enabled", true) {
                instruction = decode(part);
            } else {
                part.skim(&mut |part| _ = decode(part));
            }
            if instruction.is_none() {
                part.compiler.tree.nodes.truncate(first_id);
            }
        });
        self.compiler.enclosing_state = enclosing_state;
        instruction
    }
}

/// Whether an instruction is only there for local references to use.
fn is_definition(instruction: &Value) -> bool {
    instruction.get("Type").and_then(Value::as_str) == Some("Reference")
}

pub(super) fn decode(part: &mut Part<'_>) -> Option<Instruction> {
    let (name, tag) = (part.value("Name"), part.value("Tag"));
    let id = part.number_as(Class::Instruction, name.or(tag));
    part.compiler.provided = Provided::default();
    let sensor = part.sensor("Sensor");
    if sensor.is_none() && part.has("Sensor") {
        part.skim(&mut |part| _ = body(part, id));
        return None;
    }
    let instruction = Instruction {
        id,
        sensor,
        continues: part.flag("Continue", false),
        tree_mode: part.flag("TreeMode", false),
        invert_tree_mode_result: part.flag("InvertTreeModeResult", false),
        weight: part.positive("Weight", Or(1.0)),
        body: body(part, id)?,
        end: part.compiler.tree.nodes.len() as NodeId,
    };
    if part.compiler.is_strict() {
        lints::instruction(part, &instruction);
    }
    part.finish();
    Some(instruction)
}

fn body(part: &mut Part<'_>, id: NodeId) -> Option<InstructionBody> {
    let is_random = part.choice("Type", &[("Random", true), ("Reference", false)], Or(false));
    let mode = match (part.flag("ActionsBlocking", false), part.flag("ActionsAtomic", false)) {
        (true, _) => ListMode::Blocking,
        (false, true) => ListMode::Atomic,
        (false, false) => ListMode::Plain,
    };
    let is_nonempty = |part: &Part<'_>, key| {
        part.field.get(key).value().is_some_and(|value| value.as_array().is_none_or(|items| !items.is_empty()))
    };
    let leaf_key = LEAF_KEYS.into_iter().find(|key| is_nonempty(part, key));
    let (execute_for, reset_on_state_change) =
        (part.optional_span("ExecuteFor"), part.flag("ResetOnStateChange", true));
    let has_children = is_nonempty(part, "Instructions");
    let instructions = part.instructions("Instructions", is_random);
    if has_children {
        if let Some(key) = leaf_key {
            let message = format!("an instruction with `Instructions` cannot have `{key}` too");
            part.fail(key, "misplaced", &message, "move it into a child with `Continue`");
        }
        part.ignore(&LEAF_KEYS);
        if !is_random {
            return Some(InstructionBody::Branch(instructions));
        }
        return Some(InstructionBody::Random(Box::new(RandomBranch {
            instructions,
            execute_for,
            reset_on_state_change,
        })));
    }

    let mut leaf =
        Leaf { body_motion: part.body_motion(), head_motion: part.head_motion(), actions: part.action_list(id, mode) };
    if part.around.location != Location::Instructions {
        for key in ["BodyMotion", "HeadMotion"] {
            if part.has(key) {
                part.fail(key, "misplaced", "a motion works only in `Instructions`", "set a state, and move in that");
            }
        }
        (leaf.body_motion, leaf.head_motion) = (None, None);
    }
    if leaf_key.is_none() {
        part.finish();
        return None;
    }
    Some(InstructionBody::Leaf(Box::new(leaf)))
}
