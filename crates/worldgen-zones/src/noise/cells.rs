//! Square and hexagonal cells with one jittered point each, for cell noise and for grids of points.

use glam::{DVec2, IVec2};

use super::{larger, smaller};
use crate::math::{POINT_OFFSETS, floor2, hash_unit, hash32};
use crate::values::{Intervals, Range};

const ROOT_3: f64 = 1.732_050_807_568_877_2;
/// Positions are multiplied by this before they are looked up among hexagons.
const HEX_SCALE: f64 = (ROOT_3 + 1.5) / 2.0;
/// The side of the square of cells whose points a [`CellCache`] remembers.
const REMEMBERED_SIDE: i32 = 8;

/// How many positions are searched for at once, on vectors.
pub(super) const LANES: usize = 8;

/// A way to divide the plane into cells.
#[derive(Debug, Clone, PartialEq)]
pub(crate) struct Cells {
    pub(crate) is_hex: bool,
    pub(crate) jitter: DVec2,
    /// A point exists if these hold a hash of its cell. Without them, all exist.
    pub(crate) density: Option<Intervals>,
    pub(crate) metric: Metric,
    /// A hash of the cell picks from this a factor for its measure.
    pub(crate) distance_range: Option<Range>,
}

/// How the distance to a point is measured. The square root is taken later.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Metric {
    Euclidean,
    Natural,
    Manhattan,
    Max,
}

/// How the distances to the nearest and the second nearest make one value.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Distances {
    Div,
    Min,
    Sub,
    Max,
    Add,
    Mul,
}

/// The point of one cell.
#[derive(Debug, Clone, Copy, Default)]
pub(crate) struct Point {
    pub(crate) cell: IVec2,
    /// Where it lies, in the units of [`Cells::to_own_units`].
    pub(crate) position: DVec2,
    pub(crate) exists: bool,
    /// What its measures are multiplied by.
    factor: f64,
}

/// The result of a search. Where no point exists, it is the cell and the position 0, 0 at an infinite distance.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Nearest {
    pub(crate) cell: IVec2,
    position: DVec2,
    pub(crate) measure: f64,
}

impl Cells {
    pub(crate) fn to_own_units(&self, at: DVec2) -> DVec2 {
        if self.is_hex { at * HEX_SCALE } else { at }
    }

    pub(crate) fn to_plain_units(&self, at: DVec2) -> DVec2 {
        if self.is_hex { at / HEX_SCALE } else { at }
    }

    /// The cell that holds a position, which is in the cells' own units.
    #[inline]
    pub(crate) fn home(&self, at: DVec2) -> IVec2 {
        if self.is_hex {
            floor2(DVec2::new(ROOT_3 / 3.0 * at.x + -1.0 / 3.0 * at.y, 2.0 / 3.0 * at.y) + 0.5)
        } else {
            floor2(at)
        }
    }

    pub(crate) fn point(&self, seed: i32, cell: IVec2) -> Point {
        let hash = if self.is_hex { hex_hash(seed, cell) } else { hash32([seed, cell.x, cell.y]) };
        let offset = POINT_OFFSETS[hash as usize & 255];
        let position = if self.is_hex {
            let axial = cell.as_dvec2() + (offset - 0.5) * self.jitter;
            DVec2::new(ROOT_3 * axial.x + ROOT_3 / 2.0 * axial.y, 1.5 * axial.y)
        } else {
            cell.as_dvec2() + offset * self.jitter
        };
        let exists = self.density.as_ref().is_none_or(|density| density.contain(hash_unit([hash, -1_694_747_730])));
        let factor = self.distance_range.map_or(1.0, |range| range.at(hash_unit([hash, 1_495_661_265])));
        Point { cell, position, exists, factor }
    }

    #[inline(always)]
    fn measure(&self, point: &Point, at: DVec2) -> f64 {
        let DVec2 { x, y } = point.position - at;
        let measure = match self.metric {
            Metric::Euclidean => x * x + y * y,
            Metric::Natural => x.abs() + y.abs() + x * x + y * y,
            Metric::Manhattan => x.abs() + y.abs(),
            Metric::Max => larger(x.abs(), y.abs()),
        };
        measure * point.factor
    }

    fn final_measure(&self, measure: f64) -> f64 {
        if self.is_hex { measure * (1.0 / 3.0) } else { measure }
    }

    /// How many cells to each side can hold a point that matters. A large jitter brings further ones near.
    fn wide_reach(&self) -> IVec2 {
        IVec2::from(self.jitter.to_array().map(|jitter| if jitter > 0.5 { 2 } else { 1 }))
    }
}

fn hex_hash(seed: i32, cell: IVec2) -> i32 {
    const FACTOR: i32 = -1_255_572_915;
    let hash = cell.x.wrapping_add(cell.y.wrapping_mul(198_491_317)).wrapping_mul(FACTOR).wrapping_add(seed);
    let hash = (hash ^ hash >> 8).wrapping_add(FACTOR);
    let hash = (hash ^ hash << 8).wrapping_mul(FACTOR);
    hash ^ hash >> 8
}

impl Distances {
    /// Makes one value of the two least measures.
    #[inline]
    pub(super) fn combine(self, measures: [f64; 2]) -> f64 {
        let [first, second] = measures.map(f64::sqrt);
        match self {
            Self::Div => first / second,
            Self::Min => first,
            Self::Sub => second - first,
            Self::Max => second,
            Self::Add => first + second,
            Self::Mul => first * second,
        }
    }
}

/// Searches among the points of one seed, for one kind of question.
///
/// Hashing the nine cells round a position is most of a search, and neighbouring positions mostly share them. So this
/// keeps the points round the last position, and those of the cells that it has lately seen.
pub(crate) struct CellCache<'a> {
    cells: &'a Cells,
    seed: i32,
    /// Points by their cells modulo [`REMEMBERED_SIDE`]. It is empty if nothing is to be remembered.
    remembered: Vec<Option<Point>>,
    /// The cell whose neighbours are in `neighbours`.
    home: Option<IVec2>,
    neighbours: Vec<Point>,
    /// The cell whose borders are in `borders`.
    bordered: Option<IVec2>,
    /// Lines, each as a point and a direction.
    borders: Vec<(DVec2, DVec2)>,
    /// The last result of [`Self::at_nearest_point`], with its point.
    last_lookup: Option<(DVec2, f64)>,
}

impl<'a> CellCache<'a> {
    /// For many searches.
    pub(crate) fn new(cells: &'a Cells, seed: i32) -> Self {
        Self { remembered: vec![None; REMEMBERED_SIDE.pow(2) as usize], ..Self::forgetful(cells, seed) }
    }

    /// For a single search.
    pub(crate) fn forgetful(cells: &'a Cells, seed: i32) -> Self {
        Self {
            cells,
            seed,
            remembered: Vec::new(),
            home: None,
            neighbours: Vec::with_capacity(9),
            bordered: None,
            borders: Vec::new(),
            last_lookup: None,
        }
    }

    pub(super) fn seed(&self) -> i32 {
        self.seed
    }

    #[inline]
    pub(crate) fn nearest(&mut self, at: DVec2) -> Nearest {
        let at = self.cells.to_own_units(at);
        self.move_home(at, false);
        let mut nearest = Nearest { cell: IVec2::ZERO, position: DVec2::ZERO, measure: f64::INFINITY };
        for point in &self.neighbours {
            let measure = self.cells.measure(point, at);
            if measure < nearest.measure {
                nearest = Nearest { cell: point.cell, position: point.position, measure };
            }
        }
        Nearest { measure: self.cells.final_measure(nearest.measure), ..nearest }
    }

    /// The least and the second least measure of several positions at once, unless they lie in different cells.
    #[inline(always)]
    pub(super) fn two_least_of_lanes(&mut self, at: [[f64; LANES]; 2], is_wide: bool) -> Option<[[f64; LANES]; 2]> {
        let cells = self.cells;
        let [xs, ys] = at.map(|axis| axis.map(|along| if cells.is_hex { along * HEX_SCALE } else { along }));
        let homes: [_; LANES] = std::array::from_fn(|lane| cells.home(DVec2::new(xs[lane], ys[lane])));
        if homes != [homes[0]; LANES] {
            return None;
        }
        if self.home != Some(homes[0]) {
            self.gather_neighbours(homes[0], is_wide);
        }
        let [mut least, mut second] = [[f64::INFINITY; LANES]; 2];
        for point in &self.neighbours {
            for lane in 0..LANES {
                let measure = cells.measure(point, DVec2::new(xs[lane], ys[lane]));
                [least[lane], second[lane]] = keep_least([least[lane], second[lane]], measure);
            }
        }
        Some([least, second].map(|measures| measures.map(|measure| cells.final_measure(measure))))
    }

    /// The value of a function at the nearest point.
    pub(super) fn at_nearest_point(&mut self, at: DVec2, function: impl FnOnce(DVec2) -> f64) -> f64 {
        let point = self.cells.to_plain_units(self.nearest(at).position);
        let value = match self.last_lookup {
            Some((last, value)) if last == point => value,
            _ => function(point),
        };
        self.last_lookup = Some((point, value));
        value
    }

    /// The least and the second least measure. `is_wide` searches further among hexagons.
    #[inline]
    pub(super) fn two_least(&mut self, at: DVec2, is_wide: bool) -> [f64; 2] {
        let at = self.cells.to_own_units(at);
        self.move_home(at, is_wide);
        let mut least = [f64::INFINITY; 2];
        for point in &self.neighbours {
            least = keep_least(least, self.cells.measure(point, at));
        }
        least.map(|measure| self.cells.final_measure(measure))
    }

    /// The squared distances to the two nearest borders of the cell that a position lies in.
    pub(super) fn two_borders(&mut self, at: DVec2) -> [f64; 2] {
        let at = self.cells.to_own_units(at);
        let home = self.cells.home(at);
        if self.home.replace(home) != Some(home) {
            self.neighbours = around(home, IVec2::ONE).map(|cell| self.point(cell)).collect();
        }
        let (mut own, mut own_measure) = (Point::default(), f64::INFINITY);
        for point in &self.neighbours {
            let measure = point.position.distance_squared(at);
            if measure < own_measure {
                (own, own_measure) = (*point, measure);
            }
        }
        if !own.exists {
            return [0.0, f64::INFINITY];
        }
        if self.bordered.replace(own.cell) != Some(own.cell) {
            self.borders.clear();
            for cell in around(own.cell, self.cells.wide_reach()).filter(|&cell| cell != own.cell) {
                let other = self.point(cell).position;
                let middle = (other + own.position) * 0.5;
                // Adding and subtracting `middle` rounds as the game does.
                self.borders.push((middle, (middle + (other - own.position).perp()) - middle));
            }
        }
        self.borders.iter().fold([f64::INFINITY; 2], |least, &(middle, along)| {
            let foot = middle + along * ((at - middle).dot(along) / along.dot(along));
            keep_least(least, at.distance_squared(foot))
        })
    }

    #[inline]
    fn move_home(&mut self, at: DVec2, is_wide: bool) {
        let home = self.cells.home(at);
        if self.home != Some(home) {
            self.gather_neighbours(home, is_wide);
        }
    }

    fn gather_neighbours(&mut self, home: IVec2, is_wide: bool) {
        self.home = Some(home);
        self.neighbours.clear();
        let reach = if is_wide && self.cells.is_hex { self.cells.wide_reach() } else { IVec2::ONE };
        for y in -reach.y..=reach.y {
            for x in -reach.x..=reach.x {
                if x.abs() == 2 && y.abs() == 2 {
                    continue;
                }
                let point = self.point(home.wrapping_add(IVec2::new(x, y)));
                if point.exists {
                    self.neighbours.push(point);
                }
            }
        }
    }

    #[inline]
    fn point(&mut self, cell: IVec2) -> Point {
        let slot = cell.y.rem_euclid(REMEMBERED_SIDE) * REMEMBERED_SIDE + cell.x.rem_euclid(REMEMBERED_SIDE);
        match self.remembered.get_mut(slot as usize) {
            Some(Some(point)) if point.cell == cell => *point,
            Some(slot) => *slot.insert(self.cells.point(self.seed, cell)),
            None => self.cells.point(self.seed, cell),
        }
    }
}

/// The cells within `reach` of one, row by row.
fn around(center: IVec2, reach: IVec2) -> impl Iterator<Item = IVec2> {
    (-reach.y..=reach.y).flat_map(move |y| (-reach.x..=reach.x).map(move |x| center.wrapping_add(IVec2::new(x, y))))
}

/// The two least of three measures, of which the first two are in order. A NaN is passed over.
#[inline(always)]
fn keep_least([first, second]: [f64; 2], measure: f64) -> [f64; 2] {
    let displaced = if measure < first { first } else { measure };
    [smaller(first, measure), smaller(second, displaced)]
}
