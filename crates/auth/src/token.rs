//! The checks that every token must pass.

use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;
use jiff::Timestamp;
use ring::digest;
use ring::signature::{ED25519, UnparsedPublicKey};
use serde::Deserialize;
use serde::de::DeserializeOwned;

/// How many seconds two clocks may be apart.
const LEEWAY: f64 = 300.0;

/// Why a token is not accepted. It quotes nothing of the token.
#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub(crate) enum TokenError {
    #[error("it is not a well-formed token")]
    Malformed,
    #[error("it is not signed with EdDSA")]
    Algorithm,
    #[error("no key of the session service has signed it")]
    Signature,
    #[error("it comes from another issuer")]
    Issuer,
    #[error("it has expired, or this machine's clock is ahead")]
    Expired,
    #[error("it is not valid yet, or this machine's clock is behind")]
    Early,
    #[error("the keys cannot be fetched: {0}")]
    NoKeys(String),
}

/// A token that has been taken apart, and of which nothing is believed yet.
pub(crate) struct Unverified<'a> {
    pub(crate) key_id: Option<String>,
    signed: &'a str,
    claims: &'a str,
    signature: Vec<u8>,
}

#[derive(Deserialize)]
struct Header {
    alg: String,
    kid: Option<String>,
}

#[derive(Deserialize)]
struct Standard {
    iss: String,
    exp: f64,
    nbf: Option<f64>,
    iat: Option<f64>,
}

/// What tokens are bound to: the SHA-256 of a certificate in DER, as base64url without padding.
pub fn fingerprint(certificate: &[u8]) -> String {
    URL_SAFE_NO_PAD.encode(digest::digest(&digest::SHA256, certificate))
}

impl<'a> Unverified<'a> {
    pub(crate) fn parse(token: &'a str) -> Result<Self, TokenError> {
        let (signed, signature) = token.rsplit_once('.').ok_or(TokenError::Malformed)?;
        let (header, claims) = signed.split_once('.').ok_or(TokenError::Malformed)?;
        let Header { alg, kid } = decode(header)?;
        let signature = URL_SAFE_NO_PAD.decode(signature).map_err(|_| TokenError::Malformed)?;
        if alg != "EdDSA" || signature.len() != 64 {
            return Err(TokenError::Algorithm);
        }
        Ok(Self { key_id: kid, signed, claims, signature })
    }

    pub(crate) fn is_signed_by(&self, key: &[u8]) -> bool {
        UnparsedPublicKey::new(&ED25519, key).verify(self.signed.as_bytes(), &self.signature).is_ok()
    }

    /// The claims, if the issuer and the times are right. Call this only once the signature is known to be good.
    pub(crate) fn claims<T: DeserializeOwned>(&self, issuer: &str, now: Timestamp) -> Result<T, TokenError> {
        let (Standard { iss, exp, nbf, iat }, now) = (decode(self.claims)?, now.as_second() as f64);
        if iss != issuer {
            Err(TokenError::Issuer)
        } else if now > exp + LEEWAY {
            Err(TokenError::Expired)
        } else if [nbf, iat].into_iter().flatten().any(|start| start > now + LEEWAY) {
            Err(TokenError::Early)
        } else {
            decode(self.claims)
        }
    }

    /// When it says that it ends. This only times a refresh, so it needs no proof.
    pub(crate) fn expiry(&self) -> Option<Timestamp> {
        Timestamp::from_second(decode::<Standard>(self.claims).ok()?.exp as i64).ok()
    }
}

fn decode<T: DeserializeOwned>(part: &str) -> Result<T, TokenError> {
    let bytes = URL_SAFE_NO_PAD.decode(part).map_err(|_| TokenError::Malformed)?;
    serde_json::from_slice(&bytes).map_err(|_| TokenError::Malformed)
}
