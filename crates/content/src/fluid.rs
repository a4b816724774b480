//! Fluid types.

use hylith_packs::{AssetType, Diagnostic, Field};
use hylith_protocol::packets::{self, FluidDrawType, ShaderType};
use hylith_voxel::Opacity;

use crate::loading::{Loading, text};
use crate::registry::{Registry, named};
use crate::setup::CommonFiles;
use crate::{Color, Light, block, block_look};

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
    fn decode(ticker: Field<'_>) -> Self {
        let rate = ticker.get("FlowRate");
        let seconds = rate.f32().filter(|&seconds| {
            let fits = seconds > 0.0 && seconds <= 3600.0;
            if !fits {
                rate.report(Diagnostic::error("out-of-range", "`FlowRate` must be above 0 and at most 3600 seconds"));
            }
            fits
        });
        let collisions = ticker.get("Collisions").entries().map(|(fluid, result)| FluidCollision {
            fluid: fluid.to_owned(),
            block: text(result.get("BlockToPlace")),
            places_fluid: result.get("PlaceFluid").bool().unwrap_or(false),
        });
        Self {
            kind: text(ticker.get("Type")).unwrap_or_else(|| "Default".into()),
            seconds_per_step: seconds.unwrap_or(0.5),
            can_demote: ticker.get("CanDemote").bool().unwrap_or(true),
            spread_fluid: text(ticker.get("SpreadFluid")),
            supported_by: text(ticker.get("SupportedBy")),
            collisions: collisions.collect(),
        }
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
            is_placeholder: false,
        }
    }

    /// Completes a look with the fluid's properties.
    pub(crate) fn packet(&self, look: packets::Fluid, tags: Vec<i32>) -> packets::Fluid {
        packets::Fluid {
            id: Some(self.name.clone()),
            max_fluid_level: self.max_level.into(),
            opacity: block_look::opacity(self.opacity),
            light: self.light.map(Light::packet),
            particle_color: self.color.map(Color::packet),
            tag_indexes: Some(tags),
            ..look
        }
    }
}

pub(crate) fn plain_look() -> packets::Fluid {
    packets::Fluid {
        cube_textures: Some(block_look::plain_textures()),
        requires_alpha_blending: true,
        shader_effect: Some(vec![ShaderType::None]),
        draw_type: FluidDrawType::Liquid,
        ..Default::default()
    }
}

pub(crate) fn load(loading: &mut Loading<'_>, files: &CommonFiles) -> Registry<(FluidType, packets::Fluid)> {
    let fixed = [
        (FluidType::plain("Empty", 0), packets::Fluid { draw_type: FluidDrawType::None, ..plain_look() }),
        (FluidType::plain("Unknown", 8), plain_look()),
    ];
    let kind = AssetType::new("fluid", "Item/Block/Fluids")
        .merging(&["Light", "Ticker"])
        .with_built_in("Empty", r#"{"MaxFluidLevel": 0}"#)
        .with_built_in("Unknown", "{}");
    Registry::new(fixed, loading.all(&kind, |id, asset| Some((decode(id, asset), look(asset.forgiving(), files)))))
}

fn decode(id: &str, asset: Field<'_>) -> FluidType {
    FluidType {
        name: id.to_owned(),
        max_level: asset.get("MaxFluidLevel").int(0..=15).unwrap_or(8),
        opacity: block::opacity(asset),
        light: Light::decode(asset.get("Light")),
        damage: asset.get("DamageToEntities").int(i32::MIN..=i32::MAX).unwrap_or(0),
        color: Color::decode(asset.get("ParticleColor").forgiving()),
        tags: asset.get("Tags").tags(),
        ticker: asset.get("Ticker").forgiving().present().map(FluidTicker::decode),
        is_placeholder: false,
    }
}

fn look(asset: Field<'_>, files: &CommonFiles) -> packets::Fluid {
    packets::Fluid {
        cube_textures: Some(block_look::textures(asset, files)),
        requires_alpha_blending: asset.get("RequiresAlphaBlending").bool().unwrap_or(true),
        shader_effect: Some(block_look::effects(asset)),
        ..plain_look()
    }
}
