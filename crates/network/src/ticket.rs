//! Tickets, which prove that another member of the network has sent a player here. A ticket is an HMAC-SHA256, followed
//! by the JSON that it signs.

use redis::RedisResult;
use ring::hmac;
use ring::rand::{SecureRandom, SystemRandom};
use serde::{Deserialize, Serialize};
use serde_json::json;
use uuid::Uuid;

use crate::connection::Connection;
use crate::store::{key, millis};

/// How long a ticket is valid. It has to cover the client's login, which involves the account service.
const LIFETIME_MILLIS: u64 = 60_000;
/// The size of the HMAC at the start of a ticket.
const TAG_BYTES: usize = 32;

/// The key that a network's members sign with. The first of them makes it.
#[derive(Clone, Copy)]
pub(crate) struct Secret([u8; 32]);

#[derive(Serialize, Deserialize)]
pub(crate) struct Ticket {
    player: Uuid,
    target: String,
    /// In milliseconds since 1970, by the store's clock, so that servers' clocks need not agree.
    expires: u64,
    id: Uuid,
}

impl Secret {
    /// A new key from the system's random source, or `None` if that fails.
    pub(crate) fn random() -> Option<Self> {
        let mut bytes = [0; 32];
        SystemRandom::new().fill(&mut bytes).ok()?;
        Some(Self(bytes))
    }

    /// The stored secret. If there is none, this one is stored.
    pub(crate) fn get_or_store(self, store: &Connection) -> RedisResult<Self> {
        let (stored,): (Vec<u8>,) =
            store.pipeline(redis::pipe().set_nx(key("secret"), &self.0[..]).ignore().get(key("secret")))?;
        stored
            .try_into()
            .map(Self)
            .map_err(|_| (redis::ErrorKind::Parse, "the stored secret is not 32 bytes long").into())
    }

    fn key(&self) -> hmac::Key {
        hmac::Key::new(hmac::HMAC_SHA256, &self.0)
    }
}

impl Ticket {
    pub(crate) fn new(player: Uuid, target: &str, now: u64) -> Self {
        Self { player, target: target.into(), expires: now + LIFETIME_MILLIS, id: Uuid::new_v4() }
    }

    pub(crate) fn sign(&self, secret: Secret) -> Vec<u8> {
        let text = json!(self).to_string();
        [hmac::sign(&secret.key(), text.as_bytes()).as_ref(), text.as_bytes()].concat()
    }

    /// Checks a ticket's signature, player and target. An error completes the sentence "The ticket …".
    pub(crate) fn read(data: &[u8], secret: Secret, player: Uuid, here: &str) -> Result<Self, &'static str> {
        let signed =
            data.split_at_checked(TAG_BYTES).filter(|(tag, text)| hmac::verify(&secret.key(), text, tag).is_ok());
        match signed.and_then(|(_, text)| serde_json::from_slice::<Self>(text).ok()) {
            None => Err("is not from this network"),
            Some(ticket) if ticket.player != player => Err("is another player's"),
            Some(ticket) if ticket.target != here => Err("is for another server"),
            Some(ticket) => Ok(ticket),
        }
    }

    /// Uses the ticket up.
    pub(crate) fn redeem(&self, store: &Connection) -> RedisResult<Result<(), &'static str>> {
        let mut pipe = redis::pipe();
        pipe.cmd("SET")
            .arg(key(format_args!("used:{}", self.id)))
            .arg((1, "NX", "PX", 2 * LIFETIME_MILLIS))
            .cmd("TIME");
        Ok(match store.pipeline::<(Option<String>, _)>(&pipe)? {
            (_, now) if millis(now) > self.expires => Err("has expired"),
            (None, _) => Err("has been used"),
            _ => Ok(()),
        })
    }
}
