//! Reads a client's first stream: drives the login, sends the setup, and then passes packets to the game.

use std::convert::Infallible;
use std::sync::Arc;
use std::time::Duration;

use hylith_protocol::packets::ClientType;
use hylith_protocol::{AnyPacket, Frames};
use quinn::{Connection, RecvStream};
use ring::rand::{SecureRandom, SystemRandom};
use tokio::task::JoinSet;
use tokio::time::{Instant, timeout, timeout_at};

use crate::close::crash;
use crate::connection::Context;
use crate::gate::{Gate, Limit};
use crate::input::{Input, timed_out};
use crate::login::{Challenges, Login, Step};
use crate::setup::send_assets;
use crate::traffic::Tap;
use crate::{Close, CloseCode, Host, Link, Peer};

pub(crate) async fn run<H: Host>(
    context: &Context<H>,
    peer: &Peer,
    tap: &Arc<Tap>,
    connection: &Connection,
    stream: RecvStream,
    entered: impl FnOnce(),
) -> Result<Infallible, Close> {
    let mut input = Input::new(stream, tap.clone(), context.settings.rate_limit);
    // Boxed, so that a player does not carry the login's state for the whole visit.
    let (seat, login) = Box::pin(log_in(context, peer, connection, &mut input)).await?;
    let gate = login.gate();
    entered();
    context.host.enter(seat, login.client);
    // In a task of its own a packet wakes nothing but its reader, and a write does not wake that.
    let mut reader = JoinSet::new();
    reader.spawn(play(input, gate, peer.link(), context.settings.timeouts.play));
    reader.join_next().await.and_then(Result::ok).unwrap_or_else(|| Err(crash("The server failed to read a packet.")))
}

async fn log_in<'a, H: Host>(
    Context { settings, host, voucher, password_throttle, downloads, .. }: &'a Context<H>,
    peer: &Peer,
    connection: &Connection,
    input: &mut Input,
) -> Result<(H::Seat, Login<'a>), Close> {
    let mut challenges = Challenges::default();
    SystemRandom::new()
        .fill(challenges.as_flattened_mut())
        .map_err(|_| crash("The server has no source of randomness."))?;
    let mut login = Login::new(settings, connection.remote_address(), challenges);
    let (timeouts, out_of_step) = (&settings.timeouts, || crash("The login is out of step."));
    let (mut step, mut claim, mut admitted) = (Step::Wait, None, None);
    let mut deadline = Instant::now() + login.patience();
    loop {
        match std::mem::replace(&mut step, Step::Wait) {
            Step::Wait => {
                let (packet, _) = input.next(login.gate(), deadline).await?;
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
            Step::Greet(reply) => {
                host.greet(login.client.kind)?;
                peer.write(&reply).await;
            }
            Step::Claim(identity_token) => {
                host.greet(login.client.kind)?;
                let whole = Instant::now() + timeouts.auth;
                let (claimed, grant) = voucher.grant(identity_token, login.client.kind, whole).await?;
                (claim, deadline) = (Some((claimed, whole)), whole.min(Instant::now() + login.patience()));
                peer.write(&Frames::of(&grant)?).await;
                continue;
            }
            Step::Prove(proof) => {
                let (claimed, whole) = claim.take().ok_or_else(out_of_step)?;
                step = login.verified(voucher.verify(claimed, proof, connection, whole).await?)?;
            }
            Step::Send(reply) => peer.write(&reply).await,
            Step::Admit(reply) => {
                let link = peer.link();
                let seat = within(timeouts.admission, "admission", host.admit(&login.client, &link)).await?;
                let content = host.content_for(&seat);
                peer.write(&reply).await;
                if login.client.kind != ClientType::Game {
                    return Ok((seat, login));
                }
                login.files = Limit::of_files(content.setup().common_files());
                link.send_frames(&content.setup().world_settings());
                link.send(&host.info());
                link.flush();
                admitted = Some((seat, content));
            }
            Step::SendAssets(wanted) => {
                let setup = admitted.as_ref().ok_or_else(out_of_step)?.1.setup();
                let sending = send_assets(&**host, downloads, setup, peer, wanted.as_deref(), &login.client.language);
                within(timeouts.send_assets, "the assets to be read", sending).await?;
            }
            Step::Enter => return Ok((admitted.ok_or_else(out_of_step)?.0, login)),
        }
        deadline = Instant::now() + login.patience();
    }
}

async fn play(mut input: Input, gate: Gate, link: Link, patience: Duration) -> Result<Infallible, Close> {
    loop {
        let (packet, memory) = input.next(gate, input.last() + patience).await?;
        // An editor's requests take long and may be large, so it is made to wait where a player would be dropped.
        if gate.kind == ClientType::Editor {
            link.drained().await;
        }
        link.deliver(packet, memory);
    }
}

fn too_many_wrong_passwords() -> Close {
    Close::text("Too many wrong passwords have come from your address. Try again later.").with_code(CloseCode::Timeout)
}

async fn within<T>(limit: Duration, what: &str, job: impl Future<Output = Result<T, Close>>) -> Result<T, Close> {
    timeout(limit, job).await.map_err(|_| timed_out(what))?
}
