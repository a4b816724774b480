//! The checks that every token must pass.

use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;
use jiff::Timestamp;
use jsonwebtoken::errors::ErrorKind;
use jsonwebtoken::{Algorithm, DecodingKey, Validation};
use ring::digest;
use serde::de::DeserializeOwned;
use serde_json::Value;

/// How many seconds this machine's clock may differ from the session service's.
const LEEWAY_SECONDS: u64 = 300;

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
    #[error("it is for another server")]
    Audience,
    #[error("it has expired, or this machine's clock is ahead")]
    Expired,
    #[error("it is not valid yet, or this machine's clock is behind")]
    Early,
    #[error("the keys cannot be fetched: {0}")]
    NoKeys(String),
}

/// The claims that a token must have.
#[derive(Clone, Copy)]
pub(crate) struct Expected<'a> {
    pub(crate) issuer: &'a str,
    /// One of the token's audiences. With `None`, they are not looked at.
    pub(crate) audience: Option<&'a str>,
}

/// What tokens are bound to: the SHA-256 of a certificate in DER, as base64url without padding.
pub fn fingerprint(certificate: &[u8]) -> String {
    URL_SAFE_NO_PAD.encode(digest::digest(&digest::SHA256, certificate))
}

/// The id of the key that a token says it is signed with, if it names one.
pub(crate) fn key_id(token: &str) -> Result<Option<String>, TokenError> {
    let header = jsonwebtoken::decode_header(token).map_err(|_| TokenError::Malformed)?;
    if header.alg != Algorithm::EdDSA {
        return Err(TokenError::Algorithm);
    }
    Ok(header.kid)
}

/// Checks a token's signature, times, issuer and audience, and returns its claims.
pub(crate) fn verify<T: DeserializeOwned>(
    token: &str,
    key: &DecodingKey,
    expected: Expected<'_>,
) -> Result<T, TokenError> {
    let mut validation = Validation::new(Algorithm::EdDSA);
    validation.leeway = LEEWAY_SECONDS;
    validation.validate_nbf = true;
    validation.set_issuer(&[expected.issuer]);
    validation.set_required_spec_claims(&["exp", "iss"]);
    validation.validate_aud = expected.audience.is_some();
    if let Some(audience) = expected.audience {
        validation.set_audience(&[audience]);
        validation.required_spec_claims.insert("aud".into());
    }

    crate::ed25519::install();
    let decoded = jsonwebtoken::decode::<Value>(token, key, &validation).map_err(|error| match error.kind() {
        ErrorKind::InvalidSignature => TokenError::Signature,
        ErrorKind::InvalidAlgorithm => TokenError::Algorithm,
        ErrorKind::InvalidIssuer => TokenError::Issuer,
        ErrorKind::InvalidAudience => TokenError::Audience,
        ErrorKind::ExpiredSignature => TokenError::Expired,
        ErrorKind::ImmatureSignature => TokenError::Early,
        _ => TokenError::Malformed,
    })?;
    // The library does not check the time of issue.
    let latest = (jsonwebtoken::get_current_timestamp() + LEEWAY_SECONDS) as f64;
    if decoded.claims["iat"].as_f64().is_some_and(|issued| issued > latest) {
        return Err(TokenError::Early);
    }
    serde_json::from_value(decoded.claims).map_err(|_| TokenError::Malformed)
}

/// When a token says that it expires. The signature is not checked, so use this only to schedule a refresh.
pub(crate) fn unverified_expiry(token: &str) -> Option<Timestamp> {
    let claims: Value = jsonwebtoken::dangerous::insecure_decode_claims(token).ok()?;
    Timestamp::from_second(claims["exp"].as_f64()? as i64).ok()
}
