//! Finds the instructions of a role that never ran.

use std::sync::Arc;

use hylith_npc::{Outcome, Trace};
use hylith_npc_assets::Role;
use hylith_npc_assets::tree::{Class, Instruction};
use serde::Serialize;

/// An instruction that never ran, though the one around it did.
#[derive(Clone, Debug, Serialize)]
pub(crate) struct UnusedInstruction {
    /// Its file and line.
    pub(crate) place: String,
    /// Its `Name` or `Tag`, which may be empty.
    pub(crate) name: String,
    /// How many instructions lie within it.
    pub(crate) inner: usize,
    pub(crate) reason: String,
}

pub(super) struct Coverage {
    pub(super) role: Arc<Role>,
    /// One for each part of the tree.
    parts: Vec<Part>,
}

#[derive(Clone, Default)]
struct Part {
    has_run: bool,
    failures: u32,
    latest_failure: String,
}

impl Coverage {
    pub(super) fn new(role: Arc<Role>) -> Self {
        Self { parts: vec![Part::default(); role.tree().nodes.len()], role }
    }

    /// Takes in one thought of an NPC of the role.
    pub(super) fn note(&mut self, trace: &Trace) {
        let nodes = &self.role.tree().nodes;
        for (index, step) in trace.steps.iter().enumerate() {
            if nodes[step.node as usize].class != Class::Instruction {
                continue;
            }
            let part = &mut self.parts[step.node as usize];
            let within = trace.steps[index + 1..].iter().take_while(|inner| inner.depth > step.depth);
            let is_test = |node: u32| matches!(nodes[node as usize].class, Class::Sensor | Class::Filter);
            let tests = Vec::from_iter(within.take_while(|inner| is_test(inner.node)));
            if tests.first().is_none_or(|sensor| sensor.outcome != Outcome::Failed) {
                part.has_run = true;
            } else if let Some(cause) = tests.iter().rfind(|test| test.outcome == Outcome::Failed) {
                let label = nodes[cause.node as usize].label();
                part.failures += 1;
                part.latest_failure = match &*cause.wanted {
                    "" => format!("{label} did not match"),
                    wanted => format!("{label} wants {wanted}; has {}", cause.actual),
                };
            }
        }
    }

    /// How many instructions have run, and how many there are.
    pub(super) fn counts(&self) -> (usize, usize) {
        let all = self.role.tree().nodes.iter().filter(|node| node.class == Class::Instruction).count();
        (self.parts.iter().filter(|part| part.has_run).count(), all)
    }

    pub(super) fn never_ran(&self) -> Vec<UnusedInstruction> {
        let (tree, mut found) = (self.role.tree(), Vec::new());
        self.search(
            &tree.instructions,
            "never reached, since an earlier instruction always ended the thought",
            &mut found,
        );
        self.search(tree.interaction_instruction.as_slice(), "no player came near enough to use it", &mut found);
        self.search(tree.death_instruction.as_slice(), "it did not die", &mut found);
        found
    }

    fn search(&self, instructions: &[Instruction], why_untried: &str, found: &mut Vec<UnusedInstruction>) {
        let nodes = &self.role.tree().nodes;
        for instruction in instructions {
            let (id, end) = (instruction.id as usize, instruction.end as usize);
            let Part { has_run, failures, latest_failure } = &self.parts[id];
            if *has_run {
                self.search(instruction.children(), "never reached, since another in its list ran in its place", found);
                continue;
            }
            found.push(UnusedInstruction {
                place: nodes[id].place(),
                name: nodes[id].label().to_owned(),
                inner: nodes[id + 1..end].iter().filter(|node| node.class == Class::Instruction).count(),
                reason: match failures {
                    0 => why_untried.to_owned(),
                    _ => format!("{latest_failure} (the last of {failures} tries)"),
                },
            });
        }
    }
}
