//! Instructions, and the transitions between states.

use super::{Action, BodyMotion, HeadMotion, Motion, Name, NodeId, Range, Sensor};

/// A condition, and what happens while it holds.
#[derive(Debug)]
pub struct Instruction {
    pub id: NodeId,
    /// The first id after those of everything in it.
    pub end: NodeId,
    /// With none, it always matches.
    pub sensor: Option<Sensor>,
    pub body: InstructionBody,
    /// The key `Continue`.
    pub continues: bool,
    pub tree_mode: bool,
    pub invert_tree_mode_result: bool,
    pub weight: f64,
}

#[derive(Debug)]
pub enum InstructionBody {
    Branch(Vec<Instruction>),
    Random(Box<RandomBranch>),
    Leaf(Box<Leaf>),
}

/// A branch that runs one child, which it draws by weight.
#[derive(Debug)]
pub struct RandomBranch {
    pub instructions: Vec<Instruction>,
    /// With none, a child is kept until a reset.
    pub execute_for: Option<Range>,
    pub reset_on_state_change: bool,
}

#[derive(Debug)]
pub struct Leaf {
    pub actions: ActionList,
    pub body_motion: Option<Motion<BodyMotion>>,
    pub head_motion: Option<Motion<HeadMotion>>,
}

#[derive(Debug)]
pub struct ActionList {
    /// The part under which an NPC remembers its place in a blocking list.
    pub owner: NodeId,
    pub mode: ListMode,
    pub actions: Vec<Action>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ListMode {
    /// Every action that is ready runs.
    Plain,
    /// The actions run only if all are ready.
    Atomic,
    /// One action runs in a tick, and the next only once that is done.
    Blocking,
}

/// Actions that run in place of the instructions when the main state has changed.
#[derive(Debug)]
pub struct Transition {
    pub states: Vec<StatePair>,
    pub actions: ActionList,
}

/// The changes of state to which a transition applies. An empty list stands for every state.
#[derive(Debug)]
pub struct StatePair {
    pub from: Vec<Name>,
    pub to: Vec<Name>,
    pub priority: f64,
}

impl Instruction {
    pub fn children(&self) -> &[Self] {
        match &self.body {
            InstructionBody::Branch(children) => children,
            InstructionBody::Random(random) => &random.instructions,
            InstructionBody::Leaf(_) => &[],
        }
    }
}

impl Transition {
    /// Its priority for a change of the main state, if it applies to that.
    pub fn priority(&self, from: Name, to: Name) -> Option<f64> {
        let has = |states: &[Name], state| states.is_empty() || states.contains(&state);
        self.states.iter().find(|pair| has(&pair.from, from) && has(&pair.to, to)).map(|pair| pair.priority)
    }
}
