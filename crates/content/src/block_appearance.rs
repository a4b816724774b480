//! A block's packet: its server-side properties, and its *appearance*, which is the keys that only clients use.

use hylith_packs::form::{Keys, any_list, boolean, float, integer, open_object};
use hylith_protocol::packets::{self, BlockTextures, ModelTexture, RandomRotation, ShaderType, ShadingMode, Tint};
use hylith_voxel::Opacity;

use crate::loader::{reference, variants};
use crate::registry::Registry;
use crate::setup::{CommonFiles, NONE};
use crate::{BlockType, Color, DrawType, Hitbox, Light, Material, VariantRotation};

/// The starter pack's texture for faces that have none.
const UNKNOWN_TEXTURE: &str = "BlockTextures/Unknown.png";
/// The starter pack's model for blocks that need one and have none.
const UNKNOWN_MODEL: &str = "Blocks/Starter/Cube.blockymodel";

/// On the wire each state of a block repeats the list of all states, so the size grows with the square of their number.
/// With more states than this, only the block itself is sent the list.
pub(crate) const MAX_REPEATED_STATES: usize = 256;

/// An appearance with defaults for every field that clients cannot do without.
pub(crate) fn plain() -> packets::BlockType {
    packets::BlockType {
        shader_effect: Some(vec![ShaderType::None]),
        model_texture: Some(vec![ModelTexture { texture: Some(UNKNOWN_TEXTURE.into()), weight: 1.0 }]),
        model_scale: 1.0,
        model_animation_speed: 1.0,
        cube_textures: Some(plain_textures()),
        tint: Some(tint([-1; 6])),
        biome_tint: Some(tint([0; 6])),
        movement_settings: packets::BlockMovementSettings {
            climb_up_speed_multiplier: 1.0,
            climb_down_speed_multiplier: 1.0,
            climb_lateral_speed_multiplier: 1.0,
            drag: 0.82,
            friction: 0.18,
            terminal_velocity_modifier: 1.0,
            horizontal_speed_multiplier: 1.0,
            jump_force_multiplier: 1.0,
            ..Default::default()
        },
        interactions: Some(Vec::new()),
        transition_to_tag: NONE,
        ..Default::default()
    }
}

pub(crate) fn decode(
    keys: &mut Keys<'_>,
    hitbox: u32,
    hitboxes: &Registry<Hitbox>,
    files: &CommonFiles,
) -> packets::BlockType {
    let plain = plain();
    let model_texture = open_object(|keys| {
        let weight = weight(keys);
        Some(ModelTexture { texture: Some(keys.optional("Texture", files.form(), "the texture")?), weight })
    });
    let mut model_textures = keys.or_default("CustomModelTexture", any_list(model_texture), "the model's textures");
    normalize_weights(&mut model_textures, |entry| &mut entry.weight);
    let shading = variants!(ShadingMode: Standard Flat Fullbright Reflective);
    let random_rotation = variants!(RandomRotation: None YawPitchRollStep1 YawStep1 YawStep1XZ YawStep90);
    let is_climbable = keys.nested("MovementSettings", "how it affects movement", |keys| {
        keys.or("IsClimbable", boolean(), false, "whether players can climb it")
    });
    let interaction_hitbox =
        keys.or("InteractionHitboxType", reference("hitbox", hitboxes), hitbox, "the shape that players aim at");
    packets::BlockType {
        shader_effect: Some(effects(keys)),
        interaction_hitbox: interaction_hitbox as i32,
        model: keys.optional("CustomModel", files.form(), "its model"),
        model_texture: if model_textures.is_empty() { plain.model_texture } else { Some(model_textures) },
        model_scale: keys.or("CustomModelScale", float(), 1.0, "the model's scale"),
        model_animation: keys.optional("CustomModelAnimation", files.form(), "the model's animation"),
        looping: keys.or("Looping", boolean(), false, "whether the animation repeats"),
        requires_alpha_blending: keys.or("RequiresAlphaBlending", boolean(), false, "whether it is see-through"),
        cube_textures: Some(textures(keys, files)),
        cube_side_mask_texture: keys.optional("TextureSideMask", files.form(), "a texture laid over its sides"),
        cube_shading_mode: keys.or_default("CubeShadingMode", shading, "how it is lit"),
        random_rotation: keys.or_default("RandomRotation", random_rotation, "how clients vary its rotation"),
        tint: Some(color_tints(keys)),
        biome_tint: Some(biome_tints(keys)),
        movement_settings: packets::BlockMovementSettings { is_climbable, ..plain.movement_settings },
        ..plain
    }
}

/// The colour that each face is multiplied by, as ARGB. The default -1 is white.
fn color_tints(keys: &mut Keys<'_>) -> Tint {
    let mut first_color = |key| {
        let colors = keys.optional(key, any_list(Color::form()), "colours, of which the first is used")?;
        Some(colors.first()?.argb() as i32)
    };
    let all_faces = first_color("Tint").unwrap_or(-1);
    let faces = ["TintUp", "TintDown", "TintSouth", "TintNorth", "TintWest", "TintEast"];
    tint(faces.map(|key| first_color(key).unwrap_or(all_faces)))
}

/// How strongly each face takes on the column's tint, in percent.
fn biome_tints(keys: &mut Keys<'_>) -> Tint {
    let mut percent = |key, default| keys.or(key, integer(0..=i32::MAX), default, "the strength of the biome's tint");
    let all_faces = percent("BiomeTint", 0);
    let faces = ["BiomeTintUp", "BiomeTintDown", "BiomeTintSouth", "BiomeTintNorth", "BiomeTintWest", "BiomeTintEast"];
    tint(faces.map(|key| percent(key, all_faces)))
}

/// Builds a block's packet from its appearance and its server-side properties.
pub(crate) fn packet(
    block: &BlockType,
    appearance: packets::BlockType,
    group: i32,
    tags: Vec<i32>,
    has_item: bool,
) -> packets::BlockType {
    let is_state = block.name.starts_with('*');
    let states: &[_] = if is_state && block.states.len() > MAX_REPEATED_STATES { &[] } else { &block.states };
    let needs_model = matches!(block.draw_type, DrawType::Model | DrawType::CubeWithModel);
    packets::BlockType {
        name: Some(block.name.clone()),
        unknown: block.name == "Unknown",
        draw_type: match block.draw_type {
            DrawType::Empty => packets::DrawType::Empty,
            DrawType::GizmoCube => packets::DrawType::GizmoCube,
            DrawType::Cube => packets::DrawType::Cube,
            DrawType::Model => packets::DrawType::Model,
            DrawType::CubeWithModel => packets::DrawType::CubeWithModel,
        },
        material: match block.material {
            Material::Empty => packets::BlockMaterial::Empty,
            Material::Solid => packets::BlockMaterial::Solid,
        },
        opacity: opacity(block.opacity),
        hitbox: block.hitbox.0 as i32,
        model: appearance.model.or_else(|| needs_model.then(|| UNKNOWN_MODEL.into())),
        variant_rotation: match block.variant_rotation {
            VariantRotation::None => packets::VariantRotation::None,
            VariantRotation::Wall => packets::VariantRotation::Wall,
            VariantRotation::UpDown => packets::VariantRotation::UpDown,
            VariantRotation::Pipe => packets::VariantRotation::Pipe,
            VariantRotation::DoublePipe => packets::VariantRotation::DoublePipe,
            VariantRotation::Nesw => packets::VariantRotation::NESW,
            VariantRotation::UpDownNesw => packets::VariantRotation::UpDownNESW,
            VariantRotation::All => packets::VariantRotation::All,
        },
        particle_color: block.color.map(Color::packet),
        light: block.light.map(Light::packet),
        group,
        states: Some(states.iter().map(|(state, id)| (state.clone(), id.0 as i32)).collect()),
        tag_indexes: Some(tags),
        interactions: Some(block.interactions.all().to_vec()),
        item: if has_item { block.rules.item.clone() } else { None },
        ..appearance
    }
}

pub(crate) fn opacity(opacity: Opacity) -> packets::Opacity {
    match opacity {
        Opacity::Semitransparent => packets::Opacity::Semitransparent,
        Opacity::Cutout => packets::Opacity::Cutout,
        Opacity::Transparent => packets::Opacity::Transparent,
        _ => packets::Opacity::Solid,
    }
}

pub(crate) fn effects(keys: &mut Keys<'_>) -> Vec<ShaderType> {
    let effect = variants!(ShaderType: None Wind WindAttached WindRandom WindFractal Ice Water Lava Slime Ripple);
    let effects = keys.or_default("Effect", any_list(effect), "its shader effects");
    if effects.is_empty() { vec![ShaderType::None] } else { effects }
}

pub(crate) fn textures(keys: &mut Keys<'_>, files: &CommonFiles) -> Vec<BlockTextures> {
    let variant = open_object(|keys| {
        // A face takes the first texture that is given: its own, its group's, or the one for all faces.
        let mut face = |own, group| {
            let given = [own, group, "All"].map(|key| keys.optional(key, files.form(), "the texture of these faces"));
            Some(given.into_iter().flatten().next().unwrap_or_else(|| UNKNOWN_TEXTURE.into()))
        };
        Some(BlockTextures {
            top: face("Up", "UpDown"),
            bottom: face("Down", "UpDown"),
            front: face("South", "Sides"),
            back: face("North", "Sides"),
            left: face("West", "Sides"),
            right: face("East", "Sides"),
            weight: weight(keys),
        })
    });
    let mut variants = keys.or_default("Textures", any_list(variant), "sets of textures, of which clients pick one");
    normalize_weights(&mut variants, |variant| &mut variant.weight);
    if variants.is_empty() { plain_textures() } else { variants }
}

pub(crate) fn plain_textures() -> Vec<BlockTextures> {
    let [top, bottom, front, back, left, right] = [(); 6].map(|()| Some(UNKNOWN_TEXTURE.to_owned()));
    vec![BlockTextures { top, bottom, front, back, left, right, weight: 1.0 }]
}

fn weight(keys: &mut Keys<'_>) -> f32 {
    keys.or("Weight", float(), 1.0, "its chance, relative to the others").clamp(1e-6, 1e6)
}

/// Scales weights so that they add up to 1.
fn normalize_weights<T>(list: &mut [T], weight: impl Fn(&mut T) -> &mut f32) {
    let total: f32 = list.iter_mut().map(|entry| *weight(entry)).sum();
    for entry in list {
        *weight(entry) /= total;
    }
}

fn tint([top, bottom, front, back, left, right]: [i32; 6]) -> Tint {
    Tint { top, bottom, front, back, left, right }
}
