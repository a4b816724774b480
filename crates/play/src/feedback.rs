//! Sounds and notifications. A sound that clients have no index for, as without a recording, is left out.

use bevy_ecs::prelude::*;
use glam::DVec3;
use hylith_protocol::packets::*;
use hylith_server::Server;
use hylith_voxel::ChunkPos;

use crate::{actor, tell_column};

/// Plays a sound at a place, for everyone who holds its column.
pub fn play_sound_at(world: &mut World, sound: Option<&str>, place: DVec3) {
    if let Some(sound_event_index) = sound_index(world, sound) {
        let (category, position) = (SoundCategory::SFX, Some(Position { x: place.x, y: place.y, z: place.z }));
        let sound =
            PlaySoundEvent3D { sound_event_index, category, position, volume_modifier: 1.0, pitch_modifier: 1.0 };
        tell_column(world, ChunkPos::containing(place), &sound);
    }
}

/// Plays a sound for one player alone.
pub fn play_sound_to(world: &World, sound: Option<&str>, player: Entity) {
    if let (Some(sound_event_index), Some(link)) = (sound_index(world, sound), actor::link(world, player)) {
        let category = SoundCategory::UI;
        link.send(&PlaySoundEvent2D { sound_event_index, category, volume_modifier: 1.0, pitch_modifier: 1.0 });
    }
}

/// A translated text whose parameter `parameter` is an item's name, given by its translation key.
pub fn text_about_item(key: &str, parameter: &str, name_key: &str) -> FormattedMessage {
    let mut message = FormattedMessage::translated(key);
    message.message_params = Some(vec![(parameter.into(), FormattedMessage::translated(name_key))]);
    message
}

/// Shows a player a line in their chat.
pub fn tell(world: &World, player: Entity, message: FormattedMessage) {
    if let Some(link) = actor::link(world, player) {
        link.send(&crate::player::chat_line(message));
    }
}

fn sound_index(world: &World, sound: Option<&str>) -> Option<i32> {
    let sound = sound?;
    world.resource::<Server>().content().sound_event(sound)
}
