//! Recordings: the setup packets of the game's own server, which Hylith sends to clients unchanged.
//!
//! Before it joins, a client is sent 51 registries, and small faults in them crash it. Hylith can encode only a part of
//! each entry from the packs. So the operator records the real packets once, with `hylith record`. The recording then
//! decides what clients see and which index each name has, the packs decide how things behave, and the two are matched
//! by name.
//!
//! `writer` takes a recording and `file` stores it. `replay`, `entries` and `join` read it back. `fingerprint` notices
//! when the packs no longer match it, and `patch` carries edits into it until the server stops.

mod entries;
mod file;
mod fingerprint;
mod join;
mod patch;
mod patcher;
mod replay;
mod writer;

use std::fmt::Write;
use std::path::{Path, PathBuf};

use hylith_packs::PackOptions;
use hylith_protocol::{Channel, Frame, FrameReader, Frames, Packet, Side};

pub(crate) use fingerprint::PackFingerprint;
pub(crate) use patch::{OwnEncoding, findings, patch};
pub(crate) use replay::LoadedRecording;
pub use writer::RecordingWriter;

use crate::ContentError;
use crate::loader::Loader;
use crate::setup::CommonFiles;

/// What a sound recording holds.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Recording {
    /// The folder that it is in.
    pub dir: PathBuf,
    /// The number of block types.
    pub blocks: usize,
    /// The number of items.
    pub items: usize,
    /// The number of files that clients are offered.
    pub common_files: usize,
    /// How many files are stored with it, because no pack has them.
    pub stored_files: usize,
    /// The languages whose texts it has.
    pub languages: Vec<String>,
}

/// The reason why a recording is refused, with the command that fixes it.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("the recording in {dir:?} {fault}. To take it anew, run `{command}`")]
#[non_exhaustive]
pub struct RecordingError {
    /// The recording's folder.
    pub dir: PathBuf,
    /// What is wrong.
    pub fault: RecordingFault,
    /// The command that takes a good one.
    pub command: String,
}

/// What can be wrong with a recording.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum RecordingFault {
    /// The folder holds none.
    #[error("does not exist")]
    Missing,
    /// It was taken for another build or other packs. The text says what differs.
    #[error("is stale: {0}")]
    Stale(String),
    /// It is not as it was written, or clients could not load it. The text says why.
    #[error("is damaged: {0}")]
    Damaged(String),
    /// It has a format of this version, which only a later Hylith reads.
    #[error("has the format {0}, which is from a later version of Hylith")]
    Newer(u32),
    /// The system refuses to read it. The text says why.
    #[error("cannot be read: {0}")]
    Unreadable(String),
}

impl Recording {
    /// The folder, within a server's own, in which a recording is looked for.
    pub const FOLDER: &str = "recording";

    /// Whether `dir` holds a recording, sound or not.
    pub fn exists(dir: &Path) -> bool {
        dir.join(file::FILE_NAME).try_exists().unwrap_or(true)
    }

    /// Finds out whether a server with these packs would take the recording in `dir`. This blocks, and changes nothing.
    ///
    /// # Errors
    ///
    /// [`ContentError::Recording`] if it would not, or [`ContentError::Packs`].
    pub fn check(dir: &Path, options: &PackOptions) -> Result<Self, ContentError> {
        let to_error = |fault| RecordingError::new(dir, options, fault);
        let replay = LoadedRecording::read(dir).map_err(to_error)?;
        let packs = crate::starter::open_packs(options, false)?;
        replay.find_files(&packs, &CommonFiles::load(&mut Loader::new(&packs))).map_err(to_error)?;
        Ok(replay.summary)
    }

    /// The command line that takes a recording into `dir` for these packs.
    pub fn command(dir: &Path, options: &PackOptions) -> String {
        let mut command = format!("hylith record --server 127.0.0.1:5520 --out {}", shell_quote(dir));
        let mods = options.mod_folders.iter().filter(|folder| *folder != Path::new("mods"));
        let flags = options.assets.iter().map(|path| ("assets", path)).chain(mods.map(|path| ("mods", path)));
        for (flag, path) in flags {
            _ = write!(command, " --{flag} {}", shell_quote(path));
        }
        command
    }
}

impl RecordingError {
    pub(crate) fn new(dir: &Path, options: &PackOptions, fault: RecordingFault) -> Self {
        Self { dir: dir.to_owned(), fault, command: Recording::command(dir, options) }
    }
}

fn damaged(cause: impl ToString) -> RecordingFault {
    RecordingFault::Damaged(cause.to_string())
}

fn update_error(cause: impl ToString) -> ContentError {
    ContentError::Update(cause.to_string())
}

/// Splits encoded packets into their frames.
pub(crate) fn split(frames: &Frames) -> Result<Vec<Frame>, ContentError> {
    let mut reader = FrameReader::new(Side::Client, Channel::Default);
    reader.push(frames.bytes());
    std::iter::from_fn(|| reader.next(|_| Some(usize::MAX)).transpose()).collect::<Result<_, _>>().map_err(update_error)
}

/// Decodes the last packet of a type among `frames`.
pub(crate) fn last<P: Packet>(frames: &[Frame]) -> Result<P, ContentError> {
    replay::last(frames).map_err(update_error)
}

/// A path as one word of a shell.
fn shell_quote(path: &Path) -> String {
    let text = path.to_string_lossy();
    if cfg!(windows) {
        return format!("\"{text}\"");
    }
    shlex::try_quote(&text).map_or_else(|_| format!("{text:?}"), Into::into)
}
