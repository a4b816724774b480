//! Types of interaction, and of NPCs' sensors and actions, that a script supplies.

use std::sync::{Arc, Weak};

use bevy_ecs::prelude::*;
use hylith_content::Action;
use hylith_interactions::{InteractionTypes, Step};
use hylith_npc::{BehaviourCall, BehaviourTypes, Match, Target};
use hylith_npc_assets::tree::Class as NpcClass;
use hylith_world::Transform;
use mlua::Value;

use crate::api::{Answer, Binding, Request, Section, position};
use crate::host::Scripts;
use crate::value::{self, Data};
use crate::vm::{Cause, Vm};

pub(crate) const API: Section = Section::functions(
    "types",
    "These supply a `Type` that assets use and that Hylith lacks, such as one of a mod's Java plugin. A handler cannot \
     wait. If it fails or its pack is stopped, that counts as `false`.",
    &[
        Binding::new(
            "sensor",
            "(name: string, handler: (call: Behaviour) -> any) -> ()",
            "A sensor of NPCs. Its handler gives `false`, or else `true`, an entity or a position, which is then the target.",
            |request| register(request, Class::Sensor),
        ),
        Binding::new(
            "filter",
            "(name: string, handler: (call: Behaviour) -> boolean) -> ()",
            "A filter of NPCs' sensors. Its handler tells whether the target passes.",
            |request| register(request, Class::Filter),
        ),
        Binding::new(
            "action",
            "(name: string, handler: (call: Behaviour) -> boolean) -> ()",
            "An action of NPCs. Its handler tells whether it is done, so that a blocking list can go on.",
            |request| register(request, Class::Action),
        ),
        Binding::new(
            "interaction",
            "(name: string, handler: (step: InteractionStep) -> boolean) -> ()",
            "The handler runs when a step of this type starts, and tells whether the step succeeds.",
            |request| register(request, Class::Interaction),
        ),
    ],
);

#[derive(Clone)]
pub(crate) struct CustomType {
    class: Class,
    name: String,
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Class {
    Interaction,
    Sensor,
    Filter,
    Action,
}

/// Calls a type's function for as long as its VM exists.
struct Handler {
    vm: Weak<Vm>,
    key: String,
}

impl CustomType {
    fn key(&self) -> String {
        format!("{} {}", format!("{:?}", self.class).to_lowercase(), self.name)
    }

    fn exists(&self, world: &World) -> bool {
        if self.class == Class::Interaction {
            return world.resource::<InteractionTypes>().contains(&self.name);
        }
        // The NPCs' types are removed by name alone, so a name must not be shared between classes.
        let classes = [NpcClass::Sensor, NpcClass::Filter, NpcClass::Action, NpcClass::BodyMotion];
        classes.into_iter().any(|class| world.resource::<BehaviourTypes>().has(class, &self.name))
    }
}

fn register(request: &mut Request<'_>, class: Class) -> Answer {
    let new = CustomType { class, name: request.text(0)? };
    let earlier_version = Scripts::of_pack(request.world, request.vm.pack());
    let is_its_own = earlier_version.is_some_and(|vm| vm.state.lock().types.iter().any(|own| own.name == new.name));
    if new.exists(request.world) && !is_its_own {
        return Err(format!("the server or another pack has the {} already", new.key()).into());
    }
    request.vm.keep_function(new.key(), request.function(1)?)?;
    request.vm.state.lock().types.push(new);
    Ok(Data::Nil)
}

/// Puts a VM's types into use.
pub(crate) fn add(world: &mut World, vm: &Arc<Vm>) {
    let types = vm.state.lock().types.clone();
    for custom in types {
        let handler = Handler { vm: Arc::downgrade(vm), key: custom.key() };
        match custom.class {
            Class::Interaction => InteractionTypes::add(world, custom.name, move |world, step| {
                is_true(&handler.call(world, describe_step(step)))
            }),
            Class::Sensor => world.resource_mut::<BehaviourTypes>().add_sensor(&custom.name, move |world, call| {
                let answer = handler.call(world, describe_behaviour(call));
                if is_true(&answer) { Some(Match { target: target(world, &answer) }) } else { None }
            }),
            Class::Filter => world
                .resource_mut::<BehaviourTypes>()
                .add_filter(&custom.name, move |world, call| is_true(&handler.call(world, describe_behaviour(call)))),
            Class::Action => world
                .resource_mut::<BehaviourTypes>()
                .add_action(&custom.name, move |world, call| is_true(&handler.call(world, describe_behaviour(call)))),
        }
    }
}

pub(crate) fn remove(world: &mut World, vm: &Vm) {
    for custom in &vm.state.lock().types {
        match custom.class {
            Class::Interaction => _ = InteractionTypes::remove(world, &custom.name),
            Class::Sensor | Class::Filter | Class::Action => {
                world.resource_mut::<BehaviourTypes>().remove(&custom.name)
            }
        }
    }
}

impl Handler {
    /// What the function returns, or `nil` if it fails.
    fn call(&self, world: &mut World, argument: Data) -> Value {
        let mut answer = Value::Nil;
        if let Some(vm) = self.vm.upgrade()
            && let Some(function) = vm.function(&self.key)
            && vm.call(world, Cause::Server, &mut |_| function.call(&argument).map(|value| answer = value))
        {
            return answer;
        }
        Value::Nil
    }
}

fn is_true(value: &Value) -> bool {
    !matches!(value, Value::Nil | Value::Boolean(false))
}

/// An `InteractionStep`.
fn describe_step(step: &Step<'_>) -> Data {
    let keys = match &step.interaction.action {
        Action::Other(keys) => Data::Json((**keys).clone()),
        _ => Data::Record(Vec::new()),
    };
    Data::Record(vec![
        ("keys", keys),
        ("owner", step.context.owner.into()),
        ("target", step.context.target.into()),
        ("block", step.context.block.map(|block| Data::position(glam::IVec3::from(block).as_dvec3())).into()),
    ])
}

/// A `Behaviour`.
fn describe_behaviour(call: &BehaviourCall<'_>) -> Data {
    Data::Record(vec![
        ("keys", Data::Json(call.keys.clone())),
        ("npc", call.npc.into()),
        ("target", call.target.and_then(|target| target.entity).into()),
        ("targetPosition", call.target.map(|target| Data::position(target.position)).into()),
        ("player", call.player.into()),
        ("seconds", call.seconds.into()),
    ])
}

/// The entity or the position that a sensor's handler has returned.
fn target(world: &World, answer: &Value) -> Option<Target> {
    match value::entity(answer) {
        Some(entity) => Some(Target { entity: Some(entity), position: world.get::<Transform>(entity)?.position }),
        None => Some(Target { entity: None, position: position(answer).ok()? }),
    }
}
