//! Which servers there are, who is on them, and where to send a player.

use std::collections::BTreeMap;
use std::time::{Duration, Instant};

use hylith_net::Close;
use hylith_protocol::packets::{ClientReferral, HostAddress};
use hylith_server::Server;
use redis::{Cmd, RedisResult};
use serde::{Deserialize, Serialize};
use serde_json::json;
use uuid::Uuid;

use crate::connection::Connection;
use crate::node::Node;
use crate::store::{key, millis, parse};
use crate::ticket::Ticket;
use crate::{NetworkError, Outcome, lease};

/// How long a heartbeat lasts.
pub(crate) const HEARTBEAT_LIFETIME: Duration = Duration::from_secs(5);
/// How long one list of the members is reused for redirecting players. Each redirect is counted in it, which spreads
/// out players who come at once.
const LISTING_LIFETIME: Duration = Duration::from_secs(1);

/// A server of the network, as of its last heartbeat.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Member {
    /// Its name, in lower case.
    pub name: String,
    /// The name of its group.
    pub group: String,
    /// The host that players are sent to.
    pub host: String,
    /// The UDP port that players are sent to.
    pub port: u16,
    /// The players who are on it or loading.
    pub players: u32,
    /// The most players that it takes.
    pub max_players: Option<u32>,
    /// Whether it admits only players with a ticket.
    pub referred_only: bool,
    /// Whether it is about to leave.
    pub is_stopping: bool,
    /// New for each start, which tells apart two processes with the same name.
    pub(crate) run: Uuid,
}

/// A player on any server of the network.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct RemotePlayer {
    /// Who they are.
    pub uuid: Uuid,
    /// Their name.
    pub name: String,
    /// Their server's name.
    pub server: String,
}

#[derive(PartialEq)]
pub(crate) enum HeartbeatResult {
    Renewed,
    /// There was none before, so others may have thought this server dead.
    Fresh,
    /// Another run has the name.
    Taken,
}

fn heartbeat(name: &str) -> String {
    key(format_args!("server:{name}"))
}

/// The run that is alive under a name.
pub(crate) fn run_of(store: &Connection, name: &str) -> RedisResult<Option<Uuid>> {
    run_in(store.query(&Cmd::get(heartbeat(name)))?)
}

fn run_in(heartbeat: Option<String>) -> RedisResult<Option<Uuid>> {
    Ok(parse::<Member>(heartbeat)?.map(|member| member.run))
}

pub(crate) fn send_heartbeat(store: &Connection, own: &Member) -> RedisResult<HeartbeatResult> {
    store.update(&heartbeat(&own.name), |before, writes| {
        let before = run_in(before)?;
        if before.is_some_and(|run| run != own.run) {
            return Ok(HeartbeatResult::Taken);
        }
        writes.pset_ex(heartbeat(&own.name), json!(own).to_string(), HEARTBEAT_LIFETIME.as_millis() as u64);
        writes.sadd(key("servers"), &own.name);
        Ok(if before.is_some() { HeartbeatResult::Renewed } else { HeartbeatResult::Fresh })
    })
}

pub(crate) fn remove_heartbeat(store: &Connection, name: &str, run: Uuid) -> RedisResult<()> {
    store.update(&heartbeat(name), |before, writes| {
        if run_in(before)? == Some(run) {
            writes.del(heartbeat(name));
        }
        Ok(())
    })
}

fn members(store: &Connection) -> RedisResult<Vec<Member>> {
    let names: Vec<String> = store.query(&Cmd::smembers(key("servers")))?;
    let beats: Vec<Option<String>> = if names.is_empty() {
        Vec::new()
    } else {
        store.query(redis::cmd("MGET").arg(Vec::from_iter(names.iter().map(|name| heartbeat(name)))))?
    };
    let mut alive = Vec::new();
    for (name, beat) in names.iter().zip(beats) {
        match parse::<Member>(beat)? {
            Some(member) => alive.push(member),
            // If it is back already, its next heartbeat puts it in again.
            None => store.query(&Cmd::srem(key("servers"), name))?,
        }
    }
    alive.sort_by(|a, b| a.name.cmp(&b.name));
    Ok(alive)
}

impl Member {
    pub(crate) fn is_open_to(&self, server: &Server, player: Uuid) -> bool {
        !server.denies(player, &format!("hylith.server.{}", self.name))
    }

    fn has_room(&self) -> bool {
        !self.is_stopping && self.max_players.is_none_or(|limit| self.players < limit)
    }
}

impl Node {
    pub(crate) fn describe(&self, server: &Server, (host, port): &(String, u16)) -> Member {
        Member {
            name: self.options.name.clone(),
            group: self.options.group.clone(),
            host: host.clone(),
            port: *port,
            players: self.sessions.lock().len() as u32,
            max_players: server.config().max_players,
            referred_only: self.options.referred_only,
            is_stopping: server.is_stopping(),
            run: self.run,
        }
    }

    pub(crate) fn members(&self) -> Outcome<Vec<Member>> {
        self.membership().and_then(|_| self.store.run(members))
    }

    /// By server, and then by name.
    pub(crate) fn players(&self) -> Outcome<Vec<RemotePlayer>> {
        let (members, mut pipe, mut players) = (self.members()?, redis::pipe(), Vec::new());
        members.iter().for_each(|member| _ = pipe.hgetall(lease::held_by(&member.name)));
        let held: Vec<BTreeMap<String, String>> =
            if pipe.is_empty() { Vec::new() } else { self.store.run(|store| store.pipeline(&pipe))? };
        for (member, held) in members.iter().zip(held) {
            let player = |(uuid, name): (String, _)| {
                Some(RemotePlayer { uuid: uuid.parse().ok()?, name, server: member.name.clone() })
            };
            players.extend(held.into_iter().filter_map(player));
        }
        players.sort_by_cached_key(|player| (player.server.clone(), player.name.to_lowercase()));
        Ok(players)
    }

    /// Sends a player to a server, or to the emptiest other one of a group, among those that are `allowed`.
    pub(crate) fn transfer(
        &self,
        server: &Server,
        player: Uuid,
        to: &str,
        allowed: impl Fn(&Member) -> bool,
    ) -> Outcome<Member> {
        let (members, to) = (self.members()?, to.to_lowercase());
        let is_server = members.iter().any(|member| member.name == to);
        let mut candidates: Vec<_> =
            members.into_iter().filter(|member| to == *if is_server { &member.name } else { &member.group }).collect();
        let mut narrow = |keep: &dyn Fn(&Member) -> bool, otherwise: String| {
            candidates.retain(keep);
            if candidates.is_empty() { Err(NetworkError::Refused(otherwise)) } else { Ok(()) }
        };
        narrow(&|_| true, format!("No server or group called {to:?} is running. /server lists them."))?;
        narrow(&|member| member.name != self.options.name, format!("This is {to} already."))?;
        narrow(&allowed, format!("You may not go to {to}."))?;
        narrow(&Member::has_room, format!("There is no room on {to}."))?;
        candidates.sort_by_key(|member| member.players);
        let online =
            server.player(player).ok_or_else(|| NetworkError::Refused("That player is not on this server.".into()))?;
        online.link.close(self.refer(player, &candidates[0])?);
        Ok(candidates.swap_remove(0))
    }

    /// A referral to the emptiest other server of this one's group. A server that admits everyone never sends players
    /// to one that admits only referred players.
    pub(crate) fn redirect_to_emptiest(&self, server: &Server, player: Uuid) -> Option<Close> {
        let (own, mut listing) = (&self.options, self.listing.lock());
        if listing.as_ref().is_none_or(|(read, _)| read.elapsed() > LISTING_LIFETIME) {
            *listing = Some((Instant::now(), self.members().ok()?));
        }
        let fits = |other: &&mut Member| {
            other.group == own.group
                && other.name != own.name
                && other.has_room()
                && other.is_open_to(server, player)
                && (own.referred_only || !other.referred_only)
        };
        let target = listing.as_mut()?.1.iter_mut().filter(fits).min_by_key(|member| member.players)?;
        target.players += 1;
        self.refer(player, target).ok()
    }

    fn refer(&self, player: Uuid, to: &Member) -> Outcome<Close> {
        let (secret, now) = (self.membership()?.secret, self.store.query(&redis::cmd("TIME"))?);
        let data = Ticket::new(player, &to.name, millis(now)).sign(secret);
        let host_to = Some(HostAddress { host: to.host.clone(), port: to.port.cast_signed() });
        Ok(Close::refer(ClientReferral { host_to, data: Some(data.into()) }, format!("sent to {}", to.name)))
    }
}
