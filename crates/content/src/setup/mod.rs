//! What a client is sent before it joins, encoded once or recorded.

mod common_files;
mod interactions;
mod join_defaults;
mod registries;
mod translations;
mod update;

use std::sync::Arc;

use hylith_protocol::packets::{ServerTags, WorldSettings};
use hylith_protocol::{EncodeError, Frames};
use rustc_hash::FxHashMap;

pub use common_files::CommonFile;
pub(crate) use common_files::{CommonFiles, sha256};
pub use join_defaults::JoinDefaults;
pub(crate) use registries::{Labels, Looks};
pub(crate) use translations::{Translations, languages};
pub use update::SetupUpdate;
pub(crate) use update::{difference, differing};

use crate::Recording;
use crate::loading::Loading;
use crate::numbering::Tables;
use crate::recording::{Own, PackKey};

/// The index that stands for nothing. 0 would name a real entry.
pub(crate) const NONE: i32 = i32::MIN;

/// The one tag that clients are told by name. Its index is 0.
const MOVEMENT_TAG: &str = "Allows=Movement";

/// The packets of a client's setup, and the files that it may ask for. Frames are cheap to clone.
#[derive(Debug)]
pub struct Setup {
    sent: Sent,
    files: CommonFiles,
    labels: Labels,
    /// What the latest patch of a recording was made from.
    own: Option<Arc<Own>>,
}

/// A setup without its files.
#[derive(Debug, Clone)]
pub(crate) struct Sent {
    pub(crate) recording: Option<Recording>,
    /// The packs that the recording was taken with.
    pub(crate) key: Arc<[PackKey]>,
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
        mut labels: Labels,
    ) -> Result<Self, EncodeError> {
        let sent = Sent {
            recording: None,
            key: Arc::new([]),
            world_settings: world_settings(&files)?,
            registries: registries::encode(tables, looks, &mut labels)?,
            server_tags: Frames::of(&ServerTags { tags: Some(vec![(MOVEMENT_TAG.into(), 0)]) })?,
            translations: Translations::load(loading)?,
            join_defaults: JoinDefaults::plain()?,
            sounds: [("empty".to_owned(), 0)].into_iter().collect(),
        };
        Ok(Self { sent, files, labels, own: None })
    }

    pub(crate) fn recorded(sent: Sent, files: CommonFiles) -> Self {
        Self { sent, files, labels: Labels::default(), own: None }
    }

    /// A recorded setup with other registries, texts and files.
    pub(crate) fn patched(
        &self,
        registries: Frames,
        translations: Translations,
        files: CommonFiles,
        own: Arc<Own>,
    ) -> Result<Self, EncodeError> {
        let sent = Sent { world_settings: world_settings(&files)?, registries, translations, ..self.sent.clone() };
        Ok(Self { own: Some(own), ..Self::recorded(sent, files) })
    }

    pub(crate) fn own(&self) -> Option<&Arc<Own>> {
        self.own.as_ref()
    }

    pub(crate) fn key(&self) -> &[PackKey] {
        &self.sent.key
    }

    pub(crate) fn labels(&self) -> &Labels {
        &self.labels
    }

    pub(crate) fn all_translations(&self) -> &Translations {
        &self.sent.translations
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

    /// The `Init` packets of all 51 registries. Placeholders are announced apart from them.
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

fn world_settings(files: &CommonFiles) -> Result<Frames, EncodeError> {
    Frames::of(&WorldSettings { required_assets: Some(files.all().iter().map(CommonFile::asset).collect()) })
}
