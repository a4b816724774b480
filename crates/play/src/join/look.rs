//! The components of a player's entity, in the order that the client needs: the model before the equipment.

use hylith_content::Content;
use hylith_net::Client;
use hylith_protocol::packets::*;

/// All but the transform and the movement states. Others see only the stats that are shared.
pub(super) fn components(content: &Content, client: &Client, game_mode: GameMode, own: bool) -> Vec<ComponentUpdate> {
    let stats = content.stats().filter(|(_, stat)| own || stat.shared).map(|(id, stat)| {
        (
            id.0 as i32,
            vec![EntityStatUpdate { op: EntityStatOp::Init, value: stat.initial_value, ..EntityStatUpdate::default() }],
        )
    });
    let empty_hand = || Some("Empty".into());
    let markers = (game_mode == GameMode::Creative).then(|| InvulnerableUpdate {}.into());
    markers
        .into_iter()
        .chain([
            NameplateUpdate { text: client.name.clone() }.into(),
            ModelUpdate { model: Some(content.player_model().clone()), entity_scale: 0.0 }.into(),
            PlayerSkinUpdate { skin: client.skin.clone() }.into(),
            EquipmentUpdate {
                armor_ids: Some(vec![String::new(); 4]),
                right_hand_item_id: empty_hand(),
                left_hand_item_id: empty_hand(),
            }
            .into(),
            EntityEffectsUpdate { entity_effect_updates: Vec::new() }.into(),
            EntityStatsUpdate { entity_stat_updates: stats.collect() }.into(),
            UIComponentsUpdate { components: Vec::new() }.into(),
        ])
        .collect()
}
