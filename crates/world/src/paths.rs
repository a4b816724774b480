//! Named paths through a world.

use std::collections::BTreeMap;

use bevy_ecs::prelude::*;
use glam::DVec3;
use serde::{Deserialize, Serialize};

/// A world's named lists of waypoints. They are saved as the resource `HylithPaths`.
#[derive(Resource, Clone, Debug, Default, Serialize, Deserialize)]
#[serde(rename_all = "PascalCase")]
pub struct Paths {
    version: Version,
    paths: BTreeMap<String, Vec<[f64; 3]>>,
}

/// The only version of the format, 1. A file of any other is not read, and so is left alone.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
#[serde(try_from = "u32", into = "u32")]
struct Version;

impl Paths {
    /// The waypoints of a path.
    pub fn get(&self, name: &str) -> Option<impl ExactSizeIterator<Item = DVec3>> {
        Some(self.paths.get(name)?.iter().copied().map(DVec3::from))
    }

    /// Adds or replaces a path. Waypoints that are not finite are left out.
    pub fn set(&mut self, name: impl Into<String>, waypoints: impl IntoIterator<Item = DVec3>) {
        self.paths
            .insert(name.into(), waypoints.into_iter().filter(|point| point.is_finite()).map(Into::into).collect());
    }

    /// Removes a path, and tells whether there was one.
    pub fn remove(&mut self, name: &str) -> bool {
        self.paths.remove(name).is_some()
    }

    /// The names of all paths, in order.
    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.paths.keys().map(String::as_str)
    }
}

impl TryFrom<u32> for Version {
    type Error = String;

    fn try_from(version: u32) -> Result<Self, String> {
        if version == 1 { Ok(Self) } else { Err(format!("version {version} needs a newer Hylith")) }
    }
}

impl From<Version> for u32 {
    fn from(_: Version) -> Self {
        1
    }
}
