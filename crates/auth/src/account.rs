//! The server's own account, as the rest of the server sees it.

use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::time::Duration;

use crossbeam_channel::{Receiver, RecvTimeoutError, Sender};
use jiff::Timestamp;
use parking_lot::{Mutex, RwLock};
use serde::Deserialize;
use serde::de::DeserializeOwned;
use uuid::Uuid;

use crate::http::Http;
use crate::keys::Keys;
use crate::session_manager::{PassedTokens, SessionManager};
use crate::token::TokenError;
use crate::{Secret, Services};

/// How long a stopping server waits for its session to be ended.
const STOP_TIMEOUT: Duration = Duration::from_secs(4);

/// How a server signs in.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct AuthOptions {
    /// Where the services are.
    pub services: Services,
    /// A session token and an identity token that a hosting panel has made. They come before stored credentials.
    pub tokens: Option<[Secret; 2]>,
    /// The profile to serve as, where the account has several. `tokens` must be this profile's.
    pub owner: Option<Uuid>,
    /// The audience that players' access tokens must name. By default it is new for each run.
    pub audience: Option<String>,
}

/// A token that was handed in cannot be used.
#[derive(Debug, thiserror::Error)]
#[error(
    "the {which} token that was passed in is refused: {cause}. Get new tokens, or leave both out and sign in at the console"
)]
pub struct OpenError {
    pub(crate) which: &'static str,
    pub(crate) cause: String,
}

/// The server's account. Clones share it. Until it is signed in, it calls no service and admits nobody.
#[derive(Clone)]
pub struct Account {
    pub(crate) shared: Arc<Shared>,
    commands: Sender<Command>,
    /// What [`Account::start`] hands to its thread.
    not_started: Arc<Mutex<Option<NotStarted>>>,
}

type NotStarted = (SessionManager, Receiver<Command>);

pub(crate) struct Shared {
    pub(crate) services: Services,
    pub(crate) audience: String,
    pub(crate) http: Http,
    pub(crate) keys: Keys,
    pub(crate) session: RwLock<Option<Session>>,
    pub(crate) status: Mutex<String>,
    /// The service has rejected a call with the session, so the session is refreshed early.
    pub(crate) needs_refresh: AtomicBool,
    /// Whether the server is stopping. It is locked from spending a refresh token until the next one is stored, so that
    /// a stop cannot come between the two and lose the sign-in.
    pub(crate) is_stopping: Mutex<bool>,
}

#[derive(Clone, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Session {
    pub(crate) session_token: Secret,
    pub(crate) identity_token: Secret,
    pub(crate) expires_at: Option<String>,
}

/// What the console asks of the thread that keeps the server signed in.
pub(crate) enum Command {
    SignIn,
    Cancel,
    Select(String),
    SignOut,
    Stop(Sender<()>),
}

impl Account {
    /// Reads the credentials at `path`, if there are any. Tokens in `options` are verified, which blocks. If the keys for
    /// that cannot be fetched, the account admits nobody until they can.
    pub fn open(options: AuthOptions, path: PathBuf) -> Result<Self, OpenError> {
        let AuthOptions { services, tokens, owner, audience } = options;
        let (keys, session, status, needs_refresh, is_stopping) = Default::default();
        let audience = audience.unwrap_or_else(|| Uuid::new_v4().to_string());
        let shared = Arc::new(Shared {
            services,
            audience,
            http: Http::new(),
            keys,
            session,
            status,
            needs_refresh,
            is_stopping,
        });
        let passed = tokens.map(|tokens| PassedTokens::new(tokens, owner));
        let (commands, received) = crossbeam_channel::bounded(16);
        let session_manager = SessionManager::new(shared.clone(), path, owner, passed, Timestamp::now())?;
        Ok(Self { shared, commands, not_started: Arc::new(Mutex::new(Some((session_manager, received)))) })
    }

    /// Starts the thread that signs in and keeps the session alive. It ends with [`Account::stop`] or the last clone.
    pub fn start(&self) -> std::io::Result<()> {
        let Some((mut session_manager, commands)) = self.not_started.lock().take() else { return Ok(()) };
        let run = move || loop {
            if commands.is_empty() {
                session_manager.run_due_work(Timestamp::now());
            }
            match commands.recv_timeout(Duration::from_secs(1)) {
                Ok(stop @ Command::Stop(_)) => return session_manager.handle_command(stop, Timestamp::now()),
                Ok(command) => session_manager.handle_command(command, Timestamp::now()),
                Err(RecvTimeoutError::Timeout) => {}
                Err(RecvTimeoutError::Disconnected) => return,
            }
        };
        std::thread::Builder::new().name("account".into()).spawn(run).map(drop)
    }

    /// Ends a session that it made itself. The credentials stay. This blocks for up to four seconds, and beyond
    /// that only for a refresh token that is on its way.
    pub fn stop(&self) {
        *self.shared.is_stopping.lock() = true;
        let (done, waiting) = crossbeam_channel::bounded(0);
        if self.not_started.lock().is_none() && self.commands.try_send(Command::Stop(done)).is_ok() {
            _ = waiting.recv_timeout(STOP_TIMEOUT);
        }
    }

    /// Ends a device flow that waits for its code.
    pub fn cancel_sign_in(&self) {
        self.command(Command::Cancel);
    }

    /// Begins the device flow, unless it is signed in. The address and the code appear in the log.
    pub fn sign_in(&self) {
        self.command(Command::SignIn);
    }

    /// Chooses the profile to serve as, by its name, its UUID or its number in the logged list.
    pub fn select(&self, profile: &str) {
        self.command(Command::Select(profile.into()));
    }

    /// Ends the session and deletes the credentials. Players who are on stay on.
    pub fn sign_out(&self) {
        self.command(Command::SignOut);
    }

    /// Whether it has a session with which to admit players.
    pub fn is_signed_in(&self) -> bool {
        self.shared.session.read().is_some()
    }

    /// The state of the sign-in, and what to do next, in a sentence or two.
    pub fn status(&self) -> String {
        self.shared.status.lock().clone()
    }

    fn command(&self, command: Command) {
        _ = self.commands.try_send(command);
    }

    /// The session manager, for a test to drive with a clock of its own.
    #[cfg(test)]
    pub(crate) fn session_manager(&self) -> NotStarted {
        self.not_started.lock().take().unwrap()
    }
}

impl Shared {
    pub(crate) fn session(&self) -> Option<Session> {
        self.session.read().clone()
    }

    pub(crate) fn verify<T: DeserializeOwned>(&self, token: &str, now: Timestamp) -> Result<T, TokenError> {
        self.keys.verify(&self.http, &self.services.sessions, token, None, now)
    }

    /// As [`Self::verify`], for a token that must have this server among its audiences.
    pub(crate) fn verify_for_this_server<T: DeserializeOwned>(&self, token: &str) -> Result<T, TokenError> {
        self.keys.verify(&self.http, &self.services.sessions, token, Some(&self.audience), Timestamp::now())
    }
}
