//! The places round a beacon where its roles fit: a flood over the floor, thinned to an even scatter.

use std::collections::{BTreeMap, VecDeque};

use fastrand::Rng;
use glam::{DVec3, IVec3};
use hylith_npc::NpcAssets;
use hylith_npc_assets::{Beacon, SpawnEntry};
use hylith_voxel::BlockPos;

use crate::audit::Audit;
use crate::position::{Fitting, Spot};
use crate::seeker::{Seeker, usable_entry};
use crate::site::{Site, draw};
use crate::suppression::Zones;
use crate::{Rejection, Tally};

/// The most places that a role wants.
const WANTED: usize = 30;
/// How many places one slot tries at a time.
const DRAWS: usize = 6;
const SIDES: [IVec3; 4] = [IVec3::X, IVec3::NEG_X, IVec3::Z, IVec3::NEG_Z];

/// The places of each entry of a beacon.
pub(crate) struct Positions {
    pub(crate) by_entry: Vec<Places>,
    /// Places were left out because their light or their land is not known yet.
    pub(crate) is_partial: bool,
}

#[derive(Default)]
pub(crate) struct Places {
    pub(crate) spots: Vec<DVec3>,
    pub(crate) tally: Tally,
    /// How many have failed a later test.
    failures: usize,
}

impl Positions {
    pub(crate) fn find(site: &Site<'_>, asset: &Beacon, centre: DVec3, rng: &mut Rng) -> Self {
        let centre = BlockPos::containing(centre);
        let tiles = tiles(&flood(site, asset, centre));
        let roles = &site.world.resource::<NpcAssets>().roles;
        let search = |entry: &SpawnEntry| {
            let mut places = Places::default();
            let Some(role) = usable_entry(&mut Audit::silent(), roles, entry) else { return places };
            let seeker =
                Seeker::new(Fitting { role, scale: role.scale[1] }, entry, &asset.origin, &asset.conditions.light);
            for tile in &tiles {
                // A second try finds the middle of a corridor whose edge is too tight.
                let found = (0..2).find_map(|_| {
                    let spot = test(site, asset, &seeker, tile[rng.usize(..tile.len())], rng);
                    let is_low = |spot: &Spot| spot.position.y.floor() <= f64::from(centre.y + asset.y_range[1]);
                    places
                        .tally
                        .note(spot.and_then(|spot| if is_low(&spot) { Ok(spot) } else { Err(Rejection::NoPosition) }))
                        .ok()
                });
                places.spots.extend(found.map(|spot| spot.position));
            }
            places
        };
        let by_entry: Vec<_> = asset.entries.iter().map(search).collect();
        Self {
            is_partial: by_entry.iter().any(|places| places.tally.rejections.contains_key(&Rejection::NotLoaded)),
            by_entry,
        }
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.by_entry.iter().all(|places| places.spots.is_empty())
    }
}

impl Places {
    /// Draws a place that still passes. One that no longer does is dropped, unless someone merely stands there.
    pub(super) fn take(
        &mut self,
        site: &Site<'_>,
        asset: &Beacon,
        seeker: &Seeker<'_>,
        target: DVec3,
        best: usize,
        rng: &mut Rng,
    ) -> Option<Spot> {
        for _ in 0..DRAWS {
            let drawn = self.draw(asset, target, best, rng)?;
            match test(site, asset, seeker, BlockPos::containing(self.spots[drawn]), rng) {
                Ok(spot) => return Some(spot),
                Err(Rejection::IntersectsEntity) => {}
                Err(_) => {
                    self.spots.swap_remove(drawn);
                    self.failures += 1;
                }
            }
        }
        None
    }

    /// Whether so many have failed that all should be found anew.
    pub(super) fn is_worn(&self) -> bool {
        self.failures * 4 > self.spots.len()
    }

    /// Draws by score among the `best` places for a player at `target`.
    pub(crate) fn draw(&self, asset: &Beacon, target: DVec3, best: usize, rng: &mut Rng) -> Option<usize> {
        let scores =
            self.spots.iter().map(|spot| score(spot.distance(target), asset.target_distance, asset.min_distance));
        let mut scores: Vec<_> = scores.enumerate().collect();
        scores.sort_by(|a, b| b.1.total_cmp(&a.1));
        draw(rng, scores.iter().take(best).map(|&(_, score)| score)).map(|index| scores[index].0)
    }
}

fn test(site: &Site<'_>, asset: &Beacon, seeker: &Seeker<'_>, pos: BlockPos, rng: &mut Rng) -> Result<Spot, Rejection> {
    let (audit, stack) = (&mut Audit::silent(), site.stack(pos.x, pos.z).ok_or(Rejection::NotLoaded)?);
    let spot = seeker.try_near(audit, site, &stack, pos.y, rng)?;
    if asset.overrides_suppressors {
        Ok(spot)
    } else {
        site.world.resource::<Zones>().pass(audit, spot, &seeker.fitting.role.name)
    }
}

fn score(distance: f64, target: f64, least: f64) -> f64 {
    if distance < least { 0.0 } else { (target * target - (distance * distance - target * target).abs()).max(0.0) }
}

fn side(spawn_radius: f64) -> i32 {
    (2 * spawn_radius.ceil() as u32).next_multiple_of(8) as i32
}

/// The cells just over the floor that can be reached from the centre, within the beacon's square and heights.
fn flood(site: &Site<'_>, asset: &Beacon, centre: BlockPos) -> Vec<BlockPos> {
    let (side, [low, high]) = (side(asset.spawn_radius), asset.y_range.map(|offset| centre.y + offset));
    let (mut seen, mut reached, mut open) = (vec![false; (side * side) as usize], Vec::new(), VecDeque::from([centre]));
    while let Some(from) = open.pop_front() {
        let (x, z) = (from.x - centre.x + side / 2, from.z - centre.z + side / 2);
        let is_inside = (0..side).contains(&x) && (0..side).contains(&z);
        if !is_inside || std::mem::replace(&mut seen[(z * side + x) as usize], true) {
            continue;
        }
        let Some(stack) = site.stack(from.x, from.z) else { continue };
        let floor = match stack.is_solid(from.y) {
            true => (from.y..=high).find(|&y| !stack.is_solid(y)),
            false => (low..=from.y).rev().find(|&y| stack.is_solid(y - 1)),
        };
        if let Some(y) = floor.filter(|y| (low..=high).contains(y)) {
            reached.push(stack.at(y));
            open.extend(SIDES.map(|side| stack.at(y).offset(side)));
        }
    }
    reached
}

/// Groups the cells in square tiles, as coarse as still leaves enough of them.
fn tiles(reached: &[BlockPos]) -> Vec<Vec<BlockPos>> {
    let wanted = WANTED.min(reached.len().div_ceil(10));
    let tile = |shift: i32| {
        let mut tiles = BTreeMap::<_, Vec<_>>::new();
        reached.iter().for_each(|&pos| tiles.entry((pos.x >> shift, pos.z >> shift)).or_default().push(pos));
        tiles.into_values().collect::<Vec<_>>()
    };
    let shift = (1..3).find(|&shift| tile(shift).len() < 2 * wanted).unwrap_or(3);
    Some(tile(shift)).filter(|tiles| tiles.len() >= wanted).unwrap_or_else(|| tile(shift - 1))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn worked_example_8_scores_and_sides() {
        assert_eq!(
            [4.0, 10.0, 15.0, 20.0, 22.0].map(|distance| score(distance, 15.0, 5.0)),
            [0.0, 100.0, 225.0, 50.0, 0.0]
        );
        assert_eq!([15.0, 50.0].map(side), [32, 104]);
    }
}
