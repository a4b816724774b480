//! The two halves of a player's login. The first only learns who they claim to be; the second proves it.

use std::sync::atomic::Ordering;

use jiff::Timestamp;
use serde::Deserialize;
use serde_json::{Value, json};
use subtle::ConstantTimeEq;
use uuid::Uuid;

use crate::http::{CallError, CallErrorKind, Request};
use crate::token::TokenError;
use crate::{Account, Secret};

/// Someone who has shown an identity token. Every server that the player visits sees that token, so it proves nothing.
#[derive(Clone, Debug)]
pub struct UnverifiedPlayer {
    uuid: Uuid,
    profile: Profile,
}

/// What an unverified player is sent, so that they can prove who they are.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Grant {
    /// What they exchange for an access token.
    pub authorization_grant: Secret,
    /// The server's own identity.
    pub server_identity_token: Secret,
}

/// A player who holds their account and their connection's certificate.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Verified {
    /// Who they are.
    pub uuid: Uuid,
    /// Their name.
    pub name: String,
    /// Their looks, as JSON.
    pub skin: Option<String>,
    /// The server's proof in return.
    pub server_access_token: Secret,
}

/// Why a login fails.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{cause}")]
#[non_exhaustive]
pub struct Refusal {
    /// The text that the game has for it, under `client.general.disconnect`.
    pub key: &'static str,
    /// What the operator is told. It holds no token.
    pub cause: String,
}

#[derive(Clone, Debug, Default, Deserialize)]
struct Profile {
    username: Option<String>,
    skin: Option<String>,
}

/// The claims of an identity token.
#[derive(Deserialize)]
pub(crate) struct Identity {
    pub(crate) sub: String,
    #[serde(default)]
    scope: String,
    profile: Option<Profile>,
}

/// The claims of an access token.
#[derive(Deserialize)]
struct Access {
    sub: String,
    username: Option<String>,
    /// The confirmation claim, with the fingerprint of the certificate that the token is bound to.
    #[serde(default)]
    cnf: Value,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Granted {
    authorization_grant: Secret,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Exchanged {
    access_token: Secret,
}

impl Identity {
    pub(crate) fn has_scope(&self, scope: &str) -> bool {
        self.scope.split(' ').any(|own| own == scope)
    }
}

impl Account {
    /// Checks the identity token that a client has connected with, which must have `scope`, and asks for its grant.
    pub fn grant(&self, identity_token: &str, scope: &str) -> Result<(UnverifiedPlayer, Grant), Refusal> {
        let session = self.shared.session().ok_or_else(signed_out)?;
        let identity: Identity = self
            .shared
            .verify(identity_token, Timestamp::now())
            .map_err(|error| bad_token("invalidIdentityToken", "identity", error))?;
        let uuid = identity.sub.parse().ok().filter(|uuid: &Uuid| !uuid.is_nil());
        let uuid = uuid.ok_or_else(|| refusal("invalidIdentityToken", "its identity token names no player"))?;
        if !identity.has_scope(scope) {
            return Err(refusal("identityTokenMissingScope", format!("its identity token lacks the scope {scope}")));
        }
        let request = Request::Json(json!({"identityToken": identity_token, "aud": self.shared.audience}));
        let granted = self.shared.http.call(
            &self.shared.services.sessions,
            "/server-join/auth-grant",
            Some(&session.session_token),
            request,
        );
        let Granted { authorization_grant } = granted.map_err(|error| self.failed_call("authGrantFailed", &error))?;
        let unverified = UnverifiedPlayer { uuid, profile: identity.profile.unwrap_or_default() };
        Ok((unverified, Grant { authorization_grant, server_identity_token: session.identity_token }))
    }

    /// Checks the player's access token against the fingerprint of their connection's certificate. Then it redeems
    /// their grant for the server's own proof, which is bound to the server's certificate.
    pub fn verify(
        &self,
        unverified: UnverifiedPlayer,
        access_token: &str,
        server_grant: &str,
        [client, server]: [&str; 2],
    ) -> Result<Verified, Refusal> {
        let access: Access = self
            .shared
            .verify_for_this_server(access_token)
            .map_err(|error| bad_token("invalidAccessToken", "access", error))?;

        let bound_to = access.cnf["x5t#S256"].as_str().unwrap_or_default();
        if bound_to.is_empty() || !bool::from(bound_to.as_bytes().ct_eq(client.as_bytes())) {
            return Err(refusal(
                "invalidAccessToken",
                "its access token is not bound to this connection's certificate",
            ));
        }
        if access.sub.parse() != Ok(unverified.uuid) {
            return Err(refusal("tokenUuidMismatch", "its two tokens are for different players"));
        }
        let name = access.username.filter(|name| !name.trim().is_empty());
        let name = name.ok_or_else(|| refusal("tokenMissingUsername", "its access token has no user name"))?;
        if unverified.profile.username.is_some_and(|claimed| claimed != name) {
            return Err(refusal("tokenUsernameMismatch", "its two tokens have different user names"));
        }
        let session = self.shared.session().ok_or_else(signed_out)?;
        let request = Request::Json(json!({"authorizationGrant": server_grant, "x509Fingerprint": server}));
        let exchanged = self.shared.http.call(
            &self.shared.services.sessions,
            "/server-join/auth-token",
            Some(&session.session_token),
            request,
        );
        let Exchanged { access_token } = exchanged.map_err(|error| self.failed_call("serverAuthFailed", &error))?;
        Ok(Verified { uuid: unverified.uuid, name, skin: unverified.profile.skin, server_access_token: access_token })
    }

    fn failed_call(&self, key: &'static str, error: &CallError) -> Refusal {
        if matches!(error.kind, CallErrorKind::Status { status: 401 | 403, .. }) {
            self.shared.needs_refresh.store(true, Ordering::Relaxed);
        }
        refusal(if error.is_refusal() { key } else { UNAVAILABLE }, error.to_string())
    }
}

/// The client's text for a login that fails through no fault of the player's.
const UNAVAILABLE: &str = "serverAuthUnavailable";

fn signed_out() -> Refusal {
    refusal(UNAVAILABLE, "this server is not signed in. Type `auth login device` at its console")
}

fn bad_token(key: &'static str, which: &str, error: TokenError) -> Refusal {
    match error {
        TokenError::NoKeys(_) => refusal(UNAVAILABLE, error.to_string()),
        _ => refusal(key, format!("its {which} token is refused: {error}")),
    }
}

fn refusal(key: &'static str, cause: impl Into<String>) -> Refusal {
    Refusal { key, cause: cause.into() }
}
