//! `bans.json`.

use std::collections::HashMap;
use std::time::{Duration, SystemTime};

use hylith_net::Close;
use hylith_packs::{Diagnostic, Field};
use hylith_world::Promise;
use jiff::Timestamp;
use serde_json::{Value, json};
use uuid::Uuid;

use crate::Server;
use crate::operator_file::{self, key, list, member};

const VERSION: u32 = 1;
/// The keys of a ban. The older form has them in camel case, and a `type` besides.
const KEYS: [&str; 5] = ["Target", "By", "Timestamp", "ExpiresOn", "Reason"];
/// The start of the year 9999, in milliseconds. A later time is read as this.
const LAST: u64 = 253_370_764_800_000;

/// A player who may not join.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Ban {
    /// The player.
    pub target: Uuid,
    /// Who banned them. The console is the nil UUID.
    pub by: Uuid,
    /// When.
    pub since: SystemTime,
    /// When it ends, if it does.
    pub until: Option<SystemTime>,
    /// What the player is told.
    pub reason: Option<String>,
}

/// Of a player's bans, the one that ends last.
pub(super) struct Bans(HashMap<Uuid, Ban>);

impl Ban {
    /// A ban by the console, from now on and for ever, without a reason.
    pub fn new(target: Uuid) -> Self {
        Self { target, by: Uuid::nil(), since: SystemTime::now(), until: None, reason: None }
    }

    pub(super) fn close(&self) -> Close {
        let until = self
            .until
            .and_then(|until| Timestamp::from_millisecond(millis(until) as i64).ok())
            .map(|end| format!(" until {end:.0}"));
        let reason = self.reason.as_ref().map(|reason| format!(" Reason: {reason:.1000}"));
        Close::text(format!(
            "You are banned from this server{}.{}",
            until.unwrap_or_default(),
            reason.unwrap_or_default()
        ))
    }

    fn holds(&self) -> bool {
        self.until.is_none_or(|until| until > SystemTime::now())
    }

    fn decode(field: Field<'_>) -> Option<Self> {
        let is_infinite = key(field, "type").str().is_some_and(|kind| kind.eq_ignore_ascii_case("infinite"));
        Some(Self {
            target: operator_file::uuid(key(field, "Target").required())?,
            by: key(field, "By").str().and_then(|by| by.trim().parse().ok()).unwrap_or_default(),
            since: time(key(field, "Timestamp")).unwrap_or(SystemTime::UNIX_EPOCH),
            until: if is_infinite { None } else { time(key(field, "ExpiresOn")) },
            reason: key(field, "Reason").str().filter(|reason| !reason.is_empty()).map(Into::into),
        })
    }

    fn encode(&self) -> Value {
        let mut ban =
            json!({"Target": self.target.to_string(), "By": self.by.to_string(), "Timestamp": millis(self.since)});
        self.until.into_iter().for_each(|until| ban["ExpiresOn"] = millis(until).into());
        self.reason.iter().for_each(|reason| ban["Reason"] = reason.as_str().into());
        ban
    }
}

impl Bans {
    pub(super) fn decode(root: Field<'_>) -> Self {
        let is_old = root.value().is_some_and(|root| root.as_array().is_some());
        if !is_old {
            operator_file::check_version(root, VERSION);
        }
        let mut bans: Vec<_> = if is_old { root } else { key(root, "Bans") }.items().filter_map(Ban::decode).collect();
        bans.sort_by_key(|ban| (ban.until.is_none(), ban.until));
        Self(bans.into_iter().map(|ban| (ban.target, ban)).collect())
    }
}

impl Server {
    /// Bans a player at once, in place of any earlier ban, and ends their connections. The promise tells whether the
    /// ban has reached the file. If not, it holds only until the file is next read.
    pub fn ban(&self, ban: Ban) -> Promise<Result<(), String>> {
        let (target, entry, close) = (ban.target, ban.encode(), ban.close());
        self.0.access.bans.write().0.insert(target, ban);
        self.disconnect(target, &close);
        let (done, outcome) = Promise::pair();
        let edit = self.edit_bans(move |bans| {
            bans.retain(|ban| !is_of(ban, target));
            bans.push(entry);
            true
        });
        edit.then(|edited| done.resolve(edited.unwrap_or_else(|| Err("the server has stopped".into())).map(drop)));
        outcome
    }

    /// Lifts a player's ban. The promise tells whether the file had one, once that is written.
    pub fn unban(&self, player: Uuid) -> Promise<Result<bool, String>> {
        self.edit_bans(move |bans| bans.extract_if(.., |ban| is_of(ban, player)).count() > 0)
    }

    /// The ban that keeps a player out now.
    pub fn ban_of(&self, player: Uuid) -> Option<Ban> {
        self.0.access.bans.read().0.get(&player).filter(|ban| ban.holds()).cloned()
    }

    /// The bans that hold now, oldest first.
    pub fn bans(&self) -> Vec<Ban> {
        let mut bans: Vec<_> = self.0.access.bans.read().0.values().filter(|ban| ban.holds()).cloned().collect();
        bans.sort_by_key(|ban| (ban.since, ban.target));
        bans
    }

    pub(super) fn expel_banned(&self) {
        for ban in self.players().iter().filter_map(|player| self.ban_of(player.uuid)) {
            self.disconnect(ban.target, &ban.close());
        }
    }

    fn edit_bans(&self, change: impl FnOnce(&mut Vec<Value>) -> bool + Send + 'static) -> super::Edit {
        self.on_disk(|server| {
            let path = server.0.access.dir.join(&server.config().bans_file);
            let (changed, bans) = operator_file::edit(&path, Bans::decode, |root| {
                if let Value::Array(old) = root {
                    *root = json!({"Version": VERSION, "Bans": old.drain(..).map(modernise).collect::<Value>()});
                }
                *member(root, "Version") = VERSION.into();
                change(list(root, "Bans"))
            })?;
            *server.0.access.bans.write() = bans;
            server.expel_banned();
            Ok(changed)
        })
    }
}

fn millis(time: SystemTime) -> u64 {
    time.duration_since(SystemTime::UNIX_EPOCH).unwrap_or_default().as_millis() as u64
}

fn is_of(ban: &Value, player: Uuid) -> bool {
    text(ban, "Target").is_some_and(|target| target.trim().parse() == Ok(player))
}

fn text<'a>(ban: &'a Value, name: &str) -> Option<&'a str> {
    ban.as_object()?.iter().find(|(key, _)| key.eq_ignore_ascii_case(name))?.1.as_str()
}

/// A ban of the older form in today's.
fn modernise(ban: Value) -> Value {
    let is_infinite = text(&ban, "type").is_some_and(|kind| kind.eq_ignore_ascii_case("infinite"));
    let Value::Object(members) = ban else { return ban };
    let rename = |key: String| KEYS.into_iter().find(|name| name.eq_ignore_ascii_case(&key)).map_or(key, Into::into);
    let members = members.into_iter().map(|(key, value)| (rename(key), value));
    members.filter(|(key, _)| !(key.eq_ignore_ascii_case("type") || is_infinite && key == "ExpiresOn")).collect()
}

fn time(field: Field<'_>) -> Option<SystemTime> {
    let value = field.value()?;
    let written = || Some(value.as_str()?.parse::<Timestamp>().ok()?.as_millisecond() as f64);
    let millis =
        value.as_f64().or_else(written).filter(|millis| *millis >= 0.0).map(|millis| (millis as u64).min(LAST));
    millis.map(|millis| SystemTime::UNIX_EPOCH + Duration::from_millis(millis)).or_else(|| {
        let finding = Diagnostic::error("bad-time", format!("`{}` is not a time", field.key()));
        field.report(finding.with_help("write milliseconds since 1970, or a text like \"2030-01-31T12:00:00Z\""));
        None
    })
}
