//! The values of a join that come from the game's own server.

use hylith_protocol::packets::{InventorySection, UpdateKnownRecipes, WorldGameplayConfig};
use hylith_protocol::{EncodeError, Frames};

/// What a client is told while it joins, as far as that holds a recording's indexes or defaults.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct JoinDefaults {
    /// The rules of the recorded world. There are none without a recording.
    pub gameplay: Option<WorldGameplayConfig>,
    /// `UpdateKnownRecipes` for a new player. It lists nothing without a recording.
    pub known_recipes: Frames,
    /// The index for `BuilderToolsSetSoundSet`, or 0.
    pub builder_sound_set: i32,
    /// The inventory's section of builder tools, if one was recorded.
    pub tools: Option<InventorySection>,
    /// The builder tools that an operator may use.
    pub enabled_tools: Vec<String>,
    /// The indexes of a player's `UIComponents`, such as the health bar.
    pub ui_components: Vec<i32>,
    /// The index of a player's `HitboxCollision`, if one was recorded.
    pub hitbox_collision: Option<i32>,
}

impl JoinDefaults {
    pub(crate) fn plain() -> Result<Self, EncodeError> {
        Ok(Self {
            gameplay: None,
            known_recipes: Frames::of(&UpdateKnownRecipes { known: Some(Vec::new()) })?,
            builder_sound_set: 0,
            tools: None,
            enabled_tools: Vec::new(),
            ui_components: Vec::new(),
            hitbox_collision: None,
        })
    }
}
