//! Changes to several containers that happen whole or not at all.

use hylith_content::Content;

use crate::{Container, Stack};

/// Changes to some containers. Unless it is [committed](Self::commit), dropping it undoes them all, so a `?` between
/// taking a stack and putting it down loses nothing.
///
/// Containers are named by their index in the list that [`Transaction::new`] was given. The moves keep the number of
/// items the same. Only `insert` and `remove` and their like change it, by what they are given or give back.
#[must_use = "nothing happens unless it is committed"]
pub struct Transaction<'a> {
    content: &'a Content,
    containers: Vec<&'a mut Container>,
    /// What each slot held before it was changed, oldest first.
    undo: Vec<(Slot, Option<Stack>)>,
}

/// One slot of one of a [`Transaction`]'s containers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Slot {
    /// The container's index in the transaction.
    pub container: usize,
    /// The slot's number in the container.
    pub number: u16,
}

/// Why a step of a [`Transaction`] was not taken. The step itself has then changed nothing.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Refusal {
    /// The container or the slot does not exist, or the slot holds an item that no pack has.
    #[error("there is no such slot")]
    NoSuchSlot,
    /// The slot is empty, or no items were asked for.
    #[error("there is nothing to take")]
    NothingToTake,
    /// The slot is not for that kind of item.
    #[error("that item does not belong there")]
    WrongKind,
    /// The items do not fit.
    #[error("there is no room")]
    NoRoom,
}

impl Slot {
    /// The slot `number` of the container with an index.
    pub fn new(container: usize, number: u16) -> Self {
        Self { container, number }
    }
}

impl<'a> Transaction<'a> {
    /// Begins a transaction over some containers.
    pub fn new(content: &'a Content, containers: impl IntoIterator<Item = &'a mut Container>) -> Self {
        Self { content, containers: containers.into_iter().collect(), undo: Vec::new() }
    }

    /// Makes the changes final.
    pub fn commit(mut self) {
        self.undo.clear();
    }

    /// A container, as the transaction has left it so far.
    pub fn container(&self, index: usize) -> Result<&Container, Refusal> {
        self.containers.get(index).map(|container| &**container).ok_or(Refusal::NoSuchSlot)
    }

    /// The stack in a slot that players can reach.
    pub fn get(&self, slot: Slot) -> Result<Option<&Stack>, Refusal> {
        let container = self.container(slot.container)?;
        if container.is_usable(self.content, slot.number) {
            Ok(container.get(slot.number))
        } else {
            Err(Refusal::NoSuchSlot)
        }
    }

    /// Moves up to `limit` items into a slot that is empty or holds the like, and tells how many fitted.
    pub fn move_to_slot(&mut self, from: Slot, to: Slot, limit: i32) -> Result<i32, Refusal> {
        let stack = self.peek(from, limit)?;
        self.get(to)?;
        if !self.container(to.container)?.accepts(self.content, to.number, &stack) {
            return Err(Refusal::WrongKind);
        }
        let moved = if from == to { 0 } else { self.put(to, &stack) };
        self.finish_move(from, moved)
    }

    /// Moves up to `limit` items into other containers, as [`Transaction::insert`] does, and tells how many fitted.
    pub fn move_into(&mut self, from: Slot, containers: &[usize], limit: i32) -> Result<i32, Refusal> {
        let stack = self.peek(from, limit)?;
        let others: Vec<_> = containers.iter().copied().filter(|&container| container != from.container).collect();
        let moved = stack.quantity - self.insert(stack, &others).map_or(0, |left| left.quantity);
        self.finish_move(from, moved)
    }

    /// Exchanges what two slots hold.
    pub fn swap(&mut self, a: Slot, b: Slot) -> Result<(), Refusal> {
        let moves = [(b, self.get(a)?.cloned()), (a, self.get(b)?.cloned())];
        for (to, stack) in &moves {
            if let Some(stack) = stack
                && !self.container(to.container)?.accepts(self.content, to.number, stack)
            {
                return Err(Refusal::WrongKind);
            }
        }
        for (to, stack) in moves {
            self.write(to, stack);
        }
        Ok(())
    }

    /// Orders a container's stacks by their ids, and joins like ones. A stored stack may be over its item's limit, and is
    /// then split, for which there may be no room.
    pub fn sort(&mut self, container: usize) -> Result<(), Refusal> {
        let (start, mut stacks) = (self.undo.len(), Vec::new());
        for number in self.container(container)?.usable_slots(self.content) {
            stacks.extend(self.write(Slot::new(container, number), None));
        }
        stacks.sort_by(|a, b| a.id.cmp(&b.id));
        let outcome = stacks.into_iter().try_for_each(|stack| self.insert_all(stack, &[container]));
        outcome.inspect_err(|_| self.roll_back_to(start))
    }

    /// Takes up to `limit` items out of a slot.
    pub fn remove(&mut self, from: Slot, limit: i32) -> Result<Stack, Refusal> {
        let stack = self.peek(from, limit)?;
        self.finish_move(from, stack.quantity)?;
        Ok(stack)
    }

    /// Takes exactly `quantity` of an item out of some containers, in their order, or else nothing.
    pub fn remove_all(&mut self, item: &str, mut quantity: i32, containers: &[usize]) -> Result<(), Refusal> {
        let start = self.undo.len();
        for &index in containers {
            let Ok(container) = self.container(index) else { continue };
            let matching = container.iter().filter(|(_, stack)| stack.id.eq_ignore_ascii_case(item));
            for slot in matching.map(|(number, _)| Slot::new(index, number)).collect::<Vec<_>>() {
                quantity -= self.remove(slot, quantity).map_or(0, |taken| taken.quantity);
            }
        }
        if quantity > 0 {
            self.roll_back_to(start);
            return Err(Refusal::NothingToTake);
        }
        Ok(())
    }

    /// Adds items to some containers: first to the like stacks in all of them, and then to their empty slots. It gives
    /// what did not fit.
    #[must_use = "what did not fit is lost unless it is put somewhere else"]
    pub fn insert(&mut self, mut stack: Stack, containers: &[usize]) -> Option<Stack> {
        let mut occupied = Vec::new();
        let mut all = Vec::new();
        for &index in containers {
            let Ok(container) = self.container(index) else { continue };
            occupied.extend(container.iter().map(|(number, _)| Slot::new(index, number)));
            all.push((0..container.capacity()).map(move |number| Slot::new(index, number)));
        }
        for slot in occupied.into_iter().chain(all.into_iter().flatten()) {
            if stack.quantity <= 0 {
                break;
            }
            stack.quantity -= self.put(slot, &stack);
        }
        (stack.quantity > 0).then_some(stack)
    }

    /// As [`Transaction::insert`], but only if all of the items fit.
    pub fn insert_all(&mut self, stack: Stack, containers: &[usize]) -> Result<(), Refusal> {
        let start = self.undo.len();
        if self.insert(stack, containers).is_some() {
            self.roll_back_to(start);
            return Err(Refusal::NoRoom);
        }
        Ok(())
    }

    /// Adds items to one slot, and gives what did not fit.
    #[must_use = "what did not fit is lost unless it is put somewhere else"]
    pub fn insert_at(&mut self, mut stack: Stack, to: Slot) -> Option<Stack> {
        stack.quantity -= self.put(to, &stack);
        (stack.quantity > 0).then_some(stack)
    }

    /// Fills or empties a slot, and gives what was in it.
    pub fn replace(&mut self, slot: Slot, stack: Option<Stack>) -> Result<Option<Stack>, Refusal> {
        self.get(slot)?;
        match &stack {
            Some(stack) if !self.container(slot.container)?.accepts(self.content, slot.number, stack) => {
                Err(Refusal::WrongKind)
            }
            _ => Ok(self.write(slot, stack)),
        }
    }

    /// A copy of the first `limit` items of a slot.
    fn peek(&self, slot: Slot, limit: i32) -> Result<Stack, Refusal> {
        match self.get(slot)? {
            Some(stack) if limit > 0 => Ok(stack.with_quantity(stack.quantity.min(limit))),
            _ => Err(Refusal::NothingToTake),
        }
    }

    /// Takes from a slot as many items as have been put down elsewhere.
    fn finish_move(&mut self, from: Slot, moved: i32) -> Result<i32, Refusal> {
        if moved == 0 {
            return Err(Refusal::NoRoom);
        }
        let left = self.get(from)?.map(|stack| stack.with_quantity(stack.quantity - moved));
        self.write(from, left);
        Ok(moved)
    }

    /// Adds as many of a stack's items to a slot as fit, and tells how many that was.
    fn put(&mut self, to: Slot, stack: &Stack) -> i32 {
        let Ok(container) = self.container(to.container) else { return 0 };
        let added = container.room(self.content, to.number, stack).min(stack.quantity).max(0);
        if added > 0 {
            let joined = match container.get(to.number) {
                Some(there) => there.with_quantity(there.quantity + added),
                None => stack.with_quantity(added),
            };
            self.write(to, Some(joined));
        }
        added
    }

    /// Every change goes through here. The slot must exist.
    fn write(&mut self, slot: Slot, stack: Option<Stack>) -> Option<Stack> {
        let old = self.containers[slot.container].replace(slot.number, stack);
        self.undo.push((slot, old.clone()));
        old
    }

    fn roll_back_to(&mut self, steps: usize) {
        for (slot, stack) in self.undo.drain(steps..).rev() {
            self.containers[slot.container].replace(slot.number, stack);
        }
    }
}

impl Drop for Transaction<'_> {
    fn drop(&mut self) {
        self.roll_back_to(0);
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeMap;

    use fastrand::Rng;
    use hylith_content::PackOptions;

    use super::*;
    use crate::container::SlotFilter;

    const IDS: [&str; 5] = ["Rock_Stone", "Soil_Dirt", "Weapon_Sword_Iron", "Armor_Iron_Head", "Of_A_Missing_Pack"];

    /// The number of items by their id and their wear.
    type Totals = BTreeMap<(String, u64), i64>;

    fn add(totals: &mut Totals, stack: &Stack, sign: i64) {
        *totals.entry((stack.id.clone(), stack.durability as u64)).or_default() += sign * i64::from(stack.quantity);
        totals.retain(|_, count| *count != 0);
    }

    fn totals<'a>(containers: impl Iterator<Item = &'a Container>) -> Totals {
        let mut totals = Totals::new();
        containers.flat_map(Container::iter).for_each(|(_, stack)| add(&mut totals, stack, 1));
        totals
    }

    /// Some are over their item's limit, as stored ones can be.
    fn any_stack(rng: &mut Rng) -> Stack {
        let mut stack = Stack::named(IDS[rng.usize(..IDS.len())], [1, 1, 2, 60, 100, 250][rng.usize(..6)]);
        stack.durability = f64::from(rng.u8(..8) / 7);
        stack
    }

    fn any_containers(rng: &mut Rng) -> Vec<Container> {
        let filters = [SlotFilter::Anything, SlotFilter::Anything, SlotFilter::Armor, SlotFilter::BuilderTools];
        let container = |filter| {
            let mut container = Container::new(rng.u16(0..6));
            for _ in 0..rng.u8(..6) {
                container.replace(rng.u16(..6), Some(any_stack(rng)));
            }
            container.filter = filter;
            container
        };
        filters.map(container).into()
    }

    /// Takes one step, which may name what does not exist, and adds to `expected` what it brings in or takes out.
    fn any_step(transaction: &mut Transaction<'_>, rng: &mut Rng, expected: &mut Totals) -> Result<(), Refusal> {
        let [a, b] = [(); 2].map(|()| Slot::new(rng.usize(..5) % (2 + rng.usize(..4)), rng.u16(..6)));
        let (limit, stack) = ([-1, 0, 1, 50, i32::MAX][rng.usize(..5)], any_stack(rng));
        let (brought, taken) = match rng.u8(..9) {
            0 => transaction.move_to_slot(a, b, limit).map(|_| (None, None))?,
            1 => transaction.move_into(a, &[b.container, rng.usize(..5)], limit).map(|_| (None, None))?,
            2 => transaction.swap(a, b).map(|()| (None, None))?,
            3 => transaction.sort(a.container).map(|()| (None, None))?,
            4 => (None, Some(transaction.remove(a, limit)?)),
            5 => (Some(stack.clone()), transaction.insert(stack, &[a.container, b.container])),
            6 => (Some(stack.clone()), transaction.insert_at(stack, a)),
            7 => transaction.insert_all(stack.clone(), &[a.container]).map(|()| (Some(stack), None))?,
            _ => (Some(stack.clone()), transaction.replace(a, Some(stack))?),
        };
        brought.inspect(|stack| add(expected, stack, 1));
        taken.inspect(|stack| add(expected, stack, -1));
        Ok(())
    }

    #[test]
    fn no_sequence_of_transactions_changes_the_number_of_items() {
        let (content, mut steps_taken) = (Content::open(&PackOptions::default()).unwrap(), 0);
        for seed in 0..300 {
            let mut rng = Rng::with_seed(seed);
            let mut containers = any_containers(&mut rng);
            for _ in 0..20 {
                let (before, mut expected) = (containers.clone(), totals(containers.iter()));
                let mut transaction = Transaction::new(&content, &mut containers);
                for _ in 0..rng.u8(1..8) {
                    let now = |transaction: &Transaction<'_>| {
                        Vec::from_iter(transaction.containers.iter().map(|one| (**one).clone()))
                    };
                    let before_step = now(&transaction);
                    match any_step(&mut transaction, &mut rng, &mut expected) {
                        Ok(()) => steps_taken += 1,
                        Err(_) => {
                            assert_eq!(now(&transaction), before_step, "seed {seed}: a refused step changed something")
                        }
                    }
                    assert_eq!(totals(now(&transaction).iter()), expected, "seed {seed}");
                }
                if rng.bool() {
                    transaction.commit();
                    assert_eq!(totals(containers.iter()), expected, "seed {seed}");
                } else {
                    drop(transaction);
                    assert_eq!(containers, before, "seed {seed}: a transaction that was dropped left something");
                }
            }
        }
        assert!(steps_taken > 5000, "only {steps_taken} steps were not refused");
    }
}
