//! Finds the positions around a beacon at which its roles fit. A flood fill over the floor finds the reachable cells,
//! and these are thinned to an even scatter.

use std::collections::{BTreeMap, VecDeque};

use fastrand::Rng;
use glam::{DVec3, IVec3};
use hylith_npc::NpcAssets;
use hylith_npc_assets::{Beacon, SpawnEntry};
use hylith_voxel::BlockPos;

use crate::audit::Audit;
use crate::candidate::{Candidate, usable_entry};
use crate::position::{ScaledRole, Spot};
use crate::suppression::SuppressionZones;
use crate::view::{SpawnView, draw};
use crate::{Rejection, Tally};

/// How many positions are sought for each role.
const TARGET_POSITIONS: usize = 30;
/// How many positions are tried for one spawn before giving up.
const MAX_DRAWS: usize = 6;
/// The most positions that one spawn passes over because someone stands there.
const MAX_OCCUPIED: usize = 32;
/// The four horizontal neighbours of a cell.
const SIDES: [IVec3; 4] = [IVec3::X, IVec3::NEG_X, IVec3::Z, IVec3::NEG_Z];

/// The places of each entry of a beacon.
pub(crate) struct Positions {
    pub(crate) by_entry: Vec<EntryPositions>,
    /// Places were left out because their light or their land is not known yet.
    pub(crate) is_partial: bool,
}

#[derive(Default)]
pub(crate) struct EntryPositions {
    pub(crate) spots: Vec<DVec3>,
    pub(crate) tally: Tally,
    /// How many have failed a later test.
    failures: usize,
}

impl Positions {
    pub(crate) fn find(view: &SpawnView<'_>, asset: &Beacon, centre: DVec3, rng: &mut Rng) -> Self {
        let centre = BlockPos::containing(centre);
        let tiles = tiles(&flood(view, asset, centre));
        let roles = &view.world.resource::<NpcAssets>().roles;
        let search = |entry: &SpawnEntry| {
            let mut positions = EntryPositions::default();
            let Some(role) = usable_entry(&mut Audit::silent(), roles, entry) else { return positions };
            let candidate = Candidate::new(
                ScaledRole { role, scale: role.scale[1] },
                entry,
                &asset.origin,
                &asset.conditions.light,
            );
            for tile in &tiles {
                // A second try finds the middle of a corridor whose edge is too tight.
                let found = (0..2).find_map(|_| {
                    let spot = test(view, asset, &candidate, tile[rng.usize(..tile.len())], rng);
                    let is_low = |spot: &Spot| spot.position.y.floor() <= f64::from(centre.y + asset.y_range[1]);
                    positions
                        .tally
                        .note(spot.and_then(|spot| if is_low(&spot) { Ok(spot) } else { Err(Rejection::NoPosition) }))
                        .ok()
                });
                positions.spots.extend(found.map(|spot| spot.position));
            }
            positions
        };
        let by_entry: Vec<_> = asset.entries.iter().map(search).collect();
        Self {
            is_partial: by_entry.iter().any(|positions| positions.tally.rejections.contains_key(&Rejection::NotLoaded)),
            by_entry,
        }
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.by_entry.iter().all(|positions| positions.spots.is_empty())
    }
}

impl EntryPositions {
    /// Draws a position that still passes the tests. One that fails is dropped, unless only an entity is in the way.
    pub(super) fn take(
        &mut self,
        view: &SpawnView<'_>,
        asset: &Beacon,
        candidate: &Candidate<'_>,
        target: DVec3,
        best: usize,
        rng: &mut Rng,
    ) -> Option<Spot> {
        // NPCs that stand still would otherwise block the few best positions for good.
        let (mut occupied, mut failures) = (Vec::new(), 0);
        while failures < MAX_DRAWS && occupied.len() < MAX_OCCUPIED {
            let drawn = self.draw_except(&occupied, asset, target, best, rng)?;
            match test(view, asset, candidate, BlockPos::containing(self.spots[drawn]), rng) {
                Ok(spot) => return Some(spot),
                Err(Rejection::IntersectsEntity) => occupied.push(self.spots[drawn]),
                Err(_) => {
                    self.spots.swap_remove(drawn);
                    self.failures += 1;
                    failures += 1;
                }
            }
        }
        None
    }

    /// Whether so many positions have failed that the beacon should search again.
    pub(super) fn is_stale(&self) -> bool {
        self.failures * 4 > self.spots.len()
    }

    /// Draws by score among the `best` places for a player at `target`.
    pub(crate) fn draw(&self, asset: &Beacon, target: DVec3, best: usize, rng: &mut Rng) -> Option<usize> {
        self.draw_except(&[], asset, target, best, rng)
    }

    fn draw_except(
        &self,
        except: &[DVec3],
        asset: &Beacon,
        target: DVec3,
        best: usize,
        rng: &mut Rng,
    ) -> Option<usize> {
        let free = self.spots.iter().enumerate().filter(|(_, spot)| !except.contains(spot));
        let score_of = |spot: &DVec3| score(spot.distance(target), asset.target_distance, asset.min_distance);
        let mut scores: Vec<_> = free.map(|(index, spot)| (index, score_of(spot))).collect();
        scores.sort_by(|a, b| b.1.total_cmp(&a.1));
        draw(rng, scores.iter().take(best).map(|&(_, score)| score)).map(|index| scores[index].0)
    }
}

fn test(
    view: &SpawnView<'_>,
    asset: &Beacon,
    candidate: &Candidate<'_>,
    pos: BlockPos,
    rng: &mut Rng,
) -> Result<Spot, Rejection> {
    let (audit, stack) = (&mut Audit::silent(), view.stack(pos.x, pos.z).ok_or(Rejection::NotLoaded)?);
    let spot = candidate.try_near(audit, view, &stack, pos.y, rng)?;
    if asset.overrides_suppressors {
        Ok(spot)
    } else {
        view.world.resource::<SuppressionZones>().pass(audit, spot, &candidate.scaled_role.role.name)
    }
}

/// How good a position at `distance` from the player is: best at `target`, and 0 below `min` or beyond √2 times
/// `target`.
fn score(distance: f64, target: f64, min: f64) -> f64 {
    if distance < min { 0.0 } else { (target * target - (distance * distance - target * target).abs()).max(0.0) }
}

/// The side of the square that is searched, rounded up to a multiple of 8.
fn square_side(spawn_radius: f64) -> i32 {
    (2 * spawn_radius.ceil() as u32).next_multiple_of(8) as i32
}

/// The cells just over the floor that can be reached from the centre, within the beacon's square and heights.
fn flood(view: &SpawnView<'_>, asset: &Beacon, centre: BlockPos) -> Vec<BlockPos> {
    let (side, [low, high]) = (square_side(asset.spawn_radius), asset.y_range.map(|offset| centre.y + offset));
    let (mut seen, mut reached, mut open) = (vec![false; (side * side) as usize], Vec::new(), VecDeque::from([centre]));
    while let Some(from) = open.pop_front() {
        let (x, z) = (from.x - centre.x + side / 2, from.z - centre.z + side / 2);
        let is_inside = (0..side).contains(&x) && (0..side).contains(&z);
        if !is_inside || std::mem::replace(&mut seen[(z * side + x) as usize], true) {
            continue;
        }
        let Some(stack) = view.stack(from.x, from.z) else { continue };
        let floor = if stack.is_solid(from.y) {
            (from.y..=high).find(|&y| !stack.is_solid(y))
        } else {
            (low..=from.y).rev().find(|&y| stack.is_solid(y - 1))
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
    let wanted = TARGET_POSITIONS.min(reached.len().div_ceil(10));
    let tile = |shift: i32| {
        let mut tiles = BTreeMap::<_, Vec<_>>::new();
        for &pos in reached.iter() {
            tiles.entry((pos.x >> shift, pos.z >> shift)).or_default().push(pos);
        }
        tiles.into_values().collect::<Vec<_>>()
    };
    let shift = (1..3).find(|&shift| tile(shift).len() < 2 * wanted).unwrap_or(3);
    let coarse = tile(shift);
    if coarse.len() >= wanted { coarse } else { tile(shift - 1) }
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
        assert_eq!([15.0, 50.0].map(square_side), [32, 104]);
    }
}
