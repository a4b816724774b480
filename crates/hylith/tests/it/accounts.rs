//! The authenticated mode, against a stand-in for the services.

use hylith_auth::{AuthOptions, MockServices};
use hylith_bot::{Bot, BotError, Connector, Profile};
use hylith_protocol::AnyPacket;
use hylith_protocol::packets::*;
use hylith_server::Running;
use serde_json::json;

use crate::process::{Served, run};
use crate::{flat_folder, write};

pub(crate) fn listen(mock: &MockServices, dir: &std::path::Path) -> (Running, Connector) {
    let mut options = AuthOptions::default();
    (options.services, options.tokens) = (mock.services(), Some(mock.server_tokens()));
    let running = hylith::server(dir).auth(options).boot().unwrap().listen(&[([127, 0, 0, 1], 0).into()]).unwrap();
    let connector = Connector::new(running.addresses()[0]).unwrap();
    (running, connector)
}

async fn claim(mock: &MockServices, connector: &Connector, profile: Profile) -> Result<(Bot, AuthGrant), BotError> {
    let identity_token = Some(mock.identity(profile.uuid, &profile.name));
    let mut bot = connector.open(profile).await?;
    bot.send(Connect { identity_token, ..Bot::greeting() });
    loop {
        if let AnyPacket::AuthGrant(grant) = bot.next().await? {
            return Ok((bot, *grant));
        }
    }
}

/// Logs in as the game does, with an access token that is bound to `fingerprint`.
pub(crate) async fn join(
    mock: &MockServices,
    connector: &Connector,
    profile: Profile,
    fingerprint: &str,
) -> Result<Bot, BotError> {
    let (mut bot, grant) = claim(mock, connector, profile).await?;
    let access_token =
        mock.access_claims(&grant.authorization_grant.unwrap(), fingerprint).map(|claims| mock.sign(&claims));
    bot.send(AuthToken {
        access_token,
        server_authorization_grant: Some(mock.grant(&grant.server_identity_token.unwrap())),
    });
    let mut proof = None;
    while bot.position().is_none() {
        match bot.next().await? {
            AnyPacket::ServerAuthToken(token) => proof = token.server_access_token,
            packet => assert!(!matches!(packet, AnyPacket::ConnectAccept(_)), "the game refuses a ConnectAccept here"),
        }
    }
    assert_eq!(MockServices::claims_of(&proof.unwrap())["cnf"]["x5t#S256"], bot.server_fingerprint().unwrap());
    Ok(bot)
}

fn refused(key: &str) -> Option<BotError> {
    Some(BotError::Disconnected { code: 2, reason: format!("client.general.disconnect.{key}") })
}

#[tokio::test]
async fn a_player_stays_on_through_impostors_and_an_outage() {
    let (mock, dir) = (MockServices::start(), flat_folder());
    write(
        dir.path(),
        "config.json",
        json!({"Password": "sesame", "ConnectionTimeouts": {"AuthTokenTimeout": "PT2S"}}).to_string(),
    );
    let (running, own) = listen(&mock, dir.path());
    let ada = || {
        let mut profile = Profile::named("Ada");
        profile.password = "sesame".into();
        profile
    };
    let mut playing = join(&mock, &own, ada(), own.fingerprint()).await.unwrap();
    assert_eq!(running.server().players()[0].uuid, ada().uuid);

    let thief = Connector::new(running.addresses()[0]).unwrap();
    let (mut silent, _) = claim(&mock, &thief, ada()).await.unwrap();
    assert_eq!(join(&mock, &thief, ada(), own.fingerprint()).await.err(), refused("invalidAccessToken"));
    let (mut empty, _) = claim(&mock, &thief, ada()).await.unwrap();
    empty.send(AuthToken::default());
    assert_eq!(Some(empty.until_closed().await), refused("invalidAccessToken"));
    let (mut hasty, _) = claim(&mock, &thief, ada()).await.unwrap();
    hasty.send(RequestAssets::default());
    assert!(hasty.until_closed().await.to_string().contains("unexpectedPacket"));
    let guesser = join(&mock, &thief, Profile::named("Bob"), thief.fingerprint()).await.err();
    assert_eq!(guesser, Some(BotError::Disconnected { code: 2, reason: "Wrong password.".into() }));
    assert!(matches!(silent.until_closed().await, BotError::Disconnected { code: 4, .. }));

    mock.set_down(true);
    assert_eq!(claim(&mock, &thief, Profile::named("Bob")).await.err(), refused("serverAuthUnavailable"));
    playing.say("/auth logout");
    playing.until(|seen| seen.heard("Only the console")).await.unwrap();
    assert_eq!(running.shut_down().await.failures, [""; 0]);
}

#[tokio::test]
async fn an_operator_signs_in_once_and_no_secret_reaches_the_log() {
    let (mock, dir) = (MockServices::start(), flat_folder());
    let url = mock.url().to_string();
    let args = ["--bind", "127.0.0.1:0", "--sessions-url", &url, "--oauth-url", &url, "--account-data-url", &url];
    let mut served = Served::spawn(dir.path(), &args);
    let mut log = Vec::new();
    let mut expect = |served: &Served, text: &str| loop {
        assert!(log.len() < 5000, "the log never said {text:?}");
        log.push(served.wait_for(""));
        if let Some(line) = log.last().filter(|line| line.contains(text)) {
            break line.clone();
        }
    };
    expect(&served, "auth login device");
    served.type_line("/auth login device");
    ["DEVICE AUTHORIZATION", "Visit: http", "Enter code: ABCD", "Or visit: http", "Signed in as \"Owner\""]
        .into_iter()
        .for_each(|text| _ = expect(&served, text));
    served.stop();
    assert_eq!(mock.take_calls().last().unwrap(), "DELETE /game-session");

    let mut served = Served::spawn(dir.path(), &args);
    let connector =
        Connector::new(expect(&served, "Listening on").rsplit(' ').next().unwrap().parse().unwrap()).unwrap();
    while {
        served.type_line("auth status");
        !expect(&served, "Sign").contains("Signed in as")
    } {}
    assert_eq!(join(&mock, &connector, Profile::named("Ada"), "another").await.err(), refused("invalidAccessToken"));
    expect(&served, "not bound to this connection's certificate");
    join(&mock, &connector, Profile::named("Ada"), connector.fingerprint()).await.unwrap().leave().await;
    expect(&served, "Ada");
    served.stop();
    assert!(log.iter().all(|line| !line.contains("secret-") && !line.contains("eyJ")), "{log:#?}");

    let wrong = mock.identity(Profile::named("Ada").uuid, "Ada");
    let ended = run(dir.path(), &[&args[..], &["--session-token", &wrong, "--identity-token", &wrong]].concat(), "");
    assert!(
        ended.code == 2 && ended.stderr.contains("hytale:server") && !ended.stderr.contains("eyJ"),
        "{}",
        ended.stderr
    );
}
