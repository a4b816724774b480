//! Weathers.

use hylith_packs::AssetType;
use hylith_packs::form::{Form, Keys, any_list, float, open_object, tags};
use hylith_protocol::packets::{self, ColorAlpha, NearFar};

use crate::loader::Loader;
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

pub(crate) fn load(loader: &mut Loader<'_>, files: &CommonFiles) -> Registry<(Weather, packets::Weather)> {
    let unknown = Weather { name: "Unknown".into(), tags: Vec::new() };
    let defined = loader.all(&AssetType::new("weather", "Weathers").with_built_in("Unknown", "{}"), |id, keys| {
        let weather = Weather { name: id.to_owned(), tags: keys.or_default("Tags", tags(), "free labels") };
        Some((weather, keys.forgiving(|keys| appearance(keys, files))))
    });
    Registry::new([(unknown, default_appearance())], defined)
}

pub(crate) fn default_appearance() -> packets::Weather {
    packets::Weather { fog: Some(DEFAULT_FOG), ..Default::default() }
}

fn appearance(keys: &mut Keys<'_>, files: &CommonFiles) -> packets::Weather {
    let number = float();
    let color = Color::form().then(|_, color| Some(color.packet()));
    let with_alpha = color::form_with_alpha().then(|_, (color, alpha)| {
        let packets::Color { red, green, blue } = color.packet();
        Some(ColorAlpha { alpha: alpha as i8, red, green, blue })
    });
    let fog = keys.or_default("FogDistance", any_list(float()), "where the fog starts and ends");
    packets::Weather {
        stars: keys.optional("Stars", files.form(), "the texture of the stars"),
        sunlight_damping_multiplier: by_hour(keys, "SunlightDampingMultipliers", "Value", &number),
        sunlight_colors: by_hour(keys, "SunlightColors", "Color", &color),
        sky_top_colors: by_hour(keys, "SkyTopColors", "Color", &with_alpha),
        sky_bottom_colors: by_hour(keys, "SkyBottomColors", "Color", &with_alpha),
        sky_sunset_colors: by_hour(keys, "SkySunsetColors", "Color", &with_alpha),
        sun_colors: by_hour(keys, "SunColors", "Color", &color),
        sun_scales: by_hour(keys, "SunScales", "Value", &number),
        sun_glow_colors: by_hour(keys, "SunGlowColors", "Color", &with_alpha),
        moon_colors: by_hour(keys, "MoonColors", "Color", &with_alpha),
        moon_scales: by_hour(keys, "MoonScales", "Value", &number),
        moon_glow_colors: by_hour(keys, "MoonGlowColors", "Color", &with_alpha),
        fog_colors: by_hour(keys, "FogColors", "Color", &color),
        fog_height_falloffs: by_hour(keys, "FogHeightFalloffs", "Value", &number),
        fog_densities: by_hour(keys, "FogDensities", "Value", &number),
        color_filters: by_hour(keys, "ColorFilters", "Color", &color),
        water_tints: by_hour(keys, "WaterTints", "Color", &color),
        fog: Some(if let [near, far] = fog[..] { NearFar { near, far } } else { DEFAULT_FOG }),
        ..Default::default()
    }
}

/// Reads a list of `{"Hour": ..., value_key: ...}`, sorted by hour. It is sent as a map, so a repeated hour is dropped.
fn by_hour<F: Form>(
    keys: &mut Keys<'_>,
    key: &'static str,
    value_key: &'static str,
    value: &F,
) -> Option<Vec<(f32, F::Value)>> {
    let entry = open_object(|keys| {
        let hour = keys.optional("Hour", float(), "the hour of the day");
        hour.zip(keys.optional(value_key, value, "the value at that hour"))
    });
    let mut entries = keys.optional(key, any_list(entry), "values by the hour of the day")?;
    entries.sort_by(|a, b| a.0.total_cmp(&b.0));
    entries.dedup_by_key(|&mut (hour, _)| hour);
    Some(entries)
}
