//! Players: those in the script's world as entities, and those anywhere on the server by their UUID.

use bevy_ecs::prelude::*;
use hylith_play::{Player, actor, feedback, move_to_world, set_game_mode, teleport};
use hylith_protocol::packets::{FormattedMessage, GameMode, ServerMessage, ShowEventTitle};
use hylith_server::{NameMatch, Online, Server, Session};
use hylith_world::{Entities, Transform, WorldHandle};
use uuid::Uuid;

use super::request::{amount, location};
use super::{Answer, Binding, Fault, Request, Section, text};
use crate::value::Data;

/// For how many seconds a title is shown unless the script says.
const TITLE_SECONDS: f32 = 3.0;
/// For how many seconds a title fades in, and out.
const TITLE_FADE_SECONDS: f32 = 0.5;

pub(super) const API: Section = Section::functions(
    "players",
    "A script has entities only for the players in its own world. It reaches the others by their UUID.",
    &[
        Binding::new("here", "() -> { Entity }", "The players in this world.", |request| {
            let mut players = request.world.query_filtered::<Entity, With<Player>>();
            Ok(Data::List(players.iter(request.world).map(Data::Entity).collect()))
        }),
        Binding::new("online", "() -> { OnlinePlayer }", "The players in all worlds, by name.", |request| {
            Ok(Data::List(request.server().players().iter().map(|player| describe(request.world, player)).collect()))
        }),
        Binding::new(
            "find",
            "(nameOrUuid: string) -> OnlinePlayer?",
            "The player who has this UUID, or this name in any letter case.",
            |request| {
                let (server, name) = (request.server(), request.text(0)?);
                let player = match Uuid::try_parse(&name) {
                    Ok(uuid) => server.player(uuid),
                    Err(_) => server.find_player(&name, NameMatch::AnyCase),
                };
                Ok(player.map(|player| describe(request.world, &player)).into())
            },
        ),
        Binding::new(
            "send",
            "(uuid: string, text: string, color: string?) -> boolean",
            "Shows a player a line, and tells whether they are online.",
            |request| {
                let (player, message) = (request.server().player(uuid(request, 0)?), Some(message(request, 1)?));
                let Some(player) = player else { return Ok(false.into()) };
                player.link.send(&ServerMessage { message, ..ServerMessage::default() });
                Ok(true.into())
            },
        ),
        Binding::new(
            "teleport",
            "(uuid: string, to: Destination) -> boolean",
            "Moves a player in their world's next tick, and tells whether they are online.",
            |request| {
                let ((to, place), uuid) = (destination(request, 1)?, uuid(request, 0)?);
                let Some(from) = request.server().player(uuid).and_then(|player| player.world) else {
                    return Ok(false.into());
                };
                request.charge(1)?;
                send_later(&from, uuid, to, Some(place));
                Ok(true.into())
            },
        ),
    ],
);

pub(super) const METHODS: Section = Section::methods(
    "Players",
    "For any other entity these are errors.",
    &[
        Binding::new("send", "(self: Entity, text: string, color: string?) -> ()", "Shows them a line.", |request| {
            feedback::tell(request.world, request.player(0)?, message(request, 1)?);
            Ok(Data::Nil)
        }),
        Binding::new(
            "showTitle",
            "(self: Entity, title: string, subtitle: string?, seconds: number?) -> ()",
            "Shows them a large text in the middle of the screen.",
            show_title,
        ),
        Binding::new(
            "hasPermission",
            "(self: Entity, permission: string) -> boolean",
            "Whether `permissions.json` grants them this.",
            |request| Ok(request.server().allows(uuid_of(request)?, &request.text(1)?).into()),
        ),
        Binding::new(
            "isInGroup",
            "(self: Entity, group: string) -> boolean",
            "Whether `permissions.json` lists this group for them.",
            |request| Ok(request.server().is_in_group(uuid_of(request)?, &request.text(1)?).into()),
        ),
        Binding::new("isMuted", "(self: Entity) -> boolean", "Whether a moderator has muted them.", |request| {
            Ok(request.server().mute_of(uuid_of(request)?).is_some().into())
        }),
        Binding::new("gameMode", "(self: Entity) -> GameMode", "Their game mode.", |request| {
            Ok(if actor::is_creative(request.world, request.player(0)?) { "creative" } else { "adventure" }.into())
        }),
        Binding::new("setGameMode", "(self: Entity, mode: GameMode) -> ()", "Changes their game mode.", |request| {
            let mode = match request.text(1)?.as_str() {
                "adventure" => GameMode::Adventure,
                "creative" => GameMode::Creative,
                _ => return Err("a game mode is \"adventure\" or \"creative\"".into()),
            };
            let player = request.player(0)?;
            set_game_mode(request.world, player, mode);
            Ok(Data::Nil)
        }),
        Binding::new(
            "sendToWorld",
            "(self: Entity, world: string) -> ()",
            "In the next tick, moves them to where they last were in another world, or else to its spawn point.",
            |request| {
                let (player, to) = (uuid_of(request)?, open_world(request, &request.text(1)?)?);
                request.charge(1)?;
                send_later(request.world.resource(), player, to, None);
                Ok(Data::Nil)
            },
        ),
        Binding::new("kick", "(self: Entity, reason: string) -> ()", "Disconnects them.", |request| {
            request.server().kick(uuid_of(request)?, &request.text(1)?);
            Ok(Data::Nil)
        }),
    ],
);

/// An `OnlinePlayer`.
pub(crate) fn describe(world: &World, player: &Online) -> Data {
    Data::Record(vec![
        ("uuid", player.uuid.to_string().into()),
        ("name", player.name.as_str().into()),
        ("world", player.world.as_ref().map(WorldHandle::name).into()),
        ("entity", world.resource::<Entities>().by_uuid(player.uuid).into()),
    ])
}

/// The text at `index` in the color that follows it.
pub(super) fn message(request: &Request<'_>, index: usize) -> Result<FormattedMessage, Fault> {
    let message = FormattedMessage::text(request.text(index)?);
    let Some(color) = request.optional(index + 1, text)? else { return Ok(message) };
    match color.strip_prefix('#') {
        Some(digits) if digits.len() == 6 && digits.bytes().all(|digit| digit.is_ascii_hexdigit()) => {
            Ok(message.with_color(&color))
        }
        _ => Err(format!("{color:?} is no color of the form #rrggbb").into()),
    }
}

/// The world and the place of the `Location` at `index`. Without a world of its own, it means the script's.
pub(super) fn destination(request: &Request<'_>, index: usize) -> Result<(WorldHandle, Transform), Fault> {
    let (name, place) = request.read(index, location)?;
    let Some(name) = name else { return Ok((request.world.resource::<WorldHandle>().clone(), place)) };
    Ok((open_world(request, &name)?, place))
}

fn open_world(request: &Request<'_>, name: &str) -> Result<WorldHandle, Fault> {
    request.server().world(name).ok_or_else(|| format!("no world {name:?} is open").into())
}

/// Moves a player between ticks, since a change of worlds removes the entity that the caller may be working on.
pub(super) fn send_later(from: &WorldHandle, player: Uuid, to: WorldHandle, place: Option<Transform>) {
    from.run(move |world| {
        let Some(player) = world.resource::<Entities>().by_uuid(player) else { return };
        if to.name() == world.resource::<WorldHandle>().name() {
            if let Some(place) = place {
                teleport(world, player, place);
            }
        } else if !world.resource::<Server>().is_stopping() {
            move_to_world(world, player, &to, place);
        }
    });
}

fn uuid(request: &Request<'_>, index: usize) -> Result<Uuid, Fault> {
    let text = request.text(index)?;
    Uuid::try_parse(&text).map_err(|_| format!("{text:?} is no UUID").into())
}

/// The UUID of the player whose method is called.
pub(super) fn uuid_of(request: &Request<'_>) -> Result<Uuid, Fault> {
    Ok(request.world.get::<Session>(request.player(0)?).ok_or("the player has left")?.client().uuid)
}

fn show_title(request: &mut Request<'_>) -> Answer {
    let title = ShowEventTitle {
        primary_title: Some(FormattedMessage::text(request.text(1)?)),
        secondary_title: Some(FormattedMessage::text(request.optional(2, text)?.unwrap_or_default())),
        duration: request.optional(3, amount)?.unwrap_or(TITLE_SECONDS).max(0.0),
        fade_in_duration: TITLE_FADE_SECONDS,
        fade_out_duration: TITLE_FADE_SECONDS,
        ..ShowEventTitle::default()
    };
    if let Some(link) = actor::link(request.world, request.player(0)?) {
        link.send(&title);
    }
    Ok(Data::Nil)
}
