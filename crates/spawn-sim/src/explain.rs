//! `hylith spawn explain`.

use std::fmt;

use hylith_npc_assets::Unusable;
use hylith_server::Plugin;
use hylith_spawning::{Explanation, Outcome, RuleReport, Verdict};
use hylith_world::{TICK, WorldSettings};
use serde::Serialize;

use crate::caveats::Caveats;
use crate::stage::{self, Setting, Stage};
use crate::subject::Rule;
use crate::text::plain;
use crate::{Error, Setup};

/// The conditions that fail for want of a place or of room, which an environment that is not at hand may well have.
const LOCAL: [&str; 8] = [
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

struct Nothing;

impl Plugin for Nothing {}

/// Explains a role, or a spawn file by its id, for one player in a world that has just been opened. This blocks.
///
/// # Errors
///
/// See [`Error`].
pub fn explain(setup: &Setup, subject: &str) -> Result<Explained, Error> {
    stage::with(setup, Some(subject), Nothing, |stage| {
        choose_moment(stage);
        stage.add_player(stage.start);
        stage.idle(1, TICK)?;
        let (mut explanation, mut rules) = (stage.ask(subject)?, stage.subject.rules.clone());
        let is_about_a_suppression = rules.is_empty() && !stage.subject.suppressions.is_empty();
        if rules.is_empty() && stage.assets.suppressions.get(subject).err() != Some(Unusable::Missing) {
            rules = suppressed(stage, &mut explanation)?;
        }
        let environments = [stage.environment.clone()];
        let caveats = Caveats::gather(stage, &rules, &environments);
        settle(stage, &mut explanation, &caveats);
        Ok(Explained { explanation, setting: stage.setting(), caveats, is_about_a_suppression })
    })
}

/// A stored world keeps its own time. In a new one, what is not given is chosen in the rule's favour.
fn choose_moment(stage: &mut Stage<'_>) {
    let (mut time, mut moon) = (stage.setup.time, stage.setup.moon);
    if stage.setup.world.is_none() {
        let lead = stage.subject.lead(Some(&stage.environment)).cloned();
        let best = lead.as_ref().map_or((43_200, 0), |rule| stage.best_moment(rule));
        if best != (43_200, 0) && (time.is_none() || moon.is_none()) {
            let what = [("hour", "--time", time.is_none()), ("moon", "--moon", moon.is_none())];
            let (what, flags): (Vec<_>, Vec<_>) =
                what.iter().filter(|part| part.2).map(|part| (part.0, part.1)).unzip();
            stage.notes.push(format!(
                "Chosen to suit the rule: the {}. Pass {} to try another.",
                what.join(" and "),
                flags.join(" or ")
            ));
        }
        (time, moon) = (time.or(Some(best.0)), moon.or(Some(best.1)));
    }
    stage.set_moment(time, moon);
}

/// Turns the answer about a suppression into one about the rules of this environment, and gives those.
fn suppressed(stage: &mut Stage<'_>, explanation: &mut Explanation) -> Result<Vec<Rule>, Error> {
    if let Err(why) = stage.assets.suppressions.get(&explanation.subject) {
        explanation.verdict =
            if matches!(why, Unusable::NotAtHand { .. }) { Verdict::CannotTell } else { Verdict::Blocked };
        explanation.notes = vec![format!("The suppression is left out, since {why}.")];
        return Ok(Vec::new());
    }
    let rules: Vec<_> = Rule::all(&stage.assets).filter(|rule| rule.lists(&stage.environment)).collect();
    for rule in &rules {
        let reports = stage.ask(rule.name())?.rules;
        explanation
            .rules
            .extend(reports.into_iter().filter(|report| is_held(report) || report.verdict <= Verdict::SpawnsNearby));
    }
    explanation.notes = vec![format!(
        "It is a suppression, so these are the rules of {} that could spawn here and now without it.",
        stage.environment
    )];
    explanation.verdict = Verdict::CannotTell;
    Ok(rules)
}

fn is_held(report: &RuleReport) -> bool {
    report.obstacle().is_some_and(|first| first.name == "Suppression")
}

/// Corrects the verdicts for what the spawning code takes as given, but a modder cannot.
fn settle(stage: &mut Stage<'_>, explanation: &mut Explanation, caveats: &Caveats) {
    let here = stage.content.environment_id(&stage.environment).map(|id| stage.content.environment(id));
    let guessed = here.filter(|here| here.is_placeholder).map(|here| here.name.clone());
    for report in &mut explanation.rules {
        let is_here = report
            .conditions
            .iter()
            .any(|condition| condition.name == "Environments" && condition.outcome == Outcome::Holds);
        let is_certain = report.verdict == Verdict::Blocked
            && report.conditions.iter().any(|condition| {
                let name = condition.name.as_str();
                condition.outcome == Outcome::Fails && !LOCAL.contains(&name) && !name.starts_with("Room ")
            });
        if let Some(name) = guessed.as_ref().filter(|_| is_here && !is_certain) {
            report.verdict = Verdict::CannotTell;
            report.notes.push(format!("The environment {name} is only a label here: {}.", stage.missing_asset_help()));
        }
    }
    if !stage.world().resource::<WorldSettings>().switches.is_ticking {
        explanation.rules.iter_mut().for_each(|report| report.verdict = Verdict::Blocked);
        explanation.notes.push("The world's IsTicking is false, so nothing spawns whatever the rules say.".into());
    }
    explanation.verdict = explanation.rules.iter().map(|report| report.verdict).min().unwrap_or(explanation.verdict);
    let is_unlisted =
        explanation.rules.is_empty() && stage.assets.roles.get(&explanation.subject).err() != Some(Unusable::Missing);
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
        texts.into_iter().for_each(|text| *text = plain(text));
        if !self.is_about_a_suppression {
            return write!(f, "{}\n{shown}\n{}", self.setting, self.caveats);
        }
        let (held, all) = (shown.rules.iter().filter(|report| is_held(report)).count(), shown.rules.len());
        let subject = &shown.subject;
        writeln!(f, "{}\n{subject}: holds back {held} of the {all} entries that could spawn here now.", self.setting)?;
        shown.rules.iter().try_for_each(|report| writeln!(f, "\n{report}"))?;
        self.caveats.fmt(f)
    }
}
