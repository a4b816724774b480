//! Who may ask: the checks of `Host`, `Origin` and the token, and the headers that keep a page to itself.

use std::net::IpAddr;

use axum::extract::{Request, State};
use axum::http::uri::Authority;
use axum::http::{HeaderName, HeaderValue, StatusCode, header};
use axum::middleware::Next;
use axum::response::{IntoResponse, Response};
use subtle::ConstantTimeEq;

use crate::api::ApiError;

/// The content security policy: a page may load only the dashboard's own files, and no other site may frame it.
const POLICY: &str = "default-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'; \
    require-trusted-types-for 'script'";

#[derive(Clone)]
pub(crate) struct Guard {
    pub(crate) token: String,
    /// The host names that are allowed besides `localhost`, in lower case.
    pub(crate) hosts: Vec<String>,
}

/// Refuses a request that another site may have made a browser send, also by pointing its own name at this machine.
pub(crate) async fn check_site(State(guard): State<Guard>, request: Request, next: Next) -> Response {
    let host = text(&request, header::HOST).unwrap_or_default().to_ascii_lowercase();
    let is_own = |authority: Authority| {
        let name = authority.host();
        name == "localhost"
            || name.trim_matches(['[', ']']).parse::<IpAddr>().is_ok()
            || guard.hosts.iter().any(|own| own == name)
    };
    let is_same = |origin: &HeaderValue| ["http", "https"].iter().any(|scheme| *origin == format!("{scheme}://{host}"));
    let refuse = |why: &str| ApiError(StatusCode::FORBIDDEN, why.into()).into_response();
    let mut response = if !host.parse().is_ok_and(is_own) {
        refuse("That host name is not this dashboard's. Add it with --dashboard-host.")
    } else if !request.headers().get(header::ORIGIN).is_none_or(is_same) {
        refuse("Other sites may not call the dashboard.")
    } else {
        next.run(request).await
    };
    let headers = [
        (header::CONTENT_SECURITY_POLICY, POLICY),
        (header::X_CONTENT_TYPE_OPTIONS, "nosniff"),
        (header::REFERRER_POLICY, "no-referrer"),
        (header::CACHE_CONTROL, "no-store"),
    ];
    response.headers_mut().extend(headers.map(|(name, value)| (name, HeaderValue::from_static(value))));
    response
}

pub(crate) async fn check_token(State(guard): State<Guard>, request: Request, next: Next) -> Response {
    let given = text(&request, header::AUTHORIZATION).and_then(|text| text.split_once(' '));
    let given = given.filter(|(scheme, token)| scheme.eq_ignore_ascii_case("Bearer") && !token.is_empty());
    if given.is_some_and(|(_, token)| token.as_bytes().ct_eq(guard.token.as_bytes()).into()) {
        return next.run(request).await;
    }
    let why = "This needs the token from the link that the server printed, as `Authorization: Bearer TOKEN`.";
    ([(header::WWW_AUTHENTICATE, "Bearer")], ApiError(StatusCode::UNAUTHORIZED, why.into())).into_response()
}

fn text(request: &Request, name: HeaderName) -> Option<&str> {
    request.headers().get(name)?.to_str().ok()
}
