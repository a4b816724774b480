//! The `Init` packets of the 51 registries.

use hylith_protocol::packets::{self as p, UpdateType};
use hylith_protocol::{EncodeError, Frames};
use rustc_hash::FxHashMap;

use super::MOVEMENT_TAG;
use crate::numbering::ClientRegistries;
use crate::{ItemType, StatType, block_appearance, recipe};

/// The fields that only clients use, in the order of the indexes.
pub(crate) struct Appearances {
    pub(crate) blocks: Vec<p::BlockType>,
    pub(crate) fluids: Vec<p::Fluid>,
    pub(crate) weathers: Vec<p::Weather>,
    pub(crate) effects: Vec<p::EntityEffect>,
    pub(crate) items: Vec<p::ItemBase>,
    /// The numbers that have been given to tags so far.
    pub(crate) tag_numbers: TagNumbers,
}

/// A registry whose entries are numbered from 0.
macro_rules! numbered {
    ($packet:ident.$field:ident = $entries:expr $(, $flag:ident)*) => {{
        let entries: Vec<_> = (0..).zip($entries).collect();
        let max_id = entries.len() as i32;
        Frames::of(&p::$packet { r#type: UpdateType::Init, max_id, $field: Some(entries), $($flag: true),* })?
    }};
}

/// Registries without entries. Clients fail on an absent collection, so each has an empty one.
macro_rules! empty {
    ($($packet:ident.$field:ident)*) => {
        Frames::concat([$(Frames::of(&p::$packet { $field: Some(Vec::new()), ..Default::default() })?),*])
    };
}

/// Encodes all registries, each after those that its entries refer to.
pub(super) fn encode(
    defined: &ClientRegistries,
    appearances: Appearances,
    TagNumbers { tags, groups }: &mut TagNumbers,
) -> Result<Frames, EncodeError> {
    let hitboxes =
        defined.hitboxes.entries().iter().map(|hitbox| hitbox.boxes.iter().map(|part| part.packet()).collect());
    Ok(Frames::concat([
        neutral_entries()?,
        numbered!(UpdateBlockHitboxes.block_base_hitboxes = hitboxes),
        numbered!(
            UpdateFluids.fluids = defined
                .fluids
                .entries()
                .iter()
                .zip(appearances.fluids)
                .map(|(fluid, appearance)| fluid.packet(appearance, tags.numbers_of(&fluid.tags)))
        ),
        numbered!(
            UpdateEnvironments.environments =
                defined.environments.entries().iter().map(|place| place.packet(tags.numbers_of(&place.tags))),
            rebuild_map_geometry
        ),
        numbered!(
            UpdateBlockTypes.block_types =
                defined.blocks.entries().iter().zip(appearances.blocks).map(|(block, appearance)| {
                    let group = groups.number_of(block.group.as_deref().unwrap_or_default());
                    let has_item = block.rules.item.as_ref().is_some_and(|item| defined.items.index(item).is_some());
                    block_appearance::packet(block, appearance, group, tags.numbers_of(&block.tags), has_item)
                }),
            update_block_textures,
            update_model_textures,
            update_models,
            update_map_geometry
        ),
        numbered!(
            UpdateWeathers.weathers =
                defined.weathers.entries().iter().zip(appearances.weathers).map(|(weather, appearance)| {
                    p::Weather {
                        id: Some(weather.name.clone()),
                        tag_indexes: Some(tags.numbers_of(&weather.tags)),
                        ..appearance
                    }
                })
        ),
        numbered!(UpdateEntityStatTypes.types = defined.stats.entries().iter().map(StatType::packet)),
        numbered!(UpdateEntityEffects.entity_effects = appearances.effects),
        items(appearances.items, defined.items.entries())?,
        recipe::encode(&defined.recipes, &defined.items)?,
        defined.interactions.encode()?,
        block_groups(defined)?,
        empty_registries()?,
    ]))
}

/// The entries that the index 0 in a block, fluid, animation or sound refers to.
fn neutral_entries() -> Result<Frames, EncodeError> {
    let id = |name: &str| Some(name.to_owned());
    let category = p::AudioCategory {
        id: id("EMPTY"),
        volume: 1.0,
        parent_audio_category_index: super::NONE,
        ..Default::default()
    };
    let sound =
        p::SoundEvent { id: id("EMPTY"), volume: 1.0, pitch: 1.0, layers: Some(Vec::new()), ..Default::default() };
    let sounds = p::BlockSoundSet { id: id("EMPTY"), sound_event_indices: Some(Vec::new()), ..Default::default() };
    let effect = p::FluidFX {
        id: id("Empty"),
        fog_distance: Some(p::NearFar { near: 0.0, far: 32.0 }),
        color_filter: Some(p::Color { red: -1, green: -1, blue: -1 }),
        color_saturation: 1.0,
        ..Default::default()
    };
    Ok(Frames::concat([
        numbered!(UpdateAudioCategories.categories = [category]),
        numbered!(
            UpdatePhysicalMaterials.physical_materials =
                [p::PhysicalMaterial { id: id("EMPTY"), ..Default::default() }]
        ),
        numbered!(UpdateSoundEvents.sound_events = [sound]),
        numbered!(UpdateBlockSoundSets.block_sound_sets = [sounds]),
        numbered!(UpdateFluidFX.fluid_fx = [effect]),
    ]))
}

/// The items and what their indexes refer to. Clients fail without a category.
fn items(appearances: Vec<p::ItemBase>, items: &[ItemType]) -> Result<Frames, EncodeError> {
    let category = |id: &str, children| p::ItemCategory {
        id: Some(id.to_owned()),
        name: Some("server.hylith.itemCategory.blocks".into()),
        icon: Some("Icons/Starter/Blocks.png".into()),
        children: Some(children),
        sub_categories: Some(Vec::new()),
        ..Default::default()
    };
    let item_categories = Some(vec![category("Blocks", vec![category("All", Vec::new())])]);
    let id = || Some("Default".to_owned());
    let quality =
        p::ItemQuality { id: id(), text_color: Some(p::Color { red: -1, green: -1, blue: -1 }), ..Default::default() };
    let reticle = p::ItemReticleConfig {
        id: id(),
        base: Some(Vec::new()),
        server_events: Some(Vec::new()),
        client_events: Some(Vec::new()),
    };
    let sounds = p::ItemSoundSet { id: id(), sound_event_indices: Some(Vec::new()) };
    let items = appearances.into_iter().zip(items).map(|(mut record, item)| {
        record.interactions = Some(item.interactions.all().to_vec());
        record.interaction_vars = Some(item.interaction_vars.clone());
        (item.name.clone(), record)
    });
    let items =
        p::UpdateItems { items: Some(items.collect()), update_models: true, update_icons: true, ..Default::default() };
    Ok(Frames::concat([
        Frames::of(&p::UpdateItemCategories { r#type: UpdateType::Init, item_categories })?,
        numbered!(UpdateItemQualities.item_qualities = [quality]),
        numbered!(UpdateItemReticles.item_reticle_configs = [reticle]),
        numbered!(UpdateItemSoundSets.item_sound_sets = [sounds]),
        Frames::of(&items)?,
    ]))
}

/// The groups, with those of their blocks that are defined. Packs without any get one that has only air, since it is
/// not known whether a client accepts an empty list.
fn block_groups(defined: &ClientRegistries) -> Result<Frames, EncodeError> {
    let mut groups = Vec::new();
    for (id, names) in defined.block_groups.entries() {
        let names = names.iter().filter(|name| defined.blocks.index(name).is_some()).cloned().collect();
        groups.push((id.0.clone(), p::BlockGroup { names: Some(names) }));
    }
    if groups.is_empty() {
        groups.push(("Air".into(), p::BlockGroup { names: Some(vec!["Empty".into()]) }));
    }
    Frames::of(&p::UpdateBlockGroups { r#type: UpdateType::Init, groups: Some(groups) })
}

fn empty_registries() -> Result<Frames, EncodeError> {
    let optional = empty! {
        UpdateBlockParticleSets.block_particle_sets
        UpdateBlockSets.block_sets
        UpdateTrails.trails
        UpdateParticleSystems.particle_systems
        UpdateParticleSpawners.particle_spawners
        UpdateItemPlayerAnimations.item_player_animations
        UpdateModelvfxs.model_vf_xs
        UpdateFieldcraftCategories.item_categories
        UpdateAmbienceFX.ambience_fx
        UpdateEntityUIComponents.components
        UpdateHitboxCollisionConfig.hitbox_collision_configs
        UpdateRepulsionConfig.repulsion_configs
        UpdateCameraShake.profiles
        UpdateSoundSets.sound_sets
        UpdateReverbEffects.effects
        UpdateEqualizerEffects.effects
        UpdateTagPatterns.patterns
        UpdateEmotes.emotes
        UpdateMusicContainers.music_containers
        UpdateAudioStates.audio_states
        UpdateConnectedBlockRuleSets.rule_sets
        UpdateMusicTransitions.music_transitions
        UpdateStingers.stingers
        UpdateBeamConfigs.beam_configs
        UpdateAbilityKeywords.ability_keywords
    };
    let decals = Frames::of(&p::UpdateBlockBreakingDecals::default())?;
    Ok(Frames::concat([optional, decals, Frames::of(&p::UpdateViewBobbing::default())?]))
}

/// The numbers of tags and groups. A reload keeps them, so that the packets of unchanged entries stay the same.
#[derive(Debug, Clone)]
pub(crate) struct TagNumbers {
    tags: NameNumbers,
    groups: NameNumbers,
}

impl Default for TagNumbers {
    fn default() -> Self {
        Self { tags: NameNumbers::from(MOVEMENT_TAG), groups: NameNumbers::from("") }
    }
}

impl TagNumbers {
    pub(crate) fn of_tag(&mut self, tag: &str) -> i32 {
        self.tags.number_of(tag)
    }

    pub(crate) fn of_tags(&mut self, tags: &[String]) -> Vec<i32> {
        self.tags.numbers_of(tags)
    }
}

/// Numbers names in the order in which they are met. The numbers only have to agree among the packets.
#[derive(Debug, Clone)]
struct NameNumbers(FxHashMap<Box<str>, i32>);

impl NameNumbers {
    fn from(zero: &str) -> Self {
        Self([(zero.into(), 0)].into_iter().collect())
    }

    fn number_of(&mut self, name: &str) -> i32 {
        let next = self.0.len() as i32;
        self.0.get(name).copied().unwrap_or_else(|| *self.0.entry(name.into()).or_insert(next))
    }

    fn numbers_of(&mut self, names: &[String]) -> Vec<i32> {
        names.iter().map(|name| self.number_of(name)).collect()
    }
}
