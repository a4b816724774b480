//! Reads a client's first stream: drives the login, sends the setup, and then passes packets to the game.

use std::convert::Infallible;
use std::time::Duration;

use hylith_content::{CommonFile, Setup};
use hylith_protocol::packets::*;
use hylith_protocol::{Channel, Frame, FrameReader, Frames, Packet, Side};
use quinn::{Connection, RecvStream};
use ring::rand::{SecureRandom, SystemRandom};
use tokio::time::{Instant, timeout, timeout_at};

use crate::connection::{Context, lost};
use crate::login::{Challenges, FILE_PACKET_LIMIT, Login, Step};
use crate::traffic::Tap;
use crate::{Close, CloseCode, Host, Peer, TokenBucket};

/// The largest part of a file that the client takes.
pub const PART_SIZE: usize = 2_621_440;

pub(crate) async fn run<H: Host>(
    Context { settings, host, voucher, .. }: &Context<H>,
    peer: &Peer,
    tap: &Tap,
    connection: &Connection,
    stream: RecvStream,
    entered: impl FnOnce(),
) -> Result<Infallible, Close> {
    let mut challenges = Challenges::default();
    SystemRandom::new()
        .fill(challenges.as_flattened_mut())
        .map_err(|_| crash("The server has no source of randomness."))?;
    let mut content = None;
    let mut login = Login::new(settings, connection.remote_address(), challenges, 0);
    let rate = settings.rate_limit;
    let bucket = rate.enabled.then(|| TokenBucket::new(rate.packets_per_second, rate.burst));
    let mut input =
        Input { stream, tap, reader: FrameReader::new(Side::Server, Channel::Default), bucket, last: Instant::now() };

    let (mut seat, mut claim) = (None, None);
    let mut deadline = Instant::now() + login.patience().0;
    loop {
        let frame = input.next(&login, deadline).await?;
        let step = match login.receive(&frame)? {
            Step::Claim(identity_token) => {
                host.greet(login.client.kind)?;
                deadline = Instant::now() + settings.timeouts.auth;
                let (claimed, grant) = voucher.grant(identity_token, login.client.kind, deadline).await?;
                claim = Some((claimed, deadline));
                deadline = deadline.min(Instant::now() + settings.timeouts.auth_token);
                peer.write(&Frames::of(&grant)?).await;
                continue;
            }
            Step::Prove(proof) => {
                let (claimed, deadline) = claim.take().ok_or_else(|| crash("The login is out of step."))?;
                login.verified(voucher.verify(claimed, proof, connection, deadline).await?)?
            }
            step => step,
        };
        match step {
            Step::Wait | Step::Claim(_) | Step::Prove(_) => continue,
            Step::Greet(reply) => {
                host.greet(login.client.kind)?;
                peer.write(&reply).await;
            }
            Step::Send(reply) => peer.write(&reply).await,
            Step::Admit(reply) => {
                let (link, admission) = (peer.link(), settings.timeouts.admission);
                let admitted = seat.insert(within(admission, "admission", host.admit(&login.client, &link)).await?);
                let content = content.insert(host.content_for(admitted));
                peer.write(&reply).await;
                if login.client.kind != ClientType::Game {
                    break;
                }
                login.file_count = content.setup().common_files().len();
                peer.link().send_frames(&content.setup().world_settings());
                peer.link().send(&host.info());
                peer.link().flush();
            }
            Step::SendAssets(wanted) => {
                let setup = content.as_ref().ok_or_else(|| crash("The login is out of step."))?.setup();
                let sending = send_assets(&**host, setup, peer, wanted.as_deref(), &login.client.language);
                within(settings.timeouts.send_assets, "the assets to be read", sending).await?;
            }
            Step::Enter => break,
        }
        deadline = Instant::now() + login.patience().0;
    }
    drop(content);
    entered();
    if let Some(seat) = seat {
        host.enter(seat, login.client.clone());
    }
    loop {
        let frame = input.next(&login, input.last + settings.timeouts.play).await?;
        // An editor's requests take long and may be large, so it is made to wait where a player would be dropped.
        if login.client.kind == ClientType::Editor {
            peer.drained().await;
        }
        peer.deliver(frame.decode()?, if frame.info().compressed { FILE_PACKET_LIMIT } else { frame.wire_size() });
    }
}

struct Input<'a> {
    tap: &'a Tap,
    stream: RecvStream,
    reader: FrameReader,
    bucket: Option<TokenBucket>,
    /// When the latest frame came.
    last: Instant,
}

impl Input<'_> {
    async fn next(&mut self, login: &Login<'_>, deadline: Instant) -> Result<Frame, Close> {
        let frame = loop {
            if let Some(frame) = self.reader.next(|packet| login.limit(packet)).map_err(|error| login.refuse(error))? {
                break frame;
            }
            let read = timeout_at(deadline, self.stream.read_chunk(usize::MAX, true)).await;
            let chunk = read.map_err(|_| timed_out(login.patience().1))?.map_err(lost)?;
            self.reader.push(&chunk.ok_or_else(|| Close::silent("the client closed its stream"))?.bytes);
        };
        self.tap.received(&frame);
        let now = Instant::now();
        let elapsed = now - std::mem::replace(&mut self.last, now);
        if let Some(bucket) = &mut self.bucket {
            bucket.refill(elapsed);
            // Inflating costs more than its bytes on the wire suggest, and so does a big frame.
            let unit = if login.client.kind == ClientType::Editor { 256 << 10 } else { 16 << 10 };
            let cost = if frame.info().compressed { 16 } else { 1 } + frame.wire_size() / unit;
            if !bucket.take(if frame.info().id == RequestAssets::INFO.id { 1 } else { cost as u32 }) {
                return Err(Close::text("You are sending too fast.").with_code(CloseCode::RateLimited));
            }
        }
        Ok(frame)
    }
}

async fn send_assets(
    host: &impl Host,
    setup: &Setup,
    peer: &Peer,
    wanted: Option<&[Asset]>,
    language: &str,
) -> Result<(), Close> {
    let files = wanted.map_or_else(|| Ok(setup.common_files().iter().collect()), |wanted| find_files(setup, wanted))?;
    let count = files.len();
    for (index, file) in files.into_iter().enumerate() {
        // A file that was edited meanwhile is no longer to be had. The reload that took it sends its successor.
        let is_outdated =
            || host.content().setup().common_file_named(file.name()).is_none_or(|now| now.hash() != file.hash());
        if !is_outdated() {
            send_file(peer, file, percent(index, count)).await?;
        }
    }
    if count > 0 {
        peer.write(&Frames::of(&RequestCommonAssetsRebuild {})?).await;
    }
    peer.write(&setup.registries()).await;
    peer.write(&setup.translations(language)).await;
    let status = Some(FormattedMessage::translated("client.general.worldLoad.loadingWorld"));
    peer.write(&Frames::of(&WorldLoadProgress { status, ..WorldLoadProgress::default() })?).await;
    peer.write(&Frames::of(&WorldLoadFinished {})?).await;
    Ok(())
}

/// The files that a client asks for, each once. They go by hash; the name only chooses among files that are alike.
fn find_files<'a>(setup: &'a Setup, wanted: &[Asset]) -> Result<Vec<&'a CommonFile>, Close> {
    let find = |Asset { hash, name }: &Asset| {
        let named = setup.common_file_named(name);
        let file = named.filter(|file| file.hash() == *hash).or_else(|| setup.common_file(hash));
        file.ok_or_else(|| Close::text(format!("No file has the hash {hash:?}.")))
    };
    let mut files = wanted.iter().map(find).collect::<Result<Vec<_>, _>>()?;
    files.sort_unstable_by_key(|file| file.name());
    files.dedup_by_key(|file| file.name());
    Ok(files)
}

async fn send_file(peer: &Peer, file: &CommonFile, percent_complete: i32) -> Result<(), Close> {
    let (asset, file) = (file.asset(), file.clone());
    let bytes = blocking(move || file.read()).await?.map_err(|error| {
        tracing::error!("The common file {:?} cannot be read: {error}", asset.name);
        crash(&format!("The server cannot read its file {:?}.", asset.name))
    })?;
    let size =
        bytes.len().try_into().map_err(|_| crash(&format!("The file {:?} is too large to send.", asset.name)))?;
    let status =
        FormattedMessage::translated("client.general.worldLoad.loadingAsset").with_param("assetName", &asset.name);
    peer.write(&Frames::of(&AssetInitialize { asset, size })?).await;
    for (index, part) in bytes.chunks(PART_SIZE).enumerate() {
        let percent_complete_subitem = percent(index, bytes.len().div_ceil(PART_SIZE));
        let progress = WorldLoadProgress { status: Some(status.clone()), percent_complete, percent_complete_subitem };
        peer.write(&Frames::of(&progress)?).await;
        let part = AssetPart { part: Some(bytes.slice_ref(part)) };
        peer.write(&blocking(move || Frames::of(&part)).await??).await;
    }
    peer.write(&Frames::of(&AssetFinalize {})?).await;
    Ok(())
}

fn percent(done: usize, of: usize) -> i32 {
    (100 * done / of) as i32
}

async fn blocking<T: Send + 'static>(job: impl FnOnce() -> T + Send + 'static) -> Result<T, Close> {
    tokio::task::spawn_blocking(job).await.map_err(|_| crash("The server failed to prepare a file."))
}

async fn within<T>(limit: Duration, what: &str, job: impl Future<Output = Result<T, Close>>) -> Result<T, Close> {
    timeout(limit, job).await.map_err(|_| timed_out(what))?
}

fn timed_out(what: &str) -> Close {
    Close::text(format!("Timed out waiting for {what}.")).with_code(CloseCode::Timeout)
}

fn crash(text: &str) -> Close {
    Close::text(text).with_code(CloseCode::Crash)
}
