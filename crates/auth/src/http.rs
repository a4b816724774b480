//! Calls to the services. No error holds anything that was sent or answered, apart from an OAuth error code.

use std::sync::Arc;
use std::time::Duration;

use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::Value;
use ureq::tls::TlsConfig;
use ureq::{Agent, RequestBuilder};

use crate::{Secret, ServiceUrl};

/// How long a call may take, from connecting to the end of the response.
const TIMEOUT: Duration = Duration::from_secs(30);
/// How long the call that ends a session may take. It is short, since the server is stopping.
const END_SESSION_TIMEOUT: Duration = Duration::from_secs(3);
/// The largest response that is read.
const MAX_RESPONSE_BYTES: u64 = 1 << 20;

pub(crate) struct Http(Agent);

pub(crate) enum Request<'a> {
    Get,
    Post,
    Json(Value),
    Form(&'a [(&'a str, &'a str)]),
    Delete,
}

#[derive(Debug, thiserror::Error)]
#[error("{url} {kind}")]
pub(crate) struct CallError {
    url: String,
    pub(crate) kind: CallErrorKind,
}

#[derive(Debug, thiserror::Error)]
pub(crate) enum CallErrorKind {
    #[error("cannot be reached: {0}")]
    Unreachable(String),
    #[error("answered {status} {code}")]
    Status { status: u16, code: String },
    #[error("answered with something unexpected")]
    Unreadable,
}

impl CallError {
    /// Whether the OAuth service itself has rejected the request, and not a proxy in front of it.
    pub(crate) fn is_oauth_rejection(&self) -> bool {
        matches!(&self.kind, CallErrorKind::Status { status: 400 | 401, code } if !code.is_empty())
    }

    /// The HTTP status, if there was an answer.
    pub(crate) fn status(&self) -> Option<u16> {
        if let CallErrorKind::Status { status, .. } = self.kind { Some(status) } else { None }
    }

    /// Whether the fault is in what was sent, and not an outage.
    pub(crate) fn is_refusal(&self) -> bool {
        matches!(self.kind, CallErrorKind::Status { status: 400 | 401 | 403 | 404, .. })
    }
}

impl Http {
    #[allow(deprecated, reason = "ring builds without CMake and is small")]
    pub(crate) fn new() -> Self {
        let tls =
            TlsConfig::builder().unversioned_rustls_crypto_provider(Arc::new(rustls::crypto::ring::default_provider()));
        let config = Agent::config_builder().http_status_as_error(false).max_redirects(0).tls_config(tls.build());
        Self(config.user_agent(concat!("Hylith/", env!("CARGO_PKG_VERSION"))).build().new_agent())
    }

    pub(crate) fn call<T: DeserializeOwned>(
        &self,
        base: &ServiceUrl,
        path: &str,
        bearer: Option<&Secret>,
        request: Request<'_>,
    ) -> Result<T, CallError> {
        let url = format!("{base}{path}");
        let post = || prepare(self.0.post(&url), base, bearer, TIMEOUT);
        let answer = match request {
            Request::Get => prepare(self.0.get(&url), base, bearer, TIMEOUT).call(),
            Request::Delete => prepare(self.0.delete(&url), base, bearer, END_SESSION_TIMEOUT).call(),
            Request::Post => post().send_empty(),
            Request::Json(body) => post().content_type("application/json").send(body.to_string()),
            Request::Form(fields) => post().send_form(fields.iter().copied()),
        };
        let answer = answer.and_then(|mut answer| {
            Ok((answer.status(), answer.body_mut().with_config().limit(MAX_RESPONSE_BYTES).read_to_vec()?))
        });
        let outcome = match answer {
            Err(error) => Err(CallErrorKind::Unreachable(error.to_string())),
            Ok((status, body)) if status.is_success() => {
                serde_json::from_slice(if body.is_empty() { b"null" } else { &body })
                    .map_err(|_| CallErrorKind::Unreadable)
            }
            Ok((status, body)) => Err(CallErrorKind::Status { status: status.as_u16(), code: error_code(&body) }),
        };
        outcome.map_err(|kind| CallError { url, kind })
    }
}

fn prepare<B>(
    request: RequestBuilder<B>,
    base: &ServiceUrl,
    bearer: Option<&Secret>,
    timeout: Duration,
) -> RequestBuilder<B> {
    let config = request.config().timeout_global(Some(timeout));
    let request = if base.is_loopback { config.proxy(None) } else { config }.build();
    match bearer {
        Some(token) => request.header("Authorization", format!("Bearer {}", token.reveal())),
        None => request,
    }
}

/// The OAuth error code in a response, or nothing if the response holds anything else, which may be secret.
fn error_code(body: &[u8]) -> String {
    #[derive(Deserialize)]
    struct Body {
        error: String,
    }
    let is_a_code =
        |code: &String| code.len() <= 40 && code.bytes().all(|byte| byte.is_ascii_lowercase() || byte == b'_');
    serde_json::from_slice::<Body>(body).ok().map(|body| body.error).filter(is_a_code).unwrap_or_default()
}
