//! What recorded registries say about their entries.

use std::sync::Arc;

use glam::Vec3;
use hylith_protocol::{Frame, packets as p};
use hylith_voxel::{BlockId, Opacity};

use super::replay::last;
use super::{RecordingFault, damaged};
use crate::interaction::RecordedInteractions;
use crate::numbering::Numbering;
use crate::placeholder::PlaceholderAppearance;
use crate::{
    Aabb, Armor, BlockDrops, BlockRules, BlockType, Breaking, Color, DrawType, DropList, EffectType, Environment,
    FluidType, Hitbox, HitboxId, ItemType, Light, Material, Overlap, StatType, Support, ToolSpec, VariantRotation,
    Weather,
};

/// The greatest `maxId`. The game has about 6,000 blocks.
const MAX_INDEXES: i32 = 1 << 18;

pub(super) fn decode(frames: &[Frame]) -> Result<(Numbering, PlaceholderAppearance), RecordingFault> {
    macro_rules! table {
        ($packet:ident.$field:ident, $entry:expr) => {{
            let packet: p::$packet = last(frames)?;
            index_table(stringify!($packet), packet.max_id, packet.$field, $entry)?
        }};
    }
    let mut placeholder_appearance = PlaceholderAppearance::plain();
    let hitboxes = table!(UpdateBlockHitboxes.block_base_hitboxes, |index, boxes| hitbox(index, &boxes));
    let blocks = table!(UpdateBlockTypes.block_types, |index, recorded| {
        if index == BlockId::UNKNOWN.0 {
            placeholder_appearance = PlaceholderAppearance::like(&recorded);
        }
        block(recorded, &hitboxes)
    });
    let fluids = table!(UpdateFluids.fluids, |_, recorded| fluid(recorded));
    let environments = table!(UpdateEnvironments.environments, |_, recorded: p::WorldEnvironment| {
        let mut environment = Environment::plain(&recorded.id?, 0.0);
        environment.water_tint = recorded.water_tint.map(color);
        Some(environment)
    });
    let weathers = table!(UpdateWeathers.weathers, |_, recorded: p::Weather| {
        Some(Weather { name: recorded.id?, tags: Vec::new() })
    });
    let stats = table!(UpdateEntityStatTypes.types, |_, recorded| stat(recorded));
    let effects = table!(UpdateEntityEffects.entity_effects, |_, recorded| effect(recorded, &stats));
    let items = last::<p::UpdateItems>(frames)?.items.into_iter().flatten();
    let items = items.map(|(name, recorded)| Some(item(&name, recorded, &blocks))).collect();

    let interactions = RecordedInteractions {
        interactions: table!(UpdateInteractions.interactions, |_, recorded| Some(recorded)),
        roots: table!(UpdateRootInteractions.interactions, |_, recorded| Some(recorded)),
        unarmed: last::<p::UpdateUnarmedInteractions>(frames)?.interactions.into_iter().flatten().collect(),
    };

    let lengths = [hitboxes.len(), blocks.len() / 2, fluids.len(), environments.len(), weathers.len()];
    if lengths.contains(&0) || blocks[0].as_ref().is_some_and(|first| first.name != "Empty") {
        return Err(damaged("its hitboxes, blocks, fluids, environments or weathers lack the fixed entries"));
    }
    let numbering = Numbering { hitboxes, blocks, fluids, environments, weathers, stats, effects, items, interactions };
    Ok((numbering, placeholder_appearance))
}

/// Puts each entry at its index, up to `maxId`.
fn index_table<P, T>(
    packet: &str,
    max_id: i32,
    entries: Option<Vec<(i32, P)>>,
    mut decode: impl FnMut(u32, P) -> Option<T>,
) -> Result<Vec<Option<T>>, RecordingFault> {
    let entries = entries.unwrap_or_default();
    let length = entries.iter().map(|(index, _)| index.saturating_add(1)).fold(max_id.max(0), i32::max);
    if length > MAX_INDEXES || entries.iter().any(|&(index, _)| index < 0) {
        return Err(damaged(format!("{packet} has an index outside 0 to {MAX_INDEXES}")));
    }
    let mut table: Vec<_> = (0..length).map(|_| None).collect();
    for (index, entry) in entries {
        table[index as usize] = decode(index as u32, entry);
    }
    Ok(table)
}

fn at<T>(table: &[Option<T>], index: i32) -> Option<&T> {
    table.get(usize::try_from(index).ok()?)?.as_ref()
}

/// A recorded hitbox. Packets carry no names for hitboxes, so it is named after its index.
fn hitbox(index: u32, parts: &[p::Hitbox]) -> Option<Hitbox> {
    let corner = |x, y, z| Vec3::new(x, y, z).as_dvec3().map(|length| length.clamp(-Aabb::MAX_REACH, Aabb::MAX_REACH));
    let part = |part: &p::Hitbox| {
        let (min, max) = (corner(part.min_x, part.min_y, part.min_z), corner(part.max_x, part.max_y, part.max_z));
        Aabb { min: min.min(max), max: min.max(max) }
    };
    Hitbox::new(if index == 0 { "Full".into() } else { format!("#{index}") }, parts.iter().map(part).collect())
}

fn block(recorded: p::BlockType, hitboxes: &[Option<Hitbox>]) -> Option<BlockType> {
    let shape = at(hitboxes, recorded.hitbox);
    let block = BlockType {
        material: if recorded.material == p::BlockMaterial::Solid { Material::Solid } else { Material::Empty },
        opacity: opacity(recorded.opacity),
        draw_type: match recorded.draw_type {
            p::DrawType::Empty => DrawType::Empty,
            p::DrawType::GizmoCube => DrawType::GizmoCube,
            p::DrawType::Cube => DrawType::Cube,
            p::DrawType::Model => DrawType::Model,
            p::DrawType::CubeWithModel => DrawType::CubeWithModel,
        },
        variant_rotation: match recorded.variant_rotation {
            p::VariantRotation::None => VariantRotation::None,
            p::VariantRotation::Wall => VariantRotation::Wall,
            p::VariantRotation::UpDown => VariantRotation::UpDown,
            p::VariantRotation::Pipe => VariantRotation::Pipe,
            p::VariantRotation::DoublePipe => VariantRotation::DoublePipe,
            p::VariantRotation::NESW => VariantRotation::Nesw,
            p::VariantRotation::UpDownNESW => VariantRotation::UpDownNesw,
            p::VariantRotation::All => VariantRotation::All,
        },
        light: recorded.light.map(light),
        hitbox: shape.map_or(HitboxId::FULL, |_| HitboxId(recorded.hitbox as u32)),
        bounds: shape.map_or(Aabb::UNIT, |shape| shape.bounds),
        color: recorded.particle_color.map(color),
        is_tinted: recorded.biome_tint.as_ref().is_some_and(|tint| tint.top > 0),
        rules: Arc::new(rules(&recorded)),
        interactions: recorded.interactions.into_iter().flatten().collect(),
        states: recorded.states.into_iter().flatten().map(|(state, id)| (state, BlockId(id as u32))).collect(),
        ..BlockType::cube(&recorded.name?)
    };
    // A recording has no support rules. The block gets none, because a wrong guess would make placed blocks break.
    let is_cube = block.is_solid() && matches!(block.draw_type, DrawType::Cube | DrawType::CubeWithModel);
    Some(BlockType { support: if is_cube { Support::default() } else { Support::NONE }, ..block })
}

fn rules(recorded: &p::BlockType) -> BlockRules {
    let gives = |item: &Option<String>, list: &Option<String>, quantity: i32| BlockDrops {
        item: item.clone(),
        list: list.as_deref().map(DropList::named),
        quantity: quantity.clamp(0, 1000),
    };
    let gathering = recorded.gathering.as_ref();
    let soft = gathering.and_then(|gathering| gathering.soft.as_ref());
    let harvest = gathering.and_then(|gathering| gathering.harvest.as_ref());
    let tint = recorded.tint.as_ref().filter(|tint| tint.top != -1).map(|tint| tint.top.to_be_bytes());
    BlockRules {
        item: recorded.item.clone().or_else(|| recorded.name.clone()),
        breaking: gathering.and_then(|gathering| gathering.breaking.as_ref()).map(|breaking| Breaking {
            gather_type: breaking.gather_type.clone().unwrap_or_default(),
            quality: breaking.quality,
            gives: gives(&breaking.item_id, &breaking.drop_list_id, breaking.quantity),
        }),
        soft: soft.map(|soft| gives(&soft.item_id, &soft.drop_list_id, 1)),
        is_weapon_breakable: soft.is_none_or(|soft| soft.is_weapon_breakable),
        harvest: harvest.map(|harvest| gives(&harvest.item_id, &harvest.drop_list_id, 1)),
        top_tint: tint.map(|[_, red, green, blue]| Color { red, green, blue }),
        biome_tint: recorded.biome_tint.as_ref().map_or(0, |tint| tint.top.clamp(0, 100) as u8),
        ..BlockRules::default()
    }
}

fn fluid(recorded: p::Fluid) -> Option<FluidType> {
    Some(FluidType {
        opacity: opacity(recorded.opacity),
        light: recorded.light.map(light),
        color: recorded.particle_color.map(color),
        ..FluidType::plain(&recorded.id?, recorded.max_fluid_level.clamp(0, 15) as u8)
    })
}

fn stat(recorded: p::EntityStatType) -> Option<StatType> {
    let (min, max) = (recorded.min.min(recorded.max), recorded.max);
    Some(StatType {
        name: recorded.id?,
        initial_value: recorded.value.max(min).min(max),
        min,
        max,
        resets_to_max: recorded.reset_behavior == p::EntityStatResetBehavior::MaxValue,
        ..StatType::default()
    })
}

fn effect(recorded: p::EntityEffect, stats: &[Option<StatType>]) -> Option<EffectType> {
    let change = |(stat, amount)| Some((at(stats, stat)?.name.clone(), amount));
    Some(EffectType {
        duration: recorded.duration.max(0.0),
        infinite: recorded.infinite,
        debuff: recorded.debuff,
        icon: recorded.status_effect_icon,
        overlap: match recorded.overlap_behavior {
            p::OverlapBehavior::Extend => Overlap::Extend,
            p::OverlapBehavior::Overwrite => Overlap::Overwrite,
            p::OverlapBehavior::Ignore => Overlap::Ignore,
        },
        interval: recorded.damage_calculator_cooldown.max(0.0) as f32,
        stat_changes: recorded.stat_modifiers.into_iter().flatten().filter_map(change).collect(),
        changes_are_percent: recorded.value_type == p::ValueType::Percent,
        ..EffectType::plain(&recorded.id?)
    })
}

fn item(name: &str, recorded: p::ItemBase, blocks: &[Option<BlockType>]) -> ItemType {
    let block = if recorded.block_id == 0 { None } else { at(blocks, recorded.block_id) };
    let spec = |spec: p::ItemToolSpec| ToolSpec {
        gather_type: spec.gather_type.unwrap_or_default(),
        power: spec.power.max(0.0),
        quality: spec.quality,
    };
    let armor = |armor: &p::ItemArmor| Armor { slot: armor.armor_slot as u16, ..Armor::default() };
    ItemType {
        max_durability: recorded.durability.max(0.0),
        tool: recorded.tool.map(|tool| tool.specs.into_iter().flatten().map(spec).collect()),
        is_weapon: recorded.weapon.is_some(),
        is_builder_tool: recorded.builder_tool_data.is_some(),
        armor: recorded.armor.as_ref().map(armor),
        interactions: recorded.interactions.into_iter().flatten().collect(),
        interaction_vars: recorded.interaction_vars.unwrap_or_default(),
        ..ItemType::plain(name, recorded.max_stack, block.map(|_| BlockId(recorded.block_id as u32)))
    }
}

fn opacity(opacity: p::Opacity) -> Opacity {
    match opacity {
        p::Opacity::Solid => Opacity::Solid,
        p::Opacity::Semitransparent => Opacity::Semitransparent,
        p::Opacity::Cutout => Opacity::Cutout,
        p::Opacity::Transparent => Opacity::Transparent,
    }
}

fn color(p::Color { red, green, blue }: p::Color) -> Color {
    Color { red: red as u8, green: green as u8, blue: blue as u8 }
}

fn light(light: p::ColorLight) -> Light {
    let [red, green, blue] = [light.red, light.green, light.blue].map(|level| level.clamp(0, 15) as u8);
    Light { red, green, blue, radius: light.radius.max(0) as u8 }
}
