//! `bans.json`.

use std::collections::HashMap;
use std::time::{Duration, SystemTime};

use hylith_net::Close;
use hylith_packs::{Diagnostic, Field};
use hylith_world::Promise;
use jiff::Timestamp;
use serde_json::{Value, json};
use uuid::Uuid;

use super::Edit;
use crate::Server;
use crate::operator_file::{self, EditError, Keys, key, list, member};

/// The newest version of the file that is read.
const VERSION: u32 = 1;
/// The keys of a ban. The older form has them in camel case, and a `type` besides.
const KEYS: [&str; 5] = ["Target", "By", "Timestamp", "ExpiresOn", "Reason"];
/// The start of the year 9999, in milliseconds. A later time is read as this.
const MAX_TIME_MILLIS: u64 = 253_370_764_800_000;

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

/// For each player, the ban that ends last.
pub(super) struct Bans(HashMap<Uuid, Ban>);

impl Ban {
    /// A ban by the console, from now on and for ever, without a reason.
    pub fn new(target: Uuid) -> Self {
        Self { target, by: Uuid::nil(), since: SystemTime::now(), until: None, reason: None }
    }

    pub(super) fn close(&self) -> Close {
        Close::text(notice("You are banned from this server", self.until, self.reason.as_deref()))
    }

    fn is_active(&self) -> bool {
        self.until.is_none_or(|until| until > SystemTime::now())
    }

    fn decode(field: Field<'_>) -> Option<Self> {
        // No misspelling here can let a player in: a ban without `Target` is an error, and one without an end is
        // permanent.
        Keys { security: &[], others: &KEYS }.check(field);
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
        if let Some(until) = self.until {
            ban["ExpiresOn"] = millis(until).into();
        }
        if let Some(reason) = &self.reason {
            ban["Reason"] = reason.as_str().into();
        }
        ban
    }
}

impl Bans {
    pub(super) fn decode(root: Field<'_>) -> Self {
        let is_old = root.value().is_some_and(|root| root.as_array().is_some());
        if !is_old {
            operator_file::check_version(root, VERSION);
            Keys { security: &["Bans"], others: &["Version"] }.check(root);
        }
        let mut bans: Vec<_> = if is_old { root } else { key(root, "Bans") }.items().filter_map(Ban::decode).collect();
        bans.sort_by_key(|ban| (ban.until.is_none(), ban.until));
        Self(bans.into_iter().map(|ban| (ban.target, ban)).collect())
    }
}

impl Server {
    /// Bans a player at once, in place of any earlier ban, and ends their connections. The promise tells whether the
    /// ban has reached the file. If not, it holds all the same, and each save tries to write it.
    pub fn ban(&self, ban: Ban) -> Promise<Result<(), String>> {
        let (target, entry, close) = (ban.target, ban.encode(), ban.close());
        self.0.access.bans.write().0.insert(target, ban.clone());
        self.disconnect(target, &close);
        let add = move |root: &mut Value| {
            let bans = ban_list(root);
            bans.retain(|ban| !is_of(ban, target));
            bans.push(entry.clone());
            true
        };
        self.run_on_disk_thread(move |server| {
            // An earlier job may have replaced the bans since this one was added to them.
            server.0.access.bans.write().0.insert(target, ban);
            let file = &server.0.access.bans_file;
            let written = file.add_unwritten(add).and_then(|()| file.write_unwritten(|new| server.apply_bans(new)));
            written.map(drop).map_err(|error| error.to_string())
        })
    }

    /// Lifts a player's ban. The promise tells whether they had one, once that is written. If it is the writing that
    /// fails, the ban is lifted all the same, and each save tries again.
    pub fn unban(&self, player: Uuid) -> Promise<Result<bool, String>> {
        self.run_on_disk_thread(move |server| server.remove_ban(player).map_err(|error| error.to_string()))
    }

    /// As [`Server::unban`], with an error that tells whether the ban is lifted.
    pub(crate) fn lift_ban(&self, player: Uuid) -> Edit {
        self.run_on_disk_thread(move |server| server.remove_ban(player))
    }

    /// The ban that keeps a player out now.
    pub fn ban_of(&self, player: Uuid) -> Option<Ban> {
        self.0.access.bans.read().0.get(&player).filter(|ban| ban.is_active()).cloned()
    }

    /// The bans that hold now, oldest first.
    pub fn bans(&self) -> Vec<Ban> {
        let mut bans: Vec<_> = self.0.access.bans.read().0.values().filter(|ban| ban.is_active()).cloned().collect();
        bans.sort_by_key(|ban| (ban.since, ban.target));
        bans
    }

    pub(super) fn apply_bans(&self, bans: Bans) {
        *self.0.access.bans.write() = bans;
        for ban in self.players().iter().filter_map(|player| self.ban_of(player.uuid)) {
            self.disconnect(ban.target, &ban.close());
        }
    }

    fn remove_ban(&self, player: Uuid) -> Result<bool, EditError> {
        let remove = move |root: &mut Value| ban_list(root).extract_if(.., |ban| is_of(ban, player)).count() > 0;
        self.0.access.bans_file.edit(remove, |new| self.apply_bans(new))
    }
}

/// The list in a file that is being edited, which this brings into today's form.
fn ban_list(root: &mut Value) -> &mut Vec<Value> {
    if let Value::Array(old) = root {
        *root = json!({"Version": VERSION, "Bans": old.drain(..).map(upgrade_old_ban).collect::<Value>()});
    }
    *member(root, "Version") = VERSION.into();
    list(root, "Bans")
}

/// What a player is told: `what` has befallen them, until when, and why.
pub(super) fn notice(what: &str, until: Option<SystemTime>, reason: Option<&str>) -> String {
    let until = until.map(|until| format!(" until {}", format_time(until))).unwrap_or_default();
    let reason = reason.map(|reason| format!(" Reason: {reason:.1000}")).unwrap_or_default();
    format!("{what}{until}.{reason}")
}

/// A time in UTC, to the second.
pub(crate) fn format_time(time: SystemTime) -> String {
    format!("{:.0}", Timestamp::from_millisecond(millis(time) as i64).unwrap_or(Timestamp::MAX))
}

pub(super) fn millis(time: SystemTime) -> u64 {
    time.duration_since(SystemTime::UNIX_EPOCH).unwrap_or_default().as_millis() as u64
}

fn is_of(ban: &Value, player: Uuid) -> bool {
    text(ban, "Target").is_some_and(|target| target.trim().parse() == Ok(player))
}

pub(super) fn text<'a>(ban: &'a Value, name: &str) -> Option<&'a str> {
    ban.as_object()?.iter().find(|(key, _)| key.eq_ignore_ascii_case(name))?.1.as_str()
}

/// A ban of the older form in today's.
fn upgrade_old_ban(ban: Value) -> Value {
    let is_infinite = text(&ban, "type").is_some_and(|kind| kind.eq_ignore_ascii_case("infinite"));
    let Value::Object(members) = ban else { return ban };
    let rename = |key: String| KEYS.into_iter().find(|name| name.eq_ignore_ascii_case(&key)).map_or(key, Into::into);
    let members = members.into_iter().map(|(key, value)| (rename(key), value));
    members.filter(|(key, _)| !(key.eq_ignore_ascii_case("type") || is_infinite && key == "ExpiresOn")).collect()
}

/// As milliseconds these would lie in 1970, and would end a ban in silence. As seconds they are the years 2001 to 2286.
const LIKELY_SECONDS: std::ops::Range<f64> = 1e9..1e10;

pub(super) fn time(field: Field<'_>) -> Option<SystemTime> {
    let value = field.value()?;
    let written = || Some(value.as_str()?.parse::<Timestamp>().ok()?.as_millisecond() as f64);
    let millis = value
        .as_f64()
        .or_else(written)
        .filter(|millis| *millis >= 0.0 && !LIKELY_SECONDS.contains(millis))
        .map(|millis| (millis as u64).min(MAX_TIME_MILLIS));
    millis.map(|millis| SystemTime::UNIX_EPOCH + Duration::from_millis(millis)).or_else(|| {
        let finding = Diagnostic::error("bad-time", format!("`{}` is not a time", field.key()));
        field.report(
            finding.with_help("write milliseconds (not seconds) since 1970, or a text like \"2030-01-31T12:00:00Z\""),
        );
        None
    })
}
