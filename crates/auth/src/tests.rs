use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;
use jiff::{SignedDuration, Timestamp};
use serde::de::IgnoredAny;
use serde_json::{Value, json};
use tempfile::TempDir;
use uuid::Uuid;

use crate::account::Command;
use crate::session_manager::SessionManager;
use crate::token::TokenError;
use crate::*;

const ADA: Uuid = Uuid::from_u128(0xada);
const TOKEN: &str = "POST /oauth2/token";
const NEW_SESSION: [&str; 2] = ["GET /my-account/get-profiles", "POST /game-session/new"];
const REFRESH: &str = "POST /game-session/refresh";

struct Fixture {
    mock: MockServices,
    account: Account,
    session_manager: SessionManager,
    commands: crossbeam_channel::Receiver<Command>,
    dir: TempDir,
    now: Timestamp,
}

fn options(mock: &MockServices, tokens: Option<[Secret; 2]>) -> AuthOptions {
    AuthOptions { services: mock.services(), tokens, ..AuthOptions::default() }
}

impl Fixture {
    fn open(mock: MockServices, dir: TempDir, tokens: Option<[Secret; 2]>) -> Self {
        let account = Account::open(options(&mock, tokens), dir.path().join("credentials.json")).unwrap();
        let (session_manager, commands) = account.session_manager();
        Self { mock, account, session_manager, commands, dir, now: Timestamp::now() }
    }

    fn new() -> Self {
        Self::open(MockServices::start(), tempfile::tempdir().unwrap(), None)
    }

    fn signed_in() -> Self {
        let mut fixture = Self::new();
        fixture.account.sign_in();
        fixture.pass(0);
        fixture.pass(1);
        assert!(fixture.account.is_signed_in(), "{}", fixture.account.status());
        fixture
    }

    fn restart(self) -> Self {
        Self::open(self.mock, self.dir, None)
    }

    /// Lets time pass, and gives the calls that the services have had.
    fn pass(&mut self, seconds: i64) -> Vec<String> {
        self.now += SignedDuration::from_secs(seconds);
        self.commands.try_iter().for_each(|command| self.session_manager.handle_command(command, self.now));
        self.session_manager.run_due_work(self.now);
        self.mock.take_calls()
    }

    /// Logs in with the access token that `make` turns the right claims into, and gives the name or the refusal's key.
    fn login(&self, identity: &str, make: impl FnOnce(Value) -> String) -> Result<String, &'static str> {
        let (unverified, grant) = self.account.grant(identity, "hytale:client").map_err(|refusal| refusal.key)?;
        let access = make(self.mock.access_claims(grant.authorization_grant.reveal(), "client").unwrap());
        let theirs = self.mock.grant(grant.server_identity_token.reveal());
        let verified =
            self.account.verify(unverified, &access, &theirs, ["client", "server"]).map_err(|refusal| refusal.key)?;
        assert_eq!(MockServices::claims_of(verified.server_access_token.reveal())["cnf"]["x5t#S256"], "server");
        Ok(verified.name)
    }

    fn ada(&self) -> Result<String, &'static str> {
        self.login(&self.mock.identity(ADA, "Ada"), |claims| self.mock.sign(&claims))
    }
}

fn with(mut claims: Value, changes: &Value) -> Value {
    changes.as_object().unwrap().iter().for_each(|(key, value)| claims[key] = value.clone());
    claims
}

/// Tokens that have the right claims, but that the service has not signed as they are.
fn forgeries(mock: &MockServices, claims: &Value) -> Vec<String> {
    let (real, other) = (mock.sign(claims), mock.sign(&json!({})));
    let (parts, encode) =
        (real.split('.').collect::<Vec<_>>(), |header: Value| URL_SAFE_NO_PAD.encode(header.to_string()));
    vec![
        MockServices::start().sign(&with(claims.clone(), &json!({"iss": mock.url().to_string()}))),
        format!("{}.{}.{}", parts[0], parts[1], other.rsplit('.').next().unwrap()),
        format!("{}.{}.", parts[0], parts[1]),
        format!("{}.{}.", encode(json!({"alg": "none"})), parts[1]),
        format!("{}.{}.{}", encode(json!({"alg": "HS256", "kid": "0"})), parts[1], parts[2]),
        format!("{real}.{}", parts[2]),
        String::new(),
    ]
}

fn out_of_bounds() -> [Value; 6] {
    let now = Timestamp::now().as_second();
    let issuer = json!({"iss": "https://sessions.example.invalid"});
    [
        json!({"exp": now - 310}),
        json!({"exp": null}),
        json!({"exp": "9999999999"}),
        json!({"nbf": now + 310}),
        json!({"iat": now + 310}),
        issuer,
    ]
}

#[test]
fn a_bad_identity_token_is_refused_before_a_grant_is_asked_for() {
    let fixture = Fixture::signed_in();
    let good = json!({"sub": ADA.to_string(), "scope": "openid hytale:client", "profile": {"username": "Ada"}});
    let attempt = |token: &str| fixture.login(token, |claims| fixture.mock.sign(&claims));
    let changed = |changes: &Value| attempt(&fixture.mock.sign(&with(good.clone(), changes)));
    for token in forgeries(&fixture.mock, &good) {
        assert_eq!(attempt(&token), Err("invalidIdentityToken"), "{token}");
    }
    for changes in out_of_bounds().iter().chain(&[json!({"sub": "Ada"}), json!({"sub": Uuid::nil().to_string()})]) {
        assert_eq!(changed(changes), Err("invalidIdentityToken"), "{changes}");
    }
    for scope in ["hytale:server", "hytale:editor", "hytale:clients", ""] {
        assert_eq!(changed(&json!({"scope": scope})), Err("identityTokenMissingScope"));
    }
    assert!(fixture.mock.take_calls().iter().all(|call| call.ends_with("jwks.json")));
    let now = Timestamp::now().as_second();
    assert_eq!(changed(&json!({"exp": now - 280, "nbf": now + 280})), Ok("Ada".into()));
}

#[test]
fn only_an_access_token_for_this_server_player_and_certificate_admits() {
    let fixture = Fixture::signed_in();
    let identity = fixture.mock.identity(ADA, "Ada");
    let changed = |changes: &Value| fixture.login(&identity, |claims| fixture.mock.sign(&with(claims, changes)));
    for index in 0..forgeries(&fixture.mock, &json!({})).len() {
        assert_eq!(
            fixture.login(&identity, |claims| forgeries(&fixture.mock, &claims).swap_remove(index)),
            Err("invalidAccessToken")
        );
    }
    let audience = &fixture.account.shared.audience;
    let misbound = [
        json!({"aud": "other"}),
        json!({"aud": ["other", "another"]}),
        json!({"aud": []}),
        json!({"aud": null}),
        json!({"cnf": {"x5t#S256": "other"}}),
        json!({"cnf": null}),
    ];
    for changes in out_of_bounds().iter().chain(&misbound) {
        assert_eq!(changed(changes), Err("invalidAccessToken"), "{changes}");
    }
    assert_eq!(fixture.login(&identity, |_| identity.clone()), Err("invalidAccessToken"));
    assert_eq!(changed(&json!({"sub": Uuid::from_u128(0xb0b).to_string()})), Err("tokenUuidMismatch"));
    assert_eq!(changed(&json!({"username": null})), Err("tokenMissingUsername"));
    assert_eq!(changed(&json!({"username": "Bob"})), Err("tokenUsernameMismatch"));
    assert!(!fixture.mock.take_calls().iter().any(|call| call.ends_with("auth-token")));
    for changes in [json!({}), json!({"aud": audience}), json!({"aud": ["other", audience]})] {
        assert_eq!(changed(&changes), Ok("Ada".into()), "{changes}");
    }
}

#[test]
fn keys_are_cached_follow_a_rotation_and_are_asked_for_at_most_every_five_minutes() {
    let mut fixture = Fixture::signed_in();
    let verify = |fixture: &Fixture, token: &str, seconds| {
        let outcome = fixture
            .account
            .shared
            .verify::<IgnoredAny>(token, fixture.now + SignedDuration::from_secs(seconds))
            .map(drop);
        (outcome, fixture.mock.take_calls().len())
    };
    let first = fixture.mock.sign(&json!({}));
    assert_eq!([verify(&fixture, &first, 0), verify(&fixture, &first, 0)], [(Ok(()), 1), (Ok(()), 0)]);
    fixture.mock.rotate_key();
    assert_eq!(
        [verify(&fixture, &fixture.mock.sign(&json!({})), 1), verify(&fixture, &first, 2)],
        [(Ok(()), 1), (Err(TokenError::Signature), 0)]
    );
    fixture.mock.rotate_key();
    let third = fixture.mock.sign(&json!({"exp": 9_999_999_999_i64}));
    assert_eq!(
        [verify(&fixture, &third, 300), verify(&fixture, &third, 301)],
        [(Err(TokenError::Signature), 0), (Ok(()), 1)]
    );
    fixture.mock.rotate_key();
    fixture.pass(3600);
    assert_eq!(verify(&fixture, &third, 0).0, Err(TokenError::Signature), "a withdrawn key is dropped within the hour");
}

#[test]
fn the_device_flow_waits_slows_down_and_ends_when_it_is_denied_or_late() {
    let mut fixture = Fixture::new();
    assert_eq!((fixture.ada(), fixture.pass(9999).len()), (Err("serverAuthUnavailable"), 0));
    fixture.mock.set_polls(&["authorization_pending", "slow_down", "access_denied"]);
    fixture.account.sign_in();
    assert_eq!([0, 1, 1, 5, 1, 100].map(|seconds| fixture.pass(seconds).len()), [1, 1, 1, 0, 1, 0]);
    assert!(fixture.account.status().contains("access_denied") && !fixture.account.is_signed_in());
    fixture.account.sign_in();
    assert_eq!([0, 600].map(|seconds| fixture.pass(seconds).len()), [1, 0]);
    assert!(fixture.account.status().contains("not confirmed in time"));
    assert_eq!(fixture.dir.path().read_dir().unwrap().count(), 0);
}

#[test]
fn credentials_are_private_rotate_and_survive_restarts_with_the_chosen_profile() {
    let mut fixture = Fixture::new();
    fixture.mock.set_profiles(&["First", "Second"]);
    fixture.account.sign_in();
    fixture.pass(0);
    fixture.pass(1);
    assert!(fixture.account.status().ends_with(r#"1 "First", 2 "Second"."#) && !fixture.account.is_signed_in());
    fixture.account.select("2");
    assert_eq!(fixture.pass(0), NEW_SESSION);
    let path = fixture.dir.path().join("credentials.json");
    #[cfg(unix)]
    assert_eq!(std::os::unix::fs::PermissionsExt::mode(&path.metadata().unwrap().permissions()) & 0o777, 0o600);
    for _ in 0..2 {
        let before = std::fs::read(&path).unwrap();
        fixture = fixture.restart();
        assert_eq!(fixture.pass(0), [TOKEN, NEW_SESSION[0], NEW_SESSION[1]]);
        assert!(fixture.account.status().contains("Second") && std::fs::read(&path).unwrap() != before);
        assert_eq!((fixture.ada(), fixture.pass(0).len()), (Ok("Ada".into()), 3));
    }
    fixture.account.select("Secnod");
    fixture.mock.revoke(false);
    fixture.pass(3400);
    assert!(fixture.account.status().starts_with(r#"Signed in as "Second""#), "a typo must not outlast its command");
    fixture.account.sign_out();
    assert_eq!(fixture.pass(0), ["DELETE /game-session"]);
    assert!(!path.exists() && fixture.ada() == Err("serverAuthUnavailable"));
}

#[test]
fn credentials_that_are_damaged_newer_or_for_other_services_are_left_alone_and_sent_nowhere() {
    let mut fixture = Fixture::signed_in();
    let path = fixture.dir.path().join("credentials.json");
    let good = std::fs::read_to_string(&path).unwrap();
    for text in [good[..good.len() / 2].into(), good.replace(": 1,", ": 2,"), good.replace("127.0.0.1", "localhost")] {
        std::fs::write(&path, &text).unwrap();
        fixture = fixture.restart();
        assert_eq!((fixture.pass(0).len(), std::fs::read_to_string(&path).unwrap()), (0, text));
    }
    let version_1 = json!({"Version": 1, "Issuer": fixture.mock.url().to_string(), "RefreshToken": "secret-refresh-2", "Profile": null});
    std::fs::write(&path, format!("\u{feff}{version_1}\r\n")).unwrap();
    fixture = fixture.restart();
    fixture.pass(0);
    assert!(fixture.account.is_signed_in());
}

#[test]
fn the_session_is_refreshed_early_outlasts_an_outage_and_is_made_anew_when_revoked() {
    let mut fixture = Fixture::signed_in();
    assert_eq!([fixture.pass(3290), fixture.pass(20)], [vec![], vec![REFRESH]]);
    fixture.mock.set_down(true);
    assert_eq!(fixture.ada(), Err("serverAuthUnavailable"));
    fixture.pass(60);
    assert!(fixture.account.is_signed_in() && fixture.account.status().contains("503"));
    assert_eq!(fixture.pass(59).len(), 0);
    fixture.mock.set_down(false);
    fixture.pass(1);
    assert!(fixture.account.status().starts_with("Signed in"), "{}", fixture.account.status());

    let mut fixture = Fixture::signed_in();
    fixture.mock.revoke(false);
    assert_eq!(fixture.ada(), Err("authGrantFailed"));
    assert!(
        fixture.pass(1).ends_with(&[REFRESH, NEW_SESSION[0], NEW_SESSION[1], "DELETE /game-session"].map(String::from))
    );
    assert_eq!(fixture.ada(), Ok("Ada".into()));
    fixture.mock.revoke(true);
    fixture.pass(7200);
    assert!(!fixture.account.is_signed_in() && fixture.account.status().contains("auth login device"));
    assert_eq!(fixture.pass(9999).len(), 0);
}

#[test]
fn a_panels_tokens_are_checked_used_refreshed_and_never_ended() {
    let (mock, dir) = (MockServices::start(), tempfile::tempdir().unwrap());
    let [session, identity] = mock.server_tokens();
    for (tokens, cause) in [
        (
            [session.clone(), mock.identity(ADA, "Ada").into()],
            "identity token that was passed in is refused: it lacks the scope",
        ),
        (
            [mock.sign(&json!({"exp": 5})).into(), identity.clone()],
            "session token that was passed in is refused: it has expired",
        ),
    ] {
        let error = Account::open(options(&mock, Some(tokens)), dir.path().join("none")).err().unwrap().to_string();
        assert!(error.contains(cause), "{error}");
    }
    let mut fixture = Fixture::open(mock, dir, Some([format!("{}\r\n", session.reveal()).into(), identity]));
    assert_eq!(fixture.ada(), Ok("Ada".into()));
    assert_eq!(fixture.pass(3310).last().unwrap(), REFRESH);
    fixture.mock.revoke(false);
    assert_eq!([fixture.pass(60), fixture.pass(60)], [[REFRESH]; 2], "it is tried for as long as it lasts");
    fixture.session_manager.end_session();
    assert_eq!(fixture.mock.take_calls().len(), 0);
}

#[test]
fn a_refused_session_is_explained_and_only_a_401_spends_the_refresh_token() {
    let mut fixture = Fixture::signed_in();
    fixture.mock.revoke(false);
    for (status, seconds, meaning) in [(403, 3310, "limit of 100"), (404, 60, "does not know that profile")] {
        fixture.mock.refuse_sessions(Some(status));
        assert_eq!(fixture.pass(seconds), [REFRESH, NEW_SESSION[0], NEW_SESSION[1]]);
        assert!(fixture.account.status().contains(meaning), "{}", fixture.account.status());
    }
    fixture.mock.refuse_sessions(None);
    fixture.mock.revoke_access();
    assert_eq!(fixture.pass(60)[..5], [REFRESH, NEW_SESSION[0], TOKEN, NEW_SESSION[0], NEW_SESSION[1]]);
    assert_eq!(fixture.ada(), Ok("Ada".into()));
}

#[test]
fn the_device_flow_slows_down_after_a_time_out_can_be_cancelled_and_is_not_begun_twice() {
    let mut fixture = Fixture::new();
    fixture.mock.set_polls(&["timeout", "timeout", "authorization_pending"]);
    fixture.account.sign_in();
    assert_eq!([0, 1, 1, 1, 3, 1].map(|seconds| fixture.pass(seconds).len()), [1, 1, 0, 1, 0, 1]);
    fixture.account.cancel_sign_in();
    assert_eq!((fixture.pass(10).len(), fixture.account.is_signed_in()), (0, false));

    let mut fixture = Fixture::signed_in().restart();
    fixture.account.sign_in();
    assert_eq!(fixture.pass(0), [TOKEN, NEW_SESSION[0], NEW_SESSION[1]]);
}

#[test]
fn a_panels_tokens_wait_for_the_keys_and_must_be_the_owners() {
    let (mock, dir) = (MockServices::start(), tempfile::tempdir().unwrap());
    for (owner, is_accepted) in [(1, true), (2, false)] {
        let options = AuthOptions { owner: Some(Uuid::from_u128(owner)), ..options(&mock, Some(mock.server_tokens())) };
        assert_eq!(Account::open(options, dir.path().join("none")).is_ok(), is_accepted);
    }
    let forged = MockServices::start().server_tokens();
    let (mut fixture, good) = (Fixture::open(mock, dir, None), None);
    for (tokens, status) in [(good, "Signed in with the tokens"), (Some(forged), "is refused")] {
        let tokens = tokens.unwrap_or_else(|| fixture.mock.server_tokens());
        fixture.mock.set_down(true);
        fixture = Fixture::open(fixture.mock, fixture.dir, Some(tokens));
        fixture.pass(20);
        assert_eq!(fixture.ada(), Err("serverAuthUnavailable"));
        fixture.mock.set_down(false);
        fixture.pass(20);
        assert!(fixture.account.status().contains(status), "{}", fixture.account.status());
        assert_eq!(fixture.ada().is_ok(), status.starts_with("Signed in"));
    }
}

#[test]
fn a_service_must_be_on_https_or_on_loopback() {
    let is_allowed = |url: &str| url.parse::<ServiceUrl>().is_ok();
    assert!(
        ["https://a.invalid/", "http://localhost:1", "http://127.0.0.1:1/a", "http://[::1]:1"]
            .into_iter()
            .all(is_allowed)
    );
    assert!(
        !["http://a.invalid", "a.invalid", "http://localhost.a.invalid", "https://me:pw@a.invalid", ""]
            .into_iter()
            .any(is_allowed)
    );
    assert_eq!(format!("{:?}", Secret::from("hunter2")), "Secret(..)");
}
