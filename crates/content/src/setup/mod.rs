//! What a client is sent before it joins, encoded once.

mod common_files;
mod interactions;
mod registries;
mod translations;

use hylith_protocol::packets::{Asset, ServerTags, WorldSettings};
use hylith_protocol::{EncodeError, Frames};

pub use common_files::CommonFile;
pub(crate) use common_files::CommonFiles;
pub(crate) use registries::Definitions;
use translations::Translations;

use crate::loading::Loading;

/// The index that stands for nothing. 0 would name a real entry.
pub(crate) const NONE: i32 = i32::MIN;

/// The one tag that clients are told by name. Its index is 0.
const MOVEMENT_TAG: &str = "Allows=Movement";

/// The packets of a client's setup, and the files that it may ask for. Frames are cheap to clone.
#[derive(Debug)]
pub struct Setup {
    world_settings: Frames,
    registries: Frames,
    server_tags: Frames,
    translations: Translations,
    files: CommonFiles,
}

impl Setup {
    pub(crate) fn new(
        loading: &mut Loading<'_>,
        files: CommonFiles,
        definitions: Definitions<'_>,
    ) -> Result<Self, EncodeError> {
        let assets = files.all().iter().map(|file| Asset { hash: file.hash(), name: file.name().to_owned() });
        Ok(Self {
            world_settings: Frames::of(&WorldSettings { required_assets: Some(assets.collect()) })?,
            registries: registries::encode(definitions)?,
            server_tags: Frames::of(&ServerTags { tags: Some(vec![(MOVEMENT_TAG.into(), 0)]) })?,
            translations: Translations::load(loading)?,
            files,
        })
    }

    /// `WorldSettings`, which lists every `Common` file of all packs.
    pub fn world_settings(&self) -> Frames {
        self.world_settings.clone()
    }

    /// The `Init` packets of all 51 registries. They hold no placeholders.
    pub fn registries(&self) -> Frames {
        self.registries.clone()
    }

    /// `ServerTags`, which opens the join.
    pub fn server_tags(&self) -> Frames {
        self.server_tags.clone()
    }

    /// `UpdateTranslations` for a language such as `de-DE`, with en-US in its gaps. Any other text gives en-US.
    pub fn translations(&self, language: &str) -> Frames {
        self.translations.get(language)
    }

    /// Every `Common` file, sorted by name. Of several with one name, the last pack's counts.
    pub fn common_files(&self) -> &[CommonFile] {
        self.files.all()
    }

    /// A `Common` file whose SHA-256 is these 64 hexadecimal digits.
    pub fn common_file(&self, hash: &str) -> Option<&CommonFile> {
        self.files.with_hash(hash)
    }
}
