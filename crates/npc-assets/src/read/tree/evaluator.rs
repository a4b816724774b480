//! Reads the state evaluator, the combat evaluator and their conditions.

use std::f64::consts::{FRAC_PI_4, PI};

use hylith_content::reading::AssetKind;
use hylith_packs::{Field, Value};
use hylith_protocol::packets::InteractionType;
use serde_json::json;

use super::action::ATTACK_TYPES;
use super::filter::MOVEMENT_STATES;
use super::keys::{ANY_NUMBER, FROM_ZERO, Or, Required, items, text_of};
use super::part::{Part, refusal};
use super::states::StateName;
use crate::tree::*;
use crate::{Table, kinds, limits};

impl Part<'_> {
    /// Reads an asset that is written inline, or that is named by its id in `table`.
    fn inline_or_named<T>(
        &mut self,
        field: Field<'_>,
        (kind, table): (AssetKind, &Table<Value>),
        read: impl FnOnce(&mut Part<'_>) -> Option<T>,
    ) -> Option<T> {
        let mut value = self.around.scope.evaluate(field)?;
        if !self.is_within_limits(field) || value.as_str() == Some("") {
            return None;
        }
        if value.as_str().is_some() {
            value = Value::clone(self.look_up(kind, table, &value)?);
        }
        let mut asset = self.inner(field.with_value(&value));
        let outcome = read(&mut asset);
        if asset.has_failed { None } else { outcome }
    }

    /// The keys `State` and `SubState`.
    fn named_state(&mut self) -> Option<(StateName, Value)> {
        let (main, sub) = (self.required_value("State"), self.text("SubState"));
        let main = main?;
        let name = match text_of(&main).split_once('.') {
            Some((main, sub)) => StateName::new(main, Some(sub)),
            None => StateName::new(text_of(&main), sub.as_deref()),
        };
        Some((name, main))
    }

    fn state_to_set(&mut self) -> Option<State> {
        let (name, written) = self.named_state()?;
        self.note_state(Class::Action, &name, &written);
        Some(self.state(&name))
    }

    /// A list of conditions. One that cannot be read scores 0.
    fn conditions(&mut self, key: &'static str) -> Vec<Condition> {
        self.require(key);
        let table = (kinds::CONDITION, &self.around.library.conditions);
        let fields = items(self.field.get(key));
        fields
            .map(|field| self.inline_or_named(field, table, condition).unwrap_or(Condition::Randomiser([0.0; 2])))
            .collect()
    }

    fn choice_of<T>(&mut self, name: &str, outcome: T) -> Choice<T> {
        let weight_coefficient = self.bounded("WeightCoefficient", Or(1.0), [1.0, f64::INFINITY]);
        Choice { name: name.to_owned(), conditions: self.conditions("Conditions"), weight_coefficient, outcome }
    }

    fn hands(&mut self) -> Hands {
        Hands {
            weapon_slot: self.number("WeaponSlot", 0.0) as i32,
            offhand_slot: self.number("OffhandSlot", -1.0) as i32,
        }
    }
}

fn condition(part: &mut Part<'_>) -> Option<Condition> {
    let name = part.required_text("Type");
    let of_target = name.starts_with("Target");
    let measure = match name.as_str() {
        "TimeSinceLastUsed" => Measure::TimeSinceLastUsed,
        "TargetDistance" => Measure::TargetDistance,
        "OwnStatAbsolute" | "TargetStatAbsolute" | "OwnStatPercent" | "TargetStatPercent" => Measure::Stat {
            stat: part.required_asset("Stat", kinds::STAT),
            of_target,
            is_share: name.ends_with("Percent"),
        },
        "NearbyCount" => Measure::NearbyCount {
            range: part.reach("Range", Required, limits::VIEW_RANGE),
            group: part.group("NPCGroup"),
        },
        "TimeOfDay" => Measure::TimeOfDay,
        "RecentSustainedDamage" => Measure::RecentSustainedDamage,
        "TotalSustainedDamage" => Measure::TotalSustainedDamage,
        "KnownTargetCount" => {
            let types = [("Hostile", (true, false)), ("Friendly", (false, true)), ("All", (true, true))];
            let (hostile, friendly) = part.choice("TargetType", &types, Or((true, false)));
            Measure::KnownTargetCount { hostile, friendly }
        }
        "Randomiser" => {
            return Some(Condition::Randomiser([part.number("MinValue", 0.0), part.number("MaxValue", 0.0)]));
        }
        _ => {
            let (true_value, false_value) = (part.number("TrueValue", 1.0), part.number("FalseValue", 0.0));
            return Some(Condition::Boolean { fact: fact(part, &name)?, true_value, false_value });
        }
    };
    Some(Condition::Curved(measure, Curve(curve(part)?)))
}

fn fact(part: &mut Part<'_>, name: &str) -> Option<Fact> {
    Some(match name {
        "HasTarget" => Fact::HasTarget(part.slot("TargetSlot")),
        "IsInState" => {
            let (name, _) = part.named_state()?;
            Fact::IsInState(part.state_pattern(&name))
        }
        "LineOfSight" => Fact::LineOfSight,
        "TargetMovementState" => Fact::TargetMovementState(part.choice("State", MOVEMENT_STATES, Required)),
        "SelfHasEffect" | "TargetHasEffect" => Fact::HasEffect {
            effect: part.required_asset("EffectId", kinds::EFFECT),
            of_target: name == "TargetHasEffect",
        },
        _ => {
            let message = format!("Hylith does not know the condition `{name}`, and scores it as 0");
            part.warn("Type", "unknown-type", &message, "use one of the game's conditions");
            return None;
        }
    })
}

fn curve(condition: &mut Part<'_>) -> Option<CurveShape> {
    condition.require("Curve");
    let (field, curves) = (condition.field.get("Curve").present()?, &condition.around.library.curves);
    if field.value()?.as_str().is_some() {
        let response = **condition.look_up(AssetKind::CURVE, curves, field.value()?)?;
        return Some(CurveShape::Stretched { response, x_range: [0.0, 1.0] });
    }
    let mut part = condition.inner(field);
    if part.has("SwitchPoint") {
        let (initial, last) = (part.number("InitialState", 0.0), part.number("FinalState", 1.0));
        return Some(CurveShape::Switch { point: part.number("SwitchPoint", 0.0), initial, last });
    }
    let (name, x_range) = (part.required_value("ResponseCurve")?, part.range("XRange", Or([0.0, 1.0]), ANY_NUMBER));
    Some(CurveShape::Stretched { response: **part.look_up(AssetKind::CURVE, curves, &name)?, x_range })
}

pub(super) fn read_state_evaluator(role: &mut Part<'_>) -> Option<StateEvaluator> {
    let field = role.ask("StateEvaluator", &|| json!({"type": "object"}))?;
    let mut part = role.inner(field);
    part.require("Options");
    let mut options = Vec::new();
    for field in items(field.get("Options")) {
        let mut option = part.inner(field);
        if let Some(state) = option.state_to_set() {
            let name = option.compiler.tree.state_name(state.main, Some(state.sub));
            options.push(option.choice_of(&name, state));
        }
    }
    Some(StateEvaluator {
        options,
        execution_frequency: part.positive("ExecutionFrequency", Or(0.1)),
        state_change_cooldown: part.amount("StateChangeCooldown", 2.0),
        minimum_utility: part.amount("MinimumConsideredUtility", 0.1),
    })
}

/// Reads the role's `CombatConfig`, or the one that a variant has put in its place.
pub(super) fn read_combat_config(role: &mut Part<'_>, replacement: Option<&Value>) {
    let own = role.ask("CombatConfig", &|| json!({"type": ["string", "object"]}));
    let Some(field) = replacement.map(|value| role.field.with_value(value)).or(own) else { return };
    role.inline_or_named(field, (kinds::COMBAT_CONFIG, &role.around.library.combat_configs), |config| {
        // An effect that is written inline has no id by which an NPC could be put under it.
        if config.field.get("EntityEffect").value().is_some_and(|effect| effect.as_str().is_some()) {
            config.compiler.tree.settings.entity_effect = config.asset("EntityEffect", kinds::EFFECT);
        }
        config.compiler.tree.combat_evaluator = combat_evaluator(config);
        Some(())
    });
}

/// A role whose tree has no `CombatActionEvaluator` sensor has no state for the evaluator to work in.
fn combat_evaluator(config: &mut Part<'_>) -> Option<CombatEvaluator> {
    let field = config.field.get("CombatActionEvaluator").present()?;
    let main_state = config.compiler.combat_state.clone()?;
    let target_memory_duration = config.positive("TargetMemoryDuration", Or(15.0));
    let mut part = config.inner(field);
    part.require("AvailableActions");
    part.require("ActionSets");
    let (mut actions, table) = (Vec::new(), (kinds::COMBAT_ACTION, &part.around.library.combat_actions));
    for (name, field) in members(field.get("AvailableActions")) {
        actions.extend(part.inline_or_named(field, table, |option| {
            let action = combat_action(option, &main_state)?;
            Some(option.choice_of(name, action))
        }));
    }
    let mut action_sets = Vec::new();
    for (sub_state, set) in members(field.get("ActionSets")) {
        action_sets.push(action_set(&mut part.inner(set), sub_state, &actions, field.get("AvailableActions")));
    }
    Some(CombatEvaluator {
        state: part.intern(|tree| &mut tree.states, &main_state),
        target_slot: part.intern(|tree| &mut tree.target_slots, "CAETargetSlot"),
        target_memory_duration,
        run_conditions: part.conditions("RunConditions"),
        min_run_utility: part.bounded("MinRunUtility", Or(0.8), [0.5, 1.0]),
        min_action_utility: part.amount("MinActionUtility", 0.1),
        predictability: part.range("PredictabilityRange", Or([1.0; 2]), [0.0, 1.0]),
        actions,
        action_sets,
    })
}

/// The members of an object whose keys are names, without editors' comments.
fn members(field: Field<'_>) -> impl Iterator<Item = (&str, Field<'_>)> {
    field.entries().filter(|(key, _)| !key.starts_with('$')).take(hylith_packs::limits::LIST_LENGTH)
}

fn combat_action(option: &mut Part<'_>, main_state: &str) -> Option<CombatAction> {
    let types = ["Ability", "State", "SelectBasicAttackTarget"];
    let kind = match option.choice("Type", &types.map(|name| (name, name)), Required) {
        "Ability" => CombatActionKind::Ability(ability(option, main_state)?),
        "State" => CombatActionKind::State(option.state_to_set()?),
        _ => CombatActionKind::SelectBasicAttackTarget(option.hands()),
    };
    let targets =
        [("Hostile", CombatTarget::Hostile), ("Self", CombatTarget::Own), ("Friendly", CombatTarget::Friendly)];
    let target = option.choice("Target", &targets, Or(CombatTarget::Hostile));
    Some(CombatAction { target, post_execute_distance: option.optional_span("PostExecuteDistanceRange"), kind })
}

fn ability(option: &mut Part<'_>, main_state: &str) -> Option<Ability> {
    let quarters = [
        ("Any", None),
        ("Front", Some([0.0, FRAC_PI_4])),
        ("Flank", Some([FRAC_PI_4, 3.0 * FRAC_PI_4])),
        ("Behind", Some([3.0 * FRAC_PI_4, PI])),
    ];
    let sub_state = option.value("SubState").map(|written| {
        let name = StateName::new(main_state, Some(text_of(&written)));
        option.note_state(Class::Action, &name, &written);
        option.state(&name).sub
    });
    option.require("Ability");
    Some(Ability {
        ability_type: option.choice("AbilityType", ATTACK_TYPES, Or(InteractionType::Primary)),
        attack_distance: option.range("AttackDistanceRange", Required, FROM_ZERO),
        charge_for: option.amount("ChargeFor", 0.0),
        charge_distance: option.amount("ChargeDistance", 0.0),
        hands: option.hands(),
        sub_state,
        failure_timeout: option.positive("FailureTimeout", Or(10.0)),
        require_aiming: option.flag("RequireAiming", true),
        positioning: option.choice("Positioning", &quarters, Or(None)),
        position_first: option.flag("PositionFirst", false),
        damage_friendlies: option.flag("DamageFriendlies", false),
        variables: option.variables(),
        root: option.root("Ability")?,
    })
}

/// `available` is the key `AvailableActions`, of which `options` are those that could be read.
fn action_set(
    set: &mut Part<'_>,
    sub_state: &str,
    options: &[Choice<CombatAction>],
    available: Field<'_>,
) -> ActionSet {
    set.require("Actions");
    let mut actions = Vec::new();
    for written in set.values("Actions") {
        let name = text_of(&written);
        actions.extend(options.iter().position(|option| option.name == name));
        if !members(available).any(|(own, _)| own == name) {
            let finding = refusal("unknown-value", &format!("`AvailableActions` has no `{name}`"), "add it there");
            set.field
                .with_value(&written)
                .report(finding.with_suggestion(name, members(available).map(|(own, _)| own)));
        }
    }
    let basic_attacks = set.field.get("BasicAttacks").present().and_then(|field| basic_attacks(&mut set.inner(field)));
    ActionSet { sub_state: set.intern(|tree| &mut tree.sub_states, sub_state), actions, basic_attacks }
}

fn basic_attacks(part: &mut Part<'_>) -> Option<BasicAttacks> {
    part.require("Attacks");
    let basic = BasicAttacks {
        attacks: items(part.field.get("Attacks")).filter_map(|field| part.root_link(field)).collect(),
        max_range: part.positive("MaxRange", Required),
        cooldown: part.range("CooldownRange", Required, FROM_ZERO),
        timeout: part.positive("Timeout", Or(2.0)),
        randomise: part.flag("Randomise", false),
        use_projected_distance: part.flag("UseProjectedDistance", false),
        damage_friendlies: part.flag("DamageFriendlies", false),
        variables: part.variables(),
    };
    if part.has_failed || basic.attacks.is_empty() { None } else { Some(basic) }
}
