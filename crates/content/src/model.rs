//! The models of entities.

use std::sync::Arc;

use hylith_packs::AssetType;
use hylith_packs::form::{
    Form, Keys, any_list, between, boolean, choice, entries, float, integer, number, open_object, string,
};
use hylith_protocol::packets::{
    Animation, AnimationSet, CameraAxis, CameraNode, CameraSettings, DetailBox, Direction, EntityPart, Hitbox, Model,
    ModelAttachment, ModelParticle, ModelTrail, Phobia, Rangef,
};

use crate::loader::{Loader, variants, vector};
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
    /// The least scale that an NPC may be given at random.
    pub min_scale: f32,
    /// The greatest scale that an NPC may be given at random.
    pub max_scale: f32,
    /// The model as packets carry it.
    record: Arc<Model>,
    /// The record of the model that players with its phobia see instead. Many models may share one.
    phobia_record: Option<Arc<Model>>,
    attachment_sets: Vec<(String, Vec<AttachmentOption>)>,
}
named!(ModelAsset);

/// One option of a random attachment set.
#[derive(Debug, Clone, PartialEq)]
struct AttachmentOption {
    name: String,
    weight: f64,
    attachment: Option<ModelAttachment>,
}

impl ModelAsset {
    /// Whether the model has an animation set, such as `Despawn`.
    pub fn has_animation(&self, set: &str) -> bool {
        self.record.animation_sets.iter().flatten().any(|(name, _)| name == set)
    }

    /// How far its head turns from its body, in degrees: the ranges of yaw and of pitch, where the asset gives them.
    pub fn head_ranges(&self) -> [Option<[f32; 2]>; 2] {
        let Some(camera) = &self.record.camera else { return [None, None] };
        [&camera.yaw, &camera.pitch].map(|axis| axis.as_ref()?.angle_range.map(|range| [range.min, range.max]))
    }

    /// Picks one option by weight from each random attachment set, as pairs of set and option to save with the entity.
    /// `random` gives numbers from 0 up to 1.
    pub fn pick_attachments(&self, mut random: impl FnMut() -> f64) -> Vec<(String, String)> {
        let pick = |(set, choices): &(String, Vec<AttachmentOption>)| {
            let picked = crate::pick_weighted(choices, |choice| choice.weight, random());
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
        scale_model(&mut model, scale);
        model
    }

    /// If clients are not offered this model's file, takes the appearance of `stand_in`. The hitbox and eye height
    /// stay.
    pub(crate) fn fall_back_if_not_offered(&mut self, files: &CommonFiles, stand_in: &Model) {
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

fn scale_model(model: &mut Model, scale: f32) {
    let point = |point: &mut [f32; 3]| *point = point.map(|length| length * scale);
    let bounds = |Hitbox { min_x, min_y, min_z, max_x, max_y, max_z }: &mut Hitbox| {
        for length in [min_x, min_y, min_z, max_x, max_y, max_z] {
            *length *= scale;
        }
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
    if let Some(other) = &mut model.phobia_model {
        scale_model(other, scale);
    }
}

pub(crate) fn load(loader: &mut Loader<'_>, setup: &Setup) -> Registry<ModelAsset> {
    let models =
        loader.all(&AssetType::new("model", "Models").merging(&["AnimationSets"]), |id, keys| decode(id, keys, setup));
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
fn decode(id: &str, keys: &mut Keys<'_>, setup: &Setup) -> Option<(ModelAsset, Option<String>)> {
    let hitbox = keys.required("HitBox", Aabb::form(), "the box around the entity, measured from its feet");
    let [min_scale, max_scale] = [("MinScale", 0.95), ("MaxScale", 1.05)]
        .map(|(key, default)| keys.or(key, between(0.0, 1024.0), default, "a bound on an NPC's random scale") as f32);
    let [eye_height, crouch_offset, sitting_offset, sleeping_offset] =
        ["EyeHeight", "CrouchOffset", "SittingOffset", "SleepingOffset"]
            .map(|key| keys.or(key, float(), 0.0, "a height in blocks"));
    let appearance = keys.forgiving(|keys| appearance(keys, setup));
    let option = open_object(|keys| {
        let weight = keys.or("Weight", number(), 1.0, "its chance, relative to the others").max(0.0);
        Some((weight, attachment(keys)))
    });
    let options = entries(option).then(|_, options| {
        Some(
            options
                .into_iter()
                .map(|(name, (weight, attachment))| AttachmentOption { name, weight, attachment })
                .collect(),
        )
    });
    let attachment_sets =
        keys.or_default("RandomAttachmentSets", entries(options).forgiving(), "sets of attachments to pick one from");
    let phobia_model =
        keys.optional("PhobiaModelAssetId", string().forgiving(), "the model for players with its phobia");
    let record = Model {
        asset_id: Some(id.to_owned()),
        scale: 1.0,
        eye_height,
        crouch_offset,
        sitting_offset,
        sleeping_offset,
        hitbox: hitbox.map(Aabb::packet),
        ..appearance
    };
    let model = ModelAsset {
        name: id.to_owned(),
        hitbox: hitbox?,
        eye_height,
        min_scale: min_scale.min(max_scale),
        max_scale: min_scale.max(max_scale),
        attachment_sets,
        record: Arc::new(record),
        phobia_record: None,
    };
    Some((model, phobia_model))
}

/// The fields of a model that only clients use.
fn appearance(keys: &mut Keys<'_>, setup: &Setup) -> Model {
    let path = keys.optional("Model", string(), "the model's file");
    let texture_beside_model = || Some(format!("{}.png", path.as_ref()?.rsplit_once('.')?.0));
    let mut animation_sets = keys.or_default("AnimationSets", entries(animation_set(setup)), "its animations by name");
    for (name, set) in &mut animation_sets {
        set.id = Some(name.clone());
    }
    Model {
        texture: keys.optional("Texture", string(), "its texture").or_else(texture_beside_model),
        gradient_set: keys.optional("GradientSet", string(), "the set of gradients that colours it"),
        gradient_id: keys.optional("GradientId", string(), "the gradient in that set"),
        camera: keys.optional("Camera", open_object(camera), "how the camera follows it"),
        animation_sets: Some(animation_sets),
        attachments: Some(keys.or_default(
            "DefaultAttachments",
            any_list(open_object(attachment)),
            "the parts that it always has",
        )),
        particles: keys.optional("Particles", any_list(open_object(particle)), "its particle systems"),
        trails: keys.optional("Trails", any_list(open_object(trail)), "its trails"),
        light: keys.optional("Light", Light::form(), "the light that it gives").map(Light::packet),
        detail_boxes: keys.optional(
            "DetailBoxes",
            entries(any_list(open_object(detail_box))),
            "finer hitboxes by name",
        ),
        phobia: keys.or_default(
            "Phobia",
            variants!(Phobia: None Arachnophobia Ophidiophobia),
            "the phobia that it triggers",
        ),
        path,
        ..Default::default()
    }
}

fn camera(keys: &mut Keys<'_>) -> Option<CameraSettings> {
    let axis = open_object(|keys| {
        let nodes = any_list(variants!(CameraNode: None Head LShoulder RShoulder Belly));
        Some(CameraAxis {
            angle_range: keys.optional("AngleRange", range(), "how far it turns"),
            target_nodes: Some(keys.or_default("TargetNodes", nodes, "the nodes that turn with it")),
        })
    });
    Some(CameraSettings {
        position_offset: keys.optional("PositionOffset", vector(), "the camera's offset"),
        yaw: keys.optional("Yaw", &axis, "turning left and right"),
        pitch: keys.optional("Pitch", &axis, "turning up and down"),
    })
}

fn animation_set(setup: &Setup) -> impl Form<Value = AnimationSet> {
    open_object(|keys| {
        let animations = any_list(open_object(|keys| Some(animation(keys, setup))));
        let delay = keys.optional("NextAnimationDelay", range(), "the seconds between two animations");
        Some(AnimationSet {
            id: None,
            animations: Some(keys.or_default("Animations", animations, "the animations to pick from")),
            next_animation_delay: delay.or(Some(Rangef { min: 2.0, max: 10.0 })),
        })
    })
}

fn animation(keys: &mut Keys<'_>, setup: &Setup) -> Animation {
    let sound = string().then(|_, name| setup.sound_event(&name));
    Animation {
        name: keys.optional("Animation", string(), "the animation's file"),
        speed: keys.or("Speed", float(), 1.0, "its speed"),
        blending_duration: keys.or("BlendingDuration", float(), 0.2, "the seconds in which it fades in"),
        looping: keys.or("Looping", boolean(), true, "whether it repeats"),
        weight: keys.or("Weight", float(), 1.0, "its chance, relative to the others"),
        footstep_intervals: keys.or_default("FootstepIntervals", any_list(integer(0..=i32::MAX)), "when steps sound"),
        sound_event_index: keys.or_default("SoundEventId", sound, "its sound"),
        passive_loop_count: keys.or("PassiveLoopCount", integer(0..=i32::MAX), 1, "how often it plays when idle"),
    }
}

fn attachment(keys: &mut Keys<'_>) -> Option<ModelAttachment> {
    let model = keys.optional("Model", string(), "the attachment's model");
    let texture = keys.optional("Texture", string(), "its texture");
    let gradient_set = keys.optional("GradientSet", string(), "the set of gradients that colours it");
    let gradient_id = keys.optional("GradientId", string(), "the gradient in that set");
    Some(ModelAttachment { model: Some(model?), texture: Some(texture?), gradient_set, gradient_id })
}

fn detail_box(keys: &mut Keys<'_>) -> Option<DetailBox> {
    Some(DetailBox {
        offset: keys.or_default("Offset", vector(), "its offset"),
        r#box: keys.optional("Box", Aabb::form(), "its size").map(Aabb::packet),
    })
}

fn particle(keys: &mut Keys<'_>) -> Option<ModelParticle> {
    Some(ModelParticle {
        system_id: keys.optional("SystemId", string(), "the particle system"),
        scale: keys.or("Scale", float(), 1.0, "its scale"),
        color: keys.optional("Color", Color::form(), "its colour").map(Color::packet),
        target_entity_part: entity_part(keys),
        target_node_name: keys.optional("TargetNodeName", string(), "the node that it follows"),
        position_offset: keys.optional("PositionOffset", vector(), "its offset from there"),
        rotation_offset: keys.optional("RotationOffset", direction(), "its rotation"),
        detached_from_model: keys.or("DetachedFromModel", boolean(), false, "whether particles stay behind"),
        clear_particles_on_remove: keys.or("ClearParticlesOnRemove", boolean(), false, "whether they vanish with it"),
    })
}

fn trail(keys: &mut Keys<'_>) -> Option<ModelTrail> {
    Some(ModelTrail {
        trail_id: keys.optional("TrailId", string(), "the trail"),
        target_entity_part: entity_part(keys),
        target_node_name: keys.optional("TargetNodeName", string(), "the node that it follows"),
        position_offset: keys.optional("PositionOffset", vector(), "its offset from there"),
        rotation_offset: keys.optional("RotationOffset", direction(), "its rotation"),
        fixed_rotation: keys.or("FixedRotation", boolean(), false, "whether it ignores the node's rotation"),
    })
}

fn entity_part(keys: &mut Keys<'_>) -> EntityPart {
    /// The values of `TargetEntityPart`. `None` stands for the packet's default.
    const PARTS: &[(&str, Option<EntityPart>)] = &[
        ("Self", None),
        ("Entity", Some(EntityPart::Entity)),
        ("PrimaryItem", Some(EntityPart::PrimaryItem)),
        ("SecondaryItem", Some(EntityPart::SecondaryItem)),
    ];
    keys.or_default("TargetEntityPart", choice(PARTS), "the part that it is attached to").unwrap_or_default()
}

fn direction() -> impl Form<Value = Direction> {
    open_object(|keys| {
        let [yaw, pitch, roll] = ["Yaw", "Pitch", "Roll"].map(|key| keys.or(key, float(), 0.0, "an angle"));
        Some(Direction { yaw, pitch, roll })
    })
}

fn range() -> impl Form<Value = Rangef> {
    open_object(|keys| {
        let [min, max] = ["Min", "Max"].map(|key| keys.or(key, float(), 0.0, "one end of the range"));
        Some(Rangef { min, max })
    })
}
