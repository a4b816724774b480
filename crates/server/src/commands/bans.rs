//! The commands that ban and mute.

use std::time::SystemTime;

use bevy_ecs::prelude::*;
use ipnet::IpNet;
use jiff::tz::TimeZone;
use jiff::{Span, Timestamp};
use uuid::Uuid;

use super::moderation::{MAX_LISTED, NOT_SAVED, announce, fail, list, report, with_identity};
use super::{Call, Command, CommandError, Words};
use crate::access::format_time;
use crate::{Ban, Sanction, Server, ServerScope, Subject};

/// A household has all IPv6 addresses with a prefix of this length, and changes between them.
const IPV6_PREFIX: u8 = 64;
const DURATIONS: &str = "Write a duration such as 30m, 12h, 7d, 2w or 1d12h";

/// How long a ban or a mute lasts, and why it is given.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Term {
    /// When it ends, if it does.
    pub until: Option<SystemTime>,
    /// What the player is told.
    pub reason: Option<String>,
}

pub(super) fn add(server: &mut ServerScope<'_>) {
    for command in [
        Command::new("ban PLAYER [REASON]", "Disconnects a player, and keeps them out for good.", ban),
        Command::new("tempban PLAYER DURATION [REASON]", "Bans a player for a time, such as 12h or 7d.", ban),
        Command::new("unban [PLAYER]", "Lifts a ban, or lists who is banned.", unban),
        Command::new(
            "banip ADDRESS|PLAYER [DURATION] [REASON]",
            "Keeps out all who come from an address.",
            ban_address,
        ),
        Command::new("unbanip ADDRESS", "Lifts the ban of an address.", unban_address),
        Command::new("mute PLAYER [DURATION] [REASON]", "Keeps a player from chatting.", mute),
        Command::new("unmute PLAYER", "Lets a player chat again.", unmute),
        Command::new("banlist [TEXT]", "Lists the bans and mutes, or those whose line has a text.", ban_list),
    ] {
        server.add_command(command);
    }
}

impl Term {
    /// Reads the arguments of `ban`, of `tempban`, or of a command whose duration is optional. It gives the first
    /// argument too.
    pub fn of(call: &Call) -> Result<(&str, Self), CommandError> {
        let mut words = Words::new(call.text());
        let (name, mut after_duration) = (words.next().ok_or(CommandError::Usage)?, words.clone());
        let next = after_duration.next();
        let looks_like_duration = next.is_some_and(|word| word.starts_with(|first: char| first.is_ascii_digit()));
        let until = next.and_then(end_after);
        match (call.name(), next) {
            ("ban", Some(word)) => {
                let two_words = format!("{word}{}", after_duration.next().unwrap_or_default());
                if looks_like_duration && until.or_else(|| end_after(&two_words)).is_some() {
                    return Err(CommandError::Failed(format!(
                        "Nobody was banned, since /ban has no end. For a time, use /tempban {name} DURATION [REASON]."
                    )));
                }
            }
            ("tempban", None) => return Err(CommandError::Usage),
            (command, Some(word)) if command == "tempban" || looks_like_duration => {
                let until =
                    until.ok_or_else(|| CommandError::Failed(format!("{word:?} is no duration. {DURATIONS}.")))?;
                return Ok((name, Self { until: Some(until), reason: after_duration.rest().map(Into::into) }));
            }
            _ => {}
        }
        Ok((name, Self { until: None, reason: words.rest().map(Into::into) }))
    }

    /// Words such as ` until 2030-01-31T12:00:00Z`, or none if it has no end.
    pub fn describe_end(&self) -> String {
        self.until.map(|until| format!(" until {}", format_time(until))).unwrap_or_default()
    }
}

/// The time at which a duration that begins now ends.
fn end_after(duration: &str) -> Option<SystemTime> {
    let span = duration.to_lowercase().parse::<Span>().ok().filter(|span| span.is_positive())?;
    let now = Timestamp::now();
    let end = now.to_zoned_datetime(TimeZone::UTC).checked_add(span).ok()?.timestamp();
    SystemTime::now().checked_add(end.duration_since(now).unsigned_abs())
}

/// A line of `banlist`: `what` was done by whom, from when to when, and why. This blocks.
pub fn ban_line(
    server: &Server,
    what: &str,
    by: Uuid,
    (since, until): (SystemTime, Option<SystemTime>),
    reason: Option<&str>,
) -> String {
    let author = if by.is_nil() { "the console".into() } else { server.name_of(by).unwrap_or_else(|| by.to_string()) };
    let end = until.map_or("without end".into(), |until| format!("until {}", format_time(until)));
    format!("{what} by {author} on {}, {end}: {}", format_time(since), reason.unwrap_or("no reason given"))
}

fn ban(world: &mut World, call: &Call) -> Result<(), CommandError> {
    let (name, term) = Term::of(call)?;
    with_identity(world.resource(), call, name, |server, call, uuid, who| {
        if let Err(refusal) = server.check_may_kick_or_ban(call.sender(), uuid) {
            return call.fail(refusal);
        }
        let done = format!("Banned {who}{}.", term.describe_end());
        let ban = Ban { by: call.sender_uuid(), until: term.until, reason: term.reason, ..Ban::new(uuid) };
        server.ban(ban).then(move |saved| match saved {
            Some(Ok(())) => announce(&call, done),
            failed => fail(&call, &format!("{done} {NOT_SAVED}"), failed.and_then(Result::err)),
        });
    });
    Ok(())
}

fn unban(world: &mut World, call: &Call) -> Result<(), CommandError> {
    let server = world.resource::<Server>();
    match call.words()[..] {
        [] => list(server, call, "banned", server.bans().iter().map(|ban| ban.target).collect()),
        [name] => with_identity(server, call, name, |server, call, uuid, who| {
            report(server.lift_ban(uuid), call, format!("Unbanned {who}."), format!("{who} is not banned."));
        }),
        _ => return Err(CommandError::Usage),
    }
    Ok(())
}

fn mute(world: &mut World, call: &Call) -> Result<(), CommandError> {
    let (name, term) = Term::of(call)?;
    with_identity(world.resource(), call, name, |server, call, uuid, who| {
        match server.check_may_kick_or_ban(call.sender(), uuid) {
            Ok(()) => impose(server, call, Subject::Mute(uuid), term, &format!("Muted {who}")),
            Err(refusal) => call.fail(refusal),
        }
    });
    Ok(())
}

fn unmute(world: &mut World, call: &Call) -> Result<(), CommandError> {
    let [name] = call.args()?;
    with_identity(world.resource(), call, name, |server, call, uuid, who| {
        let edit = server.lift_sanction(Subject::Mute(uuid));
        report(edit, call, format!("Unmuted {who}."), format!("{who} is not muted."));
    });
    Ok(())
}

fn ban_address(world: &mut World, call: &Call) -> Result<(), CommandError> {
    let (server, (target, term)) = (world.resource::<Server>(), Term::of(call)?);
    let origins = server.0.sessions.origins();
    let of_player = || {
        let &(_, address) = origins.iter().find(|(player, _)| player.name.eq_ignore_ascii_case(target))?;
        Some(if address.is_ipv6() { IpNet::new(address, IPV6_PREFIX).ok()?.trunc() } else { address.into() })
    };
    let range = Subject::parse_range(target).or_else(of_player).ok_or_else(|| {
        CommandError::Failed(format!(
            "{target:?} is no address, no range such as 192.0.2.0/24, and nobody who is online."
        ))
    })?;
    for (player, _) in origins.iter().filter(|(_, address)| range.contains(address)) {
        server.check_may_kick_or_ban(call.sender(), player.uuid).map_err(CommandError::Failed)?;
    }
    impose(server, call.clone(), Subject::Address(range), term, &format!("Banned {}", Subject::Address(range)));
    Ok(())
}

fn unban_address(world: &mut World, call: &Call) -> Result<(), CommandError> {
    let [text] = call.args()?;
    let subject = Subject::Address(Subject::parse_range(text).ok_or(CommandError::Usage)?);
    let unchanged = format!("There is no ban of exactly {subject}. /banlist shows them.");
    report(world.resource::<Server>().lift_sanction(subject), call.clone(), format!("Unbanned {subject}."), unchanged);
    Ok(())
}

fn impose(server: &Server, call: Call, subject: Subject, term: Term, what: &str) {
    let done = format!("{what}{}.", term.describe_end());
    let (by, since) = (call.sender_uuid(), SystemTime::now());
    let edit = server.impose(Sanction { subject, by, since, until: term.until, reason: term.reason });
    report(edit, call, done.clone(), done);
}

fn ban_list(world: &mut World, call: &Call) -> Result<(), CommandError> {
    let (server, call) = (world.resource::<Server>().clone(), call.clone());
    world.resource::<Server>().workers().compute(move || server.list_bans(&call, Vec::new()));
    Ok(())
}

impl Server {
    /// Answers `banlist` with `further` lines, and this server's own bans and mutes, the latest first. This blocks.
    pub fn list_bans(&self, call: &Call, further: Vec<String>) {
        let bans = self.bans().into_iter().rev().map(|ban| {
            let what = format!("{} banned", self.describe(ban.target));
            ban_line(self, &what, ban.by, (ban.since, ban.until), ban.reason.as_deref())
        });
        let sanctions = self.sanctions().into_iter().rev().map(|own| {
            let what = match own.subject {
                Subject::Mute(player) => format!("{} muted", self.describe(player)),
                address => format!("{address} banned"),
            };
            ban_line(self, &what, own.by, (own.since, own.until), own.reason.as_deref())
        });
        let wanted = Words::new(call.text()).rest().unwrap_or_default().to_lowercase();
        let mut lines =
            further.into_iter().chain(bans).chain(sanctions).filter(|line| line.to_lowercase().contains(&wanted));
        let shown = lines.by_ref().take(MAX_LISTED).map(|line| call.reply(line)).count();
        if shown == 0 {
            call.reply(if wanted.is_empty() { "Nobody is banned or muted." } else { "No ban or mute has that text." });
        } else if lines.next().is_some() {
            call.reply(format!("These are the first {MAX_LISTED}. /banlist TEXT finds others."));
        }
    }
}
