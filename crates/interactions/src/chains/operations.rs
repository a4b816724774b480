//! Which step of a chain does what. The client numbers the steps by its registries, so these are read from the very
//! packets that it was sent, whether they come from packs or from a recording.

use hylith_content::Content;
use hylith_protocol::packets::*;
use hylith_protocol::{Channel, FrameError, FrameReader, Packet, Side};
use rustc_hash::FxHashMap;

/// The most operations of one root. Any further ones count as unknown.
const MAX_OPERATIONS: usize = 1024;
/// How deep a root's interactions may nest. Deeper ones count as unknown.
const MAX_DEPTH: usize = 64;

/// What one numbered operation of a root does.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Operation {
    Break,
    /// A jump, or an interaction that needs nothing of the server or that is told by its data.
    Other,
    /// It is not in the registries, or comes after an interaction whose branches are numbered in an unknown way.
    Unknown,
}

#[derive(Default)]
pub(crate) struct Operations {
    roots: FxHashMap<i32, Box<[Operation]>>,
    /// By the item's id in lower case.
    items: FxHashMap<String, Vec<(InteractionType, i32)>>,
    unarmed: Vec<(InteractionType, i32)>,
}

impl Operations {
    pub(crate) fn of(content: &Content) -> Self {
        Self::read(content.setup().registries().bytes()).unwrap_or_else(|error| {
            tracing::error!("The interactions that clients are sent cannot be read, so players cannot act: {error}");
            Self::default()
        })
    }

    fn read(registries: &[u8]) -> Result<Self, FrameError> {
        let (mut operations, mut steps, mut roots) = (Self::default(), FxHashMap::default(), Vec::new());
        let wanted = [
            UpdateItems::INFO,
            UpdateInteractions::INFO,
            UpdateRootInteractions::INFO,
            UpdateUnarmedInteractions::INFO,
        ];
        let mut reader = FrameReader::new(Side::Client, Channel::Default);
        reader.push(registries);
        while let Some(frame) = reader.next(|_| Some(usize::MAX))? {
            match wanted.contains(&frame.info()).then(|| frame.decode()).transpose()? {
                Some(AnyPacket::UpdateItems(update)) => {
                    let items = update.items.into_iter().flatten();
                    operations
                        .items
                        .extend(items.map(|(id, item)| (id.to_lowercase(), item.interactions.unwrap_or_default())));
                }
                Some(AnyPacket::UpdateInteractions(update)) => steps.extend(update.interactions.into_iter().flatten()),
                Some(AnyPacket::UpdateRootInteractions(update)) => {
                    roots.extend(update.interactions.into_iter().flatten())
                }
                Some(AnyPacket::UpdateUnarmedInteractions(update)) => {
                    operations.unarmed.extend(update.interactions.into_iter().flatten())
                }
                _ => {}
            }
        }
        operations.roots.extend(roots.iter().map(|(index, root)| (*index, flatten(&steps, &root.interactions))));
        Ok(operations)
    }

    /// The root that a click runs: the held item's, or else the unarmed one.
    pub(crate) fn root(&self, item: Option<&str>, kind: InteractionType) -> Option<i32> {
        let own = item.and_then(|item| self.items.get(&item.to_lowercase())).into_iter().flatten();
        own.chain(&self.unarmed).find(|(other, _)| *other == kind).map(|&(_, root)| root)
    }

    pub(crate) fn at(&self, root: i32, counter: i32) -> Operation {
        let known = self.roots.get(&root).and_then(|operations| operations.get(usize::try_from(counter).ok()?));
        known.copied().unwrap_or(Operation::Unknown)
    }
}

fn flatten(steps: &FxHashMap<i32, Interaction>, root: &[i32]) -> Box<[Operation]> {
    let mut flat = Flattener { steps, operations: Vec::new(), visits: 0 };
    root.iter().try_for_each(|&step| flat.add(step, 0));
    flat.operations.into()
}

/// Lists the operations of a tree of interactions in the order in which a client numbers them.
struct Flattener<'a> {
    steps: &'a FxHashMap<i32, Interaction>,
    operations: Vec<Operation>,
    visits: usize,
}

/// The `next` and `failed` of the interactions that have no other branch.
macro_rules! links {
    ($step:expr, $($kind:ident)*) => {
        match $step {
            $(Interaction::$kind(step) => Some((step.next, step.failed)),)*
            _ => None,
        }
    };
}

impl Flattener<'_> {
    /// `None` means that what follows cannot be numbered.
    fn add(&mut self, index: i32, depth: usize) -> Option<()> {
        if index == i32::MIN {
            return Some(());
        }
        self.visits += 1;
        if self.visits > MAX_OPERATIONS || depth >= MAX_DEPTH {
            return None;
        }
        let (step, depth) = (self.steps.get(&index)?, depth + 1);
        if let Interaction::SerialInteraction(serial) = step {
            return serial.serial_interactions.iter().try_for_each(|&child| self.add(child, depth));
        }
        let is_break = matches!(step, Interaction::BreakBlockInteraction(_));
        self.operations.push(if is_break { Operation::Break } else { Operation::Other });
        match step {
            Interaction::ChainingInteraction(chain) => self.branches(&chain.chaining_next, depth),
            Interaction::PlaceModeSelectInteraction(modes) => {
                let branches = [
                    modes.default_interactions,
                    modes.replace_interactions,
                    modes.retype_interactions,
                    modes.extrude_interactions,
                    modes.surface_draw_interactions,
                    modes.fast_place_interactions,
                ];
                self.branches(&branches, depth).and_then(|()| self.add(modes.next, depth))
            }
            Interaction::ParallelInteraction(_)
            | Interaction::ReplaceInteraction(_)
            | Interaction::ChangeActiveSlotInteraction(_) => Some(()),
            _ => {
                let (next, failed) = links!(step,
                    SimpleBlockInteraction SimpleInteraction PlaceBlockInteraction BreakBlockInteraction
                    PickBlockInteraction UseBlockInteraction UseEntityInteraction BuilderToolInteraction
                    ModifyInventoryInteraction ConditionInteraction StatsConditionInteraction BlockConditionInteraction
                    ChangeBlockInteraction ChangeStateInteraction SelectInteraction RepeatInteraction
                    EffectConditionInteraction ApplyEffectInteraction ClearEntityEffectInteraction ChangeStatInteraction
                    ResetCooldownInteraction TriggerCooldownInteraction CooldownConditionInteraction
                    IncrementCooldownInteraction ChainFlagInteraction CancelChainInteraction RunRootInteraction
                    CameraInteraction DurabilityConditionInteraction GroundedConditionInteraction
                    DragPlaceBlockInteraction DragEraseBlockInteraction ExtrudePlaceBlockInteraction
                    SurfaceDrawPlaceBlockInteraction
                )?;
                self.add(next, depth)?;
                if failed != i32::MIN {
                    // The jump over the branch for a failure.
                    self.operations.push(Operation::Other);
                }
                self.add(failed, depth)
            }
        }
    }

    /// Each branch is followed by a jump.
    fn branches(&mut self, branches: &[i32], depth: usize) -> Option<()> {
        branches
            .iter()
            .filter(|&&branch| branch != i32::MIN)
            .try_for_each(|&branch| self.add(branch, depth).map(|()| self.operations.push(Operation::Other)))
    }
}

#[cfg(test)]
mod tests {
    use super::Operation::{Break, Other};
    use super::*;

    const NONE: i32 = i32::MIN;

    fn simple(next: i32, failed: i32) -> Interaction {
        SimpleInteraction { next, failed, ..Default::default() }.into()
    }

    fn flat(first: Interaction) -> Vec<Operation> {
        let breaking = BreakBlockInteraction { next: NONE, failed: NONE, ..Default::default() }.into();
        let steps = [(0, first), (1, breaking), (2, simple(NONE, NONE))].into_iter().collect();
        flatten(&steps, &[0, 1]).into()
    }

    #[test]
    fn operations_are_numbered_as_the_client_numbers_them() {
        assert_eq!(flat(simple(2, 1)), [Other, Other, Other, Break, Break]);
        let serial = SerialInteraction { serial_interactions: vec![1, 2], ..Default::default() };
        assert_eq!(flat(serial.into()), [Break, Other, Break]);
        let chaining = ChainingInteraction { chaining_next: vec![1, 1], ..Default::default() };
        assert_eq!(flat(chaining.into()), [Other, Break, Other, Break, Other, Break]);
        assert_eq!(flat(ParallelInteraction { next: vec![1, 2], ..Default::default() }.into()), [Other, Break]);
    }

    #[test]
    fn numbering_stops_at_a_circle_and_at_branches_of_unknown_order() {
        assert_eq!(flat(simple(0, 0)).len(), MAX_DEPTH);
        assert_eq!(flat(ChargingInteraction::default().into()), [Other]);
    }
}
