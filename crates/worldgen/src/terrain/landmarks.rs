//! Where ruins and camps stand, and the entities that they bring.
//!
//! A landmark lies in the middle of one column and changes no other, so versions 1 and 2 meet without a seam. Its
//! column has odd coordinates and the spawn point's has even ones, so nobody starts in one.

use bson::spec::BinarySubtype;
use bson::{Binary, doc};
use hylith_voxel::{ChunkPos, SIZE};
use wide::i32x4;

use super::landscape::{Landscape, SEA_LEVEL};
use super::noise::Points;
use super::rng::Rng;
use super::trees;
use crate::Holder;

/// The x and z of a landmark's middle within its column.
pub(super) const MIDDLE: i32 = SIZE / 2;
/// How far a landmark's blocks reach from its middle.
pub(super) const RADIUS: i32 = 5;
/// The side, in columns, of the squares that have at most one landmark each.
const DISTRICT_COLUMNS: i32 = 6;
/// How many columns of a district are tried. The first that is level enough gets the landmark.
const ATTEMPTS: usize = 5;
/// The most that the ground under a landmark may rise.
const MAX_UNEVENNESS: i32 = 3;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum LandmarkKind {
    /// A broken round tower, with one guard.
    Tower,
    /// A roofless hall, with two guards.
    Hall,
    Camp,
}

#[derive(Debug, Clone, Copy)]
pub(super) struct Landmark {
    pub(super) kind: LandmarkKind,
    /// The height of the blocks that are walked on.
    pub(super) floor: i32,
    pub(super) rng: Rng,
}

/// The landmark of a column, if it has one.
pub(super) fn find(landscape: &Landscape, rng: Rng, pos: ChunkPos) -> Option<Landmark> {
    let (x, z) = (pos.x.div_euclid(DISTRICT_COLUMNS), pos.z.div_euclid(DISTRICT_COLUMNS));
    let mut rng = rng.at(x, z);
    let mut odd = |district: i32| {
        district.wrapping_mul(DISTRICT_COLUMNS).wrapping_add(2 * rng.between(0, DISTRICT_COLUMNS / 2 - 1) + 1)
    };
    let tried = [(); ATTEMPTS].map(|()| ChunkPos::new(odd(x), odd(z)));
    let attempt = tried.iter().position(|&other| other == pos)?;
    let floor = level_floor(landscape, pos)?;
    if tried[..attempt].iter().any(|&earlier| level_floor(landscape, earlier).is_some()) {
        return None;
    }
    let kind = rng.pick(&[(LandmarkKind::Tower, 450), (LandmarkKind::Hall, 380), (LandmarkKind::Camp, 170)])?;
    Some(Landmark { kind, floor, rng })
}

/// The mean height of the middle of a column, if that is dry, whole and nearly level.
fn level_floor(landscape: &Landscape, pos: ChunkPos) -> Option<i32> {
    let from_middle = |column: i32, offset: i32| i32x4::splat(column.wrapping_mul(SIZE).wrapping_add(MIDDLE + offset));
    let (mut lowest, mut highest) = (i32::MAX, i32::MIN);
    for dz in -RADIUS..=RADIUS {
        for dx in (-RADIUS..=RADIUS).step_by(4) {
            let x = from_middle(pos.x, dx) + i32x4::from_array([0, 1, 2, 3]);
            for point in landscape.points_at(Points { x, z: from_middle(pos.z, dz) }) {
                (lowest, highest) = (lowest.min(point.height), highest.max(point.height));
                if point.height < SEA_LEVEL || point.opening != 0.0 || highest - lowest > MAX_UNEVENNESS {
                    return None;
                }
            }
        }
    }
    Some((lowest + highest + 1) / 2)
}

/// Whether a tree here would reach into the column's landmark.
pub(super) fn is_in_clearing(x: i32, z: i32) -> bool {
    (x - MIDDLE).abs().max((z - MIDDLE).abs()) <= RADIUS + trees::REACH
}

impl Landmark {
    pub(super) fn entities(&self, pos: ChunkPos) -> Vec<Holder> {
        let mut rng = self.rng.at(pos.x, pos.z);
        let offsets: &[i32] = if self.kind == LandmarkKind::Hall { &[-2, 2] } else { &[0] };
        let along = |column: i32, offset: i32| f64::from(column) * f64::from(SIZE) + f64::from(MIDDLE + offset) + 0.5;
        let holder = |&dx: &i32| {
            let random = u128::from(rng.next()) << 64 | u128::from(rng.next());
            let uuid = uuid::Builder::from_random_bytes(random.to_be_bytes()).into_uuid();
            let yaw = f64::from(rng.between(-1, 2)) * std::f64::consts::FRAC_PI_2;
            let (id, component, own) = match self.kind {
                LandmarkKind::Camp => ("Camp", "SpawnSuppression", doc! {"SpawnSuppression": "Camp"}),
                _ => {
                    let id = super::Terrain::GUARD_MARKER;
                    let marker = doc! {"SpawnMarker": id, "RespawnTime": 0.0, "SpawnCount": 0, "NPCReferences": []};
                    (id, "SpawnMarkerComponent", marker)
                }
            };
            doc! {"Components": {
                component: own,
                "Transform": {
                    "Position": {"X": along(pos.x, dx), "Y": f64::from(self.floor + 1), "Z": along(pos.z, 0)},
                    "Rotation": {"Pitch": 0.0, "Yaw": yaw, "Roll": 0.0},
                },
                "UUID": {"UUID": Binary { subtype: BinarySubtype::Uuid, bytes: uuid.into() }},
                "Model": {"Model": {"Id": "NPC_Spawn_Marker", "Scale": 1.0}},
                "Nameplate": {"Text": id},
                "HiddenFromAdventurePlayer": {},
            }}
        };
        offsets.iter().map(holder).collect()
    }
}
