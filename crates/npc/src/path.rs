//! Path finding: A* over the middles of cells, with half steps where a whole one fails.
//!
//! NPCs wait in one queue, and each tick has a budget of nodes for all of them. A search runs to its end once it has
//! begun, so no NPC holds the memory of an unfinished one. What it takes beyond the budget is taken from the next ticks.

use std::cmp::Reverse;
use std::collections::{BinaryHeap, VecDeque};

use bevy_ecs::prelude::*;
use glam::{DVec3, IVec3};
use hylith_ecs::Delta;
use hylith_npc_assets::tree::{Range, SearchLimits};
use hylith_physics::BlockView;
use hylith_voxel::BlockPos;
use hylith_world::{Chunks, TICK, Transform};
use rustc_hash::FxHashSet;

use crate::body::Mover;
use crate::geometry::contains;
use crate::think::Progress;
use crate::{Body, Mind};

/// The nodes that all searches expand in a tick, on average.
const NODES_PER_TICK: f64 = 300.0;
/// A long tick may expand more nodes, up to this many times as many.
const MAX_BUDGETS_PER_TICK: f64 = 8.0;
/// Overrating the distance that is left keeps a search narrow, at the price of a slightly longer path.
const ESTIMATE_FACTOR: f64 = 1.2;
/// A path ends this near its target even if the motion would go nearer, since nodes lie a block apart.
const MIN_GOAL_DISTANCE: f64 = 0.75;

/// The NPCs that wait for a path, oldest first.
#[derive(Resource, Default)]
pub(crate) struct PathQueue {
    pub(crate) waiting: VecDeque<Entity>,
    /// It is negative after a search that took more than was left.
    nodes_left: f64,
}

/// Where a motion wants to be.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Goal {
    /// Within a distance of a place, which is within `heights` above a walker's feet.
    Near { place: DVec3, distance: f64, heights: Range },
    /// At least a distance from a place.
    Away { place: DVec3, distance: f64 },
}

/// What a search has found.
#[derive(Debug, Default)]
pub(crate) struct Route {
    /// The places to pass, the next one last.
    pub(crate) waypoints: Vec<DVec3>,
    pub(crate) reaches_goal: bool,
}

/// A place that the search has reached.
#[derive(Clone, Copy)]
struct Node {
    position: DVec3,
    /// The index of the node from which it was reached.
    parent: Option<usize>,
    cost: f64,
    steps: usize,
}

impl Goal {
    pub(crate) fn place(&self) -> DVec3 {
        let (Self::Near { place, .. } | Self::Away { place, .. }) = *self;
        place
    }

    pub(crate) fn is_met(&self, mover: &Mover<'_>, feet: DVec3) -> bool {
        let way = self.place() - feet;
        match *self {
            Self::Near { distance, heights, .. } => {
                mover.project(way).length() <= distance && (!mover.walks() || contains(heights, way.y))
            }
            Self::Away { distance, .. } => mover.project(way).length() >= distance,
        }
    }

    fn distance_left(&self, feet: DVec3) -> f64 {
        match *self {
            Self::Near { place, .. } => place.distance(feet),
            Self::Away { place, distance } => (distance - place.distance(feet)).max(0.0),
        }
    }
}

pub(crate) fn find(
    mut npcs: Query<(&Body, &mut Mind, &Transform)>,
    (mut queue, chunks, delta): (ResMut<PathQueue>, Res<Chunks>, Res<Delta>),
) {
    let content = chunks.content();
    let blocks = BlockView::ticking(&chunks, &content);
    let budget = NODES_PER_TICK * delta.0.div_duration_f64(TICK).min(MAX_BUDGETS_PER_TICK);
    queue.nodes_left = queue.nodes_left.min(0.0) + budget;
    while queue.nodes_left > 0.0
        && let Some(entity) = queue.waiting.pop_front()
    {
        let Ok((body, mut mind, &Transform { position, .. })) = npcs.get_mut(entity) else { continue };
        let Progress::Waiting(request) = &mind.memory.navigator.progress else { continue };
        let (goal, limits) = **request;
        let mover = body.state.mover(mind.role()).starting_at(&blocks, position, limits.relaxations);
        let (route, expanded) = search(&blocks, &mover, position, goal, &limits);
        queue.nodes_left -= expanded as f64;
        mind.memory.navigator.follow(route);
        mind.wake();
    }
}

/// Also gives the number of nodes that were expanded.
fn search(
    blocks: &BlockView<'_>,
    mover: &Mover<'_>,
    from: DVec3,
    mut goal: Goal,
    limits: &SearchLimits,
) -> (Route, usize) {
    if let Goal::Near { distance, .. } = &mut goal {
        *distance = distance.max(MIN_GOAL_DISTANCE);
    }
    let centred = mover.probe(blocks, from, BlockPos::containing(from).center().with_y(from.y) - from);
    let start = if centred.is_clear { centred.end } else { from };
    let key = |position: DVec3| (position * DVec3::new(2.0, 1.0, 2.0) + DVec3::new(0.5, 0.0, 0.5)).floor().as_ivec3();
    let sides = sides(mover.walks(), limits.diagonal_moves);
    let mut nodes = vec![Node { position: start, parent: None, cost: 0.0, steps: 0 }];
    let (mut open, mut seen) = (BinaryHeap::from([Reverse((0, 0))]), FxHashSet::from_iter([key(start)]));
    let (mut best, mut expanded, mut reaches_goal) = (0, 0, false);
    while let Some(Reverse((_, index))) = open.pop() {
        let node = nodes[index];
        reaches_goal = goal.is_met(mover, node.position);
        if reaches_goal || goal.distance_left(node.position) < goal.distance_left(nodes[best].position) {
            best = index;
        }
        if reaches_goal || open.len() >= limits.max_open_nodes || nodes.len() >= limits.max_total_nodes {
            break;
        }
        expanded += 1;
        for &side in &sides {
            if node.steps >= limits.max_path_length || seen.contains(&key(node.position + side)) {
                continue;
            }
            let whole = mover.probe(blocks, node.position, side);
            // A half step lets a wide body find the middle of a gap of two blocks.
            let is_wide = mover.bounds.max.x - mover.bounds.min.x > 1.0;
            let probe = if whole.is_clear || !is_wide { whole } else { mover.probe(blocks, node.position, side / 2.0) };
            if probe.is_clear && seen.insert(key(probe.end)) {
                let cost = node.cost + node.position.distance(probe.end);
                let estimate = cost + ESTIMATE_FACTOR * goal.distance_left(probe.end);
                open.push(Reverse(((estimate * 256.0) as u64, nodes.len())));
                nodes.push(Node { position: probe.end, parent: Some(index), cost, steps: node.steps + 1 });
            }
        }
    }
    let is_worth_taking = limits.use_best_path && nodes[best].position.distance(from) >= limits.min_path_length;
    if !reaches_goal && !is_worth_taking {
        return (Route::default(), expanded);
    }
    let way_back = std::iter::successors(Some(nodes[best]), |node| Some(nodes[node.parent?]));
    (Route { waypoints: way_back.map(|node| node.position).collect(), reaches_goal }, expanded)
}

/// The steps to the neighbouring cells.
fn sides(is_level: bool, has_diagonals: bool) -> Vec<DVec3> {
    let all = (0..27).map(|index| IVec3::new(index % 3, index / 9, index / 3 % 3) - 1);
    let is_allowed = |side: &IVec3| match side.abs().element_sum() {
        0 => false,
        length => (length == 1 || has_diagonals) && (side.y == 0 || !is_level),
    };
    all.filter(is_allowed).map(|side| side.as_dvec3()).collect()
}
