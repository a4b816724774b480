//! Which packets a client may send at each stage, and how large.

use hylith_content::CommonFile;
use hylith_protocol::packets::*;
use hylith_protocol::{Budget, FrameError, Packet, PacketInfo};

use crate::Close;

macro_rules! ids {
    ($($packet:ident),*) => { &[$($packet::INFO.id),*] };
}

/// The limit for most packets, which hold numbers, names or a line of text.
const SMALL: Limit = Limit::new(4 << 10, 32 << 10, 256);
/// The limit for packets with tokens, the values of a page or lists of ids, and for most of an editor's requests.
const MEDIUM: Limit = Limit::new(64 << 10, 256 << 10, 2048);
/// The game client's packets that get the medium limit.
const MEDIUM_PACKETS: &[u16] = ids![
    Connect,
    AuthToken,
    CustomPageEvent,
    ExecuteServersidePageCommand,
    ExecuteServersideHudCommand,
    BuilderToolArgUpdate,
    BuilderToolColorAction,
    BuilderToolGMaskPresetLoadResponse,
    TriggerVolumeToolGroupCreate,
    TriggerVolumeToolMultiMove,
    TriggerVolumeToolDuplicate,
    PointToolMultiMove,
    PointToolDuplicate,
    ConfigureIcePeer,
    UpdateServerAccess,
    AssetEditorUpdateJsonAsset
];
/// The limit for the 128 interaction chains that the schema allows. Each step of a chain takes several hundred bytes of
/// memory, even if it is absent on the wire.
const CHAINS: Limit = Limit::new(64 << 10, 1 << 20, 2048);
/// A machinima scene, which is one string of bytes.
const SCENE: Limit = Limit::new(1 << 20, (1 << 20) + 4096, 0);
/// The largest file that the protocol carries and its path, or a list of paths or of edits.
const EDITOR_FILE: Limit = Limit::new(4_096_000 + (16 << 10), 16 << 20, 128 << 10);
/// The editor's packets that get the limit for files.
const EDITOR_FILE_PACKETS: &[u16] =
    ids![AssetEditorUpdateAsset, AssetEditorUpdateJsonAsset, AssetEditorCreateAsset, AssetEditorExportAssets];

/// How far a connection has come, which decides what it may send.
#[derive(Clone, Copy)]
pub(crate) struct PacketFilter {
    pub(crate) stage: Stage,
    pub(crate) kind: ClientType,
    /// The limit on `RequestAssets`.
    pub(crate) files: Limit,
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Stage {
    Connect,
    Options,
    Token,
    Password { attempt: usize },
    AssetsRequest,
    Finalize,
    Play,
}

impl Stage {
    /// How far a client has come, for the log.
    pub(crate) fn describe(self) -> &'static str {
        match self {
            Self::Connect => "before its Connect",
            Self::Options | Self::Token => "during the login",
            Self::Password { .. } => "at the password",
            Self::AssetsRequest => "after the list of files",
            Self::Finalize => "while loading the files and registries",
            Self::Play => "after the setup",
        }
    }
}

/// How large a packet may be, on the wire and once decoded.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Limit {
    /// The payload, before and after inflating.
    pub(crate) bytes: usize,
    pub(crate) decoded: Budget,
}

impl Limit {
    const fn new(bytes: usize, memory: usize, items: usize) -> Self {
        Self { bytes, decoded: Budget::new(memory, items) }
    }

    /// The limit for `RequestAssets`, with room to ask for each of these files twice.
    pub(crate) fn of_files(files: &[CommonFile]) -> Self {
        // An entry is a hash, a length and a name.
        let bytes = SMALL.bytes + 2 * files.iter().map(|file| 64 + 2 + file.name().len()).sum::<usize>();
        let items = SMALL.decoded.items + 2 * files.len();
        Self::new(bytes, bytes + items * size_of::<Asset>(), items)
    }
}

impl PacketFilter {
    /// The limit on this packet, or `None` if it is out of place.
    pub(crate) fn limit(&self, packet: &PacketInfo) -> Option<Limit> {
        let is = |other: &PacketInfo| packet.id == other.id;
        let is_expected = match self.stage {
            Stage::Connect => is(Connect::INFO),
            _ if is(ClientDisconnect::INFO) => true,
            Stage::Options => is(InsecurePlayerOptions::INFO),
            Stage::Token => is(AuthToken::INFO),
            Stage::Password { .. } => is(PasswordResponse::INFO),
            Stage::AssetsRequest => is(RequestAssets::INFO) || is(ViewRadius::INFO),
            Stage::Finalize => is(SetupFinalize::INFO) || is(ViewRadius::INFO),
            Stage::Play => {
                let login =
                    ids![Connect, InsecurePlayerOptions, AuthToken, PasswordResponse, RequestAssets, SetupFinalize];
                !login.contains(&packet.id)
            }
        };
        if !is_expected {
            return None;
        }
        Some(match self.kind {
            _ if packet.max_size <= SMALL.bytes => SMALL,
            _ if is(RequestAssets::INFO) => self.files,
            ClientType::Editor if EDITOR_FILE_PACKETS.contains(&packet.id) => EDITOR_FILE,
            ClientType::Editor => MEDIUM,
            ClientType::Game if is(SyncInteractionChains::INFO) => CHAINS,
            ClientType::Game if is(UpdateMachinimaScene::INFO) => SCENE,
            ClientType::Game if MEDIUM_PACKETS.contains(&packet.id) => MEDIUM,
            ClientType::Game => SMALL,
        })
    }

    /// What the server is waiting for.
    pub(crate) fn awaited(&self) -> &'static str {
        match self.stage {
            Stage::Connect => "Connect",
            Stage::Options => "the login",
            Stage::Token => "AuthToken",
            Stage::Password { .. } => "the password",
            Stage::AssetsRequest => "RequestAssets",
            Stage::Finalize => "SetupFinalize",
            Stage::Play => "any packet",
        }
    }

    /// How a bad frame ends the connection. A peer that has not even said `Connect` is told nothing.
    pub(crate) fn refuse(&self, error: FrameError) -> Close {
        if self.stage == Stage::Connect { Close::silent(error.to_string()) } else { error.into() }
    }
}

#[cfg(test)]
mod tests {
    use hylith_protocol::{Channel, FrameReader, Frames, Side};

    use super::*;

    fn playing(kind: ClientType) -> PacketFilter {
        PacketFilter { stage: Stage::Play, kind, files: Limit::of_files(&[]) }
    }

    #[test]
    fn only_scenes_and_an_editors_files_may_be_large() {
        let large = |kind| {
            let is_large =
                |packet: &&PacketInfo| playing(kind).limit(packet).is_some_and(|limit| limit.bytes > 64 << 10);
            PacketType::all().map(PacketType::info).filter(is_large).map(|packet| packet.name).collect::<Vec<_>>()
        };
        assert_eq!(large(ClientType::Game), ["UpdateMachinimaScene"]);
        assert_eq!(large(ClientType::Editor).len(), EDITOR_FILE_PACKETS.len());
    }

    #[test]
    fn a_full_packet_of_chains_and_a_full_scene_fit() {
        let steps = [vec![None; 14], vec![Some(InteractionSyncData::default()); 1]].concat();
        let item_in_hand_id = Some("Weapon_Longsword_Adamantite_Saurian".into());
        let (data, interaction_data) = (Some(InteractionChainData::default()), Some(steps));
        let chain = SyncInteractionChain { item_in_hand_id, data, interaction_data, ..Default::default() };
        let scene = UpdateMachinimaScene { scene: Some(vec![7; (1 << 20) - 100].into()), ..Default::default() };
        for frames in [Frames::of(&SyncInteractionChains { updates: vec![chain; 128] }), Frames::of(&scene)] {
            let (packet_filter, mut reader) =
                (playing(ClientType::Game), FrameReader::new(Side::Server, Channel::Default));
            reader.push(frames.unwrap().bytes());
            let frame = reader.next(|packet| Some(packet_filter.limit(packet)?.bytes)).unwrap().unwrap();
            frame.decode_within(packet_filter.limit(frame.info()).unwrap().decoded).unwrap();
        }
    }
}
