//! The smaller values of a world's config.

use glam::DVec2;
use hylith_voxel::ChunkPos;
use serde_json::Value;

use crate::field::{Field, KeyError, make};

/// The rules that a player plays by.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum GameMode {
    /// Health, damage and limited items.
    #[default]
    Adventure,
    /// Free building and flight.
    Creative,
}

impl GameMode {
    /// Returns the name that files use.
    pub const fn name(self) -> &'static str {
        match self {
            Self::Adventure => "Adventure",
            Self::Creative => "Creative",
        }
    }

    /// Finds a mode by its name, in any case.
    pub fn from_name(name: &str) -> Option<Self> {
        [Self::Adventure, Self::Creative].into_iter().find(|mode| mode.name().eq_ignore_ascii_case(name))
    }

    pub(crate) fn read(field: &Field<'_>) -> Result<Option<Self>, KeyError> {
        field.get(r#""Adventure" or "Creative""#, |value| Self::from_name(value.as_str()?))
    }
}

/// A rectangle of the world, in blocks. The `y` of each corner is the world's z.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Area {
    /// The corner with the lowest x and z.
    pub min: DVec2,
    /// The corner with the highest x and z.
    pub max: DVec2,
}

impl Area {
    /// Tells whether any block of a chunk lies in the area.
    pub fn touches(&self, chunk: ChunkPos) -> bool {
        let at = DVec2::new(chunk.x.into(), chunk.z.into());
        at.cmpge((self.min / 32.0).floor()).all() && at.cmple((self.max / 32.0).floor()).all()
    }

    pub(super) fn read(field: &Field<'_>) -> Result<Option<Self>, KeyError> {
        if !field.exists() {
            return Ok(None);
        }
        let corner = |key| {
            let corner = field.at(key)?;
            // Old configs give boxes with three axes.
            let z = corner.at("Z")?.number()?.map_or_else(|| corner.at("Y")?.required_number(), Ok)?;
            Ok(DVec2::new(corner.at("X")?.required_number()?, z))
        };
        let (a, b) = (corner("Min")?, corner("Max")?);
        Ok(Some(Self { min: a.min(b), max: a.max(b) }))
    }
}

/// Declares a struct whose fields are keys of one JSON object, each with a default.
macro_rules! settings {
    ($(#[$meta:meta])* $name:ident: $type:ty { $($(#[$doc:meta])* $field:ident = $key:literal or $default:expr,)* }) => {
        $(#[$meta])*
        #[derive(Clone, Copy, Debug, PartialEq)]
        #[non_exhaustive]
        pub struct $name {
            $($(#[$doc])* #[doc = concat!("\n\nThe key is `", $key, "`.")] pub $field: $type,)*
        }

        impl Default for $name {
            fn default() -> Self {
                Self { $($field: $default,)* }
            }
        }

        impl $name {
            fn read_with(mut read: impl FnMut(&str) -> Result<Option<$type>, KeyError>) -> Result<Self, KeyError> {
                Ok(Self { $($field: read($key)?.unwrap_or($default),)* })
            }

            fn entries(self) -> Vec<(&'static str, $type)> {
                vec![$(($key, self.$field),)*]
            }
        }
    };
}

settings! {
    /// How clients draw the sun and the bloom.
    ClientEffects: f32 {
        /// How high the sun climbs, in percent.
        sun_height_percent = "SunHeightPercent" or 100.0,
        /// The tilt of the sun's path, in degrees.
        sun_angle_degrees = "SunAngleDegrees" or 0.0,
        /// The strength of the bloom.
        bloom_intensity = "BloomIntensity" or 0.3,
        /// The exponent of the bloom.
        bloom_power = "BloomPower" or 8.0,
        /// The strength of the sun's glow.
        sun_intensity = "SunIntensity" or 0.25,
        /// The strength of sun shafts.
        sunshaft_intensity = "SunshaftIntensity" or 0.3,
        /// The size of sun shafts.
        sunshaft_scale_factor = "SunshaftScaleFactor" or 4.0,
    }
}

impl ClientEffects {
    pub(super) fn read(object: &Field<'_>) -> Result<Self, KeyError> {
        Self::read_with(|key| Ok(object.at(key)?.number()?.map(|number| number as f32)))
    }

    pub(super) fn write(self, object: &mut Value) {
        self.entries().into_iter().for_each(|(key, value)| *make(object, &[key]) = f64::from(value).into());
    }
}

settings! {
    /// The settings of a world that are on or off.
    Switches: bool {
        /// The world ticks at all.
        is_ticking = "IsTicking" or true,
        /// Blocks run their tick procedures.
        is_block_ticking = "IsBlockTicking" or true,
        /// Players can hurt each other.
        is_pvp_enabled = "IsPvpEnabled" or false,
        /// Falls hurt.
        is_fall_damage_enabled = "IsFallDamageEnabled" or true,
        /// The clock stands still.
        is_game_time_paused = "IsGameTimePaused" or false,
        /// NPCs spawn by themselves.
        is_spawning_npc = "IsSpawningNPC" or true,
        /// Spawn markers work.
        is_spawn_markers_enabled = "IsSpawnMarkersEnabled" or true,
        /// Block spawners work.
        is_block_spawners_enabled = "IsBlockSpawnersEnabled" or true,
        /// No NPC moves or acts.
        is_all_npc_frozen = "IsAllNPCFrozen" or false,
        /// Players' compasses are kept up to date.
        is_compass_updating = "IsCompassUpdating" or true,
        /// Objective markers work.
        is_objective_markers_enabled = "IsObjectiveMarkersEnabled" or true,
        /// Players in this world are saved.
        is_saving_players = "IsSavingPlayers" or true,
        /// Chunks are saved.
        is_saving_chunks = "IsSavingChunks" or true,
        /// Generated chunks are saved even if nobody changed them.
        save_new_chunks = "SaveNewChunks" or true,
        /// Chunks that nobody needs leave memory.
        is_unloading_chunks = "IsUnloadingChunks" or true,
        /// The world asks to be deleted when the server starts.
        delete_on_universe_start = "DeleteOnUniverseStart" or false,
        /// The world asks to be deleted when it is removed.
        delete_on_remove = "DeleteOnRemove" or false,
    }
}

impl Switches {
    pub(super) fn read(object: &Field<'_>) -> Result<Self, KeyError> {
        Self::read_with(|key| object.at(key)?.flag())
    }

    /// Writes the switches that differ from `old`, or all of them.
    pub(super) fn write(self, object: &mut Value, old: Option<Self>) {
        let old = old.map(Self::entries).unwrap_or_default();
        for (key, value) in self.entries().into_iter().filter(|entry| !old.contains(entry)) {
            object[key] = value.into();
        }
    }
}

/// The kinds of chunk storage that Hylith tells apart.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Provider {
    Regions,
    Empty,
    RocksDb,
}

/// Reads a `ChunkStorage` object.
pub(crate) fn provider(field: &Field<'_>) -> Result<Provider, KeyError> {
    let kind = field.at("Type")?;
    match kind.text()? {
        None | Some("Hytale" | "IndexedStorage") => Ok(Provider::Regions),
        Some("Empty") => Ok(Provider::Empty),
        Some("RocksDb") => Ok(Provider::RocksDb),
        Some("Migration") => {
            let mut parts = field.at("Loaders")?.items()?;
            parts.push(field.at("Saver")?);
            let parts = parts.iter().map(provider).collect::<Result<Vec<_>, _>>()?;
            if parts.contains(&Provider::RocksDb) {
                Ok(Provider::RocksDb)
            } else if parts.contains(&Provider::Empty) {
                Err(field.error(
                    "is a Migration that uses more than region files, which Hylith cannot run; \
                     set it to {\"Type\": \"Hytale\"} to use the region files in chunks/",
                ))
            } else {
                Ok(Provider::Regions)
            }
        }
        Some(_) => Err(kind.must_be(r#""Hytale", "IndexedStorage", "Migration" or "Empty""#)),
    }
}

impl Switches {
    /// Each switch's key, and whether it is on.
    pub fn all(self) -> Vec<(&'static str, bool)> {
        self.entries()
    }

    /// These with one switch set, by its key. An unknown key changes nothing.
    #[must_use]
    pub fn with(self, key: &str, is_on: bool) -> Self {
        let now = self.entries();
        let value = |own: &str| now.iter().find(|(other, _)| *other == own).map(|&(_, value)| value);
        Self::read_with(|own| Ok(if own == key { Some(is_on) } else { value(own) })).unwrap_or(self)
    }
}
