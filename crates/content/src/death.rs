//! What dying costs a player.

use hylith_packs::{Diagnostic, Field};
use serde_json::Value;

/// The `Death` object of a gameplay config or of a world's config.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct DeathConfig {
    /// Which items a player drops.
    pub items_loss_mode: ItemsLossMode,
    /// The share of a stack that drops in the mode `Configured`, from 0 to 100.
    pub items_amount_loss_percentage: f64,
    /// The share of their full durability that items lose in every mode, from 0 to 100.
    pub items_durability_loss_percentage: f64,
    /// Where a player comes back.
    pub respawn_controller: RespawnController,
}

/// Which items a dying player drops.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum ItemsLossMode {
    /// The player keeps everything.
    #[default]
    None,
    /// The player drops everything.
    All,
    /// The player drops a share of the items that are marked for it.
    Configured,
}

/// Where a dead player comes back.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum RespawnController {
    /// The player comes back at a claimed bed, or else at the world's spawn.
    #[default]
    HomeOrSpawnPoint,
    /// The player always comes back at the world's spawn.
    WorldSpawnPoint,
}

const MODES: &[(&str, ItemsLossMode)] =
    &[("None", ItemsLossMode::None), ("All", ItemsLossMode::All), ("Configured", ItemsLossMode::Configured)];
const CONTROLLERS: &[(&str, RespawnController)] = &[
    ("HomeOrSpawnPoint", RespawnController::HomeOrSpawnPoint),
    ("WorldSpawnPoint", RespawnController::WorldSpawnPoint),
];
/// A controller of the game's that takes a player out of an instance. Hylith has no instances, so it acts as the default.
const EXIT_INSTANCE: &str = "ExitInstance";
const AMOUNT: &str = "ItemsAmountLossPercentage";
const DURABILITY: &str = "ItemsDurabilityLossPercentage";
const DEFAULT_PERCENTAGE: f64 = 10.0;

impl Default for DeathConfig {
    fn default() -> Self {
        Self {
            items_loss_mode: ItemsLossMode::default(),
            items_amount_loss_percentage: DEFAULT_PERCENTAGE,
            items_durability_loss_percentage: DEFAULT_PERCENTAGE,
            respawn_controller: RespawnController::default(),
        }
    }
}

impl DeathConfig {
    /// Reads the `Death` object of a world's config. Absent keys have their defaults, and unknown keys are ignored.
    ///
    /// # Errors
    ///
    /// The message names the key that is wrong and says what it may be.
    pub fn from_json(death: &Value) -> Result<Self, String> {
        let controller = &death["RespawnController"];
        if !death.is_object() {
            return Err(format!("`Death` must be an object, not {death}"));
        }
        if !controller.is_object() && !controller.is_null() {
            return Err(format!("`Death.RespawnController` must be an object with a `Type`, not {controller}"));
        }
        let percentage = |key| match &death[key] {
            Value::Null => Ok(DEFAULT_PERCENTAGE),
            value => (value.as_f64().filter(is_percentage))
                .ok_or_else(|| format!("`Death.{key}` must be a number from 0 to 100, not {value}")),
        };
        let respawn_controller = if controller["Type"] == EXIT_INSTANCE {
            RespawnController::default()
        } else {
            option(&controller["Type"], "RespawnController.Type", CONTROLLERS)?
        };
        Ok(Self {
            items_loss_mode: option(&death["ItemsLossMode"], "ItemsLossMode", MODES)?,
            items_amount_loss_percentage: percentage(AMOUNT)?,
            items_durability_loss_percentage: percentage(DURABILITY)?,
            respawn_controller,
        })
    }

    pub(crate) fn decode(death: Field<'_>) -> Self {
        let percentage = |key| {
            let value = death.get(key).f64().unwrap_or(DEFAULT_PERCENTAGE);
            if !is_percentage(&value) {
                death.get(key).report(Diagnostic::error("out-of-range", format!("`{key}` must be from 0 to 100")));
            }
            value.clamp(0.0, 100.0)
        };
        // Plugins may add controllers, so one that is unknown costs only this value.
        let controller = death.get("RespawnController").get("Type").forgiving();
        let respawn_controller = if controller.value().and_then(|name| name.as_str()) == Some(EXIT_INSTANCE) {
            let message = "Hylith has no instances, so players respawn at their bed or at the spawn point";
            controller.report(Diagnostic::note("inert-instances", message));
            RespawnController::default()
        } else {
            controller.choice(CONTROLLERS).unwrap_or_default()
        };
        Self {
            items_loss_mode: death.get("ItemsLossMode").choice(MODES).unwrap_or_default(),
            items_amount_loss_percentage: percentage(AMOUNT),
            items_durability_loss_percentage: percentage(DURABILITY),
            respawn_controller,
        }
    }
}

fn is_percentage(value: &f64) -> bool {
    (0.0..=100.0).contains(value)
}

fn option<T: Copy + Default>(value: &Value, key: &str, options: &[(&str, T)]) -> Result<T, String> {
    if value.is_null() {
        return Ok(T::default());
    }
    let found = options.iter().find(|(name, _)| value.as_str().is_some_and(|text| text.eq_ignore_ascii_case(name)));
    found.map(|&(_, option)| option).ok_or_else(|| {
        let names: Vec<_> = options.iter().map(|&(name, _)| name).collect();
        format!("`Death.{key}` must be one of {}, not {value}", names.join(", "))
    })
}
