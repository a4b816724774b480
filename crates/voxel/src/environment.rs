//! The environments of a section, kept as vertical runs.

use crate::{CellIndex, EnvironmentId, FOOTPRINT, HEIGHT, SECTIONS};

/// The slot of a run whose id is not in the table, but in the four bytes that follow.
const ESCAPE_SLOT: u8 = 7;

/// The environment of each cell of a section.
///
/// Environments change along y and rarely, so they are held as *runs*: for each of the 1,024
/// vertical stacks in footprint order, pairs of the run's last local y and its id, from the bottom
/// up to the run that ends at 31. Build them with [`EnvironmentsBuilder`].
#[derive(Clone, Debug, Default)]
pub struct Environments {
    ids: [EnvironmentId; ESCAPE_SLOT as usize],
    /// A byte a run: `slot << 5 | last y`. Empty when every cell is `ids[0]`.
    runs: Vec<u8>,
    /// Where each row of 32 stacks starts in `runs`. It is empty if `runs` is.
    rows: Vec<u32>,
    /// Equal stacks in a row are held once, after a byte that says how many more follow the first.
    is_packed: bool,
}

impl Environments {
    /// Gives every cell one environment.
    pub fn uniform(id: EnvironmentId) -> Self {
        Self { ids: [id; ESCAPE_SLOT as usize], runs: Vec::new(), rows: Vec::new(), is_packed: false }
    }

    /// Returns the one environment of a section that is held as uniform.
    pub fn only(&self) -> Option<EnvironmentId> {
        self.runs.is_empty().then_some(self.ids[0])
    }

    /// Returns the environment of a cell.
    pub fn get(&self, cell: CellIndex) -> EnvironmentId {
        self.stack(cell).find(|&(last_y, _)| i32::from(last_y) >= cell.y()).map_or(self.ids[0], |(_, id)| id)
    }

    /// Sets the environment of a cell and returns the old one.
    pub fn set(&mut self, cell: CellIndex, id: EnvironmentId) -> EnvironmentId {
        let old = self.get(cell);
        if old == id {
            return old;
        }
        if self.is_packed {
            let mut plain = EnvironmentsBuilder::default();
            self.runs().for_each(|(last_y, id)| plain.push(last_y, id));
            *self = plain.finish();
        }
        if self.runs.is_empty() {
            self.expand_uniform(FOOTPRINT);
        }
        let start = self.stack_start(cell);
        let mut stack = self.runs_at(start, 1);
        let mut cells = [id; 32];
        let mut bottom = 0;
        for (last_y, id) in &mut stack {
            cells[bottom..=last_y.into()].fill(id);
            bottom = usize::from(last_y) + 1;
        }
        let end = stack.at;
        cells[cell.y() as usize] = id;

        let mut runs = Vec::new();
        for y in (0..32).filter(|&y| cells.get(y + 1) != Some(&cells[y])) {
            write_run(&mut self.ids, &mut runs, y as u8, cells[y]);
        }
        for row in &mut self.rows[cell.z() as usize + 1..] {
            *row = *row + runs.len() as u32 - (end - start) as u32;
        }
        self.runs.splice(start..end, runs);
        old
    }

    /// Iterates over the runs of all 1,024 stacks. A stack ends with the run whose last y is 31.
    pub fn runs(&self) -> impl Iterator<Item = (u8, EnvironmentId)> + Clone {
        let mut runs = self.runs_at(0, FOOTPRINT);
        runs.begin_stack();
        runs
    }

    /// Iterates over the runs of the one stack that holds `cell`.
    pub fn stack(&self, cell: CellIndex) -> impl Iterator<Item = (u8, EnvironmentId)> {
        self.runs_at(self.stack_start(cell), 1)
    }

    /// Holds equal stacks in a row once, if that makes it smaller. The next edit undoes it.
    pub(crate) fn pack(&mut self) {
        if self.is_packed || self.runs.is_empty() {
            return;
        }
        let (mut runs, mut rows, mut start) = (Vec::new(), Vec::with_capacity(self.rows.len()), 0);
        for _ in 0..self.rows.len() {
            rows.push(runs.len() as u32);
            let stacks: [&[u8]; 32] = std::array::from_fn(|_| {
                let end = self.stack_end(start);
                &self.runs[std::mem::replace(&mut start, end)..end]
            });
            for equal in stacks.chunk_by(|first, second| first == second) {
                runs.push(equal.len() as u8 - 1);
                runs.extend_from_slice(equal[0]);
            }
        }
        if runs.len() < self.runs.len() {
            // A copy has no spare capacity, and leaves no hole in the heap as shrinking may.
            (self.runs, self.rows, self.is_packed) = (runs.as_slice().to_vec(), rows, true);
        }
    }

    fn runs_at(&self, at: usize, stacks: usize) -> Runs<'_> {
        Runs { environments: self, at, stacks_left: stacks, stack_start: at, repeats_left: 0 }
    }

    /// Where the stack that starts at `at` ends.
    fn stack_end(&self, mut at: usize) -> usize {
        while let Some(&run) = self.runs.get(at) {
            at += if run >> 5 == ESCAPE_SLOT { 5 } else { 1 };
            if run & 31 == 31 {
                break;
            }
        }
        at
    }

    /// Gives each of the first `stacks` stacks of a uniform section its one run.
    #[cold]
    fn expand_uniform(&mut self, stacks: usize) {
        self.runs.reserve_exact(3 * FOOTPRINT);
        self.runs.resize(stacks, 31);
        self.rows.reserve_exact(32);
        self.rows.extend((0..stacks as u32).step_by(32));
    }

    fn stack_start(&self, cell: CellIndex) -> usize {
        let Some(&row) = self.rows.get(cell.z() as usize) else { return 0 };
        let (mut at, mut to_skip) = (row as usize, cell.x() as usize);
        loop {
            let (count, start) = if self.is_packed { (usize::from(self.runs[at]) + 1, at + 1) } else { (1, at) };
            if to_skip < count {
                return start;
            }
            (at, to_skip) = (self.stack_end(start), to_skip - count);
        }
    }

    pub(crate) fn heap_size(&self) -> usize {
        self.runs.capacity() + self.rows.capacity() * size_of::<u32>()
    }
}

impl PartialEq for Environments {
    fn eq(&self, other: &Self) -> bool {
        self.runs().eq(other.runs())
    }
}

impl Eq for Environments {}

#[derive(Clone)]
struct Runs<'a> {
    environments: &'a Environments,
    at: usize,
    stacks_left: usize,
    /// Where the current stack starts in packed runs, and how often it is still to be repeated.
    stack_start: usize,
    repeats_left: u8,
}

impl Runs<'_> {
    /// Goes from the end of one stack to the start of the next, which is the same place unless the runs are packed.
    #[inline]
    fn begin_stack(&mut self) {
        if !self.environments.is_packed {
            return;
        }
        if self.repeats_left > 0 {
            self.repeats_left -= 1;
        } else {
            (self.repeats_left, self.stack_start) =
                (self.environments.runs.get(self.at).copied().unwrap_or(0), self.at + 1);
        }
        self.at = self.stack_start;
    }
}

impl Iterator for Runs<'_> {
    type Item = (u8, EnvironmentId);

    #[inline]
    fn next(&mut self) -> Option<Self::Item> {
        if self.stacks_left == 0 {
            return None;
        }
        let run = self.environments.runs.get(self.at).copied().unwrap_or(31);
        self.at += 1;
        let id = match self.environments.ids.get(usize::from(run >> 5)) {
            Some(&id) => id,
            None => {
                self.at += 4;
                EnvironmentId(u32::from_le_bytes(*self.environments.runs.get(self.at - 4..)?.first_chunk()?))
            }
        };
        if run & 31 == 31 {
            self.stacks_left -= 1;
            self.begin_stack();
        }
        Some((run & 31, id))
    }
}

/// Finds the slot of `id`, or claims a free one. A slot after the first counts as free while it holds the same id as
/// the first.
#[inline(always)]
fn slot_of(ids: &mut [EnvironmentId; ESCAPE_SLOT as usize], id: EnvironmentId) -> u8 {
    if let Some(slot) = ids.iter().position(|&other| other == id) {
        return slot as u8;
    }
    let Some(free) = (1..ids.len()).find(|&slot| ids[slot] == ids[0]) else { return ESCAPE_SLOT };
    ids[free] = id;
    free as u8
}

#[inline(always)]
fn write_run(ids: &mut [EnvironmentId; ESCAPE_SLOT as usize], runs: &mut Vec<u8>, last_y: u8, id: EnvironmentId) {
    let slot = slot_of(ids, id);
    runs.push(slot << 5 | last_y);
    if slot == ESCAPE_SLOT {
        runs.extend_from_slice(&id.0.to_le_bytes());
    }
}

/// Builds the [`Environments`] of a section from runs, stack by stack in footprint order.
#[derive(Debug, Default)]
pub struct EnvironmentsBuilder {
    built: Environments,
    stacks: usize,
    /// The next y of the current stack.
    bottom: u8,
    /// The id and offset of the run below, while `bottom` is above 0.
    below: (EnvironmentId, usize),
}

impl EnvironmentsBuilder {
    /// Gives `id` to the cells above the previous run, up to the local `last_y`.
    ///
    /// From 31 on, the stack is complete and the next begins. A run without cells is ignored, and
    /// so is anything after the last stack.
    #[inline(always)]
    pub fn push(&mut self, last_y: u8, id: EnvironmentId) {
        let last_y = last_y.min(31);
        if last_y < self.bottom || self.stacks == FOOTPRINT {
            return;
        }
        let built = &mut self.built;
        if built.runs.is_empty() {
            if self.stacks == 0 {
                built.ids.fill(id);
            }
            if last_y == 31 && id == built.ids[0] {
                self.stacks += 1;
                return;
            }
            built.expand_uniform(self.stacks);
        }
        if self.bottom == 0 && self.stacks.is_multiple_of(32) {
            built.rows.push(built.runs.len() as u32);
        }
        if self.bottom > 0 && self.below.0 == id {
            built.runs[self.below.1] = built.runs[self.below.1] & !31 | last_y;
        } else {
            self.below = (id, built.runs.len());
            write_run(&mut built.ids, &mut built.runs, last_y, id);
        }
        self.bottom = (last_y + 1) % 32;
        self.stacks += usize::from(last_y == 31);
    }

    /// Returns the result. Cells that no run reached are [`EnvironmentId::UNKNOWN`].
    pub fn finish(mut self) -> Environments {
        while self.stacks < FOOTPRINT {
            self.push(31, EnvironmentId::UNKNOWN);
        }
        if self.built.ids[1] == self.built.ids[0] {
            return Environments::uniform(self.built.ids[0]);
        }
        self.built.runs.shrink_to_fit();
        self.built
    }
}

/// Builds the environments of a whole column from runs in world heights.
///
/// ```
/// use hylith_voxel::{BlockPos, Column, ColumnEnvironments, EnvironmentId, FOOTPRINT, HEIGHT};
///
/// let (caves, plains) = (EnvironmentId(1), EnvironmentId(2));
/// let mut environments = ColumnEnvironments::default();
/// for _ in 0..FOOTPRINT {
///     environments.push(59, caves);
///     environments.push(HEIGHT - 1, plains);
/// }
/// let mut column = Column::new();
/// column.set_environments(environments);
/// assert_eq!(column.environment(BlockPos::new(3, 60, 4)), plains);
/// ```
#[derive(Debug, Default)]
pub struct ColumnEnvironments {
    sections: [EnvironmentsBuilder; SECTIONS],
    bottom: i32,
}

impl ColumnEnvironments {
    /// Gives `id` to the cells above the previous run, up to the height `last_y`.
    ///
    /// From 319 on, the stack is complete and the next in footprint order begins. A run without
    /// cells is ignored.
    #[inline]
    pub fn push(&mut self, last_y: i32, id: EnvironmentId) {
        let last_y = last_y.min(HEIGHT - 1);
        if last_y < self.bottom {
            return;
        }
        for section in &mut self.sections[self.bottom as usize / 32..last_y as usize / 32] {
            section.push(31, id);
        }
        self.sections[last_y as usize / 32].push(last_y as u8 % 32, id);
        self.bottom = (last_y + 1) % HEIGHT;
    }

    /// Returns the environments of each section, from the bottom up.
    pub fn finish(self) -> [Environments; SECTIONS] {
        self.sections.map(EnvironmentsBuilder::finish)
    }
}
