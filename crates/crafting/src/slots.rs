//! The slots of a processing bench, which are one container: fuel, then inputs, then outputs.

use std::ops::Range;

use hylith_content::{Bench, BenchSlot, Content, IngredientKind, Recipe};
use hylith_items::{Container, SlotRule, Stack};

use crate::book::RecipeBook;

/// How many slots of each kind there are.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct Layout([u16; 3]);

impl Layout {
    /// The layout of a bench at a tier.
    pub(crate) fn of(bench: &Bench, tier: i32) -> Self {
        let (own, tier) = (&bench.processing, bench.tier(tier).cloned().unwrap_or_default());
        Self([
            own.fuel.len() as u16,
            own.inputs.len() as u16 + tier.extra_inputs,
            own.output_slots + tier.extra_outputs,
        ])
    }

    pub(crate) fn fuel(self) -> Range<u16> {
        0..self.0[0]
    }

    pub(crate) fn inputs(self) -> Range<u16> {
        self.fuel().end..self.fuel().end + self.0[1]
    }

    pub(crate) fn outputs(self) -> Range<u16> {
        self.inputs().end..self.inputs().end + self.0[2]
    }

    /// Makes one container of three.
    pub(crate) fn join(parts: &[Container]) -> (Self, Container) {
        let layout = Self(std::array::from_fn(|index| parts[index].capacity()));
        (layout, layout.fill(parts).0)
    }

    /// Makes three containers of one.
    pub(crate) fn split(self, slots: &Container) -> [Container; 3] {
        [self.fuel(), self.inputs(), self.outputs()].map(|range| {
            let mut part = Container::new(range.len() as u16);
            for slot in range.clone() {
                part.replace(slot - range.start, slots.get(slot).cloned());
            }
            part
        })
    }

    /// A container with this layout and the stacks of three others, and the stacks for which it has no slot.
    pub(crate) fn fill(self, parts: &[Container]) -> (Container, Vec<Stack>) {
        let (mut slots, mut left) = (Container::new(self.outputs().end), Vec::new());
        for (part, range) in parts.iter().zip([self.fuel(), self.inputs(), self.outputs()]) {
            for (slot, stack) in part.iter() {
                if usize::from(slot) < range.len() {
                    slots.replace(range.start + slot, Some(stack.clone()));
                } else {
                    left.push(stack.clone());
                }
            }
        }
        (slots, left)
    }

    /// What players may put into each slot. The slots that a tier adds are like the bench's last one.
    pub(crate) fn rules(self, content: &Content, book: &RecipeBook, bench: &Bench, tier: i32) -> Vec<SlotRule> {
        let rule = |slot: &BenchSlot| match &slot.resource {
            Some(resource) => SlotRule::Only(book.items_of(content, vec![IngredientKind::Resource(resource.clone())])),
            None if slot.takes_only_ingredients => SlotRule::Only(book.ingredients_at(content, bench, tier)),
            None => SlotRule::Anything,
        };
        let mut rules: Vec<_> = bench.processing.fuel.iter().chain(&bench.processing.inputs).map(rule).collect();
        let last_input = rules.get(self.fuel().len()..).and_then(<[_]>::last).cloned();
        rules.resize(self.inputs().end.into(), last_input.unwrap_or(SlotRule::Anything));
        rules
    }

    /// The slot that has each input of a recipe, and how many items it takes, if each input is in a slot of its own.
    pub(crate) fn find_inputs(self, content: &Content, slots: &Container, recipe: &Recipe) -> Option<Vec<(u16, i32)>> {
        let mut found: Vec<(u16, i32)> = Vec::new();
        for input in crate::materials::strictest_first(&recipe.inputs) {
            let mut free = self.inputs().filter(|slot| found.iter().all(|(taken, _)| taken != slot));
            let place = free.find_map(|slot| {
                let stack = slots.get(slot)?;
                let needed = input.items_needed(content.item(&stack.id)?)?;
                (needed <= stack.quantity).then_some((slot, needed))
            })?;
            found.push(place);
        }
        Some(found)
    }

    /// Adds stacks to the output slots, which take nothing from players, and gives what did not fit.
    pub(crate) fn add_outputs(self, content: &Content, slots: &mut Container, stacks: Vec<Stack>) -> Vec<Stack> {
        let [_, _, mut outputs] = self.split(slots);
        let left = stacks.into_iter().filter_map(|stack| outputs.add(content, stack)).collect();
        for (slot, stack) in outputs.iter() {
            slots.replace(self.outputs().start + slot, Some(stack.clone()));
        }
        left
    }

    pub(crate) fn has_room_for(self, content: &Content, slots: &Container, stacks: Vec<Stack>) -> bool {
        let free_slots = self.outputs().filter(|&slot| slots.get(slot).is_none()).count();
        // A single product nearly always joins the stack of the ones before, which is quick to see.
        let joins = |stack: &Stack, there: &Stack| {
            let limit = content.item(&stack.id).map_or(0, |item| item.max_stack);
            there.quantity > 0 && there.is_like(stack) && stack.quantity <= limit - there.quantity
        };
        if let [only] = &stacks[..]
            && self.outputs().filter_map(|slot| slots.get(slot)).any(|there| joins(only, there))
        {
            return true;
        }
        stacks.len() <= free_slots || self.add_outputs(content, &mut slots.clone(), stacks).is_empty()
    }
}
