//! The two evaluators, which choose among options by scoring their conditions.

use hylith_protocol::packets::InteractionType;

use super::{MovementState, Name, Range, RootLink, State, StatePattern, Variables};
use crate::RoleSet;
use crate::curve::ResponseCurve;

/// Something that an evaluator may choose.
#[derive(Debug)]
pub struct Choice<T> {
    pub name: String,
    pub conditions: Vec<Condition>,
    pub weight_coefficient: f64,
    pub outcome: T,
}

#[derive(Debug)]
pub enum Condition {
    Curved(Measure, Curve),
    Boolean { fact: Fact, true_value: f64, false_value: f64 },
    Randomiser(Range),
}

/// A number that a condition puts through its curve.
#[derive(Debug)]
pub enum Measure {
    TimeSinceLastUsed,
    TargetDistance,
    Stat { stat: String, of_target: bool, is_share: bool },
    NearbyCount { range: f64, group: RoleSet },
    TimeOfDay,
    RecentSustainedDamage,
    TotalSustainedDamage,
    KnownTargetCount { hostile: bool, friendly: bool },
}

/// Something that holds or does not.
#[derive(Debug)]
pub enum Fact {
    HasTarget(Name),
    IsInState(StatePattern),
    LineOfSight,
    TargetMovementState(MovementState),
    HasEffect { effect: String, of_target: bool },
}

/// Turns a [`Measure`] into a score.
#[derive(Debug)]
pub struct Curve(pub(crate) CurveShape);

#[derive(Debug)]
pub(crate) enum CurveShape {
    Stretched { response: ResponseCurve, x_range: Range },
    Switch { point: f64, initial: f64, last: f64 },
}

#[derive(Debug)]
pub struct StateEvaluator {
    pub options: Vec<Choice<State>>,
    pub execution_frequency: f64,
    pub state_change_cooldown: f64,
    pub minimum_utility: f64,
}

#[derive(Debug)]
pub struct CombatEvaluator {
    /// The main state in which it works.
    pub state: Name,
    /// The slot `CAETargetSlot`.
    pub target_slot: Name,
    pub target_memory_duration: f64,
    pub run_conditions: Vec<Condition>,
    pub min_run_utility: f64,
    pub min_action_utility: f64,
    pub predictability: Range,
    pub actions: Vec<Choice<CombatAction>>,
    pub action_sets: Vec<ActionSet>,
}

#[derive(Debug)]
pub struct CombatAction {
    pub target: CombatTarget,
    pub post_execute_distance: Option<Range>,
    pub kind: CombatActionKind,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum CombatTarget {
    Own,
    Hostile,
    Friendly,
}

#[derive(Debug)]
pub enum CombatActionKind {
    Ability(Ability),
    State(State),
    SelectBasicAttackTarget(Hands),
}

/// `WeaponSlot` and `OffhandSlot`. A negative one selects no slot.
#[derive(Clone, Copy, Debug)]
pub struct Hands {
    pub weapon_slot: i32,
    pub offhand_slot: i32,
}

#[derive(Debug)]
pub struct Ability {
    pub root: RootLink,
    pub ability_type: InteractionType,
    pub attack_distance: Range,
    pub charge_for: f64,
    pub charge_distance: f64,
    pub hands: Hands,
    pub sub_state: Option<Name>,
    pub failure_timeout: f64,
    pub require_aiming: bool,
    /// The bearings from which it is used, where 0 is in front of the target. A flank may be on either side.
    pub positioning: Option<Range>,
    pub position_first: bool,
    pub damage_friendlies: bool,
    pub variables: Option<Variables>,
}

/// What the combat evaluator may do in one sub-state.
#[derive(Debug)]
pub struct ActionSet {
    pub sub_state: Name,
    /// Positions in the evaluator's `actions`.
    pub actions: Vec<usize>,
    pub basic_attacks: Option<BasicAttacks>,
}

#[derive(Debug)]
pub struct BasicAttacks {
    pub attacks: Vec<RootLink>,
    pub max_range: f64,
    pub cooldown: Range,
    pub timeout: f64,
    pub randomise: bool,
    pub use_projected_distance: bool,
    pub damage_friendlies: bool,
    pub variables: Option<Variables>,
}

impl Curve {
    /// The score, from 0 to 1, for a measured number.
    pub fn score(&self, x: f64) -> f64 {
        let score = match self.0 {
            CurveShape::Stretched { response, x_range: [low, high] } => {
                response.at(((x - low) / (high - low)).clamp(0.0, 1.0))
            }
            CurveShape::Switch { point, initial, .. } if x < point => initial,
            CurveShape::Switch { last, .. } => last,
        };
        if score.is_nan() { 0.0 } else { score.clamp(0.0, 1.0) }
    }
}
