//! The tokens that a hosting panel passes in.

use jiff::Timestamp;
use serde::de::IgnoredAny;
use uuid::Uuid;

use super::{SIGN_IN_HINT, SessionManager, after};
use crate::Secret;
use crate::account::{OpenError, Session, Shared};
use crate::join::Identity;
use crate::token::TokenError;

/// The wait before tokens are verified again, while the keys cannot be fetched.
const RETRY_SECONDS: i64 = 10;

pub(crate) struct PassedTokens {
    session: Session,
    /// The profile whose tokens they must be.
    owner: Option<Uuid>,
}

enum Unverified {
    /// Why the keys cannot be fetched. That says nothing about the tokens.
    NoKeys(String),
    Refused(OpenError),
}

impl PassedTokens {
    pub(crate) fn new(tokens: [Secret; 2], owner: Option<Uuid>) -> Self {
        let [session_token, identity_token] = tokens.map(|token| Secret::from(token.reveal().trim()));
        Self { session: Session { session_token, identity_token, expires_at: None }, owner }
    }

    fn verify(&self, shared: &Shared, now: Timestamp) -> Result<(), Unverified> {
        let refused = |which, cause: String| Unverified::Refused(OpenError { which, cause });
        let failed = |which, error| match error {
            TokenError::NoKeys(cause) => Unverified::NoKeys(cause),
            error => refused(which, error.to_string()),
        };
        let Session { session_token, identity_token, .. } = &self.session;
        shared.verify::<IgnoredAny>(session_token.reveal(), now).map_err(|error| failed("session", error))?;
        let identity: Identity =
            shared.verify(identity_token.reveal(), now).map_err(|error| failed("identity", error))?;
        if !identity.has_scope("hytale:server") {
            return Err(refused("identity", "it lacks the scope hytale:server".into()));
        }
        match self.owner {
            Some(owner) if identity.sub.parse() != Ok(owner) => {
                Err(refused("identity", format!("it is not for the profile {owner}, which --owner-uuid names")))
            }
            _ => Ok(()),
        }
    }
}

impl SessionManager {
    /// Signs in with the tokens, or keeps them until the keys can be fetched. It fails if they are refused.
    pub(super) fn use_passed_tokens(&mut self, tokens: PassedTokens, now: Timestamp) -> Result<(), OpenError> {
        match tokens.verify(&self.shared, now) {
            Ok(()) => {
                self.is_from_panel = true;
                self.use_session(tokens.session, now);
                self.report(false, "Signed in with the tokens that were passed in.");
            }
            Err(Unverified::NoKeys(cause)) => {
                let status = format!(
                    "The tokens that were passed in cannot be verified yet, so nobody can join: {cause}. It keeps trying."
                );
                if *self.shared.status.lock() != status {
                    self.report(true, status);
                }
                (self.unverified, self.session_due) = (Some((tokens, after(now, RETRY_SECONDS))), None);
            }
            Err(Unverified::Refused(error)) => return Err(error),
        }
        Ok(())
    }

    /// Tokens that prove bad after the boot give way to the stored credentials, if there are any.
    pub(super) fn retry_passed_tokens(&mut self, now: Timestamp) {
        if let Some((tokens, _)) = self.unverified.take_if(|(_, due)| *due <= now)
            && let Err(OpenError { which, cause }) = self.use_passed_tokens(tokens, now)
        {
            self.report(true, format!("The {which} token that was passed in is refused: {cause}. {SIGN_IN_HINT}"));
            self.session_due = self.credentials.as_ref().map(|_| now);
        }
    }
}
