//! What a caller chooses, and what can go wrong.

use std::fmt::Display;
use std::ops::RangeInclusive;
use std::path::PathBuf;

use hylith_voxel::HEIGHT;

/// A million blocks short of the world's end, so that all the land around exists.
const MAX_COORDINATE: f64 = 29_000_000.0;

/// The packs, the world, the place and the time. What is left open is chosen to suit the subject.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Setup {
    /// Folders, zips, jars or mods' source trees. A dependency that is not among them is reported, not required.
    pub packs: Vec<PathBuf>,
    /// The base game. Without it, the starter pack stands in.
    pub assets: Option<PathBuf>,
    /// The folder of a stored world, which is only read. Without it, terrain is generated.
    pub world: Option<PathBuf>,
    /// The id of the environment to stand in.
    pub environment: Option<String>,
    /// Where to stand.
    pub position: Option<Position>,
    /// The game seconds since midnight, below 86,400.
    pub time: Option<u32>,
    /// The phase of the moon, from 0, which is full.
    pub moon: Option<u8>,
    /// The seed of all random draws, and of the terrain if there is no stored world. It is 1 by default.
    pub seed: i64,
    /// How many chunks tick on each side of a player, from 2 to 16. It is 8 by default, as on a server.
    pub radius: u8,
}

/// A place, in blocks.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Position {
    /// Within 29 million of 0.
    pub x: f64,
    /// From 0 to 319, or `None` for the ground.
    pub y: Option<f64>,
    /// Within 29 million of 0.
    pub z: f64,
}

/// Why there is no report. A mistake in a spawn file is part of the report instead.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A number is out of range, or a path or an id leads nowhere. The text says what to pass instead.
    #[error("{0}")]
    WrongCall(String),
    /// The packs cannot be loaded together, or the world cannot be read or run.
    #[error("{0}")]
    Failed(String),
}

impl Default for Setup {
    fn default() -> Self {
        let (packs, assets, world, environment, position, time, moon) = Default::default();
        Self { packs, assets, world, environment, position, time, moon, seed: 1, radius: 8 }
    }
}

impl Setup {
    pub(crate) fn validate(&self) -> Result<(), Error> {
        within("--radius", self.radius, 2..=16)?;
        within("--time, in seconds,", self.time.unwrap_or(0), 0..=86_399)?;
        if let Some(Position { x, y, z }) = self.position {
            within("the x of --position", x, -MAX_COORDINATE..=MAX_COORDINATE)?;
            within("the y of --position", y.unwrap_or(0.0), 0.0..=f64::from(HEIGHT - 1))?;
            within("the z of --position", z, -MAX_COORDINATE..=MAX_COORDINATE)?;
        }
        Ok(())
    }
}

pub(crate) fn within<T: PartialOrd + Display>(name: &str, value: T, range: RangeInclusive<T>) -> Result<(), Error> {
    if range.contains(&value) {
        Ok(())
    } else {
        Err(Error::WrongCall(format!("{name} must be from {} to {}, but is {value}", range.start(), range.end())))
    }
}

pub(crate) fn failed(cause: impl Display) -> Error {
    Error::Failed(crate::text::escape_for_terminal(&cause.to_string()))
}

pub(crate) fn wrong_call(cause: impl Display) -> Error {
    Error::WrongCall(crate::text::escape_for_terminal(&cause.to_string()))
}
