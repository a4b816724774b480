//! The mistakes in a tree that take more than one key to see. The game refuses some, and is silent about the others.

use hylith_content::{Content, Operation};
use hylith_packs::{Diagnostic, Field, Value};
use hylith_protocol::packets::Interaction as Sent;

use super::Scrutiny;
use super::keys::text_of;
use super::part::{Part, refusal};
use crate::tree::*;

/// Reports a `Type` that Hylith does not run. `types` are those that it runs, and `unsupported` the game's others.
pub(super) fn unknown_type(part: &Part<'_>, class: Class, name: &str, types: &[&str], unsupported: &[&str]) {
    let (class, effect) = match class {
        Class::Sensor | Class::Filter => (class.name(), "never matches"),
        _ => (class.name(), "does nothing"),
    };
    let near = hylith_packs::nearest(name, types.iter().chain(unsupported).copied());
    let message = format!("`{name}` is no {class} of the game");
    let finding = match (part.compiler.scrutiny, near) {
        (Scrutiny::Checking { .. }, _) if unsupported.contains(&name) => {
            Diagnostic::note("unsupported-type", format!("Hylith does not run the {class} `{name}`, so it {effect}"))
        }
        (Scrutiny::Checking { may_have_plugin: true }, _) => {
            Diagnostic::note("plugin-type", format!("{message}; unless a plugin supplies it, it {effect}"))
        }
        (Scrutiny::Checking { .. }, _) => {
            refusal("unknown-type", &message, &format!("use one of {}", types.join(", ")))
        }
        (_, Some(near)) if near != name => Diagnostic::warning("unknown-type", message),
        // A server says so when an NPC first meets a type that none of its plugins has.
        _ => return,
    };
    let finding = match near {
        Some(near) if near != name => finding.with_help(format!("did you mean `{near}`?")),
        _ => finding,
    };
    part.field.get("Type").report(finding);
}

/// Whether an instruction keeps all later ones in its list from running, whatever the role's parameters are.
pub(super) fn always_stops_siblings(field: Field<'_>, instruction: &Instruction) -> bool {
    let Some(written) = field.value() else { return false };
    let is_plain_any = |sensor: &Value| {
        sensor.get("Type").and_then(Value::as_str) == Some("Any")
            && sensor.as_object().is_some_and(|keys| keys.len() == 1)
    };
    !instruction.continues
        && !instruction.tree_mode
        && ["Reference", "Enabled", "Continue"].iter().all(|key| written.get(key).is_none())
        && written.get("Sensor").is_none_or(is_plain_any)
}

pub(super) fn unreachable(part: &Part<'_>, instruction: Field<'_>, catch_all: Field<'_>) {
    if part.compiler.is_strict() {
        let line = catch_all.span().position().0;
        let message = format!("this instruction never runs: the one on line {line} always matches");
        let help = r#"give that one a sensor or "Continue": true, or move this one above it"#;
        instruction.get("").report(Diagnostic::warning("unreachable", message).with_help(help));
    }
}

pub(super) fn instruction(part: &Part<'_>, instruction: &Instruction) {
    if instruction.tree_mode && instruction.continues {
        let help = "remove `Continue`: such a branch goes on by itself when nothing in it matches";
        part.refuse("Continue", "conflicting-keys", "`TreeMode` cannot be combined with `Continue`", help);
    }
    let InstructionBody::Leaf(leaf) = &instruction.body else { return };
    let is_once = instruction.sensor.as_ref().is_some_and(|sensor| sensor.once);
    if is_once && (leaf.body_motion.is_some() || leaf.head_motion.is_some()) {
        let message = "an instruction with a motion cannot have a `Once` sensor";
        part.refuse("Sensor", "conflicting-keys", message, "the motion would last one tick; move it to a sibling");
    }
    if is_once && leaf.actions.mode == ListMode::Blocking && leaf.actions.actions.len() > 1 {
        let message =
            "only the first action runs: a blocking list runs one in a tick, and a `Once` sensor matches in one";
        part.warn(
            "ActionsBlocking",
            "once-blocking",
            message,
            "put `Once` on the actions, or remove `ActionsBlocking`",
        );
    }
    let aims = leaf.head_motion.as_ref().is_some_and(|head| head.any(&|motion| matches!(motion, HeadMotion::Aim(_))))
        || leaf
            .body_motion
            .as_ref()
            .is_some_and(|body| body.any(&|motion| matches!(motion, BodyMotion::AimCharge { .. })));
    let needs_sight = |action: &Action| matches!(&action.kind, ActionKind::Attack(attack) if attack.line_of_sight);
    if !aims && leaf.actions.actions.iter().any(needs_sight) {
        let message = "an `Attack` with `LineOfSight` never starts unless its instruction aims";
        part.warn("Actions", "never-attacks", message, r#"add "HeadMotion": {"Type": "Aim"}"#);
    }
}

pub(super) fn duplicate_filters(part: &Part<'_>, filters: &[Filter]) {
    if !part.compiler.is_strict() {
        return;
    }
    let types: Vec<_> = filters.iter().map(|filter| part.compiler.tree.nodes[filter.id as usize].label()).collect();
    let is_repeated = |&(position, name): &(usize, &&str)| {
        !matches!(*name, "" | "And" | "Or" | "Not") && types[..position].contains(name)
    };
    if let Some((_, name)) = types.iter().enumerate().find(is_repeated) {
        part.refuse("Filters", "duplicate-filter", &format!("`Filters` has `{name}` twice"), "put one inside an `And`");
    }
}

/// The filters of a `Self` sensor cannot compare the NPC with another entity.
pub(super) fn own_filters(part: &Part<'_>, filters: &[Filter]) {
    for filter in filters {
        let name = part.compiler.tree.nodes[filter.id as usize].label();
        if ["Attitude", "LineOfSight", "ViewSector", "HeightDifference", "SpotsMe"].contains(&name) {
            let message = format!("the filter `{name}` cannot test the NPC itself");
            part.refuse("Filters", "misplaced", &message, "use it under `Target`, `Player` or `Mob`");
        }
    }
}

pub(super) fn whole_role(role: &mut Part<'_>) {
    role.asked.extend(super::settings::ROLE_KEYS);
    role.finish();
    if role.around.role.is_some_and(|own| !own.breathes_air && !own.breathes_water) {
        role.refuse(
            "BreathesInAir",
            "conflicting-keys",
            "the role breathes neither air nor water",
            "allow one of them",
        );
    }
    let tree = &role.compiler.tree;
    let has = |name: &str| tree.nodes.iter().any(|node| node.label() == name);
    let mentions =
        |text: &str| tree.nodes.iter().any(|node| node.class == Class::Sensor && node.span.text().contains(text));
    if tree.combat_evaluator.is_some() && !has("AddToHostileTargetMemory") && !mentions("CombatTargets") {
        let help = "add the collector `CombatTargets` to a sensor, or use `AddToHostileTargetMemory`";
        role.warn("CombatConfig", "never-attacks", "nothing gives the combat evaluator a target", help);
    }
    let is_always_hostile = tree.settings.player_attitude == crate::Attitude::Hostile && !has("OverrideAttitude");
    let wants_friends = |node: &&NodeInfo| node.label() == "CanInteract" && !node.span.text().contains("Attitudes");
    if is_always_hostile && let Some(sensor) = tree.nodes.iter().find(wants_friends) {
        let finding =
            Diagnostic::warning("never-matches", "`CanInteract` never matches: the role is hostile to players");
        role.field.report(finding.at(&sensor.span).with_help(r#"set "DefaultPlayerAttitude": "Neutral""#));
    }
}

/// The findings for the roots that `Attack` actions name. One that no pack has is reported as a missing reference.
pub(crate) fn check_attack_roots(content: &Content, names: &[Value]) -> Vec<Diagnostic> {
    let (interactions, mut findings) = (content.interactions(), Vec::new());
    for name in names {
        let id = text_of(name);
        let root = interactions.root_index(id).and_then(|index| interactions.root(index));
        let Some(root) = root.filter(|root| !root.operations.is_empty()) else { continue };
        let has_tag = |tag: &str| root.tags.iter().any(|own| own == tag);
        let is_for_players = |operation: &Operation| {
            let Operation::Run { interaction, .. } = *operation else { return false };
            matches!(
                interactions.interaction(interaction).map(|interaction| &interaction.sent),
                Some(
                    Sent::BreakBlockInteraction(_)
                        | Sent::PlaceBlockInteraction(_)
                        | Sent::ChangeBlockInteraction(_)
                        | Sent::MovementConditionInteraction(_)
                )
            )
        };
        let (message, help) = if !has_tag("Attack") {
            (format!("the root `{id}` lacks the tag `Attack`"), r#"give it "Tags": {"Attack": ["Melee"]}"#)
        } else if ["Attack=Melee", "Attack=Ranged", "Attack=Block"].into_iter().filter(|tag| has_tag(tag)).count() > 1 {
            (format!("the root `{id}` is more than one kind of attack"), "tag it `Melee`, `Ranged` or `Block`")
        } else if root.operations.iter().any(is_for_players) {
            (format!("the root `{id}` changes blocks or tests a player's movement"), "give the NPC a root of its own")
        } else {
            continue;
        };
        findings.push(refusal("attack-root", &message, help).at(name.span()));
    }
    findings
}
