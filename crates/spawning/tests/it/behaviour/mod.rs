//! NPCs that run the instructions of their roles.

mod base_game;
mod examples;
mod extending;
mod starter;

use std::time::Duration;

use bevy_ecs::prelude::*;
use hylith_npc::{Explanation, Mind, Outcome, explain, watch};
use serde_json::{Value, json};

use crate::scene::{Scene, merged, role};

const QUARTER: Duration = Duration::from_millis(250);

fn log(message: &str) -> Value {
    json!({"Type": "Log", "Message": message})
}

fn timeout(seconds: f64) -> Value {
    json!({"Type": "Timeout", "Delay": [seconds, seconds]})
}

/// The sensor or the action `State`.
fn state(name: &str) -> Value {
    json!({"Type": "State", "State": name})
}

fn player(range: f64) -> Value {
    json!({"Type": "Player", "Range": range})
}

fn once() -> Value {
    json!({"Type": "Any", "Once": true})
}

/// A role that starts in the state `A`.
fn tested(instructions: Value, more: Value) -> Value {
    role(merged(json!({"StartState": "A", "Instructions": instructions}), more))
}

/// One NPC of the role `Test` at 0.5 61 0.5, in a scene that ticks four times a second.
struct Trial {
    scene: Scene,
    npc: Entity,
}

impl Trial {
    fn new(instructions: Value) -> Self {
        Self::with(instructions, json!({}), &[])
    }

    fn with(instructions: Value, more: Value, files: &[(&str, Value)]) -> Self {
        let mut scene = Scene::new(&[files, &[("NPC/Roles/Test", tested(instructions, more))]].concat());
        Self { npc: scene.spawn("Test", 0.5, 61.0, 0.5), scene }
    }

    /// Adds a player `distance` blocks east of where the NPC started.
    fn player_at(&mut self, distance: f64) -> Entity {
        self.scene.visitor(0.5 + distance, 61.0, 0.5)
    }

    fn tick(&mut self) -> Explanation {
        watch(self.scene.world(), self.npc);
        self.scene.step(QUARTER);
        explain(self.scene.world(), self.npc).unwrap()
    }

    /// What is logged in the next ticks, with a space between ticks and a dash for a silent one.
    fn logs(&mut self, ticks: usize) -> String {
        let logged = |_| {
            let steps =
                self.tick().steps.into_iter().filter(|step| step.label == "Log" && step.outcome == Outcome::Ran);
            let text: String = steps.map(|step| step.actual).collect();
            if text.is_empty() { "-".to_owned() } else { text }
        };
        Vec::from_iter((0..ticks).map(logged)).join(" ")
    }

    fn mind(&mut self) -> Mut<'_, Mind> {
        self.scene.world().get_mut(self.npc).unwrap()
    }
}

/// The codes of the errors that a role with these instructions has.
fn errors(instructions: Value, files: &[(&str, Value)]) -> Vec<String> {
    let assets = Trial::with(instructions, json!({}), files).scene.assets();
    let errors = assets.diagnostics.iter().filter(|found| found.severity == hylith_packs::Severity::Error);
    errors.map(|found| found.code.to_string()).collect()
}
