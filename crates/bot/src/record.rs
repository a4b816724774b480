//! Takes a recording of a server's setup.
//!
//! Before it can play, the game's client needs some fifty registries of blocks, items, sounds and more, and it crashes
//! on many small inconsistencies in them. Building them all from the packs is risky. So a bot joins the operator's own
//! vanilla server once, and stores the frames of its setup as they came. Hylith then sends real clients those, and
//! joins them by name with the behaviour that it reads from the packs.

use std::io;
use std::net::SocketAddr;
use std::time::Duration;

use hylith_content::{Recording, RecordingWriter};
use hylith_protocol::packets::{
    self as p, Asset, ClientReady, Connect, RequestAssets, UpdateTranslations, WorldSettings,
};
use hylith_protocol::{AnyPacket, Channel, Frame, Packet};
use tokio::time::{Instant, timeout_at};

use crate::client::protocol;
use crate::{Bot, BotError, Connector, Profile};

/// The language that stands in for all that are not recorded.
const ENGLISH: &str = "en-US";
/// How long the server may take to get one step further.
const STEP_TIMEOUT: Duration = Duration::from_secs(120);
/// How long after the player is placed the list of builder tools may come. A server need not send it.
const TOOLS_TIMEOUT: Duration = Duration::from_secs(3);
/// How many registry packets the game's server sends. It is used only for the progress bar.
const REGISTRY_COUNT: usize = 51;

/// How a recording is taken.
#[derive(Clone)]
#[non_exhaustive]
pub struct RecordOptions {
    /// The server, which must run with `--auth-mode insecure`.
    pub server: SocketAddr,
    /// Who joins. The builder tools are recorded only if this is an operator.
    pub profile: Profile,
    /// The languages to record besides English.
    pub languages: Vec<String>,
    /// How long the bot loads before it says that it is ready. The game's own server misses that within 1.5 s.
    pub loading_time: Duration,
}

/// How far one part of a recording has come.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct RecordProgress {
    /// The part: `files`, `registries`, `join` or `languages`.
    pub part: &'static str,
    /// How much of it is done.
    pub done: usize,
    /// How much there is.
    pub total: usize,
}

/// A recording that has been stored.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Recorded {
    /// What it holds.
    pub recording: Recording,
    /// Whether the server gave the bot builder tools, as it does an operator.
    pub has_tools: bool,
    /// The packs' files that the server does not list. If there are any, it probably runs with other packs.
    pub unlisted_files: Vec<String>,
}

/// Why no recording was stored. An earlier one is as it was.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum RecordError {
    /// The bot did not get through the setup and the join.
    #[error(transparent)]
    Bot(#[from] BotError),
    /// What came is of no use, or cannot be written.
    #[error(transparent)]
    Store(#[from] io::Error),
}

impl RecordOptions {
    /// Options for English alone, with a bot that has the same UUID everywhere.
    pub fn new(server: SocketAddr) -> Self {
        let profile = Profile { view_radius: 1, ..Profile::named("HylithRecorder") };
        Self { server, profile, languages: Vec::new(), loading_time: Duration::from_millis(1500) }
    }
}

/// Joins a server once for its setup and once more for each further language, and stores what it sends.
///
/// This writes files on the calling thread.
pub async fn record(
    options: &RecordOptions,
    mut writer: RecordingWriter,
    mut progress: impl FnMut(RecordProgress),
) -> Result<Recorded, RecordError> {
    let connector = Connector::new(options.server)?;
    let mut tell = |part, done, total| progress(RecordProgress { part, done, total });
    let mut bot = connect(&connector, options, ENGLISH).await?;
    set_up(&mut bot, &mut writer, &mut tell).await?;
    tell("join", 0, 1);
    let has_tools = join(&mut bot, &mut writer, options.loading_time).await?;
    bot.leave().await;

    let mut languages: Vec<_> = options.languages.iter().map(|language| language.replace('_', "-")).collect();
    languages.retain(|language| !language.eq_ignore_ascii_case(ENGLISH));
    languages.sort_by_key(|language| language.to_ascii_lowercase());
    languages.dedup_by_key(|language| language.to_ascii_lowercase());
    for (done, language) in languages.iter().enumerate() {
        tell("languages", done, languages.len());
        let (mut bot, deadline) = (connect(&connector, options, language).await?, Instant::now() + STEP_TIMEOUT);
        let texts = loop {
            let frame = next(&mut bot, deadline).await?;
            if frame.info() == UpdateTranslations::INFO {
                break frame;
            } else if frame.info() == WorldSettings::INFO {
                bot.send(RequestAssets { assets: Some(Vec::new()) });
            }
        };
        writer.add_texts(language, &texts)?;
        bot.leave().await;
    }
    let unlisted_files = writer.unlisted_files().to_vec();
    Ok(Recorded { recording: writer.finish()?, has_tools, unlisted_files })
}

async fn connect(connector: &Connector, options: &RecordOptions, language: &str) -> Result<Bot, BotError> {
    let mut bot = connector.open(Profile { observant: false, ..options.profile.clone() }).await?;
    bot.send(Connect { language: language.into(), ..Bot::greeting() });
    Ok(bot)
}

async fn set_up(
    bot: &mut Bot,
    writer: &mut RecordingWriter,
    tell: &mut impl FnMut(&'static str, usize, usize),
) -> Result<(), RecordError> {
    let (mut wanted, mut fetched, mut registries) = (0, 0, 0);
    let mut file: Option<(Asset, Vec<u8>)> = None;
    let mut deadline = Instant::now() + STEP_TIMEOUT;
    loop {
        let frame = next(bot, deadline).await?;
        writer.add(&frame)?;
        match frame.info().name {
            "WorldLoadFinished" => return Ok(()),
            "UpdateTranslations" => writer.add_texts(ENGLISH, &frame)?,
            "WorldSettings" => {
                let listed = decode::<WorldSettings>(&frame)?.required_assets.unwrap_or_default();
                let assets = writer.wanted_files(&listed);
                wanted = assets.len();
                bot.send(RequestAssets { assets: Some(assets) });
            }
            "AssetInitialize" => file = Some((decode::<p::AssetInitialize>(&frame)?.asset, Vec::new())),
            "AssetPart" => {
                let (asset, bytes) = file.as_mut().ok_or_else(|| out_of_turn(&frame))?;
                bytes.extend_from_slice(&decode::<p::AssetPart>(&frame)?.part.unwrap_or_default());
                if bytes.len() > 256 << 20 {
                    return Err(BotError::Protocol(format!("the file {:?} is over 256 MiB", asset.name)).into());
                }
            }
            "AssetFinalize" => {
                let (asset, bytes) = file.take().ok_or_else(|| out_of_turn(&frame))?;
                writer.add_file(&asset, &bytes)?;
                fetched += 1;
                tell("files", fetched, wanted);
            }
            name if name.starts_with("Update") => {
                registries = REGISTRY_COUNT.min(registries + 1);
                tell("registries", registries, REGISTRY_COUNT);
            }
            _ => continue,
        }
        deadline = Instant::now() + STEP_TIMEOUT;
    }
}

/// Follows the join to its end, and says whether it brought builder tools.
async fn join(bot: &mut Bot, writer: &mut RecordingWriter, loading_time: Duration) -> Result<bool, RecordError> {
    let (mut deadline, mut ready_at) = (Instant::now() + STEP_TIMEOUT, None);
    let (mut is_ready, mut is_placed) = (false, false);
    loop {
        let frame = match next(bot, ready_at.unwrap_or(deadline)).await {
            Err(BotError::Timeout) if ready_at.take().is_some() => {
                bot.send(ClientReady { ready_for_chunks: false, ready_for_gameplay: true });
                is_ready = true;
                continue;
            }
            Err(BotError::Timeout) if is_placed => return Ok(false),
            frame => frame?,
        };
        writer.add(&frame)?;
        match frame.info().name {
            "SetClientId" if !is_ready => ready_at = Some(Instant::now() + loading_time),
            "ClientTeleport" if is_ready && !is_placed => {
                (is_placed, deadline) = (true, Instant::now() + TOOLS_TIMEOUT);
            }
            "BuilderToolsEnabledTools" if is_ready => {
                return Ok(decode::<p::BuilderToolsEnabledTools>(&frame)?.tool_ids.is_some_and(|ids| !ids.is_empty()));
            }
            _ => {}
        }
    }
}

/// The next frame of the first stream. The bot answers it as the game would, unless it is compressed: it asks for no
/// files by itself, and decodes no registry, entity or land.
async fn next(bot: &mut Bot, deadline: Instant) -> Result<Frame, BotError> {
    loop {
        if Instant::now() >= deadline {
            return Err(BotError::Timeout);
        }
        let frame = timeout_at(deadline, bot.next_frame()).await.map_err(|_| BotError::Timeout)??;
        if frame.info().channel != Channel::Default {
            continue;
        }
        // A packet that no answer depends on must not cost the recording, even if it cannot be decoded.
        if !frame.info().compressed
            && let Ok(packet) = frame.decode()
        {
            if let AnyPacket::ClientReferral(_) = packet {
                return Err(BotError::Protocol("the server sends players on to another; record that one".into()));
            }
            bot.receive(&packet)?;
        }
        return Ok(frame);
    }
}

fn decode<P: Packet>(frame: &Frame) -> Result<P, BotError> {
    frame.decode_as().map_err(protocol)
}

fn out_of_turn(frame: &Frame) -> BotError {
    BotError::Protocol(format!("{} came before AssetInitialize", frame.info().name))
}
