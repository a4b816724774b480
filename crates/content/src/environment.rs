//! Environments.

use std::sync::Arc;

use hylith_packs::{AssetType, Diagnostic, Field};
use hylith_protocol::packets;

use crate::loading::{Loading, reference};
use crate::registry::{Registry, named};
use crate::{Color, Weather, WeatherId};

/// A kind of place, which decides its weather, the colour of its water and what spawns in it.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct Environment {
    /// The name under which it is saved.
    pub name: String,
    /// The NPCs that spawn for every 1,024 stacks of blocks.
    pub spawn_density: f64,
    /// The colour of its water.
    pub water_tint: Option<Color>,
    /// Whether players may change blocks in it.
    pub block_modification_allowed: bool,
    /// Its tags, sorted.
    pub tags: Vec<String>,
    /// Whether it stands in for a stored name that no pack defines.
    pub is_placeholder: bool,
    /// One list for each hour, or none at all.
    forecasts: Arc<[Vec<Forecast>]>,
}
named!(Environment);

/// One weather that an hour may have.
#[derive(Debug, Clone, Copy, PartialEq)]
#[non_exhaustive]
pub struct Forecast {
    /// The weather.
    pub weather: WeatherId,
    /// Its chance, relative to the others of that hour. It is above 0.
    pub weight: f64,
}

impl Environment {
    /// The weathers that an hour of the day (0 to 23) may have. `Unknown` and placeholders have none.
    pub fn forecast(&self, hour: u8) -> &[Forecast] {
        self.forecasts.get(usize::from(hour)).map_or(&[], Vec::as_slice)
    }

    pub(crate) fn plain(name: &str, spawn_density: f64) -> Self {
        Self {
            name: name.to_owned(),
            spawn_density,
            water_tint: None,
            block_modification_allowed: true,
            tags: Vec::new(),
            is_placeholder: false,
            forecasts: Arc::new([]),
        }
    }

    /// Leaves out the forecasts of weathers that get no index.
    pub(crate) fn renumber_weathers(&mut self, index: impl Fn(WeatherId) -> Option<WeatherId>) {
        let moved = |old: &Forecast| Some(Forecast { weather: index(old.weather)?, ..*old });
        self.forecasts = self.forecasts.iter().map(|hour| hour.iter().filter_map(moved).collect()).collect();
    }

    pub(crate) fn packet(&self, tags: Vec<i32>) -> packets::WorldEnvironment {
        packets::WorldEnvironment {
            id: Some(self.name.clone()),
            water_tint: self.water_tint.map(Color::packet),
            fluid_particles: Some(Vec::new()),
            tag_indexes: Some(tags),
        }
    }
}

pub(crate) fn load(loading: &mut Loading<'_>, weathers: &Registry<Weather>) -> Registry<Environment> {
    let defined =
        loading.all(&AssetType::new("environment", "Environments").with_built_in("Unknown", "{}"), |id, asset| {
            Some(Environment {
                name: id.to_owned(),
                spawn_density: spawn_density(asset.get("SpawnDensity")),
                water_tint: Color::decode(asset.get("WaterTint").forgiving()),
                block_modification_allowed: asset.get("BlockModificationAllowed").bool().unwrap_or(true),
                tags: asset.get("Tags").tags(),
                is_placeholder: false,
                forecasts: forecasts(asset.get("WeatherForecasts").required(), weathers),
            })
        });
    Registry::new([Environment::plain("Unknown", 0.0)], defined)
}

fn spawn_density(field: Field<'_>) -> f64 {
    /// One NPC on every stack of blocks.
    const DENSEST: f64 = 1024.0;
    let written = field.f64().unwrap_or(0.0);
    let density = written.clamp(0.0, DENSEST);
    if density != written {
        let finding = Diagnostic::warning("limit", format!("`SpawnDensity` is taken as {density}"));
        field.report(finding.with_help("it counts NPCs for each chunk; 0.5 to 0.8 is usual"));
    }
    density
}

fn forecasts(field: Field<'_>, weathers: &Registry<Weather>) -> Arc<[Vec<Forecast>]> {
    let mut hours: Vec<Option<Vec<Forecast>>> = vec![None; 24];
    for (hour, list) in field.entries() {
        let Some(slot) = hour.parse().ok().and_then(|hour: usize| hours.get_mut(hour)) else {
            list.report(Diagnostic::warning("unknown-key", format!("`{hour}` is not an hour from 0 to 23")));
            continue;
        };
        let entries = list.items().filter_map(|entry| {
            let weight = entry.get("Weight").f64().unwrap_or(0.0);
            let weather = WeatherId(reference(entry.get("WeatherId").required(), "weather", weathers)?);
            (weight > 0.0).then_some(Forecast { weather, weight })
        });
        *slot = Some(entries.collect());
    }
    if let Some(hour) = hours.iter().position(Option::is_none)
        && field.value().is_some_and(|value| value.as_object().is_some())
    {
        let finding = Diagnostic::tolerated("missing-hour", format!("`WeatherForecasts` has no hour {hour}"));
        field.report(finding.with_help(r#"give each hour from "0" to "23" a list"#));
    }
    hours.into_iter().map(Option::unwrap_or_default).collect()
}
