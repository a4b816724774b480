//! What a client is sent before it joins, encoded once or recorded.

mod common_files;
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
pub(crate) use registries::{Appearances, TagNumbers};
pub(crate) use translations::{Translations, languages};
pub use update::SetupUpdate;
pub(crate) use update::{difference, differing};

use crate::Recording;
use crate::loader::Loader;
use crate::numbering::ClientRegistries;
use crate::recording::{OwnEncoding, PackFingerprint};

/// The index that means "none" in packets. 0 would name a real entry.
pub(crate) const NONE: i32 = i32::MIN;

/// The one tag that clients are told by name. Its index is 0.
const MOVEMENT_TAG: &str = "Allows=Movement";

/// The packets of a client's setup, and the files that it may ask for. Frames are cheap to clone.
#[derive(Debug)]
pub struct Setup {
    setup_packets: SetupPackets,
    files: CommonFiles,
    tag_numbers: TagNumbers,
    /// Hylith's own encoding of the packs at the latest patch of a recording. The next patch is compared with it.
    own: Option<Arc<OwnEncoding>>,
}

/// A setup without its files.
#[derive(Debug, Clone)]
pub(crate) struct SetupPackets {
    pub(crate) recording: Option<Recording>,
    /// The packs that the recording was taken with.
    pub(crate) fingerprint: Arc<[PackFingerprint]>,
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
        loader: &mut Loader<'_>,
        files: CommonFiles,
        tables: &ClientRegistries,
        mut appearances: Appearances,
    ) -> Result<Self, EncodeError> {
        let mut tag_numbers = std::mem::take(&mut appearances.tag_numbers);
        // A checker has no clients, and reads the texts by itself.
        let (registries, translations) = if loader.packs.options().check {
            Default::default()
        } else {
            (registries::encode(tables, appearances, &mut tag_numbers)?, Translations::load(loader)?)
        };
        let setup_packets = SetupPackets {
            recording: None,
            fingerprint: Arc::new([]),
            world_settings: world_settings(&files)?,
            registries,
            server_tags: Frames::of(&ServerTags { tags: Some(vec![(MOVEMENT_TAG.into(), 0)]) })?,
            translations,
            join_defaults: JoinDefaults::plain()?,
            sounds: [("empty".to_owned(), 0)].into_iter().collect(),
        };
        Ok(Self { setup_packets, files, tag_numbers, own: None })
    }

    pub(crate) fn recorded(setup_packets: SetupPackets, files: CommonFiles) -> Self {
        Self { setup_packets, files, tag_numbers: TagNumbers::default(), own: None }
    }

    /// A recorded setup with other registries, texts and files.
    pub(crate) fn patched(
        &self,
        registries: Frames,
        translations: Translations,
        files: CommonFiles,
        own: Arc<OwnEncoding>,
    ) -> Result<Self, EncodeError> {
        let setup_packets = SetupPackets {
            world_settings: world_settings(&files)?,
            registries,
            translations,
            ..self.setup_packets.clone()
        };
        Ok(Self { own: Some(own), ..Self::recorded(setup_packets, files) })
    }

    /// Adds a registry that could not be encoded with the others.
    pub(crate) fn add_registry(&mut self, frames: Frames) {
        self.setup_packets.registries = Frames::concat([self.registries(), frames]);
    }

    pub(crate) fn own(&self) -> Option<&Arc<OwnEncoding>> {
        self.own.as_ref()
    }

    pub(crate) fn fingerprint(&self) -> &[PackFingerprint] {
        &self.setup_packets.fingerprint
    }

    pub(crate) fn tag_numbers(&self) -> &TagNumbers {
        &self.tag_numbers
    }

    pub(crate) fn all_translations(&self) -> &Translations {
        &self.setup_packets.translations
    }

    pub(crate) fn recording(&self) -> Option<&Recording> {
        self.setup_packets.recording.as_ref()
    }

    pub(crate) fn files(&self) -> &CommonFiles {
        &self.files
    }

    pub(crate) fn sound_event(&self, name: &str) -> Option<i32> {
        self.setup_packets.sounds.get(&name.to_lowercase()).copied()
    }

    /// The values of a join that come from the recording, or their defaults.
    pub fn join_defaults(&self) -> &JoinDefaults {
        &self.setup_packets.join_defaults
    }

    /// `WorldSettings`, which lists every `Common` file of all packs, or of the recorded server.
    pub fn world_settings(&self) -> Frames {
        self.setup_packets.world_settings.clone()
    }

    /// The `Init` packets of all 51 registries. Placeholders are announced apart from them.
    pub fn registries(&self) -> Frames {
        self.setup_packets.registries.clone()
    }

    /// `ServerTags`, which opens the join.
    pub fn server_tags(&self) -> Frames {
        self.setup_packets.server_tags.clone()
    }

    /// `UpdateTranslations` for a language such as `de-DE`, with en-US in its gaps. Any other text gives en-US.
    pub fn translations(&self, language: &str) -> Frames {
        self.setup_packets.translations.get(language)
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

    /// The text of a page that clients have, by its exact path below `Common/UI/Custom`.
    pub fn custom_ui(&self, path: &str) -> Option<String> {
        let name = format!("UI/Custom/{path}");
        let bytes = self.common_files().iter().find(|file| file.name() == name)?.read().ok()?;
        Some(hylith_text::decode_lossy(&bytes).text.into_owned())
    }
}

fn world_settings(files: &CommonFiles) -> Result<Frames, EncodeError> {
    Frames::of(&WorldSettings { required_assets: Some(files.all().iter().map(CommonFile::asset).collect()) })
}
