//! The session service's public keys, which are cached, and fetched again when a token fits none of them.

use std::time::{Duration, Instant};

use jiff::{SignedDuration, Timestamp};
use jsonwebtoken::DecodingKey;
use parking_lot::{Mutex, RwLock};
use serde::Deserialize;
use serde::de::DeserializeOwned;

use crate::ServiceUrl;
use crate::http::{Http, Request};
use crate::token::{self, Expected, TokenError};

/// The least time between two fetches that tokens set off, so that forged tokens cannot flood the service.
const REFETCH_INTERVAL: SignedDuration = SignedDuration::from_mins(5);
/// The wait before a fetch that has failed is tried again.
const RETRY_INTERVAL: SignedDuration = SignedDuration::from_secs(5);
/// How long a login waits for another login's fetch while no keys are known at all.
const FIRST_FETCH_TIMEOUT: Duration = Duration::from_secs(30);
/// How long it waits once keys are known. This is short, since a token that fits none of them is probably forged.
const REFETCH_TIMEOUT: Duration = Duration::from_secs(2);

#[derive(Default)]
pub(crate) struct Keys {
    /// Each key with its id.
    known: RwLock<Vec<(Option<String>, DecodingKey)>>,
    /// Locked during a fetch, so that there is only one at a time. Tokens that fit a known key never wait for it.
    last_fetch: Mutex<LastFetch>,
}

#[derive(Default)]
struct LastFetch {
    /// The earliest time for the next fetch.
    next_allowed: Option<Timestamp>,
    failure: Option<String>,
}

#[derive(Deserialize)]
struct KeySet {
    keys: Vec<Key>,
}

/// A JSON Web Key. The field names are those of RFC 8037.
#[derive(Deserialize)]
struct Key {
    kty: String,
    crv: Option<String>,
    kid: Option<String>,
    x: Option<String>,
}

impl Keys {
    /// Verifies a token that `service` has issued, and returns its claims. `now` only limits how often keys are fetched.
    pub(crate) fn verify<T: DeserializeOwned>(
        &self,
        http: &Http,
        service: &ServiceUrl,
        token: &str,
        audience: Option<&str>,
        now: Timestamp,
    ) -> Result<T, TokenError> {
        let issuer = service.to_string();
        let expected = Expected { issuer: &issuer, audience };
        if let Some(outcome) = self.verify_with_known_keys(token, expected).transpose() {
            return outcome;
        }

        let timeout = if self.known.read().is_empty() { FIRST_FETCH_TIMEOUT } else { REFETCH_TIMEOUT };
        let started = Instant::now();
        let Some(mut last_fetch) = self.last_fetch.try_lock_for(timeout) else {
            return Err(TokenError::NoKeys("the service is slow to answer".into()));
        };
        // Another login may have fetched the key meanwhile.
        if let Some(claims) = self.verify_with_known_keys(token, expected)? {
            return Ok(claims);
        }
        if last_fetch.next_allowed.is_none_or(|allowed| allowed <= now) {
            let was_empty = self.known.read().is_empty();
            let failure = self.fetch(http, service).err();
            let wait = if failure.is_some() {
                RETRY_INTERVAL
            } else if was_empty {
                // The very first fetch starts no wait, so that a key rotation just after it is still picked up.
                SignedDuration::ZERO
            } else {
                REFETCH_INTERVAL
            };
            let time_taken = SignedDuration::from_secs(started.elapsed().as_secs() as i64);
            *last_fetch = LastFetch { next_allowed: now.checked_add(wait + time_taken).ok(), failure };
        }
        match (self.verify_with_known_keys(token, expected)?, &last_fetch.failure) {
            (Some(claims), _) => Ok(claims),
            (None, Some(failure)) => Err(TokenError::NoKeys(failure.clone())),
            (None, None) => Err(TokenError::Signature),
        }
    }

    /// Replaces the keys, so that one that is withdrawn stops working. On a failure the old ones stay.
    pub(crate) fn fetch(&self, http: &Http, service: &ServiceUrl) -> Result<(), String> {
        let set: KeySet =
            http.call(service, "/.well-known/jwks.json", None, Request::Get).map_err(|error| error.to_string())?;
        let usable = set.keys.into_iter().filter(|key| key.kty == "OKP" && key.crv.as_deref() == Some("Ed25519"));
        let keys: Vec<_> =
            usable.filter_map(|key| Some((key.kid, DecodingKey::from_ed_components(&key.x?).ok()?))).collect();
        if keys.is_empty() {
            return Err(format!("{service} has no Ed25519 key"));
        }
        *self.known.write() = keys;
        Ok(())
    }

    /// Returns `None` if no known key has signed the token.
    fn verify_with_known_keys<T: DeserializeOwned>(
        &self,
        token: &str,
        expected: Expected<'_>,
    ) -> Result<Option<T>, TokenError> {
        let named_key = token::key_id(token)?;
        for (id, key) in self.known.read().iter() {
            if named_key.is_some() && *id != named_key {
                continue;
            }
            match token::verify(token, key, expected) {
                Err(TokenError::Signature) => {}
                outcome => return outcome.map(Some),
            }
        }
        Ok(None)
    }
}
