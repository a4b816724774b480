//! The models of entities.

use std::sync::Arc;

use hylith_packs::{AssetType, Diagnostic, Field};
use hylith_protocol::packets::{
    Animation, AnimationSet, CameraAxis, CameraNode, CameraSettings, DetailBox, Direction, EntityPart, Hitbox, Model,
    ModelAttachment, ModelParticle, ModelTrail, Phobia, Rangef,
};

use crate::loading::{Loading, choice, text, vector};
use crate::registry::{Registry, named};
use crate::setup::CommonFiles;
use crate::{Aabb, Color, Light, Setup};

/// An entity's size and looks, at scale 1.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct ModelAsset {
    /// The asset's id.
    pub name: String,
    /// The box around the entity, measured from its feet.
    pub hitbox: Aabb,
    /// The height of its eyes.
    pub eye_height: f32,
    /// The least scale that an NPC may draw.
    pub min_scale: f32,
    /// The greatest scale that an NPC may draw.
    pub max_scale: f32,
    record: Arc<Model>,
    /// The record of the model that players with its phobia see instead. Many models may share one.
    phobia_record: Option<Arc<Model>>,
    attachment_sets: Vec<(String, Vec<Choice>)>,
}
named!(ModelAsset);

/// One option of a random attachment set.
#[derive(Debug, Clone, PartialEq)]
struct Choice {
    name: String,
    weight: f64,
    attachment: Option<ModelAttachment>,
}

impl ModelAsset {
    /// Whether the model has an animation set, such as `Despawn`.
    pub fn has_animation(&self, set: &str) -> bool {
        self.record.animation_sets.iter().flatten().any(|(name, _)| name == set)
    }

    /// Picks one option by weight from each random attachment set, as pairs of set and option to save with the entity.
    /// `random` gives numbers from 0 up to 1.
    pub fn pick_attachments(&self, mut random: impl FnMut() -> f64) -> Vec<(String, String)> {
        let pick = |(set, choices): &(String, Vec<Choice>)| {
            let mut rest = random() * choices.iter().map(|choice| choice.weight).sum::<f64>();
            let picked = choices.iter().find(|choice| {
                rest -= choice.weight;
                rest < 0.0
            });
            Some((set.clone(), picked?.name.clone()))
        };
        self.attachment_sets.iter().filter_map(pick).collect()
    }

    /// The whole record that clients are sent for an entity of this scale and with these picks.
    pub fn record(&self, scale: f32, picks: &[(String, String)]) -> Model {
        let mut model = Model::clone(&self.record);
        model.phobia_model = self.phobia_record.as_deref().cloned().map(Box::new);
        let picked = picks.iter().filter_map(|(set, option)| {
            let (_, choices) = self.attachment_sets.iter().find(|(name, _)| name == set)?;
            choices.iter().find(|choice| choice.name == *option)?.attachment.clone()
        });
        let attachments: Vec<_> = model.attachments.take().into_iter().flatten().chain(picked).collect();
        model.attachments = (!attachments.is_empty()).then_some(attachments);
        resize(&mut model, scale);
        model
    }

    /// Takes the looks of `stand_in` if clients are not offered this model's file. Its size stays.
    pub(crate) fn keep_to(&mut self, files: &CommonFiles, stand_in: &Model) {
        let is_offered = |model: &Model| model.path.as_deref().is_none_or(|path| files.named(path).is_some());
        if !is_offered(&self.record) {
            let Model { asset_id, hitbox, eye_height, .. } = Arc::unwrap_or_clone(std::mem::take(&mut self.record));
            self.record = Arc::new(Model { asset_id, hitbox, eye_height, detail_boxes: None, ..stand_in.clone() });
            self.phobia_record = None;
            self.attachment_sets.clear();
        }
        self.phobia_record.take_if(|other| !is_offered(other));
    }
}

fn resize(model: &mut Model, scale: f32) {
    let point = |point: &mut [f32; 3]| *point = point.map(|length| length * scale);
    let bounds = |Hitbox { min_x, min_y, min_z, max_x, max_y, max_z }: &mut Hitbox| {
        [min_x, min_y, min_z, max_x, max_y, max_z].into_iter().for_each(|length| *length *= scale);
    };
    model.scale = scale;
    for length in
        [&mut model.eye_height, &mut model.crouch_offset, &mut model.sitting_offset, &mut model.sleeping_offset]
    {
        *length *= scale;
    }
    model.hitbox.iter_mut().for_each(bounds);
    for detail in model.detail_boxes.iter_mut().flatten().flat_map(|(_, boxes)| boxes) {
        point(&mut detail.offset);
        detail.r#box.iter_mut().for_each(bounds);
    }
    model.camera.iter_mut().flat_map(|camera| &mut camera.position_offset).for_each(point);
    model.particles.iter_mut().flatten().flat_map(|particle| &mut particle.position_offset).for_each(point);
    model.trails.iter_mut().flatten().flat_map(|trail| &mut trail.position_offset).for_each(point);
    model.phobia_model.iter_mut().for_each(|other| resize(other, scale));
}

pub(crate) fn load(loading: &mut Loading<'_>, setup: &Setup) -> Registry<ModelAsset> {
    let models = loading
        .all(&AssetType::new("model", "Models").merging(&["AnimationSets"]), |id, asset| decode(id, asset, setup));
    let models = Registry::new([], models);
    let stand_ins: Vec<_> = (models.entries().iter())
        .map(|(_, stand_in)| Some(models.by_name(stand_in.as_deref()?)?.0.record.clone()))
        .collect();
    let linked = models.into_entries().into_iter().zip(stand_ins).map(|((mut model, _), stand_in)| {
        model.phobia_record = stand_in;
        model
    });
    Registry::new([], linked)
}

/// A model, and the id of the one that players with its phobia see instead.
fn decode(id: &str, asset: Field<'_>, setup: &Setup) -> Option<(ModelAsset, Option<String>)> {
    let hitbox = Aabb::decode(asset.get("HitBox").required());
    let length = |key| asset.get(key).f32().unwrap_or(0.0);
    let scale = |key, default| {
        let scale = asset.get(key).f32().unwrap_or(default);
        if !(0.0..=1024.0).contains(&scale) {
            asset.get(key).report(Diagnostic::error("out-of-range", format!("`{key}` must be from 0 to 1024")));
        }
        scale
    };
    let (min_scale, max_scale) = (scale("MinScale", 0.95), scale("MaxScale", 1.05));
    let look = asset.forgiving();
    let path = text(look.get("Model"));
    let beside_model = || Some(format!("{}.png", path.as_ref()?.rsplit_once('.')?.0));
    let record = Model {
        asset_id: Some(id.to_owned()),
        texture: text(look.get("Texture")).or_else(beside_model),
        gradient_set: text(look.get("GradientSet")),
        gradient_id: text(look.get("GradientId")),
        camera: look.get("Camera").present().map(camera),
        scale: 1.0,
        eye_height: length("EyeHeight"),
        crouch_offset: length("CrouchOffset"),
        sitting_offset: length("SittingOffset"),
        sleeping_offset: length("SleepingOffset"),
        animation_sets: Some(map(look.get("AnimationSets"), |name, set| animation_set(name, set, setup))),
        attachments: Some(look.get("DefaultAttachments").items().filter_map(attachment).collect()),
        hitbox: hitbox.map(Aabb::packet),
        particles: look.get("Particles").present().map(|list| list.items().map(particle).collect()),
        trails: look.get("Trails").present().map(|list| list.items().map(trail).collect()),
        light: Light::decode(look.get("Light")).map(Light::packet),
        detail_boxes: look
            .get("DetailBoxes")
            .present()
            .map(|boxes| map(boxes, |_, list| list.items().map(detail_box).collect())),
        phobia: choice!(look.get("Phobia"), Phobia: None Arachnophobia Ophidiophobia).unwrap_or_default(),
        phobia_model: None,
        path,
    };
    let choice = |(name, option): (&str, Field<'_>)| Choice {
        name: name.to_owned(),
        weight: option.get("Weight").f64().unwrap_or(1.0).max(0.0),
        attachment: attachment(option),
    };
    let model = ModelAsset {
        name: id.to_owned(),
        hitbox: hitbox?,
        eye_height: record.eye_height,
        min_scale: min_scale.min(max_scale),
        max_scale: min_scale.max(max_scale),
        attachment_sets: map(look.get("RandomAttachmentSets"), |_, set| set.entries().map(choice).collect()),
        record: Arc::new(record),
        phobia_record: None,
    };
    Some((model, text(look.get("PhobiaModelAssetId"))))
}

/// The members of an object that are not `null`.
fn map<T>(field: Field<'_>, decode: impl Fn(&str, Field<'_>) -> T) -> Vec<(String, T)> {
    let present = field.entries().filter(|(_, value)| value.is_present());
    present.map(|(name, value)| (name.to_owned(), decode(name, value))).collect()
}

fn camera(field: Field<'_>) -> CameraSettings {
    let node = |node: Field<'_>| choice!(node, CameraNode: None Head LShoulder RShoulder Belly);
    let axis = |key| {
        field.get(key).present().map(|axis| CameraAxis {
            angle_range: range(axis.get("AngleRange")),
            target_nodes: Some(axis.get("TargetNodes").items().filter_map(node).collect()),
        })
    };
    CameraSettings { position_offset: vector(field.get("PositionOffset")), yaw: axis("Yaw"), pitch: axis("Pitch") }
}

fn animation_set(name: &str, set: Field<'_>, setup: &Setup) -> AnimationSet {
    let animation = |entry: Field<'_>| Animation {
        name: text(entry.get("Animation")),
        speed: entry.get("Speed").f32().unwrap_or(1.0),
        blending_duration: entry.get("BlendingDuration").f32().unwrap_or(0.2),
        looping: entry.get("Looping").bool().unwrap_or(true),
        weight: entry.get("Weight").f32().unwrap_or(1.0),
        footstep_intervals: entry.get("FootstepIntervals").items().filter_map(|at| at.int(0..=i32::MAX)).collect(),
        sound_event_index: entry.get("SoundEventId").str().and_then(|name| setup.sound_event(name)).unwrap_or(0),
        passive_loop_count: entry.get("PassiveLoopCount").int(0..=i32::MAX).unwrap_or(1),
    };
    AnimationSet {
        id: Some(name.to_owned()),
        animations: Some(set.get("Animations").items().map(animation).collect()),
        next_animation_delay: range(set.get("NextAnimationDelay")).or(Some(Rangef { min: 2.0, max: 10.0 })),
    }
}

fn attachment(field: Field<'_>) -> Option<ModelAttachment> {
    Some(ModelAttachment {
        model: Some(text(field.get("Model"))?),
        texture: Some(text(field.get("Texture"))?),
        gradient_set: text(field.get("GradientSet")),
        gradient_id: text(field.get("GradientId")),
    })
}

fn detail_box(field: Field<'_>) -> DetailBox {
    DetailBox {
        offset: vector(field.get("Offset")).unwrap_or_default(),
        r#box: Aabb::decode(field.get("Box")).map(Aabb::packet),
    }
}

fn particle(field: Field<'_>) -> ModelParticle {
    ModelParticle {
        system_id: text(field.get("SystemId")),
        scale: field.get("Scale").f32().unwrap_or(1.0),
        color: Color::decode(field.get("Color")).map(Color::packet),
        target_entity_part: entity_part(field),
        target_node_name: text(field.get("TargetNodeName")),
        position_offset: vector(field.get("PositionOffset")),
        rotation_offset: direction(field.get("RotationOffset")),
        detached_from_model: field.get("DetachedFromModel").bool().unwrap_or(false),
        clear_particles_on_remove: field.get("ClearParticlesOnRemove").bool().unwrap_or(false),
    }
}

fn trail(field: Field<'_>) -> ModelTrail {
    ModelTrail {
        trail_id: text(field.get("TrailId")),
        target_entity_part: entity_part(field),
        target_node_name: text(field.get("TargetNodeName")),
        position_offset: vector(field.get("PositionOffset")),
        rotation_offset: direction(field.get("RotationOffset")),
        fixed_rotation: field.get("FixedRotation").bool().unwrap_or(false),
    }
}

fn entity_part(field: Field<'_>) -> EntityPart {
    let parts = [
        ("Self", EntityPart::default()),
        ("Entity", EntityPart::Entity),
        ("PrimaryItem", EntityPart::PrimaryItem),
        ("SecondaryItem", EntityPart::SecondaryItem),
    ];
    field.get("TargetEntityPart").choice(&parts).unwrap_or_default()
}

fn direction(field: Field<'_>) -> Option<Direction> {
    let [yaw, pitch, roll] =
        field.present().map(|field| ["Yaw", "Pitch", "Roll"].map(|key| field.get(key).f32().unwrap_or(0.0)))?;
    Some(Direction { yaw, pitch, roll })
}

fn range(field: Field<'_>) -> Option<Rangef> {
    let [min, max] = field.present().map(|field| ["Min", "Max"].map(|key| field.get(key).f32().unwrap_or(0.0)))?;
    Some(Rangef { min, max })
}
