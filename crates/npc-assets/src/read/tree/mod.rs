//! Compiles a role's [`Tree`].
//!
//! Each variant gives its template other parameters, so each role has a tree of its own, and the base game has hundreds
//! of them with thousands of parts each. A tree is therefore compiled when its first NPC appears. Only the roles of mods
//! are compiled at once, so that their mistakes are reported when they are loaded.
//!
//! The game refuses a whole role for one mistake. Here only the part with the mistake is lost: a sensor never matches,
//! and an action or a motion does nothing.

mod action;
mod alone;
mod component;
mod evaluator;
mod filter;
mod instruction;
mod keys;
mod library;
mod lints;
mod motion;
mod part;
mod schema;
mod sensor;
mod settings;
mod states;

use std::fmt;
use std::sync::Arc;

pub(super) use alone::compile_alone;
use hylith_packs::{Asset, Diagnostic, Diagnostics, Severity, Value};
pub(super) use library::Library;
pub(super) use lints::check_attack_roots;
use part::{Compiler, Location, Part, Surroundings};
pub(super) use schema::describe;

use super::role::{Header, Scope};
use crate::Role;
use crate::tree::Tree;

/// All that a role's tree is compiled from.
#[derive(Clone)]
pub(crate) struct TreeSource {
    pub(in crate::read) library: Arc<Library>,
    /// The file that has the role's keys.
    pub(super) file: Arc<Asset<Header>>,
    /// The parameters of that file that variants have set, sorted by name.
    pub(super) modified: Vec<(String, Value)>,
    /// The outermost variant's `_InteractionVars`.
    pub(super) variables: Option<Value>,
    /// The outermost variant's `_CombatConfig`.
    pub(super) combat_config: Option<Value>,
}

/// How much the compiler reports.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Scrutiny {
    /// Only what keeps a part from running.
    Running,
    /// Also what the game would refuse, and what is probably not meant.
    Loading,
    /// Also the types that only a plugin could supply. A server learns of those from its plugins.
    Checking {
        /// Whether the role's pack has Java code, or depends on a pack that may.
        may_have_plugin: bool,
    },
}

/// A tree, and what was found while it was compiled.
pub(crate) struct Compiled {
    pub(crate) tree: Tree,
    pub(crate) findings: Vec<Diagnostic>,
    /// How many parts were read, with those that are disabled.
    pub(crate) visits: usize,
    /// The ids of the roots that its `Attack` actions name.
    pub(crate) attack_roots: Vec<Value>,
}

impl TreeSource {
    pub(crate) fn compile(&self, role: &Role, scrutiny: Scrutiny) -> Compiled {
        let modified = self.modified.iter().map(|(name, value)| (name.as_str(), value.clone())).collect();
        let scope = Scope { role: &role.name, file: &self.file.value, modified };
        let around = Surroundings::of_role(&self.library, &scope, role);
        let (mut compiler, mut findings) = (Compiler::new(scrutiny), Diagnostics::new());
        self.file.json.read(&mut findings, |field| {
            self.read(&mut Part::new(&mut compiler, field, around));
            Some(())
        });

        let Compiler { mut tree, visits, attack_roots, .. } = compiler;
        let errors = findings.iter().filter(|finding| finding.severity == Severity::Error);
        tree.faults = errors.map(Diagnostic::to_string).collect();
        tree.nodes.shrink_to_fit();
        let has_attack = tree.nodes.iter().any(|node| matches!(node.label(), "Attack" | "CombatAbility"));
        tree.attacks_players = has_attack && tree.settings.player_attitude == crate::Attitude::Hostile;
        tree.plugin_nodes = (0..).zip(&tree.nodes).filter(|(_, node)| !node.is_built_in).map(|(id, _)| id).collect();
        Compiled { tree, findings: findings.into_iter().collect(), visits, attack_roots }
    }

    fn read(&self, role: &mut Part<'_>) {
        states::read_start(role);
        role.compiler.tree.settings = settings::read(role, self.variables.as_ref());
        role.compiler.tree.instructions = role.instructions("Instructions", false);
        role.around.location = Location::Interaction;
        role.compiler.tree.interaction_instruction = role.instruction("InteractionInstruction");
        role.around.location = Location::Death;
        role.compiler.tree.death_instruction = role.instruction("DeathInstruction");
        role.around.location = Location::Transition;
        role.compiler.tree.transitions = states::read_transitions(role);
        role.compiler.tree.busy_states = states::read_busy(role);
        role.compiler.tree.state_evaluator = evaluator::read_state_evaluator(role);
        evaluator::read_combat_config(role, self.combat_config.as_ref());

        role.compiler.tree.known_states.sort_unstable();
        role.compiler.tree.known_states.dedup();
        if role.compiler.is_strict() {
            states::check(role);
            lints::whole_role(role);
        }
    }
}

impl fmt::Debug for TreeSource {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.file.id())
    }
}
