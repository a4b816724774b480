//! Drives a client's login, and sends it the setup.

use std::time::Duration;

use hylith_protocol::packets::ClientType;
use hylith_protocol::{AnyPacket, Frames};
use hylith_quic::Connection;
use ring::rand::{SecureRandom, SystemRandom};
use tokio::time::{Instant, timeout, timeout_at};

use crate::close::crash;
use crate::connection::Context;
use crate::input::{Input, timed_out};
use crate::login::{Challenges, Login, Step};
use crate::packet_filter::{Limit, Stage};
use crate::pump::Play;
use crate::setup::send_assets;
use crate::{Close, CloseCode, Host, Peer};

/// Takes a client from its first packet into the game. `reached` is told of each stage.
pub(crate) async fn enter<H: Host>(
    context: &Context<H>,
    peer: &Peer,
    connection: &Connection,
    mut input: Input,
    mut reached: impl FnMut(Stage),
) -> Result<Play, Close> {
    let (session, login) = log_in(context, peer, connection, &mut input, &mut reached).await?;
    let packet_filter = login.packet_filter();
    reached(Stage::Play);
    context.host.enter(session, login.client);
    Ok(Play { input, packet_filter })
}

async fn log_in<'a, H: Host>(
    Context { settings, host, token_verifier, password_throttle, downloads, .. }: &'a Context<H>,
    peer: &Peer,
    connection: &Connection,
    input: &mut Input,
    mut reached: impl FnMut(Stage),
) -> Result<(H::Session, Login<'a>), Close> {
    let mut challenges = Challenges::default();
    SystemRandom::new()
        .fill(challenges.as_flattened_mut())
        .map_err(|_| crash("The server has no source of randomness."))?;
    let mut login = Login::new(settings, connection.with(|streams| streams.quic().remote_address()), challenges);
    let (timeouts, unexpected_step) =
        (&settings.timeouts, || crash("The login reached a step that it did not expect."));
    let (mut step, mut pending_verification, mut admitted) = (Step::Wait, None, None);
    let mut deadline = Instant::now() + login.step_timeout();
    loop {
        // A client is in play only once its session has been handed over.
        if login.packet_filter().stage != Stage::Play {
            reached(login.packet_filter().stage);
        }
        match std::mem::replace(&mut step, Step::Wait) {
            Step::Wait => {
                let packet = input.next(connection, login.packet_filter(), deadline).await?;
                step = if matches!(packet, AnyPacket::PasswordResponse(_)) {
                    let is_right = |step: &Result<Step, Close>| matches!(step, Ok(Step::Admit(_)));
                    let address = login.client.address.ip();
                    let attempt = password_throttle.attempt(address, || login.receive(packet), is_right);
                    timeout_at(deadline, attempt).await.map_err(|_| too_many_wrong_passwords())??
                } else {
                    login.receive(packet)?
                };
                continue;
            }
            Step::CheckKindAndSend(reply) => {
                host.check_client_kind(login.client.kind)?;
                peer.write(&reply).await;
            }
            Step::VerifyIdentityToken(identity_token) => {
                host.check_client_kind(login.client.kind)?;
                let (player, grant) = token_verifier.grant(identity_token, login.client.kind).await?;
                pending_verification = Some(player);
                peer.write(&Frames::of(&grant)?).await;
            }
            Step::VerifyAccessToken(proof) => {
                let player = pending_verification.take().ok_or_else(unexpected_step)?;
                step = login.verified(token_verifier.verify(player, proof, connection).await?)?;
            }
            Step::Send(reply) => peer.write(&reply).await,
            Step::Admit(reply) => {
                let link = peer.link();
                let session = with_timeout(timeouts.admission, "admission", host.admit(&login.client, &link)).await?;
                let content = host.content_for(&session);
                peer.write(&reply).await;
                if login.client.kind != ClientType::Game {
                    return Ok((session, login));
                }
                login.files = Limit::of_files(content.setup().common_files());
                link.send_frames(&content.setup().world_settings());
                link.send(&host.info());
                link.flush();
                admitted = Some((session, content));
            }
            Step::SendAssets(wanted) => {
                let setup = admitted.as_ref().ok_or_else(unexpected_step)?.1.setup();
                let sending = send_assets(&**host, downloads, setup, peer, wanted.as_deref(), &login.client.language);
                tokio::select! {
                    sent = with_timeout(timeouts.send_assets, "the assets to be read", sending) => sent?,
                    // What the client has sent last may say why it is gone.
                    _ = connection.closed() => {}
                }
            }
            Step::Enter => return Ok((admitted.ok_or_else(unexpected_step)?.0, login)),
        }
        deadline = Instant::now() + login.step_timeout();
    }
}

fn too_many_wrong_passwords() -> Close {
    Close::text("Too many wrong passwords have come from your address. Try again later.").with_code(CloseCode::Timeout)
}

async fn with_timeout<T>(limit: Duration, what: &str, job: impl Future<Output = Result<T, Close>>) -> Result<T, Close> {
    timeout(limit, job).await.map_err(|_| timed_out(what))?
}
