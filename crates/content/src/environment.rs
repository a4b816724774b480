//! Environments.

use std::sync::Arc;

use hylith_packs::form::{Form, any_list, boolean, custom, entries, number, open_object, tags};
use hylith_packs::{AssetType, Diagnostic, Field};
use hylith_protocol::packets;

use crate::loader::{Loader, reference};
use crate::registry::{Registry, named};
use crate::{Color, Weather, WeatherId};

/// A kind of place, which decides its weather, the colour of its water and what spawns in it.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct Environment {
    /// The name under which it is saved.
    pub name: String,
    /// How many NPCs spawn for each chunk of 32 by 32 blocks.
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

    /// Maps the forecasts to new weather indexes, and drops those for which `index` gives none.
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

pub(crate) fn load(loader: &mut Loader<'_>, weathers: &Registry<Weather>) -> Registry<Environment> {
    let kind = AssetType::new("environment", "Environments").with_built_in("Unknown", "{}");
    let forecasts =
        custom(|field| Some(read_forecasts(field.present()?, weathers)), || entries(hour_form(weathers)).schema());
    let defined = loader.all(&kind, |id, keys| {
        Some(Environment {
            name: id.to_owned(),
            spawn_density: keys.or("SpawnDensity", number().then(clamp_density), 0.0, "the NPCs for each chunk"),
            water_tint: keys.optional("WaterTint", Color::form().forgiving(), "the colour of its water"),
            block_modification_allowed: keys.or(
                "BlockModificationAllowed",
                boolean(),
                true,
                "whether players may change blocks",
            ),
            tags: keys.or_default("Tags", tags(), "free labels"),
            is_placeholder: false,
            forecasts: keys.required("WeatherForecasts", &forecasts, "the weathers that each hour may have")?,
        })
    });
    Registry::new([Environment::plain("Unknown", 0.0)], defined)
}

fn clamp_density(field: Field<'_>, written: f64) -> Option<f64> {
    /// One NPC for each of a chunk's 32 by 32 positions.
    const MAX_DENSITY: f64 = 1024.0;

    let density = written.clamp(0.0, MAX_DENSITY);
    if density != written {
        let finding = Diagnostic::warning("limit", format!("`SpawnDensity` is taken as {density}"));
        field.report(finding.with_help("it counts NPCs for each chunk; 0.5 to 0.8 is usual"));
    }
    Some(density)
}

/// The weathers that one hour may have. Entries without a weight are left out.
fn hour_form(weathers: &Registry<Weather>) -> impl Form<Value = Vec<Forecast>> {
    any_list(open_object(|keys| {
        let weight = keys.or("Weight", number(), 0.0, "its chance, relative to the others");
        let weather = WeatherId(keys.required("WeatherId", reference("weather", weathers), "the weather")?);
        (weight > 0.0).then_some(Forecast { weather, weight })
    }))
}

fn read_forecasts(field: Field<'_>, weathers: &Registry<Weather>) -> Arc<[Vec<Forecast>]> {
    let mut hours: Vec<Option<Vec<Forecast>>> = vec![None; 24];
    for (hour, list) in field.entries() {
        let Some(slot) = hour.parse().ok().and_then(|hour: usize| hours.get_mut(hour)) else {
            list.report(Diagnostic::warning("unknown-key", format!("`{hour}` is not an hour from 0 to 23")));
            continue;
        };

        *slot = Some(hour_form(weathers).read(list).unwrap_or_default());
    }
    if let Some(hour) = hours.iter().position(Option::is_none)
        && field.value().is_some_and(|value| value.as_object().is_some())
    {
        let finding = Diagnostic::tolerated("missing-hour", format!("`WeatherForecasts` has no hour {hour}"));
        field.report(finding.with_help(r#"give each hour from "0" to "23" a list"#));
    }
    hours.into_iter().map(Option::unwrap_or_default).collect()
}
