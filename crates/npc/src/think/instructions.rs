//! Walks the tree: which instructions run, and in what order.

use hylith_npc_assets::tree::{Instruction, InstructionBody, Leaf, NodeId, RandomBranch};

use super::thinker::Claim;
use super::{Sensed, Thinker};
use crate::geometry::{draw, draw_weighted};
use crate::memory::{Holder, ROUNDING};
use crate::trace::Outcome;

/// The least distance within which players get the `InteractionInstruction` run for them.
const INTERACTION_RANGE: f64 = 10.0;

impl<'a> Thinker<'a> {
    /// Tries each instruction in turn. It tells whether the list has succeeded, as a `TreeMode` branch understands that.
    pub(super) fn run_siblings(&mut self, instructions: &'a [Instruction]) -> bool {
        let mut has_succeeded = false;
        for instruction in instructions {
            let Some(has_succeeded_below) = self.try_instruction(instruction) else { continue };
            let (inverts, continues) = (instruction.invert_tree_mode_result, instruction.continues);
            if instruction.tree_mode {
                has_succeeded |= has_succeeded_below != inverts;
                if has_succeeded_below {
                    break;
                }
            } else {
                has_succeeded |= has_succeeded_below || !continues && !inverts;
                if !continues {
                    break;
                }
            }
        }
        has_succeeded
    }

    /// Runs an instruction if its sensor matches, and then tells whether its children have succeeded.
    fn try_instruction(&mut self, instruction: &'a Instruction) -> Option<bool> {
        self.begin(instruction.id);
        let Some(sensed) = self.sense_for(instruction) else {
            self.end(Outcome::Failed);
            return None;
        };
        let has_succeeded = match &instruction.body {
            InstructionBody::Branch(children) => self.run_siblings(children),
            InstructionBody::Random(random) => self.run_random(instruction.id, random),
            InstructionBody::Leaf(leaf) => {
                self.run_leaf(instruction, leaf, sensed);
                false
            }
        };
        self.end(Outcome::Matched);
        Some(has_succeeded)
    }

    fn sense_for(&mut self, instruction: &'a Instruction) -> Option<Sensed> {
        let Some(sensor) = &instruction.sensor else { return Some(Sensed::Nothing) };
        if !sensor.once || matches!(instruction.body, InstructionBody::Random(_)) {
            return self.sense(sensor);
        }
        if self.memory.marks.get(sensor.id).has_run {
            self.begin(sensor.id);
            self.check(false, |_| ("its first match, since it has `Once`", "it has matched before"));
            self.end(Outcome::Failed);
            return None;
        }
        let sensed = self.sense(sensor)?;
        self.memory.marks.entry(sensor.id).has_run = true;
        self.wake();
        Some(sensed)
    }

    fn run_random(&mut self, id: NodeId, random: &'a RandomBranch) -> bool {
        let mut mark = self.memory.marks.get(id);
        mark.time = mark.time.map(|left| left - self.seconds);
        if !mark.has_run || mark.time.is_some_and(|left| left <= ROUNDING) {
            let weighted = random.instructions.iter().zip(0..).map(|(child, index)| (child.weight, index));
            mark.index = draw_weighted(self.rng, weighted).unwrap_or(0);
            mark.time = random.execute_for.map(|seconds| draw(self.rng, seconds));
        }
        let own = self.memory.marks.entry(id);
        (own.has_run, own.index, own.time) = (true, mark.index, mark.time);
        own.survives_state_reset = !random.reset_on_state_change;
        self.pause = self.pause.min(mark.time.unwrap_or(f64::INFINITY));
        self.note(|_| format!("has drawn child {} of {}", mark.index + 1, random.instructions.len()));
        let picked = usize::from(mark.index);
        self.run_siblings(random.instructions.get(picked..=picked).unwrap_or_default())
    }

    fn run_leaf(&mut self, instruction: &'a Instruction, leaf: &'a Leaf, sensed: Sensed) {
        let claim = Claim { instruction, leaf, sensed };
        if let Some(motion) = &leaf.head_motion {
            self.note_claim(motion.id, self.head_claim, "head");
            self.head_claim.get_or_insert(claim);
        }
        if let Some(motion) = &leaf.body_motion {
            self.note_claim(motion.id, self.body_claim, "body");
            self.body_claim.get_or_insert(claim);
        }
        self.run_list(&leaf.actions, instruction.id, sensed);
    }

    fn note_claim(&mut self, motion: NodeId, earlier: Option<Claim<'a>>, what: &str) {
        self.begin(motion);
        self.note(|own| match earlier {
            Some(earlier) => {
                format!("the {what} is held by {}", own.tree.nodes[earlier.instruction.id as usize].place())
            }
            None => format!("takes the {what}"),
        });
        self.end(if earlier.is_some() { Outcome::Overruled } else { Outcome::Ran });
    }

    /// Runs the state transition if one is under way, and the instructions if none is or once it has ended.
    pub(super) fn run_instructions_or_transition(&mut self) {
        let tree = self.tree;
        if let Some(mut running) = self.memory.transition.take() {
            if !std::mem::replace(&mut running.has_begun, true) {
                self.memory.marks.reset(self.first_transition_id()..NodeId::MAX);
            }
            if let Some(transition) = running.remaining.last().and_then(|&position| tree.transitions.get(position)) {
                self.begin(transition.actions.owner);
                if self.run_list(&transition.actions, transition.actions.owner, Sensed::Nothing) {
                    running.remaining.pop();
                }
                self.end(Outcome::Matched);
            }
            // A plugin's action may have set another state, and so have started another transition.
            if self.memory.transition.is_some() {
                return;
            }
            if !running.remaining.is_empty() {
                if running.keeps_body_motion {
                    self.body_claim = self.renew_claim(self.memory.body_holder);
                }
                if running.keeps_head_motion {
                    self.head_claim = self.renew_claim(self.memory.head_holder);
                }
                self.memory.transition = Some(running);
                return;
            }
        }
        self.run_siblings(&tree.instructions);
    }

    /// The claim of the instruction that held the body or the head before a transition.
    fn renew_claim(&mut self, holder: Option<Holder>) -> Option<Claim<'a>> {
        let (id, mut siblings) = (holder?.id, &self.tree.instructions[..]);
        loop {
            let instruction = siblings.iter().find(|own| (own.id..own.end).contains(&id))?;
            if let InstructionBody::Leaf(leaf) = &instruction.body {
                let sensed = instruction.sensor.as_ref().and_then(|sensor| self.sense(sensor));
                return Some(Claim { instruction, leaf, sensed: sensed.unwrap_or(Sensed::Nothing) });
            }
            siblings = instruction.children();
        }
    }

    pub(super) fn run_interaction_instruction(&mut self) {
        let Some(instruction) = &self.tree.interaction_instruction else { return };
        let mut players = Vec::new();
        let range = self.tree.player_range.max(INTERACTION_RANGE);
        self.index.for_players_within(self.place.position, range, |player| players.push(player));
        for &player in &players {
            self.current_player = Some(player);
            self.try_instruction(instruction);
        }
        self.current_player = None;
        self.forget_users_other_than(&players);
    }

    /// Carries out the state reset and the `ResetInstructions` of the last thought.
    pub(super) fn apply_resets(&mut self) {
        let (tree, all) = (self.tree, 0..self.first_transition_id());
        if std::mem::take(&mut self.memory.is_reset_pending) {
            self.memory.marks.reset(all.clone());
            for (state, copy) in self.memory.local_states.iter_mut().zip(&tree.local_states) {
                if copy.reset_on_state_change {
                    *state = copy.default;
                }
            }
        }
        let Some(extras) = &mut self.memory.extras else { return };
        for names in std::mem::take(&mut extras.pending_resets) {
            let Some(names) = names else {
                self.memory.marks.reset(all.clone());
                continue;
            };
            for roots in
                [&tree.instructions, tree.interaction_instruction.as_slice(), tree.death_instruction.as_slice()]
            {
                self.reset_named(roots, &names);
            }
        }
    }

    fn reset_named(&mut self, instructions: &[Instruction], names: &[String]) {
        for instruction in instructions {
            if names.iter().any(|name| name == self.tree.nodes[instruction.id as usize].label()) {
                self.memory.marks.reset(instruction.id..instruction.end);
                self.memory.marks.remove(instruction.id);
            }
            self.reset_named(instruction.children(), names);
        }
    }

    /// The transitions are numbered after all instructions, and no reset of those concerns them.
    fn first_transition_id(&self) -> NodeId {
        self.tree.transitions.first().map_or(NodeId::MAX, |first| first.actions.owner)
    }
}
