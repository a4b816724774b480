//! What a player has learnt and claimed, which the game stores in the component `Player`.

use bevy_ecs::prelude::*;
use glam::DVec3;
use hylith_ecs::Codec;
use hylith_ecs::bson::{self, Bson, Document, doc};
use hylith_voxel::BlockPos;
use hylith_world::Transform;

/// A player's known recipes, and the beds that they have claimed. It is saved.
#[derive(Component, Clone, Debug, Default)]
#[non_exhaustive]
pub struct PlayerData {
    /// The ids of the items whose recipes they have learnt.
    pub known_recipes: Vec<String>,
    /// Every world in their file, with its stored respawn points. A world without any is listed too: saving replaces
    /// the whole entry of a world that it did not know, and so would lose the player's last position there.
    worlds: Vec<(String, Vec<Bson>)>,
}

/// A bed that a player has claimed.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct RespawnPoint {
    /// The bed's origin.
    pub bed: BlockPos,
    /// Where they get up.
    pub position: DVec3,
}

impl PlayerData {
    /// Their respawn points in a world, oldest first.
    pub fn respawn_points(&self, world: &str) -> Vec<RespawnPoint> {
        match self.position_of(world) {
            Some(at) => self.worlds[at].1.iter().filter_map(RespawnPoint::read).collect(),
            None => Vec::new(),
        }
    }

    /// Adds a respawn point in a world.
    pub fn add_respawn_point(&mut self, world: &str, point: RespawnPoint, name: &str) {
        let at = self.position_of(world).unwrap_or_else(|| {
            self.worlds.push((world.to_owned(), Vec::new()));
            self.worlds.len() - 1
        });
        let (BlockPos { x, y, z }, position) = (point.bed, point.position);
        let stored = doc! {
            "BlockPosition": {"X": x, "Y": y, "Z": z},
            "RespawnPosition": {"X": position.x, "Y": position.y, "Z": position.z},
            "Name": name,
        };
        self.worlds[at].1.push(stored.into());
    }

    /// Removes the respawn point of a bed, if there is one.
    pub fn remove_respawn_point(&mut self, world: &str, bed: BlockPos) {
        if let Some(at) = self.position_of(world) {
            self.worlds[at].1.retain(|stored| RespawnPoint::read(stored).is_none_or(|point| point.bed != bed));
        }
    }

    /// Names of worlds match in any letter case, and the exact one wins.
    fn position_of(&self, world: &str) -> Option<usize> {
        let exact = self.worlds.iter().position(|(name, _)| name == world);
        exact.or_else(|| self.worlds.iter().position(|(name, _)| name.to_lowercase() == world.to_lowercase()))
    }
}

impl RespawnPoint {
    fn read(stored: &Bson) -> Option<Self> {
        let position = |key| {
            let axes = stored.as_document()?.get_document(key).ok()?;
            let axis = |name| axes.get(name).and_then(|number| bson::deserialize_from_bson(number.clone()).ok());
            let position = DVec3::from(["X", "Y", "Z"].map(|name| axis(name).unwrap_or(0.0)));
            Transform::is_possible(position).then_some(position)
        };
        Some(Self { bed: BlockPos::containing(position("BlockPosition")?), position: position("RespawnPosition")? })
    }
}

pub(crate) fn codec() -> Codec {
    let encode = |entity: EntityRef<'_>, _| {
        let Some(data) = entity.get::<PlayerData>() else { return Ok(None) };
        let mut worlds = Document::new();
        for (name, points) in &data.worlds {
            worlds.insert(
                name,
                if points.is_empty() {
                    Document::new()
                } else {
                    doc! {"RespawnPoints": points}
                },
            );
        }
        let mut stored = doc! {"PerWorldData": worlds};
        if !data.known_recipes.is_empty() {
            stored.insert("KnownRecipes", &data.known_recipes);
        }
        Ok(Some(doc! {"PlayerData": stored}))
    };
    Codec::custom::<PlayerData>("Player", encode, |document, entity| {
        let mut data = PlayerData::default();
        if let Ok(stored) = document.get_document("PlayerData") {
            let known = stored.get_array("KnownRecipes").into_iter().flatten();
            data.known_recipes = known.filter_map(Bson::as_str).map(str::to_owned).collect();
            for (name, world) in stored.get_document("PerWorldData").into_iter().flatten() {
                let points = world.as_document().and_then(|world| world.get_array("RespawnPoints").ok());
                data.worlds.push((name.clone(), points.cloned().unwrap_or_default()));
            }
        }
        entity.insert(data);
        Ok(())
    })
}
