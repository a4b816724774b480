//! Collects a recording, and puts it in place once it is whole.

use std::collections::{BTreeMap, HashSet};
use std::path::{Path, PathBuf};
use std::{fs, io};

use hylith_packs::PackOptions;
use hylith_protocol::packets::{self as p, BUILD, CRC, ComponentUpdate};
use hylith_protocol::{Frame, Frames, Packet};

use super::file::{self, Header};
use super::fingerprint::{self, PackFingerprint};
use super::replay::{LoadedRecording, is_registry};
use super::{Recording, RecordingFault, join};
use crate::loader::Loader;
use crate::setup::{CommonFile, CommonFiles, languages, sha256};
use crate::{ContentError, STARTER_ID};

/// Collects a recording. An earlier one in the same folder stays as it is until [`finish`](Self::finish) succeeds.
#[derive(Debug)]
pub struct RecordingWriter {
    dir: PathBuf,
    fingerprint: Vec<PackFingerprint>,
    on_disk: CommonFiles,
    pack_languages: Vec<String>,
    frames: Vec<Frames>,
    bytes: usize,
    languages: Vec<String>,
    /// The hashes of the files that must be stored, and the size of each that has been.
    fetched: BTreeMap<String, Option<u64>>,
    unsynced: Vec<PathBuf>,
    unlisted: Vec<String>,
    is_set_up: bool,
    player: Option<i32>,
}

impl RecordingWriter {
    /// Begins a recording in `dir` for a server with these packs. This blocks while they are read, and writes nothing.
    ///
    /// # Errors
    ///
    /// The packs cannot be opened.
    pub fn new(dir: &Path, options: &PackOptions) -> Result<Self, ContentError> {
        let packs = crate::starter::open_packs(options, false)?;
        let common = CommonFiles::load(&mut Loader::new(&packs));
        // The starter pack's files change between releases, so a recording must not depend on them.
        let is_stable = |file: &&CommonFile| file.in_pack().is_some_and(|file| file.pack().id() != STARTER_ID);
        Ok(Self {
            dir: dir.to_owned(),
            fingerprint: fingerprint::compute(&packs, &common),
            on_disk: CommonFiles::new(common.all().iter().filter(is_stable).cloned().collect()),
            pack_languages: languages(&packs),
            frames: Vec::new(),
            bytes: 0,
            languages: Vec::new(),
            fetched: BTreeMap::new(),
            unsynced: Vec::new(),
            unlisted: Vec::new(),
            is_set_up: false,
            player: None,
        })
    }

    /// The languages in which the packs have texts.
    pub fn pack_languages(&self) -> &[String] {
        &self.pack_languages
    }

    /// Of the files that a server lists, those that no pack has, each hash once. Each must be given to
    /// [`add_file`](Self::add_file).
    pub fn wanted_files(&mut self, listed: &[p::Asset]) -> Vec<p::Asset> {
        let hashes: HashSet<&str> = listed.iter().map(|asset| &*asset.hash).collect();
        let unlisted = self.on_disk.all().iter().filter(|file| !hashes.contains(&*file.hash()));
        self.unlisted = unlisted.filter_map(|file| Some(file.in_pack()?.location())).collect();
        let absent = listed.iter().filter(|asset| self.on_disk.with_hash(&asset.hash).is_none());
        absent.filter(|asset| self.fetched.insert(asset.hash.clone(), None).is_none()).cloned().collect()
    }

    /// The packs' files that the server does not list. If there are any, it probably runs with other packs.
    pub fn unlisted_files(&self) -> &[String] {
        &self.unlisted
    }

    /// Stores one of the wanted files, blocking.
    ///
    /// # Errors
    ///
    /// It is not wanted, the bytes do not have its hash, or they cannot be written.
    pub fn add_file(&mut self, asset: &p::Asset, bytes: &[u8]) -> io::Result<()> {
        let size = match self.fetched.get_mut(&asset.hash) {
            Some(size) if hex::encode(sha256(bytes)) == asset.hash => size,
            _ => return Err(io::Error::other(format!("the server sent a wrong file as {:?}", asset.name))),
        };
        let folder = self.dir.join(file::FILES);
        fs::create_dir_all(&folder)?;
        // A sound file that the earlier recording uses is left alone. Waiting for the disk is left to the end, since a
        // server gives the transfer only so much time.
        let path = folder.join(&asset.hash);
        if !fs::read(&path).is_ok_and(|old| old == bytes) {
            fs::write(&path, bytes)?;
            self.unsynced.push(path);
        }
        *size = Some(bytes.len() as u64);
        Ok(())
    }

    /// Takes each frame of one setup and join in turn, and keeps those that a recording holds. Texts are not among them.
    ///
    /// # Errors
    ///
    /// The frame cannot be decoded, or the recording grows past its limit.
    pub fn add(&mut self, frame: &Frame) -> io::Result<()> {
        let info = frame.info();
        if info == p::WorldLoadFinished::INFO {
            self.is_set_up = true;
        } else if info == p::SetClientId::INFO {
            self.player = Some(frame.decode_as::<p::SetClientId>().map_err(io::Error::other)?.client_id);
        } else if info == p::EntityUpdates::INFO {
            let mut updates: p::EntityUpdates = frame.decode_as().map_err(io::Error::other)?;
            let own = updates.updates.take().into_iter().flatten().filter(|one| Some(one.network_id) == self.player);
            let parts: Vec<_> = own.flat_map(|own| own.updates).flatten().filter(is_same_for_all_players).collect();
            if !parts.is_empty() {
                let updates = Some(vec![p::EntityUpdate { updates: Some(parts), ..Default::default() }]);
                self.keep(Frames::of(&p::EntityUpdates { removed: None, updates }).map_err(io::Error::other)?)?;
            }
        } else if join::PACKETS.contains(&info)
            || !self.is_set_up && (is_registry(info.id) || info == p::WorldSettings::INFO)
        {
            self.keep(frame.into())?;
        }
        Ok(())
    }

    /// Keeps the `UpdateTranslations` of a language. The first language stands in for those that are not recorded.
    ///
    /// # Errors
    ///
    /// The frame is not a sound `UpdateTranslations`, or the recording grows past its limit.
    pub fn add_texts(&mut self, language: &str, frame: &Frame) -> io::Result<()> {
        frame.decode_as::<p::UpdateTranslations>().map_err(io::Error::other)?;
        self.languages.push(language.to_owned());
        self.keep(frame.into())
    }

    /// Makes sure that a server can use the recording, and puts it in place of the old one. This blocks.
    ///
    /// # Errors
    ///
    /// Something is missing from it, or it cannot be written.
    pub fn finish(self) -> io::Result<Recording> {
        let incomplete = |cause| io::Error::other(format!("what the server sent cannot be used: {cause}"));
        let stored = self.fetched.iter().map(|(hash, size)| Some((hash.clone(), (*size)?)));
        let stored = stored.collect::<Option<_>>().ok_or_else(|| incomplete("it lacks a file".to_owned()))?;
        let header = Header { build: BUILD, crc: CRC, languages: self.languages, stored, packs: self.fingerprint };
        let frames = Frames::concat(self.frames);
        let replay = file::split(frames.bytes()).and_then(|frames| LoadedRecording::decode(&self.dir, header, &frames));
        let replay = replay.map_err(|fault| match fault {
            RecordingFault::Damaged(cause) => incomplete(cause),
            fault => io::Error::other(fault),
        })?;
        self.unsynced.iter().try_for_each(|path| fs::File::options().write(true).open(path)?.sync_all())?;
        fs::create_dir_all(&self.dir)?;
        file::write(&self.dir, replay.header(), &frames)?;
        // Remove the files of the earlier recording. Leftovers do no harm, so errors are ignored.
        for old in fs::read_dir(self.dir.join(file::FILES)).into_iter().flatten().flatten() {
            let name = old.file_name().into_string().unwrap_or_default();
            if name.len() == 64 && hex::decode(&name).is_ok() && !self.fetched.contains_key(&name) {
                _ = fs::remove_file(old.path());
            }
        }
        Ok(replay.summary)
    }

    fn keep(&mut self, frames: Frames) -> io::Result<()> {
        self.bytes += frames.len();
        if self.bytes > file::MAX_BYTES {
            return Err(io::Error::other(format!("the server's setup is over {} MiB", file::MAX_BYTES >> 20)));
        }
        self.frames.push(frames);
        Ok(())
    }
}

/// Whether a part of the player's entity is the same for every player.
fn is_same_for_all_players(part: &ComponentUpdate) -> bool {
    use ComponentUpdate::{EntityStatsUpdate, HitboxCollisionUpdate, ModelUpdate, UIComponentsUpdate};
    matches!(part, ModelUpdate(_) | EntityStatsUpdate(_) | UIComponentsUpdate(_) | HitboxCollisionUpdate(_))
}
