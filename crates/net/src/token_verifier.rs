//! The login's calls to the session service, off the network's threads and on a deadline.

use std::sync::Arc;
use std::time::Duration;

use hylith_auth::{Account, Refusal, Secret, UnverifiedPlayer, Verified};
use hylith_protocol::packets::{AuthGrant, ClientType, FormattedMessage};
use hylith_quic::Connection;
use tokio::sync::Semaphore;
use tokio::time::timeout;

use crate::{Close, CloseCode, Settings, Timeouts, peer_fingerprint};

/// The most calls under way, so that a service that hangs cannot take every blocking thread.
const MAX_CONCURRENT_CALLS: usize = 64;

pub(crate) struct TokenVerifier {
    account: Option<Account>,
    timeouts: Timeouts,
    /// The fingerprint of the server's certificate.
    fingerprint: String,
    calls: Arc<Semaphore>,
}

impl TokenVerifier {
    pub(crate) fn new(settings: &Settings, fingerprint: String) -> Self {
        let (account, timeouts) = (settings.account.clone(), settings.timeouts);
        Self { account, timeouts, fingerprint, calls: Arc::new(Semaphore::new(MAX_CONCURRENT_CALLS)) }
    }

    pub(crate) async fn grant(
        &self,
        identity_token: Secret,
        kind: ClientType,
    ) -> Result<(UnverifiedPlayer, AuthGrant), Close> {
        let scope = if kind == ClientType::Editor { "hytale:editor" } else { "hytale:client" };
        let call = move |account: &Account| account.grant(identity_token.reveal(), scope);
        let (unverified, grant) = self.call(self.timeouts.auth_grant, scope, call).await?;
        let [authorization_grant, server_identity_token] =
            [grant.authorization_grant, grant.server_identity_token].map(|secret| Some(secret.reveal().into()));
        Ok((unverified, AuthGrant { authorization_grant, server_identity_token }))
    }

    pub(crate) async fn verify(
        &self,
        unverified: UnverifiedPlayer,
        [token, grant]: [Secret; 2],
        connection: &Connection,
    ) -> Result<Verified, Close> {
        let (client, server) = (peer_fingerprint(connection).unwrap_or_default(), self.fingerprint.clone());
        let call =
            move |account: &Account| account.verify(unverified, token.reveal(), grant.reveal(), [&client, &server]);
        self.call(self.timeouts.auth_exchange, "", call).await
    }

    async fn call<T: Send + 'static>(
        &self,
        limit: Duration,
        scope: &str,
        call: impl FnOnce(&Account) -> Result<T, Refusal> + Send + 'static,
    ) -> Result<T, Close> {
        let unavailable = || Close::built_in("serverAuthUnavailable").with_code(CloseCode::AuthFailed);
        let account = self.account.clone().ok_or_else(unavailable)?;
        let calling = async {
            let permit = self.calls.clone().acquire_owned().await.ok()?;
            tokio::task::spawn_blocking(move || {
                let _permit = permit;
                call(&account)
            })
            .await
            .ok()
        };
        let outcome = timeout(limit, calling).await;
        outcome
            .map_err(|_| Close { cause: "the session service did not answer in time".into(), ..unavailable() })?
            .ok_or_else(unavailable)?
            .map_err(|refusal| {
                let message = FormattedMessage::translated(format!("client.general.disconnect.{}", refusal.key));
                let message = if refusal.key == "identityTokenMissingScope" {
                    message.with_param("scope", scope)
                } else {
                    message
                };
                Close { cause: refusal.cause, ..Close::because(message).with_code(CloseCode::AuthFailed) }
            })
    }
}
