//! The session service's public keys, and verifying tokens with them.

use std::time::{Duration, Instant};

use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;
use jiff::{SignedDuration, Timestamp};
use parking_lot::{Mutex, RwLock};
use serde::Deserialize;
use serde::de::DeserializeOwned;

use crate::ServiceUrl;
use crate::http::{Http, Request};
use crate::token::{TokenError, Unverified};

/// How often a token that no key fits makes us ask for the keys again, and how often a failed call is repeated.
const REFETCH: SignedDuration = SignedDuration::from_mins(5);
const RETRY: SignedDuration = SignedDuration::from_secs(5);

#[derive(Default)]
pub(crate) struct Keys {
    known: RwLock<Vec<(Option<String>, Vec<u8>)>>,
    /// Held during a fetch, so that there is only one at a time. Tokens that a known key fits never wait for it.
    fetching: Mutex<Pause>,
}

#[derive(Default)]
struct Pause {
    until: Option<Timestamp>,
    failure: Option<String>,
}

#[derive(Deserialize)]
struct KeySet {
    keys: Vec<Key>,
}

#[derive(Deserialize)]
struct Key {
    kty: String,
    crv: Option<String>,
    kid: Option<String>,
    x: Option<String>,
}

impl Keys {
    pub(crate) fn verify<T: DeserializeOwned>(
        &self,
        http: &Http,
        service: &ServiceUrl,
        token: &str,
        now: Timestamp,
    ) -> Result<T, TokenError> {
        let token = Unverified::parse(token)?;
        if !self.fit(&token) {
            let patience = Duration::from_secs(if self.known.read().is_empty() { 30 } else { 2 });
            let busy = || TokenError::NoKeys("the service is slow to answer".into());
            let (started, mut pause) = (Instant::now(), self.fetching.try_lock_for(patience).ok_or_else(busy)?);
            if !self.fit(&token) && pause.until.is_none_or(|until| until <= now) {
                let was_empty = self.known.read().is_empty();
                let failure = self.fetch(http, service).err();
                // The first fetch is not a second look, so a key that comes just after it is still picked up.
                let wait = if failure.is_some() {
                    RETRY
                } else if was_empty {
                    SignedDuration::ZERO
                } else {
                    REFETCH
                };
                *pause = Pause {
                    until: now.checked_add(wait + SignedDuration::from_secs(started.elapsed().as_secs() as i64)).ok(),
                    failure,
                };
            }
            if !self.fit(&token) {
                return Err(pause.failure.clone().map_or(TokenError::Signature, TokenError::NoKeys));
            }
        }
        token.claims(&service.to_string(), now)
    }

    /// Replaces the keys, so that one that is withdrawn stops working. On a failure the old ones stay.
    pub(crate) fn fetch(&self, http: &Http, service: &ServiceUrl) -> Result<(), String> {
        let set: KeySet =
            http.call(service, "/.well-known/jwks.json", None, Request::Get).map_err(|error| error.to_string())?;
        let usable = set.keys.into_iter().filter(|key| key.kty == "OKP" && key.crv.as_deref() == Some("Ed25519"));
        let keys: Vec<_> = usable.filter_map(|key| Some((key.kid, URL_SAFE_NO_PAD.decode(key.x?).ok()?))).collect();
        if keys.is_empty() {
            return Err(format!("{service} has no Ed25519 key"));
        }
        *self.known.write() = keys;
        Ok(())
    }

    fn fit(&self, token: &Unverified<'_>) -> bool {
        let known = self.known.read();
        known.iter().any(|(id, key)| (token.key_id.is_none() || *id == token.key_id) && token.is_signed_by(key))
    }
}
