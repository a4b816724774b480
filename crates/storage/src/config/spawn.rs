//! Where new players appear.

use glam::DVec3;
use serde_json::{Value, json};

use crate::field::{self, Angles, Field, KeyError};

/// One degree in radians. A `Global` provider stores its angles in degrees.
const DEGREE: f64 = std::f64::consts::PI / 180.0;
/// One radian, the unit in which the other providers store their angles.
const RADIAN: f64 = 1.0;

/// How a world chooses where new players appear.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum SpawnProvider {
    /// One point for all.
    Global(SpawnPoint),
    /// One of several points, chosen by the player's UUID. There is at least one.
    Individual(Vec<SpawnPoint>),
    /// The inner provider's point, lifted to just above the ground if its y is below 0.
    FitToHeightMap(Box<SpawnProvider>),
}

/// A place and a direction to appear in.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct SpawnPoint {
    /// The position of the feet.
    pub position: DVec3,
    /// The direction, in radians whatever the file uses.
    pub rotation: Angles,
}

impl SpawnProvider {
    pub(super) fn of_config(root: &Field<'_>, version: i64) -> Result<Option<Self>, KeyError> {
        let (provider, old_point) = (root.at("SpawnProvider")?, root.at("SpawnPoint")?);
        if provider.exists() {
            Self::read(&provider).map(Some)
        } else if version <= 1 && old_point.exists() {
            Ok(Some(Self::Global(SpawnPoint::read(&old_point, RADIAN)?)))
        } else {
            Ok(None)
        }
    }

    fn read(field: &Field<'_>) -> Result<Self, KeyError> {
        let id = field.at("Id")?;
        match id.text()? {
            Some("Global") => SpawnPoint::read(&field.at("SpawnPoint")?, DEGREE).map(Self::Global),
            Some("Individual") => {
                let list = field.at("SpawnPoints")?;
                let points = list.items()?;
                if points.is_empty() {
                    return Err(list.error("must list at least one point"));
                }
                points
                    .iter()
                    .map(|point| SpawnPoint::read(point, RADIAN))
                    .collect::<Result<_, _>>()
                    .map(Self::Individual)
            }
            Some("FitToHeightMap") => Ok(Self::FitToHeightMap(Self::read(&field.at("SpawnProvider")?)?.into())),
            _ => Err(id.must_be(r#""Global", "Individual" or "FitToHeightMap""#)),
        }
    }
}

impl SpawnPoint {
    fn read(field: &Field<'_>, unit: f64) -> Result<Self, KeyError> {
        Ok(Self { position: field.position()?, rotation: field.angles(unit)? })
    }

    pub(super) fn to_global_provider(self) -> Value {
        let mut point = Value::Null;
        field::set_position(&mut point, self.position);
        field::set_angles(&mut point, self.rotation, DEGREE);
        json!({"Id": "Global", "SpawnPoint": point})
    }
}
