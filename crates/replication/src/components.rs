//! The components that exist only to be shown, and how they and the world's own are sent.

use bevy_ecs::prelude::*;
use hylith_content::Content;
use hylith_protocol::packets::*;
use hylith_world::{Audio, EntityScale, Model, Nameplate, PlayerSkin};
use serde::{Deserialize, Serialize};

use crate::registry::sync_built_in;

/// Has an entity without a `Model` looked at for what clients could draw of it, as a dropped item is.
#[derive(Component, Clone, Copy, Debug, Default)]
pub struct Drawable;

/// On a player's entity. Clients draw it with the player model unless it has another. Others see it only once it has a
/// [`Viewer`](crate::Viewer), which is when its own client is in the world.
#[derive(Component, Clone, Copy, Debug, Default)]
#[require(Drawable)]
pub struct Avatar;

/// The flags from which clients pick an entity's animation: idle, walking, swimming and so on.
#[derive(Component, Clone, Copy, Debug, Default, PartialEq)]
pub struct Motion(pub MovementStates);

/// The animation set of its model that an entity plays over its movement, such as `Death`. Setting it starts it anew.
#[derive(Component, Clone, Debug, PartialEq, Eq)]
pub struct StatusAnimation(pub String);

/// The items that an entity is seen to hold and wear, by their ids. It is synced.
#[derive(Component, Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Equipment {
    /// On the head, chest, hands and legs.
    pub armor: [Option<String>; 4],
    /// In the right hand.
    pub right_hand: Option<String>,
    /// In the left hand.
    pub left_hand: Option<String>,
}

/// A text that is shown in place of an entity's nameplate. It is synced, and not saved.
#[derive(Component, Clone, Debug, Default, PartialEq, Eq)]
pub struct Caption(pub String);

/// The light that an entity gives off. It is synced.
#[derive(Component, Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "PascalCase")]
pub struct DynamicLight {
    version: i32,
    radius: i8,
    color: [i8; 3],
}

impl From<ColorLight> for DynamicLight {
    fn from(ColorLight { radius, red, green, blue }: ColorLight) -> Self {
        Self { version: 1, radius, color: [red, green, blue] }
    }
}

impl From<DynamicLight> for ColorLight {
    fn from(DynamicLight { radius, color: [red, green, blue], .. }: DynamicLight) -> Self {
        Self { radius, red, green, blue }
    }
}

impl Equipment {
    /// Items that no pack has are left out.
    pub(crate) fn update(&self, content: &Content) -> ComponentUpdate {
        let name = |item: &Option<String>, none: &str| {
            item.as_deref().and_then(|id| content.item_name(id)).unwrap_or(none).to_owned()
        };
        ComponentUpdate::from(EquipmentUpdate {
            armor_ids: Some(self.armor.iter().map(|item| name(item, "")).collect()),
            right_hand_item_id: Some(name(&self.right_hand, "Empty")),
            left_hand_item_id: Some(name(&self.left_hand, "Empty")),
        })
    }
}

pub(crate) fn register(world: &mut World) {
    // These two make up the model's record, which is encoded apart from the other updates.
    sync_built_in(world, |_: &Model, _| None);
    sync_built_in(world, |_: &EntityScale, _| None);

    sync_built_in(world, |name: &Nameplate, _| Some(NameplateUpdate { text: name.0.clone() }.into()));
    sync_built_in(world, |caption: &Caption, _| Some(NameplateUpdate { text: caption.0.clone() }.into()));
    sync_built_in(world, |skin: &PlayerSkin, _| Some(PlayerSkinUpdate { skin: Some(skin.0.clone()) }.into()));
    sync_built_in(world, |equipment: &Equipment, context| Some(equipment.update(context.content)));
    sync_built_in(world, |&light: &DynamicLight, _| Some(DynamicLightUpdate { dynamic_light: light.into() }.into()));
    sync_built_in(world, |audio: &Audio, _| Some(AudioUpdate { sound_event_ids: audio.0.clone() }.into()));
    sync_built_in(world, |playing: &StatusAnimation, _| {
        // One entry for each animation slot, of which the second is `Status`.
        let active_animations = vec![None, Some(playing.0.clone()), None, None, None, None];
        Some(ActiveAnimationsUpdate { active_animations }.into())
    });
}
