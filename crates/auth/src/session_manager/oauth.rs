//! The operator's side: the device flow, and the refresh token that rotates.

use jiff::Timestamp;
use serde::Deserialize;
use serde::de::DeserializeOwned;

use super::{HOUR_SECONDS, RETRY_SECONDS, SIGN_IN_HINT, SessionManager, after, renewal_time};
use crate::Secret;
use crate::credentials::Credentials;
use crate::http::{CallError, CallErrorKind, Request};

/// The form field that names the game's server as the OAuth client.
const CLIENT: (&str, &str) = ("client_id", "hytale-server");

/// A sign-in that the operator has yet to confirm in a browser.
pub(super) struct DeviceFlow {
    code: Secret,
    interval: i64,
    next_poll: Timestamp,
    ends: Timestamp,
}

#[derive(Deserialize)]
struct Started {
    device_code: Secret,
    user_code: String,
    verification_uri: String,
    verification_uri_complete: Option<String>,
    expires_in: Option<i64>,
    interval: Option<i64>,
}

#[derive(Deserialize)]
struct Tokens {
    access_token: Secret,
    refresh_token: Option<Secret>,
    expires_in: Option<i64>,
}

impl SessionManager {
    /// Hosting panels look for the four lines that this logs.
    pub(super) fn begin_device_flow(&mut self, now: Timestamp) {
        let started: Started =
            match self.oauth("/oauth2/device/auth", &[CLIENT, ("scope", "openid offline auth:server")]) {
                Ok(started) => started,
                Err(error) => return self.report(true, format!("The sign-in could not begin: {error}.")),
            };
        let plain = |text: &str| text.replace(char::is_control, "");
        tracing::info!("DEVICE AUTHORIZATION");
        tracing::info!("Visit: {}", plain(&started.verification_uri));
        tracing::info!("Enter code: {}", plain(&started.user_code));
        if let Some(uri) = &started.verification_uri_complete {
            tracing::info!("Or visit: {}", plain(uri));
        }
        let (interval, lifetime) = (
            started.interval.unwrap_or(5).clamp(1, RETRY_SECONDS),
            started.expires_in.unwrap_or(600).clamp(1, HOUR_SECONDS),
        );
        self.device = Some(DeviceFlow {
            code: started.device_code,
            interval,
            next_poll: after(now, interval),
            ends: after(now, lifetime),
        });
        self.report(false, format!("Waiting up to {lifetime} seconds for the code in the log to be confirmed."));
    }

    pub(super) fn poll_device(&mut self, now: Timestamp) {
        let Some(mut device) = self.device.take_if(|device| device.next_poll <= now) else { return };
        if device.ends <= now {
            return self.report(true, format!("The code was not confirmed in time. {SIGN_IN_HINT}"));
        }
        let grant = ("grant_type", "urn:ietf:params:oauth:grant-type:device_code");
        let error = match self.oauth("/oauth2/token", &[grant, CLIENT, ("device_code", device.code.reveal())]) {
            Ok(tokens) => {
                self.store_tokens(tokens, now);
                self.create_session(now);
                return;
            }
            Err(error) => error,
        };
        match &error.kind {
            CallErrorKind::Status { code, .. } if code == "authorization_pending" => {}
            CallErrorKind::Status { code, .. } if code == "slow_down" => device.interval += 5,
            CallErrorKind::Status { status: 400..500, code } if !code.is_empty() => {
                return self.report(true, format!("The sign-in was refused: {error}. {SIGN_IN_HINT}"));
            }
            // RFC 8628 asks for this after a time-out.
            CallErrorKind::Unreachable(_) | CallErrorKind::Status { status: 408 | 504, .. } => {
                device.interval = (2 * device.interval).min(RETRY_SECONDS.max(device.interval));
            }
            _ => {}
        }
        self.device = Some(DeviceFlow { next_poll: after(now, device.interval), ..device });
    }

    /// Spends the refresh token on a new access token. If it is rejected, the file stays until a new sign-in replaces
    /// it.
    pub(super) fn refresh_access(&mut self, now: Timestamp) {
        let shared = self.shared.clone();
        let is_stopping = shared.is_stopping.lock();
        if *is_stopping {
            return;
        }
        let Some(credentials) = &self.credentials else { return };
        match self.oauth(
            "/oauth2/token",
            &[("grant_type", "refresh_token"), CLIENT, ("refresh_token", credentials.refresh_token.reveal())],
        ) {
            Ok(tokens) => self.store_tokens(tokens, now),
            Err(error) if error.is_oauth_rejection() => {
                (self.credentials, self.access_token, self.access_due) = Default::default();
                self.report(true, format!("The stored credentials are no longer accepted: {error}. {SIGN_IN_HINT}"));
            }
            Err(error) => {
                self.access_due = Some(after(now, RETRY_SECONDS));
                self.report(true, format!("The credentials were not refreshed: {error}. Trying again in a minute."));
            }
        }
    }

    /// The old refresh token is dead from now on, so the new one is stored before anything else is done.
    fn store_tokens(&mut self, tokens: Tokens, now: Timestamp) {
        let (issuer, before) = (self.shared.services.oauth.to_string(), self.credentials.take());
        let profile = before.as_ref().and_then(|before| before.profile.clone());
        let refresh_token = tokens.refresh_token.or(before.map(|before| before.refresh_token));
        self.credentials = refresh_token.map(|token| Credentials::new(issuer, token, profile));
        self.save(now);
        self.access_token = Some(tokens.access_token);
        self.access_due = match self.credentials {
            Some(_) => renewal_time(now, tokens.expires_in.unwrap_or(HOUR_SECONDS)),
            None => None,
        };
    }

    fn oauth<T: DeserializeOwned>(&self, path: &str, form: &[(&str, &str)]) -> Result<T, CallError> {
        self.shared.http.call(&self.shared.services.oauth, path, None, Request::Form(form))
    }
}
