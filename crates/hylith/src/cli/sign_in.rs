//! The flags with which `hylith serve` signs in.

use hylith_auth::{AuthOptions, Secret, ServiceUrl};
use uuid::Uuid;

use crate::Failure;

#[derive(Clone, clap::Args)]
#[group(id = "sign_in")]
#[command(next_help_heading = "Signing in")]
pub(crate) struct Args {
    /// A session token from a hosting panel. Other users can see flags, so prefer the variable
    #[arg(long, value_name = "TOKEN", env = "HYTALE_SERVER_SESSION_TOKEN", hide_env_values = true)]
    session_token: Option<String>,
    /// The identity token that goes with it
    #[arg(long, value_name = "TOKEN", env = "HYTALE_SERVER_IDENTITY_TOKEN", hide_env_values = true)]
    identity_token: Option<String>,
    /// The profile to serve as, where the account has several
    #[arg(long, value_name = "UUID")]
    owner_uuid: Option<Uuid>,
    /// What players' access tokens must be made out to [default: new for each run]
    #[arg(long, value_name = "TEXT", env = "HYTALE_SERVER_AUDIENCE")]
    audience: Option<String>,
    /// The session service, which is trusted to say who players are [default: Hytale's]
    #[arg(long, value_name = "URL", env = "HYLITH_SESSIONS_URL")]
    sessions_url: Option<ServiceUrl>,
    /// The service at which the operator signs in [default: Hytale's]
    #[arg(long, value_name = "URL", env = "HYLITH_OAUTH_URL")]
    oauth_url: Option<ServiceUrl>,
    /// The service that lists the operator's profiles [default: Hytale's]
    #[arg(long, value_name = "URL", env = "HYLITH_ACCOUNT_DATA_URL")]
    account_data_url: Option<ServiceUrl>,
}

impl Args {
    /// The options that the flags stand for. An empty value counts as absent, since hosting panels set unused variables
    /// to that.
    pub(crate) fn options(self) -> Result<AuthOptions, Failure> {
        let [session, identity, audience] = [self.session_token, self.identity_token, self.audience]
            .map(|text| text.filter(|text| !text.trim().is_empty()));
        let mut options = AuthOptions::default();
        options.tokens = match (session, identity) {
            (Some(session), Some(identity)) => Some([session, identity].map(Secret::from)),
            (None, None) => None,
            _ => {
                return Err(Failure::wrong_call(
                    "a session token and an identity token go together: pass both, or neither",
                ));
            }
        };
        (options.owner, options.audience) = (self.owner_uuid, audience);
        let services = &mut options.services;
        for (url, given) in [
            (&mut services.sessions, self.sessions_url),
            (&mut services.oauth, self.oauth_url),
            (&mut services.account_data, self.account_data_url),
        ] {
            if let Some(given) = given {
                *url = given;
            }
        }
        Ok(options)
    }
}
