//! Weathers.

use hylith_packs::{AssetType, Field};
use hylith_protocol::packets::{self, ColorAlpha, NearFar};

use crate::block_look::path;
use crate::loading::Loading;
use crate::registry::{Registry, named};
use crate::setup::CommonFiles;
use crate::{Color, color};

/// The index of a [`Weather`].
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct WeatherId(pub u32);

impl WeatherId {
    /// The weather of a place without a forecast.
    pub const UNKNOWN: Self = Self(0);
}

/// A state of the sky. Its colours concern only clients.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct Weather {
    /// The asset's id.
    pub name: String,
    /// Its tags, sorted.
    pub tags: Vec<String>,
}
named!(Weather);

/// Clients fail on a weather without a fog distance.
const DEFAULT_FOG: NearFar = NearFar { near: -96.0, far: 1024.0 };

pub(crate) fn load(loading: &mut Loading<'_>, files: &CommonFiles) -> Registry<(Weather, packets::Weather)> {
    let unknown = Weather { name: "Unknown".into(), tags: Vec::new() };
    let defined = loading.all(&AssetType::new("weather", "Weathers").with_built_in("Unknown", "{}"), |id, asset| {
        Some((Weather { name: id.to_owned(), tags: asset.get("Tags").tags() }, look(asset.forgiving(), files)))
    });
    Registry::new([(unknown, plain_look())], defined)
}

pub(crate) fn plain_look() -> packets::Weather {
    packets::Weather { fog: Some(DEFAULT_FOG), ..Default::default() }
}

fn look(asset: Field<'_>, files: &CommonFiles) -> packets::Weather {
    let numbers = |key| by_hour(asset.get(key), |entry| entry.get("Value").f32());
    let colors = |key| by_hour(asset.get(key), |entry| Color::decode(entry.get("Color")).map(Color::packet));
    let with_alpha = |key| {
        by_hour(asset.get(key), |entry| {
            let (color, alpha) = color::decode_with_alpha(entry.get("Color"))?;
            let packets::Color { red, green, blue } = color.packet();
            Some(ColorAlpha { alpha: alpha as i8, red, green, blue })
        })
    };
    let fog: Vec<f32> = asset.get("FogDistance").items().filter_map(Field::f32).collect();
    packets::Weather {
        stars: path(asset.get("Stars"), files),
        sunlight_damping_multiplier: numbers("SunlightDampingMultipliers"),
        sunlight_colors: colors("SunlightColors"),
        sky_top_colors: with_alpha("SkyTopColors"),
        sky_bottom_colors: with_alpha("SkyBottomColors"),
        sky_sunset_colors: with_alpha("SkySunsetColors"),
        sun_colors: colors("SunColors"),
        sun_scales: numbers("SunScales"),
        sun_glow_colors: with_alpha("SunGlowColors"),
        moon_colors: with_alpha("MoonColors"),
        moon_scales: numbers("MoonScales"),
        moon_glow_colors: with_alpha("MoonGlowColors"),
        fog_colors: colors("FogColors"),
        fog_height_falloffs: numbers("FogHeightFalloffs"),
        fog_densities: numbers("FogDensities"),
        color_filters: colors("ColorFilters"),
        water_tints: colors("WaterTints"),
        fog: Some(if let [near, far] = fog[..] { NearFar { near, far } } else { DEFAULT_FOG }),
        ..Default::default()
    }
}

/// A list of `{"Hour", ...}` as a map, which may not repeat an hour.
fn by_hour<T>(list: Field<'_>, value: impl Fn(Field<'_>) -> Option<T>) -> Option<Vec<(f32, T)>> {
    let entries = list.present()?.items();
    let mut map: Vec<_> = entries.filter_map(|entry| Some((entry.get("Hour").f32()?, value(entry)?))).collect();
    map.sort_by(|a, b| a.0.total_cmp(&b.0));
    map.dedup_by_key(|&mut (hour, _)| hour);
    Some(map)
}
