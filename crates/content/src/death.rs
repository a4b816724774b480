//! What dying costs a player.

use hylith_packs::form::{Form, Keys, between, choice, custom, read_settings, reject};
use hylith_packs::{Diagnostic, Field};
use serde_json::{Value, json};

/// The `Death` object of a gameplay config or of a world's config.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct DeathConfig {
    /// Which items a player drops.
    pub items_loss_mode: ItemsLossMode,
    /// The percentage of a stack that drops in the mode `Configured`, from 0 to 100.
    pub items_amount_loss_percentage: f64,
    /// The percentage of their full durability that items lose in every mode, from 0 to 100.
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

/// The values of `ItemsLossMode`.
const MODES: &[(&str, ItemsLossMode)] =
    &[("None", ItemsLossMode::None), ("All", ItemsLossMode::All), ("Configured", ItemsLossMode::Configured)];
/// The values of `RespawnController.Type`.
const CONTROLLERS: &[(&str, RespawnController)] = &[
    ("HomeOrSpawnPoint", RespawnController::HomeOrSpawnPoint),
    ("WorldSpawnPoint", RespawnController::WorldSpawnPoint),
];
/// A controller of the game's that takes a player out of an instance. Hylith has no instances, so it acts as the default.
const EXIT_INSTANCE: &str = "ExitInstance";

/// The default of both loss percentages.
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
        // A world's config is strict about the controller, where a pack is forgiving.
        let decode = |keys: &mut Keys<'_>| Self::decode_with(keys, controller());
        match read_settings(&json!({"Death": death}), |keys| keys.nested("Death", "what dying costs", decode)) {
            Ok((config, _warnings)) => Ok(config),
            Err(problem) => Err(problem.to_string()),
        }
    }

    pub(crate) fn decode(keys: &mut Keys<'_>) -> Self {
        // Plugins may add controllers, so an unknown one is only a warning.
        Self::decode_with(keys, controller().forgiving())
    }

    fn decode_with(keys: &mut Keys<'_>, controller: impl Form<Value = RespawnController>) -> Self {
        let given = keys.at("RespawnController");
        if given.value().is_some_and(|value| value.as_object().is_none()) {
            reject::<()>(
                given,
                "wrong-type",
                "must be an object with a `Type`",
                r#"write {"Type": "WorldSpawnPoint"}"#,
            );
            return Self::default();
        }
        let percent = between(0.0, 100.0);
        Self {
            items_loss_mode: keys.or_default("ItemsLossMode", choice(MODES), "which items a player drops"),
            items_amount_loss_percentage: keys.or(
                "ItemsAmountLossPercentage",
                percent,
                DEFAULT_PERCENTAGE,
                "how much of a stack drops",
            ),
            items_durability_loss_percentage: keys.or(
                "ItemsDurabilityLossPercentage",
                percent,
                DEFAULT_PERCENTAGE,
                "how much durability items lose",
            ),
            respawn_controller: keys.nested("RespawnController", "where a player respawns", |keys| {
                keys.or_default("Type", controller, "`HomeOrSpawnPoint` or `WorldSpawnPoint`")
            }),
        }
    }
}

fn controller() -> impl Form<Value = RespawnController> {
    let read = |field: Field<'_>| {
        if field.value()?.as_str() == Some(EXIT_INSTANCE) {
            let message = "Hylith has no instances, so players respawn at their bed or at the spawn point";
            field.report(Diagnostic::note("inert-instances", message));
            return None;
        }
        field.type_choice(CONTROLLERS)
    };
    custom(read, || choice(CONTROLLERS).schema())
}
