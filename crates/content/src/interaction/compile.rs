//! Compiles a root to the list of operations that a client makes of it too.
//!
//! An interaction is expanded in place each time that it is linked. One that branches is followed by its branches, and
//! has a *label* for each: the index at which that branch starts. A branch ends with a jump past the others.

use hylith_packs::{Diagnostic, Diagnostics};
use hylith_protocol::packets::{Interaction as Sent, WaitForDataFrom};

use super::{Interaction, NO_INDEX, Root};

/// The most interactions and jumps in one root. Shared links can double the number at each level.
const MAX_OPERATIONS: usize = 4096;
/// The most operations in all roots together.
const MAX_TOTAL_OPERATIONS: usize = 4 << 20;
/// How many links in a row a root may have.
const MAX_DEPTH: usize = 128;

/// One entry of a compiled [`Root`].
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Operation {
    /// Goes on at an index.
    Jump(i32),
    /// Runs an interaction.
    Run {
        /// The interaction's index.
        interaction: i32,
        /// Where each of its branches starts.
        labels: Box<[i32]>,
    },
}

/// The root is beyond one of the limits.
struct TooLarge;

struct Compiler<'a> {
    interactions: &'a [Interaction],
    operations: Vec<Operation>,
    /// How many more interactions may be expanded. A `Serial` adds no operation, so they are counted apart.
    visits_left: usize,
}

/// The interaction that is being expanded.
struct Expansion {
    depth: usize,
    labels: Vec<i32>,
    /// The indexes of its jumps, whose target is known only at its end.
    jumps: Vec<usize>,
}

/// Fills in what follows from each root's list. One that is beyond the limits is emptied, for clients too.
pub(super) fn compile_all(interactions: &[Interaction], roots: &mut [Root], diagnostics: &mut Diagnostics) {
    let mut total_left = MAX_TOTAL_OPERATIONS;
    for root in roots {
        let allowed = MAX_OPERATIONS.min(total_left);
        let mut compiler = Compiler { interactions, operations: Vec::new(), visits_left: allowed };
        let outcome = root.sent.interactions.iter().try_for_each(|&index| compiler.expand(index, 0));
        total_left = total_left.saturating_sub(allowed - compiler.visits_left);
        if outcome.is_err() {
            let message = format!(
                "the root `{}` has more than {MAX_OPERATIONS} operations or {MAX_DEPTH} links in a row, or all roots \
                 together have more than {MAX_TOTAL_OPERATIONS}; it does nothing",
                root.id
            );
            let help =
                "put the parts that it shares into roots of their own, and enter those with `RunRootInteraction`";
            diagnostics.push(Diagnostic::warning("limit", message).with_help(help));
            root.sent.interactions.clear();
            continue;
        }
        root.needs_client = root.sent.interactions.iter().any(|&index| needs_client(interactions, index));
        for operation in &compiler.operations {
            if let Operation::Run { interaction, .. } = *operation {
                let Interaction { needs_handler, type_name, .. } = &interactions[interaction as usize];
                if *needs_handler {
                    root.handled_types.push(type_name.clone());
                }
            }
        }
        root.handled_types.sort_unstable();
        root.handled_types.dedup();
        root.operations = compiler.operations.into();
    }
}

impl Compiler<'_> {
    fn expand(&mut self, index: i32, depth: usize) -> Result<(), TooLarge> {
        let interactions = self.interactions;
        let Some(Interaction { sent, .. }) = usize::try_from(index).ok().and_then(|at| interactions.get(at)) else {
            return Ok(());
        };
        self.spend()?;
        if depth >= MAX_DEPTH {
            return Err(TooLarge);
        }
        if let Sent::SerialInteraction(serial) = sent {
            return serial.serial_interactions.iter().try_for_each(|&child| self.expand(child, depth + 1));
        }

        let own = self.operations.len();
        self.operations.push(Operation::Jump(0));
        let mut expansion = Expansion { depth: depth + 1, labels: Vec::new(), jumps: Vec::new() };
        self.add_branches(sent, &mut expansion)?;
        let end = self.operations.len() as i32;
        for jump in expansion.jumps {
            self.operations[jump] = Operation::Jump(end);
        }
        self.operations[own] = Operation::Run { interaction: index, labels: expansion.labels.into() };
        // The branches of this type join again before its `Next`.
        if let Sent::PlaceModeSelectInteraction(select) = sent {
            self.expand(select.next, depth + 1)?;
        }
        Ok(())
    }

    fn add_branches(&mut self, sent: &Sent, expansion: &mut Expansion) -> Result<(), TooLarge> {
        match sent {
            Sent::ChainingInteraction(chaining) => {
                self.branches(&chaining.chaining_next, expansion)?;
                self.branches(&by_name(chaining.flags.iter().flatten().map(|(name, next)| (name, *next))), expansion)
            }
            Sent::ChargingInteraction(charging) => {
                self.thresholds(&by_time(&charging.charged_next), charging.failed, expansion)
            }
            Sent::WieldingInteraction(wielding) => {
                self.thresholds(&by_time(&wielding.charged_next), wielding.failed, expansion)
            }
            Sent::MemoriesConditionInteraction(condition) => {
                let mut levels = condition.memories_next.clone();
                levels.sort_unstable();
                self.thresholds(&Vec::from_iter(levels.iter().map(|level| level.1)), condition.failed, expansion)
            }
            Sent::DamageEntityInteraction(damage) => {
                let mut links = vec![damage.failed, damage.next, damage.blocked];
                let angled = damage.angled_damage.iter().flatten().map(|angled| angled.next);
                let targeted = by_name(damage.targeted_damage.iter().map(|(name, targeted)| (name, targeted.next)));
                links.extend(angled.chain(targeted).map(|next| or_else(next, damage.next)));
                self.branches(&links, expansion)
            }
            Sent::ApplyForceInteraction(force) => {
                let others = [force.ground_next, force.collision_next].map(|link| or_else(link, force.next));
                self.branches(&[force.next, others[0], others[1]], expansion)
            }
            Sent::MovementConditionInteraction(moving) => {
                let straight = [moving.failed, moving.forward, moving.back, moving.left, moving.right];
                self.branches(&straight, expansion)?;
                let diagonal = [moving.forward_left, moving.forward_right, moving.back_left, moving.back_right];
                self.branches(&diagonal, expansion)
            }
            Sent::PlaceModeSelectInteraction(select) => {
                self.branches(&[select.default_interactions], expansion)?;
                for link in [
                    select.replace_interactions,
                    select.retype_interactions,
                    select.extrude_interactions,
                    select.surface_draw_interactions,
                    select.fast_place_interactions,
                ] {
                    if link == NO_INDEX {
                        expansion.labels.push(expansion.labels[0]);
                    } else {
                        self.branches(&[link], expansion)?;
                    }
                }
                Ok(())
            }
            Sent::FirstClickInteraction(click) => self.plain(click.click, click.held, expansion),
            _ => match sent.next_and_failed() {
                Some((next, failed)) => self.plain(next, failed, expansion),
                None => Ok(()),
            },
        }
    }

    /// `Next` follows at once, and the only label is that of `Failed`.
    fn plain(&mut self, next: i32, failed: i32, expansion: &mut Expansion) -> Result<(), TooLarge> {
        if next == NO_INDEX && failed == NO_INDEX {
            return Ok(());
        }
        self.expand(next, expansion.depth)?;
        if failed != NO_INDEX {
            self.jump_to_end(expansion)?;
        }
        expansion.labels.push(self.operations.len() as i32);
        self.expand(failed, expansion.depth)
    }

    /// A branch for each threshold, and `Failed` last. If none is taken, the first jump skips them all.
    fn thresholds(&mut self, links: &[i32], failed: i32, expansion: &mut Expansion) -> Result<(), TooLarge> {
        self.jump_to_end(expansion)?;
        self.branches(links, expansion)?;
        expansion.labels.push(self.operations.len() as i32);
        self.expand(failed, expansion.depth)
    }

    fn branches(&mut self, links: &[i32], expansion: &mut Expansion) -> Result<(), TooLarge> {
        for &link in links {
            expansion.labels.push(self.operations.len() as i32);
            self.expand(link, expansion.depth)?;
            self.jump_to_end(expansion)?;
        }
        Ok(())
    }

    fn jump_to_end(&mut self, expansion: &mut Expansion) -> Result<(), TooLarge> {
        self.spend()?;
        expansion.jumps.push(self.operations.len());
        self.operations.push(Operation::Jump(0));
        Ok(())
    }

    fn spend(&mut self) -> Result<(), TooLarge> {
        self.visits_left = self.visits_left.checked_sub(1).ok_or(TooLarge)?;
        Ok(())
    }
}

fn or_else(link: i32, fallback: i32) -> i32 {
    if link == NO_INDEX { fallback } else { link }
}

/// Links in the order of their times.
pub(super) fn by_time(links: &Option<Vec<(f32, i32)>>) -> Vec<i32> {
    let mut links = links.clone().unwrap_or_default();
    links.sort_by(|a, b| a.0.total_cmp(&b.0));
    links.into_iter().map(|(_, link)| link).collect()
}

/// Links in the order of their names, which the game compares by UTF-16 unit.
pub(super) fn by_name<'a>(links: impl Iterator<Item = (&'a String, i32)>) -> Vec<i32> {
    let mut links: Vec<_> = links.collect();
    links.sort_by(|a, b| a.0.encode_utf16().cmp(b.0.encode_utf16()));
    links.into_iter().map(|(_, link)| link).collect()
}

/// Whether an interaction, or one that its `Next` and `Failed` lead to, cannot run without the client. The root must
/// have compiled, which bounds the recursion.
fn needs_client(interactions: &[Interaction], index: i32) -> bool {
    let Some(Interaction { sent, .. }) = usize::try_from(index).ok().and_then(|at| interactions.get(at)) else {
        return false;
    };
    let is_run_by_client = sent.common().wait_for_data_from == WaitForDataFrom::Client
        || matches!(
            sent,
            Sent::SimpleBlockInteraction(_)
                | Sent::ParallelInteraction(_)
                | Sent::ReplaceInteraction(_)
                | Sent::RepeatInteraction(_)
                | Sent::DamageEntityInteraction(_)
                | Sent::ChangeActiveSlotInteraction(_)
                | Sent::PlaceModeSelectInteraction(_)
                | Sent::ApplyForceInteraction(_)
                | Sent::MovementConditionInteraction(_)
        );
    let links = sent.next_and_failed();
    is_run_by_client
        || links.is_some_and(|(next, failed)| needs_client(interactions, next) || needs_client(interactions, failed))
}
