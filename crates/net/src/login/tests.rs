use hylith_protocol::{Channel, FrameReader, Side};

use super::*;

fn insecure(password: Option<&str>) -> Settings {
    Settings { auth_mode: AuthMode::Insecure, password: password.map(Into::into), ..Settings::default() }
}

fn login(settings: &Settings) -> Login<'_> {
    Login::new(settings, ([127, 0, 0, 1], 1).into(), [[1; 32], [2; 32], [3; 32]])
}

fn feed_frames(login: &mut Login, frames: Frames) -> Result<Step, Close> {
    let mut reader = FrameReader::new(Side::Server, Channel::Default);
    reader.push(frames.bytes());
    let packet_filter = login.packet_filter();
    let frame =
        reader.next(|packet| Some(packet_filter.limit(packet)?.bytes)).map_err(|error| packet_filter.refuse(error))?;
    login.receive(frame.unwrap().decode().unwrap())
}

fn feed(login: &mut Login, packet: impl Packet) -> Result<Step, Close> {
    feed_frames(login, frames(packet))
}

fn frames(packet: impl Packet) -> Frames {
    Frames::of(&packet).unwrap()
}

fn connect() -> Connect {
    Connect { protocol_crc: CRC, protocol_build_number: BUILD, language: "de-DE".into(), ..Connect::default() }
}

fn options(name: &str) -> InsecurePlayerOptions {
    InsecurePlayerOptions { uuid: uuid::Uuid::from_u128(7), username: name.into(), skin: None }
}

fn connected(settings: &Settings) -> Login<'_> {
    let mut login = login(settings);
    assert_eq!(feed(&mut login, connect()), Ok(Step::CheckKindAndSend(frames(RequestInsecurePlayerOptions {}))));
    login
}

#[test]
fn an_insecure_login_leads_through_the_setup_to_play() {
    let settings = insecure(None);
    let login = &mut connected(&settings);
    assert_eq!(feed(login, options("Ada")), Ok(Step::Admit(frames(ConnectAccept::default()))));
    assert_eq!(login.packet_filter().limit(SetupFinalize::INFO), None);
    assert_eq!(feed(login, RequestAssets { assets: Some(vec![]) }), Ok(Step::SendAssets(Some(vec![]))));
    assert_eq!([RequestAssets::INFO, ChatMessage::INFO].map(|packet| login.packet_filter().limit(packet)), [None; 2]);
    assert_eq!(feed(login, ViewRadius { value: 96 }), Ok(Step::Wait));
    assert_eq!(feed(login, SetupFinalize {}), Ok(Step::Enter));
    let client = &login.client;
    assert_eq!((&*client.name, &*client.language, client.view_radius), ("Ada", "de-DE", Some(96)));
    assert_eq!(
        [Connect::INFO, ChatMessage::INFO].map(|packet| login.packet_filter().limit(packet).is_some()),
        [false, true]
    );
}

#[test]
fn another_crc_closes_with_the_side_that_is_outdated() {
    let code = |build| {
        let close =
            check_version(&Connect { protocol_crc: 1, protocol_build_number: build, ..connect() }.encode().unwrap());
        close.map_err(|close| (close.code, close.message, close.cause))
    };
    assert_eq!(
        code(257),
        Err((CloseCode::ClientOutdated, None, "the client speaks build 257, and this server build 258".into()))
    );
    assert_eq!(
        code(259),
        Err((CloseCode::ServerOutdated, None, "the client speaks build 259, and this server build 258".into()))
    );
    assert!(check_version(&Connect { protocol_build_number: 1, ..connect() }.encode().unwrap()).is_ok());

    let other_layout = [0, 1, 0, 0, 0, 100, 0, 0, 0, 9];
    assert_eq!(check_version(&other_layout).unwrap_err().code, CloseCode::ClientOutdated);
}

#[test]
fn the_default_mode_wants_both_tokens_and_takes_no_name_on_trust() {
    let settings = Settings::default();
    let close = feed(&mut login(&settings), connect()).unwrap_err();
    assert!(close.code == CloseCode::AuthFailed && close.cause.contains("--auth-mode insecure"));
    let login = &mut login(&settings);
    assert_eq!(
        feed(login, Connect { identity_token: Some("a.b.c".into()), ..connect() }),
        Ok(Step::VerifyIdentityToken("a.b.c".into()))
    );
    for packet in [
        InsecurePlayerOptions::INFO,
        PasswordResponse::INFO,
        RequestAssets::INFO,
        SetupFinalize::INFO,
        ChatMessage::INFO,
    ] {
        assert_eq!(login.packet_filter().limit(packet), None);
    }
    assert_eq!(feed(login, AuthToken::default()).unwrap_err().code, CloseCode::AuthFailed);
}

#[test]
fn a_skin_keeps_the_parts_that_fit() {
    let parts = skin(r#"{"face": "Face_Neutral", "wings": "New", "cape": null, "eyes": 5, "ears": "é"}"#);
    assert_eq!(parts, Some(PlayerSkin { face: Some("Face_Neutral".into()), ..PlayerSkin::default() }));
    assert_eq!(skin("not JSON"), None);
}

#[test]
fn the_password_takes_three_attempts_with_fresh_challenges() {
    let settings = insecure(Some("sésame"));
    let answer = |challenge, password| PasswordResponse { hash: Some(password_proof(&[challenge; 32], password)) };
    let challenged = || {
        let mut login = connected(&settings);
        let accept = ConnectAccept { password_challenge: Some(vec![1; 32].into()) };
        assert_eq!(feed(&mut login, options("Ada")), Ok(Step::Send(frames(accept))));
        assert_eq!(login.packet_filter().limit(RequestAssets::INFO), None);
        let rejected = PasswordRejected { new_challenge: Some(vec![2; 32].into()), attempts_remaining: 2 };
        assert_eq!(feed(&mut login, answer(1, "wrong")), Ok(Step::Send(frames(rejected))));
        login
    };
    assert_eq!(feed(&mut challenged(), answer(2, "sésame")), Ok(Step::Admit(frames(PasswordAccepted {}))));
    let login = &mut challenged();
    assert!(matches!(feed(login, answer(1, "sésame")), Ok(Step::Send(_))), "an old challenge must not count");
    assert_eq!(feed(login, PasswordResponse { hash: None }).unwrap_err().code, CloseCode::AuthFailed);
}

#[test]
fn packets_out_of_turn_and_bad_identities_are_refused() {
    let settings = insecure(None);
    assert_eq!(feed(&mut login(&settings), options("Ada")).unwrap_err().message, None);
    let refusal = |frames| feed_frames(&mut connected(&settings), frames).unwrap_err().message.unwrap().to_string();
    assert_eq!(
        refusal(frames(ChatMessage::default())),
        "client.general.disconnect.protocol.unexpectedPacket packetId=211"
    );
    assert_eq!(refusal(frames(options(""))), "client.general.disconnect.missingUsername");
    assert_eq!(refusal(frames(options("a\nb"))), "A user name may not hold control characters.");
    assert_eq!(refusal(frames(InsecurePlayerOptions::default())), "client.general.disconnect.missingUuid");
    let referred = Connect { referral_data: Some(Bytes::new()), ..connect() };
    assert!(feed(&mut login(&settings), referred).unwrap_err().cause.ends_with("referralMissingSource"));
}
