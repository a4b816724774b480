//! Spawning NPCs, and reading and changing their minds.

use bevy_ecs::prelude::*;
use hylith_npc::{Mind, NewNpc, Npc, NpcAssets, despawn};

use super::request::location;
use super::world::require_loaded;
use super::{Answer, Binding, Fault, Request, Section, unknown};
use crate::value::Data;

pub(super) const API: Section = Section::functions(
    "npcs",
    "Roles are named as in the packs.",
    &[Binding::new(
        "spawn",
        "(role: string, at: Destination) -> Entity",
        "Makes an NPC in this world's loaded land.",
        spawn,
    )],
);

pub(super) const METHODS: Section = Section::methods(
    "NPCs",
    "For any other entity these are errors.",
    &[
        Binding::new("role", "(self: Entity) -> string", "The id of its role.", |request| {
            Ok(request.world.get::<Npc>(request.entity(0)?).ok_or(NO_NPC)?.role.as_str().into())
        }),
        Binding::new("state", "(self: Entity) -> string", "Its state, such as `Idle`.", |request| {
            Ok(mind(request)?.state().into())
        }),
        Binding::new(
            "setState",
            "(self: Entity, state: string) -> ()",
            "Puts it into one of its role's states, which may be written `Main.Sub`.",
            |request| {
                let state = request.text(1)?;
                mind(request)?.set_state(&state, None);
                Ok(Data::Nil)
            },
        ),
        Binding::new(
            "target",
            "(self: Entity, slot: string) -> Entity?",
            "The entity in one of its target slots.",
            |request| {
                let slot = request.text(1)?;
                Ok(mind(request)?.target(&slot).into())
            },
        ),
        Binding::new(
            "setTarget",
            "(self: Entity, slot: string, target: Entity?) -> ()",
            "Fills or empties a target slot that its role names.",
            |request| {
                let (slot, target) = (request.text(1)?, request.optional_entity(2)?);
                mind(request)?.set_target(&slot, target);
                Ok(Data::Nil)
            },
        ),
        Binding::new("flag", "(self: Entity, name: string) -> boolean", "Whether a flag is set.", |request| {
            let name = request.text(1)?;
            Ok(mind(request)?.flag(&name).into())
        }),
        Binding::new(
            "setFlag",
            "(self: Entity, name: string, value: boolean) -> ()",
            "Sets a flag that its role names.",
            |request| {
                let (name, value) = (request.text(1)?, request.read(2, super::boolean)?);
                mind(request)?.set_flag(&name, value);
                Ok(Data::Nil)
            },
        ),
        Binding::new("despawn", "(self: Entity) -> ()", "Has it play its animation and go for good.", |request| {
            mind(request)?;
            let npc = request.entity(0)?;
            despawn(request.world, npc);
            Ok(Data::Nil)
        }),
    ],
);

const NO_NPC: &str = "the entity is no NPC";

fn mind<'a>(request: &'a mut Request<'_>) -> Result<Mut<'a, Mind>, Fault> {
    let npc = request.entity(0)?;
    request.world.get_mut(npc).ok_or_else(|| NO_NPC.into())
}

fn spawn(request: &mut Request<'_>) -> Answer {
    let (name, (_, transform)) = (request.text(0)?, request.read(1, location)?);
    let roles = &request.world.resource::<NpcAssets>().roles;
    let role = roles.get(&name).map_err(|_| unknown("role that can spawn named", &name, roles.ids()))?.clone();
    require_loaded(request, request.cell(1)?)?;
    request.charge(1)?;
    let mut new = NewNpc::new(role, transform.position);
    new.transform = transform;
    Ok(new.spawn(request.world, ()).ok_or("a handler has removed it again")?.into())
}
