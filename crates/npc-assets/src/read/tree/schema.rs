//! The JSON Schema of a role's behaviour. It is made by running the decoders on an empty object.

use hylith_packs::{Diagnostics, Source, Value};
use serde_json::{Map, Value as Json, json};

use super::part::{Compiler, Part, Reader, Surroundings};
use super::{Library, Scrutiny, action, filter, instruction, motion, sensor, settings, states};
use crate::read::role::{Header, Scope};

/// The schemas of the role's keys that concern its behaviour, and the definitions that those refer to.
pub(crate) fn describe() -> (Map<String, Json>, Json) {
    let mut role_keys = keys_of(&|role| {
        states::read_start(role);
        states::read_busy(role);
        states::read_transitions(role);
        settings::read(role, None);
        role.instructions("Instructions", false);
        role.instruction("InteractionInstruction");
        role.instruction("DeathInstruction");
        role.ignore(&["StateEvaluator", "CombatConfig"]);
    });
    role_keys.remove("FlockAllowedNPC");
    let object = |decode: &dyn Fn(&mut Part<'_>)| json!({"type": "object", "properties": keys_of(decode)});
    let reference_keys = json!({
        "Reference": or_computed(json!({"type": "string", "description": "the component that stands in this place"})),
        "Modify": {"type": "object", "description": "the values that the component's parameters get"},
    });
    let mut instruction = object(&|part| _ = (part.flag("Enabled", true), instruction::decode(part)));
    instruction["allOf"] = json!([reference_to("Reference")]);
    let definitions = json!({
        "Reference": {"type": "object", "properties": reference_keys},
        "Instruction": instruction,
        "Sensor": class_schema(&sensor::READER),
        "Filter": class_schema(&filter::READER),
        "Action": class_schema(&action::READER),
        "BodyMotion": class_schema(&motion::BODY_READER),
        "HeadMotion": class_schema(&motion::HEAD_READER),
        "WeightedAction": object(&|part| _ = action::weighted_action(part)),
        "Transition": object(&|part| _ = states::transition(part)),
        "StatePair": object(&|part| _ = states::state_pair(part)),
    });
    (role_keys, definitions)
}

pub(super) fn reference_to(definition: &str) -> Json {
    json!({"$ref": format!("#/definitions/{definition}")})
}

pub(super) fn list_of(definition: &str) -> Json {
    json!({"type": "array", "items": reference_to(definition)})
}

pub(super) fn or_computed(schema: Json) -> Json {
    json!({"anyOf": [schema, {"type": "object", "properties": {"Compute": {"type": "string"}}, "required": ["Compute"]}]})
}

/// A plugin may supply any other `Type`, so the known ones are only offered.
fn class_schema<T>(reader: &Reader<T>) -> Json {
    let mut cases = vec![reference_to("Reference")];
    for name in reader.types {
        let keys = keys_of(&|part| _ = (reader.decode)(part, name, 0));
        cases.push(json!({"if": {"properties": {"Type": {"const": name}}, "required": ["Type"]}, "then": {"properties": keys}}));
    }
    let mut keys = keys_of(&|part| _ = (part.flag("Enabled", true), part.decode(reader)));
    keys.insert("Type".into(), json!({"type": "string", "examples": reader.types}));
    json!({"type": "object", "properties": keys, "allOf": cases})
}

fn keys_of(decode: &dyn Fn(&mut Part<'_>)) -> Map<String, Json> {
    let (library, header) = (Library::default(), Header::without_parameters());
    let scope = Scope::new("", &header);
    let mut compiler = Compiler { description: Some(Map::new()), ..Compiler::new(Scrutiny::Running) };
    if let Some(empty) = Value::parse(&Source::new("", "{}"), &mut Diagnostics::new()) {
        empty.read(&mut Diagnostics::new(), |field| {
            decode(&mut Part::new(&mut compiler, field, Surroundings::without_role(&library, &scope)));
            Some(())
        });
    }
    compiler.description.unwrap_or_default()
}
