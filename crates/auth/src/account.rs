//! The server's own account, as the rest of the server sees it.

use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::time::Duration;

use crossbeam_channel::{Receiver, RecvTimeoutError, Sender};
use jiff::Timestamp;
use parking_lot::{Mutex, RwLock};
use serde::Deserialize;
use serde::de::{DeserializeOwned, IgnoredAny};
use uuid::Uuid;

use crate::http::Http;
use crate::join::Identity;
use crate::keeper::Keeper;
use crate::keys::Keys;
use crate::token::TokenError;
use crate::{Secret, Services};

/// How long a stopping server waits for its session to be ended.
const PARTING: Duration = Duration::from_secs(4);

/// How a server signs in.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct AuthOptions {
    /// Where the services are.
    pub services: Services,
    /// A session token and an identity token that a hosting panel has made. They come before stored credentials.
    pub tokens: Option<[Secret; 2]>,
    /// The profile to serve as, where the account has several.
    pub owner: Option<Uuid>,
    /// What players' access tokens must be made out to. By default it is new for each run.
    pub audience: Option<String>,
}

/// A token that was handed in cannot be used.
#[derive(Debug, thiserror::Error)]
#[error(
    "the {which} token that was passed in is refused: {cause}. Get new tokens, or leave both out and sign in at the console"
)]
pub struct OpenError {
    which: &'static str,
    cause: String,
}

/// The server's account. Clones share it. Until it is signed in, it calls no service and admits nobody.
#[derive(Clone)]
pub struct Account(pub(crate) Arc<Shared>, Sender<Order>, Arc<Mutex<Option<Unstarted>>>);

type Unstarted = (Keeper, Receiver<Order>);

pub(crate) struct Shared {
    pub(crate) services: Services,
    pub(crate) audience: String,
    pub(crate) http: Http,
    pub(crate) keys: Keys,
    pub(crate) session: RwLock<Option<Session>>,
    pub(crate) status: Mutex<String>,
    /// The service has turned a call with the session down.
    pub(crate) is_doubted: AtomicBool,
    /// Held from spending a refresh token until the next is stored. It says whether the server is stopping.
    pub(crate) rotation: Mutex<bool>,
}

#[derive(Clone, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Session {
    pub(crate) session_token: Secret,
    pub(crate) identity_token: Secret,
    pub(crate) expires_at: Option<String>,
}

pub(crate) enum Order {
    SignIn,
    Select(String),
    SignOut,
    Stop(Sender<()>),
}

impl Account {
    /// Reads the credentials at `path`, if there are any. Tokens in `options` are verified, which blocks.
    pub fn open(options: AuthOptions, path: PathBuf) -> Result<Self, OpenError> {
        let AuthOptions { services, tokens, owner, audience } = options;
        let (keys, session, status, is_doubted, rotation) = Default::default();
        let audience = audience.unwrap_or_else(|| Uuid::new_v4().to_string());
        let shared =
            Arc::new(Shared { services, audience, http: Http::new(), keys, session, status, is_doubted, rotation });
        let given = tokens.map(|tokens| shared.check_given(tokens)).transpose()?;
        let (orders, received) = crossbeam_channel::bounded(16);
        let keeper = Keeper::new(shared.clone(), path, owner, given, Timestamp::now());
        Ok(Self(shared, orders, Arc::new(Mutex::new(Some((keeper, received))))))
    }

    /// Starts the thread that signs in and keeps the session alive. It ends with [`Account::stop`] or the last clone.
    pub fn start(&self) -> std::io::Result<()> {
        let Some((mut keeper, orders)) = self.2.lock().take() else { return Ok(()) };
        let run = move || loop {
            if orders.is_empty() {
                keeper.tend(Timestamp::now());
            }
            match orders.recv_timeout(Duration::from_secs(1)) {
                Ok(stop @ Order::Stop(_)) => return keeper.obey(stop, Timestamp::now()),
                Ok(order) => keeper.obey(order, Timestamp::now()),
                Err(RecvTimeoutError::Timeout) => {}
                Err(RecvTimeoutError::Disconnected) => return,
            }
        };
        std::thread::Builder::new().name("account".into()).spawn(run).map(drop)
    }

    /// Ends a session that it made itself. The credentials stay. This blocks for up to four seconds, and beyond
    /// that only for a refresh token that is on its way.
    pub fn stop(&self) {
        *self.0.rotation.lock() = true;
        let (done, waiting) = crossbeam_channel::bounded(0);
        if self.2.lock().is_none() && self.1.try_send(Order::Stop(done)).is_ok() {
            _ = waiting.recv_timeout(PARTING);
        }
    }

    /// Begins the device flow. The address and the code appear in the log.
    pub fn sign_in(&self) {
        self.order(Order::SignIn);
    }

    /// Chooses the profile to serve as, by its name, its UUID or its number in the logged list.
    pub fn select(&self, profile: &str) {
        self.order(Order::Select(profile.into()));
    }

    /// Ends the session and deletes the credentials. Players who are on stay on.
    pub fn sign_out(&self) {
        self.order(Order::SignOut);
    }

    /// Whether it has a session with which to admit players.
    pub fn is_signed_in(&self) -> bool {
        self.0.session.read().is_some()
    }

    /// How things stand, and what to do next, in a sentence or two.
    pub fn status(&self) -> String {
        self.0.status.lock().clone()
    }

    fn order(&self, order: Order) {
        _ = self.1.try_send(order);
    }

    /// The keeper, for a test to drive with a clock of its own.
    #[cfg(test)]
    pub(crate) fn keeper(&self) -> Unstarted {
        self.2.lock().take().unwrap()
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

    fn check_given(&self, tokens: [Secret; 2]) -> Result<Session, OpenError> {
        let [session_token, identity_token] = tokens.map(|token| Secret::from(token.reveal().trim()));
        let refused = |which| move |error: TokenError| OpenError { which, cause: error.to_string() };
        self.verify::<IgnoredAny>(session_token.reveal(), Timestamp::now()).map_err(refused("session"))?;
        if !self
            .verify::<Identity>(identity_token.reveal(), Timestamp::now())
            .map_err(refused("identity"))?
            .has_scope("hytale:server")
        {
            return Err(OpenError { which: "identity", cause: "it lacks the scope hytale:server".into() });
        }
        Ok(Session { session_token, identity_token, expires_at: None })
    }
}
