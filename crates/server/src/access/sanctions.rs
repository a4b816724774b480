//! `moderation.json`: mutes, and bans of addresses. The game's own `bans.json` has no place for either.

use std::fmt;
use std::net::IpAddr;
use std::time::SystemTime;

use hylith_net::Close;
use hylith_packs::{Diagnostic, Field};
use ipnet::IpNet;
use serde_json::{Value, json};
use uuid::Uuid;

use super::Edit;
use super::bans::{millis, notice, text, time};
use crate::Server;
use crate::operator_file::{self, Keys, key, list, member};

/// The file's name in the server's folder.
pub(super) const FILE: &str = "moderation.json";
/// The newest version of the file that is read.
const VERSION: u32 = 1;
const MUTES: &str = "Mutes";
const ADDRESS_BANS: &str = "AddressBans";

/// A mute, or a ban of some addresses.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Sanction {
    /// Which it is, and whom it concerns.
    pub subject: Subject,
    /// Who has given it. The console is the nil UUID.
    pub by: Uuid,
    /// When.
    pub since: SystemTime,
    /// When it ends, if it does.
    pub until: Option<SystemTime>,
    /// What the player is told.
    pub reason: Option<String>,
}

/// What a [`Sanction`] does. It is shown as the file has it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Subject {
    /// This player may not chat.
    Mute(Uuid),
    /// Nobody may join from these addresses.
    Address(IpNet),
}

/// In the order of the file.
pub(super) struct Sanctions(Vec<Sanction>);

impl Subject {
    /// Reads an address, or a range such as `192.0.2.0/24`.
    pub(crate) fn parse_range(text: &str) -> Option<IpNet> {
        let single = || Some(text.trim().parse::<IpAddr>().ok()?.to_canonical().into());
        text.trim().parse::<IpNet>().ok().map(|range| range.trunc()).or_else(single)
    }

    /// The key of its list in the file.
    fn list(self) -> &'static str {
        if matches!(self, Self::Mute(_)) { MUTES } else { ADDRESS_BANS }
    }

    fn parse(list: &str, text: &str) -> Option<Self> {
        if list == MUTES {
            text.trim().parse().ok().map(Self::Mute)
        } else {
            Self::parse_range(text).map(Self::Address)
        }
    }

    /// Takes its entries out of a file that is being edited, and tells whether there were any.
    fn remove_from(self, root: &mut Value) -> bool {
        let is_own =
            |entry: &mut Value| text(entry, "Target").and_then(|own| Self::parse(self.list(), own)) == Some(self);
        list(root, self.list()).extract_if(.., is_own).count() > 0
    }
}

impl fmt::Display for Subject {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Mute(player) => player.fmt(f),
            Self::Address(range) if range.prefix_len() == range.max_prefix_len() => range.addr().fmt(f),
            Self::Address(range) => range.fmt(f),
        }
    }
}

impl Sanction {
    /// What a player whom it concerns is told.
    pub fn notice(&self) -> String {
        let what = match self.subject {
            Subject::Mute(_) => "You are muted",
            Subject::Address(_) => "Your address is banned from this server",
        };
        notice(what, self.until, self.reason.as_deref())
    }

    fn is_active(&self) -> bool {
        self.until.is_none_or(|until| until > SystemTime::now())
    }

    fn decode(list: &str, field: Field<'_>) -> Option<Self> {
        Keys { security: &[], others: &["Target", "By", "Timestamp", "ExpiresOn", "Reason"] }.check(field);
        let target = key(field, "Target").required();
        let subject = if list == MUTES {
            Subject::Mute(operator_file::uuid(target)?)
        } else {
            let written = target.str()?;
            Subject::parse(list, written).or_else(|| {
                let finding = Diagnostic::error("bad-address", format!("`{written}` is not an address"));
                target.report(finding.with_help("write one such as 192.0.2.7, or a range such as 192.0.2.0/24"));
                None
            })?
        };
        Some(Self {
            subject,
            by: key(field, "By").str().and_then(|by| by.trim().parse().ok()).unwrap_or_default(),
            since: time(key(field, "Timestamp")).unwrap_or(SystemTime::UNIX_EPOCH),
            until: time(key(field, "ExpiresOn")),
            reason: key(field, "Reason").str().filter(|reason| !reason.is_empty()).map(Into::into),
        })
    }

    fn encode(&self) -> Value {
        let mut entry =
            json!({"Target": self.subject.to_string(), "By": self.by.to_string(), "Timestamp": millis(self.since)});
        if let Some(until) = self.until {
            entry["ExpiresOn"] = millis(until).into();
        }
        if let Some(reason) = &self.reason {
            entry["Reason"] = reason.as_str().into();
        }
        entry
    }
}

impl Sanctions {
    pub(super) fn decode(root: Field<'_>) -> Self {
        operator_file::check_version(root, VERSION);
        Keys { security: &[MUTES, ADDRESS_BANS], others: &["Version"] }.check(root);
        let mut all = Vec::new();
        for list in [MUTES, ADDRESS_BANS] {
            all.extend(key(root, list).items().filter_map(|entry| Sanction::decode(list, entry)));
        }
        Self(all)
    }
}

impl Server {
    /// The mute that keeps a player from chatting now.
    pub fn mute_of(&self, player: Uuid) -> Option<Sanction> {
        self.find_sanction(|subject| subject == Subject::Mute(player))
    }

    /// The mutes and the bans of addresses that hold now, oldest first.
    pub fn sanctions(&self) -> Vec<Sanction> {
        let mut all: Vec<_> = self.0.access.sanctions.read().0.iter().filter(|own| own.is_active()).cloned().collect();
        all.sort_by_key(|own| own.since);
        all
    }

    pub(super) fn ban_of_address(&self, address: IpAddr) -> Option<Sanction> {
        self.find_sanction(
            |subject| matches!(subject, Subject::Address(range) if range.contains(&address.to_canonical())),
        )
    }

    /// Adds a sanction, in place of any with the same subject.
    pub(crate) fn impose(&self, sanction: Sanction) -> Edit {
        self.edit_sanctions(move |root| {
            *member(root, "Version") = VERSION.into();
            sanction.subject.remove_from(root);
            list(root, sanction.subject.list()).push(sanction.encode());
            true
        })
    }

    pub(crate) fn lift_sanction(&self, subject: Subject) -> Edit {
        self.edit_sanctions(move |root| subject.remove_from(root))
    }

    pub(super) fn apply_sanctions(&self, sanctions: Sanctions) {
        *self.0.access.sanctions.write() = sanctions;
        for (player, address) in self.0.sessions.origins() {
            if let Some(ban) = self.ban_of_address(address) {
                player.link.close(Close::text(ban.notice()));
            }
        }
    }

    fn find_sanction(&self, is_wanted: impl Fn(Subject) -> bool) -> Option<Sanction> {
        self.0.access.sanctions.read().0.iter().find(|own| is_wanted(own.subject) && own.is_active()).cloned()
    }

    fn edit_sanctions(&self, change: impl Fn(&mut Value) -> bool + Send + 'static) -> Edit {
        self.run_on_disk_thread(|server| server.0.access.sanctions_file.edit(change, |new| server.apply_sanctions(new)))
    }
}
