//! Takes a recording of some content without a connection.

use std::path::Path;

use hylith_content::{Content, PackOptions, Recording, RecordingWriter};
use hylith_protocol::packets::*;
use hylith_protocol::{Channel, Frame, FrameReader, Frames, Side};

/// Records what a server with the content `source` would send, after `change` has had each packet. `false` drops one.
pub(crate) fn take(
    dir: &Path,
    options: &PackOptions,
    source: &Content,
    mut change: impl FnMut(&mut AnyPacket) -> bool,
) -> std::io::Result<Recording> {
    let (setup, mut writer) = (source.setup(), RecordingWriter::new(dir, options).unwrap());
    let mut packets = Frames::concat([setup.world_settings(), setup.registries()]).packets().unwrap();
    packets.push(WorldLoadFinished {}.into());
    packets.extend(setup.server_tags().packets().unwrap());
    packets.extend(join(source));
    packets.retain_mut(|packet| change(packet));
    for packet in &packets {
        for asset in packet
            .get::<WorldSettings>()
            .map_or_else(Vec::new, |listed| writer.wanted_files(listed.required_assets.as_ref().unwrap()))
        {
            writer.add_file(&asset, &setup.common_file(&asset.hash).unwrap().read()?)?;
        }
        writer.add(&split(&Frames::of_any(packet).unwrap())[0])?;
    }
    writer.add_texts("en-US", &split(&setup.translations("en-US"))[0])?;
    writer.finish()
}

pub(crate) fn split(frames: &Frames) -> Vec<Frame> {
    let mut reader = FrameReader::new(Side::Client, Channel::Default);
    reader.push(frames.bytes());
    std::iter::from_fn(|| reader.next(|_| Some(usize::MAX)).unwrap()).collect()
}

/// A join in which every value differs from Hylith's own, and in which the player has a neighbour.
fn join(source: &Content) -> Vec<AnyPacket> {
    let entity = |network_id: i32| {
        let model = Some(Model { eye_height: network_id as f32, ..source.player_model().clone() });
        let parts = vec![
            ModelUpdate { model, entity_scale: 1.0 }.into(),
            UIComponentsUpdate { components: vec![network_id, 2] }.into(),
            HitboxCollisionUpdate { hitbox_collision_config_index: network_id }.into(),
        ];
        EntityUpdate { network_id, removed: None, updates: Some(parts) }
    };
    let movement_settings = MovementSettings { mass: 70.0, fly: FlyMode::Allowed, ..source.movement_settings() };
    let tools = Some(InventorySection { items: Some(Vec::new()), capacity: 21 });
    vec![
        SetClientId { client_id: 7 }.into(),
        WorldGameplayConfig::default().into(),
        EntityUpdates { removed: None, updates: Some(vec![entity(7), entity(8)]) }.into(),
        BuilderToolsSetSoundSet { sound_set_index: 3 }.into(),
        UpdatePlayerInventory { tools, ..Default::default() }.into(),
        UpdatePlayerInventory::default().into(),
        UpdateMovementSettings { movement_settings }.into(),
        UpdateKnownRecipes { known: Some(vec![("Bread".into(), CraftingRecipe::default())]) }.into(),
        BuilderToolsEnabledTools { tool_ids: Some(vec!["Paint".into()]) }.into(),
    ]
}
