//! The operator's side: the device flow, and the refresh token that rotates.

use jiff::Timestamp;
use serde::Deserialize;
use serde::de::DeserializeOwned;

use super::{HOUR, Keeper, PAUSE, SIGN_IN, after, renewal};
use crate::Secret;
use crate::credentials::Credentials;
use crate::http::{CallError, Fault, Request};

const CLIENT: (&str, &str) = ("client_id", "hytale-server");

/// A sign-in that the operator has yet to confirm in a browser.
pub(super) struct Device {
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

impl Keeper {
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
        started.verification_uri_complete.iter().for_each(|uri| tracing::info!("Or visit: {}", plain(uri)));
        let (interval, lasts) =
            (started.interval.unwrap_or(5).clamp(1, PAUSE), started.expires_in.unwrap_or(600).clamp(1, HOUR));
        self.device = Some(Device {
            code: started.device_code,
            interval,
            next_poll: after(now, interval),
            ends: after(now, lasts),
        });
        self.report(false, format!("Waiting up to {lasts} seconds for the code in the log to be confirmed."));
    }

    pub(super) fn poll_device(&mut self, now: Timestamp) {
        let Some(mut device) = self.device.take_if(|device| device.next_poll <= now) else { return };
        if device.ends <= now {
            return self.report(true, format!("The code was not confirmed in time. {SIGN_IN}"));
        }
        let grant = ("grant_type", "urn:ietf:params:oauth:grant-type:device_code");
        let error = match self.oauth("/oauth2/token", &[grant, CLIENT, ("device_code", device.code.reveal())]) {
            Ok(tokens) => {
                self.keep(tokens, now);
                self.create_session(now);
                return;
            }
            Err(error) => error,
        };
        match &error.kind {
            Fault::Status { code, .. } if code == "authorization_pending" => {}
            Fault::Status { code, .. } if code == "slow_down" => device.interval += 5,
            _ if error.is_final() => {
                return self.report(true, format!("The sign-in was refused: {error}. {SIGN_IN}"));
            }
            _ => {}
        }
        self.device = Some(Device { next_poll: after(now, device.interval), ..device });
    }

    /// The file stays when the token is turned down, since only a new sign-in has something better to put there.
    pub(super) fn refresh_access(&mut self, now: Timestamp) {
        let shared = self.shared.clone();
        let is_stopping = shared.rotation.lock();
        let Some(credentials) = self.credentials.as_ref().filter(|_| !*is_stopping) else { return };
        match self.oauth(
            "/oauth2/token",
            &[("grant_type", "refresh_token"), CLIENT, ("refresh_token", credentials.refresh_token.reveal())],
        ) {
            Ok(tokens) => self.keep(tokens, now),
            Err(error) if error.is_final() => {
                (self.credentials, self.access_token, self.access_due) = Default::default();
                self.report(true, format!("The stored credentials are no longer accepted: {error}. {SIGN_IN}"));
            }
            Err(error) => {
                self.access_due = Some(after(now, PAUSE));
                self.report(true, format!("The credentials were not refreshed: {error}. Trying again in a minute."));
            }
        }
    }

    /// The old refresh token is dead from now on, so the new one is stored before anything else is done.
    fn keep(&mut self, tokens: Tokens, now: Timestamp) {
        let (issuer, before) = (self.shared.services.oauth.to_string(), self.credentials.take());
        let profile = before.as_ref().and_then(|before| before.profile.clone());
        let refresh_token = tokens.refresh_token.or(before.map(|before| before.refresh_token));
        self.credentials = refresh_token.map(|token| Credentials::new(issuer, token, profile));
        self.save(now);
        self.access_token = Some(tokens.access_token);
        self.access_due = renewal(now, tokens.expires_in.unwrap_or(HOUR)).filter(|_| self.credentials.is_some());
    }

    fn oauth<T: DeserializeOwned>(&self, path: &str, form: &[(&str, &str)]) -> Result<T, CallError> {
        self.shared.http.call(&self.shared.services.oauth, path, None, Request::Form(form))
    }
}
