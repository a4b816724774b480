//! A run as lines for a terminal.

use std::fmt;

use hylith_spawning::DespawnCause;

use super::{Movement, Population, Simulated};
use crate::text::{escape_for_terminal, list};

impl fmt::Display for Simulated {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}\n{}", self.summary(), self.setting)?;
        let names: Vec<_> = self.populations.iter().map(|population| escape_for_terminal(&population.role)).collect();
        let width = names.iter().map(|name| name.chars().count()).fold(4, usize::max).min(48);
        if names.is_empty() {
            writeln!(f, "\nNo NPC was seen.")?
        } else {
            writeln!(f, "\n  {:width$}  spawned   mean  peak  at end  left", "Role")?
        }
        for (population, name) in self.populations.iter().zip(names) {
            let Population { spawned, mean, peak, at_end, is_subject, .. } = population;
            let (mark, left) = (if *is_subject { '*' } else { ' ' }, population.departures());
            writeln!(
                f,
                "{}",
                format!("{mark} {name:width$}  {spawned:7} {mean:6.1} {peak:5} {at_end:7}  {left}").trim_end()
            )?;
        }
        let mut last = None;
        for outcome in &self.rules {
            let heading = (outcome.kind, &outcome.rule);
            if last.replace(heading) != Some(heading) {
                writeln!(f, "\n{} {}", outcome.kind, escape_for_terminal(&outcome.rule))?;
            }
            let reason = outcome.reason.as_ref().map(|reason| format!(": {reason}")).unwrap_or_default();
            writeln!(f, "  {}", escape_for_terminal(&format!("{}: {}{reason}", outcome.role, outcome.verdict())))?;
            if outcome.tried > 0 {
                writeln!(f, "    Places tried: {}. Rejected: {}.", outcome.tried, outcome.rejection_text())?;
            }
            outcome.remarks().try_for_each(|remark| writeln!(f, "    {}", escape_for_terminal(&remark)))?;
        }
        list(f, "Notes", &self.notes)?;
        self.caveats.fmt(f)
    }
}

impl Simulated {
    pub(crate) fn summary(&self) -> String {
        let (run, plural) = (&self.run, |count: f64| if count == 1.0 { "" } else { "s" });
        let movement = match run.movement {
            Movement::Still => "standing still",
            Movement::Stroll => "strolling",
            Movement::Roam => "roaming",
        };
        let fighting = if run.fights { " and fighting" } else { "" };
        let (days, players) = (plural(run.days), plural(run.players.into()));
        format!(
            "{} game day{days} in {} steps of {} s, with {} player{players} {movement}{fighting}.",
            run.days, self.steps, run.step, run.players
        )
    }
}

impl Population {
    /// How many have gone, and why.
    pub(crate) fn departures(&self) -> String {
        let cause = |cause: &DespawnCause| match cause {
            DespawnCause::Overpopulation => "as too many",
            DespawnCause::DespawnWindow => "in the Despawn window",
            DespawnCause::Idle => "idle",
            _ => "without their beacon or marker",
        };
        let despawned = self.despawned.iter().map(|(why, count)| format!("{count} {}", cause(why)));
        despawned.chain((self.died > 0).then(|| format!("{} dead", self.died))).collect::<Vec<_>>().join(", ")
    }
}
