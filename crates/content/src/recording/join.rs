//! The values in the recorded join.

use hylith_protocol::packets::{self as p, ComponentUpdate, FlyMode};
use hylith_protocol::{AnyPacket, Frame, Frames, Packet, PacketInfo};

use super::{RecordingFault, damaged};
use crate::JoinDefaults;

/// The packets of a join that are stored.
pub(super) const PACKETS: [&PacketInfo; 8] = [
    p::ServerTags::INFO,
    p::WorldGameplayConfig::INFO,
    p::EntityUpdates::INFO,
    p::BuilderToolsSetSoundSet::INFO,
    p::UpdatePlayerInventory::INFO,
    p::UpdateMovementSettings::INFO,
    p::UpdateKnownRecipes::INFO,
    p::BuilderToolsEnabledTools::INFO,
];

pub(super) struct Join {
    pub(super) defaults: JoinDefaults,
    pub(super) player: p::Model,
    pub(super) movement: p::MovementSettings,
}

impl Join {
    /// Of a value that comes twice, the later counts. Every entity in the frames is the player's own.
    pub(super) fn decode(frames: &[Frame]) -> Result<Self, RecordingFault> {
        let (mut defaults, mut player, mut movement) = (JoinDefaults::plain().map_err(damaged)?, None, None);
        for frame in frames.iter().filter(|frame| PACKETS.contains(&frame.info())) {
            match frame.decode().map_err(damaged)? {
                AnyPacket::WorldGameplayConfig(config) => defaults.gameplay = Some((*config).clone()),
                AnyPacket::BuilderToolsSetSoundSet(set) => defaults.builder_sound_set = set.sound_set_index,
                AnyPacket::UpdatePlayerInventory(inventory) => defaults.tools = inventory.tools.or(defaults.tools),
                AnyPacket::UpdateMovementSettings(update) => movement = Some(update.movement_settings),
                AnyPacket::UpdateKnownRecipes(_) => defaults.known_recipes = Frames::from(frame),
                AnyPacket::BuilderToolsEnabledTools(tools) => {
                    defaults.enabled_tools = tools.tool_ids.unwrap_or_default();
                }
                AnyPacket::EntityUpdates(updates) => {
                    for part in updates.updates.into_iter().flatten().flat_map(|own| own.updates).flatten() {
                        match part {
                            ComponentUpdate::ModelUpdate(update) => player = update.model.or(player),
                            ComponentUpdate::UIComponentsUpdate(update) => defaults.ui_components = update.components,
                            ComponentUpdate::HitboxCollisionUpdate(update) => {
                                defaults.hitbox_collision = Some(update.hitbox_collision_config_index);
                            }
                            _ => {}
                        }
                    }
                }
                _ => {}
            }
        }
        let movement = movement.ok_or_else(|| damaged("it has no movement settings"))?;
        Ok(Self {
            defaults,
            player: player.ok_or_else(|| damaged("it has no model of the player"))?,
            movement: p::MovementSettings { fly: FlyMode::Disabled, ..movement },
        })
    }
}
