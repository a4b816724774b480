//! Running a prop at a cell.

use std::ops::ControlFlow;
use std::sync::Arc;

use glam::IVec3;
use hylith_voxel::Rotation;

use super::canvas::{Canvas, View};
use super::{Action, Prop, Search, Selection};
use crate::density::{Context, Curve};
use crate::interval::first_holding;
use crate::seed::{Seed, pick};

impl Canvas<'_, '_> {
    pub(super) fn run(&mut self, prop: &Prop, view: &View<'_>, cell: IVec3) {
        if !self.budget.spend(cost(&prop.action)) {
            return;
        }
        match &prop.action {
            Action::Nothing => {}
            Action::Manual(blocks) => {
                for &(offset, material) in blocks {
                    self.write(view, cell + offset, material, None);
                }
            }
            Action::Column { scanner, directionality, mask, blocks } => {
                for found in scanner.find(&directionality.pattern, self, view, cell) {
                    if let Some(rotation) = directionality.rotation_at(self, view, found)
                        && self.budget.spend(blocks.len() as u64)
                    {
                        for &(y, material) in blocks {
                            self.write(&view.masked(mask), found + IVec3::Y * y, material.turned(rotation), None);
                        }
                    }
                }
            }
            Action::Box { search, cells: Some(cells), material } => {
                for found in search.find(self, view, cell) {
                    self.fill_box(view, cells.offset(found), *material);
                }
            }
            Action::Cuboid { cells: Some(cells), provider } => self.fill_cuboid(view, cells.offset(cell), provider),
            Action::Box { cells: None, .. } | Action::Cuboid { cells: None, .. } => {}
            Action::Density(shape) => self.fill_by_density(shape, view, cell),
            Action::Prefab(prefab) => self.place_prefab(prefab, view, cell),
            Action::Cluster { search, seed, range, chance, children } => {
                for found in search.find(self, view, cell) {
                    self.scatter(view, found, *seed, *range, chance, children);
                }
            }
            Action::Locator { search, cap, prop } => self.locate(search, *cap, prop, view, cell),
            Action::Orienter { search, rotations, selection, prop } => {
                self.orient(search, rotations, *selection, prop, view, cell);
            }
            Action::Union(props) => {
                for prop in props {
                    self.run(prop, view, cell);
                }
            }
            Action::Weighted { seed, entries } => {
                if let Some(prop) = pick(entries, &mut seed.at_cell(cell)) {
                    self.run(prop, view, cell);
                }
            }
            Action::Selector { field, ranges } => {
                let needs_edge = self.job.structure.program.depends_on_edge(field);
                let edge = if needs_edge { self.job.edge_at(self.start) } else { f64::MAX };
                let value = self.scalar.at(&field.tree, cell.as_dvec3(), &Context { edge, ..Context::NONE });
                if let Some(prop) = first_holding(ranges, value) {
                    self.run(prop, view, cell);
                }
            }
            Action::Rotator { seed, rotations, prop } => {
                if let Some(&rotation) = pick(rotations, &mut seed.at_cell(cell)) {
                    self.run(prop, &view.turned(cell, rotation), cell);
                }
            }
            Action::Masked(mask, prop) => self.run(prop, &view.masked(mask), cell),
            Action::Moved(offset, prop) => self.run(prop, view, cell + offset),
        }
    }

    /// Runs the children of a `Cluster` in the columns round its centre.
    #[inline(never)]
    fn scatter(
        &mut self,
        view: &View<'_>,
        centre: IVec3,
        seed: Seed,
        range: i32,
        chance: &Curve,
        children: &[(f64, Arc<Prop>)],
    ) {
        let cost = (2 * range as u64).pow(2) * (2 + chance.cost() + children.len() as u64);
        if !self.budget.spend(cost) {
            return;
        }
        let mut view = *view;
        view.reads_own_tile = true;
        let mut random = seed.at_column(centre.x, centre.z);
        for x in -range..range {
            for z in -range..range {
                let (offset, draw) = (IVec3::new(x, 0, z), random.unit());
                if draw > chance.at(offset.as_dvec3().length()) {
                    continue;
                }
                // The draws for columns outside the tile still count.
                if let Some(child) = pick(children, &mut random)
                    && self.is_reached_by(child, &view, centre + offset)
                {
                    self.run(child, &view, centre + offset);
                }
            }
        }
    }

    /// Whether what a prop declares to write reaches over the tile.
    pub(super) fn is_reached_by(&self, prop: &Prop, view: &View<'_>, cell: IVec3) -> bool {
        prop.writes.0.is_some_and(|writes| self.touches(view, cell + writes.min(), cell + writes.max()))
    }

    #[inline(never)]
    fn locate(&mut self, search: &Search, cap: i32, prop: &Prop, view: &View<'_>, cell: IVec3) {
        let mut placed = 0;
        _ = search.scanner.walk(cell, self.budget, &mut |offered| {
            if placed < cap && search.pattern.holds(self, view, offered) {
                self.run(prop, view, offered);
                placed += 1;
            }
            if placed < cap { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
        });
    }

    #[inline(never)]
    fn orient(
        &mut self,
        search: &Search,
        rotations: &[Rotation],
        selection: Selection,
        prop: &Prop,
        view: &View<'_>,
        cell: IVec3,
    ) {
        _ = search.scanner.walk(cell, self.budget, &mut |offered| {
            let mut fitting = Vec::new();
            for &rotation in rotations {
                if search.pattern.holds(self, &view.turned(offered, rotation), offered) {
                    fitting.push(rotation);
                }
            }
            if fitting.is_empty() {
                return ControlFlow::Continue(());
            }
            let chosen = match selection {
                Selection::First => &fitting[..1],
                Selection::All => &fitting[..],
                Selection::Random(seed) => &fitting[seed.at_cell(offered).below(fitting.len() as i32) as usize..][..1],
            };
            for &rotation in chosen {
                self.run(prop, &view.turned(offered, rotation), offered);
            }
            ControlFlow::Break(())
        });
    }
}

/// The steps of work for going through an action's own lists.
fn cost(action: &Action) -> u64 {
    2 + match action {
        Action::Manual(blocks) => blocks.len(),
        Action::Weighted { entries, .. } => entries.len(),
        Action::Selector { ranges, .. } => ranges.len(),
        Action::Rotator { rotations, .. } => 8 + rotations.len(),
        _ => 0,
    } as u64
}
