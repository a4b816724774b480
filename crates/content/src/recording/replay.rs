//! A recording that has been read: its frames, and what the server must know of them.

use std::path::Path;

use hylith_packs::Packs;
use hylith_protocol::packets::{self as p, BUILD, CRC};
use hylith_protocol::{Frame, Frames, Packet};
use rustc_hash::FxHashMap;

use super::file::{self, Header};
use super::join::Join;
use super::{Recording, RecordingFault, damaged, entries, fingerprint};
use crate::numbering::Numbering;
use crate::placeholder::PlaceholderAppearance;
use crate::setup::{CommonFile, CommonFiles, SetupPackets, Translations};

/// How many bytes of stored files are checked against their hashes at boot. The others are checked when they are sent.
const VERIFIED_BYTES: u64 = 32 << 20;
/// The least that a file counts towards [`VERIFIED_BYTES`], because opening it costs time too.
const OPENING_BYTES: u64 = 16 << 10;

pub(crate) struct LoadedRecording {
    pub(crate) summary: Recording,
    pub(crate) setup_packets: SetupPackets,
    pub(crate) player: p::Model,
    pub(crate) movement: p::MovementSettings,
    pub(crate) numbering: Numbering,
    pub(crate) stand_in: PlaceholderAppearance,
    listed: Vec<p::Asset>,
    header: Header,
}

/// Whether a packet is one of the 51 registries.
pub(super) fn is_registry(id: u16) -> bool {
    matches!(id, 40..=63 | 65..=68 | 72..=94)
}

impl LoadedRecording {
    pub(crate) fn read(dir: &Path) -> Result<Self, RecordingFault> {
        let (header, frames) = file::read(dir)?;
        if header.crc != CRC {
            let Header { build, crc, .. } = header;
            return Err(RecordingFault::Stale(format!(
                "it is of the game's build {build} (CRC {crc}), and this Hylith speaks build {BUILD} (CRC {CRC})"
            )));
        }
        Self::decode(dir, header, &file::split(&frames)?)
    }

    pub(super) fn decode(dir: &Path, header: Header, frames: &[Frame]) -> Result<Self, RecordingFault> {
        let of = |id: u16| frames.iter().filter(move |frame| frame.info().id == id);
        if let Some(id) = (0..100).find(|&id| is_registry(id) && of(id).next().is_none()) {
            return Err(damaged(format!("it lacks the registry with the packet id {id}")));
        }
        let texts: Vec<_> = of(p::UpdateTranslations::INFO.id).map(Frames::from).collect();
        if texts.is_empty() || texts.len() != header.languages.len() {
            return Err(damaged("it lacks the texts of a language"));
        }
        let listed = last::<p::WorldSettings>(frames)?.required_assets.unwrap_or_default();
        let (numbering, stand_in) = entries::decode(frames)?;
        let sounds = last::<p::UpdateSoundEvents>(frames)?.sound_events.unwrap_or_default();
        let Join { defaults, player, movement } = Join::decode(frames)?;
        let summary = Recording {
            dir: dir.to_owned(),
            blocks: numbering.blocks.iter().flatten().count(),
            items: numbering.items.len(),
            common_files: listed.len(),
            stored_files: header.stored.len(),
            languages: header.languages.clone(),
        };
        let setup_packets = SetupPackets {
            recording: Some(summary.clone()),
            fingerprint: header.packs.as_slice().into(),
            world_settings: last_frame::<p::WorldSettings>(frames)?.into(),
            registries: Frames::concat(frames.iter().filter(|frame| is_registry(frame.info().id)).map(Frames::from)),
            server_tags: last_frame::<p::ServerTags>(frames)?.into(),
            translations: Translations::recorded(header.languages.iter().cloned().zip(texts)),
            join_defaults: defaults,
            sounds: sounds.into_iter().filter_map(|(index, sound)| Some((sound.id?.to_lowercase(), index))).collect(),
        };
        Ok(Self { summary, setup_packets, player, movement, numbering, stand_in, listed, header })
    }

    pub(super) fn header(&self) -> &Header {
        &self.header
    }

    /// Checks the fingerprint against the packs, and finds each listed file in the packs or among the stored files.
    pub(crate) fn find_files(&self, packs: &Packs, common: &CommonFiles) -> Result<CommonFiles, RecordingFault> {
        if let Some(difference) = fingerprint::difference(&self.header.packs, packs, common) {
            return Err(RecordingFault::Stale(difference));
        }
        let stored: FxHashMap<&str, u64> = self.header.stored.iter().map(|(hash, size)| (&**hash, *size)).collect();
        let (folder, mut bytes_verified) = (self.summary.dir.join(file::FILES), 0_u64);
        let find = |p::Asset { hash, name }: &p::Asset| {
            let absent = || damaged(format!("neither it nor a pack has the file {name:?}"));
            let Some(&size) = stored.get(&**hash) else {
                return common.with_hash(hash).map(|file| file.renamed(name)).ok_or_else(absent);
            };
            let file = CommonFile::stored(&folder, hash, name, size).ok_or_else(absent)?;
            bytes_verified = bytes_verified.saturating_add(size.max(OPENING_BYTES));
            let is_sound = folder.join(hash).metadata().is_ok_and(|found| found.len() == size)
                && (bytes_verified > VERIFIED_BYTES || file.read().is_ok());
            let lost = || damaged(format!("{}/{hash}, its copy of {name:?}, is gone or has changed", file::FILES));
            if is_sound { Ok(file) } else { Err(lost()) }
        };
        Ok(CommonFiles::new(self.listed.iter().map(find).collect::<Result<_, _>>()?))
    }
}

/// The last packet of a type. The game sends one registry twice, and the later one holds.
pub(super) fn last<P: Packet>(frames: &[Frame]) -> Result<P, RecordingFault> {
    last_frame::<P>(frames)?.decode_as().map_err(damaged)
}

fn last_frame<P: Packet>(frames: &[Frame]) -> Result<&Frame, RecordingFault> {
    frames.iter().rfind(|frame| frame.info() == P::INFO).ok_or_else(|| damaged(format!("it lacks {}", P::INFO.name)))
}
