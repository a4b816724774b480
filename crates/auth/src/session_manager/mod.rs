//! Keeps the server signed in.
//!
//! Three things expire in turn. The refresh token, which is stored on disk, buys an access token. The access token buys
//! a game session, and the session's token authorises the calls of players' logins. The manager notes when each is due,
//! and [`SessionManager::run_due_work`] renews what is. It is handed the time, so that tests need not wait.

mod oauth;
mod passed_tokens;

use std::cell::Cell;
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::Ordering;

use jiff::{SignedDuration, Timestamp};
use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::json;
use uuid::Uuid;

use crate::Secret;
use crate::account::{Command, OpenError, Session, Shared};
use crate::credentials::Credentials;
use crate::http::{CallError, Request};
use crate::token::unverified_expiry;
pub(crate) use passed_tokens::PassedTokens;

/// A token is renewed this long before it expires.
const RENEWAL_MARGIN_SECONDS: i64 = 300;
/// The wait before anything that has failed is tried again.
const RETRY_SECONDS: i64 = 60;
/// The lifetime of a token that states none, and the time between two fetches of the public keys.
const HOUR_SECONDS: i64 = 3600;
/// The end of each message that needs the operator to act.
const SIGN_IN_HINT: &str = "Type `auth login device` at the console to sign in.";

pub(crate) struct SessionManager {
    shared: Arc<Shared>,
    path: PathBuf,
    /// The profile that the operator has asked for.
    wanted_profile: Option<String>,
    credentials: Option<Credentials>,
    /// Whether the last status was a warning, so that the recovery is reported too.
    last_status_was_warning: Cell<bool>,
    access_token: Option<Secret>,
    /// The sign-in that the operator has yet to confirm.
    device: Option<oauth::DeviceFlow>,
    /// A hosting panel's tokens that could not be verified yet for want of the keys, and when that is next tried.
    unverified: Option<(PassedTokens, Timestamp)>,
    /// The session is a hosting panel's, and so not ours to end.
    is_from_panel: bool,
    /// When the access token is next renewed. With `None`, the operator has to sign in first.
    access_due: Option<Timestamp>,
    /// When the session is next renewed, likewise.
    session_due: Option<Timestamp>,
    /// The file lacks the latest refresh token, and this is when it is tried again.
    save_due: Option<Timestamp>,
    session_ends: Timestamp,
    /// When the public keys are next fetched.
    keys_due: Timestamp,
    /// When renewing the session was last tried.
    last_attempt: Timestamp,
}

#[derive(Deserialize)]
struct Profiles {
    profiles: Vec<Profile>,
}

#[derive(Deserialize)]
struct Profile {
    uuid: String,
    username: String,
}

fn after(now: Timestamp, seconds: i64) -> Timestamp {
    now.checked_add(SignedDuration::from_secs(seconds)).unwrap_or(now)
}

/// What it means when the service answers so to the call for a new session.
fn meaning(error: &CallError) -> &'static str {
    match error.status() {
        Some(403) => " Either the account does not own the game, or it has reached its limit of 100 servers' sessions.",
        Some(404) => " The service does not know that profile. `auth select` chooses another.",
        _ => "",
    }
}

/// When to renew something that lasts for `seconds`.
fn renewal_time(now: Timestamp, seconds: i64) -> Option<Timestamp> {
    Some(after(now, (seconds.clamp(0, 24 * HOUR_SECONDS) - RENEWAL_MARGIN_SECONDS).max(RETRY_SECONDS)))
}

impl SessionManager {
    /// It fails if the `passed` tokens are refused.
    pub(crate) fn new(
        shared: Arc<Shared>,
        path: PathBuf,
        owner: Option<Uuid>,
        passed: Option<PassedTokens>,
        now: Timestamp,
    ) -> Result<Self, OpenError> {
        let issuer = shared.services.oauth.to_string();
        let stored = Credentials::read(&path).and_then(|stored| match stored {
            Some(stored) if stored.issuer != issuer => Err(format!("it is for {:?}, not {issuer}", stored.issuer)),
            stored => Ok(stored),
        });
        let credentials = stored.unwrap_or_else(|cause| {
            tracing::error!("{} is not used, since {cause}. Signing in replaces it.", path.display());
            None
        });
        let due = if credentials.is_some() { Some(now) } else { None };
        let mut session_manager = Self {
            shared,
            path,
            wanted_profile: owner.map(|owner| owner.to_string()),
            credentials,
            last_status_was_warning: Cell::new(false),
            access_token: None,
            device: None,
            unverified: None,
            is_from_panel: false,
            access_due: due,
            session_due: due,
            save_due: None,
            session_ends: now,
            keys_due: after(now, HOUR_SECONDS),
            last_attempt: Timestamp::MIN,
        };
        match (passed, due) {
            (Some(tokens), _) => session_manager.use_passed_tokens(tokens, now)?,
            (None, Some(_)) => session_manager.report(false, "Signing in with the stored credentials."),
            (None, None) => session_manager.report(true, format!("Not signed in, so nobody can join. {SIGN_IN_HINT}")),
        }
        Ok(session_manager)
    }

    pub(crate) fn run_due_work(&mut self, now: Timestamp) {
        if self.shared.needs_refresh.swap(false, Ordering::Relaxed) {
            self.session_due = self.session_due.map(|due| due.min(after(self.last_attempt, RETRY_SECONDS).max(now)));
        }
        if self.save_due.is_some_and(|due| due <= now) {
            self.save(now);
        }
        self.retry_passed_tokens(now);
        self.poll_device(now);
        if self.access_due.is_some_and(|due| due <= now) {
            self.refresh_access(now);
        }
        if self.session_due.is_some_and(|due| due <= now) {
            (self.last_attempt, self.session_due) = (now, Some(after(now, RETRY_SECONDS)));
            self.renew_session(now);
        }
        if self.keys_due <= now && self.shared.session().is_some() {
            self.keys_due = after(now, HOUR_SECONDS);
            _ = self.shared.keys.fetch(&self.shared.http, &self.shared.services.sessions);
        }
    }

    pub(crate) fn handle_command(&mut self, command: Command, now: Timestamp) {
        match command {
            Command::SignIn => {
                // Panels ask at every boot, perhaps before the stored credentials have been used.
                self.run_due_work(now);
                if self.shared.session().is_some() {
                    tracing::info!("Server is already authenticated. For another account, type `auth logout` first.");
                } else {
                    self.begin_device_flow(now);
                }
            }
            Command::Cancel => match self.device.take() {
                Some(_) => self.report(false, format!("The sign-in is cancelled. {SIGN_IN_HINT}")),
                None => tracing::info!("No sign-in is waiting for its code."),
            },
            Command::Select(_) if self.credentials.is_none() => {
                tracing::warn!("There is no profile to choose yet. {SIGN_IN_HINT}")
            }
            Command::Select(profile) => {
                let before = self.wanted_profile.replace(profile);
                if !self.create_session(now) {
                    self.wanted_profile = before;
                }
            }
            Command::SignOut => {
                self.end_session();
                (self.wanted_profile, self.unverified) = (None, None);
                (self.credentials, self.access_token, self.device, self.access_due, self.session_due) =
                    Default::default();
                match std::fs::remove_file(&self.path) {
                    Err(error) if error.kind() != std::io::ErrorKind::NotFound => {
                        self.report(
                            true,
                            format!("Signed out, but {} cannot be deleted: {error}", self.path.display()),
                        );
                    }
                    _ => self.report(true, format!("Signed out, so nobody new can join. {SIGN_IN_HINT}")),
                }
            }

            Command::Stop(_done) => {
                if self.save_due.is_some() {
                    self.save(now);
                }
                self.end_session();
            }
        }
    }

    pub(crate) fn end_session(&mut self) {
        let session = self.shared.session.write().take();
        self.delete(session);
    }

    fn delete(&self, session: Option<Session>) {
        if !self.is_from_panel
            && let Some(session) = session
        {
            _ = self.sessions::<IgnoredAny>("/game-session", &session.session_token, Request::Delete);
        }
    }

    /// A session that cannot be refreshed is made anew. Until then the old one stays, for as long as it lasts.
    fn renew_session(&mut self, now: Timestamp) {
        if let Some(session) = self.shared.session() {
            match self.sessions("/game-session/refresh", &session.session_token, Request::Post) {
                Ok(session) => {
                    if self.last_status_was_warning.get() {
                        self.report(false, "Signed in. The session has been refreshed.");
                    }

                    return self.use_session(session, now);
                }

                Err(error) => {
                    self.report(true, format!("The session was not refreshed: {error}. Trying again in a minute."))
                }
            }
            if self.session_ends <= now {
                *self.shared.session.write() = None;
            }
        }
        if self.credentials.is_some() {
            self.create_session(now);
        } else if self.shared.session().is_none() {
            self.session_due = None;
            self.report(true, format!("Not signed in any more, so nobody new can join. {SIGN_IN_HINT}"));
        }
    }

    /// Makes a new game session, and tells whether that succeeded.
    fn create_session(&mut self, now: Timestamp) -> bool {
        if self.access_token.is_none() {
            return false;
        }
        let mut created = self.request_session();
        // Each refresh spends the refresh token, so it is done early only for an access token that is rejected.
        if created.as_ref().is_err_and(|error| error.status() == Some(401)) {
            self.refresh_access(now);
            created = self.request_session();
        }
        let is_made = matches!(created, Ok(Some(_)));
        match created {
            Ok(Some((session, profile))) => {
                self.delete(self.shared.session());
                (self.is_from_panel, self.unverified) = (false, None);
                self.use_session(session, now);
                if let Some(credentials) = &mut self.credentials {
                    credentials.profile = Some(profile.uuid.clone());
                }
                self.save(now);
                self.report(false, format!("Signed in as {:?}. Authentication successful!", profile.username));
            }
            // The operator has to choose a profile. Without a session there is nothing to renew until then.
            Ok(None) if self.shared.session().is_none() => self.session_due = None,
            Ok(None) => {}
            Err(error) => {
                self.session_due = Some(after(now, RETRY_SECONDS));
                self.report(
                    true,
                    format!("No session was made: {error}.{} Trying again in a minute.", meaning(&error)),
                );
            }
        }
        is_made
    }

    /// Asks for a session, unless the operator has to choose a profile first, or to sign in.
    fn request_session(&self) -> Result<Option<(Session, Profile)>, CallError> {
        let Some(token) = &self.access_token else { return Ok(None) };
        let Some(profile) = self.choose_profile(token)? else { return Ok(None) };
        let session = self.sessions("/game-session/new", token, Request::Json(json!({"uuid": profile.uuid})))?;
        Ok(Some((session, profile)))
    }

    /// The profile that was asked for, else the only one, else the stored choice. Otherwise the operator is asked.
    fn choose_profile(&self, token: &Secret) -> Result<Option<Profile>, CallError> {
        let Shared { http, services, .. } = &*self.shared;
        let Profiles { mut profiles } =
            http.call(&services.account_data, "/my-account/get-profiles", Some(token), Request::Get)?;
        let find = |wanted_profile: &String| {
            let is_named = |profile: &Profile| {
                [&profile.uuid, &profile.username].iter().any(|own| own.eq_ignore_ascii_case(wanted_profile))
            };
            profiles.iter().position(is_named).or_else(|| {
                wanted_profile.parse::<usize>().ok()?.checked_sub(1).filter(|&index| index < profiles.len())
            })
        };
        let stored = self.credentials.as_ref().and_then(|credentials| credentials.profile.as_ref());
        let chosen = match &self.wanted_profile {
            Some(wanted) => find(wanted),
            None if profiles.len() == 1 => Some(0),
            None => stored.and_then(find),
        };
        if chosen.is_none() {
            let list: Vec<_> =
                (1..).zip(&profiles).map(|(number, profile)| format!("{number} {:?}", profile.username)).collect();
            self.report(
                true,
                if list.is_empty() {
                    format!("This account has no game profile. Use one that owns the game. {SIGN_IN_HINT}")
                } else {
                    format!("Choose a profile with `auth select NUMBER`: {}.", list.join(", "))
                },
            );
        }
        Ok(chosen.map(|index| profiles.swap_remove(index)))
    }

    fn use_session(&mut self, session: Session, now: Timestamp) {
        let stated = session.expires_at.as_ref().and_then(|time| time.parse().ok());
        let end = stated.into_iter().chain(unverified_expiry(session.identity_token.reveal())).min();
        self.session_due =
            renewal_time(now, end.map_or(HOUR_SECONDS, |end: Timestamp| end.duration_since(now).as_secs()));
        self.session_ends = end.unwrap_or(after(now, HOUR_SECONDS));
        *self.shared.session.write() = Some(session);
    }

    fn save(&mut self, now: Timestamp) {
        let outcome = self.credentials.as_ref().map_or(Ok(()), |credentials| credentials.write(&self.path));
        self.save_due = if outcome.is_err() { Some(after(now, RETRY_SECONDS)) } else { None };
        if let Err(error) = outcome {
            tracing::error!(
                "{} cannot be written, so the next start will need a new sign-in: {error}",
                self.path.display()
            );
        }
    }

    /// Calls the session service.
    fn sessions<T: serde::de::DeserializeOwned>(
        &self,
        path: &str,
        bearer: &Secret,
        request: Request<'_>,
    ) -> Result<T, CallError> {
        self.shared.http.call(&self.shared.services.sessions, path, Some(bearer), request)
    }

    fn report(&self, is_warning: bool, status: impl Into<String>) {
        let status = status.into();
        self.last_status_was_warning.set(is_warning);
        if is_warning {
            tracing::warn!("{status}")
        } else {
            tracing::info!("{status}")
        }
        *self.shared.status.lock() = status;
    }
}
