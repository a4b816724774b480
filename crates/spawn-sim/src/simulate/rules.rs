//! What each rule has done in a run, and why one has done nothing.

use std::collections::BTreeMap;

use hylith_spawning::{Condition, Outcome, Rejection, RuleKind, RuleReport, Tallies, Tally};
use hylith_world::WorldSettings;
use serde::Serialize;

use super::record::RunRecord;
use crate::Error;
use crate::sandbox::{Sandbox, moment};
use crate::subject::Rule;
use crate::text::list_some;

/// The conditions whose failure depends on neither the place nor the time.
const PERMANENT_CONDITIONS: [&str; 8] = [
    "Unique pairs",
    "Role",
    "Weight",
    "MovementModes",
    "IsSpawningNPC",
    "IsSpawnMarkersEnabled",
    "SpawnDensity",
    "ManualTrigger",
];

/// What one rule has done for one role.
#[derive(Clone, Debug, Serialize)]
pub(crate) struct RuleOutcome {
    pub(crate) kind: RuleKind,
    pub(crate) rule: String,
    pub(crate) file: String,
    pub(crate) role: String,
    pub(crate) status: Status,
    /// None where it cannot be told.
    pub(crate) spawned: Option<u64>,
    pub(crate) tried: u64,
    pub(crate) rejections: BTreeMap<Rejection, u64>,
    /// Why it has not spawned.
    pub(crate) reason: Option<String>,
    pub(crate) notes: Vec<String>,
    pub(crate) differs_on_vanilla: Vec<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Status {
    Spawned,
    Never,
    /// Its environments, or its marker, were not in the land that ticked.
    Elsewhere,
    CannotTell,
}

/// The outcomes of the subject's rules, or with none, of all that have tried. It gives those rules too.
pub(super) fn outcomes(sandbox: &mut Sandbox<'_>, record: &RunRecord) -> Result<(Vec<RuleOutcome>, Vec<Rule>), Error> {
    let tallies = sandbox.world().resource::<Tallies>().iter();
    let tallies: BTreeMap<_, _> = tallies
        .map(|(kind, rule, role, tally)| ((kind, rule.to_owned(), role.to_lowercase()), tally.clone()))
        .collect();
    let has_own = !sandbox.subject.rules.is_empty();
    let has_tried = |rule: &Rule| tallies.keys().any(|(kind, name, _)| *kind == rule.kind() && name == rule.name());
    let rules =
        if has_own { sandbox.subject.rules.clone() } else { Rule::all(&sandbox.assets).filter(has_tried).collect() };
    let mut outcomes = Vec::new();
    for (index, rule) in rules.iter().enumerate() {
        let roles = if has_own { sandbox.subject.roles(rule) } else { rule.roles() };
        for role in roles {
            let tally = tallies.get(&(rule.kind(), rule.name().to_owned(), role.to_lowercase()));
            if !has_own && tally.is_none() {
                continue;
            }
            let (tally, was_in_window) = (tally.cloned().unwrap_or_default(), !has_own || record.was_in_window[index]);
            let (status, reason) = match tally.spawned {
                0 => why_not(sandbox, record, rule, role, &tally, was_in_window)
                    .map(|(status, why)| (status, Some(why)))?,
                _ => (Status::Spawned, None),
            };
            let (origin, own) = (rule.origin(), sandbox.assets.roles.get(role).ok().map(|role| &role.origin));
            let replaced = origin.overrides.iter().map(|file| format!("It replaces {file} whole."));
            let guessed =
                record.environments.iter().find(|name| rule.lists(name) && is_placeholder_environment(sandbox, name));
            let guessed = if status == Status::Spawned && matches!(rule, Rule::World(_)) { guessed } else { None };
            let replaced = replaced
                .chain(guessed.map(|name| format!("Cannot tell how many there would be, since {name} is not loaded.")));
            let in_role =
                own.iter().flat_map(|own| &own.vanilla_differences).map(|text| format!("in the role, {text}"));
            outcomes.push(RuleOutcome {
                kind: rule.kind(),
                rule: rule.name().into(),
                file: origin.file.clone(),
                role: role.into(),
                status,
                spawned: (status != Status::CannotTell).then_some(tally.spawned),
                tried: tally.tried,
                rejections: tally.rejections,
                reason,
                notes: replaced
                    .chain(own.iter().flat_map(|own| &own.overrides).map(|file| format!("The role replaces {file}.")))
                    .collect(),
                differs_on_vanilla: origin.vanilla_differences.iter().cloned().chain(in_role).collect(),
            });
        }
    }
    let mut by_rule: Vec<_> = outcomes.chunk_by(|a, b| (a.kind, &a.rule) == (b.kind, &b.rule)).collect();
    by_rule.sort_by_key(|outcomes| outcomes.iter().map(|outcome| outcome.status).min());
    Ok((by_rule.concat(), rules))
}

/// Works out why a rule never spawned a role. It asks the spawning code at an hour that suits the rule, and compares
/// the answer with what the run has seen.
fn why_not(
    sandbox: &mut Sandbox<'_>,
    record: &RunRecord,
    rule: &Rule,
    role: &str,
    tally: &Tally,
    was_in_window: bool,
) -> Result<(Status, String), Error> {
    let (second, phase) = sandbox.best_moment(rule);
    sandbox.set_moment(Some(second), Some(phase));
    let time = moment::format_clock(&sandbox.clock());
    let tallies = sandbox.world().resource::<Tallies>();
    let has_drawn_others =
        tallies.iter().any(|(kind, name, _, other)| (kind, name) == (rule.kind(), rule.name()) && other.spawned > 0);
    // The role is asked about and not the rule, since the answer about a long rule is cut short.
    let reports = sandbox.ask(role)?.rules.into_iter();
    let is_match = |report: &RuleReport| {
        report.kind == rule.kind() && report.rule == rule.name() && report.role.eq_ignore_ascii_case(role)
    };
    let conditions = reports.into_iter().find(is_match).map(|report| report.conditions).unwrap_or_default();
    let failure =
        |name: &dyn Fn(&str) -> bool| conditions.iter().find(|one| one.outcome == Outcome::Fails && name(&one.name));
    let say = |one: &Condition| format!("{} wants {}; has {}", one.name, one.wanted, one.actual);
    let met: Vec<_> = record.environments.iter().filter(|name| rule.lists(name)).collect();
    let guessed = if met.iter().all(|name| is_placeholder_environment(sandbox, name)) { met.first() } else { None };
    let absent_set =
        rule.entries().iter().filter(|entry| entry.role == role).filter_map(|entry| entry.block_set.as_ref());
    let absent_set = absent_set
        .map(|set| &set.name)
        .find(|set| rule.origin().missing_references.iter().any(|(_, id)| id.eq_ignore_ascii_case(set)));
    let share = record.shares.iter().find(|((name, other), _)| name == rule.name() && other.eq_ignore_ascii_case(role));
    let has_trigger = sandbox.subject.hand_placed_rules().any(|placed| placed.name() == rule.name());
    let rejected: u64 = tally.rejections.values().sum();

    Ok(if !sandbox.world().resource::<WorldSettings>().switches.is_ticking {
        (Status::Never, "the world's IsTicking is false".into())
    } else if let Some(one) =
        failure(&|name| PERMANENT_CONDITIONS.contains(&name) && !(name == "ManualTrigger" && has_trigger))
    {
        (Status::Never, say(one))
    } else if let Some(one) = conditions.iter().find(|one| one.outcome == Outcome::Unknown) {
        (Status::CannotTell, one.next.clone().unwrap_or_else(|| say(one)))
    } else if let Some(set) = absent_set {
        (Status::CannotTell, format!("no loaded pack has the block set {set}: {}", sandbox.missing_asset_help()))
    } else if rule.is_placed_by_hand() && !has_trigger && tally.tried == 0 {
        (Status::Elsewhere, format!("none was placed; pass --subject {}", rule.name()))
    } else if !rule.is_placed_by_hand() && met.is_empty() {
        (
            Status::Elsewhere,
            format!("no {} ticked; pass --subject {}, or --environment", list_some(rule.environments()), rule.name()),
        )
    } else if !was_in_window && !rule.is_placed_by_hand() {
        (Status::Never, format!("its hour and moon never came; pass more --days, or --time {time} --moon {phase}"))
    } else if let Some(name) = guessed {
        (Status::CannotTell, format!("no loaded pack has the environment {name}: {}", sandbox.missing_asset_help()))
    } else if tally.tried > 0 && rejected == tally.tried {
        (Status::Never, "every place that it tried was rejected".into())
    } else if matches!(rule, Rule::Beacon(_)) && tally.tried == 0 && failure(&|name| name == "Environments").is_some() {
        (Status::Elsewhere, format!("no player stood in {}; pass --subject {}", list_some(met), rule.name()))
    } else if tally.tried == 0
        && let Some((_, share)) = share
    {
        let limit =
            if record.has_met_cap { "others had filled the cap" } else { "there was no room for its least flock" };
        (Status::Never, format!("its share in one environment was at most {share:.2} NPCs, and {limit}"))
    } else if has_drawn_others && !matches!(rule, Rule::World(_)) {
        (Status::Never, "other entries were drawn, and nobody kills them; try another --seed".into())
    } else if let Some(one) = failure(&|_| true) {
        (Status::Never, say(one) + &one.next.as_ref().map(|next| format!("; holds {next}")).unwrap_or_default())
    } else {
        (Status::Never, "nothing stops it, but it was not drawn; pass more --days or another --seed".into())
    })
}

fn is_placeholder_environment(sandbox: &Sandbox<'_>, environment: &str) -> bool {
    sandbox.content.environment_id(environment).is_none_or(|id| sandbox.content.environment(id).is_placeholder)
}

impl RuleOutcome {
    /// Each reason with its share of the places that were tried, the commonest first.
    pub(crate) fn shares(&self) -> Vec<(Rejection, f64)> {
        let mut shares: Vec<_> =
            self.rejections.iter().map(|(&why, &count)| (why, count as f64 / self.tried.max(1) as f64)).collect();
        shares.sort_by(|a, b| b.1.total_cmp(&a.1));
        shares
    }

    pub(crate) fn rejection_text(&self) -> String {
        let percent = |share: f64| match share {
            ..0.01 => "<1%".into(),
            0.99..1.0 => ">99%".into(),
            _ => format!("{:.0}%", share * 100.0),
        };
        let shares: Vec<_> = self.shares().iter().map(|(why, share)| format!("{} {why}", percent(*share))).collect();
        if shares.is_empty() { "none".into() } else { shares.join(", ") }
    }

    pub(crate) fn verdict(&self) -> String {
        match self.status {
            Status::Spawned => format!("{} spawned", self.spawned.unwrap_or(0)),
            Status::Never => "never spawned".into(),
            Status::Elsewhere => "not simulated".into(),
            Status::CannotTell => "cannot tell".into(),
        }
    }

    /// Its notes, and how vanilla would differ.
    pub(crate) fn remarks(&self) -> impl Iterator<Item = String> {
        self.notes
            .iter()
            .cloned()
            .chain(self.differs_on_vanilla.iter().map(|text| format!("Differs on vanilla: {text}.")))
    }
}
