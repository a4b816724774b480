//! What clients are told about a block: its properties, and the keys that only they use.

use hylith_packs::{Diagnostic, Field};
use hylith_protocol::packets::{self, BlockTextures, ModelTexture, RandomRotation, ShaderType, ShadingMode, Tint};
use hylith_voxel::Opacity;

use crate::loading::{choice, reference};
use crate::registry::Registry;
use crate::setup::{CommonFiles, NONE};
use crate::{BlockType, Color, DrawType, Hitbox, Light, Material, VariantRotation};

// The starter pack has both of these.
const UNKNOWN_TEXTURE: &str = "BlockTextures/Unknown.png";
const UNKNOWN_MODEL: &str = "Blocks/Starter/Cube.blockymodel";

/// On the wire each state of a block repeats the list of all states, so the size grows with the square of their number.
/// With more states than this, only the block itself is sent the list.
pub(crate) const MAX_REPEATED_STATES: usize = 256;

/// A look in which every field that clients cannot do without has its default.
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
    block: Field<'_>,
    hitbox: u32,
    hitboxes: &Registry<Hitbox>,
    files: &CommonFiles,
) -> packets::BlockType {
    let plain = plain();
    let model_textures: Vec<_> = (block.get("CustomModelTexture").items())
        .filter_map(|entry| {
            Some(ModelTexture { texture: Some(path(entry.get("Texture"), files)?), weight: weight(entry) })
        })
        .collect();
    let first_color = |key| block.get(key).items().next().and_then(Color::decode).map(|color| color.argb() as i32);
    let percent = |key| block.get(key).int(0..=i32::MAX);
    let tints = ["TintUp", "TintDown", "TintSouth", "TintNorth", "TintWest", "TintEast"];
    let biome_tints =
        ["BiomeTintUp", "BiomeTintDown", "BiomeTintSouth", "BiomeTintNorth", "BiomeTintWest", "BiomeTintEast"];
    let (any_tint, any_biome_tint) = (first_color("Tint").unwrap_or(-1), percent("BiomeTint").unwrap_or(0));
    let turning = block.get("RandomRotation");
    packets::BlockType {
        shader_effect: Some(effects(block)),
        interaction_hitbox: reference(block.get("InteractionHitboxType"), "hitbox", hitboxes).unwrap_or(hitbox) as i32,
        model: path(block.get("CustomModel"), files),
        model_texture: Some(shares(model_textures, |entry| &mut entry.weight))
            .filter(|list| !list.is_empty())
            .or(plain.model_texture),
        model_scale: block.get("CustomModelScale").f32().unwrap_or(1.0),
        model_animation: path(block.get("CustomModelAnimation"), files),
        looping: block.get("Looping").bool().unwrap_or(false),
        requires_alpha_blending: block.get("RequiresAlphaBlending").bool().unwrap_or(false),
        cube_textures: Some(textures(block, files)),
        cube_side_mask_texture: path(block.get("TextureSideMask"), files),
        cube_shading_mode: choice!(block.get("CubeShadingMode"), ShadingMode: Standard Flat Fullbright Reflective)
            .unwrap_or_default(),
        random_rotation: choice!(turning, RandomRotation: None YawPitchRollStep1 YawStep1 YawStep1XZ YawStep90)
            .unwrap_or_default(),
        tint: Some(tint(tints.map(|key| first_color(key).unwrap_or(any_tint)))),
        biome_tint: Some(tint(biome_tints.map(|key| percent(key).unwrap_or(any_biome_tint)))),
        movement_settings: packets::BlockMovementSettings {
            is_climbable: block.get("MovementSettings").get("IsClimbable").bool().unwrap_or(false),
            ..plain.movement_settings
        },
        ..plain
    }
}

/// Completes a look with the block's properties.
pub(crate) fn packet(block: &BlockType, look: packets::BlockType, group: i32, tags: Vec<i32>) -> packets::BlockType {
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
        model: look.model.or_else(|| needs_model.then(|| UNKNOWN_MODEL.into())),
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
        ..look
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

pub(crate) fn effects(asset: Field<'_>) -> Vec<ShaderType> {
    let effect = |item: Field<'_>| choice!(item, ShaderType: None Wind WindAttached WindRandom WindFractal Ice Water Lava Slime Ripple);
    let effects: Vec<_> = asset.get("Effect").items().filter_map(effect).collect();
    if effects.is_empty() { vec![ShaderType::None] } else { effects }
}

pub(crate) fn textures(asset: Field<'_>, files: &CommonFiles) -> Vec<BlockTextures> {
    let variant = |entry: Field<'_>| {
        let face = |keys: [&'static str; 2]| {
            let named = keys.into_iter().chain(["All"]).find_map(|key| path(entry.get(key), files));
            Some(named.unwrap_or_else(|| UNKNOWN_TEXTURE.into()))
        };
        BlockTextures {
            top: face(["Up", "UpDown"]),
            bottom: face(["Down", "UpDown"]),
            front: face(["South", "Sides"]),
            back: face(["North", "Sides"]),
            left: face(["West", "Sides"]),
            right: face(["East", "Sides"]),
            weight: weight(entry),
        }
    };
    let variants: Vec<_> = asset.get("Textures").items().map(variant).collect();
    if variants.is_empty() { plain_textures() } else { shares(variants, |variant| &mut variant.weight) }
}

pub(crate) fn plain_textures() -> Vec<BlockTextures> {
    let [top, bottom, front, back, left, right] = [(); 6].map(|()| Some(UNKNOWN_TEXTURE.to_owned()));
    vec![BlockTextures { top, bottom, front, back, left, right, weight: 1.0 }]
}

/// The name under which clients know the file that a field refers to. They have no file that is not on the list.
pub(crate) fn path(field: Field<'_>, files: &CommonFiles) -> Option<String> {
    let path = field.str().filter(|path| !path.is_empty())?;
    let found = files.named(path).map(|file| file.name().to_owned());
    if found.is_none() {
        let finding = Diagnostic::error("missing-file", format!("no pack has the file `Common/{path}`"));
        field.report(finding.about_absent("file", path));
    }
    found
}

fn weight(entry: Field<'_>) -> f32 {
    entry.get("Weight").f32().unwrap_or(1.0).clamp(1e-6, 1e6)
}

/// Scales weights so that they add up to 1.
fn shares<T>(mut list: Vec<T>, weight: impl Fn(&mut T) -> &mut f32) -> Vec<T> {
    let total: f32 = list.iter_mut().map(|entry| *weight(entry)).sum();
    list.iter_mut().for_each(|entry| *weight(entry) /= total);
    list
}

fn tint([top, bottom, front, back, left, right]: [i32; 6]) -> Tint {
    Tint { top, bottom, front, back, left, right }
}
