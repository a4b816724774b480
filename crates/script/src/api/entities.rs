//! Finding entities, and the methods that every entity or every living one has.

use hylith_combat::{Attack, Effects, Living, apply_effect, change_stat, hurt, kill, push, stat_of};
use hylith_ecs::{RemoveReason, Store};
use hylith_items::Item;
use hylith_npc::Npc;
use hylith_play::{Player, actor, teleport};
use hylith_world::{DisplayName, Entities, EntityUuid, Nameplate, Transform, WorldHandle};
use uuid::Uuid;

use super::players::{destination, send_later, uuid_of};
use super::world::describe_location;
use super::{Answer, Binding, Fault, Request, Section, amount, text, unknown};
use crate::value::{self, Data};

/// The largest radius of a search, in blocks.
const MAX_RADIUS: f64 = 256.0;
/// The fastest push, in blocks a second along each axis.
const MAX_SPEED: f64 = 1000.0;

pub(super) const API: Section = Section::functions(
    "entities",
    "An `Entity` can be kept, compared and used as a key. Once it has left the world, its methods raise an error.",
    &[
        Binding::new(
            "near",
            "(at: Position, radius: number) -> { Entity }",
            "Those within up to 256 blocks.",
            |request| {
                let (centre, radius) = (request.position(0)?, request.number(1)?.clamp(0.0, MAX_RADIUS));
                let near = request.world.resource::<Entities>().within(centre, radius);
                Ok(Data::List(near.map(|(entity, _)| entity.into()).collect()))
            },
        ),
        Binding::new("byUuid", "(uuid: string) -> Entity?", "The one in this world that has this UUID.", |request| {
            let uuid = Uuid::try_parse(&request.text(0)?).ok();
            Ok(uuid.and_then(|uuid| request.world.resource::<Entities>().by_uuid(uuid)).into())
        }),
        Binding::new(
            "dropItem",
            "(at: Position, item: string, count: number?) -> ()",
            "Puts items on the ground.",
            super::items::drop_items,
        ),
    ],
);

pub(super) const METHODS: Section = Section::methods(
    "Every entity",
    "Angles are radians. A yaw of 0 looks north, which is towards -z.",
    &[
        Binding::new("isValid", "(self: Entity) -> boolean", "Whether it is still in this world.", |request| {
            let entity = value::entity(request.get(0)).ok_or("call it as entity:isValid()")?;
            Ok(request.world.get_entity(entity).is_ok().into())
        }),
        Binding::new("kind", "(self: Entity) -> EntityKind", "What it is.", |request| {
            let kind = match request.world.entity(request.entity(0)?) {
                entity if entity.contains::<Player>() => "player",
                entity if entity.contains::<Npc>() => "npc",
                entity if entity.contains::<Item>() => "item",
                _ => "other",
            };
            Ok(kind.into())
        }),
        Binding::new("uuid", "(self: Entity) -> string", "Its lasting identity.", |request| {
            Ok(request.world.get::<EntityUuid>(request.entity(0)?).ok_or("the entity has none")?.0.to_string().into())
        }),
        Binding::new(
            "name",
            "(self: Entity) -> string",
            "A player's user name, or else the display name, which may be empty.",
            |request| {
                let entity = request.entity(0)?;
                match request.world.get::<DisplayName>(entity) {
                    Some(name) if request.world.get::<Player>(entity).is_none() => Ok(name.0.as_str().into()),
                    _ => Ok(actor::name(request.world, entity).into()),
                }
            },
        ),
        Binding::new("setNameplate", "(self: Entity, text: string) -> ()", "Sets the text above it.", |request| {
            let (entity, text) = (request.entity(0)?, request.text(1)?);
            request.world.entity_mut(entity).insert(Nameplate(text));
            Ok(Data::Nil)
        }),
        Binding::new("location", "(self: Entity) -> Location", "Where its feet are, and where it looks.", |request| {
            let place = request.world.get::<Transform>(request.entity(0)?).ok_or("the entity has no place")?;
            Ok(describe_location(request, *place))
        }),
        Binding::new(
            "teleport",
            "(self: Entity, to: Destination) -> ()",
            "Moves it. Only a player can go to another world, which they do in the next tick.",
            move_entity,
        ),
        Binding::new(
            "remove",
            "(self: Entity) -> ()",
            "Removes anything but a player for good, in the next tick.",
            |request| {
                let entity = request.entity(0)?;
                if request.world.get::<Player>(entity).is_some() {
                    return Err("a player cannot be removed; use kick".into());
                }
                request.charge(1)?;
                // The server may be in the middle of something with this entity, as when a handler calls this.
                request
                    .world
                    .resource::<WorldHandle>()
                    .run(move |world| _ = world.remove_entity(entity, RemoveReason::Remove));
                Ok(Data::Nil)
            },
        ),
    ],
);

pub(super) const LIVING_METHODS: Section = Section::methods(
    "Players and NPCs",
    "Stats and effects are named as in the packs, such as `Health` and `Stamina`.",
    &[
        Binding::new("stat", "(self: Entity, stat: string) -> Stat", "A stat's value and its maximum.", |request| {
            let (entity, name, content) = (living(request)?, request.text(1)?, request.server().content());
            let stat = content.stat(content.stat_id(&name).ok_or_else(|| format!("there is no stat {name:?}"))?);
            let (value, max) = stat_of(request.world, entity, stat).ok_or("the entity has no stats")?;
            Ok(Data::Record(vec![("value", value.into()), ("max", max.into())]))
        }),
        Binding::new(
            "changeStat",
            "(self: Entity, stat: string, amount: number) -> ()",
            "Adds to a stat, within its limits. Health is lost as by damage.",
            |request| {
                let (entity, name, content) = (living(request)?, request.text(1)?, request.server().content());
                let stat = content.stat(content.stat_id(&name).ok_or_else(|| format!("there is no stat {name:?}"))?);
                let amount = request.read(2, amount)?;
                change_stat(request.world, entity, stat, amount, false);
                Ok(Data::Nil)
            },
        ),
        Binding::new(
            "hurt",
            "(self: Entity, amount: number, cause: string?, by: Entity?) -> number",
            "Hits it, and gives the health that it lost. The cause is `Physical` unless given.",
            |request| {
                let (victim, by) = (living(request)?, request.optional_entity(3)?);
                let cause = request.optional(2, text)?.unwrap_or_else(|| "Physical".into());
                let attack = Attack::new(&cause, request.read(1, amount)?.max(0.0));
                Ok(hurt(request.world, victim, &attack, by).into())
            },
        ),
        Binding::new("kill", "(self: Entity) -> ()", "Kills it, even if nothing can hurt it.", |request| {
            let victim = living(request)?;
            kill(request.world, victim, "Command", None);
            Ok(Data::Nil)
        }),
        Binding::new(
            "push",
            "(self: Entity, velocity: Position) -> ()",
            "Adds to its velocity, in blocks a second.",
            |request| {
                let (entity, velocity) = (living(request)?, request.position(1)?);
                push(request.world, entity, velocity.map(|speed| speed.clamp(-MAX_SPEED, MAX_SPEED)).as_vec3(), false);
                Ok(Data::Nil)
            },
        ),
        Binding::new("effects", "(self: Entity) -> { string }", "The effects that it is under.", |request| {
            let Some(effects) = request.world.get::<Effects>(living(request)?) else {
                return Ok(Data::List(Vec::new()));
            };
            Ok(Data::List(effects.active.iter().map(|effect| effect.id.as_str().into()).collect()))
        }),
        Binding::new(
            "addEffect",
            "(self: Entity, effect: string, seconds: number?) -> ()",
            "Starts an effect, for that time or else for its own.",
            |request| {
                let (entity, name, content) = (living(request)?, request.text(1)?, request.server().content());
                if content.effect(&name).is_none() {
                    return Err(unknown("effect", &name, content.effect_names()));
                }
                let seconds = request.optional(2, amount)?;
                apply_effect(request.world, entity, &name, seconds);
                Ok(Data::Nil)
            },
        ),
        Binding::new("removeEffect", "(self: Entity, effect: string) -> ()", "Ends an effect.", |request| {
            let (entity, name) = (living(request)?, request.text(1)?);
            if let Some(mut effects) = request.world.get_mut::<Effects>(entity) {
                effects.remove(&name);
            }
            Ok(Data::Nil)
        }),
    ],
);

fn living(request: &Request<'_>) -> Result<bevy_ecs::entity::Entity, Fault> {
    let entity = request.entity(0)?;
    if request.world.get::<Living>(entity).is_some() {
        Ok(entity)
    } else {
        Err("the entity is not a living one".into())
    }
}

fn move_entity(request: &mut Request<'_>) -> Answer {
    let (entity, (to, place)) = (request.entity(0)?, destination(request, 1)?);
    let here = request.world.resource::<WorldHandle>();
    match (request.world.get::<Player>(entity).is_some(), to.name() == here.name()) {
        (true, true) => teleport(request.world, entity, place),
        (true, false) => {
            request.charge(1)?;
            send_later(here, uuid_of(request)?, to, Some(place));
        }
        (false, true) => *request.world.get_mut::<Transform>(entity).ok_or("the entity has no place")? = place,
        (false, false) => return Err("only a player can go to another world".into()),
    }
    Ok(Data::Nil)
}
