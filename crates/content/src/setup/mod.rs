//! What a client is sent before it joins, encoded once or recorded.

mod common_files;
mod interactions;
mod join_defaults;
mod registries;
mod translations;

use hylith_protocol::packets::{Asset, ServerTags, WorldSettings};
use hylith_protocol::{EncodeError, Frames};
use rustc_hash::FxHashMap;

pub use common_files::CommonFile;
pub(crate) use common_files::{CommonFiles, sha256};
pub use join_defaults::JoinDefaults;
pub(crate) use registries::Looks;
pub(crate) use translations::{Translations, languages};

use crate::Recording;
use crate::loading::Loading;
use crate::numbering::Tables;

/// The index that stands for nothing. 0 would name a real entry.
pub(crate) const NONE: i32 = i32::MIN;

/// The one tag that clients are told by name. Its index is 0.
const MOVEMENT_TAG: &str = "Allows=Movement";

/// The packets of a client's setup, and the files that it may ask for. Frames are cheap to clone.
#[derive(Debug)]
pub struct Setup {
    sent: Sent,
    files: CommonFiles,
}

/// A setup without its files.
#[derive(Debug)]
pub(crate) struct Sent {
    pub(crate) recording: Option<Recording>,
    pub(crate) world_settings: Frames,
    pub(crate) registries: Frames,
    pub(crate) server_tags: Frames,
    pub(crate) translations: Translations,
    pub(crate) join_defaults: JoinDefaults,
    /// The index of each sound event, under its name in lower case.
    pub(crate) sounds: FxHashMap<String, i32>,
}

impl Setup {
    pub(crate) fn new(
        loading: &mut Loading<'_>,
        files: CommonFiles,
        tables: &Tables,
        looks: Looks,
    ) -> Result<Self, EncodeError> {
        let assets = files.all().iter().map(|file| Asset { hash: file.hash(), name: file.name().to_owned() });
        let sent = Sent {
            recording: None,
            world_settings: Frames::of(&WorldSettings { required_assets: Some(assets.collect()) })?,
            registries: registries::encode(tables, looks)?,
            server_tags: Frames::of(&ServerTags { tags: Some(vec![(MOVEMENT_TAG.into(), 0)]) })?,
            translations: Translations::load(loading)?,
            join_defaults: JoinDefaults::plain()?,
            sounds: [("empty".to_owned(), 0)].into_iter().collect(),
        };
        Ok(Self { sent, files })
    }

    pub(crate) fn recorded(sent: Sent, files: CommonFiles) -> Self {
        Self { sent, files }
    }

    pub(crate) fn recording(&self) -> Option<&Recording> {
        self.sent.recording.as_ref()
    }

    pub(crate) fn files(&self) -> &CommonFiles {
        &self.files
    }

    pub(crate) fn sound_event(&self, name: &str) -> Option<i32> {
        self.sent.sounds.get(&name.to_lowercase()).copied()
    }

    /// What a joining client is told that holds a recording's indexes or defaults.
    pub fn join_defaults(&self) -> &JoinDefaults {
        &self.sent.join_defaults
    }

    /// `WorldSettings`, which lists every `Common` file of all packs, or of the recorded server.
    pub fn world_settings(&self) -> Frames {
        self.sent.world_settings.clone()
    }

    /// The `Init` packets of all 51 registries. They hold no placeholders.
    pub fn registries(&self) -> Frames {
        self.sent.registries.clone()
    }

    /// `ServerTags`, which opens the join.
    pub fn server_tags(&self) -> Frames {
        self.sent.server_tags.clone()
    }

    /// `UpdateTranslations` for a language such as `de-DE`, with en-US in its gaps. Any other text gives en-US.
    pub fn translations(&self, language: &str) -> Frames {
        self.sent.translations.get(language)
    }

    /// Every `Common` file, sorted by name. Of several with one name, the last pack's counts.
    pub fn common_files(&self) -> &[CommonFile] {
        self.files.all()
    }

    /// A `Common` file whose SHA-256 is these 64 hexadecimal digits.
    pub fn common_file(&self, hash: &str) -> Option<&CommonFile> {
        self.files.with_hash(hash)
    }

    /// The `Common` file with a name, in any letter case.
    pub fn common_file_named(&self, name: &str) -> Option<&CommonFile> {
        self.files.named(name)
    }
}
