//! A stand-in for Hytale's three services, on one loopback port.
#![allow(clippy::expect_used, reason = "a test fails where its tools do")]

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use axum::Router;
use axum::http::{HeaderMap, Method, StatusCode, Uri, header};
use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;
use hyper::server::conn::http1;
use hyper_util::rt::TokioIo;
use hyper_util::service::TowerToHyperService;
use jiff::Timestamp;
use parking_lot::Mutex;
use ring::signature::{Ed25519KeyPair, KeyPair};
use serde_json::{Value, json};
use tokio::sync::oneshot;
use uuid::Uuid;

use crate::{Secret, ServiceUrl, Services};

/// Services that sign with a real Ed25519 key, and check tokens by the documented rules of the real ones.
pub struct MockServices {
    state: Arc<Mutex<State>>,
    /// Dropping this ends the thread that serves.
    _running: oneshot::Sender<()>,
}

#[derive(Default)]
struct State {
    url: String,
    /// The seed and id of the current key.
    key: u8,
    is_down: bool,
    /// What polls of the device flow are answered with, the next one last. After those, it is confirmed.
    polls: Vec<&'static str>,
    /// The status with which new sessions are refused.
    session_refusal: Option<u16>,
    profiles: Vec<String>,
    serial: u32,
    refresh_token: String,
    access_token: String,
    sessions: BTreeSet<String>,
    /// The audience of each grant, and the claims of its identity token.
    grants: BTreeMap<String, (Value, Value)>,
    calls: Vec<String>,
}

impl MockServices {
    /// Starts them, with an operator who has the one profile `Owner` and confirms a sign-in at once.
    pub fn start() -> Self {
        let listener = std::net::TcpListener::bind("127.0.0.1:0").expect("a loopback port is free");
        let url = format!("http://{}", listener.local_addr().expect("the listener is bound"));
        let state = Arc::new(Mutex::new(State { url, profiles: vec!["Owner".into()], ..State::default() }));
        let (running, stopped) = oneshot::channel();
        let routes = routes(state.clone());
        std::thread::spawn(move || {
            let runtime = tokio::runtime::Builder::new_current_thread().enable_io().build().expect("a runtime starts");
            runtime.spawn(serve(listener, routes));
            _ = runtime.block_on(stopped);
        });
        Self { state, _running: running }
    }

    /// Their one address.
    pub fn url(&self) -> ServiceUrl {
        self.state.lock().url.parse().expect("loopback is allowed")
    }

    /// That address for each service.
    pub fn services(&self) -> Services {
        Services { sessions: self.url(), oauth: self.url(), account_data: self.url() }
    }

    /// Signs a token that lasts an hour. `claims` are added to `iss`, `iat` and `exp`, and may replace them.
    pub fn sign(&self, claims: &Value) -> String {
        self.state.lock().sign(claims)
    }

    /// The identity token of a game client.
    pub fn identity(&self, uuid: Uuid, name: &str) -> String {
        self.sign(&json!({"sub": uuid.to_string(), "scope": "hytale:client", "profile": {"username": name}}))
    }

    /// What a client does with a grant: the claims of the access token that it gets for its certificate.
    pub fn access_claims(&self, grant: &str, fingerprint: &str) -> Option<Value> {
        self.state.lock().redeem(grant, fingerprint)
    }

    /// What a client does with the server's identity token: a grant for the server.
    pub fn grant(&self, identity_token: &str) -> String {
        self.state.lock().grant(identity_token, "client".into())
    }

    /// A session token and an identity token, as a hosting panel gets them.
    pub fn server_tokens(&self) -> [Secret; 2] {
        let session = self.state.lock().session();
        ["sessionToken", "identityToken"].map(|key| session[key].as_str().unwrap_or_default().into())
    }

    /// Replaces the key. Tokens that the old one signed stop fitting.
    pub fn rotate_key(&self) {
        self.state.lock().key += 1;
    }

    /// Has every call answered with 503, or ends that.
    pub fn set_down(&self, is_down: bool) {
        self.state.lock().is_down = is_down;
    }

    /// Has the next polls of the device flow answered with these errors. `timeout` stands for a proxy's 504.
    pub fn set_polls(&self, errors: &[&'static str]) {
        self.state.lock().polls = errors.iter().rev().copied().collect();
    }

    /// Has each call for a new session answered with this status, or ends that.
    pub fn refuse_sessions(&self, status: Option<u16>) {
        self.state.lock().session_refusal = status;
    }

    /// Ends the operator's access token before its time.
    pub fn revoke_access(&self) {
        self.state.lock().access_token.clear();
    }

    /// Sets the names of the operator's profiles. Their UUIDs count from 1.
    pub fn set_profiles(&self, names: &[&str]) {
        self.state.lock().profiles = names.iter().map(|&name| name.into()).collect();
    }

    /// Ends every session, and with `credentials` the refresh token too.
    pub fn revoke(&self, credentials: bool) {
        let mut state = self.state.lock();
        state.sessions.clear();
        if credentials {
            state.refresh_token += "x";
        }
    }

    /// The calls since this was last asked, such as `POST /game-session/new`.
    pub fn take_calls(&self) -> Vec<String> {
        std::mem::take(&mut self.state.lock().calls)
    }

    /// The claims in a token, unverified.
    pub fn claims_of(token: &str) -> Value {
        let bytes = token.split('.').nth(1).and_then(|claims| URL_SAFE_NO_PAD.decode(claims).ok());
        bytes.and_then(|bytes| serde_json::from_slice(&bytes).ok()).unwrap_or_default()
    }
}

/// Sends every request to [`State::answer`].
fn routes(state: Arc<Mutex<State>>) -> Router {
    Router::new().fallback(move |method: Method, uri: Uri, headers: HeaderMap, body: String| async move {
        let authorization = headers.get(header::AUTHORIZATION).and_then(|value| value.to_str().ok());
        let bearer = authorization.and_then(|value| value.strip_prefix("Bearer ")).unwrap_or_default();
        let (status, answer) = state.lock().answer(&format!("{method} {uri}"), bearer, &body);
        (StatusCode::from_u16(status).expect("the status is valid"), answer.to_string())
    })
}

async fn serve(listener: std::net::TcpListener, routes: Router) -> std::io::Result<()> {
    listener.set_nonblocking(true)?;
    let listener = tokio::net::TcpListener::from_std(listener)?;
    loop {
        let (stream, _) = listener.accept().await?;
        let service = TowerToHyperService::new(routes.clone());
        tokio::spawn(http1::Builder::new().serve_connection(TokioIo::new(stream), service));
    }
}

impl State {
    fn answer(&mut self, call: &str, bearer: &str, body: &str) -> (u16, Value) {
        self.calls.push(call.into());
        let json: Value = serde_json::from_str(body).unwrap_or_default();
        let (text, form) =
            (|key| json[key].as_str().unwrap_or_default(), |field: &str| body.split('&').any(|own| own == field));
        let (is_operator, has_session) =
            (!bearer.is_empty() && bearer == self.access_token, self.sessions.contains(bearer));
        let answer = match call {
            _ if self.is_down => return (503, Value::Null),
            "GET /.well-known/jwks.json" => {
                let x = URL_SAFE_NO_PAD.encode(self.key().public_key());
                json!({"keys": [{"kty": "RSA", "kid": "other"}, {"kty": "OKP", "crv": "Ed25519", "kid": self.key.to_string(), "x": x}]})
            }
            "POST /oauth2/device/auth" if form("client_id=hytale-server") => {
                let (uri, whole) = (format!("{}/device", self.url), format!("{}/device?code=ABCD", self.url));
                json!({"device_code": "secret-device", "user_code": "ABCD", "verification_uri": uri, "verification_uri_complete": whole, "interval": 1})
            }
            "POST /oauth2/token" if form("device_code=secret-device") => match self.polls.pop() {
                Some("timeout") => return (504, Value::Null),
                Some(error) => return (if error == "access_denied" { 403 } else { 400 }, json!({"error": error})),
                None => self.tokens(),
            },
            "POST /oauth2/token"
                if form("grant_type=refresh_token") && form(&format!("refresh_token={}", self.refresh_token)) =>
            {
                self.tokens()
            }
            "POST /oauth2/token" => return (400, json!({"error": "invalid_grant"})),
            "GET /my-account/get-profiles" if is_operator => {
                let profile = |(number, name)| json!({"uuid": Uuid::from_u128(number).to_string(), "username": name});
                json!({"profiles": (1..).zip(&self.profiles).map(profile).collect::<Vec<_>>()})
            }
            "POST /game-session/new" if is_operator && !text("uuid").is_empty() => match self.session_refusal {
                Some(status) => return (status, Value::Null),
                None => return (201, self.session()),
            },
            "GET /my-account/get-profiles" | "POST /game-session/new" => return (401, Value::Null),
            "POST /game-session/refresh" if self.sessions.remove(bearer) => self.session(),
            "DELETE /game-session" if self.sessions.remove(bearer) => Value::Null,
            "POST /server-join/auth-grant" if has_session => {
                json!({"authorizationGrant": self.grant(text("identityToken"), json["aud"].clone())})
            }
            "POST /server-join/auth-token" if has_session => {
                match self.redeem(text("authorizationGrant"), text("x509Fingerprint")) {
                    Some(claims) => json!({"accessToken": self.sign(&claims)}),
                    None => return (400, Value::Null),
                }
            }
            _ => return (403, Value::Null),
        };
        (200, answer)
    }

    fn key(&self) -> Ed25519KeyPair {
        let seed = ring::digest::digest(&ring::digest::SHA256, format!("{} {}", self.url, self.key).as_bytes());
        Ed25519KeyPair::from_seed_unchecked(seed.as_ref()).expect("any 32 bytes are a seed")
    }

    fn sign(&self, claims: &Value) -> String {
        let now = Timestamp::now().as_second();
        let mut all = json!({"iss": self.url, "iat": now, "exp": now + 3600});
        claims.as_object().into_iter().flatten().for_each(|(key, value)| all[key] = value.clone());
        let signed = [json!({"alg": "EdDSA", "kid": self.key.to_string()}), all]
            .map(|part| URL_SAFE_NO_PAD.encode(part.to_string()))
            .join(".");
        format!("{signed}.{}", URL_SAFE_NO_PAD.encode(self.key().sign(signed.as_bytes())))
    }

    fn secret(&mut self, kind: &str) -> String {
        self.serial += 1;
        format!("secret-{kind}-{}", self.serial)
    }

    fn tokens(&mut self) -> Value {
        (self.access_token, self.refresh_token) = (self.secret("access"), self.secret("refresh"));
        json!({"access_token": self.access_token, "refresh_token": self.refresh_token, "expires_in": 7200})
    }

    fn session(&mut self) -> Value {
        let (id, sub) = (self.secret("session"), Uuid::from_u128(1).to_string());
        let [session, identity] = [json!({"sub": sub, "jti": id}), json!({"sub": sub, "scope": "hytale:server"})]
            .map(|claims| self.sign(&claims));
        self.sessions.insert(session.clone());
        json!({"sessionToken": session, "identityToken": identity, "expiresAt": "2999-01-01T00:00:00Z"})
    }

    fn grant(&mut self, identity_token: &str, audience: Value) -> String {
        let grant = self.secret("grant");
        self.grants.insert(grant.clone(), (audience, MockServices::claims_of(identity_token)));
        grant
    }

    fn redeem(&mut self, grant: &str, fingerprint: &str) -> Option<Value> {
        let (audience, identity) = self.grants.remove(grant)?;
        Some(
            json!({"sub": identity["sub"], "username": identity["profile"]["username"], "aud": [audience], "cnf": {"x5t#S256": fingerprint}}),
        )
    }
}
