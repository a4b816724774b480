//! States, which exist by being named, and the transitions between them.

use hylith_packs::{Diagnostic, Span, Value};
use rustc_hash::FxHashSet;

use super::keys::{items, text_of};
use super::part::{Location, Part, Provided, refusal};
use crate::tree::{Class, ListMode, Name, State, StatePair, StatePattern, Transition};

/// The `StartState` of a role that names none. It needs no sensor.
const DEFAULT_START: &str = "start";

/// A state as it is written, after `.Sub` has been given its main state.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) struct StateName {
    main: String,
    sub: Option<String>,
}

/// What the key `State` of a sensor or an action means.
pub(super) enum StateReference {
    Role(StateName),
    Local { copy: usize, state: Name },
}

/// Where each state is sensed and set. The game refuses a role in which the two differ.
#[derive(Default)]
pub(super) struct StateUses {
    sensed: Vec<(StateName, Span)>,
    set: Vec<(StateName, Span)>,
}

impl StateName {
    pub(super) fn new(main: &str, sub: Option<&str>) -> Self {
        Self { main: main.to_owned(), sub: sub.map(Into::into) }
    }
}

impl std::fmt::Display for StateName {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match &self.sub {
            Some(sub) => write!(f, "{}.{sub}", self.main),
            None => f.write_str(&self.main),
        }
    }
}

impl Part<'_> {
    /// Reads the key `State` of a sensor or an action.
    pub(super) fn state_reference(&mut self, class: Class) -> Option<StateReference> {
        let written = self.required_value("State")?;
        let Some(component) = self.around.component else {
            let name = self.state_name(&written)?;
            self.note_state(class, &name, &written);
            return Some(StateReference::Role(name));
        };
        let (message, help) = match (text_of(&written).strip_prefix('.'), component.local_states) {
            (Some(name), Some(copy)) => {
                return Some(StateReference::Local { copy, state: self.intern(|tree| &mut tree.sub_states, name) });
            }
            (Some(_), None) => ("the component has states of its own, but no `DefaultState`", "add that key to it"),
            (None, _) => (
                "a component cannot name a state of the role",
                "import it in `_ImportStates` and set it with `ParentState`, or write `.Name` for a state of its own",
            ),
        };
        self.fail("State", "misplaced", message, help);
        None
    }

    /// The state of a `ParentState` action.
    pub(super) fn imported_state(&mut self) -> Option<StateName> {
        let alias = self.required_text("State");
        let Some(component) = self.around.component else {
            self.fail("Type", "misplaced", "`ParentState` works only in a component", "write `State`");
            return None;
        };
        let Some(import) = component.imports.iter().find(|import| import.alias == alias) else {
            let message = format!("the component does not import the state `{alias}`");
            self.fail("State", "unknown-state", &message, "list it in `Parameters._ImportStates`");
            return None;
        };
        import.is_used.set(true);
        import.state.clone()
    }

    /// One entry of `_ExportStates`. A component can only pass on what it has imported.
    pub(super) fn exported_state(&mut self, written: &Value) -> Option<StateName> {
        let Some(component) = self.around.component else {
            let name = self.state_name(written)?;
            self.note_state(Class::Action, &name, written);
            return Some(name);
        };
        let Some(import) = component.imports.iter().find(|import| import.alias == text_of(written)) else {
            let message = format!("the component exports `{}`, which it does not import", text_of(written));
            let finding =
                Diagnostic::error("unknown-state", message).with_help("list it in `Parameters._ImportStates`");
            self.field.with_value(written).report(finding);
            return None;
        };
        import.is_used.set(true);
        import.state.clone()
    }

    fn state_name(&mut self, written: &Value) -> Option<StateName> {
        let text = text_of(written);
        let (message, help) = match (text.split_once('.'), &self.compiler.enclosing_state) {
            (None, _) => return Some(StateName::new(text, None)),
            (Some((_, sub)), _) if sub.is_empty() || sub.contains('.') => {
                (format!("`{text}` is no state"), "write `Main`, `Main.Sub` or `.Sub`")
            }
            (Some(("", sub)), Some(main)) => return Some(StateName::new(main, Some(sub))),
            (Some(("", _)), None) => {
                (format!("`{text}` is under no `State` sensor that names its main state"), "write `Main.Sub`")
            }
            (Some((main, sub)), _) => return Some(StateName::new(main, Some(sub))),
        };
        self.field.with_value(written).report(Diagnostic::error("unknown-state", message).with_help(help));
        None
    }

    /// Notes that a sensor senses a state, or that any other class of part sets it.
    pub(super) fn note_state(&mut self, class: Class, name: &StateName, written: &Value) {
        if class == Class::Sensor {
            self.compiler.enclosing_state = Some(name.main.clone());
        }
        if self.compiler.is_strict() {
            let uses = &mut self.compiler.state_uses;
            let list = if class == Class::Sensor { &mut uses.sensed } else { &mut uses.set };
            list.push((name.clone(), written.span().clone()));
        }
    }

    pub(super) fn state_pattern(&mut self, name: &StateName) -> StatePattern {
        let main = self.intern(|tree| &mut tree.states, &name.main);
        let sub = name.sub.as_ref().map(|sub| self.intern(|tree| &mut tree.sub_states, sub));
        self.compiler.tree.known_states.push(State { main, sub: sub.unwrap_or(0) });
        StatePattern { main, sub }
    }

    /// A state to go to. Without a sub-state it has the default one.
    pub(super) fn state(&mut self, name: &StateName) -> State {
        let StatePattern { main, sub } = self.state_pattern(name);
        State { main, sub: sub.unwrap_or(0) }
    }

    /// Refuses an action that sets a state while one is being entered.
    pub(super) fn not_in_transition(&mut self) {
        if self.around.location == Location::Transition {
            let message = format!("`{}` cannot stand in a state transition", self.type_name());
            self.fail("Type", "misplaced", &message, "set the state in an instruction");
        }
    }
}

pub(super) fn read_start(role: &mut Part<'_>) {
    let default_sub_state = role.text("DefaultSubState");
    role.intern(|tree| &mut tree.sub_states, default_sub_state.as_deref().unwrap_or("Default"));
    let mut start = StateName::new(DEFAULT_START, None);
    if let Some(written) = role.value("StartState")
        && let Some(name) = role.state_name(&written)
    {
        role.note_state(Class::Action, &name, &written);
        start = name;
    }
    role.compiler.tree.start_state = role.state(&start);
}

pub(super) fn read_busy(role: &mut Part<'_>) -> Vec<StatePattern> {
    let mut patterns = Vec::new();
    for written in role.values("BusyStates") {
        if let Some(name) = role.state_name(&written) {
            require_sensor(role, &name, &written);
            patterns.push(role.state_pattern(&name));
        }
    }
    patterns
}

pub(super) fn read_transitions(role: &mut Part<'_>) -> Vec<Transition> {
    let mut transitions = Vec::new();
    let Some(list) = role.ask("StateTransitions", &|| super::schema::list_of("Transition")) else { return transitions };
    role.compiler.provided = Provided::default();
    for field in items(list) {
        let mut entry = role.inner(field);
        if entry.is_within_limits(field) && entry.flag("Enabled", true) {
            transitions.push(transition(&mut entry));
        }
    }
    transitions
}

pub(super) fn transition(entry: &mut Part<'_>) -> Transition {
    entry.require("States");
    entry.require("Actions");
    let mut states = Vec::new();
    if let Some(list) = entry.ask("States", &|| super::schema::list_of("StatePair")) {
        for field in items(list) {
            let mut pair = entry.inner(field);
            if pair.flag("Enabled", true) {
                states.push(state_pair(&mut pair));
            }
        }
    }
    let owner = entry.number_as(Class::Instruction, Some(Value::from_text(entry.field.span(), "state transition")));
    let actions = entry.action_list(owner, ListMode::Blocking);
    entry.finish();
    Transition { states, actions }
}

pub(super) fn state_pair(pair: &mut Part<'_>) -> StatePair {
    let [from, to] = ["From", "To"].map(|key| {
        pair.require(key);
        let mut states = Vec::new();
        for written in pair.values(key) {
            let text = text_of(&written);
            if text.contains('.') {
                let message = format!("`{text}` is a sub-state, and transitions are between main states");
                pair.field.with_value(&written).report(refusal("unknown-state", &message, "name the main state alone"));
            } else {
                require_sensor(pair, &StateName::new(text, None), &written);
            }
            states.push(pair.intern(|tree| &mut tree.states, text));
        }
        states
    });
    if let Some(&both) = from.iter().find(|state| to.contains(state)) {
        let message = format!("`{}` is in both `From` and `To`", pair.compiler.tree.states.get(both));
        pair.refuse("To", "same-state", &message, "a transition runs only when the main state changes; remove it");
    }
    let priority = pair.number("Priority", 0.0);
    pair.finish();
    StatePair { from, to, priority }
}

fn require_sensor(part: &Part<'_>, name: &StateName, written: &Value) {
    let sensed = &part.compiler.state_uses.sensed;
    if part.compiler.is_strict() && !has_lost_parts(part) && !sensed.iter().any(|(own, _)| own.main == name.main) {
        let finding =
            refusal("unknown-state", &format!("no `State` sensor names `{name}`"), "add one, or remove the name");
        let names = sensed.iter().map(|(own, _)| own.main.as_str());
        part.field.with_value(written).report(finding.with_suggestion(&name.main, names));
    }
}

/// Whether a component is missing, or a limit was reached. The states that the rest would have set are then unknown.
fn has_lost_parts(role: &Part<'_>) -> bool {
    let is_missing_component = |used: &crate::tree::AssetUse| {
        used.kind == hylith_content::reading::AssetKind::ROLE && used.is_found == Some(false)
    };
    role.compiler.visits > crate::limits::TREE_PARTS || role.compiler.tree.uses.iter().any(is_missing_component)
}

/// Refuses each state that is set and never sensed, or sensed and never set.
pub(super) fn check(role: &Part<'_>) {
    if has_lost_parts(role) {
        return;
    }
    let StateUses { sensed, set } = &role.compiler.state_uses;
    let default_sub_state = role.compiler.tree.sub_states.get(0);
    let mut reported = FxHashSet::default();
    for (own, others, is_sensed) in [(sensed, set, true), (set, sensed, false)] {
        let mains: FxHashSet<&str> = others.iter().map(|(name, _)| name.main.as_str()).collect();
        let whole: FxHashSet<&StateName> = others.iter().map(|(name, _)| name).collect();
        for (name, span) in own {
            let lone = if name.main != DEFAULT_START && !mains.contains(name.main.as_str()) {
                StateName::new(&name.main, None)
            } else if name.sub.as_deref().is_some_and(|sub| sub != default_sub_state) && !whole.contains(name) {
                name.clone()
            } else {
                continue;
            };
            let finding = if is_sensed {
                let help =
                    r#"set it with a `State` action; if a plugin or a spawner does, add "IgnoreMissingSetState": true"#;
                refusal("unset-state", &format!("nothing sets the state `{lone}`"), help)
            } else {
                refusal("unsensed-state", &format!("the state `{lone}` has no sensor"), "add a `State` sensor for it")
            };
            if reported.insert(lone) {
                role.field.report(finding.at(span));
            }
        }
    }
}
