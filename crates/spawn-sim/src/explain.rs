//! `hylith spawn explain`.

use std::fmt;

use hylith_npc_assets::Unusable;
use hylith_server::Plugin;
use hylith_spawning::{Explanation, Outcome, RuleReport, Verdict};
use hylith_world::{TICK, WorldSettings};
use serde::Serialize;

use crate::caveats::Caveats;
use crate::sandbox::{self, Sandbox, Setting};
use crate::subject::Rule;
use crate::text::escape_for_terminal;
use crate::{Error, Setup};

/// The conditions that depend on the particular place. In an environment that is not loaded, their failure proves
/// nothing.
const PLACE_CONDITIONS: [&str; 8] = [
    "Headroom",
    "Position",
    "Positions",
    "SpawnBlockSet",
    "SpawnFluidTag",
    "LightRanges",
    "TargetDistanceFromPlayer",
    "SpawnDensity",
];

/// What each rule would do at one place and time. It displays as text for a terminal, and serialises as JSON.
#[derive(Clone, Debug, Serialize)]
pub struct Explained {
    #[serde(flatten)]
    explanation: Explanation,
    setting: Setting,
    #[serde(flatten)]
    caveats: Caveats,
    #[serde(skip)]
    is_about_a_suppression: bool,
}

struct NoPlugin;

impl Plugin for NoPlugin {}

/// Explains a role, or a spawn file by its id, for one player in a world that has just been opened. This blocks.
///
/// # Errors
///
/// See [`Error`].
pub fn explain(setup: &Setup, subject: &str) -> Result<Explained, Error> {
    sandbox::with(setup, Some(subject), NoPlugin, |sandbox| {
        choose_moment(sandbox);
        sandbox.add_player(sandbox.start);
        sandbox.idle(1, TICK)?;
        let (mut explanation, mut rules) = (sandbox.ask(subject)?, sandbox.subject.rules.clone());
        let is_about_a_suppression = rules.is_empty() && !sandbox.subject.suppressions.is_empty();
        if rules.is_empty() && sandbox.assets.suppressions.get(subject).err() != Some(Unusable::Missing) {
            rules = suppressed(sandbox, &mut explanation)?;
        }
        let environments = [sandbox.environment.clone()];
        let caveats = Caveats::gather(sandbox, &rules, &environments);
        adjust_verdicts(sandbox, &mut explanation, &caveats);
        Ok(Explained { explanation, setting: sandbox.setting(), caveats, is_about_a_suppression })
    })
}

/// A stored world keeps its own time. In a new one, what is not given is chosen in the rule's favour.
fn choose_moment(sandbox: &mut Sandbox<'_>) {
    let (mut time, mut moon) = (sandbox.setup.time, sandbox.setup.moon);
    if sandbox.setup.world.is_none() {
        let primary_rule = sandbox.subject.primary_rule(Some(&sandbox.environment)).cloned();
        let best = primary_rule.as_ref().map_or((43_200, 0), |rule| sandbox.best_moment(rule));
        if best != (43_200, 0) && (time.is_none() || moon.is_none()) {
            let what = [("hour", "--time", time.is_none()), ("moon", "--moon", moon.is_none())];
            let (what, flags): (Vec<_>, Vec<_>) =
                what.iter().filter(|part| part.2).map(|part| (part.0, part.1)).unzip();
            sandbox.notes.push(format!(
                "Chosen to suit the rule: the {}. Pass {} to try another.",
                what.join(" and "),
                flags.join(" or ")
            ));
        }
        (time, moon) = (time.or(Some(best.0)), moon.or(Some(best.1)));
    }
    sandbox.set_moment(time, moon);
}

/// Turns the answer about a suppression into one about the rules of this environment, and gives those.
fn suppressed(sandbox: &mut Sandbox<'_>, explanation: &mut Explanation) -> Result<Vec<Rule>, Error> {
    if let Err(why) = sandbox.assets.suppressions.get(&explanation.subject) {
        explanation.verdict =
            if matches!(why, Unusable::NeedsMissingAsset { .. }) { Verdict::CannotTell } else { Verdict::Blocked };
        explanation.notes = vec![format!("The suppression is left out, since {why}.")];
        return Ok(Vec::new());
    }
    let rules: Vec<_> = Rule::all(&sandbox.assets).filter(|rule| rule.lists(&sandbox.environment)).collect();
    for rule in &rules {
        let reports = sandbox.ask(rule.name())?.rules;
        explanation.rules.extend(
            reports.into_iter().filter(|report| is_suppressed(report) || report.verdict <= Verdict::SpawnsNearby),
        );
    }
    explanation.notes = vec![format!(
        "It is a suppression, so these are the rules of {} that could spawn here and now without it.",
        sandbox.environment
    )];
    explanation.verdict = Verdict::CannotTell;
    Ok(rules)
}

fn is_suppressed(report: &RuleReport) -> bool {
    report.obstacle().is_some_and(|first| first.name == "Suppression")
}

/// Adjusts the verdicts for what the spawning code does not consider: placeholder environments, a world that does not
/// tick, and packs that are not loaded.
fn adjust_verdicts(sandbox: &mut Sandbox<'_>, explanation: &mut Explanation, caveats: &Caveats) {
    let here = sandbox.content.environment_id(&sandbox.environment).map(|id| sandbox.content.environment(id));
    let guessed = here.filter(|here| here.is_placeholder).map(|here| here.name.clone());
    for report in &mut explanation.rules {
        let is_here = report
            .conditions
            .iter()
            .any(|condition| condition.name == "Environments" && condition.outcome == Outcome::Holds);
        let is_certain = report.verdict == Verdict::Blocked
            && report.conditions.iter().any(|condition| {
                let name = condition.name.as_str();
                condition.outcome == Outcome::Fails && !PLACE_CONDITIONS.contains(&name) && !name.starts_with("Room ")
            });
        if is_here
            && !is_certain
            && let Some(name) = &guessed
        {
            report.verdict = Verdict::CannotTell;
            report
                .notes
                .push(format!("The environment {name} is only a label here: {}.", sandbox.missing_asset_help()));
        }
    }
    if !sandbox.world().resource::<WorldSettings>().switches.is_ticking {
        for report in explanation.rules.iter_mut() {
            report.verdict = Verdict::Blocked;
        }
        explanation.notes.push("The world's IsTicking is false, so nothing spawns whatever the rules say.".into());
    }
    explanation.verdict = explanation.rules.iter().map(|report| report.verdict).min().unwrap_or(explanation.verdict);
    let is_unlisted =
        explanation.rules.is_empty() && sandbox.assets.roles.get(&explanation.subject).err() != Some(Unusable::Missing);
    if is_unlisted && caveats.may_lack_rules {
        explanation.verdict = Verdict::CannotTell;
    }
}

impl Explained {
    /// Whether the packs or the world have mistakes. A rule that does not spawn here and now is not one.
    pub fn has_errors(&self) -> bool {
        !self.caveats.errors.is_empty()
    }
}

impl fmt::Display for Explained {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut shown = self.explanation.clone();
        let mut texts: Vec<_> = shown.notes.iter_mut().chain([&mut shown.subject]).collect();
        for report in &mut shown.rules {
            texts.extend([&mut report.rule, &mut report.file, &mut report.role]);
            texts.extend(report.notes.iter_mut().chain(&mut report.differs_on_vanilla));
            for condition in &mut report.conditions {
                texts.extend([&mut condition.wanted, &mut condition.actual].into_iter().chain(&mut condition.next));
            }
        }
        for text in texts {
            *text = escape_for_terminal(text);
        }
        if !self.is_about_a_suppression {
            return write!(f, "{}\n{shown}\n{}", self.setting, self.caveats);
        }
        let (held, all) = (shown.rules.iter().filter(|report| is_suppressed(report)).count(), shown.rules.len());
        let subject = &shown.subject;
        writeln!(f, "{}\n{subject}: holds back {held} of the {all} entries that could spawn here now.", self.setting)?;
        shown.rules.iter().try_for_each(|report| writeln!(f, "\n{report}"))?;
        self.caveats.fmt(f)
    }
}
