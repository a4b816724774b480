//! Keeps the server signed in. It is handed the time, and does whatever is due.

mod oauth;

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
use crate::account::{Order, Session, Shared};
use crate::credentials::Credentials;
use crate::http::{CallError, Request};
use crate::token::unverified_expiry;

/// The seconds before its end at which a token is renewed.
const MARGIN: i64 = 300;
/// The least seconds between two attempts at anything.
const PAUSE: i64 = 60;
/// The most seconds for which a token is taken to last, and for which keys are kept.
const HOUR: i64 = 3600;
const SIGN_IN: &str = "Type `auth login device` at the console to sign in.";

pub(crate) struct Keeper {
    shared: Arc<Shared>,
    path: PathBuf,
    /// The profile that the operator has asked for.
    wanted: Option<String>,
    credentials: Option<Credentials>,
    /// The last report was of something wrong.
    is_troubled: Cell<bool>,
    access_token: Option<Secret>,
    device: Option<oauth::Device>,
    /// The session is a hosting panel's, and so not ours to end.
    is_given: bool,
    /// When each is next renewed. `None` waits for the operator.
    access_due: Option<Timestamp>,
    session_due: Option<Timestamp>,
    /// The file lacks the latest refresh token, and this is when it is tried again.
    save_due: Option<Timestamp>,
    session_ends: Timestamp,
    keys_due: Timestamp,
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

/// When to renew something that lasts for `seconds`.
fn renewal(now: Timestamp, seconds: i64) -> Option<Timestamp> {
    Some(after(now, (seconds.clamp(0, 24 * HOUR) - MARGIN).max(PAUSE)))
}

impl Keeper {
    pub(crate) fn new(
        shared: Arc<Shared>,
        path: PathBuf,
        owner: Option<Uuid>,
        given: Option<Session>,
        now: Timestamp,
    ) -> Self {
        let issuer = shared.services.oauth.to_string();
        let stored = Credentials::read(&path).and_then(|stored| match stored {
            Some(stored) if stored.issuer != issuer => Err(format!("it is for {:?}, not {issuer}", stored.issuer)),
            stored => Ok(stored),
        });
        let credentials = stored.unwrap_or_else(|cause| {
            tracing::error!("{} is not used, since {cause}. Signing in replaces it.", path.display());
            None
        });
        let due = credentials.is_some().then_some(now);
        let mut keeper = Self {
            shared,
            path,
            wanted: owner.map(|owner| owner.to_string()),
            credentials,
            is_troubled: Cell::new(false),
            access_token: None,
            device: None,
            is_given: given.is_some(),
            access_due: due,
            session_due: due,
            save_due: None,
            session_ends: now,
            keys_due: after(now, HOUR),
            last_attempt: Timestamp::MIN,
        };
        match (given, due) {
            (Some(session), _) => {
                keeper.adopt(session, now);
                keeper.report(false, "Signed in with the tokens that were passed in.");
            }
            (None, Some(_)) => keeper.report(false, "Signing in with the stored credentials."),
            (None, None) => keeper.report(true, format!("Not signed in, so nobody can join. {SIGN_IN}")),
        }
        keeper
    }

    pub(crate) fn tend(&mut self, now: Timestamp) {
        if self.shared.is_doubted.swap(false, Ordering::Relaxed) {
            self.session_due = self.session_due.map(|due| due.min(after(self.last_attempt, PAUSE).max(now)));
        }
        if self.save_due.is_some_and(|due| due <= now) {
            self.save(now);
        }
        self.poll_device(now);
        if self.access_due.is_some_and(|due| due <= now) {
            self.refresh_access(now);
        }
        if self.session_due.is_some_and(|due| due <= now) {
            (self.last_attempt, self.session_due) = (now, Some(after(now, PAUSE)));
            self.renew_session(now);
        }
        if self.keys_due <= now && self.shared.session().is_some() {
            self.keys_due = after(now, HOUR);
            _ = self.shared.keys.fetch(&self.shared.http, &self.shared.services.sessions);
        }
    }

    pub(crate) fn obey(&mut self, order: Order, now: Timestamp) {
        match order {
            Order::SignIn => self.begin_device_flow(now),
            Order::Select(_) if self.credentials.is_none() => {
                tracing::warn!("There is no profile to choose yet. {SIGN_IN}")
            }
            Order::Select(profile) => {
                let before = self.wanted.replace(profile);
                if !self.create_session(now) {
                    self.wanted = before;
                }
            }
            Order::SignOut => {
                self.end_session();
                self.wanted = None;
                (self.credentials, self.access_token, self.device, self.access_due, self.session_due) =
                    Default::default();
                match std::fs::remove_file(&self.path) {
                    Err(error) if error.kind() != std::io::ErrorKind::NotFound => {
                        self.report(
                            true,
                            format!("Signed out, but {} cannot be deleted: {error}", self.path.display()),
                        );
                    }
                    _ => self.report(true, format!("Signed out, so nobody new can join. {SIGN_IN}")),
                }
            }

            Order::Stop(_done) => {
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
        if let Some(session) = session.filter(|_| !self.is_given) {
            _ = self.sessions::<IgnoredAny>("/game-session", &session.session_token, Request::Delete);
        }
    }

    /// A session that cannot be refreshed is made anew. Until then the old one stays, for as long as it lasts.
    fn renew_session(&mut self, now: Timestamp) {
        if let Some(session) = self.shared.session() {
            match self.sessions("/game-session/refresh", &session.session_token, Request::Post) {
                Ok(session) => {
                    if self.is_troubled.get() {
                        self.report(false, "Signed in. The session has been refreshed.");
                    }

                    return self.adopt(session, now);
                }

                Err(error) => {
                    self.report(true, format!("The session was not refreshed: {error}. Trying again in a minute."))
                }
            }
            if self.session_ends <= now {
                *self.shared.session.write() = None;
            }
            self.refresh_access(now);
        }
        if self.credentials.is_some() {
            self.create_session(now);
        } else if self.shared.session().is_none() {
            self.session_due = None;
            self.report(true, format!("Not signed in any more, so nobody new can join. {SIGN_IN}"));
        }
    }

    /// Tells whether it has made one.
    fn create_session(&mut self, now: Timestamp) -> bool {
        let Some(token) = self.access_token.clone() else { return false };
        let created = self.choose_profile(&token).and_then(|profile| {
            let create = |profile: Profile| {
                Ok((self.sessions("/game-session/new", &token, Request::Json(json!({"uuid": profile.uuid})))?, profile))
            };
            profile.map(create).transpose()
        });
        let is_made = matches!(created, Ok(Some(_)));
        match created {
            Ok(Some((session, profile))) => {
                self.delete(self.shared.session());
                self.is_given = false;
                self.adopt(session, now);
                self.credentials.iter_mut().for_each(|credentials| credentials.profile = Some(profile.uuid.clone()));
                self.save(now);
                self.report(false, format!("Signed in as {:?}. Authentication successful.", profile.username));
            }
            Ok(None) => self.session_due = self.session_due.filter(|_| self.shared.session().is_some()),
            Err(error) => {
                self.session_due = Some(after(now, PAUSE));
                self.report(true, format!("No session was made: {error}. Trying again in a minute."));
            }
        }
        is_made
    }

    /// The profile that was asked for, else the only one, else the stored choice. Otherwise the operator is asked.
    fn choose_profile(&self, token: &Secret) -> Result<Option<Profile>, CallError> {
        let Shared { http, services, .. } = &*self.shared;
        let Profiles { mut profiles } =
            http.call(&services.account_data, "/my-account/get-profiles", Some(token), Request::Get)?;
        let find = |wanted: &String| {
            let is_named = |profile: &Profile| {
                [&profile.uuid, &profile.username].iter().any(|own| own.eq_ignore_ascii_case(wanted))
            };
            profiles
                .iter()
                .position(is_named)
                .or_else(|| wanted.parse::<usize>().ok()?.checked_sub(1).filter(|&index| index < profiles.len()))
        };
        let stored = self.credentials.as_ref().and_then(|credentials| credentials.profile.as_ref());
        let chosen =
            self.wanted.as_ref().map_or_else(|| (profiles.len() == 1).then_some(0).or_else(|| find(stored?)), find);
        if chosen.is_none() {
            let list: Vec<_> =
                (1..).zip(&profiles).map(|(number, profile)| format!("{number} {:?}", profile.username)).collect();
            self.report(
                true,
                match list.is_empty() {
                    true => format!("This account has no game profile. Use one that owns the game. {SIGN_IN}"),
                    false => format!("Choose a profile with `auth select NUMBER`: {}.", list.join(", ")),
                },
            );
        }
        Ok(chosen.map(|index| profiles.swap_remove(index)))
    }

    fn adopt(&mut self, session: Session, now: Timestamp) {
        let stated = session.expires_at.as_ref().and_then(|time| time.parse().ok());
        let end = stated.into_iter().chain(unverified_expiry(session.identity_token.reveal())).min();
        self.session_due = renewal(now, end.map_or(HOUR, |end: Timestamp| end.duration_since(now).as_secs()));
        self.session_ends = end.unwrap_or(after(now, HOUR));
        *self.shared.session.write() = Some(session);
    }

    fn save(&mut self, now: Timestamp) {
        let outcome = self.credentials.as_ref().map_or(Ok(()), |credentials| credentials.write(&self.path));
        self.save_due = outcome.is_err().then(|| after(now, PAUSE));
        if let Err(error) = outcome {
            tracing::error!(
                "{} cannot be written, so the next start will need a new sign-in: {error}",
                self.path.display()
            );
        }
    }

    fn sessions<T: serde::de::DeserializeOwned>(
        &self,
        path: &str,
        bearer: &Secret,
        request: Request<'_>,
    ) -> Result<T, CallError> {
        self.shared.http.call(&self.shared.services.sessions, path, Some(bearer), request)
    }

    fn report(&self, is_trouble: bool, status: impl Into<String>) {
        let status = status.into();
        self.is_troubled.set(is_trouble);
        if is_trouble {
            tracing::warn!("{status}")
        } else {
            tracing::info!("{status}")
        }
        *self.shared.status.lock() = status;
    }
}
