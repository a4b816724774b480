//! Fluid types.

use hylith_packs::form::{Form, Keys, boolean, entries, float, integer, open_object, string, tags};
use hylith_packs::{AssetType, Diagnostic};
use hylith_protocol::packets::{self, FluidDrawType, ShaderType};
use hylith_voxel::Opacity;

use crate::loader::Loader;
use crate::registry::{Registry, named};
use crate::setup::CommonFiles;
use crate::{Color, Light, Roots, block, block_appearance};

/// What the server knows about a fluid. A source and its flowing form are two types.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct FluidType {
    /// The name under which it is saved.
    pub name: String,
    /// The level at which a cell is full, 0 to 15.
    pub max_level: u8,
    /// How clients let light through it.
    pub opacity: Opacity,
    /// The light that it gives.
    pub light: Option<Light>,
    /// The damage that it does to what is in it.
    pub damage: i32,
    /// Its `ParticleColor`, which stands for it on a map.
    pub color: Option<Color>,
    /// Its tags, sorted.
    pub tags: Vec<String>,
    /// How it flows. A fluid without a `Ticker` stands still.
    pub ticker: Option<FluidTicker>,
    /// The roots for entering it, staying in it and leaving it.
    pub interactions: Roots,
    /// Whether it stands in for a stored name that no pack defines.
    pub is_placeholder: bool,
}
named!(FluidType);

/// The rules by which a fluid flows.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct FluidTicker {
    /// Its `Type`, which is `Default` for water and lava.
    pub kind: String,
    /// The seconds between steps, above 0 and at most 3,600.
    pub seconds_per_step: f32,
    /// Whether it drains when nothing feeds it. A source does not.
    pub can_demote: bool,
    /// The name of the fluid that it spreads as, if that is not itself.
    pub spread_fluid: Option<String>,
    /// The name of the source that feeds it.
    pub supported_by: Option<String>,
    /// What happens when it flows into other fluids.
    pub collisions: Vec<FluidCollision>,
}

/// What becomes of a cell of another fluid when a fluid flows into it.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct FluidCollision {
    /// The name of the other fluid.
    pub fluid: String,
    /// The name of the block that the cell becomes.
    pub block: Option<String>,
    /// Whether the arriving fluid then takes the cell.
    pub places_fluid: bool,
}

impl FluidTicker {
    fn decode(keys: &mut Keys<'_>) -> Option<Self> {
        let rate = float().then(|field, seconds| {
            if seconds <= 0.0 || seconds > 3600.0 {
                field.report(Diagnostic::error("out-of-range", "`FlowRate` must be above 0 and at most 3600 seconds"));
                return None;
            }
            Some(seconds)
        });
        let outcome = open_object(|keys| {
            let block = keys.optional("BlockToPlace", string(), "the block that the cell becomes");
            Some((block, keys.or("PlaceFluid", boolean(), false, "whether the arriving fluid takes the cell")))
        });
        let collisions = keys.or_default("Collisions", entries(outcome), "what happens when it meets each other fluid");
        let collision = |(fluid, (block, places_fluid))| FluidCollision { fluid, block, places_fluid };
        Some(Self {
            kind: keys.or("Type", string(), "Default".into(), "the kind of flow"),
            seconds_per_step: keys.or("FlowRate", rate, 0.5, "the seconds between steps"),
            can_demote: keys.or("CanDemote", boolean(), true, "whether it drains when nothing feeds it"),
            spread_fluid: keys.optional("SpreadFluid", string(), "the fluid that it spreads as"),
            supported_by: keys.optional("SupportedBy", string(), "the source that feeds it"),
            collisions: collisions.into_iter().map(collision).collect(),
        })
    }
}

impl FluidType {
    /// Whether the fluid has a tag such as `Water` or `Fluid=Water`.
    pub fn has_tag(&self, tag: &str) -> bool {
        self.tags.iter().any(|own| own == tag)
    }

    pub(crate) fn plain(name: &str, max_level: u8) -> Self {
        Self {
            name: name.to_owned(),
            max_level,
            opacity: Opacity::Transparent,
            light: None,
            damage: 0,
            color: None,
            tags: Vec::new(),
            ticker: None,
            interactions: Roots::default(),
            is_placeholder: false,
        }
    }

    /// Builds the fluid's packet from its appearance and its server-side properties.
    pub(crate) fn packet(&self, appearance: packets::Fluid, tags: Vec<i32>) -> packets::Fluid {
        packets::Fluid {
            id: Some(self.name.clone()),
            max_fluid_level: self.max_level.into(),
            opacity: block_appearance::opacity(self.opacity),
            light: self.light.map(Light::packet),
            particle_color: self.color.map(Color::packet),
            tag_indexes: Some(tags),
            ..appearance
        }
    }
}

pub(crate) fn default_appearance() -> packets::Fluid {
    packets::Fluid {
        cube_textures: Some(block_appearance::plain_textures()),
        requires_alpha_blending: true,
        shader_effect: Some(vec![ShaderType::None]),
        draw_type: FluidDrawType::Liquid,
        ..Default::default()
    }
}

pub(crate) fn load(loader: &mut Loader<'_>, files: &CommonFiles) -> Registry<(FluidType, packets::Fluid)> {
    let fixed = [
        (FluidType::plain("Empty", 0), packets::Fluid { draw_type: FluidDrawType::None, ..default_appearance() }),
        (FluidType::plain("Unknown", 8), default_appearance()),
    ];
    let kind = AssetType::new("fluid", "Item/Block/Fluids")
        .merging(&["Light", "Ticker"])
        .with_built_in("Empty", r#"{"MaxFluidLevel": 0}"#)
        .with_built_in("Unknown", "{}");
    Registry::new(
        fixed,
        loader.all(&kind, |id, keys| Some((decode(id, keys), keys.forgiving(|keys| appearance(keys, files))))),
    )
}

fn decode(id: &str, keys: &mut Keys<'_>) -> FluidType {
    FluidType {
        name: id.to_owned(),
        max_level: keys.or("MaxFluidLevel", integer(0..=15), 8, "the level at which a cell is full"),
        opacity: block::opacity(keys),
        light: keys.optional("Light", Light::form(), "the light that it gives"),
        damage: keys.or("DamageToEntities", integer(i32::MIN..=i32::MAX), 0, "the damage to what is in it"),
        color: keys.optional("ParticleColor", Color::form().forgiving(), "its colour on a map"),
        tags: keys.or_default("Tags", tags(), "free labels"),
        ticker: keys.optional("Ticker", open_object(FluidTicker::decode).forgiving(), "how it flows"),
        interactions: Roots::unlinked(keys.field().value()),
        is_placeholder: false,
    }
}

fn appearance(keys: &mut Keys<'_>, files: &CommonFiles) -> packets::Fluid {
    packets::Fluid {
        cube_textures: Some(block_appearance::textures(keys, files)),
        requires_alpha_blending: keys.or("RequiresAlphaBlending", boolean(), true, "whether it is see-through"),
        shader_effect: Some(block_appearance::effects(keys)),
        ..default_appearance()
    }
}
